"""What can be had without any feature: always giving the same answer."""

from typing import NamedTuple

import numpy as np

from pyncc2._arrays import Ints
from pyncc2._evaluation.pooled import Truth


class Baseline(NamedTuple):
    """Classes are given by their places."""

    label: int
    """The commonest class of the training rows."""
    accuracy: float
    cheapest: int
    """The answer of least cost on the rows scored."""
    cost: float


def baseline_of(truth: Truth, training_sizes: Ints) -> Baseline:
    """Score the constant answers. As for the classifiers, only the cost follows the prevalences."""
    label, costs = int(training_sizes.argmax()), truth.aim.cost
    weights = truth.weights if truth.weights.any() else None
    shares = np.bincount(truth.labels, weights, len(costs))
    at_stake = costs * (shares / shares.sum())
    return Baseline(
        label=label,
        accuracy=float(truth.class_sizes[label] / len(truth.labels)),
        cheapest=int(at_stake.argmax()),
        cost=float(np.delete(at_stake, at_stake.argmax()).sum()),
    )
