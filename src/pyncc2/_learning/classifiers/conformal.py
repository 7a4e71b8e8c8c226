"""Any classifier with posteriors, with sets that reach the coverage of --coverage."""

import itertools
import math
from typing import Any, Literal, TypedDict

import numpy as np

from pyncc2._arrays import Floats
from pyncc2._data.table.table import Schema, TypedTable
from pyncc2._learning.classifiers.answer import Answer, Query, Remarks
from pyncc2._learning.classifiers.base import Learner
from pyncc2._learning.classifiers.training import FoldStack, TrainingSet
from pyncc2._learning.maths.decision import class_limits, covering_sets, log_posteriors, rows_needed
from pyncc2._options.settings import Settings
from pyncc2._words import listing

_INNER_FOLDS = 5  # of the cross-validation that gives each training row an out-of-fold score
_EVERY_SET, _NO_SET = "in every set", "in no set"


class StoredLimits(TypedDict):
    """What a model file keeps."""

    limits: list[float | Literal["in every set", "in no set"]]


class ConformalSets(Learner[Floats]):
    """Adds conformal sets to a base classifier, whose label and scores it keeps.

    All that it learns is a limit for each class. A class is in a row's set if its score,
    -ln P(class | row), is within that limit.
    """

    gives = frozenset({"label", "scores", "posteriors", "sets"})
    follows = frozenset({"gap_as_value", "selection", "prior"})  # its base names any it ignores
    leans_on: str

    def __init__(self, base: Learner[Any], settings: Settings) -> None:
        super().__init__(f"{base.name}+coverage")
        assert settings.coverage is not None
        self._base, self._coverage, self._pooled = base, settings.coverage, settings.pooled
        self.leans_on, self.can_be_saved = base.name, base.can_be_saved
        self.title = f"{base.title} with a chosen coverage"
        rows = "all rows, though not of each class" if self._pooled else "each class's rows"
        aim = f"aim to hold the true class in {100 * self._coverage:g}% of {rows}"
        self.set_title = f"Its sets, which {aim}"
        self.note = (
            f"The +coverage sets {aim}. That is measured, not proved, and needs new rows to be "
            "like the training rows."
        )

    def fit(self, training: TrainingSet) -> Floats:
        limits: Floats = self._limits(training)[0]
        return limits

    def answer(self, model: Floats, query: Query) -> Answer:
        return _with_sets(query.answers[self.leans_on], model[None])

    def held_out(self, stack: FoldStack) -> Answer:
        limits = self._limits(stack)[stack.splits.scored.experiment]
        return _with_sets(stack.shared(self._base.held_out), limits)

    def notices(
        self, remarks: Remarks, schema: Schema, settings: Settings, training: TypedTable | None
    ) -> list[str]:
        everywhere = list(itertools.compress(schema.classes, remarks[_EVERY_SET]))
        if not everywhere:
            return []
        needed = rows_needed(self._coverage)
        return [
            f"Too few training rows to set a limit for {listing(everywhere)}: --coverage "
            f"{self._coverage:g} needs {needed}. Where there are fewer, the class is in every set."
        ]

    def to_json(self, model: Floats) -> Any:
        words = {math.inf: _EVERY_SET, -math.inf: _NO_SET}
        return {"limits": [words.get(limit, limit) for limit in model.tolist()]}

    def from_json(self, stored: StoredLimits, schema: Schema) -> Floats:
        numbers: dict[object, float] = {_EVERY_SET: math.inf, _NO_SET: -math.inf}
        limits = np.array([numbers.get(limit, limit) for limit in stored["limits"]], float)
        if limits.shape != (len(schema.classes),) or np.isnan(limits).any():
            raise ValueError("it needs one limit for each class")
        return limits

    def _limits(self, stack: FoldStack) -> Floats:
        """Return the limits by experiment and class, from folds inside each training set."""
        parts = []
        for inner in FoldStack(stack.task.under_mar(), stack.splits, stack).inner(_INNER_FOLDS):
            if len(truth := inner.truth):
                answer = self._base.held_out(inner)
                assert answer.log_scores is not None
                of_truth = -log_posteriors(answer.log_scores)[np.arange(len(truth)), truth]
                if answer.failure:  # nothing is known of these rows' scores
                    of_truth[:] = np.inf
                parts.append((of_truth, truth, inner.splits.scored.experiment))
        scores, truth, experiment = map(np.concatenate, zip(*parts, strict=True))
        n_classes, pooled = stack.task.sample.n_classes, self._pooled
        return np.array(
            [
                class_limits(scores[rows], truth[rows], n_classes, self._coverage, pooled=pooled)
                for rows in (experiment == e for e in range(stack.splits.n_experiments))
            ]
        )


def _with_sets(base: Answer, limits: Floats) -> Answer:
    """Return the MAR sets, widened by each class whose upper posterior is within its limit."""
    assert base.log_scores is not None
    sets = covering_sets(-log_posteriors(base.log_scores), limits)
    if base.upper is not None:
        sets |= (base.upper > 0) & (base.upper >= np.exp(-limits.clip(min=-1)))
    remarks = {_EVERY_SET: (limits == np.inf).sum(axis=0)}
    return base._replace(remarks=remarks, warnings=()).widened(sets)
