"""Several classifiers on shared folds, each judged against NBC."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from pyncc2._evaluation.bayesian_test import Verdict, correlated_t_test
from pyncc2._evaluation.metrics import METRICS
from pyncc2._evaluation.scored import Scored
from pyncc2._evaluation.scoring import Figures, figures_of, score
from pyncc2._evaluation.tally import Ratio, Tally
from pyncc2._jobs.batches import Experiments
from pyncc2._jobs.parallel import Progress
from pyncc2._jobs.run import Run
from pyncc2._learners.protocol import Answer, Learner
from pyncc2._learners.registry import NBC, NUMERICAL, learners_of
from pyncc2._learners.training import Stack
from pyncc2._options.settings import Settings
from pyncc2._table.table import Table

_BY_DEFAULT = tuple(name + ending for name in NUMERICAL for ending in ("", "+nn"))


class Standing(NamedTuple):
    """One classifier on one data set."""

    name: str
    rank: float
    """By accuracy, from 1. Tied classifiers share their mean rank."""
    figures: Figures
    seconds: float
    versus_nbc: Verdict | None
    """On accuracy. None for NBC itself."""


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
    """Name the classifiers to compare, if the user named none."""
    return settings._replace(classifiers=settings.classifiers or _BY_DEFAULT)


def compare(table: Table, settings: Settings, progress: Progress | None = None) -> Comparison:
    """Cross-validate the classifiers, each with a label and a set.

    Times are processor seconds, and work that classifiers share counts for each of them.
    """
    import scipy.special  # noqa: F401  Loaded now, so that no classifier is timed loading it.

    learners, n_classes = learners_of(settings), len(table.schema.classes)
    experiments = Experiments(table, settings)

    def work(stack: Stack) -> Tally:
        tally, ranked = Tally(), {}
        for learner in learners:
            start = stack.seconds()
            answer = stack.shared(learner.held_out)
            tally.add((learner.name, "seconds"), stack.seconds() - start)
            answer = Answer(*answer.completed(n_classes, stack.study.assumptions))
            rows = Scored(answer, stack.truth, n_classes, experiment=stack.splits.scored.experiment)
            score(tally, learner.name, rows, {*learner.gives, "label", "sets", "rivals"})
            own = ranked[learner.name] = METRICS["accuracy"].function(rows)
            tally.append((learner.name, "lead"), Ratio(own.total - ranked[NBC].total, own.rows))
        return tally

    tally = Tally()
    for batch in experiments.over_folds(work, progress):
        tally.merge(batch)
    run = experiments.run("compare")
    figures = {
        own.name: figures_of(tally, own.name, run.repeats, run.experiments) for own in learners
    }
    means = np.round([own.indicators["accuracy"].mean or 0 for own in figures.values()], 12)
    standings = []
    for mean, name in zip(means, figures, strict=True):
        verdict = correlated_t_test(
            tally.moments(name, "lead"), settings.folds, settings.rope / 100
        )
        standings.append(
            Standing(
                name=name,
                rank=float((means > mean).sum() + ((means == mean).sum() + 1) / 2),
                figures=figures[name],
                seconds=float(tally.sums[name, "seconds"]),
                versus_nbc=None if name == NBC else verdict,
            )
        )
    standings.sort(key=lambda standing: standing.rank)
    return Comparison(run, learners, standings, tuple(experiments.notices))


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
        if metric.is_main and len(values) == len(standings):
            means[key] = float(np.mean(values))
    rank = float(np.mean([standing.rank for standing in standings]))
    seconds = float(np.mean([standing.seconds for standing in standings]))
    return Overall(standings[0].name, rank, means, seconds)
