"""Writing files so that none is ever half-written."""

import contextlib
import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from pyncc2._errors import DataError


def replace_all(texts: Mapping[Path, str]) -> None:
    """Write UTF-8 files. Each is complete on disk before any takes its name."""
    drafts = {path: draft_path(_real(path).parent) for path in texts}
    try:
        for path, draft in drafts.items():
            with writing(path):
                draft.write_bytes(texts[path].encode(errors="replace"))
                if path.is_file():
                    draft.chmod(path.stat().st_mode)  # a private file stays private
        for path, draft in drafts.items():
            with writing(path):
                draft.replace(_real(path))
    finally:
        for draft in drafts.values():
            with contextlib.suppress(OSError):
                draft.unlink()


def append(path: Path, text: str, header: str = "") -> None:
    """Add to a file with a single write, so that parallel runs lose nothing."""
    flags = os.O_WRONLY | os.O_APPEND | getattr(os, "O_BINARY", 0)
    with writing(path):
        try:
            descriptor = os.open(path, flags | os.O_CREAT | os.O_EXCL, 0o666)
            text = header + text
        except FileExistsError:
            descriptor = os.open(path, flags)
        with os.fdopen(descriptor, "wb") as file:
            file.write(text.encode(errors="replace"))


def draft_path(folder: Path) -> Path:
    """Return a name for a temporary file that no other writer uses."""
    return folder / f".pyncc2-{os.urandom(6).hex()}.tmp"


@contextlib.contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keep other runs from changing a file between our reading it and replacing it."""
    lock = Path(f"{_real(path)}.lock")
    with writing(path):
        try:
            lock.touch(exist_ok=False)
        except FileExistsError:
            raise DataError(
                f"{path}: another run is writing it. Try again when that has ended, or delete "
                f"{lock} if none is."
            ) from None
    try:
        yield
    finally:
        lock.unlink(missing_ok=True)


@contextlib.contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn the system's refusal to write into our own error."""
    try:
        yield
    except OSError as error:
        raise DataError(
            f"{path}: can't write here: {error.strerror}. Close any program that has it open, or "
            "choose another folder with --out."
        ) from None


def _real(path: Path) -> Path:
    """Follow a link, so that the file is replaced and not the link to it."""
    return Path(os.path.realpath(path))
