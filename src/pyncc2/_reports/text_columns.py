"""The text of many rows, made a column at a time, so that each distinct cell is written once."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from pyncc2._arrays import Bools, Floats, Ints
from pyncc2._data.table.table import TextColumn
from pyncc2._learning.classifiers.answer import Answer
from pyncc2._learning.classifiers.base import Learner
from pyncc2._reports.formatting import braces
from pyncc2._validation.answer_table import AnswerTable
from pyncc2._validation.result import RunResult

_ROWS_FOR_A_PAIR = 20  # joining two columns ahead pays if each pair of texts serves so many rows


class AnswerColumns(NamedTuple):
    """One classifier's answers, with its classes and its sets as text if it gives them."""

    learner: Learner[Any]
    answer: Answer
    labels: TextColumn | None
    sets: TextColumn | None


def answer_columns(result: RunResult, table: AnswerTable) -> Iterator[AnswerColumns]:
    """Yield each classifier's columns, the leader's first."""
    for learner in result.learners:
        answer, labels, sets = table.answers[learner.name], None, None
        if "label" in learner.gives and answer.label is not None:
            labels = TextColumn(list(result.classes), answer.label).compact()
        if learner.name in result.set_sizes and answer.sets is not None:
            sets = of_sets(answer.sets, result.classes, braces)
        yield AnswerColumns(learner, answer, labels, sets)


def written(texts: TextColumn, write: Callable[[list[str]], Iterable[str]]) -> TextColumn:
    """Return the cells as ``write`` gives them. It takes all the distinct ones together."""
    return TextColumn(list(write(texts.distinct)), texts.codes)


def of_sets(sets: Bools, labels: Sequence[str], write: Callable[[list[str]], str]) -> TextColumn:
    """Return each row's set, as ``write`` gives its labels.

    >>> list(of_sets(np.array([[1, 1], [0, 1], [1, 1]], bool), "ab", "+".join))
    ['a+b', 'b', 'a+b']
    """
    packed = np.ascontiguousarray(np.packbits(sets, axis=1))
    keys = packed.ravel() if packed.shape[1] == 1 else packed.view(f"V{packed.shape[1]}").ravel()
    _, first, codes = np.unique(keys, return_index=True, return_inverse=True)
    return TextColumn(
        [write([*itertools.compress(labels, row)]) for row in sets[first].tolist()], codes
    )


def of_numbers(values: Floats | Ints, layout: str) -> list[str]:
    """Return each row's numbers, with commas between them, in a layout of the ``%`` operator.

    >>> of_numbers(np.array([[0.5, 0.25], [1, 0]]), "%.2f")
    ['0.50,0.25', '1.00,0.00']
    """
    row = ",".join([layout] * (values.shape[1] if values.ndim > 1 else 1)) + "\n"
    return (row * len(values) % tuple(values.ravel().tolist())).splitlines()


def of_shares(shares: Floats) -> TextColumn:
    """Return shares in per cent, with one decimal.

    >>> list(of_shares(np.array([0.5, 0.1234])))
    ['50.0%', '12.3%']
    """
    tenths, codes = np.unique((1000 * shares).round(), return_inverse=True)
    return TextColumn([f"{tenth / 10:.1f}%" for tenth in tenths.tolist()], codes)


def of_marks(table: AnswerTable) -> TextColumn:
    """Return each row's marks on one line."""
    assert table.marks is not None
    return written(table.marks.compact(), lambda marks: (m.replace("\n", "; ") for m in marks))


def lines(columns: Iterable[Iterable[str]], between: str, end: str) -> str:
    """Join columns into rows.

    >>> lines([["a", "b"], ["1", "2"]], ",", ";")
    'a,1;b,2;'
    """
    merged: list[Iterable[str]] = []
    for column in columns:
        if merged and (both := _paired(merged[-1], column, between)):
            merged[-1] = both
        else:
            merged.append(column)
    return end.join([*map(between.join, zip(*merged, strict=True)), ""])


def _paired(left: Iterable[str], right: Iterable[str], between: str) -> TextColumn | None:
    """Join two compact columns ahead of their rows, if their texts make far fewer pairs."""
    if not isinstance(left, TextColumn) or not isinstance(right, TextColumn):
        return None
    if len(left.distinct) * len(right.distinct) * _ROWS_FOR_A_PAIR > len(left):
        return None
    pairs = [first + between + second for first in left.distinct for second in right.distinct]
    return TextColumn(pairs, left.codes.astype(np.intp) * len(right.distinct) + right.codes)
