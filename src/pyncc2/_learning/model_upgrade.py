"""Bringing a model file of an earlier format version into today's form.

This is the only module that knows how the versions differ. Each version only added keys, so a step
gives the keys that a file lacks the values under which it answers as it always did.

The steps go by what a file holds, and not by its version number. A release that saves an older
model again writes its own number, though it can't supply what the model lacks. The steps run
before the file's types are checked, so they pass over anything that is damaged.
"""

from typing import Any

from pyncc2._learning.model import Caveats

Plain = dict[str, Any]
"""An object of the file, as JSON gives it."""


def upgrade(model: Plain) -> None:
    """Add the keys that a file lacks, in place."""
    # Version 1 held only NBC and NCC2, and did not list the columns that were empty.
    _fill(model, [], classifiers={})
    _fill(model, ["data"], empty=None)
    # Version 2 kept neither what the checks decided nor the numbers' common divisors.
    _fill(model, ["data"], reasons={}, units={}, codes={}, copies=0)
    _fill(model, ["classifiers", "evidence", "features"], grain=None)
    # Version 3 could lack the columns' titles. It had no codebook, no validation, no count of
    # the rows that were left out, and no importances for a regression.
    _fill(model, [], codebook=None, validation=None)
    _fill(model, ["data"], titles={}, excluded=[])
    _fill(model, ["classifiers", "logistic"], importances=None)


def caveats_of(model: Plain) -> Caveats:
    """Find what an upgraded file can't vouch for. Its types must have been checked.

    Up to version 3, the evidence classifier and logistic regression could learn from which values
    were missing. The first then had a bias outside its terms, and the second had no importances.
    Saving a model keeps these signs, so it also keeps its caveats.
    """
    classifiers, learnt_from_gaps = model["classifiers"], []
    if "evidence" in classifiers and any(classifiers["evidence"]["bias"]):
        learnt_from_gaps.append("evidence")
    if "logistic" in classifiers and classifiers["logistic"]["importances"] is None:
        learnt_from_gaps.append("logistic")
    return Caveats(tuple(learnt_from_gaps), empty_columns_unknown=model["data"]["empty"] is None)


def _fill(model: Plain, path: list[str], **defaults: object) -> None:
    """Give default values to the object at a path of keys, or to each object of a list there."""
    found: object = model
    for key in path:
        found = found.get(key) if isinstance(found, dict) else None
    for entry in found if isinstance(found, list) else [found]:
        if isinstance(entry, dict):
            entry.update(defaults | entry)
