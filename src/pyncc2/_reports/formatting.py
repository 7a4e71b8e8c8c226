"""Figures and sets, as words and as the cells of a table."""

import math
from collections.abc import Iterable

from pyncc2._reports.blocks import Value
from pyncc2._validation.statistics.estimates import Estimate
from pyncc2._validation.statistics.metrics import METRICS

UNDEFINED = "n.a."


def figure(name: str, value: float | None) -> str:
    """Write a metric's value. A share gets two decimals."""
    if value is None:
        return UNDEFINED
    decimals = METRICS[name].decimals
    return f"{value:.2%}" if decimals is None else f"{value:z.{decimals}f}"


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


def share_cell(share: float | None, decimals: int = 1) -> Value:
    """Return a share for a table."""
    return number_cell(share, f".{decimals}%")


def number_cell(number: float | None, layout: str = ",") -> Value:
    """Return a number for a table, by default a count. None and NaN are undefined."""
    if number is None or math.isnan(number):
        return Value(UNDEFINED, None)
    return Value(format(number, layout), number)


def count_cell(count: int, total: int) -> Value:
    """Return a count with its share of a total, for a table."""
    if not total:
        return Value("0", count)
    return Value(f"{count:,} ({count / total:.1%})", count, share=count / total)


def interval_cell(name: str, estimate: Estimate, *, limits: bool = True) -> Value:
    """Return a figure and its interval for a table. A saved table always has the limits."""
    text = with_interval(name, estimate, limits=limits)
    return Value(text, estimate.mean, estimate.low, estimate.high)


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
