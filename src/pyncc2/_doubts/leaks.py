"""Checks for features that give the class away."""

import math
from collections.abc import Sequence

import numpy as np

from pyncc2._arrays import MISSING, Ints, Values, is_missing
from pyncc2._doubts.inquiry import Inquiry
from pyncc2._doubts.typed_columns import few_values
from pyncc2._errors import Flag
from pyncc2._table.table import Column, TypedTable
from pyncc2._table.typer import Draft, as_labels
from pyncc2._words import show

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


def _suspects(table: TypedTable) -> Sequence[Column]:
    """Return the features to examine. A table's only feature is surely meant to tell the class."""
    return table.features if len(table.features) > 1 else ()


def class_under_other_names(inquiry: Inquiry, table: TypedTable, _: Draft) -> None:
    """Ask about a feature whose values match the classes one to one, or never mix them."""
    labels, n_classes = table.labels, len(table.schema.classes)
    step = 1 + len(labels) // _GLANCE_ROWS
    for column in _suspects(table):
        if _is_contradicted(column.values[::step], labels[::step]):
            continue
        column = as_labels(column) if few_values(column, n_classes + 1) else column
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
        never_mixes = not wrong and minority >= _ROWS_ON_EACH_SIDE and not inquiry.declared
        arrangements = math.comb(n_rows, min(minority, _MOST_CHOSEN))
        if (
            (is_one_to_one or never_mixes)
            and n_rows >= _ROWS_FOR_A_LEAK
            and arrangements > _ARRANGEMENTS * len(table.features)
            and wrong <= minority / _ROWS_PER_EXCEPTION
        ):
            inquiry.ask(
                name,
                f"{inquiry.path}: {show(name)} gives away the class "
                f"{show(table.schema.target.name)} in {n_rows - wrong:,} of {n_rows:,} rows.",
                (Flag("--ignore", name), "if it is the outcome under other names"),
                (Flag("--keep", name), "if it is known before the outcome"),
                flatters=True,
            )


def _is_contradicted(values: Values, labels: Ints) -> bool:
    """Tell quickly, from a few rows, that equal values often have different classes."""
    rows = np.lexsort([labels, values])
    rows = rows[(labels[rows] != MISSING) & ~is_missing(values[rows])]
    clashes = (values[rows[1:]] == values[rows[:-1]]) & (np.diff(labels[rows]) != 0)
    return bool(np.count_nonzero(clashes) > _MOST_CLASHES)


def filled_for_one_class(inquiry: Inquiry, table: TypedTable, _: Draft) -> None:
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
        if is_enough and is_most and is_alone and not inquiry.has_asked(name):
            inquiry.ask(
                name,
                f"{inquiry.path}: having a value in {show(name)} gives away the class: "
                f"{filled[top]:,} of the {n_filled:,} rows with one are {show(classes[top])}.",
                (Flag("--ignore", name), "if it is filled in after the outcome"),
                (Flag("--keep", name), "if it is known before the outcome"),
            )
