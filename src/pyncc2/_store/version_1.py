"""The reader of format version 1: cuts, counts and NCC2's options."""

import itertools
from typing import Any

import numpy as np

from pyncc2._arrays import Floats, Ints
from pyncc2._jobs.model import Fitted
from pyncc2._learners.counting import Counted
from pyncc2._options.reading import ReadOptions
from pyncc2._options.settings import Declarations, Settings
from pyncc2._store.fields import count_row, field, is_number, require, texts
from pyncc2._table.table import Attribute, Origin, Schema
from pyncc2._words import show


def _attribute(entry: object) -> Attribute:
    name = field(entry, "name", str)
    assert isinstance(entry, dict)
    labels = texts(entry, "values") if "values" in entry else None
    written = texts(entry, "written", distinct=False) if "written" in entry else ()
    require(len(written) in (0, 1 + len(labels or ())), f"{show(name)} has a wrong 'written'")
    return Attribute(name, labels, written)


def _feature(entry: Any, classes: Ints) -> tuple[Attribute, Floats | None, Ints]:
    attribute = _attribute(entry)
    name = show(attribute.name)
    cuts = field(entry, "cuts", list) if attribute.labels is None else []
    require(all(map(is_number, cuts)), f"{name} has a cut that is no number")
    require(all(a < b for a, b in itertools.pairwise(cuts)), f"{name} has cuts out of order")
    rows = [entry.get("missing"), *field(entry, "counts", list)]
    size = len(cuts) + 1 if attribute.size is None else attribute.size
    require(len(rows) == size + 1, f"{name} needs one row of counts for each value")
    table = np.array([count_row(row, len(classes), name) for row in rows], np.intp)
    require((table.sum(axis=0) == classes).all(), f"the counts of {name} don't add up")
    return attribute, np.array(cuts, float) if attribute.labels is None else None, table


def _origin(document: dict[str, Any], path: str) -> Origin:
    data, reading = field(document, "data", dict), field(document, "reading", dict)
    marks = data.get("decimal_seen", ""), reading.get("decimal", "")
    require(all(mark in (None, ".", ",") for mark in marks), "a decimal mark is wrong")
    options = ReadOptions(
        nominal=texts(reading, "nominal", distinct=False),
        missing=texts(reading, "missing", distinct=False),
        not_missing=texts(reading, "not_missing", distinct=False),
        exact_labels=field(reading, "exact_labels", bool),
        decimal=marks[1],
    )
    relation, declared = field(data, "relation", str), field(data, "declared", bool)
    left_out, percent = texts(data, "left_out"), texts(data, "percent")
    return Origin(
        path,
        relation,
        declared,
        options,
        left_out=left_out,
        decimal=marks[0],
        percent=percent,
        empty=None,
    )


def read(document: dict[str, Any], path: str) -> Fitted:
    """Return the model, checked."""
    target = _attribute(field(document, "class", dict))
    classes = np.array(count_row(document["class"].get("counts"), target.size or 0, "the class"))
    require(classes.sum() > 0, "it has no training rows")
    features = [_feature(entry, classes) for entry in field(document, "features", list)]
    schema = Schema(tuple(f[0] for f in features), target, _origin(document, path))
    require(len({*schema.names, target.name}) == len(features) + 1, "two columns share a name")

    def named(parent: object, key: str) -> tuple[str, ...]:
        names = set(texts(parent, key))
        require(names <= set(schema.names), f"{key!r} names something that is no feature")
        return tuple(name for name in schema.names if name in names)

    options, non_mar = field(document, "options", dict), field(document, "non_mar", dict)
    s, epsilon = options.get("s", ""), options.get("epsilon", "")
    require(is_number(s) and s > 0, "'s' must be above 0")
    require(is_number(epsilon) and 0 <= epsilon < 1, "'epsilon' must be from 0 to below 1")
    kept = None if options.get("selected", "") is None else set(named(options, "selected"))
    counted = Counted(
        cuts=[f[1] for f in features],
        classes=classes,
        tables=[f[2] for f in features],
        s=float(s),
        epsilon=float(epsilon),
        selected=None if kept is None else tuple(name in kept for name in schema.names),
    )
    settings = Settings(
        s=counted.s,
        epsilon=counted.epsilon,
        caution="auto" if field(options, "automatic", bool) else None,
        select_features=kept is not None,
        declarations=Declarations(named(non_mar, "training"), named(non_mar, "testing"), path),
    )
    batches = texts(document["data"], "batches", distinct=False)
    return Fitted(schema, settings, counted, batches=batches)
