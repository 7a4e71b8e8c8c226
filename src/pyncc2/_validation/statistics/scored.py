"""A classifier's answers beside the true classes, from which every metric is computed."""

import math
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pyncc2._arrays import Bools, Floats, Ints, Values, set_sizes
from pyncc2._learning.classifiers.answer import Answer
from pyncc2._learning.maths.decision import TIE, log_ambiguity, log_odds, log_posteriors, utility
from pyncc2._validation.statistics.intervals import Interval, Sampling, wilson


class DecisionProblem(NamedTuple):
    """The costs, the positive class and the prevalences by which answers are judged."""

    cost: Floats
    """w(c), by class."""
    positive: int | None = None
    prevalence: Floats | None = None

    @property
    def odds(self) -> float:
        """T / (1 - T): what a false alarm costs, in missed rows of the positive class."""
        assert self.positive is not None
        others = self.cost.tolist()
        of_a_miss = others.pop(self.positive)
        return float(sum(others) / len(others) / of_a_miss)

    def calls_positive(self, log_odds: Floats) -> Bools:
        """Return whether each probability of the positive class is above the threshold T."""
        return log_odds > math.log(self.odds) + TIE


class Truth:
    """The true classes of a run's rows, which all its classifiers share.

    ``rows`` gives each one's place among the table's rows that have a class.
    """

    def __init__(
        self,
        labels: Ints,
        problem: DecisionProblem,
        fold: Ints | None = None,
        groups: Ints | None = None,
        rows: Ints | None = None,
    ) -> None:
        self.labels, self.problem = labels, problem
        self.fold = np.zeros_like(labels) if fold is None else fold
        self.rows = np.arange(len(labels)) if rows is None else rows
        self.sampling = Sampling(len(labels), groups)
        self.class_sizes = np.bincount(labels, minlength=len(problem.cost))
        self._is_whole = True

    def take(self, places: Ints, *, ungrouped: bool = False) -> "Truth":
        """Return some of the rows. They keep their weights, so their prevalence is their own."""
        groups = None if ungrouped or self.sampling.groups is None else self.sampling.groups[places]
        part = Truth(
            self.labels[places], self.problem, self.fold[places], groups, self.rows[places]
        )
        part.weights, part._is_whole = self.weights[places], False
        return part

    @cached_property
    def fold_sizes(self) -> Ints:
        """The number of rows in each fold."""
        return np.bincount(self.fold)

    @cached_property
    def is_positive(self) -> Bools:
        """Whether each row is of the positive class."""
        is_positive: Bools = self.labels == self.problem.positive
        return is_positive

    @cached_property
    def weights(self) -> Floats:
        """Each row's prevalence over its class's share of the rows; all 1 without prevalences.

        They are all 0 if one class would have to stand for the whole population.
        """
        if self.problem.prevalence is None:
            return np.ones(len(self.labels))
        if np.count_nonzero(self.class_sizes) < 2:
            return np.zeros(len(self.labels))
        by_class = self.problem.prevalence * len(self.labels) / np.maximum(self.class_sizes, 1)
        weights: Floats = by_class[self.labels]
        return weights

    def variance(self, influence: Floats, *, weighted: bool) -> float:
        """Return a figure's variance. Given prevalences, the class shares add nothing to it."""
        if weighted and self.problem.prevalence is not None and self._is_whole:
            totals = np.bincount(self.labels, influence, len(self.class_sizes))
            influence = influence - (totals / np.maximum(self.class_sizes, 1))[self.labels]
        return self.sampling.variance(influence)

    def share(self, values: Values, where: Bools | None = None, *, weighted: bool) -> Interval:
        """Return the mean of values from 0 to 1, over all the rows or those marked."""
        weighted = weighted and self.problem.prevalence is not None
        weights = self.weights if weighted else np.ones(len(values))
        counted = weights if where is None else weights * where
        if not (total := float(counted.sum())):
            return Interval()
        mean = min(1.0, float((counted * values).sum()) / total)
        rows, is_count = int(np.count_nonzero(counted)), values.dtype == bool
        if is_count and not weighted and self.sampling.groups is None:
            return Interval(mean, *wilson(mean, rows), rows)
        variance = self.variance(counted * (values - mean) / total, weighted=weighted)
        step = float(weights.max()) / total
        if variance < 1e-20:  # all agree, so one more whole group could differ
            step = max(step, 1 / self.sampling.units_of(np.flatnonzero(counted)))
        most = rows if is_count and not weighted else math.inf
        return Interval(mean, *self.sampling.bounded(mean, variance, step, most), rows)

    def indicator(self, values: Values) -> Interval:
        """Return the mean of the folds' means, as in JNCC2. Groups and subgroups pool the rows."""
        if self.sampling.groups is not None or not self._is_whole:
            return self.share(values, weighted=False)
        weights, rows = self._fold_weights, len(values)
        mean = min(1.0, float(np.einsum("i,i", weights, values)))
        if values.dtype == bool:
            return Interval(mean, *wilson(mean, rows), rows)
        variance = self.sampling.variance(weights * (values - mean))
        return Interval(mean, *self.sampling.bounded(mean, variance, 1 / rows), rows)

    def class_shares(self, values: Bools) -> list[Interval]:
        """Return the share in each class's rows."""
        classes = range(len(self.class_sizes))
        if self.sampling.groups is not None:
            return [self.share(values, self.labels == c, weighted=False) for c in classes]
        hits = np.bincount(self.labels, values, len(classes)).tolist()
        pairs = zip(hits, self.class_sizes.tolist(), strict=True)
        return [Interval(k / n, *wilson(k / n, n), n) if n else Interval() for k, n in pairs]

    def mean_loss(self, losses: Floats, least_step: float) -> Interval:
        """Return the weighted mean of losses without an upper bound."""
        weights = self.weights
        losses = np.where(weights > 0, losses, 0)
        if not (total := float(weights.sum())) or not np.isfinite(losses).all():
            return Interval()
        unit = max(least_step, float(losses.max()))  # so that squares don't overflow
        losses = losses / unit
        mean = float(weights @ losses) / total
        variance = self.variance(weights * (losses - mean) / total, weighted=True)
        step = max(least_step / unit, float((weights * losses).max())) / total
        return Interval(mean, *self.sampling.skewed(mean, variance, step), len(losses)).scaled(unit)

    @cached_property
    def _fold_weights(self) -> Floats:
        """Each row's part in a mean of the folds' means."""
        sizes = self.fold_sizes
        weights: Floats = (1 / (sizes.clip(1) * np.count_nonzero(sizes)))[self.fold]
        return weights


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


class ScoredAnswers:
    """One classifier's answers in one run. For figures by fold, the rows must be sorted by fold.

    ``reference`` has the labels of the classifier that it leans on, as NCC2 does on NBC.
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
