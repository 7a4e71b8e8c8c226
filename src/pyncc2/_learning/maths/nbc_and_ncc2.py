"""The formulas of naive Bayes, and of NCC2's test that one class dominates another.

Naive Bayes gives class c the score

    score(c) = (n(c) + 1) * product over observed j of (n_j(a_j, c) + 1) / (o_j(c) + V_j)

Of the training rows, n(c) have class c. Of those, o_j(c) have a value for feature j, and n_j(v, c)
have the value v. The feature has V_j values, and a_j is the one in the row to classify.

NCC2's prior is Walley's imprecise Dirichlet model: s imaginary rows of any class and values. A gap
that is not missing at random may hide any value. With y imaginary rows in class c, the joint
chance of that class and a row's values lies between exp L_c(y) and exp U_c(y), up to a constant:

    L_c(y) = ln(n(c) + y) + sum over j of ln(p_j / (d_j + y))
    U_c(y) = ln(n(c) + y) + sum over j of ln((q_j + y) / (d_j + y))

U rises with y. L never does, unless the sum is empty. A prevalence replaces n(c) + y, and a cost
w(c) adds ln w(c). The class is the last axis of every array here.

With x of the s free imaginary rows given to c2, and s - x to c1, the least odds of c1 to c2 are

    h(x) = (n1 + s - x) / (n2 + x) * product over j of p_j / (q_j + x) * (d2_j + x) / (d1_j + s - x)

where n1, d1 and p belong to c1, and n2, d2 and q to c2 (see ``ValueCounts``). c1 dominates c2 when
the infimum of ln h over 0 < x < s is above 0. For fixed values of the features ln h is convex. A
non-MAR gap takes the value that makes p / (q + x) least, and that value can change with x.
"""

from typing import NamedTuple

import numpy as np

from pyncc2._arrays import Bools, Floats, Ints, sum_in_order

_LEAST_FLOAT = 5e-324  # the least positive float; as a divisor it turns 0 / 0 into 0
_PRECISION = 1e-13  # a search ends when ln h can't fall by more than this
_ROUNDING = 1e-15  # a smaller difference between two logs is taken for rounding error
_MOST_STEPS = 200  # a safety limit on the Newton and bisection steps of one search


def log_prior(n: Ints, prevalence: Floats | None = None) -> Floats:
    """Return ln(n(c) + 1), or ln p(c) if the classes' true shares are given."""
    with np.errstate(divide="ignore"):
        return np.log1p(n, dtype=float) if prevalence is None else np.log(prevalence)


def log_likelihood(count: Ints, observed: Ints, n_values: Ints) -> Floats:
    """Return the log of a feature's factor, from n_j(v, c), o_j(c) and V_j.

    >>> np.exp(log_likelihood(np.array([9, 2]), np.array(11), np.array(2))) * 13
    array([10.,  3.])
    """
    return np.log((count + 1.0) / (observed + n_values))


def fixed_rows(n: Ints, s: Floats, epsilon: Floats) -> tuple[Bools, Floats]:
    """Return the classes that take part, and the imaginary rows that are fixed in each.

    The restricted prior, with epsilon above 0, is this project's own. It leaves out the classes
    without rows, and spreads epsilon s imaginary rows evenly over the others.

    >>> fixed_rows(np.array([5, 0, 2]), np.array(4.0), np.array(0.5))[1].tolist()
    [1.0, 0.0, 1.0]
    """
    takes_part = (n > 0) | (epsilon == 0)
    return takes_part, takes_part * (epsilon * s / takes_part.sum(axis=-1, keepdims=True))


class ValueCounts(NamedTuple):
    """What the training rows say of a value v of feature j, in class c."""

    p: Floats
    """Its least count: n_j(v, c)."""
    q: Floats
    """Its greatest count: n_j(v, c) + e_j(c)."""
    d: Floats
    """D_j(c) = o_j(c) + e_j(c), the rows that it is counted among."""


def value_counts(
    *, count: Ints, observed: Ints, hidden: Ints, n_values: Ints, fixed: Floats
) -> ValueCounts:
    """Count a value. ``hidden`` is e_j(c): the feature's gaps if they are non-MAR, or else 0.

    The ``fixed`` imaginary rows of a class are spread evenly over the feature's values.
    """
    p = count + fixed / n_values
    return ValueCounts(p=p, q=p + hidden, d=(observed + hidden) + fixed)


def lower_term(p: Floats, d: Floats, y: Floats) -> Floats:
    """Return a feature's term of L. A count of 0 gives minus infinity, even out of no rows."""
    with np.errstate(divide="ignore", over="ignore"):
        share = p / (d + np.maximum(y, _LEAST_FLOAT))
        return np.log(share, out=share)


def upper_term(q: Floats, d: Floats, y: Floats) -> Floats:
    """Return a feature's term of U."""
    return lower_term(q + y, d, y)


def posterior_bounds(log_h: Floats, takes_part: Bools) -> tuple[Floats, Floats]:
    """Return the lower and the upper posterior, from ln H(a, b) in the last two axes.

    With H(a, b) the least odds of class a against b, and sums over the other classes d,

        1 / (1 + sum of 1 / H(c, d))  <=  P(c)  <=  1 / (1 + sum of H(d, c))

    They are exact for two classes, and outer bounds for more. A class left out has [0, 0].

    >>> posterior_bounds(np.log([[1, 3], [1 / 4, 1]]), np.array([True, True]))
    (array([0.75, 0.2 ]), array([0.8 , 0.25]))
    """
    pairs = class_pairs(takes_part)
    with np.errstate(over="ignore"):
        lower = takes_part / (1 + np.exp(-log_h).sum(axis=-1, where=pairs))
        upper = takes_part / (1 + np.exp(log_h).sum(axis=-2, where=pairs))
    return lower, upper


def class_pairs(among: Bools) -> Bools:
    """Mark, in two last axes, the pairs of different classes among those marked."""
    return among[..., :, None] & among[..., None, :] & ~np.eye(among.shape[-1], dtype=bool)


class PairOdds(NamedTuple):
    """h for fixed values. The first five fields are by pair, and the rest by feature and pair."""

    s: Floats
    constant: Floats
    """The log of the factors that don't depend on x: the ratios of prevalences and of costs."""
    by_counts: Floats
    """1 if the classes' shares come from n1 and n2, 0 if prevalences stand in for them."""
    n1: Floats
    n2: Floats
    p: Floats
    q: Floats
    d1: Floats
    d2: Floats
    enters: Floats
    """1 for a feature in the product. One that is not has 0 here, and 1 for its counts."""

    def take(self, pairs: Ints) -> "PairOdds":
        """Return some of the pairs."""
        return PairOdds(*(field.take(pairs, axis=-1) for field in self))

    def log_shares(self, x: Floats) -> Floats:
        """Return the part of ln h that comes from the classes alone. It falls as x rises."""
        log: Floats = np.log(self.n1 + (self.s - x)) - np.log(self.n2 + x)
        return self.constant + self.by_counts * log

    def log_factors(self, x1: Floats, x2: Floats) -> Floats:
        """Return each feature's part of ln h, with x1 for x in c1's counts and x2 in c2's.

        It rises with x1 and falls with x2, so the two ends of a stretch of x bound it there.
        """
        d1, q, d2 = self._with_imaginary_rows(x1, x2)
        return np.log(self.p / d1 * (d2 / q))

    def log_slope_and_curvature(self, x: Floats) -> tuple[Floats, Floats, Floats]:
        """Return ln h(x) and its first two derivatives. At x = 0 they are the limits."""
        log = self.log_shares(x) + sum_in_order(self.log_factors(x, x))
        d1, q, d2 = self._with_imaginary_rows(x, x)
        by_d1, by_q, by_d2 = self.enters / d1, 1 / q, 1 / d2
        by_n1, by_n2 = (self.by_counts / n for n in (self.n1 + (self.s - x), self.n2 + x))
        fall = (d2 - q) * by_d2 * by_q  # 1 / q - 1 / d2, without infinity less infinity
        slope = sum_in_order(by_d1 - fall) - by_n1 - by_n2
        curvature = sum_in_order(by_d1**2 + fall * (by_q + by_d2)) - by_n1**2 + by_n2**2
        return log, slope, curvature

    def _with_imaginary_rows(self, x1: Floats, x2: Floats) -> tuple[Floats, Floats, Floats]:
        # Where q = d2 the two factors cancel, also in the limit 0/0.
        added = x2 + (self.q == self.d2)
        return self.d1 + self.enters * (self.s - x1), self.q + added, self.d2 + added


class OpenGaps(NamedTuple):
    """The non-MAR gaps in the pairs' rows, and the counts of all their values, end to end."""

    feature: Ints
    pair: Ints
    n_values: Ints
    p: Floats
    q: Floats

    def among(self, pairs: Bools) -> "OpenGaps":
        """Return the gaps of the pairs marked, which are numbered anew."""
        gaps = pairs[self.pair]
        values = gaps.repeat(self.n_values)
        pair = (pairs.cumsum() - 1)[self.pair[gaps]]
        return OpenGaps(
            self.feature[gaps], pair, self.n_values[gaps], self.p[values], self.q[values]
        )

    def worst(self, x: Floats) -> Floats:
        """Return g(x), the greatest (q + x) / p of each gap's values. ``x`` is by pair."""
        inverse = (self.q + x[self.pair].repeat(self.n_values)) / self.p
        return np.maximum.reduceat(inverse, self.n_values.cumsum() - self.n_values)

    def filled(self, odds: PairOdds, low: Floats, high: Floats) -> PairOdds:
        """Give each gap the p and q for which (q + x) / p is g's chord from ``low`` to ``high``.

        g is convex, so h becomes a lower bound there. It stays exact at both ends, and between
        them too if no gap's worst value changes.
        """
        if not len(self.pair):
            return odds
        gap = self.feature, self.pair
        start, end, at_start, d2 = low[self.pair], high[self.pair], self.worst(low), odds.d2[gap]
        p, q = odds.p.copy(), odds.q.copy()
        # 0 <= q <= d2 holds for the true chord. These limits keep it so in spite of rounding.
        p[gap] = np.fmin((end - start) / (self.worst(high) - at_start), (d2 + start) / at_start)
        p[gap] = np.where(np.isfinite(p[gap]), p[gap], odds.p[gap])
        q[gap] = np.clip(at_start * p[gap] - start, 0, d2)
        return odds._replace(p=p, q=q)

    def shortfall(self, filled: PairOdds, x: Floats) -> Floats:
        """Return by how much the ``filled`` ln h lies below the true one, at each pair's x."""
        gap = self.feature, self.pair
        excess = np.log((filled.q[gap] + x[self.pair]) / filled.p[gap] / self.worst(x))
        excess = np.where(excess > _ROUNDING, excess, 0)
        return np.bincount(self.pair, excess, len(x)).astype(float)


def log_infimum(
    odds: PairOdds, gaps: OpenGaps, low: Floats, high: Floats, threshold: float | None = None
) -> Floats:
    """Return the infimum of ln h between ``low`` and ``high``, over all values of the gaps.

    Every p, and n1, must be above 0. With a ``threshold`` the search ends as soon as the infimum's
    side of it is certain, and only that side is right.
    """
    with np.errstate(all="ignore"):
        if len(gaps.pair):
            return _over_completions(odds, gaps, low, high, threshold)
        return _convex_minimum(odds, low, high, threshold)[0]


def _over_completions(
    odds: PairOdds, gaps: OpenGaps, low: Floats, high: Floats, threshold: float | None
) -> Floats:
    """Return the infimum of ln h for rows with non-MAR gaps, by branch and bound.

    On a stretch of x, ``OpenGaps.filled`` gives a convex lower bound of ln h. A stretch is halved
    for as long as that bound is below the least true ln h found so far.
    """
    least = np.full(len(low), np.inf)
    pending = [(np.arange(len(low)), odds, gaps, low, high)]
    while pending:
        pair, odds, gaps, low, high = pending.pop()
        filled = gaps.filled(odds, low, high)
        bound, x = _convex_minimum(filled, low, high, threshold)
        inside = (low < x) & (x < high)
        least[pair] = np.minimum(
            least[pair], bound + np.where(inside, gaps.shortfall(filled, x), 0)
        )

        middle = low / 2 + high / 2
        unsure = (bound < least[pair] - _PRECISION) & (low < middle) & (middle < high)
        if threshold is not None:
            unsure &= (bound <= threshold) & (least[pair] > threshold)
        if len(keep := np.flatnonzero(unsure)):
            again = pair[keep], odds.take(keep), gaps.among(unsure)
            pending += [(*again, low[keep], middle[keep]), (*again, middle[keep], high[keep])]
    return least


def _convex_minimum(
    odds: PairOdds, low: Floats, high: Floats, threshold: float | None
) -> tuple[Floats, Floats]:
    """Return the least ln h, and where it is. Try both ends, and then Newton's steps between them.

    With no feature in the product ln h is not convex, but it falls, so the first trial ends it.
    """
    least, where = np.full(len(low), np.inf), high.copy()
    pair, x = np.arange(len(low)), high
    for step in range(_MOST_STEPS):
        value, slope, curvature = odds.log_slope_and_curvature(x)
        better = value < least[pair]
        least[pair[better]], where[pair[better]] = value[better], x[better]
        falling = ~(slope >= 0)  # at x = 0 it can be undefined, where h is infinite
        low, high = np.where(falling, x, low), np.where(falling, high, x)
        # A convex function lies above its tangent, so it can't fall by more than this.
        fall = np.where(low < high, np.abs(slope) * (high - low), 0)
        newton = x - slope / curvature
        x = np.where((low < newton) & (newton < high), newton, low / 2 + high / 2)
        unsure = ~(fall <= _PRECISION) & (low < x) & (x < high)
        if step == 0:
            x, unsure = low, fall > _PRECISION
        if threshold is not None:
            unsure &= (least[pair] > threshold) & ~(value - fall > threshold)
        if not len(keep := np.flatnonzero(unsure)):
            break
        if len(keep) < len(pair):
            pair, low, high, x, odds = pair[keep], low[keep], high[keep], x[keep], odds.take(keep)
    return least, where
