"""Running the experiments of a cross-validation in batches, on several threads where that pays."""

import os
from collections.abc import Callable, Iterator

from pyncc2._arrays import blocks
from pyncc2._errors import DataError
from pyncc2._evaluation.indicators import Tally
from pyncc2._induction.folds import stratified_folds
from pyncc2._induction.splits import Splits
from pyncc2._jobs.settings import Progress, Settings
from pyncc2._models.sample import Sample
from pyncc2._words import plural

_BATCH_CELLS = 4_000_000
_BINS = 16  # a generous guess for a numeric feature, used only to size batches
_THREADS_FROM_CELLS = 20_000  # below this, threads only wait for each other
_ALL_THREADS_CELLS = 100_000_000
_DEFAULT_MOST_JOBS = 8


def over_folds(
    sample: Sample,
    path: str,
    settings: Settings,
    work: Callable[[Splits], Tally],
    progress: Progress | None,
) -> Tally:
    """Run ``work`` on every batch of folds. The batches don't depend on the number of jobs."""
    n_rows = len(sample.labels)
    if n_rows < settings.folds:
        remedy = f"Pass --folds {n_rows} or fewer." if n_rows > 1 else "Add more rows."
        raise DataError(
            f"{path}: {plural(n_rows, 'row')} with a class can't fill {settings.folds} folds. "
            + remedy
        )
    folds = stratified_folds(sample.labels, settings.runs, settings.folds, settings.seed)
    data_cells = n_rows * (len(sample.columns) + sample.n_classes)
    model_cells = sample.n_classes * sum(_BINS if size is None else size for size in sample.sizes)
    cells = data_cells + 8 * model_cells
    size = _BATCH_CELLS // cells
    jobs = 1
    if data_cells >= _THREADS_FROM_CELLS:
        jobs = settings.jobs or min(
            _cores(), _DEFAULT_MOST_JOBS, max(2, _ALL_THREADS_CELLS // cells)
        )
    slow = settings.caution or settings.select_features or settings.classifiers
    if slow or data_cells >= _THREADS_FROM_CELLS:
        size = min(size, 10, -(-len(folds) // 4))
    batches = list(blocks(len(folds), 1, size))

    total = Tally()
    tallies = _in_order(lambda part: work(Splits.holding_out(folds[part])), batches, jobs)
    for part, tally in zip(batches, tallies, strict=True):
        total.merge(tally)
        if progress:
            progress(part.stop, len(folds))
    return total


def _in_order(work: Callable[[slice], Tally], batches: list[slice], jobs: int) -> Iterator[Tally]:
    if jobs == 1:
        yield from map(work, batches)
        return

    from concurrent.futures import ThreadPoolExecutor

    pool = ThreadPoolExecutor(jobs)
    try:
        yield from pool.map(work, batches)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
