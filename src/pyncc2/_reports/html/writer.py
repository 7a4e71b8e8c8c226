"""A report as a self-contained page, with each table also as a CSV file to save."""

import base64
import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from importlib import resources

import jinja2

from pyncc2._data.formats.csv_writer import report_csv
from pyncc2._reports.blocks import PAGE, Cell, Grid, Report, RowAnswer, Value, picked
from pyncc2._version import __version__
from pyncc2._words import visible

_LETTERS_ON_A_PHONE = 44  # in a line of a table, on a screen of 360 pixels
_LONG_CELL, _LONG_CELL_WIDTH = 30, 22  # the template breaks a longer cell anywhere, at that width
_LONGEST_NAME = 60  # of a saved file, in letters, which may each take four bytes


def render(report: Report) -> str:
    """Return the page. The files that a reader can save are in its links, so it has no script."""
    environment = jinja2.Environment(
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_visible,
    )
    environment.filters["csv"] = _csv_address
    environment.filters["kind"] = lambda block: type(block).__name__
    environment.tests["too_wide_for_a_phone"] = _is_too_wide_for_a_phone
    environment.globals["long_cell"] = _LONG_CELL
    environment.globals["file_name"] = _FileNames()
    source = resources.files(__package__).joinpath("page.html.jinja").read_text("utf-8")
    blocks = list(picked(report.blocks(), PAGE))
    answers = [block for block in blocks if isinstance(block, RowAnswer) and block.ranges]
    ranges = [(row.title, row.names[0], *cells) for row in answers for cells in row.grid.rows]
    return environment.from_string(source).render(
        title=report.title[0].upper() + report.title[1:],
        subject=report.subject,
        blocks=blocks,
        ranges=Grid(["answer", "figure", "class", "posterior", "range"], ranges),
        last_answer=answers[-1] if answers else None,
        version=__version__,
    )


def _is_too_wide_for_a_phone(grid: Grid) -> bool:
    """Tell whether a table's columns would not fit, even if each cell wraps wherever it can."""

    def narrowest(cell: Cell) -> int:
        text = str(cell)
        parts = text.partition(" (")[::2] if isinstance(cell, Value) else text.split()
        return _LONG_CELL_WIDTH if len(text) > _LONG_CELL else max(map(len, parts), default=0)

    columns = list(zip(grid.header, *grid.rows, strict=True)) if grid.header else []
    widths = [max(map(narrowest, column)) + 2 for column in columns if column[0]]
    return sum(widths) > _LETTERS_ON_A_PHONE


def _csv_of(grid: Grid) -> str:
    """Return a table. A count's share and a figure's limits get columns of their own.

    >>> rows = [["PPV", Value("33% (6 to 79)", 1 / 3, 0.06, 0.79)], ["NPV", Value("n.a.", None)]]
    >>> _csv_of(Grid(["", "NBC"], rows)).splitlines()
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


def _visible(value: object) -> object:
    is_text = isinstance(value, str) and not hasattr(value, "__html__")
    return visible(str(value)) if is_text else value


def _csv_address(grid: Grid) -> str:
    return "data:text/csv;charset=utf-8;base64," + base64.b64encode(_csv_of(grid).encode()).decode()


class _FileNames:
    """Names each file of a page after its title, in letters and digits."""

    def __init__(self) -> None:
        self._given: Counter[str] = Counter()

    def __call__(self, title: str, extension: str) -> str:
        stem = "-".join(re.findall(r"[^\W_]+", title.lower()))[:_LONGEST_NAME].strip("-") or "data"
        self._given[stem + extension] += 1
        count = self._given[stem + extension]
        return f"pyncc2-{stem}{f'_{count}' if count > 1 else ''}.{extension}"
