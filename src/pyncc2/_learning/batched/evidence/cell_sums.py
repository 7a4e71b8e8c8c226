"""The training rows in cells, and smoothed sums over them that leave a row or its group out."""

import itertools
from collections.abc import Iterator, Sequence
from math import prod
from typing import NamedTuple

import numpy as np

from pyncc2._arrays import MISSING, Bools, Floats, Ints, blocks
from pyncc2._learning.maths.evidence.model import FeatureCells, bandwidth, kernel
from pyncc2._learning.maths.evidence.tables import class_shares, design_effect

_GROUP_FOLDS = 10  # rows that come in groups are left out in so many folds of whole groups
_SAMPLED_FEATURES = 100  # about so many, evenly spaced, are enough to estimate the design effect
_GAP = -(1 << 40)
"""Stands for a gap's cell. It is so low that the row's place is negative whatever else it has."""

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


class Axes:
    """Features, in rising order, as axes of tables, with ``step`` ranges joined into one."""

    def __init__(self, rows: CellRows, features: list[int], step: int = 1) -> None:
        self.rows, self.features, self.step = rows, features, step
        self.cells = {j: rows.cells[j].merged(step) for j in features}
        self.sizes = np.array([cells.size for cells in self.cells.values()])
        self.located = rows.located[features]
        if step > 1:
            for j, located in zip(features, self.located, strict=True):
                located[:] = rows.cells[j].merge(located, step)
        self.located[self.located == MISSING] = _GAP

    def batches(self, terms: Sequence[Features], width: float) -> Iterator["TermBatch"]:
        """Yield terms of one arity in batches of bounded memory."""
        if not terms:
            return
        rows, arity = self.rows, len(terms[0])
        kernels = {
            j: kernel(cells.size, cells.gap_cell, bandwidth(width, n_values, arity) / self.step)
            for j, cells in self.cells.items()
            if cells.edges is not None and (n_values := int(rows.in_cell[j].sum()))
        }
        n_places = rows.n_folds * max(cells.size for cells in self.cells.values()) ** arity
        each = len(rows.prior) * max(rows.n_scored, n_places) + len(rows.labels)
        for part in blocks(len(terms), each):
            yield TermBatch(self, terms[part], kernels)


class TermBatch:
    """Terms whose cells are laid end to end as places. Place 0 takes the gaps, and sums to 0.

    Sums are classes by folds by places, and tables are classes by places.
    """

    def __init__(self, axes: Axes, terms: Sequence[Features], kernels: dict[int, Floats]) -> None:
        self.rows, self.terms, self._kernels = axes.rows, terms, kernels
        # For each axis, each term's feature as a place among the axes'.
        by_axis = np.array(axes.features).searchsorted(list(zip(*terms, strict=True)))
        sizes = axes.sizes[by_axis]
        self.shapes = sizes.T.tolist()
        self._sizes = list(map(prod, self.shapes))
        starts = list(itertools.accumulate(self._sizes, initial=1))
        self._spans, self._n_places = list(map(slice, starts, starts[1:])), starts[-1]
        first, *others = by_axis
        places = axes.located[first]
        for features, size in zip(others, sizes[1:], strict=True):
            places *= size[:, None]
            places += axes.located[features]
        places += np.array(starts[:-1])[:, None]
        self.seen = places > 0
        """Terms by rows: whether the row has no gap in the term."""
        self._places = np.maximum(places, 0, out=places)
        if self.rows.n_folds > 1:
            self._places += self.rows.folds * self._n_places
        self._size = self.rows.n_folds * self._n_places
        self._by_class = self._places + self.rows.labels * self._size

    def counts(self) -> Floats:
        """Return N(cell, c)."""
        counts = np.bincount(self._by_class.ravel(), minlength=len(self.rows.prior) * self._size)
        return self._smoothed(counts.astype(float))

    def sums(self, values: Floats) -> Floats:
        """Return the sums of values, given as classes by terms (or 1, for all) by rows."""
        places = self._places.ravel()
        values = np.broadcast_to(values, (len(values), *self._places.shape))
        sums = [np.bincount(places, of_class.ravel(), self._size) for of_class in values]
        return self._smoothed(np.array(sums))

    def left_out(self, sums: Floats, added: Floats) -> Floats:
        """Return classes by terms by scored rows: the sums in each row's cell, without the row.

        ``added`` is what each scored row added to them, laid out as for ``sums``.
        """
        scored, alone = slice(self.rows.n_scored), self.rows.n_folds == 1
        others = sums if alone else sums.sum(axis=1, keepdims=True) - sums
        found: Floats = others.reshape(len(sums), -1).take(self._places[:, scored], axis=1)
        if alone:
            found -= added if self.seen.all() else added * self.seen[:, scored]
        return found

    def term_at(self) -> Ints:
        """Return each place's term. That of the gaps' place is 0."""
        return np.array([0, *range(len(self.terms))]).repeat([1, *self._sizes])

    def candidate(self, t: int, tables: Floats, left_out: Floats) -> Candidate:
        """Return one term's part of the tables and of their left-out entries."""
        table = tables[:, self._spans[t]].reshape(-1, *self.shapes[t])
        return Candidate({self.terms[t]: table}, left_out[:, t])

    def _smoothed(self, sums: Floats) -> Floats:
        flat = sums.reshape(-1, self._n_places)
        flat[:, 0] = 0
        for term, shape, span in zip(self.terms, self.shapes, self._spans, strict=True):
            for axis, j in enumerate(term):
                if (near := self._kernels.get(j)) is None:
                    continue
                if axis == len(term) - 1:
                    smoothed = flat[:, span].reshape(-1, shape[axis]) @ near
                else:
                    n_after = prod(shape[axis + 1 :])
                    smoothed = near @ flat[:, span].reshape(-1, shape[axis], n_after)
                flat[:, span] = smoothed.reshape(len(flat), -1)
        return flat.reshape(-1, self.rows.n_folds, self._n_places)


def _design_effect(located: Ints, labels: Ints, groups: Ints) -> float:
    """Estimate the groups' design effect, for the commonest class against the rest."""
    some = located[:: 1 + len(located) // _SAMPLED_FEATURES]
    seen = some != MISSING
    means = (some * seen).sum(axis=1, keepdims=True) / seen.sum(axis=1, keepdims=True).clip(1)
    return design_effect((some - means) * seen, labels == np.bincount(labels).argmax(), groups)
