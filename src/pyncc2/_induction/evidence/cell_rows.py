"""The training rows in cells, and sums over them that leave a row or its group out."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pyncc2._arrays import MISSING, Bools, Floats, Ints
from pyncc2._models.evidence.feature_cells import FeatureCells
from pyncc2._models.evidence.tables import class_shares, design_effect

_GROUP_FOLDS = 10  # rows that come in groups are left out in so many folds of whole groups
_SAMPLED_FEATURES = 100  # about so many, evenly spaced, are enough to estimate the design effect

Features = tuple[int, ...]
"""The features that a table spans."""


class Candidate(NamedTuple):
    """Tables that will share one weight."""

    tables: dict[Features, Floats]
    """Each has the classes, and then an axis for each feature."""
    left_out: Floats
    """What their sum would give each scored row, had it been learnt without that row."""


class CellRows(NamedTuple):
    """The training rows, with each value replaced by its cell.

    The tables count all the rows. Only the first ``n_scored`` are used to judge and weigh them.
    """

    cells: Sequence[FeatureCells]
    located: Ints
    """Features by rows."""
    labels: Ints
    prior: Floats
    folds: Ints
    n_folds: int
    """Rows of one fold are left out together. With one fold, each row is left out alone."""
    outcomes: Floats
    """Classes by scored rows: 1 at the row's class."""
    in_cell: Sequence[Ints]
    """For each feature, the number of rows in each of its cells."""
    design_effect: float
    """Groups tell less than their rows would apart, so log likelihoods are divided by this."""

    @property
    def n_scored(self) -> int:
        """The number of scored rows."""
        return len(self.outcomes[0])

    def scored(self) -> "CellRows":
        """Return the scored rows alone. ``in_cell`` still counts all."""
        first = slice(self.n_scored)
        return self._replace(
            located=self.located[:, first], labels=self.labels[first], folds=self.folds[first]
        )

    def class_sums(self, values: Floats | Bools) -> tuple[Floats, Floats]:
        """Sum each class's values, given as terms by rows.

        Return the sums, classes by terms by 1, and those without each scored row.
        """
        n_terms, n_classes, n_folds = len(values), len(self.prior), self.n_folds
        places = (
            self.labels * n_terms * n_folds + self.folds + np.arange(n_terms)[:, None] * n_folds
        )
        by_fold = np.bincount(places.ravel(), values.ravel(), n_classes * n_terms * n_folds)
        by_fold = by_fold.reshape(n_classes, n_terms, n_folds)
        sums = by_fold.sum(axis=2, keepdims=True, dtype=float)
        if n_folds == 1:
            return sums, sums - self.outcomes[:, None] * values[:, : self.n_scored]
        return sums, sums - by_fold[:, :, self.folds[: self.n_scored]]


def arrange(
    cells: Sequence[FeatureCells],
    located: Ints,
    labels: Ints,
    *,
    n_classes: int,
    groups: Ints | None,
    most_scored: int,
) -> CellRows:
    """Return the rows, with those to score first: all, or an even share of each class."""
    folds, effect = np.zeros(len(labels), np.intp), 1.0
    if groups is not None:
        distinct, number = np.unique(groups, return_inverse=True)
        if len(distinct) < len(groups):
            folds, effect = number % _GROUP_FOLDS, _design_effect(located, labels, number)
    n_scored = min(len(labels), most_scored)
    if n_scored < len(labels):
        spaced = np.arange(n_scored) * len(labels) // n_scored
        by_class = np.argsort(labels, kind="stable")
        order = np.concatenate([by_class[spaced], np.delete(by_class, spaced)])
        located, labels, folds = located[:, order], labels[order], folds[order]
    return CellRows(
        cells=cells,
        located=located,
        labels=labels,
        prior=class_shares(np.bincount(labels, minlength=n_classes)),
        folds=folds,
        n_folds=int(folds.max(initial=0)) + 1,
        outcomes=(np.arange(n_classes)[:, None] == labels[:n_scored]).astype(float),
        in_cell=[
            np.bincount(places - MISSING, minlength=feature.size + 1)[1:]
            for feature, places in zip(cells, located, strict=True)
        ],
        design_effect=effect,
    )


def _design_effect(located: Ints, labels: Ints, groups: Ints) -> float:
    """Estimate the groups' design effect, for the commonest class against the rest."""
    some = located[:: 1 + len(located) // _SAMPLED_FEATURES]
    seen = some != MISSING
    means = (some * seen).sum(axis=1, keepdims=True) / seen.sum(axis=1, keepdims=True).clip(1)
    return design_effect((some - means) * seen, labels == np.bincount(labels).argmax(), groups)
