"""What calamine doesn't tell of a zipped workbook: its size, and the merged cells of ODS."""

import re
import zipfile
from collections.abc import Iterator
from xml.etree import ElementTree

from pyncc2._io.text import check_bytes
from pyncc2._table import limits

Merged = tuple[tuple[int, int], tuple[int, int]]
"""The first and the last cell of a merged area, as row and column from 0."""

_STATED = re.compile(rb'<(?:\w+:)?dimension ref="[A-Z]+\d+:([A-Z]+)(\d+)"')
_FILLED = re.compile(rb'<(?:\w+:)?c r="([A-Z]+)(\d+)"[^>]*(?<!/)><(?!/)')
_CHUNK = 1 << 20
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def letters(column: int) -> str:
    """Return a column's letters.

    >>> letters(0), letters(26)
    ('A', 'AA')
    """
    before, last = divmod(column, 26)
    return (letters(before - 1) if before else "") + chr(ord("A") + last)


def check_size(archive: zipfile.ZipFile, path: str) -> None:
    """Refuse a workbook that unpacks past the limit, or has a sheet too large to load.

    A sheet is loaded as a full rectangle, so one stray cell far away can fill the memory.
    """
    check_bytes(path, sum(member.file_size for member in archive.infolist()), "bytes once unpacked")
    for name in archive.namelist():
        if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
            with archive.open(name) as sheet:
                stated = _STATED.search(sheet.read(_CHUNK))
            # The stated area includes cells that are only formatted.
            if not stated or _area(*stated.groups()) > limits.SHEET_CELLS:
                column, row = _last_filled(archive, name)
                what = f"cells in a sheet that reaches {column.decode()}{row}"
                remedy = "Delete what lies outside the table, or save the table as CSV."
                limits.check(path, what, _area(column, row), limits.SHEET_CELLS, remedy)


def _area(column: bytes, row: bytes | int) -> int:
    width = sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(column[::-1]))
    return width * int(row)


def _last_filled(archive: zipfile.ZipFile, name: str) -> tuple[bytes, int]:
    column, row, tail = b"A", 1, b""
    with archive.open(name) as sheet:
        while chunk := sheet.read(_CHUNK):
            if found := _FILLED.findall(tail + chunk):
                column = max({column, *(own for own, _ in found)}, key=lambda c: (len(c), c))
                row = max(row, int(found[-1][1]))
            tail = chunk[-200:]
    return column, row


def ods_merged(archive: zipfile.ZipFile, sheet: str) -> Iterator[Merged]:
    """Yield the merged areas of an OpenDocument sheet."""
    if "content.xml" not in archive.namelist() or b"covered-table-cell" not in archive.read(
        "content.xml"
    ):
        return
    name, row = None, 0
    with archive.open("content.xml") as content:
        for event, element in ElementTree.iterparse(content, ("start", "end")):
            if event == "start" and element.tag == _TABLE + "table":
                name, row = element.get(_TABLE + "name"), 0
            elif event == "end" and element.tag == _TABLE + "table-row":
                column = 0
                for cell in element if name == sheet else ():
                    down, across = _number(cell, "rows-spanned"), _number(cell, "columns-spanned")
                    if down * across > 1:
                        yield (row, column), (row + down - 1, column + across - 1)
                    column += _number(cell, "columns-repeated")
                row += _number(element, "rows-repeated")
                element.clear()


def _number(element: ElementTree.Element, attribute: str) -> int:
    return int(element.get(f"{_TABLE}number-{attribute}", 1))
