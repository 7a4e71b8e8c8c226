"""A temporary store for results that can't be written until all the input has been read."""

import contextlib
import pickle
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Generic, Self, TypeVar

from pyncc2._data.formats import files

_MOST_BYTES_IN_MEMORY = 8_000_000  # so that a small run needs no file
_Item = TypeVar("_Item")


class Spool(Generic[_Item]):
    """A list that can be added to and gone through, in a file without a name once it is long.

    The system deletes that file however the run ends. It is in ``folder``, since the usual place
    for temporary files may be memory. ``progress`` is told how far each pass has come.
    """

    def __init__(self, folder: Path, elsewhere: str, progress: Callable[[int, int], None]) -> None:
        self._folder, self._elsewhere, self._progress = folder, elsewhere, progress
        self._ends = [0]

    def __enter__(self) -> Self:
        self._file = tempfile.SpooledTemporaryFile(_MOST_BYTES_IN_MEMORY, dir=str(self._folder))
        return self

    def __exit__(self, *failure: object) -> None:
        with contextlib.suppress(OSError):  # closing tries again to write what a full disk refused
            self._file.close()

    def append(self, item: _Item) -> None:
        """Add an item at the end."""
        with files.writing(self._folder, self._elsewhere):
            self._file.seek(self._ends[-1])
            pickle.dump(item, self._file, pickle.HIGHEST_PROTOCOL)
            self._file.flush()
        self._ends.append(self._file.tell())

    def filled(self, items: Iterable[_Item]) -> Self:
        """Add the items, and return the spool."""
        for item in items:
            self.append(item)
        return self

    def __iter__(self) -> Iterator[_Item]:
        try:
            for start in self._ends[:-1]:
                self._progress(start, self._ends[-1])
                self._file.seek(start)
                yield pickle.load(self._file)
        finally:
            self._progress(self._ends[-1], self._ends[-1])
