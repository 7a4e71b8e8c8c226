"""Moved to ``_doubts/drift.py``."""

from pyncc2._doubts.drift import Profile, profile_of

__all__ = ["Profile", "profile_of"]
