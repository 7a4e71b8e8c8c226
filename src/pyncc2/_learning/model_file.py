"""Recognising, writing and reading a saved model's file."""

import contextlib
import json
import os
import re
from pathlib import Path

from pyncc2._data.formats.text import read_text
from pyncc2._data.table.limits import check_size
from pyncc2._errors import DataError
from pyncc2._learning.model import FittedModel

_OPENING_BYTES = 100  # enough to see the opening brace and quote of a JSON object
_LIST_OF_NUMBERS = re.compile(r"\[\n[-+.,\de\s]*+\]")
_REMEDY = 'Restore it from a copy, or make it again with "pyncc2 fit".'


def is_model(path: Path) -> bool:
    """Tell a saved model from a table, by its name or its first bytes."""
    with contextlib.suppress(OSError):  # whichever reader gets the file says what is wrong
        if path.is_file():
            with path.open("rb") as file:
                if re.match(rb'\s*\{\s*"', file.read(_OPENING_BYTES)):
                    return True
    return path.suffix.lower() == ".json"


def to_text(fitted: FittedModel) -> str:
    """Return the file's text, with each list of numbers on one line."""
    from pyncc2._learning import model_format

    text = json.dumps(model_format.to_plain(fitted), indent=2, ensure_ascii=False)
    return _LIST_OF_NUMBERS.sub(lambda found: json.dumps(json.loads(found[0])), text) + "\n"


def load(file: str | os.PathLike[str]) -> FittedModel:
    """Read a model, checking that it is whole and consistent."""
    import msgspec

    from pyncc2._learning import model_format

    text, path = read_text(file), os.fspath(file)
    try:
        plain = msgspec.json.decode(text)
    except (msgspec.DecodeError, RecursionError):
        raise DataError(f"{path}: the model is cut short or is not JSON. {_REMEDY}") from None
    if not isinstance(plain, dict) or plain.get("format") != model_format.FORMAT:
        raise DataError(f'{path}: this is no pyncc2 model. Give a table, or "pyncc2 fit" output.')
    if isinstance(version := plain.get("format_version"), int) and version > model_format.VERSION:
        raise DataError(
            f"{path}: the model has format version {version}, and this pyncc2 reads up to "
            f"{model_format.VERSION}. Upgrade pyncc2."
        )
    try:
        fitted = model_format.from_plain(plain, path)
    except (msgspec.ValidationError, ValueError) as error:
        fault = str(error).removeprefix(f"{path}: ").partition(". ")[0].rstrip(".")
        raise DataError(f"{path}: the model is inconsistent: {fault}. {_REMEDY}") from None
    check_size(fitted.schema, path)
    return fitted
