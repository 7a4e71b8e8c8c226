"""The page of cv, test and predict."""

from collections.abc import Iterator

import numpy as np

from pyncc2._evaluation.scoring import CURVE_POINTS
from pyncc2._evaluation.tally import Estimate
from pyncc2._jobs.results import Outcome
from pyncc2._learners.registry import NBC, NCC2
from pyncc2._reports import preamble, summary, text
from pyncc2._reports.html import charts, page
from pyncc2._reports.html.page import Block, Chart, Heading, HeatMap, Instance, Interval, Notes
from pyncc2._reports.layout import Grid, amount, bounds_note, braces, with_spread
from pyncc2._words import plural

_MOST_HEAT_CLASSES = 40
_MOST_LISTED_ROWS = 60
_MOST_LISTED_CLASSES = 4
_GLOSSARY = (
    "Determinacy is the share of rows that get one class, and single accuracy is how often that "
    "class is right. Set accuracy and set size describe the other rows.",
    "u65 and u80 give a right single answer 100% and a right pair 65% or 80%, so they can be "
    "compared with an accuracy.",
)


def report(result: Outcome) -> str:
    """Return the page."""
    run = result.run
    blocks: list[Block] = [*_validation(result)] if result.figures else []
    blocks += _set_sizes(result)
    if result.bounds:
        blocks += _bounds(result)
    blocks += _others(result)
    blocks += [*page.missing_values(run), *page.about(run, result.notices)]
    subject = (run.testing or run.schema.origin).path
    findings = [*_findings(result), *result.findings, *preamble.caveats(run)]
    return page.render(text.TITLES[run.command], subject, findings, blocks)


def _findings(result: Outcome) -> Iterator[str]:
    sizes = result.set_sizes[NCC2]
    if not result.figures:
        yield (
            f"The credal classifier (NCC2) gives one class for {sizes[1]:,} of "
            f"{plural(int(sizes.sum()), 'row')}."
        )
        if several := int(sizes[2:].sum()):
            yield f"For the other {several:,} the data can't justify one class, so it gives a set."
        return
    ncc2 = {name: estimate.mean for name, estimate in result.figures[NCC2].indicators.items()}
    accuracy = result.figures[NBC].indicators["accuracy"].mean
    yield f"Naive Bayes (NBC) always gives one class, and is right for {accuracy:.1%} of the rows."
    if ncc2["single_accuracy"] is None:
        yield "The credal classifier (NCC2) never finds enough evidence for a single class."
    else:
        yield (
            f"The credal classifier (NCC2) gives one class for {ncc2['determinacy']:.1%} of the "
            f"rows, and is right for {ncc2['single_accuracy']:.1%} of those."
        )
    if ncc2["set_accuracy"] is not None:
        yield (
            f"Where it gives a set instead, the set has {ncc2['set_size']:.1f} classes on average "
            f"and holds the true one {ncc2['set_accuracy']:.1%} of the time. On those rows, naive "
            f"Bayes is right {ncc2['nbc_when_imprecise']:.1%} of the time."
        )


def _bar(result: Outcome, label: str, estimate: Estimate, colour: int = 0) -> charts.Bar:
    rows = amount(estimate.rows / result.run.repeats)
    words = f"{with_spread('', estimate).replace('+-', '±')} (n = {rows})"
    return charts.Bar(label, estimate.mean or 0, words, colour=colour)


def _validation(result: Outcome) -> Iterator[Block]:
    run, ncc2 = result.run, result.figures[NCC2].indicators
    note = f"Validation: {preamble.method(run)}."
    yield Heading("Indicators", note + f" {preamble.SPREAD_NOTE}" * (run.testing is None))
    yield from summary.grids(result)
    yield Notes(_GLOSSARY)

    yield Heading("Where naive Bayes can be trusted", "NBC's accuracy, split by NCC2's answer.")
    split = [
        _bar(result, "NCC2 is precise", ncc2["nbc_when_precise"]),
        _bar(result, "NCC2 is imprecise", ncc2["nbc_when_imprecise"], 1),
    ]
    yield from page.bar_chart(split, "NBC's accuracy")

    note = "True classes are in the rows, and answers in the columns. Darker is more of its row."
    yield Heading(
        "Confusion matrices", note + " Counts are means over the runs." * (run.repeats > 1)
    )
    yield _confusion(result, NBC, "NBC")
    yield _confusion(result, NCC2, "NCC2, precise answers only")

    yield Heading("Coverage per class", "How often NCC2's answer holds the true class.")
    coverage = result.figures[NCC2].class_coverage or ()
    items = [_bar(result, *pair) for pair in zip(result.classes, coverage, strict=True)]
    if len(items) > page.MOST_BARS:
        items.sort(key=lambda item: item.value)
    yield from page.bar_chart(items, "coverage")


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


def _set_sizes(result: Outcome) -> Iterator[Block]:
    sizes = result.set_sizes[NCC2]
    items = [
        charts.Bar(plural(size, "class"), n / sizes.sum(), f"{n / sizes.sum():.2%}", None, size > 1)
        for size, n in enumerate(sizes.tolist())
        if n
    ]
    yield Heading("Set sizes", "How many classes NCC2's answers hold.")
    yield from page.bar_chart(items, "share of the answers")


def _bounds(result: Outcome) -> Iterator[Block]:
    assert result.bounds is not None
    (drawn, chances, _, lower, upper), n_rows = result.bounds.spread, result.bounds.n_rows
    own = np.arange(len(drawn)), chances.argmax(axis=1)
    note = bounds_note(len(result.classes))
    if len(drawn) < n_rows:
        note += f" {len(drawn)} evenly spaced rows of {n_rows:,} are drawn."
    yield Heading("Posterior bounds", note)
    image = charts.bands(chances[own], lower[own], upper[own])
    yield Chart(image, "The bounds on the probability of NBC's class, for each row")

    listed, note = result.bounds.listed, page.INTERVAL_NOTE
    if len(listed.rows) < n_rows:
        note += (
            f" {len(listed.rows)} of {n_rows:,} rows are listed, the imprecise ones first. The "
            "predictions CSV has every answer."
        )
    yield Heading("Row by row", note)
    for i, chance, members, low, high in zip(*listed, strict=True):
        count = np.clip(members.sum(), 2, _MOST_LISTED_CLASSES)
        shown = np.lexsort([-chance, ~members])[:count]
        intervals = [Interval(result.classes[c], chance[c], low[c], high[c]) for c in shown]
        answer = braces(result.classes[c] for c in np.flatnonzero(members))
        yield Instance(f"Row {i + 1}: {answer}", intervals)


def _others(result: Outcome) -> Iterator[Block]:
    for learner in result.others:
        yield Heading(f"{learner.title} ({learner.name})", learner.note)
        if result.figures:
            yield _confusion(result, learner.name, learner.name)
            continue
        assert result.classified is not None
        first = result.classified.first(_MOST_LISTED_ROWS)
        own = first.predictions[learner.name]
        rows = [
            [str(i + 1), own.labels[i], braces(members), f"{own.ambiguity[i]:.3f}"]
            for i, members in enumerate(first.sets_of(learner.name, result.classes))
        ]
        yield Grid(["row", "class", "plausible", "ambiguity"], rows, (1, 2))
        if result.classified.n_rows > len(rows):
            yield Notes(["The predictions CSV has the other rows."])
    found = ((name, own.rejection_curve) for name, own in result.figures.items())
    if curves := {name: curve for name, curve in found if curve is not None}:
        yield Heading("Accuracy-rejection curves", page.CURVE_NOTE)
        yield Chart(charts.curves(CURVE_POINTS, curves), "Accuracy against the share rejected")
