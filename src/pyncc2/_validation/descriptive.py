"""Figures of the rows themselves: whether gaps predict the class, and a paper's Table 1."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from pyncc2._arrays import MISSING, Floats, Ints, Sample, Values, distinct_values, is_missing
from pyncc2._data.table.table import Attribute, TypedTable
from pyncc2._learning.run_info import RunInfo
from pyncc2._validation.statistics.proportions import (
    design_effects,
    few_groups_effect,
    fisher_tests,
    log_factorials,
)

if TYPE_CHECKING:  # a plain cv needs neither, and starts sooner without them
    from pyncc2._data.table.align import AlignedRows
    from pyncc2._learning.model import FittedModel

LEVEL = 0.05
"""The most that the chance of any false flag in a table can be."""


class GapTest(NamedTuple):
    """A feature's missing values."""

    name: str
    counts: Ints
    """By class."""
    p: float | None
    """For equal shares in all classes, corrected for the number of tests. None if not tested."""
    predicts: bool
    of_class: int
    """The class that differs most clearly from the rest."""
    share: float
    """Of that class's rows."""
    share_of_rest: float
    treated: str
    """``"MAR"``, ``"value"``, ``"non-MAR"``, or non-MAR in one stage only."""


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


def gaps_in_rows(run: RunInfo, sample: Sample, groups: Ints | None) -> list[GapTest]:
    """Test the gaps of the training rows, allowing for their groups."""
    gaps, effects, n_classes = {}, {}, sample.n_classes
    widening = 1 if groups is None else few_groups_effect(len(distinct_values(groups)))
    for j in np.flatnonzero(run.gaps).tolist():
        is_gap = is_missing(sample.columns[j])
        gaps[j] = np.bincount(sample.labels[is_gap], minlength=n_classes)
        if groups is not None:
            codes = is_gap.astype(np.intp)
            effects[j] = widening * design_effects(codes, 2, sample.labels, n_classes, groups)[1]
    return gaps_by_class(run, gaps, effects)


def gaps_by_class(
    run: RunInfo, gaps: Mapping[int, Ints], effects: Mapping[int, Floats], *, tested: bool = True
) -> list[GapTest]:
    """Test each class's share of gaps against the rest's, with Bonferroni's correction.

    ``gaps`` has each incomplete feature's gaps by class, and ``effects`` their design effects if
    the rows come in groups. The clearest cases come first.
    """
    if not gaps:
        return []
    sizes = np.array(run.class_sizes)
    present = int(np.count_nonzero(sizes))
    n_tests = len(gaps) * (present if present > 2 else 1)
    log_factorial = log_factorials(int(sizes.sum()))
    found = []
    for j, counts in gaps.items():
        worth = np.rint(np.array([counts, sizes]) / effects.get(j, 1.0)).astype(np.intp)
        chances = fisher_tests(worth[0], worth[1], log_factorial)
        shares = counts / sizes.clip(1)
        c = int(np.lexsort([-shares, sizes == 0, np.log(chances.clip(1e-300)).round(6)])[0])
        p = min(1.0, float(chances[c]) * n_tests) if tested else None
        found.append(
            GapTest(
                name=run.schema.features[j].name,
                counts=counts,
                p=p,
                predicts=p is not None and p < LEVEL,
                of_class=c,
                share=float(shares[c]),
                share_of_rest=float((counts.sum() - counts[c]) / max(sizes.sum() - sizes[c], 1)),
                treated=_treated(run, run.schema.features[j].name),
            )
        )
    return sorted(found, key=lambda test: (1.0 if test.p is None else test.p, -test.counts.sum()))


def by_class(training: "TypedTable | FittedModel") -> list[Cohort]:
    """Return all the training rows, and then those of each class that has any."""
    classes = training.schema.classes
    whole = _of_training(training, "all", np.arange(len(classes)))
    present = np.flatnonzero(whole.class_rows)
    return [whole, *(_of_training(training, classes[c], np.array([c])) for c in present)]


def side_by_side(
    training: "TypedTable | FittedModel", testing: "AlignedRows", rows: Ints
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


def _treated(run: RunInfo, name: str) -> str:
    if name in run.settings.gap_as_value:
        return "value"
    declared = run.settings.declared
    if run.settings.gamma is not None and not (declared.training or declared.testing):
        return "non-MAR"
    if name in declared.training:
        return "non-MAR" if name in declared.testing else "non-MAR in training"
    return "non-MAR in testing" if name in declared.testing else "MAR"


def _of_training(training: "TypedTable | FittedModel", name: str, classes: Ints) -> Cohort:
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
