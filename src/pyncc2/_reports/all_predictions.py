"""Every row with its answers: as the table that ends predict's text file, and as CSV."""

from collections.abc import Iterable, Iterator

from pyncc2._data.formats.csv_writer import BYTE_ORDER_MARK, field, fields
from pyncc2._data.table.table import TextColumn
from pyncc2._learning.classifiers.registry import JNCC2, NBC, NCC2
from pyncc2._learning.maths.decision import ambiguity, posteriors
from pyncc2._reports import text_columns
from pyncc2._reports.plain_text import width_of
from pyncc2._reports.row_answers import shown_probabilities
from pyncc2._validation.answer_table import AnswerTable
from pyncc2._validation.result import RunResult
from pyncc2._words import visible

_ROW = "ROW"
_MOST_PADDED = 200  # a longer cell pushes its own line aside, and doesn't lengthen every other
_FIGURE = "%.6g"  # in the CSV file


def as_text(result: RunResult) -> Iterator[str]:
    """Yield aligned lines, in parts. A first pass over the rows finds the columns' widths."""
    header = [visible(heading) for heading, _ in _text_columns(result, next(iter(result.tables)))]
    widths, has_marks = list(map(width_of, header)), False
    for table in result.tables:
        found = (_widest(cells.distinct) for _, cells in _text_columns(result, table))
        widths = list(map(max, widths, found))
        has_marks |= bool(table.is_marked.any())
    if has_marks:
        header, widths = [*header, "MARKS"], [*widths, 0]
    widths = [*(min(width, _MOST_PADDED) for width in widths[:-1]), 0]
    digits = max(len(_ROW), len(str(result.n_answered)))

    padded = (_padded([text], width)[0] for text, width in zip(header, widths, strict=True))
    yield "  ".join([_ROW.rjust(digits), *padded]) + "\n"
    for table in result.tables:
        columns = [cells for _, cells in _text_columns(result, table)]
        if has_marks:
            columns.append(text_columns.of_marks(table))
        cells = (
            TextColumn(_padded(column.distinct, width), column.codes)
            for column, width in zip(columns, widths, strict=True)
        )
        yield text_columns.lines(
            [text_columns.of_numbers(table.places, f"%{digits}d"), *cells], "  ", "\n"
        )


def as_csv(result: RunResult) -> Iterator[str]:
    """Yield the text of a Predictions file, in parts."""
    for number, table in enumerate(map(result.with_bounds, result.tables)):
        assert table.cells is not None
        headings, answers = zip(*_answers(result, table), strict=True)
        if not number:
            header = _header(table, [name for names in headings for name in names])
            is_ascii = header.isascii() and all(map(_is_ascii, result.tables))
            yield header if is_ascii else BYTE_ORDER_MARK + header
        given = (text_columns.written(cells, fields) for cells in table.cells.columns)
        yield text_columns.lines(
            [text_columns.of_numbers(table.places, "%d"), *given, *answers], ",", "\r\n"
        )


def _text_columns(result: RunResult, table: AnswerTable) -> Iterator[tuple[str, TextColumn]]:
    """Yield each column's heading and cells. The leader's answer comes first."""
    assert table.cells is not None
    if table.ids is not None:
        yield table.id_name, table.ids
    for place in table.columns_of(result.run.schema.names):
        if place is not None:
            yield table.cells.names[place], table.cells.columns[place]
    for learner, answer, labels, sets in text_columns.answer_columns(result, table):
        if labels is not None:
            yield learner.short, labels
        is_wanted = learner.name not in JNCC2 or answer.lower is not None
        if learner is result.leader and learner.has_own_posteriors and is_wanted:
            for heading, chances in shown_probabilities(result, answer).items():
                yield heading, text_columns.of_shares(chances)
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


def _header(table: AnswerTable, added: list[str]) -> str:
    assert table.cells is not None
    taken = set(table.cells.names)

    def free(name: str) -> str:
        return free(f"{name}_") if name in taken else name

    places = ["row", "run", "fold"][: table.places.shape[1]]
    names = [*map(free, places), *table.cells.names, *map(free, added)]
    return ",".join(map(field, names)) + "\r\n"


def _answers(result: RunResult, table: AnswerTable) -> Iterator[tuple[list[str], Iterable[str]]]:
    """Yield some headings with their cells: the answers from the leader's on, marks, and ranges."""

    def by_class(heading: str) -> list[str]:
        return [f"{heading}({label})" for label in result.classes]

    for learner, answer, labels, sets in text_columns.answer_columns(result, table):
        name = learner.short
        if labels is not None:
            yield [name], text_columns.written(labels, fields)
        if sets is not None:
            heading = name if labels is None else f"{name} plausible"
            yield [heading], text_columns.written(sets, fields)
        if answer.log_scores is None:
            continue
        if learner.name != NBC and "scores" in learner.gives:
            ratios = ambiguity(answer.log_scores)
            yield [f"{name} ambiguity"], text_columns.of_numbers(ratios, _FIGURE)
        if learner.has_own_posteriors:
            headings = by_class("P" if learner.name == NBC else f"{name} P")
            yield headings, text_columns.of_numbers(posteriors(answer.log_scores), _FIGURE)
    if table.marks is not None:
        yield ["marks"], text_columns.written(text_columns.of_marks(table), fields)
    for learner in result.learners:
        answer = table.answers[learner.name]
        for side, limits in (("lower", answer.lower), ("upper", answer.upper)):
            if limits is not None and not learner.repeats_a_label:
                yield by_class(f"{learner.short} {side}"), text_columns.of_numbers(limits, _FIGURE)


def _is_ascii(table: AnswerTable) -> bool:
    assert table.cells is not None
    columns = [*table.cells.columns, *([table.marks] if table.marks else [])]
    return all(all(map(str.isascii, cells.distinct)) for cells in columns)
