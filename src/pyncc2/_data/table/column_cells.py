"""What one raw column holds: its gaps, and the rest as numbers or as labels."""

import itertools
import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from pyncc2._arrays import MISSING, Bools, Floats
from pyncc2._data.table import missing
from pyncc2._data.table.raw import RawColumn
from pyncc2._data.table.spelling import (
    MARKS,
    NameMatcher,
    is_number,
    label_key,
    number_label,
    parse_number,
    read_number,
    sort_labels,
)
from pyncc2._data.table.table import Attribute, Column
from pyncc2._errors import DataError, Flag
from pyncc2._options.settings import ReadOptions
from pyncc2._words import listing, show

_HEAD_ROWS = 100
_NOT_IN_PLAIN_NUMBERS = re.compile(r"[^0-9.eE+\-\0]")
_ITEM_NUMBER = re.compile(r"\([0-9]+\)")


class ColumnCells:
    """One column's cells, with each distinct text looked at once.

    If the source is ``declared``, a text is taken as it stands: it is a gap only if ``tokens`` has
    it, and a number only as a program writes one. ``expected`` is the column in training.
    """

    unit: str | None = None
    """What the numbers were written with."""
    decimal: str | None = None
    """The decimal mark, if other columns had to settle it."""
    adjust: Callable[[Floats], Floats] | None = None
    """A change to the numbers, once they are read."""

    def __init__(
        self,
        raw: RawColumn,
        place: Callable[[int, str], str],
        *,
        declared: bool,
        options: ReadOptions,
        tokens: missing.MissingTokens | None = None,
        expected: Attribute | None = None,
        is_class: bool = False,
    ) -> None:
        self.raw, self.name, self._place, self.is_class = raw, raw.name, place, is_class
        self._declared, self._options, self.expected = declared, options, expected
        self._tokens = missing.MissingTokens() if tokens is None else tokens
        if self._tokens and raw.value_labels:
            self._tokens.add_synonyms(raw.value_labels)
        self._known = (expected.labels or ()) if expected else ()
        self.texts = raw.texts if declared else raw.texts.map(str.strip)
        sizes = zip(self.texts.distinct, self.texts.counts(), strict=True)
        self.counts = Counter({text: size for text, size in sizes if size})
        """The rows with each text that is no gap."""
        self.gaps = Counter({text: self.counts.pop(text) for text in sorted(self._gap_texts())})

    def _gap_texts(self) -> set[str]:
        found = {text for text in self.counts if text in self._tokens} if self._tokens else set()
        if self._declared:
            return found
        kept = {*self._options.not_missing, *self._known}
        found |= (missing.USUAL & self.counts.keys()) - kept
        if markers := (missing.AMONG_NUMBERS & self.counts.keys()) - kept:
            others = self._known if self.expected else self.counts.keys() - found - markers
            has_numbers = self.expected or others or self.raw.numbers is not None
            if has_numbers and all(map(is_number, others)):
                found |= markers
        return found

    @property
    def spelled(self) -> "ColumnCells":
        """The same column with every cell as text, even those that were read as numbers."""
        return self if self.raw.numbers is None else self._as_text

    @cached_property
    def _as_text(self) -> "ColumnCells":
        return self._changed(texts=self.raw.spelled(), numbers=None, spell=None)

    def _changed(self, **fields: Any) -> "ColumnCells":
        """Return the cells of the raw column with these fields replaced, by the same options."""
        cells = ColumnCells(
            self.raw._replace(**fields),
            self._place,
            declared=self._declared,
            options=self._options,
            tokens=self._tokens,
            expected=self.expected,
            is_class=self.is_class,
        )
        cells.unit, cells.adjust = self.unit, self.adjust
        return cells

    def respelled(self, texts: Mapping[str, str]) -> "ColumnCells":
        """Return the column with some texts replaced by others."""
        changed = self.spelled.texts.map(lambda text: texts.get(text, text))
        return self._changed(texts=changed, numbers=None, spell=None)

    def as_nominal(self) -> "ColumnCells":
        """Return the column marked as one of labels, even if they are numbers."""
        return self._changed(kind="nominal")

    def as_codes(self) -> "ColumnCells":
        """Return the column as one that may hold numbers, with codes in place of their labels."""
        if self.raw.kind != "nominal":
            return self
        codes = {label.strip(): code for code, label in (self.raw.value_labels or {}).items()}
        return self.respelled(codes)._changed(kind=None)

    @property
    def is_filled(self) -> Bools:
        """The mask of the cells that are no gap."""
        if self.raw.numbers is None or self._tokens:
            return self.spelled.texts.among(self.spelled.counts)
        return self.texts.among(self.counts) | ~np.isnan(self.raw.numbers)

    @cached_property
    def filled(self) -> int:
        """The number of cells that are no gap."""
        numbers = self.raw.numbers
        return self.counts.total() + (0 if numbers is None else int((~np.isnan(numbers)).sum()))

    def first(self, texts: Iterable[str]) -> tuple[str, str]:
        """Return the place and the text of the first cell with one of the texts."""
        row = int(self.texts.among(texts).argmax())
        return self._place(row, self.name), self.texts[row]

    def all_match(self, pattern: str) -> bool:
        """Tell whether every cell that is no gap matches a regular expression."""
        # A few numbers rule out most columns, which saves turning all of them into text.
        head = np.empty(0) if self.raw.numbers is None else self.raw.numbers[:_HEAD_ROWS]
        first = (number_label(number) for number in head.tolist() if not math.isnan(number))
        texts = itertools.chain(self.counts, (text for text in first if text not in self._tokens))
        matches = re.compile(pattern).fullmatch
        return all(map(matches, texts)) and all(map(matches, self.spelled.counts))

    def place(self, rows: Bools) -> str:
        """Name the first of the marked cells."""
        return self._place(int(rows.argmax()), self.name)

    @property
    def is_plain(self) -> bool:
        """Whether all the cells are numbers as a program would write them."""
        return self._plain is not None

    @cached_property
    def _plain(self) -> Floats | None:
        """The distinct texts' numbers, if all are written as a program would write them."""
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
        if self._declared:
            return [text for text in self.counts if parse_number(text) is None]
        is_judged = self.expected is None and self.raw.numbers is None
        if is_judged and all(map(_ITEM_NUMBER.fullmatch, self.counts)):
            return list(self.counts)  # (1), (2) and (3) are items, not negative amounts
        return [text for text in self.counts if not is_number(text)]

    def not_a_number(self, texts: Iterable[str], remedy: str = "") -> DataError:
        """Return the error for cells that are no numbers. It offers --missing as a last resort."""
        place, text = self.first(texts)
        what = "a number" if self._declared and parse_number(text) is None else "a finite number"
        return DataError(
            f"{place}: {show(text)} is not {what}, in the numeric column {show(self.name)}. "
            f"Correct the cell{remedy}. {'Write ? or pass' if self._declared else 'Pass'} ",
            Flag("--missing", f"{self.name}={text}"),
            " only if it stands for no value.",
        )

    def numeric(self, mark: str = ".") -> Column:
        """Return the column as numbers. It may take over the raw column's array."""
        parsed = self.raw.numbers
        if parsed is not None and np.isinf(parsed).any():
            raise self.spelled.not_a_number(["inf", "-inf", "Infinity", "-Infinity"])
        values = parsed.copy() if parsed is not None and self._tokens else parsed
        if values is None or self.counts:
            number = dict(zip(self.counts, self._numbers(mark).tolist(), strict=True))
            by_code = np.array(
                [*(number.get(text, np.nan) for text in self.texts.distinct), np.nan]
            )
            if values is None:
                values = self.texts.looked_up(by_code)
            else:
                rows = np.flatnonzero(self.texts.codes != MISSING)
                values[rows] = by_code.take(self.texts.codes[rows])
        self.gaps.update(self._tokens.blank(values))
        values = self.adjust(values) if self.adjust else values
        return Column(Attribute(self.name, None, self.raw.written), values)

    def _numbers(self, mark: str) -> Floats:
        """Return the number that each text spells, or refuse the column."""
        texts, numbers = list(self.counts), self._plain if mark == "." else None
        if self._declared:  # where NaN is a gap
            numbers = (
                np.array(list(map(parse_number, texts)), float) if numbers is None else numbers
            )
            if bad := [*self.words, *(texts[i] for i in np.flatnonzero(np.isinf(numbers)))]:
                raise self.not_a_number(bad)
            return numbers
        if numbers is None:
            numbers = np.array([read_number(text, mark) for text in texts], float)
        if not (is_finite := np.isfinite(numbers)).all():
            i = is_finite.argmin()
            fits_other = np.isnan(numbers[i]) and read_number(texts[i], MARKS[mark]) is not None
            remedy = f": the decimal mark here is {show(mark)}" if fits_other else ""
            raise self.not_a_number([texts[i]], remedy)
        return numbers

    def nominal(self) -> Column:
        """Return the column as labels: those declared, or else those seen, sorted."""
        if self.raw.numbers is not None:
            self.gaps = self.spelled.gaps
            return self.spelled.nominal()
        if self._declared and self.raw.labels is not None:
            return self._declared_labels(self.raw.labels)
        labels = sort_labels(self.spellings)
        code = {text: place for place, label in enumerate(labels) for text in self.spellings[label]}
        return self._coded(Attribute(self.name, tuple(labels)), code)

    @cached_property
    def spellings(self) -> dict[str, list[str]]:
        """Each label's texts, the commonest first."""
        if self.raw.numbers is not None:
            return self.spelled.spellings
        exact = self._options.exact_labels or self._declared
        matcher = NameMatcher(self._known, exact=exact)
        groups: dict[int | str, list[str]] = {}
        for text, _ in self.counts.most_common():
            known = matcher.find(text)
            key = known if known is not None else text if exact else label_key(text)
            groups.setdefault(key, []).append(text)
        return {
            self._known[key] if isinstance(key, int) else min(texts, key=len): texts
            for key, texts in groups.items()
        }

    def _declared_labels(self, labels: tuple[str, ...]) -> Column:
        matcher = NameMatcher(labels)
        code = {text: place for text in self.counts if (place := matcher.find(text)) is not None}
        if len(code) < len(self.counts):
            where, text = self.first(self.counts.keys() - code)
            raise DataError(
                f"{where}: {show(text)} is not a value of {show(self.name)}. Use one of "
                f"{listing(labels)}, declare it on line {self.raw.line}, or write ? if it is "
                "missing."
            )
        column = self._coded(Attribute(self.name, labels, self.raw.written), code)
        if not self._tokens:
            return column
        return column.with_labels(
            [i for i, label in enumerate(labels) if label not in self._tokens]
        )

    def _coded(self, attribute: Attribute, code: dict[str, int]) -> Column:
        codes = np.array([code.get(text, MISSING) for text in self.texts.distinct], np.int32)
        return Column(attribute, self.texts.recoded(codes))
