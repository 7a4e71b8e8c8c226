"""Whether the rows that share a value resemble each other, as one patient's visits do.

The rows are sorted by that value, and each is compared with the next. Such a step is *inner* if
both rows have the same value, and *outer* if not. Rows with the same value are sorted by their
fingerprints, so the order of the file plays no part.
"""

import math
from typing import NamedTuple

import numpy as np

from pyncc2._arrays import MISSING, Bools, Floats, Ints
from pyncc2._data.checks.copies import fingerprints
from pyncc2._data.checks.identifiers import identifiers
from pyncc2._data.table.table import Column, TypedTable

# Of a wide table, so many features with the fewest values are compared, since those may be fixed,
# and as many with the most values, since those tell rows apart.
_COMPARED = 20

# A column is fixed within groups if it changes in at most this share of the inner steps in which
# chance would change it, and chance would give such agreement less often than _LUCK.
_MOST_CHANGES = 0.03
_LUCK = 1e-8
_FEWEST_FIXED = 2  # features; any category may fix one, as a town fixes its region
_GROUPS_PER_CLASS = 2  # with fewer, a column that fixes the class is just another name for it
_ROWS_PER_LARGEST = 8  # a group with more than one of so many rows is a mere category

_STANDARD_ERRORS = 4.5  # by which inner steps must be shorter than outer ones in alike rows
_MOST_STEPS = 5000  # of each kind; of more, evenly spaced ones are taken to save time


class Steps(NamedTuple):
    """How the class, which comes first, and some features change from one row to the next."""

    inner: Floats
    outer: Floats
    """The differences in rank, steps by columns. A step that meets a gap is NaN."""
    agreeing: Floats
    """For each column, the chance that two of its values are equal."""
    usual: float
    """The mean length of a step between any two rows."""
    sizes: Ints
    """Each group's number of rows."""
    n_classes: int

    def are_fixed(self, *, may_be_sorted: bool) -> bool:
        """Tell whether the rows of a group agree in the class, or in features, far beyond luck.

        A measurement also fixes whatever is computed from it, but that only rises or only falls
        from group to group. So the values must go both ways, each at least half as often as chance
        would have it. The class need not, if the groups ``may_be_sorted`` by it or are alike.
        """
        n_inner, changes = (~np.isnan(self.inner)).sum(axis=0), (abs(self.inner) > 0).sum(axis=0)
        is_fixed = changes <= _MOST_CHANGES * (1 - self.agreeing) * n_inner
        is_fixed &= n_inner * np.log(self.agreeing) < math.log(_LUCK)
        if not is_fixed.any() or self.sizes.max() > self.sizes.sum() / _ROWS_PER_LARGEST:
            return False
        n_outer = np.maximum((~np.isnan(self.outer)).sum(axis=0), 1)
        rarer_way = np.minimum((self.outer > 0).sum(axis=0), (self.outer < 0).sum(axis=0))
        goes_both_ways = rarer_way >= (1 - self.agreeing) / 4 * n_outer
        if np.count_nonzero((is_fixed & goes_both_ways)[1:]) >= _FEWEST_FIXED:
            return True
        if not is_fixed[0] or len(self.sizes) < _GROUPS_PER_CLASS * self.n_classes:
            return False
        return bool(goes_both_ways[0]) or may_be_sorted or self.are_alike()

    def are_alike(self) -> bool:
        """Tell whether the rows of a group are far more alike than those of neighbouring groups.

        Rows with neighbouring values of a measurement are alike too. So the outer steps must also
        be at least half as long as usual. A step's length is the sum of its differences in rank.
        """
        inner, outer = (np.fmax(abs(steps), 0).sum(axis=1) for steps in (self.inner, self.outer))
        if not len(inner) or outer.mean() <= max(inner.mean(), self.usual / 2):
            return False
        error = np.concatenate([inner, outer]).std() * math.sqrt(1 / len(inner) + 1 / len(outer))
        return bool(outer.mean() - inner.mean() > _STANDARD_ERRORS * error)


class Resemblance:
    """The class and some features of a table, with the rows in the order of their fingerprints."""

    def __init__(self, table: TypedTable) -> None:
        assert table.target is not None
        ids = set(identifiers(table))
        features = sorted(
            (column for column in table.features if column.attribute.name not in ids),
            key=lambda c: (len(c.distinct()), c.attribute.name),
        )
        del features[_COMPARED:-_COMPARED]
        columns = [table.target, *features]
        ranks, agreeing = zip(*map(_ranks_and_agreement, columns), strict=True)
        prints = fingerprints(ranks)
        self._rows = prints.argsort()
        self._prints, self._ranks = prints[self._rows], np.column_stack(ranks)[self._rows]
        self._names = [column.attribute.name for column in columns]
        self._agreeing, self._n_classes = np.array(agreeing), len(table.schema.classes)
        steps = np.diff(self._ranks[:_MOST_STEPS], axis=0)
        self._usual = np.fmax(abs(steps), 0).mean(axis=0)

    def steps(self, name: str, codes: Ints) -> Steps:
        """Compare the rows within and between the groups that a column's codes make."""
        codes = codes.astype(np.min_scalar_type(-1 - codes.max()))[self._rows]  # sorts faster
        rows = codes.argsort(kind="stable")[np.count_nonzero(codes == MISSING) :]
        codes, prints = codes[rows], self._prints[rows]
        is_outer = codes[1:] != codes[:-1]
        is_inner = ~is_outer & (prints[1:] != prints[:-1])  # copies count for nothing
        others = np.array([other != name for other in self._names])

        def differences(is_taken: Bools) -> Floats:
            starts = np.flatnonzero(is_taken)
            starts = starts[:: 1 + len(starts) // _MOST_STEPS]
            steps: Floats = self._ranks[rows[starts + 1]] - self._ranks[rows[starts]]
            return steps[:, others]

        return Steps(
            differences(is_inner),
            differences(is_outer),
            self._agreeing[others],
            float(self._usual[others].sum()),
            np.bincount(codes),
            self._n_classes,
        )


def _ranks_and_agreement(column: Column) -> tuple[Floats, float]:
    """Return each cell's middle rank, and the chance that two cells with a value are equal."""
    is_seen, ranks = ~column.missing, np.full(len(column.values), np.nan)
    _, places, counts = np.unique(column.values[is_seen], return_inverse=True, return_counts=True)
    ranks[is_seen] = (counts.cumsum() - counts / 2)[places]
    return ranks, float(counts @ counts / len(places) ** 2) if len(places) else 1
