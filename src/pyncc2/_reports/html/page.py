"""The blocks of a page, and their rendering through one escaping template."""

from collections.abc import Iterable, Sequence

from pyncc2._reports import document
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
from pyncc2._reports.html import page_of
from pyncc2._reports.sections import (
    CURVE_NOTE,
    MOST_BARS,
    about,
    bar_chart,
    missing_values,
    set_sizes,
    variants,
)

INTERVAL_NOTE = "The black mark is NBC's posterior, and the band is what NCC2 leaves open."
Interval = Band
__all__ = ["Block", "Folded", "Heading", "HeatMap", "Instance", "Notes", "Paragraph"]
__all__ += ["CURVE_NOTE", "MOST_BARS", "about", "bar_chart", "missing_values", "set_sizes"]
__all__ += ["variants"]


def Chart(
    address: str, description: str, caption: str = "", is_wide: bool = False
) -> document.Chart:
    return document.Chart(lambda: address, description, caption, is_wide)


def render(title: str, subject: str, findings: Sequence[str], blocks: Iterable[Block]) -> str:
    return page_of(Document(title, subject, [Findings(findings), *blocks]))
