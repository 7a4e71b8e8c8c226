"""Moved to ``_doubts/identifiers.py``."""

from pyncc2._doubts.identifiers import identifiers

__all__ = ["identifiers"]
