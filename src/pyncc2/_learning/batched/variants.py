"""NCC2's answers for rows that differ from a given row in one feature.

Only that feature's term changes, so a variant costs the same however wide the table is. For a
pair of classes in doubt, the given row's infimum and the range of the change bound the variant's.
Where that does not decide, the range of x is halved, and at last the variant is searched itself.
So the answers are exact.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from pyncc2._arrays import CACHE_CELLS, Bools, Floats, Ints, blocks
from pyncc2._learning.batched.counts import Counts, SlotRows
from pyncc2._learning.batched.credal_sets import QuickBounds
from pyncc2._learning.batched.credal_tables import (
    Caution,
    Costs,
    CredalModel,
    NonMar,
    Pairs,
    credal_model,
    dominates,
    live_odds,
    odds_of,
)
from pyncc2._learning.maths.decision import TIE
from pyncc2._learning.maths.nbc_and_ncc2 import OpenGaps, PairOdds, log_infimum

_MARGIN = 1e-10  # for the rounding of sums that are taken in another order
_MOST_HALVINGS = 10  # of the range of x, after which the undecided variants get the exact search
_FEW = 3  # so few undecided variants of a row get the exact search at once, which is then cheaper


class Variants(NamedTuple):
    """Copies of some ``given`` rows, each with a new slot for one feature."""

    given: SlotRows
    row: Ints
    old: Ints
    new: Ints
    feature: Ints

    @classmethod
    def of(cls, given: SlotRows, row: Ints, feature: Ints, new: Ints) -> "Variants":
        """Replace the slot of each ``feature`` in each ``row``."""
        return cls(given, row, given.slots[feature, row], new, feature)

    @property
    def experiment(self) -> Ints:
        """Each variant's experiment."""
        return self.given.experiment[self.row]

    def take(self, index: Ints | slice) -> "Variants":
        """Return some of the variants, with only the given rows that they need."""
        row = self.row[index]
        needed = np.bincount(row, minlength=len(self.given.experiment)) > 0
        given = self.given if needed.all() else self.given.take(np.flatnonzero(needed))
        row = (needed.cumsum() - 1)[row]
        return Variants(given, row, self.old[index], self.new[index], self.feature[index])

    def written_out(self) -> SlotRows:
        """Return the variants as rows of their own."""
        rows = self.given.take(self.row)
        rows.slots[self.feature, np.arange(len(self.row))] = self.new
        return rows

    def total(self, table: Floats) -> Floats:
        """Sum a table over each variant's slots. Terms of minus infinity are counted apart."""
        flat = table.reshape(-1, table.shape[-1])
        terms = [flat.take(slots, axis=0) for slots in (self.given.slots, self.old, self.new)]
        zeros = [np.isneginf(term) for term in terms[:2]]
        if not zeros[0].any():
            return self._changed(*terms)
        for term, zero in zip(terms, zeros, strict=False):
            term[zero] = 0
        sums = self._changed(*terms)
        sums[zeros[0].sum(axis=0).take(self.row, axis=0) > zeros[1]] = -np.inf
        return sums

    def total_of(self, table: Floats, column: Ints) -> Floats:
        """Return one column of the ``total`` for each variant."""
        return self.total(table)[np.arange(len(column)), column]

    def _changed(self, given: Floats, old: Floats, new: Floats) -> Floats:
        sums: Floats = given.sum(axis=0).take(self.row, axis=0) - old + new
        return sums


class VariantClassifier:
    """Finds NCC2's sets for many variants of rows, much faster than as rows of their own."""

    def __init__(self, model: CredalModel) -> None:
        self._model, self._quick_bounds = model, QuickBounds(model)

    def sets(self, variants: Variants) -> Bools:
        """Return the sets, variants by classes. It is fastest if a row's variants lie together."""
        n_classes = self._model.n.shape[1]
        sets = np.empty((len(variants.row), n_classes), bool)
        # A row costs as much as one variant for each feature, and is added to its first variant.
        cells: Ints = n_classes * (
            1 + len(variants.given.slots) * (np.diff(variants.row, prepend=-1) != 0)
        )
        block = (cells.cumsum() - 1) // max(CACHE_CELLS, 4 * int(cells.max(initial=0)))
        for part in np.split(np.arange(len(sets)), np.flatnonzero(np.diff(block)) + 1):
            some = variants.take(part)
            sets[part] = self._quick_bounds.narrow(some).settled(partial(self._dominates, some))
        return sets

    def _dominates(self, variants: Variants, pairs: Pairs) -> Bools:
        beaten = np.ones(len(pairs.row), bool)
        searched = np.zeros(len(beaten), bool)
        asked: Ints = np.arange(len(beaten))
        piece: Ints = np.zeros_like(asked)
        for halvings in range(_MOST_HALVINGS):
            if not len(asked):
                break
            least, most, question = self._bounds(variants, pairs.take(asked), piece, 2**halvings)
            beaten[asked[most < TIE - _MARGIN]] = False
            unsure = ~(least > TIE + _MARGIN) & beaten[asked]
            few = np.bincount(question, unsure)[question] <= _FEW
            searched[asked[unsure & (few | np.isnan(most))]] = True
            unsure &= ~searched[asked]
            asked = np.tile(asked[unsure], 2)
            piece = np.append(2 * piece[unsure], 2 * piece[unsure] + 1)
        searched[asked] = True

        left = np.flatnonzero(searched & beaten)
        for part in blocks(len(left), len(variants.given.slots)):
            row, first, second = pairs.take(left[part])
            rows = variants.take(row).written_out()
            beaten[left[part]] = dominates(
                self._model, rows, Pairs(np.arange(len(row)), first, second)
            )
        return beaten

    def _bounds(
        self, variants: Variants, pairs: Pairs, piece: Ints, n_pieces: int
    ) -> tuple[Floats, Floats, Ints]:
        """Bound each pair's infimum over one of the equal pieces of (0, s), from both sides.

        Also number the questions put to the given rows. If h is 0 there, the bounds are NaN.
        """
        model, n_classes = self._model, self._model.n.shape[1]
        row = variants.row[pairs.row]
        key = ((row * n_classes + pairs.first) * n_classes + pairs.second) * n_pieces + piece
        _, example, question = np.unique(key, return_index=True, return_inverse=True)
        experiment = variants.given.experiment[row]
        low, high = (model.free[experiment] * (end / n_pieces) for end in (piece, piece + 1))

        infimum, floor = np.full((2, len(example)), np.nan)
        given_pairs = Pairs(row, pairs.first, pairs.second).take(example)
        for live, odds, gaps in live_odds(model, variants.given, given_pairs):
            ends = low[example[live]], high[example[live]]
            infimum[live] = log_infimum(odds, gaps, *ends)
            floor[live] = odds.log_shares(ends[1]) + _ranges(odds, gaps, *ends)[0].sum(axis=0)

        least, most = np.empty((2, len(row)))
        changed = np.array([variants.old[pairs.row], variants.new[pairs.row]])
        hidden = int(model.hidden_values.take(changed).mean() * 2)
        for part in blocks(len(row), 8 + hidden):
            terms = odds_of(
                model,
                SlotRows(experiment[part], changed[:, part]),
                pairs.first[part],
                pairs.second[part],
            )
            (old_least, new_least), (old_most, new_most) = _ranges(*terms, low[part], high[part])
            asked = question[part]
            with np.errstate(invalid="ignore"):
                rest = np.maximum(infimum[asked] - old_most, floor[asked] - old_least)
                least[part], most[part] = rest + new_least, infimum[asked] - old_least + new_most
        return least, most, question


def each_non_mar(
    counts: Counts, caution: Caution, costs: Costs | None, rows: SlotRows, features: Ints
) -> Bools:
    """Return the sets, by feature, row and class, with that feature alone non-MAR.

    Each experiment gets a twin in which every feature is non-MAR. A row's variant for a feature
    takes that feature's slot from the twin, and all its other slots from the original.
    """
    n_experiments, n_slots, n_classes = counts.cells.shape
    is_twin = np.repeat([[False], [True]], n_experiments, axis=0)
    if costs is not None and costs.prevalence is not None:
        costs = costs._replace(prevalence=np.tile(costs.prevalence, (2, 1)))
    both = Caution(np.tile(caution.s, 2), np.tile(caution.epsilon, 2))
    model = credal_model(counts.twice(), both, NonMar(is_twin, is_twin), costs)
    classifier = VariantClassifier(model)
    sets = np.empty((len(rows.experiment), len(features), n_classes), bool)
    for part in blocks(len(sets), len(rows.slots)):
        given = rows.take(part)
        row, place = np.indices(sets[part].shape[:2]).reshape(2, -1)
        twin = given.slots[features[place], row] + n_experiments * n_slots
        variants = Variants.of(given, row, features[place], twin)
        sets[part] = classifier.sets(variants).reshape(sets[part].shape)
    return sets.transpose(1, 0, 2)


def _ranges(odds: PairOdds, gaps: OpenGaps, low: Floats, high: Floats) -> tuple[Floats, Floats]:
    """Return the least and the most that each feature adds to ln h between two values of x."""
    with np.errstate(all="ignore"):
        odds = gaps.filled(odds, low, high)
        return odds.log_factors(low, high), odds.log_factors(high, low)
