"""Degrees from the proximity P(d) = (alpha + beta - d) / beta, limited to [0, 1]."""

import numpy as np

from pyncc2._arrays import Floats
from pyncc2._models.numerical.nominal import FLOOR
from pyncc2._models.numerical.parameters import Parameters


def histogram(values: Floats, x: Floats, n_observed: int, parameters: Parameters) -> Floats:
    """ln of the mean over k of P(|x - v_k|), from prefix sums of the sorted values.

    The proximity P(d) is (alpha + beta - d) / beta, limited to [0, 1].
    """
    alpha, beta = parameters.alpha, parameters.beta
    reach = alpha + beta
    prefix = np.append(0, values.cumsum())
    # P rises over values[a:b], is 1 over values[b:c], and falls over values[c:d].
    b, c = np.searchsorted(values, x - alpha), np.searchsorted(values, x + alpha, "right")
    a = np.minimum(np.searchsorted(values, x - reach, "right"), b)
    d = np.maximum(np.searchsorted(values, x + reach), c)
    rising = (b - a) * (reach - x) + prefix[b] - prefix[a]
    falling = (d - c) * (reach + x) - prefix[d] + prefix[c]
    return _floored_log((c - b + (rising + falling) / beta) / len(values))


def nearest(values: Floats, x: Floats, n_observed: int, parameters: Parameters) -> Floats:
    """ln of the maximum over k of P(|x - v_k|)."""
    distance = nearest_distance(values, x)
    return _floored_log((parameters.alpha + parameters.beta - distance) / parameters.beta)


def nearest_distance(values: Floats, x: Floats) -> Floats:
    """Return each query's distance to the nearest of the sorted values."""
    above = np.minimum(np.searchsorted(values, x), len(values) - 1)
    below = np.maximum(above - 1, 0)
    distance: Floats = np.minimum(np.abs(x - values[below]), np.abs(x - values[above]))
    return distance


def _floored_log(degree: Floats) -> Floats:
    return np.log(np.clip(degree, FLOOR, 1))
