"""Users' text and counts inside our own sentences."""

import os
import re
import shlex
from collections.abc import Iterable, Sequence

_INVISIBLE = "[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
_PLAIN_WORD = re.compile(r"[-+.:/=\w]+")
_NUMBER = re.compile(r"\d+([.,]\d+)*")
GAP = "(missing)"
"""The name of a gap that is a value of its own."""


class CodebookText(str):
    """A label or a meaning. Its end matters, since a unit or what tells it from others is there."""


def shortened(text: str, most: int, sign: str = "...") -> str:
    """Cut a text to ``most`` characters. One from a codebook loses its middle, and others the end.

    >>> shortened("Blood pressure, systolic", 19), shortened(CodebookText("Pressure, systolic"), 15)
    ('Blood pressure, ...', 'Pressu...stolic')
    >>> shortened("above 2.5 and up to 1250.5", 25)
    'above 2.5 and up to ...'
    """
    if len(text) <= most:
        return text
    room = most - len(sign)
    end = room // 2 if isinstance(text, CodebookText) else 0
    start, stop = room - end, len(text) - end
    for number in _NUMBER.finditer(text):  # a part of one would read as another number
        if 0 < number.start() < start < number.end():
            start = number.start()
        if number.start() < stop < number.end():
            stop = number.end()
    return text[:start] + sign + text[stop:]


def visible(text: str) -> str:
    """Spell out the characters that would act on a terminal.

    >>> print(visible("red\\x1b[31m"))
    red\\x1b[31m
    """
    return text if text.isprintable() else re.sub(_INVISIBLE, lambda c: ascii(c[0])[1:-1], text)


def show(text: str) -> str:
    """Quote a user's text for a one-line message.

    >>> print(show("two\\nlines"))
    'two\\nlines'
    """
    return repr(shortened(text, 60))


def typed(text: str) -> str:
    """Write a value as it is typed after an option. cmd.exe takes double quotes, and no others.

    A Unix shell would act on some characters inside those, so there they get single quotes. A
    line break or a tab can't be typed, and becomes a space, which names and labels match as well.

    >>> print(typed("age"), typed("Record\\nID"), typed("<5"))
    age "Record ID" "<5"
    """
    text = visible(re.sub(r"\s", " ", text))
    if os.name == "posix" and re.search(r"[$`!\\]", text):
        return shlex.quote(text)
    return text if _PLAIN_WORD.fullmatch(text) else '"' + text.replace('"', '\\"') + '"'


def gap_name(values: Sequence[str]) -> str:
    """Name a gap that is a value, apart from the feature's other values.

    >>> gap_name(["a"]), gap_name(["(missing)"])
    ('(missing)', '((missing))')
    """
    name = GAP
    while name in values:
        name = f"({name})"
    return name


def listing(texts: Iterable[str], most: int = 8) -> str:
    """Quote the first few texts and count the rest.

    >>> listing("abcd", most=2)
    "'a', 'b' and 2 more"
    """
    items = list(texts)
    shown = ", ".join(map(show, items[:most]))
    return f"{shown} and {len(items) - most} more" if len(items) > most else shown


def joined(texts: Sequence[str], word: str = "and") -> str:
    """List all the texts, as they are.

    >>> joined("abc", "or")
    'a, b or c'
    """
    return f"{', '.join(texts[:-1])} {word} {texts[-1]}" if len(texts) > 1 else "".join(texts)


def plural(count: int, noun: str) -> str:
    """Count a regular noun.

    >>> plural(1, "row"), plural(1200, "class")
    ('1 row', '1,200 classes')
    """
    ending = "" if count == 1 else "es" if noun.endswith("s") else "s"
    return f"{count:,} {noun}{ending}"


def suggest(name: str, names: Iterable[str]) -> str:
    """Return a sentence that offers the nearest of ``names``, or lists them if none is near."""
    import difflib

    folded = {known.casefold(): known for known in names}
    nearest = difflib.get_close_matches(name.casefold(), folded, n=1, cutoff=0.5)
    if nearest:
        return f"Did you mean {show(folded[nearest[0]])}?"
    return f"Choose from {listing(folded.values())}." if folded else "There is none to choose."
