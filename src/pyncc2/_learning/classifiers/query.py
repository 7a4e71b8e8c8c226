"""The rows that a learner is asked to classify."""

from collections.abc import Mapping, Sequence

import numpy as np

from pyncc2._arrays import Ints, Values
from pyncc2._learning.classifiers.answer import Answer
from pyncc2._learning.classifiers.assumptions import Assumptions
from pyncc2._learning.classifiers.band_counts import BandCounts


class Query:
    """Rows to classify by one model, in the terms of its training rows.

    ``unknown`` has, by feature, the rows whose gap stands for a label that training never saw.
    Such a gap is never a value of its own. ``band_counts`` are those of the training rows, by
    feature. They are needed where gaps are in doubt, unless a feature has no gap there or here.
    """

    def __init__(
        self,
        columns: Sequence[Values],
        n_rows: int,
        assumptions: Assumptions,
        unknown: Mapping[int, Ints] | None = None,
        band_counts: Mapping[int, BandCounts] | None = None,
    ) -> None:
        self.columns, self.n_rows, self.assumptions = columns, n_rows, assumptions
        self.unknown, self.band_counts = unknown or {}, band_counts
        self.answers: dict[str, Answer] = {}
        """Those given so far, by classifier."""

    def take(self, rows: Ints) -> "Query":
        """Return copies of some of the rows."""
        unknown = {j: np.flatnonzero(np.isin(rows, gaps)) for j, gaps in self.unknown.items()}
        columns = [column[rows] for column in self.columns]
        return Query(columns, len(rows), self.assumptions, unknown, self.band_counts)

    def under(self, assumptions: Assumptions) -> "Query":
        """Return the same rows under other assumptions."""
        return Query(self.columns, self.n_rows, assumptions, self.unknown, self.band_counts)
