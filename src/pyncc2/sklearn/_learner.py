"""A registered classifier as an estimator. Its parameters are the options of the same names."""

import inspect
import numbers
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from pyncc2._api.handles import Model
from pyncc2._arrays import Bools, Floats, Ints, Values
from pyncc2._doubts.copies import copies
from pyncc2._doubts.inquiry import Inquiry
from pyncc2._errors import renaming
from pyncc2._jobs.model import Fitted, fit
from pyncc2._learners.answer import Answer
from pyncc2._learners.registry import JNCC2, NBC, learners_of
from pyncc2._models.decision import best_class, posteriors
from pyncc2._options.settings import DEFAULT_SEED, Declarations, Settings, settings_of
from pyncc2._table.labels import are_distinct
from pyncc2._table.table import Schema
from pyncc2.sklearn._base import TableEstimator, group_column
from pyncc2.sklearn._columns import label_of
from pyncc2.sklearn._stakes import stakes_by_label

_NEUTRAL = {"s": 1, "epsilon": 0}  # the defaults, which count as not given


class LearnerClassifier(ClassifierMixin, TableEstimator):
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
        given |= stakes_by_label(given, classes, schema)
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
        leader = NBC if self._classifier() in JNCC2 else self._classifier()
        settings = settings_of(given | {"seed": seed, "classifiers": (leader,)})
        return settings._replace(declarations=declarations)

    def _first_batch(self, X: Any, y: Any, classes: Any, groups: Any = None) -> Self:
        with renaming(seed="random_state", classifiers="kind"):
            table, found = self._training_table(X, y, classes)
            if groups is not None:
                table = table._replace(groups=group_column(groups, len(table.lines)))
            table = copies(Inquiry("X", table.origin.options, declared=False), table) or table
            settings = self._settings(table.schema, found)
            is_savable = all(learner.can_be_saved for learner in learners_of(settings))
            fitted, notices = fit(table, settings, to_keep=is_savable)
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


class SetClassifier(LearnerClassifier):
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
