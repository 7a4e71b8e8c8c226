"""Fayyad and Irani's (IJCAI 1993) entropy cuts, in JNCC2's variant.

A range of N rows, with k classes and entropy E, is cut into (N1, k1, E1) and (N2, k2, E2) where

    gain = E - (N1 E1 + N2 E2) / N
    cost = (log2(N - 1) + log2(3^k - 2) - k E + k1 E1 + k2 E2) / N

give gain > cost. JNCC2 also requires N2 > 1, except in the range that begins at the lowest value.
The allowed cut of highest gain wins, and the lowest of tied cuts.

Many problems (a feature in a training set) are cut together, one level of the recursion at a
time. With T(n) = n log2 n, a range has N E = T(N) - sum over classes of T(n_c). Moving one entry
across the cut changes one class's count, so a running sum of those changes gives every cut's
gain at a cost that does not grow with the number of classes.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from pyncc2._arrays import CACHE_CELLS, MISSING, Bools, Floats, Ints

_GAIN_TIE = 1e-12
_SLACK = 1e-6  # bits; keeps rounding from dropping a cut off the shortlist
_GROUP_ENTRIES = CACHE_CELLS


class Entries(NamedTuple):
    """Rows of one value and class, merged. Sorted by problem, then by value."""

    problem: Ints
    value: Floats
    label: Ints
    weight: Ints
    """The number of rows, above 0."""


class _Ranges(NamedTuple):
    """The ranges that are still to be cut, and their entries end to end."""

    length: Ints
    """Entries in each range."""
    lowest: Bools
    """Whether the range begins at its problem's lowest value."""
    totals: Ints
    """Rows by range and class."""
    base: Ints
    """By range and class: the ``rank`` at which the range's rows begin."""
    entry: Ints
    """Each entry's place in the input."""
    label: Ints
    weight: Ints
    rank: Ints
    """The rows of the entry's class in all earlier entries of the input."""


def n_log_n(largest: int) -> Floats:
    """Return T(n) = n log2 n for n from 0 to ``largest``."""
    n = np.arange(largest + 1.0)
    table: Floats = n * np.log2(np.maximum(n, 1))
    return table


def bins(cuts: Floats, values: Floats) -> Ints:
    """Return each value's bin. A value equal to a cut falls in the lower bin.

    >>> bins(np.array([2.5]), np.array([1, 2.5, 3, np.nan])).tolist()
    [0, 0, 1, -1]
    """
    return np.where(np.isnan(values), MISSING, np.searchsorted(cuts, values))


def find_cuts(entries: Entries, n_classes: int, table: Floats) -> tuple[Ints, Floats]:
    """Return each cut's problem and value, sorted. ``table`` is ``n_log_n`` of the most rows."""
    if not len(entries.value):
        return np.empty(0, np.intp), np.empty(0)
    first = np.ones(len(entries.value), bool)
    first[1:] = entries.problem[1:] != entries.problem[:-1]
    candidate = _candidates(entries, first)
    pending = [_whole_ranges(entries, first, n_classes)]
    found = []
    while pending:
        ranges = pending.pop()
        owner, place = _best_cuts(ranges, candidate, table)
        found.append(ranges.entry[place])
        if len(owner):
            pending.extend(_groups(_split(ranges, owner, place)))
    after = np.sort(np.concatenate(found))
    low, high = entries.value[after], entries.value[after + 1]
    middle = low / 2 + high / 2
    # Between neighbouring floats the midpoint can round up, and would then separate nothing.
    return entries.problem[after], np.where(middle < high, middle, low)


def _candidates(entries: Entries, first: Bools) -> Bools:
    """Mark the entries that end a value, unless it and the next hold one and the same class."""
    opens = np.append(first, True)
    opens[1:-1] |= entries.value[1:] != entries.value[:-1]
    pure = opens[:-1] & opens[1:]
    candidate = opens[1:]
    candidate[:-1] &= ~(pure[:-1] & pure[1:] & (entries.label[:-1] == entries.label[1:]))
    return candidate


def _whole_ranges(entries: Entries, first: Bools, n_classes: int) -> _Ranges:
    label, weight = entries.label, entries.weight
    length = np.diff(np.append(np.flatnonzero(first), len(first)))
    totals = _class_totals(length, label, weight, n_classes)
    by_class = np.argsort(label.astype(np.min_scalar_type(n_classes)), kind="stable")
    ordered = weight[by_class]
    rank = np.empty(len(label), np.intp)
    rank[by_class] = ordered.cumsum() - ordered
    base = (totals.T.cumsum().reshape(n_classes, -1) - totals.T).T.copy()
    lowest = np.ones(len(length), bool)
    return _Ranges(length, lowest, totals, base, np.arange(len(label)), label, weight, rank)


def _class_totals(length: Ints, label: Ints, weight: Ints, n_classes: int) -> Ints:
    key = np.repeat(np.arange(len(length)) * n_classes, length) + label
    totals = np.bincount(key, weight, len(length) * n_classes)
    return totals.astype(np.intp).reshape(-1, n_classes)


def _best_cuts(ranges: _Ranges, candidate: Bools, table: Floats) -> tuple[Ints, Ints]:
    """Return the ranges that have an allowed cut, and the entry after which each is cut."""
    length, totals, weight = ranges.length, ranges.totals, ranges.weight
    start = length.cumsum() - length
    n, k = totals.sum(axis=1), np.count_nonzero(totals, axis=1)
    class_terms = table[totals].sum(axis=1)
    entropy = (table[n] - class_terms) / n

    # The rows of each entry's own class that lie before it, and after it, in its range.
    key = np.repeat(np.arange(len(length)) * totals.shape[1], length) + ranges.label
    before = ranges.rank - ranges.base.take(key)
    onward = totals.take(key) - before
    after = onward - weight
    joins = table.take(before + weight) - table.take(before)
    leaves = table.take(onward) - table.take(after)

    # N * gain. The running sum returns to 0 with each range, so it keeps its precision.
    steps = weight.copy()
    steps[start[1:]] -= n[:-1]
    n1 = steps.cumsum()
    n2 = np.repeat(n, length) - n1
    gain = (joins - leaves).cumsum()
    gain += np.repeat(table[n] - np.append(0, gain[start[1:] - 1]), length)
    gain -= table.take(n1) + table.take(n2)
    fewest_above = np.repeat(np.where(ranges.lowest, 1, 2), length)
    gain[~(candidate.take(ranges.entry) & (n2 >= fewest_above))] = -np.inf

    # N * cost lies between floor and floor + 2 k log2 k, which rules most cuts out unseen.
    log_3k_less_2 = k * np.log2(3) + np.log2(1 - 2 * 3.0**-k)
    floor = np.log2(np.maximum(n - 1, 1)) + log_3k_less_2 - k * entropy
    near_best = np.maximum.reduceat(gain, start) - _GAIN_TIE * n
    enough = np.where(near_best > floor + 2 * k * np.log2(k), near_best, floor) - _SLACK
    place = np.flatnonzero(gain > np.repeat(enough, length))
    owner = np.searchsorted(start, place, side="right") - 1

    joins[start[1:]] -= class_terms[:-1]
    terms1 = joins.cumsum()[place]
    classes_before = (k.cumsum() - k)[owner]
    k1 = np.searchsorted(np.flatnonzero(before == 0), place, side="right") - classes_before
    ended = np.searchsorted(np.flatnonzero(after == 0), place, side="right") - classes_before
    gain, n1, n2 = gain[place], n1[place], n2[place]
    spread1 = table[n1] - terms1  # N1 E1
    spread2 = (n * entropy)[owner] - gain - spread1  # N2 E2
    allowed = gain > floor[owner] + k1 * spread1 / n1 + (k[owner] - ended) * spread2 / n2
    return _first_best(owner[allowed], place[allowed], gain[allowed] / n[owner[allowed]])


def _first_best(owner: Ints, place: Ints, gain: Floats) -> tuple[Ints, Ints]:
    """Keep each range's lowest cut among those tied for its highest gain."""
    if not len(owner):
        return owner, place
    start = np.flatnonzero(np.diff(owner, prepend=-1))
    best = np.repeat(np.maximum.reduceat(gain, start), np.diff(start, append=len(owner)))
    tied = np.flatnonzero(gain >= best - _GAIN_TIE)
    chosen = tied[np.searchsorted(tied, start)]
    return owner[chosen], place[chosen]


def _split(ranges: _Ranges, owner: Ints, place: Ints) -> _Ranges:
    """Replace each range that was cut by its two sides, and drop the others."""
    is_cut = np.zeros(len(ranges.length), bool)
    is_cut[owner] = True
    keep = slice(None) if is_cut.all() else np.repeat(is_cut, ranges.length)
    label, weight = ranges.label[keep], ranges.weight[keep]
    above = ranges.length.cumsum()[owner] - place - 1
    length = np.column_stack([ranges.length[owner] - above, above]).ravel()
    totals = _class_totals(length, label, weight, ranges.totals.shape[1])
    base = np.repeat(ranges.base[owner], 2, axis=0)
    base[1::2] += totals[::2]
    lowest = np.repeat(ranges.lowest[owner], 2)
    lowest[1::2] = False
    return _Ranges(
        length, lowest, totals, base, ranges.entry[keep], label, weight, ranges.rank[keep]
    )


def _groups(ranges: _Ranges) -> Iterator[_Ranges]:
    """Part the ranges into groups that stay in the cache. A longer range stands alone."""
    edge = np.append(0, ranges.length.cumsum())
    alone = np.flatnonzero(ranges.length > _GROUP_ENTRIES)
    opens = np.flatnonzero(np.diff(edge[:-1] // _GROUP_ENTRIES, prepend=-1))
    for a, b in pairwise(sorted({*opens, *alone, len(ranges.length)})):
        own = slice(edge[a], edge[b])
        yield _Ranges(
            ranges.length[a:b],
            ranges.lowest[a:b],
            ranges.totals[a:b],
            ranges.base[a:b],
            ranges.entry[own],
            ranges.label[own],
            ranges.weight[own],
            ranges.rank[own],
        )
