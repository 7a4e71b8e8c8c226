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
from pyncc2._errors import DataError, OptionError, as_typed

_NAMES = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")
_SIGNALS = [getattr(signal, name) for name in _NAMES if hasattr(signal, name)]
_SECONDS_TO_RETRY = 0.05

_PIPE_CLOSED = 141


class Stopped(BaseException):
    """The run was asked to stop. ``status`` is what a shell reports for that signal."""

    def __init__(self, number: int) -> None:
        self.number, self.status = number, 128 + number


def listen() -> None:
    """Raise ``Stopped`` on each of the signals, but for those that nohup or a shell turned off."""
    # After an early end, joblib's tracker frees what the workers held. It needn't warn of that.
    filters = [os.environ.get("PYTHONWARNINGS"), "ignore:resource_tracker"]
    os.environ["PYTHONWARNINGS"] = ",".join(filter(None, filters))
    sys.unraisablehook = _raise_again
    for number in _SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _stop)


def deafen() -> None:
    """Ignore the signals from here on, so that the run can end in order."""
    for number in _SIGNALS:
        signal.signal(number, lambda number, frame: None)


def leave(status: int) -> NoReturn:
    """End the process at once, with any worker processes, ours or an estimator's."""
    if multiprocessing := sys.modules.get("multiprocessing"):
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # for the threads that watch the workers
        for worker in multiprocessing.active_children():
            worker.terminate()
    os._exit(status)


def _stop(number: int, frame: FrameType | None) -> None:
    deafen()  # a closing terminal sends two, and the second would cut the clearing up short
    threading.excepthook = lambda failure: None  # joblib's thread can trip over cancelled work
    raise Stopped(number)


def _raise_again(lost: "sys.UnraisableHookArgs") -> None:
    """Send a signal again if it came during a finalizer, from which Python can't raise."""
    if not isinstance(stop := lost.exc_value, Stopped):
        sys.__unraisablehook__(lost)
        return
    signal.signal(stop.number, _stop)
    threading.Timer(_SECONDS_TO_RETRY, signal.raise_signal, [stop.number]).start()


def main(arguments: Sequence[str]) -> int:
    """Run one command, and return its exit status."""
    from pyncc2._cli.dispatch import parse  # which loads NumPy, so ``run`` must come first

    options = Namespace()
    try:
        with console.metered():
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
        listen()
        try:
            status = main(sys.argv[1:])
        except SystemExit:  # after --help or --version
            status = 0
        console.flush()
        deafen()
    except Stopped as stop:
        leave(stop.status)
    except BrokenPipeError:
        leave(_PIPE_CLOSED)
    except OSError as error:
        with contextlib.suppress(OSError):
            console.error(f"{error.filename or 'standard output'}: {error.strerror}.")
        leave(1)
    gc.freeze()  # spares the exit a last collection
    sys.exit(status)
