"""What a learner learns from: a study's rows, as stacks of training sets."""

import time
from collections.abc import Callable
from functools import cached_property
from typing import Any, Self, TypeVar

import numpy as np

from pyncc2._arrays import Ints, is_missing
from pyncc2._induction.credal import Stakes
from pyncc2._induction.folds import Dealer
from pyncc2._induction.inducer import Inducer, Induction
from pyncc2._induction.splits import Splits
from pyncc2._learners.assumptions import Assumptions
from pyncc2._learners.query import Query
from pyncc2._models.sample import Sample
from pyncc2._options.settings import Settings

_T = TypeVar("_T")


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

    @cached_property
    def whole(self) -> Induction:
        """The cuts and counts of all the rows."""
        return self.inducer.induce(Splits.whole())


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
