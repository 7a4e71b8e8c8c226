"""Telling when new rows are unlike the training rows, as after a change of units.

A difference is named only if it is both large and far beyond chance, so notes are rare on rows
from the same source. Each feature is looked at alone.
"""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from pyncc2._arrays import MISSING, Bools, Floats, Ints, Values
from pyncc2._data.table.table import Schema
from pyncc2._learning.maths.discretize import bins
from pyncc2._words import plural, show

_LARGE = 0.2
"""The least difference between two shares that is named. Among many rows, even a difference too
small to matter is beyond chance."""
_FALSE_ALARMS = 0.005
"""The chance of passing the test by luck, over all of a table's features."""
_ROWS_FOR_A_RANGE = 10
"""With fewer training values, their range is too unsure for ``mostly_far`` to go by."""
_ROWS_TO_TRUST_FAR = 20
"""With this many training values, a majority of far values is named even if luck could give it."""
_FAR_SMALLER = 4
"""Other units scale a measurement, so a value under the least positive one over this is far."""
_LEAST_FACTOR = 1.8
"""Nearly all units differ by more than this factor, as pounds and kilograms do by 2.2. The ages of
two cohorts seldom do."""
_BEYOND_HALF = 1.7
"""In a sign test, the standard errors by which "most" exceeds a half. It takes 3 values of 3, 8 of
10, or 59 of 100."""
_FEWEST_OUTSIDE, _SHARE_OUTSIDE = 2, 0.03
"""The rows of one class may well be unusual, but training has had their like. So this many values,
and this share of them, must also lie outside the training range."""
_NEARLY_WHOLE = 2e-6
"""A limit such as <5 is read as a number just past it, and still counts as a whole number."""
_WIDEST_SPAN = 1e300
"""A wider range gets no profile, since the limits beyond it could overflow."""


class TrainingProfile(NamedTuple):
    """How one numeric feature's training values are spread. Its edges are rounded."""

    edges: Floats
    """About the deciles. A value equal to an edge falls below it."""
    counts: Ints
    low: float
    high: float
    """A value below ``low`` or above ``high`` is far outside the training values."""
    least: float = -math.inf
    most: float = math.inf
    """The training range. If it is not known it is endless, so no value is said to be outside."""
    is_whole: bool = False
    """Whether all the values are known to be whole numbers."""

    @property
    def has_range(self) -> bool:
        """Whether the training range is known."""
        return math.isfinite(self.least)

    def is_far(self, values: Floats) -> Bools:
        """Mark the values that are far outside the training range."""
        return (values < self.low) | (values > self.high)

    def landmarks(self) -> tuple[float, float, float] | None:
        """Return about the first decile, the median and the ninth decile, if there are enough rows.

        Where the values start at zero, the zeros don't count, since zero is the same in every unit.
        """
        counts = self.counts.copy()
        if self.least == 0 == self.edges[0]:
            counts[0] = 0
        if not self.has_range or counts.sum() < _ROWS_FOR_A_RANGE:
            return None
        # Ties and rounding move the edges off the deciles, so we take the nearest that lie outward.
        below, middle, above = np.searchsorted(counts.cumsum() / counts.sum(), [0.15, 0.45, 0.85])
        ends = [self.least, *self.edges.tolist(), self.most]
        return ends[below], ends[middle + 1], ends[above + 1]

    def usual_range(self) -> tuple[float, float]:
        """Return the limits that the median of other rows keeps to, if their unit is the same.

        They take in the first and ninth deciles, and the median over and times ``_LEAST_FACTOR``.
        Where numbers have both signs, the deciles are widened by the distance between them instead.
        """
        if (landmarks := self.landmarks()) is None:
            return self.low, self.high
        first, median, ninth = landmarks
        if first < 0:
            low, high = first - (ninth - first), ninth + (ninth - first)
        else:
            low = min(first, float(f"{median / _LEAST_FACTOR:.3g}"))
            high = max(ninth, float(f"{median * _LEAST_FACTOR:.3g}"))
        return max(low, self.low), min(high, self.high)

    def including(self, column: Floats) -> "TrainingProfile":
        """Take in more training values. The edges stay."""
        if (more := profile_of(column)) is None:
            return self
        return TrainingProfile(
            edges=self.edges,
            counts=self.counts + _binned(self.edges, column)[1:],
            low=min(self.low, more.low),
            high=max(self.high, more.high),
            least=min(self.least, more.least),
            most=max(self.most, more.most),
            is_whole=self.is_whole and more.is_whole,
        )


def profile_of(column: Floats) -> TrainingProfile | None:
    """Return a training column's profile, unless it has no two values."""
    seen = np.sort(column[~np.isnan(column)])
    if not len(seen) or not 0 < (span := float(seen[-1]) - float(seen[0])) < _WIDEST_SPAN:
        return None
    least, most = float(seen[0]), float(seen[-1])
    deciles = seen[(np.arange(1, 10) * len(seen)) // 10].tolist()
    digits = 2 - math.floor(math.log10(deciles[-1] - deciles[0] or span))
    edges = np.unique([round(value, digits) for value in deciles])
    low, high = max(least - span, least / _FAR_SMALLER) if least > 0 else least - span, most + span
    low = float(f"{low:.2g}") if 0 < low < span else round(low, digits)
    is_whole = np.allclose(seen, seen.round(), rtol=_NEARLY_WHOLE, atol=0) and span >= 1
    counts = _binned(edges, column)[1:]
    return TrainingProfile(edges, counts, low, round(high, digits), least, most, is_whole)


class Drift:
    """Counts new rows, block by block, in the cells that the training rows were counted in."""

    def __init__(
        self,
        schema: Schema,
        cuts: Sequence[Floats | None],
        tables: Sequence[Ints],
        profiles: Mapping[int, TrainingProfile],
    ) -> None:
        self._schema, self.profiles = schema, profiles
        self._edges = [profiles[j].edges if j in profiles else c for j, c in enumerate(cuts)]
        self._old = [table.sum(axis=1) for table in tables]  # the gaps first
        for j, profile in profiles.items():
            self._old[j] = np.append(self._old[j][0], profile.counts)
        self._new = [np.zeros_like(counts) for counts in self._old]
        # By feature, the new values that can show a unit, those of them that are past the usual
        # range, those past the training range, and those that are far.
        self._telling: Counter[int] = Counter()
        self._unusual: Counter[int] = Counter()
        self._outside: Counter[int] = Counter()
        self._far: Counter[int] = Counter()
        # The log likelihood ratio that luck passes with the chance _FALSE_ALARMS in any cell.
        self._bar = math.log(2 * max(1, sum(map(len, self._old))) / _FALSE_ALARMS)

    def add(self, columns: Sequence[Values], unknown: Mapping[int, Ints]) -> None:
        """Count more new rows. Unknown labels count as nothing here."""
        for j, (edges, column) in enumerate(zip(self._edges, columns, strict=True)):
            if edges is None:
                self._new[j] += np.bincount(column - MISSING, minlength=len(self._new[j]))
                self._new[j][0] -= len(unknown.get(j, ()))
            else:
                self._new[j] += _binned(edges, column)
        for j, profile in self.profiles.items():
            values = columns[j][~np.isnan(columns[j])]
            values = values[values != 0] if profile.least == 0 else values
            (low, high), far = profile.usual_range(), profile.is_far(values)
            # Nothing lies under a range that starts at 0, so there the usual range has to serve.
            is_outside = far | (values < (profile.least or low)) | (values > profile.most)
            self._telling[j] += len(values)
            self._unusual[j] += int(((values < low) | (values > high)).sum())
            self._outside[j] += int(is_outside.sum())
            self._far[j] += int(far.sum())

    def filled(self, j: int) -> int:
        """Count a feature's new values that are neither missing nor unknown."""
        return int(self._new[j][1:].sum())

    def values_seen(self, j: int) -> int:
        """Count the training labels of a feature that the new rows have."""
        return int(np.count_nonzero(self._new[j][1:]))

    def mostly_far(self, j: int) -> str | None:
        """Describe a feature's new values if, as a whole, they lie far from the training values.

        That is so if most of them are past the usual range, and some are past the training range.
        """
        if j not in self.profiles or self._old[j][1:].sum() < _ROWS_FOR_A_RANGE:
            return None
        n_new, unusual = self._telling[j], self._unusual[j]
        are_most = 2 * unusual - n_new >= _BEYOND_HALF * math.sqrt(n_new)
        if not are_most or self._outside[j] < max(_FEWEST_OUTSIDE, _SHARE_OUTSIDE * n_new):
            return None
        low, high = self.profiles[j].usual_range()
        zeros = "" if n_new == self.filled(j) else ", not counting zeros,"
        return (
            f"{unusual:,} of its {n_new:,} values{zeros} lie outside {low:g} to {high:g}, which "
            "holds most of the training values"
        )

    def _far_values(self, j: int) -> str:
        profile = self.profiles[j]
        return (
            f"it has {plural(self._far[j], 'value')} of {self.filled(j):,} far from "
            f"all the training values (below {profile.low:g} or above {profile.high:g})"
        )

    def difference(self, j: int) -> str:
        """Describe how a feature's values and gaps differ from training, if they do."""
        return "; ".join(filter(None, (self._values(j), self._gaps(j))))

    def _gaps(self, j: int) -> str | None:
        old, new = self._old[j], self._new[j]
        if worst := _greatest_difference(old[:1], old.sum(), new[:1], new.sum(), self._bar):
            return f"it is missing in {worst[2]:.0%} of the rows, against {worst[1]:.0%}"
        return None

    def _values(self, j: int) -> str | None:
        old, new, edges = self._old[j][1:], self._new[j][1:], self._edges[j]
        n_old, n_new = int(old.sum()), int(new.sum())
        if far := self._far[j]:
            # By luck, each of the most extreme values is a new one with this chance at most.
            is_beyond_luck = far * math.log((n_old + n_new) / n_new) > self._bar
            if is_beyond_luck or (2 * far > n_new and n_old >= _ROWS_TO_TRUST_FAR):
                return self._far_values(j)
        if edges is None:
            what = [f"are {show(label)}" for label in self._schema.features[j].labels or ()]
        else:
            what = [f"are above {edge:.6g}" for edge in edges]
            old, new = n_old - old.cumsum()[:-1], n_new - new.cumsum()[:-1]
        if worst := _greatest_difference(old, n_old, new, n_new, self._bar):
            return f"{worst[2]:.0%} of its values {what[worst[0]]}, against {worst[1]:.0%}"
        return None


def _binned(edges: Floats, column: Floats) -> Ints:
    return np.bincount(bins(edges, column) - MISSING, minlength=len(edges) + 2)


def _greatest_difference(
    old: Ints, n_old: int, new: Ints, n_new: int, bar: float
) -> tuple[int, float, float] | None:
    """Return the place and the two shares of the count that differs most, if any differs enough.

    Luck passes a log likelihood ratio of ``bar`` with a chance of about 2 exp(-bar) at most.
    """
    if not (n_old and n_new and len(old)):
        return None

    def fit(count: Ints, n: int) -> Floats:
        parts = np.array([count, n - count], float)
        best: Floats = (parts * np.log(np.maximum(parts, 1) / n)).sum(axis=0)
        return best

    ratio = fit(old, n_old) + fit(new, n_new) - fit(old + new, n_old + n_new)
    differences = np.abs(new / n_new - old / n_old) * (ratio > bar)
    place = int(differences.argmax())
    if differences[place] < _LARGE:
        return None
    return place, old[place] / n_old, new[place] / n_new
