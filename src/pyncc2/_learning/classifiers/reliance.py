"""How many features a model used, and which it leans on most."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from pyncc2._arrays import Floats, Ints
from pyncc2._learning.classifiers.answer import Answer, Remarks

_LEAST_IMPORTANCE = 1e-12  # keeps a feature that is in use apart from one that is not


class Reliance(NamedTuple):
    """How a classifier used the features, as means over the models of a run.

    Each model is weighted by the number of rows that it answered.
    """

    features_used: float
    shares: Floats
    """By feature, its share of all that the features do. It is 0 if no model used the feature."""

    @classmethod
    def of(cls, remarks: Remarks) -> "Reliance | None":
        """Read a learner's summed remarks. None says that the learner can't tell."""
        if "reliance" not in remarks:
            return None
        used, n_rows = remarks["features used"].tolist()
        return cls(used / max(n_rows, 1), remarks["reliance"] / max(n_rows, 1))

    def ranked(self) -> list[int]:
        """Return the places of the features in use, with the one leant on most first."""
        return by_weight(self.shares)


def by_weight(weights: Floats) -> list[int]:
    """Return the places of the features that have any weight, with the heaviest first."""
    order: list[int] = np.argsort(-weights, kind="stable").tolist()
    return order[: np.count_nonzero(weights)]


def with_reliance(answer: Answer, weights: Floats, n_rows: Ints) -> Answer:
    """Add the features' weights to an answer's remarks.

    ``weights`` is by model and feature, and ``n_rows`` has the rows that each model answered.
    """
    totals = weights.sum(axis=1, keepdims=True)
    remarks = {
        "reliance": n_rows @ (weights / np.where(totals > 0, totals, 1)),
        "features used": np.array([n_rows @ np.count_nonzero(weights, axis=1), n_rows.sum()]),
    }
    return answer._replace(remarks={**answer.remarks, **remarks})


def shared_out(terms: Iterable[tuple[Sequence[int], float]], n_features: int) -> Floats:
    """Return each feature's importance, from terms' features and importances.

    A joint term's is shared evenly. A feature that is in any term gets more than 0.
    """
    weights = [0.0] * n_features
    for features, importance in terms:
        for j in features:
            weights[j] += max(abs(importance), _LEAST_IMPORTANCE) / len(features)
    return np.array(weights)
