"""The log degrees of a nominal attribute's values, from their counts in one class."""

import numpy as np

from pyncc2._arrays import Floats, Ints

FLOOR = 1e-9
"""The least degree of the models whose degree can be 0."""


def laplace(counts: Ints) -> Floats:
    """p(u) = (count of u + 1) / (n + K).

    >>> (7 * np.exp(laplace(np.array([3, 1, 0])))).round(9).tolist()
    [4.0, 2.0, 1.0]
    """
    logs: Floats = np.log((counts + 1) / (counts.sum() + len(counts)))
    return logs


def tail(counts: Ints) -> Floats:
    """The sum of p(w) over the values w that are no more frequent than u.

    >>> (7 * np.exp(tail(np.array([3, 1, 0])))).round(9).tolist()
    [7.0, 3.0, 1.0]
    """
    ordered = np.sort(counts)
    mass = np.exp(laplace(ordered)).cumsum()
    logs: Floats = np.log(mass[np.searchsorted(ordered, counts, side="right") - 1])
    return logs


def shown(counts: Ints) -> Floats:
    """1 if the class has shown u, and otherwise the floor."""
    return np.log(np.where(counts > 0, 1, FLOOR))
