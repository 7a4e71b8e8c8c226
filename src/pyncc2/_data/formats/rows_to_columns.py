"""Turning the rows of a text file into raw columns: all at once, or a block of rows at a time."""

import contextlib
import itertools
import operator
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from pyncc2._arrays import MISSING, Floats, Ints
from pyncc2._data.table import limits
from pyncc2._data.table.missing import AMONG_NUMBERS, USUAL
from pyncc2._data.table.raw import RawColumn
from pyncc2._data.table.spelling import MARKS, decimal_mark
from pyncc2._data.table.table import TextColumn, code_type

Row = tuple[int, list[str]]
"""A row's line, and its cells."""

_BATCH_ROWS = 250  # so few stay in the processor's cache
# A column is held as numbers once it has shown so many distinct texts, with or without fractions.
_MANY_FRACTIONS = 100
_MANY_WHOLE_NUMBERS = 5000
_AS_NAN = dict.fromkeys(USUAL | AMONG_NUMBERS, "nan")


class RowBlock(NamedTuple):
    """Some rows, as columns without names."""

    lines: Ints
    columns: list[RawColumn]
    is_last: bool


def gather(
    rows: Iterator[Row], may_be_numeric: Sequence[bool], *, whole: bool
) -> Iterator[RowBlock]:
    """Yield all the rows together, or else in blocks.

    A few last rows join the block before them, so that a footer comes with rows to compare it to.
    """
    block_rows = max(1, min(limits.BLOCK_ROWS, limits.BLOCK_CELLS // len(may_be_numeric)))
    size = min(_BATCH_ROWS, block_rows)
    lines: list[int] = []
    columns = list(map(_GrowingColumn, may_be_numeric))
    while batch := list(itertools.islice(rows, size)):
        if not whole and len(lines) >= block_rows and len(batch) == size:
            yield RowBlock(np.array(lines), [cells.column() for cells in columns], False)
            lines, columns = [], list(map(_GrowingColumn, may_be_numeric))
        numbers, records = zip(*batch, strict=True)
        lines += numbers
        for cells, texts in zip(columns, zip(*records, strict=True), strict=True):
            cells.add(texts)
    if lines:
        columns.reverse()  # each is let go as soon as it is joined
        yield RowBlock(np.array(lines), [columns.pop().column() for _ in may_be_numeric], True)


class _Parsed(NamedTuple):
    """Cells that were read as numbers."""

    numbers: Floats
    joined: str
    """The cells as they were given, with a zero byte between them."""


class _GrowingColumn:
    """One column's cells so far. Each distinct text is held once.

    Measurements are nearly all distinct, so after the first few they are held as numbers. Those
    first texts show the decimal mark, and typing refuses the column if it settles on the other.
    """

    def __init__(self, may_be_numeric: bool) -> None:
        self._may_be_numeric = may_be_numeric
        self._code: dict[str, int] = defaultdict(itertools.count().__next__)
        self._mark: str | None = None
        self._codes: list[Ints] = []
        self._parsed: dict[int, _Parsed] = {}
        """By the place of the first cell."""
        self._count = 0

    def add(self, cells: Sequence[str]) -> None:
        if parsed := self._parse(cells):
            codes = np.full(len(cells), MISSING, np.int32)
            if rest := (~np.isfinite(parsed.numbers)).nonzero()[0].tolist():
                codes[rest], parsed.numbers[rest] = [self._code[cells[i]] for i in rest], np.nan
            self._parsed[self._count] = parsed
        else:
            codes = np.array(operator.itemgetter(*cells)(self._code), np.int32, ndmin=1)
        self._codes.append(codes.astype(code_type(len(self._code))))
        self._count += len(cells)

    def _parse(self, cells: Sequence[str]) -> _Parsed | None:
        """Return the numbers of a varied column's cells, if all are gaps or plain numbers."""
        if not self._may_be_numeric or len(self._code) <= _MANY_FRACTIONS:
            return None
        if self._mark is None:
            self._mark = decimal_mark(self._code) or ""
        if not self._mark and len(self._code) <= _MANY_WHOLE_NUMBERS:
            return None
        joined = "\0".join(cells)
        if not joined.isascii() or "_" in joined or MARKS.get(self._mark, ".") in joined:
            return None
        if self._mark == ",":
            cells = joined.replace(",", ".").split("\0")
        for texts in (cells, map(_AS_NAN.get, cells, cells)):
            with contextlib.suppress(ValueError):
                return _Parsed(np.fromiter(map(float, texts), float, len(cells)), joined)
        return None

    def column(self) -> RawColumn:
        texts = TextColumn(list(self._code), np.concatenate(self._codes))
        if not self._parsed:
            return RawColumn("", texts)
        numbers, given = np.full(len(texts), np.nan), {}
        for start, (some, joined) in self._parsed.items():
            numbers[start : start + len(some)], given[start] = some, joined

        def spell() -> TextColumn:
            cells = list(texts)
            for start, joined in given.items():
                some = joined.split("\0")
                cells[start : start + len(some)] = some
            return TextColumn.of(cells)

        return RawColumn("", texts, numbers, spell)
