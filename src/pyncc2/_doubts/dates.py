"""The check for dates and times. They are recognized by their spelling, and never parsed."""

import functools
import re

from pyncc2._doubts.inquiry import Inquiry
from pyncc2._table.content import Content

DATES = "dates or times"

_MONTH = (
    r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|ene|gen|f[eé]v|mär|mrz|mrt|maa|a[bv]r"
    r"|ma[gij]|mei|giu|jui|lug|ago|ao[uû]|set|o[ktu]t|d[eéi][cz])[^\W\d_]{0,7}\.?"
)
_WEEKDAY = r"(?:[^\W\d_]{2,12}\.?,? )?"
_YEAR = r"(?:1[89]|20)\d\d"
_DAY = (
    r"[-+]?\d{4,6}([-/.]) ?\d\d?\1 ?\d\d?\.?|\d\d?([-/. ]) ?\d\d?\2 ?\d{4,5}\.?"
    r"|\d\d?([-/.])\d\d?\3\d\d"
    rf"|\d\d?(?:\.|st|nd|rd|th|er)?[-/ ]?(?:de |of )?{_MONTH}[-/ ,]*(?:de )?\d{{2,5}}"
    rf"|\d\d?\.? [^\W\d_]{{3,12}}\.? {_YEAR}(?: г\.)?|\d{{4}}[年년] ?\d\d?[月월] ?(?:\d\d?[日일])?"
    rf"|{_MONTH}[-/ ]\d\d?(?:st|nd|rd|th)?[-/, ]+\d{{2,4}}|\d{{4}}[-/ ]?{_MONTH}[-/ ]?\d\d?"
)
_PERIOD = (
    rf"{_YEAR}(?:[-/m](?:0[1-9]|1[0-2])|m[1-9]|[- ]?q[1-4]|-?w\d\d?(?:-\d)?|[- ]{_MONTH})"
    rf"|(?:0?[1-9]/|1[0-2]/|0[1-9]-|1[0-2]-|q[1-4][-/ ]|{_MONTH}[-/ ]?){_YEAR}"
    r"|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)-\d\d"
    r"|(?:[a-z]+day,? )?\d\d[- ](?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
)
_CLOCK = r"\d+:[0-5]\d(?::\d\d(?:[.,]\d+)?)?(?:\s?[ap]\.?m\.?)?"
_OFFSET = r"[-+−]\d\d?(?::?\d\d)?"
_MM, _DD = "(?:0[1-9]|1[0-2])", "(?:0[1-9]|[12][0-9]|3[01])"
_PACKED = rf"(?:{_YEAR}|9999){_MM}{_DD}(?:\d{{4}}|\d{{6}})?|(?:{_DD}{_MM}|{_MM}{_DD}){_YEAR}"
_NAME = r"(?i)(?:^|[\W_]|(?<=[a-z])(?=(?-i:D)))(?:date|datum|fecha|dob|timestamp)(?:$|[\W_])"
_SERIAL = r"[1-5]\d{4}(?:[.,]\d+)?|1\d{9}(?:\d{3})?"  # a spreadsheet's days, or Unix time


@functools.cache
def _pattern() -> re.Pattern[str]:
    # After a day and a clock, whatever follows can only be the zone.
    return re.compile(
        rf"{_WEEKDAY}(?:{_DAY})(?:(?:,? +|[t:_]|,? at | - ){_CLOCK}.{{0,60}}|z|{_OFFSET}:\d\d)?"
        rf"|{_WEEKDAY}{_MONTH} +\d\d? {_CLOCK}(?: [a-z]+)? \d{{4}}|\d{{8}}t\d{{6}}.{{0,12}}"
        rf"|{_CLOCK} ?(?:z|utc|gmt)?(?:{_OFFSET})?|{_PERIOD}",
        re.IGNORECASE,
    )


def is_date(text: str) -> bool:
    """Tell whether a text is a date, a time of day, or both.

    >>> is_date("2024/03/01 1:36:22 PM GMT+1"), is_date("3. März 2024"), is_date("3-4")
    (True, True, False)
    """
    return sum(map(str.isdigit, text)) > 1 and _pattern().fullmatch(text) is not None


def holds_dates(content: Content) -> bool:
    """Tell whether most of the cells are dates or times.

    Numbers count if they read like 20240301, or if they are day numbers under a name such as "dob".
    """
    if content.raw.kind in ("date", "nominal"):
        return content.raw.kind == "date"
    if content.words and all(word.lstrip("<>=≤≥ ").startswith("1:") for word in content.words):
        return False  # titres, such as 1:40, look like times
    if content.words:
        dated = sum(content.counts[text] for text in content.words if is_date(text))
        return 2 * dated > content.filled
    form = f"{_PACKED}|{_SERIAL}" if re.search(_NAME, content.name) else _PACKED
    sample = content.sample()
    return bool(sample) and all(re.fullmatch(form, text) for text in sample)


def dates(inquiry: Inquiry, content: Content) -> Content | None:
    """Leave out a column of dates or times, because new rows will have other ones."""
    if inquiry.may_change(content.name) and holds_dates(content):
        inquiry.leave_out(content.name, DATES)
        return None
    return content
