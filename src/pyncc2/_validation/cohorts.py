"""Each feature summed up in some sets of rows: the figures of a paper's Table 1."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from pyncc2._arrays import MISSING, Floats, Ints, Values
from pyncc2._data.table.align import AlignedRows
from pyncc2._data.table.table import Attribute, TypedTable
from pyncc2._learning.model import FittedModel


class Characteristic(NamedTuple):
    """One feature, or the class, in one cohort."""

    gaps: int
    counts: Ints | None = None
    """By label, if it is nominal."""
    quartiles: Floats | None = None
    """If it is numeric and has values. A saved model doesn't hold them."""
    unknown: int = 0
    """The new rows whose label no training row has. They are not among ``gaps``."""


class Cohort(NamedTuple):
    """Some rows that have a class."""

    name: str
    class_rows: Ints
    features: Sequence[Characteristic]
    """In the schema's order."""

    @property
    def rows(self) -> int:
        """Their number."""
        return int(self.class_rows.sum())


def by_class(training: TypedTable | FittedModel) -> list[Cohort]:
    """Return all the training rows, and then those of each class that has any."""
    classes = training.schema.classes
    whole = _of_training(training, "all", np.arange(len(classes)))
    present = np.flatnonzero(whole.class_rows)
    return [whole, *(_of_training(training, classes[c], np.array([c])) for c in present)]


def side_by_side(
    training: TypedTable | FittedModel, testing: AlignedRows, rows: Ints
) -> list[Cohort]:
    """Return the training rows, and the testing ``rows`` that were scored."""
    assert testing.labels is not None
    schema = training.schema
    unknown = {j: int(np.isin(rows, found).sum()) for j, found in testing.unknown.items()}
    features = _characteristics(schema.features, testing.columns, rows, unknown)
    class_rows = np.bincount(testing.labels[rows], minlength=len(schema.classes))
    return [
        _of_training(training, "training", np.arange(len(schema.classes))),
        Cohort("testing", class_rows, features),
    ]


def _of_training(training: TypedTable | FittedModel, name: str, classes: Ints) -> Cohort:
    schema = training.schema
    if isinstance(training, TypedTable):
        labels = training.labels
        rows = np.flatnonzero(np.isin(labels, classes))
        columns = [column.values for column in training.features]
        class_rows = np.bincount(labels[rows], minlength=len(schema.classes))
        return Cohort(name, class_rows, _characteristics(schema.features, columns, rows, {}))
    features = []
    for feature, table in zip(schema.features, training.counted.tables, strict=True):
        counts = table[:, classes].sum(axis=1)
        features.append(Characteristic(int(counts[0]), counts[1:] if feature.labels else None))
    is_chosen = np.isin(np.arange(len(schema.classes)), classes)
    return Cohort(name, training.counted.classes * is_chosen, features)


def _characteristics(
    features: Sequence[Attribute], columns: Sequence[Values], rows: Ints, unknown: Mapping[int, int]
) -> list[Characteristic]:
    found = []
    for j, (feature, column) in enumerate(zip(features, columns, strict=True)):
        values = column[rows]
        if feature.labels is None:
            seen = np.sort(values[~np.isnan(values)])
            found.append(Characteristic(len(rows) - len(seen), quartiles=_quartiles(seen)))
        else:
            counts = np.bincount(values - MISSING, minlength=len(feature.labels) + 1)
            strangers = unknown.get(j, 0)
            found.append(Characteristic(int(counts[0]) - strangers, counts[1:], unknown=strangers))
    return found


def _quartiles(ordered: Floats) -> Floats | None:
    """Interpolate between order statistics, as R and NumPy do by default.

    ``np.quantile`` would import ``numpy.ma``, slowly, and can overflow.
    """
    if not len(ordered):
        return None
    places = np.array([0.25, 0.5, 0.75]) * (len(ordered) - 1)
    below, above = ordered[np.floor(places).astype(int)], ordered[np.ceil(places).astype(int)]
    quartiles: Floats = below * (1 - places % 1) + above * (places % 1)
    return np.where(below == above, below, quartiles)
