"""Which tables the evidence classifier is offered, and how they become one model."""

import contextlib
import heapq
import threading
from typing import NamedTuple

import numpy as np

from pyncc2._arrays import Bools, Floats, Ints, blocks
from pyncc2._induction.evidence import joint, singles
from pyncc2._induction.evidence.cell_rows import Candidate, CellRows, Features, arrange
from pyncc2._induction.evidence.term_batch import Axes
from pyncc2._models.evidence import tables, weights
from pyncc2._models.evidence.additive import EvidenceModel, Summand, moves
from pyncc2._models.evidence.feature_cells import FeatureCells, locate, numeric_cells
from pyncc2._models.evidence.weights import Pull
from pyncc2._models.sample import Sample

_WIDE, _NARROW = 1.8, 0.6  # see ``bandwidth``
_MOST_FEATURES = 100  # that have weights of their own
_MOST_COLUMNS = 400  # of the discriminant
_PAIRED = 16  # the best features, whose pairs are tried
_MOST_PAIRS, _LEAST_PAIR_GAIN = 40, 1
_LEAST_ROWS, _LEAST_PAIR_SHARE = 500, 0.2  # triples are tried if pairs gain this share of the loss
_ROUNDS, _TRIED, _KEPT = 2, 60, 20  # of triples, and in each round
_LEAST_PROMISE = 3  # standard errors
_LEFT_OUT_CELLS = 45_000_000
"""Left-out entries take 8 bytes each. Beyond this number, only some of the rows are scored."""
_LARGE_FIT = threading.Lock()
"""Large fits take turns, so that more cores don't mean that many times the memory."""


class Blended(NamedTuple):
    """The weighted sum of some candidates."""

    total: Candidate
    bias: Floats
    scores: Floats
    """The left-out log scores of the scored rows."""
    loss: float
    """Minus their log likelihood, over the design effect."""


class Blend:
    """Gathers up to ``most`` candidates, and then weighs them."""

    def __init__(self, rows: CellRows, most: int) -> None:
        self._rows, self._left_out = rows.scored(), np.empty((most, *rows.outcomes.shape))
        self._tables: list[dict[Features, Floats]] = []
        self.pulls: list[Pull] = []

    def add(self, candidate: Candidate, pull: Pull) -> Candidate:
        """Keep a candidate, and return it without a second copy of its left-out entries."""
        kept = self._left_out[len(self.pulls)]
        kept[:] = candidate.left_out
        self._tables.append(candidate.tables)
        self.pulls.append(pull)
        return Candidate(candidate.tables, kept)

    def solve(self) -> Blended:
        """Fit the weights. A table whose weights are all 0 is dropped."""
        labels, entries = self._rows.labels, self._left_out[: len(self.pulls)]
        log_prior = np.log(self._rows.prior)
        effect = self._rows.design_effect
        pulls = [pull._replace(penalty=pull.penalty * effect) for pull in self.pulls]
        found, bias = weights.fit_weights(entries, labels, log_prior, pulls)
        summed: dict[Features, Floats] = {}
        for weight, candidate in zip(found.tolist(), self._tables, strict=True):
            for term, table in candidate.items() if weight > 1e-9 else ():
                summed[term] = summed[term] + weight * table if term in summed else weight * table
        left_out = np.tensordot(found, entries, 1)
        scores = left_out + (log_prior + bias)[:, None]
        loss = -weights.log_likelihood(scores, labels) / effect
        return Blended(Candidate(summed, left_out), bias, scores, loss)


def fit(
    sample: Sample, *, gap_valued: Bools | None = None, groups: Ints | None = None
) -> EvidenceModel:
    """Return the model of these rows.

    ``gap_valued`` marks the features whose gap is a value. Rows of one of the ``groups`` are left
    out together, so that no table earns weight by recognising a patient.
    """
    cells = cells_of(sample, gap_valued)
    most = 3 * min(len(cells), _MOST_FEATURES) + 2 + _MOST_PAIRS
    rows = arrange(
        cells,
        locate(cells, sample.columns, len(sample.labels)),
        sample.labels,
        n_classes=sample.n_classes,
        groups=groups,
        most_scored=max(_LEFT_OUT_CELLS // (most * sample.n_classes), 1),
    )
    is_large = most * rows.outcomes.size > _LEFT_OUT_CELLS / 2
    with _LARGE_FIT if is_large else contextlib.nullcontext():
        blended, pairs = _features_and_pairs(rows, Blend(rows, most))
        if rows.n_scored >= _LEAST_ROWS and sum(pairs.values()) > _LEAST_PAIR_SHARE * blended.loss:
            blended = _with_triples(rows, blended, pairs)
    return _model(rows, blended)


def cells_of(sample: Sample, gap_valued: Bools | None = None) -> list[FeatureCells]:
    """Return the cells of each training column."""
    cells = [FeatureCells(size or 1) for size in sample.sizes]
    numeric = [j for j, size in enumerate(sample.sizes) if size is None]
    for part in blocks(len(numeric), len(sample.labels)):
        found = numeric_cells(np.array([sample.columns[j] for j in numeric[part]]))
        for j, feature in zip(numeric[part], found, strict=True):
            cells[j] = feature
    for j in () if gap_valued is None else np.flatnonzero(gap_valued).tolist():
        cells[j] = cells[j]._replace(size=cells[j].size + 1, gap_cell=True)
    return cells


def _features_and_pairs(rows: CellRows, blend: Blend) -> tuple[Blended, joint.Gains]:
    weighted, gains = _add_features(rows, blend)
    if features := _linear_features(rows, gains):
        blend.add(singles.discriminant(rows, features), weights.POOLED)
    trust = tables.trust(np.array([gains[j] for j in weighted]))
    blend.pulls = [pull.doubted(trust) for pull in blend.pulls]

    best = sorted(weighted, key=lambda j: (-round(gains[j], 7), j))[:_PAIRED]
    pairs = joint.FeaturePairs(rows, {j: weighted[j] for j in best})
    width, found = pairs.best()
    kept = [pair for pair in found if found[pair] > _LEAST_PAIR_GAIN][:_MOST_PAIRS]
    for candidate in pairs.candidates(kept, width):
        blend.add(candidate, weights.EXTRA)
    return blend.solve(), {pair: found[pair] for pair in kept}


def _add_features(rows: CellRows, blend: Blend) -> tuple[dict[int, Candidate], dict[int, float]]:
    """Add each feature's tables. Return those with a weight of their own, and every gain."""
    features = [j for j, counts in enumerate(rows.in_cell) if np.count_nonzero(counts) > 1]
    gains: dict[int, float] = {}
    if len(features) > _MOST_FEATURES:
        # Among so many, some look good by chance. Only clear cases get their own weights.
        shared, left_out = {}, np.zeros_like(rows.outcomes)
        for j, candidate, gain in singles.smoothed(rows, features, _WIDE):
            gains[j] = gain
            shared.update(candidate.tables)
            left_out += candidate.left_out
        features = sorted(_clear(gains)[:_MOST_FEATURES])
        for j, candidate, _ in singles.smoothed(rows, features, _WIDE):
            del shared[j,]
            left_out -= candidate.left_out
        blend.add(Candidate(shared, left_out), weights.POOLED)

    numeric, weighted = [j for j in features if rows.cells[j].edges is not None], {}
    for j, candidate, gain in singles.smoothed(rows, features, _WIDE):
        gains[j] = gain
        weighted[j] = blend.add(candidate, weights.NUMBER if j in numeric else weights.LABEL)
    for candidate in singles.trends(rows, numeric):
        blend.add(candidate, weights.TREND)
    for j, candidate, gain in singles.smoothed(rows, numeric, _NARROW):
        if gain > gains[j] + 1e-7:
            blend.add(candidate, weights.EXTRA)
    return weighted, gains


def _clear(gains: dict[int, float]) -> list[int]:
    """Return the features whose gain is clearly no chance, best first."""
    bar = tables.clear_gain(len(gains))
    return sorted((j for j in gains if gains[j] > bar), key=lambda j: -gains[j])


def _linear_features(rows: CellRows, gains: dict[int, float]) -> list[int]:
    """Return all the features if their columns fit, and else as many clear ones as do."""
    widths = {j: singles.n_columns(rows, j) for j in sorted(gains)}
    widths = {j: width for j, width in widths.items() if width <= _MOST_COLUMNS // 4}
    if sum(widths.values()) <= _MOST_COLUMNS:
        return list(widths)
    clear = [j for j in _clear(gains) if j in widths]
    fits = np.cumsum([widths[j] for j in clear]) <= _MOST_COLUMNS
    return sorted(clear[: fits.sum()])


def _with_triples(rows: CellRows, blended: Blended, pairs: joint.Gains) -> Blended:
    """Add triples in rounds, while a round saves 1% of the left-out loss, and 1 for each triple."""
    waiting = joint.triples_around(rows, pairs)
    for _ in range(_ROUNDS):
        chances = weights.softmax(blended.scores)
        errors, variances = rows.outcomes - chances, chances * (1 - chances)
        tried = joint.triple_candidates(rows, waiting[:_TRIED], chances)
        judged = ((tables.promise(triple.left_out, errors, variances), triple) for triple in tried)
        best = heapq.nlargest(_KEPT, judged, key=lambda item: item[0])
        least = _LEAST_PROMISE * rows.design_effect**0.5
        best = [(promise, triple) for promise, triple in best if promise > least]
        if not best:
            break
        blend = Blend(rows, 1 + len(best))
        blend.add(blended.total, weights.MODEL_SO_FAR)
        for _, triple in best:
            blend.add(triple, weights.EXTRA)
            waiting.remove(*triple.tables)
        trial = blend.solve()
        if trial.loss > 0.99 * blended.loss - len(best):
            break
        blended = trial
    return blended


def _model(rows: CellRows, blended: Blended) -> EvidenceModel:
    n_classes, found = len(rows.prior), blended.total.tables
    terms: list[Summand] = []
    for arity, step in (1, 1), (2, 1), (3, joint.TRIPLE_STEP):
        alike = [term for term in found if len(term) == arity]
        alike = sorted(alike) if arity == 1 else alike
        for batch in Axes(rows, sorted({j for term in alike for j in term}), step).batches(alike):
            table = batch.joined([found[term] for term in batch.terms])
            moved = (moves(table, rows.prior) * batch.counts().sum(axis=1)).sum(axis=0)
            importances = (np.bincount(batch.term_at(), moved) / len(rows.labels)).round(6).tolist()
            # Rounding halves the size of a model file, and adding 0 turns -0 into 0.
            parts = batch.split(np.ascontiguousarray(table.T).round(6) + 0)
            terms += map(Summand, batch.terms, parts, importances, [step] * len(parts))
    return EvidenceModel(
        cells=tuple(rows.cells),
        cell_rows=tuple(rows.in_cell),
        class_rows=np.bincount(rows.labels, minlength=n_classes),
        bias=blended.bias.round(6),
        terms=tuple(terms),
    )
