"""Opening the estimators and models that were pickled with release 1.0.0.

A pickle names each object's class by its module. Those that have moved since are put in
``sys.modules`` under their old names, which is done by the time that a pickle gets to them.
"""

import sys
import types
from collections.abc import Sequence
from typing import Any

from pyncc2._arrays import Floats, Ints
from pyncc2._jobs.model import Fitted
from pyncc2._learners.counting import Counted
from pyncc2._options.reading import ReadOptions
from pyncc2._options.settings import Declarations, Settings
from pyncc2._table.table import Attribute, Origin, Schema


class _Fitted:
    """Takes the fields of 1.0.0, and gives today's model."""

    def __new__(
        cls,
        schema: Schema,
        cuts: Sequence[Floats],
        classes: Ints,
        tables: Sequence[Ints],
        declarations: Declarations,
        s: float,
        epsilon: float,
        automatic: bool,
        selected: tuple[bool, ...] | None,
        batches: tuple[str, ...],
    ) -> Any:
        pairs = zip(cuts, schema.features, strict=True)
        numeric = [own if feature.labels is None else None for own, feature in pairs]
        settings = Settings(
            s=s,
            epsilon=epsilon,
            caution="auto" if automatic else None,
            select_features=selected is not None,
            declarations=declarations,
        )
        schema = schema._replace(origin=schema.origin._replace(empty=None))
        counted = Counted(numeric, classes, tables, s, epsilon, selected)
        return Fitted(schema, settings, counted, batches=batches)


def install() -> None:
    """Make the old names known."""
    moved: dict[str, dict[str, type]] = {
        "_data": {},
        "_data.table": {own.__name__: own for own in (Attribute, Origin, ReadOptions, Schema)},
        "_data.nonmar": {"Declarations": Declarations},
        "_runner": {},
        "_runner.model": {"Fitted": _Fitted},
    }
    for name, classes in moved.items():
        module = sys.modules[f"pyncc2.{name}"] = types.ModuleType(f"pyncc2.{name}")
        vars(module).update(classes)
