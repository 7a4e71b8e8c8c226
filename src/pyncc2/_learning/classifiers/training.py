"""What classifiers learn from: all the labelled rows, stacks of folds, and single training sets."""

import copy
import time
from collections.abc import Callable
from functools import cached_property
from typing import Any, Self, TypeVar

import numpy as np

from pyncc2._arrays import Bools, Ints, Sample, is_missing
from pyncc2._data.table.table import Schema
from pyncc2._learning.batched.credal_tables import Costs
from pyncc2._learning.batched.fold_counter import FoldCounter, FoldCounts
from pyncc2._learning.batched.folds import FoldSplitter, Splits
from pyncc2._learning.classifiers.answer import Assumptions, Query
from pyncc2._learning.classifiers.band_counts import BandCounts
from pyncc2._options.settings import Settings

_Made = TypeVar("_Made")


class LearningTask:
    """All the labelled rows and the options, from which every training set of a run is drawn."""

    def __init__(
        self,
        sample: Sample,
        settings: Settings,
        assumptions: Assumptions,
        groups: Ints | None = None,
        schema: Schema | None = None,
    ) -> None:
        self.sample, self.settings, self.schema = sample, settings, schema
        # A gap that no training row has can't be a value, just as an unknown label can't.
        gap_valued = assumptions.gap_valued.copy()
        for j in np.flatnonzero(gap_valued):
            gap_valued[j] = is_missing(sample.columns[j]).any()
        self.assumptions = assumptions._replace(gap_valued=gap_valued)
        self.splitter = FoldSplitter(sample.labels, settings.seed, groups)
        self.counter = FoldCounter(sample, gap_valued)

    @cached_property
    def whole(self) -> FoldCounts:
        """The cuts and counts of all the rows."""
        return self.counter.induce(Splits.whole())

    @cached_property
    def incomplete(self) -> Bools:
        """The features that have a gap in any row."""
        return np.array([is_missing(column).any() for column in self.sample.columns], bool)

    def with_rows(self, sample: Sample, groups: Ints | None) -> "LearningTask":
        """Return a copy that has other rows and the same options."""
        assumptions = self.assumptions
        if self.schema is not None:  # the new rows may have gaps where these have none
            named = np.isin(self.schema.names, self.settings.gap_as_value)
            assumptions = assumptions._replace(gap_valued=named)
        return LearningTask(sample, self.settings, assumptions, groups, self.schema)

    def under_mar(self) -> "LearningTask":
        """Return a copy in which no gap is in doubt."""
        task = copy.copy(self)
        task.assumptions = self.assumptions.under_mar()
        return task


class FoldStack:
    """Training sets, each with held-out rows. Work that several learners need is done once."""

    def __init__(
        self, task: LearningTask, splits: Splits, within: "FoldStack | None" = None
    ) -> None:
        self.task, self.splits = task, splits
        self._made: dict[Callable[..., Any], tuple[Any, float]] = {}
        self._seconds_saved: list[float] = within._seconds_saved if within else [0.0]

    def shared(self, make: Callable[[Self], _Made]) -> _Made:
        """Return ``make(self)``. The result is kept, so each such function runs only once."""
        if make in self._made:
            self._seconds_saved[0] += self._made[make][1]
        else:
            start = self.seconds()
            made = make(self)
            self._made[make] = made, self.seconds() - start
        result: _Made = self._made[make][0]
        return result

    def seconds(self) -> float:
        """Return this thread's processor time, plus the time that ``shared`` has saved.

        So each classifier is timed as if it had done the shared work itself.
        """
        return time.thread_time() + self._seconds_saved[0]

    @property
    def truth(self) -> Ints:
        """The classes of the held-out rows, which are for scoring and never for learning."""
        return self.task.sample.labels[self.splits.scored.row]

    def costs(self) -> Costs | None:
        """Return the costs, and each training set's prevalences."""
        assumptions, sample = self.task.assumptions, self.task.sample
        if not assumptions.has_costs_or_prevalences:
            return None
        return assumptions.costs(self.splits.class_sizes(sample.labels, sample.class_sizes))

    def inner(self, n_folds: int, most_scored: int | None = None) -> list["FoldStack"]:
        """Split every training set again. Stack k holds out the k-th inner fold of each."""
        parts = self.task.splitter.inner(self.splits, n_folds, most_scored)
        return [FoldStack(self.task, splits, self) for splits in parts]


class TrainingSet(FoldStack):
    """One training set, with its held-out rows if it has any. It is a stack of one experiment."""

    @classmethod
    def whole(cls, task: LearningTask) -> "TrainingSet":
        """Return the training set of all the rows."""
        return cls(task, Splits.whole())

    @property
    def rows(self) -> Ints:
        """The places of its rows among all the labelled rows."""
        return self.splits.training_rows(0, len(self.task.sample.labels))

    @property
    def sample(self) -> Sample:
        """Its rows."""
        return self.task.sample if self.splits.is_whole else self.task.sample.take(self.rows)

    @property
    def groups(self) -> Ints | None:
        """The groups of its rows, if rows come in groups."""
        groups = self.task.splitter.groups
        return None if groups is None else groups[self.rows]

    @cached_property
    def band_counts(self) -> dict[int, BandCounts]:
        """The bands of each feature that has a gap, here or in the held-out rows."""
        sample = self.sample
        return {j: BandCounts.of(sample, j) for j in np.flatnonzero(self.task.incomplete).tolist()}

    def folds(self, n_folds: int) -> list["TrainingSet"]:
        """Return the training sets of a cross-validation inside it."""
        return [fold for stack in self.inner(n_folds) for fold in training_sets_of(stack)]

    def as_query(self) -> Query:
        """Return its own rows, without their classes."""
        sample = self.sample
        return Query(sample.columns, len(sample.labels), self.task.assumptions)

    def held_out(self) -> Query:
        """Return its held-out rows, without their classes."""
        rows, assumptions = self.splits.scored.row, self.task.assumptions
        columns = [column[rows] for column in self.task.sample.columns]
        band_counts = self.band_counts if assumptions.doubts_gaps else None
        return Query(columns, len(rows), assumptions, band_counts=band_counts)


def training_sets_of(stack: FoldStack) -> list[TrainingSet]:
    """Return a stack's training sets that have held-out rows, one by one."""
    parts = map(stack.splits.only, range(stack.splits.n_experiments))
    return [TrainingSet(stack.task, part, stack) for part in parts if len(part.scored.row)]
