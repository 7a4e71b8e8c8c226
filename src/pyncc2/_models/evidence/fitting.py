"""Learning the evidence classifier: which tables are made, and how they are weighted."""

import contextlib
import heapq
import threading
from collections.abc import Iterable
from math import log
from typing import NamedTuple

import numpy as np

from pyncc2._arrays import MISSING, Bools, Floats, Ints
from pyncc2._models.evidence import linear, triples
from pyncc2._models.evidence.blend import PENALTY, Blend, Blended, Pull
from pyncc2._models.evidence.cells import learn_cells, locate
from pyncc2._models.evidence.model import EvidenceModel, Term
from pyncc2._models.evidence.pairs import Gains, Pairs
from pyncc2._models.evidence.rows import Estimate, Rows, arrange
from pyncc2._models.evidence.singles import smoothed_tables, trend
from pyncc2._models.evidence.weights import softmax
from pyncc2._models.sample import Sample


class Design(NamedTuple):
    """The parts that can be varied or switched off, to measure what each is worth."""

    width: float = 1.8
    """A feature's bandwidth, in units of n^(-1/5)."""
    narrow_width: float | None = 0.6
    """That of a second table, which is offered if it gains more than the first."""
    trend: float = 0.2
    """The part of a numeric feature's expected weight that goes to its trend."""
    shared_centre: bool = True
    chance_gain: float = 0.4
    """What a feature of pure noise gains at most on average, counting a loss as 0."""
    linear: bool = True
    pair_widths: tuple[float, ...] = (1.2, 0.45)
    most_pairs: int = 40
    least_gain: float = 1
    least_best_gain: float = 5
    """No pair is kept unless one gains this much."""
    triple_rounds: int = 2


_EXPECTED_WEIGHT = 0.4
_EXTRA = Pull(0, 2 * PENALTY)
_LEAST_TRUST = 0.1
_MOST_FEATURES = 100  # that have weights of their own
_MOST_COLUMNS = 400  # of the discriminant
_PAIRED = 16  # the best features, whose pairs are tried
_LEAST_ROWS, _LEAST_PAIR_SHARE = 500, 0.2  # triples are tried if pairs gain this share of the loss
_TRIED, _KEPT = 60, 20  # triples in a round
_LEAST_PROMISE = 3  # standard errors
_LEFT_OUT_CELLS = 45_000_000
"""Left-out terms take 8 bytes each. Beyond this number, only some of the rows are scored."""
_LARGE_FIT = threading.Lock()
"""Large fits take turns, so that more cores don't mean that many times the memory."""


def fit(
    sample: Sample,
    *,
    gap_valued: Bools | None = None,
    groups: Ints | None = None,
    design: Design = Design(),  # noqa: B008  It is immutable.
) -> EvidenceModel:
    """Return the model of these rows.

    ``gap_valued`` marks the features whose gap is a value. Rows of one of the ``groups`` are left
    out together, so that no table earns weight by recognising a patient.
    """
    n_features = len(sample.columns)
    gap_cells = np.zeros(n_features, bool) if gap_valued is None else gap_valued
    cells = tuple(
        learn_cells(column, size, gap_cell=bool(gap_cell))
        for column, size, gap_cell in zip(sample.columns, sample.sizes, gap_cells, strict=True)
    )
    most = 3 * min(n_features, _MOST_FEATURES) + 2 + design.most_pairs
    rows = arrange(
        cells,
        locate(cells, sample.columns, len(sample.labels)),
        sample.labels,
        n_classes=sample.n_classes,
        groups=groups,
        most_scored=max(_LEFT_OUT_CELLS // (most * sample.n_classes), 1),
    )
    is_large = most * sample.n_classes * rows.n_scored > _LEFT_OUT_CELLS / 2
    with _LARGE_FIT if is_large else contextlib.nullcontext():
        blended, pairs = _features_and_pairs(rows, Blend(rows, most), design)
        if rows.n_scored >= _LEAST_ROWS and sum(pairs.values()) > _LEAST_PAIR_SHARE * blended.loss:
            blended = _with_triples(rows, blended, pairs, design.triple_rounds)
    return _model(rows, blended)


def _features_and_pairs(rows: Rows, blend: Blend, design: Design) -> tuple[Blended, Gains]:
    singles, gains = _add_features(rows, blend, design)
    best = sorted(singles, key=lambda j: (-round(gains[j], 7), j))
    if design.linear and (features := _linear_features(rows, gains)):
        blend.add(linear.discriminant(rows, features), Pull(0, PENALTY))
    # Trust the features by the share of their gains that chance doesn't explain.
    gained = sum(max(gains[j], 0) for j in singles)
    if gained > 0:
        blend.doubt(max(1 - design.chance_gain * len(singles) / gained, _LEAST_TRUST))

    pairs = Pairs(rows, {j: singles[j] for j in best[:_PAIRED]})
    axes, found = pairs.best(design.pair_widths, design.least_best_gain)
    kept = [pair for pair in found if found[pair] > design.least_gain][: design.most_pairs]
    for estimate in pairs.estimates(axes, kept):
        blend.add(estimate, _EXTRA)
    return blend.solve(), {pair: found[pair] for pair in kept}


def _add_features(
    rows: Rows, blend: Blend, design: Design
) -> tuple[dict[int, Estimate], dict[int, float]]:
    """Add each feature's tables. Return those with a weight of their own, and every gain."""
    features = [j for j, counts in enumerate(rows.cell_rows) if np.count_nonzero(counts) > 1]
    gains: dict[int, float] = {}
    if len(features) > _MOST_FEATURES:
        # Among so many, some look good by chance. Only clear cases get their own weights.
        gains = {j: _gain(rows, one) for j, one in _tables(rows, features, design.width)}
        features = sorted(_clear(gains)[:_MOST_FEATURES])
        blend.add(_summed(rows, sorted(set(gains) - set(features)), design.width), Pull(0, PENALTY))

    numeric = [j for j in features if rows.cells[j].edges is not None]
    singles = {}
    for j, estimate in _tables(rows, features, design.width):
        centre = _EXPECTED_WEIGHT - (design.trend if j in numeric else 0)
        singles[j] = blend.add(estimate, Pull(centre, PENALTY, design.shared_centre))
        gains[j] = _gain(rows, estimate)
    if design.trend:
        for j in numeric:
            blend.add(trend(rows, j), Pull(design.trend, PENALTY))
    if design.narrow_width:
        for j, estimate in _tables(rows, numeric, design.narrow_width):
            if _gain(rows, estimate) > gains[j] + 1e-7:
                blend.add(estimate, _EXTRA)
    return singles, gains


def _tables(rows: Rows, features: list[int], width: float) -> Iterable[tuple[int, Estimate]]:
    for estimate in smoothed_tables(rows, features, width):
        [(feature,)] = estimate.tables
        yield feature, estimate


def _summed(rows: Rows, features: list[int], width: float) -> Estimate:
    tables, left_out = {}, np.zeros((len(rows.log_prior), rows.n_scored))
    for estimate in smoothed_tables(rows, features, width):
        tables.update(estimate.tables)
        left_out += estimate.left_out
    return Estimate(tables, left_out)


def _gain(rows: Rows, estimate: Estimate) -> float:
    """Return what a table adds to the left-out log likelihood of the prior."""
    own = estimate.left_out[rows.labels[: rows.n_scored], np.arange(rows.n_scored)]
    return float(own.sum() - np.log(np.exp(rows.log_prior) @ np.exp(estimate.left_out)).sum())


def _clear(gains: dict[int, float]) -> list[int]:
    """Return the features, best first, whose gain chance would seldom give to any of them."""
    bar = log(len(gains)) + 1
    return sorted((j for j in gains if gains[j] > bar), key=lambda j: -gains[j])


def _linear_features(rows: Rows, gains: dict[int, float]) -> list[int]:
    """Return all the features if their columns fit, and else as many clear ones as do."""
    widths = {j: linear.n_columns(rows, j) for j in sorted(gains)}
    widths = {j: width for j, width in widths.items() if width <= _MOST_COLUMNS // 4}
    if sum(widths.values()) <= _MOST_COLUMNS:
        return list(widths)
    clear = [j for j in _clear(gains) if j in widths]
    fits = np.cumsum([widths[j] for j in clear]) <= _MOST_COLUMNS
    return sorted(clear[: fits.sum()])


def _with_triples(rows: Rows, blended: Blended, pairs: Gains, n_rounds: int) -> Blended:
    """Add triples in rounds, while a round saves 1% of the left-out loss, and 1 for each triple."""
    waiting = triples.candidates(rows, pairs)
    for _ in range(n_rounds):
        chances = softmax(blended.scores)
        errors, variances = rows.scored().own - chances, chances * (1 - chances)
        tried = triples.estimates(rows, waiting[:_TRIED], chances)
        judged = ((triples.promise(one, errors, variances), one) for one in tried)
        best = heapq.nlargest(_KEPT, judged, key=lambda item: item[0])
        best = [(promise, one) for promise, one in best if promise > _LEAST_PROMISE]
        if not best:
            break
        blend = Blend(rows, 1 + len(best))
        blend.add(blended.estimate, Pull(1, 1))
        for _, estimate in best:
            blend.add(estimate, _EXTRA)
            waiting.remove(*estimate.tables)
        trial = blend.solve()
        if trial.loss > 0.99 * blended.loss - len(best):
            break
        blended = trial
    return blended


def _model(rows: Rows, blended: Blended) -> EvidenceModel:
    n_classes = len(rows.log_prior)
    tables: dict[tuple[int, ...], Floats] = {
        (j,): np.zeros((n_classes, cells.size)) for j, cells in enumerate(rows.cells)
    }
    tables.update(blended.estimate.tables)
    terms = []
    for features, table in tables.items():
        step = triples.STEP if len(features) == 3 else 1
        importance = _importance(rows, features, table, step)
        # Rounding halves the size of a model file, and adding 0 turns -0 into 0.
        classes_last = np.ascontiguousarray(table.transpose(*range(1, table.ndim), 0))
        terms.append(Term(features, classes_last.round(6) + 0, round(importance, 6), step))
    return EvidenceModel(
        cells=tuple(rows.cells),
        cell_rows=tuple(rows.cell_rows),
        class_rows=np.bincount(rows.labels, minlength=n_classes),
        bias=blended.bias.round(6),
        terms=tuple(terms),
    )


def _importance(rows: Rows, features: tuple[int, ...], table: Floats, step: int) -> float:
    """Return the mean distance between a table at the row's class and its mean at the others."""
    prior, flat = np.exp(rows.log_prior), table.reshape(len(table), -1)
    moves = abs(flat - prior @ flat) / np.maximum(1 - prior, 1e-12)[:, None]
    places, seen = rows.labels, np.True_
    for j, size in zip(features, table.shape[1:], strict=True):
        places = places * size + rows.cells[j].merge(rows.located[j], step)
        seen = seen & (rows.located[j] != MISSING)
    return float(moves.take(places[seen]).sum()) / len(places)
