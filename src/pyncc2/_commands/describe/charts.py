"""Charts of a model: the nomogram, and the curves and maps of its terms."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from pyncc2._arrays import Floats
from pyncc2._commands.describe.points import NamedAxis, PointScale, PointsTerm
from pyncc2._reports.html.charts import COLOURS, NARROW, WIDE, drawing, legend, rescaled, short
from pyncc2._words import CodebookText

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# The nomogram's lengths, in inches.
_MARGIN = 1.75  # for the features' names
_RULER = WIDE - _MARGIN - 0.3
_LETTER = 0.068  # the width of a letter in a small label
_LINE = 0.15  # the height of a line of labels
_LANES = (1, -1, 2, -2)
"""Where a label may stand: the first line above its ruler, the first below, and so on."""
_MARGIN_LETTERS = 22  # in a line of a ruler's name
_LONGEST_LABEL = 80  # letters of a ruler's name, if it may take several lines
_SMALL = 8.0  # a label's type size, in printer's points
_SKEWED_RATIO, _SKEWED_SHARE = 20, 0.05
"""A feature gets a log scale if its last cut is over 20 times its first, which is positive, and
under 5% of the rows lie below the first."""
FEW_CUTS = 6
"""A number with fewer cuts is drawn as a list of named bands, and not along an axis."""
_CHANCES = np.array([0.001, 0.01, 0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95, 0.99, 0.999])


class Ruler(NamedTuple):
    """A feature's values and their points. If not all labels fit, the earlier ones are drawn."""

    name: str
    labels: Sequence[str]
    points: Floats


def nomogram(rulers: Sequence[Ruler], scale: PointScale, positive: str) -> str:
    """Draw the features' points on one scale, and below them the total against the posterior."""
    totals = scale.totals(_CHANCES)
    every = np.concatenate([[-5, 5], *(ruler.points for ruler in rulers)])
    with drawing(1, WIDE, framed=False) as (axes, image):
        marks = _round_numbers(every, 10)
        span = marks[0], marks[-1]
        pen = _Pen(axes)
        pen.ruler(Ruler("Points", [f"{mark:g}" for mark in marks], marks), span, "black", (1,))
        top = pen.y
        for k, ruler in enumerate(rulers):
            above = pen.y
            pen.ruler(ruler, span, COLOURS[0], _LANES)
            if k % 2:
                axes.axhspan(above + 0.02, pen.y + 0.02, color="#f5f5f5", zorder=-1)
        axes.vlines(_inches(marks, span), top, pen.y, "#e3e3e3", linewidth=0.8, zorder=0)
        axes.vlines(_inches(np.zeros(1), span), top, pen.y, "#888", linewidth=0.8, zorder=0)

        ends = np.append(totals, [0, scale.turn])
        marks = _round_numbers(ends, 12)
        span, top = (marks[0], marks[-1]), pen.y + 0.5
        pen.y += 0.3
        pen.ruler(Ruler("Total points", [f"{m:g}" for m in marks], marks), span, "black", (1,))
        chances = [f"{100 * chance:g}%" for chance in _CHANCES]
        pen.ruler(Ruler(f"P({short(positive, 18)})", chances, totals), span, "black", (-1, 1))
        turn = _inches(np.array([scale.turn]), span)[0]
        axes.vlines(turn, top, pen.y + 0.08, COLOURS[4], "dashed", linewidth=1, zorder=0)
        answer = f"above {scale.turn:z.1f} points, the answer is {short(positive, 18)}"
        pen.label(float(np.clip(turn, 1.3, _RULER - 1.3)), pen.y + 0.18, answer, COLOURS[4])
        axes.set(xlim=(-_MARGIN, WIDE - _MARGIN), ylim=(pen.y + 0.35, 0))
        axes.figure.set_size_inches(WIDE, pen.y + 0.35)  # type: ignore[union-attr, unused-ignore]
    return image[0]


def _round_numbers(covered: Floats, most: int) -> Floats:
    from matplotlib.ticker import MaxNLocator

    locator = MaxNLocator(most, steps=[1, 2, 5, 10])
    return np.asarray(locator.tick_values(covered.min(), covered.max()))


def _inches(points: Floats, span: tuple[float, float]) -> Floats:
    return (points - span[0]) / (span[1] - span[0]) * _RULER


class _Pen:
    """Draws rulers one below the other. Its units are inches."""

    def __init__(self, axes: "Axes") -> None:
        self.axes, self.y = axes, 0.0

    def label(self, x: float, y: float, text: str, colour: str = "black") -> None:
        self.axes.text(x, y, text, ha="center", va="center", size=_SMALL, color=colour)

    def ruler(
        self, ruler: Ruler, span: tuple[float, float], colour: str, lanes: Sequence[int]
    ) -> None:
        places = _inches(ruler.points, span)
        placed = _in_lanes(places, [short(label, 28) for label in ruler.labels], lanes)
        name = _in_the_margin(ruler.name)
        overhang = name.count("\n") / 2  # the lines by which the name reaches above and below
        used = [overhang, -overhang, *(lane for *_, lane in placed)]
        y = self.y + 0.12 + _LINE * max(used)
        self.axes.text(-_MARGIN + 0.02, y, name, va="center", size=9)
        self.axes.plot(places, np.full(len(places), y), "|-", color=colour, markersize=6, lw=1.3)
        for place, middle, text, lane in placed:
            self.label(middle, y - _LINE * lane + 0.02 * np.sign(lane), text)
            if abs(lane) > 1:
                reach = _LINE * (lane - 0.6 * np.sign(lane))
                self.axes.vlines(place, y, y - reach, colour, linewidth=0.4, alpha=0.6)
        self.y = y + 0.09 - _LINE * min(used)


def _in_the_margin(name: str) -> str:
    """Fit a ruler's name into the margin. A codebook's label may take several lines."""
    if isinstance(name, CodebookText):
        return textwrap.fill(short(name, _LONGEST_LABEL), _MARGIN_LETTERS)
    return short(name, _MARGIN_LETTERS)


def _in_lanes(
    places: Floats, labels: Sequence[str], lanes: Sequence[int]
) -> list[tuple[float, float, str, int]]:
    """Give each label its middle, and the first lane that has room for it. Others are dropped."""
    placed: list[tuple[float, float, str, int]] = []
    for place, text in zip(places.tolist(), labels, strict=True):
        half = _LETTER * len(text) / 2
        middle = min(max(place, half - 0.2), _RULER + 0.28 - half)
        taken = {
            lane
            for _, other, words, lane in placed
            if abs(other - middle) < half + _LETTER * (len(words) + 1) / 2
        }
        if free := [lane for lane in lanes if lane not in taken]:
            placed.append((place, middle, text, free[0]))
    return placed


def step_curve(axis: NamedAxis, by_class: Mapping[str, Floats], span: tuple[float, float]) -> str:
    """Draw a numeric feature's points against its values, over a band of its training rows."""
    assert axis.bands.cuts is not None
    (edges, unit), n_cells = rescaled(axis.bands.cuts), len(axis.bands.cuts) + 1
    rows = axis.rows
    edges = edges * (100 if axis.in_percent else 1)
    is_skewed = 0 < edges[0] < edges[-1] / _SKEWED_RATIO and rows[0] < _SKEWED_SHARE * rows.sum()
    pad = (edges[-1] - edges[0]) * 0.08 or 0.5
    first, last = edges[[0, -1]] * [1 / 1.4, 1.4] if is_skewed else edges[[0, -1]] + [-pad, pad]
    bounds = np.concatenate([[first], edges, [last]])
    with drawing(2.6) as (axes, image):
        axes.axhline(0, color="#888", linewidth=0.8)
        steps = [
            axes.stairs(points[:n_cells], bounds, baseline=None, color=colour, linewidth=1.8)
            for points, colour in zip(by_class.values(), COLOURS, strict=False)
        ]
        if len(by_class) > 1:
            legend(axes, steps, list(by_class))
        density = rows[:n_cells] / np.diff(np.log(bounds) if is_skewed else bounds).clip(1e-99)
        below = axes.twinx()
        below.stairs(density, bounds, fill=True, color="#ccc", alpha=0.7)
        below.set(ylim=(0, 8 * density.max() or 1))
        below.set_axis_off()
        if is_skewed:
            from matplotlib.ticker import LogLocator, NullFormatter

            axes.set_xscale("log")
            axes.xaxis.set_major_locator(LogLocator(subs=(1, 3) if last < 1e4 * first else (1,)))
            axes.xaxis.set_major_formatter("{x:g}")
            axes.xaxis.set_minor_formatter(NullFormatter())
        units = [short(axis.unit), unit, "log scale" if is_skewed else ""]
        name = short(axis.name) + (f" ({', '.join(filter(None, units))})" if any(units) else "")
        axes.set(xlim=(first, last), xlabel=name, ylabel="points")
        axes.set_ylim(_padded(span, 0.18))
        axes.grid()
    return image[0]


def dots(
    name: str, labels: Sequence[str], by_class: Mapping[str, Floats], span: tuple[float, float]
) -> str:
    """Draw a nominal feature's points, value by value."""
    with drawing(0.8 + 0.24 * len(labels)) as (axes, image):
        places = np.arange(len(labels))
        axes.axvline(0, color="#888", linewidth=0.8)
        marks = [
            axes.plot(points, places, marker, color=colour)[0]
            for points, colour, marker in zip(by_class.values(), COLOURS, "os^vDPX*", strict=False)
        ]
        if len(by_class) > 1:
            legend(axes, marks, list(by_class))
        axes.set_yticks(places, [short(label, 22) for label in labels])
        axes.set(ylim=(len(labels) - 0.5, -0.5), xlim=_padded(span, 0.05))
        axes.set_xlabel(f"points for {short(name)}")
        axes.grid()
    return image[0]


def _padded(span: tuple[float, float], below: float) -> tuple[float, float]:
    width = max(span[1] - span[0], 1.0)
    return span[0] - below * width, span[1] + 0.05 * width


def _ticks(axis: NamedAxis, bands: Sequence[int], most: int) -> tuple[list[float], list[str]]:
    """Mark each of a map's bands by its name, or if they are many ranges, some of their cuts."""
    cuts = axis.bands.cuts
    if cuts is None or len(cuts) < FEW_CUTS:
        return list(range(len(bands))), [short(axis.values[k], 24) for k in bands]
    chosen = range(0, len(cuts), -(-len(cuts) // most))
    places = [k + 0.5 for k in chosen]
    labels = [axis.values[k].rpartition(" ")[2] for k in chosen]
    if axis.bands.gap_is_value:
        return [*places, len(bands) - 1], [*labels, "gap"]
    return places, labels


def heat_map(term: PointsTerm, bands: Sequence[Sequence[int]], c: int, label: str) -> str:
    """Draw a class's points in some bands of a pair. Each is as wide as any other."""
    down, across = term.axes
    with drawing(3.7, NARROW) as (axes, image):
        shown = term.points[..., c][np.ix_(*bands)]
        reach = max(float(np.abs(shown).max()), 1e-9)
        picture = axes.imshow(shown, "RdBu_r", aspect="auto", interpolation="none", origin="lower")
        picture.set_clim(-reach, reach)
        axes.set_xticks(*_ticks(across, bands[1], 8), size=_SMALL, rotation=90)
        axes.set_yticks(*_ticks(down, bands[0], 12), size=_SMALL)
        axes.set(xlabel=short(across.heading), ylabel=short(down.heading))
        axes.figure.colorbar(picture, label=short(label))
    return image[0]
