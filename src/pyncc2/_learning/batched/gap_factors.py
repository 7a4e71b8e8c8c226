"""The factors of ``gamma.py`` as tables over slots, in which rows look them up."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pyncc2._arrays import Bools, Floats, Ints, blocks, distinct_values, sum_in_order
from pyncc2._learning.batched.counts import Counts, SlotRows
from pyncc2._learning.maths import gamma as formulas
from pyncc2._learning.maths.nbc_and_ncc2 import log_likelihood


class OwnGaps(NamedTuple):
    """The gaps in the rows to classify, for features that have the same number of values."""

    slots: Ints
    """In rising order."""
    q: Floats
    """q(v | c), by slot, class and value."""
    f: Floats
    """The share of training gaps, by slot and class. It is 0 unless they are in doubt."""
    rates: Floats
    """The feature's ``gap_rates``, by slot and class."""
    floor: Floats | None = None
    """By slot and two classes, the log factor of the worst single value. It acts without gamma."""


class GapShares(NamedTuple):
    """The shares from which ``at`` finds the factors for any gamma.

    f is the share of a class's training rows that lack the slot's feature, or 0 if those gaps are
    not in doubt. p is the slot's share of the class's rows that have the feature.
    """

    f: Floats
    """By slot and class, as p is. The slots of all experiments are numbered end to end."""
    p: Floats
    own_gaps: Sequence[OwnGaps]

    @classmethod
    def of_counts(
        cls, counts: Counts, rows: SlotRows, training: Bools, testing: Bools
    ) -> "GapShares":
        """Return NBC's and NCC2's shares for some rows, with the marked features in doubt.

        Training gaps may hide why a feature is worth using, so one that has any is weighed even
        if it is not used. A number without cuts needs bands for that: see ``Counts.banded``.
        """
        counts = counts._replace(used=counts.used | counts.unused_with_gaps())
        n_classes, observed = counts.classes.shape[1], counts.observed()
        cells = counts.cells.reshape(-1, n_classes)
        gaps = counts.cells[:, counts.gap_slot] * training[..., None]
        gap_shares = gaps / np.maximum(counts.classes, 1)[:, None]
        f = counts.by_slot(gap_shares)
        f *= counts.value_slots()[:, :, None]
        n_bands = counts.by_slot(np.maximum(counts.sizes, 1))
        p = formulas.band_share(counts.cells, counts.by_slot(observed), n_bands).clip(max=1)

        slots = np.arange(len(f))[:, None] * len(counts.feature) + counts.gap_slot
        asked = np.bincount(rows.slots.ravel(), minlength=len(cells))[slots] > 0
        sizes = counts.sizes * (counts.used & testing & asked)
        own_gaps = []
        for size in distinct_values(sizes[sizes > 0]):
            alike = sizes == size
            values = cells[slots[alike][:, None] + 1 + np.arange(size)].swapaxes(1, 2)
            q = np.exp(log_likelihood(values, observed[alike][:, :, None], size))
            n_gaps = cells[slots[alike]]
            rates = formulas.gap_rates(n_gaps, n_gaps + observed[alike])
            own_gaps.append(OwnGaps(slots[alike], q, gap_shares[alike], rates))
        return cls(f.reshape(cells.shape), p.reshape(cells.shape), own_gaps)

    def take(self, slots: Ints) -> "GapShares":
        """Return some slots, which may repeat, numbered anew."""
        own_gaps = []
        for gaps in self.own_gaps:
            places = np.flatnonzero(np.isin(slots, gaps.slots))
            old = np.searchsorted(gaps.slots, slots[places])
            own_gaps.append(OwnGaps(places, gaps.q[old], gaps.f[old], gaps.rates[old]))
        return GapShares(self.f[slots], self.p[slots], own_gaps)

    def at(self, gamma: Floats | float | None) -> "GapFactors":
        """Return the factors at one gamma, or at one for each slot. None is no limit at all."""
        n_slots, n_classes = self.f.shape
        by_slot = np.broadcast_to(np.inf if gamma is None else gamma, n_slots)
        doubted = np.flatnonzero(self.f.any(axis=1))
        log_low, log_high = np.zeros((2, n_slots, n_classes))
        limits = formulas.share_limits(self.f[doubted], self.p[doubted], by_slot[doubted, None])
        log_low[doubted], log_high[doubted] = np.log(limits)

        tables = [np.zeros((1, n_classes, n_classes))]
        for slots, q, f, rates, floor in self.own_gaps:
            for part in blocks(len(q), n_classes * q[0:1].size):
                gammas, chances = by_slot[slots[part]], q[part].T.copy()
                by_value = formulas.own_gap_factors(chances, f[part].T, gammas).transpose(2, 0, 1)
                by_class = formulas.class_gap_factor(rates[part], gammas[:, None])
                table = np.log(np.minimum(by_class, by_value))
                if gamma is None and floor is not None:
                    table = np.minimum(table, floor[part])
                tables.append(table)
        gap_slots = np.concatenate([np.empty(0, np.intp), *(gaps.slots for gaps in self.own_gaps)])
        own_gap = np.zeros(n_slots, np.intp)
        own_gap[gap_slots] = 1 + np.arange(len(gap_slots))
        return GapFactors(log_low, log_high, own_gap, np.concatenate(tables))


class GapFactors(NamedTuple):
    """The logs of the factors at some gamma."""

    log_low: Floats
    """By slot and class, as ``log_high`` is."""
    log_high: Floats
    own_gap: Ints
    """Each slot's place in ``of_own_gaps``. Place 0 is for the slots that are no such gap."""
    of_own_gaps: Floats
    """By place and two classes."""

    @property
    def are_neutral(self) -> bool:
        """Whether no slot has a factor."""
        return len(self.of_own_gaps) == 1 and not (self.log_low.any() or self.log_high.any())

    def pairwise(self, rows: SlotRows) -> Floats:
        """Return ln F(c, d), by row, c and d."""
        logs = rows.total(self.log_low)[:, :, None] - rows.total(self.log_high)[:, None, :]
        row, place = self._own_gaps_of(rows)
        _add_by_row(logs, row, self.of_own_gaps[place])
        classes = np.arange(logs.shape[1])
        logs[:, classes, classes] = 0
        return logs

    def against(self, rows: SlotRows, first: Ints) -> Floats:
        """Return ln F(c, d) for one class c in each row, by row and d."""
        logs = rows.total_of(self.log_low, first)[:, None] - rows.total(self.log_high)
        row, place = self._own_gaps_of(rows)
        _add_by_row(logs, row, self.of_own_gaps[place, first[row]])
        logs[np.arange(len(first)), first] = 0
        return logs

    def of_pairs(self, rows: SlotRows, row: Ints, first: Ints, second: Ints) -> Floats:
        """Return ln F(first, second) in each of some rows."""
        logs = np.empty(len(row))
        for part in blocks(len(row), len(rows.slots)):
            slots, c, d = rows.slots[:, row[part]], first[part], second[part]
            terms = self.log_low[slots, c] - self.log_high[slots, d]
            logs[part] = sum_in_order(terms + self.of_own_gaps[self.own_gap[slots], c, d])
        return logs

    def by_feature(self, rows: SlotRows, first: Ints) -> Floats:
        """Return each feature's part of ``against``, by feature, row and d."""
        logs: Floats = self.of_own_gaps[self.own_gap[rows.slots], first]
        logs += self.log_low[rows.slots, first][:, :, None]
        logs -= self.log_high[rows.slots]
        logs[:, np.arange(len(first)), first] = 0
        return logs

    def _own_gaps_of(self, rows: SlotRows) -> tuple[Ints, Ints]:
        """Return the row and the place of each gap in doubt, sorted by row."""
        row, feature = np.nonzero((self.own_gap > 0).take(rows.slots).T)
        return row, self.own_gap[rows.slots[feature, row]]


def _add_by_row(sums: Floats, row: Ints, terms: Floats) -> None:
    starts = np.flatnonzero(np.diff(row, prepend=-1))
    if len(starts):
        sums[row[starts]] += np.add.reduceat(terms, starts)
