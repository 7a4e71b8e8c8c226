"""The options of a run, and their checks."""

import math
import numbers
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from pyncc2._errors import OptionError
from pyncc2._induction.credal import NonMar
from pyncc2._io.nonmar import Declarations
from pyncc2._table.table import Schema

if TYPE_CHECKING:
    from pyncc2._models.numerical.registry import Choice

DEFAULT_SEED = 1
_MOST_RUNS = 10_000

Progress = Callable[[int, int], None]
"""Is told the steps done, and the steps in all."""


class Settings(NamedTuple):
    """What to learn, and how to validate it. None stands for an option that was not given."""

    s: float | None = None
    epsilon: float | None = None
    caution: str | None = None
    select_features: bool = False
    declarations: Declarations | None = None
    classifiers: tuple["Choice", ...] = ()
    runs: int = 10
    folds: int = 10
    seed: int = DEFAULT_SEED
    jobs: int | None = None

    @property
    def prior(self) -> tuple[float, float]:
        """s and epsilon, with JNCC2's values for those not given."""
        return float(1 if self.s is None else self.s), float(self.epsilon or 0)

    def checked(self) -> "Settings":
        """Return the settings, unless one is out of range."""
        for name, value in (("--s", self.s), ("--epsilon", self.epsilon)):
            if value is not None and not isinstance(value, numbers.Real):
                raise OptionError(f"{name} must be a number, not {value!r}.")
        s, epsilon = self.prior
        if not 0 < s < math.inf:
            raise OptionError(f"--s must be finite and above 0, not {s:g}.")
        if not 0 <= epsilon < 1:
            raise OptionError(f"--epsilon must be at least 0 and below 1, not {epsilon:g}.")
        if self.caution not in (None, "auto"):
            raise OptionError(f"--caution can only be 'auto', not {self.caution!r}.")
        if self.caution and (self.s is not None or self.epsilon is not None):
            raise OptionError("--caution auto chooses --s and --epsilon. Give one or the other.")
        jobs = 1 if self.jobs is None else self.jobs
        counts = {"runs": (self.runs, 1), "folds": (self.folds, 2), "seed": (self.seed, 0)}
        for name, (count, least) in (counts | {"jobs": (jobs, 1)}).items():
            if not isinstance(count, numbers.Integral) or count < least:
                raise OptionError(f"--{name} must be a whole number from {least}, not {count!r}.")
        if self.runs > _MOST_RUNS:
            raise OptionError(f"--runs must be at most {_MOST_RUNS:,}, not {self.runs:,}.")
        return self._replace(runs=int(self.runs), folds=int(self.folds), seed=int(self.seed))


def non_mar_masks(declarations: Declarations | None, schema: Schema) -> NonMar:
    """Mark the features that are declared non-MAR."""
    training, testing, *_ = declarations or Declarations()
    return NonMar(
        *(
            np.array([n in names for n in schema.names], bool)
            for names in map(set, (training, testing))
        )
    )
