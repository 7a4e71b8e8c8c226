"""Signals that ask a run to stop. They unwind it, so that its drafts and locks are removed."""

import signal
from types import FrameType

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
    """Ignore the signals from here on, so that the run can end in order."""
    for number in _SIGNALS:
        signal.signal(number, lambda number, frame: None)


def _stop(number: int, frame: FrameType | None) -> None:
    deafen()  # a closing terminal sends two, and the second would cut the clearing up short
    raise Stopped(number)
