"""Writing files so that none is ever half-written.

Each file is first written under a temporary name, as a draft, and then renamed.
``elsewhere`` is a remedy in the caller's own terms, such as "choose another folder with --out".
"""

import contextlib
import errno
import os
import stat
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

from pyncc2._errors import DataError

FileContent = str | Iterable[str | bytes]
"""A file's text, or its parts in order. Text is written as UTF-8, and bytes as they are."""

_ELSEWHERE = "write elsewhere"
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class Addition(NamedTuple):
    """Lines for the end of a file, and the header that goes before them if it is empty."""

    text: str
    header: str = ""


def write_all(
    contents: Mapping[Path, FileContent],
    additions: Mapping[Path, Addition] = MappingProxyType({}),
    *,
    elsewhere: str = _ELSEWHERE,
) -> None:
    """Replace some UTF-8 files and add to others. If any fails, all are left as they were."""
    drafts = {path: _draft_beside(path) for path in contents}
    try:
        for path, draft in drafts.items():
            with writing(path, elsewhere), draft.open("xb") as file:
                if path.is_file():
                    draft.chmod(path.stat().st_mode)  # a private file stays private
                file.writelines(encoded(contents[path]))
        for path in (*contents, *additions):
            check_target(path, elsewhere)
        with contextlib.ExitStack() as undo:
            for path, addition in additions.items():
                undo.enter_context(_adding(path, addition, elsewhere))
            for number, (path, draft) in enumerate(drafts.items(), 1):
                with writing(path, elsewhere):
                    # Nothing can fail after the last file, so one atomic rename replaces that.
                    if number < len(drafts):
                        undo.enter_context(_set_aside(_real(path)))
                    draft.replace(_real(path))
    finally:
        for draft in drafts.values():
            with contextlib.suppress(OSError):
                draft.unlink()


def encoded(content: FileContent) -> Iterator[bytes]:
    """Yield the parts of a file as bytes."""
    for part in [content] if isinstance(content, str) else content:
        yield part.encode(errors="replace") if isinstance(part, str) else part


def check_target(path: Path, elsewhere: str = _ELSEWHERE) -> None:
    """Refuse a name that belongs to anything but an ordinary file that may be changed."""
    with writing(path, elsewhere):
        try:
            mode = path.stat().st_mode
        except FileNotFoundError:
            return
    if stat.S_ISDIR(mode):
        raise DataError(f"{path}: a folder has that name. Rename it, or {elsewhere}.")
    if not stat.S_ISREG(mode):
        raise DataError(
            f"{path}: that is a pipe or a device, and only an ordinary file can be written whole. "
            f"{elsewhere[0].upper()}{elsewhere[1:]}."
        )
    # A rename needs no right to the file that it replaces, and root has every right.
    if not mode & 0o222 or not os.access(path, os.W_OK):
        raise DataError(f"{path}: that file is read-only. Make it writable, or {elsewhere}.")


def prepare_folder(path: Path, elsewhere: str = _ELSEWHERE) -> None:
    """Make a file's folder if need be, and check that it takes new files."""
    probe = _draft_beside(path)
    with writing(path.parent, elsewhere):
        if not path.parent.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
        try:
            probe.touch()
        finally:
            probe.unlink(missing_ok=True)


@contextlib.contextmanager
def locked(path: Path, elsewhere: str = _ELSEWHERE, *, wait: bool = False) -> Iterator[None]:
    """Keep other runs from changing a file between our reading it and writing it."""
    from filelock import FileLock, Timeout

    name = Path(f"{_real(path)}.lock")
    lock = FileLock(name)
    with writing(path, elsewhere):
        name.parent.stat()  # filelock would make a folder that isn't there
        try:
            lock.acquire(blocking=wait)
        except Timeout:
            raise DataError(
                f"{path}: another run is writing it. Try again when that has ended."
            ) from None
    try:
        yield
    finally:
        with contextlib.suppress(OSError):
            # A waiting run sees that it is gone, and makes another. This needs filelock 4, since
            # version 3 unlinks the name again on release, when it may be the next run's lock.
            name.unlink()
        lock.release()


@contextlib.contextmanager
def writing(path: Path, elsewhere: str = _ELSEWHERE) -> Iterator[None]:
    """Turn the system's refusal to write into our own error."""
    try:
        yield
    except OSError as error:
        if error.errno in _NO_ROOM:
            remedy = "Free some space"
        elif isinstance(error, PermissionError):
            remedy = "Close any program that has it open, check your right to write there"
        else:
            remedy = "Check the path"
        raise DataError(
            f"{path}: can't write here: {error.strerror}. {remedy}, or {elsewhere}."
        ) from None


@contextlib.contextmanager
def _adding(path: Path, addition: Addition, elsewhere: str) -> Iterator[None]:
    """Add to a file, and take the addition back after a failure. Parallel runs wait their turn."""
    with (
        locked(path, elsewhere, wait=True),
        writing(path, elsewhere),
        path.open("a+b", buffering=0) as file,
    ):
        size = file.seek(0, os.SEEK_END)
        before = addition.header
        if size:
            file.seek(size - 1)
            before = "" if file.read(1) == b"\n" else "\n"
        rest = (before + addition.text).encode(errors="replace")
        try:
            while rest:  # one write, unless the disk fills: then the next one says so
                rest = rest[file.write(rest) :]
            yield
        except BaseException:
            file.truncate(size)
            if not size:
                file.close()  # Windows deletes no open file
                _real(path).unlink()
            raise


@contextlib.contextmanager
def _set_aside(path: Path) -> Iterator[None]:
    """Rename a file out of the way. Put it back after a failure, and delete it after a success."""
    old, existed = _draft_beside(path), path.exists()
    try:
        with contextlib.suppress(FileNotFoundError):
            path.replace(old)
        yield
    except BaseException:
        with contextlib.suppress(OSError):
            if existed:
                old.replace(path)
            else:
                path.unlink()
        raise
    with contextlib.suppress(OSError):
        old.unlink()


def _draft_beside(path: Path) -> Path:
    """Return a name for a temporary file that no other writer uses."""
    return _real(path).parent / f".pyncc2-{os.urandom(6).hex()}.tmp"


def _real(path: Path) -> Path:
    """Follow a link, so that the file is replaced and not the link to it."""
    return Path(os.path.realpath(path))
