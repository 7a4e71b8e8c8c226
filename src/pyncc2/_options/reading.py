"""The options that say how to read a table. docs/data.md gives the rules."""

from collections.abc import Mapping
from typing import Annotated, Any, NamedTuple

from pyncc2._options.checks import SWITCH, TEXT, TEXTS, one_of
from pyncc2._options.option import Check, Option

READING = "reading the data"
JUDGING = "subgroups and existing scores"
TESTING = "overlap with the training rows"


def _tokens(value: Any) -> tuple[str, ...]:
    """Take tokens, or a mapping from columns to their tokens."""
    if isinstance(value, Mapping):
        return tuple(f"{name}={token}" for name in value for token in TEXTS.clean(value[name]))
    return tuple(TEXTS.clean(value))


_TOKENS = Check(_tokens, repeatable=True)


# fmt: off
class ReadOptions(NamedTuple):
    """How to read a table."""

    class_name: Annotated[str | None, Option(
        READING, "NAME", TEXT, "the class column (default: the last)", "str", "--class")] = None
    ignore: Annotated[tuple[str, ...], Option(
        READING, "NAME", TEXTS, "a column to leave out", "names")] = ()
    nominal: Annotated[tuple[str, ...], Option(
        READING, "NAME", TEXTS, "read a column of numbers as labels", "names")] = ()
    missing: Annotated[tuple[str, ...], Option(
        READING, "[NAME=]TOKEN", _TOKENS, "a cell that means missing, such as 999; with NAME=, in "
        "that column alone", "texts or numbers, or a dict of them by column")] = ()
    not_missing: Annotated[tuple[str, ...], Option(
        READING, "TOKEN", TEXTS, "a cell, such as NA, that is a real value", "texts")] = ()
    exact_labels: Annotated[bool, Option(
        READING, "", SWITCH, "keep labels such as Aa and aa, or 1 and 1.0, apart",
        "bool")] = False
    decimal: Annotated[str | None, Option(
        READING, "MARK", one_of(".", ","), "the decimal mark in text: . or ,", "str")] = None
    encoding: Annotated[str | None, Option(
        READING, "NAME", TEXT, "the encoding of text files (default: UTF-8, marked UTF-16 or "
        "Windows-1252, whichever fits)",
        "str")] = None
    id: Annotated[str | None, Option(
        READING, "NAME", TEXT, "a column that names each row in the results; never a feature",
        "str")] = None
    group: Annotated[str | None, Option(
        READING, "NAME", TEXT, "a column, such as the patient, whose rows share a fold; never a "
        "feature", "str")] = None
    sheet: Annotated[str | None, Option(
        READING, "NAME", TEXT, "a workbook's sheet (default: the only filled one)", "str")] = None
    same_unit: Annotated[tuple[str, ...], Option(
        READING, "NAME", TEXTS, "a column whose numbers share one unit, as 18 and 18% may",
        "names")] = ()
    keep: Annotated[tuple[str, ...], Option(
        READING, "NAME", TEXTS, "use a column as it stands, with no guess or question",
        "names")] = ()
    as_is: Annotated[bool, Option(
        READING, "", SWITCH, "use every column as it stands, with no guess or question",
        "bool")] = False

    by: Annotated[tuple[str, ...], Option(
        JUDGING, "NAME", TEXTS, "also give the figures for each value of this column",
        "names")] = ()
    score: Annotated[tuple[str, ...], Option(
        JUDGING, "NAME", TEXTS, "a column with an existing score, to judge beside the classifiers; "
        "never a feature", "names")] = ()

    overlap: Annotated[str | None, Option(
        TESTING, "drop|keep", one_of("drop", "keep"), "whether to score the testing rows, or "
        "groups, that training has had (default: ask)", '"drop" or "keep"')] = None
    code_page: str | None = None
    """The encoding that a model was fitted with. Detection tries it in place of Windows-1252."""
# fmt: on
