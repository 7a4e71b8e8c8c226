"""The blocks of a page, and their rendering through one escaping template."""

from collections.abc import Iterable, Sequence
from typing import Any

from pyncc2._arrays import Ints
from pyncc2._jobs.run import Run
from pyncc2._learners.protocol import Learner
from pyncc2._reports import document, preamble
from pyncc2._reports.document import (
    Band,
    Block,
    Document,
    Findings,
    Folded,
    Heading,
    HeatMap,
    Instance,
    Notes,
    Paragraph,
)
from pyncc2._reports.html import charts, page_of
from pyncc2._words import plural

MOST_BARS = 40
INTERVAL_NOTE = "The black mark is NBC's posterior, and the band is what NCC2 leaves open."
CURVE_NOTE = (
    "A curve that climbs shows that the classifier knows which of its answers are doubtful."
)


Interval = Band
__all__ = ["Block", "Folded", "Heading", "HeatMap", "Instance", "Notes", "Paragraph"]


def Chart(
    address: str, description: str, caption: str = "", is_wide: bool = False
) -> document.Chart:
    return document.Chart(lambda: address, description, caption, is_wide)


def render(title: str, subject: str, findings: Sequence[str], blocks: Iterable[Block]) -> str:
    return page_of(Document(title, subject, [Findings(findings), *blocks]))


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
