"""Naive Bayes and the naive credal classifier."""
