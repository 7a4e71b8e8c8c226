"""Cuts and counts for many training sets drawn from one sample."""

from typing import NamedTuple

import numpy as np

from pyncc2._arrays import Bools, Floats, keep_freed_memory, runs
from pyncc2._induction.column_groups import grouped
from pyncc2._induction.counts import Counts, Rows
from pyncc2._induction.splits import Members, Splits
from pyncc2._models.discretize import n_log_n
from pyncc2._models.sample import Sample


class Induction(NamedTuple):
    """What was learnt for each experiment, and the rows that each must classify."""

    cuts: list[Floats]
    """For each feature, the cuts of all experiments end to end; none if it is nominal."""
    counts: Counts
    rows: Rows


class Inducer:
    """Discretizes and counts any training sets drawn from one sample. Each column is sorted once.

    The gap of a feature that ``gap_valued`` marks is its value 0. Its cuts stay as they were, so
    it has two values more than cuts.
    """

    def __init__(self, sample: Sample, gap_valued: Bools | None = None) -> None:
        keep_freed_memory()
        self.sample = sample
        self._gap_valued = np.zeros(len(sample.columns), bool) if gap_valued is None else gap_valued
        self._classes = np.bincount(sample.labels, minlength=sample.n_classes)
        self._t = n_log_n(len(sample.labels))
        self._groups = list(grouped(sample))

    def induce(self, splits: Splits) -> Induction:
        """Discretize and count each experiment's training rows, and encode its scored rows."""
        n_experiments, left_out, scored, learnt = splits
        members, n_features = left_out if learnt is None else learnt, len(self._gap_valued)
        classes = splits.class_sizes(self.sample.labels, self._classes)
        most_rows = int(classes.sum(axis=1).max())
        t = self._t if most_rows < len(self._t) else n_log_n(most_rows)

        sizes = np.empty((n_experiments, n_features), np.intp)
        slots = np.empty((n_features, len(scored.row)), np.intp)
        cuts: dict[int, Floats] = {}
        slotted_groups = []
        for group in self._groups:
            cells = group.cells_of(members)
            weight = group.count(cells, n_experiments)
            if learnt is None:
                np.subtract(group.weight, weight, out=weight)
            slotted_groups.append(slotted := group.slotted(weight, t))
            if scored is not members:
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
        rows = Rows(scored.experiment, slots)
        return Induction([cuts[j] for j in range(n_features)], counts, rows)

    def resampled(self, n_experiments: int, drawn: Members, scored: Members) -> Induction:
        """Do the same for experiments that train on the rows ``drawn``, which may repeat."""
        return self.induce(Splits(n_experiments, Splits.whole().left_out, scored, drawn))
