"""What the features say together, as straight lines: Fisher's discriminant with a ridge.

A feature's own table can't tell that it mainly corrects another. This term can, and it is still a
sum of one table for each feature. With x a row's centred scores and indicators, m(c) a class's
mean (with one imaginary row at 0) and S the scatter about those means,

    beta(c) = (n + ridge) (S + ridge I)^-1 m(c)

and each column k without a gap adds beta_k(c) (x_k - m_k(c) / 2). The ridge is 3 + 0.04 n. It
grows with the rows so that large slopes never cancel each other, which a gap would undo.
"""

import numpy as np

from pyncc2._arrays import MISSING, Floats, Ints, blocks
from pyncc2._models.evidence.rows import Estimate, Rows
from pyncc2._models.evidence.singles import standard_scores


def n_columns(rows: Rows, feature: int) -> int:
    """Return a bound on the number of columns that a feature takes."""
    cells = rows.cells[feature]
    return cells.size if cells.edges is None else 1 + cells.gap_cell


def discriminant(rows: Rows, features: list[int]) -> Estimate:
    """Return the discriminant of one feature or more."""
    columns, n_rows = _Columns(rows, features), len(rows.labels)
    whole = columns.moments(np.arange(n_rows))
    fit = _Fit(*whole, n_rows=n_rows)
    left_out = np.empty((len(rows.log_prior), rows.n_scored))
    if rows.folds is None:
        for part in blocks(rows.n_scored, columns.width, 1 << 18):
            left_out[:, part] = fit.without_each(*columns.at(part), rows.labels[part])
    else:
        for fold in np.unique(rows.folds[: rows.n_scored]):
            inside = np.flatnonzero(rows.folds == fold)
            rest = [all_ - own for all_, own in zip(whole, columns.moments(inside), strict=True)]
            scored = inside[inside < rows.n_scored]
            left_out[:, scored] = _Fit(*rest, n_rows=n_rows).scores(*columns.at(scored))
    tables: dict[tuple[int, ...], Floats] = {
        (j,): fit.slopes[:, span] @ basis - fit.offsets[:, span].sum(axis=1, keepdims=True)
        for j, basis, span in zip(features, columns.bases, columns.spans, strict=True)
    }
    for (j,), table in tables.items():
        if rows.cells[j].edges is None:
            table[:, rows.cell_rows[j] == 0] = 0  # a value that no row has says nothing
    return Estimate(tables, left_out)


class _Columns:
    """The features as centred numbers, which are 0 in a gap."""

    def __init__(self, rows: Rows, features: list[int]) -> None:
        self.rows, self.features = rows, features
        self.bases = [_basis(rows, j) for j in features]
        ends = np.cumsum([len(basis) for basis in self.bases]).tolist()
        self.spans = list(map(slice, [0, *ends], ends))
        self.width: int = ends[-1]

    def at(self, some: Ints | slice) -> tuple[Floats, Floats]:
        """Return the columns by some rows, and 1 where they have no gap."""
        located = self.rows.located[:, some][self.features]
        values = np.empty((self.width, located.shape[1]))
        for basis, span, own in zip(self.bases, self.spans, located, strict=True):
            basis.take(own, axis=1, out=values[span], mode="wrap")
        seen = np.repeat(1.0 * (located != MISSING), list(map(len, self.bases)), axis=0)
        values *= seen
        return values, seen

    def moments(self, some: Ints) -> tuple[Floats, Floats, Floats]:
        """Return some rows' number and sum for each class, and their products."""
        n_classes, labels = len(self.rows.log_prior), self.rows.labels
        sums, products = np.zeros((n_classes, self.width)), np.zeros((self.width, self.width))
        for part in blocks(len(some), self.width + n_classes, 1 << 20):
            values, _ = self.at(some[part])
            sums += (np.arange(n_classes)[:, None] == labels[some[part]]) @ values.T
            products += values @ values.T
        return np.bincount(labels[some], minlength=n_classes).astype(float), sums, products


def _basis(rows: Rows, feature: int) -> Floats:
    """Return a feature's columns by its cells: its normal score, or an indicator for each value."""
    cells, counts = rows.cells[feature], rows.cell_rows[feature]
    indicators: Floats = np.eye(cells.size) - (counts / counts.sum())[:, None]
    if cells.edges is None:
        return indicators[counts > 0]
    scores = standard_scores(rows, feature)[None]
    return np.vstack([scores, indicators[-1]]) if cells.gap_cell else scores


class _Fit:
    """The discriminant of some rows, from their ``moments``."""

    def __init__(self, counts: Floats, sums: Floats, products: Floats, *, n_rows: int) -> None:
        ridge = 3 + 0.04 * n_rows
        self.counts, self.scale = counts + 1, n_rows + ridge
        self.means = sums / self.counts[:, None]
        scatter = products - sums.T @ self.means
        self.inverse = np.linalg.inv(scatter + ridge * np.eye(len(scatter)))
        self.slopes = self.scale * self.means @ self.inverse
        self.offsets = self.slopes * self.means / 2

    def scores(self, values: Floats, seen: Floats) -> Floats:
        """Return classes by rows."""
        return self.slopes @ values - self.offsets @ seen

    def without_each(self, values: Floats, seen: Floats, labels: Ints) -> Floats:
        """Return the scores of training rows, each as if it were absent.

        A row at r from its class's mean takes r r' n(c) / (n(c) - 1) from the scatter, so the
        inverse gains ``lift`` u u', with u = inverse r (Sherman and Morrison 1950).
        """
        others, mean = self.counts[labels] - 1, self.means.T.take(labels, axis=1)
        r = values - mean
        u = self.inverse @ r
        lift = self.scale / (others / (others + 1) - _dots(u, r))
        along = _dots(u, values) - self.means @ (u * seen) / 2
        scores: Floats = self.scores(values, seen) + lift * (self.means @ u) * along
        # The mean of the row's own class moves too.
        mean -= r / others
        offset = values - seen * mean / 2
        own = _dots(self.slopes.T.take(labels, axis=1), offset)
        own += _dots(u, offset) * (lift * _dots(u, mean) - self.scale / others)
        scores[labels, np.arange(len(labels))] = own
        return scores


def _dots(first: Floats, second: Floats) -> Floats:
    dots: Floats = np.einsum("kr,kr->r", first, second)
    return dots
