"""The Bayesian correlated t-test (Corani and Benavoli, Machine Learning 100, 2015)."""

import math
from typing import NamedTuple

from pyncc2._arrays import Floats


class Verdict(NamedTuple):
    """The probabilities that a classifier is worse than, equal to and better than another."""

    worse: float
    equal: float
    better: float


def correlated_t_test(differences: Floats, folds: int, rope: float, copies: int = 1) -> Verdict:
    """Judge n paired differences from K-fold runs. Within ``rope`` of 0 counts as equal.

    The mean difference has a Student t posterior with n - 1 degrees of freedom, and variance
    (1/n + 1/(K - 1)) times the sample variance. With no variance it is certain. If the runs are
    ``copies`` of one another, as in leave-one-out, only one of them counts towards n.
    """
    from scipy.special import stdtr

    n, mean = len(differences) // copies, float(differences.mean())
    variance = float(differences.var()) * len(differences) / copies / (n - 1)
    scale = math.sqrt((1 / n + 1 / (folds - 1)) * variance)
    if scale < 1e-14:
        worse, better = float(mean < -rope - 1e-12), float(mean > rope + 1e-12)
    else:
        worse, better = (float(stdtr(n - 1, (m - rope) / scale)) for m in (-mean, mean))
    return Verdict(worse, max(0.0, 1 - worse - better), better)
