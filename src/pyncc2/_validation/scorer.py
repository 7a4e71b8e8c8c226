"""Scoring all a run's classifiers and existing scores, for cv, test and compare."""

from collections import defaultdict
from collections.abc import Mapping, Sequence, Set
from typing import Any

import numpy as np

from pyncc2._arrays import Ints
from pyncc2._data.table.table import Schema, TypedTable
from pyncc2._learning.classifiers.answer import Answer
from pyncc2._learning.classifiers.base import Learner
from pyncc2._learning.classifiers.registry import JNCC2, NBC
from pyncc2._learning.maths.decision import sets_of_one
from pyncc2._learning.preparation import assumptions_of, positive_class
from pyncc2._options.settings import Settings
from pyncc2._validation.result import GroupFigures, Indicators, ScoreFigures
from pyncc2._validation.scores_and_subgroups import ExistingScore, Subgroups, score_of
from pyncc2._validation.statistics.curves import Curves
from pyncc2._validation.statistics.diagnostic import DIFFERENCES
from pyncc2._validation.statistics.estimates import (
    Figures,
    Intervals,
    ScoreHistory,
    intervals_of,
    metrics_of_a_run,
    run_means,
)
from pyncc2._validation.statistics.intervals import FEWEST_ROWS, Interval
from pyncc2._validation.statistics.metrics import AUCS
from pyncc2._validation.statistics.scored import DecisionProblem, ScoredAnswers, Truth
from pyncc2._validation.statistics.sites import pooled_auc_difference

# Curves pool the first runs, whose answers must stay in memory until a page is drawn.
_MOST_RUNS_DRAWN = 10
_MOST_ROWS_DRAWN = 200_000
_OF_A_RISK = {"posteriors", "positive"}  # what curves and paired differences need


class Scorer:
    """Scores the answers of one run after another, and summarises them at the end.

    ``distinct_runs`` counts the runs of a cross-validation that differ, and is 0 for a test.
    ``to_rank`` is for ``compare``: every classifier is then scored on sets too, with its label as
    a set of one if it has no sets. With ``by_site`` each fold is a site, and their AUCs are pooled.
    """

    def __init__(
        self,
        learners: Sequence[Learner[Any]],
        settings: Settings,
        problem: DecisionProblem,
        distinct_runs: int = 0,
        *,
        to_rank: bool = False,
        by_site: bool = False,
    ) -> None:
        self.learners, self.problem, self.leader = learners, problem, leader_of(learners, settings)
        self._distinct_runs, self._to_rank, self._by_site = distinct_runs, to_rank, by_site
        self.histories = {c.name: ScoreHistory(self._has(c, settings)) for c in learners}
        self.first_runs: list[dict[str, ScoredAnswers]] = []
        self.scores: list[ExistingScore] = []
        self.subgroups: dict[str, Subgroups] = {}
        """By column."""
        self._of_scores: dict[str, list[Intervals]] = defaultdict(list)
        self._differences: list[dict[str, Intervals]] = []

    @property
    def needs_scores(self) -> bool:
        """Whether the runs after the first need their log scores."""
        return "detail" in self.histories[self.leader.name].has

    def add_columns(self, table: TypedTable, rows: Ints, truth: Truth) -> None:
        """Take a table's --score and --by columns, given the ``rows`` that are scored."""
        self.scores = [score_of(column, rows, truth, table.origin.path) for column in table.scores]
        for column in table.subgroups:
            self.subgroups[column.attribute.name] = Subgroups(column, rows)

    def add_run(self, answers: Mapping[str, Answer], truth: Truth) -> dict[str, ScoredAnswers]:
        """Score one run. Return each classifier's and each score's answers beside the truth."""
        scored = {}
        for learner in self.learners:
            answer = answers[learner.name]
            if self._to_rank and answer.sets is None:
                assert answer.label is not None
                answer = answer._replace(sets=sets_of_one(answer.label, len(truth.class_sizes)))
            reference = answers[learner.leans_on].label if learner.leans_on else None
            scored[learner.name] = ScoredAnswers(answer, truth, reference)
            self.histories[learner.name].add_run(scored[learner.name])
        for score in self.scores:
            rows = scored[score.name] = score.scored(truth)
            metrics = score.metrics(rows.n_classes, by_site=self._by_site)
            self._of_scores[score.name].append(intervals_of(rows, metrics))
        if not self._to_rank:
            self._differences.append(self._differences_in(scored, self.leader))
        for subgroups in self.subgroups.values():
            for name, places, part in subgroups.parts(truth):
                subgroups.add_run(name, part, self._in_subgroup(answers, places, part))
        most = min(_MOST_RUNS_DRAWN, _MOST_ROWS_DRAWN // len(truth.labels))
        has_curves = self.problem.positive is not None
        if not self.first_runs or (has_curves and len(self.first_runs) < most):
            self.first_runs.append(scored)
        return scored

    def figures(self, name: str, *, pool: bool) -> Figures:
        """Summarise one classifier. With ``pool`` each row counts the same, and not each fold."""
        figures = self.histories[name].figures(self._distinct_runs, pool=pool)
        if self.histories[name].has >= _OF_A_RISK:
            return figures._replace(curves=self._curves(name, self._distinct_runs))
        return figures

    def score_figures(self, score: ExistingScore) -> ScoreFigures:
        """Summarise an existing score. It was not learnt from the rows, so nothing is widened."""
        return ScoreFigures(
            name=score.name,
            column=score.column,
            rows=score.rows,
            is_probability=score.is_probability,
            is_reversed=score.is_reversed,
            indicators=run_means(self._of_scores[score.name], 0),
            curves=self._curves(score.name, 0),
        )

    def differences(self, leader: Learner[Any]) -> dict[str, Indicators]:
        """Return, by rival or score, a leader's figures less the rival's."""
        runs = self._differences
        if leader is not self.leader:  # the first leader failed, and only these runs were kept
            runs = [self._differences_in(scored, leader) for scored in self.first_runs]
        return {
            name: run_means([run[name] for run in runs], self._distinct_runs, of_differences=True)
            for name in runs[0]
        }

    def subgroup_figures(self, names: Sequence[str]) -> dict[str, tuple[GroupFigures, ...]]:
        """Return, by column, each subgroup's figures for some classifiers and for the scores."""
        runs = dict.fromkeys(names, self._distinct_runs) | {s.name: 0 for s in self.scores}
        return {column: tuple(parts.figures(runs)) for column, parts in self.subgroups.items()}

    def _has(self, learner: Learner[Any], settings: Settings) -> Set[str]:
        """Return all that a metric can count on for one classifier, as ``Metric.needs`` says."""
        has = {"sets"} if self._to_rank else set()
        if self._to_rank or len(self.learners) > len(JNCC2):
            has |= {"rivals", "detail"}
        if self.problem.positive is not None:
            has |= {"positive", "detail", "costs"}
        if self._by_site:
            has.add("sites")
        if settings.has_costs:
            has.add("costs")
        if learner.repeats_a_label:
            return has if self._to_rank else has | learner.gives  # that label is ranked already
        if learner.leans_on:
            has.add("reference")
        # Without --gamma, NCC2's sets speak for NBC, as in JNCC2.
        is_left_to_ncc2 = learner.name == NBC and settings.gamma is None
        if settings.doubts_gaps and learner.has_own_posteriors and not is_left_to_ncc2:
            has.add("ranges")
        return has | learner.gives

    def _in_subgroup(
        self, answers: Mapping[str, Answer], places: Ints, truth: Truth
    ) -> dict[str, Intervals]:
        found: dict[str, Intervals] = {}
        for score in self.scores:
            metrics = score.metrics(len(truth.class_sizes))
            if len(score.places(truth)):
                found[score.name] = intervals_of(score.scored(truth), metrics, FEWEST_ROWS)
            else:  # no row of this subgroup has the score
                found[score.name] = {metric.key: Interval() for metric in metrics}
        for name, history in self.histories.items():
            rows = ScoredAnswers(answers[name].take(places), truth)
            found[name] = intervals_of(rows, metrics_of_a_run(history.has - {"sites"}), FEWEST_ROWS)
        return found

    def _differences_in(
        self, scored: Mapping[str, ScoredAnswers], leader: Learner[Any]
    ) -> dict[str, Intervals]:
        if not self.histories[leader.name].has >= _OF_A_RISK:
            return {}
        ours, found = scored[leader.name], dict[str, Intervals]()
        ways = DIFFERENCES | ({"pooled_auc": pooled_auc_difference} if self._by_site else {})
        for rival in self.learners:
            if rival.has_own_posteriors and rival is not leader:
                theirs = scored[rival.name]
                found[rival.name] = {key: of(ours, theirs) for key, of in ways.items()}
        for score in self.scores:  # in the rows that have the score
            theirs = scored[score.name]
            part = ScoredAnswers(ours.answer.take(score.places(ours.truth)), theirs.truth)
            keys = (key for key in ways if score.is_probability or key in AUCS)
            found[score.name] = {key: ways[key](part, theirs) for key in keys}
        return found

    def _curves(self, name: str, distinct_runs: int) -> Curves | None:
        runs = [scored[name] for scored in self.first_runs]
        positive = runs[0].truth.is_positive
        has_both_sides = positive.any() and not positive.all()
        return Curves(runs, distinct_runs) if has_both_sides else None


def leader_of(learners: Sequence[Learner[Any]], settings: Settings) -> Learner[Any]:
    """Return the classifier that the reports are about."""
    return next((learner for learner in learners if learner.name == settings.leader), learners[0])


def problem_of(settings: Settings, schema: Schema, class_sizes: Ints) -> DecisionProblem:
    """Return what the answers are judged by, given the training rows of each class."""
    costs = assumptions_of(settings, schema).costs(class_sizes[None])
    positive = positive_class(settings.positive, schema, class_sizes)
    place = None if positive is None or len(class_sizes) < 2 else schema.classes.index(positive)
    return DecisionProblem(
        cost=np.ones(len(class_sizes)) if costs is None else np.exp(costs.log_cost),
        positive=place,
        prevalence=None if costs is None or costs.prevalence is None else costs.prevalence[0],
    )
