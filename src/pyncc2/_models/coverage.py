"""Sets with a chosen coverage.

Sets with a chosen coverage come from cross-fitted conformal prediction (see docs/evidence.md). A
row's score for a class is then -ln P(class | row). The classes' limits come from out-of-fold
scores, so the coverage is measured and not proved.
"""

import math

import numpy as np

from pyncc2._arrays import Bools, Floats, Ints
from pyncc2._models.decision import TIE, best_class

_ROUNDING = 1e-9  # keeps a product that should be whole, such as 20 * 0.9, from being rounded up


def rows_needed(coverage: float) -> int:
    """Return the fewest scores for which ``limit`` is finite.

    >>> rows_needed(0.9)
    9
    """
    return math.ceil(coverage / (1 - coverage) - _ROUNDING)


def limit(scores: Floats, coverage: float) -> float:
    """Return the ceil((n + 1) P)-th smallest of n scores, or infinity if there are too few.

    >>> limit(np.arange(1.0, 20), 0.9), limit(np.arange(1.0, 9), 0.9)
    (18.0, inf)
    """
    rank = max(1, math.ceil((len(scores) + 1) * coverage - _ROUNDING))
    return float(np.sort(scores)[rank - 1]) if rank <= len(scores) else math.inf


def class_limits(
    scores: Floats, truth: Ints, n_classes: int, coverage: float, *, pooled: bool
) -> Floats:
    """Return each class's limit, from each row's score for its own class.

    A class without rows gets minus infinity, and so is in no set.
    """
    limits, shared = np.full(n_classes, -np.inf), limit(scores, coverage)
    for c in np.unique(truth):
        limits[c] = shared if pooled else limit(scores[truth == c], coverage)
    return limits


def covering_sets(scores: Floats, limits: Floats) -> Bools:
    """Return the classes whose score is within their limit, or else the top class.

    >>> covering_sets(np.array([[0.1, 2.0], [0.6, 3.0]]), np.array([0.5, 2.0])).tolist()
    [[True, True], [True, False]]
    """
    sets: Bools = scores <= limits + TIE
    empty = np.flatnonzero(~sets.any(axis=1))
    has_rows = np.broadcast_to(limits > -np.inf, sets.shape)
    sets[empty, best_class(-scores[empty], has_rows[empty])] = True
    return sets
