"""The check for features that give the class away, and so would flatter every figure."""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from pyncc2._arrays import MISSING, Floats, Ints
from pyncc2._data.checks.columns import few_values
from pyncc2._data.checks.follow_up import names_follow_up
from pyncc2._data.checks.log import CheckLog
from pyncc2._data.table.builder import TableBuilder, as_labels
from pyncc2._data.table.table import Column, TypedTable
from pyncc2._errors import Flag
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
_HEAD_PARTS = 8  # the first of so many parts of the rows is looked at first

# A number separates two classes with this AUC. With more classes, each pair needs the higher one:
# bands of a number reach it, and a good measurement, such as an iris's petal, doesn't.
_SEPARATING_AUC = 0.98
_SEPARATING_AUC_OF_BANDS = 0.99
_FEWEST_IN_A_CLASS = 5  # a class with fewer values is passed over
_LUCK = 0.01  # noise would separate the classes in at most this share of tables


class _Leak(NamedTuple):
    seen: str
    case: str
    """When the feature must be left out."""
    flatters: bool = True


class _Outcome(NamedTuple):
    """The class of the rows that have one, and the number of features that could match it."""

    name: str
    classes: Sequence[str]
    labels: Ints
    rows_by_class: list[Ints]
    n_features: int


def leaks(log: CheckLog, table: TypedTable, _: TableBuilder) -> None:
    """Ask about each feature that gives the class away, for the first reason that is found."""
    schema, labelled = table.schema, table.labels != MISSING
    labels = table.labels[labelled]
    rows_by_class = np.split(labels.argsort(kind="stable"), np.bincount(labels).cumsum()[:-1])
    outcome = _Outcome(schema.target.name, schema.classes, labels, rows_by_class, len(schema.names))
    for whole in table.features:
        name, column = whole.attribute.name, whole._replace(values=whole.values[labelled])
        is_number = column.attribute.labels is None and not log.declared
        leak = _follow_up_time(name, table.origin.titles, outcome) if is_number else None
        if outcome.n_features > 1:  # a table's only feature is surely meant to tell the class
            leak = (
                leak
                or _class_under_other_names(column, outcome, declared=log.declared)
                or (_separator(column, outcome) if is_number else None)
                or _filled_for_one_class(column, outcome)
            )
        if leak:
            log.ask(
                name,
                f"{log.path}: {leak.seen}",
                (Flag("--ignore", name), leak.case),
                (Flag("--keep", name), "if it is known before the outcome"),
                flatters=leak.flatters,
            )


def _follow_up_time(name: str, titles: Mapping[str, str], outcome: _Outcome) -> _Leak | None:
    """Find a number that is named or titled as a time of follow-up, or as the time to the event."""
    if names_follow_up(name, outcome.name):
        subject = f"{show(name)} is named"
    elif name in titles and names_follow_up(titles[name], outcome.name):
        subject = f"{show(name)} has the label {show(titles[name])}, which reads"
    else:
        return None
    return _Leak(
        f"{subject} like a time of follow-up, or the time to an event. Such a time "
        f"would give away the class {show(outcome.name)}, and a new patient doesn't have it yet.",
        "if it is one",
    )


def _class_under_other_names(column: Column, outcome: _Outcome, *, declared: bool) -> _Leak | None:
    """Find a feature whose values match the classes one to one, or never mix them."""
    labels, n_classes = outcome.labels, len(outcome.classes)
    # Further rows can only add errors, so the first few rule out most features, and save time.
    for stop in (len(labels) // _HEAD_PARTS, len(labels)):
        part = column._replace(values=column.values[:stop])
        part = as_labels(part) if few_values(part, n_classes + 1) else part
        size = part.attribute.size or 0
        if size > max(2 * n_classes + 2, len(labels) / _ROWS_PER_VALUE):
            return None
        counts = _rows_by_value_and_class(part, labels[:stop], n_classes)
        # Guessing the class from the feature makes ``wrong`` errors, and without it ``minority``.
        wrong = int(counts.sum() - counts.max(axis=1).sum())
        if wrong > len(labels) / _ROWS_PER_EXCEPTION:
            return None
    if (n_rows := int(counts.sum())) < _ROWS_FOR_A_LEAK:
        return None
    minority = n_rows - int(counts.sum(axis=0).max())
    is_one_to_one = n_rows - counts.max(axis=0).sum() <= n_rows / _ROWS_PER_OTHER_NAME
    never_mixes = not wrong and minority >= _ROWS_ON_EACH_SIDE and not declared
    if not (
        (is_one_to_one or never_mixes)
        and math.comb(n_rows, min(minority, _MOST_CHOSEN)) > _ARRANGEMENTS * outcome.n_features
        and wrong <= minority / _ROWS_PER_EXCEPTION
    ):
        return None
    return _Leak(
        f"{show(column.attribute.name)} gives away the class {show(outcome.name)} in "
        f"{n_rows - wrong:,} of {n_rows:,} rows.",
        "if it is the outcome under other names",
    )


def _rows_by_value_and_class(column: Column, labels: Ints, n_classes: int) -> Ints:
    """Count the rows in a table that has no lines if the column is numeric."""
    if not (size := column.attribute.size):
        return np.zeros((0, n_classes), np.intp)
    pairs = (column.values.astype(np.intp) * n_classes + labels)[~column.missing]
    return np.bincount(pairs, minlength=size * n_classes).reshape(size, n_classes)


def _separator(column: Column, outcome: _Outcome) -> _Leak | None:
    """Find a number that alone tells each class from each other one."""
    by_class = (column.values[rows] for rows in outcome.rows_by_class)
    filled = (values[~np.isnan(values)] for values in by_class)
    samples = [values for values in filled if len(values) >= _FEWEST_IN_A_CLASS]
    needed = _SEPARATING_AUC if len(samples) == 2 else _SEPARATING_AUC_OF_BANDS
    least, luck = 1.0, 1.0
    for first, second in itertools.combinations(samples, 2):
        area = separation(first, second)
        if area < needed:
            return None
        # The Mann-Whitney test. Its normal approximation overstates the chance of so large an area.
        m, n = len(first), len(second)
        z = (area - 0.5) * math.sqrt(12 * m * n / (m + n + 1))
        least, luck = min(least, area), min(luck, math.erfc(z / math.sqrt(2)))
    if luck * outcome.n_features > _LUCK:
        return None
    return _Leak(
        f"{show(column.attribute.name)} alone separates the classes of {show(outcome.name)}, with "
        f"an AUC of {least:.3f}{' for the closest two' if samples[2:] else ''}.",
        "if the class is defined by it or it is measured afterwards",
    )


def separation(first: Floats, second: Floats) -> float:
    """Return the AUC of two samples, in the direction in which it is greater. A tie counts half.

    >>> separation(np.array([1.0, 2.0]), np.array([2.0, 3.0]))
    0.875
    """
    first, second = np.sort(first), np.sort(second)
    halves = int((first.searchsorted(second, "left") + first.searchsorted(second, "right")).sum())
    total = 2 * len(first) * len(second)
    return max(halves, total - halves) / total


def _filled_for_one_class(column: Column, outcome: _Outcome) -> _Leak | None:
    """Find a feature that is filled in for most rows of one class, and for hardly any others.

    A cause of death is such a feature. ARFF only gets a note: NBC and NCC2 learn nothing from gaps.
    """
    if not (gaps := column.missing).any() or gaps.all():
        return None
    filled = np.bincount(outcome.labels[~gaps])
    top, n_filled = int(filled.argmax()), int(filled.sum())
    size = len(outcome.rows_by_class[top])
    fewer = min(filled[top], len(gaps) - size)
    is_alone = n_filled - filled[top] <= fewer / _ROWS_PER_EXCEPTION
    if not (fewer >= _ROWS_ON_EACH_SIDE and filled[top] >= _MOSTLY_FILLED * size and is_alone):
        return None
    return _Leak(
        f"having a value in {show(column.attribute.name)} gives away the class: {filled[top]:,} of "
        f"the {n_filled:,} rows with one are {show(outcome.classes[top])}.",
        "if it is filled in after the outcome",
        flatters=False,
    )
