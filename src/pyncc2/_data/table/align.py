"""Recoding new rows to the training schema: columns are matched by name, values by label."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from pyncc2._arrays import MISSING, Ints, Values
from pyncc2._data.table.builder import as_labels, as_numbers
from pyncc2._data.table.codebook import check_limits
from pyncc2._data.table.spelling import NameMatcher, places_among, sort_labels
from pyncc2._data.table.table import Attribute, Column, Schema, TextColumn, TypedTable
from pyncc2._errors import DataError, Flag
from pyncc2._words import joined, show


class AlignedRows(NamedTuple):
    """A table's columns, in the schema's order and codes."""

    columns: tuple[Values, ...]
    labels: Ints | None
    notices: list[str]
    unknown: dict[int, Ints]
    """By a feature's place, the rows whose label the schema lacks, and which became gaps."""
    strangers: dict[str, tuple[str, str, int]]
    """By a feature's name, the place and label of its first such row, and the count of them."""
    renamed: dict[str, dict[str, str]]
    """By a column's name, each label that was read as another, and that other."""
    marks: TextColumn | None = None
    """For each row, what weakens its answer: a line for each cause."""


def align(
    table: TypedTable,
    schema: Schema,
    *,
    with_class: bool,
    optional: Collection[str] = (),
    earlier: AlignedRows | None = None,
) -> AlignedRows:
    """Recode a table. A feature's unknown value becomes a gap; an unknown class is refused.

    A feature in ``optional`` is all gaps if the table lacks it, or has it in another type.
    With ``earlier``, the previous block of the same file, the notices count all rows so far.
    """
    if codebook := schema.origin.options.codebook:
        check_limits(table, codebook)
    attributes = (*schema.features, schema.target) if with_class else schema.features
    found = _counterparts(table, attributes, schema, optional)
    columns, unknown_rows = [], {}
    strangers = dict(earlier.strangers) if earlier else {}
    renamed = dict(earlier.renamed) if earlier else {}

    def recode(column: Column, attribute: Attribute) -> tuple[Ints, Ints]:
        """Return the codes by the attribute's labels, and the rows whose label it lacks."""
        known, given = attribute.labels or (), column.attribute.labels or ()
        places, matcher = _places(column, attribute, table, schema), NameMatcher(known)
        for label, place in zip(given, places, strict=True):
            if place is not None and label not in matcher:
                renamed.setdefault(attribute.name, {})[label] = known[place]
        code = np.array(
            [MISSING if place is None else place for place in (*places, None)], np.int32
        )
        codes = code[column.values]  # a gap takes the last entry
        return codes, np.flatnonzero((codes == MISSING) & ~column.missing)

    for j, (attribute, column) in enumerate(zip(schema.features, found, strict=False)):
        if attribute.labels is None:
            columns.append(column.values)
            continue
        codes, unknown = recode(column, attribute)
        columns.append(codes)
        if len(unknown):
            unknown_rows[j] = unknown
            first = table.place(unknown[0], column.attribute.name), _label(column, unknown[0]), 0
            place, label, count = strangers.get(attribute.name, first)
            strangers[attribute.name] = place, label, count + len(unknown)
    notices = []
    labels = None
    if with_class:
        target = found[-1]
        codes, unknown = recode(target, schema.target)
        labels = codes.astype(np.intp)
        if len(unknown):
            label, name = _label(target, unknown[0]), schema.target.name
            raise DataError(
                f"{table.place(unknown[0], target.attribute.name)}: {show(label)} is not a class "
                f"of {show(name)} in {schema.origin.path}, and leaving out its rows would flatter "
                "the accuracy. Correct it, or add the class to the training data. Pass ",
                Flag("--missing", f"{name}={label}"),
                " only if it stands for no class.",
            )
    if renamed:
        examples = {name: min(labels.items()) for name, labels in renamed.items()}
        pairs = [f"{show(a)} as {show(b)} in {show(name)}" for name, (a, b) in examples.items()]
        notices.append(
            f"{table.origin.path}: values are read by the training data's names, such as "
            f"{joined(pairs[:3])}."
        )
    return AlignedRows(tuple(columns), labels, notices, unknown_rows, strangers, renamed)


def extend(schema: Schema, table: TypedTable) -> Schema:
    """Return the schema with the table's new values and classes added."""
    grown = []
    attributes = (*schema.features, schema.target)
    for attribute, column in zip(attributes, _counterparts(table, attributes, schema), strict=True):
        labels = attribute.labels or ()
        places = _places(column, attribute, table, schema)
        new = [label for i, label in enumerate(column.attribute.labels or ()) if places[i] is None]
        if new:
            labels = (*labels, *new)
            labels = labels if schema.origin.declared else tuple(sort_labels(labels))
            written = (*attribute.written, *new) if attribute.written else ()
            attribute = Attribute(attribute.name, labels, written)
        grown.append(attribute)
    return Schema(tuple(grown[:-1]), grown[-1], schema.origin)


def _counterparts(
    table: TypedTable,
    attributes: Sequence[Attribute],
    schema: Schema,
    optional: Collection[str] = (),
) -> list[Column]:
    """Return the table's column for each of these attributes of the schema."""
    columns = [*table.features, *([table.target] if table.target else [])]
    matcher = NameMatcher([column.attribute.name for column in columns])
    found = []
    for attribute in attributes:
        place = matcher.find(attribute.name)
        column = None if place is None else columns[place]
        try:
            found.append(_checked(column, attribute, table, schema))
        except DataError:
            if attribute.name not in optional:
                raise
            found.append(Column.of_gaps(attribute, len(table.lines)))
    return found


def _checked(
    column: Column | None, attribute: Attribute, table: TypedTable, schema: Schema
) -> Column:
    """Return the table's column if it has the attribute's type and scale."""
    name = show(attribute.name)
    if column is None:
        raise DataError(
            f"{table.origin.path}: there is no column {name}, which {schema.origin.path} has. "
            "Use the training file's names; a column may be all missing."
        )
    is_numeric = column.attribute.labels is None
    if is_numeric != (attribute.labels is None):
        if column.missing.all():
            return Column.of_gaps(attribute, len(column.values))
        # A table that was read alone may have other values, and so another type.
        retyped = as_labels(column) if is_numeric else as_numbers(column)
        if retyped and not (table.origin.declared and schema.origin.declared):
            return _checked(retyped, attribute, table, schema)
        here, there = ("numeric", "nominal") if is_numeric else ("nominal", "numeric")
        raise DataError(
            f"{table.origin.path}: {name} is {here} here, but {there} in "
            f"{schema.origin.path}. Give it the same type in both."
        )
    here_in_percent = column.attribute.name in table.origin.percent
    differ = here_in_percent != (attribute.name in schema.origin.percent)
    same_unit = NameMatcher([*table.origin.options.same_unit, *schema.origin.options.same_unit])
    if is_numeric and differ and attribute.name in same_unit:
        # Without rounding, 57% would become 56.99999999999999.
        values = (column.values * 100).round(10) if here_in_percent else column.values / 100
        return column._replace(values=values)
    return column


def _places(
    column: Column, attribute: Attribute, table: TypedTable, schema: Schema
) -> list[int | None]:
    """Return where each of the column's labels is among the attribute's."""
    known, labels = attribute.labels or (), column.attribute.labels or ()
    exact = schema.origin.options.exact_labels
    if exact or (table.origin.declared and schema.origin.declared):
        return list(map(NameMatcher(known, exact=exact).find, labels))
    codes = {
        **table.origin.codes.get(column.attribute.name, {}),
        **schema.origin.codes.get(attribute.name, {}),
    }
    return places_among(known, labels, codes)


def _label(column: Column, row: int) -> str:
    return (column.attribute.labels or ())[int(column.values[row])]
