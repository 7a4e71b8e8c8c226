"""Taking values out of a model file, each checked for its type."""

import math
from typing import TypeVar

_MOST_ROWS = 2**48
_T = TypeVar("_T")


class DamagedError(Exception):
    """Says what is inconsistent."""


def require(condition: object, fault: str) -> None:
    """Raise ``DamagedError`` unless the condition holds."""
    if not condition:
        raise DamagedError(fault)


def field(parent: object, key: str, kind: type[_T]) -> _T:
    """Return a value of exactly this type."""
    value = parent.get(key) if isinstance(parent, dict) else None
    if type(value) is not kind or not isinstance(value, kind):
        raise DamagedError(f"{key!r} is missing or of the wrong type")
    return value


def texts(parent: object, key: str, *, distinct: bool = True) -> tuple[str, ...]:
    """Return a list of texts."""
    texts = field(parent, key, list)
    require(all(isinstance(text, str) for text in texts), f"{key!r} must hold texts")
    require(not distinct or len(set(texts)) == len(texts), f"{key!r} has a repeat")
    return tuple(texts)


def is_number(value: object) -> bool:
    """Tell whether a value is a finite number."""
    return (
        math.isfinite(value) if type(value) is float else type(value) is int and abs(value) < 1e300
    )


def count_row(row: object, length: int, owner: str, unit: str = "class") -> list[int]:
    """Return a list of counts."""
    if not isinstance(row, list) or len(row) != length:
        raise DamagedError(f"{owner} needs one count for each {unit}")
    valid = all(type(count) is int and 0 <= count < _MOST_ROWS for count in row)
    require(valid, f"{owner} has a count that is no whole number from 0")
    return row
