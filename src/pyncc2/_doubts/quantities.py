"""Checks on numbers that are written with a unit, a limit or a per cent sign."""

import re
from collections import Counter

import numpy as np

from pyncc2._arrays import Bools
from pyncc2._doubts.inquiry import Inquiry
from pyncc2._errors import Flag
from pyncc2._table.content import Content
from pyncc2._table.labels import Matcher
from pyncc2._table.numbers import is_number
from pyncc2._words import listing, show

_WITH_UNIT = (
    r"(?P<number>(?:[<>]=?|[≤≥])? ?[-+−]?[\d.,]*\d\+?)\s*"
    r"(?P<unit>(?:[^\W\d_]|[°‰/×]|(?<= )10[\^*⁰-⁹²³])[\w/^°%.,*·× ]{0,19})"
)
_WITH_LIMIT = r"(?P<side>[<>]=?|[≤≥⩽⩾＜＞]|=[<>])\s*(?P<number>.+)|(?P<least>.*\d) ?\+"
_JUST_PAST = 1e-6  # the share by which <5 is read as less than 5, so that the two sort apart
_MOST_GRADES = 6  # so few values, such as 2a and 3b or 1+ and 2+, are grades and not amounts
_MOST_UNITS = 6  # with more different endings, the cells are labels that start with a number


def _is_for_numbers(inquiry: Inquiry, content: Content) -> bool:
    """Tell whether a column with words may still be numeric. One with two values never is."""
    if content.is_plain:
        return False
    if content.expected is not None:
        return content.expected.labels is None
    if content.raw.kind == "nominal" or inquiry.is_kept(content.name):
        return False
    return content.raw.numbers is not None or len(content.counts) > 2


def _has_one_unit(inquiry: Inquiry, name: str) -> bool:
    return Matcher(inquiry.options.same_unit).find(name) is not None


def unit_key(unit: str) -> str:
    """Return what the spellings of a unit share.

    >>> unit_key("µmol / L") == unit_key("umol/l"), unit_key("days") == unit_key("day")
    (True, True)
    """
    key = re.sub("[µμ]", "u", unit.replace(" ", "")).casefold().rstrip(".")
    return key.removesuffix("s") if len(key) > 2 else key


def units(inquiry: Inquiry, content: Content) -> Content:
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


def _are_labels(content: Content, split: dict[str, tuple[str, str]]) -> bool:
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


def _bare(content: Content, marked: set[str]) -> Bools:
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


def limits(inquiry: Inquiry, content: Content) -> Content:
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


def per_cent(inquiry: Inquiry, content: Content) -> Content:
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
