"""Learning the evidence classifier: weighing its tables, and rounding them to points."""

import contextlib
import random
import threading
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from pyncc2._arrays import MISSING, Bools, Floats, Ints, Sample, Values, blocks
from pyncc2._learning.batched.evidence import offered_tables
from pyncc2._learning.batched.evidence.cell_sums import Candidate, CellRows, Features, arrange
from pyncc2._learning.maths.decision import posteriors, tempered
from pyncc2._learning.maths.evidence import tables, weights
from pyncc2._learning.maths.evidence.model import (
    POINT,
    EvidenceModel,
    EvidenceTerm,
    FeatureCells,
    locate,
    moves,
    numeric_cells,
)
from pyncc2._learning.maths.evidence.weights import Penalty

_WIDE, _NARROW = 1.3, 0.6  # the two widths of the smoothing kernel: see ``bandwidth``
_MOST_FEATURES = 100  # so many, at most, get weights of their own; the rest share one
_MOST_COLUMNS = 400  # the discriminant takes so many at most, and a quarter from any one feature
_MOST_GAPS = 40  # the gaps of so many features, at most, are weighed beside the tables
_PAIRED = 16  # pairs and triples are sought among so many of the best features
_ROUNDS = 2  # of adding pairs, and then of adding triples
_LEAST_SAVING = 0.01  # a round is kept only if it saves this share of the left-out loss
_LEAST_WEIGHT = 1e-9  # a smaller weight is 0 but for rounding
_LEFT_OUT_CELLS = 45_000_000
"""Left-out entries take 8 bytes each. Beyond this number, only some of the rows are scored."""
_LARGE_FIT = threading.Lock()
"""Large fits take turns, so that more cores don't mean that many times the memory."""

_NEGLIGIBLE = (1.5 * POINT) ** 2
"""A mean square. Dropping terms may move the log odds by this much, and so may rounding."""
_UNITS = (1, 0.5, 0.2, 0.1)  # the steps, in points, to which the tables may be rounded
_TEMPERINGS = (0, 0.03, 0.1, 0.3, 1, 3)  # the values of lambda that are tried
_TRIAL_ROWS, _BLANKED_SHARE = 400, 0.5  # they are tried on so many rows, with such a share blanked
_WORTH_TEMPERING = 0.03  # tempering is used only if it saves this share of those rows' log loss


def fit(
    sample: Sample, *, gap_valued: Bools | None = None, groups: Ints | None = None
) -> EvidenceModel:
    """Return the model of these rows.

    ``gap_valued`` marks the features whose gap is a value. Rows of one of the ``groups`` are left
    out together, so that no table earns weight by recognising a patient.
    """
    cells = cells_of(sample, gap_valued)
    # A feature has up to three tables. One more pools the other features, and one is linear.
    most = 3 * min(len(cells), _MOST_FEATURES) + 2 + _MOST_GAPS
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
        current, best, trust = _single_features(rows, _WeightFitter(rows, most))
        likely = offered_tables.likely_pairs(rows, best, current.chances)
        current, pairs = _with_joint(rows, current, likely, trust)
        triples = offered_tables.triples_around(rows, pairs, best)
        current, _ = _with_joint(rows, current, triples, trust)
    return _model_of(rows, current.total.tables, _bias(rows, current))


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


class _WeightedSum(NamedTuple):
    """The weighted sum of some candidates."""

    total: Candidate
    bias: Floats
    of_gaps: Candidate
    """The sum of those that have no tables, which the total leaves out: see ``telling_gaps``."""
    chances: Floats
    """The left-out posteriors of the scored rows, with both sums."""
    loss: float
    """Minus their log likelihood, over the design effect."""


class _WeightFitter:
    """Gathers up to ``most`` candidates, and then weighs them."""

    def __init__(self, rows: CellRows, most: int) -> None:
        self._rows, self._left_out = rows.scored(), np.empty((most, *rows.outcomes.shape))
        self._tables: list[dict[Features, Floats]] = []
        self.penalties: list[Penalty] = []

    def add(self, candidate: Candidate, penalty: Penalty) -> None:
        """Keep a candidate."""
        self._left_out[len(self.penalties)] = candidate.left_out
        self._tables.append(candidate.tables)
        self.penalties.append(penalty)

    def solve(self) -> _WeightedSum:
        """Fit the weights. A table whose weights are all 0 is dropped."""
        labels, entries = self._rows.labels, self._left_out[: len(self.penalties)]
        log_prior = np.log(self._rows.prior)[:, None]
        effect = self._rows.design_effect
        penalties = [each._replace(strength=each.strength * effect) for each in self.penalties]
        found, bias = weights.fit_weights(entries, labels, log_prior, penalties)
        summed: dict[Features, Floats] = {}
        for weight, candidate in zip(found.tolist(), self._tables, strict=True):
            for term, table in candidate.items() if weight > _LEAST_WEIGHT else ():
                summed[term] = summed[term] + weight * table if term in summed else weight * table
        has_tables = np.array(list(map(bool, self._tables)), bool)
        left_out, of_gaps = np.tensordot([found * has_tables, found * ~has_tables], entries, 1)
        scores = left_out + of_gaps + log_prior + bias[:, None]
        loss = -weights.log_likelihood(scores, labels) / effect
        total, chances = Candidate(summed, left_out), posteriors(scores, axis=0)
        return _WeightedSum(total, bias, Candidate({}, of_gaps), chances, loss)


def _single_features(
    rows: CellRows, fitter: _WeightFitter
) -> tuple[_WeightedSum, list[int], float]:
    """Return the model of single features, those whose pairs are to be tried, and the trust."""
    weighted, gains = _add_features(rows, fitter)
    if features := _linear_features(rows, gains):
        fitter.add(offered_tables.discriminant(rows, features), weights.POOLED)
    trust = tables.trust(np.array([gains[j] for j in weighted]))
    fitter.penalties = [penalty.doubted(trust) for penalty in fitter.penalties]
    for candidate in offered_tables.telling_gaps(rows, _MOST_GAPS):
        fitter.add(candidate, weights.WHOLE)
    best = sorted(weighted, key=lambda j: (-round(gains[j], tables.TIE_DECIMALS), j))[:_PAIRED]
    return fitter.solve(), best, trust


def _add_features(rows: CellRows, fitter: _WeightFitter) -> tuple[list[int], dict[int, float]]:
    """Add each feature's tables. Return the features with weights of their own, and every gain."""
    features = [j for j, counts in enumerate(rows.in_cell) if np.count_nonzero(counts) > 1]
    gains: dict[int, float] = {}
    if len(features) > _MOST_FEATURES:
        # Among so many, some look good by chance. Only clear cases get their own weights.
        shared, left_out = {}, np.zeros_like(rows.outcomes)
        for j, candidate, gain in offered_tables.smoothed(rows, features, _WIDE):
            gains[j] = gain
            shared.update(candidate.tables)
            left_out += candidate.left_out
        features = sorted(_clear(gains)[:_MOST_FEATURES])
        for j, candidate, _ in offered_tables.smoothed(rows, features, _WIDE):
            del shared[j,]
            left_out -= candidate.left_out
        fitter.add(Candidate(shared, left_out), weights.POOLED)

    numeric = [j for j in features if rows.cells[j].edges is not None]
    for j, candidate, gain in offered_tables.smoothed(rows, features, _WIDE):
        gains[j] = gain
        fitter.add(candidate, weights.NUMBER if j in numeric else weights.LABEL)
    for candidate in offered_tables.trends(rows, numeric):
        fitter.add(candidate, weights.TREND)
    for j, candidate, gain in offered_tables.smoothed(rows, numeric, _NARROW):
        if gain > gains[j] + 10**-tables.TIE_DECIMALS:
            fitter.add(candidate, weights.NARROW)
    return features, gains


def _clear(gains: dict[int, float]) -> list[int]:
    """Return the features whose gain is clearly no chance, best first."""
    bar = tables.clear_gain(len(gains))
    return sorted((j for j in gains if gains[j] > bar), key=lambda j: -gains[j])


def _linear_features(rows: CellRows, gains: dict[int, float]) -> list[int]:
    """Choose the discriminant's features: all if there is room, or else those of clearest gain."""
    widths = {j: offered_tables.n_columns(rows, j) for j in sorted(gains)}
    widths = {j: width for j, width in widths.items() if width <= _MOST_COLUMNS // 4}
    if sum(widths.values()) <= _MOST_COLUMNS:
        return list(widths)
    clear = [j for j in _clear(gains) if j in widths]
    fits = np.cumsum([widths[j] for j in clear]) <= _MOST_COLUMNS
    return sorted(clear[: fits.sum()])


def _with_joint(
    rows: CellRows, current: _WeightedSum, terms: list[Features], trust: float
) -> tuple[_WeightedSum, offered_tables.ScoreStatistics]:
    """Add the tables of some pairs or triples in rounds. Also return those that were offered.

    A round stays if it saves 1% of the left-out loss, and 1 more for the search and for each of
    its tables. The ``trust`` divides the latter, since among noise the best pairs are mere chance.
    """
    offered: dict[Features, float] = {}
    for _ in range(_ROUNDS):
        waiting = [term for term in terms if term not in offered]
        if not (best := offered_tables.most_promising(rows, waiting, current.chances)):
            break
        fitter = _WeightFitter(rows, 2 + len(best))
        fitter.add(current.total, weights.WHOLE)
        fitter.add(current.of_gaps, weights.WHOLE)
        for _, candidate in best:
            fitter.add(candidate, weights.JOINT)
        trial = fitter.solve()
        if current.loss - trial.loss < _LEAST_SAVING * current.loss + (1 + len(best)) / trust:
            break
        current = trial
        offered |= {term: promise for promise, candidate in best for term in candidate.tables}
    return current, offered


def _bias(rows: CellRows, current: _WeightedSum) -> Floats:
    """Return the classes' bias, fitted again without the candidates that stand for the gaps."""
    if not current.of_gaps.left_out.any():
        return current.bias
    offset = np.log(rows.prior)[:, None] + current.total.left_out
    return weights.fit_weights(np.empty((0, *offset.shape)), rows.scored().labels, offset, [])[1]


class _Entries(NamedTuple):
    """The tables of some terms, laid end to end. Both arrays are classes by entries."""

    table: Floats
    counts: Ints
    """The training rows."""
    sizes: Ints
    """The number of entries of each term."""

    def by_term(self, figures: Values) -> Floats:
        """Sum figures, whose last axis is the entries, over each term."""
        sums: Floats = np.add.reduceat(figures, self.sizes.cumsum() - self.sizes, axis=-1)
        return sums

    def strengths(self, prior: Floats) -> Floats:
        """Return the mean square by which each term moves the rows of the class it moves most.

        The mean over all rows would overlook a value that marks a rare class.
        """
        squares = self.by_term(moves(self.table, prior) ** 2 * self.counts)
        strengths: Floats = (squares / self.by_term(self.counts).clip(1)).max(axis=0)
        return strengths

    def variances(self, prior: Floats) -> Floats:
        """Return v(t), the variance of each term's log odds over the rows that have it.

        It is a mean over the pairs of classes, each weighted by its two priors.
        """
        rows, centred = self.counts.sum(axis=0), self.table - prior @ self.table
        shares = rows / self.by_term(rows).repeat(self.sizes)
        centred -= self.by_term(centred * shares).repeat(self.sizes, axis=1)
        variances: Floats = self.by_term(prior @ centred**2 * shares) * 2 / (1 - prior @ prior)
        return variances.clip(1e-12)


def _model_of(rows: CellRows, tables: Mapping[Features, Floats], bias: Floats) -> EvidenceModel:
    """Return the model of some weighted tables, whose first axis is the classes."""
    class_rows = np.bincount(rows.labels, minlength=len(rows.prior))
    model = EvidenceModel(
        tuple(rows.cells), tuple(rows.in_cell), class_rows, bias=np.zeros_like(bias), terms=()
    )
    if not tables:
        return model
    terms = sorted(tables, key=lambda term: (len(term), term))
    entries = _Entries(
        table=np.hstack([tables[term].reshape(len(bias), -1) for term in terms]),
        counts=np.vstack([_counts(model, rows, term, tables[term].size) for term in terms]).T,
        sizes=np.array([tables[term][0].size for term in terms]),
    )
    if not len(kept := _weighty(entries.strengths(rows.prior))):
        return model

    # The terms share the bias, so that a row without values gets the prior.
    variances = entries.variances(rows.prior)
    table = entries.table + np.outer(bias, variances.repeat(entries.sizes) / variances[kept].sum())
    table = _rounded(table - table[class_rows.argmax()], len(kept))
    moved = entries.by_term((moves(table, rows.prior) * entries.counts).sum(axis=0))
    importances = (moved / len(rows.labels)).round(6).tolist()
    parts = np.split(table.T, entries.sizes.cumsum()[:-1])
    kept = kept[[parts[t].any() for t in kept]]  # rounding may leave one nothing
    finished = []
    for t in kept.tolist():
        term, part = terms[t], parts[t].reshape(*tables[terms[t]].shape[1:], -1)
        for axis, j in enumerate(term):
            part = _filled(part, axis, rows.cells[j], rows.in_cell[j], _step(term))
        finished.append(EvidenceTerm(term, part, importances[t], _step(term)))
    return _with_tempering(model._replace(terms=tuple(finished)), rows, variances[kept])


def _step(term: Features) -> int:
    return offered_tables.STEP if len(term) > 1 else 1


def _counts(model: EvidenceModel, rows: CellRows, term: Features, size: int) -> Ints:
    """Count the rows that have a term's features, by entry of its table and by class."""
    place, is_lacked = model.entries(term, _step(term), rows.located)
    n_classes = len(rows.prior)
    keys = (place * n_classes + rows.labels)[~is_lacked]
    return np.bincount(keys, minlength=size).reshape(-1, n_classes)


def _weighty(strengths: Floats) -> Ints:
    """Return the places of the terms, less the weakest, which together are negligible."""
    weakest = np.argsort(strengths.round(12), kind="stable")
    return np.sort(weakest[strengths[weakest].cumsum() > _NEGLIGIBLE])


def _rounded(table: Floats, n_terms: int) -> Floats:
    """Round to the coarsest unit whose errors, u^2 / 12 in each term, are negligible together."""
    units = [points * POINT for points in _UNITS]
    unit = next((u for u in units if n_terms * u**2 / 12 <= _NEGLIGIBLE), units[-1])
    # Six decimals halve the size of a model file, and adding 0 turns -0 into 0.
    rounded: Floats = ((table / unit).round() * unit).round(6) + 0
    return rounded


def _filled(table: Floats, axis: int, cells: FeatureCells, in_cell: Ints, step: int) -> Floats:
    """Fill in the cells that have no training row.

    A range of a number gets the entries of the nearest range that has rows, and a label gets 0.
    """
    if in_cell.all():
        return table
    in_cell = cells.merge_rows(in_cell, step)
    if cells.edges is None:
        return np.where(in_cell > 0, table.swapaxes(axis, -1), 0).swapaxes(axis, -1)
    source = np.arange(len(in_cell))
    ranges = source[: len(source) - cells.gap_cell]
    if len(occupied := ranges[in_cell[ranges] > 0]):
        ranges[:] = occupied[abs(ranges[:, None] - occupied).argmin(axis=1)]
    return table.take(source, axis)


def _with_tempering(model: EvidenceModel, rows: CellRows, variances: Floats) -> EvidenceModel:
    """Choose lambda by the log loss of training rows from which half of the cells are blanked.

    The rows are put in an order of their own, and the blanks follow a fixed pattern, so that
    neither a seed nor the order of the file matters.
    """
    used = sorted({j for term in model.terms for j in term.features})
    order = np.lexsort([np.sin(1 + np.arange(len(used))) @ rows.located[used], rows.labels])
    picked = order[np.arange(_TRIAL_ROWS) * len(order) // _TRIAL_ROWS]
    draws = np.frombuffer(random.Random(0).randbytes(len(used) * _TRIAL_ROWS), np.uint8)
    located = rows.located[:, picked]
    is_blanked = draws.reshape(len(used), _TRIAL_ROWS) < 256 * _BLANKED_SHARE
    located[used] = np.where(is_blanked, MISSING, located[used])

    terms = zip(model.terms, (variances * np.pi / 8).tolist(), strict=True)
    at_one = model._replace(terms=tuple(term._replace(tempering=each) for term, each in terms))
    sums, lacking = at_one.sums(located)
    scores = model.base + tempered(sums, np.outer(_TEMPERINGS, lacking))
    by_class = np.ascontiguousarray(scores.swapaxes(1, 2))
    losses = [-weights.log_likelihood(each, rows.labels[picked]) for each in by_class]
    if min(losses) > (1 - _WORTH_TEMPERING) * losses[0]:
        return model
    best = _TEMPERINGS[int(np.argmin(losses))]
    return model._replace(
        terms=tuple(t._replace(tempering=round(best * t.tempering, 3)) for t in at_one.terms)
    )
