"""When two spellings are the same label or name."""

import contextlib
import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cached_property

from pyncc2._words import visible

_WHOLE_NUMBER = re.compile(r"(-?[0-9]+)(?:\.0*|,00?)")


def label_key(text: str) -> str:
    """Return what all the spellings of a label share. Stored models hold digests of these keys.

    >>> label_key("Peat  Moss"), label_key("1.0"), label_key("1.10")
    ('peat moss', '1', '1.10')
    """
    if whole := _WHOLE_NUMBER.fullmatch(text):
        return whole[1]
    return unicodedata.normalize("NFC", " ".join(text.split())).casefold()


def are_distinct(labels: Sequence[str]) -> bool:
    """Tell whether no two labels could be spellings of one."""
    return len(set(map(label_key, labels))) == len(labels)


def parse_number(text: str) -> float | None:
    """Return the number that a cell spells with a decimal point, which may be NaN or infinite."""
    if text.isascii() and "_" not in text:
        with contextlib.suppress(ValueError):
            return float(text)
    return None


def number_label(number: float) -> str:
    """Return the shortest text that gives a number back.

    >>> number_label(3.0), number_label(0.1), number_label(-0.0)
    ('3', '0.1', '0')
    """
    return repr(float(number) + 0.0).removesuffix(".0")


def sort_labels(labels: Iterable[str]) -> list[str]:
    """Sort labels by value if all are numbers, and otherwise without regard to letter case.

    >>> sort_labels(["10", "9"]), sort_labels(["b", "C", "a"])
    (['9', '10'], ['a', 'b', 'C'])
    """
    ordered = sorted(labels, key=lambda label: (label.casefold(), label))
    numbers = [parse_number(label) for label in ordered]
    if all(number is not None and not math.isnan(number) for number in numbers):
        ordered.sort(key=float)
    return ordered


class Matcher:
    """Finds a text among known ones: exactly, or else by ``label_key`` if only one fits.

    A character that our messages spell out matches that spelling, so that they can be pasted.
    """

    def __init__(self, known: Sequence[str], *, exact: bool = False) -> None:
        self._places = {text: place for place, text in enumerate(known)}
        self._exact = exact

    @cached_property
    def _loose(self) -> dict[str, int | None]:
        places: dict[str, int | None] = {}
        for text, place in self._places.items():
            key = visible(label_key(text))
            places[key] = None if key in places else place
        return places

    def find(self, text: str) -> int | None:
        """Return the place of the text that matches, if there is one."""
        if text in self._places or self._exact:
            return self._places.get(text)
        return self._loose.get(visible(label_key(text)))
