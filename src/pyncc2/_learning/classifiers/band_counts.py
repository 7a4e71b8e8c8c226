"""A feature's training rows in a few broad bands, by which we allow for what its gaps may hide.

NBC and NCC2 use their own bins for that, and need bands only for a number that has no cut. Every
other classifier needs them for each feature in doubt.
"""

from typing import NamedTuple

import numpy as np

from pyncc2._arrays import MISSING, Floats, Ints, Sample, Values
from pyncc2._learning.batched.counts import count_table
from pyncc2._learning.maths.discretize import bins, midpoints

_BANDS = 6
"""A number has at most this many. With three, the ranges too often missed the truth where the
most extreme values were the ones that went unrecorded."""


class BandCounts(NamedTuple):
    """One feature's training rows, by band and class."""

    counts: Ints
    """First the gaps, and then each band."""
    values: Values
    """What stands for each band: a label's code, or the median of its numbers."""
    edges: Floats | None = None
    """None if each label is a band. A number equal to an edge falls below it."""
    low: float = -np.inf
    """The least number observed, as ``high`` is the greatest."""
    high: float = np.inf

    @classmethod
    def of(cls, sample: Sample, feature: int) -> "BandCounts":
        """Count a feature's rows in bands.

        Each label is a band. So is each value of a number that has at most six. Any other number is
        cut into six bands with about equally many rows.
        """
        column, size = sample.columns[feature], sample.sizes[feature]
        if size is not None:
            return cls.of_labels(count_table(column, sample.labels, size, sample.n_classes))
        seen = np.sort(column[~np.isnan(column)])
        if not len(seen):
            return cls.unknown(count_table(bins(seen, column), sample.labels, 1, sample.n_classes))
        distinct = seen[np.append(True, seen[1:] > seen[:-1])]
        below = np.arange(len(distinct) - 1)
        if len(distinct) > _BANDS:
            sixths = seen[(len(seen) - 1) * np.arange(1, _BANDS) // _BANDS]
            below = np.array(sorted(set(distinct[:-2].searchsorted(sixths).tolist())))
        edges = midpoints(distinct[below], distinct[below + 1])
        counts = count_table(bins(edges, column), sample.labels, len(edges) + 1, sample.n_classes)
        sizes = counts[1:].sum(axis=1)
        medians = seen[np.maximum(sizes.cumsum() - sizes // 2 - 1, 0)]
        return cls(counts, medians, edges, float(seen[0]), float(seen[-1]))

    @property
    def has_a_choice(self) -> bool:
        """Whether a gap could hide any of several values. If not, it can't be weighed."""
        return bool(self.counts[1:].any()) and len(self.values) != 1

    @classmethod
    def of_labels(cls, counts: Ints) -> "BandCounts":
        """Return a nominal feature's bands, from NBC's table of it."""
        return cls(counts, np.arange(len(counts) - 1))

    @classmethod
    def unknown(cls, counts: Ints) -> "BandCounts":
        """Return a stand-in for a number whose bands are not known, from NBC's table of it.

        It has no band, so every value counts as one that no training row has.
        """
        return cls(np.array([counts[0], counts[1:].sum(axis=0)]), np.empty(0), np.empty(0))

    def for_naive_bayes(self, column: Floats) -> tuple[Ints, Ints]:
        """Return a number's table, with an empty band for numbers in none, and a column's codes.

        If the bands are unknown they are taken at their worst: each class has one to itself.
        """
        gaps, counts, codes = self.counts[:1], self.counts[1:], self.locate(column)
        if not len(self.values):
            counts = np.diag(counts.sum(axis=0))
            codes = np.where(codes == MISSING, MISSING, len(counts))
        return np.vstack([gaps, counts, 0 * gaps]), codes

    def including(
        self, column: Floats, labels: Ints, old_classes: Ints, n_classes: int
    ) -> "BandCounts":
        """Count more rows in a number's bands. ``old_classes`` are the places of those so far."""
        assert self.edges is not None
        counts = count_table(bins(self.edges, column), labels, len(self.values), n_classes)
        counts[:, old_classes] += self.counts
        low = np.fmin.reduce(column, initial=self.low)
        high = np.fmax.reduce(column, initial=self.high)
        return self._replace(counts=counts, low=float(low), high=float(high))

    def locate(self, column: Values) -> Ints:
        """Return each value's band. A number beyond the training range gets an extra, last one."""
        if self.edges is None:
            return column
        bands = bins(self.edges, column)
        beyond = (column < self.low) | (column > self.high) | (len(self.values) == 0)
        return np.where(beyond & (bands != MISSING), len(self.values), bands)
