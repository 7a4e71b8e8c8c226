"""scikit-learn's random forest.

A tree can recognise any fixed stand-in for a gap, and so learn who was measured. Every gap is
therefore filled by a seeded draw from the feature's observed training values.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from pyncc2 import _citations as citations
from pyncc2._arrays import Floats, Ints, Values, is_missing
from pyncc2._learning.classifiers.answer import Answer, Assumptions, Query
from pyncc2._learning.classifiers.baseline import (
    ENCODING,
    IN_SCIKIT_LEARN,
    Baseline,
    Encoder,
    quietly,
    require_scikit_learn,
)
from pyncc2._learning.classifiers.training import TrainingSet

_TREES = 200
_DRAWS = 20  # a gap in a new row is filled with so many values, each for a share of the trees
_LEAST_SHARE = 1e-4  # the floor on a class's share of the votes, so that none is impossible


class _Grown(NamedTuple):
    encoder: Encoder
    class_sizes: Ints
    forest: Any
    draws: Mapping[int, Values]
    """By feature, what fills its gaps in the rows to classify. A gap that is a value has none."""


class Forest(Baseline[_Grown]):
    """A random forest. It can't be saved, since its trees are as large as the training data."""

    title = "Random forest"

    @property
    def method(self) -> str:
        return (
            f"a random forest of {_TREES} trees ({citations.FOREST.cited}) {IN_SCIKIT_LEARN}, "
            f"{ENCODING}, with each missing value replaced by a random draw from the observed "
            f"training values ({_DRAWS} draws in a row to classify), and with probabilities under "
            f"{_LEAST_SHARE:g} raised to that and then rescaled to sum to 1"
        )

    def fit(self, training: TrainingSet) -> _Grown:
        require_scikit_learn(self.name)
        from sklearn.ensemble import RandomForestClassifier

        sample, encoder, task = training.sample, Encoder.of(training), training.task
        random, draws = np.random.default_rng(task.settings.seed), {}
        columns = [column.copy() for column in sample.columns]
        for j, column in enumerate(columns):
            is_gap = is_missing(column)
            if len(observed := column[~is_gap]) and j not in encoder.gap_valued:
                column[is_gap] = random.choice(observed, is_gap.sum())
                evenly = (2 * np.arange(_DRAWS) + 1) * len(observed) // (2 * _DRAWS)
                draws[j] = random.permutation(np.sort(observed)[evenly])
        matrix = encoder.matrix(Query(columns, len(sample.labels), task.assumptions))
        forest = RandomForestClassifier(_TREES, random_state=task.settings.seed % 2**32)
        with quietly():
            forest.fit(matrix, sample.labels)
        return _Grown(encoder, sample.class_sizes, forest, draws)

    def reliance(self, model: _Grown, assumptions: Assumptions) -> Floats:
        """Return the impurity that each feature's splits take away."""
        encoder = model.encoder
        widths = [span.stop - span.start for span in encoder.spans]
        features = np.append(np.repeat(np.arange(len(widths)), widths), encoder.gap_valued)
        by_column = np.sum([tree.feature_importances_[:-1] for tree in model.forest.estimators_], 0)
        return np.bincount(features.astype(np.intp), by_column, len(widths)).astype(float)

    def answer(self, model: _Grown, query: Query) -> Answer:
        has_gaps = any(is_missing(query.columns[j]).any() for j in model.draws)
        votes = np.zeros((query.n_rows, len(model.forest.classes_)))
        for place, tree in enumerate(model.forest.estimators_):
            draw, place_in_draw = divmod(place, _TREES // _DRAWS)
            if place == 0 or (has_gaps and place_in_draw == 0):
                matrix = model.encoder.matrix(_filled(query, model.draws, draw)).astype(np.float32)
            votes += tree.predict_proba(matrix, check_input=False)
        scores = np.full((query.n_rows, len(model.class_sizes)), -np.inf)
        scores[:, model.forest.classes_] = np.log(np.maximum(votes / _TREES, _LEAST_SHARE))
        return self.decided(scores, model.class_sizes, query)


def _filled(query: Query, draws: Mapping[int, Values], draw: int) -> Query:
    columns = [
        np.where(is_missing(column), draws[j][draw], column) if j in draws else column
        for j, column in enumerate(query.columns)
    ]
    return Query(columns, query.n_rows, query.assumptions, query.unknown)
