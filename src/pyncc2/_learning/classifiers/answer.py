"""What a classifier is asked, under which assumptions, and what it answers."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from pyncc2._arrays import Bools, Floats, Ints, Values, blocks, set_sizes
from pyncc2._learning.batched.counts import SlotRows
from pyncc2._learning.batched.credal_tables import Costs, NonMar
from pyncc2._learning.batched.gap_factors import GapFactors
from pyncc2._learning.classifiers.band_counts import BandCounts
from pyncc2._learning.maths import gamma
from pyncc2._learning.maths.decision import best_class, best_u65_sets, posteriors, sets_of_one

Remarks = Mapping[str, Values]
"""Counts that a learner keeps about its answers. They add up over batches of rows."""

_NO_WIDTH = 1e-12  # a range of posteriors that is no wider than this is a point
_BY_ROW = ("label", "log_scores", "sets", "lower", "upper", "possible")
_LEAST_IMPORTANCE = 1e-12  # keeps a feature that is in use apart from one that is not


class Assumptions(NamedTuple):
    """The options that bear on answers, as arrays by feature or by class."""

    non_mar: NonMar
    """The declarations."""
    gap_valued: Bools
    """The features whose gap counts as a value of its own."""
    log_cost: Floats | None = None
    """ln w(c), if costs are given."""
    prevalence: Floats | None = None
    """p(c), if any is given; NaN for a class that is not named."""
    gamma: float | None = None
    """None sets no limit to what a declared feature's gaps may hide."""

    @property
    def declares(self) -> bool:
        """Whether any feature is declared non-MAR."""
        return bool(self.non_mar.training.any() or self.non_mar.testing.any())

    @property
    def doubts_gaps(self) -> bool:
        """Whether answers must allow for what gaps may hide."""
        return self.gamma is not None or self.declares

    @property
    def has_costs_or_prevalences(self) -> bool:
        """Whether either is given."""
        return self.log_cost is not None or self.prevalence is not None

    @property
    def doubted(self) -> NonMar:
        """The features that a gamma applies to: those declared, or else all but the gap-valued."""
        return self.non_mar if self.declares else NonMar(~self.gap_valued, ~self.gap_valued)

    def under_mar(self) -> "Assumptions":
        """Return the same with no gap in doubt."""
        none = np.zeros_like(self.gap_valued)
        return self._replace(non_mar=NonMar(none, none), gamma=None)

    def costs(self, class_sizes: Ints) -> Costs | None:
        """Return the costs and prevalences, given the training rows by experiment and class.

        Classes without a prevalence divide the rest in their training proportions.
        """
        if not self.has_costs_or_prevalences:
            return None
        log_cost = np.zeros(class_sizes.shape[1]) if self.log_cost is None else self.log_cost
        if self.prevalence is None:
            return Costs(log_cost, None)
        unnamed = np.isnan(self.prevalence)
        sizes = class_sizes * unnamed
        sizes = np.where(sizes.any(axis=1, keepdims=True), sizes, unnamed)
        rest = max(0.0, round(1 - float(np.nansum(self.prevalence)), 9))
        shares = rest * sizes / np.maximum(sizes.sum(axis=1, keepdims=True), 1)
        return Costs(log_cost, np.where(unnamed, shares, self.prevalence))

    def shift(self, class_sizes: Ints, log_prior: Floats) -> Floats:
        """Return what to add to a model's log scores, to swap its prior for the prevalences."""
        costs = self.costs(class_sizes[None])
        if costs is None or costs.prevalence is None:
            return np.zeros(len(class_sizes))
        known = np.isfinite(log_prior)  # a class that the model rules out stays so
        with np.errstate(divide="ignore"):
            return np.where(known, np.log(costs.prevalence[0]) - np.where(known, log_prior, 0), 0)

    def shift_from_shares(self, class_sizes: Ints) -> Floats:
        """Return ``shift`` for a model whose prior is the classes' training shares."""
        with np.errstate(divide="ignore"):
            return self.shift(class_sizes, np.log(class_sizes / class_sizes.sum()))

    def weighed(self, log_scores: Floats) -> Floats:
        """Return ln(w(c) P(c | row)), whose greatest is the answer of least expected cost."""
        return log_scores if self.log_cost is None else log_scores + self.log_cost


class Answer(NamedTuple):
    """One classifier's answers for some rows. All arrays but the label are rows by classes."""

    label: Ints | None = None
    log_scores: Floats | None = None
    sets: Bools | None = None
    remarks: Remarks = {}  # noqa: RUF012  Never changed, and unlike a proxy it can be pickled.
    lower: Floats | None = None
    """With ``upper``, the range of each posterior where gaps are in doubt."""
    upper: Floats | None = None
    possible: Bools | None = None
    """With the range, the classes that no other rules out."""
    failure: str | None = None
    """Why the classifier could not answer. The arrays then only keep the rows' places."""
    warnings: tuple[str, ...] = ()
    """What the user's own estimator warned of, in learning or in answering."""

    @classmethod
    def joined(cls, parts: Sequence["Answer"]) -> "Answer":
        """Put answers end to end."""
        if len(parts) == 1:
            return parts[0]
        fields: dict[str, Any] = {}
        for name in _BY_ROW:
            arrays = [getattr(part, name) for part in parts]
            if all(array is not None for array in arrays):
                fields[name] = np.concatenate(arrays)
        remarks = {key: np.sum([p.remarks[key] for p in parts], axis=0) for key in parts[0].remarks}
        failure = next((part.failure for part in parts if part.failure), None)
        warnings = tuple(dict.fromkeys(text for part in parts for text in part.warnings))
        return cls(**fields, remarks=remarks, failure=failure, warnings=warnings)

    @classmethod
    def of_posteriors(cls, log_scores: Floats, assumptions: Assumptions) -> "Answer":
        """Answer with the class of least expected cost, and the set of highest expected u65."""
        weighed = assumptions.weighed(log_scores)
        return cls(best_class(weighed), log_scores, best_u65_sets(posteriors(weighed)))

    def take(self, rows: Ints | slice) -> "Answer":
        """Return some rows' answers, without the remarks."""
        arrays = {name: getattr(self, name) for name in _BY_ROW}
        fields = {name: array[rows] for name, array in arrays.items() if array is not None}
        return Answer(**fields, failure=self.failure)

    def ranged(self, factors: GapFactors, rows: SlotRows, log_cost: Floats | None) -> "Answer":
        """Put ranges around a MAR answer's posteriors, and widen its sets."""
        assert self.log_scores is not None
        n_rows, n_classes = shape = self.log_scores.shape
        lower, upper, possible = np.empty(shape), np.empty(shape), np.empty(shape, bool)
        for part in blocks(n_rows, n_classes**2):
            odds = gamma.least_log_odds(self.log_scores[part], factors.pairwise(rows.take(part)))
            lower[part], upper[part] = gamma.posterior_range(odds)
            possible[part] = gamma.not_ruled_out(odds, log_cost)
        answer = self._replace(lower=lower, upper=upper, possible=possible)
        return answer if self.sets is None else answer.widened(self.sets)

    @property
    def is_open(self) -> Bools | None:
        """With ranges, whether gaps leave each row's choice open. A mere tie is no doubt."""
        if self.possible is None or self.lower is None or self.upper is None:
            return None
        has_range = (self.upper - self.lower > _NO_WIDTH).any(axis=1)
        is_open: Bools = (set_sizes(self.possible) > 1) & has_range
        return is_open

    def widened(self, sets: Bools) -> "Answer":
        """Answer with these sets, and the classes between which gaps leave the choice open."""
        if self.possible is not None and (is_open := self.is_open) is not None:
            sets = sets | self.possible & is_open[:, None]
        return self._replace(sets=sets)

    def completed(self, n_classes: int, assumptions: Assumptions) -> tuple[Ints, Floats, Bools]:
        """Return a label, log scores and a set, so that all classifiers can stand side by side.

        A set's label is its member of least expected cost, and a label's set is that label alone.
        """
        label, scores, sets = self.label, self.log_scores, self.sets
        if label is None:
            assert scores is not None or sets is not None
            ranking = assumptions.weighed(np.zeros(n_classes) if scores is None else scores)
            label = best_class(ranking, sets)
        if sets is None:
            sets = sets_of_one(label, n_classes)
        return label, np.where(sets, 0, -np.inf) if scores is None else scores, sets


class Query:
    """Rows to classify by one model, in the terms of its training rows.

    ``unknown`` has, by feature, the rows whose gap stands for a label that training never saw.
    Such a gap is never a value of its own. ``band_counts`` are those of the training rows, by
    feature. They are needed where gaps are in doubt, unless a feature has no gap there or here.
    """

    def __init__(
        self,
        columns: Sequence[Values],
        n_rows: int,
        assumptions: Assumptions,
        unknown: Mapping[int, Ints] | None = None,
        band_counts: Mapping[int, BandCounts] | None = None,
    ) -> None:
        self.columns, self.n_rows, self.assumptions = columns, n_rows, assumptions
        self.unknown, self.band_counts = unknown or {}, band_counts
        self.answers: dict[str, Answer] = {}
        """Those given so far, by classifier."""

    def take(self, rows: Ints) -> "Query":
        """Return copies of some of the rows."""
        unknown = {j: np.flatnonzero(np.isin(rows, gaps)) for j, gaps in self.unknown.items()}
        columns = [column[rows] for column in self.columns]
        return Query(columns, len(rows), self.assumptions, unknown, self.band_counts)

    def under(self, assumptions: Assumptions) -> "Query":
        """Return the same rows under other assumptions."""
        return Query(self.columns, self.n_rows, assumptions, self.unknown, self.band_counts)


class Reliance(NamedTuple):
    """How a classifier used the features, as means over the models of a run.

    Each model is weighted by the number of rows that it answered.
    """

    features_used: float
    shares: Floats
    """By feature, its share of all that the features do. It is 0 if no model used the feature."""

    @classmethod
    def of(cls, remarks: Remarks) -> "Reliance | None":
        """Read a learner's summed remarks. None says that the learner can't tell."""
        if "reliance" not in remarks:
            return None
        used, n_rows = remarks["features used"].tolist()
        return cls(used / max(n_rows, 1), remarks["reliance"] / max(n_rows, 1))

    def ranked(self) -> list[int]:
        """Return the places of the features in use, with the one leant on most first."""
        return by_weight(self.shares)


def by_weight(weights: Floats) -> list[int]:
    """Return the places of the features that have any weight, with the heaviest first."""
    order: list[int] = np.argsort(-weights, kind="stable").tolist()
    return order[: np.count_nonzero(weights)]


def with_reliance(answer: Answer, weights: Floats, n_rows: Ints) -> Answer:
    """Add the features' weights to an answer's remarks.

    ``weights`` is by model and feature, and ``n_rows`` has the rows that each model answered.
    """
    totals = weights.sum(axis=1, keepdims=True)
    remarks = {
        "reliance": n_rows @ (weights / np.where(totals > 0, totals, 1)),
        "features used": np.array([n_rows @ np.count_nonzero(weights, axis=1), n_rows.sum()]),
    }
    return answer._replace(remarks={**answer.remarks, **remarks})


def shared_out(terms: Iterable[tuple[Sequence[int], float]], n_features: int) -> Floats:
    """Return each feature's importance, from terms' features and importances.

    A joint term's is shared evenly. A feature that is in any term gets more than 0.
    """
    weights = [0.0] * n_features
    for features, importance in terms:
        for j in features:
            weights[j] += max(abs(importance), _LEAST_IMPORTANCE) / len(features)
    return np.array(weights)
