"""Moved to ``_explain``."""

from pyncc2._explain.explanation import Explanation

__all__ = ["Explanation"]
