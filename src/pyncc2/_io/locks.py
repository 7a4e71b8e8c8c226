"""Locks that the system holds for a process, so that they end with it, however it ends."""

import contextlib
import errno
import io
import os
import sys
from collections.abc import Iterator
from pathlib import Path

if sys.platform == "win32":
    import msvcrt

    def _seize(file: io.FileIO, *, wait: bool) -> None:
        file.seek(0)
        try:
            msvcrt.locking(file.fileno(), msvcrt.LK_LOCK if wait else msvcrt.LK_NBLCK, 1)
        except PermissionError:
            raise BlockingIOError from None

else:
    import fcntl

    def _seize(file: io.FileIO, *, wait: bool) -> None:
        try:
            fcntl.flock(file, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:
            if error.errno not in (errno.ENOLCK, errno.ENOSYS, errno.ENOTSUP):
                raise  # those three come from network folders that have no locks


@contextlib.contextmanager
def held(path: Path, *, wait: bool) -> Iterator[io.FileIO]:
    """Open a file for appending, as its only holder. If it is empty at the end, it is deleted.

    Without ``wait``, another holder raises ``BlockingIOError``.
    """
    while True:
        with io.FileIO(path, "a+") as file:
            _seize(file, wait=wait)
            if not _is_named(file, path):
                continue  # the holder before us deleted it
            try:
                yield file
            finally:
                if not file.seek(0, os.SEEK_END):
                    if sys.platform == "win32":
                        file.close()  # Windows deletes no file that anyone has open
                    with contextlib.suppress(OSError):
                        path.unlink()
            return


def _is_named(file: io.FileIO, path: Path) -> bool:
    try:
        return os.path.samestat(os.fstat(file.fileno()), path.stat())
    except FileNotFoundError:
        return False
