"""A report as a list of blocks, which text, page and CSV each render.

A command has one generator of blocks. It is told the ``Medium``, so that it can give the console
less than a file, and it lays nothing out. Figures travel as ``Value``, so a saved table has them
unrounded.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Literal, NamedTuple

Medium = Literal["console", "text", "page"]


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


Cell = str | Value


class Grid(NamedTuple):
    """A table. The columns in ``left`` hold words. A last one with no heading explains its row."""

    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    left: Sequence[int] = (0,)


class Findings(NamedTuple):
    """What the reader must not miss. A page sets it off in a box."""

    sentences: Sequence[str]


class Heading(NamedTuple):
    """A section's title, and a line on how to read the section."""

    text: str
    note: str = ""
    starts_a_page: bool = False
    """Whether it does so in print."""


class Paragraph(NamedTuple):
    """Running text."""

    text: str


class Notes(NamedTuple):
    """Short remarks on the block before."""

    lines: Sequence[str]


class Verbatim(NamedTuple):
    """Lines whose layout is fixed, as that of JNCC2's sections is."""

    lines: Iterable[str]


class Chart(NamedTuple):
    """An image, and what it shows in words. Only a page draws it."""

    draw: Callable[[], str]
    """Gives the image's data address. It imports Matplotlib, so that text reports needn't."""
    description: str
    caption: str = ""
    is_wide: bool = False
    """Whether it takes the page's width. On a phone it then scrolls."""


class Folded(NamedTuple):
    """Tables that the reader of a page opens. They are not printed unless open."""

    title: str
    grids: Sequence[Grid]
    is_open: bool = False
    """Whether they are open at first. They then stand in columns, as far as they fit."""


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


class Band(NamedTuple):
    """A class's posterior, and the range that is left open around it."""

    label: str
    posterior: float
    lower: float
    upper: float


class Instance(NamedTuple):
    """One row's answer, its bands, and perhaps its explanation."""

    title: str
    bands: Sequence[Band] = ()
    sentences: Sequence[str] = ()
    names: tuple[str, str] = ("NBC's posterior", "NCC2's bounds")
    """The headings of a band's posterior and range. Apart, they don't read as an interval."""

    @property
    def grid(self) -> Grid:
        """Its bands, as a table."""
        rows = [
            (
                label,
                Value(f"{posterior:.1%}", posterior),
                Value(f"{lower:.1%} to {upper:.1%}", None, lower, upper),
            )
            for label, posterior, lower, upper in self.bands
        ]
        return Grid(["class", *self.names], rows)


Block = (
    Findings | Heading | Paragraph | Notes | Verbatim | Grid | Chart | Folded | HeatMap | Instance
)


class Document(NamedTuple):
    """A whole report."""

    title: str
    subject: str
    """The file or the files that it is about."""
    blocks: Iterable[Block]
