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


class Splits(NamedTuple):
    """Experiments that are learnt together. Each trains on the rows that it doesn't leave out."""

    n_experiments: int
    left_out: Members
    scored: Members
    """The rows to classify, all of them among those left out."""

    @classmethod
    def holding_out(cls, folds: Sequence[Ints]) -> "Splits":
        """Return one experiment for each fold, which classifies that fold."""
        members = Members.of(folds)
        return cls(len(folds), members, members)

    @classmethod
    def whole(cls) -> "Splits":
        """Return one experiment that trains on every row."""
        return cls.holding_out([np.empty(0, np.intp)])

    def only(self, experiment: int) -> "Splits":
        """Return one of the experiments."""
        own = (
            Members.of([members.rows_of(experiment)]) for members in (self.left_out, self.scored)
        )
        return Splits(1, *own)

    def training_rows(self, experiment: int, n_rows: int) -> Ints:
        """Return one experiment's training rows, in order."""
        keep = np.ones(n_rows, bool)
        keep[self.left_out.rows_of(experiment)] = False
        return np.flatnonzero(keep)
