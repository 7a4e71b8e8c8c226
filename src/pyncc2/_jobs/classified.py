"""Rows with their answers, in blocks, so that no report needs all of them in memory."""

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Protocol

import numpy as np

from pyncc2._arrays import Bools, Floats, Ints
from pyncc2._learners import ncc2
from pyncc2._learners.counting import Counted
from pyncc2._learners.query import Query
from pyncc2._learners.registry import NCC2
from pyncc2._table.labels import Matcher
from pyncc2._table.table import Cells, TypedTable
from pyncc2._table.texts import Texts

_MOST_CELLS = 500_000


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

    def _arrays(self) -> list[Any]:
        return [self.scores, self.sets, self.ambiguity, self.lower, self.upper]


class AnsweredRows(NamedTuple):
    """Some rows, as they were given and as they were answered."""

    places: Ints
    """A line for each row: its number, and in ``cv`` its run and fold, all counted from 1."""
    predictions: Mapping[str, Predictions]
    cells: Cells | None = None
    ids: Texts | None = None
    query: Query | None = None
    marks: Texts | None = None
    """For each new row, what makes its answer doubtful: a line for each cause, or no text."""

    def places_of(self, names: Sequence[str]) -> list[int | None]:
        """Return where each feature's cells are. The rows may lack one that is not used."""
        assert self.cells is not None
        return list(map(Matcher(self.cells.names).find, names))

    @property
    def is_marked(self) -> Bools:
        """Whether each row has a mark."""
        if self.marks is None:
            return np.zeros(len(self.places), bool)
        return self.marks.looked_up(np.array([*map(bool, self.marks.distinct), False]))

    def take(self, rows: Ints) -> "AnsweredRows":
        """Return some of the rows, without their cells."""
        predictions = {}
        for name, whole in self.predictions.items():
            arrays: list[Any] = [None if a is None else a[rows] for a in whole._arrays()]
            labels = whole.labels and tuple(map(whole.labels.__getitem__, rows.tolist()))
            predictions[name] = Predictions(labels, *arrays)
        ids, marks = (None if t is None else t[rows].compact() for t in (self.ids, self.marks))
        query = self.query and self.query.take(rows)
        return AnsweredRows(self.places[rows], predictions, None, ids, query, marks)

    @classmethod
    def joined(cls, blocks: Sequence["AnsweredRows"]) -> "AnsweredRows":
        """Put the answers of blocks end to end."""
        predictions = {}
        for name in blocks[0].predictions:
            parts = [block.predictions[name] for block in blocks]
            fields = zip(*(part._arrays() for part in parts), strict=True)
            arrays: list[Any] = [None if f[0] is None else np.concatenate(f) for f in fields]
            labels = parts[0].labels and tuple(itertools.chain(*(p.labels or () for p in parts)))
            predictions[name] = Predictions(labels, *arrays)
        ids = [block.ids for block in blocks if block.ids is not None]
        marks = [block.marks for block in blocks if block.marks is not None]
        return cls(
            np.concatenate([block.places for block in blocks]),
            predictions,
            ids=Texts.joined(ids) if ids else None,
            marks=Texts.joined(marks) if marks else None,
        )


class Store(Protocol):
    """Where blocks are kept: a list, or a file that acts like one."""

    def append(self, block: AnsweredRows, /) -> None: ...
    def __iter__(self) -> Iterator[AnsweredRows]: ...


class Classified(NamedTuple):
    """All the rows of a run."""

    blocks: Store
    n_rows: int
    id_name: str | None = None
    model: Counted | None = None
    """NCC2's. In ``cv`` there are many, and the blocks have their bounds already."""

    def with_bounds(self, block: AnsweredRows) -> AnsweredRows:
        """Add NCC2's own bounds to some rows. They are slow, so only their readers ask."""
        if not self.model or not block.query or len(self.model.classes) > ncc2.MOST_BOUNDED:
            return block
        lower, upper = ncc2.bounds(self.model, block.query)
        bounded = replace(block.predictions[NCC2], lower=lower, upper=upper)
        return block._replace(predictions={**block.predictions, NCC2: bounded})

    def take(self, rows: Ints) -> AnsweredRows:
        """Return some rows, by their places from 0, with NCC2's bounds and without their cells."""
        rising, start, parts = np.sort(rows), 0, []
        for block in self.blocks:
            end = start + len(block.places)
            if len(inside := rising[(start <= rising) & (rising < end)]):
                parts.append(self.with_bounds(block.take(inside - start)))
            if end > rising[-1]:
                break
            start = end
        return AnsweredRows.joined(parts).take(np.searchsorted(rising, rows))

    def listed(self, most: int, urgency: Callable[[AnsweredRows], Ints]) -> AnsweredRows:
        """Return all the rows if they are few, and otherwise the most urgent, in that order."""
        if self.n_rows <= most:
            return self.take(np.arange(self.n_rows))
        rows = ranks = np.zeros(0, np.intp)
        for block in self.blocks:
            rows, ranks = np.append(rows, block.places[:, 0] - 1), np.append(ranks, -urgency(block))
            kept = np.argsort(ranks, kind="stable")[:most]
            rows, ranks = rows[kept], ranks[kept]
        return self.take(rows)


def rows_at_once(table: TypedTable, scores_a_row: int, model_cells: int = 0) -> int:
    """Return how many rows make a block of modest size, or one worth a large model's set-up."""
    columns = len(table.cells.names if table.cells else table.features)
    return max(1, max(_MOST_CELLS, model_cells) // (columns + scores_a_row))


def given(table: TypedTable, rows: Ints) -> tuple[Cells | None, Texts | None]:
    """Return some rows' cells and identifiers, with none of the other rows' texts."""
    ids = None if table.ids is None else table.ids[rows].compact()
    if table.cells is None:
        return None, ids
    names, columns, written = table.cells
    kept = {id(column): column for column in (*columns, *written)}  # often they are the same
    kept = {key: column[rows].compact() for key, column in kept.items()}
    return Cells(names, [kept[id(c)] for c in columns], [kept[id(c)] for c in written]), ids
