"""Naive Bayes with Laplace's prior, as JNCC2 has it.

score(c) = (n(c) + 1) * product over observed j of (n_j(a_j, c) + 1) / (o_j(c) + V_j)
"""

import numpy as np

from pyncc2._arrays import Bools, Floats, Ints
from pyncc2._models.counts import Counts, Rows

TIE = 1e-9
"""Log scores that differ by no more than this are equal."""


def log_priors(counts: Counts) -> Floats:
    """Return ln(n(c) + 1), by experiment and class."""
    return np.log1p(counts.classes, dtype=float)


def log_likelihoods(counts: Counts) -> Floats:
    """Return the log of each slot's factor. It is 0 for a gap and for an unused feature."""
    totals = counts.observed() + np.maximum(counts.sizes, 1)[:, :, None]
    terms = np.log((counts.cells + 1.0) / totals[:, counts.feature])
    terms[~counts.value_slots()] = 0
    return terms


def log_scores(counts: Counts, rows: Rows) -> Floats:
    """Return ln score(c), rows by classes."""
    scores = rows.total(log_likelihoods(counts))
    scores += log_priors(counts).take(rows.experiment, axis=0)
    return scores


def best_class(scores: Floats, among: Bools | None = None) -> Ints:
    """Return the first class tied for the best log score, of all classes or of those marked.

    >>> best_class(np.array([[-2.0, -1.0, -1.0 + 1e-12]])).tolist()
    [1]
    """
    if among is not None:
        scores = np.where(among, scores, -np.inf)
    first: Ints = (scores >= scores.max(axis=-1, keepdims=True) - TIE).argmax(axis=-1)
    return first


def posteriors(scores: Floats) -> Floats:
    """Return the scores divided by their sum, from their logs."""
    shares: Floats = np.exp(scores - scores.max(axis=-1, keepdims=True))
    shares /= shares.sum(axis=-1, keepdims=True)
    return shares


def log_ambiguity(scores: Floats) -> Floats:
    """Return ln(second-best score / best score), rounded so that ties are exact.

    With one class it is minus infinity.
    """
    if scores.shape[1] < 2:
        return np.full(len(scores), -np.inf)
    top = np.partition(scores, -2, axis=1)[:, -2:]
    ratio: Floats = np.round(top[:, 0] - top[:, 1], 9)
    return ratio
