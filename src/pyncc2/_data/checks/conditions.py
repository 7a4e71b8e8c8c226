"""Finding the rows that meet a condition such as ``age>=18``, ``sex=f`` or ``seen<2020-07``."""

import contextlib
import datetime
import operator
import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from pyncc2._arrays import Bools, Floats, Values
from pyncc2._data.checks import cell_formats, cell_values
from pyncc2._data.checks.log import CheckLog
from pyncc2._data.table.builder import TableBuilder
from pyncc2._data.table.column_cells import ColumnCells
from pyncc2._data.table.roles import find_columns
from pyncc2._data.table.spelling import NameMatcher, is_number, places_among, read_number
from pyncc2._errors import DataError, Flag, OptionError
from pyncc2._words import show, suggest

_OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "!=": operator.ne,
    "<=": operator.le,
    ">=": operator.ge,
    "==": operator.eq,
    "=": operator.eq,
    "<": operator.lt,
    ">": operator.gt,
}
_OPERATOR = re.compile("|".join(_OPERATORS))
_YEAR_MONTH_OR_DAY = r"\d{4}(?:-\d\d){0,2}"
_TIME_OF_DAY = r"(?:,? +|T|:)\d\d?:\d\d.*"
_DAY_FORMATS = (
    *("%Y-%m-%d", "%Y/%m/%d", "%Y%m%d"),
    *("%d.%m.%Y", "%d/%m/%Y", "%d-%m-%Y", "%m/%d/%Y", "%m-%d-%Y"),
    *("%d%b%Y", "%d-%b-%Y", "%d %b %Y"),
)


class Verdict(NamedTuple):
    """Which rows meet a condition."""

    meets: Bools
    undecided: Bools
    """The rows that fail only because they have a gap in its column."""
    numbers: Floats | None = None
    """The column's values, if the condition compares their size."""


class Condition(NamedTuple):
    """``NAME=VALUE``, or the same with another sign. A gap meets ``NAME=?`` and nothing else."""

    flag: Flag
    """The option as it was given."""
    name: str
    compare: Callable[[Any, Any], Any]
    value: str

    @classmethod
    def parsed(cls, option: str, text: str, names: Sequence[str]) -> "Condition":
        """Read a condition on one of the columns ``names``. Its name may hold a sign itself."""
        if not (signs := list(_OPERATOR.finditer(text))):
            raise OptionError(
                Flag(option, text), " is no condition. Write NAME=VALUE, or use !=, <, <=, > or >=."
            )
        matcher = NameMatcher(names)
        sign = next((s for s in signs if text[: s.start()].strip() in matcher), signs[0])
        name, value = text[: sign.start()].strip(), text[sign.end() :].strip()
        return cls(Flag(option, text), name, _OPERATORS[sign[0]], value)

    def column_in(self, builder: TableBuilder) -> int:
        """Return the place of its column, or refuse a source that lacks it."""
        return find_columns(builder.raw.path, builder.names, [self.name], self.flag.name)[0]

    def judge(self, log: CheckLog, builder: TableBuilder) -> Verdict:
        """Apply it to a source's rows. The cells are read as those of a feature would be."""
        j = self.column_in(builder)
        cells = builder.cells(j, holds="anything")
        is_equality = self.compare in (operator.eq, operator.ne)
        gaps = ~cells.is_filled
        if is_equality and self.value == "?" and "?" not in cells.counts:
            return Verdict(self.compare(gaps, True), np.zeros_like(gaps))
        if re.fullmatch(_YEAR_MONTH_OR_DAY, self.value) and cell_formats.holds_dates(cells):
            return Verdict(self._on_dates(builder, cells.spelled) & ~gaps, gaps)
        if not is_equality and (limit := cell_formats.minutes_in(self.value)) is not None:
            return Verdict(self.compare(self._minutes(builder, cells.spelled), limit) & ~gaps, gaps)
        if is_number(self.value):
            amounts = builder.cells(j, holds="numbers")
            for check in (cell_formats.units, cell_formats.limits, cell_formats.per_cent):
                amounts = check(log, amounts)
            if not amounts.words:
                numbers = builder.numbers_of(amounts)
                meets = self.compare(numbers, self._number(builder, amounts)) & ~gaps
                return Verdict(meets, gaps, None if is_equality else numbers)
            if not is_equality and len(amounts.words) < len(amounts.spelled.counts):
                raise amounts.not_a_number(amounts.words)
        if cell_formats.holds_dates(cells):
            forms = "Write a date as 2020, 2020-07 or 2020-07-31, and a time as 7:30."
            raise self._refusal(builder, forms)
        if not cells.words and cells.raw.kind != "nominal":
            raise self._refusal(builder, f"{show(self.value)} is not a number.")
        if not is_equality:
            raise self._refusal(builder, f"{show(cells.name)} is nominal. Use = or !=.")
        return Verdict(self._on_labels(log, builder, cells) & ~gaps, gaps)

    def _refusal(self, builder: TableBuilder, cause: str) -> DataError:
        return DataError(f"{builder.raw.path}: ", self.flag, f": {cause}")

    def _number(self, builder: TableBuilder, cells: ColumnCells) -> float:
        if "," in self.value or (number := read_number(self.value, ".")) is None:
            raise self._refusal(builder, "Write the number with a decimal point, and no commas.")
        if number and (cells.unit == "%") != ("%" in self.value):
            has = "has % signs. Write one" if cells.unit == "%" else "has no % signs. Write none"
            raise self._refusal(builder, f"{show(cells.name)} {has} in the condition.")
        return number

    def _minutes(self, builder: TableBuilder, cells: ColumnCells) -> Values:
        minutes = {text: cell_formats.minutes_in(text) for text in cells.counts}
        if odd := [text for text, size in minutes.items() if size is None]:
            raise self._refusal(builder, f"{show(odd[0])} in {show(cells.name)} is not h:mm.")
        by_text = [minutes.get(text) for text in (*cells.texts.distinct, "")]
        return cells.texts.looked_up(np.array(by_text, float))

    def _on_labels(self, log: CheckLog, builder: TableBuilder, cells: ColumnCells) -> Bools:
        is_exact = builder.raw.declared or log.options.exact_labels
        column = (cells if is_exact else cell_values.synonyms(log, cells)).nominal()
        labels = column.attribute.labels or ()
        place = NameMatcher(labels, exact=log.options.exact_labels).find(self.value)
        if place is None and not is_exact:
            (place,) = places_among(labels, [self.value], cells.raw.value_labels)
        if place is None and builder.request.like is None:  # a second file may well lack it
            hint = suggest(self.value, labels)
            raise self._refusal(builder, f"{show(self.value)} is no value of it. {hint}")
        meets: Bools = self.compare(column.values, len(labels) if place is None else place)
        return meets

    def _on_dates(self, builder: TableBuilder, cells: ColumnCells) -> Bools:
        """Compare dates as precisely as the value is written, so that <=2020 includes that year."""
        try:
            value = np.datetime64(self.value)
        except ValueError:
            raise self._refusal(builder, f"there is no such date as {self.value}.") from None
        verdicts = [
            self.compare(days.astype(value.dtype), value) for days in _readings_as_days(cells)
        ]
        if not verdicts or any((verdict != verdicts[0]).any() for verdict in verdicts):
            cause = "don't show which part is the day" if verdicts else "can't all be read alike"
            raise self._refusal(
                builder, f"the dates in {show(cells.name)} {cause}. Save them as 2020-07-31."
            )
        meets: Bools = cells.texts.looked_up(verdicts[0])
        return meets


def _readings_as_days(cells: ColumnCells) -> list[Values]:
    """Return the day of each distinct text, and last of no text, in each format that all fit."""
    days = [
        re.sub(_TIME_OF_DAY, "", text) if text in cells.counts else None
        for text in (*cells.texts.distinct, "")
    ]
    readings = []
    for form in _DAY_FORMATS:
        with contextlib.suppress(ValueError):
            dates = {day: datetime.datetime.strptime(day, form) for day in set(days) if day}
            readings.append(np.array([dates.get(day or "") for day in days], "M8[D]"))
    return readings
