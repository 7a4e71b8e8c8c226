"""What gaps in doubt may hide from any classifier, and the gamma at which its answers tip.

A row's gap is filled in with a value from each of the feature's bands, and the row is scored again.
The changes of its scores, and the training rows in each band, give the shares that gamma's formulas
need.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from pyncc2._arrays import (
    MISSING,
    Bools,
    Floats,
    Ints,
    Values,
    blocks,
    distinct_values,
    is_missing,
    runs,
)
from pyncc2._learning.batched.counts import SlotRows
from pyncc2._learning.batched.credal_tables import NonMar
from pyncc2._learning.batched.gap_factors import GapShares, OwnGaps
from pyncc2._learning.classifiers.additive import AdditiveModel
from pyncc2._learning.classifiers.answer import Query
from pyncc2._learning.classifiers.band_counts import BandCounts
from pyncc2._learning.maths.decision import TIE, best_class, posteriors
from pyncc2._learning.maths.gamma import band_share, gap_rates, tipping_points, value_chances

_REFILLED_CELLS = 2_000_000  # in the copies of rows that are scored at once; it limits the memory
_LOWEST_CHANGE = -1e30  # stands for minus infinity, so that differences of changes stay finite

_Scoring = Callable[[Query], Floats]
"""Gives the log scores of some rows, for a model that is no sum of terms."""


class Margins(NamedTuple):
    """By how much each row's answer leads under MAR, and what gaps could take from that lead.

    A gamma may be infinite in every method.
    """

    shares: GapShares
    rows: SlotRows
    top: Ints
    """Each row's class of least expected cost."""
    lead: Floats
    """ln(w(top) P(top) / (w(d) P(d))) under MAR, by row and class d. It is infinite for the top."""

    @classmethod
    def of(cls, shares: GapShares, rows: SlotRows, weighed: Floats) -> "Margins":
        """Find the margins, from the rows' ``weighed`` log scores, ln(w(c) P(c))."""
        top, places = best_class(weighed), np.arange(len(weighed))
        lead = weighed[places, top, None] - weighed
        lead[places, top] = np.inf
        return cls(shares, rows, top, lead)

    def take(self, rows: Ints | slice) -> "Margins":
        """Return some of the rows."""
        return Margins(self.shares, self.rows.take(rows), self.top[rows], self.lead[rows])

    def log_factors(self, gamma: Floats) -> Floats:
        """Return ln F_j(top, d) by feature, row and class d, given a gamma for each row."""
        shares, rows = self._apart()
        return shares.at(np.tile(gamma, len(rows.slots))).by_feature(rows, self.top)

    def holds(self, gamma: float) -> Bools:
        """Mark the rows whose top class rules out all others."""
        return self._holds(self.shares.at(gamma).against(self.rows, self.top))

    def holds_by_feature(self, gamma: float) -> Bools:
        """Return ``holds`` with each feature alone in doubt, by feature and row."""
        factors, held = self.shares.at(gamma), np.empty(self.rows.slots.shape, bool)
        for part in blocks(len(self.top), len(held) * self.lead.shape[1]):
            some = self.take(part)
            held[:, part] = some._holds(factors.by_feature(some.rows, some.top))
        return held

    def tipping_points(self) -> Floats:
        """Return the gamma up to which each row's answer holds: 1 for a tie, infinity if always."""
        points, tipping = np.full(len(self.top), np.inf), np.flatnonzero(~self.holds(np.inf))
        for part in blocks(len(tipping), len(self.rows.slots) * self.lead.shape[1]):
            points[tipping[part]] = self.take(tipping[part])._tipping_points()
        return points

    def _tipping_points(self) -> Floats:
        shares, rows = self._apart()

        def holds(gamma: Floats) -> Bools:
            return self._holds(shares.at(np.tile(gamma, len(rows.slots))).against(rows, self.top))

        return tipping_points(holds, len(self.top))

    def _holds(self, log_factors: Floats) -> Bools:
        held: Bools = (self.lead + log_factors).min(axis=-1) > TIE
        return held

    def _apart(self) -> tuple[GapShares, SlotRows]:
        """Give each row slots of its own, so that it can have its own gamma."""
        slots = self.rows.slots
        rows = self.rows._replace(slots=np.arange(slots.size).reshape(slots.shape))
        return self.shares.take(slots.ravel()), rows


class _Trials(NamedTuple):
    """The rows that lack one feature, and what filling it in does to them."""

    rows: Ints
    values: Values
    """The values to fill in. Those that stand for the bands come first."""
    change: Floats
    """Of the log scores, by row, value and class."""


def banded_shares(
    query: Query,
    doubted: NonMar,
    log_scores: Floats,
    model: AdditiveModel | _Scoring,
) -> tuple[GapShares, SlotRows]:
    """Return the shares, and the rows' slots in them.

    The ``model`` and the rows' ``log_scores`` must be under the prevalences of the training rows.
    """
    assert query.band_counts is not None
    n_rows, n_classes = log_scores.shape
    slots = np.zeros((len(query.columns), n_rows), np.intp)
    banded: list[BandCounts] = []
    trials: dict[int, _Trials] = {}
    n_slots, is_limitless = 1, query.assumptions.gamma is None
    cuts = _cuts_by_feature(model) if is_limitless and isinstance(model, AdditiveModel) else {}
    for j, bands in query.band_counts.items():
        if not (doubted.training[j] or doubted.testing[j]) or not bands.has_a_choice:
            continue
        (lacking,) = is_missing(query.columns[j]).nonzero()
        if doubted.training[j] and bands.counts[0].any():
            slots[j] = n_slots + bands.locate(query.columns[j])
            slots[j, lacking] = 0
            banded.append(bands)
            n_slots += len(bands.values) + 1
        if doubted.testing[j] and len(lacking):
            values = bands.values
            if is_limitless and bands.edges is not None:
                values = np.concatenate([values, [bands.low, bands.high], *cuts.get(j, [])])
            trials[j] = _Trials(lacking, values, np.zeros((len(lacking), len(values), n_classes)))

    if not isinstance(model, AdditiveModel):
        _refill(trials, model, query, log_scores)
    elif trials:
        sums, terms_of = model.sums(query), model.terms_by_feature()
        for j, trial in trials.items():
            trial.change[:] = sums.change(trial.rows, j, trial.values, terms_of.get(j, ()))
    floors = _floors(trials, model, query) if is_limitless else {}

    f, p = np.zeros((2, n_slots + sum(len(trial.rows) for trial in trials.values()), n_classes))
    if banded:
        f[1:n_slots], p[1:n_slots] = _band_shares(banded)
    alike: dict[int, list[int]] = defaultdict(list)
    for j in trials:
        alike[len(query.band_counts[j].values)].append(j)
    own_gaps = []
    for n_bands, features in alike.items():
        n_gaps = [len(trials[j].rows) for j in features]
        rows = np.concatenate([trials[j].rows for j in features])
        slots[np.repeat(features, n_gaps), rows] = places = n_slots + np.arange(len(rows))
        n_slots += len(rows)
        counts = np.array([query.band_counts[j].counts for j in features])
        change = np.concatenate([trials[j].change[:, :n_bands] for j in features])
        q = _chances(counts[:, 1:].sum(axis=2).repeat(n_gaps, 0), log_scores[rows], change)
        rates = gap_rates(counts[:, 0], counts.sum(axis=1)).repeat(n_gaps, 0)
        gaps = counts[:, 0] * doubted.training[features, None]
        gap_shares = (gaps / np.maximum(counts.sum(axis=1), 1)).repeat(n_gaps, 0)
        floor = np.concatenate([floors[j] for j in features]) if floors else None
        own_gaps.append(OwnGaps(places, q, gap_shares, rates, floor))
    return GapShares(f, p, own_gaps), SlotRows(np.zeros(n_rows, np.intp), slots)


def _band_shares(band_counts: Sequence[BandCounts]) -> tuple[Floats, Floats]:
    """Return f and p by band and class. Each feature has one more band, for numbers in none."""
    n_bands = np.array([len(bands.values) for bands in band_counts])
    feature, band = runs(n_bands + 1)
    counts = np.concatenate([bands.counts for bands in band_counts])
    first = np.cumsum([0, *(len(bands.counts) for bands in band_counts[:-1])])
    gaps, n = counts[first][feature], np.add.reduceat(counts, first)[feature]
    is_band, p = band < n_bands[feature], np.zeros(n.shape)
    rows_in_band = counts[(first[feature] + 1 + band)[is_band]]
    p[is_band] = band_share(rows_in_band, (n - gaps)[is_band], n_bands[feature[is_band], None])
    return gaps / np.maximum(n, 1), p


def _chances(band_rows: Ints, log_scores: Floats, change: Floats) -> Floats:
    """Return q(v | c) by gap, class and band. Without bands, each class has a value to itself."""
    n_gaps, n_bands, n_classes = change.shape
    if not n_bands:
        return np.tile(np.eye(n_classes), (n_gaps, 1, 1))
    filled_in = posteriors(log_scores[:, None] + change)
    return value_chances(band_rows[:, None], filled_in.swapaxes(1, 2))


def _cuts_by_feature(additive_model: AdditiveModel) -> dict[int, list[Floats]]:
    cuts = defaultdict(list)
    for axis in (axis for term in additive_model.terms for axis in term.axes):
        if axis.cuts is not None:
            cuts[axis.feature].append(axis.cuts)
    return cuts


def _refill(trials: Mapping[int, _Trials], score: _Scoring, query: Query, before: Floats) -> None:
    """Score a copy of the row for every trial, in as few calls as memory allows."""
    if not trials:
        return
    sizes = [len(trial.rows) * len(trial.values) for trial in trials.values()]
    feature = np.repeat([*trials], sizes)
    row = np.concatenate([trial.rows.repeat(len(trial.values)) for trial in trials.values()])
    value = np.concatenate([np.tile(trial.values, len(trial.rows)) for trial in trials.values()])
    change = np.zeros((len(row), before.shape[1]))
    for part in blocks(len(row), len(query.columns) + before.shape[1], _REFILLED_CELLS):
        copies = query.take(row[part])
        for j in distinct_values(feature[part]).tolist():
            is_filled = feature[part] == j
            copies.columns[j][is_filled] = value[part][is_filled]
        base = before[row[part]]
        np.subtract(score(copies), base, out=change[part], where=np.isfinite(base))
    parts = np.split(change.clip(min=_LOWEST_CHANGE), np.cumsum(sizes[:-1], dtype=np.intp))
    for trial, found in zip(trials.values(), parts, strict=True):
        trial.change[:] = found.reshape(trial.change.shape)


def _floors(
    trials: Mapping[int, _Trials], model: AdditiveModel | _Scoring, query: Query
) -> dict[int, Floats]:
    """Return, by feature, the least change of the log odds that any one of its values makes.

    A term that joins two gaps of a row acts only if both are filled in. Its worst entry is
    added to the first of them.
    """
    floors = {j: _least_difference(trial.change) for j, trial in trials.items()}
    for term in model.terms if isinstance(model, AdditiveModel) else ():
        if len(features := [j for j in term.features if j in trials]) > 1:
            worst = _least_difference(term.table.reshape(1, -1, term.table.shape[-1]))
            gaps = np.array([is_missing(query.columns[j]) for j in features])
            first = np.where(gaps.sum(axis=0) > 1, gaps.argmax(axis=0), MISSING)
            for place, j in enumerate(features):
                floors[j][first[trials[j].rows] == place] += worst
    return floors


def _least_difference(change: Floats) -> Floats:
    """Return the least of change(c) - change(d) over the values, and at most 0: by row, c and d."""
    by_class = [(change[:, :, [c]] - change).min(axis=1, initial=0) for c in range(change.shape[2])]
    return np.stack(by_class, axis=1)
