"""Opening a workbook, and choosing its sheet."""

import zipfile
from collections.abc import Iterable
from functools import partial
from typing import IO, Any, NamedTuple

from python_calamine import (
    CalamineSheet,
    CalamineWorkbook,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from pyncc2._errors import DataError, Flag
from pyncc2._io.text import first_bytes
from pyncc2._io.workbook import markup
from pyncc2._io.workbook.markup import Markup
from pyncc2._table import limits
from pyncc2._table.labels import Matcher
from pyncc2._table.roles import Request
from pyncc2._words import listing, suggest


class Sheet(NamedTuple):
    """The smallest rectangle that holds a sheet's filled cells."""

    name: str
    rows: list[list[Any]]
    """An empty cell and an error are both an empty text."""
    top: int
    left: int
    markup: Markup


def read_sheet(file: IO[bytes], path: str, request: Request) -> Sheet:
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


def _load(file: IO[bytes], path: str, request: Request) -> Sheet:
    is_zipped, markups = first_bytes(file).startswith(b"PK"), {}
    is_ods = False
    if is_zipped:
        archive = zipfile.ZipFile(file)
        size = sum(member.file_size for member in archive.infolist())
        limits.check_bytes(path, size, "bytes once unpacked")
        if "xl/workbook.xml" in archive.namelist():
            markups = markup.of_xlsx(archive, path)
        elif is_ods := "content.xml" in archive.namelist():
            markups = markup.of_ods(archive, path)
        file.seek(0)
    book = CalamineWorkbook.from_filelike(file)
    # calamine can't tell the merged cells of an .ods file, so its markup has them already.
    sheet = _chosen(book, path, request, with_merged=not is_ods)
    if not is_zipped:
        file.seek(0)
        markups[sheet.name] = markup.of_xls(file.read(), sheet.name)
    found = markups.get(sheet.name, Markup([], [], [], []))
    if not is_ods:
        found.merged.extend(sheet.merged_cell_ranges)
    rows, (top, left) = sheet.to_python(), sheet.start or (0, 0)
    for row, column in found.errors:
        rows[row - top][column - left] = ""
    return Sheet(sheet.name, rows, top, left, found)


def _chosen(
    book: CalamineWorkbook, path: str, request: Request, *, with_merged: bool
) -> CalamineSheet:
    load = partial(book.get_sheet_by_name, load_merged_cells=with_merged)
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names, wanted = [sheet.name for sheet in sheets], request.options.sheet
    if wanted is not None and (place := Matcher(names).find(wanted)) is not None:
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
