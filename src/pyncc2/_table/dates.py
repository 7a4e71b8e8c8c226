"""Telling dates and times by their spelling. Nothing is learnt from them, so none is parsed."""

import functools
import re

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_WEEKDAY = r"(?:[a-z]{2,9}\.?,? )?"
_DAY = (
    r"\d{4}([-/.])\d\d?\1\d\d?|\d\d?([-/.])\d\d?\2(?:\d{4}|\d\d)"
    rf"|\d\d?(?:\.|st|nd|rd|th)?[-/ ]?{_MONTH}[-/ ,]*\d{{2,4}}"
    rf"|{_MONTH} \d\d?(?:st|nd|rd|th)?,? \d{{4}}|\d{{4}}[-/ ]{_MONTH}[-/ ]\d\d?"
)
_CLOCK = r"\d+:\d\d(?::\d\d(?:[.,]\d+)?)?(?:\s?[ap]\.?m\.?)?"
_OFFSET = r"[-+−]\d\d?(?::?\d\d)?"


@functools.cache
def _pattern() -> re.Pattern[str]:
    # After a day and a clock, whatever follows can only be the zone.
    return re.compile(
        rf"{_WEEKDAY}(?:{_DAY})(?:(?:,? +|[t:_]|,? at | - ){_CLOCK}.{{0,60}}|z|{_OFFSET}:\d\d)?"
        rf"|{_WEEKDAY}{_MONTH} +\d\d? {_CLOCK}(?: [a-z]+)? \d{{4}}|\d{{8}}t\d{{6}}.{{0,12}}"
        rf"|{_CLOCK} ?(?:z|utc|gmt)?(?:{_OFFSET})?",
        re.IGNORECASE,
    )


def is_date(text: str) -> bool:
    """Tell whether a text is a date, a time of day, or both.

    >>> is_date("2024/03/01 1:36:22 PM GMT+1"), is_date("01MAR2024:13:36:22"), is_date("3-4")
    (True, True, False)
    """
    return not text.isalpha() and _pattern().fullmatch(text) is not None
