"""The cuts and counts that NBC and NCC2 share, and what is tuned on them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from pyncc2._arrays import MISSING, Bools, Floats, Ints, Values
from pyncc2._learning.batched.counts import (
    Counts,
    InnerFold,
    SlotRows,
)
from pyncc2._learning.batched.credal_tables import (
    Caution,
    CredalModel,
    GammaAdjustment,
    credal_model,
)
from pyncc2._learning.batched.fold_counter import FoldCounts
from pyncc2._learning.batched.gap_factors import GapFactors, GapShares
from pyncc2._learning.classifiers.answer import Assumptions, Query
from pyncc2._learning.classifiers.band_counts import BandCounts
from pyncc2._learning.classifiers.training import FoldStack, TrainingSet
from pyncc2._learning.maths.discretize import bins

_INNER_FOLDS = 4  # of the cross-validation that selects features or chooses the caution


class CountModel(NamedTuple):
    """The model that NBC and NCC2 share: one training set's cuts and counts, and the prior."""

    cuts: Sequence[Floats | None]
    """None for a nominal feature."""
    classes: Ints
    """n(c)."""
    tables: Sequence[Ints]
    """Each feature's rows by class: first its gaps, then each value or bin."""
    s: float
    epsilon: float
    selected: tuple[bool, ...] | None = None
    gap_valued: frozenset[int] = frozenset()
    """The features whose gap is a value. In ``counts`` and ``codes`` it is their value 0."""

    @property
    def caution(self) -> Caution:
        """The prior's settings."""
        return Caution.fixed(self.s, self.epsilon)

    @property
    def is_gap_valued(self) -> Bools:
        """By feature, whether its gap is a value."""
        return np.array([j in self.gap_valued for j in range(len(self.tables))], bool)

    @property
    def uncut(self) -> list[int]:
        """The numeric features that have no cut."""
        return [j for j, cuts in enumerate(self.cuts) if cuts is not None and not len(cuts)]

    def counts(self) -> Counts:
        """Return the counts, as a stack of one experiment."""
        gap_valued = self.is_gap_valued
        sizes = np.array([[len(table) - 1 for table in self.tables]], np.intp) + gap_valued
        counts = Counts.empty(self.classes[None], sizes)
        # The gaps of a gap-valued feature move up into value 0, and leave the gap's slot empty.
        for first, table in zip((counts.gap_slot + gap_valued).tolist(), self.tables, strict=True):
            counts.cells[0, first : first + len(table)] = table
        if self.selected is None:
            return counts
        return counts._replace(used=counts.used & np.array(self.selected, bool))

    def bins(self, columns: Sequence[Values]) -> list[Ints]:
        """Return the bins of numeric columns, and nominal columns as they are."""
        pairs = zip(self.cuts, columns, strict=True)
        return [column if cuts is None else bins(cuts, column) for cuts, column in pairs]

    def codes(
        self, columns: Sequence[Values], unknown: Mapping[int, Ints] | None = None
    ) -> list[Ints]:
        """Return the values that go with ``counts``. ``unknown`` is that of a ``Query``."""
        codes = self.bins(columns)
        for j in self.gap_valued:
            codes[j] = codes[j].astype(np.intp) - MISSING
            codes[j][(unknown or {}).get(j, [])] = MISSING
        return codes

    def look_up(self, query: Query) -> tuple[Counts, SlotRows]:
        """Return the counts, and a query's rows in their terms.

        Where gaps are in doubt, the numbers that have gaps and no cut are in bands.
        """
        counts, codes = self.counts(), self.codes(query.columns, query.unknown)
        rows = counts.rows(np.zeros(query.n_rows, np.intp), codes)
        if not query.assumptions.doubts_gaps:
            return counts, rows
        bands, known = {}, query.band_counts or {}
        for e, j in _uncut_with_gaps(counts, [cuts is not None for cuts in self.cuts]):
            of_feature = known.get(j) or BandCounts.unknown(self.tables[j])
            if of_feature.has_a_choice:
                bands[e, j] = of_feature.for_naive_bayes(query.columns[j])
        return counts.banded(rows, bands)

    def ask(self, query: Query) -> tuple[CredalModel, SlotRows]:
        """Return NCC2's tables, and the rows to look up in them."""
        counts, rows = self.look_up(query)
        return credal_under(query.assumptions, counts, self.caution, rows), rows

    def band_counts(self, of_numbers: Mapping[int, BandCounts]) -> dict[int, BandCounts]:
        """Return bands for every feature. A label is a band, and numbers use ``of_numbers``."""
        return {
            j: of_numbers.get(j)
            or (BandCounts.of_labels if cuts is None else BandCounts.unknown)(table)
            for j, (cuts, table) in enumerate(zip(self.cuts, self.tables, strict=True))
        }


def factors_under(assumptions: Assumptions, counts: Counts, rows: SlotRows) -> GapFactors:
    """Return NBC's and NCC2's factors for some rows, where gaps are in doubt."""
    return GapShares.of_counts(counts, rows, *assumptions.doubted).at(assumptions.gamma)


def credal_under(
    assumptions: Assumptions,
    counts: Counts,
    caution: Caution,
    rows: SlotRows,
    factors: GapFactors | None = None,
) -> CredalModel:
    """Return NCC2's tables for some rows. ``factors`` spares working them out again."""
    costs = assumptions.costs(counts.classes)
    if assumptions.gamma is None:
        return credal_model(counts, caution, assumptions.non_mar, costs)
    mar = credal_model(counts, caution, assumptions.under_mar().non_mar, costs)
    factors = factors or factors_under(assumptions, counts, rows)
    if assumptions.gamma == 1 or factors.are_neutral:
        return mar
    limit = credal_model(counts, caution, assumptions.doubted, costs)
    return mar._replace(adjustment=GammaAdjustment(factors, limit))


def held_out_factors(stack: FoldStack) -> GapFactors:
    """Return the factors by which gaps in doubt may change the odds of a stack's held-out rows."""
    return factors_under(stack.task.assumptions, *stack.shared(banded_counts))


def banded_counts(stack: FoldStack) -> tuple[Counts, SlotRows]:
    """Return a stack's counts and held-out rows, with the uncut numbers that have gaps in bands."""
    _, counts, rows = stack.shared(fold_counts)
    sample, splits, bands = stack.task.sample, stack.splits, {}
    for e, j in _uncut_with_gaps(counts, [size is None for size in sample.sizes]):
        alone = sample.of_features([j]).take(splits.training_rows(e, len(sample.labels)))
        if (of_feature := BandCounts.of(alone, 0)).has_a_choice:
            bands[e, j] = of_feature.for_naive_bayes(sample.columns[j][splits.scored.rows_of(e)])
    return counts.banded(rows, bands)


def fold_counts(stack: FoldStack) -> FoldCounts:
    """Cut and count each training set, and select its features if that is asked for."""
    task, splits = stack.task, stack.splits
    found = task.whole if splits.is_whole else task.counter.induce(splits)
    if not task.settings.select_features:
        return found

    from pyncc2._learning.batched.tuning import MOST_ROWS_FOR_SELECTION, select_features

    counts = found.counts
    folds = _inner_folds(stack, MOST_ROWS_FOR_SELECTION)
    selected = select_features(folds, counts.used, stack.costs())
    return found._replace(counts=counts._replace(used=selected))


def cautions(stack: FoldStack) -> Caution:
    """Return each training set's s and epsilon: those given, or those chosen inside it."""
    settings = stack.task.settings
    if not settings.caution:
        return Caution.fixed(*settings.prior, stack.splits.n_experiments)

    from pyncc2._learning.batched.tuning import MOST_ROWS_FOR_CAUTION, choose_caution

    used = stack.shared(fold_counts).counts.used
    selected = used if settings.select_features else np.ones_like(used)
    folds = _inner_folds(stack, MOST_ROWS_FOR_CAUTION)
    assumptions = stack.task.assumptions
    if assumptions.gamma is not None:  # so that a greater gamma never narrows a set
        assumptions = assumptions.under_mar()
    return choose_caution(folds, assumptions.non_mar, selected, stack.costs())


def counted(training: TrainingSet) -> CountModel:
    """Learn NBC's and NCC2's model from one training set."""
    (cuts, counts, _), caution = training.shared(fold_counts), training.shared(cautions)
    task = training.task
    tables = np.split(counts.cells[0], counts.gap_slot)[1:]
    gap_valued = frozenset(np.flatnonzero(task.assumptions.gap_valued).tolist())
    sizes = task.sample.sizes
    return CountModel(
        cuts=[found if size is None else None for found, size in zip(cuts, sizes, strict=True)],
        classes=counts.classes[0],
        tables=[table[1:] if j in gap_valued else table for j, table in enumerate(tables)],
        s=float(caution.s[0]),
        epsilon=float(caution.epsilon[0]),
        selected=tuple(counts.used[0].tolist()) if task.settings.select_features else None,
        gap_valued=gap_valued,
    )


def _inner_folds(stack: FoldStack, most_scored: int) -> list[InnerFold]:
    folds = []
    for inner in stack.inner(_INNER_FOLDS, most_scored):
        _, counts, rows = stack.task.counter.induce(inner.splits)
        folds.append(InnerFold(counts, rows, inner.truth))
    return folds


def _uncut_with_gaps(counts: Counts, is_numeric: Sequence[bool]) -> list[list[int]]:
    """Return the experiment and the feature of each number that has gaps and one bin."""
    is_uncut = (counts.sizes == 1) & np.array(is_numeric, bool)
    found: list[list[int]] = np.argwhere(counts.has_gaps() & is_uncut).tolist()
    return found
