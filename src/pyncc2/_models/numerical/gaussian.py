"""Degrees from one Gaussian for each class, with z = (x - mean) / standard deviation."""

import math

import numpy as np

from pyncc2._arrays import Floats
from pyncc2._models.numerical.parameters import Parameters

LOG_ROOT_2_PI = math.log(2 * math.pi) / 2


def density(values: Floats, x: Floats, n_observed: int, parameters: Parameters) -> Floats:
    """ln(g(z) / s), with z = (x - mean) / s in the class, and g the standard normal density."""
    z, std = _standardized(values, x, parameters)
    return -z * z / 2 - LOG_ROOT_2_PI - math.log(std)


def possibility(values: Floats, x: Floats, n_observed: int, parameters: Parameters) -> Floats:
    """ln T(z), with T(z) = erfc(|z| / sqrt 2) the two-sided tail."""
    z, _ = _standardized(values, x, parameters)
    return np.log(scaled_tail(z)) - z * z / 2


def scaled_tail(z: Floats) -> Floats:
    """Return T(z) exp(z^2 / 2), which does not underflow where T does."""
    from scipy.special import erfcx

    scaled: Floats = erfcx(np.abs(z) / math.sqrt(2))
    return scaled


def _standardized(values: Floats, x: Floats, parameters: Parameters) -> tuple[Floats, float]:
    std = max(float(values.std(ddof=1)) if len(values) > 1 else 0, parameters.min_std)
    return (x - values.mean()) / std, std
