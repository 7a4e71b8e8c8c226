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
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from pyncc2._arrays import Floats
from pyncc2._words import visible

_COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#D55E00", "#56B4E9", "#000000")
_WIDTH = 8.0
_LONGEST_LABEL = 34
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
    spread: float = 0
    colour: int = 0


def bars(items: Sequence[Bar], axis_label: str, *, shares: bool = True) -> str:
    """Draw horizontal bars, with their figures in a column at the right."""
    with _drawing(0.9 + 0.27 * len(items)) as (axes, image):
        places = np.arange(len(items))
        values, spreads = np.array([(item.value, item.spread) for item in items], float).T
        axes.barh(places, values, 0.66, color=[_COLOURS[item.colour] for item in items])
        if spreads.any():
            axes.hlines(places, values - spreads, values + spreads, color="black", linewidth=1.2)
        axes.set_yticks(places, [_short(item.label) for item in items])
        axes.set(ylim=(len(items) - 0.4, -0.6), xlabel=axis_label)
        axes.set_xlim(0, 1 if shares else max(1.0, values.max()) * 1.02)
        if shares:
            axes.xaxis.set_major_formatter(PercentFormatter(1))
        else:
            axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.grid(axis="x")
        axes.tick_params(axis="y", length=0)
        for place, item in enumerate(items):
            axes.text(1.015, place, item.text, va="center", transform=axes.get_yaxis_transform())
    return image[0]


def bands(posterior: Floats, lower: Floats, upper: Floats) -> str:
    """Draw each row's bounds as an upright line, from the least certain row to the most."""
    with _drawing(3.2) as (axes, image):
        order = np.argsort(lower, kind="stable")
        places = np.arange(1, len(order) + 1)
        width = float(np.clip(300 / len(order), 0.7, 6))
        axes.vlines(
            places, lower[order], upper[order], _COLOURS[5], lw=width, label="NCC2's bounds"
        )
        axes.plot(places, posterior[order], "k.", markersize=max(2, width), label="NBC's posterior")
        axes.set(ylim=(-0.02, 1.02), ylabel="probability of NBC's class")
        axes.set_xlabel("rows, sorted by their lower bound")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.grid(axis="y")
        axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2)
    return image[0]


def curves(kept: Floats, accuracies: Mapping[str, Floats]) -> str:
    """Draw accuracy-rejection curves. A hybrid has its base's colour and marker, and dashes."""
    with _drawing(4.4) as (axes, image):
        looks = itertools.cycle(zip(_COLOURS, "os^vDPX", strict=True))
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
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1), handlelength=3.5)
    return image[0]


@contextlib.contextmanager
def _drawing(height: float) -> Iterator[tuple[Axes, list[str]]]:
    """Yield axes, and a list that receives the finished image's data address."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():  # type: ignore[arg-type, unused-ignore]
        warnings.filterwarnings("ignore", "Glyph")  # the browser draws the text, with its fonts
        figure = Figure((_WIDTH, height), layout="constrained")
        image: list[str] = []
        yield figure.subplots(), image
        svg = io.BytesIO()
        figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
        image.append("data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode())


def _short(label: str) -> str:
    label = "".join(c if c.isprintable() else " " for c in visible(label))
    return label if len(label) <= _LONGEST_LABEL else label[: _LONGEST_LABEL - 1] + "…"
