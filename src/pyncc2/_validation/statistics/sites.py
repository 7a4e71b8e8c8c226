"""The AUC where each fold is one site, such as a hospital: a meta-analysis of the sites' AUCs.

The sites are taken as a sample of all those where the model might be used, each with an AUC of its
own. The result is the AUC at a typical site.
"""

import math

import numpy as np

from pyncc2._arrays import Floats, Ints
from pyncc2._validation.statistics.diagnostic import chance, pairs_won
from pyncc2._validation.statistics.intervals import FEWEST_ROWS, Interval, Z, t_quantile
from pyncc2._validation.statistics.scored import ScoredAnswers, Truth


def sites_of(truth: Truth) -> list[Ints]:
    """Return the rows of each fold that has enough positive and other rows for an AUC.

    There are none to pool unless two such folds, or more, hold most of the rows.
    """
    positives = np.bincount(truth.fold, truth.is_positive)
    large = np.flatnonzero(np.minimum(positives, truth.fold_sizes - positives) >= FEWEST_ROWS)
    if len(large) < 2 or 2 * truth.fold_sizes[large].sum() <= len(truth.labels):
        return []
    return [np.flatnonzero(truth.fold == fold) for fold in large]


def pooled_auc(rows: ScoredAnswers) -> Interval:
    """Pool the logits of the sites' AUCs, whose variances are DeLong's."""
    if not (sites := sites_of(rows.truth)):
        return Interval()
    logits, variances = np.empty((2, len(sites)))
    for k, site in enumerate(sites):
        auc, influence, step = _at_a_site(rows, site)
        if not (variance := float(influence @ influence)):
            # All pairs are won, lost or tied, which is no certainty. We allow for one more row at
            # each end, and take a variance that at 0.5 is about that of a random ranking.
            auc = (auc + step) / (1 + 2 * step)
            variance = auc * (1 - auc) / 3 * (1 / np.bincount(rows.truth.is_positive[site])).sum()
        logits[k], variances[k] = math.log(auc / (1 - auc)), variance / (auc * (1 - auc)) ** 2
    value, low, high = chance(random_effects(logits, variances)).tolist()
    return Interval(value, low, high, sum(map(len, sites)))


def pooled_auc_difference(leader: ScoredAnswers, rival: ScoredAnswers) -> Interval:
    """Pool the sites' paired differences in AUC."""
    if not (sites := sites_of(leader.truth)):
        return Interval()
    leads, variances = np.empty((2, len(sites)))
    for k, site in enumerate(sites):
        (first, ours, step), (second, theirs, _) = _at_a_site(leader, site), _at_a_site(rival, site)
        leads[k], variances[k] = first - second, (ours - theirs) @ (ours - theirs) or step**2
    value, low, high = random_effects(leads, variances).clip(-1, 1).tolist()
    return Interval(value, low, high, sum(map(len, sites)))


def random_effects(values: Floats, variances: Floats) -> Floats:
    """Return the mean of some estimates by DerSimonian and Laird (1986), and its 95% limits.

    The limits are Hartung and Knapp's (2001). Those shrink to nothing if a few estimates agree by
    luck, so they are never taken closer than the normal limits.

    >>> random_effects(np.array([1.0, 3.0]), np.array([0.5, 0.5])).round(3).tolist()
    [2.0, -10.706, 14.706]
    """
    freedom, weights = len(values) - 1, 1 / variances
    excess = weights @ (values - np.average(values, weights=weights)) ** 2 - freedom
    between = max(0, excess / (weights.sum() - weights @ weights / weights.sum()))
    weights = 1 / (variances + between)
    mean = np.average(values, weights=weights)
    spread = math.sqrt(weights @ (values - mean) ** 2 / freedom)
    half = max(t_quantile(len(values)) * spread, Z) / math.sqrt(weights.sum())
    return np.array([mean, mean - half, mean + half])


def _at_a_site(rows: ScoredAnswers, site: Ints) -> tuple[float, Floats, float]:
    """Return a site's AUC, each row's influence on it, and how far one more row could move it."""
    truth = rows.truth.take(site, ungrouped=True)
    won = pairs_won(ScoredAnswers(rows.answer.take(site), truth))
    assert won is not None
    sides = np.bincount(truth.is_positive)[truth.is_positive.astype(np.intp)]
    return won.share, won.influence * np.sqrt(sides / (sides - 1)), 0.5 / int(sides.min())
