"""The line that shows on a terminal what a long run is doing.

A thread draws it, so that its clock runs through a step that reports nothing. It imports
nothing on the way: beside busy work an import can take seconds.
"""

import contextlib
import os
import threading
import time
from dataclasses import dataclass, field
from typing import TextIO

from pyncc2._words import visible

_FIRST_AFTER_SECONDS = 0.7
_SECONDS_BETWEEN = 0.2
_USUAL_COLUMNS = 80
_BAR = 10


@dataclass
class Stage:
    """A part of the work, and how far it has come."""

    doing: str
    unit: str = ""
    done: int = 0
    total: int = 0
    """0 while it is unknown."""
    start: float = field(default_factory=time.monotonic)

    def step(self, done: int, total: int) -> None:
        """Take note of the steps done, and the steps in all."""
        self.done, self.total = done, total

    def line(self, columns: int) -> str:
        """Return a bar, or only a clock while the share done is unknown.

        >>> Stage("cv", "fold", 25, 100, start=time.monotonic() - 30.1).line(80)
        'cv 25% |##        | 25/100 folds [00:30, 01:30 left]'
        """
        doing = visible(self.doing).encode("ascii", "replace").decode()  # one column a character
        done, total, elapsed = self.done, self.total, time.monotonic() - self.start
        if not 0 < done < total:
            return f"{doing[: columns // 2]} [{_clock(elapsed)}]"[:columns]
        count = f" {done}/{total} {self.unit}s" if self.unit else ""
        times = f"[{_clock(elapsed)}, {_clock(elapsed * (total - done) / done)} left]"
        bar = ("#" * (_BAR * done // total)).ljust(_BAR)
        return f"{doing[: columns // 2]} {100 * done // total:2}% |{bar}|{count} {times}"[:columns]


class Meter:
    """Draws the innermost of ``stages`` from when the run has proved to be long."""

    def __init__(self, terminal: TextIO, stage: Stage) -> None:
        self.stages, self._terminal = [stage], terminal
        self.pen = threading.Lock()
        """Whoever writes to the terminal holds this."""
        self._ended, self._drawn = threading.Event(), 0
        threading.Thread(target=self._keep_drawing, daemon=True).start()

    def erase(self) -> None:
        """Clear the line. The caller holds the pen."""
        if self._drawn:
            self._draw("")

    def end(self) -> None:
        """Clear the line for good."""
        self._ended.set()
        with self.pen:
            self.erase()

    def _keep_drawing(self) -> None:
        pause = _FIRST_AFTER_SECONDS
        while not self._ended.wait(pause):
            line = self.stages[-1].line(self._columns() - 1)
            with self.pen:
                if not self._ended.is_set():
                    self._draw(line)
            pause = _SECONDS_BETWEEN

    def _draw(self, line: str) -> None:
        with contextlib.suppress(OSError):  # the terminal may have hung up
            self._terminal.write(f"\r{line.ljust(self._drawn)}\r")
            self._terminal.flush()
        self._drawn = len(line)

    def _columns(self) -> int:
        try:
            return os.get_terminal_size(self._terminal.fileno()).columns or _USUAL_COLUMNS
        except OSError:
            return _USUAL_COLUMNS


def _clock(seconds: float) -> str:
    return f"{seconds // 60:02.0f}:{int(seconds % 60):02}"
