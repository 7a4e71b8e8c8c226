"""The entry point: start-up, errors and the exit status."""

import contextlib
import gc
import os
import sys
from argparse import Namespace
from collections.abc import Sequence
from typing import NoReturn

from pyncc2._cli import console, stopping
from pyncc2._cli.dispatch import parse
from pyncc2._errors import DataError, OptionError, as_typed

_PIPE_CLOSED = 141


def main(arguments: Sequence[str]) -> int:
    """Run one command, and return its exit status."""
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
        stopping.listen()
        try:
            status = main(sys.argv[1:])
        except SystemExit:  # after --help or --version
            status = 0
        console.flush()
        stopping.deafen()
    except stopping.Stopped as stop:
        stopping.leave(stop.status)
    except BrokenPipeError:
        stopping.leave(_PIPE_CLOSED)
    except OSError as error:
        with contextlib.suppress(OSError):
            console.error(f"{error.filename or 'standard output'}: {error.strerror}.")
        stopping.leave(1)
    gc.freeze()  # spares the exit a last collection
    sys.exit(status)
