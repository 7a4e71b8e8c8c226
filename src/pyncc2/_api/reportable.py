"""What every result can give: the reports that its command would write."""

import abc
from collections.abc import Iterable
from html import escape

from pyncc2._reports.document import Cell, Grid, Report
from pyncc2._reports.html import page_of, require_libraries
from pyncc2._reports.plain import on_the_console
from pyncc2._words import visible


class Reporting(abc.ABC):
    """A result that can give what its command would write."""

    notices: tuple[str, ...]

    def to_json(self) -> str:
        """Return the text that the command prints with ``--json``.

        Returns
        -------
        str

        Examples
        --------
        >>> import json, pyncc2
        >>> json.loads(pyncc2.test("train.arff", "test.arff").to_json())["classes"]
        ['bad', 'good']
        """
        return "".join(self._report().json())

    def to_html(self) -> str:
        """Return the page that the command writes with ``--html``. It needs the extra ``html``.

        Returns
        -------
        str

        Examples
        --------
        >>> import pyncc2
        >>> "Posterior bounds" in pyncc2.predict("train.arff", "noclass.arff").to_html()
        True
        """
        require_libraries()
        return page_of(self._report())

    def _repr_html_(self) -> str:
        notes = "".join(f"<p>note: {escape(visible(notice))}</p>" for notice in self.notices)
        return "".join(map(_table, self._grids())) + notes

    @abc.abstractmethod
    def _report(self) -> Report: ...

    def _grids(self) -> list[Grid]:
        """Return the tables that a notebook shows: by default, the console's tables of results."""
        grids = (b for b in on_the_console(self._report().blocks()) if isinstance(b, Grid))
        return [grid for grid in grids if grid.header and grid.rows]


def _table(grid: Grid) -> str:
    """Return a table as a notebook shows it, which needs no extra."""

    def line(cells: Iterable[Cell], tag: str) -> str:
        return "".join(f"<{tag}>{escape(visible(str(cell)))}</{tag}>" for cell in cells)

    rows = "".join(f"<tr>{line(row, 'td')}</tr>" for row in grid.rows)
    return f"<table><thead><tr>{line(grid.header, 'th')}</tr></thead>{rows}</table>"
