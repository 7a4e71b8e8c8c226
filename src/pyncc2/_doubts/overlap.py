"""The rule on testing rows that training has had, as rows or by their group."""

import itertools

import numpy as np

from pyncc2._arrays import MISSING, Bools, Ints, Values, is_missing
from pyncc2._doubts import copies
from pyncc2._doubts.hidden_groups import stem
from pyncc2._doubts.inquiry import Inquiry
from pyncc2._doubts.names import names_people
from pyncc2._doubts.new_rows import Arrivals
from pyncc2._errors import Flag
from pyncc2._table.gaps import USUAL
from pyncc2._table.labels import Matcher, label_key, parse_number
from pyncc2._table.raw import RawColumn
from pyncc2._table.table import TypedTable
from pyncc2._table.texts import Texts
from pyncc2._words import plural, show

_LUCK = 1e-5


def seen_in_training(inquiry: Inquiry, arrivals: Arrivals) -> None:
    """Testing rows that are training rows, or belong to training groups, are a question.

    The training file itself runs, and is headed as such. A saved model holds no rows to compare.
    """
    training, testing, source = arrivals.training, arrivals.table, arrivals.schema.origin
    labels, group = arrivals.aligned.labels, source.options.group
    if not arrivals.is_scored or labels is None:
        return
    if arrivals.is_training:
        inquiry.tell(
            f"{inquiry.path}: these are the rows that the model learnt from, so the figures say "
            'nothing of new rows. For that, use "pyncc2 cv".'
        )
        return
    if group and _names(testing, group) is None:
        inquiry.tell(
            f"{inquiry.path}: there is no column {show(group)}, so the rows are taken to be "
            "independent, of each other and of the training rows."
        )
    if training is None:
        (inquiry.tell if group else inquiry.note)(
            f"{source.path} holds no rows, so the testing rows were not checked for overlap."
        )
        return

    is_read = [name not in arrivals.unread for name in arrivals.schema.names]
    old = [*(c.values for c in itertools.compress(training.features, is_read)), training.labels]
    new = [*itertools.compress(arrivals.aligned.columns, is_read), labels]
    key = group or source.options.id
    partners = _partners(training, testing, key)
    by_key = (partners != MISSING) & (labels != MISSING)
    if not group and not _are_the_same_records(old, new, partners, key or ""):
        by_key[:] = False
    learnt = [values[training.labels != MISSING] for values in old]
    arrivals.seen = np.flatnonzero(by_key | _equal_rows(learnt, new, declared=inquiry.declared))
    if not (count := len(arrivals.seen)):
        return

    n_rows = plural(int(np.count_nonzero(labels != MISSING)), "testing row")
    what = f"share their {show(key or '')} with a row of" if by_key.any() else "are also in"
    seen = (
        f"{testing.place(arrivals.seen[0])}: {count:,} of the {n_rows} {what} {source.path}, which "
        "flatters the figures."
    )
    if inquiry.options.overlap == "drop":
        inquiry.tell(
            f"{inquiry.path}: the figures omit {plural(count, 'row')} that training has had."
        )
    elif inquiry.options.overlap == "keep":
        inquiry.note(seen)
    else:
        drop = Flag("--overlap", "drop"), "to score only the others"
        keep = Flag("--overlap", "keep"), "if they are really other cases"
        is_much = copies.surely_flatter(labels[arrivals.seen], labels[labels != MISSING])
        inquiry.ask(None, seen, drop, keep, flatters=is_much)


def _key(text: str) -> str | None:
    """Return what tells an identifier. A spreadsheet turns 007 into 7, so those are one."""
    if (text := text.strip()) in USUAL:
        return None
    return text if parse_number(text) is None else label_key(text).lstrip("0") or "0"


def _names(table: TypedTable, name: str) -> Texts | None:
    """Return a column of identifiers."""
    if (place := Matcher(list(table.spare)).find(name)) is None:
        return None
    cells = list(table.spare.values())[place]
    texts = cells if isinstance(cells, Texts) else RawColumn.of_numbers(name, cells).spelled()
    return texts.map(_key)


def _group_names(table: TypedTable, name: str) -> Texts | None:
    """Return each row's own group, which may be the stem of its cell, or a cell from above."""
    groups = table.unmerged_groups or table.groups
    if groups is None or groups.attribute.name != name:
        return None
    return Texts(list(groups.attribute.labels or ()), groups.values).map(_key)


def _partners(training: TypedTable, testing: TypedTable, name: str | None) -> Ints:
    """Return, for each testing row, a learnt row with the same identifier, or ``MISSING``."""
    old, new = (_names(table, name) if name else None for table in (training, testing))
    if name is None or old is None or new is None:
        return np.full(len(testing.lines), MISSING)
    old = _group_names(training, name) or old
    learnt = np.flatnonzero((training.labels != MISSING) & (old.codes != MISSING))
    row_of: dict[str | None, int] = dict(zip(old[learnt], learnt.tolist(), strict=True))
    rows = [row_of.get(text, row_of.get(_key(stem(text)), MISSING)) for text in new.distinct]
    partners = new.recoded(np.array(rows, np.intp))
    if groups := _group_names(testing, name):  # a patient may be named on the first row only
        row_of = dict(zip(new.distinct, rows, strict=True))
        rows = [row_of.get(text, MISSING) for text in groups.distinct]
        partners = np.where(new.codes == MISSING, groups.recoded(np.array(rows, np.intp)), partners)
    return partners


def _are_the_same_records(old: list[Values], new: list[Values], partners: Ints, name: str) -> bool:
    """Tell shared ids from two files that are both numbered from 1: the rows agree.

    Two visits of one person need agree only in something that varies much, as age does.
    """
    rows = np.flatnonzero(partners != MISSING)
    compared: list[tuple[Values, Values, float]] = [
        (copies.fingerprints(old), copies.fingerprints(new), 1)
    ]
    if names_people(name):
        compared += [(before, after, 0.1) for before, after in zip(old, new, strict=True)]
    for before, after, most_chance in compared if len(rows) >= max(2, len(partners) / 50) else ():
        shares = np.unique(before, return_counts=True)[1] / len(before)
        agree = (before[partners[rows]] == after[rows]) & ~is_missing(after[rows].astype(float))
        chance = float(shares @ shares)
        if agree.mean() >= 0.9 and chance <= most_chance and chance ** agree.sum() < _LUCK:
            return True
    return False


def _equal_rows(old: list[Values], new: list[Values], *, declared: bool) -> Bools:
    """Mark the testing rows that equal a training row, if there are far more than by chance.

    Chance is told by how often the training rows equal each other. The last column is the class.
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

    # Of the rows that occur twice, so many would lie across the files with this chance.
    n_old, n_new = len(old[-1]), int(np.count_nonzero(labels != MISSING))
    n_twins = int(counts[counts > 1].sum())
    across, within = len(np.unique(places[is_seen])), np.count_nonzero(counts > 1)
    chance = betainc(across, within + 1, n_new / (n_new + n_old / 2))
    is_more = n_seen / n_new > 2 * n_twins / n_old
    if is_more and chance < _LUCK:
        return is_seen

    # Fewer will do if they stand alone, as rows that are equal by chance seldom do.
    once = [values[first] for values in old]
    alone = copies.stand_alone(once, distinct, places[is_seen])
    sizes = np.bincount(labels[labels != MISSING])
    copied = np.bincount(labels[is_seen][alone], minlength=len(sizes))
    luck = np.minimum(copies.twins_by_luck(once), 1).mean() * sizes
    least = max(3, 10 * luck.sum(), n_new / (20 if declared else 50))
    is_rare = not n_twins or (is_more and chance < 0.01 and not declared)
    originals = np.bincount(once[-1][np.unique(places[is_seen][alone])], minlength=len(sizes))
    are_few = is_rare and originals.sum() >= least
    # Rows that were copied before the split have twins in training too.
    are_many = ((copied >= np.maximum(5, sizes / 3)) & (originals > 3 + 5 * luck)).any()
    is_found = (are_few or are_many) and 2 * copied.sum() > n_seen
    if is_found and copies.have_room_to_differ(once, n_old):
        return is_seen
    return np.zeros_like(is_seen)
