"""One classifier's answers over a whole run, beside the true classes."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pyncc2._arrays import Bools, Floats, Ints, Values
from pyncc2._evaluation.intervals import Interval, Sampling, wilson
from pyncc2._learners.answer import Answer
from pyncc2._models.decision import log_odds, log_posteriors


class Aim(NamedTuple):
    """What the answers are for."""

    cost: Floats
    """w(c), by class."""
    positive: int | None = None
    prevalence: Floats | None = None

    @property
    def odds(self) -> float:
        """T / (1 - T): what a false alarm costs, in missed rows of the positive class."""
        assert self.positive is not None
        others = self.cost.tolist()
        own = others.pop(self.positive)
        return float(sum(others) / len(others) / own)


class Truth:
    """The rows of a run, which all its classifiers share."""

    def __init__(
        self, labels: Ints, aim: Aim, fold: Ints | None = None, groups: Ints | None = None
    ) -> None:
        self.labels, self.aim = labels, aim
        self.fold = np.zeros_like(labels) if fold is None else fold
        self.sampling = Sampling(len(labels), groups)
        self.class_sizes = np.bincount(labels, minlength=len(aim.cost))

    @cached_property
    def is_positive(self) -> Bools:
        """Whether each row is of the positive class."""
        is_positive: Bools = self.labels == self.aim.positive
        return is_positive

    @cached_property
    def weights(self) -> Floats:
        """Each row's prevalence over its class's share of the rows; all 1 without prevalences.

        They are all 0 if one class would have to stand for the whole population.
        """
        if self.aim.prevalence is None:
            return np.ones(len(self.labels))
        if np.count_nonzero(self.class_sizes) < 2:
            return np.zeros(len(self.labels))
        by_class = self.aim.prevalence * len(self.labels) / np.maximum(self.class_sizes, 1)
        weights: Floats = by_class[self.labels]
        return weights

    def variance(self, influence: Floats, *, weighted: bool) -> float:
        """Return a figure's variance. Given prevalences, chance has no say in the class shares."""
        if weighted and self.aim.prevalence is not None:
            totals = np.bincount(self.labels, influence, len(self.class_sizes))
            influence = influence - (totals / np.maximum(self.class_sizes, 1))[self.labels]
        return self.sampling.variance(influence)

    def share(self, values: Values, where: Bools | None = None, *, weighted: bool) -> Interval:
        """Return the mean of values from 0 to 1, over all the rows or those marked."""
        weights = self.weights if weighted else np.ones(len(values))
        return self._share(values, weights, where, weighted and self.aim.prevalence is not None)

    def share_by_fold(self, values: Bools) -> Interval:
        """Return the mean over the folds of each fold's share."""
        return self._share(values, 1 / np.bincount(self.fold)[self.fold], None, False)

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
        mean = float(weights @ losses) / total
        variance = self.variance(weights * (losses - mean) / total, weighted=True)
        step = max(least_step, float((weights * losses).max())) / total
        return Interval(mean, *self.sampling.skewed(mean, variance, step), len(losses))

    def _share(
        self, values: Values, weights: Floats, where: Bools | None, weighted: bool
    ) -> Interval:
        own = weights if where is None else weights * where
        if not (total := float(own.sum())):
            return Interval()
        mean, rows = min(1.0, float((own * values).sum()) / total), int(np.count_nonzero(own))
        is_count = values.dtype == bool
        if is_count and not weighted and self.sampling.groups is None:
            return Interval(mean, *wilson(mean, rows), rows)
        variance = self.variance(own * (values - mean) / total, weighted=weighted)
        step = float(weights.max()) / total
        if variance < 1e-20:
            step = max(step, 1 / self.sampling.units_of(np.flatnonzero(own)))
        most = rows if is_count and not weighted else math.inf
        return Interval(mean, *self.sampling.bounded(mean, variance, step, most), rows)


class Pooled:
    """What the figures of a whole run are computed from."""

    def __init__(self, answer: Answer, truth: Truth) -> None:
        self.answer, self.truth = answer, truth

    @cached_property
    def correct(self) -> Bools:
        """Whether each label is right."""
        assert self.answer.label is not None
        correct: Bools = self.answer.label == self.truth.labels
        return correct

    @cached_property
    def says_positive(self) -> Bools:
        """Whether each label is the positive class."""
        assert self.answer.label is not None
        says_positive: Bools = self.answer.label == self.truth.aim.positive
        return says_positive

    @cached_property
    def log_odds(self) -> Floats:
        """Those of the positive class against the rest."""
        assert self.answer.log_scores is not None
        assert self.truth.aim.positive is not None
        return log_odds(self.answer.log_scores, self.truth.aim.positive)

    @cached_property
    def losses(self) -> Floats:
        """-ln P(true class)."""
        assert self.answer.log_scores is not None
        labels = self.truth.labels
        if self.answer.log_scores.shape[1] == 2 and self.truth.aim.positive is not None:
            return np.logaddexp(0, np.where(self.truth.is_positive, -1, 1) * self.log_odds)
        return -log_posteriors(self.answer.log_scores)[np.arange(len(labels)), labels]

    @cached_property
    def holds(self) -> Bools:
        """Whether each set holds the true class."""
        assert self.answer.sets is not None
        return self.answer.sets[np.arange(len(self.truth.labels)), self.truth.labels]
