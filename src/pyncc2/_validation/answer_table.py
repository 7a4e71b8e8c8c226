"""Rows with their answers. Many rows come as several tables, so that none needs much memory."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

from pyncc2._arrays import Bools, Floats, Ints
from pyncc2._data.table.spelling import NameMatcher
from pyncc2._data.table.table import Cells, TextColumn, TypedTable
from pyncc2._learning.classifiers.answer import Answer, Assumptions, Query
from pyncc2._learning.classifiers.base import Learner
from pyncc2._learning.classifiers.registry import NBC
from pyncc2._learning.maths.decision import ambiguity, posteriors

_MOST_CELLS = 500_000  # in one table, counting the rows' own cells and their scores


class AnswerTable(NamedTuple):
    """Some rows, as they were answered and, for the reports, as they were given."""

    places: Ints
    """A line for each row: its number, and in ``cv`` its run and fold, all counted from 1."""
    answers: Mapping[str, Answer]
    """By classifier."""
    cells: Cells | None = None
    id_name: str = ""
    ids: TextColumn | None = None
    query: Query | None = None
    """The rows in the model's terms, from which NCC2's bounds are found if a report wants them."""
    marks: TextColumn | None = None
    """For each new row, what makes its answer doubtful: a line for each cause, or no text."""

    @classmethod
    def joined(cls, tables: Sequence["AnswerTable"]) -> "AnswerTable":
        """Put tables end to end, without their cells and queries."""
        ids = [table.ids for table in tables if table.ids is not None]
        marks = [table.marks for table in tables if table.marks is not None]
        return cls(
            places=np.concatenate([table.places for table in tables]),
            answers={
                name: Answer.joined([table.answers[name] for table in tables])
                for name in tables[0].answers
            },
            id_name=tables[0].id_name,
            ids=TextColumn.joined(ids) if ids else None,
            marks=TextColumn.joined(marks) if marks else None,
        )

    @property
    def n_rows(self) -> int:
        """The number of rows."""
        return len(self.places)

    @property
    def is_marked(self) -> Bools:
        """Whether each row has a mark."""
        if self.marks is None:
            return np.zeros(self.n_rows, bool)
        return self.marks.looked_up(np.array([*map(bool, self.marks.distinct), False]))

    def columns_of(self, names: Sequence[str]) -> list[int | None]:
        """Return where each feature's cells are. The rows may lack one that is not used."""
        assert self.cells is not None
        return list(map(NameMatcher(self.cells.names).find, names))

    def take(self, rows: Ints | slice) -> "AnswerTable":
        """Return some of the rows, without their cells."""
        ids, marks = (None if t is None else t[rows].compact() for t in (self.ids, self.marks))
        return self._replace(
            places=self.places[rows],
            answers={name: answer.take(rows) for name, answer in self.answers.items()},
            cells=None,
            ids=ids,
            query=self.query and self.query.take(np.arange(self.n_rows)[rows]),
            marks=marks,
        )

    def for_reports(
        self,
        learners: Sequence[Learner[Any]],
        n_classes: int,
        assumptions: Assumptions,
        source: TypedTable,
        rows: Ints,
    ) -> "AnswerTable":
        """Complete the answers, and add the cells and identifiers of these ``rows`` of the source.

        The other rows' texts are left behind, so that a table that is kept on disk is small.
        """
        places = self.places
        if source.places_in_source is not None:  # a row keeps the number that it has in its file
            places = np.column_stack([source.places_in_source[rows] + 1, places[:, 1:]])
        return self._replace(
            places=places,
            answers={
                c.name: _completed(c, self.answers[c.name], n_classes, assumptions)
                for c in learners
            },
            cells=source.cells and _cells_of(source.cells, rows),
            id_name=source.origin.options.id or "",
            ids=None if source.ids is None else source.ids[rows].compact(),
        )


class Store(Protocol):
    """Where a run's tables are kept: a list, or a file that acts like one."""

    def append(self, table: AnswerTable, /) -> None: ...

    def __iter__(self) -> Iterator[AnswerTable]: ...


@dataclass(frozen=True, eq=False)
class Predictions:
    """One classifier's answers, in file order.

    ``labels`` has one class for each row. ``scores`` and ``sets`` are rows by classes. For
    ``"nbc"`` and ``"ncc2"`` the scores are NBC's posteriors, and NCC2's label is the member of
    its set that NBC ranks highest. ``ambiguity`` is the second-best score over the best. Where
    gaps are in doubt, ``lower`` and ``upper`` give the range of each posterior. What a
    classifier doesn't give is None.
    """

    labels: tuple[str, ...] | None
    scores: Floats | None
    sets: Bools | None
    ambiguity: Floats | None
    lower: Floats | None = None
    upper: Floats | None = None


def predictions_of(learner: Learner[Any], answer: Answer, classes: Sequence[str]) -> Predictions:
    """Put an answer in the user's terms. Scores that are no posteriors are divided by the best."""
    labels = scores = ratios = None
    if answer.label is not None:
        labels = tuple(np.array(classes, object)[answer.label].tolist())
    if answer.log_scores is not None:
        scores, ratios = posteriors(answer.log_scores), ambiguity(answer.log_scores)
        if "scores" in learner.gives and "posteriors" not in learner.gives:
            scores /= scores.max(axis=1, keepdims=True)
    return Predictions(labels, scores, answer.sets, ratios, answer.lower, answer.upper)


def rows_at_once(table: TypedTable, scores_a_row: int, model_cells: int = 0) -> int:
    """Return how many rows make a table of modest size, or one worth a large model's set-up."""
    columns = len(table.cells.names if table.cells else table.features)
    return max(1, max(_MOST_CELLS, model_cells) // (columns + scores_a_row))


def _completed(
    learner: Learner[Any], answer: Answer, n_classes: int, assumptions: Assumptions
) -> Answer:
    """Give a label to sets whose members are ranked by scores, and a set of one to a label.

    Where gaps are in doubt a label gets no set, since only NBC is known to take them all as MAR.
    """
    label, _, sets = answer.completed(n_classes, assumptions)
    has_label = answer.label is not None or answer.log_scores is not None
    has_sets = "sets" in learner.gives or learner.name == NBC or not assumptions.doubts_gaps
    return answer._replace(
        label=label if has_label else None, sets=sets if has_sets else None, remarks={}
    )


def _cells_of(cells: Cells, rows: Ints) -> Cells:
    names, columns, written = cells
    kept = {id(column): column for column in (*columns, *written)}  # often they are the same
    kept = {key: column[rows].compact() for key, column in kept.items()}
    return Cells(names, [kept[id(c)] for c in columns], [kept[id(c)] for c in written])
