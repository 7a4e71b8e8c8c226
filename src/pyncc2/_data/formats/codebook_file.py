"""A codebook as a table: reading it in any format, and writing it as CSV."""

import contextlib
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from pyncc2._arrays import Floats
from pyncc2._data.formats.csv_writer import from_text, report_csv
from pyncc2._data.formats.read import as_raw
from pyncc2._data.table.builder import TableBuilder
from pyncc2._data.table.decimal_marks import DecimalMarks
from pyncc2._data.table.raw import RawTable
from pyncc2._data.table.roles import ReadRequest
from pyncc2._data.table.spelling import label_key, number_label
from pyncc2._errors import DataError, Flag
from pyncc2._options.codebook import ROLES, TYPES, Codebook, Entry
from pyncc2._options.settings import ReadOptions
from pyncc2._words import joined, listing, show

_READ = ("name", *Entry._fields)
_FOR_THE_READER = ("seen", "question")
_BETWEEN_CODES = r";|(?<=\d),? +(?=-?\d)"  # -99; 999, or the same with a comma or only a space
_BETWEEN_PAIRS = r";(?=[^;=]*=)|,(?= *-?\d+ *=)"  # a meaning may itself hold a semicolon


def read_codebook(source: Any, encoding: str | None) -> Codebook:
    """Read a file or a frame. A file that is not Unicode is taken to have the data's encoding."""
    with _in_place_of("--sheet", "Save the codebook's sheet as a file of its own."):
        raw = as_raw(source, ReadRequest(ReadOptions(as_is=True, code_page=encoding)))
    if not isinstance(source, str | os.PathLike):
        raw = raw._replace(path="the codebook")
    columns = _columns(raw)
    texts = {heading: raw.columns[j].spelled() for heading, j in columns.items()}
    low, high = (_limits(raw, columns.get(heading)) for heading in ("low", "high"))
    entries: dict[str, Entry] = {}
    places: dict[str, str] = {}
    for row in range(len(raw.lines)):
        cells = {heading: from_text(column[row].strip()) for heading, column in texts.items()}
        name, place = cells["name"], raw.place(row)
        if not any(cells.values()):
            continue
        if not name:
            raise DataError(f"{place}: this line names no column. Add the name, or delete it.")
        entry = _entry(cells, f"{place}: {show(name)}", low[row], high[row])
        if name in entries and (entry.role, entries[name].role) != ("ignore", "ignore"):
            raise DataError(f"{place}: {show(name)} has a line already. Delete one of the two.")
        entries[name], places[name] = entry, place
    codebook = Codebook(raw.path, entries, places)
    if not codebook.with_role("class"):
        raise DataError(
            f"{raw.path}: no line has the role class. Give it to the column to predict."
        )
    for role in ("class", "group"):
        if len(names := codebook.with_role(role)) > 1:
            raise DataError(
                f"{places[names[1]]}: {show(names[1])} has the role {role}, and so has "
                f"{show(names[0])}. Give it to one of them only."
            )
    return codebook


def as_csv(lines: Iterable[tuple[str, Entry, str, str]]) -> str:
    """Return the file's text, given each column's name, entry, what was seen, and the question."""
    rows: list[Sequence[str]] = [(*_READ, *_FOR_THE_READER)]
    for name, (role, kind, label, unit, values, missing, *limits), seen, question in lines:
        meanings = "; ".join(f"{code}={meaning}" for code, meaning in values.items())
        low, high = ("" if limit is None else number_label(limit) for limit in limits)
        codes = "; ".join(missing)
        rows.append((name, role, kind, label, unit, meanings, codes, low, high, seen, question))
    return report_csv(rows)


@contextlib.contextmanager
def _in_place_of(option: str, remedy: str) -> Iterator[None]:
    """Give another remedy where an error suggests an option that applies only to the data."""
    try:
        yield
    except DataError as error:
        if not any(isinstance(part, Flag) and part.name == option for part in error.args):
            raise
        raise DataError(f"{error.args[0].rpartition('. ')[0]}. {remedy}") from None


def _columns(raw: RawTable) -> dict[str, int]:
    """Return the place of each heading that is read. A mistyped one must not pass as absent."""
    keys = [label_key(column.name) for column in raw.columns]
    absent = [heading for heading in _READ if heading not in keys]
    unknown = [key for key in keys if key not in (*_READ, *_FOR_THE_READER)]
    place = raw.heading_place(raw.columns[0])
    if {"name", "role"} & set(absent):
        raise DataError(
            f"{place}: a codebook needs the headings name and role, and this has "
            f'{listing(keys, 4)}. "pyncc2 codebook" writes one to fill in.'
        )
    if absent and unknown:
        raise DataError(
            f"{place}: {show(unknown[0])} is no heading of a codebook, and this one lacks "
            f"{joined(absent)}. Correct the heading, or add those that are lacking."
        )
    if twice := [heading for heading in _READ if keys.count(heading) > 1]:
        raise DataError(f"{place}: two columns are headed {twice[0]}. Keep one.")
    return {heading: keys.index(heading) for heading in _READ if heading in keys}


def _limits(raw: RawTable, j: int | None) -> Floats:
    """Return a column of limits, with NaN for none. 100% is 100, as it is when written bare."""
    if j is None:
        return np.full(len(raw.lines), np.nan)
    request = ReadRequest()
    builder = TableBuilder(raw, request, DecimalMarks(request))
    cells = builder.cells(j, holds="numbers")
    cells = cells.respelled({text: text.rstrip("% ") for text in cells.spelled.counts})
    if cells.words:
        place, text = cells.first(cells.words)
        raise DataError(f"{place}: {show(text)} is not a number. Write the limit without a unit.")
    with _in_place_of("--decimal", "Write it without a thousands mark, or with four decimals."):
        numbers, in_percent = builder.numbers_of(cells), raw.columns[j].shown_as_percent
    return (
        numbers if in_percent is None else np.where(in_percent, (100 * numbers).round(9), numbers)
    )


def _entry(cells: Mapping[str, str], start: str, low: float, high: float) -> Entry:
    """Read one line. ``start`` names it and its column, for a message."""
    role, kind = cells["role"].casefold(), cells.get("type", "").casefold()
    if role not in ROLES:
        found = f"has the unknown role {show(cells['role'])}" if role else "has no role yet"
        raise DataError(f"{start} {found}. Write {joined(ROLES, 'or')}.")
    if kind and kind not in TYPES:
        raise DataError(
            f"{start} has the unknown type {show(cells['type'])}. Write {joined(TYPES, 'or')}."
        )
    if low > high:
        raise DataError(f"{start} has a low of {low:.15g}, above its high. Correct the limits.")
    codes = (code.strip() for code in re.split(_BETWEEN_CODES, cells.get("missing", "")))
    return Entry(
        role=role,
        type=kind,
        label=" ".join(cells.get("label", "").split()),
        unit=" ".join(cells.get("unit", "").split()),
        values=_meanings(cells.get("values", ""), start),
        missing=tuple(filter(None, codes)),
        low=None if np.isnan(low) else float(low),
        high=None if np.isnan(high) else float(high),
    )


def _meanings(text: str, start: str) -> dict[str, str]:
    meanings: dict[str, str] = {}
    for pair in filter(None, re.split(_BETWEEN_PAIRS, text.strip("; "))):
        # A code may be a band such as <=5 or >=65.
        found = re.fullmatch(r"\s*((?:[<>]=)?[^=]*[^=\s])\s*=\s*(\S.*)", " ".join(pair.split()))
        if found is None:
            raise DataError(f"{start} has {show(pair)} under values. Write it as in 0=no; 1=yes.")
        if found[1] in meanings:
            raise DataError(f"{start} gives {show(found[1])} two meanings. Keep one.")
        meanings[found[1]] = found[2]
    return meanings
