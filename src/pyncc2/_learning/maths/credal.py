"""NCC2's priors and its treatment of gaps (Corani and Zaffalon, JMLR 9, 2008).

The prior is Walley's imprecise Dirichlet model: s imaginary rows of any class and values. A gap
that is not missing at random may hide any value. With y imaginary rows in class c, the joint
chance of that class and a row's values lies between exp L_c(y) and exp U_c(y), up to a constant:

    L_c(y) = ln(n(c) + y) + sum over j of ln(p_j / (d_j + y))
    U_c(y) = ln(n(c) + y) + sum over j of ln((q_j + y) / (d_j + y))

U rises with y. L never does, unless the sum is empty. A prevalence replaces n(c) + y, and a cost
w(c) adds ln w(c). The class is the last axis of every array here.
"""

from typing import NamedTuple

import numpy as np

from pyncc2._arrays import Bools, Floats, Ints

_LEAST_FLOAT = 5e-324  # the least positive float; as a divisor it turns 0 / 0 into 0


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
