"""A report is one list of blocks, which the console, the text file and the page each write.

The code that builds blocks lays nothing out, and is never told which medium is being written. A
block appears in all three, except as these rules say:

- ``Only(PAGE, ...)`` tags blocks for some media. It can tag sentences and a table's cells too.
- ``Limited`` gives a long table as many rows as each medium has room for.
- Only a page draws a ``Chart`` or a ``HeatMap``, and the console shows no ``Collapsible``.

Figures travel as ``Value``, so that a saved table has them unrounded.
"""

import enum
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple


class Medium(enum.Flag):
    """Where a report is written."""

    CONSOLE = enum.auto()
    """A summary for one screen."""
    TEXT = enum.auto()
    """The result file, whose tables have every row."""
    PAGE = enum.auto()
    """HTML, with charts."""


CONSOLE, TEXT, PAGE = Medium
FILES, PLAIN, EVERYWHERE = TEXT | PAGE, CONSOLE | TEXT, CONSOLE | TEXT | PAGE
CREDAL_NAMES = "NBC's posterior", "NCC2's bounds"


class Only:
    """Blocks, sentences or cells that appear in some media only.

    A generator among them is run for those media alone, so the others don't pay for its work.
    """

    def __init__(self, media: Medium, *parts: "Block | Cell | Iterator[Block | Cell]") -> None:
        self.media, self.parts = media, parts


class Limited(NamedTuple):
    """Blocks that list many things, and the most that the console and a page have room for."""

    build: Callable[[int | None], "Block | Iterator[Block]"]
    """Gives the blocks for a limit. The limit is None if there is room for all."""
    console: int | None = None
    page: int | None = None


class Value(NamedTuple):
    """A figure in a table: as it is shown, and as it was computed. Shares are from 0 to 1."""

    text: str
    number: float | None
    low: float | None = None
    high: float | None = None
    share: float | None = None
    """What a count is a share of its total, if the text shows that too."""

    def __str__(self) -> str:
        return self.text


Cell = str | Value | Only


class Grid(NamedTuple):
    """A table. The columns in ``left`` hold words. A last one with no heading explains its row."""

    header: Sequence[Cell]
    rows: Sequence[Sequence[Cell]]
    left: Sequence[int] = (0,)
    may_lose_columns: bool = False
    """Whether the console drops its last columns until it fits the screen."""
    name: str = ""
    """What a page names its CSV file after, if not after its section."""


class Findings(NamedTuple):
    """What the reader must not miss. A page sets it off in a box."""

    sentences: Sequence[str | Only]


class Heading(NamedTuple):
    """A section's title, and a line on how to read the section."""

    text: str
    note: str = ""
    starts_a_page: bool = False
    """Whether the section starts a new sheet when it is printed."""


class Paragraph(NamedTuple):
    """Running text."""

    text: str


class Notes(NamedTuple):
    """Short remarks on the block before."""

    lines: Sequence[str | Only]


class Verbatim(NamedTuple):
    """Lines whose layout is fixed, as that of JNCC2's sections is."""

    lines: Iterable[str]


class Chart(NamedTuple):
    """An image, and what it shows in words."""

    draw: Callable[[], str]
    """Gives the image's data address. It imports Matplotlib, so that text reports needn't."""
    description: str
    caption: str = ""
    is_wide: bool = False
    """Whether it takes the page's width. On a phone it then scrolls."""


class Collapsible(NamedTuple):
    """Blocks that a page shows at a click. A printed page has them only if they are open."""

    title: str
    blocks: Iterable[Any]
    is_open: bool = False
    """Whether they are open at first. They must then be tables, and stand in columns."""


class HeatMap(NamedTuple):
    """A confusion matrix. Each cell has its count and its share of the row."""

    caption: str
    classes: Sequence[str]
    cells: Sequence[Sequence[tuple[Cell, float]]]

    @property
    def grid(self) -> Grid:
        """Its counts, as a table."""
        pairs = zip(self.classes, self.cells, strict=True)
        rows = [[label, *(count or "0" for count, _ in row)] for label, row in pairs]
        return Grid(["true class", *self.classes], rows)


class ClassRange(NamedTuple):
    """A class's posterior probability, with its lower and upper limits."""

    label: str
    posterior: float
    lower: float
    upper: float


class RowAnswer(NamedTuple):
    """One row's answer, its classes' ranges, and perhaps its explanation."""

    title: str
    ranges: Sequence[ClassRange] = ()
    sentences: Sequence[str] = ()
    names: tuple[str, str] = CREDAL_NAMES
    """The headings of the posteriors and the ranges."""

    @property
    def grid(self) -> Grid:
        """Its ranges, as a table."""
        rows = [
            (
                label,
                Value(f"{posterior:.1%}", posterior),
                Value(f"{lower:.1%} to {upper:.1%}", None, lower, upper),
            )
            for label, posterior, lower, upper in self.ranges
        ]
        return Grid(["class", *self.names], rows)


Block = (
    Findings
    | Heading
    | Paragraph
    | Notes
    | Verbatim
    | Grid
    | Chart
    | Collapsible
    | HeatMap
    | RowAnswer
    | Only
    | Limited
)


class Report(NamedTuple):
    """All that a command has to say. Nothing is built until a writer asks for it."""

    title: str
    subject: str
    """The file or the files that it is about."""
    notices: Sequence[str]
    blocks: Callable[[], Iterable[Block]]
    json: Callable[[], Iterable[str]]
    """Gives the text for --json, in parts."""
    appendix: Callable[[], Iterable[str]] = tuple
    """Gives the end of the text file, in parts, since it may be too long to hold in memory."""


def picked(parts: Iterable[Any], medium: Medium) -> Iterator[Any]:
    """Yield the blocks, sentences or cells that one medium shows, with no tag left in them.

    >>> notes = Notes(["for all", Only(FILES, "for the files")])
    >>> list(picked([notes, Only(PAGE, Heading("For the page"))], CONSOLE))
    [Notes(lines=['for all'])]
    """

    def kept(items: Iterable[Any]) -> list[Any]:
        return list(picked(items, medium))

    for part in parts:
        match part:
            case str() | Value():
                yield part
            case Only():
                if medium in part.media:
                    yield from picked(part.parts, medium)
            case Limited(build, console, page):
                yield from picked([build({CONSOLE: console, PAGE: page}.get(medium))], medium)
            case Iterator():
                yield from picked(part, medium)
            case Findings(sentences) | Notes(sentences):
                yield type(part)(kept(sentences))
            case Grid(header, rows):
                yield part._replace(header=kept(header), rows=list(filter(None, map(kept, rows))))
            case Collapsible():
                if medium in FILES and (blocks := kept(part.blocks)):
                    yield part._replace(blocks=blocks)
            case _:
                yield part
