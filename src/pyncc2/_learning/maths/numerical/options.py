"""The numerical classifiers by name, and the text that chooses one and sets its parameters."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from pyncc2._errors import Flag, OptionError
from pyncc2._learning.maths.numerical import degrees
from pyncc2._learning.maths.numerical.degrees import Family, Parameters
from pyncc2._words import listing, show, suggest

# fmt: off
KINDS = {
    "gaussian": Family("Gaussian naive Bayes", True,
                     degrees.gaussian_density, degrees.laplace, {"min_std": 0.01}),
    "kernel": Family("Kernel naive Bayes", True,
                   degrees.kernel_density, degrees.laplace, {"width": "class"}),
    "npc": Family("Naive possibilistic classifier", False,
                degrees.gaussian_possibility, degrees.nominal_possibility, {"min_std": 0.01}),
    "fnpc": Family("Flexible naive possibilistic classifier", False,
                 degrees.kernel_possibility, degrees.laplace, {"width": "shared"}),
    "fuhc": Family("Fuzzy histogram classifier", False,
                 degrees.fuzzy_histogram, degrees.laplace, {"alpha": 0.0, "beta": 0.1}),
    "nnpc": Family("Nearest-neighbour possibilistic classifier", False,
                 degrees.nearest, degrees.nominal_seen, {"alpha": 0.0, "beta": 1.0}),
}
# fmt: on
HYBRID = "+nn"

_WORDS = {
    "width": ("class", "shared"),
    "combine": ("product", "min"),
    "prior": ("flat", "frequency"),
    "neighbour": ("row", "nnpc"),
}
_RANGES = {  # the least allowed, and the first too great
    "tolerance": (0, 1, "at least 0 and below 1"),
    "min_std": (1e-30, math.inf, "above 0"),
    "alpha": (0, 1e30, "at least 0"),
    "beta": (1e-30, 1e30, "above 0"),
}


class NumericalOptions(NamedTuple):
    """A classifier with its parameters."""

    name: str
    kind: Family
    hybrid: bool
    parameters: Parameters

    @property
    def title(self) -> str:
        """The classifier's name in words."""
        title = self.kind.title
        return f"{title} with the nearest-neighbour hybrid" if self.hybrid else title


def parse_choice(text: str) -> NumericalOptions:
    """Read ``NAME[+nn][:KEY=VALUE,...]``.

    >>> choice = parse_choice("FuHC+nn:beta=1")
    >>> choice.name, choice.hybrid, choice.parameters.beta
    ('fuhc+nn:beta=1', True, 1.0)
    """
    name = "".join(text.lower().split())
    model, _, settings = name.partition(":")
    given = dict(item.partition("=")[::2] for item in settings.split(",") if item)
    return choose(model.removesuffix(HYBRID), model.endswith(HYBRID), given)._replace(name=name)


def choose(model: str, hybrid: bool, given: Mapping[str, object]) -> NumericalOptions:
    """Check a classifier's name and parameters."""
    if model not in KINDS:
        raise OptionError(
            Flag("--classifier", str(model)), f" is unknown. {suggest(str(model), KINDS)}"
        )
    kind = KINDS[model]
    known = [*kind.defaults, "tolerance"]
    if not kind.bayesian:
        known += ["combine", "prior"]
    if hybrid:
        known.append("neighbour")
    values: dict[str, Any] = dict(kind.defaults)
    for key, value in given.items():
        if key not in known:
            raise OptionError(f"{model} has no parameter {show(key)}. It has {listing(known)}.")
        values[key] = _checked(model, key, str(value))
    return NumericalOptions(model + HYBRID if hybrid else model, kind, hybrid, Parameters(**values))


def _checked(model: str, key: str, text: str) -> float | str:
    if key in _WORDS:
        if text in _WORDS[key]:
            return text
        expected = " or ".join(_WORDS[key])
    else:
        least, too_great, words = _RANGES[key]
        expected = f"a number {words}"
        try:
            if least <= float(text) < too_great:
                return float(text)
        except ValueError:
            pass
    raise OptionError(f"{model}: {key} must be {expected}, not {show(text)}.")
