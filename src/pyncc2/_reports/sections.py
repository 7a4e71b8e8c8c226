"""The sections and curves that the reports of several commands share."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from pyncc2._arrays import Ints
from pyncc2._data.table.table import Exclusion
from pyncc2._learning.classifiers.base import Learner
from pyncc2._learning.run_info import RunInfo
from pyncc2._reports import run_facts
from pyncc2._reports.blocks import Block, Cell, Chart, Collapsible, Grid, Heading, Notes
from pyncc2._reports.display import Display
from pyncc2._reports.formatting import number_cell, share_cell
from pyncc2._reports.html import charts
from pyncc2._reports.html.charts import Line
from pyncc2._validation.statistics.curves import THRESHOLDS, Curves
from pyncc2._words import plural

MOST_BARS = 40  # in one chart
_MOST_FEATURE_LINES = 40  # on how often a feature was dropped or selected
_LAST_STEPS = ("without a class", "also in training, so not scored", "analysed")
CURVE_NOTE = (
    "A curve that climbs shows that the classifier knows which of its answers are doubtful."
)
_MOST_WITH_WHISKERS = 3  # with more calibration curves, their intervals are not drawn
_TABLED = np.flatnonzero(np.isin(THRESHOLDS.round(3), [0.01, 0.02, *(np.arange(1, 20) / 20)]))
"""The places of the thresholds in the table: 1%, 2%, and then every 5%."""
_LEAST_BENEFIT = 0.02  # worth drawing, as a share of the best net benefit at the lowest threshold
_LEAST_REACH = 0.04  # the axis of thresholds goes at least this far
_MARGIN = 1.25  # and then further by this factor
_GREY, _BLACK = 7, 6  # places in ``charts.COLOURS``
_DIAGONAL = np.array([0.0, 1.0])


def bases_of_variants(learners: Iterable[Learner[Any]]) -> dict[str, str]:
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


def missing_values(run: RunInfo) -> Iterator[Block]:
    """Draw each feature's share of gaps in the training rows."""
    non_mar = {*run.settings.declared.training, *run.settings.declared.testing}
    display = Display(run.schema)
    ranked = sorted(zip(run.gaps, run.schema.names, strict=True), key=lambda pair: -pair[0])
    bars = [
        charts.Bar(display.name(name), gaps / run.rows, f"{gaps:,}, non-MAR", colour=1)
        if name in non_mar
        else charts.Bar(display.name(name), gaps / run.rows, f"{gaps:,}")
        for gaps, name in ranked
        if gaps
    ]
    rows = "the data" if run.is_cross_validation else "the training rows"
    note = f"Features with gaps in {rows}: {len(bars)} of {len(ranked)}."
    if run.testing is not None:
        note += " The rows that were classified are not counted here."
    yield Heading(f"Missing values in {rows}", note)
    yield from bar_chart(bars, "share of the rows")


def row_account(run: RunInfo, unlabelled: int, unlabelled_testing: int = 0) -> list[Block]:
    """Account for every row from the files to the analysis, given those without a class."""
    origin, testing = run.schema.origin, run.testing
    files: dict[str, dict[str, int]] = {}
    skipped = [*origin.skipped]
    if not run.stored:
        steps = _steps(run.rows + unlabelled, origin.excluded, unlabelled)
        files["training" if testing else "data"] = steps
    if testing is not None:
        seen = testing.seen if testing.seen_dropped else 0
        files["testing"] = _steps(testing.rows, testing.excluded, unlabelled_testing, seen)
        skipped += testing.skipped
    # Both files' exclusions come before the steps that every file has.
    names = sorted(
        dict.fromkeys(name for steps in files.values() for name in steps),
        key=lambda name: _LAST_STEPS.index(name) if name in _LAST_STEPS else -1,
    )
    rows: list[list[Cell]] = [
        [name, *(number_cell(steps.get(name, 0)) for steps in files.values())] for name in names
    ]
    if origin.copies:
        skipped.append(f"Copies of other rows: {origin.copies:,}. They are among those analysed.")
    return [Heading("Rows, from file to analysis"), Grid(["rows", *files], rows), Notes(skipped)]


def _steps(
    n_rows: int, excluded: Sequence[Exclusion], unlabelled: int, seen: int = 0
) -> dict[str, int]:
    """Count one file's rows at each step, given the ``n_rows`` that were not ``excluded``."""
    steps = {"read from the file": n_rows + sum(exclusion.rows for exclusion in excluded)}
    for condition, rows, _ in excluded:
        steps[f"not meeting {condition}" if condition else "with nothing but a class"] = rows
    without_a_class, also_in_training, analysed = _LAST_STEPS
    steps[without_a_class] = unlabelled
    if seen:
        steps[also_in_training] = seen
    return steps | {analysed: n_rows - unlabelled - seen}


def about(run: RunInfo, notices: Sequence[str]) -> Iterator[Block]:
    """Yield the section that ends a page: the data, the options and the notices."""
    lines = run_facts.feature_lines(run) if run.shows_jncc2 else []
    if more := len(lines[_MOST_FEATURE_LINES:]):
        lines[_MOST_FEATURE_LINES:] = [f"The text report has {more:,} more such lines."]
    yield from (Heading("About this run"), run_facts.facts(run), Notes([*notices, *lines]))
    yield from run_facts.own_names(run)


def curve_blocks(
    run: RunInfo,
    curves: Mapping[str, Curves],
    variants: Mapping[str, str],
    threshold: float | None = None,
    rankings: Mapping[str, Curves] | None = None,
    *,
    has_leader: bool = False,
) -> Iterator[Block]:
    """Draw each classifier in one colour throughout, and give the same figures as tables.

    ``rankings`` are scores that are no probabilities, and so have only an ROC curve. If the first
    classifier leads, the calibration chart is its alone, and has a smooth curve.
    """
    assert run.positive is not None
    hybrids = [name for name in curves if variants.get(name) in curves]
    curves = {name: curve for name, curve in curves.items() if name not in hybrids}
    positive = charts.short(Display(run.schema).of_class(run.positive), 20)
    reach = _reach(curves, threshold)
    yield _roc({**curves, **(rankings or {})})
    calibrated = dict(list(curves.items())[:1]) if has_leader else curves
    yield _calibration(calibrated, positive, is_smooth=has_leader)
    yield _decision(curves, reach, threshold)
    yield _by_threshold(curves, reach, threshold)
    notes = list(_notes(run, len(curves), threshold, is_smooth=has_leader))
    if hybrids:
        notes.append("A +nn hybrid has the probabilities of its base, and so the same curves.")
    yield Notes(notes)
    yield Collapsible("The curves as tables", [_threshold_grid(curves), _calibration_grid(curves)])


def _notes(
    run: RunInfo, n_curves: int, threshold: float | None, *, is_smooth: bool
) -> Iterator[str]:
    roc = "ROC: the nearer the top left corner, the better the rows are ranked."
    if run.is_cross_validation:
        roc += (
            " The curves pool the out-of-fold rows, while AUC compares rows within a fold, so it "
            "can differ from the area drawn."
        )
    yield roc
    more = ", with 95% intervals" if n_curves <= _MOST_WITH_WHISKERS else ""
    if is_smooth:
        more = ", and a smooth curve with its pointwise 95% band"
    yield (
        f"Calibration: rows in bins of about equal size{more}. Points on the diagonal mean "
        "that the probabilities can be read as risks."
    )
    yield (
        "Decision curve: a classifier is of use at the thresholds where it is above both treating "
        "all and treating none."
    )
    if threshold is not None:
        yield f"The upright line is this run's threshold, {100 * threshold:.3g}%."
    if run.settings.prevalence:
        yield "Calibration and net benefit are weighted to the prevalence given."


def _reach(curves: Mapping[str, Curves], threshold: float | None) -> float:
    """Return the threshold beyond which no classifier has a benefit worth drawing."""
    best = np.max([curve.by_threshold.net_benefit for curve in curves.values()], axis=0)
    useful = THRESHOLDS[best > _LEAST_BENEFIT * best[0]].max(initial=0)
    return float(min(1, _MARGIN * max(useful, threshold or 0, _LEAST_REACH)))


def _roc(curves: Mapping[str, Curves]) -> Chart:
    lines = [Line(name, *curve.roc, k) for k, (name, curve) in enumerate(curves.items())]
    lines.append(Line("chance", _DIAGONAL, _DIAGONAL, _GREY, ":"))
    image = partial(charts.lines, lines, "1 - specificity", "sensitivity")
    return Chart(image, "Sensitivity against 1 - specificity", "ROC curve")


def _calibration(curves: Mapping[str, Curves], positive: str, *, is_smooth: bool) -> Chart:
    lines, top = [], 0.01
    for k, (name, curve) in enumerate(curves.items()):
        predicted, observed, low, high = curve.calibration
        if is_smooth:
            x, y, *band = curve.smooth_calibration
            lines.append(Line(name, x, y, k, band=(band[0], band[1])))
            lines.append(Line("bins of rows", predicted, observed, k, "o"))
            top = max(top, x.max())
        else:
            limits = (low, high) if len(curves) <= _MOST_WITH_WHISKERS else None
            lines.append(Line(name, predicted, observed, k, "o-", limits))
        top = max(top, predicted.max(), observed.max())
    lines.append(Line("ideal", _DIAGONAL, _DIAGONAL, _GREY, ":"))
    top = min(1.0, 1.5 * top)
    labels = f"predicted probability of {positive}", "observed share"
    image = partial(charts.lines, lines, *labels, x_most=top, y_span=(0, top))
    return Chart(image, "The observed share against the predicted probability", "Calibration")


def _decision(curves: Mapping[str, Curves], reach: float, threshold: float | None) -> Chart:
    lines = [
        Line(name, THRESHOLDS, curve.by_threshold.net_benefit, k)
        for k, (name, curve) in enumerate(curves.items())
    ]
    of_all = next(iter(curves.values())).by_threshold.net_benefit_of_all
    lines.append(Line("treat all", THRESHOLDS, of_all, _GREY, "--"))
    lines.append(Line("treat none", _DIAGONAL, np.zeros(2), _BLACK, ":"))
    top = max(0.001, *(float(line.y.max()) for line in lines))
    image = partial(
        charts.lines,
        lines,
        "threshold",
        "net benefit",
        x_most=reach,
        y_span=(-0.25 * top, 1.05 * top),
        y_is_share=False,
        mark=threshold,
    )
    return Chart(image, "Net benefit against the threshold", "Decision curve")


def _by_threshold(curves: Mapping[str, Curves], reach: float, threshold: float | None) -> Chart:
    lines = []
    for k, (name, curve) in enumerate(curves.items()):
        lines.append(Line(name, THRESHOLDS, curve.by_threshold.sensitivity, k))
        lines.append(Line("", THRESHOLDS, curve.by_threshold.specificity, k, "--"))
    label = "sensitivity (solid), specificity (dashed)"
    image = partial(charts.lines, lines, "threshold", label, x_most=reach, mark=threshold)
    caption = "Sensitivity and specificity by threshold"
    return Chart(image, caption, caption)


def _threshold_grid(curves: Mapping[str, Curves]) -> Grid:
    rows: list[list[Cell]] = []
    for name, curve in curves.items():
        for k in _TABLED:
            found, cleared, benefit, of_all = (column[k] for column in curve.by_threshold)
            shares = share_cell(round(THRESHOLDS[k], 3), 0), share_cell(found), share_cell(cleared)
            rows.append([name, *shares, number_cell(benefit, "z.3f"), number_cell(of_all, "z.3f")])
    header = ["threshold", "sensitivity", "specificity", "net benefit", "treating all"]
    return Grid(["classifier", *header], rows)


def _calibration_grid(curves: Mapping[str, Curves]) -> Grid:
    rows: list[list[Cell]] = [
        [name, *map(share_cell, shares)]
        for name, curve in curves.items()
        for shares in zip(*curve.calibration, strict=True)
    ]
    return Grid(["classifier", "predicted", "observed", "low", "high"], rows)
