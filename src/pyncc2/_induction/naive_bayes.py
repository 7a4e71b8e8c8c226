"""Naive Bayes with Laplace's prior, as JNCC2 has it.

score(c) = (n(c) + 1) * product over observed j of (n_j(a_j, c) + 1) / (o_j(c) + V_j)
"""

import numpy as np

from pyncc2._arrays import Floats
from pyncc2._induction.counts import Counts, Rows
from pyncc2._induction.credal import Stakes


def log_priors(counts: Counts, stakes: Stakes | None = None) -> Floats:
    """Return ln(n(c) + 1), or ln p(c) if prevalences are given, by experiment and class."""
    if stakes is not None and stakes.prevalence is not None:
        with np.errstate(divide="ignore"):
            return np.log(stakes.prevalence)
    return np.log1p(counts.classes, dtype=float)


def log_likelihoods(counts: Counts) -> Floats:
    """Return the log of each slot's factor. It is 0 for a gap and for an unused feature."""
    totals = counts.observed() + np.maximum(counts.sizes, 1)[:, :, None]
    terms = np.log((counts.cells + 1.0) / totals[:, counts.feature])
    terms[~counts.value_slots()] = 0
    return terms


def log_scores(counts: Counts, rows: Rows, stakes: Stakes | None = None) -> Floats:
    """Return ln score(c), rows by classes. Costs don't change it."""
    scores = rows.total(log_likelihoods(counts))
    scores += log_priors(counts, stakes).take(rows.experiment, axis=0)
    return scores
