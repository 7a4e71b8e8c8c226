"""Tests between classifiers: on the folds of one data set, and across data sets."""

import math
from typing import NamedTuple

import numpy as np

from pyncc2._arrays import Floats

_LEVEL = 0.05  # of Nemenyi's test
_PRIOR_WEIGHT = 0.5  # of the signed-rank test's imaginary lead, where a real one has 1
_DRAWS = 50_000  # from that test's posterior
_CELLS_AT_ONCE = 1_000_000  # of those draws' weights, which bounds the memory


class Verdict(NamedTuple):
    """The probabilities that a classifier is worse than, equal to and better than another."""

    worse: float
    equal: float
    better: float


def correlated_t_test(differences: Floats, folds: int, rope: float, copies: int = 1) -> Verdict:
    """Judge n paired differences from K-fold runs. Within ``rope`` of 0 counts as equal.

    The mean difference has a Student t posterior with n - 1 degrees of freedom, and variance
    (1/n + 1/(K - 1)) times the sample variance. With no variance it is certain. If the runs are
    ``copies`` of one another, as in leave-one-out, only one of them counts towards n.
    """
    from scipy.special import stdtr

    n, mean = len(differences) // copies, float(differences.mean())
    variance = float(differences.var()) * len(differences) / copies / (n - 1)
    scale = math.sqrt((1 / n + 1 / (folds - 1)) * variance)
    if scale < 1e-14:
        worse, better = float(mean < -rope - 1e-12), float(mean > rope + 1e-12)
    else:
        worse, better = (float(stdtr(n - 1, (m - rope) / scale)) for m in (-mean, mean))
    return Verdict(worse, max(0.0, 1 - worse - better), better)


class Friedman(NamedTuple):
    """Friedman's test that all rank alike, and the gap in mean rank that parts two at 5%."""

    statistic: float | None
    p: float | None
    """Both are None if every data set has all the classifiers tied."""
    critical_difference: float


def ranks_of(merits: Floats) -> Floats:
    """Rank along the last axis, from 1 for the greatest. Ties share their mean rank; NaN is last.

    >>> ranks_of(np.array([0.7, np.nan, 0.9, 0.7])).tolist()
    [2.5, 4.0, 1.0, 2.5]
    """
    merits = np.nan_to_num(merits.round(12), nan=-np.inf)
    mine, others = merits[..., :, None], merits[..., None, :]
    ranks: Floats = (others > mine).sum(axis=-1) + ((others == mine).sum(axis=-1) + 1) / 2
    return ranks


def friedman(ranks: Floats) -> Friedman:
    """Test the ranks of k classifiers (columns) on n data sets (rows), as Demšar (2006) does.

    With ranks centred on (k + 1) / 2, the statistic is (k - 1) times the sum of the squared column
    totals over the sum of all the squares, which allows for ties. It is about chi-squared with
    k - 1 degrees of freedom. The critical difference is Nemenyi's.
    """
    from scipy.stats import chi2, studentized_range

    n, k = ranks.shape
    centred = ranks - (k + 1) / 2
    critical = float(studentized_range.isf(_LEVEL, k, math.inf)) * math.sqrt(k * (k + 1) / (12 * n))
    if not centred.any():
        return Friedman(None, None, critical)
    statistic = float((k - 1) * (centred.sum(axis=0) ** 2).sum() / (centred**2).sum())
    return Friedman(statistic, float(chi2.sf(statistic, k - 1)), critical)


def signed_rank_tests(leads: Floats, rope: float, seed: int) -> list[Verdict]:
    """Judge each row of ``leads``, one classifier's figure less another's on each data set.

    This is the Bayesian signed-rank test of Benavoli and others (2014, 2017). The leads and one
    imaginary lead of 0 get Dirichlet weights w, of strength 1 and 1/2. Each pair (i, j) puts the
    mass w_i w_j where its mean lies: below, within or above ``rope``; on an edge, half on either
    side. A verdict gives how often each of the three has the most mass, over seeded draws.
    """
    leads = np.pad(leads, ((0, 0), (1, 0)))
    strengths = np.append(_PRIOR_WEIGHT, np.ones(leads.shape[1] - 1))
    random, wins = np.random.default_rng(seed), np.zeros((len(leads), 3))
    at_once = max(1, _CELLS_AT_ONCE // len(strengths))
    for done in range(0, _DRAWS, at_once):
        weights = random.dirichlet(strengths, min(at_once, _DRAWS - done))
        for won, lead in zip(wins, leads, strict=True):
            means = (lead[:, None] + lead) / 2
            worse, better = (
                np.einsum("di,di->d", weights @ np.heaviside(beyond.round(12), 0.5), weights)
                for beyond in (-means - rope, means - rope)
            )
            masses = np.round([worse, 1 - worse - better, better], 12)
            is_most = masses == masses.max(axis=0)
            won += (is_most / is_most.sum(axis=0)).sum(axis=1)
    return [Verdict(*shares) for shares in (wins / _DRAWS).tolist()]
