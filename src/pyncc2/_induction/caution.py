"""Automatic caution: the (s, epsilon) with the best u65 in an inner cross-validation."""

from collections.abc import Sequence

import numpy as np

from pyncc2._arrays import Bools
from pyncc2._induction.credal import Caution, NonMar, credal_model
from pyncc2._induction.inner import InnerFold
from pyncc2._induction.sets import credal_sets
from pyncc2._models.decision import set_utility

MOST_ROWS = 1200
CANDIDATES = [(s, epsilon) for s in (1.0, 4.0, 16.0) for epsilon in (0.5, 0.9, 0.98)]
"""A tie goes to the earliest."""


def choose_caution(folds: Sequence[InnerFold], non_mar: NonMar, selected: Bools) -> Caution:
    """Choose for each outer experiment. ``selected`` marks its features."""
    n_experiments = len(selected)
    totals = np.zeros((len(CANDIDATES), n_experiments))
    for counts, rows, truth in folds:
        counts = counts._replace(used=counts.used & selected)
        for total, candidate in zip(totals, CANDIDATES, strict=True):
            model = credal_model(counts, Caution.fixed(*candidate, n_experiments), non_mar)
            u65 = set_utility(credal_sets(model, rows), truth, 0.65)
            total += np.bincount(rows.experiment, u65, n_experiments)
    best = totals.round(6).argmax(axis=0)
    return Caution(*np.array(CANDIDATES)[best].T)
