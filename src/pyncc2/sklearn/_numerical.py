"""The Gaussian, kernel and possibilistic classifiers as one estimator."""

from typing import Any

import numpy as np
from sklearn.utils.metaestimators import available_if

from pyncc2._arrays import Floats
from pyncc2._errors import OptionError
from pyncc2._learning.maths.decision import log_ambiguity
from pyncc2._learning.maths.numerical.degrees import Parameters
from pyncc2._learning.maths.numerical.options import KINDS, choose
from pyncc2.sklearn._base import Features
from pyncc2.sklearn._base_classifier import ByClass, SetClassifier


def _is_bayesian(estimator: "NumericalClassifier") -> bool:
    return estimator.kind in KINDS and KINDS[estimator.kind].bayesian


class NumericalClassifier(SetClassifier):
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
    non_mar_training, non_mar_testing, gamma, positive, threshold, cost, prevalence : default None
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
        non_mar_training: Features = None,
        non_mar_testing: Features = None,
        gamma: float | None = None,
        positive: Any = None,
        threshold: float | None = None,
        cost: ByClass = None,
        prevalence: ByClass = None,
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
        self.non_mar_training = non_mar_training
        self.non_mar_testing = non_mar_testing
        self.gamma = gamma
        self.positive = positive
        self.threshold = threshold
        self.cost = cost
        self.prevalence = prevalence

    def _classifier(self) -> str:
        given = {
            key: value for key in Parameters._fields if (value := getattr(self, key)) is not None
        }
        name = choose(self.kind, bool(self.hybrid), given).name
        for key in () if _is_bayesian(self) else ("non_mar_training", "non_mar_testing", "gamma"):
            if getattr(self, key) is not None:
                raise OptionError(
                    f"{key} needs probabilities, and {name} gives none. Leave it out."
                )
        return f"{name}:{','.join(f'{key}={given[key]}' for key in given)}".removesuffix(":")

    def predict_possibility(self, X: Any) -> Floats:
        """Return each score divided by the best, rows by ``classes_``. These are no chances.

        Parameters
        ----------
        X : array or frame of shape (n_rows, n_features)

        Returns
        -------
        array of shape (n_rows, n_classes)
        """
        shares = super().predict_proba(X)
        degrees: Floats = shares / shares.max(axis=1, keepdims=True)
        return degrees

    predict_proba = available_if(_is_bayesian)(SetClassifier.predict_proba)
    predict_range = available_if(_is_bayesian)(SetClassifier.predict_range)

    def ambiguity(self, X: Any) -> Floats:
        """Return each row's second-best score divided by its best.

        Parameters
        ----------
        X : array or frame of shape (n_rows, n_features)

        Returns
        -------
        array of shape (n_rows,)
        """
        return np.exp(log_ambiguity(self._log_scores(X)))
