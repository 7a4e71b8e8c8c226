"""The user's own scikit-learn estimator."""

import contextlib
import importlib
import os
import sys
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from pyncc2._arrays import Ints, Values, is_missing
from pyncc2._errors import DataError, Flag, OptionError
from pyncc2._learners.answer import Answer
from pyncc2._learners.baseline import HUSH, Encoder, require_scikit_learn
from pyncc2._learners.protocol import Ability, Learner
from pyncc2._learners.query import Query
from pyncc2._learners.training import Training
from pyncc2._models.decision import best_class
from pyncc2._options.settings import Settings
from pyncc2._table.table import Attribute, Schema

_ABILITIES: dict[str, set[Ability]] = {
    "predict": {"label"},
    "predict_proba": {"label", "scores", "posteriors"},
    "predict_set": {"sets"},
}
_LEAST_CHANCE = 1e-15  # so that the log loss stays finite
_FAULTS = (Exception, SystemExit)


class _Trained(NamedTuple):
    """A fitted clone, and how it takes rows."""

    estimator: Any
    schema: Schema
    class_sizes: Ints
    encoder: Encoder | None
    """None if it takes a frame."""
    usual: Mapping[int, Any]
    """A usual value of each feature that had no gap in training."""

    def call(self, method: str, query: Query) -> Values:
        """Ask the estimator. If it refuses gaps of a kind that it never saw, they are filled in."""
        ask = getattr(self.estimator, method)
        if self.encoder is not None:
            return np.asarray(ask(self.encoder.matrix(query)))
        with contextlib.suppress(ValueError):
            return np.asarray(ask(frame_of(self.schema.features, query.columns)))
        filled = [
            np.where(is_missing(column), self.usual[j], column) if j in self.usual else column
            for j, column in enumerate(query.columns)
        ]
        return np.asarray(ask(frame_of(self.schema.features, filled)))


class _Failed(NamedTuple):
    reason: str
    class_sizes: Ints


class UsersEstimator(Learner[_Trained | _Failed]):
    """A clone learns each training set."""

    follows = frozenset({"gap_as_value"})

    def __init__(self, name: str, estimator: Any = None) -> None:
        super().__init__(name)
        require_scikit_learn(name)
        try:
            with HUSH:
                estimator = _imported(name) if estimator is None else estimator
                self._estimator = estimator() if isinstance(estimator, type) else estimator
        except _FAULTS as error:
            raise OptionError(
                Flag("--classifier", name),
                f" can't be made ({_told(error)}). Name a class that needs no arguments, as in "
                "py:sklearn.tree.DecisionTreeClassifier.",
            ) from error
        self.title = type(self._estimator).__name__
        self._methods = [method for method in _ABILITIES if hasattr(self._estimator, method)]
        self.gives = frozenset().union(*map(_ABILITIES.__getitem__, self._methods))
        if not hasattr(self._estimator, "fit") or not self.gives:
            raise OptionError(Flag("--classifier", name), " needs the methods fit and predict.")

    def check(self, settings: Settings) -> None:
        if settings.has_stakes and "posteriors" not in self.gives:
            raise OptionError(
                Flag("--classifier", self.name),
                " has no predict_proba, so it can't follow costs or prevalences. Leave those out.",
            )
        if settings.has_stakes and "sets" in self.gives:
            self.note = f"The sets of {self.name} are its own, and ignore costs and prevalences."
        if settings.doubts_gaps and {"sets", "posteriors"} <= self.gives:
            widened = f"The sets of {self.name} are widened for the gaps in doubt."
            self.note = f"{self.note} {widened}".lstrip()

    def fit(self, training: Training) -> _Trained | _Failed:
        """Offer the rows as a frame, and if that is refused, as the baselines encode them."""
        sample, schema = training.sample, training.study.schema
        assert schema is not None
        sizes = np.bincount(sample.labels, minlength=sample.n_classes)
        usual = {
            j: np.median(column) if sample.sizes[j] is None else np.bincount(column).argmax()
            for j, column in enumerate(sample.columns)
            if not is_missing(column).any()
        }
        try:
            clone = self._fitted_clone(frame_of(schema.features, sample.columns), training, schema)
            return _Trained(clone, schema, sizes, None, usual)
        except _FAULTS as error:
            with_a_frame = _told(error)
        try:
            encoder = Encoder.of(training)
            clone = self._fitted_clone(encoder.training_matrix(training), training, schema)
            return _Trained(clone, schema, sizes, encoder, {})
        except _FAULTS as error:
            also = "" if _told(error) == with_a_frame else f"; given a frame, {with_a_frame}"
            return _Failed(f"{self.name} failed in fit ({_told(error)}{also}).", sizes)

    def answer(self, model: _Trained | _Failed, query: Query) -> Answer:
        if isinstance(model, _Failed):
            raise DataError(model.reason)
        answer, assumptions = Answer(), query.assumptions
        for method in self._methods:
            try:
                with HUSH:
                    answer = _including(answer, method, model.call(method, query), model, query)
            except _FAULTS as error:
                raise DataError(f"{self.name} failed in {method} ({_told(error)}).") from error
        if answer.log_scores is None:
            return answer
        scores = answer.log_scores + assumptions.shift_from_shares(model.class_sizes)
        has_stakes = assumptions.log_cost is not None or assumptions.prevalence is not None
        if has_stakes or answer.label is None:
            answer = answer._replace(label=best_class(assumptions.weighed(scores)))
        return answer._replace(log_scores=scores)

    def classify(self, model: _Trained | _Failed, query: Query) -> Answer:
        """Answer, or tell of a failure in a way that loses no other classifier's result."""
        try:
            return super().classify(model, query)
        except DataError as error:
            shape = query.n_rows, len(model.class_sizes)
            return Answer(
                label=np.zeros(query.n_rows, np.intp) if "label" in self.gives else None,
                log_scores=np.zeros(shape) if "scores" in self.gives else None,
                sets=np.ones(shape, bool) if "sets" in self.gives else None,
                failure=str(error),
            )

    def _fitted_clone(self, rows: Any, training: Training, schema: Schema) -> Any:
        """Fit a clone, with the run's seed where it has none, and the groups if it takes them."""
        from sklearn.base import clone
        from sklearn.utils.validation import has_fit_parameter

        estimator, study = clone(self._estimator, safe=False), training.study
        for key, value in getattr(estimator, "get_params", dict)().items():
            if key.rpartition("__")[2] == "random_state" and value is None:
                estimator.set_params(**{key: study.settings.seed % 2**32})
        more = {}
        if study.dealer.groups is not None and has_fit_parameter(estimator, "groups"):
            more["groups"] = study.dealer.groups[training.rows]
        labels = np.array(schema.classes)[study.sample.labels[training.rows]]
        with HUSH:
            estimator.fit(rows, labels, **more)
        return estimator


def _including(answer: Answer, method: str, found: Values, model: _Trained, query: Query) -> Answer:
    """Check what a method returned, and put it in terms of the declared classes."""
    classes = model.schema.classes
    seen = sorted(label for label, size in zip(classes, model.class_sizes, strict=True) if size)
    columns = [classes.index(label) for label in getattr(model.estimator, "classes_", seen)]
    shape = (query.n_rows,) if method == "predict" else (query.n_rows, len(columns))
    if found.shape != shape:
        raise ValueError(f"it gave the shape {found.shape}, and not {shape}")
    if method == "predict":
        if strange := set(found.tolist()) - set(classes):
            raise ValueError(f"it answered {strange.pop()!r}, which is no class")
        return answer._replace(label=np.array([*map(classes.index, found.tolist())], np.intp))
    if method == "predict_proba":
        if not ((found >= 0).all() and np.allclose(found.sum(axis=1), 1, atol=1e-3)):
            raise ValueError("it gave numbers that are no probabilities")
        scores = np.full((query.n_rows, len(classes)), -np.inf)
        scores[:, columns] = np.log(np.maximum(found.astype(float), _LEAST_CHANCE))
        return answer._replace(log_scores=scores)
    if not np.isin(found, [0, 1]).all():
        raise ValueError("it must give booleans, rows by classes_")
    sets = np.zeros((query.n_rows, len(classes)), bool)
    sets[:, columns] = found
    return answer._replace(sets=sets)


def frame_of(attributes: Sequence[Attribute], columns: Sequence[Values]) -> Any:
    """Return a pandas frame, with floats for numbers, categories for labels, and NaN for gaps."""
    pd = importlib.import_module("pandas")

    return pd.DataFrame(
        {
            name: values if labels is None else pd.Categorical.from_codes(values, pd.Index(labels))
            for (name, labels, *_), values in zip(attributes, columns, strict=True)
        }
    )


def _imported(name: str) -> Any:
    """Return what ``py:MODULE.CLASS`` names. The module may also be in the current folder."""
    module, _, attribute = name.removeprefix("py:").rpartition(".")
    sys.path.append(folder := os.getcwd())  # noqa: PTH109
    try:
        return getattr(importlib.import_module(module), attribute)
    finally:
        del sys.path[-1 - sys.path[::-1].index(folder)]


def _told(error: BaseException) -> str:
    """Return an error's kind and the first line of its message."""
    return ": ".join([type(error).__name__, *str(error).strip().splitlines()[:1]]).rstrip(".")
