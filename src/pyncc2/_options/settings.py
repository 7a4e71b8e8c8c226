"""The options that say what to learn, and how to validate it."""

import math
from collections.abc import Mapping
from typing import Annotated, Any, NamedTuple

from pyncc2._errors import OptionError
from pyncc2._options.checks import SWITCH, TEXTS, number, one_of, whole
from pyncc2._options.option import FIXED, OVERRIDES, Option, checked

FOLDS = "cross-validation"
RUNNING = "running"
MODEL = "model"
CLASSIFIERS = "other classifiers"
COMPARISON = "comparison"

DEFAULT_SEED = 1
_ABOVE_ZERO = number(lambda value: 0 < value < math.inf, "finite and above 0")
_BELOW_ONE = number(lambda value: 0 <= value < 1, "at least 0 and below 1")
_POINTS = number(lambda value: 0 <= value <= 100, "from 0 to 100 points")


class Declarations(NamedTuple):
    """The features that are non-MAR, in the schema's order."""

    training: tuple[str, ...] = ()
    testing: tuple[str, ...] = ()
    source: str | None = None
    """The file that said so."""
    notices: tuple[str, ...] = ()

    def says_the_same(self, other: "Declarations") -> bool:
        """Tell whether two sources make the same declarations."""
        return (self.training, self.testing) == (other.training, other.testing)


# fmt: off
class Settings(NamedTuple):
    """What to learn, and how to validate it. None stands for an option that was not given."""

    runs: Annotated[int, Option(
        FOLDS, "N", whole(1, 10_000), "runs of cross-validation (default 10)", "int")] = 10
    folds: Annotated[int, Option(
        FOLDS, "N", whole(2), "folds in each run (default 10)", "int")] = 10
    seed: Annotated[int, Option(
        RUNNING, "N", whole(0), f"fixes every random choice (default {DEFAULT_SEED})",
        "int")] = DEFAULT_SEED
    jobs: Annotated[int | None, Option(
        RUNNING, "N", whole(1), "cores to use; the output is the same (default: all, up to 8)",
        "int")] = None

    s: Annotated[float | None, Option(
        MODEL, "S", _ABOVE_ZERO, "imaginary rows of NCC2's prior; more is warier (default 1)",
        "float", in_model=OVERRIDES)] = None
    epsilon: Annotated[float | None, Option(
        MODEL, "E", _BELOW_ONE, "share of them that is fixed; more is bolder (default 0)",
        "float", in_model=OVERRIDES)] = None
    caution: Annotated[str | None, Option(
        MODEL, "auto", one_of("auto"), "choose --s and --epsilon inside each training set",
        '"auto"', in_model=FIXED)] = None
    select_features: Annotated[bool, Option(
        MODEL, "", SWITCH, "select features inside each training set", "bool",
        in_model=FIXED)] = False

    classifiers: Annotated[tuple[str, ...], Option(
        CLASSIFIERS, "NAME", TEXTS,
        "also run a classifier: {classifiers}; NAME+nn is a numerical one's hybrid, and "
        "NAME:KEY=VALUE,... sets its parameters", "names", "--classifier", in_model=FIXED)] = ()

    rope: Annotated[float, Option(
        COMPARISON, "POINTS", _POINTS, "figures within this many points count as equal (default 1)",
        "float")] = 1.0

    declarations: Declarations | None = None
    # fmt: on

    @property
    def prior(self) -> tuple[float, float]:
        """s and epsilon, with JNCC2's values for those not given."""
        return 1.0 if self.s is None else self.s, self.epsilon or 0.0


def settings_of(given: Mapping[str, Any]) -> Settings:
    """Check the options that a door was given, alone and together. Other keys are passed over."""
    settings = checked(Settings, given)
    if settings.caution and (settings.s is not None or settings.epsilon is not None):
        raise OptionError("--caution auto chooses --s and --epsilon. Give one or the other.")
    return settings
