"""Putting the folds of a cross-validation back together, run by run."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from pyncc2._arrays import Ints
from pyncc2._evaluation.pooled import Aim, Truth
from pyncc2._induction.splits import Splits
from pyncc2._learners.answer import Answer
from pyncc2._learners.study import Study


class OutOfFold(NamedTuple):
    """Rows of a study, each with its fold and the answers of the model that left it out."""

    rows: Ints
    fold: Ints
    answers: Mapping[str, Answer]

    def truth(self, study: Study, aim: Aim) -> Truth:
        """Return the rows' classes, folds and groups."""
        groups = None if study.dealer.groups is None else study.dealer.groups[self.rows]
        return Truth(study.sample.labels[self.rows], aim, self.fold, groups, self.rows)

    def take(self, places: Ints | slice) -> "OutOfFold":
        """Return some of the rows."""
        answers = {name: answer.take(places) for name, answer in self.answers.items()}
        return OutOfFold(self.rows[places], self.fold[places], answers)


class Runs:
    """Takes batches of experiments in order, and holds one run at most."""

    def __init__(self, folds: int) -> None:
        self._folds, self._done = folds, 0
        self._parts: list[OutOfFold] = []

    def add(
        self, splits: Splits, answers: Mapping[str, Answer], *, scores: bool
    ) -> Iterator[OutOfFold]:
        """Yield the runs that a batch completes. Their log scores are kept only if ``scores``."""
        if not scores:
            answers = {name: answer._replace(log_scores=None) for name, answer in answers.items()}
        experiment, rows = splits.scored
        batch = OutOfFold(rows, (experiment + self._done) % self._folds, answers)
        first = 0
        while first < splits.n_experiments:
            count = min(splits.n_experiments - first, self._folds - self._done % self._folds)
            self._parts.append(
                batch.take(slice(*np.searchsorted(experiment, [first, first + count])))
            )
            first, self._done = first + count, self._done + count
            if self._done % self._folds == 0:
                parts, self._parts = self._parts, []
                yield joined(parts)


def joined(parts: list[OutOfFold]) -> OutOfFold:
    """Put rows end to end."""
    return OutOfFold(
        np.concatenate([part.rows for part in parts]),
        np.concatenate([part.fold for part in parts]),
        {name: Answer.joined([part.answers[name] for part in parts]) for name in parts[0].answers},
    )
