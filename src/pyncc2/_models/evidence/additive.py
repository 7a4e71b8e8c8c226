"""A fitted evidence classifier: score(c) = ln prior(c) + bias(c) + the sum of its terms."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from pyncc2._arrays import MISSING, Floats, Ints, Values
from pyncc2._models.evidence.feature_cells import FeatureCells, locate
from pyncc2._models.evidence.tables import class_shares


class Summand(NamedTuple):
    """What one feature, or a few together, add to each class's log score."""

    features: tuple[int, ...]
    """In rising order."""
    table: Floats
    """An axis for each feature, and then the classes. Its weight is already in it."""
    importance: float
    """The mean, over the training rows, of how far it moves the log odds of the row's class."""
    step: int = 1
    """How many neighbouring cells of a numeric feature share one entry of the table."""


def moves(table: Floats, prior: Floats) -> Floats:
    """Return the distance from each entry, classes first, to the mean of the other classes'."""
    distances: Floats = abs(table - prior @ table) / np.maximum(1 - prior, 1e-12)[:, None]
    return distances


class EvidenceModel(NamedTuple):
    """Cell edges and tables, and no rows."""

    cells: tuple[FeatureCells, ...]
    cell_rows: tuple[Ints, ...]
    """For each feature, the number of training rows in each cell."""
    class_rows: Ints
    bias: Floats
    terms: tuple[Summand, ...]

    @property
    def log_prior(self) -> Floats:
        """The log of the classes' shares before any evidence."""
        return np.log(class_shares(self.class_rows))

    @property
    def base(self) -> Floats:
        """The log scores of a row that is all gaps."""
        return self.log_prior + self.bias

    def axes(self, term: Summand) -> tuple[FeatureCells, ...]:
        """Return the cells along each axis of a term's table, with edges in the user's units."""
        return tuple(self.cells[feature].merged(term.step) for feature in term.features)

    def locate(
        self, columns: Sequence[Values], n_rows: int, unknown: Mapping[int, Ints] | None = None
    ) -> Ints:
        """Return each value's cell, features by rows, with ``MISSING`` for a gap.

        ``unknown`` has, by feature, the rows whose gap must not count as a value.
        """
        located = locate(self.cells, columns, n_rows)
        for feature, rows in (unknown or {}).items():
            located[feature, rows] = MISSING
        return located

    def contribution(self, term: Summand, located: Ints) -> Floats:
        """Return what a term adds, rows by classes. It adds 0 to a row with a gap in it."""
        added: Floats = term.table[
            *(self.cells[j].merge(located[j], term.step) for j in term.features)
        ]
        for feature in term.features:
            added[located[feature] == MISSING] = 0
        return added

    def log_scores(self, located: Ints) -> Floats:
        """Return ``base`` plus each term's contribution in turn. Their softmax is the posterior."""
        scores = np.tile(self.base, (located.shape[1], 1))
        for term in self.terms:
            scores += self.contribution(term, located)
        return scores
