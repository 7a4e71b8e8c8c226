"""Kernel-weighted sums in the cells of many terms at once."""

import itertools
from collections.abc import Iterator, Sequence
from math import prod

import numpy as np

from pyncc2._arrays import MISSING, Floats, Ints, blocks
from pyncc2._induction.evidence.cell_rows import Candidate, CellRows, Features
from pyncc2._models.evidence.feature_cells import bandwidth, kernel

_GAP = -(1 << 40)
"""Stands for a gap's cell. It is so low that the row's place is negative whatever else it has."""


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
        others = sums if alone else _other_folds(sums)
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
                    smoothed = near @ flat[:, span].reshape(
                        -1, shape[axis], prod(shape[axis + 1 :])
                    )
                flat[:, span] = smoothed.reshape(len(flat), -1)
        return flat.reshape(-1, self.rows.n_folds, self._n_places)


def _other_folds(sums: Floats) -> Floats:
    others: Floats = sums.sum(axis=1, keepdims=True) - sums
    return others
