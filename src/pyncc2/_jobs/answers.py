"""Tallying the answers of all a run's classifiers, whichever job asked for them."""

from collections.abc import Mapping, Sequence, Set
from typing import Any

import numpy as np

from pyncc2._arrays import Ints, set_sizes
from pyncc2._evaluation.baseline import baseline_of
from pyncc2._evaluation.curves import Curves
from pyncc2._evaluation.pooled import Aim, Pooled, Truth
from pyncc2._evaluation.scored import Scored
from pyncc2._evaluation.scoring import Figures, figures_of, score, score_run
from pyncc2._evaluation.tally import Tally
from pyncc2._jobs.findings import findings_of
from pyncc2._jobs.naming import positive_class
from pyncc2._jobs.results import Outcome
from pyncc2._jobs.run import Run
from pyncc2._jobs.study import assumptions_of
from pyncc2._learners.answer import Answer
from pyncc2._learners.protocol import Learner
from pyncc2._learners.registry import JNCC2
from pyncc2._options.settings import Settings
from pyncc2._table.table import Schema, Table

Answers = Mapping[str, Answer]
_MOST_RUNS_DRAWN = 10
_MOST_ROWS_DRAWN = 200_000


class Panel:
    """A run's classifiers, and the tally of their answers.

    ``completed`` says that every answer has been given a label and a set.
    """

    def __init__(
        self,
        learners: Sequence[Learner[Any]],
        settings: Settings,
        schema: Schema,
        class_sizes: Ints,
        *,
        completed: bool = False,
    ) -> None:
        self.learners, self._class_sizes = learners, class_sizes
        self.aim = _aim(settings, schema, class_sizes)
        self.tally = Tally()
        self._kept: list[dict[str, Pooled]] = []  # the first runs, for the curves
        self._common = {"label", "sets"} if completed else set()
        if completed or len(learners) > len(JNCC2):
            self._common |= {"rivals", "detail"}
        if self.aim.positive is not None:
            self._common |= {"positive", "detail", "costs"}
        if settings.has_costs:
            self._common.add("costs")

    @property
    def needs_scores(self) -> bool:
        """Whether ``add_run`` will look at the scores of the next run."""
        return "detail" in self._common or not self._kept

    def has(self, learner: Learner[Any]) -> Set[str]:
        """Return all that a metric can count on, for one classifier."""
        has = self._common | learner.gives
        return has | {"reference"} if learner.leans_on and "label" not in has else has

    def observed(self, answers: Answers) -> Tally:
        """Return the tally of what needs no true class. Threads may call this together."""
        tally = Tally()
        for name, answer in answers.items():
            for key, counts in answer.remarks.items():
                tally.add((f"remarks of {name}", key), counts)
            if answer.sets is not None:
                size = set_sizes(answer.sets)
                tally.add(("set sizes", name), np.bincount(size, minlength=len(self.aim.cost) + 1))
        return tally

    def scored(self, answers: Answers, truth: Ints, experiment: Ints | None = None) -> Tally:
        """Return the tally of the metrics that go by fold. Threads may call this too."""
        tally = Tally()
        for learner in self.learners:
            reference = answers[learner.leans_on].label if learner.leans_on else None
            answer, n_classes = answers[learner.name], len(self.aim.cost)
            rows = Scored(answer, truth, n_classes, experiment=experiment, reference=reference)
            score(tally, learner.name, rows, self.has(learner))
        return tally

    def add_run(self, answers: Answers, truth: Truth) -> None:
        """Tally the metrics that go by run."""
        pooled = {own.name: Pooled(answers[own.name], truth) for own in self.learners}
        for learner in self.learners:
            score_run(self.tally, learner.name, pooled[learner.name], self.has(learner))
        room = min(_MOST_RUNS_DRAWN, _MOST_ROWS_DRAWN // len(truth.labels))
        if not self._kept or (self.aim.positive is not None and len(self._kept) < room):
            self._kept.append(pooled)

    def figures(self, run: Run) -> dict[str, Figures]:
        """Summarise each classifier's scores, if there are any."""
        figures = {}
        for learner in self.learners if self._kept else ():
            name, runs = learner.name, [pooled[learner.name] for pooled in self._kept]
            figures[name] = figures_of(self.tally, name, run.repeats, run.experiments)
            if {"posteriors", "positive"} <= self.has(learner):
                positive = runs[0].truth.is_positive
                if positive.any() and not positive.all():
                    figures[name] = figures[name]._replace(curves=Curves(runs))
        return figures

    def outcome(self, run: Run, notices: Sequence[str], training: Table | None) -> Outcome:
        """Summarise the tally."""
        notices = list(notices)
        for learner in self.learners:
            remarks = self.tally.summed(f"remarks of {learner.name}")
            notices += learner.notices(remarks, run.schema, run.settings, training)
        figures, baseline, findings = self.figures(run), None, []
        if figures:
            first = self._kept[0]
            baseline = baseline_of(first[self.learners[0].name].truth, self._class_sizes)
            findings = findings_of(run, self.learners, figures, baseline, first)
        return Outcome(
            run=run,
            learners=self.learners,
            notices=tuple(dict.fromkeys(notices)),
            figures=figures,
            set_sizes=self.tally.summed("set sizes"),
            baseline=baseline,
            findings=tuple(findings),
            threshold=None if self.aim.positive is None else self.aim.odds / (1 + self.aim.odds),
        )


def _aim(settings: Settings, schema: Schema, class_sizes: Ints) -> Aim:
    stakes = assumptions_of(settings, schema).stakes(class_sizes[None])
    positive = positive_class(settings.positive, schema, class_sizes)
    place = None if positive is None or len(class_sizes) < 2 else schema.classes.index(positive)
    return Aim(
        cost=np.ones(len(class_sizes)) if stakes is None else np.exp(stakes.log_cost),
        positive=place,
        prevalence=None if stakes is None or stakes.prevalence is None else stakes.prevalence[0],
    )
