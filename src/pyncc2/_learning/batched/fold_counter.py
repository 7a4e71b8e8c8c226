"""Cuts and counts for many training sets drawn from one sample.

The rows of a column that share a value and a class form a *cell*. Columns are worked on in groups,
whose cells are numbered end to end: by column, then by value with the gap first, then by class. We
count the rows in each cell once, and get a training set's counts by subtracting the rows that it
leaves out.
"""

import abc
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from pyncc2._arrays import (
    CACHE_CELLS,
    MISSING,
    Bools,
    Floats,
    Ints,
    Sample,
    keep_freed_memory,
    runs,
)
from pyncc2._learning.batched.counts import Counts, SlotRows
from pyncc2._learning.batched.cuts import find_cuts
from pyncc2._learning.batched.folds import ExperimentRows, Splits
from pyncc2._learning.maths.discretize import midpoints, n_log_n, upper_edges

_GROUP_CELLS = CACHE_CELLS // 2  # a group of numeric columns is closed once it has so many cells
_KEYS_TO_COUNT = 8  # up to so many possible keys for each row, counting them is faster than sorting
_KEYS_TO_TABULATE = 4  # up to so many keys for each cell, a table of them is faster than searching


class FoldCounts(NamedTuple):
    """What was learnt for each experiment, and the rows that each must classify."""

    cuts: list[Floats]
    """For each feature, the cuts of all experiments end to end; none if it is nominal."""
    counts: Counts
    rows: SlotRows


class FoldCounter:
    """Discretizes and counts any training sets drawn from one sample. Each column is sorted once.

    The gap of a feature that ``gap_valued`` marks is its value 0. Its cuts stay as they were, so
    it has two values more than cuts.
    """

    def __init__(self, sample: Sample, gap_valued: Bools | None = None) -> None:
        keep_freed_memory()
        self._labels = sample.labels
        self._gap_valued = np.zeros(len(sample.columns), bool) if gap_valued is None else gap_valued
        self._classes = sample.class_sizes
        self._t = n_log_n(len(sample.labels))
        self._groups = list(_grouped(sample))

    def induce(self, splits: Splits) -> FoldCounts:
        """Discretize and count each experiment's training rows, and encode its scored rows."""
        n_experiments, left_out, scored, training = splits
        listed, n_features = left_out if training is None else training, len(self._gap_valued)
        classes = splits.class_sizes(self._labels, self._classes)
        most_rows = int(classes.sum(axis=1).max())
        t = self._t if most_rows < len(self._t) else n_log_n(most_rows)

        sizes = np.empty((n_experiments, n_features), np.intp)
        slots = np.empty((n_features, len(scored.row)), np.intp)
        cuts: dict[int, Floats] = {}
        slotted_groups = []
        for group in self._groups:
            cells = group.cells_of(listed)
            weight = group.count(cells, n_experiments)
            if training is None:
                np.subtract(group.weight, weight, out=weight)
            slotted_groups.append(slotted := group.slotted(weight, t))
            if scored is not listed:
                cells = group.cells_of(scored)
            slots[group.features] = cells  # they become slots once all widths are known
            sizes[:, group.features] = slotted.sizes
            cuts.update(zip(group.features.tolist(), slotted.cuts, strict=True))

        counts = Counts.empty(classes, sizes + self._gap_valued)
        first_slot = np.arange(n_experiments)[:, None] * len(counts.feature)
        for group, slotted in zip(self._groups, slotted_groups, strict=True):
            column, place = runs(slotted.sizes.max(axis=0) + 1)
            slot = (counts.gap_slot + self._gap_valued)[group.features[column]] + place
            counts.cells[:, slot] = slotted.table
            slot_of_cell = (first_slot + slot).repeat(slotted.cells.ravel())
            slots[group.features] = slot_of_cell.take(slots[group.features])
        rows = SlotRows(scored.experiment, slots)
        return FoldCounts([cuts[j] for j in range(n_features)], counts, rows)


class _SlotCounts(NamedTuple):
    """A group's slots in each experiment. A column has one for its gap, then one for each value."""

    sizes: Ints
    """V_j, by experiment and column."""
    table: Ints
    """Training rows, by experiment, slot and class."""
    cells: Ints
    """The number of cells, by experiment and slot."""
    cuts: list[Floats]
    """For each column, the cuts of all experiments end to end."""


class _ColumnGroup(abc.ABC):
    """Some features, and the cell in which each of the sample's rows falls."""

    def __init__(self, features: Sequence[int], cell_of_row: Ints, n_cells: int) -> None:
        self.features = np.array(features, np.intp)
        self._cell_of_row = cell_of_row
        self.weight = np.bincount(cell_of_row.ravel(), minlength=n_cells)

    def cells_of(self, listed: ExperimentRows) -> Ints:
        """Return the rows' cells, by column and row. Each experiment's follow the last one's."""
        return self._cell_of_row.take(listed.row, axis=1) + listed.experiment * len(self.weight)

    def count(self, cells: Ints, n_experiments: int) -> Ints:
        """Count some ``cells_of``, by experiment and cell."""
        weight = np.bincount(cells.ravel(), minlength=n_experiments * len(self.weight))
        return weight.reshape(n_experiments, -1)

    @abc.abstractmethod
    def slotted(self, weight: Ints, t: Floats) -> _SlotCounts:
        """Learn from the rows in each experiment's cells. ``t`` is ``n_log_n`` of the most rows."""


def _grouped(sample: Sample) -> Iterator[_ColumnGroup]:
    """Group the features, so that small ones share each call of NumPy."""
    if nominal := [j for j, size in enumerate(sample.sizes) if size is not None]:
        yield _Nominal(nominal, sample)
    group: dict[int, _Sorted] = {}
    n_cells = 0
    for j, size in enumerate(sample.sizes):
        if size is None:
            group[j] = _Sorted.of(sample.columns[j], sample)
            n_cells += len(group[j].label)
        if group and (n_cells >= _GROUP_CELLS or j == len(sample.sizes) - 1):
            yield _Numeric(group, sample.n_classes)
            group, n_cells = {}, 0


class _Nominal(_ColumnGroup):
    """Nominal columns. Every declared value has a cell for every class."""

    def __init__(self, features: list[int], sample: Sample) -> None:
        self._sizes = np.array([sample.sizes[j] for j in features], np.intp)
        self._n_classes = sample.n_classes
        slots = self._sizes + 1
        cell_of_row = np.array([sample.columns[j] for j in features], np.int32)
        cell_of_row += (slots.cumsum() - slots - MISSING)[:, None]
        cell_of_row *= sample.n_classes
        cell_of_row += sample.labels
        super().__init__(features, cell_of_row, int(slots.sum()) * sample.n_classes)

    def slotted(self, weight: Ints, t: Floats) -> _SlotCounts:
        table = weight.reshape(len(weight), -1, self._n_classes)
        return _SlotCounts(
            sizes=np.tile(self._sizes, (len(weight), 1)),
            table=table,
            cells=np.full(table.shape[:2], self._n_classes),
            cuts=[np.empty(0)] * len(self._sizes),
        )


class _Sorted(NamedTuple):
    """One numeric column. It has a cell only where it has rows."""

    values: Floats
    """NaN for the gap, then the distinct values in order."""
    rank: Ints
    """Each cell's place in ``values``."""
    label: Ints
    cell_of_row: Ints

    @classmethod
    def of(cls, column: Floats, sample: Sample) -> "_Sorted":
        present = ~np.isnan(column)
        distinct, inverse = np.unique(column[present], return_inverse=True)
        key = sample.labels.astype(np.intp)
        key[present] += (inverse + 1) * sample.n_classes
        if key.max() > _KEYS_TO_COUNT * len(key):
            keys, cell_of_row = np.unique(key, return_inverse=True)
        else:
            occurs = np.bincount(key) > 0
            keys, cell_of_row = np.flatnonzero(occurs), occurs.cumsum()[key] - 1
        return cls(np.append(np.nan, distinct), *np.divmod(keys, sample.n_classes), cell_of_row)


class _Numeric(_ColumnGroup):
    """Numeric columns, whose sorted values are laid end to end.

    Position i lies just before the i-th of those values, and the last position after them all.
    """

    def __init__(self, group: dict[int, _Sorted], n_classes: int) -> None:
        columns = group.values()
        self._n_classes = n_classes
        self._values = np.concatenate([*(column.values for column in columns), [np.nan]])
        self._gap = np.flatnonzero(np.isnan(self._values))
        self._position = np.concatenate(
            [column.rank + gap for column, gap in zip(columns, self._gap, strict=False)],
            dtype=np.int32,
        )
        self._label = np.concatenate([column.label for column in columns], dtype=np.int16)
        self._by_class = np.argsort(self._label, kind="stable").astype(np.int32)
        n_cells = np.array([len(column.label) for column in columns])
        cell_of_row = np.array([column.cell_of_row for column in columns], np.int32)
        cell_of_row += (n_cells.cumsum() - n_cells)[:, None]
        super().__init__(list(group), cell_of_row, len(self._label))

    def slotted(self, weight: Ints, t: Floats) -> _SlotCounts:
        n_experiments, n_positions = len(weight), len(self._values)
        running = _RunningCounts(self, weight)
        experiment, column, cuts, position = self._cuts(weight, running, t)

        # Slots past a column's last bin begin and end where the next column begins.
        n_columns = len(self.features)
        n_cuts = np.bincount(column * n_experiments + experiment, minlength=n_columns * len(weight))
        sizes = n_cuts.reshape(n_columns, n_experiments).T + 1
        widths = sizes.max(axis=0) + 1
        first_slot = widths.cumsum() - widths
        edges = np.tile(np.append(self._gap[1:].repeat(widths), n_positions - 1), (len(weight), 1))
        edges[:, first_slot], edges[:, first_slot + 1] = self._gap[:-1], self._gap[:-1] + 1
        edges[experiment, first_slot[column] + 2 + runs(n_cuts)[1]] = position

        before = running.before(np.arange(n_experiments).repeat(edges.shape[1]), edges.ravel())
        return _SlotCounts(
            sizes=sizes,
            table=np.diff(before.reshape(-1, *edges.shape)).transpose(1, 2, 0),
            cells=np.diff(np.searchsorted(self._position, edges.astype(np.int32))),
            cuts=np.split(cuts, (sizes - 1).sum(axis=0).cumsum()[:-1]),
        )

    def _cuts(
        self, weight: Ints, running: "_RunningCounts", t: Floats
    ) -> tuple[Ints, Ints, Floats, Ints]:
        """Return each cut's experiment, column, value and position, sorted by column."""
        n_positions, has_rows = len(self._values), weight > 0
        first = np.arange(len(weight))[:, None] * n_positions
        occupied = (first + self._position)[has_rows]
        start, end = (first + self._gap[:-1] + 1).ravel(), (first + self._gap[1:]).ravel()
        is_place = np.zeros(len(weight) * n_positions, bool)
        is_place[start] = is_place[end] = True
        labels = np.broadcast_to(self._label, weight.shape)[has_rows]
        is_place[occupied[1:].compress(_is_candidate(occupied, labels))] = True
        places = np.flatnonzero(is_place)

        def rows_before(index: Ints) -> Ints:
            place = places.take(index)
            experiment = place // n_positions
            return running.before(experiment, place - experiment * n_positions)

        start, end = np.searchsorted(places, [start, end])
        above = places[find_cuts(rows_before, start, end, self._n_classes, t)]
        column = np.searchsorted(self._gap, above % n_positions) - 1
        order = np.argsort(column, kind="stable")
        above, column = above[order], column[order]
        experiment, high = np.divmod(above, n_positions)
        low = occupied[np.searchsorted(occupied, above) - 1] % n_positions
        cuts = midpoints(self._values[low], self._values[high])
        # Values that only left-out rows have can lie between the two, on either side of the cut.
        cut, step = runs(high - low)
        is_lower = (step == 0) | (self._values[low[cut] + step] <= upper_edges(cuts)[cut])
        lower = np.bincount(cut, is_lower, len(cuts))
        return experiment, column, cuts, low + lower.astype(np.intp)


def _is_candidate(value: Ints, label: Ints) -> Bools:
    """Mark the steps from one cell to the next at which the best cut can lie.

    Such a step goes to a new value, and the two values don't both belong to one and the same class.
    """
    opens = np.concatenate([[True], value[1:] != value[:-1], [True]])
    pure = opens[:-1] & opens[1:]
    marks: Bools = opens[1:-1] & ~(pure[:-1] & pure[1:] & (label[:-1] == label[1:]))
    return marks


class _RunningCounts:
    """A running sum over the cells, class by class.

    The difference of its values at two positions is the number of rows that lie between them.
    """

    def __init__(self, columns: _Numeric, weight: Ints) -> None:
        order, n_positions = columns._by_class, len(columns._values)
        self._n_cells = weight.shape[1]
        self._sums = np.zeros(weight.size + 1, np.intp)
        weight.take(order, axis=1).cumsum(out=self._sums[1:])
        self._first_key = np.arange(columns._n_classes)[:, None] * n_positions
        self._keys = (self._first_key.take(columns._label) + columns._position).take(order)
        self._cells_before = None
        if (n_keys := columns._n_classes * n_positions) <= _KEYS_TO_TABULATE * weight.size:
            counts = np.bincount(self._keys + 1, minlength=n_keys)
            self._cells_before = counts.cumsum().reshape(-1, n_positions)

    def before(self, experiment: Ints, position: Ints) -> Ints:
        """Return the running sums at some positions, with the class first."""
        if self._cells_before is None:
            cell = np.searchsorted(self._keys, self._first_key + position)
        else:
            cell = self._cells_before.take(position, axis=1)
        cell += experiment * self._n_cells
        return self._sums.take(cell)
