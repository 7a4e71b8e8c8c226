"""How labels and numbers may be spelt, and when two spellings mean the same value."""

import contextlib
import functools
import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property

from pyncc2._words import visible

_WHOLE_NUMBER = re.compile(r"(-?[0-9]+)(?:\.0*|,00?)")

MARKS = {".": ",", ",": "."}
"""Each decimal mark, and the mark that then groups thousands."""

_CURRENCY = "[$€£¥]"
_SPACES = " \u00a0\u202f\u2009'’"
_DIGITS = {mark: str.maketrans(mark, ".", grouping + _SPACES) for mark, grouping in MARKS.items()}
_LOSS = rf"({_CURRENCY}?)\s*\(\s*([^-+−()]+?)\s*\)\s?({_CURRENCY}?)"
_NOTHING = rf"{_CURRENCY}\s*-|-\s*{_CURRENCY}"
_INFINITE = {"inf", "infinity", "∞"}

_YES = "yes y true t 1 ja j wahr oui vrai sí si sì sim vero verdadero tak да 是"
_NO = "no n false f 0 nein nee nej falsch non faux não falso nie нет 否"
_POSITIVE = "positive pos positiv positif positivo + present"
_NEGATIVE = "negative neg negativ négatif negativo - absent -1"
_TRUTH = dict.fromkeys(_YES.split(), True) | dict.fromkeys(_NO.split(), False)
_FINDINGS = dict.fromkeys(_POSITIVE.split(), True) | dict.fromkeys(_NEGATIVE.split(), False)
_SEXES = {"m": "male", "male": "male", "f": "female", "female": "female"}
_SIGNS = {"+": "positive", "-": "negative"}
_CODE_AND_LABEL = (
    r"(?P<code>[0-9]{1,3}) ?[-=:.,_)] ?(?P<label>[^\W\d_].*)",
    r"(?P<label>[^\W\d_].*?) ?[(\[](?P<code>[0-9]{1,3})[)\]]",
)
_MOST_VALUES = 200  # a column with more is not searched for synonyms


def label_key(text: str) -> str:
    """Return what all the spellings of a label share. Stored models hold digests of these keys.

    >>> label_key("Peat  Moss"), label_key("1.0"), label_key("1.10")
    ('peat moss', '1', '1.10')
    """
    if whole := _WHOLE_NUMBER.fullmatch(text):
        return whole[1]
    return unicodedata.normalize("NFC", " ".join(text.split())).casefold()


def are_distinct(labels: Sequence[str]) -> bool:
    """Tell whether no two labels could be spellings of one."""
    return len(set(map(label_key, labels))) == len(labels)


def parse_number(text: str) -> float | None:
    """Return the number that a cell spells with a decimal point, which may be NaN or infinite."""
    if text.isascii() and "_" not in text:
        with contextlib.suppress(ValueError):
            return float(text)
    return None


def number_label(number: float) -> str:
    """Return the shortest text that gives a number back.

    >>> number_label(3.0), number_label(0.1), number_label(-0.0)
    ('3', '0.1', '0')
    """
    return repr(float(number) + 0.0).removesuffix(".0")


def sort_labels(labels: Iterable[str]) -> list[str]:
    """Sort labels by value if all are numbers, and otherwise without regard to letter case.

    >>> sort_labels(["10", "9"]), sort_labels(["b", "C", "a"])
    (['9', '10'], ['a', 'b', 'C'])
    """
    ordered = sorted(labels, key=lambda label: (label.casefold(), label))
    numbers = [parse_number(label) for label in ordered]
    if all(number is not None and not math.isnan(number) for number in numbers):
        ordered.sort(key=float)
    return ordered


class NameMatcher:
    """Finds a text among known ones: exactly, or else by ``label_key`` if only one fits.

    A character that our messages spell out matches that spelling, so that they can be pasted.
    """

    def __init__(self, known: Sequence[str], *, exact: bool = False) -> None:
        self._places = {text: place for place, text in enumerate(known)}
        self._exact = exact

    @cached_property
    def _loose(self) -> dict[str, int | None]:
        places: dict[str, int | None] = {}
        for text, place in self._places.items():
            key = visible(label_key(text))
            places[key] = None if key in places else place
        return places

    def find(self, text: str) -> int | None:
        """Return the place of the text that matches, if there is one."""
        if text in self._places or self._exact:
            return self._places.get(text)
        return self._loose.get(visible(label_key(text)))

    def places(self, texts: Iterable[str]) -> list[int]:
        """Return the places of those texts that match."""
        return [place for place in map(self.find, texts) if place is not None]

    def __contains__(self, text: str) -> bool:
        return self.find(text) is not None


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


def decimal_mark(cells: Iterable[str]) -> str | None:
    """Return the decimal mark of the first cell that is a number under one mark only.

    >>> decimal_mark(["12", "1,234", "0,5"])
    ','
    """
    for cell in cells:
        if "." in cell or "," in cell:
            fits = [mark for mark in MARKS if _pattern(mark).fullmatch(_signed(cell))]
            if len(fits) == 1:
                return fits[0]
    return None


def value_keys(texts: Iterable[str], codes: Mapping[str, str] | None = None) -> dict[str, str]:
    """Return a key for each of a column's texts. Texts that name one value get the same key.

    ``codes`` has the labels that the source declares.

    >>> list(value_keys(["Yes", "Y", "1", "no.", "unknown"]).values())
    ['yes', 'yes', 'yes', 'no', 'unknown']
    >>> list(value_keys(["1 = male", "1", "Male", "2"]).values())
    ['1 = male', '1 = male', '1 = male', '2']
    >>> list(value_keys(["1", "2", "yes", "F", "M", "no"]).values())
    ['1', '2', 'yes', 'f', 'm', 'no']
    """
    keys = {text: _plain(text, codes or {}) for text in texts}
    if len(keys) > _MOST_VALUES:
        return keys
    parts = {key: found for key in keys.values() if (found := _code_and_label(key))}
    uses = Counter(part for pair in parts.values() for part in pair)
    whole = {part: key for key, pair in parts.items() for part in pair if uses[part] == 1}
    keys = {text: whole.get(key, key) for text, key in keys.items()}

    words = {key: parts[key][1] for key in parts if uses[parts[key][1]] == 1}
    present = {words.get(key, key) for key in keys.values()}
    truth = _truth_among(present, has_codes=bool(codes)) | _spelt_out(present)
    return {text: truth.get(words.get(key, key), key) for text, key in keys.items()}


def places_among(
    known: Sequence[str], texts: Sequence[str], codes: Mapping[str, str] | None = None
) -> list[int | None]:
    """Find each of another file's labels among the known ones, under any of its names.

    Only the known labels decide what a text means, so the other texts can't change its place.

    >>> places_among(["no", "yes"], ["0", "Y", "9"]), places_among(["0.5", "2"], ["0,50"])
    ([0, 1, None], [0])
    """
    matcher, codes = NameMatcher(known), codes or {}
    places = list(map(matcher.find, texts))
    if None not in places:
        return places
    keys, owners, has_codes = value_keys(known, codes), defaultdict(set), bool(codes)
    for place, label in enumerate(known):
        plain = _plain(label, codes)
        parts = _code_and_label(plain) or ()
        has_codes |= bool(parts)
        for name in (keys[label], plain, *parts):
            owners[name].add(place)
    by_name = {name: min(found) for name, found in owners.items() if len(found) == 1}
    truth = _truth_among({*keys.values(), *_TRUTH}, has_codes=has_codes)
    by_value = {parse_number(label): place for place, label in enumerate(known[:2])}

    def guesses(text: str) -> Iterator[int | None]:
        plain = _plain(text, codes)
        code, word = _code_and_label(plain) or (None, plain)
        for name in (plain, word, truth.get(word), _spelt_out({word}).get(word), _SIGNS.get(word)):
            yield by_name.get(name) if name else None
        if code:
            yield matcher.find(code)
        if len(known) == 2 and None not in by_value:  # two numbers
            yield from (by_value.get(read_number(text, mark)) for mark in MARKS)

    for i, text in enumerate(texts):
        if places[i] is None:
            places[i] = next((place for place in guesses(text) if place is not None), None)
    return places


def affirmative(labels: Sequence[str]) -> str | None:
    """Return the one of two labels that says yes, if their names tell.

    >>> [affirmative(pair) for pair in (("0", "1"), ("tested_positive", "tested_negative"))]
    ['1', 'tested_positive']
    >>> [affirmative(pair) for pair in (("no relapse", "relapse"), ("1", "2"), ("F", "M"))]
    ['relapse', None, None]
    """
    if len(labels) != 2:
        return None
    meaning = _TRUTH | _FINDINGS
    first, second = (re.findall(r"^-1$|[^\W_]+|[-+]$", label_key(label)) for label in labels)
    for label, words, rivals in ((labels[0], first, second), (labels[1], second, first)):
        said = {meaning.get(word) for word in words if word not in rivals}
        denied = {meaning.get(word) for word in rivals if word not in words}
        is_negated = rivals[1:] == words and rivals[:1] in (["no"], ["non"], ["not"])
        if is_negated or (said == {True} and denied == {False}):
            return label
        named = [[word for word in side if not word.isdigit()] for side in (words, rivals)]
        if [[meaning.get(word) for word in side] for side in named] == [[True], [False]]:
            return label  # as in "2 = yes" and "1 = no"
    return None


def truth_of(label: str) -> bool | None:
    """Tell whether a label says yes or no, if it says either."""
    return (_TRUTH | _FINDINGS).get(label_key(label))


@functools.cache
def _pattern(mark: str) -> re.Pattern[str]:
    grouped = rf"[1-9][0-9]{{0,2}}(?:[{MARKS[mark]}{_SPACES}][0-9]{{3}})+"
    digits = rf"(?:{grouped}|[0-9]+)(?:[{mark}][0-9]*)?|[{mark}][0-9]+"
    return re.compile(
        rf"(?:{_CURRENCY}\s?(?=[-−]))?([-+−]?)(?:{_CURRENCY}\s*)?({digits})([eE][-+]?[0-9]+)?"
        rf"(?:\s?(%)|\s?{_CURRENCY})?"
    )


def _signed(cell: str) -> str:
    """Respell an accountant's loss, which is in brackets, and zero, which is a dash."""
    if ")" in cell and (loss := re.fullmatch(_LOSS, cell)):
        return "-" + "".join(loss.groups())
    return "0" if "-" in cell and re.fullmatch(_NOTHING, cell) else cell


def _plain(text: str, codes: Mapping[str, str]) -> str:
    """Return a code's label, without wide or invisible characters or stray stops."""
    text = codes.get(label_key(text), text)
    if not text.isascii():
        text = unicodedata.normalize("NFC", text)
        text = "".join(char for char in text if char.isprintable() or char.isspace())
        text = re.sub("[！-～]", lambda wide: unicodedata.normalize("NFKC", wide[0]), text)
    return label_key(text.removeprefix("'").rstrip(".,;: ") or text)


def _code_and_label(key: str) -> tuple[str, str] | None:
    found = next(filter(None, (re.fullmatch(form, key) for form in _CODE_AND_LABEL)), None)
    return (found["code"], found["label"]) if found else None


def _truth_among(words: set[str], *, has_codes: bool) -> dict[str, str]:
    """Map the words that mean yes or no in this column to "yes" or "no".

    Beside a 2, a 1 is a code and not "yes". Beside an M, an F is an initial and not "false".
    """
    others = words - _TRUTH.keys() - {"u"}
    are_codes = has_codes or any(parse_number(word) is not None for word in others)
    are_initials = any(len(word) == 1 and word.isalpha() for word in others) or (
        not {"t", "f", "y", "n"} <= words and ({"f", "n"} <= words or {"t", "y"} <= words)
    )
    return {
        word: "yes" if _TRUTH[word] else "no"
        for word in words & _TRUTH.keys()
        if len(word) > 1 or not (are_codes if word.isdigit() else are_initials)
    }


def _spelt_out(words: set[str]) -> dict[str, str]:
    """Return one word for the names of a finding or a sex, unless others make them a scale.

    >>> _spelt_out({"pos", "+", "neg"})["+"], _spelt_out({"m", "female"})["m"]
    ('positive', 'male')
    >>> _spelt_out({"neg", "+", "++"}), _spelt_out({"s", "m", "l"})
    ({}, {})
    """
    words = words - {"unknown", "u"}
    if words <= _FINDINGS.keys() - {"-1"} and ("-" not in words or "+" in words):
        return {word: "positive" if _FINDINGS[word] else "negative" for word in words}
    return {word: _SEXES[word] for word in words} if words <= _SEXES.keys() else {}
