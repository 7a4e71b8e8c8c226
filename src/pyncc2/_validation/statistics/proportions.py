"""Comparing shares between classes: an interval for their ratio, and a test of their equality."""

import numpy as np

from pyncc2._arrays import Floats, Ints
from pyncc2._validation.statistics.intervals import Z, t_quantile

_LOG_RANGE = 40.0  # the logarithm of a limit is sought within this distance of 0
_HALVINGS = 42  # which find it to about 1e-11


def ratio_interval(x1: Floats, n1: Floats, x2: Floats, n2: Floats) -> tuple[Floats, Floats]:
    """Return the 95% score interval of (x1 / n1) / (x2 / n2) (Koopman 1984).

    Counts need not be whole. A zero count opens one end, and an n of 0 makes both ends NaN.

    >>> low, high = ratio_interval(*np.array([[36.0], [40], [16], [80]]))
    >>> print(low.round(2), high.round(2))
    [2.94] [7.15]
    """
    defined = (n1 > 0) & (n2 > 0)
    n1, n2 = np.where(defined, n1, 1), np.where(defined, n2, 1)
    with np.errstate(divide="ignore"):
        low, high = _lower_end(x1, n1, x2, n2), 1 / _lower_end(x2, n2, x1, n1)
    return np.where(defined, low, np.nan), np.where(defined, high, np.nan)


def log_factorials(most: int) -> Floats:
    """Return ln k! for k from 0 to ``most``."""
    logs: Floats = np.log(np.arange(most + 1).clip(1)).cumsum()
    return logs


def fisher_tests(marked: Ints, sizes: Ints, log_factorial: Floats) -> Floats:
    """Return, for each class against the rest, Fisher's two-sided p for equal shares marked.

    >>> fisher_tests(np.array([3, 0]), np.array([3, 3]), log_factorials(6)).round(9).tolist()
    [0.1, 0.1]
    """

    def log_choose(n: Ints | int, k: Ints | int) -> Floats:
        ways: Floats = log_factorial[n] - log_factorial[k] - log_factorial[n - k]
        return ways

    total, drawn = int(sizes.sum()), int(marked.sum())
    least = np.maximum(drawn - (total - sizes), 0)
    lengths = np.minimum(sizes, drawn) - least + 1
    owner = np.repeat(np.arange(len(sizes)), lengths)
    offset = lengths.cumsum() - lengths - least
    k, n = np.arange(len(owner)) - offset[owner], sizes[owner]
    log_chance = log_choose(n, k) + log_choose(total - n, drawn - k) - log_choose(total, drawn)
    as_rare = log_chance <= log_chance[offset + marked][owner] + 1e-6
    return np.minimum(np.bincount(owner, np.exp(log_chance) * as_rare), 1.0)


def design_effects(codes: Ints, size: int, labels: Ints, n_classes: int, groups: Ints) -> Floats:
    """Return, by value and class, how many grouped rows are worth one independent row.

    It is the variance of the value's share between the class's groups, over the binomial one
    (Rao and Scott 1992), and at least 1. Where the rows can't show it, because the share is 0 or
    1 or there is one group, all rows of a group are taken to be alike.
    """
    clusters, cluster, sizes = np.unique(
        groups.astype(np.int64) * n_classes + labels, return_inverse=True, return_counts=True
    )
    _, part, alike = np.unique(cluster * size + codes, return_inverse=True, return_counts=True)
    cell = codes.astype(np.intp) * n_classes + labels

    def by_cell(weights: Ints | None) -> Floats:
        return np.bincount(cell, weights, size * n_classes).reshape(size, n_classes).astype(float)

    rows = np.bincount(labels, minlength=n_classes).clip(1)
    n_groups = np.bincount(clusters % n_classes, minlength=n_classes)
    squares = np.bincount(labels, sizes[cluster], n_classes)
    share = by_cell(None) / rows
    between = by_cell(alike[part]) - 2 * share * by_cell(sizes[cluster]) + share**2 * squares
    binomial = rows * share * (1 - share) * (n_groups - 1) / n_groups.clip(1)
    effects: Floats = np.tile(squares / rows, (size, 1))
    np.divide(between, binomial, out=effects, where=binomial > 0)
    return np.maximum(effects, 1.0)


def few_groups_effect(n_groups: int) -> float:
    """Return (t / z)^2, which widens an interval whose variance comes from so few groups."""
    return (t_quantile(max(n_groups, 2)) / Z) ** 2


def _lower_end(x1: Floats, n1: Floats, x2: Floats, n2: Floats) -> Floats:
    """Find by bisection the greatest ratio that the score test rejects as too low."""
    log_ratio, step = np.zeros(len(x1)), _LOG_RANGE
    for _ in range(_HALVINGS):
        ratio = np.exp(log_ratio)
        # The likeliest second share, given the ratio, is the smaller root of a quadratic.
        a, b, c = ratio * (n1 + n2), ratio * (n1 + x2) + x1 + n2, x1 + x2
        p2 = 2 * c / (b + np.sqrt(np.maximum(b * b - 4 * a * c, 0)))
        p1 = ratio * p2
        variance = np.maximum(p1 * (1 - p1) / n1 + ratio**2 * p2 * (1 - p2) / n2, 0)
        too_low = x1 / n1 - ratio * x2 / n2 > Z * np.sqrt(variance)
        step /= 2
        log_ratio += np.where(too_low, step, -step)
    return np.where(x1 > 0, np.exp(log_ratio), 0)
