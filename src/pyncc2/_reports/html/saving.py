"""What a reader can save from a page. The files are in its links, so it needs no script."""

import base64
import re
from collections import Counter
from collections.abc import Sequence

from pyncc2._io.csv.output import report_csv
from pyncc2._reports.layout import Grid

_NUMBER = r"-?\d+(?:\.\d+)?"
_WITH_INTERVAL = re.compile(rf"({_NUMBER})(%?) \(({_NUMBER}) to ({_NUMBER})\)")


def csv_address(grid: Grid) -> str:
    """Return a table as a CSV file in a data address."""
    rows = [row for row in (grid.header, *grid.rows) if row]
    if grid.header and grid.rows:
        names, *figures = zip(*rows, strict=True)
        columns = [names, *(part for column in figures for part in _apart(column))]
        rows = list(zip(*columns, strict=True))
    text = report_csv(rows)
    return "data:text/csv;charset=utf-8;base64," + base64.b64encode(text.encode()).decode()


def _apart(column: Sequence[str]) -> list[Sequence[str]]:
    """Give the limits of a column's intervals columns of their own, so that they are numbers.

    >>> _apart(["NBC", "5.0% (2.1 to 9.0)", "n.a."])
    [('NBC', '5.0%', 'n.a.'), ('NBC low', '2.1%', ''), ('NBC high', '9.0%', '')]
    """
    title, *cells = column
    if title == "95% interval":
        limits = (cell.partition(" to ")[::2] for cell in cells)
        return list(zip(("low", "high"), *limits, strict=True))
    found = list(map(_WITH_INTERVAL.fullmatch, cells))
    if not any(found):
        return [column]
    rows = [
        [own[k] + own[2] for k in (1, 3, 4)] if own else [cell, "", ""]
        for cell, own in zip(cells, found, strict=True)
    ]
    return list(zip([title, f"{title} low", f"{title} high"], *rows, strict=True))


class FileNames:
    """Names each file of a page after its title, in letters that any file system takes."""

    def __init__(self) -> None:
        self._given: Counter[str] = Counter()

    def __call__(self, title: str, extension: str) -> str:
        stem = "-".join(re.findall("[a-z0-9]+", title.lower()))[:48].strip("-") or "data"
        self._given[stem + extension] += 1
        count = self._given[stem + extension]
        return f"pyncc2-{stem}{f'_{count}' if count > 1 else ''}.{extension}"
