"""Replaced by ``Classified.with_bounds``."""

from typing import Any, NamedTuple


class Bounds(NamedTuple):
    """Unused."""

    model: Any
    classified: Any
