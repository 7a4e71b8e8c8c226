"""Settling the decimal mark of each numeric column of text."""

from pyncc2._errors import DataError
from pyncc2._table.content import Content
from pyncc2._table.numbers import MARKS
from pyncc2._table.roles import Request
from pyncc2._words import show


class DecimalMarks:
    """The marks of one source. A column keeps its mark from one block of rows to the next."""

    def __init__(self, request: Request) -> None:
        self._given = request.options.decimal
        self._in_training = request.like.origin.decimal if request.like else None
        self._settled: dict[str, str] = {}
        self._shown: set[str] = set()

    def of_source(self) -> str | None:
        """Return the mark that was given, or else the only one that any cell has shown."""
        return self._given or (min(self._shown) if len(self._shown) == 1 else None)

    def own(self, content: Content) -> str | None:
        """Return a column's mark, or None if only other columns can tell it."""
        if mark := self._given or self._settled.get(content.name):
            return mark
        if mark := next(iter(content.marks()), None):
            self._shown.add(mark)
            return self._settled.setdefault(content.name, mark)
        return "." if content.doubtful_cell() is None else None

    def borrowed(self, content: Content, delimiter: str | None) -> str:
        """Settle a column of cells like 1,234 or 1.234 by the rest of the source, or stop."""
        cell, shown = content.doubtful_cell() or "", self._shown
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
                f"{content.first([cell])[0]}: {show(cell)} in {show(content.name)} could have a "
                f'decimal mark or a thousands mark. Pass --decimal "{mark}" for the first, or '
                f'--decimal "{MARKS[mark]}" for the second.'
            )
        return self._settled.setdefault(content.name, mark)
