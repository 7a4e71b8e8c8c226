"""Checks that the rows to classify are like the training rows."""

from collections.abc import Collection, Iterator

import numpy as np

from pyncc2._arrays import Ints, is_missing
from pyncc2._data.checks.cell_formats import MINUTES, unit_key
from pyncc2._data.checks.columns import is_code
from pyncc2._data.checks.drift import Drift
from pyncc2._data.checks.log import CheckLog, Remedy
from pyncc2._data.table.align import AlignedRows
from pyncc2._data.table.spelling import NameMatcher, is_number, number_label
from pyncc2._data.table.table import Schema, TextColumn, TypedTable
from pyncc2._errors import Flag
from pyncc2._words import listing, plural, show

_FEWEST_ODD_ROWS = 3  # fewer are marked one by one, and say too little of their column
_MOST_SHIFTS = 8  # features whose shift gets a line of its own; the rest are only listed
_MOST_FAR_VALUES = 5  # more distinct far values suggest another range, and not codes for gaps
# A feature of two values seems recoded if one of them never occurs, and an unknown value fills so
# many rows, and at least one of so many.
_FEWEST_RECODED = 5
_ROWS_PER_RECODED = 5


class NewRowsComparison:
    """New rows, block after block, and what a model knows of its training rows."""

    table: TypedTable
    aligned: AlignedRows
    """The latest block."""

    def __init__(
        self,
        schema: Schema,
        drift: Drift,
        unused: Collection[str],
        training: TypedTable | None = None,
    ) -> None:
        self.schema, self.drift, self.unused, self.training = schema, drift, unused, training
        self.unread: set[str] = set()
        """The unused features that some block lacked."""
        self.units: dict[str, tuple[str, str]] = {}
        """By feature, a unit that is not that of training, and a cell that has it."""
        self.is_scored = False
        """Whether the rows' classes will judge the model."""
        self.is_training = False
        """Whether the rows are just those that the model learnt from."""
        self.seen = np.empty(0, np.intp)
        """The rows that training has had, themselves or by their group."""

    def add(self, table: TypedTable, aligned: AlignedRows) -> None:
        """Take the next rows."""
        self.table, self.aligned = table, aligned
        self.drift.add(aligned.columns, aligned.unknown)
        read = NameMatcher([column.attribute.name for column in table.features])
        self.unread |= {name for name in self.unused if name not in read}
        for name, values in zip(self.schema.names, aligned.columns, strict=True):
            if (place := read.find(name)) is not None and values.dtype.kind == "f":
                given = table.features[place].attribute.name
                here, there = table.origin.unit_of(given), self.schema.origin.unit_of(name)
                # Plain numbers may have the other file's unit, unless that one was converted.
                are_stated = (here and there) or {"%", MINUTES} & {here, there}
                if are_stated and unit_key(here) != unit_key(there):
                    rows = np.flatnonzero(np.nan_to_num(values))
                    if len(rows):
                        self.units.setdefault(name, (here, table.place(rows[0], given)))

    def marks(self, leant_on: Collection[int]) -> TextColumn:
        """Return, for each row of the latest block, the reasons to trust its answer less.

        ``leant_on`` has the features that matter most to the classifier, whose gaps are a reason.
        """
        marks, codes = [""], np.zeros(len(self.table.lines), np.intp)
        for cause, rows in self._causes(leant_on):
            if len(rows):
                before, places = np.unique(codes[rows], return_inverse=True)
                codes[rows] = len(marks) + places
                marks += [f"{marks[code]}\n{cause}".lstrip() for code in before.tolist()]
        return TextColumn(marks, codes).compact()

    def _causes(self, leant_on: Collection[int]) -> Iterator[tuple[str, Ints]]:
        for condition, rows in self.table.failing.items():
            yield f"does not meet {show(condition)}", np.flatnonzero(rows)
        for j, (name, values) in enumerate(
            zip(self.schema.names, self.aligned.columns, strict=True)
        ):
            if name in self.unused:
                continue
            unknown = self.aligned.unknown.get(j, np.empty(0, np.intp))
            yield f"{show(name)} has a value unknown in training", unknown
            if profile := self.drift.profiles.get(j):
                yield (
                    f"{show(name)} is far outside the training range",
                    np.flatnonzero(profile.is_far(values)),
                )
            if j in leant_on:
                gaps = is_missing(values)
                gaps[unknown] = False
                yield f"lacks {show(name)}", np.flatnonzero(gaps)

    def answers(self, name: str) -> list[Remedy]:
        """Return the ways to go on with a feature that is unlike its training values."""
        answers = [(Flag("--keep", name), "to use it as it stands")]
        if self.training is not None:
            answers.append((Flag("--ignore", name), "to learn without it"))
        return answers


def other_units(log: CheckLog, comparison: NewRowsComparison) -> None:
    """Ask about a unit that differs from training's, and about % signs in only one file."""
    agreed = NameMatcher([*log.options.same_unit, *comparison.schema.origin.options.same_unit])
    for name, (unit, place) in comparison.units.items():
        if name not in agreed:
            units = unit, comparison.schema.origin.unit_of(name)
            words = {"%": "% signs", "": "no % signs" if "%" in units else "plain numbers"}
            here, there = (words.get(each, f"the unit {show(each)}") for each in units)
            log.ask(
                name,
                f"{place}: {show(name)} has {here} here, and {there} in "
                f"{comparison.schema.origin.path}. If the scales differ, convert the cells.",
                (Flag("--same-unit", name), "if 6 in one file means what 6 means in the other"),
                *comparison.answers(name)[0 if "%" in units else 1 :],
                flatters=True,
            )


def mostly_unknown(log: CheckLog, comparison: NewRowsComparison) -> None:
    """Ask about a used feature if training lacked most of its values. A few count as missing."""
    for j, name in enumerate(comparison.schema.names):
        if name not in comparison.aligned.strangers:
            continue
        place, label, count = comparison.aligned.strangers[name]
        n_filled = count + comparison.drift.filled(j)
        seen = (
            f"{place}: {show(name)} has {plural(count, 'value')} of {n_filled:,} that the training "
            f"data doesn't know, such as {show(label)}."
        )
        known = comparison.schema.features[j].labels or ()
        # Codes 1 and 2 for 0 and 1 leave half of the values known, and all of them wrong.
        is_many = count >= max(_FEWEST_RECODED, n_filled / _ROWS_PER_RECODED)
        lacks_one = len(known) == 2 and comparison.drift.values_seen(j) == 1
        are_codes = "1" in comparison.aligned.renamed.get(name, ()) and is_number(label)
        is_recoded = (
            (lacks_one or are_codes) if is_many else lacks_one and are_codes and label == "2"
        )
        if is_recoded or (count >= _FEWEST_ODD_ROWS and 2 * count > n_filled):
            seen += f" Spell them as it does ({listing(known, 4)}), or they count as missing."
            log.ask(name, seen, *comparison.answers(name))
        else:
            say = log.note if name in comparison.unused else log.tell
            say(f"{seen} They count as missing.")


def lone_dashes(log: CheckLog, comparison: NewRowsComparison) -> None:
    """Ask about a dash that was read as a negative finding, if no cell has a plus sign."""
    for name, labels in comparison.aligned.renamed.items():
        if "-" in labels and "+" not in labels:
            log.ask(
                name,
                f"{log.path}: {show(name)} has '-', which the training data doesn't have.",
                (Flag("--keep", name), f"if it means {show(labels['-'])}"),
                (Flag("--missing", f"{name}=-"), "if it means no value"),
            )


def mostly_far(log: CheckLog, comparison: NewRowsComparison) -> None:
    """Ask about a used feature whose values lie far from the training values as a whole."""
    for j, name in enumerate(comparison.schema.names):
        if not log.has_asked(name) and (found := comparison.drift.mostly_far(j)):
            seen = f"{log.path}: {show(name)} is unlike the training rows: {found}."
            log.ask(name, f"{seen} Check its units and coding.", *comparison.answers(name))


def far_codes(log: CheckLog, comparison: NewRowsComparison) -> None:
    """In rows with a class, ask about a recurring code such as -99 that training lacked."""
    profiles = comparison.drift.profiles if comparison.aligned.labels is not None else {}
    for j, profile in profiles.items():
        name, values = comparison.schema.names[j], comparison.aligned.columns[j]
        far, counts = np.unique(values[profile.is_far(values)], return_counts=True)
        codes = [code for code in far[counts > 1].tolist() if is_code(code)]
        tokens = [t for t in map(number_label, codes) if t not in log.options.not_missing]
        if tokens and len(far) <= _MOST_FAR_VALUES and not log.has_asked(name):
            rows = np.isin(values, codes)
            log.ask(
                name,
                f"{comparison.table.place(int(rows.argmax()), name)}: {show(name)} has "
                f"{' or '.join(tokens)} in {plural(int(rows.sum()), 'row')}, far from its training "
                "values.",
                (
                    Flag("--missing", [f"{name}={t}" for t in tokens]),
                    "if that is a code for no value",
                ),
                (Flag("--keep", name), "if it is real"),
            )


def shifted(log: CheckLog, comparison: NewRowsComparison) -> None:
    """Note other large differences from the training rows. They are normal in another cohort."""
    drift, found = comparison.drift, {}
    for j, name in enumerate(comparison.schema.names):
        is_absent = name in comparison.unread or (name in comparison.unused and not drift.filled(j))
        if is_absent or drift.mostly_far(j):
            continue
        if difference := drift.difference(j):
            found[name] = difference
    names = sorted(found, key=lambda name: name in comparison.unused)
    for name in names[:_MOST_SHIFTS]:
        log.note(f"{log.path}: {show(name)} is unlike the training rows: {found[name]}.")
    if more := names[_MOST_SHIFTS:]:
        log.note(f"{log.path}: also unlike the training rows: {listing(more, len(more))}.")
