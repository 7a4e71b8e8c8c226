"""A document as plain text, for the console and the result file."""

import itertools
import unicodedata
from collections.abc import Iterable, Iterator, Sequence

from pyncc2._reports.document import (
    Block,
    Document,
    Findings,
    Folded,
    Grid,
    Heading,
    HeatMap,
    Instance,
    Notes,
    Paragraph,
    Verbatim,
)
from pyncc2._version import __version__
from pyncc2._words import visible

WIDTH = 100
_GUTTER = 4  # between columns of tables


def text_of(document: Document) -> str:
    """Return the text of a result file."""
    lines = [f"pyncc2 {__version__}: {document.title}", "", *lines_of(document.blocks)]
    return "".join(visible(line) + "\n" for line in lines)


def lines_of(blocks: Iterable[Block]) -> list[str]:
    """Lay blocks out. An empty line parts them, but not before notes or after a bare heading."""
    lines: list[str] = []
    is_open = True
    for block in blocks:
        if found := list(_lines(block)):
            if not is_open and not isinstance(block, Notes):
                lines.append("")
            lines += found
            is_open = isinstance(block, Heading) and not block.note
    return lines


def _lines(block: Block) -> Iterator[str]:
    match block:
        case Findings(sentences):
            for sentence in sentences:
                yield from wrapped(sentence, indent="  ")
        case Heading(text, note):
            yield text
            if note:
                yield from wrapped(note)
        case Paragraph(text):
            yield from wrapped(text)
        case Notes(lines):
            for line in lines:
                yield from wrapped(line, indent="  ")
        case Verbatim(lines):
            yield from lines
        case Grid():
            yield from _glossed(block)
        case Folded(title, grids, is_open):
            yield from lines_of([Heading(title), *(_in_columns(grids) if is_open else grids)])
        case HeatMap():
            yield from (block.caption, *grid_lines(block.grid))
        case Instance(title, bands, sentences):
            yield title
            for sentence in sentences:
                yield from wrapped(sentence, "  ", "    ")
            if sentences and bands:
                yield ""
            yield from (f"  {line}" for line in grid_lines(block.grid) if bands)


def _in_columns(grids: Sequence[Grid]) -> Iterator[Block]:
    """Set the narrow tables in columns of about equal length, and the others below them."""
    tables = [(grid, [*grid_lines(grid), ""]) for grid in grids]
    narrow = [lines for _, lines in tables if _is_narrow(lines)]
    if narrow:
        width = max(map(_widest, narrow)) + _GUTTER
        columns: list[list[str]] = [[] for _ in range((WIDTH + _GUTTER) // width)]
        n_lines, done = sum(map(len, narrow)), 0
        for lines in narrow:  # each goes to the column in which its middle falls
            columns[(2 * done + len(lines)) * len(columns) // (2 * n_lines)] += lines
            done += len(lines)
        rows = itertools.zip_longest(*filter(None, columns), fillvalue="")
        padded = ("".join(cell + " " * (width - width_of(cell)) for cell in row) for row in rows)
        yield Verbatim([line.rstrip() for line in padded][:-1])
    yield from (grid for grid, lines in tables if not _is_narrow(lines))


def _is_narrow(lines: Iterable[str]) -> bool:
    """Whether two such tables fit side by side."""
    return 2 * _widest(lines) + _GUTTER <= WIDTH


def _widest(lines: Iterable[str]) -> int:
    return max(map(width_of, lines))


def grid_lines(grid: Grid) -> list[str]:
    """Return a table as aligned lines."""
    rows = [[visible(str(cell)) for cell in row] for row in (grid.header, *grid.rows) if row]
    widths = [max(map(width_of, column)) for column in zip(*rows, strict=True)]
    left = {place % len(widths) for place in grid.left} if widths else set()

    def padded(place: int, cell: str) -> str:
        padding = " " * (widths[place] - width_of(cell))
        return cell + padding if place in left else padding + cell

    return ["  ".join(map(padded, range(len(row)), row)).rstrip() for row in rows]


def _glossed(grid: Grid) -> list[str]:
    """Keep a last column of glosses beside the figures if it fits, and else put it below."""
    lines = grid_lines(grid) if grid.rows else []
    if not lines or not grid.header or grid.header[-1] or max(map(len, lines)) <= WIDTH:
        return lines
    left = [place for place in grid.left if 0 <= place < len(grid.header) - 1]
    figures = Grid(grid.header[:-1], [row[:-1] for row in grid.rows], left)
    glosses = " ".join(f"{row[0]}: {row[-1]}." for row in grid.rows if row[-1])
    return grid_lines(figures) + (wrapped(glosses) if glosses else [])


def wrapped(text: str, first: str = "", indent: str = "") -> list[str]:
    """Break a paragraph to fit a terminal."""
    if len(line := first + visible(text)) <= WIDTH:
        return [line]
    import textwrap

    wrapper = textwrap.TextWrapper(WIDTH, first, indent, break_on_hyphens=False)
    return wrapper.wrap(visible(text))


def width_of(text: str) -> int:
    """Return the columns that a text takes on a terminal."""
    if text.isascii():
        return len(text)
    wide = sum(unicodedata.east_asian_width(character) in "WF" for character in text)
    return len(text) + wide - sum(bool(unicodedata.combining(character)) for character in text)
