"""Charts as SVG images, in Okabe and Ito's colours for colour-blind readers.

Matplotlib is loaded when a chart is drawn, so text reports may import this module.
"""

import contextlib
import io
import math
import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from pyncc2._arrays import Floats
from pyncc2._reports.blocks import CREDAL_NAMES
from pyncc2._words import CodebookText, shortened, visible

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis

COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#D55E00", "#56B4E9", "#000000", "#999999")
NARROW = 4.5
"""A chart's width in inches. Two fit side by side on a page, and one is legible on a phone."""
WIDE = 9.0
"""The inches of a chart that takes the whole width of a page."""
_LARGEST_DRAWN = 1e30
"""Numbers above this, or below its inverse, are drawn in other units, lest an axis overflow."""
_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "pyncc2",
    "text.parse_math": False,
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#e3e3e3",
    "legend.frameon": False,
    "legend.fontsize": 9,
    "legend.handletextpad": 0.2,
    "legend.columnspacing": 1,
}


class Bar(NamedTuple):
    """One bar or mark, the text at its end, and its whisker."""

    label: str
    value: float
    text: str
    interval: tuple[float, float] | None = None
    colour: int = 0


class Line(NamedTuple):
    """One curve. Without a label it is not in the legend."""

    label: str
    x: Floats
    y: Floats
    colour: int
    style: str = "-"
    limits: tuple[Floats, Floats] | None = None
    """Drawn as a whisker at each point."""
    band: tuple[Floats, Floats] | None = None


def bars(items: Sequence[Bar], axis_label: str, *, shares: bool = True) -> str:
    """Draw horizontal bars, each under its label and its figures."""
    with drawing(0.65 + 0.38 * len(items)) as (axes, image):
        values = [item.value for item in items]
        axes.barh(range(len(items)), values, 0.36, color=[COLOURS[item.colour] for item in items])
        axes.set_xlim(0, 1 if shares else 1.02 * max(1, *values))
        axes.locator_params("x", integer=True)
        _label_rows(axes, items, axis_label, shares=shares)
    return image[0]


def forest(items: Sequence[Bar], axis_label: str, reference: float, *, shares: bool) -> str:
    """Draw each figure as a mark within its interval, beside an upright line at ``reference``."""
    with drawing(0.7 + 0.4 * len(items)) as (axes, image):
        axes.axvline(reference, color="#555", linewidth=0.8, linestyle="--")
        for place, item in enumerate(items):
            axes.plot(item.value, place, "s", color=COLOURS[item.colour], markersize=6)
        _label_rows(axes, items, axis_label, shares=shares)
    return image[0]


def lines(
    drawn: Sequence[Line],
    x_label: str,
    y_label: str,
    *,
    x_most: float = 1,
    y_span: tuple[float, float] = (0, 1),
    y_is_share: bool = True,
    mark: float | None = None,
) -> str:
    """Draw curves against a share, with an upright line at ``mark``."""
    with drawing(3.9) as (axes, image):
        handles = {}
        for label, x, y, k, style, limits, band in drawn:
            colour, width = COLOURS[k % len(COLOURS)], 1.2 if style == ":" else 1.6
            (handles[label],) = axes.plot(x, y, style, color=colour, linewidth=width, markersize=4)
            handles[label].set_zorder(2 if k else 3)  # the first is the subject
            if limits:
                axes.vlines(x, *limits, color=colour, linewidth=0.8, alpha=0.7)
            if band:
                axes.fill_between(x, *band, color=colour, linewidth=0, alpha=0.15)
        if mark is not None:
            axes.axvline(mark, color="#555", linewidth=0.8)
        pad = 0.015 * (y_span[1] - y_span[0])
        axes.set(xlim=(-0.015 * x_most, 1.015 * x_most), ylim=(y_span[0] - pad, y_span[1] + pad))
        axes.set(xlabel=x_label, ylabel=y_label)
        for axis in (axes.xaxis, axes.yaxis) if y_is_share else (axes.xaxis,):
            in_percent(axis)
        axes.grid()
        handles.pop("", None)
        legend(axes, list(handles.values()), list(handles))
    return image[0]


def ranges(
    posterior: Floats,
    lower: Floats,
    upper: Floats,
    whose: str = "NBC's class",
    names: tuple[str, str] = CREDAL_NAMES,
) -> str:
    """Draw each row's range as an upright line. ``names`` are of the posterior and the range."""
    with drawing(3.0) as (axes, image):
        order = np.argsort(lower, kind="stable")
        places = np.arange(1, len(order) + 1)
        width = float(np.clip(170 / len(order), 0.7, 6))
        axes.vlines(places, lower[order], upper[order], COLOURS[5], lw=width, label=names[1])
        axes.plot(places, posterior[order], "k.", markersize=max(2, width), label=names[0])
        axes.set(ylim=(-0.02, 1.02), ylabel=f"probability of {short(whose, 20)}")
        axes.set_xlabel("rows, sorted by the lower end")
        axes.locator_params("x", integer=True)
        in_percent(axes.yaxis)
        axes.grid(axis="y")
        legend(axes, *axes.get_legend_handles_labels())
    return image[0]


def curves(kept: Floats, accuracies: Mapping[str, Floats], variants: Mapping[str, str]) -> str:
    """Draw accuracy-rejection curves. A variant has its base's colour, and dashes."""
    bases = list(dict.fromkeys(variants.get(name, name) for name in accuracies))
    drawn = []
    for name, accuracy in accuracies.items():
        colour = bases.index(variants.get(name, name))
        drawn.append(Line(name, 1 - kept, accuracy, colour, "--" if name in variants else "-"))
    lowest = min(0.95, *(float(line.y.min()) for line in drawn))
    labels = "rows rejected, the most ambiguous first", "accuracy on the rest"
    return lines(drawn, *labels, y_span=(lowest, 1))


@contextlib.contextmanager
def drawing(
    height: float, width: float = NARROW, *, framed: bool = True
) -> Iterator[tuple["Axes", list[str]]]:
    """Yield axes, and a list that receives the finished image's data address.

    Every chart is drawn inside this. Numbers from the user's table go through ``rescaled`` first.
    """
    import base64

    import matplotlib
    from matplotlib.figure import Figure

    # Matplotlib's defaults come first, so that no setting of the user's reaches a chart.
    defaults = {key: value for key, value in matplotlib.rcParamsDefault.items() if key != "backend"}
    with matplotlib.rc_context(defaults | _STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # the browser draws the text, with its fonts
        figure = Figure((width, height), layout="constrained" if framed else None)
        axes = figure.subplots() if framed else figure.add_axes((0, 0, 1, 1))
        if not framed:
            axes.set_axis_off()
        image: list[str] = []
        yield axes, image
        svg = io.BytesIO()
        figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
        image.append("data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode())


def in_percent(axis: "Axis") -> None:
    """Mark an axis of shares in per cent."""
    from matplotlib.ticker import MaxNLocator

    axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(lambda share, _: f"{100 * share:zg}%")


def rescaled(values: Floats) -> tuple[Floats, str]:
    """Return numbers whose range an axis can hold, and the unit that they are then in, if any.

    >>> rescaled(np.array([-1e308, 1.5e308]))
    (array([-1. ,  1.5]), 'in units of 1e+308')
    """
    largest = float(np.abs(values[np.isfinite(values)]).max(initial=0))
    if not largest or 1 / _LARGEST_DRAWN < largest < _LARGEST_DRAWN:
        return values, ""
    unit = 10.0 ** max(-307, math.floor(math.log10(largest)))
    return values / unit, f"in units of {unit:g}"


def legend(axes: "Axes", handles: Sequence["Artist"], labels: Sequence[str]) -> None:
    """Put a legend under a narrow chart, in as many columns as fit. The chart grows for it."""
    # Matplotlib hides a label that starts with an underscore.
    texts = [f" {short(label, 26)}" for label in labels]
    columns = min(4, max(1, 64 // (max(map(len, texts)) + 5)))
    figure: Any = axes.figure
    figure.legend(handles, texts, loc="outside lower center", ncols=columns)
    figure.set_figheight(figure.get_figheight() + 0.1 + 0.2 * -(-len(texts) // columns))


def short(label: str, most: int = 34) -> str:
    """Cut a user's text to length, and keep out what XML or a terminal can't take."""
    text = "".join(c if c.isprintable() else " " for c in visible(label))
    return shortened(CodebookText(text) if isinstance(label, CodebookText) else text, most, "…")


def _label_rows(axes: "Axes", items: Sequence[Bar], axis_label: str, *, shares: bool) -> None:
    """Give each row its whisker, and above it its label and its figures."""
    style: dict[str, Any] = {"size": 9, "transform": axes.get_yaxis_transform(), "in_layout": False}
    style["bbox"] = {"facecolor": "white", "linewidth": 0, "pad": 0}
    for place, (label, _, text, interval, _) in enumerate(items):
        if interval:
            axes.hlines(place, *interval, color="black", linewidth=1.2)
        axes.text(0, place - 0.3, short(label, max(16, 54 - len(text))), ha="left", **style)
        axes.text(1, place - 0.3, text, ha="right", **style)
    axes.set(ylim=(len(items) - 0.6, -0.7), xlabel=axis_label, yticks=[])
    if shares:
        in_percent(axes.xaxis)
    axes.spines["left"].set_visible(False)
    axes.grid(axis="x")
