"""Finding the header among the top rows of a CSV file or a worksheet, and naming the columns."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from pyncc2._data.table.missing import USUAL
from pyncc2._data.table.raw import RawColumn, RawTable
from pyncc2._data.table.spelling import NameMatcher, is_number, label_key
from pyncc2._data.table.table import MinorNotice, Schema
from pyncc2._errors import DataError
from pyncc2._words import plural

TOP_ROWS = 60  # the header is sought among so many filled rows
STORED_INDEX = re.compile(r"__index_level_\d+__|Unnamed: 0(?:\.\d+)*|\.\.\.1")
"""The names that pandas and R's readr give to row names."""
_NAMES_ROWS = re.compile(
    r"(?i)(?:.*[\W_])?(?:id|no|nr|number|name|patient|subject|record|case|row|sample|code|#)\.?"
    r"|.*(?-i:I[Dd])"
)
_ROW_NAMES = "column 1"  # what a first column without a heading is called
_MOST_NOTES_ABOVE = 20  # rows of notes, as wide as the table, that may lie above the header
_SURVEY_ROWS = 2  # under the header: the questions' texts, and their codes
_FEWEST_NAMED_ROWS = 3  # fewer distinct cells don't show that a sheet's first column is row names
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
    skipped: list[str]
    """A line for each kind of row that was passed over."""


def lone_feature(like: Schema | None) -> str | None:
    """Return the training data's feature, if it has only one.

    A file of that column alone shows no delimiter, and its header would pass for a title.
    """
    return like.names[0] if like is not None and len(like.names) == 1 else None


def is_named(heading: str, name: str | None) -> bool:
    """Tell whether a heading is a spelling of a name."""
    return name is not None and label_key(heading) == label_key(name)


def find_header(top: Sequence[Record], path: str, like: Schema | None) -> Header:
    """Return the header, below any titles and above any rows that describe the columns."""
    if len(top) < 2:
        raise DataError(
            f"{path}:1: there are no rows. Put the column names on the first line, and a row on "
            "each line below."
        )
    width = Counter(len(record.cells) for record in reversed(top[1:])).most_common(1)[0][0]
    place = _first_wide_row(top, width, lone_feature(like))
    # The training file's names mark the header of new rows, whatever those rows hold.
    if like is None or 2 * len(NameMatcher(like.names).places(top[place].cells)) <= len(like.names):
        place = _below_notes(top, place, width)
    line, cells, end = top[place]
    if names := _over_row_names(top, place, width):
        if like and len(cells) == width and _ROW_NAMES not in like.origin.left_out:
            raise DataError(
                f"{path}:{line}: the last column has no heading. Give it one, or, if the first "
                "column holds row names, move the headings one cell to the right."
            )
        cells = ["", *names]
    skipped = []
    if place:
        skipped.append(
            f"{path}: line {line} is the header; skipped {plural(place, 'line')} above it."
        )
    # Survey tools put each question's text under its name, and then a row of codes in JSON.
    for count, record in enumerate(top[place + 1 :][:_SURVEY_ROWS], 1):
        if 2 * sum(bool(_FIELD_CODE.fullmatch(cell)) for cell in record.cells) > len(cells) and (
            not any(map(_FIELD_CODE.fullmatch, top[-1].cells)) or record is top[-1]
        ):
            end = record.end
            skipped.append(
                f"{path}:{top[place + 1].line}: skipped {plural(count, 'row')} under the header, "
                "with a survey's question texts or field codes."
            )
    return Header(line, cells, end, skipped)


def in_table(header: Header, columns: Sequence[RawColumn], like: Schema | None) -> list[int]:
    """Return the places of the columns that have a heading or any content, or are expected."""
    expected = set(like.names) if like else set()
    return [
        place
        for place, column in enumerate(columns)
        if header.cells[place].strip()
        or not column.is_blank()
        or _column_name(header, place) in expected
    ]


def named(header: Header, place: int, column: RawColumn) -> RawColumn:
    """Give a column its name, and mark the row names that R and pandas write."""
    heading = header.cells[place].strip()
    is_index = STORED_INDEX.fullmatch(heading) or (
        place == 0 and not heading and len(header.cells) > 2
    )
    kind = "index" if is_index else column.kind
    return column._replace(name=_column_name(header, place), kind=kind, line=header.line)


def with_columns(raw: RawTable, header: Header, places: Sequence[int]) -> RawTable:
    """Return the table with the columns at these places, and their headings."""
    return raw._replace(
        columns=[raw.columns[place] for place in places],
        headings=[header.cells[place] for place in places],
    )


class SkippedRows:
    """Counts the rows under a header that are empty, or repeat it."""

    def __init__(self, path: str, header_row: list[Any]) -> None:
        self._path, self._header_row = path, header_row
        self._first: dict[bool, int] = {}
        self._counts: Counter[bool] = Counter()

    def skips(self, line: int, row: list[Any]) -> bool:
        """Tell whether a row is empty or repeats the header, and count it if so."""
        is_repeat = row == self._header_row
        if not is_repeat and not is_empty(row):
            return False
        self._first.setdefault(is_repeat, line)
        self._counts[is_repeat] += 1
        return True

    def repeats(self) -> list[str]:
        """Say how often the header was repeated so far."""
        if not (count := self._counts[True]):
            return []
        return [
            f"{self._path}:{self._first[True]}: skipped {plural(count, 'repeat')} of the header."
        ]

    def empty_rows(self, like: Schema | None) -> list[str]:
        """Say how many rows were empty so far. Only among new rows can that change the result."""
        if not (count := self._counts[False]):
            return []
        text = (
            f"{self._path}:{self._first[False]}: skipped {plural(count, 'row')} of empty cells. "
            "Write ? in a cell to keep such a row."
        )
        return [text if like else MinorNotice(text)]


def is_empty(row: list[Any]) -> bool:
    """Tell whether a row has nothing but white space."""
    return all(isinstance(cell, str) and not cell.strip() for cell in row)


def _column_name(header: Header, place: int) -> str:
    """Return the heading at a place, or a name for a column that has none."""
    return header.cells[place].strip() or f"column {place + 1}"


def _first_wide_row(top: Sequence[Record], width: int, lone: str | None) -> int:
    """Return the place of the first record that names most of the rows' columns."""
    rows = [record.cells for record in top if len(record.cells) == width]
    in_use = sum(any(cell.strip() for cell in column) for column in zip(*rows, strict=True))
    for place, (_, cells, end) in enumerate(top[:-1]):
        named = len(_filled(cells))
        if cells[0].startswith("#") and len(cells) != width:
            continue
        digits = [record.cells[0].isdigit() for record in top[place + 1 :]]
        is_over_a_header = top[place + 1].line > end + 1 or (not digits[0] and all(digits[1:]))
        if len(cells) == width - 1 == in_use - 1 and is_over_a_header and len(digits) > 1:
            continue  # a title, and not a header over row names
        if 2 * named > in_use and (named > 1 or in_use == 1):
            return place
        if len(cells) == width > 1 and is_named(cells[-1], lone):
            return place
    return 0


def _below_notes(top: Sequence[Record], first: int, width: int) -> int:
    """Return the place of a later row of names, if only notes as wide as the table lie above it."""
    widest = max(len(_filled(record.cells[1:])) for record in top[first:])
    for place in range(first + 1, min(first + _MOST_NOTES_ABOVE, len(top) - 2)):
        above, record = top[place - 1], top[place]
        filled = _filled(above.cells)
        is_note = (
            record.line > above.end + 1
            or any(cell.endswith(":") for cell in filled)
            or len(_filled(above.cells[1:])) < widest
            or (place == first + 1 and any(cell[0].isdigit() for cell in filled))
        )
        if not is_note:
            break
        if _names_the_rows(
            record.cells, [r.cells for r in top[place + 1 :] if len(r.cells) == width]
        ):
            return place
    return first


def _names_the_rows(cells: list[str], rows: list[list[str]]) -> bool:
    """Tell whether cells are distinct words, unlike the numbers or the recurring labels below."""
    names, unlike = _filled(cells), 0
    if len(set(names)) < len(names) or any(is_number(name) or name in USUAL for name in names):
        return False
    columns = [_filled(column) for column in zip(*rows, strict=True)]
    for place, (cell, column) in enumerate(zip(cells, columns, strict=False)):
        name, values = cell.strip(), [value for value in column if value not in USUAL]
        if name in values or (place and values and not name):
            return False
        is_numeric = 2 * sum(map(is_number, values)) > len(values)
        unlike += bool(name and values) and (
            name[0].isalpha() if is_numeric else 2 * len(set(values)) <= len(values)
        )
    return len(cells) == len(columns) and unlike > 1


def _over_row_names(top: Sequence[Record], place: int, width: int) -> list[str] | None:
    """Return a header that is one cell short, if the first column has row names, as R writes."""
    cells, rows = top[place].cells, [r.cells for r in top[place + 1 :] if len(r.cells) == width]
    used = max((j for row in rows for j, cell in enumerate(row) if cell.strip()), default=0)
    names, first = cells[:used], [row[0].strip() for row in rows]
    if len(_filled(cells)) != used or len(_filled(names)) != used or len(set(first)) < len(first):
        return None
    if len(cells) < width:  # unless the rows are too long, because a decimal comma split a number
        return names if not any(re.fullmatch(r"-\d+", name) for name in first) else None
    # In a sheet, the last column may just lack its heading.
    are_names = all(name.isdigit() or (name and not is_number(name)) for name in first)
    is_full = all(row[used].strip() for row in rows)
    is_enough = len(rows) >= _FEWEST_NAMED_ROWS
    fits = are_names and is_full and is_enough and not _NAMES_ROWS.fullmatch(names[0].strip())
    return cells[:-1] if fits else None


def _filled(cells: Sequence[str]) -> list[str]:
    return [text for cell in cells if (text := cell.strip())]
