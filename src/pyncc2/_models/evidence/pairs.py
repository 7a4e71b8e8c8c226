"""What two features say together that their own tables miss."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

import numpy as np

from pyncc2._models.evidence.grid import Axes
from pyncc2._models.evidence.rows import Estimate, Rows
from pyncc2._models.evidence.singles import SMOOTHING, evidence
from pyncc2._models.evidence.weights import softmax

_MOST_CELLS = 40
"""A nominal feature with more values is in no pair."""
_JUDGES = 10
"""The number of best pairs whose gains choose the bandwidth."""

Gains = dict[tuple[int, ...], float]
"""Terms with their gains in left-out log likelihood, best first."""


class Pairs:
    """The pairs of some features, given the tables of those alone.

    A pair expects the shares q = softmax(ln prior + its two features' tables).
    """

    def __init__(self, rows: Rows, singles: Mapping[int, Estimate]) -> None:
        self.rows = rows
        self.features = sorted(j for j in singles if rows.cells[j].size <= _MOST_CELLS)
        self._tables = {j: singles[j].tables[j,] for j in self.features}
        shape = len(self.features), len(rows.log_prior), rows.n_scored
        self._ratios = np.exp([singles[j].left_out for j in self.features]).reshape(shape)

    def best(self, widths: Sequence[float], least_best: float) -> tuple[Axes, Gains]:
        """Return the gains at the width that suits, or none if no pair gains ``least_best``."""
        first, *others = (Axes(self.rows, self.features, arity=2, width=w) for w in widths)
        axes, gains = first, self.gains(first, list(combinations(self.features, 2)))
        if max(gains.values(), default=0) <= least_best:
            return axes, {}
        for other in others if first.kernels else ():
            judges = list(gains)[:_JUDGES]
            if sum(self.gains(other, judges).values()) > sum(gains[pair] for pair in judges):
                axes, gains = other, self.gains(other, list(gains))
        return axes, gains

    def gains(self, axes: Axes, pairs: list[tuple[int, ...]]) -> Gains:
        """Return what each pair adds to ln prior plus its two features.

        q times the exponential of a pair's table sums to 1, so the gain is just the sum of the
        table at each row's own class.
        """
        labels = self.rows.scored().labels
        ones, prior = np.ones(len(labels)), np.exp(self.rows.log_prior)
        own = self._ratios[:, labels, np.arange(len(labels))]
        found = []
        for grid in axes.grids(pairs):
            first, second = np.searchsorted(self.features, grid.features)
            shares = own[first] * own[second] * prior[labels]
            shares /= prior @ (self._ratios[first] * self._ratios[second])
            counts = grid.counts()
            alike = grid.left_out(counts, ones, labels)
            total = grid.left_out(counts.sum(axis=0, keepdims=True), ones)[0]
            found += np.log((alike / shares + SMOOTHING) / (total + SMOOTHING)).sum(axis=1).tolist()
        return ranked(pairs, found)

    def estimates(self, axes: Axes, pairs: list[tuple[int, ...]]) -> Iterator[Estimate]:
        """Yield the tables of some pairs."""
        own, log_prior = self.rows.scored().own.astype(float), self.rows.log_prior[:, None, None]
        for grid in axes.grids(pairs):
            expected = np.zeros((len(log_prior), *grid.shape))
            for t, (j, k) in enumerate(grid.terms):
                both = log_prior + self._tables[j][:, :, None] + self._tables[k][:, None]
                expected[:, t, : both.shape[1], : both.shape[2]] = both
            first, second = np.searchsorted(self.features, grid.features)
            shares = (self._ratios[first] * self._ratios[second]).swapaxes(0, 1) * np.exp(log_prior)
            shares /= shares.sum(axis=0)
            counts = grid.counts()
            yield from grid.estimates(
                evidence(grid.tables(counts), softmax(expected)),
                evidence(grid.left_out(counts, own), shares),
            )


def ranked(terms: Sequence[tuple[int, ...]], gains: Sequence[float]) -> Gains:
    """Return the terms by falling gain. Gains within rounding error keep their order."""
    return dict(sorted(zip(terms, gains, strict=True), key=lambda item: -round(item[1], 7)))
