"""Numbers as spreadsheets write them: with either decimal mark, grouping, a % or a currency."""

import re
from collections.abc import Iterable

from pyncc2._table.labels import parse_number

MARKS = {".": ",", ",": "."}
"""Each decimal mark, and the mark that then groups thousands."""

_CURRENCY = "[$€£¥]"
_SPACES = " \u00a0\u202f\u2009'’"


def _pattern(mark: str) -> re.Pattern[str]:
    grouped = rf"[1-9][0-9]{{0,2}}(?:[{MARKS[mark]}{_SPACES}][0-9]{{3}})+"
    digits = rf"(?:{grouped}|[0-9]+)(?:[{mark}][0-9]*)?|[{mark}][0-9]+"
    return re.compile(
        rf"(?:{_CURRENCY}\s?(?=[-−]))?([-+−]?)(?:{_CURRENCY}\s?)?({digits})([eE][-+]?[0-9]+)?"
        rf"(?:\s?(%)|\s?{_CURRENCY})?"
    )


_PATTERNS = {mark: _pattern(mark) for mark in MARKS}
_DIGITS = {mark: str.maketrans(mark, ".", grouping + _SPACES) for mark, grouping in MARKS.items()}
_INFINITE = {"inf", "infinity", "∞"}


def read_number(cell: str, mark: str) -> float | None:
    """Return a cell's number, given the decimal mark, or None if it is none.

    >>> read_number("1.234,5", ","), read_number("12.5%", "."), read_number("1,5", ".")
    (1234.5, 0.125, None)
    """
    match = _PATTERNS[mark].fullmatch(cell)
    if match is None:
        return float("inf") if cell.lstrip("+-").lower() in _INFINITE else None
    sign, digits, exponent, percent = match.groups()
    text = sign.replace("−", "-") + digits.translate(_DIGITS[mark])
    if percent:
        return None if exponent else parse_number(text + "e-2")
    return parse_number(text + (exponent or ""))


def marks_shown(cells: Iterable[str]) -> dict[str, str]:
    """Return the decimal marks that some cell requires, each with the first such cell.

    >>> marks_shown(["12", "1,234", "0,5"])
    {',': '0,5'}
    """
    shown: dict[str, str] = {}
    for cell in cells:
        if "." in cell or "," in cell:
            fits = [mark for mark, pattern in _PATTERNS.items() if pattern.fullmatch(cell)]
            if len(fits) == 1:
                shown.setdefault(fits[0], cell)
    return shown
