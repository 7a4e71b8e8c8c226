"""The line that shows on a terminal what a run is doing, drawn by tqdm."""

import contextlib
import shutil
import threading
from collections.abc import Iterator
from typing import NoReturn

from tqdm import tqdm

from pyncc2._words import visible

_NAME_ONLY = "{desc} ..."


class ProgressBar:
    """A bar for each stage of the work. Stages nest, and only the innermost is shown."""

    def __init__(self) -> None:
        tqdm.set_lock(threading.RLock())  # its default starts a helper process on some systems
        self._bars: list[tqdm[NoReturn]] = []

    @contextlib.contextmanager
    def stage(self, doing: str, unit: str) -> Iterator[None]:
        """Show a part of the work. With no text for ``doing``, it keeps the outer stage's."""
        with (
            self.erased(),
            tqdm(
                desc=visible(doing) or self._bars[-1].desc,
                disable=False,  # whatever the TQDM_ variables say, as for the next two
                ascii=None,
                gui=False,
                unit=unit,
                bar_format=_NAME_ONLY,
                miniters=0,
                smoothing=0,
                position=0,
                leave=False,
                ncols=shutil.get_terminal_size().columns - 1,
                nrows=2,  # some terminals report no size, and tqdm would then hide the line
            ) as bar,
        ):
            self._bars.append(bar)
            try:
                yield
            finally:
                self._bars = [other for other in self._bars if other is not bar]

    def step(self, done: int, total: int) -> None:
        """Show how far the innermost stage has come."""
        bar = self._bars[-1]
        count = " {n}/{total} {unit}s" if bar.unit else ""
        share = "{desc} {percentage:2.0f}% |{bar:10}|" + count + " [{elapsed}, {remaining} left]"
        bar.n, bar.total = done, total
        if 0 < done < total:
            bar.bar_format = share
            bar.update(0)  # draws only if a moment has passed
        else:
            bar.bar_format = _NAME_ONLY
            bar.refresh()

    @contextlib.contextmanager
    def erased(self) -> Iterator[None]:
        """Clear the line while something else is shown, and then draw it again."""
        if self._bars:
            self._bars[-1].clear()
        yield
        if self._bars:
            self._bars[-1].refresh()

    def end(self) -> None:
        """Clear the line for good."""
        for bar in self._bars:
            bar.close()
