"""Several classifiers on shared folds, each judged against NBC."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from pyncc2._arrays import Floats
from pyncc2._errors import DataError
from pyncc2._evaluation.bayesian_test import Verdict, correlated_t_test
from pyncc2._evaluation.metrics import METRICS, Metric
from pyncc2._evaluation.pooled import Aim, Pooled, Truth
from pyncc2._evaluation.scored import Scored
from pyncc2._evaluation.scoring import Figures
from pyncc2._evaluation.tally import Ratio, Tally
from pyncc2._induction.splits import Splits
from pyncc2._jobs.answers import Answers, Panel
from pyncc2._jobs.batches import Experiments
from pyncc2._jobs.findings import unequal_folds
from pyncc2._jobs.out_of_fold import Runs
from pyncc2._jobs.parallel import Progress
from pyncc2._jobs.run import Run
from pyncc2._learners.answer import Answer
from pyncc2._learners.protocol import Learner
from pyncc2._learners.registry import JNCC2, NBC, NUMERICAL, learners_of
from pyncc2._learners.training import Stack
from pyncc2._options.settings import Settings
from pyncc2._table.table import Table

_BY_DEFAULT = tuple(name + ending for name in NUMERICAL for ending in ("", "+nn"))


class Standing(NamedTuple):
    """One classifier on one data set."""

    name: str
    rank: float
    """By the figure of --rank-by, from 1. Tied classifiers share their mean rank."""
    figures: Figures
    seconds: float
    versus_nbc: Verdict | None
    """On that figure. None for NBC itself, and for a classifier without it."""


class Comparison(NamedTuple):
    """One data set's classifiers, best first."""

    run: Run
    learners: Sequence[Learner[Any]]
    standings: list[Standing]
    notices: tuple[str, ...]


class Overall(NamedTuple):
    """One classifier's means over several data sets."""

    name: str
    rank: float
    means: dict[str, float]
    seconds: float


class Contest(NamedTuple):
    """The comparisons of all the data sets, and the messages of those that failed."""

    comparisons: Sequence[Comparison]
    overall: list[Overall]
    """Best first."""
    failures: Sequence[str]
    rope: float


def with_rivals(settings: Settings) -> Settings:
    """Name the classifiers to compare, if the user named none: all that can follow the options."""
    if settings.classifiers:
        return settings
    rivals = learners_of(Settings(classifiers=_BY_DEFAULT))[len(JNCC2) :]
    if settings.has_stakes or "posteriors" in METRICS[settings.rank_by].needs:
        rivals = [learner for learner in rivals if "posteriors" in learner.gives]
    return settings._replace(classifiers=tuple(learner.name for learner in rivals))


def compare(table: Table, settings: Settings, progress: Progress | None = None) -> Comparison:
    """Cross-validate the classifiers, each with a label and a set.

    Times are processor seconds, and work that classifiers share counts for each of them.
    """
    import scipy.special  # noqa: F401  Loaded now, so that no classifier is timed loading it.

    learners, experiments = learners_of(settings), Experiments(table, settings)
    study, metric = experiments.study, METRICS[settings.rank_by]
    panel = Panel(learners, study.settings, table.schema, experiments.class_sizes, completed=True)
    judged = [learner.name for learner in learners if metric.needs <= panel.has(learner)]
    if not judged:
        raise DataError(
            f"{table.origin.path}: --rank-by {metric.key} needs two classes. Name one to stand "
            "against the rest with --positive."
        )

    def work(stack: Stack) -> tuple[Tally, Splits, Answers]:
        tally, answers = Tally(), {}
        for learner in learners:
            start = stack.seconds()
            answer = stack.shared(learner.held_out)
            tally.add((learner.name, "seconds"), stack.seconds() - start)
            answers[learner.name] = Answer(
                *answer.completed(len(panel.aim.cost), study.assumptions)
            )
        tally.merge(panel.scored(answers, stack.truth, stack.splits.scored.experiment))
        merits = {name: _merits(metric, answers[name], stack, panel.aim) for name in judged}
        for name, own in merits.items():
            lead = own - merits[NBC]
            tally.append((name, "lead"), Ratio(np.nan_to_num(lead), np.isfinite(lead).astype(int)))
        return tally, stack.splits, answers

    runs = Runs(settings.folds)
    for tally, splits, answers in experiments.over_folds(work, progress):
        panel.tally.merge(tally)
        for whole in runs.add(splits, answers, scores=True):
            panel.add_run(whole.answers, whole.truth(study, panel.aim))
    run = experiments.run("compare")
    figures = panel.figures(run)
    notices = (*experiments.notices, *unequal_folds(run, learners, figures))
    return Comparison(run, learners, _standings(figures, panel.tally, settings), notices)


def _merits(metric: Metric, answer: Answer, stack: Stack, aim: Aim) -> Floats:
    """Return a metric in each fold, with the sign by which more is better."""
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


def _standings(figures: Mapping[str, Figures], tally: Tally, settings: Settings) -> list[Standing]:
    """Rank the classifiers. Those that lack the figure come last."""
    metric = METRICS[settings.rank_by]
    estimates = (own.indicators.get(metric.key) for own in figures.values())
    means = np.array([own.mean if own else None for own in estimates], float).round(12)
    means = np.nan_to_num(-means if metric.lower_is_better else means, nan=-np.inf)
    standings = []
    for mean, name in zip(means, figures, strict=True):
        verdict = None
        if name != NBC and (name, "lead") in tally and (lead := tally.moments(name, "lead")).n > 1:
            verdict = correlated_t_test(lead, settings.folds, settings.rope / 100)
        standings.append(
            Standing(
                name=name,
                rank=float((means > mean).sum() + ((means == mean).sum() + 1) / 2),
                figures=figures[name],
                seconds=float(tally.sums[name, "seconds"]),
                versus_nbc=verdict,
            )
        )
    return sorted(standings, key=lambda standing: standing.rank)


def contest_of(comparisons: Sequence[Comparison], failures: Sequence[str] = ()) -> Contest:
    """Give each classifier its means and its mean rank over the data sets."""
    own: dict[str, list[Standing]] = {}
    for comparison in comparisons:
        for standing in comparison.standings:
            own.setdefault(standing.name, []).append(standing)
    overall = sorted(map(_means, own.values()), key=lambda one: one.rank)
    return Contest(comparisons, overall, failures, comparisons[0].run.settings.rope / 100)


def _means(standings: Sequence[Standing]) -> Overall:
    means = {}
    for key, metric in METRICS.items():
        estimates = (standing.figures.indicators.get(key) for standing in standings)
        values = [own.mean for own in estimates if own and own.mean is not None]
        if metric.is_compared and len(values) == len(standings):
            means[key] = float(np.mean(values))
    rank = float(np.mean([standing.rank for standing in standings]))
    seconds = float(np.mean([standing.seconds for standing in standings]))
    return Overall(standings[0].name, rank, means, seconds)
