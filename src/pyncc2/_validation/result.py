"""The finished result of cv, test or predict, from which their reports are drawn."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from pyncc2._arrays import Ints
from pyncc2._learning.classifiers import ncc2
from pyncc2._learning.classifiers.base import Learner
from pyncc2._learning.classifiers.counting import CountModel
from pyncc2._learning.classifiers.registry import JNCC2, NCC2
from pyncc2._learning.run_info import RunInfo
from pyncc2._validation.answer_table import AnswerTable
from pyncc2._validation.descriptive import Cohort
from pyncc2._validation.statistics.curves import Curves
from pyncc2._validation.statistics.estimates import BaselineFigures, Estimate, Figures
from pyncc2._validation.statistics.metrics import AucKey, auc_key

Indicators = Mapping[str, Estimate]


class GroupFigures(NamedTuple):
    """The figures of one subgroup, or of one group that was left out."""

    name: str
    class_sizes: tuple[int, ...]
    indicators: Mapping[str, Indicators]
    """By classifier or score."""

    @property
    def rows(self) -> int:
        """Its rows that have a class."""
        return sum(self.class_sizes)


class ScoreFigures(NamedTuple):
    """The figures of an existing score, in the rows that have it."""

    name: str
    """``score:`` and the column's name."""
    column: str
    rows: int
    is_probability: bool
    is_reversed: bool
    indicators: Indicators
    curves: Curves | None
    """Only the ROC curve has a meaning, unless it is a probability."""


class FeatureUse(NamedTuple):
    """How many features the leading classifier used, and which it leans on most."""

    used: float
    """The mean over the training sets."""
    total: int
    most: tuple[tuple[str, float], ...]
    """A few names, each with its share of all that the features do, the greatest first."""


class Unlabelled(NamedTuple):
    """The rows without a class, and the least and the most that figures could be with them."""

    rows: int
    total: int
    """The rows with and without a class."""
    class_shares: tuple[tuple[float, float], ...]
    accuracy: Mapping[str, tuple[float, float]]
    """By classifier."""

    @classmethod
    def of(
        cls, rows: int, class_sizes: Sequence[int], accuracy: Mapping[str, float]
    ) -> "Unlabelled":
        """Widen shares of the labelled rows: the other ``rows`` count all against, or all for.

        >>> Unlabelled.of(2, [6, 2], {"nbc": 0.75})[2:]
        (((0.6, 0.8), (0.2, 0.4)), {'nbc': (0.6, 0.8)})
        """
        known = sum(class_sizes)

        def limits(count: float) -> tuple[float, float]:
            if len(class_sizes) == 1:  # there is no other class to have
                return 1.0, 1.0
            return count / (known + rows), (count + rows) / (known + rows)

        ranges = {name: limits(share * known) for name, share in accuracy.items()}
        return cls(rows, known + rows, tuple(map(limits, class_sizes)), ranges)


class RunResult(NamedTuple):
    """All that a run found. The mappings are keyed by classifier, unless they say otherwise."""

    run: RunInfo
    learners: Sequence[Learner[Any]]
    """The leader is the first."""
    notices: tuple[str, ...]
    set_sizes: Mapping[str, Ints]
    """For each classifier with sets, the answers that have each number of classes."""
    threshold: float | None = None
    """The probability of the positive class at which the net benefit is taken."""
    reliance: FeatureUse | None = None
    unlabelled_training: int = 0
    """In ``test`` and ``predict``, the training rows that were left out for having no class."""
    failures: Mapping[str, str] = {}
    """The message of each of the user's classifiers that failed. No other field has them."""
    tables: Iterable[AnswerTable] = ()
    """The rows and their answers. ``cv`` has them only if they were asked for."""
    counts: CountModel | None = None
    """NCC2's model. In ``cv`` there are many, and the tables have their bounds already."""
    figures: Mapping[str, Figures] = {}
    """Empty in ``predict``, as all the fields below are."""
    baseline: BaselineFigures | None = None
    findings: tuple[str, ...] = ()
    """What the reader must not miss of the leader, and of the validation as a whole."""
    rivals_findings: tuple[str, ...] = ()
    findings_are_unsettled: bool = False
    """For a risk model, whether the rows without a class could add a finding, or remove one."""
    unlabelled: Unlabelled | None = None
    scores: tuple[ScoreFigures, ...] = ()
    differences: Mapping[str, Indicators] = {}
    """By rival or score, the leader's figures less the rival's, in the rows that both have."""
    subgroups: Mapping[str, tuple[GroupFigures, ...]] = {}
    """By column."""
    groups: tuple[GroupFigures, ...] = ()
    """If one group was left out at a time, the group column's entry of ``subgroups``."""
    cohorts: Sequence[Cohort] = ()
    telling_gaps: tuple[str, ...] = ()
    """In ``cv``, the features whose gaps predict the class and are no value, the clearest first."""

    def with_bounds(self, table: AnswerTable) -> AnswerTable:
        """Add NCC2's own bounds to some rows. They are slow, so they are found on demand."""
        if not self.counts or not table.query or len(self.classes) > ncc2.MOST_BOUNDED:
            return table
        lower, upper = ncc2.bounds(self.counts, table.query)
        bounded = table.answers[NCC2]._replace(lower=lower, upper=upper)
        return table._replace(answers={**table.answers, NCC2: bounded})

    @property
    def classes(self) -> tuple[str, ...]:
        """The class labels, in order."""
        return self.run.schema.classes

    @property
    def n_answered(self) -> int:
        """The rows in ``tables``, for ``test`` and ``predict``."""
        assert self.run.testing is not None
        return self.run.testing.rows

    @property
    def leader(self) -> Learner[Any]:
        """The classifier that the reports are about."""
        return self.learners[0]

    @property
    def is_risk_model(self) -> bool:
        """Whether the leader is judged by its risks rather than by its accuracy."""
        return self.leader.is_risk_model(len(self.classes))

    @property
    def stands_alone(self) -> bool:
        """Whether the report is a risk model's own, in which the rivals have just one table."""
        return self.is_risk_model and not self.run.is_plain_arff

    def shows(self, key: str) -> bool:
        """Tell whether a table may have a figure. The area of rejection goes with the sets."""
        return key != "accuracy_rejection_area" or self.run.shows_jncc2

    @property
    def auc(self) -> AucKey:
        """The key of the AUC by which the classifiers are judged."""
        return auc_key([key for found in self.figures.values() for key in found.indicators])

    @property
    def others(self) -> list[Learner[Any]]:
        """The classifiers that JNCC2's own sections don't cover."""
        return [learner for learner in self.learners if learner.name not in JNCC2]

    @property
    def ignoring_doubts(self) -> list[str]:
        """The user's classifiers whose sets ignore the gaps in doubt."""
        return [c.name for c in self.learners if c.ignores_doubts(self.run.settings)]

    @property
    def learners_notes(self) -> list[str]:
        """What a reader must know of the classifiers."""
        return list(dict.fromkeys(learner.note for learner in self.learners if learner.note))
