"""Kernel-weighted sums in the cells of many terms at once."""

from collections.abc import Iterator
from math import prod

import numpy as np

from pyncc2._arrays import MISSING, Floats, Ints, blocks
from pyncc2._models.evidence.rows import Estimate, Rows

_BATCH_CELLS = 1 << 18


class Axes:
    """Some features as axes of tables over ``arity`` features.

    A numeric feature with n values gets the bandwidth ``width`` * n^(-1 / (4 + arity)), the usual
    rate for a kernel estimate, and ``step`` of its cells are joined.
    """

    def __init__(
        self, rows: Rows, features: list[int], *, arity: int, width: float, step: int = 1
    ) -> None:
        self.rows = rows
        self.sizes = {j: rows.cells[j].merged(step).size for j in features}
        self.located = {j: rows.cells[j].merge(rows.located[j], step) for j in features}
        self.kernels = {}
        for j in features:
            if rows.cells[j].edges is not None:
                n_values = int(rows.cell_rows[j].sum())
                bandwidth = width * n_values ** (-1 / (4 + arity))
                self.kernels[j] = rows.cells[j].merged(step).kernel(bandwidth / step)

    def grids(self, terms: list[tuple[int, ...]]) -> Iterator["Grid"]:
        """Yield the terms, in their order, in batches of bounded memory."""
        if not terms:
            return
        rows = self.rows
        n_cells = max(self.sizes.values()) ** len(terms[0])
        n_folds = 1 if rows.folds is None else int(rows.folds.max()) + 1
        each = len(rows.log_prior) * max(rows.n_scored, n_cells * n_folds) + len(rows.labels)
        for part in blocks(len(terms), each, _BATCH_CELLS):
            yield Grid(self, terms[part])


class Grid:
    """A batch of terms. Their tables are padded to one shape, and laid end to end.

    One more place, after them all, takes the rows that have a gap. Its sums are 0.
    """

    def __init__(self, axes: Axes, terms: list[tuple[int, ...]]) -> None:
        self.axes, self.terms, self.rows = axes, terms, axes.rows
        self.features = list(zip(*terms, strict=True))
        """For each axis, the feature of each term."""
        self.shape = (len(terms), *(max(axes.sizes[j] for j in own) for own in self.features))
        places, seen = np.arange(len(terms))[:, None], np.True_
        for own, size in zip(self.features, self.shape[1:], strict=True):
            located = np.array([axes.located[j] for j in own])
            places, seen = places * size + located, seen & (located != MISSING)
        self.seen = np.asarray(seen)
        """Terms by rows: whether the row has no gap in the term."""
        self._n_places = prod(self.shape) + 1
        self._places = np.where(seen, places, self._n_places - 1)
        self._n_folds = 1
        if self.rows.folds is not None:
            self._n_folds = int(self.rows.folds.max()) + 1
            self._places += self.rows.folds * self._n_places

    def counts(self) -> Floats:
        """Return N(cell, c): classes by folds by places."""
        size = self._n_folds * self._n_places
        places = self._places + self.rows.labels * size
        return self._smooth(np.bincount(places.ravel(), minlength=len(self.rows.log_prior) * size))

    def sums(self, values: Floats) -> Floats:
        """Return the sums of values, classes by rows, as ``counts`` would of ``Rows.own``."""
        places, size = self._places.ravel(), self._n_folds * self._n_places
        repeats = len(self.terms)
        return self._smooth(
            np.array([np.bincount(places, np.tile(own, repeats), size) for own in values])
        )

    def left_out(self, sums: Floats, mine: Floats, classes: Ints | None = None) -> Floats:
        """Return the sums in each scored row's cell, without the row or its fold.

        ``mine`` is what each scored row added to them, classes by rows. The result is classes by
        terms by rows, or, if one of ``classes`` is named for each row, terms by rows.
        """
        scored = slice(self.rows.n_scored)
        if self.rows.folds is not None:
            sums = sums.sum(axis=1, keepdims=True) - sums
        flat, places = sums.reshape(len(sums), -1), self._places[:, scored]
        if classes is None:
            found = flat.take(places, axis=1)
        else:
            found = flat.take(places + classes * flat.shape[1])
        if self.rows.folds is None:
            found -= mine[..., None, :] * self.seen[:, scored]
        return found

    def tables(self, sums: Floats) -> Floats:
        """Return the sums over all folds: classes by terms by an axis for each feature."""
        tables: Floats = sums.sum(axis=1)[:, :-1].reshape(len(sums), *self.shape)
        return tables

    def estimates(self, tables: Floats, left_out: Floats) -> Iterator[Estimate]:
        """Yield each term with its table, rid of the padding."""
        for t, term in enumerate(self.terms):
            unpadded = (slice(None), *(slice(self.axes.sizes[j]) for j in term))
            yield Estimate({term: tables[:, t][unpadded].copy()}, left_out[:, t])

    def _smooth(self, sums: Floats | Ints) -> Floats:
        flat = sums.reshape(-1, self._n_places).astype(float, copy=False)
        tables = flat[:, :-1]
        if any(j in self.axes.kernels for term in self.terms for j in term):
            for own, size in zip(self.features, self.shape[1:], strict=True):
                # Each product smooths the first axis and moves it to the end.
                tables = tables.reshape(len(flat), len(own), size, -1).swapaxes(2, 3)
                tables = tables @ self._kernels(own, size)
            flat[:, :-1] = tables.reshape(len(flat), -1)
        flat[:, -1] = 0
        return flat.reshape(-1, self._n_folds, self._n_places)

    def _kernels(self, features: tuple[int, ...], size: int) -> Floats:
        kernels = np.tile(np.eye(size), (len(features), 1, 1))
        for kernel, j in zip(kernels, features, strict=True):
            if j in self.axes.kernels:
                kernel[: self.axes.sizes[j], : self.axes.sizes[j]] = self.axes.kernels[j]
        return kernels
