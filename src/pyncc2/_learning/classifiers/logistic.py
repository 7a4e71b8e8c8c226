"""scikit-learn's logistic regression, with a ridge penalty chosen inside the training rows."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, TypedDict

import numpy as np

from pyncc2._arrays import Floats, Ints
from pyncc2._data.table.table import Schema
from pyncc2._learning.classifiers.additive import AdditiveModel, Slope, Term, TermAxis
from pyncc2._learning.classifiers.answer import Answer, Assumptions, Query
from pyncc2._learning.classifiers.baseline import (
    ENCODING,
    IN_SCIKIT_LEARN,
    MEANS,
    Baseline,
    Encoder,
    quietly,
    require_scikit_learn,
)
from pyncc2._learning.classifiers.training import TrainingSet
from pyncc2._learning.maths.decision import log_posteriors

_INNER_FOLDS = 4  # of the cross-validation that chooses the penalty
_STRENGTHS = np.logspace(-3, 3, 13).tolist()  # scikit-learn's C, from the strongest penalty
_PATIENCE = 2  # steps without a better log loss, after which the search ends


class _Coefficients(NamedTuple):
    encoder: Encoder
    class_sizes: Ints
    weights: Floats
    """By column and class. A feature's are centred, so that its gap adds 0."""
    intercepts: Floats
    importances: Floats | None = None
    """By feature, how far it moves a training row's log odds on average, if that was measured."""

    def log_scores(self, matrix: Any) -> Floats:
        scores = matrix @ self.weights + self.intercepts
        return np.where(self.class_sizes > 0, scores, -np.inf)


class StoredLogistic(TypedDict):
    """What a model file keeps of a logistic regression."""

    means: Floats
    spreads: Floats
    gap_valued: list[int]
    class_sizes: Ints
    weights: Floats
    intercepts: Floats
    importances: Floats | None


class Logistic(Baseline[_Coefficients]):
    """The penalty is that of the best log loss in an inner cross-validation."""

    title = "Logistic regression"
    can_be_saved = True

    @property
    def method(self) -> str:
        return (
            f"ridge logistic regression {IN_SCIKIT_LEARN}, {ENCODING}, {MEANS}, and with the "
            "penalty chosen by an inner cross-validation"
        )

    def fit(self, training: TrainingSet) -> _Coefficients:
        require_scikit_learn(self.name)
        losses: list[float] = []
        for step in zip(*map(_losses, training.folds(_INNER_FOLDS)), strict=True):
            losses.append(sum(step))
            if len(losses) - np.argmin(losses) > _PATIENCE:
                break
        model = next(_path(training, [_STRENGTHS[np.argmin(losses)]]))
        rows = training.as_query()
        importances = np.zeros(len(rows.columns))
        for term in self.additive_model(model, rows.assumptions).terms:
            added, _ = term.look_up(rows)
            importances[term.features] = np.ptp(added - added.mean(axis=0), axis=1).mean()
        return model._replace(importances=importances.round(6))

    def answer(self, model: _Coefficients, query: Query) -> Answer:
        return self.decided(model.log_scores(model.encoder.matrix(query)), model.class_sizes, query)

    def additive_model(self, model: _Coefficients, assumptions: Assumptions) -> AdditiveModel:
        encoder, terms = model.encoder, []
        of_gaps = model.weights[encoder.width - 1 - len(encoder.gap_valued) : -1]
        for j, (size, span) in enumerate(zip(encoder.sizes, encoder.spans, strict=True)):
            weights = model.weights[span]
            table, cuts, slope = weights, None, None
            if size is None:
                table, cuts = np.zeros_like(weights), np.empty(0)
                slope = Slope(float(encoder.means[j]), float(encoder.spreads[j]), weights[0])
            if j in encoder.gap_valued:
                table = np.vstack([table, of_gaps[encoder.gap_valued.index(j)]])
            if weights.any() or table.any():
                axis = TermAxis(j, cuts, gap_is_value=j in encoder.gap_valued)
                importance = None if model.importances is None else float(model.importances[j])
                terms.append(Term((axis,), table, slope, importance))
        base = np.where(model.class_sizes > 0, model.intercepts, -np.inf)
        base += assumptions.shift_from_shares(model.class_sizes)
        return AdditiveModel(base, terms, is_regression=True)

    def to_json(self, model: _Coefficients) -> StoredLogistic:
        return StoredLogistic(
            means=model.encoder.means,
            spreads=model.encoder.spreads,
            gap_valued=list(model.encoder.gap_valued),
            class_sizes=model.class_sizes,
            weights=model.weights,
            intercepts=model.intercepts,
            importances=model.importances,
        )

    def from_json(self, stored: StoredLogistic, schema: Schema) -> _Coefficients:
        sizes, n_classes = [feature.size for feature in schema.features], len(schema.classes)
        encoder = Encoder(sizes, stored["means"], stored["spreads"], stored["gap_valued"], {})
        model = _Coefficients(
            encoder,
            stored["class_sizes"],
            stored["weights"],
            stored["intercepts"],
            stored["importances"],
        )
        if (
            {encoder.means.shape, encoder.spreads.shape} != {(len(sizes),)}
            or {model.class_sizes.shape, model.intercepts.shape} != {(n_classes,)}
            or (model.importances is not None and model.importances.shape != (len(sizes),))
            or model.weights.shape != (encoder.width, n_classes)
            or not set(encoder.gap_valued) <= set(range(len(sizes)))
        ):
            raise ValueError("its arrays don't fit the features and the classes")
        if (encoder.spreads <= 0).any() or not model.class_sizes.any():
            raise ValueError("a spread or a class's size is impossible")
        return model


def _losses(training: TrainingSet) -> Iterator[float]:
    """Yield each penalty's summed log loss on the held-out rows of the classes seen."""
    matrix = Encoder.of(training)._replace(shares={}).matrix(training.held_out())
    truth = training.truth
    for line in _path(training, _STRENGTHS):
        log_chances = log_posteriors(line.log_scores(matrix))[np.arange(len(truth)), truth]
        yield -float(log_chances[line.class_sizes[truth] > 0].sum())


def _path(training: TrainingSet, strengths: Sequence[float]) -> Iterator[_Coefficients]:
    """Fit each penalty in turn, starting from the one before."""
    from sklearn.linear_model import LogisticRegression

    sample, encoder = training.sample, Encoder.of(training)
    matrix, spans, sizes = encoder.matrix(training.as_query()), encoder.spans, sample.class_sizes
    model = LogisticRegression(solver="lbfgs", max_iter=1000, warm_start=True)
    has_alpha = "alpha" in model.get_params()  # which is 1 / C, from scikit-learn 1.10
    for strength in strengths:
        weights, intercepts = np.zeros((encoder.width, len(sizes))), np.zeros(len(sizes))
        if np.count_nonzero(sizes) > 1:
            penalty = {"alpha": 1 / strength} if has_alpha else {"C": strength}
            with quietly():
                model.set_params(**penalty).fit(matrix, sample.labels)
            fitted = model.classes_[-len(model.coef_) :]  # of two classes, only the second
            weights[:, fitted], intercepts[fitted] = model.coef_.T, model.intercept_
        for j, shares in encoder.shares.items():
            of_a_gap = shares @ weights[spans[j]]
            weights[spans[j]] -= of_a_gap
            intercepts += of_a_gap
        yield _Coefficients(encoder._replace(shares={}), sizes, weights, intercepts)
