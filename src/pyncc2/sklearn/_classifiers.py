"""NBC, NCC2, the evidence classifier and the numerical classifiers as estimators."""

import warnings
from typing import Any, Self

from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import unique_labels

from pyncc2._arrays import Bools, Floats, Values
from pyncc2._errors import OptionError
from pyncc2._learning.classifiers.registry import EVIDENCE, NBC, NCC2
from pyncc2._learning.maths.decision import ambiguity
from pyncc2._learning.maths.numerical_degrees import Parameters
from pyncc2._learning.maths.numerical_model import KINDS, choose
from pyncc2._learning.model import FittedModel
from pyncc2._learning.update import retyped, uncut_warning, update
from pyncc2._options.settings import DEFAULT_SEED
from pyncc2.sklearn._base import Features
from pyncc2.sklearn._base_classifier import BaseClassifier, ByClass, SetClassifier


class _CountingClassifier(BaseClassifier):
    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> Self:
        """Add rows, in time linear in their number. ``classes`` declares classes yet to come.

        New categories and classes extend the counts. The cut points, the selected features and
        the caution stay those of the first batch, and a warning names the features left uncut.

        Parameters
        ----------
        X : array or frame of shape (n_rows, n_features)
        y : array of shape (n_rows,)
        classes : array of shape (n_classes,), default None

        Returns
        -------
        self
        """
        if not hasattr(self, "model_"):
            return self._first_batch(X, y, classes)
        fitted = self._in_memory()
        # A feature without any value so far takes its type from this batch.
        pairs = zip(fitted.schema.features, fitted.counted.tables, strict=True)
        typed = tuple(feature for feature, counts in pairs if counts[1:].any() or feature.labels)
        table, found = self._training_table(X, y, classes, fitted.schema._replace(features=typed))
        known = unique_labels(self.classes_, found)
        fitted, notices = update(retyped(fitted, table.schema), table, once=False)
        for notice in uncut_warning(fitted):
            warnings.warn(notice, UserWarning, stacklevel=2)
        return self._keep(fitted, notices, known)

    def _keep(self, fitted: FittedModel, notices: list[str], classes: Values) -> Self:
        self.support_: Bools = fitted.counted.counts().used[0]
        return super()._keep(fitted, notices, classes)


class NaiveBayes(_CountingClassifier):
    """Naive Bayes with Laplace's prior, on numbers that it discretizes itself.

    Parameters
    ----------
    non_mar_training, non_mar_testing : names, numbers, a mask or True, default None
        The columns whose gaps may be missing not at random, in ``fit`` and in new rows. They widen
        ``predict_range``, and ``predict_set`` where there is one.
    gamma : float, default None
        How many times as likely, in odds, one value may be to go unrecorded as another. It applies
        to those columns, or to all if none is named. 1 is MAR, and None sets no limit.
    gap_as_value : names, numbers, a mask or True, default None
        Columns whose gap is a value of its own. Gaps must arise in the same way in new rows.
    positive : class, default None
        The class that ``threshold`` is about. None takes the one named 1, yes or the like.
    threshold : float, default None
        Answer with the positive class above this probability. It excludes ``cost``.
    cost : dict by class, or list in the order of ``classes_``, default None
        The cost of missing a row of each class named; 1 for the others.
    prevalence : dict by class, or list in the order of ``classes_``, default None
        The classes' shares where the model will be used. The others divide the rest.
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

    Examples
    --------
    With one row added to each count, "a" has 4/5 in "no" and 1/5 in "yes".

    >>> X, y = [["a"]] * 3 + [["b"]] * 3, ["no"] * 3 + ["yes"] * 3
    >>> NaiveBayes().fit(X, y).predict_proba([["a"], [None]]).round(2).tolist()
    [[0.8, 0.2], [0.5, 0.5]]
    """

    def _classifier(self) -> str:
        return NBC

    def __init__(
        self,
        *,
        non_mar_training: Features = None,
        non_mar_testing: Features = None,
        gamma: float | None = None,
        gap_as_value: Features = None,
        positive: Any = None,
        threshold: float | None = None,
        cost: ByClass = None,
        prevalence: ByClass = None,
        categorical_features: Features = None,
        select_features: bool = False,
        random_state: Any = DEFAULT_SEED,
    ) -> None:
        self.non_mar_training = non_mar_training
        self.non_mar_testing = non_mar_testing
        self.gamma = gamma
        self.gap_as_value = gap_as_value
        self.positive = positive
        self.threshold = threshold
        self.cost = cost
        self.prevalence = prevalence
        self.categorical_features = categorical_features
        self.select_features = select_features
        self.random_state = random_state


class NaiveCredalClassifier(_CountingClassifier, SetClassifier):
    """NCC2 (Corani and Zaffalon 2008), which answers with every class that none dominates.

    ``predict`` gives the member of each set that NBC ranks highest. On rare rows NBC's class is
    outside the set, and then that is not the class with the highest ``predict_proba``.

    Parameters
    ----------
    s : float, default 1
        The prior's imaginary rows. More gives larger sets.
    epsilon : float, default 0
        The share of them that is fixed and uniform. More gives smaller sets.
    caution : "auto" or None, default None
        Choose s and epsilon by u65 in an inner cross-validation, and keep them in ``model_``.
        The sets then no longer mean "true under every prior".
    non_mar_training, non_mar_testing, gamma, gap_as_value, positive, threshold, cost, prevalence
        As for ``NaiveBayes``. A class is left out if another costs less under every prior.
    categorical_features, select_features, random_state
        As for ``NaiveBayes``, whose attributes it also has.

    Examples
    --------
    >>> X, y = [["a"]] * 3 + [["b"]] * 3, ["no"] * 3 + ["yes"] * 3
    >>> NaiveCredalClassifier().fit(X, y).predict_set([["a"], [None]]).tolist()
    [[True, False], [True, True]]
    """

    def _classifier(self) -> str:
        return NCC2

    def __init__(
        self,
        *,
        s: float = 1.0,
        epsilon: float = 0.0,
        caution: str | None = None,
        non_mar_training: Features = None,
        non_mar_testing: Features = None,
        gamma: float | None = None,
        gap_as_value: Features = None,
        positive: Any = None,
        threshold: float | None = None,
        cost: ByClass = None,
        prevalence: ByClass = None,
        categorical_features: Features = None,
        select_features: bool = False,
        random_state: Any = DEFAULT_SEED,
    ) -> None:
        self.s = s
        self.epsilon = epsilon
        self.caution = caution
        self.non_mar_training = non_mar_training
        self.non_mar_testing = non_mar_testing
        self.gamma = gamma
        self.gap_as_value = gap_as_value
        self.positive = positive
        self.threshold = threshold
        self.cost = cost
        self.prevalence = prevalence
        self.categorical_features = categorical_features
        self.select_features = select_features
        self.random_state = random_state


class EvidenceClassifier(SetClassifier):
    """A calibrated sum of tables, each over one feature or a few. See docs/evidence.md.

    It needs no imputation, scaling or tuning, and it makes no random choice.

    Parameters
    ----------
    non_mar_training, non_mar_testing, gamma, gap_as_value
        As for ``NaiveBayes``.
    positive, threshold, cost, prevalence, categorical_features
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

    def _classifier(self) -> str:
        return EVIDENCE

    def __init__(
        self,
        *,
        non_mar_training: Features = None,
        non_mar_testing: Features = None,
        gamma: float | None = None,
        gap_as_value: Features = None,
        positive: Any = None,
        threshold: float | None = None,
        cost: ByClass = None,
        prevalence: ByClass = None,
        categorical_features: Features = None,
    ) -> None:
        self.non_mar_training = non_mar_training
        self.non_mar_testing = non_mar_testing
        self.gamma = gamma
        self.gap_as_value = gap_as_value
        self.positive = positive
        self.threshold = threshold
        self.cost = cost
        self.prevalence = prevalence
        self.categorical_features = categorical_features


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
        for key in ("non_mar_training", "non_mar_testing", "gamma"):
            if getattr(self, key) is not None and not _is_bayesian(self):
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
        return ambiguity(self._log_scores(X))
