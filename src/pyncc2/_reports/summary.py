"""Moved to ``outcome``."""

from pyncc2._reports.outcome import grids

__all__ = ["grids"]
