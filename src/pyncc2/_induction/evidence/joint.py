"""The tables over two or three features, which hold what the model so far gets wrong."""

import heapq
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

import numpy as np

from pyncc2._arrays import CACHE_CELLS, Floats, blocks, runs
from pyncc2._induction.evidence.cell_rows import Candidate, CellRows, Features
from pyncc2._induction.evidence.term_batch import Axes
from pyncc2._models.evidence import tables

STEP = 2
"""A joint table takes a number's cells in twos."""
_WIDTH = 0.7  # of the smoothing kernel: see ``bandwidth``
_MOST_CELLS = {2: 40, 3: 13}  # a feature with more cells joins no pair, or no triple
_MOST_TRIED = 50  # the tables of so many terms, at most, are made in a round
_LEAST_PROMISE = 3  # a table is offered if its score statistic is above so many standard errors
_MOST_OFFERED = 20  # so many tables, at most, are offered to the model in a round
_ROUGH_STEP = 4  # the rough test of pairs takes a number's cells in fours
_LEAST_AGREEMENT = 2  # a pair passes the rough test above so many standard errors

Promises = Mapping[Features, float]
"""Terms with their score statistics."""


def _terms_among(rows: CellRows, features: Sequence[int], arity: int) -> list[Features]:
    """Return every pair, or every triple, of those features that have few enough cells."""
    small = [j for j in features if rows.cells[j].merged(STEP).size <= _MOST_CELLS[arity]]
    return list(combinations(sorted(small), arity))


def likely_pairs(rows: CellRows, features: Sequence[int], chances: Floats) -> list[Features]:
    """Return the pairs whose tables are worth making, by a rough test of all pairs at once.

    A cell of a pair is suspect if the model's errors there agree in sign. The sums of the errors
    in the cells of every pair come from one product of matrices for each class.
    """
    if len(pairs := _terms_among(rows, features, 2)) <= _MOST_OFFERED:
        return pairs
    features = sorted({j for pair in pairs for j in pair})
    located = np.array([rows.cells[j].merge(rows.located[j], _ROUGH_STEP) for j in features])
    feature, cell = runs(np.array([rows.cells[j].merged(_ROUGH_STEP).size for j in features]))
    errors = (rows.outcomes - chances).astype(np.float32)
    found = np.zeros((2, len(cell), len(cell)))
    for of_class in errors[:1] if len(errors) == 2 else errors:  # two classes mirror each other
        sums, squares = np.zeros_like(found)
        for part in blocks(rows.n_scored, len(cell), 8 * CACHE_CELLS):
            inside = (located[:, part].astype(np.int8)[feature] == cell[:, None]).astype(np.float32)
            weighted = inside * of_class[part]
            sums += weighted @ inside.T
            squares += weighted @ weighted.T
        found += tables.agreement(sums, squares)
    starts = np.flatnonzero(cell == 0)
    excess, variance = np.add.reduceat(np.add.reduceat(found, starts, axis=1), starts, axis=2)
    z = (excess / np.sqrt(variance + 1e-9))[np.triu_indices(len(features), 1)]
    best = np.argsort(-z.round(3), kind="stable")
    return [pairs[place] for place in best if z[place] > _LEAST_AGREEMENT]


def triples_around(rows: CellRows, pairs: Promises, features: Sequence[int]) -> list[Features]:
    """Return the triples of some features, which come best first, that hold one of these pairs.

    Those with the best pairs come first, and among equals those with the best features.
    """
    order = {}
    for triple in _terms_among(rows, features, 3) if pairs else ():
        if worth := sum(pairs.get(pair, 0) ** 2 for pair in combinations(triple, 2)):
            order[triple] = -round(worth, tables.TIE_DECIMALS), sum(map(features.index, triple))
    return sorted(order, key=order.__getitem__)


def most_promising(
    rows: CellRows, terms: Sequence[Features], chances: Floats
) -> list[tuple[float, Candidate]]:
    """Return the tables that are worth offering, each with its score statistic."""
    found = candidates(rows, terms[:_MOST_TRIED], chances, _LEAST_PROMISE * rows.design_effect**0.5)
    return heapq.nlargest(
        _MOST_OFFERED, found, key=lambda item: round(item[0], tables.TIE_DECIMALS)
    )


def candidates(
    rows: CellRows, terms: Sequence[Features], chances: Floats, least_promise: float
) -> Iterator[tuple[float, Candidate]]:
    """Yield the score statistic and the table of each term whose statistic is above the least.

    ``chances`` are those that the model so far gives to left-out rows. Only the scored rows have
    them, so only those are counted.
    """
    axes = Axes(rows.scored(), sorted({j for term in terms for j in term}), STEP)
    outcomes = rows.outcomes[:, None]
    for batch in axes.batches(terms, _WIDTH):
        own = tables.rescaled(chances, rows.outcomes, batch.seen)
        observed, expected = batch.counts(), batch.sums(own)
        left_out = tables.residual(
            batch.left_out(observed, outcomes), batch.left_out(expected, own)
        )
        promises = tables.promises(left_out, outcomes, own)
        if (is_promising := promises > least_promise).any():
            table = tables.residual(observed.sum(axis=1), expected.sum(axis=1))
            for t in np.flatnonzero(is_promising).tolist():
                yield float(promises[t]), batch.candidate(t, table, left_out)
