"""A fitted evidence classifier: score(c) = ln prior(c) + k times the sum of a row's terms."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from pyncc2._arrays import MISSING, Bools, Floats, Ints, Values
from pyncc2._learning.maths.decision import tempered
from pyncc2._learning.maths.evidence.feature_cells import FeatureCells, locate
from pyncc2._learning.maths.evidence.tables import class_shares

DOUBLING = 10
"""The points that double the odds."""
POINT = math.log(2) / DOUBLING
"""One point, in natural log odds."""


class EvidenceTerm(NamedTuple):
    """What one feature, or a few together, add to each class's log score."""

    features: tuple[int, ...]
    """In rising order."""
    table: Floats
    """An axis for each feature, and then the classes. Its weight is already in it."""
    importance: float
    """The mean, over the training rows, of how far it moves the log odds of the row's class."""
    step: int = 1
    """How many neighbouring cells of a numeric feature share one entry of the table."""
    tempering: float = 0
    """lambda v(t) pi / 8: how much the other terms are ``tempered`` in a row that lacks it."""


def moves(table: Floats, prior: Floats) -> Floats:
    """Return how far each entry moves its class's log odds. The classes are the first axis.

    That is the entry's distance from the mean of the other classes' entries, weighted by the prior.
    """
    distances: Floats = abs(table - prior @ table) / np.maximum(1 - prior, 1e-12)[:, None]
    return distances


class EvidenceModel(NamedTuple):
    """A fitted evidence classifier: each feature's cells, and each term's table."""

    cells: tuple[FeatureCells, ...]
    cell_rows: tuple[Ints, ...]
    """For each feature, the number of training rows in each cell."""
    class_rows: Ints
    bias: Floats
    """By class, what every row gets besides its terms. Learning shares it out, and leaves 0."""
    terms: tuple[EvidenceTerm, ...]

    @property
    def log_prior(self) -> Floats:
        """The log of the classes' shares before any evidence."""
        return np.log(class_shares(self.class_rows))

    @property
    def base(self) -> Floats:
        """The log scores of a row that is all gaps."""
        return self.log_prior + self.bias

    def axes(self, term: EvidenceTerm) -> tuple[FeatureCells, ...]:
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

    def entries(self, features: Sequence[int], step: int, located: Ints) -> tuple[Ints, Bools]:
        """Return each row's place in the flat table of some features, and if it lacks any."""
        first, *others = features
        place, is_lacked = self.cells[first].merge(located[first], step), located[first] == MISSING
        for j in others:
            cells = self.cells[j]
            place = place * cells.merged(step).size + cells.merge(located[j], step)
            is_lacked |= located[j] == MISSING
        return place, is_lacked

    def sums(self, located: Ints) -> tuple[Floats, Floats]:
        """Return the sum of each row's terms by class, and the tempering of those it lacks."""
        sums, lacking = np.zeros((located.shape[1], len(self.bias))), np.zeros(located.shape[1])
        for term in self.terms:
            place, is_lacked = self.entries(term.features, term.step, located)
            added = term.table.reshape(-1, len(self.bias)).take(place, axis=0, mode="clip")
            added[is_lacked.nonzero()] = 0
            sums += added
            if term.tempering:
                lacking += term.tempering * is_lacked
        return sums, lacking

    def log_scores(self, located: Ints) -> Floats:
        """Return rows by classes. Their softmax is the posterior."""
        return self.base + tempered(*self.sums(located))
