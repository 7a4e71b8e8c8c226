"""Running a study's trials, in worker processes if there are many."""

import contextlib
import os
import signal
import warnings
from collections import defaultdict
from collections.abc import Generator, Iterable, Iterator, Sequence
from typing import Any

from pyncc2._compare.conditions import Condition
from pyncc2._compare.trial import Trial, trial_of
from pyncc2._errors import DataError, Flag
from pyncc2._jobs.parallel import Progress, thread_count
from pyncc2._options.settings import Settings
from pyncc2._table.table import TypedTable

Entry = tuple[TypedTable, Settings] | DataError
"""A data set with its declarations, or why it could not be read."""

_PROCESSES_FROM = 8  # trials; fewer are done before workers would have started


def finished_data_sets(
    entries: Iterable[Entry],
    count: int,
    conditions: Sequence[Condition],
    jobs: int | None,
    progress: Progress | None = None,
) -> Generator[tuple[int, list[Trial] | DataError], None, None]:
    """Yield the place and the trials of each of ``count`` data sets, as soon as it is finished.

    Only a few tables are held at a time. The trials go through joblib, so a caller's
    ``parallel_config`` can send them to Dask. Closing the generator ends the trials under way.
    """
    from concurrent.futures import BrokenExecutor

    from joblib import Parallel, delayed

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
    finally:
        with warnings.catch_warnings(action="ignore"):  # of the trials that this cancels
            trials.close()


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
