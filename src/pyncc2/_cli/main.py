"""The entry point: start-up, signals, errors and the exit status."""

import contextlib
import gc
import os
import signal
import sys
import threading
from argparse import Namespace
from collections.abc import Sequence
from types import FrameType
from typing import NoReturn

from pyncc2._cli import console
from pyncc2._cli.dispatch import parse
from pyncc2._errors import DataError, OptionError, as_typed

_NAMES = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")
_SIGNALS = [getattr(signal, name) for name in _NAMES if hasattr(signal, name)]
_SECONDS_TO_RETRY = 0.05  # after a signal that came during a finalizer
_PIPE_CLOSED = 141  # the status that a shell reports for SIGPIPE


class _Stopped(BaseException):
    """The run was asked to stop. ``status`` is what a shell reports for that signal."""

    def __init__(self, number: int) -> None:
        self.number, self.status = number, 128 + number


def main(arguments: Sequence[str]) -> int:
    """Run one command, and return its exit status."""
    options = Namespace()
    try:
        with console.showing_progress():
            execute, options = parse(list(arguments))
            with console.progress(doing=options.command):
                return execute(options) or 0
    except OptionError as error:
        console.error(as_typed(error.args))
        return 2
    except DataError as error:
        console.error(as_typed(error.args))
        return 1
    except MemoryError:
        threads = "--jobs 1, " if "jobs" in options else ""
        console.error(f"out of memory. Try {threads}fewer rows, or --ignore for wide columns.")
        return 1


def run() -> NoReturn:
    """Run the command line's arguments, and exit."""
    # On small data start-up is most of the time. BLAS's own threads take long to start and we
    # don't use them, and collecting cycles among freshly imported modules finds nothing.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(100_000)
    console.buffer_streams()
    try:
        _raise_on_signals()
        try:
            status = main(sys.argv[1:])
        except SystemExit:  # after --help or --version
            status = 0
        console.flush()
        _ignore_signals()
    except _Stopped as stop:
        _exit_at_once(stop.status)
    except BrokenPipeError:
        _exit_at_once(_PIPE_CLOSED)
    except OSError as error:
        with contextlib.suppress(OSError):
            console.error(f"{error.filename or 'standard output'}: {error.strerror}.")
        _exit_at_once(1)
    gc.freeze()  # spares the exit a last collection
    sys.exit(status)


def _raise_on_signals() -> None:
    """Raise ``_Stopped`` on each of the signals, but for those that nohup or a shell turned off."""
    # After an early end, joblib's tracker frees what the workers held. It needn't warn of that.
    filters = [os.environ.get("PYTHONWARNINGS"), "ignore:resource_tracker"]
    os.environ["PYTHONWARNINGS"] = ",".join(filter(None, filters))
    sys.unraisablehook = _raise_again
    for number in _SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _stop)


def _ignore_signals() -> None:
    """Ignore the signals from here on, so that the run can end in order."""
    for number in _SIGNALS:
        signal.signal(number, lambda number, frame: None)


def _exit_at_once(status: int) -> NoReturn:
    """End the process at once, with any worker processes, ours or an estimator's."""
    if multiprocessing := sys.modules.get("multiprocessing"):
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # for the threads that watch the workers
        for worker in multiprocessing.active_children():
            worker.terminate()
    os._exit(status)


def _stop(number: int, frame: FrameType | None) -> None:
    _ignore_signals()  # a closing terminal sends two, and the second would interrupt the clean-up
    threading.excepthook = lambda failure: None  # joblib's thread can trip over cancelled work
    raise _Stopped(number)


def _raise_again(lost: "sys.UnraisableHookArgs") -> None:
    """Send a signal again if it came during a finalizer, from which Python can't raise."""
    if not isinstance(stop := lost.exc_value, _Stopped):
        sys.__unraisablehook__(lost)
        return
    signal.signal(stop.number, _stop)
    threading.Timer(_SECONDS_TO_RETRY, signal.raise_signal, [stop.number]).start()
