"""A trial is one data set under one condition. Many trials run in worker processes."""

import contextlib
import itertools
import os
import signal
import warnings
from collections import defaultdict
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from pyncc2._arrays import Floats
from pyncc2._commands.compare.conditions import Alteration, Condition, conditions_of
from pyncc2._data.table.table import TypedTable
from pyncc2._errors import DataError, Flag
from pyncc2._learning.classifiers.registry import JNCC2, NBC, NUMERICAL, learners_of
from pyncc2._learning.run_info import RunInfo
from pyncc2._options.settings import Settings
from pyncc2._parallel import Progress, thread_count
from pyncc2._validation.cross_validation import CrossValidation, FoldRunner
from pyncc2._validation.statistics.classifier_tests import Verdict, correlated_t_test
from pyncc2._validation.statistics.estimates import Figures
from pyncc2._validation.statistics.metrics import METRICS, Metric
from pyncc2._validation.statistics.scored import ScoredAnswers, Truth

_BY_DEFAULT = tuple(name + ending for name in NUMERICAL for ending in ("", "+nn"))
_PROCESSES_FROM = 8  # trials; fewer are done before workers would have started

Entry = tuple[TypedTable, Settings] | DataError
"""A data set with its declarations, or why it could not be read."""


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
    """By that figure, from 1. ``comparison_of`` fills it in."""


class Trial(NamedTuple):
    """The classifiers' standings. ``comparison_of`` puts the best first."""

    run: RunInfo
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


def merit_of(figures: Figures, settings: Settings) -> float:
    """Return the figure of --rank-by, with the sign by which more is better, or NaN."""
    metric = METRICS[settings.rank_by]
    estimate = figures.indicators.get(metric.key)
    if estimate is None or estimate.mean is None:
        return np.nan
    return -estimate.mean if metric.lower_is_better else estimate.mean


def finished_data_sets(
    entries: Iterable[Entry],
    count: int,
    settings: Settings,
    progress: Progress | None = None,
) -> Generator[tuple[int, list[Trial] | DataError], None, None]:
    """Yield the place and the trials of each of ``count`` data sets, as soon as it is finished.

    Only a few tables are held at a time. The trials go through joblib, so a caller's
    ``parallel_config`` can send them to Dask. Closing the generator ends the trials under way.
    """
    from concurrent.futures import BrokenExecutor

    from joblib import Parallel, delayed

    conditions, jobs = conditions_of(settings), settings.jobs
    total = count * len(conditions)
    workers = min(total, thread_count(jobs)) if total >= _PROCESSES_FROM else 1
    alone = total == 1  # then a page draws its curves, and progress counts its folds
    cores, steps = jobs if workers == 1 else 1, progress if alone else None
    parallel = Parallel(
        workers, return_as="generator_unordered", batch_size=1, initializer=_ignore_ctrl_c
    )
    if workers > 1 and os.name == "posix":
        _launch(parallel)
    trials = parallel(
        delayed(_attempt)((place, order), entry, condition, cores, alone, steps)
        for place, entry in enumerate(entries)
        for order, condition in enumerate(conditions)
    )
    begun: dict[int, dict[int, Trial | DataError]] = defaultdict(dict)
    try:
        for done, ((place, order), trial) in enumerate(trials, 1):
            begun[place][order] = trial
            if progress and not alone:
                progress(done, total)
            if len(begun[place]) == len(conditions):
                found = [trial for _, trial in sorted(begun.pop(place).items())]
                errors = [error for error in found if isinstance(error, DataError)]
                yield place, errors[0] if errors else [t for t in found if isinstance(t, Trial)]
    except BrokenExecutor:
        raise DataError(
            "a worker process died: it ran out of memory, or an estimator crashed. Try ",
            Flag("--jobs", 1),
            ", or leave that estimator out.",
        ) from None
    finally:
        with warnings.catch_warnings(action="ignore"):  # of the trials that this cancels
            trials.close()


def _attempt(
    key: tuple[int, int],
    entry: Entry,
    condition: Condition,
    jobs: int | None,
    curves: bool,
    progress: Progress | None,
) -> tuple[tuple[int, int], Trial | DataError]:
    """Run one trial. Trials end in any order, so the key goes back with the result."""
    if isinstance(entry, DataError):
        return key, entry
    table, settings = entry
    settings = _with_rivals(settings)._replace(jobs=jobs)
    try:
        return key, _trial(table, settings, condition, curves, progress)
    except DataError as error:
        return key, error.with_traceback(None)


def _with_rivals(settings: Settings) -> Settings:
    """Name the rivals, if the user named none: the numerical classifiers, but not in a grid."""
    if settings.classifiers:
        return settings
    if conditions_of(settings) != [Condition()]:
        return settings._replace(classifiers=JNCC2)
    rivals = learners_of(Settings(classifiers=_BY_DEFAULT))
    if settings.has_costs_or_prevalences or "posteriors" in METRICS[settings.rank_by].needs:
        rivals = [learner for learner in rivals if "posteriors" in learner.gives]
    return settings._replace(classifiers=tuple(r.name for r in rivals if r.name not in JNCC2))


def _trial(
    table: TypedTable,
    settings: Settings,
    condition: Condition,
    curves: bool,
    progress: Progress | None,
) -> Trial:
    """Cross-validate. A classifier without sets is scored as if each label were one."""
    runner, metric = FoldRunner(table, settings), METRICS[settings.rank_by]
    is_altered = condition != Condition()  # each run then has its own rows and gaps
    distinct_runs = settings.runs if is_altered else runner.run("compare").distinct_runs
    validation = CrossValidation(runner, distinct_runs, to_rank=True)
    scorer, log = validation.scorer, validation.log
    judged = [name for name, history in scorer.histories.items() if metric.needs <= history.has]
    if not judged:
        raise DataError(
            f"{table.origin.path}: ",
            Flag("--rank-by", metric.key),
            " needs two classes. Name one to stand against the rest with ",
            Flag("--positive"),
            ".",
        )
    stack_of = Alteration(runner.task, table.schema, condition).stack if is_altered else None

    by_run, fold_sizes = defaultdict(list), []
    for _, scored in validation.runs(progress, stack_of):
        fold_sizes.append(scored[NBC].truth.fold_sizes)
        for name in judged:
            by_run[name].append(_in_folds(metric, scored[name]))
    in_folds = {name: np.concatenate(runs) for name, runs in by_run.items()}

    run, standings = runner.run("compare"), []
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
        notices=tuple(dict.fromkeys([*runner.notices, *log.warnings])),
        failures=log.failures,
        ignoring_doubts=[c.name for c in log.survivors if c.ignores_doubts(settings)],
    )


def _in_folds(metric: Metric, rows: ScoredAnswers) -> Floats:
    """Return a metric in each fold of one run."""
    if metric.by_fold:
        ratio = metric.by_fold(rows)
        values: Floats = ratio.total / ratio.rows
        return values
    assert metric.by_run is not None
    ends = [0, *rows.truth.fold_sizes.cumsum()]
    spans = itertools.starmap(slice, itertools.pairwise(ends))
    folds = (
        ScoredAnswers(rows.answer.take(s), Truth(rows.labels[s], rows.truth.problem)) for s in spans
    )
    return np.array([metric.by_run(fold).value for fold in folds])


def _verdict(leads: Floats, settings: Settings, distinct_runs: int) -> Verdict | None:
    """Judge a classifier's leads over NBC, in the folds where both have the figure."""
    leads, copies = leads[np.isfinite(leads)], settings.runs // distinct_runs
    if len(leads) // copies < 2:
        return None
    return correlated_t_test(leads, settings.folds, settings.rope / 100, copies)


def _launch(parallel: Any) -> None:
    """Start joblib's processes so that a terminal's signals, which reach them too, do no harm.

    They inherit the signals that are held back here, and so are safe while they still start up.
    The processes that track resources come first, because starting one lets Ctrl-C through again.
    """
    from multiprocessing import resource_tracker

    from joblib import delayed

    with _signals_held():
        list(parallel([]))
    with _signals_held():
        resource_tracker.ensure_running()
    with _signals_held():
        list(parallel([delayed(int)()]))


@contextlib.contextmanager
def _signals_held() -> Iterator[None]:
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT, signal.SIGHUP])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _ignore_ctrl_c() -> None:
    """Leave it to the main process to end the workers, also on Windows and after a restart."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
