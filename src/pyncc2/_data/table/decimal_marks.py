"""Which decimal mark each column of a source has.

A cell such as 0,5 shows the mark. One such as 1,020 is doubtful, because it fits both.
"""

import re
from collections import Counter

from pyncc2._data.table.column_cells import ColumnCells
from pyncc2._data.table.roles import ReadRequest
from pyncc2._data.table.spelling import MARKS, decimal_mark, number_label, read_number
from pyncc2._errors import DataError, Flag
from pyncc2._words import show

_DOUBTFUL = re.compile(r"[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}")
_DOUBTFUL_PER_SHOWN = 10  # where fewer than one cell for so many shows a mark, they may be slips
_BY_DELIMITER = {",": ".", ";": ","}


class DecimalMarks:
    """The decimal marks of one source. A column keeps its mark from block to block."""

    def __init__(self, request: ReadRequest) -> None:
        self._given, self._is_new = request.options.decimal, request.like is not None
        self._in_training = request.like.origin.decimal if request.like else None
        self._settled: dict[str, str] = {}
        self._shown: Counter[str] = Counter()
        """By mark, the most cells that show it in any one column."""

    def of_source(self) -> str | None:
        """Return the mark that was given, or else the only one that the columns have."""
        marks = set(self._settled.values())
        return self._given or (marks.pop() if len(marks) == 1 else None)

    def of_column(self, cells: ColumnCells) -> str | None:
        """Return a column's mark, or None if its doubtful cells must wait for ``borrow``."""
        if mark := self._given or cells.decimal:
            return mark
        shown, doubtful = _evidence(cells)
        # A long column's later cells were read as numbers, by the mark that its first ones show.
        self._shown |= Counter(
            {mark: size * cells.filled // cells.counts.total() for mark, size in shown.items()}
        )
        if not shown:
            return None if doubtful else "."
        mark = self._settled.get(cells.name) or shown.most_common(1)[0][0]
        if doubtful and len(shown) == 1:  # with both marks, the rarer one's cells are refused
            are_decimals = all(mark in text for text in doubtful)
            is_like_training = self._in_training in (None, mark)
            if not (are_decimals and is_like_training and mark in _credible(shown, doubtful)):
                return None
        return self._settled.setdefault(cells.name, mark)

    def borrow(self, cells: ColumnCells, delimiter: str | None) -> None:
        """Settle the mark for doubtful cells by the whole source, or refuse if that can't tell."""
        own, doubtful = _evidence(cells)
        shown = _credible(own, doubtful) or _credible(self._shown, doubtful)
        marks = {*own, *filter(None, [self._settled.get(cells.name)])}
        for text in doubtful:
            mark = self._mark_for("," if "," in text else ".", shown, delimiter)
            if mark is None or marks - {mark}:
                raise _refusal(cells, text)
            marks.add(mark)
        cells.decimal = self._settled[cells.name] = marks.pop()

    def _mark_for(self, written: str, shown: set[str], delimiter: str | None) -> str | None:
        """Return the decimal mark for a doubtful cell that is written with a mark, if it is clear.

        In new rows, the training file and the delimiter allow one reading. The other cells can
        confirm it or stop the run, and so they never change a row's number.
        """
        if written == "." and delimiter == ",":
            is_clear = "," not in shown if shown else self._in_training != ","
            return "." if is_clear else None
        if not shown:
            usual = self._in_training or (None if delimiter == ";" else ".")
            return written if written == usual else None
        allowed = written
        if self._in_training == MARKS[written]:
            allowed = _BY_DELIMITER.get(delimiter or "", self._in_training)
        is_clear = shown == {allowed} if self._is_new else len(shown) == 1
        return min(shown) if is_clear else None


def _evidence(cells: ColumnCells) -> tuple[Counter[str], Counter[str]]:
    """Count a column's cells by the mark that they show, and the doubtful ones by their text."""
    marked = {text: size for text, size in cells.counts.items() if "." in text or "," in text}
    doubtful = Counter(
        {text: marked.pop(text) for text in list(filter(_DOUBTFUL.fullmatch, marked))}
    )
    if cells.is_plain:
        return +Counter({".": sum(marked.values())}), doubtful
    shown: Counter[str] = Counter()
    for text, size in marked.items():
        if mark := decimal_mark([text]):
            shown[mark] += size
        else:
            doubtful[text] = size
    return shown, doubtful


def _credible(shown: Counter[str], doubtful: Counter[str]) -> set[str]:
    """Return the marks that enough cells show. One cell never decides for several."""
    fewest = max(min(2, doubtful.total()), doubtful.total() / _DOUBTFUL_PER_SHOWN)
    return {mark for mark, size in shown.items() if size >= fewest}


def _refusal(cells: ColumnCells, doubtful: str) -> DataError:
    """Name the cell that would make a doubtful one's mark a thousands mark, or else that one."""
    name = show(cells.name)
    if (mark := decimal_mark(cells.counts)) and mark not in doubtful:
        place, text = cells.first(text for text in cells.counts if decimal_mark([text]))
        return DataError(
            f"{place}: {show(text)} in {name} has the decimal mark {show(mark)}, by which "
            f"{show(doubtful)} would be {number_label(read_number(doubtful, mark) or 0)}. Correct "
            "the cell, or pass ",
            Flag("--missing", f"{cells.name}={text}"),
            " to do without it, or ",
            Flag("--decimal", mark),
            " if that is right.",
        )
    mark = "," if "," in doubtful else "."
    return DataError(
        f"{cells.first([doubtful])[0]}: {show(doubtful)} in {name} could have a decimal mark or a "
        "thousands mark. Pass ",
        Flag("--decimal", mark),
        " for the first, or ",
        Flag("--decimal", MARKS[mark]),
        " for the second.",
    )
