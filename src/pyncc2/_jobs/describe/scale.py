"""The scale on which points become posteriors and answers."""

import numpy as np

from pyncc2._arrays import Floats
from pyncc2._jobs.describe.findings import DOUBLING, Scale, in_points
from pyncc2._models.decision import posteriors

_CHANCES = np.array([0.001, 0.01, 0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95, 0.99, 0.999])


def scale_of(log_prior: Floats, log_cost: Floats | None, positive: int | None) -> Scale:
    """Return the scale of a model whose log scores start from ``log_prior``."""
    start, base = in_points(log_prior, positive), posteriors(log_prior)
    cost = np.zeros(len(start)) if log_cost is None else in_points(log_cost, positive)
    if positive is None or len(start) != 2:
        return Scale(start, base, cost, totals=np.empty(0), chances=np.empty(0), turn=None)
    totals = DOUBLING * np.log2(_CHANCES / (1 - _CHANCES)) - start[positive]
    threshold = posteriors(np.zeros(2) if log_cost is None else -log_cost)[positive]
    turn = float(-cost[positive] - start[positive]), float(threshold)
    return Scale(start, base, cost, totals=totals, chances=_CHANCES, turn=turn)
