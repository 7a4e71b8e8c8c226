"""The bands by which a classifier without bins of its own allows for what gaps may hide."""

from typing import NamedTuple

import numpy as np

from pyncc2._arrays import MISSING, Floats, Ints, Values
from pyncc2._induction.counts import count_table
from pyncc2._models.discretize import bins, midpoints
from pyncc2._models.sample import Sample

_BANDS = 6  # with thirds, ranges too often miss what gaps among the farthest values hide


class Banding(NamedTuple):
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
    def of(cls, sample: Sample, feature: int) -> "Banding":
        """Band labels by value, and numbers by sixths, or by value if there are at most six."""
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

    @classmethod
    def of_labels(cls, counts: Ints) -> "Banding":
        """Return a nominal feature's bands, from NBC's table of it."""
        return cls(counts, np.arange(len(counts) - 1))

    @classmethod
    def unknown(cls, counts: Ints) -> "Banding":
        """Stand in for a number's bands, given only NBC's table of it. Every value has p = 0."""
        return cls(np.array([counts[0], counts[1:].sum(axis=0)]), np.empty(0), np.empty(0))

    def locate(self, column: Values) -> Ints:
        """Return each value's band, ``MISSING`` for a gap, or one more for a number in none."""
        if self.edges is None:
            return column
        bands = bins(self.edges, column)
        beyond = (column < self.low) | (column > self.high) | (len(self.values) == 0)
        return np.where(beyond & (bands != MISSING), len(self.values), bands)
