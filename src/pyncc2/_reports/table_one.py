"""Table 1: each feature in some cohorts, side by side."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from pyncc2._data.table.table import Schema
from pyncc2._reports.blocks import Block, Cell, Grid, Heading, Limited, Notes, Value
from pyncc2._reports.display import Display
from pyncc2._reports.formatting import UNDEFINED, count_cell, number_cell
from pyncc2._validation.descriptive import Characteristic, Cohort
from pyncc2._words import plural

_LEGEND = (
    "A label has its rows, with their share of those that have a value. A number has its median "
    "and quartiles. The share of gaps is of all rows."
)
_MOST_COHORTS = 9  # columns: all the rows, and eight classes
_MOST_LABELS = 20  # of one feature; the rarer ones share a line
_MOST_FEATURES_ON_A_PAGE = 100


def section(schema: Schema, cohorts: Sequence[Cohort]) -> Block:
    """Return the section. The class has its own lines, unless the cohorts are its classes."""
    return Limited(partial(_section, schema, cohorts), page=_MOST_FEATURES_ON_A_PAGE)


def as_json(schema: Schema, cohorts: Sequence[Cohort]) -> list[dict[str, Any]]:
    """Return an object for each cohort."""
    return [
        {
            "cohort": cohort.name,
            "rows": cohort.rows,
            "class_rows": cohort.class_rows.tolist(),
            "features": {
                feature.name: _feature(feature.labels, found)
                for feature, found in zip(schema.features, cohort.features, strict=True)
            },
        }
        for cohort in cohorts
    ]


def _section(schema: Schema, cohorts: Sequence[Cohort], most: int | None) -> Iterator[Block]:
    display, is_by_class = Display(schema), cohorts[0].name == "all"
    notes = []
    if len(cohorts) > _MOST_COHORTS:
        cohorts, notes = cohorts[:1], ["With so many classes, only --json has each one's figures."]
    rows: list[list[Cell]] = [["rows", "", *(number_cell(cohort.rows) for cohort in cohorts)]]
    by, titles = "cohort", [cohort.name for cohort in cohorts]
    if is_by_class:
        by, titles[1:] = display.predicted or "class", map(display.of_class, titles[1:])
    else:
        classes = [Characteristic(0, cohort.class_rows) for cohort in cohorts]
        rows += _labels(display.target, display.classes, classes)
    shown = schema.features[:most]
    for j, (column, labels, *_) in enumerate(shown):
        found = [cohort.features[j] for cohort in cohorts]
        if labels is None:
            name, unit = display.name(column), display.unit(column)
            in_percent = column in schema.origin.percent
            unit = "" if not unit or (in_percent and unit == "%") else f", {unit}"
            if any(f.quartiles is not None for f in found):
                medians = (_median(f, in_percent) for f in found)
                rows.append([name, f"median (quartiles){unit}", *medians])
        else:
            name = display.heading(column)
            rows += _labels(name, display.labels(column), found)
        if any(feature.gaps for feature in found):
            shares = (count_cell(f.gaps, c.rows) for f, c in zip(found, cohorts, strict=True))
            rows.append([name, "gaps", *shares])
    notes += display.keys_of_numbers(schema.names[:most])
    if more := len(schema.features) - len(shown):
        notes.append(f"The text report has {plural(more, 'more feature')}.")
    first = cohorts[0]
    if any(
        f.counts is None and f.quartiles is None and f.gaps < first.rows for f in first.features
    ):
        notes.append("A saved model holds no medians. Give the training file to see them.")
    yield Heading(f"Table 1: the features by {by}", _LEGEND)
    yield Grid(["feature", "value", *titles], rows, (0, 1))
    yield Notes(notes)


def _feature(labels: Sequence[str] | None, found: Characteristic) -> dict[str, Any]:
    if labels is None or found.counts is None:
        quartiles = None if found.quartiles is None else found.quartiles.tolist()
        return {"gaps": found.gaps, "quartiles": quartiles}
    counts = dict(zip(labels, found.counts.tolist(), strict=True))
    return {"gaps": found.gaps, "counts": counts, "unknown": found.unknown}


def _labels(
    name: str, labels: Sequence[str], found: Sequence[Characteristic]
) -> Iterator[list[Cell]]:
    """Yield a line for each of the commonest labels, and one for the rest."""
    counts = np.array([feature.counts for feature in found if feature.counts is not None])
    unknown = np.array([feature.unknown for feature in found])
    if not counts.size:
        return
    order = np.argsort(-counts.sum(axis=0), kind="stable")
    lines = [(labels[v], counts[:, v]) for v in np.sort(order[:_MOST_LABELS])]
    if len(rest := order[_MOST_LABELS:]):
        lines.append((f"({plural(len(rest), 'other label')})", counts[:, rest].sum(axis=1)))
    if unknown.any():
        lines.append(("(not in training)", unknown))
    totals = (counts.sum(axis=1) + unknown).tolist()
    for label, rows in lines:
        yield [name, label, *map(count_cell, rows.tolist(), totals)]


def _median(found: Characteristic, in_percent: bool) -> Value:
    if found.quartiles is None:
        return Value(UNDEFINED, None)
    low, median, high = found.quartiles.tolist()

    def written(number: float) -> str:
        # Four digits, and more if the spread is small beside the size, as that of years is.
        size, spread = abs(number), high - low
        digits = 4 if size < 1e3 and spread > size / 100 else 7
        return f"{100 * number:z.{digits}g}%" if in_percent else f"{number:z.{digits}g}"

    return Value(f"{written(median)} ({written(low)} to {written(high)})", median, low, high)
