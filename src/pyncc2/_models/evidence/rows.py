"""The training rows in cells, and sums over them that leave a row or its group out.

Arrays here and in the modules that build on this one have the classes first and the rows last.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pyncc2._arrays import MISSING, Bools, Floats, Ints
from pyncc2._models.evidence.cells import Cells
from pyncc2._models.evidence.model import log_prior_of

_GROUP_FOLDS = 10


class Estimate(NamedTuple):
    """Tables that will share one weight."""

    tables: dict[tuple[int, ...], Floats]
    """By the features that they span: the classes, and then an axis for each feature."""
    left_out: Floats
    """What their sum would give each scored row, had it been learnt without that row."""


class Rows(NamedTuple):
    """Tables count all the rows. The first ``n_scored`` also judge and weigh the tables."""

    cells: Sequence[Cells]
    located: Ints
    """Features by rows."""
    labels: Ints
    log_prior: Floats
    folds: Ints | None
    """Rows of one fold are left out together. None if each is left out alone."""
    n_scored: int
    cell_rows: Sequence[Ints]
    """For each feature, the number of rows in each of its cells."""

    @property
    def own(self) -> Bools:
        """Classes by rows: whether the row has the class."""
        own: Bools = np.arange(len(self.log_prior))[:, None] == self.labels
        return own

    def scored(self) -> "Rows":
        """Return the scored rows alone. ``cell_rows`` still counts all."""
        first = slice(self.n_scored)
        folds = None if self.folds is None else self.folds[first]
        return self._replace(located=self.located[:, first], labels=self.labels[first], folds=folds)

    def class_sums(self, values: Floats | Bools) -> tuple[Floats, Floats]:
        """Sum each class's values, given as terms by rows.

        Return the sums, classes by terms by 1, and those without each scored row.
        """
        n_terms, n_classes = len(values), len(self.log_prior)
        folds = np.zeros_like(self.labels) if self.folds is None else self.folds
        n_folds = int(folds.max(initial=0)) + 1
        places = (self.labels * n_terms + np.arange(n_terms)[:, None]) * n_folds + folds
        by_fold = np.bincount(places.ravel(), values.ravel(), n_classes * n_terms * n_folds)
        by_fold = by_fold.reshape(n_classes, n_terms, n_folds)
        sums = by_fold.sum(axis=2, keepdims=True, dtype=float)
        if self.folds is None:
            return sums, sums - self.scored().own[:, None] * values[:, : self.n_scored]
        return sums, sums - by_fold[:, :, folds[: self.n_scored]]


def arrange(
    cells: Sequence[Cells],
    located: Ints,
    labels: Ints,
    *,
    n_classes: int,
    groups: Ints | None,
    most_scored: int,
) -> Rows:
    """Return the rows, with those to score first: all, or an even share of each class."""
    log_prior = log_prior_of(np.bincount(labels, minlength=n_classes))
    folds = None
    if groups is not None:
        distinct, number = np.unique(groups, return_inverse=True)
        if 1 < len(distinct) < len(groups):
            folds = number % _GROUP_FOLDS
    n_scored = min(len(labels), most_scored)
    if n_scored < len(labels):
        spaced = np.arange(n_scored) * len(labels) // n_scored
        by_class = np.argsort(labels, kind="stable")
        order = np.concatenate([by_class[spaced], np.delete(by_class, spaced)])
        located, labels = located[:, order], labels[order]
        folds = None if folds is None else folds[order]
    cell_rows = [
        np.bincount(at[at != MISSING], minlength=own.size)
        for own, at in zip(cells, located, strict=True)
    ]
    return Rows(cells, located, labels, log_prior, folds, n_scored, cell_rows)
