"""Naive Bayes as tables over the slots. Its formula is in ``nbc_and_ncc2.py``."""

import numpy as np

from pyncc2._arrays import Floats, Ints
from pyncc2._learning.batched.counts import Counts, SlotRows
from pyncc2._learning.batched.credal_tables import Costs
from pyncc2._learning.maths.decision import posteriors
from pyncc2._learning.maths.nbc_and_ncc2 import log_likelihood, log_prior

_TIE_DECIMALS = 12  # importances that agree to so many decimals are equal
_LEAST_RELIANCE = 1e-9  # the scale of the weights of features in use whose importance is 0 or less


def log_priors(counts: Counts, costs: Costs | None = None) -> Floats:
    """Return ln(n(c) + 1), or the log of the prevalence, by experiment and class."""
    return log_prior(counts.classes, None if costs is None else costs.prevalence)


def log_likelihoods(counts: Counts) -> Floats:
    """Return the log of each slot's factor. It is 0 for a gap and for an unused feature."""
    terms = log_likelihood(
        counts.cells, counts.by_slot(counts.observed()), counts.by_slot(np.maximum(counts.sizes, 1))
    )
    terms[~counts.value_slots()] = 0
    return terms


def importance(counts: Counts, costs: Costs | None = None) -> Floats:
    """Return, by experiment and feature, the share of the class's entropy that it removes alone.

    That is the mean of ln(P(class | value) / P(class)), with each row taken out of the counts
    first, so that a feature gains nothing by having a value for each row. Classes weigh as they
    do in the prior. An unused feature gets 0.
    """
    prior = posteriors(log_priors(counts, costs))
    chance = np.exp(log_likelihoods(counts))
    e, slot, c = np.nonzero(counts.cells * counts.value_slots()[:, :, None])
    n, whole = counts.cells[e, slot, c], chance[e, slot, c]
    without = n / ((n + 1) / whole - 1)
    overall = (chance @ prior[:, :, None])[e, slot, 0] + prior[e, c] * (without - whole)
    gains = n * row_weights(counts.classes, prior)[e, c] * np.log(without / overall)
    places = e * counts.used.shape[1] + counts.feature[slot]
    return np.bincount(places, gains, counts.used.size).astype(float).reshape(counts.used.shape)


def row_weights(class_sizes: Ints, prior: Floats) -> Floats:
    """Return what a row of each class weighs in an ``importance``. The classes are last."""
    present = np.where((class_sizes > 0) & (prior > 0), prior, 1)
    entropy = -(present * np.log(present)).sum(axis=-1, keepdims=True)
    weights: Floats = prior / class_sizes.clip(1) / entropy.clip(1e-12)
    return weights


def reliance(counts: Counts, costs: Costs | None = None) -> Floats:
    """Return weights that rank the features as ``importance`` does, and are 0 only if unused."""
    found = importance(counts, costs).round(_TIE_DECIMALS)
    weights: Floats = counts.used * (found.clip(0) + _LEAST_RELIANCE * np.exp(found.clip(max=0)))
    return weights


def log_scores(counts: Counts, rows: SlotRows, costs: Costs | None = None) -> Floats:
    """Return ln score(c), rows by classes. Costs don't change it."""
    scores = rows.total(log_likelihoods(counts))
    scores += log_priors(counts, costs).take(rows.experiment, axis=0)
    return scores
