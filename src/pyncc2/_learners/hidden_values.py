"""What gaps may hide from any classifier with posteriors: the inputs of ``_models.gamma``."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from pyncc2._arrays import MISSING, Floats, Ints, Values, blocks, is_missing
from pyncc2._induction.counts import Rows
from pyncc2._induction.credal import NonMar
from pyncc2._induction.gap_factors import GapShares, OwnGaps
from pyncc2._learners.banding import Banding
from pyncc2._learners.query import Query
from pyncc2._learners.workings import Term, Workings
from pyncc2._models.decision import posteriors
from pyncc2._models.gamma import band_share, gap_rates, value_chances

_REFILLED_CELLS = 2_000_000


class _Trials(NamedTuple):
    """The rows that lack one feature, and what filling it in does to them."""

    rows: Ints
    values: Values
    """The values to fill in. Those that stand for the bands come first."""
    change: Floats
    """Of the log scores, by row, value and class."""


def banded_shares(
    query: Query, doubted: NonMar, log_scores: Floats, model: Workings | Callable[[Query], Floats]
) -> tuple[GapShares, Rows]:
    """Return the shares, and the rows' slots in them.

    The ``model`` is a sum of terms, or else a function that gives log scores. It and the rows'
    ``log_scores`` must be under the prevalences of the training rows.
    """
    n_rows, n_classes = log_scores.shape
    slots = np.zeros((len(query.columns), n_rows), np.intp)
    f, p, n_slots = [np.zeros((1, n_classes))], [np.ones((1, n_classes))], 1
    trials: dict[int, _Trials] = {}
    cuts = _cuts_by_feature(model) if isinstance(model, Workings) else {}
    assert query.bandings is not None
    for j, banding in query.bandings.items():
        if not (doubted.training[j] or doubted.testing[j]) or not banding.counts[1:].any():
            continue
        gaps = is_missing(query.columns[j])
        if doubted.training[j] and banding.counts[0].any():
            slots[j] = np.where(gaps, 0, n_slots + banding.locate(query.columns[j]))
            band_f, band_p = _band_shares(banding)
            f.append(band_f)
            p.append(band_p)
            n_slots += len(band_p)
        if doubted.testing[j] and gaps.any():
            values = banding.values
            if query.assumptions.gamma is None and banding.edges is not None:
                values = np.concatenate([values, [banding.low, banding.high], *cuts.get(j, [])])
            change = np.zeros((np.count_nonzero(gaps), len(values), n_classes))
            trials[j] = _Trials(np.flatnonzero(gaps), values, change)

    if isinstance(model, Workings):
        for term in model.terms:
            _add_term(trials, term, query)
    else:
        _refill(trials, model, query, log_scores)

    by_size: dict[int, list[OwnGaps]] = defaultdict(list)
    first_own_gap = n_slots
    floors = _floors(trials, model, query) if query.assumptions.gamma is None else {}
    for j, trial in trials.items():
        slots[j, trial.rows] = n_slots + np.arange(len(trial.rows))
        n_slots += len(trial.rows)
        banding = query.bandings[j]
        q = _chances(banding, log_scores[trial.rows], trial.change)
        rates = gap_rates(banding.counts[0], banding.counts.sum(axis=0))[None].repeat(len(q), 0)
        by_size[q.shape[2]].append(OwnGaps(slots[j, trial.rows], q, rates, floors.get(j)))
    no_shares = np.zeros((n_slots - first_own_gap, n_classes))
    own_gaps = [OwnGaps.joined(parts) for parts in by_size.values()]
    shares = GapShares(np.concatenate([*f, no_shares]), np.concatenate([*p, no_shares]), own_gaps)
    return shares, Rows(np.zeros(n_rows, np.intp), slots)


def _band_shares(banding: Banding) -> tuple[Floats, Floats]:
    """Return f and p by band and class. The last band is for numbers that are in none."""
    gaps, observed, n_bands = banding.counts[0], banding.counts[1:].sum(axis=0), len(banding.values)
    p = np.zeros((n_bands + 1, len(gaps)))
    p[:-1] = band_share(banding.counts[1 : n_bands + 1], observed, n_bands)
    return np.broadcast_to(gaps / np.maximum(gaps + observed, 1), p.shape), p


def _chances(banding: Banding, log_scores: Floats, change: Floats) -> Floats:
    """Return q(v | c) by row, class and value. Without bands, each class has a value to itself."""
    n_bands, (n_rows, n_classes) = len(banding.values), log_scores.shape
    if not n_bands:
        return np.tile(np.eye(n_classes), (n_rows, 1, 1))
    filled_in = posteriors(log_scores[:, None] + change[:, :n_bands])
    return value_chances(banding.counts[1:].sum(axis=1), filled_in.swapaxes(1, 2))


def _cuts_by_feature(workings: Workings) -> dict[int, list[Floats]]:
    cuts = defaultdict(list)
    for axis in (axis for term in workings.terms for axis in term.axes):
        if axis.cuts is not None:
            cuts[axis.feature].append(axis.cuts)
    return cuts


def _add_term(trials: Mapping[int, _Trials], term: Term, query: Query) -> None:
    """Add what one term changes. So a trial costs the same however wide the table is."""
    places = [place for place, axis in enumerate(term.axes) if axis.feature in trials]
    located = term.locate(query) if places and len(term.axes) > 1 else ()
    for place in places:
        axis = term.axes[place]
        rows, values, change = trials[axis.feature]
        others = [bands[rows, None] for other, bands in enumerate(located) if other != place]
        filled = axis.locate(values, term.table.shape[place])
        added = term.table[(*others[:place], filled, *others[place:])]
        for bands in others:
            added *= bands[:, :, None] != MISSING
        change += added if term.slope is None else added + term.slope.added(values)


def _refill(
    trials: Mapping[int, _Trials], score: Callable[[Query], Floats], query: Query, before: Floats
) -> None:
    """Score a copy of the row for every trial, in as few calls as memory allows."""
    if not trials:
        return
    feature, row, value = np.concatenate(
        [
            np.reshape(np.broadcast_arrays(j, trial.rows[:, None], trial.values), (3, -1))
            for j, trial in trials.items()
        ],
        axis=1,
    )
    row = row.astype(np.intp)
    change = np.zeros((len(row), before.shape[1]))
    for part in blocks(len(row), len(query.columns) + before.shape[1], _REFILLED_CELLS):
        copies = query.take(row[part])
        for j in np.unique(feature[part]).astype(int).tolist():
            is_filled = feature[part] == j
            copies.columns[j][is_filled] = value[part][is_filled]
        base = before[row[part]]
        np.subtract(score(copies), base, out=change[part], where=np.isfinite(base))
    ends = np.cumsum([len(trial.rows) * len(trial.values) for trial in trials.values()])
    for trial, found in zip(trials.values(), np.split(change, ends[:-1]), strict=True):
        trial.change[:] = np.nan_to_num(found, neginf=-1e30).reshape(trial.change.shape)


def _floors(trials: Mapping[int, _Trials], model: object, query: Query) -> dict[int, Floats]:
    """Return, by feature, the least change of the log odds that any one of its values makes.

    A term that joins two gaps of a row acts only if both are filled in. Its worst entry is
    added to the first of them.
    """
    floors = {j: _least_difference(trial.change) for j, trial in trials.items()}
    for term in model.terms if isinstance(model, Workings) else ():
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
