"""Naive Bayes with Laplace's prior, as JNCC2 has it.

score(c) = (n(c) + 1) * product over observed j of (n_j(a_j, c) + 1) / (o_j(c) + V_j)
"""

import numpy as np

from pyncc2._arrays import Floats
from pyncc2._induction.counts import Counts, Rows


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
