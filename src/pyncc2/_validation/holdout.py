"""Classifying the rows of another table, and scoring the answers where the classes are known."""

import itertools
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from pyncc2._arrays import MISSING, Ints, blocks
from pyncc2._data.table.table import TextColumn, TypedTable
from pyncc2._errors import DataError
from pyncc2._learning.classifiers.answer import Answer, Query
from pyncc2._learning.model import FittedModel
from pyncc2._learning.new_rows import ModelWithSource, NewRowsAligner
from pyncc2._learning.preparation import labelled_rows
from pyncc2._parallel import Progress, in_order, thread_count
from pyncc2._validation.answer_table import AnswerTable, Store, rows_at_once
from pyncc2._validation.descriptive import side_by_side
from pyncc2._validation.result import RunResult
from pyncc2._validation.scorer import Scorer, problem_of
from pyncc2._validation.statistics.scored import Truth
from pyncc2._validation.summing_up import AnswerLog, result_of, with_figures

_MOST_SLOW_ROWS = 1000  # in a part, if a classifier does more than look up counts
_ALL_THREADS_CELLS = 2_000_000  # each thread builds tables of the model's size


class _Part(NamedTuple):
    """Some rows of a table, for one thread."""

    table: TypedTable
    query: Query
    rows: Ints
    rows_before: int
    marks: TextColumn


def classify(
    command: str,
    model: ModelWithSource,
    tables: Iterable[TypedTable],
    store: Store,
    progress: Progress | None = None,
) -> RunResult:
    """Run ``test`` on one table with classes, or ``predict`` on a file's tables, one at a time.

    The answers go to ``store``. ``progress`` is told the rows answered and the rows read so far.
    """
    tables = iter(tables)
    model = model.ready_for(opening := next(tables))
    fitted, aligner = model.fitted, NewRowsAligner(command, model)
    learners, n_classes = fitted.learners(), len(fitted.schema.classes)

    def work(part: _Part) -> tuple[Mapping[str, Answer], AnswerTable]:
        query = part.query.take(part.rows)
        answers = {learner.name: fitted.answer(learner, query) for learner in learners}
        unanswered = Query(query.columns, query.n_rows, query.assumptions, query.unknown)
        places = part.rows[:, None] + part.rows_before + 1
        table = AnswerTable(places, answers, query=unanswered, marks=part.marks)
        return answers, table.for_reports(
            learners, n_classes, query.assumptions, part.table, part.rows
        )

    model_cells = sum(table.size for table in fitted.counted.tables)
    parts = _parts(fitted, model_cells, aligner, itertools.chain([opening], tables))
    first = list(itertools.islice(parts, 2))
    affordable = max(1, _ALL_THREADS_CELLS // (1 + model_cells))
    threads = thread_count(fitted.settings.jobs, affordable) if len(first) > 1 else 1
    log, n_answered = AnswerLog(learners), 0
    for answers, table in in_order(work, itertools.chain(first, parts), threads):
        log.add(answers)
        store.append(table)
        n_answered += table.n_rows
        if progress:
            progress(n_answered, aligner.n_rows)

    run, notices = aligner.summary()
    problem = problem_of(fitted.settings, fitted.schema, fitted.counted.classes)
    training = model.training if isinstance(model.training, TypedTable) else None
    if command == "predict":
        result = result_of(run, log, problem, notices, training)
        return result._replace(tables=store, counts=fitted.counted)

    testing, aligned = aligner.comparison.table, aligner.comparison.aligned
    assert aligned.labels is not None
    known, of_the_rest = _rows_to_score(testing, aligned.labels, aligner.dropped)
    truth = Truth(aligned.labels[known], problem, groups=_groups(testing, known))
    answered, lacking = AnswerTable.joined(list(store)), np.flatnonzero(aligned.labels == MISSING)
    scorer = Scorer(learners, fitted.settings, problem)
    scorer.add_columns(testing, known, truth)
    scorer.add_run(answered.take(known).answers, truth)
    run = run._replace(groups=None if testing.groups is None else truth.sampling.units)
    result = result_of(run, log, problem, notices + of_the_rest, training)
    result = with_figures(result, scorer, answered.take(lacking) if len(lacking) else None)
    cohorts = side_by_side(model.training, aligned, known)
    return result._replace(tables=store, counts=fitted.counted, cohorts=cohorts)


def _parts(
    fitted: FittedModel, model_cells: int, aligner: NewRowsAligner, tables: Iterable[TypedTable]
) -> Iterator[_Part]:
    """Cut the rows up, in a way that doesn't depend on the threads."""
    scores_a_row = len(fitted.schema.classes) * len(fitted.learners())
    for table in tables:
        rows_before, aligned = aligner.n_rows, aligner.add(table)
        assert aligned.marks is not None
        query = fitted.query(aligned.columns, len(table.lines), aligned.unknown)
        size = rows_at_once(table, scores_a_row, model_cells)
        if fitted.others:
            size = min(size, max(_MOST_SLOW_ROWS, model_cells // scores_a_row))
        for part in blocks(query.n_rows, 1, size):
            rows = np.arange(*part.indices(query.n_rows))
            yield _Part(table, query, rows, rows_before, aligned.marks[rows].compact())


def _rows_to_score(testing: TypedTable, labels: Ints, dropped: Ints) -> tuple[Ints, list[str]]:
    """Return the rows that have a class and were not ``dropped``, and any notice of the others."""
    known, notices = labelled_rows(labels, testing, " of the indicators")
    if not len(known):
        raise DataError(
            f"{testing.origin.path}: no row has a class, so there is nothing to test. Use "
            '"pyncc2 predict" for rows of unknown class.'
        )
    known = np.setdiff1d(known, dropped, assume_unique=True)
    if not len(known):
        raise DataError(
            f"{testing.origin.path}: training has had every row, so none is left to test."
        )
    return known, notices


def _groups(testing: TypedTable, rows: Ints) -> Ints | None:
    """Return the groups of some rows. A row without a group is one of its own."""
    if testing.groups is None:
        return None
    return np.where(testing.groups.missing[rows], -1 - rows, testing.groups.values[rows])
