"""The classifiers by name."""

import importlib
import re
from collections.abc import Callable
from typing import Any

from pyncc2._errors import OptionError
from pyncc2._learners.protocol import Learner
from pyncc2._options.settings import Settings
from pyncc2._words import show, suggest

NBC, NCC2 = JNCC2 = "nbc", "ncc2"
"""The two that every run has."""
EVIDENCE = "evidence"
"""The one whose terms describe and explain show, and that findings advise for calibration."""
NUMERICAL = ("gaussian", "kernel", "npc", "fnpc", "fuhc", "nnpc")
"""Those whose names can go on, with ``+nn`` or with parameters."""


def _in(module: str, name: str) -> Callable[[str], Learner[Any]]:
    """Stand for a learner's class, and load its module only when it is used."""
    return lambda text: getattr(importlib.import_module(f"pyncc2._learners.{module}"), name)(text)


REGISTRY: dict[str, Callable[[str], Learner[Any]]] = {
    NBC: _in("nbc", "NaiveBayes"),
    NCC2: _in("ncc2", "NaiveCredal"),
    EVIDENCE: _in("evidence", "Evidence"),
    **dict.fromkeys(NUMERICAL, _in("numerical", "Numerical")),
    "logistic": _in("logistic", "Logistic"),
    "forest": _in("forest", "Forest"),
}


def others() -> list[str]:
    """Return the names that --classifier adds to a run."""
    return [name for name in REGISTRY if name not in JNCC2]


def spelled(text: str) -> str:
    """Return a classifier's name as results have it."""
    return "".join(text.lower().split())


def learners_of(settings: Settings) -> list[Learner[Any]]:
    """Return a run's classifiers, each of which has accepted the settings."""
    names = dict.fromkeys([*JNCC2, *map(spelled, settings.classifiers)])
    learners = list(map(_learner, names))
    if settings.coverage:
        from pyncc2._learners.coverage import Covering

        learners += [Covering(own, settings) for own in learners if "posteriors" in own.gives]
    elif settings.pooled:
        raise OptionError("--pooled changes how --coverage P is met. Give that too.")
    for learner in learners:
        learner.check(settings)
    return learners


def _learner(name: str) -> Learner[Any]:
    family = re.sub(r"(\+nn)?(:.*)?$", "", name, count=1)
    if name not in REGISTRY and family not in NUMERICAL:
        raise OptionError(f"--classifier {show(name)} is unknown. {suggest(family, others())}")
    return REGISTRY[family](name)
