"""The Bayesian correlated t-test (Corani and Benavoli, Machine Learning 100, 2015)."""

import math
from typing import NamedTuple

from pyncc2._evaluation.tally import Moments


class Verdict(NamedTuple):
    """The probabilities that a classifier is worse than, equal to and better than another."""

    worse: float
    equal: float
    better: float


def correlated_t_test(differences: Moments, folds: int, rope: float) -> Verdict:
    """Judge n paired differences from K-fold runs. Within ``rope`` of 0 counts as equal.

    The mean difference has a Student t posterior with n - 1 degrees of freedom, and variance
    (1/n + 1/(K - 1)) times the sample variance. With no variance it is certain.
    """
    from scipy.special import stdtr

    n, mean = differences.n, differences.mean
    scale = math.sqrt((1 / n + 1 / (folds - 1)) * differences.squares / (n - 1))
    if scale < 1e-14:
        worse, better = float(mean < -rope - 1e-12), float(mean > rope + 1e-12)
    else:
        worse, better = (float(stdtr(n - 1, (m - rope) / scale)) for m in (-mean, mean))
    return Verdict(worse, max(0.0, 1 - worse - better), better)
