"""Naive Bayes with Laplace's prior, as JNCC2 has it (Corani and Zaffalon, JMLR 9, 2008).

    score(c) = (n(c) + 1) * product over observed j of (n_j(a_j, c) + 1) / (o_j(c) + V_j)

Of the training rows, n(c) have class c. Of those, o_j(c) have a value for feature j, and n_j(v, c)
have the value v. The feature has V_j values, and a_j is the one in the row to classify.
"""

import numpy as np

from pyncc2._arrays import Floats, Ints


def log_prior(n: Ints, prevalence: Floats | None = None) -> Floats:
    """Return ln(n(c) + 1), or ln p(c) if the classes' true shares are given."""
    with np.errstate(divide="ignore"):
        return np.log1p(n, dtype=float) if prevalence is None else np.log(prevalence)


def log_likelihood(count: Ints, observed: Ints, n_values: Ints) -> Floats:
    """Return the log of a feature's factor, from n_j(v, c), o_j(c) and V_j.

    >>> np.exp(log_likelihood(np.array([9, 2]), np.array(11), np.array(2))) * 13
    array([10.,  3.])
    """
    return np.log((count + 1.0) / (observed + n_values))
