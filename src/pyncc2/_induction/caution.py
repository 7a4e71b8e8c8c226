"""Automatic caution.

The caution chosen is the (s, epsilon) with the best u65 in an inner cross-validation. The quick
bounds of ``credal_sets`` give the most u65 that a candidate can reach. The exact search for its
sets is run only if that could still be the best. This saves much time, because the search is
slowest for the vague candidates, which tend to lose.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np

from pyncc2._arrays import Bools, Floats
from pyncc2._induction.counts import InnerFold
from pyncc2._induction.credal_sets import Screen
from pyncc2._induction.credal_tables import Caution, NonMar, Stakes, credal_model
from pyncc2._induction.infimum import dominates
from pyncc2._models.decision import utility

MOST_ROWS_FOR_CAUTION = 1200
"""About this many of a training set's rows, at most, are scored. It limits the time."""
CANDIDATES = [(s, epsilon) for s in (1.0, 4.0, 16.0) for epsilon in (0.5, 0.9, 0.98)]
"""The pairs (s, epsilon) that are tried. A tie goes to the earliest."""
_LEAST_VAGUE_FIRST = np.argsort([(1 - epsilon) * s for s, epsilon in CANDIDATES])
_DECIMALS = 6  # of a sum of utilities, beyond which candidates are tied


def choose_caution(
    folds: Sequence[InnerFold], non_mar: NonMar, selected: Bools, stakes: Stakes | None = None
) -> Caution:
    """Choose s and epsilon for each outer experiment. ``selected`` marks the features it uses.

    With ``stakes`` the sets follow them, and each row's u65 is weighted by them.
    """
    n_experiments = len(selected)
    experiment = np.concatenate([fold.rows.experiment for fold in folds])
    truth = np.concatenate([fold.truth for fold in folds])
    is_true = truth[:, None] == np.arange(folds[0].counts.classes.shape[1])
    weights = 1.0 if stakes is None else stakes.row_weights(experiment, truth)

    def total_u65(holding: list[Bools], sized: list[Bools]) -> Floats:
        """Sum u65 by experiment, with hits from the sets ``holding`` and sizes from ``sized``."""
        size = np.count_nonzero(np.concatenate(sized) | is_true, axis=1)
        u65 = utility(np.concatenate(holding)[is_true] / size, 0.65)
        return np.bincount(experiment, u65 * weights, n_experiments).astype(float).round(_DECIMALS)

    totals = np.full((len(CANDIDATES), n_experiments), -np.inf)
    for place in _LEAST_VAGUE_FIRST:
        s, epsilon = CANDIDATES[place]
        caution = Caution.fixed(s, epsilon, n_experiments)
        screened = []
        for counts, rows, _ in folds:
            counts = counts._replace(used=counts.used & selected)
            model = credal_model(counts, caution, non_mar, stakes)
            screened.append((Screen(model).narrow(rows), model, rows))
        possible = [narrowed.possible for narrowed, _, _ in screened]
        certain = [narrowed.certain() for narrowed, _, _ in screened]
        can_win = total_u65(possible, certain) >= totals.max(axis=0)
        if can_win.any():
            sets = [
                narrowed.settled(partial(dominates, model, rows), can_win[rows.experiment])
                for narrowed, model, rows in screened
            ]
            totals[place, can_win] = total_u65(sets, sets)[can_win]
    return Caution(*np.array(CANDIDATES)[totals.argmax(axis=0)].T)
