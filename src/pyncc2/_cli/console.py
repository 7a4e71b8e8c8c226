"""Standard output and standard error. Nothing that a file held can act on the terminal."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from typing import TextIO

from pyncc2._words import visible

_PROGRESS_AFTER_SECONDS = 0.7


def say(lines: Iterable[str]) -> None:
    """Print lines to standard output."""
    _write(sys.stdout, lines)


def remark(lines: Iterable[str]) -> None:
    """Print lines to standard error."""
    _write(sys.stderr, lines)


def notices(messages: Iterable[str]) -> None:
    """Print what the user should know, though the run goes on."""
    remark(f"note: {message}" for message in messages)


def error(message: str) -> None:
    """Print why the run stops."""
    remark([f"pyncc2: error: {message}"])


def flush() -> None:
    """Flush standard output, so that a closed pipe shows while it can still be handled."""
    if sys.stdout:
        sys.stdout.flush()


@contextlib.contextmanager
def progress(unit: str) -> Iterator[Callable[[int, int], None]]:
    """Yield a function that shows a bar on a terminal, once the work has proved to be long."""
    start, bar = time.monotonic(), None

    def step(done: int, total: int) -> None:
        nonlocal bar
        if bar is not None:
            bar.update(done - bar.n)
        elif (
            done < total
            and time.monotonic() - start > _PROGRESS_AFTER_SECONDS
            and sys.stderr.isatty()
        ):
            from tqdm import tqdm

            bar = tqdm(total=total, initial=done, unit=unit, leave=False)

    try:
        yield step
    finally:
        if bar is not None:
            bar.close()


def _write(stream: TextIO | None, lines: Iterable[str]) -> None:
    if stream:
        text = "".join(visible(line) + "\n" for line in lines)
        encoding = stream.encoding or "utf-8"
        stream.write(text.encode(encoding, "backslashreplace").decode(encoding))
