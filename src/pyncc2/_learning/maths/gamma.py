"""A sensitivity model for gaps that may not be random, in the manner of Rosenbaum's and Tan's.

Gamma is how many times as likely, in odds, one value of a feature may be to go unrecorded as
another. A classifier gives its MAR answer first. Each feature in doubt then lets the odds of class
c to class d fall by a factor, and F(c, d) <= 1 is the product of these factors. The formulas are
this project's own; docs/method.md says what they assume. Gamma may be infinite throughout.
"""

from collections.abc import Callable

import numpy as np

from pyncc2._arrays import Bools, Floats, Ints
from pyncc2._learning.maths.decision import TIE
from pyncc2._learning.maths.nbc_and_ncc2 import posterior_bounds

_TINY = 1e-300  # stands for 0, so that every log is finite and the limits need no case of their own
_HALVINGS = 32  # bisection steps on 1 / gamma, which they find to within 2^-32
_CLEAR_ERRORS = 2  # a class's rate of gaps is its own if it is this many standard errors out


def band_share(rows_in_band: Ints, observed: Ints, n_bands: Ints | int) -> Floats:
    """Return p, a band's smoothed share of a class's rows that have the feature.

    >>> band_share(np.array([24, 12]), np.array([30, 48]), 2) * [31, 49]
    array([24.5, 12.5])
    """
    return (rows_in_band + 0.5) / (observed + n_bands / 2)


def share_limits(f: Floats, p: Floats, gamma: Floats | float) -> tuple[Floats, Floats]:
    """Return low(c) and high(c): the least and the most of a band's true share over its share p.

    f is the class's share of gaps in the training rows. A row in the band gets the factor
    low(c) / high(d), where

        low  = 1 - f + f / (p + gamma (1 - p))
        high = 1 - f + f gamma / (gamma p + 1 - p)

    >>> np.round(share_limits(np.array(0.25), np.array(0.5), 3), 9).tolist()
    [0.875, 1.125]
    """
    u = np.maximum(1 / gamma, _TINY)
    return 1 - f + f * u / (u * p + (1 - p)), 1 - f + f / (p + u * (1 - p))


def own_gap_factors(q: Floats, f: Floats, gamma: Floats | float) -> Floats:
    """Return the factor for a row's own gap, by the two classes c and d.

    ``q`` is each value's chance in each class, as the recorded values give it, and ``f`` is each
    class's share of training gaps in doubt. Those may have bent q, so it is taken at its least
    for c and at its most for d, value by value. That makes this an outer bound, which is exact
    where f is 0. The first axes are value and class for q, and class for f.

    >>> q = np.array([[0.75, 0.25], [0.25, 0.75]])
    >>> own_gap_factors(q, np.zeros(2), 3).round(9).tolist()
    [[1.0, 0.6], [0.6, 1.0]]
    """
    low, high = share_limits(f, q, gamma)
    return _least_ratio((q * low)[:, :, None], (q * high)[:, None], gamma)


def _least_ratio(q_c: Floats, q_d: Floats, gamma: Floats | float) -> Floats:
    """Return the least, over sets S of values, of (1 + (gamma - 1) x) / (1 + (gamma - 1) y).

    x and y are the sums of q_c and q_d over S, the values that go unrecorded more often. The best
    S holds the values whose q_c / q_d is below the least, so each trial gives a better one until
    it is exact (Dinkelbach 1967). No gap can tell more than gamma, so it is at least 1 / gamma.
    """
    u = np.maximum(1 / gamma, _TINY)
    ratios = q_c / np.maximum(q_d, _TINY)
    least: Floats = np.ones(ratios.shape[1:])
    while True:
        is_low = (ratios < least).astype(float)
        in_c, in_d = (np.einsum("v...,v...->...", is_low, q) for q in (q_c, q_d))
        trial = (u + (1 - u) * in_c) / (u + (1 - u) * in_d)
        if not (trial < least).any():
            return np.maximum(least, u)
        least = np.minimum(least, trial)


def gap_rates(gaps: Ints, rows: Ints) -> Floats:
    """Return r(c), how often each class is taken to lack a feature, from its training rows.

    It is the share of gaps in all rows, unless the class's own is more than two standard errors
    from that. Then it is the class's own, one standard error further out. The class is last.

    >>> gap_rates(np.array([[10, 12], [30, 6]]), np.array([40, 60])).round(2).tolist()
    [[0.22, 0.22], [0.82, 0.07]]
    """
    total = rows.sum(axis=-1, keepdims=True)
    pooled = np.maximum(gaps.sum(axis=-1, keepdims=True) / total, _TINY)
    excess, variance = gaps - rows * pooled, rows * pooled * (1 - pooled) * (1 - rows / total)
    share = (gaps + 0.5) / (rows + 1)
    further_out = share * np.exp(np.sign(excess) * np.sqrt((1 - share) / (gaps + 0.5)))
    margin = _CLEAR_ERRORS * np.sqrt(variance)
    rates: Floats = np.where(np.abs(excess) - 0.5 > margin, further_out, pooled)
    return rates


def class_gap_factor(rates: Floats, gamma: Floats | float) -> Floats:
    """Return the factor for a row's own gap if it goes by the class, as gaps did in training.

    ``own_gap_factors`` takes a value to be as likely to go unrecorded in every class. This one is
    g(c) / g(d), with g the ``gap_rates`` raised to within gamma of the highest. The lesser applies.

    >>> class_gap_factor(np.array([0.8, 0.1]), 4).tolist()
    [[1.0, 4.0], [0.25, 1.0]]
    """
    g = np.maximum(rates, rates.max(axis=-1, keepdims=True) / gamma)
    factor: Floats = g[..., :, None] / g[..., None, :]
    return factor


def value_chances(value_rows: Ints, filled_in: Floats) -> Floats:
    """Return q(v | c) for a classifier that has no such chances of its own.

    It is in proportion to v's share of the training rows, times the posterior of c with v
    ``filled_in``. The last two axes are class and value.
    """
    joint = value_rows * np.maximum(filled_in, _TINY)
    chances: Floats = joint / joint.sum(axis=-1, keepdims=True)
    return chances


def least_log_odds(log_scores: Floats, log_factors: Floats) -> Floats:
    """Return ln(P(c) F(c, d) / P(d)), by row, c and d. F(c, c) must be 1."""
    scores = np.maximum(log_scores, -1 / _TINY)
    odds: Floats = scores[:, :, None] - scores[:, None, :] + log_factors
    return odds


def posterior_range(least_odds: Floats) -> tuple[Floats, Floats]:
    """Return the lower and the upper posterior, from ``least_log_odds``, as NCC2's are found.

    lower(c) = 1 / (1 + sum of P(d) / (P(c) F(c, d)))
    upper(c) = 1 / (1 + sum of P(d) F(d, c) / P(c))
    """
    return posterior_bounds(least_odds, np.ones(least_odds.shape[-1], bool))


def not_ruled_out(least_odds: Floats, log_cost: Floats | None) -> Bools:
    """Mark each class d for which no c has w(c) P(c) F(c, d) > w(d) P(d). A tie rules none out."""
    if log_cost is not None:
        least_odds = least_odds + (log_cost[:, None] - log_cost)
    kept: Bools = least_odds.max(axis=1) <= TIE
    return kept


def tipping_points(holds: Callable[[Floats], Bools], n_rows: int) -> Floats:
    """Return the gamma up to which each row's answer ``holds``, given a gamma for each row.

    It is 1 for a tie. No factor rises with gamma, so bisection finds it, up to about 4e9.

    >>> tipping_points(lambda gamma: gamma < [0, 2.5], 2).round(6)
    array([1. , 2.5])
    """
    fails_at, holds_at = np.zeros(n_rows), np.ones(n_rows)  # as 1 / gamma
    for _ in range(_HALVINGS):
        trial = (fails_at + holds_at) / 2
        held = holds(1 / trial)
        fails_at, holds_at = np.where(held, fails_at, trial), np.where(held, trial, holds_at)
    return 1 / holds_at
