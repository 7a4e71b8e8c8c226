"""Degrees from one Gaussian kernel of width h at each training value."""

import math
from collections.abc import Callable

import numpy as np

from pyncc2._arrays import CACHE_CELLS, Floats, blocks
from pyncc2._models.numerical.gaussian import LOG_ROOT_2_PI, scaled_tail
from pyncc2._models.numerical.parameters import Parameters
from pyncc2._models.numerical.proximity import nearest_distance

_RELATIVE_ERROR = 1e-12  # the most by which skipping distant training values may change a degree


def density(values: Floats, x: Floats, n_observed: int, parameters: Parameters) -> Floats:
    """ln of the mean of g((x - v_k) / h) / h: a kernel of width h at each training value v_k."""
    h = _width(values, n_observed, parameters)
    return _log_mean(values / h, x / h, None) - LOG_ROOT_2_PI - math.log(h)


def possibility(values: Floats, x: Floats, n_observed: int, parameters: Parameters) -> Floats:
    """ln of the mean over k of T((x - v_k) / h)."""
    h = _width(values, n_observed, parameters)
    return _log_mean(values / h, x / h, scaled_tail)


def _width(values: Floats, n_observed: int, parameters: Parameters) -> float:
    return 1 / math.sqrt(n_observed if parameters.width == "shared" else len(values))


def _log_mean(values: Floats, x: Floats, factor: Callable[[Floats], Floats] | None) -> Floats:
    """Return ln of the mean of factor(z) exp(-z^2 / 2), with z = x - value.

    Terms are taken relative to the nearest value's. Those too far away to matter are skipped,
    which leaves each block of sorted queries one window of the sorted values.
    """
    centres, weights = np.unique(values, return_counts=True)
    nearest = nearest_distance(centres, x) ** 2
    reach = np.sqrt(nearest + 2 * math.log(len(values) / _RELATIVE_ERROR)) * (1 + 1e-9)
    low, high = np.searchsorted(centres, x - reach), np.searchsorted(centres, x + reach, "right")
    sums = np.empty(len(x))
    for part in blocks(len(x), len(centres), CACHE_CELLS // 4):
        window = slice(low[part].min(), high[part].max())
        z = x[part, None] - centres[window]
        terms = np.exp((nearest[part, None] - z * z) / 2)
        sums[part] = (terms if factor is None else terms * factor(z)) @ weights[window]
    return np.log(sums / len(values)) - nearest / 2
