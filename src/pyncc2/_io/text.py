"""Reading a file as text."""

import os
from collections.abc import Iterator
from pathlib import Path

from pyncc2._errors import DataError, OptionError
from pyncc2._table import limits

_BLOCK_LENGTH = 1 << 18
_LENGTH_PER_COLUMN = 4000
_NOT_TEXT = {
    (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"): "a workbook or an archive. Save the sheet as CSV",
    (b"\x1f\x8b", b"\xfd7zXZ"): "a compressed file. Unpack it first",
}


def read_text(path: str | os.PathLike[str], encoding: str | None = None) -> str:
    """Return a file's text, with ``\\n`` for every line end."""
    text = _decode(_read_bytes(Path(path)), path, encoding).removeprefix("\ufeff")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise DataError(
            f"{path}:{line}: a zero byte, which text doesn't have. Save the table as ARFF or "
            "CSV, or name its encoding with --encoding."
        )
    return text


def line_blocks(
    text: str, path: str, start: int = 0, line: int = 1, columns: int = 1
) -> Iterator[tuple[int, str]]:
    """Yield the text from ``start`` in blocks of whole lines, each with its first line's number."""
    # A wide table gets longer blocks, so that each still holds hundreds of rows.
    length = min(max(_BLOCK_LENGTH, _LENGTH_PER_COLUMN * columns), limits.LINE_LENGTH)
    while start < len(text):
        end = text.find("\n", start + length)
        end = len(text) if end < 0 else end
        last = max(start, text.rfind("\n", start, end) + 1)
        lines = text.count("\n", start, end)
        remedy = "Check that the file is a table with one row a line."
        place = f"{path}:{line + lines}"
        limits.check(place, "characters in a line", end - last, limits.LINE_LENGTH, remedy)
        yield line, text[start:end]
        start, line = end + 1, line + lines + 1


def _read_bytes(path: Path) -> bytes:
    remedy = "Use a sample of the rows."
    try:
        limits.check(str(path), "bytes", path.stat().st_size, limits.FILE_BYTES, remedy)
        data = path.read_bytes()
    except FileNotFoundError:
        raise DataError(f"{path}: no such file. Check its name and folder.") from None
    except OSError as error:
        raise DataError(f"{path}: {error.strerror}. Name a file that you can read.") from None
    for signatures, kind in _NOT_TEXT.items():
        if data.startswith(signatures):
            raise DataError(f"{path}: this is {kind}.")
    return data


def _decode(data: bytes, path: str | os.PathLike[str], encoding: str | None) -> str:
    if encoding is not None:
        try:
            return data.decode(encoding)
        except LookupError:
            raise OptionError(f"--encoding: {encoding!r} is unknown. Try utf-8.") from None
        except UnicodeError as error:
            raise DataError(f"{path}: {error}. Check --encoding.") from None

    from charset_normalizer import from_bytes

    # Tables don't look like prose. Scoring them as prose rejects some, and takes some UTF-8 for
    # cp1252, so no sample is scored: the first encoding that fits all the bytes wins.
    match = from_bytes(
        data,
        cp_isolation=["ascii", "utf_8", "utf_16", "cp1252"],
        steps=1,
        chunk_size=0,
        preemptive_behaviour=False,
    ).best()
    if match is None:
        raise DataError(
            f"{path}: this is not UTF-8, UTF-16 or Windows-1252 text. Name its encoding with "
            "--encoding, or save it as UTF-8."
        )
    return str(match)
