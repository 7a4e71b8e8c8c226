"""Cuts and counts for many training sets drawn from one sample.

Each column is sorted once, and its rows are merged into *cells* of one value and class. A
training set's cells are the sample's, less the rows that it leaves out.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pyncc2._arrays import (
    CACHE_CELLS,
    MISSING,
    Bools,
    Floats,
    Ints,
    Values,
    blocks,
    keep_freed_memory,
)
from pyncc2._induction.counts import Counts, Rows, count_table, gap_valued_codes, gap_valued_table
from pyncc2._induction.splits import Members, Splits
from pyncc2._models.discretize import Entries, find_cuts, n_log_n
from pyncc2._models.sample import Sample

_ENTRIES_AT_ONCE = CACHE_CELLS // 2


class Induction(NamedTuple):
    """What was learnt for each experiment, and the rows that each must classify."""

    cuts: list[Floats]
    """For each feature, the cuts of all experiments end to end; none if it is nominal."""
    counts: Counts
    rows: Rows


class _Cells(NamedTuple):
    """One column's cells. Those with a value come first if it is numeric, last if nominal."""

    of_row: Ints
    weight: Ints
    label: Ints
    value: Floats
    """The value of each cell that has one; empty for a nominal column."""


class _Feature(NamedTuple):
    """One feature, learnt for each experiment."""

    cuts: Floats
    sizes: Ints
    table: Ints
    codes: Values

    def with_gap_as_value(self) -> "_Feature":
        table, codes = gap_valued_table(self.table), gap_valued_codes(self.codes)
        return _Feature(self.cuts, self.sizes + 1, table, codes)


class Inducer:
    """Learns from any subsets of one sample's rows.

    The gap of a feature that ``gap_valued`` marks is its value 0. Its cuts stay as they were, so
    it has two values more than cuts.
    """

    def __init__(self, sample: Sample, gap_valued: Bools | None = None) -> None:
        keep_freed_memory()
        self.sample = sample
        self._gap_valued = [] if gap_valued is None else np.flatnonzero(gap_valued).tolist()
        self._table = n_log_n(len(sample.labels))
        self._cells = [
            _numeric_cells(column, sample) if size is None else _nominal_cells(column, size, sample)
            for column, size in zip(sample.columns, sample.sizes, strict=True)
        ]

    def induce(self, splits: Splits) -> Induction:
        """Discretize and count each experiment's training rows, and encode its scored rows."""
        sample = self.sample
        learnt = {
            j: self._nominal(j, size, splits)
            for j, size in enumerate(sample.sizes)
            if size is not None
        }
        for group in self._numeric_groups(splits.n_experiments):
            learnt.update(zip(group, self._numeric(group, splits), strict=True))
        for j in self._gap_valued:
            learnt[j] = learnt[j].with_gap_as_value()
        features = [learnt[j] for j in range(len(learnt))]
        everyone = np.bincount(sample.labels, minlength=sample.n_classes)
        classes = _remaining(everyone, sample.labels, splits)
        sizes = np.array([f.sizes for f in features], np.intp).reshape(-1, len(classes)).T
        counts = Counts.of(classes, [f.table for f in features], sizes)
        rows = counts.rows(splits.scored.experiment, [f.codes for f in features])
        return Induction([f.cuts for f in features], counts, rows)

    def _nominal(self, j: int, size: int, splits: Splits) -> _Feature:
        cells = self._cells[j]
        table = _remaining(cells.weight, cells.of_row, splits).reshape(
            splits.n_experiments, size + 1, -1
        )
        codes = self.sample.columns[j].take(splits.scored.row)
        return _Feature(np.empty(0), np.full(splits.n_experiments, size), table, codes)

    def _numeric_groups(self, n_experiments: int) -> Iterator[list[int]]:
        """Group the numeric features so that small ones share a call of the discretizer."""
        group: list[int] = []
        entries = 0
        for j, size in enumerate(self.sample.sizes):
            if size is None:
                group.append(j)
                entries += n_experiments * len(self._cells[j].weight)
            if entries >= _ENTRIES_AT_ONCE:
                yield group
                group, entries = [], 0
        if group:
            yield group

    def _numeric(self, group: list[int], splits: Splits) -> Iterator[_Feature]:
        columns = [self._cells[j] for j in group]
        weights = [_remaining(cells.weight, cells.of_row, splits) for cells in columns]
        problem, cuts = self._cuts(columns, weights)
        experiment, feature = np.divmod(problem, len(group))
        for place, (cells, weight) in enumerate(zip(columns, weights, strict=True)):
            own = feature == place
            yield self._binned(cells, weight, experiment[own], cuts[own], splits.scored)

    def _cuts(self, columns: list[_Cells], weights: list[Ints]) -> tuple[Ints, Floats]:
        """Cut some features in every experiment. Problems count by experiment, then feature."""
        lengths = [len(cells.value) for cells in columns]
        feature = np.repeat(np.arange(len(columns)), lengths)
        value = np.concatenate([cells.value for cells in columns])
        label = np.concatenate([cells.label[: len(cells.value)] for cells in columns])
        weight = np.concatenate([w[:, :n] for w, n in zip(weights, lengths, strict=True)], axis=1)
        found = []
        for part in blocks(len(weight), len(value), 2 * _ENTRIES_AT_ONCE):
            present = weight[part] > 0
            problem = np.arange(part.start, part.stop)[:, None] * len(columns) + feature
            entries = Entries(
                problem[present],
                np.broadcast_to(value, present.shape)[present],
                np.broadcast_to(label, present.shape)[present],
                weight[part][present],
            )
            found.append(find_cuts(entries, self.sample.n_classes, self._table))
        return np.concatenate([f[0] for f in found]), np.concatenate([f[1] for f in found])

    def _binned(
        self, cells: _Cells, weight: Ints, experiment: Ints, cuts: Floats, scored: Members
    ) -> _Feature:
        """Put each cell in its bin, for each experiment's cuts, and count the bins."""
        n_experiments, n_classes = len(weight), self.sample.n_classes
        code: Ints = np.zeros(weight.shape, np.int32)
        code[experiment, np.searchsorted(cells.value, cuts, side="right")] = 1
        code.cumsum(axis=1, out=code)
        code[:, len(cells.value) :] = MISSING
        sizes = np.bincount(experiment, minlength=n_experiments) + 1
        width = int(sizes.max()) + 1
        slot = code + (np.arange(n_experiments) * width - MISSING)[:, None]
        table = np.bincount(
            (slot * n_classes + cells.label).ravel(),
            weight.ravel(),
            n_experiments * width * n_classes,
        )
        codes = code.ravel()[scored.experiment * code.shape[1] + cells.of_row.take(scored.row)]
        return _Feature(cuts, sizes, table.astype(np.intp).reshape(-1, width, n_classes), codes)


def _numeric_cells(column: Floats, sample: Sample) -> _Cells:
    distinct, rank = np.unique(column, return_inverse=True)  # NaNs become one last value
    key, of_row, weight = _distinct(rank * sample.n_classes + sample.labels)
    rank, label = np.divmod(key, sample.n_classes)
    value = distinct[rank]
    return _Cells(
        of_row.astype(np.int32),
        weight.astype(np.int32),
        label.astype(np.min_scalar_type(-sample.n_classes)),
        value[~np.isnan(value)],
    )


def _distinct(keys: Ints) -> tuple[Ints, Ints, Ints]:
    """Return the distinct keys, each key's place among them, and their counts."""
    if keys.max() > 8 * len(keys):
        return np.unique(keys, return_inverse=True, return_counts=True)
    counts = np.bincount(keys)  # counting beats a second sort
    present = counts > 0
    return np.flatnonzero(present), present.cumsum()[keys] - 1, counts[present]


def _nominal_cells(column: Ints, size: int, sample: Sample) -> _Cells:
    of_row = ((column.astype(np.intp) - MISSING) * sample.n_classes + sample.labels).astype(
        np.int32
    )
    weight = count_table(column, sample.labels, size, sample.n_classes).ravel()
    return _Cells(of_row, weight, np.empty(0, np.intp), np.empty(0))


def _remaining(weight: Ints, cell_of_row: Ints, splits: Splits) -> Ints:
    """Return the rows in each cell, by experiment, once its left-out rows are taken away."""
    experiment, row = splits.left_out
    gone = np.bincount(
        experiment * len(weight) + cell_of_row.take(row),
        minlength=splits.n_experiments * len(weight),
    )
    return weight - gone.reshape(splits.n_experiments, -1)
