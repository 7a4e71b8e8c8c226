"""Classifying the rows of another table, and scoring the answers where the classes are known."""

import itertools
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from pyncc2._arrays import Ints, blocks
from pyncc2._errors import DataError
from pyncc2._jobs.answers import Answers, Panel
from pyncc2._jobs.classified import AnsweredRows, Classified, Store, given, rows_at_once
from pyncc2._jobs.cohorts import side_by_side
from pyncc2._jobs.intake import Intake, Learnt
from pyncc2._jobs.model import Fitted
from pyncc2._jobs.outcome import Outcome, predictions_of
from pyncc2._jobs.parallel import Progress, in_order, thread_count
from pyncc2._jobs.preparation import labelled_rows
from pyncc2._learners.answer import Answer
from pyncc2._learners.query import Query
from pyncc2._table.table import TypedTable
from pyncc2._table.texts import Texts

_MOST_SLOW_ROWS = 1000  # in a block, if a classifier does more than look up counts
_ALL_THREADS_CELLS = 2_000_000  # each thread builds tables of the model's size


class _Part(NamedTuple):
    """Some rows of a table, for one thread."""

    table: TypedTable
    query: Query
    rows: Ints
    rows_before: int
    marks: Texts


def classify(
    command: str,
    learnt: Learnt,
    tables: Iterable[TypedTable],
    store: Store,
    progress: Progress | None = None,
) -> Outcome:
    """Run ``test`` on one table with classes, or ``predict`` on a file's tables, one at a time.

    The answers go to ``store``. ``progress`` is told the rows answered and the rows read so far.
    """
    tables = iter(tables)
    learnt = learnt.ready_for(opening := next(tables))
    fitted, intake = learnt.fitted, Intake(command, learnt)
    panel = Panel(fitted.learners(), fitted.settings, fitted.schema, fitted.counted.classes)

    def work(part: _Part) -> tuple[AnsweredRows, Answers]:
        query, classes = part.query.take(part.rows), fitted.schema.classes
        answers = {learner.name: fitted.answer(learner, query) for learner in panel.learners}
        predictions = {
            learner.name: predictions_of(learner, answers[learner.name], classes, query.assumptions)
            for learner in panel.learners
        }
        places = part.rows[:, None] + part.rows_before + 1
        unanswered = Query(query.columns, query.n_rows, query.assumptions, query.unknown)
        cells, ids = given(part.table, part.rows)
        return AnsweredRows(places, predictions, cells, ids, unanswered, marks=part.marks), answers

    model_cells = sum(table.size for table in fitted.counted.tables)
    parts = _parts(fitted, model_cells, intake, itertools.chain([opening], tables))
    first = list(itertools.islice(parts, 2))
    affordable = max(1, _ALL_THREADS_CELLS // (1 + model_cells))
    threads = thread_count(fitted.settings.jobs, affordable) if len(first) > 1 else 1
    to_score = []
    for block, answers in in_order(work, itertools.chain(first, parts), threads):
        store.append(block)
        panel.tally.merge(panel.observed(answers))
        if command == "test":
            to_score.append(answers)
        if progress:
            progress(int(block.places[-1, 0]), intake.n_rows)

    run, notices = intake.summary()
    cohorts = []
    if to_score:
        answers = {name: Answer.joined([part[name] for part in to_score]) for name in to_score[0]}
        scored, n_groups, cautions = _score(panel, answers, intake)
        cohorts = side_by_side(learnt.training, intake.arrivals.aligned, scored)
        run, notices = run._replace(groups=n_groups), notices + cautions
    id_name = intake.arrivals.table.origin.options.id
    classified = Classified(store, intake.n_rows, id_name, fitted.counted)
    training = learnt.training if isinstance(learnt.training, TypedTable) else None
    return panel.outcome(run, notices, training)._replace(classified=classified, cohorts=cohorts)


def _parts(
    fitted: Fitted, model_cells: int, intake: Intake, tables: Iterable[TypedTable]
) -> Iterator[_Part]:
    """Cut the rows up, in a way that doesn't depend on the threads."""
    scores_a_row = len(fitted.schema.classes) * len(fitted.learners())
    for table in tables:
        rows_before, aligned = intake.n_rows, intake.add(table)
        assert aligned.marks is not None
        query = fitted.query(aligned.columns, len(table.lines), aligned.unknown)
        size = rows_at_once(table, scores_a_row, model_cells)
        if fitted.others:
            size = min(size, max(_MOST_SLOW_ROWS, model_cells // scores_a_row))
        for part in blocks(query.n_rows, 1, size):
            rows = np.arange(*part.indices(query.n_rows))
            yield _Part(table, query, rows, rows_before, aligned.marks[rows].compact())


def _score(panel: Panel, answers: Answers, intake: Intake) -> tuple[Ints, int | None, list[str]]:
    """Tally the answers for the rows that have a class. Return them, their groups and notices."""
    testing, labels = intake.arrivals.table, intake.arrivals.aligned.labels
    assert labels is not None
    known, notices = labelled_rows(labels, testing, " of the indicators")
    if not len(known):
        raise DataError(
            f"{testing.origin.path}: no row has a class, so there is nothing to test. Use "
            '"pyncc2 predict" for rows of unknown class.'
        )
    known = np.setdiff1d(known, intake.dropped, assume_unique=True)
    if not len(known):
        raise DataError(
            f"{testing.origin.path}: training has had every row, so none is left to test."
        )
    groups = None
    if testing.groups is not None:  # a row without a group is one of its own
        groups = np.where(
            testing.groups.missing, -1 - np.arange(len(labels)), testing.groups.values
        )
        groups = np.unique(groups[known], return_inverse=True)[1]
    panel.add_test(answers, testing, labels, known, groups)
    return known, None if groups is None else int(groups.max()) + 1, notices
