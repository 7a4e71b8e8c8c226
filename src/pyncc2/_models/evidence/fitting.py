"""Learning the evidence classifier."""

from itertools import combinations
from math import prod
from typing import NamedTuple

import numpy as np

from pyncc2._arrays import MISSING, Bools, Floats, Ints
from pyncc2._models.evidence.cells import learn_cells
from pyncc2._models.evidence.model import EvidenceModel, Term
from pyncc2._models.evidence.weights import fit_weights, log_likelihood, softmax
from pyncc2._models.sample import Sample

_SMOOTHING = 4
_LARGEST_PAIR = 4096


class _Estimate(NamedTuple):
    features: tuple[int, ...]
    table: Floats
    left_out: Floats


def fit(
    sample: Sample, *, gap_valued: Bools | None = None, groups: Ints | None = None
) -> EvidenceModel:
    """Return the model of these rows."""
    labels, n_classes = sample.labels, sample.n_classes
    cells = tuple(
        learn_cells(column, size, gap_cell=gap_valued is not None and bool(gap_valued[j]))
        for j, (column, size) in enumerate(zip(sample.columns, sample.sizes, strict=True))
    )
    located = [c.locate(column) for c, column in zip(cells, sample.columns, strict=True)]
    own = np.arange(n_classes)[:, None] == labels
    prior = own.sum(axis=1) + 0.5
    log_prior = np.log(prior / prior.sum())
    observed = [max(int((at != MISSING).sum()), 1) for at in located]

    def count(features: tuple[int, ...]) -> tuple[Floats, Bools]:
        seen = np.all([located[j] != MISSING for j in features], axis=0)
        shape = (n_classes, *(cells[j].size for j in features))
        flat = np.ravel_multi_index((labels[seen], *(located[j][seen] for j in features)), shape)
        return np.bincount(flat, minlength=prod(shape)).reshape(shape).astype(float), seen

    def evidence(counts: Floats, shares: Floats) -> Floats:
        ratio: Floats = np.log((counts / shares + _SMOOTHING) / (counts.sum(axis=0) + _SMOOTHING))
        return ratio

    def single(j: int) -> _Estimate:
        counts, seen = count((j,))
        totals = counts.sum(axis=1, keepdims=True) + 0.5
        if cells[j].edges is not None:
            counts = counts @ cells[j].kernel(1.8 * observed[j] ** -0.2)
        mine = own & seen
        rest = totals - mine
        left_out = evidence(counts[:, located[j]] - mine, rest / rest.sum(axis=0)) * seen
        return _Estimate((j,), evidence(counts, totals / totals.sum()), left_out)

    singles = [single(j) for j in range(len(cells))]

    def pair(j: int, k: int) -> tuple[float, _Estimate]:
        counts, seen = count((j, k))
        if cells[j].edges is not None:
            counts = cells[j].kernel(observed[j] ** (-1 / 6)) @ counts
        if cells[k].edges is not None:
            counts = counts @ cells[k].kernel(observed[k] ** (-1 / 6))
        before = log_prior[:, None] + singles[j].left_out + singles[k].left_out
        at_rows = counts[:, located[j], located[k]] - (own & seen)
        left_out = evidence(at_rows, softmax(before)) * seen
        both = log_prior[:, None, None] + singles[j].table[:, :, None] + singles[k].table[:, None]
        shares = softmax(both.reshape(n_classes, -1)).reshape(both.shape)
        gain = log_likelihood(before + left_out, labels) - log_likelihood(before, labels)
        return gain, _Estimate((j, k), evidence(counts, shares), left_out)

    merit = [log_likelihood(log_prior[:, None] + s.left_out, labels) for s in singles]
    best = sorted(np.argsort(np.negative(merit), kind="stable")[:16].tolist())
    pairs = [
        pair(j, k)
        for j, k in combinations(best, 2)
        if cells[j].size * cells[k].size <= _LARGEST_PAIR
    ]
    pairs.sort(key=lambda found: -found[0])
    estimates = singles + [estimate for gain, estimate in pairs[:60] if gain > 1e-9]
    alone = np.arange(len(estimates)) < len(singles)
    weights, bias = fit_weights(
        np.array([e.left_out for e in estimates]).reshape(len(estimates), *own.shape),
        labels,
        log_prior,
        centres=np.where(alone, 0.4, 0.0),
        penalties=np.where(alone, 4.0, 8.0),
    )
    terms = []
    for estimate, weight in zip(estimates, weights, strict=True):
        if weight > 0 or len(estimate.features) == 1:
            table = np.moveaxis(weight * estimate.table, 0, -1)
            counts = np.moveaxis(count(estimate.features)[0], 0, -1)
            others = ((table @ prior)[..., None] - table * prior) / np.maximum(
                prior.sum() - prior, 0.5
            )
            importance = float((counts * abs(table - others)).sum() / len(labels))
            terms.append(Term(estimate.features, table, importance))
    cell_rows = tuple(count((j,))[0].sum(axis=0).astype(np.intp) for j in range(len(cells)))
    return EvidenceModel(cells, cell_rows, log_prior, bias, tuple(terms))
