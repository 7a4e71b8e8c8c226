"""The base of the classifiers as estimators. Their parameters are the options of the same names."""

import inspect
import numbers
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from pyncc2._api.inputs import Model
from pyncc2._arrays import Bools, Floats, Ints, Values
from pyncc2._data.checks.copies import copies
from pyncc2._data.checks.log import CheckLog
from pyncc2._data.table.spelling import are_distinct
from pyncc2._data.table.table import Schema
from pyncc2._errors import OptionError, renaming
from pyncc2._learning.classifiers.answer import Answer
from pyncc2._learning.classifiers.registry import JNCC2, NBC, learners_of
from pyncc2._learning.maths.decision import best_class, posteriors
from pyncc2._learning.model import FittedModel, fit
from pyncc2._options.settings import DEFAULT_SEED, NonMarFeatures, Settings, settings_of
from pyncc2.sklearn._base import TableEstimator, group_column, label_of

ByClass = Mapping[Any, float] | Sequence[float] | None

_ABOUT_CLASSES = ("prevalence", "cost", "positive", "threshold")
_NEUTRAL = {"s": 1, "epsilon": 0}  # the defaults, which count as not given


class BaseClassifier(ClassifierMixin, TableEstimator):
    """A subclass names its classifier, and stores its parameters."""

    __metadata_request__fit = {"groups": True}  # noqa: RUF012  scikit-learn reads it so.
    random_state: Any = DEFAULT_SEED
    model_: Model
    classes_: Values

    def _classifier(self) -> str:
        """Return what ``--classifier`` calls it."""
        raise NotImplementedError

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Learn from X, rows by features, and y. A missing class raises ``ValueError``.

        Parameters
        ----------
        X : array or frame of shape (n_rows, n_features)
        y : array of shape (n_rows,)
        groups : array of shape (n_rows,), default None
            Each row's group, such as its patient. Tuning then leaves whole groups out.
            Copies of a row, as oversampling makes them, are always left out together.

        Returns
        -------
        self
        """
        return self._first_batch(X, y, None, groups)

    def predict(self, X: Any) -> Values:
        """Return one class for each row.

        Parameters
        ----------
        X : array or frame of shape (n_rows, n_features)

        Returns
        -------
        array of shape (n_rows,)
        """
        answer, weighed = self._answer(X)
        label = best_class(weighed, answer.sets) if answer.label is None else answer.label
        labels: Values = self.classes_[np.argsort(self._order())[label]]
        return labels

    def predict_proba(self, X: Any) -> Floats:
        """Return the posteriors, rows by ``classes_``. Those of NCC2 are NBC's.

        Parameters
        ----------
        X : array or frame of shape (n_rows, n_features)

        Returns
        -------
        array of shape (n_rows, n_classes)
        """
        return posteriors(self._log_scores(X))

    def predict_range(self, X: Any) -> tuple[Floats, Floats]:
        """Return the least and the greatest posteriors, over what the gaps in doubt may hide.

        Naive Bayes's are bounds, given the cuts, and the evidence classifier's are estimates. They
        are no confidence interval. With no gap in doubt, both are ``predict_proba``.

        Parameters
        ----------
        X : array or frame of shape (n_rows, n_features)

        Returns
        -------
        lower, upper : arrays of shape (n_rows, n_classes)
        """
        answer = self._answer(X, scores_only=True)[0]
        if answer.lower is None or answer.upper is None:
            return self.predict_proba(X), self.predict_proba(X)
        return answer.lower[:, self._order()], answer.upper[:, self._order()]

    def _log_scores(self, X: Any) -> Floats:
        scores = self._answer(X, scores_only=True)[0].log_scores
        assert scores is not None
        return scores[:, self._order()]

    def _settings(self, schema: Schema, classes: Values) -> Settings:
        # A subclass may fix our parameters, and have none of its own.
        ours: Any = next(c for c in type(self).__mro__ if c.__module__.startswith("pyncc2."))
        given = {name: getattr(self, name) for name in inspect.signature(ours).parameters}
        names = list(schema.names)
        given |= _costs_by_label(given, classes, schema)
        for name, neutral in _NEUTRAL.items():
            if isinstance(given.get(name), numbers.Real) and given[name] == neutral:
                del given[name]
        seed = self.random_state
        if not isinstance(seed, numbers.Integral):
            seed = check_random_state(seed).randint(2**31 - 1)
        declarations = NonMarFeatures(
            self._named(given.get("non_mar_training"), names, "non_mar_training"),
            self._named(given.get("non_mar_testing"), names, "non_mar_testing"),
        )
        given["gap_as_value"] = self._named(given.get("gap_as_value"), names, "gap_as_value")
        leader = NBC if self._classifier() in JNCC2 else self._classifier()
        settings = settings_of(given | {"seed": seed, "classifiers": (leader,)})
        return settings._replace(declarations=declarations)

    def _first_batch(self, X: Any, y: Any, classes: Any, groups: Any = None) -> Self:
        with renaming(seed="random_state", classifiers="kind"):
            table, found = self._training_table(X, y, classes)
            if groups is not None:
                table = table._replace(groups=group_column(groups, len(table.lines)))
            table = copies(CheckLog("X", table.origin.options, declared=False), table) or table
            settings = self._settings(table.schema, found)
            is_savable = all(learner.can_be_saved for learner in learners_of(settings))
            fitted, notices = fit(table, settings, to_keep=is_savable)
        return self._keep(fitted, notices, found)

    def _keep(self, fitted: FittedModel, notices: list[str], classes: Values) -> Self:
        # The model reads files, in which 2 may be spelt 2.0, and True TRUE.
        attributes = (*fitted.schema.features, fitted.schema.target)
        exact = not all(are_distinct(attribute.labels or ()) for attribute in attributes)
        self.model_ = Model(fitted.with_reading(exact_labels=exact), notices)
        self.classes_ = classes
        return self

    def _in_memory(self) -> FittedModel:
        """Return the model for arrays and DataFrames, whose labels match exactly."""
        return self.model_._fitted.with_reading(exact_labels=True)

    def _answer(self, X: Any, *, scores_only: bool = False) -> tuple[Answer, Floats]:
        """Return the answer, and its log scores with the costs added."""
        check_is_fitted(self, "model_")
        fitted = self._in_memory()
        learners = {learner.name: learner for learner in fitted.learners()}
        learner = learners[fitted.settings.leader if fitted.others else self._classifier()]
        if scores_only and learner.leans_on:
            learner = learners[learner.leans_on]
        aligned = self._aligned(X, fitted.schema, fitted.unused())
        query = fitted.query(aligned.columns, len(aligned.columns[0]), aligned.unknown)
        answer = fitted.answer(learner, query)
        assert answer.log_scores is not None
        return answer, query.assumptions.weighed(answer.log_scores)

    def _order(self) -> Ints:
        """Return the model's place for each of ``classes_``."""
        place = {label: c for c, label in enumerate(self.model_.classes)}
        return np.array([place[label_of(label, place)] for label in self.classes_.tolist()])


class SetClassifier(BaseClassifier):
    """A classifier that also answers with a set of classes."""

    def predict_set(self, X: Any) -> Bools:
        """Return the sets, rows by ``classes_``.

        Parameters
        ----------
        X : array or frame of shape (n_rows, n_features)

        Returns
        -------
        bool array of shape (n_rows, n_classes)
        """
        sets = self._answer(X)[0].sets
        assert sets is not None
        return sets[:, self._order()]


def _costs_by_label(given: Mapping[str, Any], classes: Values, schema: Schema) -> dict[str, Any]:
    """Turn a list of costs or prevalences into a dict, and refuse a name that recoding would upset.

    ``cross_val_predict`` and scikit-learn's ensembles replace the classes by 0, 1, ... before they
    call ``fit``. With the classes 1 and 2, ``prevalence={1: 0.1}`` would then apply to class 2.
    A list, or a dict of all the codes 0, 1, ..., means the same whether y was recoded or not.
    """
    labels, found = [label_of(label, schema.classes) for label in classes.tolist()], {}
    for name in _ABOUT_CLASSES:
        value = given[name]
        if (
            name in ("prevalence", "cost")
            and np.ndim(value) == 1
            and np.asarray(value).dtype.kind in "if"
        ):
            if len(value) != len(labels):
                raise OptionError(f"{name} needs a number for each of y's {len(labels)} classes.")
            found[name] = dict(zip(labels, value, strict=True))
        elif isinstance(value, Mapping) and set(value) in (set(), set(range(len(labels)))):
            continue
        elif value is not None and name in _upset_by_caller(given):
            raise OptionError(
                f"{name} refers to a class by its name, but cross_val_predict and scikit-learn's "
                "ensembles replace the names by 0, 1, ... Give "
                f"{'prevalence' if name == 'prevalence' else 'cost'} as a list instead, with a "
                "number for each class in sorted order."
            )
    return found


def _upset_by_caller(given: Mapping[str, Any]) -> tuple[str, ...]:
    """Return the parameters that matter to a tool that recodes y, if one is calling ``fit``.

    Only the call stack can tell: a recoded y looks just like a user's own classes 0 and 1, and
    scikit-learn passes no sign of it. For probabilities, costs matter only in selecting features.
    """
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        if frame.f_globals.get("__name__", "").startswith(
            ("sklearn.ensemble", "sklearn.multiclass")
        ):
            return _ABOUT_CLASSES
        if frame.f_code.co_name == "_fit_and_predict" and frame.f_locals.get("method") != "predict":
            return _ABOUT_CLASSES if given.get("select_features") else ("prevalence",)
    return ()
