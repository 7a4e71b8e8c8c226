"""The rows that a learner is asked to classify."""

from collections.abc import Mapping, Sequence

import numpy as np

from pyncc2._arrays import Ints, Values
from pyncc2._learners.answer import Answer
from pyncc2._learners.assumptions import Assumptions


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
