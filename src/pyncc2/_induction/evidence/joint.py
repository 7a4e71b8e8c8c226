"""The tables over two or three features, and the search for those that are worth having."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

import numpy as np

from pyncc2._arrays import Floats
from pyncc2._induction.evidence.cell_rows import Candidate, CellRows, Features
from pyncc2._induction.evidence.term_batch import Axes
from pyncc2._models.evidence import tables
from pyncc2._models.evidence.weights import softmax

_MOST_PAIR_CELLS, _MOST_TRIPLE_CELLS = 40, 13  # of a feature that takes part
_WIDE, _NARROW, _TRIPLE_WIDTH = 1.2, 0.45, 0.7  # see ``bandwidth``
_JUDGES = 10  # the best pairs, whose gains choose between wide and narrow
_LEAST_BEST_GAIN = 5  # no pair is kept unless one gains this much
TRIPLE_STEP = 2  # a triple joins a number's cells in twos

Gains = dict[Features, float]
"""Terms with their gains in left-out log likelihood, best first."""


class FeaturePairs:
    """The pairs of some features. Each expects q = softmax(ln prior + its features' tables)."""

    def __init__(self, rows: CellRows, singles: Mapping[int, Candidate]) -> None:
        self._features = sorted(j for j in singles if rows.cells[j].size <= _MOST_PAIR_CELLS)
        self._rows, self._axes = rows, Axes(rows, self._features)
        # With half of ln prior in each feature, q is in proportion to a product of two factors.
        half = np.log(rows.prior)[:, None] / 2
        self._tables = {j: singles[j].tables[j,] + half for j in self._features}
        self._factors = np.empty((len(half), len(self._features), rows.n_scored))
        for place, j in enumerate(self._features):
            np.exp(singles[j].left_out + half, out=self._factors[:, place])

    def best(self) -> tuple[float, Gains]:
        """Return the width that suits, and the pairs' gains at that width."""
        gains = self.gains(list(combinations(self._features, 2)), _WIDE)
        if max(gains.values(), default=0) <= _LEAST_BEST_GAIN:
            return _WIDE, {}
        judges = list(gains)[:_JUDGES]
        if sum(self.gains(judges, _NARROW).values()) > sum(map(gains.__getitem__, judges)) + 1e-9:
            return _NARROW, self.gains(list(gains), _NARROW)
        return _WIDE, gains

    def gains(self, pairs: list[Features], width: float) -> Gains:
        """Return what each pair adds to ln prior plus its two features.

        q times the exponential of a pair's table sums to 1, so the gain is just the sum of the
        table at each row's class.
        """
        found, n_scored = [], self._rows.n_scored
        factors = self._factors.reshape(len(self._factors), -1)
        for batch in self._axes.batches(pairs, width):
            alike = batch.alike()
            first, second = batch.features.take(alike.term, axis=1) * n_scored + alike.row
            shares = factors.take(first, axis=1) * factors.take(second, axis=1)
            at_class = self._rows.labels[alike.row] * len(first) + np.arange(len(first))
            expected = shares.take(at_class) / shares.sum(axis=0)
            entries = tables.evidence(alike.of_class, alike.total, expected)
            found += np.bincount(alike.term, alike.size * entries, len(batch.terms)).tolist()
        return _ranked(pairs, [gain / self._rows.design_effect for gain in found])

    def candidates(self, pairs: list[Features], width: float) -> Iterator[Candidate]:
        """Yield the tables of some pairs."""
        for batch in self._axes.batches(pairs, width):
            both = [self._tables[j][:, :, None] + self._tables[k][:, None] for j, k in batch.terms]
            shares = self._factors[:, batch.features[0]] * self._factors[:, batch.features[1]]
            shares /= shares.sum(axis=0)
            counts = batch.counts()
            whole, others = counts.sum(axis=1), batch.left_out(counts, self._rows.outcomes)
            yield from batch.candidates(
                tables.evidence(whole, whole.sum(axis=0), softmax(batch.joined(both))),
                tables.evidence(others, others.sum(axis=0), shares),
            )


def triples_around(rows: CellRows, pairs: Gains) -> list[Features]:
    """Return the triples that hold one of these pairs, by the falling sum of their pairs' gains."""
    features = sorted({j for pair in pairs for j in pair})
    small = [j for j in features if rows.cells[j].merged(TRIPLE_STEP).size <= _MOST_TRIPLE_CELLS]
    triples: list[Features] = list(combinations(small, 3))
    sums = [sum(pairs.get(pair, 0) for pair in combinations(triple, 2)) for triple in triples]
    return [triple for triple, gain in _ranked(triples, sums).items() if gain > 0]


def triple_candidates(
    rows: CellRows, triples: list[Features], chances: Floats
) -> Iterator[Candidate]:
    """Yield the triples' tables. They count only the scored rows, which have left-out chances."""
    axes = Axes(rows.scored(), sorted({j for triple in triples for j in triple}), TRIPLE_STEP)
    for batch in axes.batches(triples, _TRIPLE_WIDTH):
        observed, expected = batch.counts(), batch.sums(chances)
        left_out = batch.left_out(observed, rows.outcomes), batch.left_out(expected, chances)
        table = tables.residual(observed.sum(axis=1), expected.sum(axis=1))
        yield from batch.candidates(table, tables.residual(*left_out))


def _ranked(terms: Sequence[Features], gains: Sequence[float]) -> Gains:
    """Return the terms by falling gain. Gains within rounding error keep their order."""
    order = np.argsort(-np.round(gains, 7), kind="stable").tolist()
    return {terms[place]: gains[place] for place in order}
