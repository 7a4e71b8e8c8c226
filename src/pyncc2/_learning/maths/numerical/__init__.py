"""Classifiers that use numbers without discretizing them. See docs/numerical.md."""
