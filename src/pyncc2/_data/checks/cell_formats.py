"""Checks for dates, and for numbers written as h:mm, or with a unit, a limit or a % sign."""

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
MINUTES = "minutes from h:mm"
"""The unit of a column of durations."""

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

_DURATION = re.compile(
    r"(?P<side>[<>]=? ?|[≤≥] ?|-|)(?:(?P<days>\d{1,6}) days?,? )?(?P<hours>\d{1,7})"
    r":(?P<minutes>[0-5]\d)(?::(?P<seconds>[0-5]\d(?:[.,]\d+)?))?(?: ?h)?"
)
_MINUTES_IN = {"days": 24 * 60, "hours": 60, "minutes": 1, "seconds": 1 / 60}
_TITRE = re.compile(r"[<>=≤≥ ]*1:(?:\d|10|16|20|25|32|40|50|[6-9]\d|\d{3,})")

_WITH_UNIT = (
    r"(?P<number>(?:[<>]=?|[≤≥])? ?[-+−]?[\d.,]*\d\+?)\s*"
    r"(?P<unit>(?:[^\W\d_]|[°‰/×]|(?<= )10[\^*⁰-⁹²³])[\w/^°%.,*·× ]{0,19})"
)
_WITH_LIMIT = r"(?P<side>[<>]=?|[≤≥⩽⩾＜＞]|=[<>])\s*(?P<number>.+)|(?P<least>.*\d) ?\+"
_JUST_PAST = 1e-6  # the share by which <5 is read as less than 5, so that the two sort apart
_MOST_GRADES = 6  # so few values, such as 2a and 3b or 1+ and 2+, are grades and not amounts
_MOST_UNITS = 6  # with more different endings, the cells are labels that start with a number


def holds_dates(cells: ColumnCells) -> bool:
    """Tell whether most of the cells are dates or times.

    Numbers count if they read like 20240301, or if they are day numbers under a name such as "dob".
    """
    if cells.raw.kind in ("date", "nominal"):
        return cells.raw.kind == "date"
    if _holds_titres(cells):
        return False
    if cells.words:
        dated = sum(cells.counts[text] for text in cells.words if _is_date(text))
        return 2 * dated > cells.filled
    form = f"{_PACKED}|{_SERIAL}" if re.search(_NAME, cells.name) else _PACKED
    return bool(cells.filled) and cells.all_match(form)


def durations(log: CheckLog, cells: ColumnCells) -> ColumnCells:
    """Read cells such as 1:45 as minutes. Ask first, if they could be times of day."""
    name, expected = cells.name, cells.expected
    if expected.labels if expected else log.options.as_is or cells.raw.kind == "nominal":
        return cells
    found = {word: parts for word in cells.words if (parts := _DURATION.fullmatch(word))}
    minutes = {word: _minutes(parts) for word, parts in found.items()}
    if not found or not (expected or _are_durations(cells, minutes)):
        return cells

    place, text = cells.first(found)
    is_sure = cells.raw.kind == "duration" or any(
        found[word]["days"] or size > _MINUTES_IN["days"] for word, size in minutes.items()
    )
    if not (expected or is_sure or log.is_kept(name) or log.is_wanted(name)):
        log.ask(
            name,
            f"{place}: {show(text)} in {show(name)} could be a duration or a time of day.",
            (Flag("--keep", name), "to read it as a duration, in minutes"),
            (Flag("--ignore", name), "to do without the column"),
        )
    if (bare := _bare(cells, set(cells.words))).any():
        _ask_about_units(log, name, cells.place(bare), "h:mm and none", "plain numbers are minutes")
    elif not expected and len(set(minutes.values())) == 2:
        return cells.as_nominal()
    log.changed(name, "durations are read in minutes", f"{show(text)} as {minutes[text]:g}")
    # With an exponent, a fraction needs no decimal mark, and so can't clash with the file's.
    cells = cells.respelled({w: f"{found[w]['side']}{n * 1e9:.0f}e-9" for w, n in minutes.items()})
    cells.unit = MINUTES
    return cells


def minutes_in(text: str) -> float | None:
    """Return the minutes of a plain duration or time of day, or None for any other text.

    >>> minutes_in("1:45"), minutes_in("<1:45")
    (105.0, None)
    """
    parts = _DURATION.fullmatch(text)
    return _minutes(parts) if parts and not parts["side"] else None


def dates(log: CheckLog, cells: ColumnCells) -> ColumnCells | None:
    """Leave out a column of dates or times, because new rows will have other ones."""
    if log.may_leave_out(cells.name) and cells.unit != MINUTES and holds_dates(cells):
        log.leave_out(cells.name, DATES)
        return None
    return cells


def unit_key(unit: str) -> str:
    """Return what the spellings of a unit share.

    >>> unit_key("µmol / L") == unit_key("umol/l"), unit_key("days") == unit_key("day")
    (True, True)
    """
    key = re.sub("[µμ]", "u", unit.replace(" ", "")).casefold().rstrip(".")
    return key.removesuffix("s") if len(key) > 2 else key


def units(log: CheckLog, cells: ColumnCells) -> ColumnCells:
    """Read numbers that share one unit as numbers. Ask about mixed units or currencies."""
    if not _is_for_numbers(log, cells):
        return cells
    split = {word: parts for word in cells.words if (parts := _number_and_unit(word))}
    name, counts = cells.name, cells.counts
    written = [unit for _, unit in split.values()] or re.findall("[$€£¥]", "".join(counts))
    spellings = {unit_key(unit): unit for unit in reversed(written)}
    if not spellings or (split and cells.expected is None and _are_labels(cells, split)):
        return cells

    has_bare = bool(split) and _bare(cells, set(cells.words)).any()
    if len(spellings) > 1 or has_bare:
        rarest = Counter(written).most_common()[-1][0]
        place, _ = cells.first(text for text in counts if rarest in text)
        kinds = listing(spellings.values(), 4) + (" and none" if has_bare else "")
        _ask_about_units(log, name, place, kinds, "they are all one")
    if split:
        cells = cells.respelled({word: number for word, (number, _) in split.items()})
        cells.unit = written[0]
        log.changed(name, "numbers are read without their unit", show(written[0]))
    return cells


def limits(log: CheckLog, cells: ColumnCells) -> ColumnCells:
    """Among numbers, read <0.5, >60 and 80+ as numbers just past the limit."""
    if not _is_for_numbers(log, cells):
        return cells
    found = {word: limit for word in cells.words if (limit := _limit(word))}
    if not found:
        return cells
    n_words = len(cells.words)
    n_numbers = len(cells.spelled.counts) - n_words
    if cells.expected is None and n_numbers < 2 * (n_words - len(found)) + 1:
        return cells  # bands, such as <20, 20-39 and 40+
    are_grades = sum(word.endswith("+") for word in found) > 1
    if cells.expected is None and are_grades and n_numbers + n_words <= _MOST_GRADES:
        return cells  # as a dipstick's 0, 1+ and 2+
    texts = cells.spelled.texts
    sides = texts.looked_up(np.array([found.get(t, ("", 0))[1] for t in (*texts.distinct, "")]))
    log.changed(cells.name, "limits are read as numbers just past them", show(min(found)))
    cells = cells.respelled({word: number for word, (number, _) in found.items()})
    cells.adjust = lambda x: x + sides * _JUST_PAST * np.where(x == 0, 1, np.abs(x))
    return cells


def per_cent(log: CheckLog, cells: ColumnCells) -> ColumnCells:
    """Ask about percentages beside plain numbers, where 6 could mean 6% or 600%."""
    shown, name = cells.raw.shown_as_percent, cells.name
    is_labels = cells.expected.labels is not None if cells.expected else cells.raw.kind == "nominal"
    if is_labels or (cells.is_plain and shown is None):
        return cells
    signed = {text for text in cells.counts if "%" in text and is_number(text)}
    if (not signed and shown is None) or 2 * len(cells.words) >= len(cells.spelled.counts):
        return cells
    bare = _bare(cells, {*signed, *cells.words})
    bare = bare if shown is None else bare & ~shown
    is_two = cells.raw.numbers is None and len(signed) == len(cells.counts) == 2
    if is_two and cells.expected is None and log.may_change(name):
        return cells.as_nominal()
    cells.unit = "%"
    if bare.any() and name in NameMatcher(log.options.same_unit):
        before = cells.adjust or (lambda x: x)
        cells.adjust = lambda x: before(np.where(bare, x / 100, x))
    elif bare.any() and not log.has_asked(name):
        text = cells.spelled.texts[int(bare.argmax())]
        log.ask(
            name,
            f"{cells.place(bare)}: {show(text)} has no % sign, but other cells of {show(name)} do.",
            (Flag("--same-unit", name), f"if it means {text}%"),
            (Flag("--keep", name), "if the plain numbers are fractions"),
        )
    return cells


def _ask_about_units(log: CheckLog, name: str, place: str, kinds: str, if_same: str) -> None:
    if name not in NameMatcher(log.options.same_unit):
        log.ask(
            name,
            f"{place}: {show(name)} mixes units ({kinds}). If they differ, convert the cells.",
            (Flag("--same-unit", name), f"if {if_same}"),
            (Flag("--ignore", name), "to do without the column"),
        )


def _minutes(duration: re.Match[str]) -> float:
    sizes = {part: float((duration[part] or "0").replace(",", ".")) for part in _MINUTES_IN}
    return sum(size * _MINUTES_IN[part] for part, size in sizes.items())


def _are_durations(cells: ColumnCells, minutes: dict[str, float]) -> bool:
    """Tell whether the cells that read as h:mm vary, outnumber other words, and are no titres."""
    n_words = sum(cells.counts[word] for word in cells.words)
    are_most = 2 * sum(cells.counts[word] for word in minutes) > n_words
    return are_most and len(set(minutes.values())) > 1 and not _holds_titres(cells)


def _holds_titres(cells: ColumnCells) -> bool:
    """Tell whether all that look like times are dilutions, such as 1:20 and 1:40."""
    times = [word for word in cells.words if ":" in word]
    return bool(times) and all(map(_TITRE.fullmatch, times))


@functools.cache
def _date_pattern() -> re.Pattern[str]:
    # After a day and a clock, whatever follows can only be the zone.
    return re.compile(
        rf"{_WEEKDAY}(?:{_DAY})(?:(?:,? +|[t:_]|,? at | - ){_CLOCK}.{{0,60}}|z|{_OFFSET}:\d\d)?"
        rf"|{_WEEKDAY}{_MONTH} +\d\d? {_CLOCK}(?: [a-z]+)? \d{{4}}|\d{{8}}t\d{{6}}.{{0,12}}"
        rf"|{_CLOCK} ?(?:z|utc|gmt)?(?:{_OFFSET})?|{_PERIOD}",
        re.IGNORECASE,
    )


def _is_date(text: str) -> bool:
    """Tell whether a text is a date, a time of day, or both.

    >>> _is_date("2024/03/01 1:36:22 PM GMT+1"), _is_date("3. März 2024"), _is_date("3-4")
    (True, True, False)
    """
    return sum(map(str.isdigit, text)) > 1 and _date_pattern().fullmatch(text) is not None


def _is_for_numbers(log: CheckLog, cells: ColumnCells) -> bool:
    """Tell whether a column with words may still be numeric. One with two values never is."""
    if cells.is_plain:
        return False
    if cells.expected is not None:
        return cells.expected.labels is None
    if cells.raw.kind == "nominal" or log.is_kept(cells.name):
        return False
    return cells.raw.numbers is not None or len(cells.counts) > 2


def _number_and_unit(text: str) -> tuple[str, str] | None:
    found = re.fullmatch(_WITH_UNIT, text)
    if found and is_number(found["number"].strip("<>=≤≥+ ")):
        return found["number"], found["unit"]
    return None


def _are_labels(cells: ColumnCells, split: dict[str, tuple[str, str]]) -> bool:
    """Tell whether the cells are labels, such as "1 week" and "6 months", 2a and 3b, or 1st.

    Amounts have over twice as many distinct numbers as there are other words, or different units.
    """
    kinds = {unit_key(unit) for _, unit in split.values()}
    n_plain = len(cells.spelled.counts) - len(cells.words)
    n_values = len({number for number, _ in split.values()}) + n_plain
    n_others = sum(word not in split and not _limit(word) for word in cells.words)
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


def _bare(cells: ColumnCells, marked: set[str]) -> Bools:
    """Return a mask of the cells that are not among the ``marked`` texts. Zeros need no unit."""
    texts = [text for text in cells.counts if text not in marked and text.strip("0.,")]
    rows, numbers = cells.texts.among(texts), cells.raw.numbers
    return rows if numbers is None else rows | (np.nan_to_num(numbers) != 0)


def _limit(text: str) -> tuple[str, int] | None:
    """Return the number of a cell such as <0.5 or 80+, and the side on which the value lies."""
    found = re.fullmatch(_WITH_LIMIT, text)
    if found is None or not is_number(number := found["number"] or found["least"]):
        return None
    return number, -1 if set(found["side"] or "") & set("<≤⩽＜") else 1
