"""The classifiers by name."""

import importlib
import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from pyncc2._errors import Flag, OptionError
from pyncc2._learning.classifiers.base import FollowedOption, Learner
from pyncc2._options.settings import Settings
from pyncc2._words import suggest

if TYPE_CHECKING:
    from pyncc2._learning.classifiers.estimator import UsersEstimator

NBC, NCC2 = JNCC2 = "nbc", "ncc2"
"""The two classifiers of the JNCC2 program, which every run has."""
EVIDENCE = "evidence"
"""It leads by default with costs or prevalences, or where the discretizer drops most features."""
IMPORTED = "py:"
"""The prefix of a class to import. Such a name may come from the user, but never from a file."""
NUMERICAL = ("gaussian", "kernel", "npc", "fnpc", "fuhc", "nnpc")
"""The classifiers whose names may be followed by ``+nn`` or by parameters."""
_JSON_KEYS = ("id", "marks", "posterior", "ranges", "score")  # no classifier may be so named


def _in(module: str, name: str) -> Callable[[str], Learner[Any]]:
    """Return a maker of a learner, which imports the learner's module only when it is called."""
    return lambda text: getattr(
        importlib.import_module(f"pyncc2._learning.classifiers.{module}"), name
    )(text)


REGISTRY: dict[str, Callable[[str], Learner[Any]]] = {
    NBC: _in("nbc", "Nbc"),
    NCC2: _in("ncc2", "Ncc2"),
    EVIDENCE: _in("evidence", "EvidenceLearner"),
    **dict.fromkeys(NUMERICAL, _in("numerical", "Numerical")),
    "logistic": _in("logistic", "Logistic"),
    "forest": _in("forest", "Forest"),
}


def others() -> list[str]:
    """Return the names that --classifier adds to a run."""
    return [name for name in REGISTRY if name not in JNCC2]


def learners_of(settings: Settings) -> list[Learner[Any]]:
    """Return a run's classifiers, each of which has accepted the settings."""
    learners = [_learner(name, settings) for name in dict.fromkeys([*JNCC2, *settings.classifiers])]
    if settings.coverage:
        from pyncc2._learning.classifiers.conformal import ConformalSets

        learners += [
            ConformalSets(base, settings) for base in learners if "posteriors" in base.gives
        ]
    elif settings.pooled:
        raise OptionError(
            Flag("--pooled"), " changes how ", Flag("--coverage"), " is met. Give that too."
        )
    for learner in learners:
        learner.check(settings)
        if learner.name not in JNCC2:
            _note_ignored_options(learner, settings)
    return learners


def own_estimators(settings: Settings) -> list[str]:
    """Return the names of the user's own estimators."""
    given = dict(settings.estimators)
    return [name for name in settings.classifiers if name in given or name.startswith(IMPORTED)]


def own_estimator(name: str, settings: Settings) -> "UsersEstimator":
    """Return the learner that stands for one of the user's own estimators."""
    from pyncc2._learning.classifiers.estimator import UsersEstimator

    if name.partition(":")[0] in (*REGISTRY, *_JSON_KEYS) or name.endswith(("+coverage", "+nn")):
        raise OptionError(f"The name {name!r} is one of pyncc2's. Give the estimator another.")
    use = next((use for use in settings.estimator_uses if use.name == name), None)
    return UsersEstimator(name, dict(settings.estimators).get(name), use)


def _learner(name: str, settings: Settings) -> Learner[Any]:
    if name in own_estimators(settings):
        return own_estimator(name, settings)
    family = re.sub(r"(\+nn)?(:.*)?$", "", name, count=1)
    if name not in REGISTRY and family not in NUMERICAL and not name.startswith(f"{NCC2}:"):
        raise OptionError(Flag("--classifier", name), f" is unknown. {suggest(family, REGISTRY)}")
    return REGISTRY[family](name)


def _note_ignored_options(learner: Learner[Any], settings: Settings) -> None:
    """Note the run's options that a learner doesn't heed, and drop sets that would mislead."""
    given: list[tuple[FollowedOption, str, object]] = [
        ("prior", "--s", settings.s not in (None, 1) and not settings.caution),
        ("prior", "--epsilon", settings.epsilon and not settings.caution),
        ("prior", "--caution", settings.caution),
        ("selection", "--select-features", settings.select_features),
        ("gap_as_value", "--gap-as-value", settings.gap_as_value),
    ]
    notes = [learner.note] if learner.note else []
    if ignored := [flag for what, flag, value in given if value and what not in learner.follows]:
        notes.append(f"{learner.name} ignores {' and '.join(ignored)}.")
    if learner.ignores_doubts(settings):
        notes.append(
            f"{learner.name} ignores the declaration that gaps are in doubt: its sets are those "
            "of its own predict_set."
        )
    elif settings.doubts_gaps and settings.gamma != 1 and not learner.follows_declarations:
        cause = "gives no probabilities, so it can't allow for what gaps may hide"
        lost = ", and gives no sets here" if "sets" in learner.gives else ""
        notes.append(f"{learner.name} {cause}: it takes them as MAR{lost}.")
        learner.gives -= {"sets"}
    learner.note = " ".join(notes)
