"""What three features say together that the model so far misses.

With O the smoothed count of a class in a cell, and E that of the chances which the model gave to
the same rows, a triple's table is ln((O + 0.3) / (E + 0.3)).
"""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from pyncc2._arrays import Floats
from pyncc2._models.evidence.grid import Axes
from pyncc2._models.evidence.pairs import Gains, ranked
from pyncc2._models.evidence.rows import Estimate, Rows

STEP = 2
"""A triple joins a numeric feature's cells in twos."""
_MOST_CELLS = 13
_WIDTH = 0.7
_SMOOTHING = 0.3


def candidates(rows: Rows, pairs: Gains) -> list[tuple[int, ...]]:
    """Return the triples that hold one of these pairs, by the falling sum of their pairs' gains."""
    features = sorted({j for pair in pairs for j in pair})
    small = [j for j in features if rows.cells[j].merged(STEP).size <= _MOST_CELLS]
    triples: list[tuple[int, ...]] = list(combinations(small, 3))
    sums = [sum(pairs.get(pair, 0) for pair in combinations(triple, 2)) for triple in triples]
    return [triple for triple, gain in ranked(triples, sums).items() if gain > 0]


def estimates(rows: Rows, triples: list[tuple[int, ...]], chances: Floats) -> Iterator[Estimate]:
    """Yield the triples' tables. They count only the scored rows, which have left-out chances."""
    rows = rows.scored()
    features = sorted({j for triple in triples for j in triple})
    own = rows.own.astype(float)
    for grid in Axes(rows, features, arity=3, width=_WIDTH, step=STEP).grids(triples):
        observed, expected = grid.counts(), grid.sums(chances)
        yield from grid.estimates(
            _log_ratio(grid.tables(observed), grid.tables(expected)),
            _log_ratio(grid.left_out(observed, own), grid.left_out(expected, chances)),
        )


def promise(estimate: Estimate, errors: Floats, variances: Floats) -> float:
    """Return the score statistic, in standard errors, for giving a table some weight."""
    left_out = estimate.left_out
    information = np.einsum("cr,cr,cr->", left_out, left_out, variances)
    return float(np.einsum("cr,cr->", left_out, errors) / np.sqrt(information + 1))


def _log_ratio(observed: Floats, expected: Floats) -> Floats:
    ratio: Floats = (observed + _SMOOTHING) / (expected + _SMOOTHING)
    return np.log(ratio, out=ratio)
