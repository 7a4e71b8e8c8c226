"""Keeping scikit-learn's warnings and prints off the console, while several threads call it."""

import contextlib
import sys
import threading
import warnings
from collections.abc import Iterator
from typing import Any


class _Hush:
    """A context manager that collects warnings, and that several threads can be in at once.

    All threads share Python's warning filters. So the first thread to enter sets them, and the last
    to leave restores them. If each did both by itself, the last to leave could restore another
    thread's filters, and so hide the caller's warnings for good.
    """

    def __init__(self) -> None:
        self._lock, self._inside = threading.Lock(), 0
        self._undo = contextlib.ExitStack()
        self._thread = threading.local()

    @contextlib.contextmanager
    def __call__(self, kind: type[Warning]) -> Iterator[list[Warning]]:
        """Yield a list that takes this thread's warnings of a kind. Prints go to standard error."""
        with self._lock:
            if not self._inside:
                self._start()
            self._inside += 1
        outer = getattr(self._thread, "listener", None)
        heard: list[Warning] = []
        self._thread.listener = kind, heard
        try:
            yield heard
        finally:
            self._thread.listener = outer
            with self._lock:
                self._inside -= 1
                if not self._inside:
                    self._undo.close()

    def _start(self) -> None:
        self._undo.enter_context(warnings.catch_warnings(action="always", category=UserWarning))
        warnings.simplefilter("always", RuntimeWarning)  # a failed fit gives this kind
        self._undo.enter_context(contextlib.redirect_stdout(sys.stderr))
        show = warnings.showwarning

        def take(message: Any, *details: Any, **more: Any) -> None:
            listener = getattr(self._thread, "listener", None)
            if listener and isinstance(message, listener[0]):
                listener[1].append(message)
            else:
                show(message, *details, **more)

        warnings.showwarning = take


hushed = _Hush()
