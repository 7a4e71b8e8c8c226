"""Work on several threads, with results in order and a report of progress."""

import collections
import os
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

Progress = Callable[[int, int], None]
"""A function that is called with the steps done and the steps in all."""

_DEFAULT_MOST_JOBS = 8  # threads or processes, unless --jobs asks for more
_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


def thread_count(jobs: int | None, affordable: int = _DEFAULT_MOST_JOBS) -> int:
    """Return the threads for --jobs: never more than the cores, by default ``affordable``."""
    has_affinity = hasattr(os, "sched_getaffinity")
    cores = len(os.sched_getaffinity(0)) if has_affinity else os.cpu_count() or 1
    return min(cores, jobs or min(affordable, _DEFAULT_MOST_JOBS))


def in_order(
    work: Callable[[_Item], _Result], items: Iterable[_Item], threads: int
) -> Iterator[_Result]:
    """Yield each item's result. Only a few items are taken ahead, so memory stays flat."""
    if threads == 1:
        yield from map(work, items)
        return

    from concurrent.futures import Future, ThreadPoolExecutor

    pool = ThreadPoolExecutor(threads)
    pending: collections.deque[Future[_Result]] = collections.deque()
    try:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
