"""Bounds on the posterior, and the robustness of a single-class answer."""

import numpy as np

from pyncc2._arrays import Floats, blocks
from pyncc2._induction.counts import Rows
from pyncc2._induction.credal import CredalModel
from pyncc2._induction.infimum import Pairs, dominates, log_infimum
from pyncc2._induction.sets import credal_sets
from pyncc2._models import credal

ROBUSTNESS_CAP = 1e6
_FEWEST_FREE_ROWS = 1e-9
_HALVINGS = 28  # of the range of ln s, which leaves a relative error near 1e-7


def posterior_bounds(model: CredalModel, rows: Rows) -> tuple[Floats, Floats]:
    """Return the lower and the upper posterior, each rows by classes."""
    takes_part = model.takes_part[rows.experiment]
    n_rows, n_classes = takes_part.shape
    lower, upper = np.zeros(takes_part.shape), np.zeros(takes_part.shape)
    for part in blocks(n_rows, n_classes**2):
        asked = credal.class_pairs(takes_part[part])
        log_h = np.zeros(asked.shape)
        log_h[asked] = log_infimum(model, rows.take(part), Pairs(*np.nonzero(asked)))
        lower[part], upper[part] = credal.posterior_bounds(log_h, takes_part[part])
    return lower, upper


def robustness(model: CredalModel, rows: Rows) -> Floats:
    """Return the most free imaginary rows for which each answer is one class.

    The prior's fixed part is held still. The result is 0 if no number will do, and at most
    ``ROBUSTNESS_CAP``. Sets only grow with the free rows, so bisection finds it.
    """
    boldest = credal_sets(model._replace(free=np.full_like(model.free, _FEWEST_FREE_ROWS)), rows)
    single = np.flatnonzero(boldest.sum(axis=1) == 1)
    rivals = model.takes_part[rows.experiment[single]] & ~boldest[single]
    place, second = np.nonzero(rivals)
    pairs = Pairs(single[place], boldest[single].argmax(axis=1)[place], second)

    low = np.zeros(len(boldest))
    low[single] = _FEWEST_FREE_ROWS
    high = np.full(len(low), ROBUSTNESS_CAP)
    trial = high
    for _ in range(_HALVINGS + 1):
        holds = dominates(model, rows, pairs, free=trial[pairs.row])
        fails = np.bincount(pairs.row[~holds], minlength=len(low)) > 0
        low, high = np.where(fails | (low == 0), low, trial), np.where(fails, trial, high)
        # A rival that is still dominated where another is not can't be the first to get in.
        binding = ~holds | ~fails[pairs.row]
        pairs = pairs.take(binding & (low < high)[pairs.row])
        trial = np.sqrt(low * high)
    return low
