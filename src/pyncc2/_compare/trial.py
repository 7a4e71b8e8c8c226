"""One data set under one condition: classifiers on shared folds, each judged against NBC."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from pyncc2._arrays import Floats
from pyncc2._compare.conditions import Alteration, Altered, Condition, conditions_of
from pyncc2._errors import DataError, Flag
from pyncc2._evaluation.across_data import ranks_of
from pyncc2._evaluation.bayesian_test import Verdict, correlated_t_test
from pyncc2._evaluation.metrics import METRICS, Metric
from pyncc2._evaluation.pooled import Aim, Pooled, Truth
from pyncc2._evaluation.scored import Scored
from pyncc2._evaluation.scoring import Figures
from pyncc2._evaluation.tally import Moments, Ratio, Tally
from pyncc2._induction.splits import Splits
from pyncc2._jobs.answers import Answers, Panel
from pyncc2._jobs.batches import Experiments
from pyncc2._jobs.out_of_fold import Runs
from pyncc2._jobs.parallel import Progress
from pyncc2._jobs.run import Run
from pyncc2._learners.answer import Answer
from pyncc2._learners.registry import JNCC2, NBC, NUMERICAL, learners_of
from pyncc2._learners.stack import Stack
from pyncc2._options.settings import Settings
from pyncc2._table.table import TypedTable

_BY_DEFAULT = tuple(name + ending for name in NUMERICAL for ending in ("", "+nn"))


class Standing(NamedTuple):
    """One classifier in one trial."""

    name: str
    rank: float
    """By the figure of --rank-by, from 1. Tied classifiers share their mean rank."""
    figures: Figures
    seconds: float
    versus_nbc: Verdict | None
    """On that figure. None for NBC itself, and for a classifier without it."""


class Trial(NamedTuple):
    """The classifiers, best first."""

    run: Run
    condition: Condition
    standings: list[Standing]
    notices: tuple[str, ...]
    failures: Mapping[str, str]
    """The message of each classifier that failed."""

    @property
    def features_used(self) -> float:
        """How many features NBC and NCC2 used in a mean training set."""
        return sum(self.run.used.values()) / self.run.experiments


def with_rivals(settings: Settings) -> Settings:
    """Name the rivals, if the user named none: the numerical classifiers, but not in a grid."""
    if settings.classifiers:
        return settings
    if conditions_of(settings) != [Condition()]:
        return settings._replace(classifiers=JNCC2)
    rivals = learners_of(Settings(classifiers=_BY_DEFAULT))
    if settings.has_stakes or "posteriors" in METRICS[settings.rank_by].needs:
        rivals = [learner for learner in rivals if "posteriors" in learner.gives]
    return settings._replace(classifiers=tuple(r.name for r in rivals if r.name not in JNCC2))


def trial_of(
    table: TypedTable,
    settings: Settings,
    condition: Condition,
    *,
    curves: bool = False,
    progress: Progress | None = None,
) -> Trial:
    """Cross-validate. A classifier without sets is scored as if each label were one.

    Times are processor seconds, and work that classifiers share counts for each of them.
    """
    experiments = Experiments(table, settings)
    study, metric = experiments.study, METRICS[settings.rank_by]
    learners = learners_of(study.settings)
    panel = Panel(learners, study.settings, table.schema, experiments.class_sizes, completed=True)
    judged = [learner.name for learner in learners if metric.needs <= panel.has(learner)]
    if not judged:
        raise DataError(
            f"{table.origin.path}: ",
            Flag("--rank-by", metric.key),
            " needs two classes. Name one to stand against the rest with ",
            Flag("--positive"),
            ".",
        )
    alteration = None if condition == Condition() else Alteration(study, table.schema, condition)

    def work(stack: Stack) -> tuple[Tally, Splits, Answers]:
        tally, answers = Tally(), {}
        for learner in learners:
            start = stack.seconds()
            answer = stack.shared(learner.held_out)
            tally.add((learner.name, "seconds"), stack.seconds() - start)
            if answer.sets is None:
                assert answer.label is not None
                answer = answer._replace(
                    sets=answer.label[:, None] == np.arange(len(panel.aim.cost))
                )
            answers[learner.name] = answer
        tally.merge(panel.scored(answers, stack.truth, stack.splits.scored.experiment))
        merits = {name: _merits(metric, answers[name], stack, panel.aim) for name in judged}
        weights = np.ones(1)
        if study.dealer.groups is not None:  # the figures pool the rows, so the leads must too
            rows = np.bincount(stack.splits.scored.experiment)
            weights = rows * settings.folds / len(study.sample.labels)
        for name, merit in merits.items():
            lead = (merit - merits[NBC]) * weights
            tally.append((name, "lead"), Ratio(np.nan_to_num(lead), np.isfinite(lead).astype(int)))
        return tally, stack.dealt if isinstance(stack, Altered) else stack.splits, answers

    runs = Runs(settings.folds)
    stack_of = None if alteration is None else alteration.stack
    for tally, splits, answers in experiments.over_folds(work, progress, stack_of):
        panel.tally.merge(tally)
        for whole in runs.add(splits, answers, scores=True):
            panel.add_run(whole.answers, whole.truth(study, panel.aim))
    run = experiments.run("compare")
    figures = panel.figures(run)
    if not curves:  # they hold every row's answers
        figures = {name: found._replace(curves=None) for name, found in figures.items()}
    standings = _standings(figures, panel.tally, run, is_altered=alteration is not None)
    return Trial(run, condition, standings, tuple(experiments.notices), panel.failures)


def merit_of(figures: Figures, settings: Settings) -> float:
    """Return the figure of --rank-by, with the sign by which more is better, or NaN."""
    metric = METRICS[settings.rank_by]
    estimate = figures.indicators.get(metric.key)
    if estimate is None or estimate.mean is None:
        return np.nan
    return -estimate.mean if metric.lower_is_better else estimate.mean


def _merits(metric: Metric, answer: Answer, stack: Stack, aim: Aim) -> Floats:
    """Return a metric in each fold, turned so that more is better."""
    truth, scored = stack.truth, stack.splits.scored
    if metric.by_fold:
        ratio = metric.by_fold(Scored(answer, truth, len(aim.cost), experiment=scored.experiment))
        values: Floats = ratio.total / ratio.rows
    else:
        assert metric.by_run is not None
        spans = map(scored.span, range(stack.splits.n_experiments))
        folds = (Pooled(answer.take(span), Truth(truth[span], aim)) for span in spans)
        values = np.array([metric.by_run(fold).value for fold in folds])
    return -values if metric.lower_is_better else values


def _standings(
    figures: Mapping[str, Figures], tally: Tally, run: Run, *, is_altered: bool
) -> list[Standing]:
    """Rank the classifiers. Those that lack the figure come last."""
    settings, standings = run.settings, []
    ranks = ranks_of(np.array([merit_of(found, settings) for found in figures.values()]))
    for name, rank in zip(figures, ranks.tolist(), strict=True):
        lead = tally.moments(name, "lead") if name != NBC and (name, "lead") in tally else Moments()
        if settings.folds == (run.groups or run.rows) and not is_altered:  # each run is the same
            lead = lead._replace(n=lead.n // settings.runs, squares=lead.squares / settings.runs)
        verdict = (
            correlated_t_test(lead, settings.folds, settings.rope / 100) if lead.n > 1 else None
        )
        seconds = float(tally.sums[name, "seconds"])
        standings.append(Standing(name, rank, figures[name], seconds, verdict))
    return sorted(standings, key=lambda standing: standing.rank)
