"""Which cells mean "missing"."""

import re
import string
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from pyncc2._arrays import Floats
from pyncc2._data.table.spelling import NameMatcher, parse_number
from pyncc2._errors import DataError, Flag
from pyncc2._words import show, suggest

USUAL = frozenset(
    {"", "?", "NA", "na", "N/A", "n/a", "#N/A", "#n/a", "NaN", "nan", "NAN"}
    | {"#NULL!", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#SPILL!", "#CALC!"}
)
"""Gaps in any column. Those with a # are the error cells of spreadsheets."""

AMONG_NUMBERS = frozenset(
    {".", "._", "NULL", "null", "\\N", "<NA>", *("." + letter for letter in string.ascii_letters)}
)
"""What Stata, SAS, databases and pandas write for a gap. Among labels it could be a label."""


class MissingTokens:
    """The tokens of ``--missing`` that hold for a column. One that is a number matches by value."""

    def __init__(self, tokens: Iterable[str] = ()) -> None:
        self._numbers = {token: _number(token) for token in map(str.strip, tokens)}
        self._meant = {token: token for token in self._numbers}
        self._matched: set[str] = set()

    @property
    def matched(self) -> set[str]:
        """The tokens that some cell has had."""
        return {self._meant[token] for token in self._matched}

    def add_synonyms(self, labels: Mapping[str, str]) -> None:
        """Let a code stand for its label too, and a label for its code."""
        for token in set(self._meant.values()):
            for code, label in labels.items():
                is_code = token == code or _number(token) == _number(code) is not None
                if is_code or token == label.strip():
                    for text in (code, label.strip()):
                        self._numbers.setdefault(text, _number(text))
                        self._meant.setdefault(text, token)

    def __bool__(self) -> bool:
        return bool(self._numbers)

    def __contains__(self, text: str) -> bool:
        number = _number(text) if self._numbers else None
        found = {
            token
            for token, value in self._numbers.items()
            if token == text or (number is not None and value == number)
        }
        self._matched |= found
        return bool(found)

    def blank(self, numbers: Floats) -> dict[str, int]:
        """Turn the numbers that match into gaps, in place, and count them by token."""
        counts = {}
        for token, number in self._numbers.items():
            if number is not None and (hits := numbers == number).any():
                numbers[hits] = np.nan
                counts[token] = int(hits.sum())
                self._matched |= {same for same, value in self._numbers.items() if value == number}
        return counts


class MissingOption:
    """``--missing``, sorted by column. ``NAME=TOKEN`` is one token if no column has that name."""

    def __init__(self, given: Iterable[str], names: Sequence[str]) -> None:
        self._names = names
        matcher = NameMatcher(names)
        self._given = {text: _split(text, matcher) for text in given}
        self._by_place: defaultdict[int | None, list[str]] = defaultdict(list)
        for place, token in self._given.values():
            self._by_place[place].append(token)
        self._columns: dict[int, MissingTokens] = {}

    def of(self, column: int) -> MissingTokens:
        """Return the tokens for the column at a place."""
        if column not in self._columns:
            self._columns[column] = MissingTokens([*self._by_place[None], *self._by_place[column]])
        return self._columns[column]

    def of_names(self, column: int) -> MissingTokens:
        """Return the tokens for a column of identifiers.

        A number such as 99 may be somebody's id there, so it counts only if given as NAME=99.
        """
        words = [token for token in self._by_place[None] if _number(token) is None]
        self._columns[column] = MissingTokens([*words, *self._by_place[column]])
        return self._columns[column]

    def unmatched(self) -> list[str]:
        """Return what was given and matched no cell."""
        matched: dict[int | None, set[str]] = {j: c.matched for j, c in self._columns.items()}
        matched[None] = set().union(*matched.values())
        return [text for text, (j, token) in self._given.items() if token not in matched.get(j, ())]

    def check_names(self, path: str) -> None:
        """Refuse NAME=TOKEN if it is no cell, and NAME is no column."""
        for text in self.unmatched():
            name = text.rpartition("=")[0].strip()
            if self._given[text][0] is None and any(map(str.isalpha, name)):
                hint = suggest(name, self._names)
                flag = Flag("--missing", text)
                raise DataError(f"{path}: ", flag, f" names no column {show(name)}. {hint}")


def _split(text: str, names: NameMatcher) -> tuple[int | None, str]:
    """Return a token's column, if it has one, and the token. Either may hold an equals sign."""
    for sign in re.finditer("=", text):
        if sign.start() and (place := names.find(text[: sign.start()].strip())) is not None:
            return place, text[sign.end() :].strip()
    return None, text.strip()


def _number(text: str) -> float | None:
    return parse_number(text.replace(",", ".").replace("−", "-"))
