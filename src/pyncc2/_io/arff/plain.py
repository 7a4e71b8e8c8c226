"""The fast way through ARFF rows: NumPy reads the bytes of a block of plain comma lists.

It never reports a fault. A block with anything unusual goes to ``arff_rows``, which does.
``numpy.loadtxt`` is not used: it has no notion of ``?``, and its floats take three times as long.
"""

from collections.abc import Sequence

import numpy as np

from pyncc2._arrays import MISSING, Floats, Ints, Values
from pyncc2._io.arff.header import Declaration
from pyncc2._io.arff.syntax import quote

_WIDEST_CELL = 128
_EXACT_DIGITS = 15  # a whole number of so many digits, and its power of ten, are exact floats
_POWERS_OF_TEN = np.array([float(10**power) for power in range(_EXACT_DIGITS + 1)])
_FIRST_BYTES = np.array([256**length - 1 for length in range(9)], "<u8")
_IN_NUMBERS = np.isin(np.arange(256), list(b"0123456789+-.eE\0"))


class PlainReader:
    """Reads the wanted columns of plain blocks."""

    def __init__(self, declarations: Sequence[Declaration], wanted: Sequence[int]) -> None:
        self._wanted, self._width = wanted, len(declarations)
        self._numeric = [j for j, d in enumerate(declarations) if d.kind == "numeric"]
        self._nominal = {
            j: _Spellings(d) for j, d in enumerate(declarations) if d.kind == "nominal"
        }

    def read(self, block: str, first_line: int) -> tuple[Ints, list[Values]] | None:
        """Return the rows' line numbers and the wanted columns, or None if it is not plain."""
        if len(self._numeric) + len(self._nominal) < self._width:
            return None
        block = block.rstrip("\n")
        kept = None
        if "%" in block or (cells := self._cells(block)) is None:
            lines = block.split("\n")
            kept = [place for place, line in enumerate(lines) if line[:1] not in ("", "%")]
            if (cells := self._cells("\n".join([lines[place] for place in kept]))) is None:
                return None

        text, start, length = cells
        numbers = _numbers(text, start[self._numeric].ravel(), length[self._numeric].ravel())
        if numbers is None:
            return None
        n_rows = start.shape[1]
        columns: dict[int, Values] = dict(
            zip(self._numeric, numbers.reshape(-1, n_rows), strict=True)
        )
        for j, spellings in self._nominal.items():
            if (codes := spellings.codes(text, start[j], length[j])) is None:
                return None
            columns[j] = codes
        places = np.arange(n_rows) if kept is None else np.array(kept)
        return first_line + places, [columns[j] for j in self._wanted]

    def _cells(self, block: str) -> tuple[Values, Ints, Ints] | None:
        """Return the bytes, and each cell's start after any spaces and length, columns by rows."""
        text = np.frombuffer(block.encode(errors="replace") + b"\n" + bytes(_WIDEST_CELL), np.uint8)
        is_line_end = text == ord("\n")
        end = np.flatnonzero(is_line_end | (text == ord(",")))
        n_rows = np.count_nonzero(is_line_end)
        if (
            len(end) != n_rows * self._width
            or not is_line_end[end[self._width - 1 :: self._width]].all()
        ):
            return None
        start = np.zeros_like(end)
        np.add(end[:-1], 1, out=start[1:])
        padded = np.flatnonzero(text.take(start) == ord(" "))
        for _ in range(_WIDEST_CELL):
            if not len(padded):
                break
            start[padded] += 1
            padded = padded[text[start[padded]] == ord(" ")]
        length = end - start
        if not 0 < length.min() <= length.max() <= _WIDEST_CELL:
            return None
        return text, start.reshape(n_rows, -1).T.copy(), length.reshape(n_rows, -1).T.copy()


class _Spellings:
    """The bytes by which a nominal attribute's values can appear between commas."""

    def __init__(self, declaration: Declaration) -> None:
        places = {b"?": MISSING}
        for place, label in enumerate(declaration.labels):
            spellings = [label] * (quote(label) == label)
            if not any(character in label for character in "\\'\",\n\0"):
                spellings += [f"'{label}'", f'"{label}"']
            encoded = (spelling.encode(errors="surrogatepass") for spelling in spellings)
            places |= {spelling: place for spelling in encoded if len(spelling) <= _WIDEST_CELL}
        self._width = max(8, *map(len, places))
        keys: Values = np.array(list(places), f"S{self._width}")
        keys = keys.view("<u8") if self._width == 8 else keys  # integers compare faster
        order = keys.argsort()
        self._sorted, self._codes = keys[order], np.array([*places.values()], np.int32)[order]

    def codes(self, text: Values, start: Ints, length: Ints) -> Ints | None:
        if length.max() > self._width:
            return None
        if self._width == 8:
            keys = _windows(text, "<u8")[start] & _FIRST_BYTES.take(length)
        else:
            keys = _strings(text, start, length, self._width)
        place = np.searchsorted(self._sorted[:-1], keys)
        return self._codes.take(place) if (self._sorted.take(place) == keys).all() else None


def _windows(text: Values, dtype: str) -> Values:
    """View the text as one item starting at each byte."""
    return np.ndarray(len(text) - np.dtype(dtype).itemsize + 1, dtype, text, strides=(1,))


def _strings(text: Values, start: Ints, length: Ints, width: int) -> Values:
    """Return the cells as byte strings of one width."""
    cells = _windows(text, f"S{width}")[start]
    cells.view(np.uint8).reshape(-1, width)[:] *= np.tri(width + 1, width, -1, np.uint8).take(
        length, axis=0
    )
    return cells


def _numbers(text: Values, start: Ints, length: Ints) -> Floats | None:
    """Return the cells' numbers, with NaN for ``?``, or None if one is no finite number.

    A short decimal is its digits over a power of ten. Both are exact, so the one division rounds
    just as ``float`` does. Other cells go to ``float`` itself.
    """
    whole, size = np.zeros(len(start)), length.astype(np.uint8)
    digits, points, decimals = np.zeros((3, len(start)), np.uint8)
    for place in range(min(int(length.max(initial=0)), _EXACT_DIGITS + 2)):
        character, inside = text[place:].take(start), size > place
        digit = character - np.uint8(ord("0"))
        is_digit = (digit < 10) & inside
        whole *= is_digit * np.uint8(9) + np.uint8(1)
        whole += digit * is_digit
        digits += is_digit
        decimals += is_digit & (points > 0)
        points += (character == ord(".")) & inside
    first = text.take(start)
    negative, gap = first == ord("-"), (first == ord("?")) & (size == 1)
    numbers = whole / _POWERS_OF_TEN.take(decimals, mode="clip") * (1 - 2 * negative.view(np.int8))
    numbers[gap] = np.nan

    short = (digits + points + negative == size) & (points < 2) & (digits > 0)
    other = np.flatnonzero(~(gap | (short & (digits <= _EXACT_DIGITS))))
    if len(other):
        cells = _strings(text, start[other], length[other], int(length[other].max()))
        if not _IN_NUMBERS.take(cells.view(np.uint8)).all():
            return None
        try:
            numbers[other] = list(map(float, cells.tolist()))
        except ValueError:
            return None
    return None if np.isinf(numbers).any() else numbers
