"""The base class of every classifier.

A new classifier is a subclass of ``Learner`` with ``fit`` and ``answer``, and a line in the
registry. Commands, scoring and reports then find it by what it ``gives``.
"""

import abc
from collections.abc import Iterator
from typing import Any, Generic, Literal, TypeVar

import numpy as np

from pyncc2._arrays import Floats
from pyncc2._data.table.table import Schema, TypedTable
from pyncc2._learning.batched.counts import SlotRows
from pyncc2._learning.batched.credal_tables import NonMar
from pyncc2._learning.batched.gap_factors import GapShares
from pyncc2._learning.classifiers.additive import AdditiveModel
from pyncc2._learning.classifiers.answer import Answer, Assumptions, Query, Remarks, with_reliance
from pyncc2._learning.classifiers.gap_margins import Margins, banded_shares
from pyncc2._learning.classifiers.training import FoldStack, TrainingSet, training_sets_of
from pyncc2._options.settings import Settings

Ability = Literal["label", "scores", "posteriors", "sets"]
"""``"posteriors"`` says that the scores, divided by their sum, are probabilities."""
FollowedOption = Literal["gap_as_value", "selection", "prior", "declarations"]
"""The kinds of option that a classifier may follow or ignore."""

_Model = TypeVar("_Model")


class Learner(abc.ABC, Generic[_Model]):
    """A classifier, before it has seen any rows. It holds no state, so threads can share it."""

    title: str
    """Its name in words."""
    gives: frozenset[Ability]
    note: str = ""
    """What a reader of its figures must know, such as the options that it ignores."""
    how_it_learns: str = ""
    """Sentences that follow ``method`` in a paper, if it leads."""
    set_title: str = "Its set"
    leans_on: str | None = None
    """The classifier whose scores it repeats, if it only adds sets to them."""
    variant_of: str | None = None
    """The classifier that has the same scores, if it only chooses its label in another way."""
    can_be_saved: bool = False
    follows: frozenset[FollowedOption] = frozenset()
    """The options that its own ``fit`` and ``answer`` heed."""
    has_foreign_sets: bool = False
    """Whether its sets come from the user's own code, and so are neither widened nor withheld."""
    has_own_doubts: bool = False
    """Whether it doubts gaps even if the run does not."""
    handles_gaps_itself: bool = False
    """Whether the user's own code gets the gaps, so that we can't say how they are taken."""
    ranges_are_bounds: bool = False
    """Whether its ranges for gaps in doubt are bounds, worked out from its own counts by bin.

    If not, they are estimates, found by trying a value from each of a feature's bands."""
    may_learn_from_gaps: bool = False
    """Whether its scores can come to depend on who was measured, even under MAR."""

    def __init__(self, name: str) -> None:
        self.name = name

    @property
    def short(self) -> str:
        """Its name in a table."""
        return self.name

    @property
    def has_own_label(self) -> bool:
        """Whether it gives a label that is not just another classifier's."""
        return "label" in self.gives and not self.leans_on

    @property
    def has_own_posteriors(self) -> bool:
        """Whether it gives posteriors that are not just another classifier's."""
        return "posteriors" in self.gives and not self.leans_on

    def is_risk_model(self, n_classes: int) -> bool:
        """Tell whether, as the leader, it is judged by its risks rather than by its accuracy."""
        return n_classes == 2 and self.has_own_posteriors

    @property
    def follows_declarations(self) -> bool:
        """Whether it allows for NonMar.txt and --gamma, as any classifier with posteriors does."""
        return "posteriors" in self.gives or "declarations" in self.follows

    def ignores_doubts(self, settings: Settings) -> bool:
        """Tell whether gaps are in doubt, and it gives sets that take no account of that."""
        return self.has_foreign_sets and settings.doubts_gaps and settings.gamma != 1

    @property
    def repeats_a_label(self) -> bool:
        """Whether it only adds sets to another classifier's label and scores."""
        return "label" in self.gives and bool(self.leans_on)

    @property
    def method(self) -> str:
        """What it is, in a paper's sentence that opens with "We also ran"."""
        return f"{self.name} ({self.title})"

    @abc.abstractmethod
    def fit(self, training: TrainingSet) -> _Model:
        """Learn from one training set, and return the model."""

    @abc.abstractmethod
    def answer(self, model: _Model, query: Query) -> Answer:
        """Classify rows as under MAR. A row's answer never depends on the other rows."""

    def additive_model(self, model: _Model, assumptions: Assumptions) -> AdditiveModel | None:
        """Return the model as a sum of terms, if it is one, so that reports can show it."""
        return None

    def reliance(self, model: _Model, assumptions: Assumptions) -> Floats | None:
        """Return how much the model leans on each feature, with 0 for one that it doesn't use."""
        if (additive_model := self.additive_model(model, assumptions)) is None:
            return None
        return additive_model.reliance(len(assumptions.gap_valued))

    def gap_shares(
        self, model: _Model, query: Query, doubted: NonMar, log_scores: Floats
    ) -> tuple[GapShares, SlotRows]:
        """Return what the gaps of the ``doubted`` features may hide, given the rows' MAR scores."""
        plain = query.assumptions.under_mar()._replace(log_cost=None, prevalence=None)

        def score(rows: Query) -> Floats:
            scores = self.answer(model, rows.under(plain)).log_scores
            assert scores is not None
            return scores

        if (weights := self.reliance(model, plain)) is not None:
            # Training gaps may be why a feature earned no weight, so such a one is weighed too.
            is_weighed = weights > 0
            for j, bands in (query.band_counts or {}).items():
                is_weighed[j] |= bands.counts[0].any()
            doubted = NonMar(doubted.training & is_weighed, doubted.testing & is_weighed)
        if query.assumptions.prevalence is not None:
            log_scores = score(query)
        return banded_shares(query, doubted, log_scores, self.additive_model(model, plain) or score)

    def classify(self, model: _Model, query: Query) -> Answer:
        """Return ``answer`` with its reliance, and its ranges if gaps are in doubt."""
        assumptions = query.assumptions
        is_ranged = assumptions.doubts_gaps and self.has_own_posteriors
        answer = self.answer(model, query.under(assumptions.under_mar()) if is_ranged else query)
        if "sets" not in self.gives:
            answer = answer._replace(sets=None)
        if (weights := self.reliance(model, assumptions)) is not None:
            answer = with_reliance(answer, weights[None], np.array([query.n_rows]))
        if not is_ranged:
            return answer
        assert answer.log_scores is not None
        shares, rows = self.gap_shares(model, query, assumptions.doubted, answer.log_scores)
        ranged = answer.ranged(shares.at(assumptions.gamma), rows, assumptions.log_cost)
        return ranged._replace(sets=answer.sets) if self.has_foreign_sets else ranged

    def margins(self, model: _Model, query: Query, doubted: NonMar | None = None) -> Margins:
        """Return how far gaps could shift each row's answer. It needs ``has_own_posteriors``.

        By default the declared features are in doubt, or else all. The query's gamma plays no part.
        """
        assumptions = query.assumptions
        scores = self.answer(model, query.under(assumptions.under_mar())).log_scores
        assert scores is not None
        query = query.under(assumptions._replace(gamma=np.inf))
        shares, rows = self.gap_shares(model, query, doubted or assumptions.doubted, scores)
        return Margins.of(shares, rows, assumptions.weighed(scores))

    def held_out(self, stack: FoldStack) -> Answer:
        """Learn each training set of a stack, and classify its held-out rows.

        Override this, and ``held_out_margins``, only to do the same for the whole stack at once.
        """
        trainings = stack.shared(training_sets_of)
        return Answer.joined([self.classify(self.fit(each), each.held_out()) for each in trainings])

    def held_out_margins(self, stack: FoldStack, doubted: NonMar) -> Iterator[Margins]:
        """Yield the ``margins`` of a stack's held-out rows, part after part."""
        for training in stack.shared(training_sets_of):
            query = training.held_out()
            query.band_counts = training.band_counts
            yield self.margins(self.fit(training), query, doubted)

    def check(self, settings: Settings) -> None:
        """Raise ``OptionError`` for options that it can't follow and must not ignore."""

    def notices(
        self, remarks: Remarks, schema: Schema, settings: Settings, training: TypedTable | None
    ) -> list[str]:
        """Say what the user should know of a run, given the summed remarks of its answers."""
        return []

    def to_json(self, model: _Model) -> Any:
        """Return what a model file keeps of a model, if it ``can_be_saved``."""
        raise NotImplementedError

    def from_json(self, stored: Any, schema: Schema) -> _Model:
        """Undo ``to_json``. A damaged entry raises ``ValueError``, which says what is wrong.

        ``model_format`` has checked the entry against the type that ``stored`` is annotated with.
        """
        raise NotImplementedError
