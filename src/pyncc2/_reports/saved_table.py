"""A report's table as CSV, with its figures unrounded."""

import math
from collections.abc import Iterator, Sequence

from pyncc2._io.csv.output import report_csv
from pyncc2._reports.document import Cell, Grid, Value


def csv_of(grid: Grid) -> str:
    """Return a table. A count's share and a figure's limits get columns of their own.

    >>> rows = [["PPV", Value("33% (6 to 79)", 1 / 3, 0.06, 0.79)], ["NPV", Value("n.a.", None)]]
    >>> csv_of(Grid(["", "NBC"], rows)).splitlines()
    [',NBC,NBC low,NBC high', 'PPV,0.3333333333333333,0.06,0.79', 'NPV,,,']
    """
    titles = grid.header or [""] * len(grid.rows[0] if grid.rows else ())
    columns = [
        column
        for place, title in enumerate(titles)
        for column in _columns(str(title), [row[place] for row in grid.rows])
    ]
    return report_csv(list(zip(*columns, strict=True))[0 if grid.header else 1 :])


def _columns(title: str, cells: Sequence[Cell]) -> Iterator[list[str]]:
    yield [
        title,
        *(_number(cell.number) if isinstance(cell, Value) else str(cell) for cell in cells),
    ]
    for part in ("share", "low", "high"):
        numbers = [_number(getattr(cell, part, None)) for cell in cells]
        if any(numbers):
            yield [f"{title} {part}", *numbers]


def _number(number: float | None) -> str:
    if number is None or math.isnan(number):
        return ""
    return repr(float(number)).removesuffix(".0")
