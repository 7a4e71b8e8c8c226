"""The charts of ``compare``: figures by condition, and the critical-difference diagram."""

from collections.abc import Mapping, Sequence

import numpy as np

from pyncc2._reports.html import charts
from pyncc2._validation.statistics.estimates import NO_ESTIMATE, Estimate

_MOST_LEVEL_LETTERS = 45  # in all the ticks of an axis; with more they are slanted


def across_conditions(
    ticks: Sequence[str],
    series: Mapping[str, Sequence[Estimate | None]],
    names: Sequence[str],
    labels: tuple[str, str],
    is_share: bool,
) -> str:
    """Draw a line for each classifier, with its intervals. ``names`` fixes their colours."""
    with charts.drawing(3.2) as (axes, image):
        for name, estimates in series.items():
            place, found = names.index(name), [e or NO_ESTIMATE for e in estimates]
            mean, low, high = np.array([(e.mean, e.low, e.high) for e in found], float).T
            x = np.arange(len(ticks)) + 0.12 * (place / max(1, len(names) - 1) - 0.5)
            colour = charts.COLOURS[place % len(charts.COLOURS)]
            axes.plot(x, mean, color=colour, marker="os^vD"[place % 5], markersize=4, label=name)
            axes.vlines(x, low, high, color=colour, linewidth=0.8, alpha=0.7)
        slant = 30 if sum(map(len, ticks)) > _MOST_LEVEL_LETTERS else 0
        axes.set_xticks(range(len(ticks)), ticks, rotation=slant, ha="right" if slant else "center")
        axes.set(xlabel=labels[0], ylabel=labels[1])
        if is_share:
            charts.in_percent(axes.yaxis)
        axes.grid(axis="y")
        charts.legend(axes, *axes.get_legend_handles_labels())
    return image[0]


def critical_difference(ranks: Mapping[str, float], critical: float) -> str:
    """Draw mean ranks on a line, with a bar over those that the data sets don't tell apart."""
    ranked, count = sorted(ranks.items(), key=lambda item: item[1]), len(ranks)
    bars = _cliques([rank for _, rank in ranked], critical)
    depth = 0.4 * len(bars) + 0.6 + (count + 1) // 2
    with charts.drawing(1.0 + 0.24 * depth, charts.WIDE) as (axes, image):
        for place, (name, rank) in enumerate(ranked):
            is_left = 2 * place < count
            y = -(0.4 * len(bars) + 1 + (place if is_left else count - 1 - place))
            edge = (1 - 0.03 * count) if is_left else 1.03 * count
            axes.plot([rank, rank, edge], [0, y, y], color=charts.COLOURS[0], lw=1, clip_on=False)
            text, side = f"{charts.short(name)} ({rank:.2f})", "right" if is_left else "left"
            x = edge + 0.006 * count * (-1 if is_left else 1)
            axes.text(x, y, text, ha=side, va="center", size=9)
        for place, span in enumerate(bars, 1):
            ends = span[0] - 0.005 * count, span[1] + 0.005 * count
            axes.hlines(-0.4 * place, *ends, color="black", linewidth=3, clip_on=False)
        axes.set(xlim=(1, count), ylim=(-depth, 0), xticks=range(1, count + 1), yticks=[])
        axes.xaxis.tick_top()
        axes.set_title(f"mean rank; the critical difference is {critical:.2f}", size=10)
        axes.spines[["left", "bottom"]].set_visible(False)
        axes.spines["top"].set_visible(True)
    return image[0]


def _cliques(ranks: Sequence[float], critical: float) -> list[tuple[float, float]]:
    """Return the longest spans of rising mean ranks in which no two differ significantly.

    >>> _cliques([1.0, 1.5, 2.2, 4.0], 1.0)
    [(1.0, 1.5), (1.5, 2.2)]
    """
    spans: dict[float, float] = {}
    for place, rank in enumerate(ranks):
        reached = [other for other in ranks[place + 1 :] if other - rank < critical]
        if reached:
            spans.setdefault(reached[-1], rank)
    return [(start, end) for end, start in spans.items()]
