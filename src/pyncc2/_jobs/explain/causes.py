"""Why answers are sets. A cause counts only if the answer, computed without it, is smaller."""

import itertools
from collections.abc import Iterator

import numpy as np

from pyncc2._arrays import Bools, Ints, blocks
from pyncc2._induction.credal import NonMar
from pyncc2._jobs.explain.case import Case
from pyncc2._jobs.explain.findings import Cause, Measurement

_MORE_DATA = (2, 5, 10, 100, 1000)
_ENDLESS_DATA = 10**6


def find_causes(case: Case, sets: Bools) -> list[list[Cause]]:
    """Return each row's causes. If none settles a row alone, they are also tried together."""
    causes: list[list[Cause]] = [[] for _ in sets]
    # A class without training rows dominates none, so without it the rest of a set stands.
    seen = case.fitted.counted.classes > 0
    for row in np.flatnonzero((sets & ~seen).any(axis=1)).tolist():
        empty, rest = case.labels(sets[row] & ~seen), case.labels(sets[row] & seen)
        causes[row].append(Cause("empty_class", empty, rest))
    sets = sets & seen

    zeros = _zero_counts(case, sets)
    for row, cause in itertools.chain(
        _gaps(case, sets), _zeros(case, sets, zeros), _data(case, sets)
    ):
        causes[row].append(cause)

    none = np.zeros_like(case.non_mar.training)
    ideal = _scaled(case, _ENDLESS_DATA)._replace(non_mar=NonMar(none, none), skipped=zeros)
    for row, members in _smaller(ideal, sets):
        if members.sum() < min((len(cause.answer) for cause in causes[row]), default=np.inf):
            causes[row].append(Cause("combination", (), case.labels(members)))
    return causes


def find_measurements(case: Case) -> list[list[Measurement]]:
    """Return each row's missing features of which some value gives one class, likeliest first."""
    found: list[list[Measurement]] = [[] for _ in range(case.codes.shape[1])]
    for j, gaps in enumerate(case.gaps()):
        size, lacking = int(case.counts.sizes[0, j]), np.flatnonzero(gaps)
        for part in blocks(len(lacking), size * len(case.codes), 1 << 22):
            rows = lacking[part]
            trial = case.take(np.repeat(rows, size))
            trial.codes[j] = np.tile(np.arange(size), len(rows))
            for row, sets in zip(rows, trial.sets().reshape(len(rows), size, -1), strict=True):
                if (sets.sum(axis=1) == 1).any():
                    answers = {case.value(j, v): case.labels(own) for v, own in enumerate(sets)}
                    found[row].append(Measurement(case.fitted.schema.names[j], answers))
    for measurements in found:
        measurements.sort(key=lambda m: np.mean([len(own) > 1 for own in m.answers.values()]))
    return found


def _smaller(changed: Case, sets: Bools, rows: Ints | None = None) -> Iterator[tuple[int, Bools]]:
    """Yield the rows whose set the change makes smaller, with their new sets."""
    rows = np.arange(len(sets)) if rows is None else rows
    if len(rows):
        new = changed.take(rows).sets() & (changed.fitted.counted.classes > 0)
        for place in np.flatnonzero(new.sum(axis=1) < sets[rows].sum(axis=1)):
            yield int(rows[place]), new[place]


def _gaps(case: Case, sets: Bools) -> Iterator[tuple[int, Cause]]:
    names, (training, testing) = case.fitted.schema.names, case.non_mar
    open_gaps = case.gaps() & testing[:, None]
    as_mar = case._replace(non_mar=NonMar(training, np.zeros_like(testing)))
    for row, members in _smaller(as_mar, sets, np.flatnonzero(open_gaps.any(axis=0))):
        features = tuple(itertools.compress(names, open_gaps[:, row]))
        yield row, Cause("instance_gaps", features, case.labels(members))

    hidden = training & np.array([table[0].any() for table in case.fitted.counted.tables], bool)
    involved = (hidden & case.counts.used[0])[:, None] & (open_gaps | ~case.gaps())
    as_mar = case._replace(non_mar=NonMar(np.zeros_like(training), testing))
    for row, members in _smaller(as_mar, sets, np.flatnonzero(involved.any(axis=0))):
        features = tuple(itertools.compress(names, involved[:, row]))
        yield row, Cause("training_gaps", features, case.labels(members))


def _zero_counts(case: Case, sets: Bools) -> Bools:
    """Mark, features by rows, the observed values that some class of the set never had."""
    model, rows = case.ask()
    zeros = np.zeros(case.codes.shape, bool)
    for j, slots in enumerate(rows.slots):
        zeros[j] = ((model.p[0, slots] == 0) & sets).any(axis=1) & model.enters[0, slots]
    return zeros & ~case.gaps()


def _zeros(case: Case, sets: Bools, zeros: Bools) -> Iterator[tuple[int, Cause]]:
    """Leave out each feature with a zero count, and then all of them together."""

    def detail(j: int, row: int) -> str:
        code = case.codes[j, row]
        lacking = case.labels(sets[row] & (case.fitted.counted.tables[j][code + 1] == 0))
        name = case.fitted.schema.names[j]
        return f"no training row of {' or '.join(lacking)} has {name} {_is(case, j, code)}"

    smallest = sets.sum(axis=1)
    best: dict[int, Cause] = {}
    features = np.arange(len(zeros))
    trials = [zeros & (features == j)[:, None] for j in np.flatnonzero(zeros.any(axis=1))]
    for skipped in [*trials, zeros]:
        rows = np.flatnonzero(skipped.any(axis=0))
        for row, members in _smaller(case._replace(skipped=skipped), sets, rows):
            if members.sum() < smallest[row]:
                smallest[row] = members.sum()
                details = tuple(detail(int(j), row) for j in np.flatnonzero(skipped[:, row]))
                best[row] = Cause("zero_count", details, case.labels(members))
    yield from best.items()


def _is(case: Case, feature: int, code: int) -> str:
    nominal = case.fitted.schema.features[feature].labels is not None
    return "= " * nominal + case.value(feature, code)


def _data(case: Case, sets: Bools) -> Iterator[tuple[int, Cause]]:
    """Multiply the training rows, keeping their proportions."""
    best: dict[int, Cause] = {}
    sets = sets.copy()
    for factor in _MORE_DATA:
        rows = np.flatnonzero(sets.sum(axis=1) > 1)
        for row, members in list(_smaller(_scaled(case, factor), sets, rows)):
            sets[row] = members
            best[row] = Cause("little_data", (f"{factor:,} times",), case.labels(members))
    yield from best.items()


def _scaled(case: Case, factor: int) -> Case:
    counts = case.counts
    return case._replace(
        counts=counts._replace(classes=counts.classes * factor, cells=counts.cells * factor)
    )
