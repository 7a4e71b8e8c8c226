"""The set of classes that is worth most, from any classifier's posteriors."""

import numpy as np

from pyncc2._arrays import Bools, Floats
from pyncc2._models.decision import TIE, utility


def best_u65_sets(posteriors: Floats) -> Bools:
    """Return each row's set of highest expected u65, as booleans by class.

    It is the top k classes, for the k of highest (their total posterior) * (1.6 / k - 0.6 / k^2).
    A tie goes to the smaller set, and then to the first class.

    >>> best_u65_sets(np.array([[0.3, 0.7], [0.4, 0.6], [0.35, 0.65]])).tolist()
    [[False, True], [True, True], [False, True]]
    """
    order = np.argsort(-posteriors, axis=1, kind="stable")
    held = np.take_along_axis(posteriors, order, axis=1).cumsum(axis=1)
    worth = held * utility(1 / np.arange(1.0, posteriors.shape[1] + 1), 0.65)
    last = (worth >= worth.max(axis=1, keepdims=True) - TIE).argmax(axis=1)
    sets: Bools = np.argsort(order, axis=1) <= last[:, None]
    return sets
