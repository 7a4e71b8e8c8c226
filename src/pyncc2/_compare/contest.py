"""A whole study: a trial for each data set and condition, and the verdicts across data sets."""

import itertools
import signal
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from pyncc2._compare.conditions import Condition
from pyncc2._compare.trial import Trial, merit_of, trial_of
from pyncc2._errors import DataError, Flag
from pyncc2._evaluation.across_data import Friedman, friedman, ranks_of, signed_rank_tests
from pyncc2._evaluation.bayesian_test import Verdict
from pyncc2._evaluation.metrics import METRICS
from pyncc2._evaluation.tally import Estimate
from pyncc2._jobs.parallel import Progress, thread_count
from pyncc2._options.settings import Settings
from pyncc2._table.table import TypedTable

Entry = tuple[TypedTable, Settings] | DataError
"""A data set with its declarations, or why it could not be read."""

_PROCESSES_FROM = 8  # trials; fewer are done before workers would have started


class Overall(NamedTuple):
    """One classifier's means over the data sets."""

    name: str
    rank: float
    indicators: dict[str, Estimate]
    seconds: float


class Across(NamedTuple):
    """One condition on all the data sets. The tests need two data sets and two classifiers."""

    condition: Condition
    standings: list[Overall]
    """Best first."""
    tested: dict[str, float] = {}  # noqa: RUF012  Never changed.
    """The mean ranks among those classifiers that have the figure on every data set."""
    friedman: Friedman | None = None
    pairs: dict[tuple[str, str], Verdict] = {}  # noqa: RUF012
    """How the first of each pair fares against the second."""


class Contest(NamedTuple):
    """The finished data sets, each with a trial for each condition."""

    data_sets: Sequence[Sequence[Trial]]
    across: Sequence[Across]
    failures: Sequence[str]
    """Why data sets are absent."""

    @property
    def trials(self) -> list[Trial]:
        """All the trials, by data set and then by condition."""
        return [*itertools.chain.from_iterable(self.data_sets)]

    @property
    def failed_classifiers(self) -> list[str]:
        """What went wrong in the user's own classifiers, once for each data set."""
        found = {
            (t.run.schema.origin.path, name): message
            for t in self.trials
            for name, message in t.failures.items()
        }
        return [f"{path}: {message}" for (path, _), message in found.items()]

    @property
    def settings(self) -> Settings:
        """The options, which all the trials share but for their declarations."""
        return self.data_sets[0][0].run.settings


def finished_data_sets(
    entries: Iterable[Entry],
    count: int,
    conditions: Sequence[Condition],
    jobs: int | None,
    progress: Progress | None = None,
) -> Iterator[tuple[int, list[Trial] | DataError]]:
    """Yield the place and the trials of each of ``count`` data sets, as soon as it is finished.

    Only a few tables are held at a time. The trials go through joblib, so a caller's
    ``parallel_config`` can send them to Dask.
    """
    from concurrent.futures import BrokenExecutor

    from joblib import Parallel, delayed

    total = count * len(conditions)
    workers = min(total, thread_count(jobs)) if total >= _PROCESSES_FROM else 1
    alone = total == 1  # then a page draws its curves, and progress counts its folds
    cores, steps = jobs if workers == 1 else 1, progress if alone else None
    trials = Parallel(
        workers, return_as="generator_unordered", batch_size=1, initializer=_leave_signals
    )(
        delayed(_numbered)((place, order), entry, condition, cores, alone, steps)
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


def _numbered(place: tuple[int, int], *task: Any) -> tuple[tuple[int, int], Trial | DataError]:
    return place, _attempt(*task)


def _attempt(
    entry: Entry, condition: Condition, jobs: int | None, curves: bool, progress: Progress | None
) -> Trial | DataError:
    if isinstance(entry, DataError):
        return entry
    try:
        settings = entry[1]._replace(jobs=jobs)
        return trial_of(entry[0], settings, condition, curves=curves, progress=progress)
    except DataError as error:
        return error.with_traceback(None)


def _leave_signals() -> None:
    """Ctrl-C reaches the workers too. The main process ends them."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def contest_of(
    by_place: Mapping[int, Sequence[Trial]], failures: Sequence[str] = (), *, tests: bool = True
) -> Contest:
    """Sum up each condition over the data sets."""
    data_sets = [by_place[place] for place in sorted(by_place)]
    across = [_across(trials, tests) for trials in zip(*data_sets, strict=True)]
    return Contest(data_sets, across, failures)


def _across(trials: Sequence[Trial], tests: bool) -> Across:
    """A classifier that failed on a data set is left out, as its means would be of other sets."""
    settings = trials[0].run.settings
    by_name = [{standing.name: standing for standing in trial.standings} for trial in trials]
    names = [name for name in by_name[0] if all(name in standings for standings in by_name)]
    merits = np.array(
        [[merit_of(row[name].figures, settings) for name in names] for row in by_name]
    )
    overall = [
        Overall(
            name,
            rank,
            _means([row[name].figures.indicators for row in by_name]),
            float(np.mean([row[name].seconds for row in by_name])),
        )
        for name, rank in zip(names, ranks_of(merits).mean(axis=0).tolist(), strict=True)
    ]
    across = Across(trials[0].condition, sorted(overall, key=lambda standing: standing.rank))
    best_first = (names.index(standing.name) for standing in across.standings)
    complete = [place for place in best_first if np.isfinite(merits[:, place]).all()]
    if not tests or len(trials) < 2 or len(complete) < 2:
        return across
    ranks, pairs = ranks_of(merits[:, complete]), list(itertools.combinations(complete, 2))
    leads = np.array([merits[:, first] - merits[:, second] for first, second in pairs])
    verdicts = signed_rank_tests(leads, settings.rope / 100, settings.seed)
    return across._replace(
        tested={
            names[c]: rank for c, rank in zip(complete, ranks.mean(axis=0).tolist(), strict=True)
        },
        friedman=friedman(ranks),
        pairs={(names[a], names[b]): found for (a, b), found in zip(pairs, verdicts, strict=True)},
    )


def _means(indicators: Sequence[dict[str, Estimate]]) -> dict[str, Estimate]:
    """Average the figures that all the data sets have, and those of some rows where defined."""
    means = {}
    for key, metric in METRICS.items():
        found = [each[key] for each in indicators if key in each]
        values = [estimate.mean for estimate in found if estimate.mean is not None]
        if len(found if metric.of_a_subset else values) == len(indicators):
            rows = sum(estimate.rows for estimate in found)
            means[key] = Estimate(float(np.mean(values)) if values else None, None, rows)
    return means
