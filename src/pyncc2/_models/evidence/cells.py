"""The cells of a feature: its values if it is nominal, and else ranges of its normal scores."""

from collections.abc import Sequence
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from pyncc2._arrays import MISSING, Floats, Ints, Values, is_missing

WIDTH = 5 / 24
"""24 cells divide the normal scores from -2.5 to 2.5. The outer two take what lies beyond."""

_NORMAL = NormalDist()
_EDGE_SCORES = WIDTH * np.arange(-11.0, 12.0)
_EDGE_SHARES = np.array([_NORMAL.cdf(score) for score in _EDGE_SCORES])
_CLEARANCE = 0.01
"""An edge keeps this share of the way between two training values clear of both."""
_DECIMALS = 6


class Cells(NamedTuple):
    """How one feature's values fall into the cells of a table."""

    size: int
    """The number of cells, with that of the gap if it has one."""
    edges: Floats | None = None
    """None if nominal. Else cell k holds edges[k - 1] <= value < edges[k], with open ends."""
    gap_cell: bool = False
    """Whether the gap is a value, with the last cell to itself."""
    grain: float | None = None
    """What every training value is a multiple of, such as 1 for a count."""

    def locate(self, values: Values) -> Ints:
        """Return each value's cell, or ``MISSING``.

        >>> Cells(3, np.array([1.5, 4.0])).locate(np.array([-9, 4, np.nan])).tolist()
        [0, 2, -1]
        """
        if self.edges is None:
            cells = values.astype(np.intp)
        else:
            cells = np.searchsorted(self.edges, values, side="right")
        cells[is_missing(values)] = self.size - 1 if self.gap_cell else MISSING
        return cells

    def merged(self, step: int) -> "Cells":
        """Return the cells with every ``step`` neighbouring ranges joined.

        >>> Cells(5, np.array([1.0, 2.0, 3.0, 4.0])).merged(2)
        Cells(size=3, edges=array([2., 4.]), gap_cell=False, grain=None)
        """
        if self.edges is None or step == 1:
            return self
        edges = self.edges[step - 1 :: step]
        return self._replace(size=len(edges) + 1 + self.gap_cell, edges=edges)

    def merge(self, located: Ints, step: int) -> Ints:
        """Return the cell of ``merged(step)`` that holds each of these cells. A gap stays one."""
        if self.edges is None or step == 1:
            return located
        return np.where(located > len(self.edges), len(self.edges) // step + 1, located // step)

    def kernel(self, bandwidth: float) -> Floats:
        """Return exp(-d^2 / 2h^2) for ranges whose normal scores are d apart.

        The gap's cell is near no other.
        """
        scores = np.arange(self.size) * (WIDTH / bandwidth)
        kernel: Floats = np.exp(-((scores[:, None] - scores) ** 2) / 2)
        if self.gap_cell:
            kernel[-1, :-1] = kernel[:-1, -1] = 0
        return kernel


def locate(cells: Sequence[Cells], columns: Sequence[Values], n_rows: int) -> Ints:
    """Return each value's cell, features by rows."""
    located = np.empty((len(cells), n_rows), np.intp)
    for feature, (own, values) in enumerate(zip(cells, columns, strict=True)):
        located[feature] = own.locate(values)
    return located


def learn_cells(values: Values, size: int | None, *, gap_cell: bool = False) -> Cells:
    """Return the cells of a training column. ``size`` counts a nominal feature's values."""
    if size is not None:
        return Cells(max(size, 1) + gap_cell, None, gap_cell)
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    edges = _edges(distinct, counts)
    return Cells(len(edges) + 1 + gap_cell, edges, gap_cell, _grain(distinct))


def _grain(distinct: Floats) -> float | None:
    """Return the greatest common divisor of some values, if they have few decimals.

    >>> _grain(np.array([0, 0.5, 2])), _grain(np.array([0, 1 / 3]))
    (0.5, None)
    """
    if len(distinct) < 2 or abs(distinct).max() > 1e9:
        return None
    whole = (distinct * 10**_DECIMALS).round()
    if abs(whole - distinct * 10**_DECIMALS).max() > 1e-3:
        return None
    return int(np.gcd.reduce(whole.astype(np.int64))) / 10**_DECIMALS or None


def _edges(distinct: Floats, counts: Ints) -> Floats:
    """Return the values at which the normal score passes from one cell to the next.

    A training value's score is the inverse normal of (rows below + half the rows equal) / rows.
    Scores are interpolated between those values and clamped beyond them, so the cells that no
    value can reach are left out.
    """
    shares = (counts.cumsum() - counts / 2) / max(counts.sum(), 1)
    above = np.searchsorted(shares, _EDGE_SHARES)
    reached = (above > 0) & (above < len(distinct))
    above = above[reached]
    low, high = (
        np.array([_NORMAL.inv_cdf(share) for share in shares[side].tolist()])
        for side in (above - 1, above)
    )
    way = ((_EDGE_SCORES[reached] - low) / (high - low)).clip(_CLEARANCE, 1 - _CLEARANCE)
    before, after = distinct[above - 1], distinct[above]
    edges = (1 - way) * before + way * after
    # Rounding must not move a training value across an edge, nor put edges out of order.
    return np.sort(edges.clip(np.nextafter(before, after), after))
