"""The table of rows and answers that ends the text report of predict."""

from collections.abc import Iterator

from pyncc2._jobs.answer_table import AnswerTable
from pyncc2._jobs.outcome import Outcome
from pyncc2._learners.registry import JNCC2, NCC2
from pyncc2._reports import bulk
from pyncc2._reports.plain import width_of
from pyncc2._reports.row_answers import shown_probabilities
from pyncc2._table.texts import Texts
from pyncc2._words import visible

_ROW = "ROW"
_MOST_PADDED = 200  # a longer cell pushes its own line aside, and doesn't lengthen every other


def text(result: Outcome) -> Iterator[str]:
    """Yield aligned lines, in parts. A first pass over the rows finds the columns' widths."""
    header = [visible(heading) for heading, _ in _columns(result, next(iter(result.tables)))]
    widths, has_marks = list(map(width_of, header)), False
    for table in result.tables:
        found = (_widest(cells.distinct) for _, cells in _columns(result, table))
        widths = list(map(max, widths, found))
        has_marks |= bool(table.is_marked.any())
    if has_marks:
        header, widths = [*header, "MARKS"], [*widths, 0]
    widths = [*(min(width, _MOST_PADDED) for width in widths[:-1]), 0]
    digits = max(len(_ROW), len(str(result.n_answered)))

    padded = (_padded([text], width)[0] for text, width in zip(header, widths, strict=True))
    yield "  ".join([_ROW.rjust(digits), *padded]) + "\n"
    for table in result.tables:
        columns = [cells for _, cells in _columns(result, table)]
        if has_marks:
            columns.append(bulk.of_marks(table))
        cells = (
            Texts(_padded(column.distinct, width), column.codes)
            for column, width in zip(columns, widths, strict=True)
        )
        yield bulk.lines([bulk.of_numbers(table.places, f"%{digits}d"), *cells], "  ", "\n")


def _columns(result: Outcome, table: AnswerTable) -> Iterator[tuple[str, Texts]]:
    """Yield each column's heading and cells. The leader's answer comes first."""
    assert table.cells is not None
    if table.ids is not None:
        yield table.id_name, table.ids
    for place in table.columns_of(result.run.schema.names):
        if place is not None:
            yield table.cells.names[place], table.cells.columns[place]
    for learner, answer, labels, sets in bulk.answer_columns(result, table):
        if labels is not None:
            yield learner.short, labels
        is_wanted = learner.name not in JNCC2 or answer.lower is not None
        if learner is result.leader and learner.has_own_posteriors and is_wanted:
            for heading, chances in shown_probabilities(result, answer).items():
                yield heading, bulk.of_shares(chances)
        if sets is not None:
            yield "PREDICTION" if learner.name == NCC2 else f"{learner.name} plausible", sets


def _is_plain(texts: list[str]) -> bool:
    """Tell whether every character takes one column."""
    text = "".join(texts)
    return text.isascii() and text.isprintable()


def _widest(texts: list[str]) -> int:
    return max(map(len, texts) if _is_plain(texts) else map(width_of, map(visible, texts)))


def _padded(texts: list[str], width: int) -> list[str]:
    if _is_plain(texts):
        return [text.ljust(width) for text in texts]
    return [text + " " * (width - width_of(text)) for text in map(visible, texts)]
