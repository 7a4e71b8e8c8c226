"""Bounds on the posterior, and the robustness of a single-class answer."""

from collections.abc import Iterator

import numpy as np

from pyncc2._arrays import Floats, blocks
from pyncc2._induction.counts import Rows
from pyncc2._induction.credal_sets import credal_sets
from pyncc2._induction.credal_tables import CredalModel
from pyncc2._induction.infimum import Pairs, dominates, log_infimum
from pyncc2._models import credal

# Robustness is sought between these two numbers of imaginary rows.
_FEWEST_FREE_ROWS, ROBUSTNESS_CAP = 1e-9, 1e6
_HALVINGS = 28  # of the range of ln s, which leaves a relative error near 1e-7


def posterior_bounds(model: CredalModel, rows: Rows) -> tuple[Floats, Floats]:
    """Return the lower and the upper posterior, each rows by classes."""
    takes_part = model.takes_part[rows.experiment]
    lower, upper = np.zeros(takes_part.shape), np.zeros(takes_part.shape)
    for part, log_h in _log_infima(model, rows):
        lower[part], upper[part] = credal.posterior_bounds(log_h, takes_part[part])
    return lower, upper


def _log_infima(model: CredalModel, rows: Rows) -> Iterator[tuple[slice, Floats]]:
    """Yield blocks of rows, each with inf ln h by row and two classes."""
    if model.dial is not None:
        limits = _log_infima(model.dial.limit, rows)
        for part, log_h in _log_infima(model._replace(dial=None), rows):
            yield (
                part,
                np.fmax(log_h + model.dial.factors.pairwise(rows.take(part)), next(limits)[1]),
            )
        return
    hopeful, high, rise, fall = _at_the_far_end(model, rows)
    has_open_gap = np.asarray(model.open_gap.take(rows.slots).any(axis=0))
    for part in blocks(len(high), high.shape[1] ** 2):
        with np.errstate(invalid="ignore"):
            log_h = hopeful[part, :, None] - high[part, None, :]
        is_falling = rise[part, :, None] <= fall[part, None, :]
        is_falling &= ~has_open_gap[part, None, None]
        asked = credal.class_pairs(model.takes_part[rows.experiment[part]]) & ~is_falling
        log_h[asked] = log_infimum(model, rows.take(part), Pairs(*np.nonzero(asked)))
        yield part, log_h


def _at_the_far_end(model: CredalModel, rows: Rows) -> list[Floats]:
    """Return L(0), U(s) and the two parts of the slope of ln h at x = s, each rows by classes.

    ln h is convex, so where c1's part is at most c2's, its infimum is L_c1(0) - U_c2(s).
    """
    s, (n, p, q, d) = model.free[:, None, None], (model.n, model.p, model.q, model.d)
    with np.errstate(all="ignore"):
        of_classes = [np.log(n), np.log(n + s[:, 0]), -1 / n, 1 / (n + s[:, 0])]
        if model.log_prevalence is not None:
            of_classes = [model.log_prevalence, model.log_prevalence, 0 * n, 0 * n]
        of_slots = [credal.lower_term(p, d, 0 * s), credal.upper_term(q, d, s)]
        of_slots += [1 / d, 1 / (q + s) - 1 / (d + s)]
        return [
            rows.total(np.where(model.enters[..., None], terms, 0)) + first[rows.experiment]
            for first, terms in zip(of_classes, of_slots, strict=True)
        ]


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
