"""scikit-learn's random forest."""

from typing import Any, NamedTuple

import numpy as np

from pyncc2 import _works as works
from pyncc2._arrays import Floats, Ints
from pyncc2._learners.answer import Answer
from pyncc2._learners.assumptions import Assumptions
from pyncc2._learners.baseline import (
    IN_SCIKIT_LEARN,
    Baseline,
    Encoder,
    quietly,
    require_scikit_learn,
)
from pyncc2._learners.query import Query
from pyncc2._learners.training import Training

_TREES = 200
_LEAST_SHARE = 1e-4  # no vote for a class doesn't make it impossible


class _Grown(NamedTuple):
    encoder: Encoder
    class_sizes: Ints
    forest: Any


class Forest(Baseline[_Grown]):
    """Its trees are as large as the training rows, so no model file holds them."""

    title = "Random forest"

    @property
    def method(self) -> str:
        return (
            f"a random forest of {_TREES} trees ({works.FOREST.cited}) {IN_SCIKIT_LEARN}, with "
            f"probabilities under {_LEAST_SHARE:g} raised to that and then rescaled to sum to 1"
        )

    def fit(self, training: Training) -> _Grown:
        require_scikit_learn(self.name)
        from sklearn.ensemble import RandomForestClassifier

        sample, encoder = training.sample, Encoder.of(training)
        forest = RandomForestClassifier(_TREES, random_state=training.study.settings.seed % 2**32)
        with quietly():
            forest.fit(encoder.training_matrix(training), sample.labels)
        return _Grown(encoder, np.bincount(sample.labels, minlength=sample.n_classes), forest)

    def reliance(self, model: _Grown, assumptions: Assumptions) -> Floats:
        """Return the impurity that each feature's splits take away."""
        encoder = model.encoder
        widths = [1 if size is None else size for size in encoder.sizes]
        features = np.append(np.repeat(np.arange(len(widths)), widths), encoder.gap_valued)
        by_column = np.sum([tree.feature_importances_[:-1] for tree in model.forest.estimators_], 0)
        return np.bincount(features.astype(np.intp), by_column, len(widths)).astype(float)

    def answer(self, model: _Grown, query: Query) -> Answer:
        votes = model.forest.predict_proba(model.encoder.matrix(query))
        scores = np.full((query.n_rows, len(model.class_sizes)), -np.inf)
        scores[:, model.forest.classes_] = np.log(np.maximum(votes, _LEAST_SHARE))
        return self.decided(scores, model.class_sizes, query)
