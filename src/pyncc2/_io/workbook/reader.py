"""A workbook's sheet as raw columns. The table may start at any cell."""

import datetime
import itertools
from collections import Counter
from io import BufferedReader
from pathlib import Path
from typing import Any

import numpy as np

from pyncc2._errors import DataError
from pyncc2._io import headings
from pyncc2._io.headings import TOP_ROWS, Header, Record
from pyncc2._io.workbook.archive import Merged, letters
from pyncc2._io.workbook.sheet import Sheet, read_sheet
from pyncc2._table import limits
from pyncc2._table.raw import RawColumn, RawTable, cell_text
from pyncc2._table.roles import Request
from pyncc2._table.table import Places
from pyncc2._words import show

_DATES = (datetime.date, datetime.time, datetime.timedelta)


def read_workbook(file: BufferedReader, path: str, request: Request) -> RawTable:
    """Read the table in one sheet."""
    sheet = read_sheet(file, path, request)
    if len(sheet.rows) < 2:
        raise DataError(
            f"{path}: the sheet {show(sheet.name)} has no rows under a header. Add some, or name "
            "another with --sheet."
        )
    header = _header(sheet, path, headings.lone_feature(request.like))
    limits.check_shape(path, len(sheet.rows), len(header.cells))
    for area in sheet.merged:
        if area[0][0] >= header.end:
            _fill(sheet, area)

    skipped, lines, rows = headings.Skipped(path), [], []
    header_row = sheet.rows[header.line - 1 - sheet.top]
    for line, row in enumerate(sheet.rows[header.end - sheet.top :], header.end + 1):
        if row == header_row:
            skipped.add("repeat", line)
        elif _is_empty(row):
            skipped.add("empty", line)
        else:
            lines.append(line)
            rows.append(row)
    if not rows:
        raise DataError(f"{path}:{header.line}: no rows follow the header. Add some.")

    columns = [_column(cells) for cells in zip(*rows, strict=True)]
    places = headings.in_table(header, columns, request.like)
    named = {place: headings.named(header, place, columns[place]) for place in places}
    return RawTable(
        path,
        Path(path).stem,
        list(named.values()),
        np.array(lines),
        Places(letters={named[place].name: letters(sheet.left + place) for place in places}),
        headings=[header.cells[place] for place in places],
        layout=f"sheet {show(sheet.name)}",
        notices=[*header.notices, *skipped.notices()],
    )


def _header(sheet: Sheet, path: str, lone: str | None) -> Header:
    """Find the header before merged cells are filled, so that a merged title can't pass for it."""
    numbered = enumerate(sheet.rows, sheet.top + 1)
    records = (Record(n, _texts(row), n) for n, row in numbered if not _is_empty(row))
    top = list(itertools.islice(records, TOP_ROWS))
    header = headings.find_header(top, path, lone)
    # Headings may be merged across those below them, or down beside them.
    first = last = header.line - 1
    for (row, column), (end_row, end_column) in sorted(sheet.merged):
        if row <= header.line - 1 <= end_row:
            first = min(first, row)
            is_over_others = end_column > column and _has_names(
                sheet, end_row + 1, column, end_column
            )
            last = max(last, end_row + 1 if is_over_others else end_row)
    if first == last:
        return header
    for area in sheet.merged:
        if first <= area[0][0] <= last:
            _fill(sheet, area)
    upper, lower = (
        _texts(sheet.rows[min(row - sheet.top, len(sheet.rows) - 1)]) for row in (first, last)
    )
    counts = Counter(lower)
    cells = [
        f"{above} {own}".strip() if not own or (counts[own] > 1 and above != own) else own
        for above, own in zip(upper, lower, strict=True)
    ]
    note = f"{path}: rows {first + 1} to {last + 1} are the header, with merged headings."
    return Header(header.line, cells, max(header.end, last + 1), [note])


def _has_names(sheet: Sheet, row: int, first: int, last: int) -> bool:
    """Tell whether these cells of a row are all texts."""
    below = sheet.rows[row - sheet.top :][:1]
    cells = [
        cell for own in below for cell in own[max(0, first - sheet.left) : last - sheet.left + 1]
    ]
    return len(cells) > 1 and all(isinstance(cell, str) and cell.strip() for cell in cells)


def _fill(sheet: Sheet, area: Merged) -> None:
    """Copy a merged area's first cell to the others."""
    (top, left), (bottom, right) = ((row - sheet.top, column - sheet.left) for row, column in area)
    if 0 <= top < len(sheet.rows) and 0 <= left < len(sheet.rows[top]):
        value, right = sheet.rows[top][left], min(right + 1, len(sheet.rows[top]))
        for row in sheet.rows[top : bottom + 1]:
            row[left:right] = [value] * (right - left)


def _is_empty(row: list[Any]) -> bool:
    return all(isinstance(cell, str) and not cell.strip() for cell in row)


def _texts(row: list[Any]) -> list[str]:
    return [cell_text(_as_shown(cell)) or "" for cell in row]


def _as_shown(cell: Any) -> Any:
    return str(cell).upper() if isinstance(cell, bool) else cell


def _column(cells: tuple[Any, ...]) -> RawColumn:
    types = set(map(type, cells))
    column = RawColumn.of_values("", list(map(_as_shown, cells)) if bool in types else cells)
    if any(issubclass(kind, _DATES) for kind in types) and all(
        isinstance(cell, _DATES) or cell == "" for cell in cells
    ):
        return column._replace(kind="date")
    return column
