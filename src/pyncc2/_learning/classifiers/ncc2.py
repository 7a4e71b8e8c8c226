"""The naive credal classifier, and a line on why its answers are vague where they are."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from pyncc2._arrays import Floats, set_sizes
from pyncc2._data.checks.identifiers import identifiers
from pyncc2._data.table.table import MinorNotice, Schema, TypedTable
from pyncc2._errors import Flag, OptionError
from pyncc2._learning.batched.counts import SlotRows
from pyncc2._learning.batched.credal_sets import credal_sets, posterior_bounds
from pyncc2._learning.batched.credal_tables import Caution, CredalModel, zero_counts
from pyncc2._learning.classifiers import nbc
from pyncc2._learning.classifiers.answer import Answer, Assumptions, Query, Remarks
from pyncc2._learning.classifiers.base import Learner
from pyncc2._learning.classifiers.counting import (
    CountModel,
    banded_counts,
    cautions,
    counted,
    credal_under,
    fold_counts,
    held_out_factors,
)
from pyncc2._learning.classifiers.registry import JNCC2
from pyncc2._learning.classifiers.training import FoldStack, TrainingSet
from pyncc2._options.settings import Settings, settings_of
from pyncc2._words import listing, show, typed

_VAGUE_FROM = 0.05
"""A notice explains vague answers only if more than this share of the rows get several classes."""
_CAUSE_FROM = 0.25
"""It names a cause that is seen in this share of those rows. Of the classes or features to blame,
it names those that occur at least this share as often as the worst."""
_MOST_NAMED = 3

MOST_BOUNDED = 100
"""With more classes, predictions have no bounds: the work grows with their square."""


class _Variant(NamedTuple):
    """What a name such as ``ncc2:s=2,nonmar`` sets. The rest is as the run's options have it."""

    s: float | None = None
    epsilon: float | None = None
    gamma: float | None = None
    nonmar: bool = False

    @classmethod
    def named(cls, name: str) -> "_Variant":
        given: dict[str, Any] = {}
        for item in name.partition(":")[2].split(",") if ":" in name else ():
            key, has_value, text = item.partition("=")
            if key not in cls._fields or key in given or bool(has_value) == (key == "nonmar"):
                raise OptionError(
                    Flag("--classifier", name),
                    f" can't take {show(item)}. NCC2 takes s=S, epsilon=E, gamma=G and nonmar, "
                    "each once, as in ncc2:s=2,epsilon=0.05.",
                )
            given[key] = _number(name, key, text) if has_value else True
        return cls(**given)

    def prior(self, settings: Settings) -> tuple[float, float] | None:
        """Return s and epsilon, unless they are the run's."""
        if self.s is None and self.epsilon is None:
            return None
        s, epsilon = settings.prior
        return s if self.s is None else self.s, epsilon if self.epsilon is None else self.epsilon

    def assumptions(self, given: Assumptions) -> Assumptions:
        """Put every feature in doubt for ``nonmar``, with no gamma but the variant's own."""
        if self.nonmar:
            return given._replace(non_mar=given.under_mar().doubted, gamma=self.gamma)
        return given if self.gamma is None else given._replace(gamma=self.gamma)


def _number(name: str, key: str, text: str) -> float:
    """Check a variant's number as the option of that name is checked."""
    try:
        value: float | str = float(text)
    except ValueError:
        value = text
    try:
        return float(getattr(settings_of({key: value}), key))
    except OptionError as error:
        raise OptionError("In ", Flag("--classifier", name), f", {error}") from None


class Ncc2(Learner[CountModel]):
    """Answers with every class that no other dominates. NBC's scores rank the members of a set."""

    title = "Naive credal classifier"
    gives = frozenset({"sets"})
    leans_on = "nbc"
    can_be_saved = True
    follows = frozenset({"gap_as_value", "selection", "prior", "declarations"})

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._variant = _Variant.named(name)
        self.has_own_doubts = self._variant.nonmar or (self._variant.gamma or 1) > 1
        self._is_plain = self._variant == _Variant()
        if not self._is_plain:
            self.title, self.can_be_saved = f"{self.title} with {name.partition(':')[2]}", False

    @property
    def short(self) -> str:
        return "NCC2" if self._is_plain else self.name

    def fit(self, training: TrainingSet) -> CountModel:
        model, prior = training.shared(counted), self._variant.prior(training.task.settings)
        return model if prior is None else model._replace(s=prior[0], epsilon=prior[1])

    def answer(self, model: CountModel, query: Query) -> Answer:
        credal, rows = model.ask(query.under(self._variant.assumptions(query.assumptions)))
        return _answer(credal, rows, nbc.answer_of(credal.counts, rows, query.assumptions))

    def held_out(self, stack: FoldStack) -> Answer:
        (_, counts, rows), task = stack.shared(fold_counts), stack.task
        prior, assumptions = self._variant.prior(task.settings), task.assumptions
        caution = Caution.fixed(*prior, len(counts.classes)) if prior else stack.shared(cautions)
        assumptions, factors = self._variant.assumptions(assumptions), None
        if assumptions.gamma is not None:
            counts, rows = stack.shared(banded_counts)
            factors = stack.shared(held_out_factors) if assumptions is task.assumptions else None
        credal = credal_under(assumptions, counts, caution, rows, factors)
        answer = _answer(credal, rows, stack.shared(nbc.held_out_answer))
        if task.settings.predictions and self._is_plain and task.sample.n_classes <= MOST_BOUNDED:
            lower, upper = posterior_bounds(credal, rows)
            return answer._replace(lower=lower, upper=upper)
        return answer

    def notices(
        self, remarks: Remarks, schema: Schema, settings: Settings, training: TypedTable | None
    ) -> list[str]:
        """Say why many answers are sets, where an option would help."""
        if not self._is_plain:
            return []
        vague, n_rows = remarks["vague"].tolist()
        if settings.caution or settings.epsilon or vague <= _VAGUE_FROM * n_rows:
            return []

        found = []
        remedy = "--epsilon 0.05" if training is None else "--caution auto or --epsilon 0.05"
        *by_class, rows = remarks["empty_class"].tolist()
        if rows >= _CAUSE_FROM * vague:
            classes = listing(_culprits(schema.classes, by_class), _MOST_NAMED)
            found.append(
                f"{rows / vague:.0%} of the imprecise answers hold a class with no training row "
                f"({classes}). {remedy} leaves such classes out."
            )
        *by_feature, rows = remarks["zero_count"].tolist()
        if rows >= _CAUSE_FROM * vague:
            features = _culprits(schema.names, by_feature)
            share = f"In {rows / vague:.0%} of the imprecise answers"
            if training is not None and features[0] in identifiers(training):
                found.append(
                    f"{share}, the identifier {show(features[0])} rules no class out. Pass "
                    f"--ignore {typed(features[0])}."
                )
            else:
                found.append(
                    f"{share}, the likeliest class has a zero count (in "
                    f"{listing(features, _MOST_NAMED)}), so it rules no class out. {remedy} "
                    "softens that."
                )
        return found if settings.leader in JNCC2 else [*map(MinorNotice, found)]


def bounds(model: CountModel, query: Query) -> tuple[Floats, Floats]:
    """Return NCC2's own lower and upper posteriors, rows by classes."""
    return posterior_bounds(*model.ask(query))


def _answer(model: CredalModel, rows: SlotRows, bayes: Answer) -> Answer:
    """Return the sets, and count the signs of needless vagueness in them."""
    assert bayes.label is not None
    sets = credal_sets(model, rows)
    vague = np.flatnonzero(set_sizes(sets) > 1)
    rows = rows.take(vague)
    empty = sets[vague] & (model.counts.classes == 0)[rows.experiment]
    zero = zero_counts(model, rows, bayes.label[vague])
    remarks = {
        "vague": np.array([len(vague), len(sets)]),
        "empty_class": np.append(empty.sum(axis=0), empty.any(axis=1).sum()),
        "zero_count": np.append(zero.sum(axis=1), zero.any(axis=0).sum()),
    }
    return Answer(None, bayes.log_scores, sets, remarks)


def _culprits(names: Iterable[str], counts: list[int]) -> list[str]:
    ranked = sorted(zip(names, counts, strict=True), key=lambda item: -item[1])
    return [name for name, count in ranked if count >= _CAUSE_FROM * ranked[0][1]]
