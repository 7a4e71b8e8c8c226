"""A report as plain text, for the console and the result file."""

import itertools
import unicodedata
from collections.abc import Iterable, Iterator

from pyncc2._reports.blocks import (
    CONSOLE,
    TEXT,
    Block,
    Collapsible,
    Findings,
    Grid,
    Heading,
    Notes,
    Paragraph,
    Report,
    RowAnswer,
    Verbatim,
    picked,
)
from pyncc2._version import __version__
from pyncc2._words import visible

WIDTH = 100
"""The characters in a line of the console or the text file."""
_GUTTER = 4  # spaces between tables that stand side by side


def text_of(report: Report) -> Iterator[str]:
    """Yield the text of a result file, in parts."""
    body = _laid_out(picked(report.blocks(), TEXT))
    lines = [f"pyncc2 {__version__}: {report.title}", "", *body]
    yield "".join(visible(line) + "\n" for line in lines)
    yield from report.appendix()


def summary_of(blocks: Iterable[Block]) -> list[str]:
    """Return the lines for the console."""
    return _laid_out(on_the_console(blocks))


def on_the_console(blocks: Iterable[Block]) -> Iterator[Block]:
    """Yield the blocks that the console shows, with its tables cut to the screen's width."""
    for block in picked(blocks, CONSOLE):
        while isinstance(block, Grid) and block.may_lose_columns and _is_too_wide(block):
            block = _without_last_column(block)
        yield block


def grid_lines(grid: Grid) -> list[str]:
    """Return a table as aligned lines."""
    rows = [[visible(str(cell)) for cell in row] for row in (grid.header, *grid.rows) if row]
    widths = [max(map(width_of, column)) for column in zip(*rows, strict=True)]
    left = {place % len(widths) for place in grid.left} if widths else set()

    def padded(place: int, cell: str) -> str:
        padding = " " * (widths[place] - width_of(cell))
        return cell + padding if place in left else padding + cell

    return ["  ".join(map(padded, range(len(row)), row)).rstrip() for row in rows]


def wrapped(text: str, first: str = "", indent: str = "", width: int = WIDTH) -> list[str]:
    """Break a paragraph to fit a terminal."""
    if len(line := first + visible(text)) <= width:
        return [line]
    import textwrap

    wrapper = textwrap.TextWrapper(width, first, indent, break_on_hyphens=False)
    return wrapper.wrap(visible(text))


def width_of(text: str) -> int:
    """Return the columns that a text takes on a terminal."""
    if text.isascii():
        return len(text)
    wide = sum(unicodedata.east_asian_width(character) in "WF" for character in text)
    return len(text) + wide - sum(bool(unicodedata.combining(character)) for character in text)


def _is_too_wide(grid: Grid) -> bool:
    return len(grid.header) > 2 and max(map(len, grid_lines(grid))) > WIDTH


def _without_last_column(grid: Grid) -> Grid:
    left = [place for place in grid.left if 0 <= place < len(grid.header) - 1]
    return grid._replace(header=grid.header[:-1], rows=[row[:-1] for row in grid.rows], left=left)


def _laid_out(blocks: Iterable[Block]) -> list[str]:
    """Put an empty line between blocks, but not before notes or after a heading with no note."""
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
        case Findings(sentences) | Notes(sentences):
            for sentence in sentences:
                yield from wrapped(str(sentence), indent="  ")
        case Heading(text, note):
            yield text
            if note:
                yield from wrapped(note)
        case Paragraph(text):
            yield from wrapped(text)
        case Verbatim(lines):
            yield from lines
        case Grid():
            yield from _glossed(block)
        case Collapsible(title, blocks, is_open):
            yield from _laid_out([Heading(title), *(_in_columns(blocks) if is_open else blocks)])
        case RowAnswer(title, ranges, sentences):
            yield title
            for sentence in sentences:
                yield from wrapped(sentence, "  ", "    ")
            if sentences and ranges:
                yield ""
            yield from (f"  {line}" for line in grid_lines(block.grid) if ranges)


def _in_columns(grids: Iterable[Grid]) -> Iterator[Block]:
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


def _glossed(grid: Grid) -> list[str]:
    """Lay out a table. If its explaining column makes it too wide, that column goes below it."""
    lines = grid_lines(grid) if grid.rows else []
    if not lines or not grid.header or grid.header[-1] or max(map(len, lines)) <= WIDTH:
        return lines
    glosses = " ".join(f"{row[0]}: {row[-1]}." for row in grid.rows if row[-1])
    return grid_lines(_without_last_column(grid)) + (wrapped(glosses) if glosses else [])
