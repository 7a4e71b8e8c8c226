"""The one protocol behind which every classifier stands.

A new classifier is a subclass of ``Learner`` with ``fit`` and ``answer``, and a line in the
registry. Jobs, scoring and reports then find it by what it ``gives``.
"""

import abc
from typing import Any, Generic, Literal, TypeVar

import numpy as np

from pyncc2._arrays import Floats
from pyncc2._learners.answer import Answer, Remarks
from pyncc2._learners.assumptions import Assumptions
from pyncc2._learners.query import Query
from pyncc2._learners.reliance import weights_of, with_reliance
from pyncc2._learners.training import Stack, Training
from pyncc2._learners.workings import Workings
from pyncc2._options.settings import Settings
from pyncc2._table.table import Schema, Table

Ability = Literal["label", "scores", "posteriors", "sets"]
"""``"posteriors"`` says that the scores, divided by their sum, are probabilities."""


_Model = TypeVar("_Model")


class Learner(abc.ABC, Generic[_Model]):
    """A classifier, before it has seen any rows. It holds no state, so threads can share it."""

    title: str
    """Its name in words."""
    gives: frozenset[Ability]
    note: str = ""
    """What a reader of its figures must know, such as the options that it ignores."""
    set_title: str = "Its set"
    leans_on: str | None = None
    """The classifier whose scores it repeats, if it only adds sets to them."""
    variant_of: str | None = None
    """The classifier that has the same scores, if it only chooses its label in another way."""
    can_be_saved: bool = False
    follows: frozenset[Literal["gap_as_value", "non_mar_testing"]] = frozenset()
    """What it heeds of the things that can be said of gaps."""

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

    @property
    def repeats_a_label(self) -> bool:
        """Whether it only adds sets to another classifier's label and scores."""
        return "label" in self.gives and bool(self.leans_on)

    @property
    def method(self) -> str:
        """What it is, in a paper's sentence that opens with "We also ran"."""
        return f"{self.name} ({self.title})"

    @abc.abstractmethod
    def fit(self, training: Training) -> _Model:
        """Learn from one training set."""

    @abc.abstractmethod
    def answer(self, model: _Model, query: Query) -> Answer:
        """Classify rows. A row's answer never depends on the other rows."""

    def workings(self, model: _Model, assumptions: Assumptions) -> Workings | None:
        """Return the model as a sum of terms, if it is one, so that reports can show it."""
        return None

    def reliance(self, model: _Model, assumptions: Assumptions) -> Floats | None:
        """Return how much the model leans on each feature, with 0 for one that it doesn't use."""
        workings = self.workings(model, assumptions)
        return None if workings is None else weights_of(workings, len(assumptions.gap_valued))

    def classify(self, model: _Model, query: Query) -> Answer:
        """Return ``answer`` with what every learner adds to it. Jobs call this."""
        answer = self.answer(model, query)
        if (weights := self.reliance(model, query.assumptions)) is not None:
            answer = with_reliance(answer, weights[None], np.array([query.n_rows]))
        return answer

    def held_out(self, stack: Stack) -> Answer:
        """Learn each training set of a stack, and classify its held-out rows.

        Override this only to do the same for the whole stack at once.
        """
        asked = (training for training in stack.each() if len(training.truth))
        return Answer.joined([self.classify(self.fit(each), each.held_out()) for each in asked])

    def check(self, settings: Settings) -> None:
        """Raise ``OptionError`` for options that it can't follow and must not ignore."""

    def notices(
        self, remarks: Remarks, schema: Schema, settings: Settings, training: Table | None
    ) -> list[str]:
        """Say what the user should know of a run, given the summed remarks of its answers."""
        return []

    def to_json(self, model: _Model) -> Any:
        """Return what a model file keeps of a model, if it ``can_be_saved``."""
        raise NotImplementedError

    def from_json(self, stored: Any, schema: Schema) -> _Model:
        """Undo ``to_json``. A damaged entry raises ``ValueError``, which says what is wrong."""
        raise NotImplementedError
