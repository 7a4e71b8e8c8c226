"""The cuts and counts that NBC and NCC2 share, and what is tuned on them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from pyncc2._arrays import Floats, Ints, Values
from pyncc2._induction.counts import Counts, Rows
from pyncc2._induction.credal import Caution, CredalModel, credal_model
from pyncc2._induction.inducer import Induction
from pyncc2._learners.training import Query, Stack, Training
from pyncc2._models.discretize import bins

if TYPE_CHECKING:
    from pyncc2._induction.inner import InnerFold

_INNER_FOLDS = 4


class Counted(NamedTuple):
    """All that NBC and NCC2 keep of one training set."""

    cuts: Sequence[Floats | None]
    """None for a nominal feature."""
    classes: Ints
    """n(c)."""
    tables: Sequence[Ints]
    """Each feature's rows by class: first its gaps, then each value or bin."""
    s: float
    epsilon: float
    selected: tuple[bool, ...] | None = None

    @property
    def caution(self) -> Caution:
        """The prior's settings."""
        return Caution.fixed(self.s, self.epsilon)

    def counts(self) -> Counts:
        """Return the counts, as a stack of one experiment."""
        sizes = np.array([[len(table) - 1 for table in self.tables]], np.intp)
        counts = Counts.of(self.classes[None], [table[None] for table in self.tables], sizes)
        if self.selected is None:
            return counts
        return counts._replace(used=counts.used & np.array(self.selected, bool))

    def codes(self, columns: Sequence[Values]) -> list[Ints]:
        """Return the bins of numeric columns, and nominal columns as they are."""
        pairs = zip(self.cuts, columns, strict=True)
        return [column if cuts is None else bins(cuts, column) for cuts, column in pairs]

    def look_up(self, query: Query) -> tuple[Counts, Rows]:
        """Return the counts, and a query's rows in their terms."""
        counts = self.counts()
        return counts, counts.rows(np.zeros(query.n_rows, np.intp), self.codes(query.columns))

    def ask(self, query: Query) -> tuple[CredalModel, Rows]:
        """Return NCC2's tables, and the rows to look up in them."""
        counts, rows = self.look_up(query)
        return credal_model(counts, self.caution, query.assumptions.non_mar), rows


def induced(stack: Stack) -> Induction:
    """Cut and count each training set, and select its features if that is asked for."""
    induction = stack.study.inducer.induce(stack.splits)
    if not stack.study.settings.select_features:
        return induction

    from pyncc2._induction import selection

    counts = induction.counts
    selected = selection.select_features(_inner_folds(stack, selection.MOST_ROWS), counts.used)
    return induction._replace(counts=counts._replace(used=selected))


def cautions(stack: Stack) -> Caution:
    """Return each training set's s and epsilon: those given, or those chosen inside it."""
    settings = stack.study.settings
    if not settings.caution:
        return Caution.fixed(*settings.prior, stack.splits.n_experiments)

    from pyncc2._induction import caution

    used = stack.shared(induced).counts.used
    selected = used if settings.select_features else np.ones_like(used)
    folds = _inner_folds(stack, caution.MOST_ROWS)
    return caution.choose_caution(folds, stack.study.assumptions.non_mar, selected)


def counted(training: Training) -> Counted:
    """Learn one training set."""
    (cuts, counts, _), caution = training.shared(induced), training.shared(cautions)
    study = training.study
    return Counted(
        [own if size is None else None for own, size in zip(cuts, study.sample.sizes, strict=True)],
        counts.classes[0],
        np.split(counts.cells[0], counts.gap_slot)[1:],
        float(caution.s[0]),
        float(caution.epsilon[0]),
        tuple(counts.used[0].tolist()) if study.settings.select_features else None,
    )


def _inner_folds(stack: Stack, most_scored: int) -> list["InnerFold"]:
    from pyncc2._induction.inner import InnerFold

    folds = []
    for inner in stack.inner(_INNER_FOLDS, most_scored):
        _, counts, rows = stack.study.inducer.induce(inner.splits)
        folds.append(InnerFold(counts, rows, inner.truth))
    return folds
