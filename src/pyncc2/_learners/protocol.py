"""The one protocol behind which every classifier stands.

A new classifier is a subclass of ``Learner`` with ``fit`` and ``answer``, and a line in the
registry. Jobs, scoring and reports then find it by what it ``gives``.
"""

import abc
from collections.abc import Mapping, Sequence
from typing import Any, Generic, Literal, NamedTuple, TypeVar

import numpy as np

from pyncc2._arrays import Bools, Floats, Ints, Values
from pyncc2._learners.training import Assumptions, Query, Stack, Training
from pyncc2._models.decision import best_class, posteriors
from pyncc2._models.sets import best_u65_sets
from pyncc2._options.settings import Settings
from pyncc2._table.table import Schema, Table

Ability = Literal["label", "scores", "posteriors", "sets"]
"""``"posteriors"`` says that the scores, divided by their sum, are probabilities."""

Remarks = Mapping[str, Values]
"""Counts that a learner keeps about its own answers. They add up over batches of rows."""

_Model = TypeVar("_Model")


class Answer(NamedTuple):
    """One classifier's answers for some rows. Scores and sets are rows by classes."""

    label: Ints | None = None
    log_scores: Floats | None = None
    sets: Bools | None = None
    remarks: Remarks = {}  # noqa: RUF012  Never changed, and unlike a proxy it can be pickled.

    @classmethod
    def joined(cls, parts: Sequence["Answer"]) -> "Answer":
        """Put answers end to end."""
        if len(parts) == 1:
            return parts[0]
        fields: list[Any] = [
            None if any(field is None for field in own) else np.concatenate(own)
            for own in zip(*(part[:3] for part in parts), strict=True)
        ]
        remarks = {key: np.sum([p.remarks[key] for p in parts], axis=0) for key in parts[0].remarks}
        return cls._make([*fields, remarks])

    @classmethod
    def of_posteriors(cls, log_scores: Floats, assumptions: Assumptions) -> "Answer":
        """Answer with the class of least expected cost, and the set of highest expected u65."""
        weighed = assumptions.weighed(log_scores)
        return cls(best_class(weighed), log_scores, best_u65_sets(posteriors(weighed)))

    def take(self, rows: Ints | slice) -> "Answer":
        """Return some rows' answers, without the remarks."""
        fields: list[Any] = [None if field is None else field[rows] for field in self[:3]]
        return Answer(*fields)

    def completed(self, n_classes: int, assumptions: Assumptions) -> tuple[Ints, Floats, Bools]:
        """Return a label, log scores and a set, so that all classifiers can stand side by side.

        A set's label is its member of least expected cost, and a label's set is that label alone.
        """
        label, scores, sets, _ = self
        if label is None:
            assert scores is not None or sets is not None
            ranking = assumptions.weighed(np.zeros(n_classes) if scores is None else scores)
            label = best_class(ranking, sets)
        if sets is None:
            sets = label[:, None] == np.arange(n_classes)
        return label, np.where(sets, 0, -np.inf) if scores is None else scores, sets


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

    def held_out(self, stack: Stack) -> Answer:
        """Learn each training set of a stack, and classify its held-out rows.

        Override this only to do the same for the whole stack at once.
        """
        asked = (one for one in stack.each() if len(one.splits.scored.row))
        return Answer.joined([self.answer(self.fit(one), one.held_out()) for one in asked])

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
