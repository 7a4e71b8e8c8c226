"""Tallying the answers of all a run's classifiers, whichever job asked for them."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from pyncc2._arrays import Ints
from pyncc2._evaluation.scored import Scored
from pyncc2._evaluation.scoring import figures_of, score
from pyncc2._evaluation.tally import Tally
from pyncc2._jobs.results import Outcome
from pyncc2._jobs.run import Run
from pyncc2._learners.protocol import Answer, Learner
from pyncc2._learners.registry import JNCC2
from pyncc2._table.table import Table

Answers = Mapping[str, Answer]


class Panel:
    """A run's classifiers, and the tally of their answers."""

    def __init__(self, learners: Sequence[Learner[Any]], n_classes: int) -> None:
        self.learners, self._n_classes = learners, n_classes
        self.tally = Tally()

    def observed(self, answers: Answers) -> Tally:
        """Return the tally of what needs no true class. Threads may call this together."""
        tally = Tally()
        for name, answer in answers.items():
            for key, counts in answer.remarks.items():
                tally.add((f"remarks of {name}", key), counts)
            if answer.sets is not None:
                size = np.count_nonzero(answer.sets, axis=1)
                tally.add(("set sizes", name), np.bincount(size, minlength=self._n_classes + 1))
        return tally

    def scored(self, answers: Answers, truth: Ints, experiment: Ints | None = None) -> Tally:
        """Return the tally of every metric that the answers allow. Threads may call this too."""
        tally = Tally()
        for learner in self.learners:
            has, reference = set[str](learner.gives), None
            if len(self.learners) > len(JNCC2):
                has.add("rivals")
            if learner.leans_on and "label" not in has:
                has.add("reference")
                reference = answers[learner.leans_on].label
            answer = answers[learner.name]
            rows = Scored(
                answer, truth, self._n_classes, experiment=experiment, reference=reference
            )
            score(tally, learner.name, rows, has)
        return tally

    def outcome(self, run: Run, notices: Sequence[str], training: Table | None) -> Outcome:
        """Summarise the tally."""
        figures, notices = {}, list(notices)
        for learner in self.learners:
            name = learner.name
            remarks = self.tally.summed(f"remarks of {name}")
            notices += learner.notices(remarks, run.schema, run.settings, training)
            if (name, "confusion") in self.tally.sums:
                figures[name] = figures_of(self.tally, name, run.repeats, run.experiments)
        sizes = self.tally.summed("set sizes")
        return Outcome(run, self.learners, tuple(notices), figures, sizes, {})
