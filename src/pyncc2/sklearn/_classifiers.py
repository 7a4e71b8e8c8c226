"""NBC and NCC2 as estimators."""

import numbers
import warnings
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import unique_labels
from sklearn.utils.validation import check_is_fitted

from pyncc2._api.handles import Model
from pyncc2._arrays import Bools, Floats, Ints, Values
from pyncc2._induction import naive_bayes
from pyncc2._induction.counts import Rows
from pyncc2._induction.credal import CredalModel
from pyncc2._io.nonmar import Declarations
from pyncc2._jobs import model
from pyncc2._jobs.answers import answer
from pyncc2._jobs.settings import DEFAULT_SEED, Settings
from pyncc2._models import decision
from pyncc2._table.labels import are_distinct
from pyncc2.sklearn._base import Features, TableEstimator


class _CountingClassifier(ClassifierMixin, TableEstimator):
    select_features: bool
    random_state: Any
    model_: Model
    classes_: Values

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from X, rows by features, and y. A missing class raises ``ValueError``."""
        return self._first_batch(X, y, None)

    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> Self:
        """Add rows, in time linear in their number. ``classes`` declares classes yet to come.

        New categories and classes extend the counts. The cut points, the selected features and
        the caution stay those of the first batch, and a warning names the features left uncut.
        """
        if not hasattr(self, "model_"):
            return self._first_batch(X, y, classes)
        fitted = self._in_memory()
        # A feature without any value so far takes its type from this batch.
        typed = [
            f
            for f, t in zip(fitted.schema.features, fitted.tables, strict=True)
            if t[1:].any() or f.labels
        ]
        table, found = self._training_table(
            X, y, classes, fitted.schema._replace(features=tuple(typed))
        )
        known = unique_labels(self.classes_, found)
        fitted, notices = model.update(model.retyped(fitted, table.schema), table, once=False)
        for notice in model.uncut_warning(fitted):
            warnings.warn(notice, UserWarning, stacklevel=2)
        return self._keep(fitted, notices, known)

    def predict_proba(self, X: Any) -> Floats:
        """Return NBC's posterior, rows by ``classes_``."""
        credal, rows = self._ask(X)
        return decision.posteriors(naive_bayes.log_scores(credal.counts, rows))[:, self._order()]

    def _settings(self, names: list[str]) -> Settings:
        seed = self.random_state
        if not isinstance(seed, numbers.Integral):
            seed = check_random_state(seed).randint(2**31 - 1)
        return Settings(select_features=bool(self.select_features), seed=int(seed))

    def _first_batch(self, X: Any, y: Any, classes: Any) -> Self:
        table, found = self._training_table(X, y, classes)
        fitted, notices = model.fit(table, self._settings(list(table.schema.names)), digest=True)
        return self._keep(fitted, notices, found)

    def _keep(self, fitted: model.Fitted, notices: list[str], classes: Values) -> Self:
        # The model reads files, in which 2 may be spelt 2.0, and True TRUE.
        attributes = (*fitted.schema.features, fitted.schema.target)
        exact = not all(are_distinct(attribute.labels or ()) for attribute in attributes)
        self.model_ = Model(model.with_reading(fitted, exact_labels=exact), notices)
        self.classes_ = classes
        self.support_ = fitted.counts().used[0]
        return self

    def _in_memory(self) -> model.Fitted:
        """Return the model for arrays and DataFrames, whose labels match exactly."""
        return model.with_reading(self.model_._fitted, exact_labels=True)

    def _ask(self, X: Any) -> tuple[CredalModel, Rows]:
        check_is_fitted(self, "model_")
        fitted = self._in_memory()
        columns = self._new_columns(X, fitted.schema, fitted.uncut())
        return fitted.ask(columns, len(columns[0]))

    def _order(self) -> Ints:
        return self._class_order(self.model_._schema)

    def _labels(self, places: Ints) -> Values:
        return self.classes_[np.argsort(self._order())[places]]


class NaiveBayes(_CountingClassifier):
    """Naive Bayes with Laplace's prior, on numbers that it discretizes itself.

    Parameters
    ----------
    categorical_features : names, numbers, a mask or True, default None
        Columns to take as categories, besides the texts, booleans and Categoricals.
    select_features : bool, default False
        Keep the features that a greedy search on an inner cross-validation chooses.
    random_state : int, RandomState or None, default 1
        Fixes the inner folds.

    Attributes
    ----------
    classes_ : array of shape (n_classes,), sorted
    support_ : bool array of shape (n_features,), the features in use
    model_ : pyncc2.Model, which can be saved for the command line
    """

    def __init__(
        self,
        *,
        categorical_features: Features = None,
        select_features: bool = False,
        random_state: Any = DEFAULT_SEED,
    ) -> None:
        self.categorical_features = categorical_features
        self.select_features = select_features
        self.random_state = random_state

    def predict(self, X: Any) -> Values:
        """Return the likeliest class of each row."""
        credal, rows = self._ask(X)
        return self._labels(decision.best_class(naive_bayes.log_scores(credal.counts, rows)))


class NaiveCredalClassifier(_CountingClassifier):
    """NCC2 (Corani and Zaffalon 2008), which answers with every class that none dominates.

    Parameters
    ----------
    s : float, default 1
        The prior's imaginary rows. More gives larger sets.
    epsilon : float, default 0
        The share of them that is fixed and uniform. More gives smaller sets.
    caution : "auto" or None, default None
        Choose s and epsilon by u65 in an inner cross-validation, and keep them in ``model_``.
        The sets then no longer mean "true under every prior".
    non_mar_training, non_mar_testing : names, numbers, a mask or True, default None
        The columns whose gaps may be missing not at random, in ``fit`` and in ``predict``.
    categorical_features, select_features, random_state
        As for ``NaiveBayes``, whose attributes it also has.

    Examples
    --------
    >>> X, y = [["a"]] * 3 + [["b"]] * 3, ["no"] * 3 + ["yes"] * 3
    >>> NaiveCredalClassifier().fit(X, y).predict_set([["a"], [None]]).tolist()
    [[True, False], [True, True]]
    """

    def __init__(
        self,
        *,
        s: float = 1.0,
        epsilon: float = 0.0,
        caution: str | None = None,
        non_mar_training: Features = None,
        non_mar_testing: Features = None,
        categorical_features: Features = None,
        select_features: bool = False,
        random_state: Any = DEFAULT_SEED,
    ) -> None:
        self.s = s
        self.epsilon = epsilon
        self.caution = caution
        self.non_mar_training = non_mar_training
        self.non_mar_testing = non_mar_testing
        self.categorical_features = categorical_features
        self.select_features = select_features
        self.random_state = random_state

    def predict_set(self, X: Any) -> Bools:
        """Return the sets, rows by ``classes_``."""
        return answer(*self._ask(X)).sets[:, self._order()]

    def predict(self, X: Any) -> Values:
        """Return the member of each set that NBC ranks highest.

        On rare rows NBC's own class is outside the set, and then this is not the class with the
        highest ``predict_proba``.
        """
        return self._labels(answer(*self._ask(X)).best_of_set())

    def _settings(self, names: list[str]) -> Settings:
        declarations = Declarations(
            self._named(self.non_mar_training, names, "non_mar_training"),
            self._named(self.non_mar_testing, names, "non_mar_testing"),
        )
        settings = super()._settings(names)
        return settings._replace(
            s=None if self.s == 1 else self.s,
            epsilon=None if self.epsilon == 0 else self.epsilon,
            caution=self.caution,
            declarations=declarations,
        )
