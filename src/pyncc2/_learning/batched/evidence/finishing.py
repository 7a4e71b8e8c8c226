"""Turning the weighted tables into a model: dropping weak terms, rounding, and tempering."""

import random
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from pyncc2._arrays import MISSING, Floats, Ints, Values
from pyncc2._learning.batched.evidence import offered_tables
from pyncc2._learning.batched.evidence.cell_sums import CellRows, Features
from pyncc2._learning.maths.decision import tempered
from pyncc2._learning.maths.evidence import weights
from pyncc2._learning.maths.evidence.feature_cells import FeatureCells
from pyncc2._learning.maths.evidence.model import POINT, EvidenceModel, EvidenceTerm, moves

_NEGLIGIBLE = (1.5 * POINT) ** 2
"""A mean square. Dropping terms may move the log odds by this much, and so may rounding."""
_UNITS = (1, 0.5, 0.2, 0.1)  # the steps, in points, to which the tables may be rounded
_TEMPERINGS = (0, 0.03, 0.1, 0.3, 1, 3)  # the values of lambda that are tried
_TRIAL_ROWS, _BLANKED_SHARE = 400, 0.5  # they are tried on so many rows, with such a share blanked
_LEAST_SAVING = 0.03  # tempering is used only if it saves this share of those rows' log loss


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


def model_of(rows: CellRows, tables: Mapping[Features, Floats], bias: Floats) -> EvidenceModel:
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
    summands = []
    for t in kept.tolist():
        term, part = terms[t], parts[t].reshape(*tables[terms[t]].shape[1:], -1)
        for axis, j in enumerate(term):
            part = _filled(part, axis, rows.cells[j], rows.in_cell[j], _step(term))
        summands.append(EvidenceTerm(term, part, importances[t], _step(term)))
    return _with_tempering(model._replace(terms=tuple(summands)), rows, variances[kept])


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
    if min(losses) > (1 - _LEAST_SAVING) * losses[0]:
        return model
    best = _TEMPERINGS[int(np.argmin(losses))]
    return model._replace(
        terms=tuple(t._replace(tempering=round(best * t.tempering, 3)) for t in at_one.terms)
    )
