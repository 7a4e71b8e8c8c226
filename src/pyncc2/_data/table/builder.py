"""Turning raw columns into a typed table, whatever the source. The checks do any guessing."""

import contextlib
from collections import Counter

import numpy as np

from pyncc2._arrays import MISSING, Floats, distinct_values
from pyncc2._data.table import limits
from pyncc2._data.table.column_cells import ColumnCells
from pyncc2._data.table.missing import MissingOption
from pyncc2._data.table.raw import RawColumn, RawTable
from pyncc2._data.table.roles import ReadRequest, assign_roles, find_columns, refuse_class
from pyncc2._data.table.spelling import MARKS, NameMatcher, label_key, number_label, parse_number
from pyncc2._data.table.table import Attribute, Cells, Column, Origin, TextColumn, TypedTable
from pyncc2._errors import DataError, Flag
from pyncc2._options.settings import ReadOptions
from pyncc2._words import listing, plural, show

# The note that describes a table lists so many columns of each type, and spellings of a gap.
_MOST_COLUMNS_NAMED = 12
_MOST_GAPS_NAMED = 6


class DecimalMarks:
    """The decimal marks of one source. A column keeps its mark from block to block."""

    def __init__(self, request: ReadRequest) -> None:
        self._given = request.options.decimal
        self._in_training = request.like.origin.decimal if request.like else None
        self._settled: dict[str, str] = {}
        self._shown: set[str] = set()

    def of_source(self) -> str | None:
        """Return the mark that was given, or else the only one that any cell has shown."""
        return self._given or (min(self._shown) if len(self._shown) == 1 else None)

    def of_column(self, content: ColumnCells) -> str | None:
        """Return a column's mark, or None if only other columns can tell it."""
        if mark := self._given or self._settled.get(content.name):
            return mark
        if mark := next(iter(content.marks()), None):
            self._shown.add(mark)
            return self._settled.setdefault(content.name, mark)
        return "." if content.doubtful_cell() is None else None

    def borrowed(self, content: ColumnCells, delimiter: str | None) -> str:
        """Take the mark for cells like 1,234 from the other columns, or refuse if none shows it."""
        cell, shown = content.doubtful_cell() or "", self._shown
        mark = "," if "," in cell else "."
        if mark == "." and delimiter == ",":
            is_settled = "," not in shown if shown else self._in_training != ","
        elif len(shown) == 1:
            mark, is_settled = min(shown), True
        else:
            usual = None if delimiter == ";" else "."
            is_settled = not shown and mark == (self._in_training or usual)
        if not is_settled:
            raise DataError(
                f"{content.first([cell])[0]}: {show(cell)} in {show(content.name)} could have a "
                "decimal mark or a thousands mark. Pass ",
                Flag("--decimal", mark),
                " for the first, or ",
                Flag("--decimal", MARKS[mark]),
                " for the second.",
            )
        return self._settled.setdefault(content.name, mark)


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
        self._columns: dict[int, Column] = {}
        self._waiting: dict[int, ColumnCells] = {}
        self._units: dict[str, str] = {}

    def content(self, j: int) -> ColumnCells:
        """Return the cells of the column at a place."""
        return ColumnCells(
            self.raw.columns[j],
            self.raw.place,
            declared=self.raw.declared,
            options=self.request.options,
            tokens=self.missing.of(j),
            expected=self.roles.expected.get(j),
            is_class=j == self.roles.target,
        )

    def add(self, j: int, content: ColumnCells) -> None:
        """Type a column. If its decimal mark is unclear, it waits until the others are typed."""
        with self._if_optional(j):
            if self._is_nominal(j, content):
                self._columns[j] = self._labels(content)
            elif mark := "." if self.raw.declared else self._marks.of_column(content):
                self._columns[j] = content.numeric(mark)
            else:
                self._waiting[j] = content
                return
            self.gaps.update(content.gaps)
            if content.unit:
                self._units[content.name] = content.unit

    def _if_optional(self, j: int) -> contextlib.suppress:
        """Suppress the errors in a column if no classifier uses that feature."""
        is_optional = (
            j in self.roles.expected and self.roles.expected[j].name in self.request.optional
        )
        return contextlib.suppress(*[DataError] if is_optional else [])

    def _is_nominal(self, j: int, content: ColumnCells) -> bool:
        kind, like = content.raw.kind, self.request.like
        place, name = self.raw.heading_place(content.raw), content.name
        if like is None or j not in self.roles.expected:
            is_class = j == self.roles.target
            if not self.raw.declared:
                return is_class or j in self.forced or kind == "nominal" or bool(content.words)
            if is_class and kind != "nominal" and not (kind == "numeric" and j in self.forced):
                reason = f"its type is {kind}"
                raise refuse_class(place, name, reason, ", or declare its values in braces")
            return kind != "numeric" or j in self.forced
        is_nominal = self.roles.expected[j].labels is not None
        if not self.raw.declared:
            if not is_nominal and content.words:
                raise content.not_a_number(content.words)
            return is_nominal
        is_kept = NameMatcher(self.request.options.keep).find(name) is not None
        if kind not in ("numeric", "nominal") and not (is_nominal and is_kept):
            raise DataError(
                f"{place}: {show(name)} is a {kind} here, but not in {like.origin.path}. Declare "
                "it the same way in both."
            )
        as_codes = is_nominal and (not like.origin.declared or self.request.options.nominal)
        return bool(as_codes) or kind != "numeric"

    def _labels(self, content: ColumnCells) -> Column:
        if self.raw.declared and content.raw.kind == "numeric":
            return as_labels(content.numeric())
        if not self.raw.declared:
            count, name = len(content.spelled.counts), content.name
            remedy = "Leave it out with ", Flag("--ignore", name), "."
            limits.check(self.raw.path, f"values of {show(name)}", count, limits.VALUES, *remedy)
        return content.nominal()

    def table(self) -> TypedTable:
        """Return the rows as a table of the columns that were added."""
        raw, roles, request = self.raw, self.roles, self.request
        for j, content in self._waiting.items():
            with self._if_optional(j):
                self._marks.borrowed(content, raw.delimiter)
                self.add(j, content)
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
                self.names[j] for j in unused if not raw.declared and not self.content(j).filled
            ),
            units={name: unit for name, unit in self._units.items() if unit != "%"},
            codes={c.name: dict(c.value_labels) for c in nominal if c.value_labels},
            titles={c.name: c.title for j in columns if (c := raw.columns[j]).title},
            skipped=tuple(raw.skipped),
            class_is_text=roles.target is not None and raw.columns[roles.target].is_text,
        )
        spare = (j for j in range(len(self.names)) if j not in columns and request.with_class)
        return TypedTable(
            origin,
            tuple(columns[j] for j in roles.features if j in columns),
            None if roles.target is None else columns[roles.target],
            raw.lines,
            cells=self._cells() if request.keep_cells else None,
            ids=None if roles.id is None else self.given(roles.id),
            groups=None if roles.group is None else self._named_groups(roles.group),
            places=raw.places,
            spare={self.names[j]: _spare(raw.columns[j]) for j in spare},
        )

    def cells_of(self, name: str) -> TextColumn | Floats:
        """Return the cells of the column of a name."""
        return _spare(self.raw.columns[self.names.index(name)])

    def given(self, j: int) -> TextColumn:
        """Return a column's cells as they were given."""
        return self.raw.columns[j].spelled().filled("?" if self.raw.declared else "")

    def names_in(self, j: int) -> Column:
        """Return a column of identifiers as labels. Letter case counts, and 7.0 is 7."""
        raw, column = self.raw, self.raw.columns[j]
        options, tokens = ReadOptions(exact_labels=True), self.missing.of_names(j)
        if column.labels is None:
            texts = column.spelled().map(lambda t: t if parse_number(t) is None else label_key(t))
            column = RawColumn(column.name, texts)
        options = options._replace(not_missing=self.request.options.not_missing)
        cells = ColumnCells(
            column, raw.place, declared=raw.declared, options=options, tokens=tokens
        )
        return cells.nominal()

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

    def _cells(self) -> Cells:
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


def _spare(column: RawColumn) -> TextColumn | Floats:
    """Return cells that can be typed later. Plain numbers aren't spelt, which would be slow."""
    return column.spelled() if column.numbers is None or column.texts.distinct else column.numbers


def as_labels(column: Column) -> Column:
    """Take a numeric column's distinct numbers as labels."""
    distinct = distinct_values(column.values[~column.missing])
    labels = tuple(map(number_label, distinct.tolist()))
    codes = np.where(column.missing, MISSING, np.searchsorted(distinct, column.values))
    return Column(Attribute(column.attribute.name, labels), codes.astype(np.int32))


def as_numbers(column: Column) -> Column | None:
    """Take a nominal column's labels as numbers, if all are."""
    numbers = [parse_number(label) for label in column.attribute.labels or ()]
    if None in numbers:
        return None
    return Column(Attribute(column.attribute.name), np.array([*numbers, np.nan])[column.values])
