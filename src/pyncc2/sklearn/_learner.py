"""A registered classifier as an estimator. Its parameters are the options of the same names."""

import numbers
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from pyncc2._api.handles import Model
from pyncc2._arrays import Bools, Floats, Ints, Values
from pyncc2._jobs.model import Fitted, fit
from pyncc2._learners.registry import JNCC2
from pyncc2._models.decision import posteriors
from pyncc2._options.settings import DEFAULT_SEED, Declarations, Settings, settings_of
from pyncc2._options.spelling import naming_arguments
from pyncc2._table.labels import are_distinct
from pyncc2._table.table import Schema
from pyncc2.sklearn._base import TableEstimator, group_column

_NEUTRAL = {"s": 1, "epsilon": 0}  # the defaults, which count as not given


class LearnerClassifier(ClassifierMixin, TableEstimator):
    """A subclass names its classifier, and stores its parameters."""

    _classifier: ClassVar[str]
    random_state: Any = DEFAULT_SEED
    model_: Model
    classes_: Values

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Learn from X, rows by features, and y. A missing class raises ``ValueError``.

        Parameters
        ----------
        X : array or frame of shape (n_rows, n_features)
        y : array of shape (n_rows,)
        groups : array of shape (n_rows,), default None
            Each row's group, such as its patient. Tuning then leaves whole groups out.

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
        label = self._answer(X)[0]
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
        return posteriors(self._answer(X, scores_only=True)[1])[:, self._order()]

    def _sets(self, X: Any) -> Bools:
        return self._answer(X)[2][:, self._order()]

    def _settings(self, schema: Schema) -> Settings:
        given, names = self.get_params(deep=False), list(schema.names)
        for name, neutral in _NEUTRAL.items():
            if isinstance(given.get(name), numbers.Real) and given[name] == neutral:
                del given[name]
        seed = self.random_state
        if not isinstance(seed, numbers.Integral):
            seed = check_random_state(seed).randint(2**31 - 1)
        declarations = Declarations(
            self._named(given.get("non_mar_training"), names, "non_mar_training"),
            self._named(given.get("non_mar_testing"), names, "non_mar_testing"),
        )
        given["gap_as_value"] = self._named(given.get("gap_as_value"), names, "gap_as_value")
        others = () if self._classifier in JNCC2 else (self._classifier,)
        settings = settings_of(given | {"seed": seed, "classifiers": others})
        return settings._replace(declarations=declarations)

    def _first_batch(self, X: Any, y: Any, classes: Any, groups: Any = None) -> Self:
        with naming_arguments(seed="random_state"):
            table, found = self._training_table(X, y, classes)
            if groups is not None:
                table = table._replace(groups=group_column(groups, len(table.lines)))
            fitted, notices = fit(table, self._settings(table.schema), to_keep=True)
        return self._keep(fitted, notices, found)

    def _keep(self, fitted: Fitted, notices: list[str], classes: Values) -> Self:
        # The model reads files, in which 2 may be spelt 2.0, and True TRUE.
        attributes = (*fitted.schema.features, fitted.schema.target)
        exact = not all(are_distinct(attribute.labels or ()) for attribute in attributes)
        self.model_ = Model(fitted.with_reading(exact_labels=exact), notices)
        self.classes_ = classes
        return self

    def _in_memory(self) -> Fitted:
        """Return the model for arrays and DataFrames, whose labels match exactly."""
        return self.model_._fitted.with_reading(exact_labels=True)

    def _answer(self, X: Any, *, scores_only: bool = False) -> tuple[Ints, Floats, Bools]:
        check_is_fitted(self, "model_")
        fitted = self._in_memory()
        learners = {learner.name: learner for learner in fitted.learners()}
        learner = learners[self._classifier]
        if scores_only and learner.leans_on:
            learner = learners[learner.leans_on]
        aligned = self._aligned(X, fitted.schema, fitted.unused())
        query = fitted.query(aligned.columns, len(aligned.columns[0]), aligned.unknown)
        answer = fitted.answer(learner, query)
        return answer.completed(len(fitted.schema.classes), query.assumptions)

    def _order(self) -> Ints:
        return self._class_order(self.model_._schema)
