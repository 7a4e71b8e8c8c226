"""Which cells mean "missing"."""

import re
import string
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from pyncc2._arrays import Floats
from pyncc2._table.labels import Matcher, parse_number
from pyncc2._words import show, suggest, typed

USUAL = frozenset(
    {"", "?", "NA", "na", "N/A", "n/a", "#N/A", "#n/a", "NaN", "nan", "NAN"}
    | {"#NULL!", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#SPILL!", "#CALC!"}
)
"""Gaps in any column. Those with a # are the error cells of spreadsheets."""

AMONG_NUMBERS = frozenset(
    {".", "._", "NULL", "null", "\\N", "<NA>", *("." + letter for letter in string.ascii_letters)}
)
"""What Stata, SAS, databases and pandas write for a gap. Among labels it could be a label."""

_PROGRAMS = (
    r"(?i:\.[a-z_]?|--+|null|\\n|<na>|n\.a\.|missing|#(?:nv|n/[bd]|[a-z/0]+[!?]))"
    r"|UNK|ASKU|NASK|NAVU|MSK"
)
_NO_ANSWER = (
    r"(?i)ni|n\.?[dk]\.?|unk|unknown|not (?:known|done|recorded|available|stated|assessed)|refused"
    r"|no (?:answer|data|response)|don.t know|pending|-?99+|-9"
)


def may_be_a_gap(label: str, *, is_class: bool) -> bool:
    """Tell whether a label may stand for no value. "Unknown" is a fair value of a feature."""
    return bool(re.fullmatch(_PROGRAMS, label) or (is_class and re.fullmatch(_NO_ANSWER, label)))


def missing_flag(name: str, token: str) -> str:
    """Return the option that makes a token a gap in one column.

    >>> print(missing_flag("age", "999"), missing_flag("body mass", "n.d."))
    --missing age=999 --missing "body mass=n.d."
    """
    value = typed(f"{name}={token}")
    # A last full stop would be lost in that of the sentence.
    return f'--missing "{value}"' if value.endswith(".") else f"--missing {value}"


class MissingTokens:
    """The tokens of ``--missing`` that hold for a column. One that is a number matches by value."""

    def __init__(self, tokens: Iterable[str] = ()) -> None:
        self._numbers = {token: _number(token) for token in map(str.strip, tokens)}
        self.matched: set[str] = set()

    def __bool__(self) -> bool:
        return bool(self._numbers)

    def __contains__(self, text: str) -> bool:
        number = _number(text) if self._numbers else None
        found = {
            token
            for token, value in self._numbers.items()
            if token == text or (number is not None and value == number)
        }
        self.matched |= found
        return bool(found)

    def blank(self, numbers: Floats) -> dict[str, int]:
        """Turn the numbers that match into gaps, in place, and count them by token."""
        counts = {}
        for token, number in self._numbers.items():
            if number is not None and (hits := numbers == number).any():
                numbers[hits] = np.nan
                counts[token] = int(hits.sum())
                self.matched |= {same for same, value in self._numbers.items() if value == number}
        return counts


class MissingOption:
    """``--missing``, sorted by column. ``NAME=TOKEN`` is one token if no column has that name."""

    def __init__(self, given: Iterable[str], names: Sequence[str]) -> None:
        self._names = names
        matcher = Matcher(names)
        self._given = {text: _split(text, matcher) for text in given}
        self._columns: dict[int, MissingTokens] = {}

    def of(self, column: int) -> MissingTokens:
        """Return the tokens for the column at a place."""
        if column not in self._columns:
            tokens = (token for place, token in self._given.values() if place in (None, column))
            self._columns[column] = MissingTokens(tokens)
        return self._columns[column]

    def of_names(self, column: int) -> MissingTokens:
        """Return those for a column of names, where a code such as 99 is somebody's number."""
        self._columns[column] = MissingTokens(
            token
            for place, token in self._given.values()
            if place == column or (place is None and _number(token) is None)
        )
        return self._columns[column]

    def unmatched(self, path: str) -> Iterator[str]:
        """Yield a note for each token that matched no cell."""
        for text, (place, token) in self._given.items():
            columns = (own for j, own in self._columns.items() if place in (None, j))
            if not any(token in own.matched for own in columns):
                note = f"{path}: --missing {typed(text)} matches no cell of the columns in use."
                name = text.rpartition("=")[0].strip()
                if place is None and any(map(str.isalpha, name)):
                    note += f" No column is named {show(name)}. {suggest(name, self._names)}"
                yield note


def _split(text: str, names: Matcher) -> tuple[int | None, str]:
    """Return a token's column, if it has one, and the token. Either may hold an equals sign."""
    for sign in re.finditer("=", text):
        if sign.start() and (place := names.find(text[: sign.start()].strip())) is not None:
            return place, text[sign.end() :].strip()
    return None, text.strip()


def _number(text: str) -> float | None:
    return parse_number(text.replace(",", "."))
