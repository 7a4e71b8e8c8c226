"""CSV text that spreadsheets open as it is meant."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

from pyncc2._words import visible

BYTE_ORDER_MARK = "\ufeff"
"""By this Excel knows UTF-8. Only text beyond ASCII gets it."""

_SIGN = "[-=+@－＝＋＠]"  # East Asian spreadsheets take the wide forms too
_FORMULA = re.compile(rf'\t|[\s"]*{_SIGN}')
_HARMLESS = re.compile(r"\s*+[+-](?:[.,]*[0-9][0-9.,]*(?:[eE][+-]?[0-9]+)?%?)?\s*")
# A spreadsheet that splits at semicolons or tabs doesn't see the quotes around a comma's cell.
_FORMULA_INSIDE = re.compile(rf'(?<=[;\t\n])(?=(?:[^\S\t\n]|")*{_SIGN})')
_WITHIN_A_LINE = re.compile(r"(?:[^\t\r\n]|\r(?!\n))+")
_PLAIN_LINES = re.compile(r"(?:(?:[\w.?][-\w.:/ ]*+|-[0-9][0-9.]*+)?\n)*+")
_NEEDS_QUOTES = re.compile(r'[,;"\t\r\n]')


def as_text(cell: str) -> str:
    """Keep a cell from acting on a terminal, or running as a formula in any locale.

    Numbers and a lone sign are safe. Tabs and line breaks stay.

    >>> [as_text(cell) for cell in ("=SUM(A1)", "-1.5", "+", "-x", "x;=2+2")]
    ["'=SUM(A1)", '-1.5', '+', "'-x", "x;'=2+2"]
    """
    if not cell.isprintable():
        cell = _WITHIN_A_LINE.sub(lambda part: visible(part[0]), cell)
    if _FORMULA.match(cell) and not _HARMLESS.fullmatch(cell):
        cell = "'" + cell
    return _FORMULA_INSIDE.sub("'", cell)


def from_text(cell: str) -> str:
    """Take away the apostrophes that ``as_text`` adds, for a file that we read back.

    >>> from_text(as_text("-99; -9")), from_text("'t Hart")
    ('-99; -9', "'t Hart")
    """
    return re.sub(rf"""(?:^|(?<=[;\t\n]))'(?=[\s"]*{_SIGN})""", "", cell)


def field(cell: str) -> str:
    """Write a report's cell as it stands between two commas.

    >>> print(field("a"), field("a;b"), field('6" nail'))
    a "a;b" "6"" nail"
    """
    text = as_text(cell)
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def fields(cells: list[str]) -> Iterable[str]:
    """Write many cells, as ``field`` does."""
    return cells if are_plain(cells) else map(field, cells)


def are_plain(cells: list[str]) -> bool:
    """Tell quickly that the cells are all numbers or simple words, which stand as they are."""
    text = "\n".join(cells) + "\n"
    return text.count("\n") == len(cells) and bool(_PLAIN_LINES.fullmatch(text))


def csv_text(rows: Iterable[Sequence[str]], delimiter: str = ",") -> str:
    """Join the rows of a data file, with every cell as it is."""
    output = io.StringIO()
    csv.writer(output, delimiter=delimiter, lineterminator="\r\n").writerows(rows)
    return _marked(output.getvalue())


def report_csv(rows: Iterable[Sequence[str]]) -> str:
    """Join a report's rows, with every cell kept as text."""
    return _marked("".join(",".join(map(field, row)) + "\r\n" for row in rows))


def _marked(text: str) -> str:
    return text if text.isascii() else BYTE_ORDER_MARK + text
