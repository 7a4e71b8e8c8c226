"""Rules on features that give the class away."""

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

_ROWS_FOR_A_LEAK = 20


def _suspects(table: TypedTable) -> Sequence[Column]:
    """Return the features, unless there is only one: nobody learns from a leak alone."""
    return table.features if len(table.features) > 1 else ()


def class_under_other_names(inquiry: Inquiry, table: TypedTable, _: Draft) -> None:
    """A feature whose values match the classes one to one is a question."""
    labels, n_classes = table.labels, len(table.schema.classes)
    step = 1 + len(labels) // 100
    for column in _suspects(table):
        if _is_contradicted(column.values[::step], labels[::step]):
            continue
        column = as_labels(column) if few_values(column, n_classes + 1) else column
        name, size = column.attribute.name, column.attribute.size
        if not size or size > max(2 * n_classes + 2, len(labels) / 10):
            continue
        seen = (labels != MISSING) & ~column.missing
        pairs = column.values[seen].astype(np.intp) * n_classes + labels[seen]
        counts = np.bincount(pairs, minlength=size * n_classes).reshape(size, n_classes)
        n_rows = int(counts.sum())
        minority = n_rows - int(counts.sum(axis=0).max())
        # The rows that contradict it, beside those that always answering one class gets wrong.
        wrong = n_rows - int(counts.max(axis=1).sum()) if n_rows else 0
        is_one_to_one = n_rows - counts.max(axis=0, initial=0).sum() <= n_rows / 50
        is_sure = is_one_to_one or not (wrong or inquiry.declared or minority < 15)
        is_beyond_luck = math.comb(n_rows, min(minority, 10)) > 1000 * len(table.features)
        if is_sure and is_beyond_luck and n_rows >= _ROWS_FOR_A_LEAK and wrong <= minority / 30:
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
    return bool(np.count_nonzero(clashes) > 10)


def filled_for_one_class(inquiry: Inquiry, table: TypedTable, _: Draft) -> None:
    """A feature that most rows of one class have, and no others, is a question.

    A cause of death is such a feature. ARFF goes on, since NBC and NCC2 learn nothing from a gap.
    """
    labelled, classes = table.labels != MISSING, table.schema.classes
    labels = table.labels[labelled]
    sizes = np.bincount(labels, minlength=len(classes))
    for column in _suspects(table):
        if not (gaps := column.missing[labelled]).any():
            continue
        name, filled = column.attribute.name, np.bincount(labels[~gaps], minlength=len(classes))
        top, n_filled = int(filled.argmax()), int(filled.sum())
        is_most = filled[top] >= max(15, 0.75 * sizes[top]) and len(labels) - sizes[top] >= 15
        is_alone = n_filled - filled[top] <= min(filled[top], len(labels) - sizes[top]) / 30
        if is_most and is_alone and not inquiry.has_asked(name):
            inquiry.ask(
                name,
                f"{inquiry.path}: having a value in {show(name)} gives away the class: "
                f"{filled[top]:,} of the {n_filled:,} rows with one are {show(classes[top])}.",
                (Flag("--ignore", name), "if it is filled in after the outcome"),
                (Flag("--keep", name), "if it is known before the outcome"),
            )
