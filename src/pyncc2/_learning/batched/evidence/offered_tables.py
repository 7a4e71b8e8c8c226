"""The tables that the evidence classifier is offered: for single features, pairs and triples."""

import heapq
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

import numpy as np

from pyncc2._arrays import CACHE_CELLS, MISSING, Floats, Ints, blocks, runs
from pyncc2._learning.batched.evidence.cell_sums import Axes, Candidate, CellRows, Features
from pyncc2._learning.maths.evidence import tables
from pyncc2._learning.maths.evidence.model import FeatureCells
from pyncc2._learning.maths.evidence.tables import Discriminant

STEP = 2
"""A joint table takes a number's cells in twos."""

_LEAST_GAP_GAIN = 1  # a feature's gaps are weighed if they add more left-out log likelihood
_WIDTH = 0.7  # of the smoothing kernel: see ``bandwidth``
_MOST_CELLS = {2: 40, 3: 13}  # a feature with more cells joins no pair, or no triple
_MOST_TRIED = 50  # the tables of so many terms, at most, are made in a round
_LEAST_PROMISE = 3  # a table is offered if its score statistic is above so many standard errors
_MOST_OFFERED = 20  # so many tables, at most, are offered to the model in a round
_ROUGH_STEP = 4  # the rough test of pairs takes a number's cells in fours
_LEAST_AGREEMENT = 2  # a pair passes the rough test above so many standard errors

ScoreStatistics = Mapping[Features, float]
"""Terms with their score statistics."""


def smoothed(
    rows: CellRows, features: list[int], width: float
) -> Iterator[tuple[int, Candidate, float]]:
    """Yield each feature with its table and its gain."""
    for batch in Axes(rows, features).batches([(j,) for j in features], width):
        counts, (observed, observed_by_others) = batch.counts(), rows.class_sums(batch.seen)
        whole, others = counts.sum(axis=1), batch.left_out(counts, rows.outcomes[:, None])
        table = tables.evidence(whole, observed[:, batch.term_at(), 0], rows.prior[:, None])
        left_out = tables.evidence(others, observed_by_others, rows.prior[:, None, None])
        shares = tables.class_shares(observed[:, :, 0])
        gains = (tables.gains(left_out, rows.outcomes, shares) / rows.design_effect).tolist()
        for t, (j,) in enumerate(batch.terms):
            yield j, batch.candidate(t, table, left_out), gains[t]


def telling_gaps(rows: CellRows, most: int) -> list[Candidate]:
    """Return what being recorded says of the class, for the features where it says most.

    These candidates have no tables. They are weighed beside the others, so that no real table
    earns weight for what the gaps tell, and they never become part of the model.
    """
    incomplete = [j for j, counts in enumerate(rows.in_cell) if counts.sum() < len(rows.labels)]
    if not incomplete:
        return []
    recorded = rows._replace(
        cells=[FeatureCells(2)] * len(incomplete),
        located=(rows.located[incomplete] != MISSING).astype(np.intp),
    )
    found = smoothed(recorded, list(range(len(incomplete))), width=0)
    telling = (item for item in found if item[2] > _LEAST_GAP_GAIN)
    best = heapq.nlargest(most, telling, key=lambda item: round(item[2], tables.TIE_DECIMALS))
    return [Candidate({}, candidate.left_out) for _, candidate, _ in best]


def z_scores(rows: CellRows, feature: int) -> Floats:
    """Return the standard score of each of a number's cells. A gap that is a value has 0."""
    if rows.cells[feature].gap_cell:
        return np.append(tables.standard_scores(rows.in_cell[feature][:-1]), 0)
    return tables.standard_scores(rows.in_cell[feature])


def trends(rows: CellRows, features: list[int]) -> Iterator[Candidate]:
    """Yield the trend of each numeric feature."""
    scored = slice(rows.n_scored)
    for part in blocks(len(features), len(rows.prior) * len(rows.labels)):
        scores, located = [z_scores(rows, j) for j in features[part]], rows.located[features[part]]
        seen = located != MISSING
        z = np.array(list(map(np.take, scores, located))) * seen
        (counts, other_counts), (sums, other_sums) = rows.class_sums(seen), rows.class_sums(z)
        left_out = tables.trend(z[:, scored], other_counts, other_sums) * seen[:, scored]
        for t, j in enumerate(features[part]):
            table = tables.trend(scores[t], counts[:, t], sums[:, t])
            yield Candidate({(j,): table}, left_out[:, t])


def n_columns(rows: CellRows, feature: int) -> int:
    """Return a bound on the number of the discriminant's columns that a feature takes."""
    cells = rows.cells[feature]
    return cells.size if cells.edges is None else 1 + cells.gap_cell


def discriminant(rows: CellRows, features: list[int]) -> Candidate:
    """Return the discriminant of one feature or more."""
    bases = [_basis(rows, j) for j in features]
    n_classes, n_rows = len(rows.prior), len(rows.labels)
    widths = list(map(len, bases))
    ends = np.cumsum(widths).tolist()
    spans, width = list(map(slice, [0, *ends], ends)), ends[-1]

    of_features = rows.located[features]

    def columns(some: Ints) -> tuple[Floats, Floats]:
        located = of_features.take(some, axis=1)
        x = np.empty((width, len(some)))
        for basis, span, cells in zip(bases, spans, located, strict=True):
            basis.take(cells, axis=1, out=x[span], mode="wrap")
        seen = np.repeat(1.0 * (located != MISSING), widths, axis=0)
        x *= seen
        return x, seen

    def moments(some: Ints) -> list[Floats]:
        sums, products = np.zeros((n_classes, width)), np.zeros((width, width))
        for part in blocks(len(some), width + n_classes, 8 * CACHE_CELLS):
            x, _ = columns(some[part])
            sums += (np.arange(n_classes)[:, None] == rows.labels[some[part]]) @ x.T
            products += x @ x.T
        return [np.bincount(rows.labels[some], minlength=n_classes).astype(float), sums, products]

    whole = moments(np.arange(n_rows))
    fit, left_out = Discriminant(*whole, n_rows=n_rows), np.empty_like(rows.outcomes)
    if rows.n_folds == 1:
        for part in blocks(rows.n_scored, width, 2 * CACHE_CELLS):
            some = np.arange(part.start, part.stop)
            left_out[:, part] = fit.without_each(*columns(some), rows.labels[part])
    else:
        for fold in range(rows.n_folds):
            inside = np.flatnonzero(rows.folds == fold)
            rest, scored = map(np.subtract, whole, moments(inside)), inside[inside < rows.n_scored]
            left_out[:, scored] = Discriminant(*rest, n_rows=n_rows).scores(*columns(scored))
    found: dict[Features, Floats] = {}
    for j, basis, span in zip(features, bases, spans, strict=True):
        found[j,] = fit.slopes[:, span] @ basis - fit.offsets[:, span].sum(axis=1, keepdims=True)
        if rows.cells[j].edges is None:
            found[j,] *= rows.in_cell[j] > 0  # a value that no row has says nothing
    return Candidate(found, left_out)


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


def triples_around(
    rows: CellRows, pairs: ScoreStatistics, features: Sequence[int]
) -> list[Features]:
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


def _basis(rows: CellRows, feature: int) -> Floats:
    """Return a feature's columns by its cells: its normal score, or an indicator for each value."""
    cells, counts = rows.cells[feature], rows.in_cell[feature]
    if cells.edges is not None and not cells.gap_cell:
        return z_scores(rows, feature)[None]
    indicators: Floats = np.eye(cells.size) - (counts / counts.sum())[:, None]
    if cells.edges is None:
        return indicators[counts > 0]
    return np.array([z_scores(rows, feature), indicators[-1]])


def _terms_among(rows: CellRows, features: Sequence[int], arity: int) -> list[Features]:
    """Return every pair, or every triple, of those features that have few enough cells."""
    small = [j for j in features if rows.cells[j].merged(STEP).size <= _MOST_CELLS[arity]]
    return list(combinations(sorted(small), arity))
