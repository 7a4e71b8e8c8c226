"""Fayyad and Irani's (IJCAI 1993) entropy cuts, in JNCC2's variant.

A cut parts a range of N rows, with k classes and entropy E, into (N1, k1, E1) below it and
(N2, k2, E2) above it. In bits,

    N gain = N E - N1 E1 - N2 E2
    N cost = log2(N - 1) + log2(3^k - 2) - k E + k1 E1 + k2 E2

The cut is allowed if gain > cost. JNCC2 also requires N2 > 1, except in the range that begins at
the lowest value. The allowed cut of highest gain wins, and the lowest of tied cuts.

With T(n) = n log2 n, rows of which n_c have class c have N E = T(N) - sum of T(n_c).
"""

from typing import NamedTuple

import numpy as np

from pyncc2._arrays import MISSING, Bools, Floats, Ints

GAIN_TIE = 1e-12
"""Gains that differ by no more than this are equal."""
_ROUNDING = 2.0**-43  # of a cut's size, which is about its thirteenth digit


def n_log_n(largest: int) -> Floats:
    """Return T(n) for n from 0 to ``largest``."""
    n = np.arange(largest + 1.0)
    table: Floats = n * np.log2(np.maximum(n, 1))
    return table


def upper_edges(cuts: Floats) -> Floats:
    """Return the greatest value that equals each cut but for rounding, whatever the units."""
    with np.errstate(over="ignore"):
        edges: Floats = cuts + _ROUNDING * np.abs(cuts)
    return edges


def bins(cuts: Floats, values: Floats) -> Ints:
    """Return each value's bin. A value equal to a cut falls in the lower bin.

    >>> bins(np.array([2.5]), np.array([1, 2.5, 3, np.nan])).tolist()
    [0, 0, 1, -1]
    >>> bins(np.array([27.2 / 2 + 27.4 / 2]), np.array([27.3])).tolist()
    [0]
    """
    return np.where(np.isnan(values), MISSING, np.searchsorted(upper_edges(cuts), values))


def midpoints(low: Floats, high: Floats) -> Floats:
    """Return the cuts between neighbouring values."""
    middle = low / 2 + high / 2
    # If the higher value equals the midpoint but for rounding, the lower must be the edge.
    return np.where(upper_edges(middle) < high, middle, -upper_edges(-low))


class ClassCounts(NamedTuple):
    """Some ranges, or one side of some cuts. Arrays by class have the class first."""

    by_class: Ints
    terms: Floats
    """T(n_c), by class."""
    n: Ints
    k: Ints
    bits: Floats
    """N E."""

    @classmethod
    def of(cls, by_class: Ints, t: Floats) -> "ClassCounts":
        """Describe rows from their counts by class. ``t`` is ``n_log_n`` of the most rows.

        >>> ClassCounts.of(np.array([[4, 3], [4, 0]]), n_log_n(8)).bits.tolist()
        [8.0, 0.0]
        """
        terms, n = t.take(by_class), by_class.sum(axis=0)
        k = (by_class > 0).sum(axis=0, dtype=np.int16)
        return cls(by_class, terms, n, k, t.take(n) - terms.sum(axis=0))

    def fixed_cost(self) -> Floats:
        """Return the terms of N cost that are the same for every cut of a range."""
        n, k = np.maximum(self.n, 2), np.maximum(self.k, 1)
        log_3k_less_2 = k * np.log2(3) + np.log2(1 - 2 * 3.0**-k)  # 3^k itself can overflow
        cost: Floats = np.log2(n - 1) + log_3k_less_2 - k * self.bits / n
        return cost


class Cuts(NamedTuple):
    """Cuts in rising order, each with the figures of the range that it parts."""

    below: ClassCounts
    above: ClassCounts
    range_bits: Floats
    fixed_cost: Floats
    lowest: Bools
    """Whether the range begins at the lowest value."""

    def gain(self) -> Floats:
        """Return N gain."""
        return self.range_bits - self.below.bits - self.above.bits

    def allowed(self) -> Bools:
        """Mark the cuts that may be made."""
        below, above = self.below, self.above
        cost = self.fixed_cost + _k_e(below.k, below.bits, below.n)
        cost += _k_e(above.k, above.bits, above.n)
        return (self.gain() > cost) & (below.n > 0) & (above.n > np.where(self.lowest, 0, 1))

    def least_cost_between(self) -> Floats:
        """Bound N cost from below, for all cuts that lie between each two neighbours here.

        A side's k and N E never fall when it gains rows.
        """
        below, above = self.below, self.above
        cost = self.fixed_cost[1:] + _k_e(below.k[:-1], below.bits[:-1], below.n[1:])
        return cost + _k_e(above.k[1:], above.bits[1:], above.n[:-1])

    def most_gain_between(self) -> Floats:
        """Bound N gain from above, for all cuts that lie between each two neighbours here.

        With b_c rows of class c below the cut and a_c above it,

            N gain = N E - T(N1) - T(N2) + sum over c of T(b_c) + T(a_c)

        T(N1) + T(N2) lies above its tangent at the midpoint, N1 log2 M1 + N2 log2 M2. With that
        in its place each class has a convex term of its own, which is greatest at an end.
        """
        below, above = self.below, self.above
        m1 = np.maximum((below.n[:-1] + below.n[1:]) / 2, 0.5)
        m2 = np.maximum(below.n[1:] + above.n[1:] - m1, 0.5)
        log_m1, log_m2 = np.log2(m1), np.log2(m2)
        terms = below.terms + above.terms
        rise = terms[:, 1:] - terms[:, :-1]
        rise -= (below.by_class[:, 1:] - below.by_class[:, :-1]) * (log_m1 - log_m2)
        at_start = terms[:, :-1].sum(axis=0) - below.n[:-1] * log_m1 - above.n[:-1] * log_m2
        most: Floats = self.range_bits[1:] + at_start + np.maximum(rise, 0, out=rise).sum(axis=0)
        return most


def _k_e(k: Ints, bits: Floats, n: Ints) -> Floats:
    product: Floats = k * bits / np.maximum(n, 1)
    return product
