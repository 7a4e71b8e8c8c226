"""Names, figures and lists as an explanation writes them."""

import decimal
import itertools
import math
from collections.abc import Iterable, Mapping, Sequence

from pyncc2._arrays import MISSING, Bools, Floats
from pyncc2._data.table.spelling import number_label
from pyncc2._learning.model import FittedModel
from pyncc2._learning.range_names import value_names
from pyncc2._reports.display import Display
from pyncc2._words import GAP, gap_name, joined

MOST_FEATURES = 3
"""So many features, at most, get a sentence of one kind each. The rest are summed up."""
MOST_VALUES = 6
"""So many items, at most, are written out in a list. The rest are counted."""
NEAR_TIE = 1.01
"""A tipping point below this would be written as 1."""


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


def rounded_down(number: float, digits: int = 3) -> str:
    """Write a limit with few digits, never more than it is.

    >>> rounded_down(0.99996), rounded_down(1234.5)
    ('0.999', '1,230')
    """
    context = decimal.Context(digits, decimal.ROUND_DOWN)
    return format(context.normalize(decimal.Decimal(number)), ",f")


def times(gamma: float) -> str:
    """Write a tipping point, never more than it is.

    >>> times(1.0479), times(3.58), times(1234.5), times(1.004)
    ('1.04', '3.5', '1,200', 'under 1.01')
    """
    if gamma < NEAR_TIE:
        return f"under {NEAR_TIE}"
    return rounded_down(gamma, 3 if gamma < 2 else 2)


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


class Names:
    """The names of one model. Many rows share them, so each is made once."""

    def __init__(self, fitted: FittedModel) -> None:
        self._schema, self._counted = fitted.schema, fitted.counted
        self.classes, self.features = fitted.schema.classes, fitted.schema.names
        self.display = Display(fitted.schema)
        percent = set(fitted.schema.origin.percent)
        self.in_percent = [name in percent for name in self.features]
        self._values: dict[int, Sequence[str]] = {}
        self._sets: dict[bytes, tuple[str, ...]] = {}

    def labels(self, members: Bools) -> tuple[str, ...]:
        """Return the classes of one set."""
        if (key := members.tobytes()) not in self._sets:
            self._sets[key] = tuple(itertools.compress(self.classes, key))
        return self._sets[key]

    def by_class(self, figures: Floats) -> dict[str, float]:
        """Return figures under their classes' names."""
        return dict(zip(self.classes, figures.tolist(), strict=True))

    def marked(self, features: Bools) -> tuple[str, ...]:
        """Return the features that are marked."""
        return tuple(itertools.compress(self.features, features.tolist()))

    def shown(self, features: Iterable[str]) -> list[str]:
        """Return some features' names as readers see them."""
        return list(map(self.display.name, features))

    def values(self, feature: int) -> Sequence[str]:
        """Return a feature's labels or bins, by the codes that go with the model's counts."""
        if feature not in self._values:
            self._values[feature] = value_names(self._counted, self._schema, feature)
        return self._values[feature]

    def is_numeric(self, feature: int) -> bool:
        """Tell whether a feature has bins."""
        return self._counted.cuts[feature] is not None

    def cell(self, feature: int, value: float) -> str:
        """Return a row's number or label, from its entry in the feature's column."""
        if (labels := self._schema.features[feature].labels) is not None:
            return gap_name(labels) if value == MISSING else labels[int(value)]
        if math.isnan(value):
            return GAP
        return f"{100 * value:.12g}%" if self.in_percent[feature] else number_label(value)
