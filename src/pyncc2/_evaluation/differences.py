"""Paired differences between two sets of answers for the same rows.

A row's influence on a difference is the difference of its two influences, so what the two
classifiers have in common cancels. The intervals are Wald's.
"""

import math
from collections.abc import Callable

import numpy as np

from pyncc2._arrays import Floats
from pyncc2._evaluation import diagnostic
from pyncc2._evaluation.intervals import Interval
from pyncc2._evaluation.scored import Scored
from pyncc2._evaluation.truth import Truth


def auc(leader: Scored, rival: Scored) -> Interval:
    """Return the difference in AUC, with the variance of DeLong and others (1988)."""
    first, second = diagnostic.pairs_won(leader), diagnostic.pairs_won(rival)
    if first is None or second is None:
        return Interval()
    truth, sampling = leader.truth, leader.truth.sampling
    influence = first.influence - second.influence
    for side in (truth.is_positive, ~truth.is_positive):  # each has its own degrees of freedom
        if (units := sampling.units_of(np.flatnonzero(side & first.paired))) < 2:
            return Interval(first.share - second.share, rows=int(first.paired.sum()))
        influence[side] *= math.sqrt(units / (units - 1) * (1 - 1 / sampling.units))
    found = _wald(truth, first.share - second.share, sampling.variance(influence))
    limits = np.clip([found.low, found.high], -1, 1).tolist()
    return found._replace(low=limits[0], high=limits[1], rows=int(first.paired.sum()))


def brier(leader: Scored, rival: Scored) -> Interval:
    """Return the difference in Brier score. Below 0, the leader is the better.

    A few rows often dominate it, so the variance allows for one more like each extreme one.
    """
    errors = diagnostic.squared_errors(leader) - diagnostic.squared_errors(rival)
    return _mean(leader.truth, errors, errors)


def net_benefit(leader: Scored, rival: Scored) -> Interval:
    """Return the difference in net benefit.

    Only rows that the two treat differently count, and these may be few. So the variance allows
    for one more such row of each side, as the intervals of shares do.
    """
    worth = diagnostic.worth_of_treating(leader.truth)
    return _mean(leader.truth, worth * leader.says_positive - worth * rival.says_positive, worth)


DIFFERENCES: dict[str, Callable[[Scored, Scored], Interval]] = {
    "auc": auc,
    "brier": brier,
    "net_benefit": net_benefit,
}
"""By the key of the metric."""


def _mean(truth: Truth, values: Floats, unseen: Floats) -> Interval:
    """Return a weighted mean. The variance allows for one more row at either end of ``unseen``."""
    if not (total := float(truth.weights.sum())):
        return Interval()
    shares = truth.weights / total
    mean, steps = float(shares @ values), shares * unseen
    variance = truth.variance(shares * (values - mean), weighted=True)
    return _wald(truth, mean, variance + float(steps.max() ** 2 + steps.min() ** 2))


def _wald(truth: Truth, value: float, variance: float) -> Interval:
    half = truth.sampling.z * math.sqrt(variance) if truth.sampling.units > 1 else math.nan
    return Interval(value, value - half, value + half, len(truth.labels))
