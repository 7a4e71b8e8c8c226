"""What a learner is given: stacks of training sets to learn from, and rows to classify."""

import time
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeVar

import numpy as np

from pyncc2._arrays import Bools, Floats, Ints, Values, is_missing
from pyncc2._induction.credal import NonMar, Stakes
from pyncc2._induction.folds import Dealer
from pyncc2._induction.inducer import Inducer
from pyncc2._induction.splits import Splits
from pyncc2._models.sample import Sample
from pyncc2._options.settings import Settings

if TYPE_CHECKING:
    from pyncc2._learners.protocol import Answer

_T = TypeVar("_T")


class Assumptions(NamedTuple):
    """What the user has said of the features and the classes, by their places."""

    non_mar: NonMar
    gap_valued: Bools
    log_cost: Floats | None = None
    """ln w(c), if costs are given."""
    prevalence: Floats | None = None
    """p(c), if any is given; NaN for a class that is not named."""

    def stakes(self, class_sizes: Ints) -> Stakes | None:
        """Return the stakes of training sets that have these rows, by experiment and class.

        Classes without a prevalence divide the rest in their training proportions.
        """
        if self.log_cost is None and self.prevalence is None:
            return None
        log_cost = np.zeros(class_sizes.shape[1]) if self.log_cost is None else self.log_cost
        if self.prevalence is None:
            return Stakes(log_cost, None)
        unnamed = np.isnan(self.prevalence)
        sizes = class_sizes * unnamed
        sizes = np.where(sizes.any(axis=1, keepdims=True), sizes, unnamed)
        rest = max(0.0, round(1 - float(np.nansum(self.prevalence)), 9))
        shares = rest * sizes / np.maximum(sizes.sum(axis=1, keepdims=True), 1)
        return Stakes(log_cost, np.where(unnamed, shares, self.prevalence))

    def shift(self, class_sizes: Ints, log_prior: Floats) -> Floats:
        """Return what turns one model's log scores under its own prior into those in force."""
        stakes = self.stakes(class_sizes[None])
        if stakes is None or stakes.prevalence is None:
            return np.zeros(len(class_sizes))
        known = np.isfinite(log_prior)  # a class that the model rules out stays so
        with np.errstate(divide="ignore"):
            return np.where(known, np.log(stakes.prevalence[0]) - np.where(known, log_prior, 0), 0)

    def shift_from_shares(self, class_sizes: Ints) -> Floats:
        """Return ``shift`` for a model whose prior is the classes' training shares."""
        with np.errstate(divide="ignore"):
            return self.shift(class_sizes, np.log(class_sizes / class_sizes.sum()))

    def weighed(self, log_scores: Floats) -> Floats:
        """Return ln(w(c) P(c | row)), whose greatest is the answer of least expected cost."""
        return log_scores if self.log_cost is None else log_scores + self.log_cost


class Study:
    """One table's labelled rows, with all that every training set drawn from them has in common."""

    def __init__(
        self,
        sample: Sample,
        settings: Settings,
        assumptions: Assumptions,
        groups: Ints | None = None,
    ) -> None:
        self.sample, self.settings = sample, settings
        # A gap that no training row has can't be a value, just as an unknown label can't.
        gap_valued = assumptions.gap_valued.copy()
        for j in np.flatnonzero(gap_valued):
            gap_valued[j] = is_missing(sample.columns[j]).any()
        self.assumptions = assumptions._replace(gap_valued=gap_valued)
        self.dealer = Dealer(sample.labels, settings.seed, groups)
        self.inducer = Inducer(sample, gap_valued)


class Query:
    """Rows to classify by one model, in the terms of its training rows.

    ``unknown`` has, by feature, the rows whose gap stands for a label that training never saw.
    Such a gap is never a value of its own.
    """

    def __init__(
        self,
        columns: Sequence[Values],
        n_rows: int,
        assumptions: Assumptions,
        unknown: Mapping[int, Ints] | None = None,
    ) -> None:
        self.columns, self.n_rows, self.assumptions = columns, n_rows, assumptions
        self.unknown = unknown or {}
        self.answers: dict[str, Answer] = {}
        """Those given so far, by classifier."""

    def take(self, rows: Ints) -> "Query":
        """Return some of the rows."""
        unknown = {j: np.flatnonzero(np.isin(rows, own)) for j, own in self.unknown.items()}
        return Query([own[rows] for own in self.columns], len(rows), self.assumptions, unknown)


class Stack:
    """Training sets that are learnt together, each with held-out rows to classify.

    Work that several learners need is done once.
    """

    def __init__(self, study: Study, splits: Splits, clock: list[float] | None = None) -> None:
        self.study, self.splits = study, splits
        self._made: dict[Callable[..., Any], tuple[Any, float]] = {}
        self._saved = clock or [0.0]

    def shared(self, make: Callable[[Self], _T]) -> _T:
        """Return ``make(self)``, from memory if it was asked for before."""
        if make in self._made:
            self._saved[0] += self._made[make][1]
        else:
            start = self.seconds()
            made = make(self)
            self._made[make] = made, self.seconds() - start
        result: _T = self._made[make][0]
        return result

    def seconds(self) -> float:
        """Return a processor clock on which shared work counts for each learner that uses it."""
        return time.thread_time() + self._saved[0]

    @property
    def truth(self) -> Ints:
        """The classes of the held-out rows, which are for scoring and never for learning."""
        return self.study.sample.labels[self.splits.scored.row]

    def stakes(self) -> Stakes | None:
        """Return the costs, and each training set's prevalences."""
        assumptions, sample = self.study.assumptions, self.study.sample
        if assumptions.log_cost is None and assumptions.prevalence is None:
            return None
        sizes = np.bincount(sample.labels, minlength=sample.n_classes)
        sizes = np.tile(sizes, (self.splits.n_experiments, 1))
        experiment, row = self.splits.left_out
        np.subtract.at(sizes, (experiment, sample.labels[row]), 1)
        return assumptions.stakes(sizes)

    def each(self) -> list["Training"]:
        """Return the training sets one by one."""
        return self.shared(_each)

    def inner(self, n_folds: int, most_scored: int | None = None) -> list["Stack"]:
        """Split every training set again. Stack k holds out the k-th inner fold of each."""
        parts = self.study.dealer.inner(self.splits, n_folds, most_scored)
        return [Stack(self.study, splits, self._saved) for splits in parts]


class Training(Stack):
    """One training set: a stack of one."""

    @classmethod
    def whole(cls, study: Study) -> "Training":
        """Return the training set of all the rows."""
        return cls(study, Splits.whole())

    @property
    def rows(self) -> Ints:
        """The places of its rows in the study."""
        return self.splits.training_rows(0, len(self.study.sample.labels))

    @property
    def sample(self) -> Sample:
        """Its rows."""
        sample = self.study.sample
        return sample.take(self.rows) if len(self.splits.left_out.row) else sample

    def held_out(self) -> Query:
        """Return its held-out rows, without their classes."""
        rows = self.splits.scored.row
        columns = [column[rows] for column in self.study.sample.columns]
        return Query(columns, len(rows), self.study.assumptions)


def _each(stack: Stack) -> list[Training]:
    experiments = range(stack.splits.n_experiments)
    return [Training(stack.study, stack.splits.only(e), stack._saved) for e in experiments]
