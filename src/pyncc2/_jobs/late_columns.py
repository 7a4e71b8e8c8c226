"""Features that get their first values in a later batch of rows."""

import numpy as np

from pyncc2._arrays import Floats, Ints
from pyncc2._errors import DataError, Flag
from pyncc2._induction.inducer import Inducer
from pyncc2._induction.splits import Splits
from pyncc2._jobs.model import Fitted
from pyncc2._models.sample import Sample
from pyncc2._table.labels import Matcher
from pyncc2._table.table import Attribute, Schema, TypedTable
from pyncc2._words import listing


def _all_gaps(name: str, is_numeric: bool, classes: Ints) -> tuple[Attribute, Floats | None, Ints]:
    """Return the attribute, cuts and counts of a feature that every row so far has missed."""
    if is_numeric:
        return Attribute(name), np.empty(0), np.array([classes, np.zeros_like(classes)])
    return Attribute(name, ()), None, np.array([classes])


def retyped(fitted: Fitted, schema: Schema) -> Fitted:
    """Give the features that have had no value yet the types that they have in ``schema``."""
    counted = fitted.counted
    features, cuts, tables = list(fitted.schema.features), list(counted.cuts), list(counted.tables)
    for j, (old, new) in enumerate(zip(fitted.schema.features, schema.features, strict=True)):
        is_numeric = new.labels is None
        if is_numeric != (old.labels is None):
            features[j], cuts[j], tables[j] = _all_gaps(old.name, is_numeric, counted.classes)
    return fitted._replace(
        schema=fitted.schema._replace(features=tuple(features)),
        counted=counted._replace(cuts=cuts, tables=tables),
    )


def with_late_columns(fitted: Fitted, table: TypedTable) -> tuple[Fitted, list[str]]:
    """Add the columns that were empty until this table. All the earlier rows have gaps there."""
    schema, counted, path = fitted.schema, fitted.counted, table.origin.path
    origin, names = schema.origin, []
    matcher = Matcher([column.attribute.name for column in table.features])
    for name in origin.empty:
        if (place := matcher.find(name)) is None or table.features[place].missing.all():
            continue
        found = table.features[place].attribute
        names.append(name)
        if found.name in table.origin.percent:
            origin = origin._replace(percent=(*origin.percent, name))
        feature, cuts, counts = _all_gaps(name, found.labels is None, counted.classes)
        schema = schema._replace(features=(*schema.features, feature))
        counted = counted._replace(cuts=[*counted.cuts, cuts], tables=[*counted.tables, counts])
    if not names:
        return fitted, []
    origin = origin._replace(
        left_out=tuple(name for name in origin.left_out if name not in names),
        empty=tuple(name for name in origin.empty if name not in names),
    )
    if counted.selected is not None:
        raise DataError(
            f"{path}: {listing(names)} was empty when the model's features were selected, and has "
            "values now. Fit again on all the rows, or leave it out with ",
            Flag("--ignore", names[0]),
            ".",
        )
    notice = f"{path}: {listing(names)} was empty so far, and is now a feature with MAR gaps."
    return fitted._replace(schema=schema._replace(origin=origin), counted=counted), [notice]


def maybe_empty_warning(fitted: Fitted, table: TypedTable) -> list[str]:
    """Name the columns that stay left out only because the model can't tell if they were empty."""
    origin = fitted.schema.origin
    unsure = [name for name in origin.left_out if name not in table.origin.options.ignore]
    if not (fitted.caveats.empty_columns_unknown and unsure):
        return []
    return [
        f"{origin.path}: {listing(unsure)} stays left out, as in the first batch. If that was "
        "only because it was empty there, fit again on all the rows."
    ]


def unseen_numbers(fitted: Fitted) -> list[int]:
    """Return the numeric features that have had no value."""
    pairs = enumerate(zip(fitted.counted.cuts, fitted.counted.tables, strict=True))
    return [j for j, (cuts, table) in pairs if cuts is not None and not table[1:].any()]


def with_first_cuts(fitted: Fitted, sample: Sample) -> Fitted:
    """Cut each number whose first values these are, just as a fit on all the rows would."""
    if not (unseen := unseen_numbers(fitted)):
        return fitted
    numbers = sample._replace(
        columns=tuple(sample.columns[j] for j in unseen), sizes=(None,) * len(unseen)
    )
    cuts, tables = list(fitted.counted.cuts), list(fitted.counted.tables)
    for j, found in zip(unseen, Inducer(numbers).induce(Splits.whole()).cuts, strict=True):
        cuts[j], tables[j] = found, np.pad(tables[j][:1], [(0, len(found) + 1), (0, 0)])
    return fitted._replace(counted=fitted.counted._replace(cuts=cuts, tables=tables))
