"""Charts as SVG images, in Okabe and Ito's colours for colour-blind readers."""

import base64
import contextlib
import io
import itertools
import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import matplotlib
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from pyncc2._arrays import Floats
from pyncc2._words import visible

COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#D55E00", "#56B4E9", "#000000", "#999999")
NARROW = 4.5
"""Inches. Two such charts stand side by side on a page, and one is still legible on a phone."""
WIDE = 9.0
_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "pyncc2",
    "text.parse_math": False,
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#e3e3e3",
    "legend.frameon": False,
}


class Bar(NamedTuple):
    """One bar, the text at its end, and its whisker."""

    label: str
    value: float
    text: str
    interval: tuple[float, float] | None = None
    colour: int = 0


def bars(items: Sequence[Bar], axis_label: str, *, shares: bool = True) -> str:
    """Draw horizontal bars, each under its label and its figures."""
    with drawing(0.65 + 0.38 * len(items)) as (axes, image):
        places, across = np.arange(len(items)), axes.get_yaxis_transform()
        values = np.array([item.value for item in items], float)
        axes.barh(places, values, 0.36, color=[COLOURS[item.colour] for item in items])
        for place, item in enumerate(items):
            if item.interval:
                axes.hlines(place, *item.interval, color="black", linewidth=1.2)
            label = short(item.label, max(16, 54 - len(item.text)))
            for x, text, side in ((0, label, "left"), (1, item.text, "right")):
                axes.text(x, place - 0.3, text, ha=side, size=9, transform=across, in_layout=False)
        axes.set(ylim=(len(items) - 0.6, -0.7), xlabel=axis_label, yticks=[])
        axes.set_xlim(0, 1 if shares else max(1.0, values.max()) * 1.02)
        if shares:
            axes.xaxis.set_major_formatter(PercentFormatter(1))
        else:
            axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True))
        axes.spines["left"].set_visible(False)
        axes.grid(axis="x")
    return image[0]


def bands(posterior: Floats, lower: Floats, upper: Floats) -> str:
    """Draw each row's bounds as an upright line, from the least certain row to the most."""
    with drawing(3.2) as (axes, image):
        order = np.argsort(lower, kind="stable")
        places = np.arange(1, len(order) + 1)
        width = float(np.clip(170 / len(order), 0.7, 6))
        axes.vlines(places, lower[order], upper[order], COLOURS[5], lw=width, label="NCC2's bounds")
        axes.plot(places, posterior[order], "k.", markersize=max(2, width), label="NBC's posterior")
        axes.set(ylim=(-0.02, 1.02), ylabel="probability of NBC's class")
        axes.set_xlabel("rows, sorted by their lower bound")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.grid(axis="y")
        legend(axes, *axes.get_legend_handles_labels())
    return image[0]


def curves(kept: Floats, accuracies: Mapping[str, Floats]) -> str:
    """Draw accuracy-rejection curves. A hybrid has its base's colour and marker, and dashes."""
    with drawing(4.4) as (axes, image):
        looks = itertools.cycle(zip(COLOURS, "os^vDPX*", strict=True))
        bases: dict[str, tuple[str, str]] = {}
        for name, accuracy in accuracies.items():
            base = name.replace("+nn", "")
            colour, marker = bases[base] = bases.get(base) or next(looks)
            style = "-" if base == name else "--"
            axes.plot(
                1 - kept, accuracy, style, color=colour, marker=marker, markevery=7, label=name
            )
        axes.set_xlabel("rows rejected, the most ambiguous first")
        axes.set(xlim=(0, 1), ylabel="accuracy on the rest")
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.grid()
        legend(axes, *axes.get_legend_handles_labels())
    return image[0]


@contextlib.contextmanager
def drawing(
    height: float, width: float = NARROW, *, framed: bool = True
) -> Iterator[tuple[Axes, list[str]]]:
    """Yield axes, and a list that receives the finished image's data address."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():  # type: ignore[arg-type, unused-ignore]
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


def legend(axes: Axes, handles: Sequence[Artist], labels: Sequence[str]) -> None:
    """Put a legend under a narrow chart, in as many columns as fit."""
    # Matplotlib hides a label that starts with an underscore.
    texts = [f" {short(label, 40)}" for label in labels]
    columns = min(4, max(1, 56 // (max(map(len, texts)) + 6)))
    axes.figure.legend(
        handles, texts, loc="outside lower center", ncols=columns, fontsize=9, handletextpad=0.3
    )


def short(label: str, most: int = 34) -> str:
    """Cut a user's text to length, and keep out what XML or a terminal can't take."""
    label = "".join(c if c.isprintable() else " " for c in visible(label))
    return label if len(label) <= most else label[: most - 1] + "…"
