"""The parts of a page that need the true classes: those of cv and test."""

from collections.abc import Iterator

import numpy as np

from pyncc2._evaluation.scoring import CURVE_POINTS
from pyncc2._evaluation.tally import Estimate
from pyncc2._jobs.results import Outcome
from pyncc2._learners.registry import NCC2
from pyncc2._reports import methods, preamble, validation
from pyncc2._reports.html import charts, page
from pyncc2._reports.html.curve_blocks import curve_blocks
from pyncc2._reports.html.page import Block, Chart, Heading, HeatMap, Notes, Paragraph
from pyncc2._reports.layout import Grid, amount, rough_amount, with_interval
from pyncc2._words import show
from pyncc2._works import cited_in

_MOST_HEAT_CLASSES = 40
_MOST_ROWS = 60


def findings(result: Outcome) -> Iterator[str]:
    """Lead as the summary does, and then say what the sets add."""
    yield validation.headline(result)
    yield from result.findings
    ncc2 = {name: estimate.mean for name, estimate in result.figures[NCC2].indicators.items()}
    if ncc2["single_accuracy"] is None:
        yield "The credal classifier (NCC2) never finds enough evidence for a single class."
        return
    sentence = (
        f"The credal classifier (NCC2) gives one class for {ncc2['determinacy']:.1%} of the rows, "
        f"and is right for {ncc2['single_accuracy']:.1%} of those."
    )
    if ncc2["nbc_when_imprecise"] is not None:
        sentence += (
            f" On the others it gives a set, and naive Bayes (NBC) is right for "
            f"{ncc2['nbc_when_imprecise']:.1%}."
        )
    yield sentence


def blocks(result: Outcome) -> Iterator[Block]:
    """Return the figures, from what matters most."""
    run = result.run
    note = f"Validation: {preamble.method(run)}. {validation.interval_note(result)}"
    yield Heading("Class by class", note)
    yield validation.class_grid(result, _MOST_ROWS if _has_many_classes(result) else None)
    yield Notes(list(_class_notes(result)))

    yield Heading("Single answers and probabilities")
    yield validation.label_grid(result)
    yield Notes([*validation.stakes_notes(result), *result.learners_notes])
    yield from _curves(result)
    yield from _groups(result)
    yield from _sets(result)

    note = "True classes are in the rows, and answers in the columns. Darker is more of its row."
    if run.repeats > 1:
        note += " Counts are means over the runs."
    yield Heading("Confusion matrices", note)
    first, *others = validation.labelling(result)
    yield _confusion(result, first.name, first.short)
    yield _confusion(result, NCC2, "NCC2, single answers only")
    yield from (_confusion(result, own.name, own.short) for own in others)

    found = ((own.short, result.figures[own.name].rejection_curve) for own in (first, *others))
    if curves := {name: curve for name, curve in found if curve is not None}:
        yield Heading("Accuracy-rejection curves", page.CURVE_NOTE)
        image = charts.curves(CURVE_POINTS, curves, page.variants(result.learners))
        yield Chart(image, "Accuracy against the share rejected")


def methods_blocks(result: Outcome) -> list[Block]:
    """Return the paragraph for a paper, and its references."""
    text = methods.paragraph(result)
    note = "What this run did, for a paper. Add where the data came from, and what else you tried."
    return [Heading("Methods", note), Paragraph(text), Notes(cited_in(text))]


def _has_many_classes(result: Outcome) -> bool:
    return len(result.classes) > _MOST_ROWS


def _class_notes(result: Outcome) -> Iterator[str]:
    yield (
        "Found: the share of a class's rows that get it as their answer. NCC2 gives the true class "
        "alone, or in a larger set, or it is wrong."
    )
    if len(result.classes) == 2 and (positive := result.run.positive) is not None:
        yield (
            f"As triage: {show(positive)} alone rules it in, the other class alone rules it out, "
            "and a set of both refers the row for a closer look."
        )
    if _has_many_classes(result):
        yield f"At most the {_MOST_ROWS} worst classes are shown. The text report has them all."


def _curves(result: Outcome) -> Iterator[Block]:
    found = ((own.short, result.figures[own.name].curves) for own in validation.labelling(result))
    if curves := {name: own for name, own in found if own is not None}:
        yield Heading("Curves", f"The positive class is {show(result.run.positive or '')}.")
        yield from curve_blocks(
            result.run, curves, page.variants(result.learners), result.threshold
        )


def _groups(result: Outcome) -> Iterator[Block]:
    if not result.groups:
        return
    note = "Each group was classified by a model that had not seen it."
    if len(result.groups) > _MOST_ROWS:
        note += f" The first {_MOST_ROWS} of {len(result.groups):,} are shown."
    yield Heading("Group by group", note)
    for learner in validation.labelling(result):
        grid = validation.group_grid(result, learner)
        yield grid._replace(rows=grid.rows[:_MOST_ROWS])


def _bar(result: Outcome, label: str, estimate: Estimate, colour: int = 0) -> charts.Bar:
    rows = estimate.rows / result.run.repeats
    text = f"{with_interval('', estimate)}, n = {rough_amount(rows)}"
    low, high = estimate.low, estimate.high
    interval = None if low is None or high is None else (low, high)
    return charts.Bar(label, estimate.mean or 0, text, interval, colour)


def _sets(result: Outcome) -> Iterator[Block]:
    yield Heading("Sets of classes")
    yield validation.set_grid(result)
    ncc2 = result.figures[NCC2].indicators
    split = [
        _bar(result, "NCC2 gives one class", ncc2["nbc_when_precise"]),
        _bar(result, "NCC2 gives a set", ncc2["nbc_when_imprecise"], 1),
    ]
    yield from page.bar_chart(split, "NBC's accuracy", caption="Where naive Bayes can be trusted")
    yield from page.set_sizes(result.set_sizes[NCC2], len(result.classes))

    yield Heading("Coverage by class", "How often the set holds the true class.")
    learners = validation.with_sets(result)
    found = [result.figures[own.name].class_coverage or () for own in learners]
    places = [c for c, own in enumerate(found[0]) if own.rows]
    if len(learners) == 1 and len(places) <= page.MOST_BARS:
        items = [_bar(result, result.classes[c], found[0][c]) for c in places]
        yield from page.bar_chart(items, "NCC2's coverage")
        return
    if _has_many_classes(result):
        places.sort(key=lambda c: min(own[c].mean or 0 for own in found))
        yield Notes([f"At most the {_MOST_ROWS} lowest are shown. The text report has all."])
    rows = [[result.classes[c], *(with_interval("", own[c]) for own in found)] for c in places]
    yield Grid(["class", *(own.short for own in learners)], rows[:_MOST_ROWS])


def _confusion(result: Outcome, classifier: str, caption: str) -> Block:
    matrix, classes = result.figures[classifier].confusion, result.classes
    if len(classes) > _MOST_HEAT_CLASSES:
        errors = matrix * ~np.eye(len(classes), dtype=bool)
        worst = np.argsort(-errors, axis=None, kind="stable")[: min(15, np.count_nonzero(errors))]
        rows = [
            [classes[true], classes[given], amount(errors[true, given])]
            for true, given in zip(*np.divmod(worst, len(classes)), strict=True)
        ]
        return Grid([f"{caption}: commonest errors", "classified as", "rows"], rows, (0, 1))
    shares = matrix / np.maximum(matrix.sum(axis=1, keepdims=True), 1e-9)
    cells = [
        [
            ("" if not n else f"{n:.0f}" if n >= 100 else amount(n), share)
            for n, share in zip(*row, strict=True)
        ]
        for row in zip(matrix.tolist(), shares.tolist(), strict=True)
    ]
    return HeatMap(caption, classes, cells)
