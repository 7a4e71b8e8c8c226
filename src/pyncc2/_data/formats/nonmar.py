"""NonMar.txt: which features' gaps may be missing not at random."""

import re
from collections.abc import Iterable
from pathlib import Path

from pyncc2._data.formats.text import read_text
from pyncc2._data.table.spelling import NameMatcher
from pyncc2._data.table.table import Schema
from pyncc2._errors import DataError, Flag
from pyncc2._options.option import TEXTS
from pyncc2._options.settings import NonMarFeatures
from pyncc2._words import show, suggest

FILE_NAME = "NonMar.txt"
_NEAR_MISS = re.compile(r"\s*non[-_ ]?mar\s*(\.(txt|text|rtf|docx?))*\s*", re.IGNORECASE)
_KEYWORD = re.compile(r"""(['"]?)(training|testing)\1\s+(.+)""", re.IGNORECASE)
_COMMENT = re.compile(r"\s+%")
_MOST_SEARCHED = 1000  # characters of a line in which a comment may start; this bounds the work
_BOTH = ("training", "testing")


def find_file(folder: Path) -> Path | None:
    """Return the folder's NonMar.txt. A near miss of the name stops the run."""
    try:
        near = [path for path in folder.iterdir() if _NEAR_MISS.fullmatch(path.name)]
    except OSError as error:
        raise DataError(
            f"{folder}: can't look for {FILE_NAME} here: {error.strerror}. Name the file with ",
            Flag("--nonmar"),
            ".",
        ) from None
    if any(path.name == FILE_NAME for path in near):
        return folder / FILE_NAME
    for path in sorted(near):
        if not path.is_dir():
            raise DataError(
                f"{path}: this looks meant as {FILE_NAME}, and without it every gap would be "
                f"taken as MAR. Rename it to {FILE_NAME}, move it away, or pass ",
                Flag("--nonmar", str(path)),
                ".",
            )
    return None


def read_declarations(path: Path, schema: Schema, encoding: str | None = None) -> NonMarFeatures:
    """Read a file of declarations. Lines add up."""
    reader = _LineReader(schema)
    declared: dict[str, set[str]] = {stage: set() for stage in _BOTH}
    notices = []
    for number, line in enumerate(read_text(path, encoding).split("\n"), 1):
        place = f"{path}:{number}"
        reading = reader.read(line.strip(), place)
        if reading is None:
            continue
        stages, name = reading
        if name is not None and name in schema.origin.left_out:
            notices.append(f"{place}: {show(name)} was left out, so this line has no effect.")
        for stage in stages:
            declared[stage].update(schema.names if name is None else [name])
    training, testing = (tuple(n for n in schema.names if n in declared[s]) for s in _BOTH)
    return NonMarFeatures(training, testing, str(path), tuple(notices))


def resolve_names(names: Iterable[str] | bool, schema: Schema, option: str) -> tuple[str, ...]:
    """Return the features that an argument names, in the schema's order. True names them all."""
    if isinstance(names, bool):
        return schema.names if names else ()
    reader = _LineReader(schema)
    found = {reader.checked(reader.find(name), name, option) for name in TEXTS.clean(names)}
    return tuple(name for name in schema.names if name in found)


class _LineReader:
    """Reads a line against the names that it could mean."""

    def __init__(self, schema: Schema) -> None:
        self._schema = schema
        self._names = (*schema.names, schema.target.name, *schema.origin.left_out)
        self._matcher = NameMatcher(self._names)

    def find(self, text: str) -> str | None:
        spellings = [text]
        if (inner := _unquoted(text)) != text:
            spellings = [inner, re.sub(r"\\(.)", r"\1", inner), text]
        places = (self._matcher.find(spelling) for spelling in spellings)
        return next((self._names[place] for place in places if place is not None), None)

    def checked(self, name: str | None, text: str, place: str) -> str:
        if name is None:
            raise self._no_feature(text, place)
        if name == self._schema.target.name:
            raise DataError(f"{place}: {show(name)} is the class. Declare features only.")
        return name

    def read(self, line: str, place: str) -> tuple[tuple[str, ...], str | None] | None:
        """Return a line's stages and its feature (None for all), or None if it says nothing."""
        keyword = _KEYWORD.fullmatch(line)
        readings: list[tuple[tuple[str, ...], str | None]] = []
        if line and (name := self.find(line)) is not None:
            readings.append((_BOTH, name))
        if keyword and (name := self.find(keyword[3])) is not None:
            readings.append(((keyword[2].lower(),), name))
        if line.lower() == "nonmar" or (_unquoted(line).lower() == "nonmar" and not readings):
            readings.append((_BOTH, None))

        if len(readings) > 1:
            other = f"{keyword[2]} '{keyword[3]}'" if keyword else "a line for each feature"
            raise DataError(
                f"{place}: {show(line)} can be read in two ways. Use quotes: write '{line}' for "
                f"the column of that name, or else {other}."
            )
        if readings:
            stages, name = readings[0]
            return stages, None if name is None else self.checked(name, name, place)
        if not line or line.startswith("%"):
            return None
        if comments := [found.start() for found in _COMMENT.finditer(line[:_MOST_SEARCHED])]:
            # The last % that isn't part of a name starts a comment.
            before = line[: comments[-1]]
            if before.lower() not in _BOTH:
                return self.read(before, place)
        raise self._no_feature(keyword[3] if keyword else line, place)

    def _no_feature(self, text: str, place: str) -> DataError:
        name = _unquoted(text)
        return DataError(
            f"{place}: {show(name)} is no feature. {suggest(name, self._schema.names)}"
        )


def _unquoted(text: str) -> str:
    quoted = len(text) > 1 and text[0] + text[-1] in ("''", '""', "“”", "‘’")
    return text[1:-1] if quoted else text
