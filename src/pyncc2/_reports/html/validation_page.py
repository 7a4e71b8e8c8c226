"""The sections of cv and test that only a page has: the charts, and the methods."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np

from pyncc2._citations import cited_in
from pyncc2._learning.classifiers.registry import NBC, NCC2
from pyncc2._reports import headline, methods, sections, validation
from pyncc2._reports.blocks import (
    Block,
    Cell,
    Chart,
    Grid,
    Heading,
    HeatMap,
    Notes,
    Paragraph,
    Value,
)
from pyncc2._reports.display import Display
from pyncc2._reports.formatting import amount, rough_amount, with_interval
from pyncc2._reports.html import charts
from pyncc2._validation.result import RunResult
from pyncc2._validation.statistics.estimates import CURVE_POINTS, Estimate
from pyncc2._validation.statistics.metrics import METRICS

_MOST_HEAT_CLASSES = 40  # with more, a list of the commonest errors replaces the confusion matrix
_MOST_ERRORS = 15  # in that list
_FOREST_PLOTS = 2  # for each column of subgroups; two stand side by side


def after_the_tables(result: RunResult) -> Iterator[Block]:
    """Yield the charts of the sets and of the answers, and the account of the rows."""
    if result.run.shows_jncc2:
        yield from _sets(result)
    yield from _confusions(result)
    yield from _rejection(result)
    yield from sections.row_account(result.run, *validation.rows_without_a_class(result))


def methods_section(result: RunResult) -> list[Block]:
    """Return the paragraph for a paper, and its references."""
    text = methods.paragraph(result)
    note = "What this run did, for a paper. Add where the data came from, and what else you tried."
    return [Heading("Methods", note), Paragraph(text), Notes(cited_in(text))]


def curves(result: RunResult) -> Iterator[Block]:
    """Yield the curves of the classifiers and the scores, if there is a positive class."""
    found = [
        (c.short, result.figures[c.name].curves, True) for c in validation.with_own_label(result)
    ]
    found += [(score.name, score.curves, score.is_probability) for score in result.scores]
    risks = {name: drawn for name, drawn, is_risk in found if drawn and is_risk}
    rankings = {name: drawn for name, drawn, is_risk in found if drawn and not is_risk}
    if risks:
        yield Heading("Curves", f"The positive class is {headline.positive(result)}.")
        variants = sections.bases_of_variants(result.learners)
        yield from sections.curve_blocks(
            result.run, risks, variants, result.threshold, rankings, has_leader=result.is_risk_model
        )


def forest_plots(result: RunResult, column: str) -> Iterator[Block]:
    """Draw the leader's most telling figures for each value of a column."""
    groups = validation.largest_subgroups(result, column, validation.SUBGROUPS_ON_A_PAGE)
    name, heading = result.leader.name, Display(result.run.schema).heading(column)
    for key in validation.defined_in(result, name, groups)[:_FOREST_PLOTS]:
        is_by_site = result.auc == "pooled_auc" and result.subgroups[column] is result.groups
        is_pooled = is_by_site and key == "auc"
        overall = result.figures[name].indicators[result.auc if is_pooled else key]
        metric = METRICS[key]
        if overall.mean is not None:
            marks = [_bar(group.name, group.indicators[name][key], key) for group in groups]
            marks.append(_bar("pooled" if is_pooled else "all rows", overall, key, colour=1))
            reference = 1 if key == "observed_expected" else overall.mean
            shares, axis = metric.decimals is None, f"{metric.label} by {charts.short(heading)}"
            yield Chart(
                partial(charts.forest, marks, axis, reference, shares=shares),
                "; ".join(f"{mark.label}: {mark.text}" for mark in marks),
                f"Forest plot: {metric.label} by {heading}",
            )


def _bar(label: str, estimate: Estimate, key: str = "", colour: int = 0) -> charts.Bar:
    low, high = estimate.low, estimate.high
    interval = None if low is None or high is None else (low, high)
    value = math.nan if estimate.mean is None else estimate.mean
    return charts.Bar(label, value, with_interval(key, estimate), interval, colour)


def _sets(result: RunResult) -> Iterator[Block]:
    if result.leader.name in (NBC, NCC2):
        ncc2 = result.figures[NCC2].indicators
        kinds = {
            "nbc_when_precise": "NCC2 gives one class",
            "nbc_when_imprecise": "NCC2 gives a set",
        }
        split = []
        for k, (key, label) in enumerate(kinds.items()):
            text = headline.with_rows(result, key, ncc2[key]).text
            split.append(charts.Bar(label, ncc2[key].mean or 0, text, colour=k))
        caption = "Where naive Bayes can be trusted"
        yield from sections.bar_chart(split, "NBC's accuracy", caption=caption)
        yield from sections.set_sizes(result.set_sizes[NCC2], len(result.classes))

    yield Heading("Coverage by class", "How often the set holds the true class.")
    learners = validation.with_sets(result)
    found = result.figures[learners[0].name].class_coverage or ()
    places = validation.worst_classes(found)
    if len(learners) == 1 and len(places) <= sections.MOST_BARS:
        classes = Display(result.run.schema).classes
        bars = [_bar(classes[c], found[c]) for c in places]
        yield from sections.bar_chart(bars, "NCC2's coverage")
        return
    yield (grid := validation.coverage(result, learners, validation.CLASSES_ON_A_PAGE))
    if len(grid.rows) < len(places):
        yield Notes([validation.WORST_NOTE])


def _confusions(result: RunResult) -> Iterator[Block]:
    note = "True classes are in the rows, and answers in the columns. Darker is more of its row."
    if result.run.repeats > 1:
        note += " Counts are means over the runs."
    if result.is_risk_model:
        note += f" The threshold is {headline.threshold(result)}."
    yield Heading("Confusion matrix" if result.stands_alone else "Confusion matrices", note)
    for learner in [result.leader] if result.stands_alone else result.learners:
        if not learner.repeats_a_label:
            caption = learner.short + ("" if learner.has_own_label else ", single answers only")
            yield _confusion(result, learner.name, caption)


def _confusion(result: RunResult, classifier: str, caption: str) -> Block:
    matrix, classes = result.figures[classifier].confusion, Display(result.run.schema).classes
    if len(classes) > _MOST_HEAT_CLASSES:
        errors = matrix * ~np.eye(len(classes), dtype=bool)
        most = min(_MOST_ERRORS, np.count_nonzero(errors))
        worst = np.argsort(-errors, axis=None, kind="stable")[:most]
        rows: list[list[Cell]] = [
            [classes[true], classes[given], Value(amount(errors[true, given]), errors[true, given])]
            for true, given in zip(*np.divmod(worst, len(classes)), strict=True)
        ]
        return Grid([f"{caption}: commonest errors", "classified as", "rows"], rows, (0, 1))
    shares = matrix / np.maximum(matrix.sum(axis=1, keepdims=True), 1e-9)
    cells = [
        [(Value(rough_amount(n) if n else "", n), share) for n, share in zip(*row, strict=True)]
        for row in zip(matrix.tolist(), shares.tolist(), strict=True)
    ]
    return HeatMap(caption, classes, cells)


def _rejection(result: RunResult) -> Iterator[Block]:
    found = (
        (c.short, result.figures[c.name].rejection_curve) for c in validation.with_own_label(result)
    )
    drawn = {name: curve for name, curve in found if curve is not None}
    if drawn and not result.is_risk_model:
        yield Heading("Accuracy-rejection curves", sections.CURVE_NOTE)
        draw = partial(
            charts.curves, CURVE_POINTS, drawn, sections.bases_of_variants(result.learners)
        )
        yield Chart(draw, "Accuracy against the share rejected")
