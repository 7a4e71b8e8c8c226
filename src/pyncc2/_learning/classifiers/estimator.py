"""The user's own scikit-learn estimator."""

import importlib
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from pyncc2._arrays import MISSING, Bools, Ints, Values, is_missing
from pyncc2._data.table.table import Attribute, Schema
from pyncc2._errors import DataError, Flag, OptionError
from pyncc2._learning.classifiers import estimator_setup as setup
from pyncc2._learning.classifiers.answer import Answer, Query
from pyncc2._learning.classifiers.base import Ability, Learner
from pyncc2._learning.classifiers.baseline import (
    ENCODING,
    MEANS,
    Encoder,
    collect_warnings,
    require_scikit_learn,
)
from pyncc2._learning.classifiers.training import LearningTask, TrainingSet
from pyncc2._learning.maths.decision import best_class
from pyncc2._options.settings import EstimatorUse, Settings

_ABILITIES: dict[str, set[Ability]] = {
    "predict": {"label"},
    "predict_proba": {"label", "scores", "posteriors"},
    "predict_set": {"sets"},
}
_LEAST_CHANCE = 1e-15  # so that the log loss stays finite
_SUM_TOLERANCE = 1e-3  # by which an estimator's probabilities may miss a sum of 1
_FAULTS = (Exception, SystemExit)  # all that the user's code may raise, but for an interrupt
_TRIAL_ROWS = 1000  # about so many rows are used to find out what input an estimator takes
_FEWEST_OF_A_CLASS = 50  # in a trial, so that the estimator's own folds can be filled


class _Trained(NamedTuple):
    """A fitted clone, and how it takes rows."""

    estimator: Any
    schema: Schema
    class_sizes: Ints
    encoder: Encoder | None
    """None if it takes a frame."""
    warnings: tuple[str, ...]

    def call(self, method: str, query: Query) -> Values:
        """Ask the estimator about some rows."""
        rows = _input(self.schema, self.encoder, query)
        return np.asarray(getattr(self.estimator, method)(rows))


class _Failed(NamedTuple):
    reason: str
    class_sizes: Ints


class UsersEstimator(Learner[_Trained | _Failed]):
    """Fits a clone of the user's estimator to each training set.

    ``tried`` finds out once, for the whole run, whether it takes a frame or needs numbers.
    """

    def __init__(self, name: str, estimator: Any = None, use: EstimatorUse | None = None) -> None:
        super().__init__(name)
        require_scikit_learn(name)
        try:
            with collect_warnings(UserWarning):
                estimator = setup.imported(name) if estimator is None else estimator
                self._estimator = estimator() if isinstance(estimator, type) else estimator
        except _FAULTS as error:
            raise OptionError(
                Flag("--classifier", name),
                f" can't be made ({_told(error)}). Name a class and any parameters, as in "
                "py:sklearn.tree.DecisionTreeClassifier:max_depth=3.",
            ) from error
        self.title = type(self._estimator).__name__
        # Some estimators, such as a stack, show their methods only once they are fitted.
        methods = _methods_of(self._estimator) or _methods_of(type(self._estimator))
        self._use = use or EstimatorUse(name, methods)
        self.gives = frozenset().union(*map(_ABILITIES.__getitem__, self._use.methods))
        self.has_foreign_sets = "sets" in self.gives
        self.may_learn_from_gaps = True  # a tree can recognise the mean that stands for a gap
        self.handles_gaps_itself = not self._use.refusal_of_frame
        if not self.handles_gaps_itself:  # the encoding has a column for such a gap
            self.follows = frozenset({"gap_as_value"})
        if not hasattr(self._estimator, "fit") or not self.gives:
            raise OptionError(Flag("--classifier", name), " needs the methods fit and predict.")

    @property
    def method(self) -> str:
        given = "on a data frame of the features"
        if self._use.refusal_of_frame:
            given = f"{ENCODING}, {MEANS}"
        return f"{self.name} (our own {self.title}), {given}"

    def check(self, settings: Settings) -> None:
        if settings.has_costs_or_prevalences and "posteriors" not in self.gives:
            raise OptionError(
                Flag("--classifier", self.name),
                " has no predict_proba, so it can't follow costs or prevalences. Leave those out.",
            )
        if settings.has_costs_or_prevalences and "sets" in self.gives:
            self.note = f"The sets of {self.name} are its own, and ignore costs and prevalences."

    def tried(self, task: LearningTask, gaps: Bools) -> EstimatorUse:
        """Find out how to use it in a run whose rows have gaps in the features marked.

        It gets a frame, unless it refuses that and takes the baselines' encoding. The clones of
        the trial learn from a sample of the rows, answer one made-up row, and are thrown away.
        """
        training = TrainingSet.whole(_sample_for_a_trial(task))
        columns = [
            np.array([_made_up(column, is_gap)], column.dtype)
            for column, is_gap in zip(training.sample.columns, gaps, strict=True)
        ]
        query, refusal = Query(columns, 1, task.assumptions), None
        for encoder in (None, Encoder.of(training)):
            try:
                model = self._trained(training, encoder)
                methods = _methods_of(model.estimator)
                with collect_warnings(Warning):
                    for method in methods if gaps.any() else ():
                        model.call(method, query)
            except _FAULTS as error:
                refusal = _told(error)
            else:
                return EstimatorUse(self.name, methods, refusal, warnings=model.warnings)
        return EstimatorUse(self.name, self._use.methods, refusal_of_both=refusal)

    def fit(self, training: TrainingSet) -> _Trained | _Failed:
        try:
            encoder = Encoder.of(training) if self._use.refusal_of_frame else None
            return self._trained(training, encoder)
        except _FAULTS as error:
            return _Failed(self._failure("fit", error), training.sample.class_sizes)

    def answer(self, model: _Trained | _Failed, query: Query) -> Answer:
        if isinstance(model, _Failed):
            raise DataError(model.reason)
        answer, assumptions = Answer(), query.assumptions
        with collect_warnings(Warning) as heard:
            for method in self._use.methods:
                try:
                    answer = _including(answer, method, model.call(method, query), model, query)
                except _FAULTS as error:
                    raise DataError(self._failure(method, error)) from error
        answer = answer._replace(warnings=(*model.warnings, *_gists(heard)))
        if answer.log_scores is None:
            return answer
        scores = answer.log_scores + assumptions.shift_from_shares(model.class_sizes)
        if assumptions.has_costs_or_prevalences or answer.label is None:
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

    def _trained(self, training: TrainingSet, encoder: Encoder | None) -> _Trained:
        task, sample, schema = training.task, training.sample, training.task.schema
        assert schema is not None
        rows = _input(schema, encoder, training.as_query())
        labels, groups = setup.class_values(schema)[sample.labels], training.groups
        with collect_warnings(Warning) as heard:
            clone = setup.fitted_clone(self._estimator, rows, labels, groups, task.settings.seed)
        if setup.searched_blindly(clone):
            lines = str(heard[0]).strip().splitlines() if heard else []
            raise ValueError(": ".join(["its search could score no candidate", *lines[-1:]]))
        return _Trained(clone, schema, sample.class_sizes, encoder, _gists(heard))

    def _failure(self, method: str, error: BaseException) -> str:
        given = "the baselines' encoding" if self._use.refusal_of_frame else "a frame"
        message = f"{self.name} failed in {method}, given {given} ({_told(error)})."
        if self._use.refusal_of_both not in (None, _told(error)):
            message += f" It refused the baselines' encoding too ({self._use.refusal_of_both})."
        return message


def frame_of(attributes: Sequence[Attribute], columns: Sequence[Values]) -> Any:
    """Return a pandas frame, with floats for numbers, categories for labels, and NaN for gaps."""
    pd = importlib.import_module("pandas")

    return pd.DataFrame(
        {
            name: values if labels is None else pd.Categorical.from_codes(values, pd.Index(labels))
            for (name, labels, *_), values in zip(attributes, columns, strict=True)
        }
    )


def _methods_of(estimator: Any) -> tuple[str, ...]:
    return tuple(method for method in _ABILITIES if hasattr(estimator, method))


def _sample_for_a_trial(task: LearningTask) -> LearningTask:
    """Return some rows spread through each class, and one with each feature's gap."""
    sample, groups = task.sample, task.splitter.groups
    most = max(_FEWEST_OF_A_CLASS, _TRIAL_ROWS // sample.n_classes)
    is_taken = np.zeros(len(sample.labels), bool)
    for label in range(sample.n_classes):
        rows = np.flatnonzero(sample.labels == label)
        is_taken[rows[:: 1 + len(rows) // most]] = True
    is_taken[[is_missing(column).argmax() for column in sample.columns]] = True
    rows = np.flatnonzero(is_taken)
    return task.with_rows(sample.take(rows), None if groups is None else groups[rows])


def _made_up(column: Values, is_gap: bool) -> Any:
    """Return a gap, or else the middle one of a complete column's values."""
    if is_gap:
        return np.nan if column.dtype.kind == "f" else MISSING
    return np.sort(column)[len(column) // 2]


def _input(schema: Schema, encoder: Encoder | None, query: Query) -> Any:
    return frame_of(schema.features, query.columns) if encoder is None else encoder.matrix(query)


def _including(answer: Answer, method: str, found: Values, model: _Trained, query: Query) -> Answer:
    """Check what a method returned, and put it in terms of the declared classes."""
    classes = setup.class_values(model.schema).tolist()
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
        if not ((found >= 0).all() and np.allclose(found.sum(axis=1), 1, atol=_SUM_TOLERANCE)):
            raise ValueError("it gave numbers that are no probabilities")
        scores = np.full((query.n_rows, len(classes)), -np.inf)
        scores[:, columns] = np.log(np.maximum(found.astype(float), _LEAST_CHANCE))
        return answer._replace(log_scores=scores)
    if not np.isin(found, [0, 1]).all():
        raise ValueError("it must give booleans, rows by classes_")
    sets = np.zeros((query.n_rows, len(classes)), bool)
    sets[:, columns] = found
    return answer._replace(sets=sets)


def _told(error: BaseException) -> str:
    """Return an error's kind and the first line of its message."""
    return ": ".join([type(error).__name__, *str(error).strip().splitlines()[:1]]).rstrip(".")


def _gists(warnings: Sequence[Warning]) -> tuple[str, ...]:
    """Return each warning's kind and its first clause, which seldom differs from fold to fold."""
    gists = (re.sub(r"(: .*?)[.:](\s.*)?$", r"\1", _told(warning)) for warning in warnings)
    return tuple(dict.fromkeys(gists))
