"""The fast way through delimited text: NumPy finds and reads the cells in a block's bytes.

Nothing here reports a fault. A block that isn't plain goes to its format's own parser, which does.
"""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pyncc2._arrays import MISSING, Ints, Values
from pyncc2._io.decimals import WIDEST_NUMBER, parse_decimals
from pyncc2._table.raw import RawColumn
from pyncc2._table.texts import Texts, code_type

_WIDEST_CELL = 64
_FEWEST_ROWS = 100  # with fewer, Python's own loops are quicker
_SHORT_NUMBER = 4  # so few characters give few distinct cells, which are parsed once each
_FIRST_BYTES = np.array([256**length - 1 for length in range(9)], "<u8")
_GOLDEN = 0x9E3779B97F4A7C15


class Spans(NamedTuple):
    """A block's UTF-8 bytes, and where each cell lies in them, rows by columns."""

    data: bytes
    start: Ints
    length: Ints

    @classmethod
    def of_rows(cls, rows: Sequence[Sequence[str]], width: int) -> "Spans":
        """Hold cells that a parser has split. None may have a zero byte."""
        data = _padded("\0".join(itertools.chain.from_iterable(rows)) + "\0")
        end = np.flatnonzero(np.frombuffer(data, np.uint8) == 0)[: len(rows) * width]
        start = _starts(end)
        return cls._shaped(data, start, end, width)

    @classmethod
    def of_text(cls, text: str, delimiter: str, width: int, *, unquote: bool) -> "Spans | None":
        """Split lines of ``width`` cells each, less leading spaces, or return None.

        With ``unquote``, a cell may be in double quotes, but may hold no quote and no line end.
        """
        data = _padded(text + "\n")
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
            for _ in range(_WIDEST_CELL):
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
        return cls._shaped(data, start, end, width)

    @classmethod
    def _shaped(cls, data: bytes, start: Ints, end: Ints, width: int) -> "Spans":
        small = np.int32 if len(data) < 2**31 else np.int64
        start, end = start.astype(small), end.astype(small)
        return cls(data, start.reshape(-1, width), (end - start).reshape(-1, width))

    def row(self, row: int) -> list[str]:
        """Return one row's cells."""
        return self._decoded(self.start[row], self.length[row])

    def without(self, rows: Sequence[int]) -> "Spans":
        """Return the other rows."""
        return Spans(self.data, np.delete(self.start, rows, 0), np.delete(self.length, rows, 0))

    def texts(self, column: int) -> Texts:
        """Return a column's cells."""
        return self._texts(*self._column(column))

    def raw(self, column: int, mark: str) -> RawColumn:
        """Return an unnamed column. Many long numbers are parsed at once, with this mark."""
        start, length = self._column(column)
        if len(start) >= _FEWEST_ROWS and _SHORT_NUMBER < length.max() <= WIDEST_NUMBER:
            first = np.frombuffer(self.data, np.uint8).take(start[:_FEWEST_ROWS])
            if np.count_nonzero((first >= ord("+")) & (first <= ord("9"))) > _FEWEST_ROWS / 10:
                numbers = parse_decimals(self._words(start, length), length, mark)
                rest = np.flatnonzero(np.isnan(numbers))
                if len(rest) < len(numbers):
                    texts = self._texts(start[rest], length[rest])
                    codes = np.full(len(start), MISSING, texts.codes.dtype)
                    codes[rest] = texts.codes
                    texts = Texts(texts.distinct, codes)
                    return RawColumn("", texts, numbers, lambda: self.texts(column), mark)
        return RawColumn("", self._texts(start, length))

    def _column(self, column: int) -> tuple[Ints, Ints]:
        return self.start[:, column].astype(np.intp), self.length[:, column].astype(np.intp)

    def _decoded(self, start: Ints, length: Ints) -> list[str]:
        places = zip(start.tolist(), (start + length).tolist(), strict=True)
        return [self.data[begin:end].decode() for begin, end in places]

    def _texts(self, start: Ints, length: Ints) -> Texts:
        if len(start) < _FEWEST_ROWS or length.max() > _WIDEST_CELL:
            return Texts.of(self._decoded(start, length))
        first = _first_alike(self._words(start, length))
        distinct = np.flatnonzero(first == np.arange(len(first)))
        code = np.empty(len(first), code_type(len(distinct)))
        code[distinct] = np.arange(len(distinct))
        return Texts(self._decoded(start[distinct], length[distinct]), code.take(first))

    def _words(self, start: Ints, length: Ints) -> Values:
        """Return the cells' bytes, filled up with zeros, as 8-byte words by cells."""
        windows = np.ndarray(len(self.data) - 7, "<u8", self.data, strides=(1,))
        words = np.empty((max(1, -(-int(length.max()) // 8)), len(start)), "<u8")
        for place, word in enumerate(words):
            mask = _FIRST_BYTES.take(length - 8 * place if place else length, mode="clip")
            np.bitwise_and(windows[8 * place :][start], mask, out=word)
        return words


def _padded(text: str) -> bytes:
    """Return the bytes, with room to read a whole word past any cell."""
    return text.encode(errors="replace") + bytes(_WIDEST_CELL + 8)


def _starts(end: Ints) -> Ints:
    start = np.zeros_like(end)
    np.add(end[:-1], 1, out=start[1:])
    return start


def _first_alike(words: Values, attempt: int = 0) -> Ints:
    """Return for each cell the first that equals it, by hashing, which is quicker than sorting."""
    n_cells = words.shape[1]
    bits = n_cells.bit_length() + 1
    multiplier = np.uint64(_GOLDEN * (2 * attempt + 1) % 2**64)
    hashes = words[0] * multiplier
    for word in words[1:]:
        hashes = (hashes ^ (hashes >> np.uint64(32)) ^ word) * multiplier
    slots = (hashes >> np.uint64(64 - bits)).view(np.int64)
    owner = np.empty(1 << bits, np.intp)
    owner[slots[::-1]] = np.arange(n_cells - 1, -1, -1)
    first: Ints = owner.take(slots)
    # The cells whose slot another text has taken try again among themselves.
    if len(others := np.flatnonzero((words.take(first, axis=1) != words).any(axis=0))):
        first[others] = others[_first_alike(words[:, others], attempt + 1)]
    return first
