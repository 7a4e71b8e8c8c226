"""Checks on a training table's columns: codes for gaps, the class, and features that leak it."""

import math
import re
from collections.abc import Sequence

import numpy as np

from pyncc2._arrays import MISSING, Floats, Ints, Values, distinct_values, is_missing
from pyncc2._data.checks.layout import is_repeat_marker
from pyncc2._data.checks.log import CheckLog
from pyncc2._data.table.builder import TableBuilder, as_labels
from pyncc2._data.table.spelling import affirmative, number_label, parse_number
from pyncc2._data.table.table import Column, Schema, TypedTable
from pyncc2._errors import Flag
from pyncc2._words import listing, plural, show

_FEW_CODES = 6  # so few distinct whole numbers could be codes for categories
_ROWS_TO_JUDGE_BY = 6  # fewer values say too little of a column's range or type
_HEAD_ROWS = 50  # a look at so many rows rules out most columns, which saves sorting them
_FEW_COLUMNS = 3  # a code in more columns is suggested once for the whole table
_ONE_DIGIT = 9  # a code up to this size is often a real count or grade

# A code must lie _LEAST_GAP from the nearest other value, and also so many times their range.
_LEAST_GAP = 3
_RANGES_ABOVE = 0.5  # for a recurring code such as 99
_RANGES_ABOVE_ONE_DIGIT = 1  # for a recurring 9
_RANGES_ABOVE_ONCE = 2.5  # for a code that occurs once, and so may be an outlier
_RANGES_BELOW = 1  # among other negative values
_RANGES_BELOW_ZERO = 0.1  # if no other is negative; a code of _SURE_LOW_CODE or less needs none
_SURE_LOW_CODE = -7
# A negative code needs no gap if it occurs so often below so many distinct positive values.
_FEWEST_LOW_CODES = 3
_FEWEST_POSITIVE_VALUES = 10

_HIGH_CODE = r"9|9+[6-9]|9{2,}\.9+|8{2,}|7{2,}|6{3,}"
_LOW_CODE = r"-(?:[1-9]|9+[6-9]|9{2,}\.[0-9]+|8{2,}|7{2,}|6{2,})"

_ROWS_FOR_A_LEAK = 20  # fewer rows can match the class by chance
_ROWS_ON_EACH_SIDE = 15  # rows needed outside a class, or in it, for a clean split to mean a leak
_ROWS_PER_EXCEPTION = 30  # a leak may still be wrong in one of so many rows, as typing slips are
_ROWS_PER_OTHER_NAME = 50  # one of so many rows may give its class another name than the usual one
_ROWS_PER_VALUE = 10  # a feature with many values and fewer rows for each fits any class
_MOSTLY_FILLED = 0.75  # the share of one class's rows that must have a value
# The classes could be spread over the rows in so many ways for each feature, so that luck matches
# some feature once in 1,000 tables. Choosing at most _MOST_CHOSEN rows keeps that count cheap.
_ARRANGEMENTS = 1000
_MOST_CHOSEN = 10
# To save time, a feature is passed over if about so many rows already show so many clashes.
_GLANCE_ROWS = 100
_MOST_CLASHES = 10


def repeating_forms(log: CheckLog, table: TypedTable, builder: TableBuilder) -> TypedTable | None:
    """Ask about REDCap's repeating forms, whose rows lack the class and the other features."""
    markers = [name for name in table.schema.names if is_repeat_marker(name)]
    if not markers or log.declared or any(map(log.is_kept, markers)):
        return None
    log.ask(
        markers[0],
        f"{log.path}: {listing(markers)} show that each repeat of a form has a row of its own, "
        "apart from the rest of its record. To learn from those forms, first merge each record "
        "into one row.",
        (Flag("--ignore", markers), "to use only the rows that have a class"),
        (Flag("--keep", markers), "to make features of them too"),
    )
    return builder.without(table, markers)


def is_code(number: float) -> bool:
    """Tell whether a number is one, such as 999 or -1, that often stands for a gap."""
    return bool(re.fullmatch(_LOW_CODE if number < 0 else _HIGH_CODE, number_label(number)))


def far_codes(log: CheckLog, table: TypedTable, _: TableBuilder) -> None:
    """Ask about a code such as 999 or -99 that is far from its column's other values."""
    real = set(map(parse_number, log.options.not_missing))
    numeric = [column for column in table.features if column.attribute.labels is None]
    found: dict[tuple[tuple[float, ...], bool], list[Column]] = {}  # these share a question
    for column in numeric:
        if codes := tuple(code for code in _far_codes(column.values) if code not in real):
            found.setdefault((codes, log.is_kept(column.attribute.name)), []).append(column)
    for (codes, _is_kept), columns in found.items():
        names, tokens = [c.attribute.name for c in columns], list(map(number_label, codes))
        rows = np.logical_or.reduce([np.isin(column.values, codes) for column in columns])
        holders = sum(bool(np.isin(column.values, codes).any()) for column in numeric)
        is_everywhere = holders == len(names) > _FEW_COLUMNS and max(map(abs, codes)) > _ONE_DIGIT
        missing = tokens if is_everywhere else [f"{n}={t}" for n in names for t in tokens]
        # To keep a column would also undo what other checks did to it.
        by_value = is_everywhere or any(map(log.has_changed, names))
        real_flag = Flag("--not-missing", tokens) if by_value else Flag("--keep", names)
        first = int(np.isin(columns[0].values, codes).argmax())
        log.ask(
            names[0],
            f"{table.place(first, names[0])}: {listing(names)} {'have' if names[1:] else 'has'} "
            f"{' or '.join(tokens)} in {plural(int(rows.sum()), 'row')}, far from the other "
            "values.",
            (Flag("--missing", missing), "if that is a code for no value"),
            (real_flag, "if it is real"),
        )


def two_numbers(log: CheckLog, table: TypedTable, builder: TableBuilder) -> TypedTable:
    """Read a column of two numbers as nominal, as it would be with yes and no."""
    features = list(table.features)
    known = {*builder.numeric, *(builder.names[j] for j in builder.roles.expected)}
    for j, column in enumerate(features):
        name = column.attribute.name
        is_open = name not in known and log.may_change(name)
        distinct = _few_values(column, 2) if is_open else []
        is_enough = len(distinct) == 2 and np.count_nonzero(~column.missing) >= _ROWS_TO_JUDGE_BY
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
        if 2 < len(distinct := _few_values(column, _FEW_CODES)) <= len(column.values) / 2
        and all(map(float.is_integer, distinct))
        and column.attribute.name not in builder.numeric
    ]
    if names:
        log.note(
            f"{log.path}: the few whole numbers in {listing(names)} are read as amounts. "
            f"{Flag('--nominal', names[0]).as_typed()} reads a column as codes."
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


def class_under_other_names(log: CheckLog, table: TypedTable, _: TableBuilder) -> None:
    """Ask about a feature whose values match the classes one to one, or never mix them."""
    labels, n_classes = table.labels, len(table.schema.classes)
    step = 1 + len(labels) // _GLANCE_ROWS
    for column in _suspects(table):
        if _is_contradicted(column.values[::step], labels[::step]):
            continue
        column = as_labels(column) if _few_values(column, n_classes + 1) else column
        name, size = column.attribute.name, column.attribute.size
        if not size or size > max(2 * n_classes + 2, len(labels) / _ROWS_PER_VALUE):
            continue
        seen = (labels != MISSING) & ~column.missing
        pairs = column.values[seen].astype(np.intp) * n_classes + labels[seen]
        counts = np.bincount(pairs, minlength=size * n_classes).reshape(size, n_classes)
        n_rows = int(counts.sum())
        minority = n_rows - int(counts.sum(axis=0).max())
        # Guessing the class from the feature makes ``wrong`` errors, and without it ``minority``.
        wrong = n_rows - int(counts.max(axis=1).sum()) if n_rows else 0
        other_names = n_rows - counts.max(axis=0, initial=0).sum()
        is_one_to_one = other_names <= n_rows / _ROWS_PER_OTHER_NAME
        never_mixes = not wrong and minority >= _ROWS_ON_EACH_SIDE and not log.declared
        arrangements = math.comb(n_rows, min(minority, _MOST_CHOSEN))
        if (
            (is_one_to_one or never_mixes)
            and n_rows >= _ROWS_FOR_A_LEAK
            and arrangements > _ARRANGEMENTS * len(table.features)
            and wrong <= minority / _ROWS_PER_EXCEPTION
        ):
            log.ask(
                name,
                f"{log.path}: {show(name)} gives away the class "
                f"{show(table.schema.target.name)} in {n_rows - wrong:,} of {n_rows:,} rows.",
                (Flag("--ignore", name), "if it is the outcome under other names"),
                (Flag("--keep", name), "if it is known before the outcome"),
                flatters=True,
            )


def filled_for_one_class(log: CheckLog, table: TypedTable, _: TableBuilder) -> None:
    """Ask about a feature that is filled in for most rows of one class, and for hardly any others.

    A cause of death is such a feature. ARFF only gets a note: NBC and NCC2 learn nothing from gaps.
    """
    labelled, classes = table.labels != MISSING, table.schema.classes
    labels = table.labels[labelled]
    sizes = np.bincount(labels, minlength=len(classes))
    for column in _suspects(table):
        if not (gaps := column.missing[labelled]).any():
            continue
        name, filled = column.attribute.name, np.bincount(labels[~gaps], minlength=len(classes))
        top, n_filled = int(filled.argmax()), int(filled.sum())
        n_others = len(labels) - sizes[top]
        is_enough = min(filled[top], n_others) >= _ROWS_ON_EACH_SIDE
        is_most = filled[top] >= _MOSTLY_FILLED * sizes[top]
        is_alone = n_filled - filled[top] <= min(filled[top], n_others) / _ROWS_PER_EXCEPTION
        if is_enough and is_most and is_alone and not log.has_asked(name):
            log.ask(
                name,
                f"{log.path}: having a value in {show(name)} gives away the class: "
                f"{filled[top]:,} of the {n_filled:,} rows with one are {show(classes[top])}.",
                (Flag("--ignore", name), "if it is filled in after the outcome"),
                (Flag("--keep", name), "if it is known before the outcome"),
            )


def _far_codes(values: Floats) -> list[float]:
    """Return the codes at either end of a column that stand apart from its other values."""
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    if not (low < 0 and is_code(low)) and not (high > 0 and is_code(high)):
        return []
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)

    if len(distinct) == 2 and set(distinct.tolist()) & {0, 1}:  # a tick, or a code for none
        return [code for code in distinct.tolist() if abs(code) > _ONE_DIGIT and is_code(code)]

    def are_enough(start: int, stop: int) -> bool:
        return stop - start > 1 and counts[start:stop].sum() >= _ROWS_TO_JUDGE_BY

    start, stop, found = 0, len(distinct), []
    while start < stop and distinct[start] < 0 and is_code(distinct[start]):
        start += 1
    # Codes come in families, such as 97 to 99 or 888 and 999. The family may end at any of them.
    top = stop
    while top > start and distinct[top - 1] > 0 and is_code(distinct[top - 1]):
        top -= 1
        if are_enough(start, top):
            span, gap = distinct[top - 1] - distinct[start], distinct[top] - distinct[top - 1]
            if counts[top:].sum() == 1:
                ranges = _RANGES_ABOVE_ONCE
            else:
                ranges = _RANGES_ABOVE if distinct[top] > _ONE_DIGIT else _RANGES_ABOVE_ONE_DIGIT
            if gap >= max(_LEAST_GAP, ranges * span):
                found, stop = distinct[top:].tolist(), top
                break
    for end in range(start, 0, -1):
        if are_enough(end, stop):
            code, least, most = distinct[end - 1], distinct[end], distinct[stop - 1]
            if least < 0:
                ranges = _RANGES_BELOW
            else:
                ranges = 0 if code <= _SURE_LOW_CODE else _RANGES_BELOW_ZERO
            are_positive = least > 0 and stop - end >= _FEWEST_POSITIVE_VALUES
            is_alone_below = are_positive and counts[end - 1] >= _FEWEST_LOW_CODES
            if is_alone_below or least - code >= max(_LEAST_GAP, ranges * (most - least)):
                return [*distinct[:end].tolist(), *found]
    return found


def _few_values(column: Column, most: int) -> list[float]:
    """Return a numeric column's distinct values, or none if it has more than so many."""
    head = column.values[:_HEAD_ROWS]
    if column.attribute.labels is not None or len(distinct_values(head)) > most + 1:
        return []
    distinct = distinct_values(column.values[~column.missing])
    return distinct.tolist() if len(distinct) <= most else []


def _suspects(table: TypedTable) -> Sequence[Column]:
    """Return the features to examine. A table's only feature is surely meant to tell the class."""
    return table.features if len(table.features) > 1 else ()


def _is_contradicted(values: Values, labels: Ints) -> bool:
    """Tell quickly, from a few rows, that equal values often have different classes."""
    rows = np.lexsort([labels, values])
    rows = rows[(labels[rows] != MISSING) & ~is_missing(values[rows])]
    clashes = (values[rows[1:]] == values[rows[:-1]]) & (np.diff(labels[rows]) != 0)
    return bool(np.count_nonzero(clashes) > _MOST_CLASHES)
