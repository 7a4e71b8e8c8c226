"""Explanations for the rows of a table."""

import dataclasses
import numbers
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from pyncc2._arrays import Ints, blocks
from pyncc2._errors import DataError, Flag, Message, OptionError
from pyncc2._explain import bootstrap
from pyncc2._explain.account import accounts
from pyncc2._explain.caveats import Scope, Tipping, tippings, warnings_by_row
from pyncc2._explain.explanation import Account, Explanation
from pyncc2._explain.reasons import explain_rows
from pyncc2._explain.wording import Names
from pyncc2._jobs.intake import Learnt, align_whole_table
from pyncc2._jobs.model import Fitted
from pyncc2._jobs.parallel import Progress, in_order, thread_count
from pyncc2._jobs.run import Run
from pyncc2._learners.query import Query
from pyncc2._learners.registry import EVIDENCE, NBC, NCC2
from pyncc2._table.table import TypedTable
from pyncc2._words import plural, show, suggest

_BLOCK_CELLS = 200_000
"""Rows are explained in blocks of about this many cells: rows times features times classes."""
_FEWEST_ROWS, _MOST_ROWS = 25, 500
"""The limits on a block's rows. Each block builds NCC2's tables anew, so tiny ones are slow."""
_THREADS_FROM_CELLS = 20_000
"""With fewer cells in a block, threads only wait for each other, so one is used."""
_ALL_THREADS_COUNTS = 2_000_000
"""Each thread copies the model's counts. This limits their total, and so the memory."""


class Resampling(NamedTuple):
    """How the bootstrap intervals were made."""

    resamples: int
    unit: str
    """``"rows"`` or ``"groups"``."""
    seed: int


class Explained(NamedTuple):
    """The explanations of a run."""

    run: Run
    explanations: list[Explanation]
    notices: tuple[str, ...]
    resampling: Resampling | None
    are_picked: bool
    """Whether the user named the rows."""


def explain(
    learnt: Learnt,
    new: TypedTable,
    *,
    rows: Sequence[int] | None = None,
    ids: Sequence[str] | None = None,
    progress: Progress | None = None,
) -> Explained:
    """Explain every row, or those numbered (from 1) in ``rows`` and those with these ``ids``."""
    training, settings = learnt.training, learnt.fitted.settings
    wanted = _picked(new, rows, ids)
    fitted, run, aligned, notices = align_whole_table("explain", learnt, new)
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
        for batch in bootstrap.resampled_posteriors(fitted, training, query, labels):
            batches.append(batch)
            tell(len(found) + sum(map(len, batches)), steps)
        pairs = zip(found, bootstrap.intervals(np.concatenate(batches)), strict=True)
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

    def __init__(self, fitted: Fitted, run: Run) -> None:
        self._fitted, self._run, self._names = fitted, run, Names(fitted)
        self._learners = fitted.learners()
        self._workings = {
            learner.name: workings
            for learner in self._learners
            if learner.has_own_posteriors and (workings := fitted.workings(learner))
        }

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
        unusual, scope = warnings_by_row(fitted, query, marks, names), Scope.of(run, query)
        tipping: dict[str, list[Tipping]] = {}
        others: dict[str, list[Account]] = {}
        for learner in self._learners:
            name, answer = learner.name, fitted.answer(learner, query)
            if answer.failure:
                raise DataError(answer.failure)
            caveats = unusual if name in (NBC, fitted.settings.leader) else [[] for _ in numbers]
            if learner.has_own_posteriors:
                margins = learner.margins(fitted.model_of(learner), query)
                is_bound = learner.ranges_are_bounds
                tipping[name] = list(tippings(margins, answer, names, scope, is_bound=is_bound))
                pairs = zip(tipping[name], caveats, strict=True)
                caveats = [tip.sentences + said for tip, said in pairs]
            terms = self._workings[name].breakdown(query) if name in self._workings else None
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
