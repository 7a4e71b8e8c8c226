"""Rules on columns that name rows, or groups of rows, and so can't be learnt from."""

import math
import re
from collections.abc import Sequence

import numpy as np

from pyncc2._arrays import MISSING, Floats, Ints, Values, distinct_values
from pyncc2._doubts.copies import fingerprints
from pyncc2._doubts.inquiry import Flags, Inquiry
from pyncc2._errors import Flag
from pyncc2._table.content import Content
from pyncc2._table.labels import parse_number
from pyncc2._table.table import Attribute, Column, Table
from pyncc2._table.typer import Draft
from pyncc2._words import plural, show

_PEOPLE = "patient patientin patienten pat pt subject subj participant proband paciente paziente"
_UNITS = f"{_PEOPLE} person respondent record case fall animal household family donor customer"
_KEYS = "id pid ptid mrn eid subjid usubjid seqn identifier identifiant"
_NUMBERS = "id no n nr num number nummer numero code name #"
_SERIAL = r"(\D+)\d{2,}"
_FEWEST = 8
_FIRST_ROWS = 2000
_LUCK = math.log(1e-4)

IDENTIFIER = "identifier"
ROW_NAMES = "row names"


def _words(name: str) -> list[str]:
    """Split a column's name, as in subjectID or pat_no."""
    spaced = re.sub("(?<=[a-z])(?=[A-Z])", " ", name.replace("#", " # "))
    return "".join(c if c.isalnum() or c == "#" else " " for c in spaced).lower().split() or [""]


def _is_named_for(name: str, nouns: str) -> bool:
    """Tell names such as "patient", "Patient no." and "patnr"."""
    joined, numbers = "".join(_words(name)), _NUMBERS.split()
    rests = {joined, *map(joined.removesuffix, numbers), *map(joined.removeprefix, numbers)}
    return not rests.isdisjoint(nouns.split())


def _names_units(name: str) -> bool:
    words = _words(name)
    return words[-1] in _KEYS.split() or words[0] == "id" or _is_named_for(name, _UNITS)


def _names_rows(name: str) -> bool:
    words = _words(name)
    is_count = words[-1] in ("nr", "no", "row", "serial") or words in (["index"], ["number"], ["#"])
    return is_count or _names_units(name)


def row_names(inquiry: Inquiry, content: Content) -> Content | None:
    """The row names that R and pandas write are left out."""
    if content.raw.kind == "index" and inquiry.may_change(content.name):
        inquiry.leave_out(content.name, ROW_NAMES)
        return None
    return content


def distinct_texts(inquiry: Inquiry, content: Content) -> Content | None:
    """Texts that hardly repeat, such as names and remarks, are left out."""
    if content.words and content.raw.kind != "nominal" and inquiry.may_change(content.name):
        distinct = len(content.spelled.counts)
        is_text = 2 * len(content.words) > distinct
        if is_text and distinct >= max(_FEWEST, 0.9 * content.filled):
            is_remarks = 2 * content.filled < len(content.texts) or (
                2 * sum(word.count(" ") > 2 for word in content.words) > distinct
            )
            inquiry.leave_out(content.name, "free text" if is_remarks else IDENTIFIER)
            return None
    return content


def identifiers(table: Table) -> list[str]:
    """Return the names of the features that name or number the rows."""
    return [c.attribute.name for j, c in enumerate(table.features) if _is_identifier(c, j == 0)]


def _is_identifier(column: Column, is_first: bool) -> bool:
    name, size = column.attribute.name, column.attribute.size
    if (size is not None and size < _FEWEST) or column.has_fraction():
        return False
    if size is not None:
        seen = np.bincount(column.values[~column.missing])
        return bool(np.count_nonzero(seen) >= max(0.9 * seen.sum(), _FEWEST))
    head = column.values[:50]
    if len(distinct_values(head[~np.isnan(head)])) < 0.9 * np.count_nonzero(~np.isnan(head)):
        return False
    values = column.values[~column.missing]
    distinct = distinct_values(values)
    if len(distinct) < max(_FEWEST, 0.98 * len(values)) or (distinct % 1).any():
        return False
    if _names_rows(name) or _are_too_dense(distinct, len(values) - len(distinct)):
        return True
    # Numbers with wide gaps, in the first column: rising, or all with the same many digits.
    is_rising = (np.diff(values) > 0).all() and values[0] >= 0
    is_long = distinct[0] >= 1e5 and len(f"{distinct[0]:.0f}") == len(f"{distinct[-1]:.0f}")
    return is_first and bool(is_rising or is_long) and _is_flat(distinct)


def _are_too_dense(distinct: Floats, repeats: int) -> bool:
    """Tell whether measurements that lay so close together would have repeated far more often."""
    steps = np.diff(distinct)
    if (steps == steps[0]).all() and (steps[0] == 1 or len(distinct) >= 20) and not repeats:
        return bool(steps[0] == 1)
    # A whole number with neighbours at distance d has a twin with a chance of about 1 / 2d.
    expected = float(np.sum(1 / (steps[:-1] + steps[1:])))
    return expected > 8 + 6 * repeats or (
        not repeats and np.mean(steps == 1) >= 0.75 and len(steps) > 10
    )


def _is_flat(distinct: Floats) -> bool:
    """Tell serial numbers, which fill their range evenly, from measurements, which have tails."""
    spread, noise = (distinct - distinct[0]) / np.ptp(distinct), 1 / math.sqrt(len(distinct))
    distance = np.abs(spread - np.linspace(0, 1, len(spread))).max()
    middle = spread[3 * len(spread) // 4] - spread[len(spread) // 4]
    return len(spread) >= 40 and bool(distance < 1.6 * noise and middle > 0.5 - 1.1 * noise)


def record_numbers(inquiry: Inquiry, table: Table, draft: Draft) -> Table:
    """Row numbers and record ids are left out, and the first names the rows, as with --id.

    In ARFF they stay, and are a question if they tell the class.
    """
    found = identifiers(table) if len(table.features) > 1 else []
    for column in (c for c in table.features if c.attribute.name in found):
        name = column.attribute.name
        if inquiry.may_change(name) and name not in {draft.names[j] for j in draft.forced}:
            inquiry.leave_out(name, IDENTIFIER)
        elif column.attribute.labels is None and _tells_class(column.values, table.labels):
            inquiry.ask(
                name,
                f"{inquiry.path}: {show(name)} numbers the rows, and their order tells the class.",
                (Flag("--ignore", name), "if it is an identifier"),
                (Flag("--keep", name), "if it is a measurement"),
                flatters=True,
            )
        else:
            inquiry.note(f"{inquiry.path}: {show(name)} looks like an identifier.", name)
    table = table.without([name for name in found if name in inquiry.reasons], draft.cells_of)

    options = table.origin.options
    named = [
        name
        for reason in (IDENTIFIER, ROW_NAMES)
        for name in draft.names
        if inquiry.reasons.get(name) == reason and name != options.group
    ]
    if options.id is not None or not named:
        return table
    inquiry.reasons[named[0]] += ", used as --id"
    origin = table.origin._replace(options=options._replace(id=named[0]))
    return table._replace(origin=origin, ids=draft.given(draft.names.index(named[0])))


def _tells_class(numbers: Floats, labels: Ints) -> bool:
    """Tell whether rows that are neighbours by number share a class far more often than by luck."""
    labels = labels[np.argsort(numbers)]
    labels = labels[labels != MISSING]
    chance = float(np.sum((np.bincount(labels) / len(labels)) ** 2))
    excess = np.mean(labels[1:] == labels[:-1]) - chance
    return bool(
        excess > max(0.3 * (1 - chance), 4 * math.sqrt(chance * (1 - chance) / len(labels)))
    )


def repeated_identifiers(inquiry: Inquiry, table: Table, draft: Draft) -> Table | None:
    """A repeated identifier, ignored or not, becomes --group. Two of them are a question.

    It is told by its name, by labels such as P01, or by other columns that it fixes.
    """
    options, columns = table.origin.options, {c.attribute.name: c for c in table.features}
    named: dict[str, Ints] = {}
    unnamed: dict[str, Ints] = {}
    for j, name in enumerate(draft.names):
        is_aside = name in table.spare and inquiry.reasons.get(name, IDENTIFIER) == IDENTIFIER
        if inquiry.is_kept(name) or not (name in columns or is_aside) or j in draft.roles.scores:
            continue
        is_named = j == draft.roles.id or _names_units(name)
        column = (None if inquiry.has_changed(name) else columns.get(name)) or draft.names_in(j)
        if j != draft.roles.group and (codes := _repeating(column, is_named)) is not None:
            if is_named:
                named[name] = codes
            elif _are_serials(column, codes) or _fixes_others(column, codes, table):
                unnamed[name] = codes
    # What is measured once for each patient repeats with the patient, and names nobody.
    found = named or _finest(unnamed)
    if not found or (len(columns) == 1 and found.keys() == columns.keys()):
        return None

    if inquiry.declared:  # a few repeats flatter nothing
        found = {n: c for n, c in found.items() if len(distinct_values(c)) < 0.9 * len(c)}
        if not found:
            return None

    first, rivals = next(iter(found)), _different(found)
    if options.group is None and (inquiry.declared or len(rivals) > 1):
        counts = ", ".join(f"{show(name)} ({_count(found[name])})" for name in rivals)
        inquiry.ask(
            None,
            f"{inquiry.path}: {counts} look{'' if rivals[1:] else 's'} like "
            f"{'repeated identifiers' if rivals[1:] else 'a repeated identifier'}. Rows that "
            "belong "
            "together flatter every figure if they are spread over folds.",
            *((Flag("--group", n), f"to keep the rows of one {show(n)} together") for n in rivals),
            (Flags.of("--keep", [*found]), "if the rows are independent"),
            flatters=True,
        )
    if inquiry.declared:
        return None
    for name in (name for name in found if name in columns or name in inquiry.reasons):
        inquiry.leave_out(name, IDENTIFIER if options.group or name != first else "")
    inquiry.reasons.pop(first if options.group is None else "", None)
    table = table.without(list(found), draft.cells_of)
    if options.group is not None:
        return table
    inquiry.tell(
        f"{inquiry.path}: {show(first)} repeats ({_count(found[first])}), so the rows of each "
        f"share a fold, as with {Flag('--group', first).as_typed()}."
    )
    return _grouped(table, draft.names_in(draft.names.index(first)))


def repeats_in_testing(inquiry: Inquiry, table: Table, draft: Draft) -> Table | None:
    """The --id of testing rows becomes their --group if it repeats, for the intervals."""
    j = draft.roles.id
    if not draft.roles.expected or table.groups is not None or j is None:
        return None
    column = draft.names_in(j)
    if not inquiry.may_change(draft.names[j]) or (codes := _repeating(column, True)) is None:
        return None
    inquiry.tell(
        f"{inquiry.path}: {show(draft.names[j])} repeats ({_count(codes)}), so the rows of each "
        "count once in intervals."
    )
    return _grouped(table, column)


def _grouped(table: Table, column: Column) -> Table:
    """Group the rows by a column. A row with a gap there is a group of its own."""
    name, labels, _ = column.attribute
    codes, gaps, labels = column.values.copy(), np.flatnonzero(column.missing), labels or ()
    codes[gaps] = len(labels) + np.arange(len(gaps))
    labels += tuple(f"{table.place(row)}" for row in gaps.tolist())
    origin = table.origin._replace(options=table.origin.options._replace(group=name))
    return table._replace(origin=origin, groups=Column(Attribute(name, labels), codes))


def _count(codes: Ints) -> str:
    seen = codes[codes != MISSING]
    return f"{len(distinct_values(seen)):,} values in {plural(len(seen), 'row')}"


def _repeating(column: Column, is_named: bool) -> Ints | None:
    """Return a column's codes if it has many values, of which some repeat."""
    name, labels, _ = column.attribute
    fewest = 3 if _is_named_for(name, _PEOPLE) and _have_digits(labels) else _FEWEST
    if labels is None:
        head = column.values[:_FIRST_ROWS]
        n_values = len(distinct_values(head))
        if (
            column.has_fraction()
            or n_values < fewest
            or not (is_named or n_values >= len(head) / 40)
        ):
            return None
        codes = np.where(column.missing, MISSING, np.unique(column.values, return_inverse=True)[1])
    elif len(labels) < fewest or any("." in label and parse_number(label) for label in labels[:50]):
        return None
    else:
        codes = column.values
    sizes = np.bincount(codes[codes != MISSING])
    distinct, n_rows = np.count_nonzero(sizes), int(sizes.sum())
    is_spread = distinct >= fewest and 2 * n_rows > len(codes) and sizes.max() <= n_rows / 2
    return codes if is_spread and distinct < (1 if is_named else 0.95) * n_rows else None


def _have_digits(labels: Sequence[str] | None) -> bool:
    return all(any(map(str.isdigit, label)) for label in labels or ())


def _are_serials(column: Column, codes: Ints) -> bool:
    """Tell labels such as P01, P02 and P03: many of them, in sequence, each with few rows."""
    matches = [re.fullmatch(_SERIAL, label) for label in column.attribute.labels or ()]
    prefixes = {match[1] if match else "" for match in matches}
    sizes = np.bincount(codes[codes != MISSING])
    return (
        len(prefixes) == 1
        and "" not in prefixes
        and len(sizes) >= 20
        and sizes.mean() <= 12
        and bool(sizes.max() <= len(codes) / _FEWEST)
    )


def _fixes_others(column: Column, codes: Ints, table: Table) -> bool:
    """Tell whether rows with one value agree in the class, or in two features, far beyond luck.

    A measurement also fixes what is computed from it, but then its neighbours agree as well.
    Rows that are copies agree in everything, so each is looked at once.
    """
    others = [c.values for c in table.features if c.attribute.name != column.attribute.name]
    rows = np.flatnonzero(codes != MISSING)[: 10 * _FIRST_ROWS]
    rows = rows[np.argsort(codes[rows], kind="stable")]
    is_inside = codes[rows[1:]] == codes[rows[:-1]]
    if np.bincount(codes[rows]).max() > len(rows) / _FEWEST or not others:
        return False
    comes_in_runs = np.count_nonzero(np.diff(codes)) + 1 == np.count_nonzero(~is_inside) + 1

    def is_fixed(values: Values, inside: Ints, may_be_sorted: bool = False) -> bool:
        before, after = rows[:-1], rows[1:]
        values = np.where(values == MISSING, np.nan, values) if values.dtype.kind == "i" else values
        probe = values[before[inside[:30]]] - values[after[inside[:30]]]
        if np.count_nonzero(np.nan_to_num(probe)) > 2:
            return False
        steps = values[after] - values[before]
        within, between = steps[inside], steps[~is_inside]
        within, between = within[~np.isnan(within)], between[~np.isnan(between)]
        shares = np.unique(values[~np.isnan(values)], return_counts=True)[1] / np.count_nonzero(
            ~np.isnan(values)
        )
        chance = float(shares @ shares)
        if not len(between) or chance >= 1 or len(within) * math.log(chance) > 2 * _LUCK:
            return False
        turns = min(np.mean(between > 0), np.mean(between < 0))
        is_arbitrary = may_be_sorted or turns >= 0.25 * (1 - chance)
        return bool(is_arbitrary and np.mean(within != 0) <= 0.03 * (1 - chance))

    inside = np.flatnonzero(is_inside)
    if not is_fixed(table.labels, inside, True) and sum(is_fixed(v, inside) for v in others) < 2:
        return False
    prints = fingerprints(others)[rows]
    inside = np.flatnonzero(is_inside & (prints[1:] != prints[:-1]))
    return is_fixed(table.labels, inside, bool(comes_in_runs)) or (
        sum(is_fixed(values, inside) for values in others) >= 2
    )


def _finest(found: dict[str, Ints]) -> dict[str, Ints]:
    """Drop the candidates that another with more values fixes."""
    sizes = {name: len(distinct_values(codes)) for name, codes in found.items()}
    return {
        name: codes
        for name, codes in found.items()
        if not any(sizes[other] > sizes[name] and _fixes(found[other], codes) for other in found)
    }


def _different(found: dict[str, Ints]) -> list[str]:
    """Return the first of each set of candidates that group the rows in the same way."""
    names: list[str] = []
    for name, codes in found.items():
        if not any(_fixes(codes, found[seen]) and _fixes(found[seen], codes) for seen in names):
            names.append(name)
    return names


def _fixes(codes: Ints, others: Ints) -> bool:
    seen = (codes != MISSING) & (others != MISSING)
    value_of = np.zeros(codes.max() + 1, others.dtype)
    value_of[codes[seen]] = others[seen]
    return bool((value_of[codes[seen]] == others[seen]).all())
