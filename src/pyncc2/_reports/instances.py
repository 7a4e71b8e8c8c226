"""The table of rows and answers that ends the text report of predict."""

from collections.abc import Iterator

from pyncc2._jobs.classified import AnsweredRows
from pyncc2._jobs.outcome import Outcome
from pyncc2._learners.registry import JNCC2, NCC2
from pyncc2._reports import bulk
from pyncc2._reports.layout import braces
from pyncc2._reports.plain import width_of
from pyncc2._reports.row_answers import shown_probabilities
from pyncc2._table.texts import Texts
from pyncc2._words import visible

_ROW = "ROW"
_MOST_PADDED = 200  # a longer cell pushes its own line aside, and doesn't lengthen every other


def table(result: Outcome) -> Iterator[str]:
    """Yield aligned lines, in parts. A first pass over the rows finds the columns' widths."""
    assert result.classified is not None
    blocks, n_rows, *_ = result.classified
    header = [visible(heading) for heading, _ in _columns(result, next(iter(blocks)))]
    widths, has_marks = list(map(width_of, header)), False
    for block in blocks:
        found = (_widest(cells.distinct) for _, cells in _columns(result, block))
        widths = list(map(max, widths, found))
        has_marks |= bool(block.is_marked.any())
    if has_marks:
        header, widths = [*header, "MARKS"], [*widths, 0]
    widths = [*(min(width, _MOST_PADDED) for width in widths[:-1]), 0]
    digits = max(len(_ROW), len(str(n_rows)))

    padded = (_padded([text], width)[0] for text, width in zip(header, widths, strict=True))
    yield "  ".join([_ROW.rjust(digits), *padded]) + "\n"
    for block in blocks:
        columns = [cells for _, cells in _columns(result, block)]
        if has_marks:
            columns.append(bulk.of_marks(block))
        cells = (
            Texts(_padded(column.distinct, width), column.codes)
            for column, width in zip(columns, widths, strict=True)
        )
        yield bulk.lines([bulk.of_numbers(block.places, f"%{digits}d"), *cells], "  ", "\n")


def _columns(result: Outcome, block: AnsweredRows) -> Iterator[tuple[str, Texts]]:
    """Yield each column's heading and cells. The leader's answer comes first."""
    assert result.classified is not None
    assert block.cells is not None
    if block.ids is not None:
        yield result.classified.id_name or "", block.ids
    for place in block.places_of(result.run.schema.names):
        if place is not None:
            yield block.cells.names[place], block.cells.columns[place]
    for learner in result.learners:
        found = block.predictions[learner.name]
        if "label" in learner.gives and found.labels is not None:
            yield learner.short, Texts.of(found.labels)
            is_wanted = learner.name not in JNCC2 or found.lower is not None
            if learner is result.leader and learner.has_own_posteriors and is_wanted:
                for heading, chances in shown_probabilities(result, found).items():
                    yield heading, bulk.of_shares(chances)
        if learner.name in result.set_sizes and found.sets is not None:
            heading = "PREDICTION" if learner.name == NCC2 else f"{learner.name} plausible"
            yield heading, bulk.of_sets(found.sets, result.classes, braces)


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
