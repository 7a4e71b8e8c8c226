"""The options that say how to read a table. docs/data.md gives the rules."""

from typing import Annotated, NamedTuple

from pyncc2._options.checks import SWITCH, TEXT, TEXTS, one_of
from pyncc2._options.option import Option

READING = "reading the data"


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
        READING, "TOKEN", TEXTS, "a cell that means missing, such as 999", "texts or numbers")] = ()
    not_missing: Annotated[tuple[str, ...], Option(
        READING, "TOKEN", TEXTS, "a CSV cell, such as NA, that is a real value", "texts")] = ()
    exact_labels: Annotated[bool, Option(
        READING, "", SWITCH, "keep CSV labels such as Aa and aa, or 1 and 1.0, apart",
        "bool")] = False
    decimal: Annotated[str | None, Option(
        READING, "MARK", one_of(".", ","), "the decimal mark of a CSV file: . or ,", "str")] = None
    encoding: Annotated[str | None, Option(
        READING, "NAME", TEXT, "the files' encoding (default: UTF-8, UTF-16 or cp1252)",
        "str")] = None
    id: Annotated[str | None, Option(
        READING, "NAME", TEXT, "a column that names each row in the results; never a feature",
        "str")] = None
    group: Annotated[str | None, Option(
        READING, "NAME", TEXT, "a column, such as the patient, whose rows share a fold; never a "
        "feature", "str")] = None
# fmt: on
