"""Training sets that are learnt together."""

import time
from collections.abc import Callable
from typing import Any, Self, TypeVar

import numpy as np

from pyncc2._arrays import Ints
from pyncc2._induction.credal_tables import Stakes
from pyncc2._induction.splits import Splits
from pyncc2._learners.study import Study

_Made = TypeVar("_Made")


class Stack:
    """Training sets, each with held-out rows. Work that several learners need is done once."""

    def __init__(self, study: Study, splits: Splits, within: "Stack | None" = None) -> None:
        self.study, self.splits = study, splits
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
        return self.study.sample.labels[self.splits.scored.row]

    def stakes(self) -> Stakes | None:
        """Return the costs, and each training set's prevalences."""
        assumptions, sample = self.study.assumptions, self.study.sample
        if assumptions.log_cost is None and assumptions.prevalence is None:
            return None
        everyone = np.bincount(sample.labels, minlength=sample.n_classes)
        return assumptions.stakes(self.splits.class_sizes(sample.labels, everyone))

    def inner(self, n_folds: int, most_scored: int | None = None) -> list["Stack"]:
        """Split every training set again. Stack k holds out the k-th inner fold of each."""
        parts = self.study.dealer.inner(self.splits, n_folds, most_scored)
        return [Stack(self.study, splits, self) for splits in parts]
