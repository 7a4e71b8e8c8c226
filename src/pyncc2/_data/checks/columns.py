"""Checks on the values that a training table's columns take, and on its class."""

import re

import numpy as np

from pyncc2._arrays import MISSING, distinct_values
from pyncc2._data.checks.log import CheckLog
from pyncc2._data.table.builder import TableBuilder, as_labels
from pyncc2._data.table.spelling import NameMatcher, affirmative, number_label
from pyncc2._data.table.table import Column, Schema, TypedTable
from pyncc2._errors import Flag
from pyncc2._words import listing, show

ROWS_TO_JUDGE_BY = 6  # fewer values say too little of a column's range or type
_FEW_CODES = 6  # so few distinct whole numbers could be codes for categories
_HEAD_ROWS = 50  # a look at so many rows rules out most columns, which saves sorting them
_FEWEST_TICKS = 3  # rows with the one value, and rows with a gap; fewer would teach nothing

# Labels are mostly rare if over half of them are, and those are so many and fill so many rows.
_RARE_ROWS = 5  # a rare label has fewer rows
_FEWEST_RARE = 10
_LEAST_RARE_SHARE = 0.05

_HIGH_CODE = r"9|9+[6-9]|9{2,}\.9+|8{2,}|7{2,}|6{3,}"
_LOW_CODE = r"-(?:[1-9]|9+[6-9]|9{2,}\.[0-9]+|8{2,}|7{2,}|6{2,})"


def is_code(number: float) -> bool:
    """Tell whether a number is one, such as 999 or -1, that often stands for a gap."""
    return bool(re.fullmatch(_LOW_CODE if number < 0 else _HIGH_CODE, number_label(number)))


def two_numbers(log: CheckLog, table: TypedTable, builder: TableBuilder) -> TypedTable:
    """Read a column of two numbers as nominal, as it would be with yes and no."""
    features = list(table.features)
    known = {*builder.numeric, *(builder.names[j] for j in builder.roles.expected)}
    for j, column in enumerate(features):
        name = column.attribute.name
        is_open = name not in known and log.may_change(name)
        distinct = few_values(column, 2) if is_open else []
        is_enough = len(distinct) == 2 and np.count_nonzero(~column.missing) >= ROWS_TO_JUDGE_BY
        if is_enough or distinct == [0, 1]:
            features[j] = as_labels(column)
            log.changed(name, "two numbers are read as two labels")
    return table._replace(features=tuple(features))


def few_whole_numbers(log: CheckLog, table: TypedTable, builder: TableBuilder) -> None:
    """Note the columns of a few whole numbers. They stay numeric, as they are mostly grades."""
    if log.declared:
        return
    names = [
        column.attribute.name
        for column in table.features
        if 2 < len(distinct := few_values(column, _FEW_CODES)) <= len(column.values) / 2
        and all(map(float.is_integer, distinct))
        and column.attribute.name not in builder.numeric
    ]
    if names:
        log.note(
            f"{log.path}: the few whole numbers in {listing(names)} are read as amounts. "
            f"{Flag('--nominal', names[0]).as_typed()} reads a column as codes."
        )


def rare_labels(log: CheckLog, table: TypedTable, builder: TableBuilder) -> None:
    """Ask about labels that are mostly rare, as names, 120/80 and lists of ticks are."""
    forced = {builder.names[j] for j in builder.forced}
    for column in () if log.declared else table.features:
        name, labels, _ = column.attribute
        if labels is None or len(labels) < _FEWEST_RARE or name in forced:
            continue
        sizes = np.bincount(column.values[~column.missing], minlength=len(labels))
        rare = sizes[sizes < _RARE_ROWS]
        are_many = len(rare) >= _FEWEST_RARE and len(rare) > len(labels) / 2
        if are_many and rare.sum() >= _LEAST_RARE_SHARE * sizes.sum():
            log.ask(
                name,
                f"{log.path}: {len(rare):,} of the {len(labels):,} labels of {show(name)}, such as "
                f"{show(labels[sizes.argmin()])}, have fewer than {_RARE_ROWS} rows each, which is "
                "too few to learn from. If a cell holds several values, give each its own column.",
                (Flag("--ignore", name), "if they are names or notes"),
                (Flag("--keep", name), "if they are categories"),
            )


def one_value_and_gaps(log: CheckLog, table: TypedTable, builder: TableBuilder) -> None:
    """Ask about columns with one value and otherwise gaps, as boxes to tick are often saved."""
    labelled = table.labels != MISSING
    names = [
        column.attribute.name
        for column in (() if log.declared else table.features)
        if (column.attribute.size == 1 or few_values(column, 1))
        and np.bincount(column.missing[labelled], minlength=2).min() >= _FEWEST_TICKS
    ]
    explained = NameMatcher([*builder.request.explained_gaps(table)] if names else [])
    names = [name for name in names if name not in explained and not log.is_kept(name)]
    for answered in (False, True):
        if some := [name for name in names if log.is_answered(name) == answered]:
            log.ask(
                some,
                f"{log.path}: {listing(some)} {'each have' if some[1:] else 'has'} one value and "
                "otherwise gaps, and so can teach nothing while a gap means unknown.",
                (Flag("--gap-as-value", some), "if a gap means no, as for an unticked box"),
                (Flag("--keep", some), "if it means unknown"),
            )


def lone_class(log: CheckLog, table: TypedTable, _: TableBuilder) -> None:
    """Point out a class with one value. Only ``fit`` accepts it, as more rows may follow."""
    if len(table.schema.classes) == 1:
        log.tell(
            f"{log.path}: the class {show(table.schema.target.name)} has one value only. "
            "If another column is the class, name it with --class."
        )


def unnamed_positive(log: CheckLog, table: TypedTable, builder: TableBuilder) -> None:
    """If a threshold is given without --positive, make sure that its class is clear."""
    if builder.request.has_bare_threshold:
        ask_for_positive(log, table.schema)


def ask_for_positive(log: CheckLog, schema: Schema) -> None:
    """Ask which class a threshold is for, unless the names tell."""
    if len(schema.classes) == 2 and not affirmative(schema.classes):
        seen = f"{log.path}: the names of the classes don't tell which the threshold is for."
        replies = ((Flag("--positive", c), f"to detect {show(c)}") for c in schema.classes)
        log.ask(None, seen, *replies, flatters=True)


def few_values(column: Column, most: int) -> list[float]:
    """Return a numeric column's distinct values, or none if it has more than so many."""
    head = column.values[:_HEAD_ROWS]
    if column.attribute.labels is not None or len(distinct_values(head)) > most + 1:
        return []
    distinct = column.distinct()
    return distinct.tolist() if len(distinct) <= most else []
