"""Reading the table in one sheet of an .xlsx, .xls or .ods workbook."""

import datetime
import itertools
import zipfile
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
from python_calamine import (
    CalamineSheet,
    CalamineWorkbook,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from pyncc2._arrays import Bools
from pyncc2._data.checks.conditions import Condition
from pyncc2._data.formats import headings, workbook_markup
from pyncc2._data.formats.footers import without_footer
from pyncc2._data.formats.headings import TOP_ROWS, Header, Record
from pyncc2._data.formats.text import first_bytes
from pyncc2._data.formats.workbook_markup import Area, Markup, letters
from pyncc2._data.table import limits
from pyncc2._data.table.raw import RawColumn, RawTable, cell_text
from pyncc2._data.table.roles import ReadRequest
from pyncc2._data.table.spelling import NameMatcher
from pyncc2._data.table.table import CellNamer, Schema
from pyncc2._errors import DataError, Flag
from pyncc2._words import listing, show, suggest

_DATES = (datetime.date, datetime.time, datetime.timedelta)
_LAST_DAY = 2_958_465
"""The end of the year 9999. A later date comes as a number."""


class _Sheet(NamedTuple):
    """The smallest rectangle that holds a sheet's filled cells."""

    name: str
    rows: list[list[Any]]
    """An empty cell and an error are both an empty text."""
    top: int
    left: int
    markup: Markup


def read_workbook(file: IO[bytes], path: str, request: ReadRequest) -> RawTable:
    """Read the table in one sheet."""
    sheet = _read_sheet(file, path, request)
    if len(sheet.rows) < 2:
        raise DataError(
            f"{path}: the sheet {show(sheet.name)} has no rows under a header. Add some, or name "
            "another with ",
            Flag("--sheet", "NAME"),
            ".",
        )
    header = _header(sheet, path, request.like)
    limits.check_shape(path, len(sheet.rows), len(header.cells))
    for area in sheet.markup.merged:
        if area[0][0] >= header.end:
            _fill(sheet, area)

    skipped = headings.SkippedRows(path, sheet.rows[header.line - 1 - sheet.top])
    below = enumerate(sheet.rows[header.end - sheet.top :], header.end + 1)
    rows = {line: row for line, row in below if not skipped.skips(line, row)}
    if not rows:
        raise DataError(f"{path}:{header.line}: no rows follow the header. Add some.")

    lines, percent = np.array(list(rows)), defaultdict(list)
    for row, column in sheet.markup.percent:
        percent[column - sheet.left].append(row + 1)
    columns = [
        headings.named(header, place, _column(cells, np.isin(lines, percent[place])))
        for place, cells in enumerate(zip(*rows.values(), strict=True))
    ]
    raw = RawTable(
        path,
        Path(path).stem,
        columns,
        lines,
        CellNamer(letters={c.name: letters(place) for place, c in enumerate(columns, sheet.left)}),
        layout=f"sheet {show(sheet.name)}",
        skipped=[*header.skipped, *skipped.repeats()],
        notices=skipped.empty_rows(request.like),
    )
    raw = without_footer(raw, request)
    _refuse_uncomputed(raw, sheet, request)
    return headings.with_columns(raw, header, headings.in_table(header, raw.columns, request.like))


def _read_sheet(file: IO[bytes], path: str, request: ReadRequest) -> _Sheet:
    """Return the sheet that --sheet names, or else the only filled one."""
    try:
        return _load(file, path, request)
    except PasswordError:
        raise DataError(f"{path}: the workbook has a password. Save a copy without it.") from None
    except (DataError, MemoryError):
        raise
    except BaseException as error:
        # A damaged file can fail anywhere in three parsers, and calamine's panics are no Exception.
        if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
            raise
        raise DataError(
            f"{path}: this can't be read as a workbook ({str(error).partition(chr(10))[0]}). If it "
            "is an archive, unpack it; if it is damaged or cut short, copy or save it again."
        ) from None


def _load(file: IO[bytes], path: str, request: ReadRequest) -> _Sheet:
    is_zipped, markups = first_bytes(file).startswith(b"PK"), {}
    is_ods = False
    if is_zipped:
        archive = zipfile.ZipFile(file)
        size = sum(member.file_size for member in archive.infolist())
        limits.check_bytes(path, size, "bytes once unpacked")
        if "xl/workbook.xml" in archive.namelist():
            markups = workbook_markup.of_xlsx(archive, path)
        elif is_ods := "content.xml" in archive.namelist():
            markups = workbook_markup.of_ods(archive, path)
        file.seek(0)
    book = CalamineWorkbook.from_filelike(file)
    # calamine can't tell the merged cells of an .ods file, so its markup has them already.
    sheet = _chosen(book, path, request, with_merged=not is_ods)
    if not is_zipped:
        file.seek(0)
        markups[sheet.name] = workbook_markup.of_xls(file.read(), sheet.name)
    found = markups.get(sheet.name, Markup([], [], [], []))
    if not is_ods:
        found.merged.extend(sheet.merged_cell_ranges)
    rows, (top, left) = sheet.to_python(), sheet.start or (0, 0)
    for row, column in found.errors:
        rows[row - top][column - left] = ""
    return _Sheet(sheet.name, rows, top, left, found)


def _chosen(
    book: CalamineWorkbook, path: str, request: ReadRequest, *, with_merged: bool
) -> CalamineSheet:
    load = partial(book.get_sheet_by_name, load_merged_cells=with_merged)
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names, wanted = [sheet.name for sheet in sheets], request.options.sheet
    if wanted is not None and (place := NameMatcher(names).find(wanted)) is not None:
        return load(names[place])

    # Hidden sheets hold lists for drop-down menus and the like.
    shown = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    filled = _filled(map(load, shown)) or _filled(load(name) for name in names if name not in shown)
    # New rows often come in a workbook of their own, whose one sheet has any name.
    if wanted is not None and (request.like is None or len(filled) != 1):
        raise DataError(
            f"{path}: ", Flag("--sheet", wanted), f" is no sheet. {suggest(wanted, names)}"
        )
    if not filled:
        raise DataError(f"{path}: every sheet is empty. Save the table in one.")
    if len(filled) > 1:
        raise DataError(
            f"{path}: several sheets are filled: {listing((sheet.name for sheet in filled), 30)}. "
            "Name the one with the table, as in ",
            Flag("--sheet", filled[0].name),
            ".",
        )
    return filled[0]


def _filled(sheets: Iterable[CalamineSheet]) -> list[CalamineSheet]:
    return [sheet for sheet in sheets if sheet.start is not None]


def _refuse_uncomputed(raw: RawTable, sheet: _Sheet, request: ReadRequest) -> None:
    """Refuse a formula without a result, unless its row or its column is left out."""
    lines = set(raw.lines.tolist())
    needed = _needed_columns(raw, request) if sheet.markup.uncomputed else set()
    for row, column in sorted(sheet.markup.uncomputed):
        if row + 1 in lines and 0 <= column - sheet.left < len(raw.columns):
            name = raw.columns[column - sheet.left].name
            if name in needed:
                raise DataError(
                    f"{raw.path}:{letters(column)}{row + 1}: the formulas of {show(name)} have "
                    "never been computed. Open the workbook in a spreadsheet, recalculate and save "
                    "it; or pass ",
                    Flag("--ignore", name),
                    ".",
                )


def _needed_columns(raw: RawTable, request: ReadRequest) -> set[str]:
    """Return the columns whose values the run may use, as far as its options tell."""
    options, like, names = request.options, request.like, [c.name for c in raw.columns]
    codebook, ignored = options.codebook, list(options.ignore)
    if like:
        used = [*like.names, like.target.name]
    elif codebook:
        used = codebook.with_role("class", "id", "group")
        used += options.only or codebook.with_role("feature")
    else:
        used = [*options.only, options.class_name or names[-1]] if options.only else names
    in_conditions = [Condition.parsed("--where", text, names).name for text in options.where]
    keys = filter(None, [options.id, options.group, *options.by, *options.score, *in_conditions])
    matcher = NameMatcher(names)
    places = {*matcher.places(used)} - {*matcher.places(ignored)} | {*matcher.places([*keys])}
    return {names[place] for place in places}


def _header(sheet: _Sheet, path: str, like: Schema | None) -> Header:
    """Find the header before merged cells are filled, so that a merged title can't pass for it."""
    numbered = enumerate(sheet.rows, sheet.top + 1)
    records = (Record(n, _texts(row), n) for n, row in numbered if not headings.is_empty(row))
    top = list(itertools.islice(records, TOP_ROWS))
    header = headings.find_header(top, path, like)
    # Headings may be merged across those below them, or down beside them.
    first = last = header.line - 1
    for (row, column), (end_row, end_column) in sorted(sheet.markup.merged):
        if row <= header.line - 1 <= end_row:
            first = min(first, row)
            is_over_others = end_column > column and _has_names(
                sheet, end_row + 1, column, end_column
            )
            last = max(last, end_row + 1 if is_over_others else end_row)
    if first == last:
        return header
    for area in sheet.markup.merged:
        if first <= area[0][0] <= last:
            _fill(sheet, area)
    upper, lower = (
        _texts(sheet.rows[min(row - sheet.top, len(sheet.rows) - 1)]) for row in (first, last)
    )
    counts = Counter(lower)
    cells = [
        f"{above} {name}".strip() if not name or (counts[name] > 1 and above != name) else name
        for above, name in zip(upper, lower, strict=True)
    ]
    note = f"{path}: rows {first + 1} to {last + 1} are the header, with merged headings."
    return Header(header.line, cells, max(header.end, last + 1), [note])


def _has_names(sheet: _Sheet, row: int, first: int, last: int) -> bool:
    """Tell whether these cells of a row are all texts."""
    if row - sheet.top >= len(sheet.rows):
        return False
    cells = sheet.rows[row - sheet.top][max(0, first - sheet.left) : last - sheet.left + 1]
    return len(cells) > 1 and all(isinstance(cell, str) and cell.strip() for cell in cells)


def _fill(sheet: _Sheet, area: Area) -> None:
    """Copy a merged area's first cell to the others."""
    (top, left), (bottom, right) = ((row - sheet.top, column - sheet.left) for row, column in area)
    if 0 <= top < len(sheet.rows) and 0 <= left < len(sheet.rows[top]):
        value, right = sheet.rows[top][left], min(right + 1, len(sheet.rows[top]))
        for row in sheet.rows[top : bottom + 1]:
            row[left:right] = [value] * (right - left)


def _texts(row: list[Any]) -> list[str]:
    return [cell_text(_as_shown(cell)) or "" for cell in row]


def _as_shown(cell: Any) -> Any:
    return str(cell).upper() if isinstance(cell, bool) else cell


def _column(cells: tuple[Any, ...], is_percent: Bools) -> RawColumn:
    types = set(map(type, cells))
    column = RawColumn.of_values("", list(map(_as_shown, cells)) if bool in types else cells)
    if any(issubclass(kind, _DATES) for kind in types):
        dates = sum(isinstance(c, _DATES) or (type(c) is float and c > _LAST_DAY) for c in cells)
        if 2 * dates > len(cells) - cells.count(""):
            return column._replace(kind="duration" if datetime.timedelta in types else "date")
    if column.numbers is not None and (shown := is_percent & ~np.isnan(column.numbers)).any():
        return column._replace(shown_as_percent=shown)
    return column
