"""The tables of a validation, for the console, the text report and the page."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from pyncc2._evaluation.metrics import METRICS, Metric
from pyncc2._evaluation.tally import Estimate
from pyncc2._jobs.results import Outcome
from pyncc2._learners.protocol import Learner
from pyncc2._reports.layout import UNDEFINED, Grid, rough_amount, with_interval
from pyncc2._words import show

_WITH_COSTS = ("net_benefit", "net_benefit_treat_all", "cost")
_BY_GROUP = ("accuracy", "sensitivity", "specificity", "auc", "calibration_intercept")
_UNEQUAL_FOLDS = 0.01  # from this difference the accuracy over all rows is given too
_SIDE_BY_SIDE = 2  # the most classifiers whose intervals fit a terminal


def labelling(result: Outcome) -> list[Learner[Any]]:
    """Return the classifiers that have a label of their own."""
    return [own for own in result.learners if own.has_own_label]


def with_sets(result: Outcome) -> list[Learner[Any]]:
    """Return the classifiers that give sets."""
    return [own for own in result.learners if "sets" in own.gives]


def headline(result: Outcome) -> str:
    """Set the accuracy beside the baseline."""
    assert result.baseline is not None
    first = labelling(result)[0]
    figures = result.figures[first.name]
    estimate = figures.indicators["accuracy"]
    own = with_interval("accuracy", estimate)
    if abs((estimate.mean or 0) - figures.accuracy_over_rows) >= _UNEQUAL_FOLDS:
        own = f"{figures.accuracy_over_rows:.1%} over all rows, and {own} in a mean fold"
    label = show(result.classes[result.baseline.label])
    text = (
        f"{first.short} accuracy: {own}. Baseline, always answering {label}: "
        f"{result.baseline.accuracy:.1%}."
    )
    cost, settings = figures.indicators.get("cost"), result.run.settings
    if cost and cost.mean is not None and settings.has_stakes:
        text += (
            f" But the aim here is a low cost: its mistakes cost {with_interval('cost', cost)} a "
            f"row, against {result.baseline.cost:.3f} for always answering "
            f"{show(result.classes[result.baseline.cheapest])}."
        )
    return text


def label_grid(result: Outcome, *, brief: bool = False) -> Grid:
    """Return the figures of single answers and of probabilities, with their intervals."""
    metrics = [own for own in _metrics(result, brief) if "sets" not in own.needs]
    if brief and len(labelling(result)) == 1:  # the headline has it
        metrics = [own for own in metrics if own.key != "accuracy"]
    title = "" if result.run.positive is None else f"positive class: {show(result.run.positive)}"
    return _side_by_side(result, title, labelling(result), metrics, brief)


def set_grid(result: Outcome, *, brief: bool = False) -> Grid:
    """Return the figures of the sets."""
    metrics = [own for own in _metrics(result, brief) if "sets" in own.needs]
    return _side_by_side(result, "sets of classes", with_sets(result), metrics, brief)


def class_grid(result: Outcome, most: int | None = None) -> Grid:
    """Return how each class fares, or the ``most`` worst: the labels' hits, and NCC2's triage."""
    learners, credal = labelling(result), with_sets(result)[0]
    recalls = [result.figures[own.name].class_recall or () for own in learners]
    triage = result.figures[credal.name].triage
    assert triage is not None
    limits = most is None or len(learners) == 1
    rows = [
        [
            result.classes[c],
            f"{recalls[0][c].rows // result.run.repeats:,}",
            *(with_interval("", own[c], limits=limits) for own in recalls),
            *map(_share, triage[c].tolist()),
        ]
        for c in _classes(result, most)
    ]
    found = [f"found by {own.short}" for own in learners]
    return Grid(["class", "rows", *found, f"{credal.short}: alone", "in a set", "wrong"], rows)


def triage_grid(result: Outcome, learner: Learner[Any]) -> Grid:
    """Return, for each true class, what one classifier's sets say of it."""
    figures = result.figures[learner.name]
    assert figures.triage is not None
    rows = [
        [label, *map(_share, shares), with_interval("", coverage)]
        for label, shares, coverage in zip(
            result.classes, figures.triage.tolist(), figures.class_coverage or (), strict=True
        )
    ]
    return Grid(["class", "alone", "in a set", "wrong", "coverage"], rows)


def coverage_grid(result: Outcome, most: int | None = None) -> Grid | None:
    """Return the coverage that --coverage reached in each class, or in the ``most`` worst."""
    learners = [own for own in with_sets(result) if own.repeats_a_label]
    if not learners:
        return None
    found = [result.figures[own.name].class_coverage or () for own in learners]
    limits = most is None or len(learners) <= _SIDE_BY_SIDE
    rows = [
        [result.classes[c], *(with_interval("", own[c], limits=limits) for own in found)]
        for c in _worst(found[0], most)
    ]
    return Grid(["coverage by class", *(own.short for own in learners)], rows)


def group_grid(result: Outcome, learner: Learner[Any], *, limits: bool = True) -> Grid:
    """Return one classifier's figures in each group that was left out."""
    keys = [key for key in _BY_GROUP if key in result.groups[0].indicators[learner.name]]
    positive = result.run.positive
    counted = [] if positive is None else [result.classes.index(positive)]
    rows = [
        [
            group.name,
            *(f"{n:,}" for n in (sum(group.class_sizes), *(group.class_sizes[c] for c in counted))),
            *(with_interval(k, group.indicators[learner.name][k], limits=limits) for k in keys),
        ]
        for group in result.groups
    ]
    sizes = ["rows", *(result.classes[c] for c in counted)]
    return Grid([f"{learner.short} by group", *sizes, *(METRICS[k].label for k in keys)], rows)


def interval_note(result: Outcome) -> str:
    """Say what the intervals rest on."""
    run = result.run
    unit = "rows" if run.groups is None else "groups"
    note = f"In brackets: 95% intervals, from the number of {unit}."
    if run.is_cross_validation:
        note += " In cross-validation they are approximate."
    return note


def stakes_notes(result: Outcome) -> Iterator[str]:
    """Say which figures follow the costs and the prevalences."""
    settings, indicators = result.run.settings, result.figures[result.learners[0].name].indicators
    if settings.has_costs and result.threshold is not None:
        yield f"Net benefit is taken at a threshold of {100 * result.threshold:.3g}%."
    if settings.prevalence:
        weighted = [METRICS[key].label for key in indicators if METRICS[key].is_weighted]
        yield (
            f"Weighted to the prevalence given: {', '.join(weighted) or 'no figure'}. The others, "
            "accuracy and the baseline among them, count the rows as they are."
        )


def _metrics(result: Outcome, brief: bool) -> Iterator[Metric]:
    """Yield the metrics worth showing. A ``brief`` table adds only what the options call for."""
    settings, shown = result.run.settings, {"everywhere", "summary"}
    keys = {*(_WITH_COSTS if settings.has_costs else ()), *(["coverage"] if result.others else ())}
    if len(labelling(result)) > 1:
        keys.add("log_loss")
    for metric in METRICS.values():
        is_wanted = not brief or metric.shown in shown or metric.key in keys
        if is_wanted and len(result.classes) >= metric.fewest_classes:
            yield metric


def _side_by_side(
    result: Outcome,
    title: str,
    learners: Sequence[Learner[Any]],
    metrics: Sequence[Metric],
    brief: bool,
) -> Grid:
    limits = not brief or len(learners) <= _SIDE_BY_SIDE

    def cell(metric: Metric, estimate: Estimate | None) -> str:
        if estimate is None:
            return ""
        text = with_interval(metric.key, estimate, limits=limits)
        if metric.of_a_subset and estimate.mean is not None and (not brief or len(learners) == 1):
            rows = rough_amount(estimate.rows / result.run.repeats)
            text += f" ({rows} {'row' if rows == '1' else 'rows'})"
        return text

    rows = []
    for metric in metrics:
        cells = [cell(metric, result.figures[c.name].indicators.get(metric.key)) for c in learners]
        if any(cells):
            gloss = metric.gloss.replace("{positive}", show(result.run.positive or ""))
            rows.append([metric.label, *cells, gloss])
    header = [title, *(own.short for own in learners), ""]
    return Grid(header, rows, range(len(header)))


def _classes(result: Outcome, most: int | None) -> list[int]:
    return _worst(result.figures[result.learners[0].name].class_recall or (), most)


def _worst(estimates: Sequence[Estimate], most: int | None) -> list[int]:
    """Return the classes that have rows: all in order, or the lowest if they are too many."""
    places = [c for c, own in enumerate(estimates) if own.rows]
    if most is None or len(places) <= most:
        return places
    return sorted(places, key=lambda c: estimates[c].mean or 0)[:most]


def _share(value: float) -> str:
    return UNDEFINED if math.isnan(value) else f"{value:.1%}"
