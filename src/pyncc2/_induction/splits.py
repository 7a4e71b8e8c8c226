"""The experiments of a stack: which rows each leaves out, and which it classifies."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pyncc2._arrays import Ints


class Members(NamedTuple):
    """Rows, each paired with an experiment and sorted by it. A row can occur in several."""

    experiment: Ints
    row: Ints

    @classmethod
    def of(cls, groups: Sequence[Ints]) -> "Members":
        """Pair the rows ``groups[e]`` with experiment ``e``."""
        lengths = [len(group) for group in groups]
        return cls(np.repeat(np.arange(len(groups)), lengths), np.concatenate(groups))

    def span(self, experiment: int) -> slice:
        """Return the places of one experiment's members."""
        return slice(*np.searchsorted(self.experiment, [experiment, experiment + 1]))

    def rows_of(self, experiment: int) -> Ints:
        """Return one experiment's rows."""
        return self.row[self.span(experiment)]

    def only(self, experiment: int) -> "Members":
        """Return one experiment's members, as those of experiment 0."""
        return Members.of([self.rows_of(experiment)])


class Splits(NamedTuple):
    """Experiments that are learnt together. Each trains on the rows that it doesn't leave out.

    Where that is a small part of the rows, ``learnt`` lists them, and ``left_out`` is empty.
    """

    n_experiments: int
    left_out: Members
    scored: Members
    """The rows to classify, none of which is learnt from."""
    learnt: Members | None = None

    @classmethod
    def holding_out(cls, folds: Sequence[Ints]) -> "Splits":
        """Return one experiment for each fold, which classifies that fold."""
        members = Members.of(folds)
        return cls(len(folds), members, members)

    @classmethod
    def learning_from(cls, training: Sequence[Ints], scored: Sequence[Ints]) -> "Splits":
        """Return one experiment for each set of training rows, which classifies those scored."""
        nobody = Members.of([np.empty(0, np.intp)])
        return cls(len(training), nobody, Members.of(scored), Members.of(training))

    @classmethod
    def whole(cls) -> "Splits":
        """Return one experiment that trains on every row."""
        return cls.holding_out([np.empty(0, np.intp)])

    @property
    def is_whole(self) -> bool:
        """Whether it is one experiment that trains on every row."""
        n_set_apart = len(self.left_out.row) + len(self.scored.row)
        return self.n_experiments == 1 and self.learnt is None and not n_set_apart

    def class_sizes(self, labels: Ints, everyone: Ints) -> Ints:
        """Count the training rows by experiment and class. ``everyone`` counts all the labels."""
        experiment, row = self.left_out if self.learnt is None else self.learnt
        key = experiment * len(everyone) + labels[row]
        sizes = np.bincount(key, minlength=self.n_experiments * len(everyone))
        sizes = sizes.reshape(-1, len(everyone))
        return everyone - sizes if self.learnt is None else sizes

    def only(self, experiment: int) -> "Splits":
        """Return one of the experiments."""
        learnt = None if self.learnt is None else self.learnt.only(experiment)
        return Splits(1, self.left_out.only(experiment), self.scored.only(experiment), learnt)

    def training_rows(self, experiment: int, n_rows: int) -> Ints:
        """Return one experiment's training rows, in order."""
        if self.learnt is not None:
            return self.learnt.rows_of(experiment)
        keep = np.ones(n_rows, bool)
        keep[self.left_out.rows_of(experiment)] = False
        return np.flatnonzero(keep)
