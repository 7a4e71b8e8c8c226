"""What one raw column holds: its gaps, and the rest as numbers or as labels."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from functools import cached_property

import numpy as np

from pyncc2._arrays import MISSING, Floats
from pyncc2._errors import DataError
from pyncc2._options.reading import ReadOptions
from pyncc2._table import gaps
from pyncc2._table.dates import is_date
from pyncc2._table.labels import Matcher, label_key, parse_number, sort_labels
from pyncc2._table.numbers import MARKS, is_number, marks_shown, read_number
from pyncc2._table.raw import RawColumn
from pyncc2._table.table import Attribute, Column
from pyncc2._words import listing, show

_NOT_IN_PLAIN_NUMBERS = re.compile(r"[^0-9.eE+\-\0]")
_ITEM_NUMBER = re.compile(r"\([0-9]+\)")
_STRAY_SHARE = 0.2


class Content:
    """One column's cells, with each distinct text looked at once.

    If the source is ``declared``, a text is taken as it stands: it is a gap only if ``tokens`` has
    it, and a number only as a program writes one. ``expected`` is the column in training.
    """

    def __init__(
        self,
        raw: RawColumn,
        place: Callable[[int, str], str],
        *,
        declared: bool,
        options: ReadOptions,
        tokens: gaps.MissingTokens | None = None,
        expected: Attribute | None = None,
    ) -> None:
        self.raw, self.name, self._place = raw, raw.name, place
        self._declared, self._options, self._expected = declared, options, expected
        self._tokens = gaps.MissingTokens() if tokens is None else tokens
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
        found |= (gaps.USUAL & self.counts.keys()) - kept
        if markers := (gaps.AMONG_NUMBERS & self.counts.keys()) - kept:
            others = self._known or self.counts.keys() - found - markers
            has_numbers = self._expected or others or self.raw.numbers is not None
            if has_numbers and all(map(is_number, others)):
                found |= markers
        return found

    @property
    def spelled(self) -> "Content":
        """The same column with its numbers too as text."""
        return self if self.raw.numbers is None else self._respelled

    @cached_property
    def _respelled(self) -> "Content":
        return Content(
            self.raw._replace(texts=self.raw.spelled(), numbers=None, spell=None, mark=None),
            self._place,
            declared=self._declared,
            options=self._options,
            tokens=self._tokens,
            expected=self._expected,
        )

    @cached_property
    def filled(self) -> int:
        """The number of cells that are no gap."""
        numbers = self.raw.numbers
        return self.counts.total() + (0 if numbers is None else int((~np.isnan(numbers)).sum()))

    def first(self, texts: Iterable[str]) -> tuple[str, str]:
        """Return the place and the text of the first cell with one of the texts."""
        row = int(self.texts.among(texts).argmax())
        return self._place(row, self.name), self.texts[row]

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
        is_judged = self._expected is None and self.raw.numbers is None
        if is_judged and all(map(_ITEM_NUMBER.fullmatch, self.counts)):
            return list(self.counts)  # (1), (2) and (3) alone are no losses
        return [text for text in self.counts if not is_number(text)]

    def is_dates(self) -> bool:
        """Tell whether the cells are dates or times, but for a few."""
        if self.raw.kind in ("date", "nominal"):
            return self.raw.kind == "date"
        dated = sum(self.counts[text] for text in self.words if is_date(text))
        return dated > 0 and dated >= (1 - _STRAY_SHARE) * self.filled

    def has_stray_words(self) -> bool:
        """Tell whether the words look like exceptions in a column of numbers."""
        rows = sum(self.counts[word] for word in self.words)
        numbers = len(self.spelled.counts) - len(self.words)
        bounds = sum(word[0] in "<>≤≥" for word in self.words)
        few_kinds = numbers > 2 * (len(self.words) - bounds) + 2
        return rows <= _STRAY_SHARE * self.filled or few_kinds

    def marks(self) -> dict[str, str]:
        """Return the decimal marks that the cells require, each with an example."""
        if self._plain is None:
            return marks_shown(self.counts)
        return next(filter(None, (marks_shown([text]) for text in self.counts)), {})

    def doubtful_cell(self) -> str | None:
        """Return a cell such as 1,234, in a column that shows no decimal mark."""
        return next((text for text in self.counts if "." in text or "," in text), None)

    def is_percent(self) -> bool:
        """Tell whether the numbers have % signs. Beside those, a bare 6 could be 6% or 600%."""
        if self._plain is not None or not any("%" in text for text in self.counts):
            return False
        if bare := [t for t in self.spelled.counts if "%" not in t and t.strip("0.,")]:
            place, text = self.spelled.first(bare)
            raise DataError(
                f"{place}: {show(text)} has no % sign, but other cells of {show(self.name)} do. "
                "Write them all with it, or all without."
            )
        return True

    def not_a_number(self, texts: Iterable[str], remedy: str = "") -> DataError:
        """Return the error for cells that spoil a numeric column. What loses data comes last."""
        place, text = self.first(texts)
        flag = gaps.missing_flag(self.name, text)
        if self._declared:
            finite = "" if parse_number(text) is None else "finite "
            return DataError(
                f"{place}: {show(text)} is not a {finite}number, and {show(self.name)} is numeric. "
                f"Correct the cell. If it stands for no value, write ? or pass {flag}."
            )
        if text == self.texts[0] and self.counts[text] == 1:
            remedy += ". If this row holds headings or units, keep only one row of headings"
        return DataError(
            f"{place}: {show(text)} is not a finite number, in the numeric column "
            f"{show(self.name)}. Correct the cell{remedy}. Only if it stands for no value, pass "
            f"{flag}."
        )

    def numeric(self, mark: str = ".") -> Column:
        """Return the column as numbers. It may take over the raw column's array."""
        parsed = self.raw.numbers
        if parsed is not None:
            assumed = self.raw.mark or mark
            if assumed != mark and any(assumed in text for text in self.counts):
                return self.spelled.numeric(mark)
            if np.isinf(parsed).any():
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
        for i in np.flatnonzero(~np.isfinite(numbers))[:1]:
            fits_other = np.isnan(numbers[i]) and read_number(texts[i], MARKS[mark]) is not None
            remedy = f": the --decimal mark here is {show(mark)}" if fits_other else ""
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
        matcher = Matcher(self._known, exact=exact)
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
        matcher = Matcher(labels)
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
