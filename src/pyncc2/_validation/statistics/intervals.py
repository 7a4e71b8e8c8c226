"""95% intervals from the rows or groups that were scored, widened in cross-validation.

A figure's error is, to first order, a sum of one *influence* for each row. Its variance is the sum
of their squares, or of the squares of each group's total (Liang and Zeger 1986).

An interval from the rows scored takes the model as given. In cross-validation the same rows also
made the models, and the model of all the rows is none of the folds' models. How much that matters
shows in how a figure changes from run to run, because the rows stay and only the models change.

The constants were chosen by simulation, in the scenarios of ``benchmarks/intervals.py``, so that
every figure covers over 90% and no interval of a strong signal grows by more than a third.
"""

import math
from typing import NamedTuple

import numpy as np

from pyncc2._arrays import Floats, Ints

Z = 1.959963984540054
"""The normal quantile that leaves 2.5% above it."""

FEWEST_RUNS = 5
"""With fewer runs, their spread understates how the models vary."""

FEWEST_ROWS = 5
"""A subgroup's figure is left undefined if fewer rows stand behind it."""

_FACTOR = 1.23  # by which cross-validation lengthens each side of an interval
_CAUTIOUS_FACTOR = 1.5  # the same for a weak signal, or for too few runs
_DEVIATIONS = 4  # between the runs; each side is made at least that long


class Interval(NamedTuple):
    """A figure, its limits and the rows behind it. What is undefined is NaN."""

    value: float = math.nan
    low: float = math.nan
    high: float = math.nan
    rows: int = 0

    def scaled(self, factor: float, offset: float = 0) -> "Interval":
        """Return the interval of ``factor * figure + offset``."""
        value, low, high = (factor * number + offset for number in self[:3])
        return Interval(value, low, high, self.rows)


def wilson(share: float, n: float, z: float = Z) -> tuple[float, float]:
    """Return Wilson's (1927) limits for a share of n rows.

    >>> [round(limit, 4) for limit in wilson(0.0, 10)]
    [0.0, 0.2775]
    """
    centre = share + z * z / (2 * n)
    half = z * math.sqrt(max(0.0, share * (1 - share)) / n + z * z / (4 * n * n))
    low, high = ((centre + sign * half) / (1 + z * z / n) for sign in (-1, 1))
    return min(share, max(0.0, low)), max(share, min(1.0, high))


def t_quantile(n_groups: int) -> float:
    """Return what takes the place of ``Z`` if a variance comes from groups. NaN for one group."""
    from scipy.special import stdtrit

    return float(stdtrit(n_groups - 1, 0.975))


class Sampling:
    """How the rows were drawn: one by one, or in groups."""

    def __init__(self, n_rows: int, groups: Ints | None) -> None:
        self.groups, self.units, self.z = groups, n_rows, Z
        if groups is not None:
            distinct, self.groups = np.unique(groups, return_inverse=True)
            self.units = len(distinct)
            self.z = t_quantile(self.units)

    def variance(self, influence: Floats) -> float:
        """Return the variance of a figure whose rows have these influences.

        A large group pulls the figure towards itself and so hides its own error. Each group's
        total is therefore scaled up, as leaving the group out would. A few groups can also agree by
        luck, so the variance is never less than that of independent rows.
        """
        of_rows = float(influence @ influence) * len(influence) / max(1, len(influence) - 1)
        if self.groups is None or self.units < 2:
            return of_rows
        rest = 1 - np.bincount(self.groups) / len(influence)
        totals = np.bincount(self.groups, influence) / rest
        return max(of_rows, float(totals @ totals) * (1 - 1 / self.units))

    def units_of(self, rows: Ints) -> int:
        """Count the groups, or else the rows, among some rows."""
        return len(rows if self.groups is None else np.unique(self.groups[rows]))

    def bounded(
        self, value: float, variance: float, step: float, most: float = math.inf
    ) -> tuple[float, float]:
        """Return limits for a figure from 0 to 1: Wilson's, for the rows that give its variance.

        ``step`` is how far one more row could move the figure. The variance allows for such a row
        at each end, so that a sample without mistakes is not taken for certainty.
        """
        if math.isnan(self.z):
            return math.nan, math.nan
        share = (value + step) / (1 + 2 * step)
        variance += step**2 * (value**2 + (1 - value) ** 2)
        return wilson(value, min(most, share * (1 - share) / variance), self.z)

    def skewed(self, value: float, variance: float, step: float) -> tuple[float, float]:
        """Return limits for a mean of losses that a few rows dominate.

        They approximate the gamma limits of Fay and Feuer (1997), by Wilson and Hilferty's cube.
        The upper one allows for one more row that adds ``step``.
        """

        def limit(mean: float, spread: float, z: float) -> float:
            ratio = math.sqrt(spread) / (3 * mean) if mean else 0
            return mean * max(0.0, 1 + z * ratio - ratio**2) ** 3

        if math.isnan(self.z):
            return math.nan, math.nan
        high = limit(value + step, variance + step**2, self.z)
        return limit(value, variance, -self.z), max(value, high)


def widened(
    found: Interval,
    runs: int,
    *,
    sd: float = 0,
    is_weak: bool = False,
    bounds: tuple[float, float] = (-math.inf, math.inf),
) -> Interval:
    """Lengthen each side by a factor, or to ``_DEVIATIONS`` times the ``sd`` between the runs.

    The longer of the two counts. Without cross-validation ``runs`` is 0, and nothing changes.

    >>> widened(Interval(0.5, 0.25, 0.625), 10, sd=0.0625, is_weak=True)[:3]
    (0.5, 0.125, 0.75)
    """
    if not runs or math.isnan(found.low):
        return found
    factor = _CAUTIOUS_FACTOR if is_weak or runs < FEWEST_RUNS else _FACTOR
    below, above = (
        max(factor * abs(limit - found.value), _DEVIATIONS * sd)
        for limit in (found.low, found.high)
    )
    return found._replace(
        low=max(bounds[0], found.value - below), high=min(bounds[1], found.value + above)
    )


def widening_in_words(runs: int, *, has_auc: bool) -> str:
    """Say what was done to each side of an interval, for a methods paragraph."""
    text = f"made {_FACTOR if runs >= FEWEST_RUNS else _CAUTIOUS_FACTOR:g} times as long"
    if has_auc and runs >= FEWEST_RUNS:
        text += f" ({_CAUTIOUS_FACTOR:g} times if its AUC was not clearly above 0.5)"
    if runs > 1:
        text += f", or {_DEVIATIONS} standard deviations between the runs if that was longer"
    return text
