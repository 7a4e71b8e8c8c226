"""The one rule by which every interval of a cross-validation is widened. See docs/validation.md.

An interval from the rows scored takes the model as given. In cross-validation the same rows also
made the models, and the model of all the rows is none of the folds' models. How much that matters
shows in how a figure changes from run to run, because the rows stay and only the models change.

The constants were chosen by simulation, in the scenarios of ``benchmarks/intervals.py``, so that
every figure covers over 90% and no interval of a strong signal grows by more than a third.
"""

import math

from pyncc2._evaluation.intervals import Interval

DEVIATIONS = 4
FACTOR = 1.23
CAUTIOUS_FACTOR = 1.5
"""For a weak signal, and for too few runs. The runs then understate how the models vary."""
FEWEST_RUNS = 5


def widened(
    found: Interval,
    runs: int,
    *,
    sd: float = 0,
    is_weak: bool = False,
    bounds: tuple[float, float] = (-math.inf, math.inf),
) -> Interval:
    """Lengthen each side by a factor, or to ``DEVIATIONS`` times the ``sd`` between the runs.

    The longer of the two counts. Without cross-validation ``runs`` is 0, and nothing changes.

    >>> widened(Interval(0.5, 0.25, 0.625), 10, sd=0.0625, is_weak=True)[:3]
    (0.5, 0.125, 0.75)
    """
    if not runs or math.isnan(found.low):
        return found
    factor = CAUTIOUS_FACTOR if is_weak or runs < FEWEST_RUNS else FACTOR
    below, above = (
        max(factor * abs(limit - found.value), DEVIATIONS * sd) for limit in (found.low, found.high)
    )
    return found._replace(
        low=max(bounds[0], found.value - below), high=min(bounds[1], found.value + above)
    )


def in_words(runs: int, *, has_auc: bool) -> str:
    """Say what was done to each side of an interval, for a methods paragraph."""
    text = f"made {FACTOR if runs >= FEWEST_RUNS else CAUTIOUS_FACTOR:g} times as long"
    if has_auc and runs >= FEWEST_RUNS:
        text += f" ({CAUTIOUS_FACTOR:g} times if its AUC was not clearly above 0.5)"
    if runs > 1:
        text += f", or {DEVIATIONS} standard deviations between the runs if that was longer"
    return text
