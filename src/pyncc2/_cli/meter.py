"""The line that shows on a terminal what a long run is doing, drawn by tqdm."""

import contextlib
import shutil
import threading
import time
from collections.abc import Iterator
from typing import NoReturn

from tqdm import tqdm

from pyncc2._words import visible

_FIRST_AFTER_SECONDS = 0.7
_SECONDS_BETWEEN = 0.2
_CLOCK = "{desc} [{elapsed}]"


class Meter:
    """Shows the innermost stage. A thread redraws it, so that its clock runs in a silent step."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        tqdm.set_lock(self._lock)  # its default starts a helper process on some systems
        self._bars: list[tqdm[NoReturn]] = []
        self._shown_from = time.monotonic() + _FIRST_AFTER_SECONDS
        self._ended = threading.Event()
        threading.Thread(target=self._keep_drawing, daemon=True).start()

    @contextlib.contextmanager
    def stage(self, doing: str, unit: str) -> Iterator[None]:
        """Show a part of the work. With no text for ``doing``, it keeps the outer stage's."""
        with self.erased():
            bar = tqdm(
                desc=visible(doing) or self._bars[-1].desc,
                disable=False,  # whatever the TQDM_ variables say, as for the next two
                ascii=None,
                gui=False,
                unit=unit,
                bar_format=_CLOCK,
                delay=max(_SECONDS_BETWEEN, self._shown_from - time.monotonic()),
                miniters=0,
                smoothing=0,
                position=0,
                leave=False,
                ncols=shutil.get_terminal_size().columns - 1,
                nrows=2,  # some terminals report no size, and tqdm would then hide the line
            )
            self._bars.append(bar)
        try:
            yield
        finally:
            with self._lock:
                self._bars = [other for other in self._bars if other is not bar]
                bar.close()

    def step(self, done: int, total: int) -> None:
        """Note how far the innermost stage has come."""
        bar = self._bars[-1]
        count = " {n}/{total} {unit}s" if bar.unit else ""
        bar.n, bar.total = done, total
        share = "{desc} {percentage:2.0f}% |{bar:10}|" + count + " [{elapsed}, {remaining} left]"
        bar.bar_format = share if 0 < done < total else _CLOCK

    @contextlib.contextmanager
    def erased(self) -> Iterator[None]:
        """Clear the line, and keep it clear while something else is printed."""
        with self._lock:
            if self._bars and not self._ended.is_set() and time.monotonic() > self._shown_from:
                self._bars[-1].clear()
            yield

    def end(self) -> None:
        """Clear the line for good."""
        with self.erased():
            self._ended.set()
            for bar in self._bars:
                bar.close()

    def _keep_drawing(self) -> None:
        while not self._ended.wait(_SECONDS_BETWEEN):
            with self._lock:
                if self._bars:
                    self._bars[-1].update(0)
