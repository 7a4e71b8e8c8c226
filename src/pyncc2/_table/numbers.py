"""Numbers as spreadsheets write them: either decimal mark, grouping, %, currency, brackets."""

import functools
import re
from collections.abc import Iterable

from pyncc2._table.labels import parse_number

MARKS = {".": ",", ",": "."}
"""Each decimal mark, and the mark that then groups thousands."""

_CURRENCY = "[$€£¥]"
_SPACES = " \u00a0\u202f\u2009'’"


@functools.cache
def _pattern(mark: str) -> re.Pattern[str]:
    grouped = rf"[1-9][0-9]{{0,2}}(?:[{MARKS[mark]}{_SPACES}][0-9]{{3}})+"
    digits = rf"(?:{grouped}|[0-9]+)(?:[{mark}][0-9]*)?|[{mark}][0-9]+"
    return re.compile(
        rf"(?:{_CURRENCY}\s?(?=[-−]))?([-+−]?)(?:{_CURRENCY}\s*)?({digits})([eE][-+]?[0-9]+)?"
        rf"(?:\s?(%)|\s?{_CURRENCY})?"
    )


_DIGITS = {mark: str.maketrans(mark, ".", grouping + _SPACES) for mark, grouping in MARKS.items()}
_LOSS = rf"({_CURRENCY}?)\s*\(\s*([^-+−()]+?)\s*\)\s?({_CURRENCY}?)"
_NOTHING = rf"{_CURRENCY}\s*-|-\s*{_CURRENCY}"
_INFINITE = {"inf", "infinity", "∞"}


def read_number(cell: str, mark: str) -> float | None:
    """Return a cell's number, given the decimal mark, or None if it is none.

    >>> read_number("1.234,5", ","), read_number("12.5%", "."), read_number("1,5", ".")
    (1234.5, 0.125, None)
    >>> read_number("($2,453.47)", "."), read_number("$ -", ".")
    (-2453.47, 0.0)
    """
    match = _pattern(mark).fullmatch(_signed(cell))
    if match is None:
        return float("inf") if cell.lstrip("+-").lower() in _INFINITE else None
    sign, digits, exponent, percent = match.groups()
    text = sign.replace("−", "-") + digits.translate(_DIGITS[mark])
    if percent:
        return None if exponent else parse_number(text + "e-2")
    return parse_number(text + (exponent or ""))


def is_number(cell: str) -> bool:
    """Tell whether a cell is a number under either decimal mark."""
    return any(read_number(cell, mark) is not None for mark in MARKS)


def marks_shown(cells: Iterable[str]) -> dict[str, str]:
    """Return the decimal marks that some cell requires, each with the first such cell.

    >>> marks_shown(["12", "1,234", "0,5"])
    {',': '0,5'}
    """
    shown: dict[str, str] = {}
    for cell in cells:
        if "." in cell or "," in cell:
            fits = [mark for mark in MARKS if _pattern(mark).fullmatch(_signed(cell))]
            if len(fits) == 1:
                shown.setdefault(fits[0], cell)
    return shown


def _signed(cell: str) -> str:
    """Respell an accountant's loss, which is in brackets, and zero, which is a dash."""
    if ")" in cell and (loss := re.fullmatch(_LOSS, cell)):
        return "-" + "".join(loss.groups())
    return "0" if "-" in cell and re.fullmatch(_NOTHING, cell) else cell
