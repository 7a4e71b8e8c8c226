"""The rows that a learner is asked to classify."""

from collections.abc import Mapping, Sequence

import numpy as np

from pyncc2._arrays import Ints, Values
from pyncc2._learners.answer import Answer
from pyncc2._learners.assumptions import Assumptions
from pyncc2._learners.banding import Banding


class Query:
    """Rows to classify by one model, in the terms of its training rows.

    ``unknown`` has, by feature, the rows whose gap stands for a label that training never saw.
    Such a gap is never a value of its own. ``bandings`` are those of the training rows, by feature;
    one with no gap there or here may be left out. They are needed where gaps are in doubt.
    """

    def __init__(
        self,
        columns: Sequence[Values],
        n_rows: int,
        assumptions: Assumptions,
        unknown: Mapping[int, Ints] | None = None,
        bandings: Mapping[int, Banding] | None = None,
    ) -> None:
        self.columns, self.n_rows, self.assumptions = columns, n_rows, assumptions
        self.unknown, self.bandings = unknown or {}, bandings
        self.answers: dict[str, Answer] = {}
        """Those given so far, by classifier."""

    def take(self, rows: Ints) -> "Query":
        """Return copies of some of the rows."""
        unknown = {j: np.flatnonzero(np.isin(rows, gaps)) for j, gaps in self.unknown.items()}
        columns = [column[rows] for column in self.columns]
        return Query(columns, len(rows), self.assumptions, unknown, self.bandings)

    def under(self, assumptions: Assumptions) -> "Query":
        """Return the same rows under other assumptions."""
        return Query(self.columns, self.n_rows, assumptions, self.unknown, self.bandings)
