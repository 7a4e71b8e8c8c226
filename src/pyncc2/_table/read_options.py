"""The reading options of a run: those that a model adds, and those that have no effect."""

from collections.abc import Sequence
from typing import Any

from pyncc2._errors import DataError, Flag, needs_the_rows
from pyncc2._options.reading import ReadOptions
from pyncc2._table.labels import Matcher
from pyncc2._table.table import Schema, TypedTable

_CAUSES = {
    "--missing": "it matches no cell of the columns in use",
    "--not-missing": "no such cell would be read as missing (in ARFF, quote it as '?')",
    "--sheet": "this is no workbook",
}
_TOKENS = ("--missing", "--not-missing")


def reading_for(schema: Schema, given: ReadOptions) -> ReadOptions:
    """Add the options given to those that a model stores. Its columns can't be changed."""
    stored, features = schema.origin.options, Matcher(schema.names)
    numeric = Matcher([feature.name for feature in schema.features if feature.labels is None])
    changes = [Flag("--ignore", name) for name in given.ignore if features.find(name) is not None]
    changes += [Flag("--nominal", name) for name in given.nominal if numeric.find(name) is not None]
    if given.exact_labels and not stored.exact_labels:
        changes.append(Flag("--exact-labels", True))
    if given.class_name and Matcher([schema.target.name]).find(given.class_name) is None:
        changes.append(Flag("--class", given.class_name))
    if changes:
        raise needs_the_rows(changes[0], ", or fit again")
    added = ("nominal", "missing", "not_missing", "same_unit", "keep")
    replaced = ("exact_labels", "decimal", "encoding", "code_page", "id", "group", "as_is")
    merged: dict[str, Any] = {n: getattr(given, n) or getattr(stored, n) for n in replaced}
    merged |= {n: tuple(dict.fromkeys(getattr(stored, n) + getattr(given, n))) for n in added}
    return given._replace(**merged)


def refuse_idle(path: str, given: ReadOptions, idle: Sequence[Sequence[Flag]]) -> None:
    """Refuse an option that was given for this run, and had no effect on any of its sources."""
    for flag in idle[0] if idle else ():
        value = getattr(given, flag.name[2:].replace("-", "_"))
        is_given = flag.value in value if isinstance(value, tuple) else bool(value)
        if is_given and all(flag in others for others in idle):
            cause = _CAUSES.get(flag.name, "ARFF declares how its cells are written")
            raise DataError(f"{path}: ", flag, f" has no effect: {cause}. Drop it.")


def with_idle_options_settled(table: TypedTable) -> TypedTable:
    """Refuse the options that had no effect on a table that is read alone.

    A token of --missing or --not-missing only gets a notice, because new rows may have it.
    """
    may_serve = _TOKENS[:1] if table.origin.declared else _TOKENS
    idle = [flag for flag in table.idle if flag.name not in may_serve]
    refuse_idle(table.origin.path, table.origin.options, [idle])
    notices = (
        f"{table.origin.path}: {flag.as_typed()} matches no cell here, and is kept for new rows."
        for flag in table.idle
    )
    return table._replace(notices=(*table.notices, *notices))
