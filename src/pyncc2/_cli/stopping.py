"""Signals that ask a run to stop. They unwind it, so that its drafts and locks are removed."""

import os
import signal
import sys
import threading
from types import FrameType
from typing import NoReturn

_NAMES = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")
_SIGNALS = [getattr(signal, name) for name in _NAMES if hasattr(signal, name)]
_SECONDS_TO_CLEAR_UP = 3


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
    """Ignore the signals from here on, so that the run can end in order."""
    for number in _SIGNALS:
        signal.signal(number, lambda number, frame: None)


def leave(status: int) -> NoReturn:
    """End the process early, without waiting for its threads or writing what is buffered.

    Worker processes, ours or an estimator's, would outlive such an exit and leak their semaphores.
    If there may be any, Python gets a moment to end them in its ordinary way.
    """
    if "joblib" not in sys.modules:
        os._exit(status)
    deafen()
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    deadline = threading.Timer(_SECONDS_TO_CLEAR_UP, os._exit, [status])
    deadline.daemon = True
    deadline.start()
    sys.exit(status)


def _stop(number: int, frame: FrameType | None) -> None:
    deafen()  # a closing terminal sends two, and the second would cut the clearing up short
    raise Stopped(number)
