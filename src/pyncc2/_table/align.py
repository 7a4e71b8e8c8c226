"""Putting another table's cells in the terms of the training schema: by name, and by label."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from pyncc2._arrays import MISSING, Ints, Values
from pyncc2._errors import DataError
from pyncc2._table.labels import Matcher, sort_labels
from pyncc2._table.table import Attribute, Column, Schema, Table
from pyncc2._words import plural, show


class Aligned(NamedTuple):
    """A table's columns, in the schema's order and codes."""

    columns: tuple[Values, ...]
    labels: Ints | None
    notices: list[str]
    unknown: dict[int, Ints]
    """By a feature's place, the rows whose label the schema lacks, and which became gaps."""
    strangers: dict[str, tuple[str, str, int]]
    """By a feature's name, the place and label of its first such row, and their number."""


def align(
    table: Table,
    schema: Schema,
    *,
    with_class: bool,
    optional: Collection[str] = (),
    earlier: Aligned | None = None,
) -> Aligned:
    """Recode a table. A feature's unknown value becomes a gap; an unknown class is refused.

    A feature in ``optional`` is all gaps if the table lacks it, or has it in another type.
    With ``earlier``, the previous block of the same file, the notices count all rows so far.
    """
    *features, target = _counterparts(table, schema, with_class, optional)
    columns, unknown_rows = [], {}
    strangers = dict(earlier.strangers) if earlier else {}
    for j, (attribute, column) in enumerate(zip(schema.features, features, strict=True)):
        assert column is not None
        if attribute.labels is None:
            columns.append(column.values)
            continue
        codes, unknown = _recode(column, attribute, schema)
        columns.append(codes)
        if len(unknown):
            unknown_rows[j] = unknown
            first = table.place(unknown[0], column.attribute.name), _label(column, unknown[0]), 0
            place, label, count = strangers.get(attribute.name, first)
            strangers[attribute.name] = place, label, count + len(unknown)
    notices = [
        f"{place}: {show(name)} has {plural(count, 'value')} that the training data doesn't know, "
        f"such as {label}; treated as missing."
        for name, (place, label, count) in strangers.items()
    ]
    if target is None:
        return Aligned(tuple(columns), None, notices, unknown_rows, strangers)
    labels, unknown = _recode(target, schema.target, schema)
    if len(unknown):
        raise DataError(
            f"{table.place(unknown[0], target.attribute.name)}: {_label(target, unknown[0])} is "
            f"not a class of {show(schema.target.name)} in {schema.origin.path}, and leaving out "
            "its rows would flatter the accuracy. Correct it, or add the class to the training "
            "data."
        )
    return Aligned(tuple(columns), labels.astype(np.intp), notices, unknown_rows, strangers)


def extend(schema: Schema, table: Table) -> Schema:
    """Return the schema with the table's new values and classes added."""
    grown = []
    attributes = (*schema.features, schema.target)
    for attribute, column in zip(attributes, _counterparts(table, schema, True), strict=True):
        assert column is not None
        labels = attribute.labels or ()
        matcher = Matcher(labels, exact=schema.origin.options.exact_labels)
        new = [label for label in column.attribute.labels or () if matcher.find(label) is None]
        if new:
            labels = (*labels, *new)
            labels = labels if schema.origin.declared else tuple(sort_labels(labels))
            written = (*attribute.written, *new) if attribute.written else ()
            attribute = Attribute(attribute.name, labels, written)
        grown.append(attribute)
    return Schema(tuple(grown[:-1]), grown[-1], schema.origin)


def _counterparts(
    table: Table, schema: Schema, with_class: bool, optional: Collection[str] = ()
) -> list[Column | None]:
    """Return the table's column for each feature, and then for the class if it is wanted."""
    columns = [*table.features, *([table.target] if table.target else [])]
    matcher = Matcher([column.attribute.name for column in columns])
    found: list[Column | None] = []
    for attribute in (*schema.features, schema.target) if with_class else schema.features:
        place = matcher.find(attribute.name)
        try:
            found.append(
                _checked(None if place is None else columns[place], attribute, table, schema)
            )
        except DataError:
            if attribute.name not in optional:
                raise
            found.append(Column.of_gaps(attribute, len(table.lines)))
    return found if with_class else [*found, None]


def _checked(column: Column | None, attribute: Attribute, table: Table, schema: Schema) -> Column:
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
        here, there = ("numeric", "nominal") if is_numeric else ("nominal", "numeric")
        raise DataError(
            f"{table.origin.path}: {name} is {here} here, but {there} in "
            f"{schema.origin.path}. Give it the same type in both."
        )
    if is_numeric:
        _check_scale(column, table, attribute, schema)
    return column


def _check_scale(column: Column, table: Table, attribute: Attribute, schema: Schema) -> None:
    """Refuse a column that has % signs in one file only: a bare 6 could be 6% or 600%."""
    has_signs = column.attribute.name in table.origin.percent
    if has_signs != (attribute.name in schema.origin.percent):
        rows = np.flatnonzero(np.nan_to_num(column.values))
        if len(rows):
            raise DataError(
                f"{table.place(rows[0], column.attribute.name)}: {show(attribute.name)} has "
                f"{'' if has_signs else 'no '}% signs here, unlike in {schema.origin.path}, so the "
                "scales may differ. Write it the same way in both."
            )


def _recode(column: Column, attribute: Attribute, schema: Schema) -> tuple[Ints, Ints]:
    """Return the codes by the attribute's labels, and the rows whose label it lacks."""
    matcher = Matcher(attribute.labels or (), exact=schema.origin.options.exact_labels)
    places = map(matcher.find, column.attribute.labels or ())
    code = np.array([*(MISSING if place is None else place for place in places), MISSING], np.int32)
    codes = code[column.values]  # a gap takes the last entry
    return codes, np.flatnonzero((codes == MISSING) & ~column.missing)


def _label(column: Column, row: int) -> str:
    return show((column.attribute.labels or ())[column.values[row]])
