"""The kinds of value that options take."""

import numbers
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from pyncc2._options.option import Check, UnexpectedError
from pyncc2._words import show, typed

_DECIMAL = r"([0-9]+\.?[0-9]*|\.[0-9]+)(e-[0-9]+)?"


def number(allows: Callable[[float], bool], words: str) -> Check:
    """Accept the numbers that ``allows`` does, which ``words`` describes."""

    def clean(value: Any) -> float:
        if not isinstance(value, numbers.Real) or isinstance(value, bool):
            raise UnexpectedError("a number")
        if not allows(float(value)):
            raise UnexpectedError(words)
        return float(value)

    return Check(clean, float)


def whole(least: int, most: int | None = None) -> Check:
    """Accept the whole numbers of a range."""

    def clean(value: Any) -> int:
        if not isinstance(value, numbers.Integral) or int(value) < least:
            raise UnexpectedError(f"a whole number from {least}")
        if most is not None and int(value) > most:
            raise UnexpectedError(f"at most {most:,}")
        return int(value)

    return Check(clean, int)


def one_of(*words: str) -> Check:
    """Accept these words."""

    def clean(value: Any) -> str:
        if not isinstance(value, str) or value not in words:
            raise UnexpectedError(" or ".join(map(repr, words)))
        return value

    return Check(clean)


def by_class(amount: Check, letter: str) -> Check:
    """Accept a mapping from classes to amounts, or texts such as ``yes=5``."""

    def clean(value: Any) -> tuple[tuple[str, float], ...]:
        pairs = []
        for item in value.items() if isinstance(value, Mapping) else _texts(value):
            try:
                label, given = item.rsplit("=", 1) if isinstance(item, str) else item
                given = float(given) if isinstance(item, str) else given
            except ValueError:
                raise UnexpectedError(f"CLASS={letter}, where {letter} is a number", item) from None
            try:
                pairs.append((str(label), amount.clean(given)))
            except UnexpectedError as error:
                raise UnexpectedError(f"{error} for {show(str(label))}", given) from None
        return tuple(pairs)

    return Check(clean, repeatable=True, spell=lambda pair: typed(f"{pair[0]}={pair[1]:.15g}"))


class Blanking(NamedTuple):
    """A kind of gaps to make, and the share of each feature's values that they take."""

    kind: str
    share: float

    def __str__(self) -> str:
        return f"{self.kind}={self.share:.15g}"


def _blankings(value: Any) -> tuple[Blanking, ...]:
    pairs = value.items() if isinstance(value, Mapping) else ()
    found = []
    for text in [f"{kind}={share}" for kind, v in pairs for share in _texts(v)] or _texts(value):
        kind, _, share = text.lower().replace(" ", "").partition("=")
        if kind not in ("random", "low", "high", "class") or not re.fullmatch(_DECIMAL, share):
            raise UnexpectedError("random, low, high or class with a share, as in low=0.3", text)
        if kind in ("low", "high") and float(share) > 0.5:
            raise UnexpectedError(f"at most {kind}=0.5, as half of the values are {kind}", text)
        if float(share) >= 1:
            raise UnexpectedError("a share below 1", text)
        found.append(Blanking(kind, float(share)))
    return tuple(found)


def _sizes(value: Any) -> tuple[int | None, ...]:
    sizes: list[int | None] = []
    for text in _texts(value):
        if text.lower() in ("all", "none"):
            sizes.append(None)
        elif re.fullmatch("[0-9]{1,12}", text) and int(text) >= 2:
            sizes.append(int(text))
        else:
            raise UnexpectedError("a whole number from 2, or all", text)
    return tuple(sizes)


def _switch(value: Any) -> bool:
    if not isinstance(value, numbers.Integral | np.bool_) or value not in (0, 1):
        raise UnexpectedError("True or False")
    return bool(value)


def _text(value: Any) -> str:
    if not isinstance(value, str | numbers.Real | np.bool_):
        raise UnexpectedError("one name")
    return str(value)


def _texts(value: Any) -> tuple[str, ...]:
    """Take one text or number for a list of one."""
    if isinstance(value, str) or not isinstance(value, Iterable):
        return (str(value),)
    return tuple(map(str, value))


SWITCH = Check(_switch, None)
TEXT = Check(_text)
TEXTS = Check(_texts, repeatable=True)
SIZES = Check(_sizes, repeatable=True)
BLANKINGS = Check(_blankings, repeatable=True)
SHARE = number(lambda share: 0 < share < 1, "above 0 and below 1")
