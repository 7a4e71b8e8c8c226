"""One classifier's answers beside the true classes: what every metric is computed from."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pyncc2._arrays import Bools, Floats, Ints, Values, set_sizes
from pyncc2._evaluation.truth import Truth
from pyncc2._learners.answer import Answer
from pyncc2._models.decision import log_ambiguity, log_odds, log_posteriors, utility


class Ratio(NamedTuple):
    """A figure's total and its number of rows in each fold. Any second axis is for the classes."""

    total: Values
    rows: Values

    @classmethod
    def joined(cls, parts: Iterable["Ratio"]) -> "Ratio":
        """Put folds end to end."""
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def columns(self) -> Iterator["Ratio"]:
        """Yield a ratio for each place on the second axis."""
        return map(Ratio, self.total.T, self.rows.T)


class Scored:
    """One classifier's answers in one run. For figures by fold, the rows must be sorted by fold.

    ``reference`` is the label of the classifier that it leans on.
    """

    def __init__(self, answer: Answer, truth: Truth, reference: Ints | None = None) -> None:
        self.answer, self.truth, self.reference = answer, truth, reference
        self.labels, self.n_classes = truth.labels, len(truth.class_sizes)

    @cached_property
    def correct(self) -> Bools:
        """Whether each label is right."""
        assert self.answer.label is not None
        correct: Bools = self.answer.label == self.labels
        return correct

    @cached_property
    def reference_correct(self) -> Bools:
        """Whether each label of the classifier leant on is right."""
        assert self.reference is not None
        correct: Bools = self.reference == self.labels
        return correct

    @cached_property
    def size(self) -> Ints:
        """The number of classes in each set."""
        assert self.answer.sets is not None
        size: Ints = set_sizes(self.answer.sets)
        return size

    @cached_property
    def single(self) -> Bools:
        """Whether each set has one class."""
        single: Bools = self.size == 1
        return single

    @cached_property
    def holds(self) -> Bools:
        """Whether each set holds the true class."""
        assert self.answer.sets is not None
        return self.answer.sets.take(np.arange(len(self.labels)) * self.n_classes + self.labels)

    @cached_property
    def is_settled(self) -> Bools:
        """Whether each label is the same over its whole range. A mere tie is no doubt."""
        is_open = self.answer.is_open
        return np.ones(len(self.labels), bool) if is_open is None else ~is_open

    @cached_property
    def says_positive(self) -> Bools:
        """Whether each row is called positive. Of over two classes, that needn't be its answer."""
        if self.n_classes > 2:
            return self.truth.problem.calls_positive(self.log_odds)
        assert self.answer.label is not None
        says_positive: Bools = self.answer.label == self.truth.problem.positive
        return says_positive

    @cached_property
    def log_odds(self) -> Floats:
        """The log-odds of the positive class against the rest."""
        assert self.answer.log_scores is not None
        assert self.truth.problem.positive is not None
        return log_odds(self.answer.log_scores, self.truth.problem.positive)

    @cached_property
    def losses(self) -> Floats:
        """-ln P(true class)."""
        assert self.answer.log_scores is not None
        if self.n_classes == 2 and self.truth.problem.positive is not None:
            return np.logaddexp(0, np.where(self.truth.is_positive, -1, 1) * self.log_odds)
        return -log_posteriors(self.answer.log_scores)[np.arange(len(self.labels)), self.labels]

    def utility(self, for_a_pair: float) -> Floats:
        """Return each set's u65 or u80: what it scores if a right pair scores ``for_a_pair``."""
        by_size = utility(np.append(0, 1 / np.arange(1, self.n_classes + 1)), for_a_pair)
        return by_size.take(self.size * self.holds)

    @cached_property
    def rejection_curves(self) -> list[Floats]:
        """Each fold's accuracy-rejection curve."""
        assert self.answer.log_scores is not None
        ends = self.truth.fold_sizes.cumsum()[:-1]
        parts = np.split(log_ambiguity(self.answer.log_scores), ends), np.split(self.correct, ends)
        return list(map(rejection_curve, *parts))

    def mean(self, values: Values, where: Bools | None = None) -> Ratio:
        """Return the mean of the values in each fold, over all its rows or those marked."""
        if where is None:
            return Ratio(self._sums(values), self.truth.fold_sizes)
        return Ratio(self._sums(values * where), self._sums(where))

    def class_mean(self, values: Bools) -> Ratio:
        """Return the mean of the values in each fold and true class."""
        shape = len(self.truth.fold_sizes), self.n_classes
        key = self.truth.fold * self.n_classes + self.labels
        sums = (np.bincount(key, w, shape[0] * shape[1]).reshape(shape) for w in (values, None))
        return Ratio(*sums)

    def _sums(self, values: Values) -> Floats:
        """Sum by fold. As the rows are sorted, this is much faster than ``np.bincount``."""
        sizes = self.truth.fold_sizes
        sums: Floats = np.add.reduceat(values, sizes.cumsum() - sizes, dtype=float)
        return sums * (sizes > 0)


def rejection_curve(log_ambiguity: Floats, correct: Bools) -> Floats:
    """Return the accuracy of the k least ambiguous rows, for each k. Tied rows share their mean.

    >>> curve = rejection_curve(np.log([0.1, 0.5, 0.5, 0.9]), np.array([1, 1, 0, 0]))
    >>> round(float(curve.mean()), 6)
    0.729167
    """
    _, group, sizes = np.unique(log_ambiguity, return_inverse=True, return_counts=True)
    outcomes = np.repeat(np.bincount(group, correct) / sizes, sizes)
    curve: Floats = outcomes.cumsum() / np.arange(1, len(outcomes) + 1)
    return curve
