"""The Gaussian, kernel and possibilistic classifiers as one estimator."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from pyncc2._arrays import Bools, Floats, Values
from pyncc2._jobs.naming import settled
from pyncc2._jobs.study import assumptions_of, training_sample
from pyncc2._learners.numerical import Numerical, decision_of
from pyncc2._learners.query import Query
from pyncc2._models.numerical.classifier import Decision, Prepared
from pyncc2._models.numerical.parameters import Parameters
from pyncc2._models.numerical.registry import KINDS, choose
from pyncc2._options.settings import Settings, settings_of
from pyncc2._options.spelling import naming_arguments
from pyncc2.sklearn._base import Features, TableEstimator


def _is_bayesian(estimator: "NumericalClassifier") -> bool:
    return estimator.kind in KINDS and KINDS[estimator.kind].bayesian


class NumericalClassifier(ClassifierMixin, TableEstimator):
    """A classifier that uses numbers without discretizing them. See docs/numerical.md.

    Parameters
    ----------
    kind : "gaussian", "kernel", "npc", "fnpc", "fuhc" or "nnpc", default "gaussian"
    hybrid : bool, default False
        Let the nearest training row decide among the plausible classes.
    tolerance, min_std, width, alpha, beta, combine, prior, neighbour : default None
        None gives the kind's own default. Setting one that the kind lacks raises.
    categorical_features : names, numbers, a mask or True, default None
        Columns to take as categories, besides the texts, booleans and Categoricals.
    positive, threshold, cost, prevalence : default None
        As for ``NaiveBayes``. Only the Bayesian kinds take them.

    Attributes
    ----------
    classes_ : array of shape (n_classes,), sorted

    Examples
    --------
    >>> X, y = [[1], [2], [3], [7], [8], [9]], ["low"] * 3 + ["high"] * 3
    >>> NumericalClassifier("gaussian").fit(X, y).predict([[2.5], [6]]).tolist()
    ['low', 'high']
    """

    _settings = Settings()  # for one that was pickled with release 1.0.0

    def __init__(
        self,
        kind: str = "gaussian",
        *,
        hybrid: bool = False,
        tolerance: float | None = None,
        min_std: float | None = None,
        width: str | None = None,
        alpha: float | None = None,
        beta: float | None = None,
        combine: str | None = None,
        prior: str | None = None,
        neighbour: str | None = None,
        categorical_features: Features = None,
        positive: Any = None,
        threshold: float | None = None,
        cost: Mapping[Any, float] | None = None,
        prevalence: Mapping[Any, float] | None = None,
    ) -> None:
        self.kind = kind
        self.hybrid = hybrid
        self.tolerance = tolerance
        self.min_std = min_std
        self.width = width
        self.alpha = alpha
        self.beta = beta
        self.combine = combine
        self.prior = prior
        self.neighbour = neighbour
        self.categorical_features = categorical_features
        self.positive = positive
        self.threshold = threshold
        self.cost = cost
        self.prevalence = prevalence

    def fit(self, X: Any, y: Any) -> Self:
        """Keep the scaled rows of X, by their classes y.

        Parameters
        ----------
        X : array or frame of shape (n_rows, n_features)
        y : array of shape (n_rows,)

        Returns
        -------
        self
        """
        given = {name: getattr(self, name) for name in Parameters._fields}
        given = {name: value for name, value in given.items() if value is not None}
        with naming_arguments(classifiers="kind"):
            self._choice = choose(self.kind, bool(self.hybrid), given)
            settings = settings_of(self.get_params())
            Numerical(self._choice.name).check(settings)
            table, self.classes_ = self._training_table(X, y)
            self._prepared = Prepared(training_sample(table)[0])
            self._settings = settled(settings, table.schema, self._prepared.class_sizes)
        self._schema = table.schema
        self._empty = [column.attribute.name for column in table.features if column.missing.all()]
        return self

    def predict(self, X: Any) -> Values:
        """Return one class for each row.

        Parameters
        ----------
        X : array or frame of shape (n_rows, n_features)

        Returns
        -------
        array of shape (n_rows,)
        """
        label = self._decide(X).label
        labels: Values = self.classes_[np.argsort(self._class_order(self._schema))[label]]
        return labels

    def predict_set(self, X: Any) -> Bools:
        """Return the plausible sets, rows by ``classes_``.

        Parameters
        ----------
        X : array or frame of shape (n_rows, n_features)

        Returns
        -------
        bool array of shape (n_rows, n_classes)
        """
        return self._decide(X).plausible[:, self._class_order(self._schema)]

    def predict_possibility(self, X: Any) -> Floats:
        """Return each score divided by the best, rows by ``classes_``. These are no chances.

        Parameters
        ----------
        X : array or frame of shape (n_rows, n_features)

        Returns
        -------
        array of shape (n_rows, n_classes)
        """
        return self._decide(X).scores(bayesian=False)[:, self._class_order(self._schema)]

    @available_if(_is_bayesian)  # type: ignore[untyped-decorator, unused-ignore]
    def predict_proba(self, X: Any) -> Floats:
        """Return the posterior of a Bayesian kind, rows by ``classes_``.

        Parameters
        ----------
        X : array or frame of shape (n_rows, n_features)

        Returns
        -------
        array of shape (n_rows, n_classes)
        """
        return self._decide(X).scores(bayesian=True)[:, self._class_order(self._schema)]

    def ambiguity(self, X: Any) -> Floats:
        """Return each row's second-best score divided by its best.

        Parameters
        ----------
        X : array or frame of shape (n_rows, n_features)

        Returns
        -------
        array of shape (n_rows,)
        """
        return np.exp(self._decide(X).log_ambiguity)

    def _decide(self, X: Any) -> Decision:
        check_is_fitted(self, "classes_")
        columns = self._new_columns(X, self._schema, self._empty)
        query = Query(columns, len(columns[0]), assumptions_of(self._settings, self._schema))
        return decision_of(self._choice, self._prepared, query)
