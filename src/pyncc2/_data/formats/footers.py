"""Skipping what is no part of a table: rows of totals, and notes below it."""

import functools
import itertools
import re
from collections import Counter

import numpy as np

from pyncc2._arrays import Floats, Ints
from pyncc2._data.table.missing import AMONG_NUMBERS, USUAL
from pyncc2._data.table.raw import RawColumn, RawTable, cell_text
from pyncc2._data.table.roles import ReadRequest
from pyncc2._data.table.spelling import (
    NameMatcher,
    decimal_mark,
    is_number,
    label_key,
    places_among,
    read_number,
)
from pyncc2._data.table.table import Attribute, Schema
from pyncc2._words import plural, show

MOST_NOTES = 100  # only so many rows at the end can be notes, and only so many can be totals
_SAMPLE_ROWS = 2 * MOST_NOTES  # rows at the end that show what a column usually holds
_LABEL_COLUMNS = 3  # the word "Total" is sought in so many columns from the left
_FEWEST_COLUMNS = 3  # in a narrower table, a lone word may well be a row with gaps
_MOST_SUMMED = 20  # cells of a row that are tested for being sums
_ROWS_ABOVE = 5  # a total without a label must be greater than the numbers in so many rows above
# A sum counts if it has so many terms that are not 0. Without a label, few could add up by chance.
_TERMS_IF_LABELLED = 2
_TERMS_IF_UNLABELLED = 5
_TOLERANCE = 1e-6  # relative, for rounding in a saved sum
_TOTAL = re.compile(
    r"(?i)(?:.{1,40} |sub-?)?(?:totals?|sums?|means?|averages?|summe|gesamt|totale|totaal|totaux)"
    r"(?:[ :(].{0,40})?"
)
_SUMMARY = re.compile(
    r"(?i)(?:all|overall|avg|median|s\.?d|st(?:d|andard)?\.? ?(?:dev\w*)?|min(?:imum)?|"
    r"max(?:imum)?|count|n)\.?(?: ?[:(].{0,40})?"
)
_AMOUNT = re.compile(r"[<>=≤≥ ]*[-+−]?[\d.,:]*\d\+? ?\S*")  # with a limit or a unit, or as h:mm
_PROSE = re.compile(r"^[*#†‡©]|[^\W\d] ?[:=]|\S\s+\S+\s+\S")


def without_footer(raw: RawTable, request: ReadRequest) -> RawTable:
    """Return the table less its totals and footnotes, with a line that says so."""
    if request.options.as_is:
        return raw
    rows = _FooterSearch(raw, request)
    end = rows.first_note()
    found = {"note": list(range(end, len(raw.lines))), "totals row": rows.totals(end)}
    if not any(found.values()):
        return raw
    skipped = [
        f"{raw.place(some[0])}: skipped {plural(len(some), what)} ({show(rows.text(some[0]))})."
        for what, some in found.items()
        if some
    ]
    kept = np.delete(np.arange(end), found["totals row"])
    return raw.take(kept)._replace(skipped=[*raw.skipped, *skipped])


class _ColumnSample:
    """What a column usually holds, judged by the cells near the table's end."""

    def __init__(self, column: RawColumn, expected: Attribute | None, like: Schema | None) -> None:
        self._column, self._is_feature = column, expected is not None
        self.known = (expected.labels or ()) if expected else ()
        """The labels that the column had in training."""
        self._codes = like.origin.codes.get(expected.name) if like and expected else None

    @functools.cached_property
    def _cells(self) -> list[str]:
        rows = range(len(self._column.texts))[-_SAMPLE_ROWS:]
        return [cell for row in rows if (cell := _cell(self._column, row))]

    @functools.cached_property
    def _labels(self) -> set[str]:
        return {label_key(text) for text, count in Counter(self._cells).items() if count > 1}

    @functools.cached_property
    def summary_words(self) -> Counter[str]:
        """The rows of the whole column that have each word such as Total, by ``label_key``."""
        texts, rows = self._column.texts.map(str.strip), Counter[str]()
        for text, count in zip(texts.distinct, texts.counts(), strict=True):
            if _is_summary_word(text):
                rows[label_key(text)] += count
        return rows

    def is_numeric(self) -> bool:
        """Tell whether most cells are numbers."""
        return not self.known and 2 * sum(map(is_number, self._cells)) > len(self._cells)

    def is_prose(self) -> bool:
        """Tell whether most cells read like notes."""
        return sum(bool(_PROSE.search(cell)) for cell in self._cells) > max(1, len(self._cells) / 2)

    def is_known(self, text: str) -> bool:
        """Tell whether a text is a word for a label that the training rows had."""
        if not self.known or is_number(text):
            return False
        return places_among(self.known, [text], self._codes) != [None]

    def has_label(self, text: str) -> bool:
        """Tell whether a text is a word that other rows have too, here or in training."""
        if _is_summary_word(text) and self.summary_words[label_key(text)] > 1:
            return True
        return self.is_known(text) or (not is_number(text) and label_key(text) in self._labels)

    def is_amount(self, text: str) -> bool:
        """Tell whether a text is a number. In a numeric feature it may have a unit or a limit."""
        is_measured = self._is_feature and not self.known
        return is_number(text) or (is_measured and bool(_AMOUNT.fullmatch(text)))

    def fits(self, text: str) -> bool:
        """Tell whether a text looks like data."""
        return self.is_amount(text) or self.has_label(text)

    @functools.cached_property
    def mark(self) -> str:
        """The decimal mark."""
        return decimal_mark(self._column.texts.distinct[:MOST_NOTES]) or "."

    @functools.cached_property
    def numbers(self) -> Floats:
        """Every row's number, or 0."""
        texts, numbers = self._column.texts, self._column.numbers
        parsed = [read_number(text.strip(), self.mark) or 0 for text in [*texts.distinct, ""]]
        found: Floats = texts.looked_up(np.array(parsed, float))
        if numbers is not None:
            found = np.where(np.isnan(numbers), found, numbers)
        return np.where(np.isfinite(found), found, 0)

    def size(self, row: int) -> float:
        """Return one row's number without its sign, or 0."""
        text = _cell(self._column, row)
        return abs(read_number(text, self.mark) or read_number(text, ".") or 0)


class _FooterSearch:
    """A table's rows, each judged against the others."""

    def __init__(self, raw: RawTable, request: ReadRequest) -> None:
        self._raw, self._width = raw, len(raw.columns)
        self._with_class, like = request.with_class, request.like
        attributes = [*like.features, like.target] if like else []
        matcher = NameMatcher([column.name for column in raw.columns])
        expected = {matcher.find(attribute.name): attribute for attribute in attributes}
        self._usual = functools.cache(
            lambda j: _ColumnSample(raw.columns[j], expected.get(j), like)
        )

    def text(self, row: int) -> str:
        """Return a row's first cell that holds anything."""
        return next(iter(self._filled(row).values()), "")

    def first_note(self) -> int:
        """Return the row at which the notes begin, or else the number of rows."""
        end = len(self._raw.lines)
        last_rows = range(end - 1, max(0, end - 1 - MOST_NOTES), -1)
        tail = list(itertools.takewhile(self._may_follow_a_note, last_rows))
        for row in reversed(tail):
            if self._is_apart(row) and self._is_note(row, apart=True):
                return row
        return min(itertools.takewhile(self._is_note, tail), default=end)

    def totals(self, end: int) -> list[int]:
        """Return the rows before ``end`` that sum up others."""
        last_rows = range(end - 1, 1, -1)
        closing = list(itertools.takewhile(self._is_summary, last_rows))
        if len(closing) == 1 and not self._is_surely_summary(end - 1):
            closing = []  # a patient may be called Max
        end -= len(closing)
        named = [
            column.texts.among(filter(_TOTAL.fullmatch, column.texts.distinct))[:end]
            for column in self._raw.columns[:_LABEL_COLUMNS]
        ]
        candidates = np.flatnonzero(np.any(named, axis=0)).tolist()[:MOST_NOTES]
        # Among rows to classify, one that merely equals a sum is owed its answer.
        unnamed = [end - 1] if self._with_class else []
        found: list[int] = []
        for row in itertools.filterfalse(self._has_known_label, sorted({*candidates, *unnamed})):
            since = np.arange(found[-1] + 1 if found else 0, row)
            others = np.delete(np.arange(end), [*found, row])
            if self._adds_up(row, [since, others], is_named=row in candidates):
                found.append(row)
        return [*self._without_chance_sums(found, end), *reversed(closing)]

    def _without_chance_sums(self, found: list[int], end: int) -> list[int]:
        """Drop the rows whose word, such as Total, is a label, since as many other rows have it.

        The last row stays if it would pass for a total of all the others without its word.
        """
        words = {
            row: (j, label_key(cell))
            for row in found
            for j, cell in self._filled(row).items()
            if _TOTAL.fullmatch(cell)
        }
        sums = Counter(words.values())
        labels = {
            (j, word) for j, word in sums if self._usual(j).summary_words[word] >= 2 * sums[j, word]
        }
        return [
            row
            for row in found
            if words.get(row) not in labels
            or (row == end - 1 and self._adds_up(row, [np.arange(row)], is_named=False))
        ]

    def _has_known_label(self, row: int) -> bool:
        return any(self._usual(j).is_known(cell) for j, cell in self._filled(row).items())

    def _filled(self, row: int) -> dict[int, str]:
        cells = (_cell(column, row) for column in self._raw.columns)
        return {j: cell for j, cell in enumerate(cells) if cell}

    def _is_apart(self, row: int) -> bool:
        """Tell whether an empty line sets a row apart, in a table that is not double-spaced."""
        steps = np.diff(self._raw.lines[max(0, row - 2) : row + 1])
        return bool(steps[-1] > 1 and (len(steps) == 1 or steps[0] < steps[-1]))

    def _may_follow_a_note(self, row: int) -> bool:
        filled = self._filled(row)
        is_sparse = 2 * len(filled) <= self._width and self._width - 1 not in filled
        return is_sparse or self._is_note(row, apart=True)

    def _is_note(self, row: int, *, apart: bool = False) -> bool:
        """Tell whether a row starts with text that is unlike its column, and holds no data."""
        if not (filled := self._filled(row)) or self._has_known_label(row):
            return False
        (j, text), *rest = filled.items()
        usual = self._usual(j)
        if usual.is_amount(text) or not re.search(r"[^\W\d]", text):
            return False
        if usual.known and rest and not apart:
            return False  # a new row whose labels are all unknown
        if _PROSE.search(text) and not usual.is_prose() and not usual.has_label(text):
            is_short = apart and self._width - 1 not in filled
            if is_short or text.endswith((":", "=")):
                return True
        elif (
            usual.has_label(text)
            or self._width < _FEWEST_COLUMNS
            or not (apart or usual.is_numeric())
        ):
            return False
        return not any(self._usual(k).fits(cell) for k, cell in rest)

    def _is_summary(self, row: int) -> bool:
        """Tell whether a row starts with Total, Mean, SD or the like, and has no usual label.

        In a nominal feature of new rows, such a word could be a new label.
        """
        filled = self._filled(row)
        j, text = next(iter(filled.items()), (0, ""))
        if self._usual(j).known or not _is_summary_word(text):
            return False
        return not any(self._usual(k).has_label(cell) for k, cell in filled.items())

    def _is_surely_summary(self, row: int) -> bool:
        j, text = next(iter(self._filled(row).items()))
        return bool(_TOTAL.fullmatch(text)) or self._usual(j).is_numeric() or self._is_apart(row)

    def _adds_up(self, row: int, choices: list[Ints], *, is_named: bool) -> bool:
        """Tell whether most of a row's numbers are the sums of one choice of other rows."""
        filled = dict(itertools.islice(self._filled(row).items(), _MOST_SUMMED))
        given = {j: cell for j, cell in filled.items() if is_number(cell)}
        above = range(max(0, row - _ROWS_ABOVE), row)
        large = sum(
            self._usual(j).size(row) > max(map(self._usual(j).size, above), default=0)
            for j in given
        )
        if len(filled) - len(given) > 1 or not (is_named or 2 * large > len(given)):
            return False
        fewest = _TERMS_IF_LABELLED if is_named else _TERMS_IF_UNLABELLED
        for rows in choices:
            terms = {j: self._usual(j).numbers[rows] for j in given}
            equal = [
                np.count_nonzero(some)
                for j, some in terms.items()
                if np.isclose(some.sum(), self._usual(j).numbers[row], rtol=_TOLERANCE)
                and abs(some.sum()) > abs(some).max(initial=0)
            ]
            if 2 * len(equal) > len(given) and max(equal) >= fewest:
                return True
        return False


def _is_summary_word(text: str) -> bool:
    return bool(_TOTAL.fullmatch(text) or _SUMMARY.fullmatch(text))


def _cell(column: RawColumn, row: int) -> str:
    """Return a cell as text, or "" for a gap."""
    number = None if column.numbers is None else cell_text(column.numbers[row])
    text = number or column.texts[row].strip()
    return "" if text in USUAL or text in AMONG_NUMBERS else text
