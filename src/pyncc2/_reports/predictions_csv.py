"""The predictions, beside every input column, for a spreadsheet."""

from collections.abc import Iterable, Iterator

import numpy as np

from pyncc2._io.csv.output import BYTE_ORDER_MARK, field, fields
from pyncc2._jobs.answer_table import AnswerTable
from pyncc2._jobs.outcome import Outcome
from pyncc2._learners.registry import NBC
from pyncc2._models.decision import log_ambiguity, posteriors
from pyncc2._reports import bulk

_FIGURE = "%.6g"


def report(result: Outcome) -> Iterator[str]:
    """Yield the text of a Predictions file, in parts."""
    for number, table in enumerate(map(result.with_bounds, result.tables)):
        assert table.cells is not None
        headings, answers = zip(*_answers(result, table), strict=True)
        if not number:
            header = _header(table, [name for names in headings for name in names])
            is_ascii = header.isascii() and all(map(_is_ascii, result.tables))
            yield header if is_ascii else BYTE_ORDER_MARK + header
        given = (bulk.written(cells, fields) for cells in table.cells.columns)
        yield bulk.lines([bulk.of_numbers(table.places, "%d"), *given, *answers], ",", "\r\n")


def _header(table: AnswerTable, added: list[str]) -> str:
    assert table.cells is not None
    taken = set(table.cells.names)

    def free(name: str) -> str:
        return free(f"{name}_") if name in taken else name

    places = ["row", "run", "fold"][: table.places.shape[1]]
    names = [*map(free, places), *table.cells.names, *map(free, added)]
    return ",".join(map(field, names)) + "\r\n"


def _answers(result: Outcome, table: AnswerTable) -> Iterator[tuple[list[str], Iterable[str]]]:
    """Yield some headings with their cells: the answers from the leader's on, marks, and ranges."""

    def by_class(heading: str) -> list[str]:
        return [f"{heading}({label})" for label in result.classes]

    for learner, answer, labels, sets in bulk.answer_columns(result, table):
        name = learner.short
        if labels is not None:
            yield [name], bulk.written(labels, fields)
        if sets is not None:
            yield [name if labels is None else f"{name} plausible"], bulk.written(sets, fields)
        if answer.log_scores is None:
            continue
        if learner.name != NBC and "scores" in learner.gives:
            ambiguity = np.exp(log_ambiguity(answer.log_scores))
            yield [f"{name} ambiguity"], bulk.of_numbers(ambiguity, _FIGURE)
        if learner.has_own_posteriors:
            headings = by_class("P" if learner.name == NBC else f"{name} P")
            yield headings, bulk.of_numbers(posteriors(answer.log_scores), _FIGURE)
    if table.marks is not None:
        yield ["marks"], bulk.written(bulk.of_marks(table), fields)
    for learner in result.learners:
        answer = table.answers[learner.name]
        for side, limits in (("lower", answer.lower), ("upper", answer.upper)):
            if limits is not None and not learner.repeats_a_label:
                yield by_class(f"{learner.short} {side}"), bulk.of_numbers(limits, _FIGURE)


def _is_ascii(table: AnswerTable) -> bool:
    assert table.cells is not None
    columns = [*table.cells.columns, *([table.marks] if table.marks else [])]
    return all(all(map(str.isascii, cells.distinct)) for cells in columns)
