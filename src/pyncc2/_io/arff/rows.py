"""ARFF rows in any form that Weka reads: dense or sparse, with any separators and comments."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cache

import numpy as np

from pyncc2._arrays import MISSING, Values
from pyncc2._errors import DataError
from pyncc2._io.arff.header import Declaration
from pyncc2._io.arff.syntax import decode_rows, tokens
from pyncc2._table.labels import Matcher, MissingTokens, parse_number
from pyncc2._words import listing, plural, show

Row = tuple[int, list[str]]
"""A line's number, and one token for each attribute."""


def split_rows(
    block: str, first_line: int, declarations: Sequence[Declaration], path: str
) -> Iterator[Row]:
    """Yield the rows in a block of lines."""
    for number, line in enumerate(block.split("\n"), first_line):
        place = f"{path}:{number}"
        words = tokens(line, place)
        if not words:
            continue
        if len(words) > 3 and words[-3] == "{" and words[-1] == "}":
            if parse_number(words[-2]) != 1:
                raise DataError(
                    f"{place}: instance weights such as {{{words[-2][:20]}}} are not supported. "
                    "Remove them, and repeat a row to give it more weight."
                )
            del words[-3:]
        if words[0] == "{" and words[-1] == "}":
            words = _dense(words[1:-1], declarations, place)
        if "{" in words or "}" in words:
            raise DataError(f"{place}: a brace is out of place. Quote a value that holds one.")
        if len(words) != len(declarations):
            raise _wrong_count(len(words), declarations, place)
        yield number, words


def _wrong_count(count: int, declarations: Sequence[Declaration], place: str) -> DataError:
    found = f"{place}: {plural(count, 'value')}, {len(declarations)} expected"
    last = show(declarations[-1].name)
    if count < len(declarations):
        return DataError(
            f"{found}, so the row ends before {last}. Write ? for a missing value, and quote a "
            "value that holds a %."
        )
    return DataError(
        f"{found}, so the row goes on after {last}. Quote a value that has a space or a comma, "
        "and write decimals with a point."
    )


def _dense(words: list[str], declarations: Sequence[Declaration], place: str) -> list[str]:
    """Fill in a sparse row. An omitted value is 0 or the first declared value, and no gap."""
    row = ["0" if d.kind == "numeric" else d.written[1] if d.labels else "?" for d in declarations]
    indices = [int(w) if w.isascii() and w.isdigit() and len(w) < 10 else -1 for w in words[::2]]
    in_range = all(0 <= index < len(row) for index in indices)
    if len(words) % 2 or not in_range or len(set(indices)) < len(indices):
        raise DataError(
            f"{place}: this sparse row is malformed. Write {{INDEX VALUE, ...}}, using each "
            f"index from 0 to {len(row) - 1} at most once."
        )
    for index, word in zip(indices, words[1::2], strict=True):
        row[index] = word
    return row


class RowConverter:
    """Turns rows of tokens into columns of numbers and of declared values' places."""

    def __init__(
        self, declarations: Sequence[Declaration], wanted: Sequence[int], missing: MissingTokens
    ) -> None:
        self._wanted = wanted
        self._readers = [_reader(declarations[j], missing) for j in wanted]

    def convert(self, rows: Iterator[Row], path: str) -> tuple[list[int], list[Values]]:
        """Return the rows' line numbers, and the wanted columns."""
        lines: list[int] = []

        def wanted_tokens() -> Iterator[list[str]]:
            for number, words in rows:
                lines.append(number)
                yield [words[j] for j in self._wanted] or ["?"]

        values = []
        for row in decode_rows(wanted_tokens(), max(1, len(self._wanted))):
            try:
                values.append([read(cell) for read, cell in zip(self._readers, row, strict=False)])
            except DataError as error:
                raise DataError(f"{path}:{lines[-1]}: {error}") from None
        table = np.array(values, float).reshape(len(lines), len(self._wanted))
        return lines, list(table.T)


def _reader(declaration: Declaration, missing: MissingTokens) -> Callable[[str | None], float]:
    name = show(declaration.name)
    matcher = Matcher(declaration.labels)

    def number(cell: str | None) -> float:
        value = math.nan if cell is None else parse_number(cell)
        if value is not None and not math.isinf(value):
            return value
        assert cell is not None
        if cell in missing:
            return math.nan
        raise DataError(
            f"{show(cell)} is not a {'' if value is None else 'finite '}number, and {name} is "
            f"numeric. Write ? for a missing value, or pass --missing {show(cell)}."
        )

    def code(cell: str | None) -> int:
        if cell is None or cell in missing:
            return MISSING
        if (place := matcher.find(cell)) is not None:
            return place
        raise DataError(
            f"{show(cell)} is not a value of {name}. Use one of {listing(declaration.labels)}, "
            f"declare it on line {declaration.line}, or write ? if it is missing."
        )

    return number if declaration.kind == "numeric" else cache(code)
