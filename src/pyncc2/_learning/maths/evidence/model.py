"""The evidence classifier's model: each feature's cells, and a sum of tables over them.

A training value's score is the inverse normal of (rows below + half the rows equal) / rows. Scores
are interpolated between those values and clamped beyond them.
"""

import functools
import math
from collections.abc import Mapping, Sequence
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from pyncc2._arrays import MISSING, Bools, Floats, Ints, Values, is_missing
from pyncc2._learning.maths.decision import tempered
from pyncc2._learning.maths.evidence.tables import WIDTH, class_shares

_NORMAL = NormalDist()
_EDGE_SCORES = WIDTH * np.arange(-11.0, 12.0)
_EDGE_SHARES = np.array([_NORMAL.cdf(score) for score in _EDGE_SCORES])
_CLEARANCE = 0.01
"""An edge between two training values stays at least this share of their distance from each."""
_DECIMALS = 6
"""A feature whose values have more decimals than this has no ``grain``."""
_LARGEST_WITH_GRAIN = 1e9
"""Nor has one with a value this large, whose decimals a float can't hold exactly."""
_NEARLY_WHOLE = 1e-3
"""A value may miss its last decimal by this share of it, through rounding error."""

DOUBLING = 10
"""The points that double the odds."""
POINT = math.log(2) / DOUBLING
"""One point, in natural log odds."""


class FeatureCells(NamedTuple):
    """How one feature's values fall into the cells of a table."""

    size: int
    """The number of cells, with that of the gap if it has one."""
    edges: Floats | None = None
    """None if nominal. Else cell k holds edges[k - 1] <= value < edges[k], with open ends."""
    gap_cell: bool = False
    """Whether the gap is a value, with the last cell to itself."""
    grain: float | None = None
    """What every training value is a multiple of, such as 1 for a count."""

    def locate(self, values: Values) -> Ints:
        """Return each value's cell, or ``MISSING``.

        >>> FeatureCells(3, np.array([1.5, 4.0])).locate(np.array([-9, 4, np.nan])).tolist()
        [0, 2, -1]
        """
        if self.edges is None:
            cells = values.astype(np.intp)
        else:
            cells = np.searchsorted(self.edges, values, side="right")
        cells[is_missing(values)] = self.size - 1 if self.gap_cell else MISSING
        return cells

    def merged(self, step: int) -> "FeatureCells":
        """Return the cells with every ``step`` neighbouring ranges joined.

        >>> FeatureCells(5, np.array([1.0, 2.0, 3.0, 4.0])).merged(2)
        FeatureCells(size=3, edges=array([2., 4.]), gap_cell=False, grain=None)
        """
        if self.edges is None or step == 1:
            return self
        edges = self.edges[step - 1 :: step]
        return self._replace(size=len(edges) + 1 + self.gap_cell, edges=edges)

    def merge(self, located: Ints, step: int) -> Ints:
        """Return the cell of ``merged(step)`` that holds each of these cells. A gap stays one."""
        if self.edges is None or step == 1:
            return located
        return np.where(located > len(self.edges), len(self.edges) // step + 1, located // step)

    def merge_rows(self, in_cell: Ints, step: int) -> Ints:
        """Return the rows in each cell of ``merged(step)``, given those in each of these cells."""
        return np.bincount(self.merge(np.arange(self.size), step), in_cell).astype(np.intp)


def bandwidth(width: float, n_values: int, arity: int) -> float:
    """Return h = width * n^(-1 / (4 + arity)), the usual rate for so many dimensions."""
    return float(width * n_values ** (-1 / (4 + arity)))


@functools.lru_cache(256)
def kernel(size: int, gap_cell: bool, h: float) -> Floats:
    """Return exp(-d^2 / 2h^2) for ranges whose normal scores are d apart. A gap is near none."""
    scores = np.arange(size) * (WIDTH / h)
    near: Floats = np.exp(-((scores[:, None] - scores) ** 2) / 2)
    if gap_cell:
        near[-1, :-1] = near[:-1, -1] = 0
    return near


def locate(cells: Sequence[FeatureCells], columns: Sequence[Values], n_rows: int) -> Ints:
    """Return each value's cell, features by rows."""
    located = np.empty((len(cells), n_rows), np.intp)
    for j, (feature, values) in enumerate(zip(cells, columns, strict=True)):
        located[j] = feature.locate(values)
    return located


def numeric_cells(values: Floats) -> list[FeatureCells]:
    """Return the cells of numeric features, given their training values as features by rows.

    Cells that lie wholly beyond a feature's values are left out.

    >>> [cells] = numeric_cells(np.array([[0, 0, 0.5, 0.5, np.nan]]))
    >>> cells.edges.round(2).tolist(), cells.grain
    ([0.02, 0.1, 0.17, 0.25, 0.33, 0.4, 0.48], 0.5)
    """
    feature, distinct, shares = _distinct(values)
    # Each edge lies between the two training values whose scores are around its own.
    above = np.searchsorted(feature + shares, np.arange(len(values))[:, None] + _EDGE_SHARES)
    starts = np.searchsorted(feature, np.arange(len(values) + 1))
    reached = (above > starts[:-1, None]) & (above < starts[1:, None])
    above, wanted = above[reached], np.broadcast_to(_EDGE_SCORES, reached.shape)[reached]
    low, high = _inverse_normal(shares[np.append(above - 1, above)]).reshape(2, -1)
    way = ((wanted - low) / (high - low)).clip(_CLEARANCE, 1 - _CLEARANCE)
    before, after = distinct[above - 1], distinct[above]
    # Rounding must not move a training value across an edge, nor put edges out of order.
    edges = np.full(reached.shape, np.inf)
    edges[reached] = ((1 - way) * before + way * after).clip(np.nextafter(before, after), after)
    edges.sort()
    return [
        FeatureCells(count + 1, row[:count], grain=grain or None)
        for row, count, grain in zip(
            edges, reached.sum(axis=1).tolist(), _grains(values), strict=True
        )
    ]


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


def _distinct(values: Floats) -> tuple[Ints, Floats, Floats]:
    """Return the distinct values, feature by feature, as their features, values and shares."""
    ordered = np.sort(values)
    is_first = np.ones(values.shape, bool)
    is_first[:, 1:] = ordered[:, 1:] != ordered[:, :-1]
    at = np.flatnonzero(is_first)
    seen = ~np.isnan(ordered.take(at))
    at, equal = at[seen], np.diff(at, append=values.size)[seen]
    feature, below = np.divmod(at, values.shape[1])
    return feature, ordered.take(at), (below + equal / 2) / np.bincount(feature, equal)[feature]


def _inverse_normal(shares: Floats) -> Floats:
    distinct, place = np.unique(shares, return_inverse=True)
    scores: Floats = np.array(list(map(_NORMAL.inv_cdf, distinct.tolist())))[place]
    return scores


def _grains(values: Floats) -> list[float]:
    """Return each feature's greatest common divisor, or 0 if its values have many decimals."""
    scaled = np.fmax(np.abs(values), 0).clip(max=_LARGEST_WITH_GRAIN) * 10**_DECIMALS
    whole = scaled.round()
    is_small = whole < _LARGEST_WITH_GRAIN * 10**_DECIMALS
    is_round = ((abs(whole - scaled) < _NEARLY_WHOLE) & is_small).all(axis=1)
    grains = np.zeros(len(values))
    grains[is_round] = np.gcd.reduce(whole[is_round].astype(np.int64), axis=1) / 10**_DECIMALS
    return list(grains.tolist())
