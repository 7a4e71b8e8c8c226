"""A CSV or TSV file as raw columns."""

import itertools
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from pyncc2._arrays import Ints
from pyncc2._errors import DataError
from pyncc2._io import headings
from pyncc2._io.csv.delimiter import DELIMITERS, find_delimiter
from pyncc2._io.csv.records import read_records
from pyncc2._io.headings import TOP_ROWS, Header, Record
from pyncc2._io.parts import Part, gathered
from pyncc2._io.spans import Spans
from pyncc2._io.text import Block, TextFile
from pyncc2._table import limits
from pyncc2._table.raw import RawTable
from pyncc2._table.table import Schema
from pyncc2._words import plural

_MAY_START_SPACE = np.isin(np.arange(256), [*range(33), 0xC2, 0xE1, 0xE2, 0xE3])


def read_csv(text: TextFile, like: Schema | None) -> Iterator[RawTable]:
    """Yield the file's rows, whole or block by block."""
    path, lone = text.path, headings.lone_feature(like)
    head = text.head(4 * TOP_ROWS)
    delimiter, stating = find_delimiter(head, lone)
    header = headings.find_header(_top(head, stating, path, delimiter), path, lone)
    limits.check_shape(f"{path}:{header.line}", text.n_lines - header.end, len(header.cells))
    for rest in next(text).text.split("\n", header.end)[header.end :]:
        text.put_back(Block.of(header.end + 1, rest))

    has_commas = delimiter != "," and re.search("[0-9],[0-9]", head[:100_000])
    body = _Body(text, header, delimiter, "," if has_commas else ".")
    places = None
    for lines, columns in gathered(body.parts(), whole=text.whole):
        places = places or headings.in_table(header, columns, like)
        if len(places) == 1 and like is None:
            raise DataError(
                f"{path}:{header.line}: there is only one column. Separate the columns with "
                "commas, semicolons or tabs."
            )
        yield RawTable(
            path,
            Path(path).stem,
            [headings.named(header, place, columns[place]) for place in places],
            lines,
            headings=[header.cells[place] for place in places],
            delimiter=delimiter,
            layout=f"separated by {DELIMITERS[delimiter]}",
            notices=[*text.notices, *header.notices, *body.notices, *body.skipped.notices()],
        )
    if places is None:
        raise DataError(f"{path}:{header.line}: no rows follow the header. Add some.")


def _top(head: str, stating: int, path: str, delimiter: str) -> list[Record]:
    """Return the first records that hold any text."""
    block = Block.of(1 + stating, head.split("\n", stating)[-1])
    records = read_records(block, iter(()), path, delimiter)
    top: list[Record] = []
    try:
        top.extend(itertools.islice((r for r in records if "".join(r.cells).strip()), TOP_ROWS))
    except DataError:
        # The head may end inside a quote. A real fault is met again among the rows.
        if len(top) < 2:
            raise
    return top


class _Body:
    """The rows under the header, each as wide as it."""

    def __init__(self, text: TextFile, header: Header, delimiter: str, mark: str) -> None:
        self._text, self._path, self._header = text, text.path, header.cells
        self._delimiter, self._mark, self._width = delimiter, mark, len(header.cells)
        self._blank_lines: list[int] = []
        self.skipped = headings.Skipped(text.path)
        self.notices: list[str] = []

    def parts(self) -> Iterator[Part]:
        """Yield the rows of each block."""
        for block in self._text.blocks(self._width):
            spans = None
            if self._width > 1:
                plain = block.text.rstrip("\n")
                spans = Spans.of_text(plain, self._delimiter, self._width, unquote=True)
            if spans is None:
                lines, spans = self._parsed(block)
            else:
                lines = np.arange(block.line, block.line + len(spans.start))
            if unwanted := self._not_data(spans, lines):
                lines, spans = np.delete(lines, unwanted), spans.without(unwanted)
            yield Part(lines, spans.columns([self._mark] * self._width))

    def _parsed(self, block: Block) -> tuple[Ints, Spans]:
        lines, rows = [], []
        for line, cells, end in read_records(block, self._text, self._path, self._delimiter):
            if not cells:
                if self._width == 1:  # where a blank line between rows is an empty cell
                    self._blank_lines.append(line)
                continue
            while self._blank_lines:
                self.skipped.add("empty", self._blank_lines.pop())
            if end > line and not self.notices and _holds_a_row(cells, self._delimiter):
                self.notices.append(
                    f"{self._path}:{line}: a quote makes one row of lines {line} to {end}. If they "
                    "are separate rows, remove the quote."
                )
            lines.append(line)
            rows.append(cells if len(cells) == self._width else self._fitted(cells, line))
        return np.array(lines, np.intp), Spans.of_rows(rows, self._width)

    def _fitted(self, cells: list[str], line: int) -> list[str]:
        """Add or remove empty cells past the last heading, or refuse the row."""
        named = max(place for place, heading in enumerate(self._header) if heading.strip()) + 1
        if "".join(cells if len(cells) < named else cells[self._width :]).strip():
            raise DataError(
                f"{self._path}:{line}: {plural(len(cells), 'cell')}, but the header has {named}. "
                "Give every row one cell for each column, quote a cell that holds the "
                "delimiter, and delete any notes above or below the table."
            )
        return (cells + [""] * self._width)[: self._width]

    def _not_data(self, spans: Spans, lines: Ints) -> list[int]:
        """Return the rows that are empty, or repeat the header. Their bytes rule most rows out."""
        view = np.frombuffer(spans.data, np.uint8)
        empty = repeats = np.arange(len(lines))
        for start, end, heading in zip(spans.start.T, spans.end.T, self._header, strict=True):
            if not len(empty) and not len(repeats):
                break
            begin = start[empty]
            empty = empty[_MAY_START_SPACE.take(view.take(begin)) | (begin == end[empty])]
            encoded = heading.encode(errors="replace")
            repeats = repeats[end[repeats] - start[repeats] == len(encoded)]
            for offset, byte in enumerate(encoded[:8]):
                repeats = repeats[view[start[repeats] + offset] == byte]
        found = {row: "repeat" for row in repeats.tolist() if spans.row(row) == self._header}
        found |= {row: "empty" for row in empty.tolist() if not "".join(spans.row(row)).strip()}
        for row, what in found.items():
            self.skipped.add(what, int(lines[row]))
        return list(found)


def _holds_a_row(cells: list[str], delimiter: str) -> bool:
    return any("\n" in cell and cell.count(delimiter) >= len(cells) - 1 for cell in cells)
