"""What would make NCC2's sets smaller.

A cause counts only if the answer, computed without it, is smaller.
"""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pyncc2._arrays import MISSING, Bools, Ints, runs
from pyncc2._commands.explain.explanation import Cause, Measurement
from pyncc2._commands.explain.shown import ZeroCount
from pyncc2._commands.explain.wording import Names
from pyncc2._learning.batched import bayes_tables
from pyncc2._learning.batched.counts import Counts, SlotRows
from pyncc2._learning.batched.credal_sets import credal_sets
from pyncc2._learning.batched.credal_tables import Caution, CredalModel, NonMar
from pyncc2._learning.batched.variants import VariantClassifier, Variants
from pyncc2._learning.classifiers.answer import Assumptions, Query
from pyncc2._learning.classifiers.counting import CountModel, credal_under
from pyncc2._words import GAP

_MORE_DATA = (2, 5, 10, 100, 1000)
"""The training counts are multiplied by each of these, to see if more data would settle a set."""
ENDLESS_DATA = 10**6
"""The multiple that stands for unlimited data, when all the causes are taken away together."""
_MOST_WRITTEN_OUT = 20
"""Under a gamma each trial costs as much as a whole row, so only this many features are tried."""

_Found = Iterator[tuple[int, Cause]]


class Scenario(NamedTuple):
    """Some rows, with NCC2's counts and assumptions.

    To ask "what if", make a copy with one of those changed, and find its ``sets``.
    """

    names: Names
    counts: Counts
    """Their last slot is a spare one, which leaves its feature out of the product."""
    caution: Caution
    assumptions: Assumptions
    gap_valued: Bools
    rows: SlotRows
    allowed: Bools
    """The classes that may be answered."""

    @classmethod
    def of(cls, counted: CountModel, query: Query, names: Names) -> "Scenario":
        """Look a query's rows up in a model."""
        counts, rows = counted.look_up(query)
        return cls(
            names=names,
            counts=counts.with_spare_slot(),
            caution=counted.caution,
            assumptions=query.assumptions,
            gap_valued=counted.is_gap_valued,
            rows=rows,
            allowed=np.ones(len(names.classes), bool),
        )

    @property
    def non_mar(self) -> NonMar:
        """The features whose gaps are in doubt."""
        assumptions = self.assumptions
        return assumptions.doubted if assumptions.doubts_gaps else assumptions.non_mar

    @property
    def most_tried(self) -> int:
        """How many of a row's features are changed, one at a time, to see what that would do."""
        return len(self.names.features) if self.assumptions.gamma is None else _MOST_WRITTEN_OUT

    @property
    def spare_slot(self) -> int:
        """The slot that enters no product."""
        return len(self.counts.feature) - 1

    @property
    def has_rows(self) -> Bools:
        """The classes that have training rows."""
        marks: Bools = self.counts.classes[0] > 0
        return marks

    def take(self, rows: Ints) -> "Scenario":
        """Return some of the rows."""
        return self._replace(rows=self.rows.take(rows))

    def doubting(self, training: Bools, testing: Bools) -> "Scenario":
        """Put only the gaps of the marked features in doubt."""
        changed = self.assumptions._replace(non_mar=NonMar(training, testing))
        return self._replace(assumptions=changed if changed.declares else changed.under_mar())

    def leaving_out(self, cells: Bools) -> "Scenario":
        """Leave the cells marked, features by rows, out of the product."""
        slots = np.where(cells, self.spare_slot, self.rows.slots)
        return self._replace(rows=self.rows._replace(slots=slots))

    def with_more_rows(self, factor: int) -> "Scenario":
        """Count every training row several times."""
        counts = self.counts
        more = counts._replace(classes=counts.classes * factor, cells=counts.cells * factor)
        return self._replace(counts=more)

    def model(self) -> CredalModel:
        """Return NCC2's tables."""
        return self._allowing(credal_under(self.assumptions, self.counts, self.caution, self.rows))

    def _allowing(self, model: CredalModel) -> CredalModel:
        if model.log_prevalence is not None:
            model.log_prevalence[:, ~self.allowed] = -np.inf
        if adjustment := model.adjustment:
            adjustment = adjustment._replace(limit=self._allowing(adjustment.limit))
        return model._replace(takes_part=model.takes_part & self.allowed, adjustment=adjustment)

    def sets(self) -> Bools:
        """Return NCC2's answers."""
        return credal_sets(self.model(), self.rows)

    def sets_with(
        self, classifier: VariantClassifier, row: Ints, feature: Ints, slot: Ints
    ) -> Bools:
        """Return NCC2's answers for copies of rows, each with a new slot for one feature."""
        variants = Variants.of(self.rows, row, feature, slot)
        if self.assumptions.gamma is None or not len(row):
            return classifier.sets(variants)
        return self._replace(rows=variants.written_out()).sets()

    def to_try(self, cells: Bools) -> Bools:
        """Keep at most ``most_tried`` cells of each row: those that NBC leans on most."""
        order = np.argsort(-bayes_tables.reliance(self.counts)[0], kind="stable")
        kept = cells.copy()
        kept[order] &= cells[order].cumsum(axis=0) <= self.most_tried
        return kept

    def codes(self) -> Ints:
        """Return the rows' values, features by rows."""
        return self.rows.slots - self.counts.gap_slot[:, None] + MISSING

    def gaps(self) -> Bools:
        """Mark, features by rows, the gaps of the features in use that are no values."""
        gaps: Bools = (self.codes() == MISSING) & self.counts.used.T
        return gaps

    def has_random_gaps(self) -> Bools:
        """Mark the rows whose answer takes some gap as MAR, in training or in the row."""
        in_training = self.counts.has_gaps()[0]
        in_row = (self.gaps() & ~self.non_mar.testing[:, None]).any(axis=0)
        marks: Bools = in_row | (in_training & ~self.non_mar.training).any()
        return marks

    def observed(self) -> Bools:
        """Mark, features by rows, the values of the features in use."""
        return self.counts.used.T & ~self.gaps()

    def measurable(self) -> Bools:
        """Mark, features by rows, all gaps of the features in use."""
        is_gap = (self.codes() == MISSING) | (self.gap_valued[:, None] & (self.codes() == 0))
        gaps: Bools = is_gap & self.counts.used.T
        return gaps


def find_causes(
    scenario: Scenario, sets: Bools, classifier: VariantClassifier
) -> list[list[Cause]]:
    """Return each row's causes. Where none leaves one class, they are also tried together."""
    causes: list[list[Cause]] = [[] for _ in sets]
    zeros = _zero_counts(scenario, sets)
    for row, cause in itertools.chain(
        _empty_classes(scenario, sets),
        _gaps(scenario, sets),
        _zeros(scenario, sets, zeros, classifier),
        _data(scenario, sets),
    ):
        causes[row].append(cause)

    smallest = np.array([min((len(c.answer) for c in row), default=np.inf) for row in causes])
    none = np.zeros_like(scenario.non_mar.training)
    ideal = scenario.with_more_rows(ENDLESS_DATA).leaving_out(zeros)
    ideal = ideal.doubting(none, none)._replace(allowed=scenario.has_rows)
    for row, answer in _smaller(ideal, sets, smallest > 1):
        if len(answer) < smallest[row]:
            causes[row].append(Cause("combination", scenario.names.marked(zeros[:, row]), answer))
    return causes


def find_measurements(scenario: Scenario, classifier: VariantClassifier) -> list[list[Measurement]]:
    """Return each row's missing features of which some value gives one class, likeliest first."""
    names, counts = scenario.names, scenario.counts
    found = []
    for row, gaps in enumerate(scenario.to_try(scenario.measurable()).T):
        features = np.flatnonzero(gaps)
        first = scenario.gap_valued[features].astype(np.intp)  # value 0 is the gap itself
        n_values = counts.sizes[0, features] - first
        gap, value = runs(n_values)
        slots = (counts.gap_slot[features] + 1 + first)[gap] + value
        sets = scenario.sets_with(classifier, np.full(len(gap), row), features[gap], slots)
        settling = np.bincount(gap, sets.sum(axis=1) == 1, len(features)) / n_values
        starts, measurements = n_values.cumsum() - n_values, []
        for i in np.argsort(-settling, kind="stable")[: np.count_nonzero(settling)]:
            answers = map(names.labels, sets[starts[i] : starts[i] + n_values[i]])
            by_value = dict(zip(names.values(features[i])[first[i] :], answers, strict=True))
            measurements.append(Measurement(names.features[features[i]], by_value))
        found.append(measurements)
    return found


def _smaller(
    changed: Scenario, sets: Bools, among: Bools | np.bool_
) -> Iterator[tuple[int, tuple[str, ...]]]:
    """Yield those of the rows marked whose set the change makes smaller, with their answers."""
    if len(rows := np.flatnonzero(among)):
        for row, members in zip(rows.tolist(), changed.take(rows).sets(), strict=True):
            if 0 < members.sum() < sets[row].sum():
                yield row, changed.names.labels(members)


def _empty_classes(scenario: Scenario, sets: Bools) -> _Found:
    empty = sets & ~scenario.has_rows
    without = scenario._replace(allowed=scenario.has_rows)
    for row, answer in _smaller(without, sets, empty.any(axis=1)):
        yield row, Cause("empty_class", scenario.names.labels(empty[row]), answer)


def _gaps(scenario: Scenario, sets: Bools) -> _Found:
    (training, testing), counts = scenario.non_mar, scenario.counts
    none = np.zeros_like(training)
    open_gaps = scenario.gaps() & testing[:, None]
    hidden, in_product = training & counts.has_gaps()[0], open_gaps | scenario.observed()
    for kind, involved, as_mar in (
        ("instance_gaps", open_gaps, NonMar(training, none)),
        ("training_gaps", hidden[:, None] & in_product, NonMar(none, testing)),
    ):
        for row, answer in _smaller(scenario.doubting(*as_mar), sets, involved.any(axis=0)):
            yield row, Cause(kind, scenario.names.marked(involved[:, row]), answer)


def _zero_counts(scenario: Scenario, sets: Bools) -> Bools:
    """Mark, features by rows, the values in the product that some class of the set never had."""
    never = scenario.counts.cells[0] == 0
    zeros: Bools = (never[scenario.rows.slots] & (sets & scenario.has_rows)).any(axis=2)
    zeros &= scenario.observed() & scenario.model().enters[0, scenario.rows.slots]
    return zeros


def _zeros(scenario: Scenario, sets: Bools, zeros: Bools, classifier: VariantClassifier) -> _Found:
    """Leave out the one feature with a zero count that helps most, or all if that helps more."""
    names, codes = scenario.names, scenario.codes()

    def cause(row: int, features: Ints, answer: tuple[str, ...]) -> Cause:
        details = []
        for j in features.tolist():
            never = scenario.counts.cells[0, scenario.rows.slots[j, row]] == 0
            lacking = names.labels(sets[row] & scenario.has_rows & never)
            name, value = names.features[j], names.values(j)[codes[j, row]]
            sign = "" if names.is_numeric(j) and value != GAP else "= "
            details.append(ZeroCount.of(lacking, name, sign, value, names.display))
        return Cause("zero_count", tuple(details), answer)

    together = dict(_smaller(scenario.leaving_out(zeros), sets, zeros.sum(axis=0) > 1))
    rows, features = np.nonzero(scenario.to_try(zeros).T)
    alone = scenario.sets_with(classifier, rows, features, np.full_like(rows, scenario.spare_slot))
    for row in np.flatnonzero(zeros.any(axis=0)).tolist():
        tried = slice(*np.searchsorted(rows, [row, row + 1]))
        best = tried.start + alone[tried].sum(axis=1).argmin()
        answer = names.labels(alone[best])
        if row in together and len(together[row]) < len(answer):
            yield row, cause(row, np.flatnonzero(zeros[:, row]), together[row])
        elif len(answer) < sets[row].sum():
            yield row, cause(row, features[[best]], answer)


def _data(scenario: Scenario, sets: Bools) -> _Found:
    """Multiply the training rows, keeping their proportions."""
    best: dict[int, Cause] = {}
    sizes = sets.sum(axis=1)
    for factor in _MORE_DATA:
        for row, answer in _smaller(scenario.with_more_rows(factor), sets, sizes > 1):
            if len(answer) < sizes[row]:
                sizes[row] = len(answer)
                best[row] = Cause("little_data", (f"{factor:,} times",), answer)
    yield from best.items()
