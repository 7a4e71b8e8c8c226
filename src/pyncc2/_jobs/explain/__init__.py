"""Moved to ``_explain``."""
