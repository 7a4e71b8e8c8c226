"""A CSV or TSV file as raw columns, through the standard library's reader."""

import csv
import itertools
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from pyncc2._data.formats import headings
from pyncc2._data.formats.footers import MOST_NOTES, without_footer
from pyncc2._data.formats.headings import TOP_ROWS, Header, Record
from pyncc2._data.formats.rows_to_columns import Row, gather
from pyncc2._data.formats.text import TextFile
from pyncc2._data.table import limits
from pyncc2._data.table.raw import RawTable
from pyncc2._data.table.roles import ReadRequest
from pyncc2._errors import DataError, Flag
from pyncc2._words import plural

_DELIMITERS = {"\t": "tabs", ";": "semicolons", ",": "commas"}
"""The least likely to occur inside a cell comes first, and wins a tie."""

_SAMPLE_LINES = 4 * TOP_ROWS  # more than the rows, since some lines are empty or inside quotes
_SEPARATOR_LINE = re.compile(r'"?sep=([,;\t])"?[,;\t]*\n', re.IGNORECASE)
_QUOTED = re.compile(r'"(?<![^\n,;\t ]")(?:[^"]++|"")*+"')


def read_csv(text: TextFile, head: str, request: ReadRequest, *, whole: bool) -> Iterator[RawTable]:
    """Yield the file's rows, whole or block by block. ``head`` has its first lines."""
    path, like, lone = text.path, request.like, headings.lone_feature(request.like)
    stated = _SEPARATOR_LINE.match(head)  # as Excel writes it
    delimiter = stated[1] if stated else _find_delimiter(head, lone)
    records = itertools.islice(_records(text, delimiter), 1 if stated else 0, None)
    filled = (Record(*record) for record in records if "".join(record[1]).strip())
    header = headings.find_header(list(itertools.islice(filled, TOP_ROWS)), path, like)
    limits.check_shape(f"{path}:{header.line}", text.n_lines - header.end, len(header.cells))

    body = _Body(path, header, delimiter, as_is=request.options.as_is)
    rows, places = body.rows(_records(text, delimiter, progress=True)), None
    for lines, columns, is_last in gather(rows, [True] * len(header.cells), whole=whole):
        raw = RawTable(
            path,
            Path(path).stem,
            [headings.named(header, place, column) for place, column in enumerate(columns)],
            lines,
            delimiter=delimiter,
            layout=f"separated by {_DELIMITERS[delimiter]}",
            skipped=[*header.skipped, *body.skipped.repeats()],
            notices=[*text.notices, *body.skipped.empty_rows(like)],
        )
        raw = without_footer(raw, request) if is_last else raw
        body.refuse_misfits(set(raw.lines.tolist()))
        places = places or headings.in_table(header, raw.columns, like)
        if len(places) == 1 and like is None:
            raise DataError(
                f"{path}:{header.line}: there is only one column. Separate the columns with "
                "commas, semicolons or tabs."
            )
        yield headings.with_columns(raw, header, places)
    if places is None:
        raise DataError(f"{path}:{header.line}: no rows follow the header. Add some.")


def _find_delimiter(head: str, lone: str | None) -> str:
    """Return the delimiter that occurs, outside quotes, in the longest run of lines.

    A tie goes to the one that gives the most lines one width. So the header outweighs the decimal
    commas below it.

    >>> _find_delimiter("Trial, May\\nkg;class\\n1,5;a\\n2,5;b", None)
    ';'
    """
    first_line = head.partition("\n")[0]
    if "\t" not in first_line and headings.is_named(first_line.strip('" '), lone):
        return next((unused for unused in ",;\t" if unused not in head), ",")
    sample = "\n".join(head.split("\n", _SAMPLE_LINES)[:_SAMPLE_LINES])
    lines = [line for line in _QUOTED.sub("x", sample).split("\n") if line.strip()][:TOP_ROWS]

    def evidence(delimiter: str) -> tuple[int, int]:
        counts = [line.count(delimiter) for line in lines]
        runs = [len(list(run)) for found, run in itertools.groupby(counts, bool) if found]
        return max(runs, default=0), max(Counter(filter(None, counts)).values(), default=0)

    best = max(_DELIMITERS, key=evidence)
    return best if evidence(best)[0] else ","


def _records(
    text: TextFile, delimiter: str, *, progress: bool = False
) -> Iterator[tuple[int, list[str], int]]:
    """Yield each record's first line, cells and last line."""
    # Spaces after a closing quote are stray, but a strict reader refuses them.
    padding = re.compile(rf'" (?<=[^"{delimiter}\n]" ) *+(?={delimiter}|$)', re.MULTILINE)
    lines = text.lines(lambda chunk: padding.sub('"', chunk), progress=progress)
    csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_LENGTH))
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    end = 0
    try:
        for cells in reader:
            line, end = end + 1, reader.line_num
            yield line, cells, end
    except csv.Error as error:
        if delimiter not in text.head():
            raise DataError(
                f"{text.path}:{end + 1}: no delimiter follows a quote. Separate the columns with "
                "commas, semicolons or tabs; in R, use write.csv."
            ) from None
        raise DataError(
            f"{text.path}:{end + 1}: a quote is not closed where its cell ends, or a cell is too "
            f'long ({error}). Close the quote, and write "" for a quote inside a cell.'
        ) from None


class _Body:
    """The rows under the header. One of another width is refused, unless it proves to be a note."""

    def __init__(self, path: str, header: Header, delimiter: str, *, as_is: bool) -> None:
        self._path, self._header, self._delimiter, self._as_is = path, header, delimiter, as_is
        self._named = max(place for place, name in enumerate(header.cells, 1) if name.strip())
        self._misfits: dict[int, int] = {}
        """The number of cells, by line."""
        self.skipped = headings.SkippedRows(path, header.cells)

    def rows(self, records: Iterator[tuple[int, list[str], int]]) -> Iterator[Row]:
        """Yield the rows that hold data, each as wide as the header."""
        header, width = self._header, len(self._header.cells)
        blank_lines: list[int] = []
        for line, cells, end in records:
            if line <= header.end:
                continue
            if not cells:
                if width == 1:  # where a blank line between rows is an empty cell
                    blank_lines.append(line)
                continue
            while blank_lines:
                self.skipped.skips(blank_lines.pop(0), [""])
            if end > line:
                self._check_quote(cells, line, end)
            may_skip = not cells[0].strip() or cells[0] == header.cells[0]
            if not (may_skip and self.skipped.skips(line, cells)):
                yield line, cells if len(cells) == width else self._fitted(cells, line)

    def refuse_misfits(self, lines: set[int]) -> None:
        """Refuse the first of these lines that has too few or too many cells."""
        if line := min(lines & self._misfits.keys(), default=None):
            raise DataError(
                f"{self._path}:{line}: {plural(self._misfits[line], 'cell')}, but the header has "
                f"{self._named}. Give every row one cell for each column, and quote a cell that "
                "holds the delimiter. If the line is a note, delete it."
            )

    def _fitted(self, cells: list[str], line: int) -> list[str]:
        width = len(self._header.cells)
        if len(cells) < self._named or "".join(cells[width:]).strip():
            self._misfits[line] = len(cells)
            if len(self._misfits) > MOST_NOTES:
                self.refuse_misfits(set(self._misfits))
        return (cells + [""] * width)[:width]

    def _check_quote(self, cells: list[str], line: int, end: int) -> None:
        """Ask about a quoted cell whose lines would each be a whole row."""
        counts = {text.count(self._delimiter) for text in self._delimiter.join(cells).split("\n")}
        if counts == {len(cells) - 1} and len(cells) > 1 and not self._as_is:
            raise DataError(
                f"{self._path}:{line}: a quote makes one row of lines {line} to {end}. If they are "
                "separate rows, remove the quote. If they are one, pass ",
                Flag("--as-is", True),
                ".",
            )
