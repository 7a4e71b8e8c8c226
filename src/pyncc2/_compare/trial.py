"""One data set under one condition: classifiers on shared folds, each judged against NBC."""

import itertools
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from pyncc2._arrays import Floats
from pyncc2._compare.conditions import Alteration, Condition, conditions_of
from pyncc2._errors import DataError, Flag
from pyncc2._evaluation.bayesian_test import Verdict, correlated_t_test
from pyncc2._evaluation.metrics import METRICS, Metric
from pyncc2._evaluation.scored import Scored
from pyncc2._evaluation.scoring import Figures
from pyncc2._evaluation.truth import Truth
from pyncc2._jobs.batches import Experiments
from pyncc2._jobs.cross_validation import CrossValidation
from pyncc2._jobs.parallel import Progress
from pyncc2._jobs.run import Run
from pyncc2._learners.registry import JNCC2, NBC, NUMERICAL, learners_of
from pyncc2._options.settings import Settings
from pyncc2._table.table import TypedTable

_BY_DEFAULT = tuple(name + ending for name in NUMERICAL for ending in ("", "+nn"))


class Standing(NamedTuple):
    """One classifier in one trial."""

    name: str
    figures: Figures
    seconds: float
    folds: Floats | None
    """The figure of --rank-by in each fold of each run, or None for a classifier without it."""
    versus_nbc: Verdict | None
    """On that figure. None for NBC itself too."""
    rank: float = np.nan
    """By that figure, from 1. It is known once the data sets are put together in a contest."""


class Trial(NamedTuple):
    """The classifiers' standings. In a contest, the best is first."""

    run: Run
    condition: Condition
    standings: list[Standing]
    notices: tuple[str, ...]
    failures: Mapping[str, str]
    """The message of each classifier that failed."""
    ignoring_doubts: Sequence[str]
    """The user's classifiers whose sets take no account of the gaps in doubt."""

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
    """Cross-validate. A classifier without sets is scored as if each label were one."""
    experiments, metric = Experiments(table, settings), METRICS[settings.rank_by]
    is_altered = condition != Condition()  # each run then has its own rows and gaps
    distinct_runs = settings.runs if is_altered else experiments.run("compare").distinct_runs
    validation = CrossValidation(experiments, distinct_runs, to_rank=True)
    scorer, log = validation.scorer, validation.log
    judged = [name for name, card in scorer.cards.items() if metric.needs <= card.has]
    if not judged:
        raise DataError(
            f"{table.origin.path}: ",
            Flag("--rank-by", metric.key),
            " needs two classes. Name one to stand against the rest with ",
            Flag("--positive"),
            ".",
        )
    stack_of = Alteration(experiments.study, table.schema, condition).stack if is_altered else None

    by_run, fold_sizes = defaultdict(list), []
    for _, scored in validation.runs(progress, stack_of):
        fold_sizes.append(scored[NBC].truth.fold_sizes)
        for name in judged:
            by_run[name].append(_in_folds(metric, scored[name]))
    in_folds = {name: np.concatenate(runs) for name, runs in by_run.items()}

    run, standings = experiments.run("compare"), []
    weights = np.ones(1)
    if run.groups is not None:  # the figures pool the rows, so the leads must too
        weights = np.concatenate(fold_sizes) * settings.folds / run.rows
    for name in (learner.name for learner in log.survivors):
        figures, verdict = scorer.figures(name, pool=run.groups is not None), None
        if not curves:  # they hold every row's answers
            figures = figures._replace(curves=None)
        if name in judged and name != NBC:
            leads = (in_folds[name] - in_folds[NBC]) * weights
            verdict = _verdict(-leads if metric.lower_is_better else leads, settings, distinct_runs)
        seconds = validation.seconds[name]
        standings.append(Standing(name, figures, seconds, in_folds.get(name), verdict))
    return Trial(
        run=run,
        condition=condition,
        standings=standings,
        notices=tuple(dict.fromkeys([*experiments.notices, *log.warnings])),
        failures=log.failures,
        ignoring_doubts=[c.name for c in log.survivors if c.ignores_doubts(settings)],
    )


def merit_of(figures: Figures, settings: Settings) -> float:
    """Return the figure of --rank-by, with the sign by which more is better, or NaN."""
    metric = METRICS[settings.rank_by]
    estimate = figures.indicators.get(metric.key)
    if estimate is None or estimate.mean is None:
        return np.nan
    return -estimate.mean if metric.lower_is_better else estimate.mean


def _in_folds(metric: Metric, rows: Scored) -> Floats:
    """Return a metric in each fold of one run."""
    if metric.by_fold:
        ratio = metric.by_fold(rows)
        values: Floats = ratio.total / ratio.rows
        return values
    assert metric.by_run is not None
    ends = [0, *rows.truth.fold_sizes.cumsum()]
    spans = itertools.starmap(slice, itertools.pairwise(ends))
    folds = (Scored(rows.answer.take(s), Truth(rows.labels[s], rows.truth.problem)) for s in spans)
    return np.array([metric.by_run(fold).value for fold in folds])


def _verdict(leads: Floats, settings: Settings, distinct_runs: int) -> Verdict | None:
    """Judge a classifier's leads over NBC, in the folds where both have the figure."""
    leads, copies = leads[np.isfinite(leads)], settings.runs // distinct_runs
    if len(leads) // copies < 2:
        return None
    return correlated_t_test(leads, settings.folds, settings.rope / 100, copies)
