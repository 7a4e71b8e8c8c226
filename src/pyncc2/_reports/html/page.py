"""The blocks of a page, and their rendering through one escaping template."""

from collections.abc import Iterable, Sequence
from importlib import resources
from typing import Any, NamedTuple

import jinja2

from pyncc2._arrays import Ints
from pyncc2._jobs.run import Run
from pyncc2._learners.protocol import Learner
from pyncc2._reports import preamble
from pyncc2._reports.html import charts, saving
from pyncc2._reports.layout import Grid
from pyncc2._version import __version__
from pyncc2._words import plural, visible

MOST_BARS = 40
INTERVAL_NOTE = "The black mark is NBC's posterior, and the band is what NCC2 leaves open."
CURVE_NOTE = (
    "A curve that climbs shows that the classifier knows which of its answers are doubtful."
)


class Heading(NamedTuple):
    """A section's title, and a line on how to read the section."""

    text: str
    note: str = ""


class Notes(NamedTuple):
    """A list of short remarks."""

    lines: Sequence[str]


class Chart(NamedTuple):
    """An image, and what it shows in words."""

    address: str
    description: str
    caption: str = ""
    is_wide: bool = False
    """Whether it takes the page's width. On a phone it then scrolls."""


class Paragraph(NamedTuple):
    """Running text."""

    text: str


class Folded(NamedTuple):
    """Tables that the reader opens. They are not printed unless open."""

    title: str
    grids: Sequence[Grid]


class HeatMap(NamedTuple):
    """A confusion matrix. Each cell has its text and its share of the row."""

    caption: str
    classes: Sequence[str]
    cells: Sequence[Sequence[tuple[str, float]]]

    @property
    def grid(self) -> Grid:
        """Its counts, as a table."""
        pairs = zip(self.classes, self.cells, strict=True)
        rows = [[label, *(text or "0" for text, _ in row)] for label, row in pairs]
        return Grid(["true class", *self.classes], rows)


class Interval(NamedTuple):
    """A class's posterior within its bounds."""

    label: str
    posterior: float
    lower: float
    upper: float


class Instance(NamedTuple):
    """One row's answer, its bounds, and perhaps its explanation."""

    title: str
    intervals: Sequence[Interval]
    sentences: Sequence[str] = ()


Block = Heading | Notes | Paragraph | Folded | Chart | HeatMap | Instance | Grid


def render(title: str, subject: str, findings: Sequence[str], blocks: Iterable[Block]) -> str:
    """Return the page. It opens with the findings."""
    environment = jinja2.Environment(
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: visible(value) if type(value) is str else value,
    )
    environment.filters["csv"] = saving.csv_address
    environment.globals["file_name"] = saving.FileNames()
    source = resources.files(__package__).joinpath("page.html.jinja").read_text("utf-8")
    blocks = list(blocks)
    instances = [block for block in blocks if isinstance(block, Instance)]
    return environment.from_string(source).render(
        title=title[0].upper() + title[1:],
        subject=subject,
        findings=findings,
        blocks=[(type(block).__name__, block) for block in blocks],
        bounds=_bounds_grid(instances),
        last_instance=instances[-1] if instances else None,
        version=__version__,
    )


def _bounds_grid(instances: Sequence[Instance]) -> Grid:
    rows = [
        [instance.title, label, *(f"{chance:.6g}" for chance in chances)]
        for instance in instances
        for label, *chances in instance.intervals
    ]
    return Grid(["answer", "class", "NBC's posterior", "lower bound", "upper bound"], rows)


def variants(learners: Iterable[Learner[Any]]) -> dict[str, str]:
    """Map each classifier that is a variant of another to that one, so that charts pair them."""
    return {own.short: own.variant_of for own in learners if own.variant_of}


def bar_chart(
    items: Sequence[charts.Bar], axis_label: str, *, shares: bool = True, caption: str = ""
) -> list[Block]:
    """Draw the first bars, and say if there are more."""
    if not (shown := items[:MOST_BARS]):
        return []
    words = "; ".join(f"{item.label}: {item.text}" for item in shown)
    chart = Chart(charts.bars(shown, axis_label, shares=shares), words, caption)
    if len(items) > len(shown):
        return [chart, Notes([f"The first {len(shown)} of {len(items):,} are drawn."])]
    return [chart]


def set_sizes(sizes: Ints, n_classes: int) -> list[Block]:
    """Draw how many classes NCC2's answers hold. With two classes there is nothing to draw."""
    items = [
        charts.Bar(plural(size, "class"), share, f"{share:.2%}", colour=int(size > 1))
        for size, share in enumerate((sizes / sizes.sum()).tolist())
        if share and n_classes > 2
    ]
    return bar_chart(items, "share of NCC2's answers", caption="Set sizes")


def missing_values(run: Run) -> list[Block]:
    """Draw each feature's share of gaps."""
    declarations = run.settings.declarations
    non_mar = {*declarations.training, *declarations.testing} if declarations else set()
    ranked = sorted(zip(run.gaps, run.schema.names, strict=True), key=lambda item: -item[0])
    items = [
        charts.Bar(name, gaps / run.rows, f"{gaps:,}, non-MAR", colour=1)
        if name in non_mar
        else charts.Bar(name, gaps / run.rows, f"{gaps:,}")
        for gaps, name in ranked
        if gaps
    ]
    complete = len(ranked) - len(items)
    note = f"Features with no missing value: {complete} of {len(ranked)}."
    return [
        Heading("Missing values per feature", note),
        *bar_chart(items, "share of the training rows"),
    ]


def about(run: Run, notices: Sequence[str]) -> list[Block]:
    """Say what was run on what."""
    lines = preamble.feature_lines(run)
    if more := len(lines[MOST_BARS:]):
        lines[MOST_BARS:] = [f"The text report has {more:,} more such lines."]
    return [
        Heading("About this run"),
        preamble.facts(run),
        Notes([*notices, *lines]),
    ]
