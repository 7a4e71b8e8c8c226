"""The fast way through delimited text: NumPy finds and reads the cells in a block's bytes.

Nothing here reports a fault. A block that isn't plain goes to its format's own parser, which does.
"""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from pyncc2._arrays import MISSING, Ints, Values, blocks
from pyncc2._io.decimals import parse_decimals
from pyncc2._io.words import WIDEST, Words
from pyncc2._table.raw import RawColumn
from pyncc2._table.texts import Texts

_FEWEST_CELLS = 2000  # with fewer, Python's own loops are quicker
_SAMPLE_ROWS = 100
_CELLS_AT_ONCE = 16_000
_SHORT_NUMBER = 3  # so few characters give few distinct cells, which are parsed once each


class Spans(NamedTuple):
    """A block's UTF-8 bytes, and where each cell lies in them, rows by columns."""

    data: bytes
    start: Ints
    end: Ints

    @classmethod
    def of_rows(cls, rows: Sequence[Sequence[str]], width: int) -> "Spans":
        """Hold cells that a parser has split. None may have a zero byte."""
        data = _padded("\0".join(itertools.chain.from_iterable(rows)), b"\0")
        end = np.flatnonzero(np.frombuffer(data, np.uint8) == 0)[: len(rows) * width]
        return cls(data, _starts(end).reshape(-1, width), end.reshape(-1, width))

    @classmethod
    def of_text(cls, text: str, delimiter: str, width: int, *, unquote: bool) -> "Spans | None":
        """Split lines of ``width`` cells each, less leading spaces, or return None.

        With ``unquote``, a cell may be in double quotes, but may hold no quote and no line end.
        """
        data = _padded(text, b"\n")
        view = np.frombuffer(data, np.uint8)
        is_line_end = view == ord("\n")
        is_end = is_line_end | (view == ord(delimiter))
        n_cells = np.count_nonzero(is_line_end) * width
        is_quote = view == ord('"') if unquote and '"' in text else None
        if is_quote is not None and np.count_nonzero(is_end) != n_cells:
            is_end &= ~np.logical_xor.accumulate(is_quote)
        end = np.flatnonzero(is_end)
        if len(end) != n_cells or not is_line_end[end[width - 1 :: width]].all():
            return None
        start = _starts(end)
        if " " in text:
            padded = np.flatnonzero(view.take(start) == ord(" "))
            for _ in range(WIDEST):
                start[padded] += 1
                if not len(padded := padded[view[start[padded]] == ord(" ")]):
                    break
            else:
                return None
        if is_quote is not None:
            quoted = is_quote.take(start) & is_quote.take(end - 1) & (end - start > 1)
            if 2 * np.count_nonzero(quoted) != np.count_nonzero(is_quote):
                return None
            start, end = start + quoted, end - quoted
        return cls(data, start.reshape(-1, width), end.reshape(-1, width))

    def row(self, row: int) -> list[str]:
        """Return one row's cells."""
        return self._decoded(self.start[row], self.end[row])

    def without(self, rows: Sequence[int]) -> "Spans":
        """Return the other rows."""
        return Spans(self.data, np.delete(self.start, rows, 0), np.delete(self.end, rows, 0))

    def columns(self, marks: Sequence[str | None], *, examples: bool = True) -> list[RawColumn]:
        """Return unnamed columns. Given a decimal mark, long numbers are parsed at once.

        ``examples`` keeps a few as text, for a source whose mark is yet to be judged.
        """
        found: dict[int, RawColumn] = {}
        if self.start.size >= _FEWEST_CELLS:
            length = self.end - self.start
            first = np.frombuffer(self.data, np.uint8).take(self.start[:_SAMPLE_ROWS])
            has_numbers = ((first >= ord("-")) & (first <= ord("9"))).mean(axis=0) > 0.1
            alike: dict[tuple[int, str | None], list[int]] = {}
            for j, longest in enumerate(length.max(axis=0).tolist()):
                mark = marks[j] if has_numbers[j] and longest > _SHORT_NUMBER else None
                if longest <= WIDEST:
                    alike.setdefault((max(1, -(-longest // 8)), mark), []).append(j)
            for (n_words, mark), places in alike.items():
                gathered = self._gathered(places, length, n_words, with_start=mark is not None)
                columns = _numbers(gathered, mark, examples) if mark else _labels(gathered)
                found |= zip(places, columns, strict=True)
        return [
            found.get(j) or RawColumn("", Texts.of(self._decoded(self.start[:, j], self.end[:, j])))
            for j in range(len(marks))
        ]

    def _gathered(
        self, places: list[int], length: Ints, n_words: int, *, with_start: bool
    ) -> "_Gathered":
        """Return the cells of these columns.

        A few rows are taken at a time: to go down one column would miss the cache at every cell.
        """
        n_rows, width = len(length), 8 * n_words
        view = np.frombuffer(self.data, np.uint8)
        windows = np.ndarray(len(view) - width + 1, f"V{width}", self.data, strides=(1,))
        words = np.empty((n_words, len(places), n_rows), "<u8")
        lengths = np.empty((len(places), n_rows), np.int8)
        leading = np.empty((2, len(places), n_rows), np.uint8)
        are_adjacent = places[-1] - places[0] < len(places)
        chosen = slice(places[0], places[-1] + 1) if are_adjacent else np.array(places)
        for rows in blocks(n_rows, length.shape[1], _CELLS_AT_ONCE):
            end, own = self.end[rows, chosen], length[rows, chosen]
            found = windows[(end - width).ravel()].view("<u8").reshape(*end.shape, n_words)
            words[:, :, rows], lengths[:, rows] = found.T, own.T
            if with_start:
                start = end - own
                leading[0, :, rows] = view.take(start).T
                leading[1, :, rows] = view[1:].take(start).T
        return _Gathered(words, lengths, leading)

    def _decoded(self, start: Ints, end: Ints) -> list[str]:
        places = zip(start.tolist(), end.tolist(), strict=True)
        return [self.data[begin:stop].decode() for begin, stop in places]


class _Gathered(NamedTuple):
    """Cells of one width. Each array ends in columns by rows."""

    words: Values
    length: Ints
    leading: Values
    """The first and the second bytes, where they were asked for."""

    def column(self, place: int) -> Words:
        return Words(self.words[:, place], self.length[place])


def _labels(cells: _Gathered) -> Iterator[RawColumn]:
    return (RawColumn("", cells.column(j).texts()) for j in range(len(cells.length)))


def _numbers(cells: _Gathered, mark: str, examples: bool) -> Iterator[RawColumn]:
    """Yield each column's plain numbers, with the rest as text. Short columns go together."""
    n_columns, n_rows = cells.length.shape
    for some in blocks(n_columns, n_rows * len(cells.words), _CELLS_AT_ONCE):
        flat = Words(cells.words[:, some].reshape(len(cells.words), -1), cells.length[some].ravel())
        first, second = cells.leading[:, some].reshape(2, -1)
        parsed = parse_decimals(flat, first, second, mark, n_rows=n_rows, examples=examples)
        for j, numbers in enumerate(parsed, some.start):
            column, rest = cells.column(j), np.flatnonzero(np.isnan(numbers))
            if len(rest) == n_rows:
                yield RawColumn("", column.texts())
                continue
            texts = Texts([], np.full(n_rows, MISSING, np.int8))
            if len(rest):
                own = column.take(rest).texts()
                texts = Texts(own.distinct, texts.codes.astype(own.codes.dtype))
                texts.codes[rest] = own.codes
            yield RawColumn("", texts, numbers, column.texts, mark)


def _padded(text: str, last: bytes) -> bytes:
    """Return the bytes, with room to read whole words before the first cell and past the last."""
    return b"".join([b"_" * WIDEST, text.encode(errors="replace"), last, b"_" * 8])


def _starts(end: Ints) -> Ints:
    start = np.empty_like(end)
    start[:1] = WIDEST
    np.add(end[:-1], 1, out=start[1:])
    return start
