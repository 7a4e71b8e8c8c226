"""The figures of a diagnostic test, and the paired differences between two classifiers' figures.

A row's influence on a difference is the difference of its two influences, so what the two
classifiers have in common cancels. The intervals are Wald's.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pyncc2._arrays import Bools, Floats, Values
from pyncc2._validation.statistics.intervals import Interval
from pyncc2._validation.statistics.scored import ScoredAnswers, Truth

_GREATEST_EXPONENT = 700  # that a float can take


class PairsWon(NamedTuple):
    """The AUC, and each row's part in it."""

    share: float
    influence: Floats
    paired: Bools
    """Whether the row's fold holds both sides."""


def chance(log_odds: Floats) -> Floats:
    """Return the probabilities that have these log-odds."""
    chances: Floats = 1 / (1 + np.exp(np.minimum(-log_odds, _GREATEST_EXPONENT)))
    return chances


def sensitivity(rows: ScoredAnswers) -> Interval:
    """Return the share of the positive rows that are called positive."""
    return rows.truth.share(rows.says_positive, rows.truth.is_positive, weighted=False)


def specificity(rows: ScoredAnswers) -> Interval:
    """Return the share of the other rows that are not called positive."""
    return rows.truth.share(~rows.says_positive, ~rows.truth.is_positive, weighted=False)


def ppv(rows: ScoredAnswers) -> Interval:
    """Return the share of the rows called positive that are."""
    return rows.truth.share(rows.truth.is_positive, rows.says_positive, weighted=True)


def npv(rows: ScoredAnswers) -> Interval:
    """Return the share of the rows not called positive that are not."""
    return rows.truth.share(~rows.truth.is_positive, ~rows.says_positive, weighted=True)


def brier(rows: ScoredAnswers) -> Interval:
    """Return the mean of (P(positive) - outcome)^2."""
    return rows.truth.share(_squared_errors(rows), weighted=True)


def log_loss(rows: ScoredAnswers) -> Interval:
    """Return the mean of -ln P(true class). It is undefined if a true class was ruled out."""
    return rows.truth.mean_loss(rows.losses, math.log(2))


def cost(rows: ScoredAnswers) -> Interval:
    """Return the mean of w(true class), counting only the wrong answers."""
    costs = rows.truth.problem.cost
    values = costs[rows.truth.labels] / costs.max() * ~rows.correct
    return rows.truth.share(values, weighted=True).scaled(float(costs.max()))


def net_benefit(rows: ScoredAnswers) -> Interval:
    """Return (true positives - false positives * T / (1 - T)) / rows (Vickers and Elkin 2006)."""
    return _benefit(rows.truth, rows.says_positive.astype(float))


def net_benefit_of_all(rows: ScoredAnswers) -> Interval:
    """Return the net benefit of calling every row positive."""
    return _benefit(rows.truth, np.ones(len(rows.truth.labels)))


def auc(rows: ScoredAnswers) -> Interval:
    """Return the share of (positive, other) pairs of one fold that the log-odds rank rightly.

    A tie is a half. The variance is DeLong's (1988), from each row's share of pairs won.
    """
    if (won := pairs_won(rows)) is None:
        return Interval()
    sampling, sides = rows.truth.sampling, (rows.truth.is_positive, ~rows.truth.is_positive)
    fewer = min(sampling.units_of(np.flatnonzero(won.paired & side)) for side in sides)
    limits = sampling.bounded(won.share, sampling.variance(won.influence), 0.5 / fewer)
    return Interval(won.share, *limits, int(won.paired.sum()))


def net_benefit_difference(leader: ScoredAnswers, rival: ScoredAnswers) -> Interval:
    """Return the difference in net benefit.

    Only rows that the two treat differently count, and these may be few. So the variance allows
    for one more such row of each side, as the intervals of shares do.
    """
    worth = _worth_of_treating(leader.truth)
    return _mean(leader.truth, worth * leader.says_positive - worth * rival.says_positive, worth)


def pairs_won(rows: ScoredAnswers) -> PairsWon | None:
    """Compare every positive row with the other rows of its fold. None if there is no pair."""
    truth = rows.truth
    order = np.argsort(rows.log_odds)
    order = order[np.argsort(truth.fold[order], kind="stable")]
    odds, fold, positive = rows.log_odds[order], truth.fold[order], truth.is_positive[order]
    tie = np.append(0, (odds[1:] != odds[:-1]) | (fold[1:] != fold[:-1])).cumsum()

    def below(marked: Bools) -> tuple[Values, Values]:
        """Count the marked rows of each row's fold: those below it, and all."""
        tied, in_fold = np.bincount(tie, marked), np.bincount(fold, marked)
        return (tied.cumsum() - tied / 2)[tie] - (in_fold.cumsum() - in_fold)[fold], in_fold[fold]

    (others_below, others), (positives_below, positives) = below(~positive), below(positive)
    if not (pairs := float(others[positive].sum())):
        return None
    share = float(others_below[positive].sum()) / pairs
    wins = np.where(positive, others_below, positives - positives_below)
    influence, paired = np.empty(len(order)), np.empty(len(order), bool)
    influence[order] = (wins - share * np.where(positive, others, positives)) / pairs
    paired[order] = (others > 0) & (positives > 0)
    return PairsWon(share, influence, paired)


def _squared_errors(rows: ScoredAnswers) -> Floats:
    """Return each row's (P(positive) - outcome)^2."""
    return (chance(rows.log_odds) - rows.truth.is_positive) ** 2


def _worth_of_treating(truth: Truth) -> Floats:
    """Return what calling each row positive adds to the net benefit: 1, or -T / (1 - T)."""
    return np.where(truth.is_positive, 1.0, -truth.problem.odds)


def _benefit(truth: Truth, treated: Floats) -> Interval:
    odds, gains = truth.problem.odds, treated * _worth_of_treating(truth)
    found = truth.share((gains + odds) / (1 + odds), weighted=True).scaled(1 + odds, -odds)
    return found._replace(value=round(found.value, 14) + 0.0)  # treating nobody gives exactly 0


def _auc_difference(leader: ScoredAnswers, rival: ScoredAnswers) -> Interval:
    """Return the difference in AUC, with the variance of DeLong and others (1988)."""
    first, second = pairs_won(leader), pairs_won(rival)
    if first is None or second is None:
        return Interval()
    truth, sampling = leader.truth, leader.truth.sampling
    lead, influence = first.share - second.share, first.influence - second.influence
    n_rows = int(first.paired.sum())
    for side in (truth.is_positive, ~truth.is_positive):  # each has its own degrees of freedom
        if (units := sampling.units_of(np.flatnonzero(side & first.paired))) < 2:
            return Interval(lead, rows=n_rows)
        influence[side] *= math.sqrt(units / (units - 1) * (1 - 1 / sampling.units))
    found = _wald(truth, lead, sampling.variance(influence))
    low, high = np.clip([found.low, found.high], -1, 1).tolist()
    return Interval(lead, low, high, n_rows)


def _brier_difference(leader: ScoredAnswers, rival: ScoredAnswers) -> Interval:
    """Return the difference in Brier score. Below 0, the leader is the better.

    A few rows often dominate it, so the variance allows for one more like each extreme one.
    """
    errors = _squared_errors(leader) - _squared_errors(rival)
    return _mean(leader.truth, errors, errors)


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


DIFFERENCES: dict[str, Callable[[ScoredAnswers, ScoredAnswers], Interval]] = {
    "auc": _auc_difference,
    "brier": _brier_difference,
    "net_benefit": net_benefit_difference,
}
"""By the key of the metric."""
