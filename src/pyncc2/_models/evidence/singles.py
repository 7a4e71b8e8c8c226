"""What each feature says alone: a smoothed table, and for numbers also a straight trend."""

from collections.abc import Iterator

import numpy as np

from pyncc2._arrays import MISSING, Floats
from pyncc2._models.evidence.cells import WIDTH
from pyncc2._models.evidence.grid import Axes
from pyncc2._models.evidence.rows import Estimate, Rows

SMOOTHING = 4
"""The imaginary rows in each cell, which have the classes in the shares expected."""
_TREND_SMOOTHING = 2.5
"""The imaginary rows of each class, which lie at the mean."""
_LEAST_SPREAD = 0.5
"""In normal scores. It keeps the rare value of a nearly constant feature within reach."""


def evidence(counts: Floats, shares: Floats) -> Floats:
    """Return ln((N(c) / q(c) + 4) / (the sum of N + 4)), for counts N and expected shares q.

    >>> np.exp(evidence(np.array([6.0, 0.0]), np.array([0.5, 0.5]))).round(9).tolist()
    [1.6, 0.4]
    """
    ratio: Floats = counts / shares
    ratio += SMOOTHING
    ratio /= counts.sum(axis=0) + SMOOTHING
    return np.log(ratio, out=ratio)


def smoothed_tables(rows: Rows, features: list[int], width: float) -> Iterator[Estimate]:
    """Yield each feature's table, nominal ones first. q is proportional to o_j(c) + 1/2."""
    own = rows.scored().own.astype(float)
    for nominal in (True, False):
        alike = [j for j in features if (rows.cells[j].edges is None) == nominal]
        for grid in Axes(rows, alike, arity=1, width=width).grids([(j,) for j in alike]):
            counts, (totals, others) = grid.counts(), rows.class_sums(grid.seen)
            yield from grid.estimates(
                evidence(grid.tables(counts), _shares(totals)),
                evidence(grid.left_out(counts, own), _shares(others)),
            )


def standard_scores(rows: Rows, feature: int) -> Floats:
    """Return the normal score of a numeric feature's cells, centred and divided by its spread.

    A gap that is a value scores 0.
    """
    cells, counts = rows.cells[feature], rows.cell_rows[feature]
    is_range = np.arange(cells.size) < cells.size - cells.gap_cell
    weights = counts * is_range / max(int(counts @ is_range), 1)
    scores: Floats = (np.arange(cells.size) - weights @ np.arange(cells.size)) * is_range
    return scores / max(float(np.sqrt(weights @ scores**2)), _LEAST_SPREAD / WIDTH)


def trend(rows: Rows, feature: int) -> Estimate:
    """Return the evidence of a numeric feature if each class only shifted its normal score."""
    scores, located = standard_scores(rows, feature), rows.located[feature]
    seen = located != MISSING
    values = scores[located] * seen

    def line(sums: Floats, at: Floats) -> Floats:
        counts, means = sums[:, 0], sums[:, 1] / (sums[:, 0] + _TREND_SMOOTHING)
        log_ratio: Floats = means * (at - means / 2)
        centred: Floats = log_ratio - np.log((np.exp(log_ratio) * _shares(counts)).sum(axis=0))
        return centred

    sums, others = rows.class_sums(np.array([seen, values]))
    scored = slice(rows.n_scored)
    return Estimate({(feature,): line(sums, scores)}, line(others, values[scored]) * seen[scored])


def _shares(counts: Floats) -> Floats:
    shares: Floats = counts + 0.5
    shares /= shares.sum(axis=0)
    return shares
