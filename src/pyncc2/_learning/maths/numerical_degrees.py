"""How well a value fits a class, by each numerical classifier's formula. All degrees are logs."""

import math
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from pyncc2._arrays import CACHE_CELLS, Floats, Ints, blocks

_FLOOR = 1e-9
"""The least degree of the models whose degree can be 0."""
_LOG_ROOT_2_PI = math.log(2 * math.pi) / 2
_RELATIVE_ERROR = 1e-12  # the most by which skipping distant training values may change a degree


class Parameters(NamedTuple):
    """Every model's settings. A model reads only those that its ``Family`` lists."""

    tolerance: float = 0.5
    min_std: float = 0.01
    width: str = "class"
    alpha: float = 0.0
    beta: float = 1.0
    combine: str = "product"
    prior: str = "flat"
    neighbour: str = "row"


Degree = Callable[[Floats, Floats, int, Parameters], Floats]
"""Gives the log degree of sorted scaled queries. It takes a class's sorted scaled values, the
queries, the number N of training rows of any class that have a value, and the parameters."""


class Family(NamedTuple):
    """One of the numerical classifiers. They differ only in how they find a value's degree.

    A degree says how well a value fits a class: it is a density, a probability or a possibility.
    """

    title: str
    bayesian: bool
    numeric: Degree
    nominal: Callable[[Ints], Floats]
    """Gives the log degree of each value, from one class's counts."""
    defaults: Mapping[str, float | str]
    """The parameters of its degree."""


def laplace(counts: Ints) -> Floats:
    """p(u) = (count of u + 1) / (n + K).

    >>> (7 * np.exp(laplace(np.array([3, 1, 0])))).round(9).tolist()
    [4.0, 2.0, 1.0]
    """
    logs: Floats = np.log((counts + 1) / (counts.sum() + len(counts)))
    return logs


def nominal_possibility(counts: Ints) -> Floats:
    """The sum of p(w) over the values w that are no more frequent than u.

    >>> (7 * np.exp(nominal_possibility(np.array([3, 1, 0])))).round(9).tolist()
    [7.0, 3.0, 1.0]
    """
    ordered = np.sort(counts)
    mass = np.exp(laplace(ordered)).cumsum()
    logs: Floats = np.log(mass[np.searchsorted(ordered, counts, side="right") - 1])
    return logs


def nominal_seen(counts: Ints) -> Floats:
    """1 if the class has shown u, and otherwise the floor."""
    return np.log(np.where(counts > 0, 1, _FLOOR))


def gaussian_density(values: Floats, x: Floats, n_observed: int, parameters: Parameters) -> Floats:
    """ln(g(z) / s), with z = (x - mean) / s in the class, and g the standard normal density."""
    z, std = _standardized(values, x, parameters)
    return -z * z / 2 - _LOG_ROOT_2_PI - math.log(std)


def gaussian_possibility(
    values: Floats, x: Floats, n_observed: int, parameters: Parameters
) -> Floats:
    """ln T(z), with T(z) = erfc(|z| / sqrt 2) the two-sided tail."""
    z, _ = _standardized(values, x, parameters)
    return np.log(_scaled_tail(z)) - z * z / 2


def fuzzy_histogram(values: Floats, x: Floats, n_observed: int, parameters: Parameters) -> Floats:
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
    distance = _nearest_distance(values, x)
    return _floored_log((parameters.alpha + parameters.beta - distance) / parameters.beta)


def kernel_density(values: Floats, x: Floats, n_observed: int, parameters: Parameters) -> Floats:
    """ln of the mean of g((x - v_k) / h) / h: a kernel of width h at each training value v_k."""
    h = _width(values, n_observed, parameters)
    return _log_mean(values / h, x / h, None) - _LOG_ROOT_2_PI - math.log(h)


def kernel_possibility(
    values: Floats, x: Floats, n_observed: int, parameters: Parameters
) -> Floats:
    """ln of the mean over k of T((x - v_k) / h)."""
    h = _width(values, n_observed, parameters)
    return _log_mean(values / h, x / h, _scaled_tail)


def _standardized(values: Floats, x: Floats, parameters: Parameters) -> tuple[Floats, float]:
    std = max(float(values.std(ddof=1)) if len(values) > 1 else 0, parameters.min_std)
    return (x - values.mean()) / std, std


def _scaled_tail(z: Floats) -> Floats:
    """Return T(z) exp(z^2 / 2), which does not underflow where T does."""
    from scipy.special import erfcx

    scaled: Floats = erfcx(np.abs(z) / math.sqrt(2))
    return scaled


def _nearest_distance(values: Floats, x: Floats) -> Floats:
    """Return each query's distance to the nearest of the sorted values."""
    above = np.minimum(np.searchsorted(values, x), len(values) - 1)
    below = np.maximum(above - 1, 0)
    distance: Floats = np.minimum(np.abs(x - values[below]), np.abs(x - values[above]))
    return distance


def _floored_log(degree: Floats) -> Floats:
    return np.log(np.clip(degree, _FLOOR, 1))


def _width(values: Floats, n_observed: int, parameters: Parameters) -> float:
    return 1 / math.sqrt(n_observed if parameters.width == "shared" else len(values))


def _log_mean(values: Floats, x: Floats, factor: Callable[[Floats], Floats] | None) -> Floats:
    """Return ln of the mean of factor(z) exp(-z^2 / 2), with z = x - value.

    Terms are taken relative to the nearest value's. Those too far away to matter are skipped,
    which leaves each block of sorted queries one window of the sorted values.
    """
    centres, weights = np.unique(values, return_counts=True)
    nearest = _nearest_distance(centres, x) ** 2
    reach = np.sqrt(nearest + 2 * math.log(len(values) / _RELATIVE_ERROR)) * (1 + 1e-9)
    low, high = np.searchsorted(centres, x - reach), np.searchsorted(centres, x + reach, "right")
    sums = np.empty(len(x))
    for part in blocks(len(x), len(centres), CACHE_CELLS // 4):
        window = slice(low[part].min(), high[part].max())
        z = x[part, None] - centres[window]
        terms = np.exp((nearest[part, None] - z * z) / 2)
        sums[part] = (terms if factor is None else terms * factor(z)) @ weights[window]
    return np.log(sums / len(values)) - nearest / 2
