"""The points chart: a classifier as tables from which a reader can work out any row's risk."""

import itertools
import re
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from pyncc2._arrays import Ints
from pyncc2._commands.describe import charts
from pyncc2._commands.describe.description import ModelDescription
from pyncc2._commands.describe.points import NamedAxis, PointScale, PointsTerm, Scorecard
from pyncc2._learning.maths.evidence.model import DOUBLING
from pyncc2._reports import model_facts
from pyncc2._reports.blocks import (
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
from pyncc2._reports.formatting import number_cell
from pyncc2._reports.plain_text import WIDTH
from pyncc2._words import GAP, plural, show

MOST_CLASSES = 8
"""The most classes that get a column each in a table. The charts have as many colours."""
MANY_CLASSES = "With so many classes, only --json has every class's counts and points."
_MOST_ROUNDING = 0.25
"""The most points that rounding the terms may add to a total. Rounding the scale adds 0.1 more, and
together they move a risk by at most 0.007."""
_LOW_CHANCES = [0.1, 0.5, 1, 2, 3, 5, 7, *range(10, 50, 5)]
_CHANCES = np.array([*_LOW_CHANCES, 50, *(100 - low for low in reversed(_LOW_CHANCES))]) / 100
"""The probabilities in the table of totals. Interpolating between two errs by under 0.002."""
_MOST_CURVES = 20  # features that a page ranks and draws
_MOST_MAPS = 8  # pairs of features that a page draws
_MOST_LABELS_DRAWN = 20  # of one feature
_MOST_ON_A_PAGE = 40_000
"""A points chart with more figures than this is left to the text file."""
_WIDTH_OF_A_PAGE = 150
"""The characters in a printed line, in the small type of the points chart."""
_TERMS = (
    "Importance is the points by which a feature moves a training row, on average, with an even "
    "share of any pair or triple. Each is fitted beside the others, so a feature that tells much "
    "alone can be left out or even reversed. None of this shows a cause. The points chart ends "
    "this report."
)
_TABLES = "The chart's tables"
_TEMPERING = (
    "If the row lacks a feature, first add up the figures of the tables that it lacks, from the "
    "list of temperings. Divide the sum of the row's points by the square root of 1 plus that."
)


def points_cell(points: float, decimals: int = 1) -> Value:
    """Return points for a table. One decimal is within 0.4% of the odds."""
    if np.isfinite(points):
        return Value(f"{points:z.{decimals}f}", points)
    return Value("ruled out", None)


def commonest(rows: Ints, most: int | None) -> list[int]:
    """Return the places of the values with the most rows, in their own order."""
    return sorted(np.argsort(-rows, kind="stable")[:most].tolist())


def legend(
    found: ModelDescription, scale: PointScale, title: str, *, starts_a_page: bool = False
) -> Iterator[Block]:
    """Open a section that says how points add up to a posterior and an answer."""
    settings = found.run.settings
    source = "the training rows"
    if settings.prevalence:
        source = "--prevalence" if scale is found.scale else "--prevalence and the training rows"
    gap = "A gap adds none" + (f", unless it is listed as {GAP}." if settings.gap_as_value else ".")
    for subject in filter(None, [settings.title, Display(found.run.schema).predicted]):
        title += f": {subject}"
    if scale.positive is None:
        yield Heading(
            title,
            "For each class, add the points of a row's values to the class's start, which comes "
            f"from {source}. {gap} A class's probability is its share of the sum of "
            f"2^(total / {DOUBLING}) over all classes.",
            starts_a_page,
        )
        with_costs = ", once the points of its cost are added" if settings.has_costs else ""
        yield Notes([f"The answer is the class with the highest total{with_costs}."])
        return
    positive = show(found.classes[scale.positive])
    yield Heading(
        title,
        f"Add the points of a row's values. {gap} At a total of 0 the probability of "
        f"{positive} is {scale.base[scale.positive]:.1%}, which comes from {source}, and every "
        f"{DOUBLING} points double its odds.",
        starts_a_page,
    )
    turn = f"{scale.turn:z.1f}, where its probability passes {100 * scale.threshold:.3g}%"
    yield Notes([f"The answer is {positive} above a total of {turn}."])


def scale_grid(found: ModelDescription, scale: PointScale) -> Grid:
    """Return the posterior at some totals or, with more than two classes, each class's start."""
    if scale.positive is not None:
        rows: list[list[Cell]] = [
            [points_cell(total), Value(f"{100 * chance:g}%", chance)]
            for total, chance in zip(scale.totals(_CHANCES), _CHANCES, strict=True)
        ]
        header = ["total points", f"probability of {found.classes[scale.positive]}"]
        return Grid(header, rows, (), name="probability by total points")
    header, columns = ["class", "start"], [scale.start]
    if found.run.settings.has_costs:
        header, columns = [*header, "points of its cost"], [*columns, scale.cost]
    rows = [
        [label, *map(points_cell, figures)]
        for label, *figures in zip(found.classes, *columns, strict=True)
    ]
    return Grid(header, rows)


def ranking(card: Scorecard, most: int | None = None) -> Grid:
    """Return a classifier's features by importance."""
    rows: list[list[Cell]] = [
        [number_cell(rank), name, points_cell(importance)]
        for rank, (name, importance) in enumerate([*card.features.items()][:most], 1)
    ]
    return Grid(["rank", "feature", "importance"], rows, (1,))


def terms(found: ModelDescription, name: str) -> Iterator[Block]:
    """Yield a classifier's features by importance, and the drawings of its terms."""
    card = found.cards[name]
    yield Heading(card.title, _TERMS if card.terms else "Every row gets the same answer.")
    yield Limited(partial(ranking, card), page=_MOST_CURVES)
    if (more := len(card.features) - _MOST_CURVES) > 0:
        yield Only(PAGE, Notes([f"The text report ranks {plural(more, 'more feature')}."]))
    yield Only(PAGE, _curves(found, card), _maps(found, card))


def chart(found: ModelDescription, name: str) -> Iterator[Block]:
    """Yield a classifier's points chart."""
    n_figures = sum(t.points[..., _classes(found, t)].size for t in found.cards[name].terms)
    if n_figures <= _MOST_ON_A_PAGE:
        yield from _chart(found, name)
    else:
        note = "It is so large that only the text report has it."
        yield Only(PAGE, Heading(f"Points chart ({name})", note))
        yield Only(TEXT, _chart(found, name))


def _chart(found: ModelDescription, name: str) -> Iterator[Block]:
    card, is_many = found.cards[name], len(found.classes) > MOST_CLASSES
    card = card._replace(curves=[*map(_evened, card.curves)], joint=[*map(_evened, card.joint)])
    decimals, notes = _decimals(card), [MANY_CLASSES] if is_many else _steps(card)
    if any(
        len(_listed(term, k)) < len(a.values)
        for term in card.terms
        for k, a in enumerate(term.axes)
    ):
        notes.append("A label that no training row had is not listed, and has 0 points.")
    if card.scale.positive is None:
        notes.append("A feature's table has a column of points for each class.")
    if card.joint:
        notes.append(
            "Add each joint table's entry too, unless the row lacks one of its features. Across "
            "the top, a number takes the first column that it fits, even if the table is in parts."
        )
    tables = [_single(found, term, decimals) for term in card.curves]
    tempering: list[list[Cell]] = [
        [term.name, number_cell(term.tempering, ".3f")] for term in card.terms if term.tempering
    ]
    if tempering:
        notes.append(_TEMPERING)
        tables.append(Grid(["table lacked", "tempering"], tempering, name="temperings"))
    if card.scale.positive is not None:
        notes.append("Between two listed totals, take the probability in proportion.")
    tables.append(scale_grid(found, card.scale))
    used = {axis.bands.feature for term in card.terms for axis in term.axes}
    schema = found.run.schema
    notes += Display(schema).keys_of_numbers([schema.features[j].name for j in sorted(used)])

    def joint(width: int) -> Iterator[Grid]:
        for term in () if is_many else card.joint:
            yield from _joint(found, term, decimals, width)

    is_leader = name == found.leader
    yield from legend(found, card.scale, f"Points chart ({name})", starts_a_page=is_leader)
    # The chart is printed on sheets of its own, which must say whom it is for.
    warning = model_facts.warning(found.run) if is_leader else []
    yield Notes([Only(PAGE, *filter(None, [found.run.settings.about]), *warning), *notes])
    yield Only(TEXT, Collapsible(_TABLES, tables, is_open=True), joint(WIDTH))
    yield Only(
        PAGE, Collapsible(_TABLES, itertools.chain(tables, joint(_WIDTH_OF_A_PAGE)), is_leader)
    )


def _evened(term: PointsTerm) -> PointsTerm:
    """Shift all classes' points alike, which changes no probability, so that they print shorter."""
    if term.points.shape[-1] == 2:
        return term
    first = term.points[..., :1]
    return term._replace(points=term.points - (first - first.round()))


def _decimals(card: Scorecard) -> int:
    """Return the fewest decimals at which the terms' rounding can't add up to too much."""
    # With more than two classes, rounding can lower one class's total and raise another's.
    allowed = _MOST_ROUNDING / (2 if card.scale.positive is None else 1)
    return next(
        decimals
        for decimals in itertools.count()
        if sum(abs(term.points - term.points.round(decimals)).max() for term in card.terms)
        <= allowed
    )


def _steps(card: Scorecard) -> list[str]:
    """Say for which values the bands are exact."""
    names: dict[str, list[str]] = {}
    for axis in {axis.name: axis for term in card.terms for axis in term.axes}.values():
        if grain := axis.bands.grain:
            step = f"{100 * grain:g}%" if axis.in_percent else f"{grain:g}"
            names.setdefault(step, []).append(axis.name)
    steps = "; ".join(f"{step} for {', '.join(features)}" for step, features in names.items())
    return [f"The bands hold for values in the training values' steps: {steps}."] if names else []


def _listed(term: PointsTerm, place: int) -> list[int]:
    """Return the bands along one axis, less the labels that have neither rows nor points."""
    axis = term.axes[place]
    has_points = term.points.swapaxes(0, place).reshape(len(axis.values), -1).any(axis=1)
    listed: list[int] = np.flatnonzero(
        has_points | (axis.rows > 0) | (axis.bands.cuts is not None)
    ).tolist()
    return listed


def _classes(found: ModelDescription, term: PointsTerm) -> list[int]:
    """Return the classes whose points are shown: of many, those that the term moves most."""
    if found.scale.positive is not None:
        return [found.scale.positive]
    reach = np.abs(term.points).reshape(-1, len(found.classes)).max(axis=0)
    if found.positive is not None:
        reach[found.positive] = np.inf
    return sorted(np.argsort(-reach, kind="stable")[:MOST_CLASSES].tolist())


def _single(found: ModelDescription, term: PointsTerm, decimals: int) -> Grid:
    (axis,), classes, names = term.axes, _classes(found, term), _short_names(term.axes[0])
    rows: list[list[Cell]] = [
        [
            names[band],
            number_cell(None if axis.bands.rows is None else axis.rows[band]),
            *(points_cell(points, decimals) for points in term.points[band, classes].tolist()),
        ]
        for band in _listed(term, 0)
    ]
    if term.line and term.slope is not None:
        slopes = (number_cell(term.slope[c], "z.5g") for c in classes)
        rows.append([f"and for each 1 above {term.line.centre:.12g}", "", *slopes])
    titles = ["points"] if len(found.classes) == 2 else [found.classes[c] for c in classes]
    return Grid([axis.heading, "rows", *titles], rows, name=f"points of {axis.name}")


def _joint(found: ModelDescription, term: PointsTerm, decimals: int, width: int) -> Iterator[Grid]:
    """Yield a joint term with its shortest axis across, in parts that fit a printed page."""
    listed = [_listed(term, k) for k in range(len(term.axes))]
    order = sorted(range(len(term.axes)), key=lambda k: -len(listed[k]))
    *down, across = (term.axes[k] for k in order)
    *margin, headings = ([_short_names(term.axes[k])[band] for band in listed[k]] for k in order)
    if across.bands.cuts is not None:  # the upper ends alone keep the columns narrow
        headings = [
            re.sub("^(below |.* to <)", "<", name).replace("from ", ">=") for name in headings
        ]
    for c in _classes(found, term):
        table = term.points[..., c][np.ix_(*listed)].transpose(order)
        header = [axis.heading for axis in down]
        of_class = f": points of {found.classes[c]}" if len(found.classes) > 2 else ""
        header[-1] += f" (down) by {across.heading}{of_class}"
        widths = (max(map(len, [header[k], *names])) + 2 for k, names in enumerate(margin))
        at_once = max(2, (width - sum(widths)) // (max(4 + decimals, *map(len, headings)) + 2))
        for columns in np.array_split(np.arange(len(headings)), -(-len(headings) // at_once)):
            rows: list[list[Cell]] = [
                [names[band] for names, band in zip(margin, bands, strict=True)]
                + [points_cell(points, decimals) for points in table[bands][columns].tolist()]
                for bands in np.ndindex(table.shape[:-1])
            ]
            titles = [*header, *(headings[k] for k in columns)]
            yield Grid(titles, rows, range(len(down)), name=f"points of {term.name}")


def _short_names(axis: NamedAxis) -> Sequence[str]:
    if axis.bands.cuts is None:
        return axis.values
    return [re.sub("^from (.*), below ", r"\1 to <", value) for value in axis.values]


def _drawn(axis: NamedAxis) -> list[int]:
    return commonest(axis.rows, _MOST_LABELS_DRAWN if axis.bands.cuts is None else None)


def _caption(term: PointsTerm) -> str:
    headings = " with ".join(axis.heading for axis in term.axes)
    caption = f"{headings}: importance {term.importance:z.1f}"
    if any(len(_drawn(axis)) < len(axis.values) for axis in term.axes):
        caption += f"; the {_MOST_LABELS_DRAWN} commonest values"
    return caption


def _curves(found: ModelDescription, card: Scorecard) -> Iterator[Block]:
    drawn = [term for term in card.curves[:_MOST_CURVES] if term.slope is None]
    if not drawn:
        return
    yield Heading("Curves", "The strongest features. A grey band shows where the rows lie.")
    every = np.concatenate([[0], *(t.points[:, _classes(found, t)].ravel() for t in drawn)])
    span = every.min(), every.max()
    for term in drawn:
        (axis,) = term.axes
        lines = {found.classes[c]: term.points[:, c] for c in _classes(found, term)}
        if axis.bands.cuts is not None and len(axis.bands.cuts) >= charts.FEW_CUTS:
            draw = partial(charts.step_curve, axis, lines, span)
        else:
            bands = _drawn(axis)
            lines = {label: points[bands] for label, points in lines.items()}
            draw = partial(charts.dots, axis.heading, [axis.values[k] for k in bands], lines, span)
        yield Chart(draw, f"The points of {axis.name}", _caption(term))


def _maps(found: ModelDescription, card: Scorecard) -> Iterator[Block]:
    pairs = [term for term in card.joint if len(term.axes) == 2]
    if pairs:
        yield Heading(
            "Features that act together",
            "Red raises the class's odds, and blue lowers them, beyond what the two curves say. "
            "Only the strongest pairs are drawn.",
        )
    for term in pairs[:_MOST_MAPS]:
        moved = int(np.abs(term.points).max(axis=(0, 1)).argmax())
        c = moved if found.positive is None else found.positive
        bands, label = list(map(_drawn, term.axes)), f"points of {found.classes[c]}"
        draw = partial(charts.heat_map, term, bands, c, label)
        yield Chart(draw, f"The points of {term.name}", _caption(term))
