"""Naive Bayes as tables over the slots. Its formula is in ``_models.naive_bayes``."""

import numpy as np

from pyncc2._arrays import Floats
from pyncc2._induction.counts import Counts, Rows
from pyncc2._induction.credal_tables import Stakes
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


def reliance(counts: Counts) -> Floats:
    """Return, by experiment and feature, the share of rows by which it is unlike a useless one.

    A useless feature has the same mix of classes at every value. An unused one gets 0.
    """
    if not counts.used.any():
        return np.zeros(counts.used.shape)
    observed = counts.observed()
    mix = observed / np.maximum(observed.sum(axis=2, keepdims=True), 1)
    excess = counts.cells - counts.cells.sum(axis=2, keepdims=True) * counts.by_slot(mix)
    by_slot = np.abs(excess, out=excess).sum(axis=2) * counts.value_slots()
    moved = np.add.reduceat(by_slot, counts.gap_slot, axis=1) + 1e-9
    shares: Floats = counts.used * moved / counts.classes.sum(axis=1, keepdims=True)
    return shares


def log_scores(counts: Counts, rows: Rows, stakes: Stakes | None = None) -> Floats:
    """Return ln score(c), rows by classes. Costs don't change it."""
    scores = rows.total(log_likelihoods(counts))
    scores += log_priors(counts, stakes).take(rows.experiment, axis=0)
    return scores
