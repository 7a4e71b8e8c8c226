"""The counts that NBC and NCC2 need, for a stack of experiments at once.

Both classifiers score a row by adding one table entry for each feature: that at the row's slot.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from pyncc2._arrays import MISSING, Bools, Floats, Ints, Values, blocks


class SlotRows(NamedTuple):
    """Rows to classify, each by the model of one experiment."""

    experiment: Ints
    slots: Ints
    """Features by rows. The slots of all experiments are numbered end to end."""

    def take(self, index: Ints | slice) -> "SlotRows":
        """Return some of the rows."""
        slots = self.slots[:, index] if isinstance(index, slice) else self.slots.take(index, axis=1)
        return SlotRows(self.experiment[index], slots)

    def total(self, table: Floats) -> Floats:
        """Sum ``table[experiment, slot]`` over each row's slots; the result is rows by columns."""
        flat = table.reshape(-1, table.shape[-1])
        sums = np.empty((len(self.experiment), flat.shape[1]))
        for part in blocks(len(sums), len(self.slots) * flat.shape[1]):
            flat.take(self.slots[:, part], axis=0).sum(axis=0, out=sums[part])
        return sums

    def total_of(self, table: Floats, column: Ints) -> Floats:
        """Return one column of the ``total`` for each row."""
        sums = np.empty(len(column))
        for part in blocks(len(sums), len(self.slots)):
            cell = self.slots[:, part] * table.shape[-1] + column[part]
            table.take(cell).sum(axis=0, out=sums[part])
        return sums


class Counts(NamedTuple):
    """The training rows of each experiment, counted by class and by slot."""

    classes: Ints
    """n(c), by experiment and class."""
    cells: Ints
    """By experiment, slot and class: m_j(c) in a gap's slot, and n_j(v, c) in a value's."""
    gap_slot: Ints
    """Each feature's first slot."""
    feature: Ints
    """Each slot's feature."""
    sizes: Ints
    """V_j, by experiment and feature. A feature's slots past V_j are empty."""
    used: Bools
    """By experiment and feature: whether it has two or more values, and is selected."""

    @classmethod
    def empty(cls, classes: Ints, sizes: Ints) -> "Counts":
        """Make room for the counts of features with these numbers of values."""
        widths = sizes.max(axis=0) + 1
        feature = np.arange(len(widths)).repeat(widths)
        cells = np.zeros((len(classes), len(feature), classes.shape[1]), np.intp)
        return cls(classes, cells, widths.cumsum() - widths, feature, sizes, sizes > 1)

    def twice(self) -> "Counts":
        """Return a stack that holds every experiment, and then every one again."""
        return self._replace(
            classes=np.tile(self.classes, (2, 1)),
            cells=np.tile(self.cells, (2, 1, 1)),
            sizes=np.tile(self.sizes, (2, 1)),
            used=np.tile(self.used, (2, 1)),
        )

    def with_spare_slot(self) -> "Counts":
        """Add a last slot that holds no value of any feature, and so enters no product."""
        return self._replace(
            cells=np.pad(self.cells, [(0, 0), (0, len(self.feature[-1:])), (0, 0)]),
            feature=np.append(self.feature, self.feature[-1:]),
        )

    def observed(self) -> Ints:
        """Return o_j(c), by experiment, feature and class."""
        return self.classes[:, None] - self.cells[:, self.gap_slot]

    def has_gaps(self) -> Bools:
        """Mark, by experiment, the features that some training row lacks."""
        return np.asarray(self.cells[:, self.gap_slot].any(axis=2))

    def by_slot(self, table: Values) -> Values:
        """Turn a table by experiment and feature into one by experiment, slot and class."""
        return np.atleast_3d(table.take(self.feature, axis=1))

    def value_slots(self) -> Bools:
        """Mark, by experiment, the slots that hold a value of a feature in use."""
        place = np.arange(len(self.feature)) - self.gap_slot[self.feature]
        return (place > 0) & (place <= self.sizes[:, self.feature]) & self.used[:, self.feature]

    def unused_with_gaps(self) -> Bools:
        """Mark, by experiment, the features that have gaps and several values, but are not used."""
        marks: Bools = self.has_gaps() & (self.sizes > 1) & ~self.used
        return marks

    def banded(
        self, rows: SlotRows, bands: Mapping[tuple[int, int], tuple[Ints, Ints]]
    ) -> tuple["Counts", SlotRows]:
        """Give some unused features other values, and return the new counts and rows.

        ``bands`` has, by experiment and feature, its new table and the codes of that experiment's
        rows. The features stay unused, so only what gaps may hide is changed.
        """
        if not bands:
            return self, rows
        sizes = self.sizes.copy()
        for (e, j), (table, _) in bands.items():
            sizes[e, j] = len(table) - 1
        wider = Counts.empty(self.classes, sizes)._replace(used=self.used)
        moves = wider.gap_slot - self.gap_slot
        wider.cells[:, np.arange(len(self.feature)) + moves[self.feature]] = self.cells
        slots = rows.slots + moves[:, None]
        slots += rows.experiment * (len(wider.feature) - len(self.feature))
        ends = np.searchsorted(rows.experiment, np.arange(len(sizes) + 1))
        for (e, j), (table, codes) in bands.items():
            first = wider.gap_slot[j]
            wider.cells[e, first : first + len(table)] = table
            slots[j, ends[e] : ends[e + 1]] = e * len(wider.feature) + first + codes - MISSING
        return wider, SlotRows(rows.experiment, slots)

    def rows(self, experiment: Ints, codes: Sequence[Values]) -> SlotRows:
        """Turn each feature's codes into slots."""
        slots = np.empty((len(codes), len(experiment)), np.intp)
        first_value = experiment * self.cells.shape[1] - MISSING
        for j, column in enumerate(codes):
            np.add(first_value, column, out=slots[j])
        slots += self.gap_slot[:, None]
        return SlotRows(experiment, slots)


class InnerFold(NamedTuple):
    """One inner fold of every outer experiment, with its own cuts and counts. Tuning uses it."""

    counts: Counts
    rows: SlotRows
    truth: Ints


def count_table(codes: Ints, labels: Ints, size: int, n_classes: int) -> Ints:
    """Count one feature's rows by slot and class.

    >>> count_table(np.array([0, 0, MISSING]), np.array([0, 1, 1]), 2, 2).tolist()
    [[0, 1], [1, 1], [0, 0]]
    """
    cell = (codes.astype(np.intp) - MISSING) * n_classes + labels
    return np.bincount(cell, minlength=(size + 1) * n_classes).reshape(size + 1, n_classes)
