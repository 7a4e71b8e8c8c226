"""Sections that the pages of several commands share."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from pyncc2._arrays import Ints
from pyncc2._jobs.run import Run
from pyncc2._learners.protocol import Learner
from pyncc2._reports import preamble
from pyncc2._reports.document import Block, Cell, Chart, Grid, Heading, Notes
from pyncc2._reports.html import charts
from pyncc2._reports.layout import number_cell
from pyncc2._words import plural

MOST_BARS = 40  # in one chart
_MOST_FEATURE_LINES = 40  # on how often a feature was dropped or selected
CURVE_NOTE = (
    "A curve that climbs shows that the classifier knows which of its answers are doubtful."
)


def variants(learners: Iterable[Learner[Any]]) -> dict[str, str]:
    """Map each classifier that is a variant of another to that one, so that charts pair them."""
    return {learner.short: learner.variant_of for learner in learners if learner.variant_of}


def bar_chart(
    bars: Sequence[charts.Bar], axis_label: str, *, shares: bool = True, caption: str = ""
) -> list[Block]:
    """Draw the first bars, and say if there are more."""
    if not (shown := bars[:MOST_BARS]):
        return []
    words = "; ".join(f"{bar.label}: {bar.text}" for bar in shown)
    chart = Chart(lambda: charts.bars(shown, axis_label, shares=shares), words, caption)
    if len(bars) > len(shown):
        return [chart, Notes([f"The first {len(shown)} of {len(bars):,} are drawn."])]
    return [chart]


def set_sizes(sizes: Ints, n_classes: int) -> list[Block]:
    """Draw how many classes NCC2's answers hold. With two classes there is nothing to draw."""
    bars = [
        charts.Bar(plural(size, "class"), share, f"{share:.2%}", colour=int(size > 1))
        for size, share in enumerate((sizes / sizes.sum()).tolist())
        if share and n_classes > 2
    ]
    return bar_chart(bars, "share of NCC2's answers", caption="Set sizes")


def missing_values(run: Run) -> Iterator[Block]:
    """Draw each feature's share of gaps in the training rows."""
    declarations = run.settings.declarations
    non_mar = {*declarations.training, *declarations.testing} if declarations else set()
    ranked = sorted(zip(run.gaps, run.schema.names, strict=True), key=lambda pair: -pair[0])
    bars = [
        charts.Bar(name, gaps / run.rows, f"{gaps:,}, non-MAR", colour=1)
        if name in non_mar
        else charts.Bar(name, gaps / run.rows, f"{gaps:,}")
        for gaps, name in ranked
        if gaps
    ]
    rows = "the data" if run.is_cross_validation else "the training rows"
    note = f"Features with gaps in {rows}: {len(bars)} of {len(ranked)}."
    if run.testing is not None:
        note += " The rows that were classified are not counted here."
    yield Heading(f"Missing values in {rows}", note)
    yield from bar_chart(bars, "share of the rows")


def row_account(run: Run, unlabelled: int, unlabelled_testing: int = 0) -> list[Block]:
    """Account for every row from the files to the analysis, given those without a class."""
    origin, testing = run.schema.origin, run.testing
    learnt = {"training" if testing else "data": (run.rows + unlabelled, unlabelled, 0)}
    files = {} if run.stored else learnt
    skipped = [*origin.skipped]
    if testing is not None:
        seen = testing.seen if testing.seen_dropped else 0
        files["testing"] = (testing.rows, unlabelled_testing, seen)
        skipped += testing.skipped
    steps = ("read from the file", "without a class", "also in training, so not scored", "analysed")
    columns = [[*counts, counts[0] - sum(counts[1:])] for counts in files.values()]
    rows: list[list[Cell]] = [
        [step, *map(number_cell, counts)]
        for step, *counts in zip(steps, *columns, strict=True)
        if any(counts) or step != steps[2]
    ]
    if origin.copies:
        skipped.append(f"Copies of other rows: {origin.copies:,}. They are among those analysed.")
    return [Heading("Rows, from file to analysis"), Grid(["rows", *files], rows), Notes(skipped)]


def about(run: Run, notices: Sequence[str]) -> Iterator[Block]:
    """Yield the section that ends a page: the data, the options and the notices."""
    lines = preamble.feature_lines(run)
    if more := len(lines[_MOST_FEATURE_LINES:]):
        lines[_MOST_FEATURE_LINES:] = [f"The text report has {more:,} more such lines."]
    yield from (Heading("About this run"), preamble.facts(run), Notes([*notices, *lines]))
