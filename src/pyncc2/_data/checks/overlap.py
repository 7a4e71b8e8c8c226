"""The check for testing rows that were in the training data, themselves or by their group."""

import itertools

import numpy as np

from pyncc2._arrays import MISSING, Bools, Ints, Values, is_missing
from pyncc2._data.checks import copies
from pyncc2._data.checks.groups import stem
from pyncc2._data.checks.identifiers import IDENTIFIER, names_people
from pyncc2._data.checks.log import CheckLog
from pyncc2._data.checks.new_rows import NewRowsComparison
from pyncc2._data.table.missing import USUAL
from pyncc2._data.table.raw import RawColumn
from pyncc2._data.table.spelling import NameMatcher, label_key, parse_number
from pyncc2._data.table.table import TextColumn, TypedTable
from pyncc2._errors import Flag
from pyncc2._words import plural, show

_LUCK = 1e-5  # a match that chance gives less often than this is taken as real

# Shared ids mean shared records if one of so many testing rows has one, and this share of them
# agree with their training row.
_ROWS_PER_SHARED_ID = 50
_AGREEING_SHARE = 0.9
_VARIES_MUCH = 0.1  # one column is enough if two of its cells are equal with at most this chance

# Testing rows must equal a training row so many times as often as training rows equal each other.
_TIMES_WITHIN_TRAINING = 2

# A few copies without neighbours count if training has no equal rows, or if their chance is below
# _FEW_LUCK. They must be so many, so many times what chance gives, and one of so many testing rows.
_FEW_LUCK = 0.01
_FEW_COPIES = 3
_FEW_TIMES_CHANCE = 10
_ROWS_PER_COPY = 50
_ROWS_PER_COPY_IN_ARFF = 20

# If a class was oversampled before the split, training has equal rows too, and the tests above
# fail. Then copies must be so many, and one of so many testing rows of that class. Their distinct
# originals must exceed _FEW_COPIES by so many times what chance would give.
_OVERSAMPLED_COPIES = 5
_OVERSAMPLED_ROWS_PER_COPY = 3
_OVERSAMPLED_TIMES_CHANCE = 5


def seen_in_training(log: CheckLog, comparison: NewRowsComparison) -> None:
    """Ask about testing rows that are also training rows, or that belong to training groups.

    Testing on the training file itself only gets a note. So does a saved model, which holds no rows
    to compare with.
    """
    training, testing, source = comparison.training, comparison.table, comparison.schema.origin
    labels, group = comparison.aligned.labels, source.options.group
    if not comparison.is_scored or labels is None:
        return
    if comparison.is_training:
        log.tell(
            f"{log.path}: these are the rows that the model learnt from, so the figures say "
            'nothing of new rows. For that, use "pyncc2 cv".'
        )
        return
    if group and _names(testing, group) is None:
        log.tell(
            f"{log.path}: there is no column {show(group)}, so the rows are taken to be "
            "independent, of each other and of the training rows."
        )
    if training is None:
        (log.tell if group else log.note)(
            f"{source.path} holds no rows, so the testing rows were not checked for overlap."
        )
        return

    is_read = [name not in comparison.unread for name in comparison.schema.names]
    old = [*(c.values for c in itertools.compress(training.features, is_read)), training.labels]
    new = [*itertools.compress(comparison.aligned.columns, is_read), labels]
    key, by_key = _shared_key(training, testing, old, new)
    labelled = [values[training.labels != MISSING] for values in old]
    comparison.seen = np.flatnonzero(by_key | _equal_rows(labelled, new, declared=log.declared))
    if not (count := len(comparison.seen)):
        return

    n_rows = plural(int(np.count_nonzero(labels != MISSING)), "testing row")
    what = f"share their {show(key)} with a row of" if by_key.any() else "are also in"
    seen = (
        f"{testing.place(comparison.seen[0])}: {count:,} of the {n_rows} {what} {source.path}, "
        "which flatters the figures."
    )
    if log.options.overlap == "drop":
        log.tell(f"{log.path}: the figures omit {plural(count, 'row')} that training has had.")
    elif log.options.overlap == "keep":
        log.note(seen)
    else:
        drop = Flag("--overlap", "drop"), "to score only the others"
        keep = Flag("--overlap", "keep"), "if they are really other cases"
        is_much = copies.are_enough_to_stop(labels[comparison.seen], labels[labels != MISSING])
        log.ask(None, seen, drop, keep, flatters=is_much)


def _shared_key(
    training: TypedTable, testing: TypedTable, old: list[Values], new: list[Values]
) -> tuple[str, Bools]:
    """Return the group, or else the identifier that most testing rows share, and mark the rows."""
    options, reasons = training.origin.options, training.origin.reasons
    ids = {options.id, *(name for name in reasons if reasons[name] == IDENTIFIER)}
    key, most = "", np.zeros(len(testing.lines), bool)
    for name in [options.group] if options.group else sorted(filter(None, ids)):
        partners = _partners(training, testing, name)
        shared = (partners != MISSING) & (new[-1] != MISSING)
        is_real = options.group or _are_the_same_records(old, new, partners, name)
        if is_real and shared.sum() > most.sum():
            key, most = name, shared
    return key, most


def _key(text: str) -> str | None:
    """Return an identifier in a form to compare. A spreadsheet turns 007 into 7, so those match."""
    if (text := text.strip()) in USUAL:
        return None
    return text if parse_number(text) is None else label_key(text).lstrip("0") or "0"


def _names(table: TypedTable, name: str) -> TextColumn | None:
    """Return a column of identifiers. A group that is also a feature has no spare cells."""
    if (place := NameMatcher(list(table.spare)).find(name)) is None:
        return _group_names(table, name)
    return RawColumn.of_spare(name, list(table.spare.values())[place]).spelled().map(_key)


def _group_names(table: TypedTable, name: str) -> TextColumn | None:
    """Return each row's own group, which may be the stem of its cell, or a cell from above."""
    groups = table.unmerged_groups or table.groups
    if groups is None or name not in NameMatcher([groups.attribute.name]):
        return None
    return TextColumn(list(groups.attribute.labels or ()), groups.values).map(_key)


def _partners(training: TypedTable, testing: TypedTable, name: str) -> Ints:
    """Return, for each testing row, a training row with the same identifier, or ``MISSING``."""
    old, new = _names(training, name), _names(testing, name)
    if old is None or new is None:
        return np.full(len(testing.lines), MISSING)
    old = _group_names(training, name) or old
    named = np.flatnonzero((training.labels != MISSING) & (old.codes != MISSING))
    row_of: dict[str | None, int] = dict(zip(old[named], named.tolist(), strict=True))
    rows = [row_of.get(text, row_of.get(_key(stem(text)), MISSING)) for text in new.distinct]
    partners = new.recoded(np.array(rows, np.intp))
    if groups := _group_names(testing, name):  # a patient may be named on the first row only
        row_of = dict(zip(new.distinct, rows, strict=True))
        rows = [row_of.get(text, MISSING) for text in groups.distinct]
        partners = np.where(new.codes == MISSING, groups.recoded(np.array(rows, np.intp)), partners)
    return partners


def _are_the_same_records(old: list[Values], new: list[Values], partners: Ints, name: str) -> bool:
    """Tell whether rows with the same id agree, as they don't in two files both numbered from 1.

    Two visits of one person need to agree only in one column that varies much, such as age.
    """
    rows = np.flatnonzero(partners != MISSING)
    if len(rows) < max(2, len(partners) / _ROWS_PER_SHARED_ID):
        return False
    compared: list[tuple[Values, Values, float]] = [
        (copies.fingerprints(old), copies.fingerprints(new), 1)
    ]
    if names_people(name):
        compared += [(before, after, _VARIES_MUCH) for before, after in zip(old, new, strict=True)]
    for before, after, most_chance in compared:
        shares = np.unique(before, return_counts=True)[1] / len(before)
        agree = (before[partners[rows]] == after[rows]) & ~is_missing(after[rows].astype(float))
        chance = float(shares @ shares)
        is_beyond_luck = chance <= most_chance and chance ** agree.sum() < _LUCK
        if agree.mean() >= _AGREEING_SHARE and is_beyond_luck:
            return True
    return False


def _equal_rows(old: list[Values], new: list[Values], *, declared: bool) -> Bools:
    """Mark the testing rows that equal a training row, if there are far more than by chance.

    Chance is judged by how often the training rows equal each other. The last column is the class.
    """
    prints, labels = copies.fingerprints(new), new[-1]
    distinct, first, counts = np.unique(
        copies.fingerprints(old), return_index=True, return_counts=True
    )
    places = np.minimum(distinct.searchsorted(prints), len(distinct) - 1)
    is_seen: Bools = distinct[places] == prints
    if (n_seen := np.count_nonzero(is_seen)) < 2:
        return np.zeros_like(is_seen)

    from scipy.special import betainc

    # A binomial tail: the chance that so many of the equal pairs would have a row in each file.
    n_old, n_new = len(old[-1]), int(np.count_nonzero(labels != MISSING))
    n_twins = int(counts[counts > 1].sum())
    across, within = len(np.unique(places[is_seen])), np.count_nonzero(counts > 1)
    chance = betainc(across, within + 1, n_new / (n_new + n_old / 2))
    is_more = n_seen / n_new > _TIMES_WITHIN_TRAINING * n_twins / n_old
    if is_more and chance < _LUCK:
        return is_seen

    # Fewer are enough if they have no neighbours, which rows that are equal by chance do have.
    once = [values[first] for values in old]
    alone = copies.lack_neighbours(once, distinct, places[is_seen])
    sizes = np.bincount(labels[labels != MISSING])
    copied = np.bincount(labels[is_seen][alone], minlength=len(sizes))
    luck = np.minimum(copies.expected_duplicates(once), 1).mean() * sizes
    originals = np.bincount(once[-1][np.unique(places[is_seen][alone])], minlength=len(sizes))

    rows_per_copy = _ROWS_PER_COPY_IN_ARFF if declared else _ROWS_PER_COPY
    least = max(_FEW_COPIES, _FEW_TIMES_CHANCE * luck.sum(), n_new / rows_per_copy)
    is_rare = not n_twins or (is_more and chance < _FEW_LUCK and not declared)
    are_few = is_rare and originals.sum() >= least

    is_much = copied >= np.maximum(_OVERSAMPLED_COPIES, sizes / _OVERSAMPLED_ROWS_PER_COPY)
    is_oversampled = is_much & (originals > _FEW_COPIES + _OVERSAMPLED_TIMES_CHANCE * luck)

    is_found = (are_few or is_oversampled.any()) and 2 * copied.sum() > n_seen
    if is_found and copies.allow_many_combinations(once, n_old):
        return is_seen
    return np.zeros_like(is_seen)
