"""The finished result of cv, test or predict, from which their reports are drawn."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from pyncc2._arrays import Ints
from pyncc2._evaluation.baseline import Baseline
from pyncc2._evaluation.scoring import Figures
from pyncc2._evaluation.tally import Estimate
from pyncc2._jobs.classified import Classified, Predictions
from pyncc2._jobs.run import Run
from pyncc2._learners.answer import Answer
from pyncc2._learners.assumptions import Assumptions
from pyncc2._learners.protocol import Learner
from pyncc2._learners.registry import JNCC2
from pyncc2._models.decision import log_ambiguity, posteriors

if TYPE_CHECKING:
    from pyncc2._jobs.bounds import Bounds


class GroupFigures(NamedTuple):
    """How one group fared, when it was left out."""

    name: str
    class_sizes: tuple[int, ...]
    indicators: Mapping[str, Mapping[str, Estimate]]
    """By classifier."""


class Outcome(NamedTuple):
    """The mappings are keyed by classifier."""

    run: Run
    learners: Sequence[Learner[Any]]
    notices: tuple[str, ...]
    figures: Mapping[str, Figures]
    """Empty in ``predict``."""
    set_sizes: Mapping[str, Ints]
    """For each classifier with sets, the answers that have each number of classes."""
    classified: Classified | None = None
    """The rows and their answers. ``cv`` has them only if they were asked for."""
    bounds: "Bounds | None" = None
    baseline: Baseline | None = None
    threshold: float | None = None
    """The probability of the positive class at which the net benefit is taken."""
    findings: tuple[str, ...] = ()
    """What the reader must not miss."""
    groups: tuple[GroupFigures, ...] = ()
    """Only if one group was left out at a time."""

    @property
    def classes(self) -> tuple[str, ...]:
        """The class labels, in order."""
        return self.run.schema.classes

    @property
    def others(self) -> list[Learner[Any]]:
        """The classifiers that JNCC2's own sections don't cover."""
        return [learner for learner in self.learners if learner.name not in JNCC2]

    @property
    def learners_notes(self) -> list[str]:
        """What a reader must know of the classifiers."""
        return list(dict.fromkeys(learner.note for learner in self.learners if learner.note))


def predictions_of(
    learner: Learner[Any], answer: Answer, classes: Sequence[str], assumptions: Assumptions
) -> Predictions:
    """Put an answer in the user's terms. Scores that are no posteriors are divided by the best."""
    label, log_scores, sets = answer.completed(len(classes), assumptions)
    scores = posteriors(log_scores)
    if "scores" in learner.gives and "posteriors" not in learner.gives:
        scores /= scores.max(axis=1, keepdims=True)
    labels = tuple(np.array(classes, object)[label].tolist())
    return Predictions(labels, scores, sets, np.exp(log_ambiguity(log_scores)))
