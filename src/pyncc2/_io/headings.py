"""Finding the header among the top rows of a CSV file or a worksheet, and naming the columns."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from pyncc2._errors import DataError
from pyncc2._table.labels import label_key
from pyncc2._table.raw import RawColumn
from pyncc2._table.table import Schema
from pyncc2._words import plural

TOP_ROWS = 60
STORED_INDEX = re.compile(r"__index_level_\d+__|Unnamed: 0(?:\.\d+)*|\.\.\.1")
"""The names that pandas and R's readr give to row names."""
_FIELD_CODE = re.compile(r'\s*\{\s*"\w+"\s*:.*\}\s*')


class Record(NamedTuple):
    """A row that holds any text."""

    line: int
    cells: list[str]
    end: int
    """Its last line."""


class Header(NamedTuple):
    """The row of names."""

    line: int
    cells: list[str]
    """As given, with an empty heading over R's row names."""
    end: int
    """The last line above the rows."""
    notices: list[str]


def lone_feature(like: Schema | None) -> str | None:
    """Return the training data's feature, if it has only one.

    A file of that column alone shows no delimiter, and its header would pass for a title.
    """
    return like.names[0] if like is not None and len(like.names) == 1 else None


def is_named(heading: str, name: str | None) -> bool:
    """Tell whether a heading is a spelling of a name."""
    return name is not None and label_key(heading) == label_key(name)


def find_header(top: Sequence[Record], path: str, lone: str | None) -> Header:
    """Return the header, below any titles and above any rows that describe the columns."""
    if len(top) < 2:
        raise DataError(
            f"{path}:1: there are no rows. Put the column names on the first line, and a row on "
            "each line below."
        )
    place, cells = _names_row(top, lone)
    line, end = top[place].line, top[place].end
    notices = []
    if place:
        notices.append(
            f"{path}: line {line} is the header; skipped {plural(place, 'line')} above it."
        )
    # Survey tools put each question's text under its name, and then a row of codes in JSON.
    for count, record in enumerate(top[place + 1 : place + 3], 1):
        if 2 * sum(bool(_FIELD_CODE.fullmatch(cell)) for cell in record.cells) > len(cells) and (
            not any(map(_FIELD_CODE.fullmatch, top[-1].cells)) or record is top[-1]
        ):
            end = record.end
            notices.append(
                f"{path}:{top[place + 1].line}: skipped {plural(count, 'row')} under the header, "
                "with a survey's question texts or field codes."
            )
    return Header(line, cells, end, notices)


def _names_row(top: Sequence[Record], lone: str | None) -> tuple[int, list[str]]:
    """Return the first record that is as wide as the rows and names most of their columns."""
    width = Counter(len(record.cells) for record in reversed(top[1:])).most_common(1)[0][0]
    rows = [record.cells for record in top if len(record.cells) == width]
    in_use = sum(any(cell.strip() for cell in column) for column in zip(*rows, strict=True))
    for place, (line, cells, _) in enumerate(top[:-1]):
        named = sum(bool(cell.strip()) for cell in cells)
        if cells[0].startswith("#") and len(cells) != width:
            continue
        if len(cells) == width - 1 and named > 1 and in_use == width:
            # R's write.table has no heading over the row names. A title is followed by a gap.
            first = [record.cells[0] for record in top[place + 1 :]]
            if top[place + 1].line > line + 1:
                continue
            if len(set(first)) == len(first) and len({name.isdigit() for name in first}) == 1:
                return place, ["", *cells]
        if 2 * named > in_use and (named > 1 or in_use == 1):
            return place, cells
        if len(cells) == width > 1 and is_named(cells[-1], lone):
            return place, cells
    return 0, top[0].cells


def column_name(header: Header, place: int) -> str:
    """Return the heading at a place, or a name for a column that has none."""
    return header.cells[place].strip() or f"column {place + 1}"


def in_table(header: Header, columns: Sequence[RawColumn], like: Schema | None) -> list[int]:
    """Return the places of the columns that have a heading or any content, or are expected."""
    expected = set(like.names) if like else set()
    return [
        place
        for place, column in enumerate(columns)
        if header.cells[place].strip()
        or not column.is_blank()
        or column_name(header, place) in expected
    ]


def named(header: Header, place: int, column: RawColumn) -> RawColumn:
    """Give a column its name, and mark the row names that R and pandas write."""
    heading = header.cells[place].strip()
    is_index = STORED_INDEX.fullmatch(heading) or (
        place == 0 and not heading and len(header.cells) > 2
    )
    kind = "index" if is_index else column.kind
    return column._replace(name=column_name(header, place), kind=kind, line=header.line)


class Skipped:
    """The rows under the header that are no data."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._found: dict[str, tuple[int, int]] = {}

    def add(self, what: str, line: int) -> None:
        """Count an ``empty`` row, or a ``repeat`` of the header."""
        first, count = self._found.get(what, (line, 0))
        self._found[what] = min(first, line), count + 1

    def notices(self) -> list[str]:
        """Say what was skipped so far."""
        return [
            f"{self._path}:{line}: skipped {plural(count, 'repeat')} of the header."
            if what == "repeat"
            else f"{self._path}:{line}: skipped {plural(count, 'row')} of empty cells. Write ? in "
            "a cell to keep such a row."
            for what, (line, count) in self._found.items()
        ]
