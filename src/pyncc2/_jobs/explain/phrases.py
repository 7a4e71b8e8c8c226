"""Figures and lists inside an explanation's sentences."""

import decimal
from collections.abc import Mapping, Sequence

from pyncc2._words import joined

MOST_FEATURES = 3
MOST_VALUES = 6


def percent(chance: float) -> str:
    """Write a probability. Rounding never makes it look certain, or impossible.

    >>> percent(0.5), percent(0.99999), percent(1e-9)
    ('50.0%', 'over 99.9%', 'under 0.1%')
    """
    text = f"{chance:.1%}"
    return {"100.0%": "over 99.9%", "0.0%": "under 0.1%"}.get(text, text)


def bound(chance: float) -> str:
    """Write the end of an interval, which can be 0 or 1 exactly."""
    return f"{chance:.1%}" if chance in (0, 1) else percent(chance)


def factor(log: float) -> str:
    """Write a number, given its logarithm, with three digits.

    >>> factor(2), factor(7.12), factor(1000)
    ('7.39', '1,240', '1.97e+434')
    """
    number = decimal.Context(3, Emax=decimal.MAX_EMAX, Emin=decimal.MIN_EMIN).exp(
        decimal.Decimal(log)
    )
    return format(number, ",f" if -6 < number.adjusted() < 9 else "e")


def rounded_down(number: float) -> str:
    """Write a limit with three digits, never more than it is.

    >>> rounded_down(0.99996), rounded_down(1234.5)
    ('0.999', '1,230')
    """
    return format(decimal.Context(3, decimal.ROUND_DOWN).normalize(decimal.Decimal(number)), ",f")


def few(texts: Sequence[str], word: str = "and") -> str:
    """List the first texts, and count the rest."""
    if len(texts) > MOST_VALUES:
        texts = [*texts[: MOST_VALUES - 1], f"{len(texts) - MOST_VALUES + 1:,} more"]
    return joined(texts, word)


def ending(label: str, rival: str, posterior: Mapping[str, float]) -> str:
    """Say what the odds of one class to another come to, as a probability."""
    if len(posterior) == 2:
        return f", which is {percent(posterior[label])} for {label}."
    both = percent(posterior[label] + posterior[rival])
    return (
        f". The two classes have {both} between them, so {label} has {percent(posterior[label])}."
    )
