"""From log scores to posteriors, a class or a set of classes, and what an answer is worth.

Sets with a chosen coverage come from cross-fitted conformal prediction (see docs/evidence.md). A
row's score for a class is then -ln P(class | row). The classes' limits come from out-of-fold
scores, so the coverage is measured and not proved.
"""

import math

import numpy as np

from pyncc2._arrays import Bools, Floats, Ints, by_column

TIE = 1e-9
"""Log scores that differ by no more than this are equal. It is far above rounding error."""
_TIE_DECIMALS = 9  # the same tolerance, for figures that are rounded so that ties are exact
_ROUNDING = 1e-9  # keeps a product that should be whole, such as 20 * 0.9, from being rounded up


def best_class(scores: Floats, among: Bools | None = None) -> Ints:
    """Return the first class tied for the best log score, of all classes or of those marked.

    >>> best_class(np.array([[-2.0, -1.0, -1.0 + 1e-12]])).tolist()
    [1]
    """
    if among is not None:
        scores = np.where(among, scores, -np.inf)
    scores = by_column(scores)
    first: Ints = (scores >= scores.max(axis=-1, keepdims=True) - TIE).argmax(axis=-1)
    return first


def posteriors(scores: Floats, axis: int = -1) -> Floats:
    """Return the softmax of log scores, which have the classes along ``axis``."""
    shares: Floats = np.exp(scores - scores.max(axis=axis, keepdims=True))
    shares /= shares.sum(axis=axis, keepdims=True)
    return shares


def log_posteriors(scores: Floats) -> Floats:
    """Return the logs of ``posteriors``, which stay apart where those round to 0."""
    below_best = scores - scores.max(axis=-1, keepdims=True)
    logs: Floats = below_best - np.log(np.exp(below_best).sum(axis=-1, keepdims=True))
    return logs


def tempered(sums: Floats, lacking: Floats) -> Floats:
    """Shrink the summed terms of rows that lack some terms. The last axis is the classes.

    The sums are multiplied by k = 1 / sqrt(1 + ``lacking``), where ``lacking`` is the total
    tempering of the terms that a row lacks. Averaging the posterior over the values of those terms
    would do about the same.

    >>> tempered(np.array([[0.0, 4.0]]), np.array([3.0])).tolist()
    [[0.0, 2.0]]
    """
    scaled: Floats = sums / np.sqrt(1 + lacking)[..., None]
    return scaled


def log_odds(scores: Floats, positive: int) -> Floats:
    """Return ln(P(positive) / P(any other class)), rounded so that ties are exact."""
    if scores.shape[1] == 2:
        others = scores[:, 1 - positive]
    else:
        others = np.logaddexp.reduce(np.delete(scores, positive, axis=1), axis=1)
    odds: Floats = np.round(scores[:, positive] - others, _TIE_DECIMALS)
    return odds


def sets_of_one(labels: Ints, n_classes: int) -> Bools:
    """Return each label as a set that holds it alone."""
    sets: Bools = labels[:, None] == np.arange(n_classes)
    return sets


def ambiguity(scores: Floats) -> Floats:
    """Return each row's second-best score over its best, given log scores."""
    return np.exp(log_ambiguity(scores))


def log_ambiguity(scores: Floats) -> Floats:
    """Return ln(second-best score / best score), rounded so that ties are exact.

    With one class it is minus infinity.
    """
    if scores.shape[1] < 2:
        return np.full(len(scores), -np.inf)
    top = np.partition(scores, -2, axis=1)[:, -2:]
    ratio: Floats = np.round(top[:, 0] - top[:, 1], _TIE_DECIMALS)
    return ratio


def utility(discounted: Floats, for_a_pair: float) -> Floats:
    """Return u65 or u80 (Zaffalon, Corani and Maua 2012): the parabola through (1/2, for_a_pair).

    ``discounted`` is 1 / size if the set holds the true class, and otherwise 0.

    >>> utility(np.array([0, 1 / 2, 1]), 0.65).round(9).tolist()
    [0.0, 0.65, 1.0]
    """
    return discounted + (4 * for_a_pair - 2) * discounted * (1 - discounted)


def best_u65_sets(posteriors: Floats) -> Bools:
    """Return each row's set of highest expected u65, as booleans by class.

    It is the top k classes, for the k of highest (their total posterior) * (1.6 / k - 0.6 / k^2).
    A tie goes to the smaller set, and then to the first class.

    >>> best_u65_sets(np.array([[0.3, 0.7], [0.4, 0.6], [0.35, 0.65]])).tolist()
    [[False, True], [True, True], [False, True]]
    """
    order = np.argsort(-posteriors, axis=1, kind="stable")
    held = np.take_along_axis(posteriors, order, axis=1).cumsum(axis=1)
    worth = held * utility(1 / np.arange(1.0, posteriors.shape[1] + 1), 0.65)
    last = (worth >= worth.max(axis=1, keepdims=True) - TIE).argmax(axis=1)
    sets: Bools = np.argsort(order, axis=1) <= last[:, None]
    return sets


def rows_needed(coverage: float) -> int:
    """Return the fewest scores for which ``_conformal_limit`` is finite.

    >>> rows_needed(0.9)
    9
    """
    return math.ceil(coverage / (1 - coverage) - _ROUNDING)


def class_limits(
    scores: Floats, truth: Ints, n_classes: int, coverage: float, *, pooled: bool
) -> Floats:
    """Return each class's limit, from each row's score for its own class.

    A class without rows gets minus infinity, and so is in no set.
    """
    limits, shared = np.full(n_classes, -np.inf), _conformal_limit(scores, coverage)
    for c in np.unique(truth):
        limits[c] = shared if pooled else _conformal_limit(scores[truth == c], coverage)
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


def _conformal_limit(scores: Floats, coverage: float) -> float:
    """Return the ceil((n + 1) P)-th smallest of n scores, or infinity if there are too few.

    >>> _conformal_limit(np.arange(1.0, 20), 0.9), _conformal_limit(np.arange(1.0, 9), 0.9)
    (18.0, inf)
    """
    rank = max(1, math.ceil((len(scores) + 1) * coverage - _ROUNDING))
    return float(np.sort(scores)[rank - 1]) if rank <= len(scores) else math.inf
