"""Rules on rows to classify: are they like the training rows, and are they new?"""

import itertools
from collections.abc import Collection, Iterator

import numpy as np

from pyncc2._arrays import MISSING, Bools, Ints, Values, is_missing
from pyncc2._doubts import copies
from pyncc2._doubts.drift import Drift
from pyncc2._doubts.inquiry import Flags, Inquiry, Reply
from pyncc2._doubts.quantities import unit_key
from pyncc2._doubts.typed_columns import is_code
from pyncc2._errors import Flag
from pyncc2._table.align import Aligned
from pyncc2._table.labels import Matcher, number_label
from pyncc2._table.table import Column, Schema, Table
from pyncc2._table.texts import Texts
from pyncc2._words import listing, plural, show

_FEWEST = 3
"""Fewer odd rows are marked one by one, and say too little of their column."""
_LUCK = 1e-5
_MOST_SHIFTS = 8


class Arrivals:
    """New rows, block after block, and what a model knows of its training rows."""

    table: Table
    aligned: Aligned
    """The latest block."""

    def __init__(
        self, schema: Schema, drift: Drift, unused: Collection[str], training: Table | None = None
    ) -> None:
        self.schema, self.drift, self.unused, self.training = schema, drift, unused, training
        self.unread: set[str] = set()
        """The unused features that some block lacked."""
        self.units: dict[str, tuple[str | None, str]] = {}
        """By feature, a unit that is not that of training, and a cell that has it."""
        self.is_scored = False
        """Whether the rows' classes will judge the model."""
        self.is_training = False
        """Whether the rows are just those that the model learnt from."""
        self.seen = np.empty(0, np.intp)
        """The rows that training has had, themselves or by their group."""

    def add(self, table: Table, aligned: Aligned) -> None:
        """Take the next rows."""
        self.table, self.aligned = table, aligned
        self.drift.add(aligned.columns, aligned.unknown)
        read = Matcher([column.attribute.name for column in table.features])
        self.unread |= {name for name in self.unused if read.find(name) is None}
        for name, values in zip(self.schema.names, aligned.columns, strict=True):
            if (place := read.find(name)) is not None and values.dtype.kind == "f":
                given = table.features[place].attribute.name
                here, there = _unit(table, given), _unit(self.schema, name)
                differ = here != there if "%" in (here, there) else here and there
                if differ and unit_key(here or "") != unit_key(there or ""):
                    for row in np.flatnonzero(np.nan_to_num(values))[:1]:
                        self.units.setdefault(name, (here, table.place(row, given)))

    def marks(self, leant_on: Collection[int]) -> Texts:
        """Say, for each of the latest rows, what weakens its answer."""
        marks, codes = [""], np.zeros(len(self.table.lines), np.intp)
        for cause, rows in self._causes(leant_on):
            if len(rows):
                before, places = np.unique(codes[rows], return_inverse=True)
                codes[rows] = len(marks) + places
                marks += [f"{marks[code]}\n{cause}".lstrip() for code in before.tolist()]
        return Texts(marks, codes).compact()

    def _causes(self, leant_on: Collection[int]) -> Iterator[tuple[str, Ints]]:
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

    def answers(self, name: str) -> list[Reply]:
        """Return the ways to go on with a feature that is unlike its training values."""
        answers = [(Flag("--keep", name), "to use it as it stands")]
        if self.training is not None:
            answers.append((Flag("--ignore", name), "to learn without it"))
        return answers


def _unit(source: Table | Schema, name: str) -> str | None:
    return "%" if name in source.origin.percent else source.origin.units.get(name)


def other_units(inquiry: Inquiry, arrivals: Arrivals) -> None:
    """Another unit than in training is a question, and so are % signs in one file only."""
    agreed = Matcher([*inquiry.options.same_unit, *arrivals.schema.origin.options.same_unit])
    for name, (unit, place) in arrivals.units.items():
        if agreed.find(name) is None:
            here, there = (
                "no % signs" if u is None else "% signs" if u == "%" else f"the unit {show(u)}"
                for u in (unit, _unit(arrivals.schema, name))
            )
            inquiry.ask(
                name,
                f"{place}: {show(name)} has {here} here, and {there} in "
                f"{arrivals.schema.origin.path}. If the scales differ, convert the cells.",
                (Flag("--same-unit", name), "if 6 in one file means what 6 means in the other"),
                *arrivals.answers(name)[0 if "%" in here + there else 1 :],
                flatters=True,
            )


def mostly_unknown(inquiry: Inquiry, arrivals: Arrivals) -> None:
    """A used feature whose values are mostly unknown is a question. Others count as missing."""
    for j, name in enumerate(arrivals.schema.names):
        if name not in arrivals.aligned.strangers:
            continue
        place, label, count = arrivals.aligned.strangers[name]
        n_filled = count + arrivals.drift.filled(j)
        seen = (
            f"{place}: {show(name)} has {plural(count, 'value')} of {n_filled:,} that the training "
            f"data doesn't know, such as {show(label)}."
        )
        known = arrivals.schema.features[j].labels or ()
        # Codes 1 and 2 for 0 and 1 leave half of the values known, and all of them wrong.
        is_recoded = (
            len(known) == 2 and arrivals.drift.values_seen(j) == 1 and count >= max(5, n_filled / 5)
        )
        if count >= _FEWEST and (2 * count > n_filled or is_recoded):
            seen += f" Spell them as it does ({listing(known, 4)}), or they count as missing."
            inquiry.ask(name, seen, *arrivals.answers(name))
        else:
            say = inquiry.note if name in arrivals.unused else inquiry.tell
            say(f"{seen} They count as missing.")


def mostly_far(inquiry: Inquiry, arrivals: Arrivals) -> None:
    """A used feature whose values are mostly far outside the training range is a question."""
    for j, name in enumerate(arrivals.schema.names):
        if not inquiry.has_asked(name) and (found := arrivals.drift.mostly_far(j, _FEWEST)):
            seen = f"{inquiry.path}: {show(name)} is unlike the training rows: {found}."
            inquiry.ask(name, f"{seen} Check its units and coding.", *arrivals.answers(name))


def far_codes(inquiry: Inquiry, arrivals: Arrivals) -> None:
    """In rows with a class, a recurring code such as -99 that training lacked is a question."""
    profiles = arrivals.drift.profiles if arrivals.aligned.labels is not None else {}
    for j, profile in profiles.items():
        name, values = arrivals.schema.names[j], arrivals.aligned.columns[j]
        far, counts = np.unique(values[profile.is_far(values)], return_counts=True)
        codes = [code for code in far[counts > 1].tolist() if is_code(code)]
        tokens = [t for t in map(number_label, codes) if t not in inquiry.options.not_missing]
        if tokens and len(far) <= 5 and not inquiry.has_asked(name):
            rows = np.isin(values, codes)
            inquiry.ask(
                name,
                f"{arrivals.table.place(int(rows.argmax()), name)}: {show(name)} has "
                f"{' or '.join(tokens)} in {plural(int(rows.sum()), 'row')}, far from its training "
                "values.",
                (
                    Flags.of("--missing", [f"{name}={t}" for t in tokens]),
                    "if that is a code for no value",
                ),
                (Flag("--keep", name), "if it is real"),
            )


def shifted(inquiry: Inquiry, arrivals: Arrivals) -> None:
    """Other large differences from the training rows are noted: another cohort has them."""
    found = {
        name: difference
        for j, name in enumerate(arrivals.schema.names)
        if name not in arrivals.unread and (arrivals.drift.filled(j) or name not in arrivals.unused)
        if not arrivals.drift.mostly_far(j, _FEWEST)
        and (difference := arrivals.drift.difference(j))
    }
    names = sorted(found, key=lambda name: name in arrivals.unused)
    for name in names[:_MOST_SHIFTS]:
        inquiry.note(f"{inquiry.path}: {show(name)} is unlike the training rows: {found[name]}.")
    if more := names[_MOST_SHIFTS:]:
        inquiry.note(f"{inquiry.path}: also unlike the training rows: {listing(more, len(more))}.")


def seen_in_training(inquiry: Inquiry, arrivals: Arrivals) -> None:
    """Testing rows that are training rows, or belong to training groups, are a question.

    The training file itself runs, and is headed as such. A saved model holds no rows to compare.
    """
    training, testing, source = arrivals.training, arrivals.table, arrivals.schema.origin
    if not arrivals.is_scored:
        return
    if arrivals.is_training:
        inquiry.tell(
            f"{inquiry.path}: these are the rows that the model learnt from, so the figures say "
            'nothing of new rows. For that, use "pyncc2 cv".'
        )
        return
    group = source.options.group
    if training is None:
        whose = f", or shares a {show(group)} with one" if group else ""
        inquiry.note(
            f"{source.path} holds no rows, so no testing row could be checked for being a training "
            f"row{whose}."
        )
        return
    if group and testing.origin.options.group and testing.groups is None:
        inquiry.tell(
            f"{inquiry.path}: there is no column {show(group)}, so the rows are taken to be "
            "independent, of each other and of the training rows."
        )

    assert arrivals.aligned.labels is not None
    has_class = arrivals.aligned.labels != MISSING
    same_rows, same_group = _training_rows(training, arrivals), np.zeros(len(has_class), bool)
    if group and training.groups and testing.groups and testing.groups.attribute.name != "copies":
        same_group = has_class & _in_groups(
            testing.groups, training.groups, training.labels != MISSING
        )
    arrivals.seen = np.flatnonzero(same_rows | same_group)
    if not (count := len(arrivals.seen)):
        return
    what = f"have a {show(group or '')} that is also" if same_group.any() else "are also"
    seen = (
        f"{testing.place(arrivals.seen[0])}: {count:,} of the "
        f"{plural(int(has_class.sum()), 'testing row')} "
        f"{what} in {source.path}, which flatters the figures."
    )
    if inquiry.options.overlap == "drop":
        inquiry.tell(
            f"{inquiry.path}: left {plural(count, 'row')} that training has had out of the figures."
        )
    elif inquiry.options.overlap == "keep" or inquiry.is_kept(group if same_group.any() else None):
        inquiry.note(seen)
    else:
        inquiry.ask(
            None,
            seen,
            (Flag("--overlap", "drop"), "to score only the others"),
            (Flag("--overlap", "keep"), "if they are really other cases"),
            flatters=True,
        )


def _in_groups(testing: Column, training: Column, learnt: Bools) -> Bools:
    """Mark the testing rows whose group has a learnt row. A spreadsheet turns 007 into 7."""

    def keys(column: Column) -> list[str]:
        return [t.lstrip("0") if t.isdigit() else t for t in column.attribute.labels or ()]

    known = (
        set(keys(training))
        if learnt.all()
        else {*np.array(keys(training))[training.values[learnt]]}
    )
    return np.array([*(key in known for key in keys(testing)), False])[testing.values]


def _training_rows(training: Table, arrivals: Arrivals) -> Bools:
    """Mark the testing rows that equal a training row, if there are far more than by chance.

    Chance is told by how often the training rows equal each other.
    """
    aligned = arrivals.aligned
    assert aligned.labels is not None
    is_read = [name not in arrivals.unread for name in arrivals.schema.names]
    learnt, nothing = training.labels != MISSING, np.zeros(len(aligned.labels), bool)
    old: list[Values] = [c.values[learnt] for c in itertools.compress(training.features, is_read)]
    old.append(training.labels[learnt])
    new = [*itertools.compress(aligned.columns, is_read), aligned.labels]
    old_prints, prints = copies.fingerprints(old), copies.fingerprints(new)
    distinct, first, counts = np.unique(old_prints, return_index=True, return_counts=True)
    places = np.minimum(distinct.searchsorted(prints), len(distinct) - 1)
    is_seen: Bools = distinct[places] == prints
    if (n_seen := np.count_nonzero(is_seen)) < 2:
        return nothing

    if training.ids is not None and arrivals.table.ids is not None:
        records = dict(zip(training.ids[np.flatnonzero(learnt)], old_prints.tolist(), strict=True))
        pairs = zip(arrivals.table.ids, prints.tolist(), strict=True)
        agree = np.array([records[key] == row if key in records else -1 for key, row in pairs])
        # Files that are both numbered from 1 share ids, but then the rows agree only by chance.
        n_agreeing, by_chance = np.count_nonzero(agree == 1), counts @ counts / len(old_prints) ** 2
        if n_agreeing >= 9 * np.count_nonzero(agree == 0) and by_chance**n_agreeing < _LUCK:
            is_record: Bools = agree == 1
            return is_record if n_agreeing > n_seen / 2 or counts.max() > 1 else is_seen

    from scipy.special import betainc

    n_old, n_new = len(old[-1]), int(np.count_nonzero(aligned.labels != MISSING))
    n_twins = int(counts[counts > 1].sum())
    # Both files have their chance of a twin, and twins come in pairs: test the two shares.
    share = n_new / (n_new + n_old / 2)
    if betainc(n_seen, n_twins / 2 + 1, share) < _LUCK and n_seen / n_new > 2 * n_twins / n_old:
        return is_seen
    # Copies that were made before the split are in the training rows too. They stand alone.
    once = [values[first] for values in old]
    alone = copies.stand_alone(once, distinct, places[is_seen])
    n_classes = len(arrivals.schema.classes)
    copied = np.bincount(aligned.labels[is_seen][alone], minlength=n_classes)
    sizes = np.bincount(aligned.labels[aligned.labels != MISSING], minlength=n_classes)
    luck = np.minimum(copies.twins_by_luck(once), 1).mean() * sizes
    is_many = (
        (copied >= np.maximum(5, sizes / 3)) & (copied > 5 * luck) & (2 * copied.sum() > n_seen)
    )
    n_distinct = len(np.unique(places[is_seen][alone]))
    least = max(_FEWEST, 10 * luck.sum(), n_new / (20 if training.origin.declared else 50))
    is_unheard_of = not n_twins and n_distinct >= least
    is_found = (is_many.any() or is_unheard_of) and copies.have_room_to_differ(once, n_old)
    return is_seen if is_found else nothing
