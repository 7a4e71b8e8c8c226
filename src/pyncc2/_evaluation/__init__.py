"""Folds, indicators, tuning inside a training set, and comparisons."""
