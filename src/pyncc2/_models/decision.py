"""From log scores to a class, and what an answer is worth."""

import numpy as np

from pyncc2._arrays import Bools, Floats, Ints, by_column

TIE = 1e-9
"""Log scores that differ by no more than this are equal. It is far above rounding error."""
_TIE_DECIMALS = 9  # the same tolerance, for figures that are rounded so that ties are exact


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


def posteriors(scores: Floats) -> Floats:
    """Return the softmax of log scores, whose last axis is the classes."""
    shares: Floats = np.exp(scores - scores.max(axis=-1, keepdims=True))
    shares /= shares.sum(axis=-1, keepdims=True)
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
