"""Turning raw columns into a typed table, whatever the source. The checks do any guessing."""

import contextlib
import copy
from collections import Counter
from collections.abc import Collection
from typing import Literal

import numpy as np

from pyncc2._arrays import Bools, Floats
from pyncc2._data.table import limits
from pyncc2._data.table.column_cells import ColumnCells
from pyncc2._data.table.decimal_marks import DecimalMarks
from pyncc2._data.table.missing import MissingOption
from pyncc2._data.table.raw import RawColumn, RawTable
from pyncc2._data.table.roles import ReadRequest, assign_roles, find_columns, refuse_class
from pyncc2._data.table.spelling import (
    NameMatcher,
    label_key,
    number_label,
    parse_number,
)
from pyncc2._data.table.table import (
    Attribute,
    Cells,
    Column,
    Exclusion,
    Origin,
    TextColumn,
    TypedTable,
)
from pyncc2._errors import DataError, Flag
from pyncc2._options.settings import ReadOptions
from pyncc2._words import listing, plural, show

# The note that describes a table lists so many columns of each type, and spellings of a gap.
_MOST_COLUMNS_NAMED = 12
_MOST_GAPS_NAMED = 6


class TableBuilder:
    """Types the rows of a source, or of one block of it, as their columns are added."""

    def __init__(self, raw: RawTable, request: ReadRequest, marks: DecimalMarks) -> None:
        self.raw, self.request, self._marks = raw, request, marks
        self.names = [column.name for column in raw.columns]
        no_class = [j for j, c in enumerate(raw.columns) if c.kind == "index" or c.role]
        self.roles = assign_roles(
            raw.path, self.names, request, declared=raw.declared, no_class=no_class
        )
        self.missing = MissingOption(request.options.missing, self.names)
        self.gaps: Counter[str] = Counter()
        """The cells that were read as missing, by their text."""
        nominal = request.options.nominal if request.like is None else ()
        self.forced = set(find_columns(raw.path, self.names, nominal, "--nominal"))
        codebook = request.options.codebook if request.like is None else None
        self.numeric = set(codebook.with_type("number") if codebook else ())
        """The features that the codebook says are numbers."""
        self._columns: dict[int, Column] = {}
        self._waiting: dict[int, ColumnCells] = {}
        self._units: dict[str, str] = {}

    def of_rows(self, kept: Bools, *exclusions: Exclusion) -> "TableBuilder":
        """Return a builder for the marked rows alone. No column may have been added yet."""
        raw, rows, builder = self.raw, np.flatnonzero(kept), copy.copy(self)
        builder.raw = raw.take(rows)._replace(
            excluded=(*raw.excluded, *exclusions),
            places_in_source=rows if raw.places_in_source is None else raw.places_in_source[rows],
        )
        return builder

    def cells(self, j: int, *, holds: Literal["numbers", "anything"] | None = None) -> ColumnCells:
        """Return a column's cells, as training or the codebook has them unless ``holds`` says."""
        if holds is None and self.names[j] in self.numeric:
            holds = "numbers"
        expected = self.roles.expected.get(j) if holds is None else None
        cells = ColumnCells(
            self.raw.columns[j],
            self.raw.place,
            declared=self.raw.declared,
            options=self.request.options,
            tokens=self.missing.of(j),
            expected=Attribute(self.names[j]) if holds == "numbers" else expected,
            is_class=j == self.roles.target,
        )
        return cells.as_codes() if holds == "numbers" else cells

    def numbers_of(self, cells: ColumnCells) -> Floats:
        """Return a column's numbers now. If its decimal mark is unclear, the others must tell."""
        if not self.raw.declared and self._marks.of_column(cells) is None:
            for other in map(self.cells, range(len(self.names))):
                if not other.words:
                    self._marks.of_column(other)
            self._marks.borrow(cells, self.raw.delimiter)
        return cells.numeric(
            "." if self.raw.declared else self._marks.of_column(cells) or "."
        ).values

    def add(self, j: int, cells: ColumnCells) -> None:
        """Type a column. If its decimal mark is unclear, it waits until the others are typed."""
        with self._if_optional(j):
            if self._is_nominal(j, cells):
                self._columns[j] = self._labels(cells)
            elif mark := "." if self.raw.declared else self._marks.of_column(cells):
                self._columns[j] = cells.numeric(mark)
            else:
                self._waiting[j] = cells
                return
            self.gaps.update(cells.gaps)
            if cells.unit:
                self._units[cells.name] = cells.unit

    def _if_optional(self, j: int) -> contextlib.AbstractContextManager[None]:
        """Suppress the errors in a column if no classifier uses that feature."""
        expected = self.roles.expected.get(j)
        if expected and expected.name in self.request.optional:
            return contextlib.suppress(DataError)
        return contextlib.nullcontext()

    def _is_nominal(self, j: int, cells: ColumnCells) -> bool:
        kind, like = cells.raw.kind, self.request.like
        place, name = self.raw.heading_place(cells.raw), cells.name
        if name in self.numeric and cells.words:
            raise cells.not_a_number(cells.words, ", or give it the type label in the codebook")
        if like is None or j not in self.roles.expected:
            is_class = j == self.roles.target
            if not self.raw.declared:
                return is_class or j in self.forced or kind == "nominal" or bool(cells.words)
            if is_class and kind != "nominal" and not (kind == "numeric" and j in self.forced):
                reason = f"its type is {kind}"
                raise refuse_class(place, name, reason, ", or declare its values in braces")
            return kind != "numeric" or j in self.forced
        is_nominal = self.roles.expected[j].labels is not None
        if not self.raw.declared:
            if not is_nominal and cells.words:
                raise cells.not_a_number(cells.words)
            return is_nominal
        is_kept = name in NameMatcher(self.request.options.keep)
        if kind not in ("numeric", "nominal") and not (is_nominal and is_kept):
            raise DataError(
                f"{place}: {show(name)} is a {kind} here, but not in {like.origin.path}. Declare "
                "it the same way in both."
            )
        as_codes = is_nominal and (not like.origin.declared or self.request.options.nominal)
        return bool(as_codes) or kind != "numeric"

    def _labels(self, cells: ColumnCells) -> Column:
        if self.raw.declared and cells.raw.kind == "numeric":
            return as_labels(cells.numeric())
        if not self.raw.declared:
            count, name = len(cells.spelled.counts), cells.name
            remedy = "Leave it out with ", Flag("--ignore", name), "."
            limits.check(self.raw.path, f"values of {show(name)}", count, limits.VALUES, *remedy)
        return cells.nominal()

    def table(self) -> TypedTable:
        """Return the rows as a table of the columns that were added."""
        raw, roles, request = self.raw, self.roles, self.request
        for j, cells in self._waiting.items():
            with self._if_optional(j):
                self._marks.borrow(cells, raw.delimiter)
                self.add(j, cells)
        columns = self._columns
        added = {*columns, *roles.expected}
        unused = [j for j in roles.features if j not in added]
        nominal = (raw.columns[j] for j in columns if columns[j].attribute.labels)
        origin = Origin(
            raw.path,
            raw.relation,
            raw.declared,
            request.options,
            left_out=(*roles.left_out, *(self.names[j] for j in unused)),
            decimal=None if raw.declared else self._marks.of_source(),
            percent=tuple(name for name, unit in self._units.items() if unit == "%"),
            empty=tuple(
                self.names[j] for j in unused if not raw.declared and not self.cells(j).filled
            ),
            units={name: unit for name, unit in self._units.items() if unit != "%"},
            codes={c.name: dict(c.value_labels) for c in nominal if c.value_labels},
            titles={c.name: c.title for j in columns if (c := raw.columns[j]).title},
            skipped=tuple(raw.skipped),
            excluded=raw.excluded,
            class_is_text=roles.target is not None and raw.columns[roles.target].is_text,
        )
        spare = (j for j in range(len(self.names)) if j not in columns and request.with_class)
        return TypedTable(
            origin,
            tuple(columns[j] for j in roles.features if j in columns),
            None if roles.target is None else columns[roles.target],
            raw.lines,
            cells=self._all_given() if request.keep_cells else None,
            ids=None if roles.id is None else self.given(roles.id),
            groups=None if roles.group is None else self._named_groups(roles.group),
            places=raw.places,
            places_in_source=raw.places_in_source,
            spare={self.names[j]: raw.columns[j].spare() for j in spare},
        )

    def without(self, table: TypedTable, names: Collection[str]) -> TypedTable:
        """Leave out the features of these names, and keep their cells as spare."""
        gone = [name for name in table.schema.names if name in names]
        spare = {name: self.raw.columns[self.names.index(name)].spare() for name in gone}
        return table.without(gone)._replace(spare={**table.spare, **spare})

    def given(self, j: int) -> TextColumn:
        """Return a column's cells as they were given."""
        return self.raw.columns[j].spelled().filled("?" if self.raw.declared else "")

    def names_in(self, j: int) -> Column:
        """Return a column of identifiers as labels. Letter case counts, and 7.0 is 7."""
        raw, column = self.raw, self.raw.columns[j]
        if column.labels is None:
            texts = column.spelled().map(lambda t: t if parse_number(t) is None else label_key(t))
            column = RawColumn(column.name, texts)
        options = ReadOptions(exact_labels=True, not_missing=self.request.options.not_missing)
        return ColumnCells(
            column,
            raw.place,
            declared=raw.declared,
            options=options,
            tokens=self.missing.of_names(j),
        ).nominal()

    def _named_groups(self, j: int) -> Column:
        groups = self.names_in(j)
        if self.request.like is None and len(rows := np.flatnonzero(groups.missing)):
            name = groups.attribute.name
            raise DataError(
                f"{self.raw.place(rows[0], name)}: no group in {show(name)} "
                f"({plural(len(rows), 'row')} in all), and ",
                Flag("--group"),
                " needs one in every row. Fill it in; a row that belongs with no other gets a "
                "value of its own.",
            )
        return groups

    def _all_given(self) -> Cells:
        given = list(map(self.given, range(len(self.names))))
        pairs = zip(self.raw.columns, given, strict=True)
        return Cells(self.names, given, [c.tokens() if c.tokens else cells for c, cells in pairs])

    def description(self, table: TypedTable) -> str:
        """Say how the columns of a training table were read."""
        parts = [self.raw.layout] if self.raw.layout else []
        if table.origin.decimal == ",":
            parts.append("decimal commas")
        features = table.schema.features
        kinds = {
            "numeric": [feature.name for feature in features if feature.labels is None],
            "percentages, read as fractions": table.origin.percent,
            "nominal": [feature.name for feature in features if feature.labels is not None],
            "class": [table.schema.target.name],
        }
        parts += [
            f"{kind}: {listing(names, _MOST_COLUMNS_NAMED)}"
            for kind, names in kinds.items()
            if names
        ]
        counts = [
            f"{n:,} {show(text) if text else 'empty'}"
            for text, n in self.gaps.most_common(_MOST_GAPS_NAMED)
        ]
        if counts:
            parts.append(f"missing: {', '.join(counts)}")
        return f"{table.origin.path}: {'; '.join(parts)}."


def as_labels(column: Column) -> Column:
    """Take a numeric column's distinct numbers as labels."""
    distinct = column.distinct()
    labels = tuple(map(number_label, distinct.tolist()))
    codes = column.codes_in(distinct).astype(np.int32)
    return Column(Attribute(column.attribute.name, labels), codes)


def as_numbers(column: Column) -> Column | None:
    """Take a nominal column's labels as numbers, if all are."""
    numbers = [parse_number(label) for label in column.attribute.labels or ()]
    if None in numbers:
        return None
    return Column(Attribute(column.attribute.name), np.array([*numbers, np.nan])[column.values])
