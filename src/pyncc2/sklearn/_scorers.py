"""Scorers for set-valued answers, to pass as ``scoring``."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline

from pyncc2._learning.classifiers.answer import Answer
from pyncc2._validation.statistics.estimates import fold_mean
from pyncc2._validation.statistics.metrics import METRICS
from pyncc2._validation.statistics.scored import DecisionProblem, ScoredAnswers, Truth
from pyncc2.sklearn._base import label_of

_Scorer = Callable[[Any, Any, Any], float]
_SECTIONS = """

    Parameters
    ----------
    estimator : fitted classifier, or a pipeline or a search that ends in one
    X : array or frame of shape (n_rows, n_features)
    y : array of shape (n_rows,)

    Returns
    -------
    float

    Examples
    --------
    The first row gets its class alone, and the second gets both.

    >>> from pyncc2.sklearn import NaiveCredalClassifier
    >>> ncc2 = NaiveCredalClassifier().fit([["a"], ["b"]] * 3, [0, 1] * 3)
    >>> round({name}(ncc2, [["a"], [None]], [0, 1]), 3)
    {example}
    """


def _documented(example: float) -> Callable[[_Scorer], _Scorer]:
    """Add the sections that all scorers share to a docstring."""

    def add(scorer: _Scorer) -> _Scorer:
        sections = _SECTIONS.format(name=scorer.__name__, example=example)
        scorer.__doc__ = f"{scorer.__doc__}{sections}"
        return scorer

    return add


@_documented(example=0.825)
def u65_scorer(estimator: Any, X: Any, y: Any) -> float:
    """Return the mean utility: 1 for a right class, 0.65 for a right pair, 0 for a miss."""
    return _indicator("u65", estimator, X, y)


@_documented(example=0.9)
def u80_scorer(estimator: Any, X: Any, y: Any) -> float:
    """Return the mean utility: 1 for a right class, 0.8 for a right pair, 0 for a miss."""
    return _indicator("u80", estimator, X, y)


@_documented(example=0.5)
def determinacy_scorer(estimator: Any, X: Any, y: Any) -> float:
    """Return the share of rows that get one class."""
    return _indicator("determinacy", estimator, X, y)


@_documented(example=1.0)
def single_accuracy_scorer(estimator: Any, X: Any, y: Any) -> float:
    """Return the accuracy on the rows that get one class, or NaN if none does."""
    return _indicator("single_accuracy", estimator, X, y)


@_documented(example=1.0)
def set_accuracy_scorer(estimator: Any, X: Any, y: Any) -> float:
    """Return the share of the larger sets that hold the true class, or NaN if there is none."""
    return _indicator("set_accuracy", estimator, X, y)


def _indicator(name: str, estimator: Any, X: Any, y: Any) -> float:
    """Score the last step of any pipelines and searches. One without sets gives sets of one."""
    while True:
        if isinstance(estimator, FrozenEstimator):
            estimator = estimator.estimator
        elif isinstance(estimator, Pipeline):
            X = estimator[:-1].transform(X) if len(estimator) > 1 else X
            estimator = estimator[-1]
        elif hasattr(estimator, "best_estimator_"):
            estimator = estimator.best_estimator_
        else:
            break
    classes = estimator.classes_
    if hasattr(estimator, "predict_set"):
        sets = estimator.predict_set(X)
    else:
        sets = np.asarray(estimator.predict(X))[:, None] == classes

    # A class that training never saw takes one more column, which is in no set.
    place = {label_of(label): c for c, label in enumerate(classes.tolist())}
    truth = np.array(
        [place.get(label_of(label, place), len(classes)) for label in np.ravel(y).tolist()]
    )
    problem = DecisionProblem(cost=np.ones(len(classes) + 1))
    rows = ScoredAnswers(Answer(sets=np.pad(sets, [(0, 0), (0, 1)])), Truth(truth, problem))
    by_fold = METRICS[name].by_fold
    assert by_fold is not None
    mean = fold_mean(by_fold(rows)).mean
    return math.nan if mean is None else mean
