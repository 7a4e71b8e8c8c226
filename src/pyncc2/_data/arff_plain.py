"""The fast way through ARFF rows: NumPy reads a block whose lines are plain comma lists.

It never reports a fault. A block with anything unusual goes to ``arff_rows``, which does.
"""

from collections.abc import Sequence

import numpy as np

from pyncc2._arrays import MISSING, Ints, Values
from pyncc2._data.arff_header import Declaration
from pyncc2._data.arff_syntax import quote

_GAP = "+nan"  # stands in for ?, since NumPy reads it as a number
_LONGEST_LABEL = 200


class _Spellings:
    """The bytes by which a nominal attribute's values can appear between commas."""

    def __init__(self, declaration: Declaration) -> None:
        places = {_GAP: MISSING}
        for place, label in enumerate(declaration.labels):
            if len(label) > _LONGEST_LABEL or _GAP in label:
                continue
            spellings = [label] * (quote(label) == label)
            if not any(character in label for character in "\\'\",\n"):
                spellings += [f"'{label}'", f'"{label}"']
            places |= dict.fromkeys(spellings, place)
        known = [spelling.encode() for spelling in places]
        # One byte more than the longest, so that a cell that was cut short matches nothing.
        self.dtype = f"S{max(8, max(map(len, known)) + 1)}"
        keys = self._keys(np.array(known, self.dtype))
        order = keys.argsort()
        self._sorted, self._codes = keys[order], np.array([*places.values()], np.int32)[order]

    def _keys(self, cells: Values) -> Values:
        return cells.view(np.uint64) if cells.itemsize == 8 else cells

    def codes(self, cells: Values) -> Ints | None:
        keys = self._keys(np.ascontiguousarray(cells))
        place = np.minimum(np.searchsorted(self._sorted, keys), len(self._sorted) - 1)
        return self._codes[place] if (self._sorted[place] == keys).all() else None


class PlainReader:
    """Reads the wanted columns of plain blocks."""

    def __init__(self, declarations: Sequence[Declaration], wanted: Sequence[int]) -> None:
        self._wanted = wanted
        self._numeric = [d.kind == "numeric" for d in declarations]
        self._spellings = {j: _Spellings(d) for j, d in enumerate(declarations) if d.labels}
        self._usable = all(d.kind == "numeric" or d.labels for d in declarations)
        types = {j: spellings.dtype for j, spellings in self._spellings.items()}
        self._dtype = np.dtype([(f"a{j}", types.get(j, "f8")) for j in range(len(declarations))])

    def read(self, block: str, first_line: int) -> tuple[Ints, list[Values]] | None:
        """Return the rows' line numbers and the wanted columns, or None if it is not plain."""
        if not self._usable or ("+" in block and _GAP in block):
            return None
        if not block.isascii():
            if any(c.isspace() for c in set(block) if not c.isascii()):
                return None  # NumPy would strip these from numbers
            block = block.encode().decode("latin-1")  # one character for each byte
        lines = block.replace("?", _GAP).split("\n")
        numbers = np.arange(first_line, first_line + len(lines))
        if "%" in block or "" in lines:
            numbers = numbers[[line[:1] not in ("", "%") for line in lines]]
            lines = [lines[place] for place in (numbers - first_line).tolist()]
        if not lines or "," not in lines[0]:
            return None
        try:
            rows = np.loadtxt(lines, self._dtype, delimiter=",", comments=None, ndmin=1)
        except ValueError:
            return None
        columns = []
        for j, is_numeric in enumerate(self._numeric):
            cells = rows[f"a{j}"]
            column = cells.copy() if is_numeric else self._spellings[j].codes(cells)
            if column is None or (is_numeric and np.isinf(column).any()):
                return None
            columns.append(column)
        return (numbers, [columns[j] for j in self._wanted]) if len(rows) == len(lines) else None
