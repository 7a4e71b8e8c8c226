"""The JSON file of a saved model. docs/model-format.md defines it."""

import contextlib
import itertools
import json
import os
import re
from pathlib import Path
from typing import Any

from pyncc2._errors import DataError
from pyncc2._io.text import read_text
from pyncc2._jobs.model import Fitted
from pyncc2._store import version_1, version_2
from pyncc2._store.fields import DamagedError, field, require
from pyncc2._table.limits import check_size
from pyncc2._table.table import Attribute
from pyncc2._version import __version__

FORMAT = "pyncc2-model"
FORMAT_VERSION = 2
_READERS = {1: version_1.read, 2: version_2.read}
_LIST_OF_NUMBERS = re.compile(r"\[\n[-+.,\de\s]*+\]")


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
        "reading": {},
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
    version_2.extend(document, fitted)
    text = json.dumps(document, indent=2, ensure_ascii=False)
    return _LIST_OF_NUMBERS.sub(lambda found: json.dumps(json.loads(found[0])), text) + "\n"


def load(file: str | os.PathLike[str]) -> Fitted:
    """Read a model, checking that it is whole and consistent."""
    text, path = read_text(file), os.fspath(file)
    remedy = 'Restore it from a copy, or make it again with "pyncc2 fit".'
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        line = getattr(error, "lineno", 1)
        raise DataError(f"{path}:{line}: the model is cut short or is not JSON. {remedy}") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise DataError(f'{path}: this is no pyncc2 model. Give ARFF, CSV, or "pyncc2 fit" output.')
    try:
        version = field(document, "format_version", int)
        require(version > 0, "'format_version' is below 1")
        if version <= FORMAT_VERSION:
            fitted = _READERS[version](document, path)
            check_size(fitted.schema, path)
            return fitted
    except DamagedError as error:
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
