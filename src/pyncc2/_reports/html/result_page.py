"""Moved to ``outcome``."""

from pyncc2._reports.outcome import page as report

__all__ = ["report"]
