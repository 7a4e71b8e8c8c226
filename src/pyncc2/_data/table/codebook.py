"""Applying a codebook to a table: its lines become reading options, and its limits are enforced."""

from collections import Counter
from collections.abc import Iterator
from decimal import Decimal

import numpy as np

from pyncc2._data.table.raw import RawTable
from pyncc2._data.table.spelling import NameMatcher, parse_number
from pyncc2._data.table.table import Column, TypedTable
from pyncc2._errors import DataError, Flag
from pyncc2._options.codebook import Codebook, Entry
from pyncc2._options.settings import ReadOptions
from pyncc2._words import listing, show, suggest

# The roles that a column may have if an option names it.
_ROLES_FOR = {
    "--class": ("class",),
    "--id": ("id", "group", "ignore"),
    "--group": ("id", "group", "ignore"),
    "--ignore": ("id", "group", "ignore"),
    "--score": ("ignore",),
    "--only": ("feature",),
}


def with_codebook_applied(options: ReadOptions, codebook: Codebook, raw: RawTable) -> ReadOptions:
    """Return the options that say what the codebook says, or refuse one that doesn't fit."""
    codebook = _matched(codebook, raw)
    for name, flag, what in _clashes(codebook, options):
        raise DataError(
            f"{codebook.places[name]}: {show(name)} has {what} here, which clashes with ",
            flag,
            ". Change the line, or drop the option.",
        )
    added = {
        option: tuple(dict.fromkeys((*getattr(options, option), *values)))
        for option, values in codebook.as_options().items()
    }
    return options._replace(
        codebook=codebook,
        class_name=codebook.with_role("class")[0],
        id=next(iter(codebook.with_role("id")), options.id),
        group=next(iter(codebook.with_role("group")), options.group),
        ignore=added["ignore"],
        nominal=added["nominal"],
        missing=added["missing"],
    )


def check_limits(table: TypedTable, codebook: Codebook) -> None:
    """Refuse a value that the codebook calls impossible. A label counts if it is a number."""
    matcher, entries = NameMatcher(list(codebook.entries)), list(codebook.entries.values())
    for column in filter(None, (*table.features, *table.scores, table.target)):
        if (j := matcher.find(column.attribute.name)) is not None:
            _check_column(table, column, entries[j])


def _check_column(table: TypedTable, column: Column, entry: Entry) -> None:
    if entry.low is None and entry.high is None:
        return
    (name, labels, _), numbers = column
    if labels is not None:
        numbers = np.array([*map(parse_number, labels), None], float)[numbers]
    sign = "%" if name in table.origin.percent else ""
    low, high = (  # scaled in decimal, as a cell is, so that a value at the limit equals it
        np.nan if limit is None else float(Decimal(repr(limit)).scaleb(-2 if sign else 0))
        for limit in (entry.low, entry.high)
    )
    if len(rows := np.flatnonzero((numbers < low) | (numbers > high))):
        value = f"{numbers[rows[0]] * (100 if sign else 1):.15g}{sign}"
        side, limit = ("below", entry.low) if numbers[rows[0]] < low else ("above", entry.high)
        more = f" ({len(rows):,} values are outside its limits)" if len(rows) > 1 else ""
        raise DataError(
            f"{table.place(rows[0], name)}: {value} in {show(name)} is {side} the codebook's limit "
            f"of {limit:.15g}{sign}{more}. Correct the cell or the limit. Pass ",
            Flag("--missing", f"{name}={value}"),
            " only if it stands for no value.",
        )


def _matched(codebook: Codebook, raw: RawTable) -> Codebook:
    """Return the codebook under the table's own spelling of each name. Each must have a line."""
    names = [column.name for column in raw.columns]
    matcher, sharing = NameMatcher(names), Counter(names)
    entries, places = {}, {}
    for written, entry in codebook.entries.items():
        place = codebook.places[written]
        if (j := matcher.find(written)) is None:
            unlisted = [name for name in names if name not in codebook.entries] or names
            raise DataError(
                f"{place}: {show(written)} is no column of {raw.path}. Correct the name, or delete "
                f"the line. {suggest(written, unlisted)}"
            )
        name, kind = names[j], raw.columns[j].kind
        if name in entries:
            raise DataError(f"{place}: {show(name)} has a line already. Delete one of the two.")
        if sharing[name] > 1 and entry.role != "ignore":
            raise DataError(
                f"{place}: {raw.path} has several columns named {show(name)}. Rename them there, "
                "or give them the role ignore."
            )
        is_number = (entry.role, entry.type) == ("feature", "number")
        if is_number and raw.declared and kind != "numeric":
            raise DataError(
                f"{place}: {show(name)} has the type number here, but {raw.path} declares it as "
                f"{kind}. Make the two agree."
            )
        entries[name], places[name] = entry, place
    if lacking := [column for column in raw.columns if column.name not in entries]:
        raise DataError(
            f"{raw.heading_place(lacking[0])}: the codebook {codebook.path} has no line for "
            f"{listing(column.name for column in lacking)}. Add a line for each column, with its "
            "role."
        )
    return Codebook(codebook.path, entries, places)


def _clashes(codebook: Codebook, options: ReadOptions) -> Iterator[tuple[str, Flag, str]]:
    """Yield each column of which an option says otherwise, the option, and what the line says."""
    names = list(codebook.entries)
    matcher = NameMatcher(names)
    single = {"--class": options.class_name, "--id": options.id, "--group": options.group}
    named = {flag: [name] if name else [] for flag, name in single.items()}
    named |= {"--ignore": [*options.ignore], "--score": [*options.score], "--only": [*options.only]}
    for flag, given in named.items():
        for name in (names[j] for j in matcher.places(given)):
            if (role := codebook.entries[name].role) not in _ROLES_FOR[flag]:
                yield name, Flag(flag, name), f"the role {role}"
    for flag, other in single.items():
        for name in codebook.with_role(flag[2:])[:1]:
            if other and other not in NameMatcher([name]):
                yield name, Flag(flag, other), f"the role {flag[2:]}"
    for name in (names[j] for j in matcher.places(options.nominal)):
        if name in codebook.with_type("number"):
            yield name, Flag("--nominal", name), "the type number"
    for name, entry in codebook.entries.items():
        for code in set(entry.missing) & set(options.not_missing):
            yield name, Flag("--not-missing", code), f"the missing code {show(code)}"
