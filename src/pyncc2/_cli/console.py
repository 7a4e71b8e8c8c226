"""Standard output and standard error. Control characters from a file are spelt out."""

import contextlib
import errno
import io
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, TextIO

from pyncc2._words import visible

if TYPE_CHECKING:
    from pyncc2._cli.progress_bar import ProgressBar

_bar: "ProgressBar | None" = None


def buffer_streams() -> None:
    """Undo PYTHONUNBUFFERED, under which Python drops what a full disk doesn't take."""
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if isinstance(raw := getattr(stream, "buffer", None), io.RawIOBase):
            buffer = io.BufferedWriter(raw)
            text = io.TextIOWrapper(buffer, stream.encoding, stream.errors, line_buffering=True)
            setattr(sys, name, text)


def say(lines: Iterable[str]) -> None:
    """Print lines to standard output."""
    pour([_joined(lines)])


def pour(parts: Iterable[str]) -> None:
    """Print text to standard output without escaping it. Progress is not shown after this."""
    if _bar:
        _bar.end()  # a pager may have the terminal from here on
    for part in parts:
        _write(sys.stdout, part)
    flush()


def remark(lines: Iterable[str]) -> None:
    """Print lines to standard error."""
    text = _joined(lines)
    with _bar.erased() if _bar else contextlib.nullcontext():
        _write(sys.stderr, text)


def notices(messages: Iterable[str]) -> None:
    """Print what the user should know, though the run goes on. A minor notice is not printed."""
    from pyncc2._data.table.table import MinorNotice

    remark(f"note: {message}" for message in messages if not isinstance(message, MinorNotice))


def error(message: str) -> None:
    """Print why the run stops. Questions come on lines of their own."""
    remark(f"pyncc2: error: {message}".split("\n"))


def flush() -> None:
    """Flush standard output, so that a failure shows while it can still be handled."""
    if sys.stdout:
        with _closed_pipes():
            sys.stdout.flush()


@contextlib.contextmanager
def showing_progress() -> Iterator[None]:
    """Show progress during a command, if standard error is a terminal and tqdm is not off."""
    global _bar
    if sys.stderr and sys.stderr.isatty() and os.environ.get("TQDM_DISABLE", "0") in ("0", ""):
        from pyncc2._cli.progress_bar import ProgressBar

        _bar = ProgressBar()
    try:
        yield
    finally:
        if _bar:
            _bar.end()
        _bar = None


@contextlib.contextmanager
def progress(unit: str = "", *, doing: str = "") -> Iterator[Callable[[int, int], None]]:
    """Yield a function to tell the steps done and the steps in all. A ``unit`` shows the count."""
    with _bar.stage(doing, unit) if _bar else contextlib.nullcontext():
        yield step


def step(done: int, total: int) -> None:
    """Tell how far the innermost work has come."""
    if _bar:
        _bar.step(done, total)


def _joined(lines: Iterable[str]) -> str:
    return "".join(visible(line) + "\n" for line in lines)


def _write(stream: TextIO | None, text: str) -> None:
    if stream and text:
        encoding = stream.encoding or "utf-8"
        with _closed_pipes():
            stream.write(text.encode(encoding, "backslashreplace").decode(encoding))


@contextlib.contextmanager
def _closed_pipes() -> Iterator[None]:
    """Windows reports a closed pipe as an invalid argument."""
    try:
        yield
    except OSError as failure:
        if failure.errno == errno.EINVAL:
            raise BrokenPipeError from None
        raise
