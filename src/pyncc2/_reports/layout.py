"""Figures, sets and tables as plain text."""

import unicodedata
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from pyncc2._evaluation.metrics import METRICS
from pyncc2._evaluation.tally import Estimate
from pyncc2._words import visible

UNDEFINED = "n.a."
WIDTH = 100


class Grid(NamedTuple):
    """A table of text. The columns in ``left`` hold words, and the others figures."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    left: Sequence[int] = (0,)

    def lines(self) -> list[str]:
        """Return the table as aligned lines."""
        rows = [[visible(cell) for cell in row] for row in (self.header, *self.rows) if row]
        widths = [max(map(width_of, column)) for column in zip(*rows, strict=True)]
        left = {place % len(widths) for place in self.left} if widths else set()

        def padded(place: int, cell: str) -> str:
            padding = " " * (widths[place] - width_of(cell))
            return cell + padding if place in left else padding + cell

        return ["  ".join(map(padded, range(len(row)), row)).rstrip() for row in rows]

    def html(self) -> str:
        """Return the table as a notebook shows it."""
        from html import escape

        def line(cells: Sequence[str], tag: str) -> str:
            return "".join(f"<{tag}>{escape(visible(cell))}</{tag}>" for cell in cells)

        rows = "".join(f"<tr>{line(row, 'td')}</tr>" for row in self.rows)
        return f"<table><thead><tr>{line(self.header, 'th')}</tr></thead>{rows}</table>"


def page(lines: Iterable[str]) -> str:
    """Join the lines of a text report."""
    return "".join(visible(line) + "\n" for line in lines)


def percent(share: float | None) -> str:
    """Write a share with two decimals."""
    return UNDEFINED if share is None else f"{share:.2%}"


def figure(name: str, value: float | None) -> str:
    """Write a metric's value. What is in no table of metrics is a share."""
    metric = METRICS.get(name)
    if metric is None or metric.decimals is None or value is None:
        return percent(value)
    return f"{value:z.{metric.decimals}f}"


def with_spread(name: str, estimate: Estimate) -> str:
    """Write a mean, and its standard deviation if it has one."""
    spread = "" if estimate.sd is None else f" +- {figure(name, estimate.sd)}"
    return figure(name, estimate.mean) + spread


def with_interval(name: str, estimate: Estimate, *, limits: bool = True) -> str:
    """Write a figure, and its 95% interval if it has one. Shares get one decimal.

    >>> with_interval("ppv", Estimate(0.25, None, 8, 0.0715, 0.5907))
    '25.0% (7.1 to 59.1)'
    """
    decimals = METRICS[name].decimals if name in METRICS else None

    def number(value: float) -> str:
        return f"{100 * value:.1f}" if decimals is None else f"{value:z.{decimals}f}"

    if estimate.mean is None:
        return UNDEFINED
    text = number(estimate.mean) + ("%" if decimals is None else "")
    if not limits or estimate.low is None or estimate.high is None:
        return text
    return f"{text} ({number(estimate.low)} to {number(estimate.high)})"


def wrapped(text: str, first: str = "", indent: str = "") -> list[str]:
    """Break a paragraph to fit a terminal."""
    if len(line := first + visible(text)) <= WIDTH:
        return [line]
    import textwrap

    wrapper = textwrap.TextWrapper(WIDTH, first, indent, break_on_hyphens=False)
    return wrapper.wrap(visible(text))


def amount(count: float) -> str:
    """Write a count, or a mean of counts.

    >>> amount(57), amount(6.44), amount(0.02)
    ('57', '6.4', '0.02')
    """
    return f"{count:.1g}" if 0 < count < 0.1 else f"{count:.1f}".removesuffix(".0")


def rough_amount(count: float) -> str:
    """Write a mean of counts as ``amount`` does, but from 100 as a whole number.

    >>> rough_amount(6.44), rough_amount(1234.6)
    ('6.4', '1,235')
    """
    return amount(count) if count < 100 else f"{count:,.0f}"


def braces(labels: Iterable[str]) -> str:
    """Write a set, with quotes around a label that could be taken for two.

    >>> print(braces(["bad", "good, mostly"]))
    {bad, "good, mostly"}
    """
    return "{" + ", ".join(f'"{label}"' if "," in label else label for label in labels) + "}"


def bounds_note(n_classes: int) -> str:
    """Say what the bounds are, and whether they are exact."""
    meaning = "They vary the prior and the non-MAR gaps, and are no confidence interval."
    if n_classes <= 2:
        return f"With two classes, the bounds on the probabilities are exact. {meaning}"
    return f"With more than two classes these are outer bounds, and may be loose. {meaning}"


def width_of(text: str) -> int:
    """Return the columns that a text takes on a terminal."""
    if text.isascii():
        return len(text)
    wide = sum(unicodedata.east_asian_width(character) in "WF" for character in text)
    return len(text) + wide - sum(bool(unicodedata.combining(character)) for character in text)
