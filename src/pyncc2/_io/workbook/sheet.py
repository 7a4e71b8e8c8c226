"""Opening a workbook, and choosing its sheet."""

import zipfile
import zlib
from io import BufferedReader
from typing import Any, NamedTuple
from xml.etree import ElementTree

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from pyncc2._errors import DataError
from pyncc2._io.workbook import archive
from pyncc2._io.workbook.archive import Merged
from pyncc2._table.labels import Matcher
from pyncc2._table.roles import Request
from pyncc2._words import listing, show, suggest, typed


class Sheet(NamedTuple):
    """The smallest rectangle that holds a sheet's filled cells."""

    name: str
    rows: list[list[Any]]
    """An empty cell and an error are both an empty text."""
    top: int
    left: int
    merged: list[Merged]


def read_sheet(file: BufferedReader, path: str, request: Request) -> Sheet:
    """Return the sheet that --sheet names, or else the only filled one."""
    try:
        zipped = zipfile.ZipFile(file) if file.peek(2).startswith(b"PK") else None
        if zipped:
            archive.check_size(zipped, path)
        file.seek(0)
        sheet = _chosen(CalamineWorkbook.from_filelike(file), path, request)
        merged = sheet.merged_cell_ranges
        if merged is None:
            merged = list(archive.ods_merged(zipped, sheet.name)) if zipped else []
        return Sheet(sheet.name, sheet.to_python(), *(sheet.start or (0, 0)), merged)
    except PasswordError:
        raise DataError(f"{path}: the workbook has a password. Save a copy without it.") from None
    except (
        CalamineError,
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        RuntimeError,
        ElementTree.ParseError,
    ) as error:
        raise DataError(
            f"{path}: this can't be read as a workbook ({error}). If it is an archive, unpack it; "
            "if it has a password or is damaged, save the sheet again as .xlsx or CSV."
        ) from None


def _chosen(book: CalamineWorkbook, path: str, request: Request) -> CalamineSheet:
    sheets = [own for own in book.sheets_metadata if own.typ == SheetTypeEnum.WorkSheet]
    names, wanted = [own.name for own in sheets], request.options.sheet
    if wanted is not None and (place := Matcher(names).find(wanted)) is not None:
        return book.get_sheet_by_name(names[place])

    # Hidden sheets hold lists for drop-down menus and the like.
    shown = [own.name for own in sheets if own.visible == SheetVisibleEnum.Visible]
    filled = _filled(book, shown) or _filled(book, [name for name in names if name not in shown])
    # New rows often come in a workbook of their own, whose one sheet has any name.
    if wanted is not None and (request.like is None or len(filled) != 1):
        raise DataError(f"{path}: --sheet {show(wanted)} is no sheet. {suggest(wanted, names)}")
    if not filled:
        raise DataError(f"{path}: every sheet is empty. Save the table in one.")
    if len(filled) > 1:
        raise DataError(
            f"{path}: several sheets are filled: {listing((own.name for own in filled), 30)}. "
            f"Name the one with the table, as in --sheet {typed(filled[0].name)}."
        )
    return filled[0]


def _filled(book: CalamineWorkbook, names: list[str]) -> list[CalamineSheet]:
    return [sheet for sheet in map(book.get_sheet_by_name, names) if sheet.start is not None]
