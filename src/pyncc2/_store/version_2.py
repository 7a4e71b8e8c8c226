"""Format version 2: all the keys of version 1, and what this module writes and reads."""

import itertools
from typing import Any

import numpy as np

from pyncc2._errors import DataError, OptionError
from pyncc2._jobs.drift import Profile
from pyncc2._jobs.model import Fitted
from pyncc2._learners.registry import JNCC2
from pyncc2._options.option import checked, options_of
from pyncc2._options.reading import ReadOptions
from pyncc2._options.settings import Settings, settings_of
from pyncc2._store import version_1
from pyncc2._store.fields import DamagedError, count_row, field, is_number, require, texts
from pyncc2._words import show

_OF_ONE_FILE = ("class_name", "sheet")
_IN_VERSION_1 = ("s", "epsilon", "caution", "select_features")
_READING = [name for name in options_of(ReadOptions) if name not in _OF_ONE_FILE]
_OPTIONS = [
    name
    for name, option in options_of(Settings).items()
    if option.in_model and name not in _IN_VERSION_1
]
_BY_CLASS = ("cost", "prevalence")


def extend(document: dict[str, Any], fitted: Fitted) -> None:
    """Add this version's keys to those of version 1."""
    document["reading"] = {name: getattr(fitted.schema.origin.options, name) for name in _READING}
    document["data"]["empty"] = fitted.schema.origin.empty
    for name in _OPTIONS:
        value = getattr(fitted.settings, name)
        document["options"][name] = dict(value) if name in _BY_CLASS else value
    for j, (edges, counts, low, high) in fitted.profiles.items():
        spread = {"edges": edges.tolist(), "counts": counts.tolist(), "low": low, "high": high}
        document["features"][j]["spread"] = spread
    document["classifiers"] = {
        learner.name: learner.to_json(fitted.others[learner.name])
        for learner in fitted.learners()
        if learner.name in fitted.others
    }


def read(document: dict[str, Any], path: str) -> Fitted:
    """Return the model, checked. An option that the file lacks has its default."""
    fitted = version_1.read(document, path)
    if document["data"].get("empty") is not None:
        origin = fitted.schema.origin._replace(empty=texts(document["data"], "empty"))
        fitted = fitted._replace(schema=fitted.schema._replace(origin=origin))
    try:
        reading = checked(ReadOptions, document["reading"])
        stored = settings_of({name: document["options"].get(name) for name in _OPTIONS})
        settings = fitted.settings._replace(**{name: getattr(stored, name) for name in _OPTIONS})
        fitted = fitted.with_reading(**reading._asdict()).with_settings(settings)
        learners = [learner for learner in fitted.learners() if learner.name not in JNCC2]
    except (OptionError, DataError) as error:
        raise DamagedError(
            str(error).removeprefix(f"{path}: ").partition(". ")[0].rstrip(".")
        ) from None

    others, models = {}, field(document, "classifiers", dict)
    require(set(models) == {own.name for own in learners}, "'classifiers' doesn't fit the options")
    for learner in learners:
        require(learner.can_be_saved, f"no model can hold {show(learner.name)}")
        try:
            others[learner.name] = learner.from_json(models[learner.name], fitted.schema)
        except ValueError as error:
            raise DamagedError(f"{show(learner.name)} is damaged ({error})") from None
        except (TypeError, LookupError, OverflowError):
            raise DamagedError(f"{show(learner.name)} lacks a part") from None
    profiles = {
        j: _profile(entry) for j, entry in enumerate(document["features"]) if "spread" in entry
    }
    return fitted._replace(others=others, profiles=profiles)


def _profile(entry: dict[str, Any]) -> Profile:
    spread, owner = field(entry, "spread", dict), f"the spread of {show(entry['name'])}"
    edges, fences = field(spread, "edges", list), (spread.get("low"), spread.get("high"))
    require("cuts" in entry and all(map(is_number, (*edges, *fences))), f"{owner} needs numbers")
    require(all(a < b for a, b in itertools.pairwise(edges)), f"{owner} is out of order")
    counts = count_row(spread.get("counts"), len(edges) + 1, owner, "bin")
    return Profile(np.array(edges, float), np.array(counts), spread["low"], spread["high"])
