"""Summing up a run's answers and scores as the result of cv, test or predict."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from pyncc2._arrays import Ints, Values, set_sizes
from pyncc2._data.table.table import Schema, TypedTable
from pyncc2._learning.classifiers.answer import Answer, Reliance
from pyncc2._learning.classifiers.base import Learner
from pyncc2._learning.preparation import warned
from pyncc2._learning.run_info import RunInfo
from pyncc2._validation.answer_table import AnswerTable
from pyncc2._validation.findings import with_findings
from pyncc2._validation.result import FeatureUse, RunResult, Unlabelled
from pyncc2._validation.scorer import Scorer, leader_of
from pyncc2._validation.statistics.estimates import baseline_of
from pyncc2._validation.statistics.scored import DecisionProblem

_FEATURES_NAMED = 3  # as those that the leader leans on most


class AnswerLog:
    """The remarks, set sizes, failures and warnings of a run's classifiers, each by name."""

    def __init__(self, learners: Sequence[Learner[Any]]) -> None:
        self._learners = learners
        self.remarks: dict[str, dict[str, Values]] = defaultdict(dict)
        self.set_sizes: dict[str, Ints] = {}
        """How many answers have each number of classes."""
        self._failures: dict[str, str] = {}
        self._warnings: dict[str, dict[str, None]] = defaultdict(dict)

    def add(self, answers: Mapping[str, Answer]) -> None:
        """Take in the answers for one more batch."""
        for name, answer in answers.items():
            for key, counts in answer.remarks.items():
                self.remarks[name][key] = self.remarks[name].get(key, 0) + counts
            if answer.sets is not None:
                sizes = np.bincount(set_sizes(answer.sets), minlength=answer.sets.shape[1] + 1)
                self.set_sizes[name] = self.set_sizes.get(name, 0) + sizes
            if answer.failure:
                self._failures.setdefault(name, answer.failure)
            self._warnings[name] |= dict.fromkeys(answer.warnings)

    @property
    def failures(self) -> dict[str, str]:
        """The first message of each classifier that failed, and not of those that lean on it."""
        originals = (learner.name for learner in self._learners if not learner.leans_on)
        return {name: self._failures[name] for name in originals if name in self._failures}

    @property
    def survivors(self) -> list[Learner[Any]]:
        """The classifiers that never failed, and lean on none that did."""
        failed = self.failures
        return [c for c in self._learners if c.name not in failed and c.leans_on not in failed]

    @property
    def warnings(self) -> list[str]:
        """The notices of what the user's estimators warned of."""
        return [text for c in self.survivors for text in warned(c.name, [*self._warnings[c.name]])]


def result_of(
    run: RunInfo,
    log: AnswerLog,
    problem: DecisionProblem,
    notices: Sequence[str],
    training: TypedTable | None,
) -> RunResult:
    """Sum up what needs no true class, as if the classifiers that failed had not been named."""
    named = tuple(name for name in run.settings.classifiers if name not in log.failures)
    run = run._replace(settings=run.settings._replace(classifiers=named))
    leader = leader_of(log.survivors, run.settings)
    learners = sorted(log.survivors, key=lambda learner: learner is not leader)
    notices = [*notices, *log.warnings]
    for learner in log.survivors:
        notices += learner.notices(log.remarks[learner.name], run.schema, run.settings, training)
    unlabelled = len(training.lines) - run.rows if training and not run.is_cross_validation else 0
    return RunResult(
        run=run,
        learners=learners,
        notices=tuple(dict.fromkeys(notices)),
        set_sizes={c.name: log.set_sizes[c.name] for c in learners if c.name in log.set_sizes},
        threshold=None if problem.positive is None else problem.odds / (1 + problem.odds),
        failures=log.failures,
        reliance=_feature_use(leader, log, run.schema),
        unlabelled_training=unlabelled,
    )


def with_figures(result: RunResult, scorer: Scorer, unlabelled: AnswerTable | None) -> RunResult:
    """Add the figures and the findings. ``unlabelled`` has the answers for rows without a class."""
    run, names = result.run, [learner.name for learner in result.learners]
    figures = {name: scorer.figures(name, pool=run.groups is not None) for name in names}
    truth = scorer.first_runs[0][result.leader.name].truth
    remarks = [text for score in scorer.scores for text in score.remarks(run.positive or "")]
    differences = scorer.differences(result.leader).items()
    result = result._replace(
        notices=(*result.notices, *remarks),
        figures=figures,
        baseline=baseline_of(truth, np.array(run.class_sizes)),
        scores=tuple(map(scorer.score_figures, scorer.scores)),
        differences={name: found for name, found in differences if name not in result.failures},
        subgroups=scorer.subgroup_figures(names),
    )
    if unlabelled is not None:
        with_label = (c.name for c in scorer.learners if "label" in c.gives and c.name in figures)
        accuracy = {name: figures[name].indicators["accuracy"].pooled or 0.0 for name in with_label}
        ranges = Unlabelled.of(unlabelled.n_rows, truth.class_sizes.tolist(), accuracy)
        result = result._replace(unlabelled=ranges)
    return with_findings(result, scorer.first_runs[0], unlabelled.answers if unlabelled else {})


def _feature_use(learner: Learner[Any], log: AnswerLog, schema: Schema) -> FeatureUse | None:
    if (reliance := Reliance.of(log.remarks[learner.leans_on or learner.name])) is None:
        return None
    ranked = reliance.ranked()[:_FEATURES_NAMED]
    most = tuple((schema.features[j].name, float(reliance.shares[j])) for j in ranked)
    return FeatureUse(reliance.features_used, len(schema.features), most)
