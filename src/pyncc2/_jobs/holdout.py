"""Classifying the rows of another table, and scoring the answers where the classes are known."""

import itertools
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from pyncc2._arrays import Ints, blocks
from pyncc2._errors import DataError
from pyncc2._evaluation.pooled import Truth
from pyncc2._jobs.answers import Answers, Panel
from pyncc2._jobs.bounds import Bounds
from pyncc2._jobs.classified import Block, Classified, Store, given, rows_at_once
from pyncc2._jobs.digest import digest_of
from pyncc2._jobs.drift import Drift
from pyncc2._jobs.groups import testing_groups
from pyncc2._jobs.model import Fitted, model_from
from pyncc2._jobs.parallel import Progress, in_order, thread_count
from pyncc2._jobs.results import Outcome, predictions_of
from pyncc2._jobs.run import NewRows, Run
from pyncc2._jobs.study import labelled_rows, training_sample
from pyncc2._learners.answer import Answer
from pyncc2._learners.query import Query
from pyncc2._models.sample import Sample
from pyncc2._options.reading import ReadOptions
from pyncc2._options.settings import Settings
from pyncc2._table.align import Aligned, align
from pyncc2._table.labels import Matcher
from pyncc2._table.roles import Request
from pyncc2._table.table import Table

_MOST_SLOW_ROWS = 1000  # in a block, if a classifier does more than look up counts
_ALL_THREADS_CELLS = 2_000_000  # each thread builds tables of the model's size


class Learnt(NamedTuple):
    """A model that is ready for new rows, and where it came from."""

    training: Table | Fitted
    fitted: Fitted
    notices: list[str]

    def request(self, options: ReadOptions, *, with_class: bool) -> Request:
        """Say how new rows are read. They may lack the features that no classifier uses."""
        optional = frozenset(self.fitted.unused())
        return Request(options, self.fitted.schema, with_class, optional=optional)


def learn(training: Table | Fitted, settings: Settings) -> Learnt:
    """Learn from a table, or take a stored model."""
    return Learnt(training, *model_from(training, settings))


class Intake:
    """Puts new rows in a model's terms, table after table, and keeps what is to be said of all."""

    table: Table
    """The latest."""

    def __init__(self, command: str, learnt: Learnt) -> None:
        self._command, self._learnt, fitted = command, learnt, learnt.fitted
        self._unused = frozenset(fitted.unused())
        self._unread: set[str] = set()
        self._drift = Drift(fitted.schema, fitted.counted, fitted.profiles)
        self.aligned: Aligned | None = None
        self.n_rows = 0

    def add(self, table: Table) -> Aligned:
        """Take the next rows."""
        self.aligned = align(
            table,
            self._learnt.fitted.schema,
            with_class=self._command == "test",
            optional=self._unused,
            earlier=self.aligned,
        )
        self._drift.add(self.aligned.columns, self.aligned.unknown)
        read = Matcher([column.attribute.name for column in table.features])
        self._unread |= {name for name in self._unused if read.find(name) is None}
        self.table, self.n_rows = table, self.n_rows + len(table.lines)
        return self.aligned

    def summary(self) -> tuple[Run, list[str]]:
        """Say what was run, and what the user should know of the rows."""
        assert self.aligned is not None
        (training, fitted, notices), path = self._learnt, self.table.origin.path
        run = fitted.run(self._command, stored=isinstance(training, Fitted))
        notices = [*notices, *self.table.notices, *self.aligned.notices]
        notices += self._drift.notices(path, self._unused, self._unread)
        return run._replace(testing=NewRows(path, self.n_rows)), notices


def begin(command: str, learnt: Learnt, new: Table) -> tuple[Fitted, Run, Aligned, list[str]]:
    """Put one whole table in a model's terms."""
    intake = Intake(command, learnt)
    aligned = intake.add(new)
    run, notices = intake.summary()
    return learnt.fitted, run, aligned, notices


class _Part(NamedTuple):
    """Some rows of a table, for one thread."""

    table: Table
    query: Query
    rows: Ints
    rows_before: int


def classify(
    command: str,
    learnt: Learnt,
    tables: Iterable[Table],
    store: Store,
    progress: Progress | None = None,
) -> Outcome:
    """Run ``test`` on one table with classes, or ``predict`` on a file's tables, one at a time.

    The answers go to ``store``. ``progress`` is told the rows answered and the rows read so far.
    """
    fitted, intake = learnt.fitted, Intake(command, learnt)
    panel = Panel(fitted.learners(), fitted.settings, fitted.schema, fitted.counted.classes)

    def work(part: _Part) -> tuple[Block, Answers]:
        query, classes = part.query.take(part.rows), fitted.schema.classes
        answers = {own.name: fitted.answer(own, query) for own in panel.learners}
        predictions = {
            own.name: predictions_of(own, answers[own.name], classes, query.assumptions)
            for own in panel.learners
        }
        places = part.rows[:, None] + part.rows_before + 1
        unanswered = Query(query.columns, query.n_rows, query.assumptions, query.unknown)
        return Block(places, predictions, *given(part.table, part.rows), unanswered), answers

    model_cells = sum(table.size for table in fitted.counted.tables)
    parts = _parts(fitted, model_cells, intake, tables)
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
    if to_score:
        answers = {name: Answer.joined([own[name] for own in to_score]) for name in to_score[0]}
        n_groups, cautions = _score(panel, answers, learnt, intake)
        run, notices = run._replace(groups=n_groups), notices + cautions
    classified = Classified(store, intake.n_rows, intake.table.origin.options.id)
    training = learnt.training if isinstance(learnt.training, Table) else None
    return panel.outcome(run, notices, training)._replace(
        classified=classified,
        bounds=Bounds(fitted.counted, classified),
    )


def _parts(
    fitted: Fitted, model_cells: int, intake: Intake, tables: Iterable[Table]
) -> Iterator[_Part]:
    """Cut the rows up, in a way that doesn't depend on the threads."""
    scores_a_row = len(fitted.schema.classes) * len(fitted.learners())
    for table in tables:
        rows_before, aligned = intake.n_rows, intake.add(table)
        query = fitted.query(aligned.columns, len(table.lines), aligned.unknown)
        size = rows_at_once(table, scores_a_row, model_cells)
        if fitted.others:
            size = min(size, max(_MOST_SLOW_ROWS, model_cells // scores_a_row))
        for part in blocks(query.n_rows, 1, size):
            yield _Part(table, query, np.arange(*part.indices(query.n_rows)), rows_before)


def _score(
    panel: Panel, answers: Answers, learnt: Learnt, intake: Intake
) -> tuple[int | None, list[str]]:
    """Tally the answers for the rows that have a class. Return their groups, and notices."""
    testing, labels = intake.table, intake.aligned and intake.aligned.labels
    assert labels is not None
    known, notices = labelled_rows(labels, testing, " of the indicators")
    if not len(known):
        raise DataError(
            f"{testing.origin.path}: no row has a class, so there is nothing to test. Use "
            '"pyncc2 predict" for rows of unknown class.'
        )
    of_known = {name: answer.take(known) for name, answer in answers.items()}
    panel.tally.merge(panel.scored(of_known, labels[known]))
    groups, cautions = testing_groups(learnt.training, testing, known)
    panel.add_run(of_known, Truth(labels[known], panel.aim, groups=groups))
    if _are_the_training_rows(learnt, intake.aligned, known):
        cautions.append(
            f"{testing.origin.path}: these rows equal those that the model learnt from, which "
            'flatters every figure. Test on other rows, or use "pyncc2 cv".'
        )
    return None if groups is None else len(np.unique(groups)), [*notices, *cautions]


def _are_the_training_rows(learnt: Learnt, aligned: Aligned | None, rows: Ints) -> bool:
    """Tell whether the rows are one whole batch of the model's. A mere overlap goes unseen."""
    assert aligned is not None
    assert aligned.labels is not None
    fitted, schema = learnt.fitted, learnt.fitted.schema
    batches = fitted.batches
    if isinstance(learnt.training, Table) and len(rows) == fitted.counted.classes.sum():
        batches = (digest_of(training_sample(learnt.training)[0], schema),)
    if not batches or len(rows) > fitted.counted.classes.sum():
        return False
    sizes = tuple(feature.size for feature in schema.features)
    sample = Sample(aligned.columns, sizes, aligned.labels, len(schema.classes)).take(rows)
    return digest_of(sample, schema) in batches
