"""NBC's likelihood ratios and nomogram, and a regression's odds ratios, as blocks."""

import math
import re
from collections.abc import Iterator
from functools import partial

import numpy as np

from pyncc2._commands.describe import charts
from pyncc2._commands.describe.description import ModelDescription
from pyncc2._commands.describe.points_chart import (
    MANY_CLASSES,
    MOST_CLASSES,
    commonest,
    legend,
    points_cell,
    scale_grid,
)
from pyncc2._commands.describe.ratios import LikelihoodRatios
from pyncc2._reports.blocks import (
    FILES,
    PAGE,
    TEXT,
    Block,
    Cell,
    Chart,
    Collapsible,
    Grid,
    Heading,
    Limited,
    Notes,
    Only,
    Value,
)
from pyncc2._reports.display import Display
from pyncc2._reports.formatting import UNDEFINED, number_cell
from pyncc2._words import listing, plural, show

MOST_FEATURES, MOST_VALUES = 60, 30
"""The most features in a table on a page, and the most values of each. The text file has all."""
_MOST_RULERS = 40  # features in the nomogram
_IMPORTANCE = (
    "Importance is the share of the uncertainty about the class (its entropy) that a feature "
    "removes by itself, with each row (or group) left out of the counts in turn. Related features "
    "each get full credit, and one below 0 does harm."
)


def naive_bayes(found: ModelDescription) -> Iterator[Block]:
    """Yield NBC's features by importance, their values, its points, and what it doesn't use."""
    if found.features:
        title = "Each feature alone" if found.leader else "Features by importance"
        yield Heading(title, _IMPORTANCE)
        yield Limited(partial(ranking, found), page=MOST_FEATURES)
        yield Heading("Values and likelihood ratios", " ".join(_ratio_legend(found)))
        yield Only(TEXT, (_values(found, feature) for feature in found.features))
        yield Only(PAGE, _values_together(found))
    if not found.leader:
        yield from _points(found)
    if unused := list(found.unused.items()):
        yield Heading("Features that naive Bayes doesn't use")
        yield Limited(
            lambda most: Grid(["feature", "why"], unused[:most], (0, 1)), page=MOST_FEATURES
        )


def ranking(found: ModelDescription, most: int | None = None) -> Grid:
    """Return NBC's features by importance, each with its strongest value."""
    rows: list[list[Cell]] = []
    for rank, feature in enumerate(found.features[:most], 1):
        v, importance = feature.strongest, number_cell(feature.importance, "z.1%")
        rows.append([number_cell(rank), feature.name, importance, feature.values[v]])
        rows[-1] += _ratio_cells(found, feature, v)
    header = ["rank", "feature", "importance", "strongest value", *_ratio_header(found, "ratio")]
    return Grid(header, rows, (1, 3, 4) if found.positive is None else (1, 3))


def cut_caveat(found: ModelDescription) -> list[str]:
    """Warn that cuts or features were chosen on the same rows that the ratios come from."""
    chosen = ["cuts"] if any(feature.cuts is not None for feature in found.features) else []
    if found.run.settings.select_features:
        chosen.append("features")
    caveat = (
        f"The {' and the '.join(chosen)} were chosen on these same rows, which flatters their "
        "ratios, intervals and importance."
    )
    return [caveat] if chosen else []


def regression(found: ModelDescription, name: str) -> Iterator[Block]:
    """Yield a regression's intercept and odds ratios, for each class but the reference."""
    reference, intercept, *_ = found.regressions[name]
    classes = [c for c in np.flatnonzero(np.isfinite(intercept)).tolist() if c != reference]
    yield Heading(
        found.cards[name].title,
        "The coefficients are penalised: they are shrunk towards 0 so as to predict well, have no "
        "intervals, and don't estimate effects. A row's log odds are the intercept, plus each "
        "number times its coefficient, plus each label's coefficient. A feature that the row "
        "lacks adds the last column's figure instead. SD is the standard deviation.",
    )
    for c in classes[:MOST_CLASSES]:
        yield Limited(partial(odds_ratios, found, name, c), page=MOST_FEATURES)
    yield Notes([MANY_CLASSES] if classes[MOST_CLASSES:] else [])


def odds_ratios(found: ModelDescription, name: str, c: int, most: int | None = None) -> Grid:
    """Return the odds of one class against the reference class, for the first features."""
    reference, intercept, coefficients, gaps = found.regressions[name]
    # A number that lies far from 0, such as a year, cancels most of the intercept's digits.
    digits = f"z.{4 + math.ceil(math.log10(max([100, *(abs(gap[c]) for gap in gaps.values())])))}g"
    rows: list[list[Cell]] = [["(intercept)", "", "", "", number_cell(intercept[c], digits), ""]]
    shown = set(list(gaps)[:most])
    for line in (line for line in coefficients if line.feature in shown):
        feature, value, against, log_odds, per_deviation = line
        is_first = rows[-1][0] != feature
        rows.append([feature, f"{value} against {against}" if against else value])
        rows[-1] += [
            _ratio_cell(line.odds_ratio[c]),
            "" if per_deviation is None else _ratio_cell(math.exp(per_deviation[c])),
            "" if against == "its mean" else number_cell(log_odds[c], digits),
            number_cell(gaps[feature][c], digits) if is_first else "",
        ]
    odds = f"odds of {found.classes[c]} to {found.classes[reference]}"
    return Grid([odds, "value", "odds ratio", "per SD", "coefficient", "a gap adds"], rows, (0, 1))


def _ratio_cell(ratio: float) -> Value:
    """Write a ratio with three digits, or with two of its distance from 1 if that is small.

    >>> [_ratio_cell(ratio).text for ratio in (0.04567, 2, 12345.6, 1.00042, math.inf)]
    ['0.0457', '2.00', '12346', '1.00042', 'infinity']
    """
    if not 1e-9 < ratio < 1e9:
        return Value("infinity" if ratio == math.inf else f"{ratio:.3g}", ratio)
    decimals = 2 - math.floor(math.log10(ratio))
    if 1e-9 < abs(ratio - 1) < 0.01:
        decimals = 1 - math.floor(math.log10(abs(ratio - 1)))
    return Value(f"{ratio:.{max(0, decimals)}f}", ratio)


def _values_together(found: ModelDescription) -> Iterator[Grid]:
    """Yield the features' values as one table, which a reader can save as one file."""
    tables = [_values(found, feature, MOST_VALUES) for feature in found.features[:MOST_FEATURES]]
    rows = [[table.header[0], *row] for table in tables for row in table.rows]
    header, left = tables[0].header, tables[0].left
    yield Grid(["feature", "value", *header[1:]], rows, (0, *(k + 1 for k in left)))


def _values(found: ModelDescription, feature: LikelihoodRatios, most: int | None = None) -> Grid:
    """Return a feature's values, with their counts and ratios, and with two classes the points."""
    is_wide, pointed = len(found.classes) > MOST_CLASSES, found.scale.positive
    pointed = None if found.leader else pointed
    rows: list[list[Cell]] = []
    for v in commonest(feature.counts.sum(axis=1), most):
        counts = feature.counts[v].tolist()
        counts = [sum(counts), counts[feature.of_class[v]]] if is_wide else counts
        rows.append([feature.values[v], *(number_cell(count, "d") for count in counts)])
        rows[-1] += _ratio_cells(found, feature, v)
        rows[-1] += [] if pointed is None else [points_cell(feature.points[v, pointed])]
    counted = ["rows", "of the class"] if is_wide else [f"rows of {c}" for c in found.classes]
    header = [feature.name, *counted, *_ratio_header(found, "likelihood ratio")]
    left = (0, len(counted) + 1) if found.positive is None else (0,)
    return Grid(header if pointed is None else [*header, "points"], rows, left)


def _ratio_header(found: ModelDescription, title: str) -> list[str]:
    return ["class", title, "95% interval"][0 if found.positive is None else 1 :]


def _ratio_cells(found: ModelDescription, feature: LikelihoodRatios, v: int) -> list[Cell]:
    ratio, low, high = (float(array[v]) for array in (feature.ratio, feature.low, feature.high))
    interval = UNDEFINED if math.isnan(low) else f"{_ratio_cell(low)} to {_ratio_cell(high)}"
    cells: list[Cell] = [_ratio_cell(ratio), Value(interval, None, low, high)]
    return [found.classes[feature.of_class[v]], *cells] if found.positive is None else cells


def _ratio_legend(found: ModelDescription) -> Iterator[str]:
    if found.positive is None:
        yield (
            "A value's likelihood ratio is given for the class in which it is commonest: alone, it "
            "multiplies that class's odds against the rest by this much. Name one class for all "
            "with --positive."
        )
    else:
        positive = show(found.classes[found.positive])
        yield f"A value multiplies the odds of {positive} by its likelihood ratio."
        if found.leader or len(found.classes) > 2:
            yield "That holds for one value alone, and not for several together."
    yield "The ratio is naive Bayes's own, which adds 1 to each count."
    if found.has_intervals:
        yield (
            "The 95% interval (Koopman's) is for the true ratio, from the counts as they are, so "
            "it may leave out the model's ratio for a rare value."
        )
    if found.run.groups:
        yield f"Intervals and tests allow for the rows' {plural(found.run.groups, 'group')}."
    if found.cut_by_group:
        yield (
            f"The bins of {listing(found.cut_by_group, 3)} get no intervals: a group repeats one "
            "value in all its rows, so cuts may only tell groups apart. Their importance is from "
            "cuts that were learnt without the groups scored."
        )
    yield from cut_caveat(found)


def _points(found: ModelDescription) -> Iterator[Block]:
    """Yield NBC's scale, with its points by class. With two classes a page has a nomogram."""
    positive, scale = found.scale.positive, found.scale
    has_nomogram = positive is not None and found.features
    title = "From points to an answer"
    yield Only(
        TEXT if has_nomogram else FILES, legend(found, scale, title), scale_grid(found, scale)
    )
    if len(found.classes) > MOST_CLASSES:
        yield Notes([MANY_CLASSES])
    elif positive is None:
        yield Limited(partial(_points_by_class, found), page=MOST_FEATURES)
    elif has_nomogram:
        yield Only(PAGE, _nomogram(found, positive))


def _points_by_class(found: ModelDescription, most: int | None) -> Grid:
    """Return each value's points. A limit on the features brings one on their values."""
    rows: list[list[Cell]] = [
        [feature.name, feature.values[v], *map(points_cell, feature.points[v])]
        for feature in found.features[:most]
        for v in commonest(feature.counts.sum(axis=1), MOST_VALUES if most else None)
    ]
    return Grid(["feature", "value", *found.classes], rows, (0, 1))


def _nomogram(found: ModelDescription, positive: int) -> Iterator[Block]:
    rulers = [_ruler(feature, positive) for feature in found.features[:_MOST_RULERS]]
    yield from legend(found, found.scale, "Nomogram of naive Bayes")
    yield Chart(
        partial(charts.nomogram, rulers, found.scale, found.classes[positive]),
        "Each value's points, and the probability for each total. The tables have them all.",
        is_wide=True,
    )
    notes = [
        "Naive Bayes counts related features twice, which can make its probabilities too "
        'extreme. Check them with "pyncc2 cv" before you rely on them.',
    ]
    if more := len(found.features) - len(rulers):
        notes.append(
            f"The drawing leaves out the {plural(more, 'feature')} of least importance. Add "
            "their points from the tables, or the total is not the model's."
        )
    used = (name for name, is_used in found.run.used.items() if is_used)
    yield Notes([*Display(found.run.schema).keys_of_numbers(used), *notes])
    yield Collapsible("Totals and probabilities as a table", [scale_grid(found, found.scale)])


def _ruler(feature: LikelihoodRatios, positive: int) -> charts.Ruler:
    order = np.argsort(-feature.counts.sum(axis=1), kind="stable")[:MOST_VALUES]
    labels = [feature.values[v] for v in order]
    if feature.cuts is not None:
        labels = [re.sub("above (.*) and up", r"\1", label) for label in labels]
    return charts.Ruler(feature.name, labels, feature.points[order, positive])
