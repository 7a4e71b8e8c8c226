"""Reading a file as text, in blocks of whole lines."""

import codecs
import contextlib
import os
import re
import zlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from io import BufferedIOBase, BufferedReader, IncrementalNewlineDecoder
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pyncc2._errors import DataError, OptionError
from pyncc2._table import limits
from pyncc2._words import show

_BLOCK_BYTES = 1 << 21
_BLOCK_ROWS = 5000
_LONGEST_BLOCK = 1 << 24
_BLOCK_CELLS = 4_000_000
_ACCENTED_WORD = r"\w{0,20}[^\x00-\x7f](?:\w|[^\x00-\x7f]){0,20}"


class Block(NamedTuple):
    """Whole lines, with ``\\n`` between them."""

    line: int
    """The first one's number."""
    text: str
    n_lines: int

    @classmethod
    def of(cls, line: int, text: str) -> "Block":
        """Count the lines, which NumPy does several times as fast as ``str.count``."""
        data = np.frombuffer(text.encode(errors="replace"), np.uint8)
        return cls(line, text, int(np.count_nonzero(data == ord("\n"))) + 1)


@contextlib.contextmanager
def opened(path: str | os.PathLike[str]) -> Iterator[BufferedReader]:
    """Open a file, and turn the system's refusal to read it into our own error."""
    if not os.fspath(path):
        raise DataError("The file name is empty. Name a file to read.")
    try:
        with Path(path).open("rb") as file:
            yield file
    except FileNotFoundError:
        raise DataError(f"{path}: no such file. Check its name and folder.") from None
    except OSError as error:
        raise DataError(f"{path}: {error.strerror}. Name a file that you can read.") from None


def check_bytes(path: str, count: int, what: str = "bytes") -> None:
    """Refuse a file that is too large to hold."""
    limits.check(path, what, count, limits.FILE_BYTES, "Use a sample of the rows.")


def read_text(path: str | os.PathLike[str], encoding: str | None = None) -> str:
    """Return a file's text, with ``\\n`` for every line end."""
    with opened(path) as file:
        check_bytes(os.fspath(path), os.fstat(file.fileno()).st_size)
        return _tidy(_decode(file.read(), os.fspath(path), encoding)[0], os.fspath(path), 1)


class TextFile:
    """The lines of a plain or gzipped file.

    If it is read ``whole``, it is measured against the limits before any of it is parsed. If not,
    it may have any size, and only a block at a time is held.
    """

    def __init__(
        self,
        file: BufferedReader,
        path: str,
        *,
        encoding: str | None,
        whole: bool,
        progress: Callable[[int, int], None] | None = None,
    ) -> None:
        self.path, self.whole = path, whole
        self.notices: list[str] = []
        self.n_lines = 0
        """Known only if the file is read whole."""
        self._file, self._encoding, self._progress = file, encoding, progress
        self._size = os.fstat(file.fileno()).st_size
        self._is_marked = False
        self._unread = self._read()
        self._ahead: deque[tuple[Block, int]] = deque()
        if whole:
            check_bytes(path, self._size)
            self._ahead.extend(self._unread)
            if self._ahead:
                last = self._ahead[-1][0]
                self.n_lines = last.line + last.n_lines - 1

    def __iter__(self) -> "TextFile":
        return self

    def __next__(self) -> Block:
        block, done = self._ahead.popleft() if self._ahead else next(self._unread)
        if self._progress and done:
            self._progress(done, self._size)
        return block

    def put_back(self, block: Block) -> None:
        """Make these lines the next to be read."""
        self._ahead.appendleft((block, 0))

    def head(self, lines: int) -> str:
        """Return at least so many of the next lines, if that is no great length, unread."""
        blocks = []
        for block in self:
            blocks.append(block)
            lines -= block.n_lines
            if lines <= 0 or len(blocks) * _BLOCK_BYTES >= _LONGEST_BLOCK:
                break
        if not blocks:
            return ""
        self.put_back(head := _joined(blocks))
        return head.text

    def blocks(self, width: int) -> Iterator[Block]:
        """Yield the remaining lines, in blocks that suit rows of ``width`` cells."""
        most_rows = max(1, _BLOCK_CELLS // width)
        wanted = min(_BLOCK_ROWS, most_rows)
        for first in self:
            parts, length, rows = [first], len(first.text), first.n_lines
            while rows < wanted and length < _LONGEST_BLOCK:
                if (more := next(self, None)) is None:
                    break
                parts.append(more)
                length, rows = length + len(more.text), rows + more.n_lines
            block = _joined(parts)
            # Sparse rows are short, and stand for many cells.
            if not self.whole and rows > most_rows:
                *lines, rest = block.text.split("\n", most_rows)
                self.put_back(Block.of(block.line + most_rows, rest))
                block = Block.of(block.line, "\n".join(lines))
            yield block

    def _read(self) -> Iterator[tuple[Block, int]]:
        """Yield each block, and how far into the file it reaches."""
        line = 1
        for data in self._pieces():
            text, encoding = _decode(data, self.path, self._encoding)
            block = Block.of(line, _tidy(text, self.path, line).removesuffix("\n"))
            if not self.notices and encoding not in ("ascii", "utf_8", "utf_8_sig"):
                self.notices.append(self._encoding_note(encoding, block))
            elif not self.notices and self._overrules(data, line, encoding):
                self.notices.append(self._overruled_note(block))
            _check_lines(self.path, block)
            yield block, self._file.tell() if self._size else 0
            line += block.n_lines

    def _pieces(self) -> Iterator[bytes]:
        """Yield the bytes, cut after line ends. UTF-16, whose line ends are no byte, isn't cut."""
        held, total, cuts = bytearray(), 0, None
        for data in self._unpacked():
            cuts = b"\0" not in data if cuts is None else cuts
            total += len(data)
            if self.whole or not cuts:
                check_bytes(self.path, total, "or more bytes once unpacked")
            end = (data.rfind(b"\n") + 1 or data.rfind(b"\r", 0, -1) + 1) if cuts else 0
            if end:
                yield b"".join([held, memoryview(data)[:end]])
                held.clear()
            held += data[end:]
            if cuts and len(held) > 4 * limits.LINE_LENGTH:
                break  # the line is refused
        if held:
            yield bytes(held)

    def _unpacked(self) -> Iterator[bytes]:
        if not self._file.peek(2).startswith(b"\x1f\x8b"):
            yield from _chunks(self._file)
            return
        import gzip

        if self.whole and self._size > 4:  # its last bytes give the size, modulo 4 GB
            self._file.seek(-4, os.SEEK_END)
            stated = int.from_bytes(self._file.read(4), "little")
            self._file.seek(0)
            if stated <= 1100 * self._size:  # more than deflate can pack: the end is cut off
                check_bytes(self.path, stated, "bytes once unpacked")
        try:
            yield from _chunks(gzip.GzipFile(fileobj=self._file))
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise DataError(
                f"{self.path}: the compressed data is damaged or cut short ({error}). Copy or pack "
                "the file again."
            ) from None

    def _overrules(self, data: bytes, line: int, encoding: str) -> bool:
        """Tell whether UTF-8 was taken for a named code page, with no mark to prove it right."""
        if line == 1:
            self._is_marked = data.startswith(codecs.BOM_UTF8)
        is_code_page = not codecs.lookup(self._encoding or "utf-8").name.startswith("utf")
        return is_code_page and encoding == "utf_8" and not self._is_marked

    def _overruled_note(self, block: Block) -> str:
        word = re.search(_ACCENTED_WORD, block.text)
        return (
            f"{self.path}: this is valid UTF-8, so it is read as that and not as {self._encoding}, "
            f"which gives {show(word[0] if word else '')}. If that is garbled, save it as UTF-8."
        )

    def _encoding_note(self, encoding: str, block: Block) -> str:
        word = re.search(_ACCENTED_WORD, block.text) if encoding == "cp1252" else None
        if word is None or self._encoding is not None:
            return f"{self.path}: read as {encoding.replace('_', '-')}."
        line = block.line + block.text.count("\n", 0, word.start())
        return (
            f"{self.path}:{line}: this is not UTF-8, so it is read as Windows-1252 (cp1252), which "
            f"gives {show(word[0])}. If that is garbled, pass --encoding, such as cp1250 or cp1251."
        )


def _chunks(file: BufferedIOBase) -> Iterator[bytes]:
    return iter(lambda: file.read(_BLOCK_BYTES), b"")


def _joined(blocks: Iterable[Block]) -> Block:
    lines, texts, counts = zip(*blocks, strict=True)
    return Block(lines[0], "\n".join(texts), sum(counts))


def _check_lines(path: str, block: Block) -> None:
    if len(block.text) > limits.LINE_LENGTH:
        remedy = "Check that the file is a table with one row a line."
        length, line = max(
            (len(text), n) for n, text in enumerate(block.text.split("\n"), block.line)
        )
        limits.check(f"{path}:{line}", "characters in a line", length, limits.LINE_LENGTH, remedy)


def _tidy(text: str, path: str, line: int) -> str:
    text = text.removeprefix("\ufeff")
    if "\r" in text:
        text = IncrementalNewlineDecoder(None, translate=True).decode(text, final=True)
    if "\0" in text:
        line += text.count("\n", 0, text.index("\0"))
        raise DataError(
            f"{path}:{line}: a zero byte, which text doesn't have. Save the table as ARFF or "
            "CSV, or name its encoding with --encoding."
        )
    return text


def _decode(data: bytes, path: str, encoding: str | None) -> tuple[str, str]:
    """Return the text and its encoding: Unicode's, or else the code page that was named."""
    from charset_normalizer import from_bytes

    try:
        name = codecs.lookup(encoding or "cp1252").name.replace("-", "_")
        # Tables don't look like prose. Scoring them as prose rejects some, and takes some UTF-8 for
        # cp1252, so no sample is scored: the first encoding that fits all the bytes wins.
        tried = ["ascii", "utf_8", "utf_16", name]
        if not name.startswith(("utf", "iso2022", "hz")):  # whose bytes can pass for UTF-8
            found = from_bytes(
                data, steps=1, chunk_size=0, cp_isolation=tried, preemptive_behaviour=False
            ).best()
            if found is not None:
                return str(found), found.encoding
        return data.decode(name), name
    except LookupError:
        raise OptionError(f"--encoding: {encoding!r} is unknown. Try cp1250.") from None
    except UnicodeError as error:
        if name.startswith("utf"):
            raise DataError(f"{path}: {error}. Check --encoding.") from None
        raise DataError(
            f"{path}: this is not UTF-8, UTF-16 or {encoding or 'Windows-1252'} text. Name its "
            "encoding with --encoding, or save it as UTF-8."
        ) from None
