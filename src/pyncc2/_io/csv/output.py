"""CSV text that spreadsheets open as it is meant."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

_FORMULA = re.compile(r"[\t\r]|[\s\x00-\x1f]*[=+\-@]")
_HARMLESS = re.compile(r"\s*[+-](?:[0-9.,]*[0-9][0-9.,]*(?:[eE][+-]?[0-9]+)?%?)?\s*")


def as_text(cell: str) -> str:
    """Keep a spreadsheet from running a cell as a formula. Numbers and a lone sign are safe.

    >>> [as_text(cell) for cell in ("=SUM(A1)", "-1.5", "+", "-x")]
    ["'=SUM(A1)", '-1.5', '+', "'-x"]
    """
    return "'" + cell if _FORMULA.match(cell) and not _HARMLESS.fullmatch(cell) else cell


def csv_text(rows: Iterable[Sequence[str]], delimiter: str = ",") -> str:
    """Join rows. Text beyond ASCII gets the byte order mark by which Excel knows UTF-8."""
    output = io.StringIO()
    csv.writer(output, delimiter=delimiter, lineterminator="\r\n").writerows(rows)
    text = output.getvalue()
    return text if text.isascii() else "\ufeff" + text


def report_csv(rows: Iterable[Sequence[str]]) -> str:
    """Join a report's rows, with every cell kept as text."""
    return csv_text([as_text(cell) for cell in row] for row in rows)
