"""The one training set that a learner's ``fit`` is given."""

from functools import cached_property

import numpy as np

from pyncc2._arrays import Ints
from pyncc2._induction.splits import Splits
from pyncc2._learners.banding import Banding
from pyncc2._learners.query import Query
from pyncc2._learners.stack import Stack
from pyncc2._learners.study import Study
from pyncc2._models.sample import Sample


class Training(Stack):
    """One training set, with its held-out rows if it has any. It is a stack of one experiment."""

    @classmethod
    def whole(cls, study: Study) -> "Training":
        """Return the training set of all the rows."""
        return cls(study, Splits.whole())

    @property
    def rows(self) -> Ints:
        """The places of its rows among all the labelled rows."""
        return self.splits.training_rows(0, len(self.study.sample.labels))

    @property
    def sample(self) -> Sample:
        """Its rows."""
        return self.study.sample if self.splits.is_whole else self.study.sample.take(self.rows)

    @cached_property
    def bandings(self) -> dict[int, Banding]:
        """The bands of each feature that has a gap, here or in the held-out rows."""
        sample = self.sample
        return {j: Banding.of(sample, j) for j in np.flatnonzero(self.study.incomplete).tolist()}

    def folds(self, n_folds: int) -> list["Training"]:
        """Return the training sets of a cross-validation inside it."""
        return [fold for stack in self.inner(n_folds) for fold in trainings_of(stack)]

    def held_out(self) -> Query:
        """Return its held-out rows, without their classes."""
        rows, assumptions = self.splits.scored.row, self.study.assumptions
        columns = [column[rows] for column in self.study.sample.columns]
        bandings = self.bandings if assumptions.doubts_gaps else None
        return Query(columns, len(rows), assumptions, bandings=bandings)


def trainings_of(stack: Stack) -> list[Training]:
    """Return a stack's training sets that have held-out rows, one by one."""
    parts = map(stack.splits.only, range(stack.splits.n_experiments))
    return [Training(stack.study, part, stack) for part in parts if len(part.scored.row)]
