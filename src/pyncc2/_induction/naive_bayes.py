"""Naive Bayes as tables over the slots. Its formula is in ``_models.naive_bayes``."""

import numpy as np

from pyncc2._arrays import Floats
from pyncc2._induction.counts import Counts, Rows
from pyncc2._induction.credal import Stakes
from pyncc2._models.naive_bayes import log_likelihood, log_prior


def log_priors(counts: Counts, stakes: Stakes | None = None) -> Floats:
    """Return the log of the classes' own factor, by experiment and class."""
    return log_prior(counts.classes, None if stakes is None else stakes.prevalence)


def log_likelihoods(counts: Counts) -> Floats:
    """Return the log of each slot's factor. It is 0 for a gap and for an unused feature."""
    terms = log_likelihood(
        counts.cells, counts.by_slot(counts.observed()), counts.by_slot(np.maximum(counts.sizes, 1))
    )
    terms[~counts.value_slots()] = 0
    return terms


def log_scores(counts: Counts, rows: Rows, stakes: Stakes | None = None) -> Floats:
    """Return ln score(c), rows by classes. Costs don't change it."""
    scores = rows.total(log_likelihoods(counts))
    scores += log_priors(counts, stakes).take(rows.experiment, axis=0)
    return scores
