"""The page of cv, test and predict."""

from collections.abc import Iterator

import numpy as np

from pyncc2._evaluation.indicators import CURVE_POINTS, Estimate
from pyncc2._induction.bounds import posterior_bounds
from pyncc2._jobs.results import Result
from pyncc2._reports import preamble, summary, text
from pyncc2._reports.html import charts, page
from pyncc2._reports.html.page import Block, Chart, Heading, HeatMap, Instance, Interval, Notes
from pyncc2._reports.layout import Grid, amount, bounds_note, braces, with_spread
from pyncc2._words import plural

_MOST_HEAT_CLASSES = 40
_MOST_DRAWN_ROWS = 400
_MOST_LISTED_ROWS = 60
_MOST_LISTED_CLASSES = 4
_MOST_PAIRS = 400_000
_GLOSSARY = (
    "Determinacy is the share of rows that get one class, and single accuracy is how often that "
    "class is right. Set accuracy and set size describe the other rows.",
    "u65 and u80 give a right single answer 100% and a right pair 65% or 80%, so they can be "
    "compared with an accuracy.",
)


def report(result: Result) -> str:
    """Return the page."""
    run = result._run
    blocks: list[Block] = [*_validation(result)] if result.indicators else []
    blocks += _set_sizes(result)
    if result.predictions:
        blocks += _bounds(result)
    blocks += _numerical(result)
    blocks += [*page.missing_values(run), *page.about(run, result.notices)]
    subject = (run.testing.origin if run.testing else run.schema.origin).path
    findings = [*_findings(result), *preamble.caveats(run)]
    return page.render(text.TITLES[run.command], subject, findings, blocks)


def _findings(result: Result) -> Iterator[str]:
    sizes = result._run.tally.sums["ncc2", "sizes"]
    if not result.indicators:
        yield (
            f"The credal classifier (NCC2) gives one class for {sizes[1]:,} of "
            f"{plural(int(sizes.sum()), 'row')}."
        )
        if several := int(sizes[2:].sum()):
            yield f"For the other {several:,} the data can't justify one class, so it gives a set."
        return
    ncc2 = {name: estimate.mean for name, estimate in result.indicators["ncc2"].items()}
    accuracy = result.indicators["nbc"]["accuracy"].mean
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


def _bar(result: Result, label: str, estimate: Estimate, colour: int = 0) -> charts.Bar:
    rows = amount(estimate.rows / result._run.repeats)
    words = f"{with_spread('', estimate).replace('+-', '±')} (n = {rows})"
    return charts.Bar(label, estimate.mean or 0, words, estimate.sd or 0, colour)


def _validation(result: Result) -> Iterator[Block]:
    run, ncc2 = result._run, result.indicators["ncc2"]
    note = f"Validation: {preamble.method(run)}."
    yield Heading("Indicators", note + f" {preamble.SPREAD_NOTE}" * (run.testing is None))
    yield summary.indicator_grid(result, ["nbc", "ncc2"])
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
    yield _confusion(result, "nbc", "NBC")
    yield _confusion(result, "ncc2", "NCC2, precise answers only")

    yield Heading("Coverage per class", "How often NCC2's answer holds the true class.")
    coverage = run.tally.ratio("ncc2", "class_coverage").by_class()
    items = [_bar(result, *pair) for pair in zip(result.classes, coverage, strict=True)]
    if len(items) > page.MOST_BARS:
        items.sort(key=lambda item: item.value)
    yield from page.bar_chart(items, "coverage")


def _confusion(result: Result, classifier: str, caption: str) -> Block:
    matrix, classes = result.confusion[classifier], result.classes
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


def _set_sizes(result: Result) -> Iterator[Block]:
    sizes = result._run.tally.sums["ncc2", "sizes"]
    items = [
        charts.Bar(plural(size, "class"), n / sizes.sum(), f"{n / sizes.sum():.2%}", 0, size > 1)
        for size, n in enumerate(sizes.tolist())
        if n
    ]
    yield Heading("Set sizes", "How many classes NCC2's answers hold.")
    yield from page.bar_chart(items, "share of the answers")


def _bounds(result: Result) -> Iterator[Block]:
    assert result._run.asked is not None
    model, rows = result._run.asked
    nbc, sets = result.predictions["nbc"], result.predictions["ncc2"].sets
    affordable = max(1, _MOST_PAIRS // len(result.classes) ** 2)

    count = min(len(sets), _MOST_DRAWN_ROWS, affordable)
    drawn = np.linspace(0, len(sets) - 1, count).round().astype(np.intp)
    own = np.arange(count), nbc.scores[drawn].argmax(axis=1)
    lower, upper = posterior_bounds(model, rows.take(drawn))
    note = f" {count} evenly spaced rows of {len(sets):,} are drawn." * (count < len(sets))
    yield Heading("Posterior bounds", bounds_note(len(result.classes)) + note)
    image = charts.bands(nbc.scores[drawn][own], lower[own], upper[own])
    yield Chart(image, "The bounds on the probability of NBC's class, for each row")

    listed, note = np.arange(len(sets)), page.INTERVAL_NOTE
    if len(sets) > min(_MOST_LISTED_ROWS, affordable):
        listed = np.argsort(sets.sum(axis=1) == 1, kind="stable")[
            : min(_MOST_LISTED_ROWS, affordable)
        ]
        note += (
            f" {len(listed)} of {len(sets):,} rows are listed, the imprecise ones first. The "
            "predictions CSV has every answer."
        )
    yield Heading("Row by row", note)
    for i, low, high in zip(listed, *posterior_bounds(model, rows.take(listed)), strict=True):
        shown = np.lexsort([-nbc.scores[i], ~sets[i]])[
            : np.clip(sets[i].sum(), 2, _MOST_LISTED_CLASSES)
        ]
        intervals = [Interval(result.classes[c], nbc.scores[i, c], low[c], high[c]) for c in shown]
        answer = braces(result.classes[c] for c in np.flatnonzero(sets[i]))
        yield Instance(f"Row {i + 1}: {answer}", intervals)


def _numerical(result: Result) -> Iterator[Block]:
    run = result._run
    for choice in run.settings.classifiers:
        yield Heading(f"{choice.title} ({choice.name})", summary.NUMERICAL_NOTE)
        if result.indicators:
            yield summary.indicator_grid(result, [choice.name])
            yield _confusion(result, choice.name, choice.name)
        else:
            own = result.predictions[choice.name]
            sets = summary.sets_of(result, own)[:_MOST_LISTED_ROWS]
            rows = [
                [str(i + 1), own.labels[i], braces(members), f"{own.ambiguity[i]:.3f}"]
                for i, members in enumerate(sets)
            ]
            yield Grid(["row", "class", "plausible", "ambiguity"], rows, (1, 2))
            yield Notes(["The predictions CSV has the other rows."] * (len(own.labels) > len(rows)))
    sums = run.tally.sums.items()
    if curves := {name: total / run.experiments for (name, key), total in sums if key == "curve"}:
        yield Heading("Accuracy-rejection curves", page.CURVE_NOTE)
        yield Chart(charts.curves(CURVE_POINTS, curves), "Accuracy against the share rejected")
