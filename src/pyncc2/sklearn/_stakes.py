"""The parameters that name classes: cost, prevalence, positive and threshold.

``cross_val_predict`` and scikit-learn's ensembles replace the classes by 0, 1, ... before they call
``fit``. With the classes 1 and 2, ``prevalence={1: 0.1}`` would then silently apply to class 2.
"""

import inspect
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from pyncc2._arrays import Values
from pyncc2._errors import OptionError
from pyncc2._table.table import Schema
from pyncc2.sklearn._columns import label_of

ByClass = Mapping[Any, float] | Sequence[float] | None

_ALL = ("prevalence", "cost", "positive", "threshold")


def stakes_by_label(given: Mapping[str, Any], classes: Values, schema: Schema) -> dict[str, Any]:
    """Turn a list of costs or prevalences into a dict, and refuse a name that recoding would upset.

    A list, or a dict of all the codes 0, 1, ..., means the same whether y was recoded or not.
    """
    labels, found = [label_of(label, schema.classes) for label in classes.tolist()], {}
    for name in _ALL:
        value = given[name]
        if (
            name in ("prevalence", "cost")
            and np.ndim(value) == 1
            and np.asarray(value).dtype.kind in "if"
        ):
            if len(value) != len(labels):
                raise OptionError(f"{name} needs a number for each of y's {len(labels)} classes.")
            found[name] = dict(zip(labels, value, strict=True))
        elif isinstance(value, Mapping) and set(value) in (set(), set(range(len(labels)))):
            continue
        elif value is not None and name in _upset_by_caller(given):
            raise OptionError(
                f"{name} refers to a class by its name, but cross_val_predict and scikit-learn's "
                "ensembles replace the names by 0, 1, ... Give "
                f"{'prevalence' if name == 'prevalence' else 'cost'} as a list instead, with a "
                "number for each class in sorted order."
            )
    return found


def _upset_by_caller(given: Mapping[str, Any]) -> tuple[str, ...]:
    """Return the parameters that matter to a tool that recodes y, if one is calling ``fit``.

    Only the call stack can tell: a recoded y looks just like a user's own classes 0 and 1, and
    scikit-learn passes no sign of it. For probabilities, costs matter only in selecting features.
    """
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        if frame.f_globals.get("__name__", "").startswith(
            ("sklearn.ensemble", "sklearn.multiclass")
        ):
            return _ALL
        if frame.f_code.co_name == "_fit_and_predict" and frame.f_locals.get("method") != "predict":
            return _ALL if given.get("select_features") else ("prevalence",)
    return ()
