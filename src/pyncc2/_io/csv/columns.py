"""Deciding what a column of text holds: numbers, labels or dates."""

import re
from collections import Counter
from functools import cached_property

import numpy as np

from pyncc2._arrays import MISSING, Floats, Ints
from pyncc2._errors import DataError
from pyncc2._io.csv.numbers import MARKS, marks_shown, read_number
from pyncc2._options.reading import ReadOptions
from pyncc2._table import limits
from pyncc2._table.labels import Matcher, MissingTokens, label_key, sort_labels
from pyncc2._table.table import Attribute, Column
from pyncc2._words import show

_DEFAULT_MISSING = {"", "?", "NA", "na", "N/A", "n/a", "#N/A", "#n/a", "NaN", "nan", "NAN"}
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\\.?"
_TIME = r"\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[ap]m)? ?(?:z|utc|[-+]\d\d:?\d\d)?"
_DATE = re.compile(
    rf"(?:\d{{4}}([-/.])\d\d?\1\d\d?|\d\d?([-/.])\d\d?\2(?:\d{{4}}|\d\d)"
    rf"|\d\d?\.?[- ]?{_MONTH}[- ,]*\d{{2,4}}|(?:[a-z]+, )?{_MONTH} \d\d?,? \d{{4}})"
    rf"(?:,?[t ]{_TIME})?|{_TIME}",
    re.IGNORECASE,
)
_NOT_IN_PLAIN_NUMBERS = re.compile(r"[^0-9.eE+\-\0]")
_STRAY_SHARE = 0.2


class TextColumn:
    """One column's cells, with each distinct text looked at once."""

    def __init__(
        self,
        name: str,
        cells: list[str],
        path: str,
        lines: Ints,
        options: ReadOptions,
        known: tuple[str, ...] = (),
    ) -> None:
        self.name, self._path, self._lines, self._options = name, path, lines, options
        self._known = known
        self._cells = list(map(str.strip, cells))
        self._tokens = MissingTokens(options.missing)
        self.counts = Counter(self._cells)
        """The rows with each text that is not missing."""
        absent = _DEFAULT_MISSING - {*options.not_missing, *known}
        gaps = absent & self.counts.keys()
        if options.missing:
            gaps |= {text for text in self.counts if text in self._tokens}
        self.gaps = Counter({text: self.counts.pop(text) for text in sorted(gaps)})

    def place(self, text: str) -> str:
        """Return the file and line of the first cell with this text."""
        return f"{self._path}:{self._lines[self._cells.index(text)]}"

    @cached_property
    def _plain(self) -> Floats | None:
        """The distinct numbers, if all are written as a program would write them."""
        if _NOT_IN_PLAIN_NUMBERS.search("\0".join(self.counts)):
            return None
        try:
            return np.array(list(self.counts), float)
        except ValueError:
            return None

    @cached_property
    def words(self) -> list[str]:
        """The texts that are no number under either decimal mark."""
        if self._plain is not None:
            return []
        return [t for t in self.counts if all(read_number(t, mark) is None for mark in MARKS)]

    def is_dates(self) -> bool:
        """Tell whether the cells are dates or times, but for a few."""
        dated = sum(self.counts[text] for text in self.words if _DATE.fullmatch(text))
        return dated > 0 and dated >= (1 - _STRAY_SHARE) * self.counts.total()

    def has_stray_words(self) -> bool:
        """Tell whether the words look like exceptions in a column of numbers."""
        rows = sum(self.counts[word] for word in self.words)
        numbers = len(self.counts) - len(self.words)
        bounds = sum(word[0] in "<>≤≥" for word in self.words)
        few_kinds = numbers > 2 * (len(self.words) - bounds) + 2
        return rows <= _STRAY_SHARE * self.counts.total() or few_kinds

    def marks(self) -> dict[str, str]:
        """Return the decimal marks that the cells require, each with an example."""
        if self._plain is None:
            return marks_shown(self.counts)
        return next(filter(None, (marks_shown([text]) for text in self.counts)), {})

    def is_percent(self) -> bool:
        """Tell whether the numbers have % signs. Beside those, a bare 6 could be 6% or 600%."""
        if self._plain is not None or not any(text.endswith("%") for text in self.counts):
            return False
        for text in self.counts:
            if not text.endswith("%") and text.strip("0.,"):
                raise DataError(
                    f"{self.place(text)}: {show(text)} has no % sign, but other cells of "
                    f"{show(self.name)} do. Write them all with it, or all without."
                )
        return True

    def doubtful_cell(self) -> str | None:
        """Return a cell such as 1,234, in a column that shows no decimal mark."""
        return next((text for text in self.counts if "." in text or "," in text), None)

    def not_a_number(self, text: str, remedy: str) -> DataError:
        """Return the error for a cell that spoils a numeric column."""
        if text == self._cells[0] and self.counts[text] == 1:
            remedy += ". If this line is the real header, delete the headings above it"
        return DataError(
            f"{self.place(text)}: {show(text)} is not a finite number, in the numeric column "
            f"{show(self.name)}. Correct the cell, or pass --missing {show(text)}{remedy}."
        )

    def numeric(self, mark: str) -> Column:
        """Return the column as numbers."""
        numbers = self._plain if mark == "." else None
        if numbers is None:
            numbers = np.array([read_number(text, mark) for text in self.counts], float)
        for place in np.flatnonzero(~np.isfinite(numbers))[:1]:
            text = list(self.counts)[place]
            other = read_number(text, MARKS[mark]) is not None and np.isnan(numbers[place])
            raise self.not_a_number(text, f". The --decimal mark here is '{mark}'" * bool(other))
        numbers = np.where(np.isin(numbers, self._tokens.numbers), np.nan, numbers)
        value = dict(zip(self.counts, numbers.tolist(), strict=True))
        value |= dict.fromkeys(self.gaps, np.nan)
        return Column(Attribute(self.name), np.array([value[cell] for cell in self._cells]))

    def nominal(self) -> tuple[Column, list[list[str]]]:
        """Return the column as labels, and the groups of spellings that were taken as one."""
        remedy = f"Leave it out with --ignore {show(self.name)}."
        what = f"values of {show(self.name)}"
        limits.check(self._path, what, len(self.counts), limits.VALUES, remedy)
        exact = self._options.exact_labels
        matcher = Matcher(self._known, exact=exact)
        groups: dict[int | str, list[str]] = {}
        for text, _ in self.counts.most_common():
            known = matcher.find(text)
            key = known if known is not None else text if exact else label_key(text)
            groups.setdefault(key, []).append(text)
        spellings = {
            self._known[key] if isinstance(key, int) else min(texts, key=len): texts
            for key, texts in groups.items()
        }
        labels = sort_labels(spellings)
        code = {text: place for place, label in enumerate(labels) for text in spellings[label]}
        code |= dict.fromkeys(self.gaps, MISSING)
        codes = np.array([code[cell] for cell in self._cells], np.int32)
        merged = [texts for texts in groups.values() if len(texts) > 1]
        return Column(Attribute(self.name, tuple(labels)), codes), merged

    def could_hold(self, text: str) -> bool:
        """Tell whether a text looks like one of the column's cells."""
        if text in self.counts or text in _DEFAULT_MISSING:
            return True
        return not self.words and any(read_number(text, mark) is not None for mark in MARKS)
