"""A classifier's model as a sum of terms, which shows how it scores a row.

    log score(c) = base(c) + k * the sum over its terms of what each adds to c

k is 1 unless the row lacks a term that has some ``tempering``. The posteriors are the softmax of
these scores. ``explain``, ``describe`` and the calculator work from this form alone, so they serve
every learner whose ``additive_model`` method returns it.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from pyncc2._arrays import MISSING, Floats, Ints, Values, is_missing
from pyncc2._learning.classifiers.answer import Query, shared_out
from pyncc2._learning.maths.decision import tempered

_FARTHEST = 1e30
"""A standardized value is clipped at this many units from its centre, so that no sum overflows,
even in the single precision of a forest."""
_MEAN_DISTANCE = 0.8
"""The mean distance of a normal value from its mean, in standard deviations: sqrt(2 / pi)."""
_ROUNDING = 1e-9
"""A cut that is above a multiple of the grain by less than this share of it is that multiple."""


class TermAxis(NamedTuple):
    """One axis of a term's table: the bands into which a feature's values fall along it."""

    feature: int
    """Its place among the features."""
    cuts: Floats | None = None
    """None if each label is a band. Else k rising cuts make k + 1 ranges, with open ends."""
    cut_falls_below: bool = True
    """Whether a value that equals a cut is in the range below it."""
    gap_is_value: bool = False
    """If so, the gap has the axis's last band. If not, a term adds 0 to a row with this gap."""
    rows: Ints | None = None
    """The training rows in each band, if the model knows them."""
    grain: float | None = None
    """What every training value is a multiple of, if some ranges may hold no such multiple."""

    def locate(self, values: Values, size: int) -> Ints:
        """Return each value's band, or ``MISSING``, on an axis of this length.

        >>> TermAxis(0, np.array([1.5, 4.0])).locate(np.array([-9, 4, np.nan]), 3).tolist()
        [0, 1, -1]
        """
        if self.cuts is None:
            found = values.astype(np.intp)
        else:
            found = np.searchsorted(self.cuts, values, "left" if self.cut_falls_below else "right")
        found[is_missing(values)] = size - 1 if self.gap_is_value else MISSING
        return found


class Slope(NamedTuple):
    """A straight line: a value x adds ``per_unit`` * (x - ``centre``) / ``unit``."""

    centre: float
    unit: float
    """A usual distance from the centre, such as the standard deviation."""
    per_unit: Floats
    """By class."""

    def added(self, values: Floats) -> Floats:
        """Return what the line adds, with a last axis for the classes. It adds 0 to a gap."""
        return standardized(values, self.centre, self.unit)[..., None] * self.per_unit


def standardized(values: Floats, centre: float, unit: float) -> Floats:
    """Return how many units each value is above the centre, with 0 for a gap.

    >>> standardized(np.array([1.5e308, np.nan]), -1.5e308, 1e308).tolist()
    [3.0, 0.0]
    """
    half = 0.5 if unit > 1 else 1  # so that a difference of huge numbers doesn't overflow
    with np.errstate(over="ignore"):
        units = np.nan_to_num((values * half - centre * half) / (unit * half))
    return units.clip(-_FARTHEST, _FARTHEST)


class Term(NamedTuple):
    """What one feature, or a few together, add to each class's log score."""

    axes: tuple[TermAxis, ...]
    table: Floats
    """An axis for each feature, and then the classes. Every entry is finite."""
    slope: Slope | None = None
    """Added to the table's entry. Only for one numeric feature without cuts."""
    importance: float | None = None
    """How far it moves a training row's log odds on average, if the model knows."""
    tempering: float = 0
    """How much the other terms are ``tempered`` in a row that lacks it."""

    @property
    def features(self) -> tuple[int, ...]:
        """The places of its features."""
        return tuple(axis.feature for axis in self.axes)

    @property
    def reach(self) -> float:
        """Its ``importance``, or else an estimate of that from its table and its slope.

        The estimate takes its features as unrelated, and a number with a slope as normal.
        """
        if self.importance is not None:
            return self.importance
        shares = np.ones(1)
        for axis, size in zip(self.axes, self.table.shape, strict=False):
            rows = np.ones(size) if axis.rows is None else axis.rows
            shares = np.outer(shares, rows / max(rows.sum(), 1)).ravel()
        table = self.table.reshape(len(shares), -1)
        line = 0 if self.slope is None else _MEAN_DISTANCE * np.ptp(self.slope.per_unit)
        return float(shares @ np.ptp(table - shares @ table, axis=1) + line)

    def locate(self, query: Query) -> tuple[Ints, ...]:
        """Return the rows' bands along each axis. An unknown label is always ``MISSING``."""
        located = []
        for axis, size in zip(self.axes, self.table.shape, strict=False):
            located.append(axis.locate(query.columns[axis.feature], size))
            located[-1][query.unknown.get(axis.feature, [])] = MISSING
        return tuple(located)

    def reachable(self) -> "Term":
        """Return the term without the ranges that hold no multiple of their feature's grain.

        For a count, the range from 0.2 to 0.7 is one such. Each cut is raised to the next multiple,
        which changes nothing for the values that the feature can have.

        >>> count = TermAxis(0, np.array([0.2, 0.7, 1.4, 3.5]), cut_falls_below=False, grain=1.0)
        >>> shown = Term((count,), np.arange(5.0)[:, None]).reachable()
        >>> shown.axes[0].cuts.tolist(), shown.table.ravel().tolist()
        ([1.0, 2.0, 4.0], [0.0, 2.0, 3.0, 4.0])
        """
        axes, table = list(self.axes), self.table
        for place, axis in enumerate(self.axes):
            if axis.cuts is not None and axis.grain and not axis.cut_falls_below:
                least = (np.ceil(axis.cuts / axis.grain - _ROUNDING) * axis.grain).round(6) + 0
                cuts = np.array(sorted(set(least.tolist())))
                gap = [-1] if axis.gap_is_value else []
                kept = [0, *np.searchsorted(least, cuts, "right"), *gap]
                rows = None if axis.rows is None else axis.rows[kept]
                axes[place], table = axis._replace(cuts=cuts, rows=rows), table.take(kept, place)
        return self._replace(axes=tuple(axes), table=table)

    def merged(self) -> "Term":
        """Return the term with neighbouring ranges joined where it adds the same to both.

        >>> age = TermAxis(0, np.array([40.0, 50, 60]), rows=np.array([5, 0, 7, 2]))
        >>> shown = Term((age,), np.array([[1.0], [1], [3], [3]])).merged()
        >>> shown.axes[0].cuts.tolist(), shown.axes[0].rows.tolist(), shown.table.ravel().tolist()
        ([50.0], [5, 9], [1.0, 3.0])
        """
        axes, table = list(self.axes), self.table
        for place, axis in enumerate(self.axes):
            if axis.cuts is not None and len(axis.cuts):
                by_band = table.swapaxes(0, place).reshape(table.shape[place], -1)
                differs = (by_band[1:] != by_band[:-1]).any(axis=1)
                differs[len(axis.cuts) :] = True  # a gap that is a value joins no range
                firsts = np.flatnonzero(np.append(True, differs))
                rows = None if axis.rows is None else np.add.reduceat(axis.rows, firsts)
                axes[place] = axis._replace(cuts=axis.cuts[differs[: len(axis.cuts)]], rows=rows)
                table = table.take(firsts, place)
        return self._replace(axes=tuple(axes), table=table)

    def look_up(self, query: Query) -> tuple[Floats, Floats]:
        """Return what it adds, and its tempering, which is 0 in the rows that don't lack it."""
        return self._at(self.locate(query), query.columns[self.axes[0].feature])

    def change(self, query: Query, rows: Ints, j: int, values: Values) -> tuple[Floats, Floats]:
        """Return how both parts of ``look_up`` change if some rows get each value of feature j.

        The first is by row, value and class, and the second by row and value.
        """
        located = [bands[rows, None] for bands in self.locate(query)]
        numbers = query.columns[self.axes[0].feature][rows, None]
        added, lacking = self._at(located, numbers)
        place = self.features.index(j)
        located[place] = self.axes[place].locate(values, self.table.shape[place])[None]
        then_added, then_lacking = self._at(located, values[None])
        return then_added - added, then_lacking - lacking

    def _at(self, located: Sequence[Ints], numbers: Values) -> tuple[Floats, Floats]:
        """Return what it adds, and its tempering, at some bands. A slope takes the ``numbers``."""
        is_lacked = (np.array(np.broadcast_arrays(*located)) == MISSING).any(axis=0)
        added = np.where(is_lacked[..., None], 0, self.table[tuple(located)])
        if self.slope is not None:
            added += self.slope.added(numbers)
        return added, self.tempering * is_lacked


class AdditiveModel(NamedTuple):
    """A model as a sum. Its ``log_scores`` give the same posteriors as the learner's answer."""

    base: Floats
    """By class, under the prevalences in force and without costs. -inf rules a class out."""
    terms: Sequence[Term]
    """A feature that the model doesn't use is in none."""
    is_regression: bool = False
    """Whether it is a penalised regression on single features, to be given as odds ratios."""

    def terms_by_feature(self) -> dict[int, list[Term]]:
        """Return the terms that each feature in use is in, in the order of the features."""
        found: dict[int, list[Term]] = {}
        for term in self.terms:
            for j in term.features:
                found.setdefault(j, []).append(term)
        return dict(sorted(found.items()))

    def reliance(self, n_features: int) -> Floats:
        """Return each feature's importance, which is 0 for one that is in no term."""
        return shared_out(((term.features, term.reach) for term in self.terms), n_features)

    def sums(self, query: Query) -> "RowSums":
        """Add up the terms of some rows."""
        return self._summed(query, (term.look_up(query) for term in self.terms))

    def log_scores(self, query: Query) -> Floats:
        """Return rows by classes."""
        return self.base + self.sums(query).evidence

    def breakdown(self, query: Query) -> "Breakdown":
        """Score some rows and keep what each term added. It takes far more memory than ``sums``."""
        looked_up = [term.look_up(query) for term in self.terms]
        sums = self._summed(query, looked_up)
        shrinkage = tempered(np.ones((query.n_rows, 1)), sums.lacking)
        added = np.reshape([added for added, _ in looked_up], (-1, *sums.added.shape)) * shrinkage
        return Breakdown(self, sums, shrinkage[:, 0], added, self.base + added.sum(axis=0))

    def _summed(self, query: Query, looked_up: Iterable[tuple[Floats, Floats]]) -> "RowSums":
        added, lacking = np.zeros((query.n_rows, len(self.base))), np.zeros(query.n_rows)
        for more_added, more_lacking in looked_up:
            added += more_added
            lacking += more_lacking
        return RowSums(query, added, lacking)


class RowSums(NamedTuple):
    """The terms of a query's rows, added up."""

    query: Query
    added: Floats
    """Rows by classes."""
    lacking: Floats
    """By row, the tempering of the terms that it lacks."""

    @property
    def evidence(self) -> Floats:
        """What the log scores have beyond the base."""
        return tempered(self.added, self.lacking)

    def change(self, rows: Ints, j: int, values: Values, its_terms: Sequence[Term]) -> Floats:
        """Return what each value of feature j would change in some rows' log scores.

        It is by row, value and class. Only the feature's own terms are looked up again, so that
        this costs the same however wide the table is.
        """
        before = self.added[rows, None], self.lacking[rows, None]
        added, lacking = (sums.repeat(len(values), axis=1) for sums in before)
        for term in its_terms:
            more_added, more_lacking = term.change(self.query, rows, j, values)
            added += more_added
            lacking += more_lacking
        return tempered(added, lacking) - tempered(*before)


class Breakdown(NamedTuple):
    """Some rows' log scores, term by term."""

    additive_model: AdditiveModel
    sums: RowSums
    shrinkage: Floats
    """k, by row."""
    added: Floats
    """By term, row and class. It is already multiplied by k."""
    log_scores: Floats
    """By row and class: the base plus all that is ``added``."""

    def log_odds(self, row: int, label: int, rival: int) -> Floats:
        """Return what each term adds to a row's log odds of one class to another."""
        return self.added[:, row, label] - self.added[:, row, rival]
