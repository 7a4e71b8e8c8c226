"""The JSON file of a saved model. docs/model-format.md defines it."""

import contextlib
import itertools
import json
import math
import os
import re
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from pyncc2._arrays import Floats, Ints
from pyncc2._errors import DataError
from pyncc2._io.read import check_size
from pyncc2._io.text import read_text
from pyncc2._jobs.model import Fitted
from pyncc2._learners.counting import Counted
from pyncc2._options.reading import ReadOptions
from pyncc2._options.settings import Declarations, Settings
from pyncc2._table.table import Attribute, Origin, Schema
from pyncc2._version import __version__
from pyncc2._words import show

FORMAT = "pyncc2-model"
FORMAT_VERSION = 1
_MOST_ROWS = 2**48
_LIST_OF_NUMBERS = re.compile(r"\[\n[-+.,\de\s]*+\]")
_T = TypeVar("_T")


def is_model(path: Path) -> bool:
    """Tell a saved model from a table, by its name or its first bytes."""
    with contextlib.suppress(OSError):  # whichever reader gets the file says what is wrong
        if path.is_file():
            with path.open("rb") as file:
                if re.match(rb'\s*\{\s*"', file.read(100)):
                    return True
    return path.suffix.lower() == ".json"


def to_text(fitted: Fitted) -> str:
    """Return the file's text."""
    schema, origin, counted = fitted.schema, fitted.schema.origin, fitted.counted
    features = []
    for j, attribute in enumerate(schema.features):
        entry = _entry(attribute)
        if (cuts := counted.cuts[j]) is not None:
            entry["cuts"] = cuts.tolist()
        entry["missing"], *entry["counts"] = counted.tables[j].tolist()
        features.append(entry)
    selected = counted.selected and list(itertools.compress(schema.names, counted.selected))
    document = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "written_by": f"pyncc2 {__version__}",
        "data": {
            "relation": origin.relation,
            "declared": origin.declared,
            "left_out": origin.left_out,
            "decimal_seen": origin.decimal,
            "percent": origin.percent,
            "batches": fitted.batches,
        },
        "reading": {
            key: getattr(origin.options, key)
            for key in ("nominal", "missing", "not_missing", "exact_labels", "decimal")
        },
        "options": {
            "s": counted.s,
            "epsilon": counted.epsilon,
            "automatic": bool(fitted.settings.caution),
            "selected": selected,
        },
        "non_mar": {
            "training": fitted.declarations.training,
            "testing": fitted.declarations.testing,
        },
        "class": _entry(schema.target) | {"counts": counted.classes.tolist()},
        "features": features,
    }
    text = json.dumps(document, indent=2, ensure_ascii=False)
    return _LIST_OF_NUMBERS.sub(lambda found: json.dumps(json.loads(found[0])), text) + "\n"


def load(file: str | os.PathLike[str]) -> Fitted:
    """Read a model, checking that it is whole and consistent."""
    text, path = read_text(file), os.fspath(file)
    remedy = "Restore it from a copy, or make it again with 'pyncc2 fit'."
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        line = getattr(error, "lineno", 1)
        raise DataError(f"{path}:{line}: the model is cut short or is not JSON. {remedy}") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise DataError(f"{path}: this is no pyncc2 model. Give ARFF, CSV, or 'pyncc2 fit' output.")
    try:
        version = _field(document, "format_version", int)
        _require(version > 0, "'format_version' is below 1")
        if version <= FORMAT_VERSION:
            fitted = _version_1(document, path)
            check_size(fitted.schema, path)
            return fitted
    except _DamagedError as error:
        raise DataError(f"{path}: the model is inconsistent: {error}. {remedy}") from None
    raise DataError(
        f"{path}: the model has format version {version}, and this pyncc2 reads up to "
        f"{FORMAT_VERSION}. Upgrade pyncc2."
    )


def _entry(attribute: Attribute) -> dict[str, Any]:
    entry: dict[str, Any] = {"name": attribute.name}
    if attribute.labels is not None:
        entry["values"] = attribute.labels
    if attribute.written not in ((), (attribute.name, *(attribute.labels or ()))):
        entry["written"] = attribute.written
    return entry


class _DamagedError(Exception):
    pass


def _require(condition: object, fault: str) -> None:
    if not condition:
        raise _DamagedError(fault)


def _field(parent: object, key: str, kind: type[_T]) -> _T:
    value = parent.get(key) if isinstance(parent, dict) else None
    if type(value) is not kind or not isinstance(value, kind):
        raise _DamagedError(f"{key!r} is missing or of the wrong type")
    return value


def _texts(parent: object, key: str, *, distinct: bool = True) -> tuple[str, ...]:
    texts = _field(parent, key, list)
    _require(all(isinstance(text, str) for text in texts), f"{key!r} must hold texts")
    _require(not distinct or len(set(texts)) == len(texts), f"{key!r} has a repeat")
    return tuple(texts)


def _is_number(value: object) -> bool:
    return (
        math.isfinite(value) if type(value) is float else type(value) is int and abs(value) < 1e300
    )


def _counts(row: object, n_classes: int, owner: str) -> list[int]:
    if not isinstance(row, list) or len(row) != n_classes:
        raise _DamagedError(f"{owner} needs one count for each class")
    valid = all(type(count) is int and 0 <= count < _MOST_ROWS for count in row)
    _require(valid, f"{owner} has a count that is no whole number from 0")
    return row


def _attribute(entry: object) -> Attribute:
    name = _field(entry, "name", str)
    assert isinstance(entry, dict)
    labels = _texts(entry, "values") if "values" in entry else None
    written = _texts(entry, "written", distinct=False) if "written" in entry else ()
    _require(len(written) in (0, 1 + len(labels or ())), f"{show(name)} has a wrong 'written'")
    return Attribute(name, labels, written)


def _feature(entry: Any, classes: Ints) -> tuple[Attribute, Floats | None, Ints]:
    attribute = _attribute(entry)
    name = show(attribute.name)
    cuts = _field(entry, "cuts", list) if attribute.labels is None else []
    _require(all(map(_is_number, cuts)), f"{name} has a cut that is no number")
    _require(all(a < b for a, b in itertools.pairwise(cuts)), f"{name} has cuts out of order")
    rows = [entry.get("missing"), *_field(entry, "counts", list)]
    size = len(cuts) + 1 if attribute.size is None else attribute.size
    _require(len(rows) == size + 1, f"{name} needs one row of counts for each value")
    table = np.array([_counts(row, len(classes), name) for row in rows], np.intp)
    _require((table.sum(axis=0) == classes).all(), f"the counts of {name} don't add up")
    return attribute, np.array(cuts, float) if attribute.labels is None else None, table


def _origin(document: dict[str, Any], path: str) -> Origin:
    data, reading = _field(document, "data", dict), _field(document, "reading", dict)
    marks = data.get("decimal_seen", ""), reading.get("decimal", "")
    _require(all(mark in (None, ".", ",") for mark in marks), "a decimal mark is wrong")
    options = ReadOptions(
        nominal=_texts(reading, "nominal", distinct=False),
        missing=_texts(reading, "missing", distinct=False),
        not_missing=_texts(reading, "not_missing", distinct=False),
        exact_labels=_field(reading, "exact_labels", bool),
        decimal=marks[1],
    )
    relation, declared = _field(data, "relation", str), _field(data, "declared", bool)
    left_out, percent = _texts(data, "left_out"), _texts(data, "percent")
    return Origin(path, relation, declared, options, left_out, marks[0], percent)


def _version_1(document: dict[str, Any], path: str) -> Fitted:
    target = _attribute(_field(document, "class", dict))
    classes = np.array(_counts(document["class"].get("counts"), target.size or 0, "the class"))
    _require(classes.sum() > 0, "it has no training rows")
    features = [_feature(entry, classes) for entry in _field(document, "features", list)]
    schema = Schema(tuple(f[0] for f in features), target, _origin(document, path))
    _require(len({*schema.names, target.name}) == len(features) + 1, "two columns share a name")

    def named(parent: object, key: str) -> tuple[str, ...]:
        names = set(_texts(parent, key))
        _require(names <= set(schema.names), f"{key!r} names something that is no feature")
        return tuple(name for name in schema.names if name in names)

    options, non_mar = _field(document, "options", dict), _field(document, "non_mar", dict)
    s, epsilon = options.get("s", ""), options.get("epsilon", "")
    _require(_is_number(s) and s > 0, "'s' must be above 0")
    _require(_is_number(epsilon) and 0 <= epsilon < 1, "'epsilon' must be from 0 to below 1")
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
        caution="auto" if _field(options, "automatic", bool) else None,
        select_features=kept is not None,
        declarations=Declarations(named(non_mar, "training"), named(non_mar, "testing"), path),
    )
    batches = _texts(document["data"], "batches", distinct=False)
    return Fitted(schema, settings, counted, batches=batches)
