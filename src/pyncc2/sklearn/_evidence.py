"""The evidence classifier as an estimator."""

from collections.abc import Mapping
from typing import Any

from pyncc2._arrays import Bools
from pyncc2._learners.registry import EVIDENCE
from pyncc2.sklearn._base import Features
from pyncc2.sklearn._learner import LearnerClassifier


class EvidenceClassifier(LearnerClassifier):
    """A calibrated sum of tables, each over one feature or a few. See docs/evidence.md.

    It needs no imputation, scaling or tuning, and it makes no random choice.

    Parameters
    ----------
    non_mar_testing : names, numbers, a mask or True, default None
        The columns whose gaps may be missing not at random in ``predict_set``. The gaps of the
        training rows are always taken as MAR.
    gap_as_value, positive, threshold, cost, prevalence, categorical_features
        As for ``NaiveBayes``.

    Attributes
    ----------
    classes_ : array of shape (n_classes,), sorted
    model_ : pyncc2.Model, which can be saved for the command line

    Examples
    --------
    >>> X, y = [["a"]] * 9 + [["b"]] * 9, ["no"] * 9 + ["yes"] * 9
    >>> EvidenceClassifier().fit(X, y).predict_set([["a"], [None]]).tolist()
    [[True, False], [True, True]]
    """

    _classifier = EVIDENCE

    def __init__(
        self,
        *,
        non_mar_testing: Features = None,
        gap_as_value: Features = None,
        positive: Any = None,
        threshold: float | None = None,
        cost: Mapping[Any, float] | None = None,
        prevalence: Mapping[Any, float] | None = None,
        categorical_features: Features = None,
    ) -> None:
        self.non_mar_testing = non_mar_testing
        self.gap_as_value = gap_as_value
        self.positive = positive
        self.threshold = threshold
        self.cost = cost
        self.prevalence = prevalence
        self.categorical_features = categorical_features

    def predict_set(self, X: Any) -> Bools:
        """Return the sets of highest expected u65, rows by ``classes_``.

        Parameters
        ----------
        X : array or frame of shape (n_rows, n_features)

        Returns
        -------
        bool array of shape (n_rows, n_classes)
        """
        return self._sets(X)
