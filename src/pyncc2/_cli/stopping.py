"""Signals that ask a run to stop. They unwind it, so that its drafts and locks are removed."""

import contextlib
import os
import signal
from collections.abc import Iterator
from types import FrameType

_GRACE_SECONDS = 10
_NAMES = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")
_SIGNALS = [getattr(signal, name) for name in _NAMES if hasattr(signal, name)]


class Stopped(BaseException):
    """The run was asked to stop. ``status`` is what a shell reports for that signal."""

    def __init__(self, number: int) -> None:
        self.status = 128 + number


def listen() -> None:
    """Raise ``Stopped`` on each of the signals, but for those that nohup or a shell turned off."""
    for number in _SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _stop)


def deafen() -> None:
    """Let no signal break into the little that is left to do."""
    for number in _SIGNALS:
        signal.signal(number, lambda number, frame: None)


@contextlib.contextmanager
def finishing() -> Iterator[None]:
    """Give some last work a little time after a signal, so that what it prints is whole."""
    ours = [number for number in _SIGNALS if signal.getsignal(number) is _stop]
    for number in ours:
        signal.signal(number, _stop_soon)
    try:
        yield
    finally:
        for number in ours:
            signal.signal(number, _stop)


def _stop_soon(number: int, frame: FrameType | None) -> None:
    import threading

    timer = threading.Timer(_GRACE_SECONDS, os._exit, [Stopped(number).status])
    timer.daemon = True
    timer.start()


def _stop(number: int, frame: FrameType | None) -> None:
    deafen()  # a closing terminal sends two, and the second would cut the clearing up short
    raise Stopped(number)
