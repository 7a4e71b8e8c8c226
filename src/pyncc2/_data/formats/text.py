"""Opening a file, and reading it as lines of text."""

import codecs
import contextlib
import io
import itertools
import math
import os
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import IO, Any

from pyncc2._data.table import limits
from pyncc2._data.table.table import MinorNotice
from pyncc2._errors import DataError, Flag, OptionError
from pyncc2._words import joined, show

_CHUNK = 1 << 16  # bytes or characters that are read at a time
_START_BYTES = 128  # enough for the signature of every format that we know
_JUDGED_BYTES = 1 << 18  # that tell an encoding. With all of a file, memory would grow with it.
_HEAD_LINES = 250  # enough to find a CSV file's delimiter and header
_RIVALS = ("cp1250", "cp1254", "cp1251", "mac-roman", "cp850")  # that can pass for Windows-1252
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_PART_OF_WORD = r"(?:\w|[^\x00-\x7f]){0,20}"


@contextlib.contextmanager
def opened(path: str | os.PathLike[str]) -> Iterator[IO[bytes]]:
    """Open a file that can be read more than once. The system's refusal becomes our own error."""
    if not os.fspath(path):
        raise DataError("The file name is empty. Name a file to read.")
    try:
        with Path(path).open("rb") as file:
            if file.seekable():
                yield file
                return
            import shutil
            import tempfile

            with tempfile.TemporaryFile() as copy:  # of a pipe
                shutil.copyfileobj(file, copy)
                copy.seek(0)
                yield copy
    except FileNotFoundError:
        raise DataError(f"{path}: no such file. Check its name and folder.") from None
    except OSError as error:
        raise DataError(f"{path}: {error.strerror}. Name a file that you can read.") from None


def first_bytes(file: IO[bytes]) -> bytes:
    """Return enough of a file's start to tell its format, and leave it unread."""
    start = file.read(_START_BYTES)
    file.seek(0)
    return start


def codec_name(encoding: str) -> str:
    """Return the standard name of the encoding that the user gave."""
    try:
        "a".encode(encoding)
    except (LookupError, ValueError):
        raise OptionError(Flag("--encoding"), f": {encoding!r} is unknown. Try cp1250.") from None
    return codecs.lookup(encoding).name


def read_text(path: str | os.PathLike[str], encoding: str | None = None) -> str:
    """Return a file's text, with ``\\n`` for every line end."""
    with opened(path) as file:
        return "".join(TextFile(file, os.fspath(path), encoding=encoding).chunks())


class TextFile:
    """The text of a plain or gzipped file. Each pass starts from the top, and holds little of it.

    If all the rows will be held at once (``whole``), the file's size is first checked against the
    limits. ``encoding`` is the user's choice, and is obeyed. ``code_page`` is the encoding that a
    saved model was fitted with, and is tried in place of Windows-1252 if the file is not Unicode.
    """

    def __init__(
        self,
        file: IO[bytes],
        path: str,
        *,
        encoding: str | None,
        code_page: str | None = None,
        whole: bool = True,
        progress: Callable[[int, int], None] | None = None,
    ) -> None:
        self.path, self._file, self._report = path, file, progress
        self._size = os.fstat(file.fileno()).st_size
        self._is_packed = first_bytes(file).startswith(b"\x1f\x8b")
        self.notices: list[str] = []
        self.n_lines = self._measure() if whole else 0
        """The number of lines, which are counted only if ``whole``."""
        with self._unpacked() as data:
            self.start = data.read(_START_BYTES)
            """The first bytes, once unpacked."""
        self._encoding = codec_name(encoding) if encoding else None
        self._code_page = code_page and codec_name(code_page)
        if (self._code_page or "").startswith(("utf-16-", "utf-32", "iso2022", "hz")):
            self._encoding = self._encoding or self._code_page  # whose bytes can pass for UTF-8

    def head(self) -> str:
        """Return the first few hundred lines."""
        text = ""
        for chunk in self.chunks():
            text += chunk
            if text.count("\n") > _HEAD_LINES or len(text) > limits.LINE_LENGTH:
                break
        return text

    def lines(self, tidy: Callable[[str], str] = str, *, progress: bool = True) -> Iterator[str]:
        """Yield the lines with their ends, after ``tidy`` has seen them, and report progress."""

        def chunks() -> Iterator[io.StringIO]:
            for chunk in self.chunks():
                if progress and self._report:
                    self._report(self._file.tell(), self._size)
                yield io.StringIO(tidy(chunk))

        return itertools.chain.from_iterable(chunks())

    def chunks(self) -> Iterator[str]:
        """Yield the text in runs of whole lines."""
        if self._encoding is None:
            self._encoding = self._detect()
            self._mention_detected()
        if self.start.startswith(codecs.BOM_UTF8) and not self._encoding.startswith("utf"):
            raise DataError(
                f"{self.path}:1: this file is marked as UTF-8, and {self._encoding} would garble "
                "it. Pass ",
                Flag("--encoding", "utf-8"),
                ", or leave that option out.",
            )
        with self._unpacked() as data:
            text, line = io.TextIOWrapper(data, self._encoding), 1
            try:
                while chunk := text.read(_CHUNK):
                    chunk += text.readline(limits.LINE_LENGTH + 1)
                    self._check(chunk, line)
                    yield chunk.removeprefix("\ufeff") if line == 1 else chunk
                    line += chunk.count("\n")
            except UnicodeError:
                raise self._not_text(self._encoding) from None
            finally:
                with contextlib.suppress(ValueError):  # an abandoned pass may outlive the file
                    text.detach()

    @contextlib.contextmanager
    def _unpacked(self) -> Iterator[Any]:
        self._file.seek(0)
        if not self._is_packed:
            yield self._file
            return
        import gzip

        try:
            yield gzip.GzipFile(fileobj=self._file, mode="rb")
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise DataError(
                f"{self.path}: the compressed data is damaged or cut short ({error}). Copy or pack "
                "the file again."
            ) from None

    def _measure(self) -> int:
        """Refuse a file that is too large, and return its number of lines."""
        limits.check_bytes(self.path, self._size)
        size = n_lines = 0
        for block in self._blocks():
            size, n_lines = size + len(block), n_lines + block.count(b"\n")
            limits.check_bytes(self.path, size, "or more bytes once unpacked")
        return n_lines

    def _blocks(self) -> Iterator[bytes]:
        with self._unpacked() as data:
            while block := data.read(_CHUNK):
                yield block

    def _detect(self) -> str:
        """Return the encoding: UTF-8 if the whole file is valid as that, or else one that fits."""
        with contextlib.suppress(UnicodeError):
            for _ in codecs.iterdecode(self._blocks(), "utf-8"):
                pass
            return "utf-8"
        from charset_normalizer import from_bytes

        # The library scores text as prose. Left to itself, it takes many a Western table for
        # another code page, or refuses it as a mess. So it gets two candidates and no threshold.
        with self._unpacked() as data:
            start = data.read(_JUDGED_BYTES)
        match = from_bytes(start, cp_isolation=["utf_16", "cp1252"], threshold=math.inf).best()
        found = match and codec_name(match.encoding)
        if self._code_page and found != "utf-16":
            return self._code_page
        if not found:
            raise self._not_text("UTF-8, UTF-16 or Windows-1252")
        return found

    def _mention_detected(self) -> None:
        """Add a notice. Most code pages pass for Windows-1252, so that one shows a word."""
        if self._encoding == "utf-16":
            self.notices.append(MinorNotice(f"{self.path}: read as UTF-16."))
        elif self._encoding == "cp1252" and (words := _telling_words(self._not_ascii())):
            self.notices.append(
                f"{self.path}: read as Windows-1252, which gives {joined(list(map(show, words)))}. "
                f"If that is garbled, pass --encoding, such as {', '.join(_RIVALS[:-1])} or "
                f"{_RIVALS[-1]}."
            )

    def _not_ascii(self) -> Iterator[str]:
        """Yield the lines of Windows-1252 that are not ASCII. Refuse a line that is UTF-8."""
        other = in_utf_8 = None
        for number, line in enumerate(self.lines(progress=False), 1):
            if line.isascii():
                continue
            try:
                line.encode("cp1252").decode()
                in_utf_8 = in_utf_8 or number
            except UnicodeError:
                other = other or number
            if other and in_utf_8:
                raise DataError(
                    f"{self.path}:{other}: this line is not UTF-8, but line {in_utf_8} is. Save "
                    "the whole file in one encoding. If it has only one, name it, as in ",
                    Flag("--encoding", "cp1252"),
                    ".",
                )
            yield line

    def _not_text(self, encoding: str) -> DataError:
        return DataError(
            f"{self.path}: this is not {encoding} text. Name its encoding with ",
            Flag("--encoding"),
            ", or save the table as CSV in UTF-8.",
        )

    def _check(self, chunk: str, line: int) -> None:
        if "\0" in chunk:
            line += chunk.count("\n", 0, chunk.index("\0"))
            raise DataError(
                f"{self.path}:{line}: a zero byte, which text doesn't have. Save the table as ARFF "
                "or CSV, or name its encoding with ",
                Flag("--encoding"),
                ".",
            )
        if len(chunk) > limits.LINE_LENGTH:
            *before, last = chunk.removesuffix("\n").split("\n")
            place, what = f"{self.path}:{line + len(before)}", "or more characters in a line"
            remedy = "Check that the file is a table with one row a line."
            limits.check(place, what, len(last), limits.LINE_LENGTH, remedy)


def _telling_words(lines: Iterable[str]) -> list[str]:
    """Return a few words, of which one would be garbled if the text were in a rival code page.

    >>> _telling_words(["37°C,café", "Trenèín"]), _telling_words(["5 µg", "Muþ"])
    (['Trenèín'], ['Muþ'])
    """
    word_with: dict[str, str] = {}
    for line in lines:
        for char in _NOT_ASCII.findall(line):
            if char not in word_with:
                word_with[char] = re.findall(f"{_PART_OF_WORD}{char}{_PART_OF_WORD}", line)[0]

    def revealed_by(text: str) -> set[str]:
        data = text.encode("cp1252")
        return {rival for rival in _RIVALS if data.decode(rival, "replace") != text}

    words, unseen = [], set(_RIVALS)
    candidates = list(word_with.values())
    while candidates:
        words.append(max(candidates, key=lambda word: len(revealed_by(word) & unseen)))
        unseen -= revealed_by(words[-1])
        candidates = [word for word in candidates if revealed_by(word) & unseen]
    return words
