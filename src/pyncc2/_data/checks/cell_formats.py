"""Checks for dates, and for numbers that are written with a unit, a limit or a per cent sign."""

import functools
import re
from collections import Counter

import numpy as np

from pyncc2._arrays import Bools
from pyncc2._data.checks.log import CheckLog
from pyncc2._data.table.column_cells import ColumnCells
from pyncc2._data.table.spelling import NameMatcher, is_number
from pyncc2._errors import Flag
from pyncc2._words import listing, show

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

_WITH_UNIT = (
    r"(?P<number>(?:[<>]=?|[≤≥])? ?[-+−]?[\d.,]*\d\+?)\s*"
    r"(?P<unit>(?:[^\W\d_]|[°‰/×]|(?<= )10[\^*⁰-⁹²³])[\w/^°%.,*·× ]{0,19})"
)
_WITH_LIMIT = r"(?P<side>[<>]=?|[≤≥⩽⩾＜＞]|=[<>])\s*(?P<number>.+)|(?P<least>.*\d) ?\+"
_JUST_PAST = 1e-6  # the share by which <5 is read as less than 5, so that the two sort apart
_MOST_GRADES = 6  # so few values, such as 2a and 3b or 1+ and 2+, are grades and not amounts
_MOST_UNITS = 6  # with more different endings, the cells are labels that start with a number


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


def holds_dates(content: ColumnCells) -> bool:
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


def dates(inquiry: CheckLog, content: ColumnCells) -> ColumnCells | None:
    """Leave out a column of dates or times, because new rows will have other ones."""
    if inquiry.may_change(content.name) and holds_dates(content):
        inquiry.leave_out(content.name, DATES)
        return None
    return content


def _is_for_numbers(inquiry: CheckLog, content: ColumnCells) -> bool:
    """Tell whether a column with words may still be numeric. One with two values never is."""
    if content.is_plain:
        return False
    if content.expected is not None:
        return content.expected.labels is None
    if content.raw.kind == "nominal" or inquiry.is_kept(content.name):
        return False
    return content.raw.numbers is not None or len(content.counts) > 2


def _has_one_unit(inquiry: CheckLog, name: str) -> bool:
    return NameMatcher(inquiry.options.same_unit).find(name) is not None


def unit_key(unit: str) -> str:
    """Return what the spellings of a unit share.

    >>> unit_key("µmol / L") == unit_key("umol/l"), unit_key("days") == unit_key("day")
    (True, True)
    """
    key = re.sub("[µμ]", "u", unit.replace(" ", "")).casefold().rstrip(".")
    return key.removesuffix("s") if len(key) > 2 else key


def units(inquiry: CheckLog, content: ColumnCells) -> ColumnCells:
    """Read numbers that share one unit as numbers. Ask about mixed units or currencies."""
    if not _is_for_numbers(inquiry, content):
        return content
    split = {word: parts for word in content.words if (parts := _number_and_unit(word))}
    name, counts = content.name, content.counts
    written = [unit for _, unit in split.values()] or re.findall("[$€£¥]", "".join(counts))
    spellings = {unit_key(unit): unit for unit in reversed(written)}
    if not spellings or (split and content.expected is None and _are_labels(content, split)):
        return content

    has_bare = bool(split) and _bare(content, set(content.words)).any()
    if (len(spellings) > 1 or has_bare) and not _has_one_unit(inquiry, name):
        rarest = Counter(written).most_common()[-1][0]
        kinds = listing(spellings.values(), 4) + (" and none" if has_bare else "")
        inquiry.ask(
            name,
            f"{content.first(text for text in counts if rarest in text)[0]}: {show(name)} mixes "
            f"units ({kinds}). If they differ, convert the cells.",
            (Flag("--same-unit", name), "if they are all one"),
            (Flag("--ignore", name), "to do without the column"),
        )
    if split:
        content = content.respelled({word: number for word, (number, _) in split.items()})
        content.unit = written[0]
        inquiry.changed(name, "numbers are read without their unit", show(written[0]))
    return content


def _number_and_unit(text: str) -> tuple[str, str] | None:
    found = re.fullmatch(_WITH_UNIT, text)
    if found and is_number(found["number"].strip("<>=≤≥+ ")):
        return found["number"], found["unit"]
    return None


def _are_labels(content: ColumnCells, split: dict[str, tuple[str, str]]) -> bool:
    """Tell whether the cells are labels, such as "1 week" and "6 months", 2a and 3b, or 1st.

    Amounts have over twice as many distinct numbers as there are other words, or different units.
    """
    kinds = {unit_key(unit) for _, unit in split.values()}
    n_plain = len(content.spelled.counts) - len(content.words)
    n_values = len({number for number, _ in split.values()}) + n_plain
    n_others = sum(word not in split and not _limit(word) for word in content.words)
    are_ordinals = kinds <= {"st", "nd", "rd", "th"}
    if n_values <= 2 * n_others + 2 or len(kinds) > _MOST_UNITS or are_ordinals:
        return True
    is_joined = not any(" " in word for word in split)
    if is_joined and kinds <= set("abc") and n_values <= _MOST_GRADES:
        return True
    are_suffixes = is_joined and all(
        re.fullmatch("[A-Z][0-9]*|[a-z][0-9]+", unit) for _, unit in split.values()
    )
    is_mixed = len(kinds) > 1 or n_plain > 0
    return is_mixed and (n_values <= 2 * len(kinds) + 4 or are_suffixes)


def _bare(content: ColumnCells, marked: set[str]) -> Bools:
    """Return a mask of the cells that are not among the ``marked`` texts. Zeros need no unit."""
    texts = [text for text in content.counts if text not in marked and text.strip("0.,")]
    rows, numbers = content.texts.among(texts), content.raw.numbers
    return rows if numbers is None else rows | (np.nan_to_num(numbers) != 0)


def _limit(text: str) -> tuple[str, int] | None:
    """Return the number of a cell such as <0.5 or 80+, and the side on which the value lies."""
    found = re.fullmatch(_WITH_LIMIT, text)
    if found is None or not is_number(number := found["number"] or found["least"]):
        return None
    return number, -1 if set(found["side"] or "") & set("<≤⩽＜") else 1


def limits(inquiry: CheckLog, content: ColumnCells) -> ColumnCells:
    """Among numbers, read <0.5, >60 and 80+ as numbers just past the limit."""
    if not _is_for_numbers(inquiry, content):
        return content
    found = {word: limit for word in content.words if (limit := _limit(word))}
    if not found:
        return content
    n_words = len(content.words)
    n_numbers = len(content.spelled.counts) - n_words
    if content.expected is None and n_numbers < 2 * (n_words - len(found)) + 1:
        return content  # bands, such as <20, 20-39 and 40+
    are_grades = sum(word.endswith("+") for word in found) > 1
    if content.expected is None and are_grades and n_numbers + n_words <= _MOST_GRADES:
        return content  # as a dipstick's 0, 1+ and 2+
    texts = content.spelled.texts
    sides = texts.looked_up(np.array([found.get(t, ("", 0))[1] for t in (*texts.distinct, "")]))
    inquiry.changed(content.name, "limits are read as numbers just past them", show(min(found)))
    content = content.respelled({word: number for word, (number, _) in found.items()})
    content.adjust = lambda x: x + sides * _JUST_PAST * np.where(x == 0, 1, np.abs(x))
    return content


def per_cent(inquiry: CheckLog, content: ColumnCells) -> ColumnCells:
    """Ask about percentages beside plain numbers, where 6 could mean 6% or 600%."""
    shown, name = content.raw.shown_as_percent, content.name
    is_labels = (
        content.expected.labels is not None if content.expected else content.raw.kind == "nominal"
    )
    if is_labels or (content.is_plain and shown is None):
        return content
    signed = {text for text in content.counts if "%" in text and is_number(text)}
    if (not signed and shown is None) or 2 * len(content.words) >= len(content.spelled.counts):
        return content
    bare = _bare(content, {*signed, *content.words})
    bare = bare if shown is None else bare & ~shown
    is_two = content.raw.numbers is None and len(signed) == len(content.counts) == 2
    if is_two and content.expected is None and inquiry.may_change(name):
        return content.of_column(content.raw._replace(kind="nominal"))
    content.unit = "%"
    if bare.any() and _has_one_unit(inquiry, name):
        before = content.adjust or (lambda x: x)
        content.adjust = lambda x: before(np.where(bare, x / 100, x))
    elif bare.any() and not inquiry.has_asked(name):
        text = content.spelled.texts[int(bare.argmax())]
        inquiry.ask(
            name,
            f"{content.place(bare)}: {show(text)} has no % sign, but other cells of {show(name)} "
            "do.",
            (Flag("--same-unit", name), f"if it means {text}%"),
            (Flag("--keep", name), "if the plain numbers are fractions"),
        )
    return content
