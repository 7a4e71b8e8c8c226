"""Making the user's estimator from its name, and fitting a clone of it."""

import ast
import importlib
import math
import os
import re
import sys
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np

from pyncc2._arrays import Ints, Values
from pyncc2._data.table.spelling import are_distinct, label_key
from pyncc2._data.table.table import Schema
from pyncc2._learning.classifiers.registry import IMPORTED

_TRUTHS = {"true": True, "false": False}
_USUAL_FOLDS = 5  # of scikit-learn, where cv is None


def imported(name: str) -> Any:
    """Return the estimator of ``py:MODULE.CLASS:key=value,...``.

    The module may be in the current folder, and CLASS may be an estimator that it has made.
    """
    from sklearn.base import clone

    path, _, written = name.removeprefix(IMPORTED).partition(":")
    module, _, attribute = path.rpartition(".")
    parameters = _parameters_of(written)
    sys.path.append(folder := os.getcwd())  # noqa: PTH109
    try:
        found = getattr(importlib.import_module(module), attribute)
    finally:
        del sys.path[-1 - sys.path[::-1].index(folder)]
    if isinstance(found, type):
        return found(**parameters)
    return clone(found, safe=False).set_params(**parameters) if parameters else found


def class_values(schema: Schema) -> Values:
    """Return the classes as the user's table has them: whole numbers, booleans or texts."""
    keys = list(map(label_key, schema.classes))
    if not schema.origin.class_is_text and are_distinct(schema.classes):
        if all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", key) for key in keys):
            return np.array(list(map(int, keys)))
        if set(keys) <= _TRUTHS.keys():
            return np.array([_TRUTHS[key] for key in keys])
    return np.array(schema.classes)


def fitted_clone(original: Any, rows: Any, labels: Values, groups: Ints | None, seed: int) -> Any:
    """Fit a clone, with the run's seed where it has none, and with the groups kept together."""
    from sklearn.base import clone
    from sklearn.utils.validation import has_fit_parameter

    estimator = clone(original, safe=False)
    for key, value in _parameters(estimator).items():
        if key.rpartition("__")[2] == "random_state" and value is None:
            estimator.set_params(**{key: seed % 2**32})
    more = {}
    if groups is not None:
        _split_by_group(estimator, rows, labels, groups)
        if has_fit_parameter(estimator, "groups"):
            more["groups"] = groups
    estimator.fit(rows, labels, **more)
    return estimator


def searched_blindly(estimator: Any) -> bool:
    """Tell whether a search inside a fitted estimator got no score, and so took any candidate."""
    scores = (vars(part).get("best_score_") for part in _parts(estimator, set()))
    return any(isinstance(score, float) and math.isnan(score) for score in scores)


def _parameters_of(written: str) -> dict[str, Any]:
    """Read parameters. A value is a Python literal, true or false, or else a text.

    >>> _parameters_of("sizes=(8,4),solver=sgd,alpha=1e-3,shuffle=false")
    {'sizes': (8, 4), 'solver': 'sgd', 'alpha': 0.001, 'shuffle': False}
    """
    parameters = {}
    for pair in re.split(r",(?=\w+=)", written) if written else ():
        key, _, value = pair.partition("=")
        if not key or not value or key in parameters:
            raise ValueError(f"write each parameter once, as key=value, and not as {pair!r}")
        try:
            parameters[key] = ast.literal_eval(value)
        except (ValueError, SyntaxError):
            parameters[key] = _TRUTHS.get(value.lower(), value)
    return parameters


def _split_by_group(estimator: Any, rows: Any, labels: Values, groups: Ints) -> None:
    """Fix the inner folds of a search, a stack or the like, which may be a pipeline's last step.

    The user's own splitter is given the groups. A number of folds becomes so many folds of groups.
    Other parts may get other rows than these, so their folds can't be fixed, and it warns of them.
    """
    from sklearn.model_selection import StratifiedGroupKFold
    from sklearn.pipeline import Pipeline

    last = estimator
    while isinstance(last, Pipeline) and not any(hasattr(s, "fit_resample") for _, s in last.steps):
        last = last[-1]
    parameters = _parameters(last)
    splitter: Any = (parameters["cv"] or _USUAL_FOLDS) if "cv" in parameters else None
    if isinstance(splitter, int) and (n_groups := len(np.unique(groups))) > 1:
        splitter = StratifiedGroupKFold(min(splitter, n_groups))
    if hasattr(splitter, "get_n_splits"):
        last.set_params(cv=list(splitter.split(rows, labels, groups)))
    for key, value in _parameters(estimator).items():
        if key.endswith("__cv") and not isinstance(value, list | str):
            warnings.warn(f"the folds of its parameter {key} ignore the groups", stacklevel=1)


def _parameters(estimator: Any) -> dict[str, Any]:
    return dict(getattr(estimator, "get_params", dict)())


def _parts(found: Any, seen: set[int]) -> Iterator[Any]:
    """Yield an estimator and those that it holds, as a pipeline or an ensemble does."""
    if id(found) in seen:
        return
    seen.add(id(found))
    if isinstance(found, list | tuple):
        for item in found:
            yield from _parts(item, seen)
    elif hasattr(found, "__dict__") and (hasattr(found, "fit") or hasattr(found, "predict_proba")):
        yield found
        for value in vars(found).values():
            yield from _parts(value, seen)
