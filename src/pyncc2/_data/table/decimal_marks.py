"""Which decimal mark each column of a source has."""

from pyncc2._data.table.column_cells import ColumnCells
from pyncc2._data.table.roles import ReadRequest
from pyncc2._data.table.spelling import MARKS, decimal_mark
from pyncc2._errors import DataError, Flag
from pyncc2._words import show


class DecimalMarks:
    """The decimal marks of one source. A column keeps its mark from block to block."""

    def __init__(self, request: ReadRequest) -> None:
        self._given = request.options.decimal
        self._in_training = request.like.origin.decimal if request.like else None
        self._settled: dict[str, str] = {}
        self._shown: set[str] = set()

    def of_source(self) -> str | None:
        """Return the mark that was given, or else the only one that any cell has shown."""
        return self._given or (min(self._shown) if len(self._shown) == 1 else None)

    def of_column(self, cells: ColumnCells) -> str | None:
        """Return a column's mark, or None if only other columns can tell it."""
        if mark := self._given or self._settled.get(cells.name):
            return mark
        if mark := decimal_mark(cells.counts):
            self._shown.add(mark)
            self._settled[cells.name] = mark
            return mark
        return None if _first_with_a_mark(cells) else "."

    def borrow(self, cells: ColumnCells, delimiter: str | None) -> None:
        """Take the mark for cells like 1,234 from the other columns, or refuse if none shows it."""
        cell, shown = _first_with_a_mark(cells), self._shown
        mark = "," if "," in cell else "."
        if mark == "." and delimiter == ",":
            is_settled = "," not in shown if shown else self._in_training != ","
        elif len(shown) == 1:
            mark, is_settled = min(shown), True
        else:
            usual = None if delimiter == ";" else "."
            is_settled = not shown and mark == (self._in_training or usual)
        if not is_settled:
            raise DataError(
                f"{cells.first([cell])[0]}: {show(cell)} in {show(cells.name)} could have a "
                "decimal mark or a thousands mark. Pass ",
                Flag("--decimal", mark),
                " for the first, or ",
                Flag("--decimal", MARKS[mark]),
                " for the second.",
            )
        self._settled.setdefault(cells.name, mark)


def _first_with_a_mark(cells: ColumnCells) -> str:
    return next((text for text in cells.counts if "." in text or "," in text), "")
