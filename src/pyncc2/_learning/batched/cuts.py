"""The search for the discretizer's cuts, in many columns and training sets at once.

The places at which a cut may fall are numbered end to end, and one level of the recursion runs
for all ranges together. A range is tried at a few places. The stretches between them are looked
into only if their bounds leave room for the best cut, so the result is exact.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from pyncc2._arrays import CACHE_CELLS, Bools, Floats, Ints, blocks, runs
from pyncc2._learning.maths.discretize import GAIN_TIE, ClassCounts, Cuts

_FIRST_PIECES, _LATER_PIECES = 16, 4  # into which a range is split, and then each hopeful piece
_SHORT = 2  # with at most so many places for each piece, it is quicker to try every place
_SLACK = 1e-6  # bits; keeps rounding from ruling a stretch out

RowsBefore = Callable[[Ints], Ints]
"""Gives running counts by class and place. The rows between two places are their difference."""


class _Stretches(NamedTuple):
    """The places from ``start`` to ``end``, in the range that ``owner`` numbers."""

    owner: Ints
    start: Ints
    end: Ints

    def take(self, index: Bools | slice) -> "_Stretches":
        return _Stretches(self.owner[index], self.start[index], self.end[index])


def find_cuts(rows_before: RowsBefore, start: Ints, end: Ints, n_classes: int, t: Floats) -> Ints:
    """Cut each range from ``start`` to ``end``, and then its parts. Return the places, sorted."""
    lowest = np.ones(len(start), bool)
    found = [np.empty(0, np.intp)]
    while len(start := start[wide := end - start > 1]):
        end, lowest = end[wide], lowest[wide]
        best = np.concatenate(
            [
                _Ranges(rows_before, start[part], end[part], lowest[part], t).best_places()
                for part in blocks(len(start), n_classes)
            ]
        )
        is_cut = best < end
        found.append(place := best[is_cut])
        start, end = np.append(start[is_cut], place), np.append(place, end[is_cut])
        lowest = np.append(lowest[is_cut], np.zeros(len(place), bool))
    return np.sort(np.concatenate(found))


class _Ranges:
    """The search for one cut in each of some ranges."""

    def __init__(
        self, rows_before: RowsBefore, start: Ints, end: Ints, lowest: Bools, t: Floats
    ) -> None:
        self._rows_before, self._t, self._lowest = rows_before, t, lowest
        self._start, self._end = start, end
        self._before = rows_before(start)
        self._whole = ClassCounts.of(rows_before(end) - self._before, t)
        self._fixed_cost = self._whole.fixed_cost()
        self._tie = GAIN_TIE * self._whole.n
        self._best_gain = np.full(len(start), -np.inf)
        self._allowed: list[tuple[Ints, Ints, Floats]] = []

    def best_places(self) -> Ints:
        """Return the place of each range's cut, or its end if none is allowed."""
        left, pieces = _Stretches(np.arange(len(self._end)), self._start, self._end), _FIRST_PIECES
        while True:
            is_short = left.end - left.start <= _SHORT * pieces
            owner, start, end = left.take(is_short)
            stretch, step = runs(end - start - 1)
            for part in self._blocks(len(step), 1):
                self._try(owner[stretch[part]], start[stretch[part]] + 1 + step[part])
            left = left.take(~is_short)
            if not len(left.owner):
                break
            parts = self._blocks(len(left.owner), pieces)
            hopeful = [self._hopeful_pieces(left.take(part), pieces) for part in parts]
            left = _Stretches(*map(np.concatenate, zip(*hopeful, strict=True)))
            pieces = _LATER_PIECES

        owner, place, gain = map(np.concatenate, zip(*self._allowed, strict=True))
        tied = gain >= (self._best_gain - self._tie)[owner]
        best = self._end.copy()
        np.minimum.at(best, owner[tied], place[tied])
        return best

    def _blocks(self, count: int, places_each: int) -> Iterator[slice]:
        return blocks(count, places_each * len(self._before), CACHE_CELLS // 2)

    def _hopeful_pieces(self, stretches: _Stretches, pieces: int) -> _Stretches:
        """Try evenly spaced cuts, and return the pieces between them that may hold a better one."""
        owner, start, end = stretches
        place = (start[:, None] + (end - start)[:, None] * np.arange(pieces + 1) // pieces).ravel()
        owner = owner.repeat(pieces + 1)
        cuts = self._try(owner, place)
        enough = np.maximum(cuts.least_cost_between(), (self._best_gain - self._tie)[owner[1:]])
        hopeful = (cuts.most_gain_between() > enough - _SLACK) & (np.diff(place) > 1)
        hopeful[pieces :: pieces + 1] = False  # from the end of one stretch to the next
        return _Stretches(owner[1:], place[:-1], place[1:]).take(hopeful)

    def _try(self, owner: Ints, place: Ints) -> Cuts:
        """Work out the cuts at some places, and note those that are allowed."""
        below = self._rows_before(place) - self._before.take(owner, axis=1)
        cuts = Cuts(
            below=ClassCounts.of(below, self._t),
            above=ClassCounts.of(self._whole.by_class.take(owner, axis=1) - below, self._t),
            range_bits=self._whole.bits[owner],
            fixed_cost=self._fixed_cost[owner],
            lowest=self._lowest[owner],
        )
        allowed = np.flatnonzero(cuts.allowed())
        gain = cuts.gain()[allowed]
        np.maximum.at(self._best_gain, owner[allowed], gain)
        self._allowed.append((owner[allowed], place[allowed], gain))
        return cuts
