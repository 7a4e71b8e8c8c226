"""Checks for columns that name or number the rows, by their names and by their values."""

import itertools
import math
import re
from collections.abc import Collection, Iterator, Sequence

import numpy as np

from pyncc2._arrays import MISSING, Floats, Ints, distinct_values
from pyncc2._data.checks.copies import fingerprints
from pyncc2._data.checks.log import CheckLog
from pyncc2._data.table.builder import TableBuilder
from pyncc2._data.table.column_cells import ColumnCells
from pyncc2._data.table.table import Column, TypedTable, has_fraction
from pyncc2._errors import Flag
from pyncc2._words import show

_PEOPLE = "patient patientin patienten subject subj participant proband paciente paziente"
_INDIVIDUALS = f"{_PEOPLE} person respondent animal donor"
_UNITS = f"{_INDIVIDUALS} record case household family customer"
_ALSO_KINDS = "subject animal person donor"  # whose values may be topics, species and the like
_SHORT = "pat pt fall"  # alone, PT is a clotting time
_KEYS = "id pid ptid mrn eid subjid usubjid seqn identifier identifiant"
_NUMBERS = "id no n nr nbr num number nummer numero code name #"

_FEWEST_VALUES = 8  # fewer distinct values are too few to call a column an identifier
# An identifier is distinct in this share of its rows. Measured numbers are often nearly so too.
_DISTINCT_LABELS = 0.9
_DISTINCT_NUMBERS = 0.98
# To save time, a column is passed over if it has fewer than so many values, each with so many rows.
_MANY_VALUES = 60
_MANY_REPEATS = 8
_FEWEST_TO_COMPARE_ROWS = 3  # features; with fewer, equal rows need not be copies
_SPACES_IN_A_REMARK = 3  # a text of four words is taken as a remark, and not as a name
_BETWEEN_VALUES = r"\s*(?:[/;,|+]|(?<=\d) ?[x×] ?(?=\d))\s*"

# Numbers count up if this share of their steps are equal. Of only a few steps, all must be.
_EVEN_STEPS = 0.75
_FEW_STEPS = 10
# Numbers are too dense to be measurements if so many ties are expected, and none occurs: that has
# a chance of e^-7, or 0.1%. For each tie that does occur, so many more must be expected.
_TIES_BY_CHANCE = 7
_TIES_PER_REPEAT = 6
# Record numbers have six digits or more. In fewer than so many rows, a price or a count of
# platelets may look evenly spread too, so seven digits are needed.
_LONG_NUMBER = 1e5
_ROWS_FOR_SIX_DIGITS = 100
# The test for evenly spread numbers needs so many values. Its limits are in units of 1 / sqrt(n).
_FEWEST_FOR_FLATNESS = 40
_MOST_DISTANCE = 1.6  # about the 1% point of the Kolmogorov-Smirnov statistic
_MOST_PEAKING = 3.5  # three standard errors of the kurtosis, which is 1.8 if the spread is even

# How strongly the order of a column's numbers must tell the class, from 0 (chance) to 1 (always).
_TELLS_AS_IDENTIFIER = 0.3
_TELLS_AS_MEASUREMENT = 0.9  # higher, because a good measurement rightly sorts the classes
_STANDARD_ERRORS = 4  # by which it must also exceed chance

_GREATEST_SERIAL = 1e40  # above 128 bits; greater numbers are whole only because floats are

IDENTIFIER = "identifier"
_ROW_NAMES = "row names"


def names_people(name: str) -> bool:
    """Tell whether a name says which person a row is about.

    >>> [names_people(name) for name in ("Patient no.", "patnr", "subjectID", "PT", "site_id")]
    [True, True, True, False, False]
    """
    return _is_named_for(name, _PEOPLE)


def names_individuals(name: str, labels: Sequence[str] = ()) -> bool:
    """Tell whether a column surely says whom a row is about, and not its site, family or the like.

    >>> [names_individuals(name) for name in ("ID", "donor no", "site_id", "customer")]
    [True, True, False, False]
    >>> names_individuals("subject", ["S1", "S2"]), names_individuals("subject", ["art", "maths"])
    (True, False)
    """
    if name.lower() in _ALSO_KINDS.split() and not all(re.search("[0-9]", text) for text in labels):
        return False
    return "".join(_words(name)) in _KEYS.split() or _is_named_for(name, _INDIVIDUALS)


def names_units(name: str) -> bool:
    """Tell whether a name says which person, family, site or the like a row belongs to."""
    words = _words(name)
    return words[-1] in _KEYS.split() or words[0] == "id" or _is_named_for(name, _UNITS)


def names_a_classification(name: str) -> bool:
    """Tell whether a name fits codes such as C16, which look like serial numbers and are none."""
    return any(re.fullmatch(r"icd\d*|diag.*|dx\d*|drg|atc|ops|cpt", word) for word in _words(name))


def hold_several_values(texts: Collection[str]) -> bool:
    """Tell whether distinct texts differ only because each combines values that recur.

    They do if they are made of numbers, of which none alone tells them apart, or if they are longer
    and shorter lists of the same few words.

    >>> hold_several_values(["120/80", "120/75", "135/80"]), hold_several_values(["7/24", "8/24"])
    (True, False)
    >>> hold_several_values(["a", "b", "a;b", "b;a"])
    True
    """
    lists = [re.split(_BETWEEN_VALUES, text) for text in texts]
    if 2 * sum(all(part[:1].isdigit() for part in parts) for parts in lists) > len(lists):
        return all(len(set(parts)) < len(lists) for parts in itertools.zip_longest(*lists))
    words = set(itertools.chain(*lists))
    return len(set(map(len, lists))) > 1 and 2 * len(words) <= len(lists)


def count_up(distinct: Floats, step: float = 1) -> bool:
    """Tell whether numbers follow one another by a step, with few left out."""
    steps = np.diff(distinct)
    return bool(np.mean(steps == step) >= (_EVEN_STEPS if len(steps) > _FEW_STEPS else 1))


def row_names(log: CheckLog, cells: ColumnCells) -> ColumnCells | None:
    """Leave out the row names that R and pandas write."""
    if cells.raw.kind == "index" and log.may_leave_out(cells.name):
        log.leave_out(cells.name, _ROW_NAMES)
        return None
    return cells


def distinct_texts(log: CheckLog, cells: ColumnCells) -> ColumnCells | None:
    """Leave out a column of texts that hardly repeat, such as names and remarks."""
    if cells.words and cells.raw.kind != "nominal" and log.may_leave_out(cells.name):
        distinct = len(cells.spelled.counts)
        is_text = 2 * len(cells.words) > distinct
        is_distinct = distinct >= max(_FEWEST_VALUES, _DISTINCT_LABELS * cells.filled)
        if is_text and is_distinct and _are_names(cells.name, cells.spelled.counts):
            n_long = sum(word.count(" ") >= _SPACES_IN_A_REMARK for word in cells.words)
            is_remarks = 2 * cells.filled < len(cells.texts) or 2 * n_long > distinct
            log.leave_out(cells.name, "free text" if is_remarks else IDENTIFIER)
            return None
    return cells


def identifiers(table: TypedTable) -> list[str]:
    """Return the names of the features that name or number the rows."""
    return [
        column.attribute.name
        for column in _with_distinct_values(table)
        if _is_identifier(column, table)
    ]


def record_numbers(log: CheckLog, table: TypedTable, builder: TableBuilder) -> TypedTable:
    """Leave out row numbers and record ids. The first of them names the rows, as with --id.

    In ARFF they stay, but ask if their order tells the class. In any table, also ask about other
    whole numbers that never repeat and that sort the rows into their classes.
    """
    forced = {builder.names[j] for j in builder.forced}
    columns = {column.attribute.name: column for column in table.features}
    for column in _with_distinct_values(table) if len(columns) > 1 else ():
        name, labels, _ = column.attribute
        is_identifier = _is_identifier(column, table)
        strength = _TELLS_AS_IDENTIFIER if is_identifier else _TELLS_AS_MEASUREMENT
        if is_identifier and log.may_leave_out(name) and name not in forced:
            log.leave_out(name, IDENTIFIER)
        elif not labels and _tell_class(columns[name], table.labels, strength):
            log.ask(
                name,
                f"{log.path}: {show(name)} gives each row a number of its own, and their order "
                "tells the class.",
                (Flag("--ignore", name), "if it is an identifier"),
                (Flag("--keep", name), "if it is a measurement"),
                flatters=True,
            )
        elif is_identifier:
            log.note(f"{log.path}: {show(name)} looks like an identifier.", name)
    table = builder.without(table, log.reasons)

    options = table.origin.options
    named = [
        name
        for reason in (IDENTIFIER, _ROW_NAMES)
        for name in builder.names
        if log.reasons.get(name) == reason and name != options.group
    ]
    if options.id is not None or not named:
        return table
    log.chosen_id = named[0]
    return table.with_options(id=named[0])._replace(
        ids=builder.given(builder.names.index(named[0]))
    )


def _words(name: str) -> list[str]:
    spaced = re.sub("(?<=[a-z])(?=[A-Z])", " ", name.replace("#", " # "))
    return "".join(c if c.isalnum() or c == "#" else " " for c in spaced).lower().split() or [""]


def _is_named_for(name: str, nouns: str) -> bool:
    """Tell whether a name is one of the nouns, alone or joined to a word such as "id" or "no"."""
    joined, numbers = "".join(_words(name)), _NUMBERS.split()
    rests = {*map(joined.removesuffix, numbers), *map(joined.removeprefix, numbers)} - {joined}
    return joined in nouns.split() or not rests.isdisjoint(f"{nouns} {_SHORT}".split())


def _names_rows(name: str) -> bool:
    """Tell whether a name fits a column that gives each row its own number."""
    words = _words(name)
    is_count = words[-1] in ("nr", "no", "row", "serial") or words in (["index"], ["number"], ["#"])
    return is_count or names_units(name)


def _are_names(name: str, texts: Collection[str]) -> bool:
    """Tell whether texts that hardly repeat name the rows, unlike blood pressures."""
    return _names_rows(name) or not hold_several_values(texts)


def _with_distinct_values(table: TypedTable) -> Iterator[Column]:
    """Yield the columns of labels or whole numbers that hardly repeat, without copied rows."""
    rows = None
    for column in table.features:
        fewest = max(_FEWEST_VALUES, min(_MANY_VALUES, len(column.values) / _MANY_REPEATS))
        if has_fraction(column.values) or len(distinct_values(column.values)) < fewest:
            continue
        if rows is None:
            prints = fingerprints([feature.values for feature in table.features])
            first = np.unique(prints, return_index=True)[1]
            is_wide = len(table.features) >= _FEWEST_TO_COMPARE_ROWS
            rows = first if is_wide else np.arange(len(prints))
        values = column.values[rows][~column.missing[rows]]
        share = _DISTINCT_LABELS if column.attribute.labels else _DISTINCT_NUMBERS
        if len(distinct_values(values)) >= max(_FEWEST_VALUES, share * len(values)):
            yield column._replace(values=values)


def _is_identifier(column: Column, table: TypedTable) -> bool:
    """Tell whether labels or whole numbers that hardly repeat are no measurements."""
    name, labels, _ = column.attribute
    if labels:
        return _are_names(name, labels)
    distinct = distinct_values(column.values)
    if np.abs(distinct).max() > _GREATEST_SERIAL:
        return _names_rows(name)
    repeats = len(column.values) - len(distinct)
    if _names_rows(name) or _are_too_dense(distinct, repeats, len(table.features)):
        return True
    # Numbers with wide gaps: in equal steps, or all with the same many digits and not rounded.
    least, most = distinct[0], distinct[-1]
    long = _LONG_NUMBER if len(distinct) >= _ROWS_FOR_SIX_DIGITS else 10 * _LONG_NUMBER
    is_long = least >= long and len(f"{least:.0f}") == len(f"{most:.0f}")
    is_stepped = least >= 0 and count_up(distinct, np.diff(distinct).min())
    return bool(is_stepped or (is_long and (distinct % 10).any())) and _is_flat(distinct)


def _are_too_dense(distinct: Floats, repeats: int, n_columns: int) -> bool:
    """Tell whether measurements that lay so close together would have repeated far more often."""
    if not repeats and count_up(distinct):
        return True
    steps = np.diff(distinct)
    # A whole number with neighbours at distance d has a twin with a chance of about 1 / 2d.
    expected = np.sum(1 / (steps[:-1] + steps[1:]))
    return bool(expected > _TIES_BY_CHANCE + math.log(n_columns) + _TIES_PER_REPEAT * repeats)


def _is_flat(distinct: Floats) -> bool:
    """Tell whether numbers fill their range evenly, as serial numbers do and measurements don't."""
    spread, noise = (distinct - distinct[0]) / np.ptp(distinct), 1 / math.sqrt(len(distinct))
    distance = np.abs(spread - np.linspace(0, 1, len(spread))).max()
    kurtosis = np.mean((spread - spread.mean()) ** 4) / spread.var() ** 2
    is_even = distance < _MOST_DISTANCE * noise and kurtosis < 1.8 + _MOST_PEAKING * noise
    return len(spread) >= _FEWEST_FOR_FLATNESS and bool(is_even)


def _tell_class(column: Column, labels: Ints, strength: float) -> bool:
    """Tell whether rows that are next to each other in the numbers' order tend to share a class."""
    rows = np.flatnonzero(~column.missing & (labels != MISSING))
    rows = rows[labels[rows].argsort()]  # so that a repeated number always gives the same class
    labels = labels[rows[np.unique(column.values[rows], return_index=True)[1]]]
    if len(labels) < _FEWEST_VALUES:
        return False
    chance = float(np.sum((np.bincount(labels) / len(labels)) ** 2))
    excess = np.mean(labels[1:] == labels[:-1]) - chance
    noise = math.sqrt(chance * (1 - chance) / len(labels))
    return bool(excess > max(strength * (1 - chance), _STANDARD_ERRORS * noise))
