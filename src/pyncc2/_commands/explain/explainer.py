"""Explaining the rows of a table, with bootstrap intervals for naive Bayes.

The interval for naive Bayes's posterior is a percentile bootstrap (Efron 1979). Each resample draws
rows, or whole groups, with replacement, and learns its own cuts and counts for the features that
the model uses.
"""

import dataclasses
import itertools
import numbers
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from pyncc2._arrays import Floats, Ints, Sample, blocks
from pyncc2._commands.explain.account import (
    TippingPoint,
    accounts,
    find_tipping_points,
    unweighed_by_row,
    warnings_by_row,
)
from pyncc2._commands.explain.explanation import Account, Explanation
from pyncc2._commands.explain.reasons import explain_rows
from pyncc2._commands.explain.wording import Names
from pyncc2._data.table.table import TypedTable
from pyncc2._errors import DataError, Flag, Message, OptionError
from pyncc2._learning.batched import bayes_tables
from pyncc2._learning.batched.fold_counter import FoldCounter
from pyncc2._learning.batched.folds import FoldSplitter, Splits
from pyncc2._learning.classifiers.answer import Query
from pyncc2._learning.classifiers.registry import EVIDENCE, NBC, NCC2
from pyncc2._learning.maths.decision import posteriors
from pyncc2._learning.model import FittedModel
from pyncc2._learning.new_rows import ModelWithSource, NewRowsAligner
from pyncc2._learning.preparation import training_groups, training_sample
from pyncc2._learning.run_info import RunInfo
from pyncc2._parallel import Progress, in_order, thread_count
from pyncc2._words import plural, show, suggest

_BLOCK_CELLS = 200_000
"""Rows are explained in blocks of about this many cells: rows times features times classes."""
_FEWEST_ROWS, _MOST_ROWS = 25, 500
"""The limits on a block's rows. Each block builds NCC2's tables anew, so tiny ones are slow."""
_THREADS_FROM_CELLS = 20_000
"""With fewer cells in a block, threads only wait for each other, so one is used."""
_ALL_THREADS_COUNTS = 2_000_000
"""Each thread copies the model's counts. This limits their total, and so the memory."""

_TAIL = 0.025  # the share of the resamples that lies beyond each end of a 95% interval
# These limit the memory: the cells of the resamples in one batch, and in all the threads together.
_BATCH_CELLS = 4_000_000
_ALL_THREADS_CELLS = 50_000_000


class Resampling(NamedTuple):
    """How the bootstrap intervals were made."""

    resamples: int
    unit: str
    """``"rows"`` or ``"groups"``."""
    seed: int


class Explained(NamedTuple):
    """The explanations of a run."""

    run: RunInfo
    explanations: list[Explanation]
    notices: tuple[str, ...]
    resampling: Resampling | None
    are_picked: bool
    """Whether the user named the rows."""


def explain(
    source: ModelWithSource,
    new: TypedTable,
    *,
    rows: Sequence[int] | None = None,
    ids: Sequence[str] | None = None,
    progress: Progress | None = None,
) -> Explained:
    """Explain every row, or those numbered (from 1) in ``rows`` and those with these ``ids``."""
    training, settings = source.training, source.fitted.settings
    wanted = _picked(new, rows, ids)
    source = source.ready_for(new)
    fitted, aligner = source.fitted, NewRowsAligner("explain", source)
    aligned = aligner.add(new)
    run, notices = aligner.summary()
    query = fitted.query(aligned.columns, len(new.lines), aligned.unknown).take(wanted)
    resamples = settings.resamples if isinstance(training, TypedTable) and len(wanted) else 0
    assert aligned.marks is not None
    marks = [tuple(aligned.marks[row].splitlines()) for row in wanted.tolist()]
    tell, steps = progress or (lambda done, steps: None), len(wanted) + resamples
    found: list[Explanation] = []
    for block in _Explainer(fitted, run).in_blocks(query, wanted + 1, marks):
        found += block
        tell(len(found), steps)
    if new.ids is not None:
        found = [dataclasses.replace(row, id=new.ids[row.row - 1]) for row in found]

    resampling = None
    if resamples and isinstance(training, TypedTable):
        labels = np.array([fitted.schema.classes.index(row.nbc) for row in found])
        batches = []
        for batch in _resampled_posteriors(fitted, training, query, labels):
            batches.append(batch)
            tell(len(found) + sum(map(len, batches)), steps)
        pairs = zip(found, _intervals(np.concatenate(batches)), strict=True)
        found = [dataclasses.replace(row, bootstrap=interval) for row, interval in pairs]
        unit = "rows" if training.groups is None else "groups"
        resampling = Resampling(resamples, unit, settings.seed)
    notices += [learner.note for learner in fitted.learners() if learner.ignores_doubts(settings)]
    return Explained(run, found, tuple(notices), resampling, are_picked=bool(rows or ids))


def _picked(new: TypedTable, rows: Sequence[int] | None, ids: Sequence[str] | None) -> Ints:
    """Return the places of the rows to explain."""
    path, n_rows = new.origin.path, len(new.lines)
    if rows is None and ids is None:
        return np.arange(n_rows)
    places = []
    for row in rows or ():
        if not isinstance(row, numbers.Integral) or not 1 <= row <= n_rows:
            remedy: Message = ("Give ", Flag("--row"), f" a number from 1 to {n_rows}")
            if new.ids is not None:
                remedy += (", or give ", Flag("--row-id"), " the identifier")
            cause = f"{path}: there is no row {row}; it has {plural(n_rows, 'row')}. "
            raise DataError(cause, *remedy, ".")
        places.append(row - 1)
    if ids and new.ids is None:
        cause = f" needs the column of identifiers in {path}. Name it with "
        raise OptionError(Flag("--row-id"), cause, Flag("--id"), ".")
    places_of: dict[str, list[int]] = {}
    for place, text in enumerate(new.ids if ids and new.ids is not None else ()):
        places_of.setdefault(text.strip(), []).append(place)
    for text in map(str.strip, ids or ()):
        if text not in places_of:
            raise DataError(f"{path}: no row has the id {show(text)}. {suggest(text, places_of)}")
        places += places_of[text]
    return np.array(places, np.intp)


class _Explainer:
    """Explains rows by one model. It holds what all the blocks of rows have in common."""

    def __init__(self, fitted: FittedModel, run: RunInfo) -> None:
        self._fitted, self._run, self._names = fitted, run, Names(fitted)
        self._learners = fitted.learners()
        self._additive_models = {each.name: fitted.additive_model(each) for each in self._learners}

    def in_blocks(
        self, query: Query, numbers: Ints, marks: list[tuple[str, ...]]
    ) -> Iterator[list[Explanation]]:
        """Explain a query's rows. The blocks don't depend on the number of threads."""

        def work(part: slice) -> list[Explanation]:
            block = query.take(np.arange(part.start, part.stop))
            return list(self._explain_block(block, numbers[part].tolist(), marks[part]))

        fitted, names = self._fitted, self._names
        cells = max(1, len(names.features) * len(names.classes))
        size = min(max(_BLOCK_CELLS // cells, _FEWEST_ROWS), _MOST_ROWS)
        threads = 1
        if size * cells >= _THREADS_FROM_CELLS:
            n_counts = sum(table.size for table in fitted.counted.tables)
            threads = thread_count(fitted.settings.jobs, max(1, _ALL_THREADS_COUNTS // n_counts))
        return in_order(work, blocks(query.n_rows, 1, size), threads)

    def _explain_block(
        self, query: Query, numbers: list[int], marks: list[tuple[str, ...]]
    ) -> Iterator[Explanation]:
        """Explain every classifier's answer for one block of rows."""
        fitted, run, names = self._fitted, self._run, self._names
        unusual = warnings_by_row(fitted, query, marks, names)
        unweighed = unweighed_by_row(run, query)
        tipping: dict[str, list[TippingPoint]] = {}
        others: dict[str, list[Account]] = {}
        for learner in self._learners:
            name, answer = learner.name, fitted.answer(learner, query)
            if answer.failure:
                raise DataError(answer.failure)
            caveats = unusual if name in (NBC, fitted.settings.leader) else [[] for _ in numbers]
            if learner.has_own_posteriors:
                margins = learner.margins(fitted.model_of(learner), query)
                is_bound = learner.ranges_are_bounds
                tipping[name] = list(
                    find_tipping_points(margins, answer, names, run, unweighed, is_bound=is_bound)
                )
                pairs = zip(tipping[name], caveats, strict=True)
                caveats = [tip.sentences + said for tip, said in pairs]
            additive_model = self._additive_models[name]
            terms = additive_model.breakdown(query) if additive_model else None
            # NBC and NCC2 are explained together, in the main fields of an ``Explanation``.
            if name == NBC:
                assert terms is not None
                found = [*explain_rows(fitted, query, terms, numbers, names=names, caveats=caveats)]
            elif name != NCC2:
                others[name] = list(
                    accounts(fitted, learner, query, terms, names=names, run=run, caveats=caveats)
                )

        for i, row in enumerate(found):
            tips = {name: by_row[i] for name, by_row in tipping.items()}
            yield dataclasses.replace(
                row,
                account=others[EVIDENCE][i] if EVIDENCE in others else None,
                accounts={name: by_row[i] for name, by_row in others.items()},
                marks=marks[i],
                tipping_point={name: tip.point for name, tip in tips.items()},
                tipping_feature={name: tip.feature for name, tip in tips.items()},
                ranges={name: tip.span for name, tip in tips.items() if tip.span},
            )


def _resampled_posteriors(
    fitted: FittedModel, table: TypedTable, query: Query, labels: Ints
) -> Iterator[Floats]:
    """Yield batches, resamples by rows, of each row's posterior for its class in ``labels``."""
    training, counts = training_sample(table)[0], fitted.counted.counts()
    splitter = FoldSplitter(training.labels, fitted.settings.seed, training_groups(table))
    features = np.flatnonzero(counts.used[0]).tolist()
    # The new rows join the sample, so as to fall in each resample's bins, but are never drawn.
    new = len(training.labels) + np.arange(query.n_rows)
    sample = Sample(
        tuple(np.concatenate([training.columns[j], query.columns[j]]) for j in features),
        tuple(training.sizes[j] for j in features),
        np.concatenate([training.labels, np.zeros(query.n_rows, training.labels.dtype)]),
        training.n_classes,
    )
    gap_valued = fitted.counted.is_gap_valued[features]
    counter = FoldCounter(sample, gap_valued)

    def work(draws: list[Ints]) -> Floats:
        n = len(draws)
        _, counts, rows = counter.induce(Splits.learning_from(draws, [new] * n))
        slots = rows.slots.reshape(len(features), n, query.n_rows)
        for place in np.flatnonzero(gap_valued):  # an unknown label is a gap, not the gap's value
            slots[place, :, query.unknown.get(features[place], [])] -= 1
        scores = bayes_tables.log_scores(counts, rows, query.assumptions.costs(counts.classes))
        return posteriors(scores).reshape(n, query.n_rows, -1)[:, np.arange(query.n_rows), labels]

    cells = len(sample.labels) * (len(features) + sample.n_classes) + counts.cells.size
    draws, size = splitter.resamples(fitted.settings.resamples), max(1, _BATCH_CELLS // cells)
    threads = thread_count(fitted.settings.jobs, max(1, _ALL_THREADS_CELLS // cells))
    return in_order(work, iter(lambda: [*itertools.islice(draws, size)], []), threads)


def _intervals(chances: Floats) -> list[tuple[float, float]]:
    """Return each row's middle 95% of the resamples."""
    ordered = np.sort(chances, axis=0)
    outside = int(len(ordered) * _TAIL)
    return list(zip(ordered[outside].tolist(), ordered[-1 - outside].tolist(), strict=True))
