"""Automatic caution: the (s, epsilon) with the best u65 in an inner cross-validation."""

from collections.abc import Sequence

import numpy as np

from pyncc2._arrays import Bools
from pyncc2._induction.credal import Caution, NonMar, Stakes, credal_model
from pyncc2._induction.inner import InnerFold
from pyncc2._induction.sets import credal_sets
from pyncc2._models.decision import set_utility

MOST_ROWS = 1200
CANDIDATES = [(s, epsilon) for s in (1.0, 4.0, 16.0) for epsilon in (0.5, 0.9, 0.98)]
"""A tie goes to the earliest."""


def choose_caution(
    folds: Sequence[InnerFold], non_mar: NonMar, selected: Bools, stakes: Stakes | None = None
) -> Caution:
    """Choose for each outer experiment. ``selected`` marks its features.

    With ``stakes`` the sets follow them, and each row's u65 is weighted by them.
    """
    n_experiments = len(selected)
    experiment = np.concatenate([fold.rows.experiment for fold in folds])
    truth = np.concatenate([fold.truth for fold in folds])
    weights = 1.0 if stakes is None else stakes.row_weights(experiment, truth)
    totals = []
    for candidate in CANDIDATES:
        caution = Caution.fixed(*candidate, n_experiments)
        sets = []
        for fold in folds:
            counts = fold.counts._replace(used=fold.counts.used & selected)
            sets.append(credal_sets(credal_model(counts, caution, non_mar, stakes), fold.rows))
        u65 = set_utility(np.concatenate(sets), truth, 0.65)
        totals.append(np.bincount(experiment, u65 * weights, n_experiments))
    best = np.round(totals, 6).argmax(axis=0)
    return Caution(*np.array(CANDIDATES)[best].T)
