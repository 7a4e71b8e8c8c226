"""What the features say together, as straight lines: Fisher's discriminant with a ridge."""

import numpy as np

from pyncc2._arrays import Floats, Ints

_LEAST_RIDGE, _RIDGE_PER_ROW = 3, 0.04


class Discriminant:
    """Fisher's linear discriminant with a ridge.

    A feature's own table can't tell that it mainly corrects another. This term can, and it is still
    a sum of one table for each feature. With x a row's centred scores and indicators, m(c) a
    class's mean (with one imaginary row at 0) and S the scatter about those means,

        beta(c) = (n + ridge) (S + ridge I)^-1 m(c)

    and each column k without a gap adds beta_k(c) (x_k - m_k(c) / 2). The ridge is 3 + 0.04 n. It
    grows with the rows so that large slopes never cancel each other, which a gap would undo.

    It is learnt from each class's count and sum of x, and the sum of x x' over all rows. Its
    methods take ``x`` as columns by rows, with 0 in a gap, and ``seen``, which is 1 elsewhere.
    """

    def __init__(self, counts: Floats, sums: Floats, products: Floats, *, n_rows: int) -> None:
        ridge = _LEAST_RIDGE + _RIDGE_PER_ROW * n_rows
        self.counts, self.scale = counts + 1, n_rows + ridge
        self.means = sums / self.counts[:, None]
        scatter = products - sums.T @ self.means
        self.inverse = np.linalg.inv(scatter + ridge * np.eye(len(scatter)))
        self.slopes = self.scale * self.means @ self.inverse
        self.offsets = self.slopes * self.means / 2

    def scores(self, x: Floats, seen: Floats) -> Floats:
        """Return classes by rows."""
        return self.slopes @ x - self.offsets @ seen

    def without_each(self, x: Floats, seen: Floats, labels: Ints) -> Floats:
        """Return the scores of training rows, each as if it were absent.

        Take a row of class y, at r from m(y), with k other rows in that class. Without it m(y)
        moves by -r / k, and the inverse gains lift u u', where u = inverse r (Sherman and
        Morrison 1950). So beta(c) gains a multiple of u.
        """
        at_class, k = (labels, np.arange(len(labels))), self.counts[labels] - 1
        r = x - self.means.T.take(labels, axis=1)
        u = self.inverse @ r
        u_r, u_means, seen_u = _dots(u, r), self.means @ u, u * seen
        lift = self.scale / (k / (k + 1) - u_r)
        multiple = lift * u_means
        along = _dots(u, x) - self.means @ seen_u / 2
        scores = self.scores(x, seen)
        multiple[at_class] -= (lift * u_r + self.scale) / k
        along[at_class] += _dots(seen_u, r) / (2 * k)
        scores[at_class] += (self.slopes @ (seen * r))[at_class] / (2 * k)
        scores += multiple * along
        return scores


def _dots(first: Floats, second: Floats) -> Floats:
    dots: Floats = np.einsum("kr,kr->r", first, second)
    return dots
