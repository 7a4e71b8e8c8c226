"""The layout of a CSV or TSV file: its delimiter, its header, and its cells as text."""

import csv
import itertools
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pyncc2._arrays import Ints
from pyncc2._errors import DataError
from pyncc2._io.text import line_blocks
from pyncc2._table import limits
from pyncc2._table.labels import label_key
from pyncc2._words import plural, show

DELIMITERS = {",": "commas", ";": "semicolons", "\t": "tabs"}
_SAMPLE_ROWS = 60
_SAMPLE_LENGTH = 20_000
_CELLS_AT_ONCE = 200_000
_SEPARATOR_LINE = re.compile(r'"?sep=([,;\t])"?\n', re.IGNORECASE)
_ROW_NAMES = ("", "Unnamed: 0")

Record = tuple[int, list[str]]


class Sheet(NamedTuple):
    """The cells under the header. Columns are stored as joined text, which keeps them small."""

    delimiter: str
    header_line: int
    header: list[str]
    """As given, with an empty heading over R's row names."""
    lines: Ints
    joined: list[list[str]]
    notices: list[str]

    def column(self, place: int) -> list[str]:
        """Return a column's cells, as given."""
        return "\0".join(self.joined[place]).split("\0")

    def is_blank(self, place: int) -> bool:
        """Tell whether a column has no text under its heading."""
        return not any(part.replace("\0", "").strip() for part in self.joined[place])

    def names(self, path: str) -> dict[int, str]:
        """Return the name of each column that has a heading or any content."""
        names = {
            place: heading.strip() or f"column {place + 1}"
            for place, heading in enumerate(self.header)
            if heading.strip() or not self.is_blank(place)
        }
        for name, count in Counter(names.values()).items():
            if count > 1:
                raise DataError(
                    f"{path}:{self.header_line}: two columns are named {show(name)}. Give each "
                    "column its own name, in a header above the rows."
                )
        return names

    def has_row_names(self) -> bool:
        """Tell whether the first column is the index that R and pandas write."""
        unnamed = self.header[0].strip() in _ROW_NAMES
        return unnamed and len(self.header) > 2 and not self.is_blank(0)


def read_sheet(text: str, path: str, lone: str | None = None) -> Sheet:
    """Split the text into a header and columns.

    ``lone`` is the training data's feature, if it has only one. A file of that column alone
    shows no delimiter, and its header would pass for a title.
    """
    delimiter, start = _delimiter(text, path, lone)
    empty: list[Record] = []
    notices: list[str] = []
    records = _records(text, path, delimiter, start, empty, notices)
    top = list(itertools.islice(records, _SAMPLE_ROWS))
    if len(top) < 2:
        raise DataError(
            f"{path}:1: there are no rows. Put the column names on the first line, and a row on "
            "each line below."
        )
    place, header = _find_header(top, lone)
    header_line = top[place][0]
    limits.check_shape(f"{path}:{header_line}", text.count("\n"), len(header))
    if place:
        above = plural(place, "line")
        notices.append(f"{path}: line {header_line} is the header; skipped {above} above it.")

    lines: list[int] = []
    joined: list[list[str]] = [[] for _ in header]
    body = _body(itertools.chain(top[place + 1 :], records), header, path, notices)
    while block := list(itertools.islice(body, 1 + _CELLS_AT_ONCE // len(header))):
        numbers, rows = zip(*block, strict=True)
        lines += numbers
        for parts, cells in zip(joined, zip(*rows, strict=True), strict=True):
            parts.append("\0".join(cells))
    if not lines:
        raise DataError(f"{path}:{header_line}: no rows follow the header. Add some.")
    # In a table of one column, a blank line between rows is an empty cell.
    last = lines[-1] if len(header) == 1 else 0
    if skipped := [line for line, cells in empty if line > header_line and (cells or line < last)]:
        notices.append(
            f"{path}:{skipped[0]}: skipped {plural(len(skipped), 'row')} of empty cells. Write ? "
            "in a cell to keep such a row."
        )
    return Sheet(delimiter, header_line, header, np.array(lines), joined, notices)


def _delimiter(text: str, path: str, lone: str | None) -> tuple[str, int]:
    """Return the delimiter, and where the table starts after Excel's ``sep=`` line."""
    if stated := _SEPARATOR_LINE.match(text):
        return stated[1], stated.end()
    first_line = text[:_SAMPLE_LENGTH].partition("\n")[0]
    if "\t" not in first_line and _is_named(first_line.strip('" '), lone):
        return next((unused for unused in DELIMITERS if unused not in text), ","), 0

    from clevercsv import Detector

    sample = text[:_SAMPLE_LENGTH].lstrip("\n")
    if len(text) > _SAMPLE_LENGTH:
        sample = sample[: sample.rfind("\n") + 1] or sample
    present = [delimiter for delimiter in DELIMITERS if delimiter in sample]
    if len(present) < 2:
        return (*present, ",")[0], 0
    dialect = Detector().detect(sample, delimiters=present)
    if dialect is None or dialect.delimiter not in DELIMITERS:
        raise DataError(
            f"{path}:1: it is unclear whether commas, semicolons or tabs separate the columns. "
            "Add a first line such as sep=; that says which."
        )
    return dialect.delimiter, 0


def _records(
    text: str, path: str, delimiter: str, start: int, empty: list[Record], notices: list[str]
) -> Iterator[Record]:
    """Yield each record that has any text, with the line on which it starts.

    The others are added to ``empty``. A quote that may have swallowed rows gets a notice.
    """
    skipped = text.count("\n", 0, start)
    # Spaces after a closing quote are stray, but a strict reader refuses them.
    padding = re.compile(rf'(?<=[^"{delimiter}\n]") ++(?={delimiter}|$)', re.MULTILINE)
    lines = (
        line + "\n"
        for _, block in line_blocks(text, path, start, skipped + 1)
        for line in (padding.sub("", block) if '" ' in block else block).split("\n")
    )
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    line, warned = skipped + 1, False
    try:
        for cells in reader:
            if "".join(cells).strip():
                yield line, cells
            else:
                empty.append((line, cells))
            end = skipped + reader.line_num
            if end > line and not warned and _holds_a_row(cells, delimiter):
                warned = True
                notices.append(
                    f"{path}:{line}: a quote makes one row of lines {line} to {end}. If they are "
                    "separate rows, remove the quote."
                )
            line = end + 1
    except csv.Error as error:
        if delimiter not in text:
            raise DataError(
                f"{path}:{line}: no delimiter follows a quote. Separate the columns with commas, "
                "semicolons or tabs; in R, use write.csv."
            ) from None
        raise DataError(
            f"{path}:{line}: a quote is not closed where its cell ends, or a cell is too long "
            f'({error}). Close the quote, and write "" for a quote inside a cell.'
        ) from None


def _holds_a_row(cells: list[str], delimiter: str) -> bool:
    return any("\n" in cell and cell.count(delimiter) >= len(cells) - 1 for cell in cells)


def _is_named(heading: str, name: str | None) -> bool:
    return name is not None and label_key(heading) == label_key(name)


def _find_header(top: list[Record], lone: str | None) -> tuple[int, list[str]]:
    """Return the first record that is as wide as the rows and names most of their columns."""
    width = Counter(len(cells) for _, cells in reversed(top[1:])).most_common(1)[0][0]
    rows = [cells for _, cells in top if len(cells) == width]
    in_use = sum(any(cell.strip() for cell in column) for column in zip(*rows, strict=True))
    for place, (line, cells) in enumerate(top[:-1]):
        named = sum(bool(cell.strip()) for cell in cells)
        if cells[0].startswith("#") and len(cells) != width:
            continue
        if len(cells) == width - 1 and named > 1 and in_use == width:
            # R's write.table has no heading over the row names. A title is followed by a gap.
            first = [row[0] for _, row in top[place + 1 :]]
            if top[place + 1][0] > line + 1:
                continue
            if len(set(first)) == len(first) and len({name.isdigit() for name in first}) == 1:
                return place, ["", *cells]
        if 2 * named > in_use and (named > 1 or in_use == 1):
            return place, cells
        if len(cells) == width > 1 and _is_named(cells[-1], lone):
            return place, cells
    return 0, top[0][1]


def _body(
    records: Iterator[Record], header: list[str], path: str, notices: list[str]
) -> Iterator[Record]:
    """Yield the rows, each as wide as the header."""
    width = len(header)
    named = max(place for place, heading in enumerate(header) if heading.strip()) + 1
    for line, cells in records:
        if len(cells) != width:
            if len(cells) < named or "".join(cells[width:]).strip():
                raise DataError(
                    f"{path}:{line}: {plural(len(cells), 'cell')}, but the header has {named}. "
                    "Give every row one cell for each column, quote a cell that holds the "
                    "delimiter, and delete any notes above or below the table."
                )
            cells = (cells + [""] * width)[:width]
        if cells == header:
            notices.append(f"{path}:{line}: skipped a repeat of the header.")
        else:
            yield line, cells
