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
_WELL_OUTSIDE, _WELL_SMALLER = 1 / 4, 2
"""A value is well outside the training range if it is past an end by this share of the range, or
under the least positive value over this."""
_NEARLY_ALL, _WELL_OUTSIDE_FOR_FAR = 0.9, 3
"""Values that are only well outside are weaker signs than far ones. To be described, this share of
the new values must be outside, and this many times as many must be well outside."""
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

    @property
    def has_range(self) -> bool:
        """Whether the training range is known."""
        return math.isfinite(self.least)

    def is_far(self, values: Floats) -> Bools:
        """Mark the values that are far outside the training range."""
        return (values < self.low) | (values > self.high)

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
    return TrainingProfile(edges, _binned(edges, column)[1:], low, round(high, digits), least, most)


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
        # By feature, the new values past the training range: at all, well outside it, and far.
        self._outside: Counter[int] = Counter()
        self._well_outside: Counter[int] = Counter()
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
            values, least, most = columns[j], profile.least, profile.most
            margin = (most - least) * _WELL_OUTSIDE
            low = max(least - margin, least / _WELL_SMALLER) if least > 0 else least - margin
            self._outside[j] += int(((values < least) | (values > most)).sum())
            self._well_outside[j] += int(((values < low) | (values > most + margin)).sum())
            self._far[j] += int(profile.is_far(values).sum())

    def filled(self, j: int) -> int:
        """Count a feature's new values that are neither missing nor unknown."""
        return int(self._new[j][1:].sum())

    def values_seen(self, j: int) -> int:
        """Count the training labels of a feature that the new rows have."""
        return int(np.count_nonzero(self._new[j][1:]))

    def mostly_far(self, j: int, fewest: int) -> str | None:
        """Describe a feature's new values if they don't look like the training values at all.

        That is so if most of them, and ``fewest`` or more, are far. It is also so if nearly all are
        outside the training range, and most are well outside.
        """
        if j not in self.profiles or self._old[j][1:].sum() < _ROWS_FOR_A_RANGE:
            return None
        profile, n_new = self.profiles[j], self.filled(j)
        outside, well_outside, far = self._outside[j], self._well_outside[j], self._far[j]
        if far >= fewest and 2 * far > n_new:
            return self._far_values(j)
        are_most = well_outside >= _WELL_OUTSIDE_FOR_FAR * fewest and 2 * well_outside > n_new
        if are_most and outside >= _NEARLY_ALL * n_new:
            return (
                f"it has {plural(outside, 'value')} of {n_new:,} outside the training range "
                f"({profile.least:g} to {profile.most:g})"
            )
        return None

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
