"""What every result can give: the reports that its command would write."""

import abc
from collections.abc import Iterable
from html import escape

from pyncc2._reports.document import Cell, Grid
from pyncc2._reports.html import require_libraries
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
        return self._json()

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
        return self._page()

    def _repr_html_(self) -> str:
        notes = "".join(f"<p>note: {escape(visible(notice))}</p>" for notice in self.notices)
        return "".join(map(_table, self._grids())) + notes

    @abc.abstractmethod
    def _json(self) -> str: ...

    @abc.abstractmethod
    def _page(self) -> str: ...

    @abc.abstractmethod
    def _grids(self) -> list[Grid]: ...


def _table(grid: Grid) -> str:
    """Return a table as a notebook shows it, which needs no extra."""

    def line(cells: Iterable[Cell], tag: str) -> str:
        return "".join(f"<{tag}>{escape(visible(str(cell)))}</{tag}>" for cell in cells)

    rows = "".join(f"<tr>{line(row, 'td')}</tr>" for row in grid.rows)
    return f"<table><thead><tr>{line(grid.header, 'th')}</tr></thead>{rows}</table>"
