"""What calamine doesn't tell of a sheet: its size before loading, per cents and stale formulas."""

import io
import itertools
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple
from xml.etree.ElementTree import Element, fromstring, iterparse
from zipfile import ZipFile

from pyncc2._data.table import limits

_CellPlace = tuple[int, int]
"""A row and a column, from 0."""
Area = tuple[_CellPlace, _CellPlace]
"""A first and a last cell."""

_STATED_END = re.compile(rb'<(?:\w+:)?dimension ref="[A-Z]+\d+:([A-Z]+\d+)"')
_HEAD_BYTES = 2000  # a sheet states its area near the start of its XML
_FORMULA = re.compile(rb"[<:]f[ >]")
_LITERAL = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]')
_PERCENT_IDS = ("9", "10")  # the built-in formats 0% and 0.00%
_ERROR = re.compile(r"#[A-Z/0]+[!?]?|Err:\d+")
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"


class Markup(NamedTuple):
    """A sheet's cells of each kind."""

    percent: list[_CellPlace]
    """Formatted to show 0.18 as 18%."""
    uncomputed: list[_CellPlace]
    """Formulas with no result, or with the 0 that a program wrote in its place."""
    errors: list[_CellPlace]
    """Errors that are stored as 0."""
    merged: list[Area]


def letters(column: int) -> str:
    """Return a column's letters.

    >>> letters(0), letters(26)
    ('A', 'AA')
    """
    before, last = divmod(column, 26)
    return (letters(before - 1) if before else "") + chr(ord("A") + last)


def of_xlsx(archive: ZipFile, path: str) -> dict[str, Markup]:
    """Return each sheet's markup by its name. A sheet is parsed only if it may have any."""
    book = fromstring(archive.read("xl/workbook.xml"))
    links = fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.get("Id"): link.get("Target", "") for link in links}
    is_stale = any(c.get("fullCalcOnLoad") in ("1", "true") for c in book.iterfind("{*}calcPr"))
    percent_styles, found = _percent_styles(archive), {}
    for sheet in book.iterfind("{*}sheets/{*}sheet"):
        link = next((value for key, value in sheet.items() if key.endswith("}id")), None)
        member = "xl/" + targets.get(link, "").removeprefix("/").removeprefix("xl/")
        if not member.endswith(".xml"):
            continue
        content = archive.read(member)
        stated = _STATED_END.search(content, 0, _HEAD_BYTES)
        # The stated area includes cells that are only formatted.
        is_small = stated and _size(_cell(stated[1].decode())) <= limits.SHEET_CELLS
        if percent_styles or not is_small or _FORMULA.search(content):
            cells = _xlsx_cells(content)
            found[sheet.get("name", "")] = _xlsx_markup(cells, percent_styles, is_stale, path)
    return found


def of_ods(archive: ZipFile, path: str) -> dict[str, Markup]:
    """Return each sheet's markup by its name."""
    found, markup, row, last = {}, Markup([], [], [], []), 0, (0, 0)
    with archive.open("content.xml") as file:
        for _, element in iterparse(file):
            if element.tag == _TABLE + "table":
                found[element.get(_TABLE + "name", "")] = markup
                markup, row, last = Markup([], [], [], []), 0, (0, 0)
            elif element.tag == _TABLE + "table-row":
                rows, column = range(row, row + _count(element, "rows-repeated")), 0
                for cell in element:
                    columns = range(column, column + _count(cell, "columns-repeated"))
                    if cell.get(_OFFICE + "value-type") or cell.get(_TABLE + "formula"):
                        _check_size(path, last := (rows[-1], max(columns[-1], last[1])))
                        _note_ods_cell(cell, rows, columns, markup)
                    column = columns.stop
                row = rows.stop
                element.clear()
    return found


def of_xls(data: bytes, sheet_name: str) -> Markup:
    """Return one sheet's markup. xlrd reads the formats."""
    import xlrd

    book = xlrd.open_workbook(
        file_contents=data,
        formatting_info=True,
        on_demand=True,
        ignore_workbook_corruption=True,
        logfile=io.StringIO(),
    )
    is_percent = [_is_percent(book.format_map[xf.format_key].format_str) for xf in book.xf_list]
    sheet = book.sheet_by_name(sheet_name)
    cells = itertools.product(range(sheet.nrows), range(sheet.ncols))
    return Markup([cell for cell in cells if is_percent[sheet.cell_xf_index(*cell)]], [], [], [])


def _percent_styles(archive: ZipFile) -> set[str]:
    if "xl/styles.xml" not in archive.namelist():
        return set()
    styles = fromstring(archive.read("xl/styles.xml"))
    formats = styles.iterfind("{*}numFmts/{*}numFmt")
    ids = {*_PERCENT_IDS, *(f.get("numFmtId") for f in formats if _is_percent(f.get("formatCode")))}
    in_use = enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
    return {str(place) for place, style in in_use if style.get("numFmtId") in ids}


def _is_percent(number_format: str | None) -> bool:
    return "%" in _LITERAL.sub("", number_format or "")


def _xlsx_cells(content: bytes) -> Iterator[tuple[_CellPlace, Element]]:
    """Yield the cells that hold anything. A row or a cell without an address follows the last."""
    row = -1
    for _, element in iterparse(io.BytesIO(content)):
        if element.tag.endswith("}row"):
            row, column = int(element.get("r", row + 2)) - 1, -1
            for cell in element:
                column = _cell(name)[1] if (name := cell.get("r")) else column + 1
                if len(cell):
                    yield (row, column), cell
            element.clear()


def _xlsx_markup(
    cells: Iterator[tuple[_CellPlace, Element]], percent_styles: set[str], is_stale: bool, path: str
) -> Markup:
    """``is_stale`` says that the file asks to be recalculated, as those that programs write do."""
    markup, last = Markup([], [], [], []), (0, 0)
    formulas: dict[int, list[_CellPlace]] = defaultdict(list)
    computed: set[int] = set()
    for (row, column), cell in cells:
        last = row, max(column, last[1])
        if cell.get("s", "0") in percent_styles:
            markup.percent.append((row, column))
        if cell[0].tag.endswith("}f"):
            formulas[column].append((row, column))
            value = cell.findtext("{*}v")
            is_placeholder = is_stale and value in ("", "0")
            if not is_placeholder and (value or (value == "" and cell.get("t") == "str")):
                computed.add(column)
    _check_size(path, last)
    markup.uncomputed.extend(cell for j in formulas.keys() - computed for cell in formulas[j])
    return markup


def _note_ods_cell(cell: Element, rows: range, columns: range, markup: Markup) -> None:
    kind, places = cell.get(_OFFICE + "value-type"), itertools.product(rows, columns)
    if _ERROR.fullmatch("".join(cell.itertext()).strip()) and kind != "string":
        markup.errors.extend(places)
    elif kind == "percentage":
        markup.percent.extend(places)
    elif kind is None and not len(cell):
        markup.uncomputed.extend(places)
    down, across = _count(cell, "rows-spanned"), _count(cell, "columns-spanned")
    if down * across > 1:
        markup.merged.append(((rows[0], columns[0]), (rows[0] + down - 1, columns[0] + across - 1)))


def _count(element: Element, attribute: str) -> int:
    return max(1, int(element.get(f"{_TABLE}number-{attribute}", 1)))


def _cell(name: str) -> _CellPlace:
    word, column = name.rstrip("0123456789"), 0
    for letter in word:
        column = 26 * column + ord(letter) - ord("A") + 1
    return int(name[len(word) :]) - 1, column - 1


def _size(last: _CellPlace) -> int:
    return (last[0] + 1) * (last[1] + 1)


def _check_size(path: str, last: _CellPlace) -> None:
    """Refuse a sheet too large to load: as a full rectangle, one far cell can fill the memory."""
    if _size(last) > limits.SHEET_CELLS:
        what = f"cells in a sheet that reaches {letters(last[1])}{last[0] + 1}"
        remedy = "Delete what lies outside the table, or save the table as CSV."
        limits.check(path, what, _size(last), limits.SHEET_CELLS, remedy)
