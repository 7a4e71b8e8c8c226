"""The table of rows and answers that ends the text report of predict."""

from collections.abc import Iterator

from pyncc2._jobs.classified import Block
from pyncc2._jobs.results import Outcome
from pyncc2._learners.registry import NBC, NCC2
from pyncc2._reports import columns
from pyncc2._reports.layout import braces, width_of
from pyncc2._table.texts import Texts
from pyncc2._words import visible

_ROW = "ROW"
_MOST_PADDED = 200  # a longer cell pushes its own line aside, and doesn't lengthen every other


def table(result: Outcome) -> Iterator[str]:
    """Yield aligned lines, in parts. A first pass over the rows finds the columns' widths."""
    assert result.classified is not None
    blocks, n_rows, _ = result.classified
    header = [visible(heading) for heading, _ in _columns(result, next(iter(blocks)))]
    widths = list(map(width_of, header))
    for block in blocks:
        found = (_widest(cells.distinct) for _, cells in _columns(result, block))
        widths = list(map(max, widths, found))
    widths = [*(min(width, _MOST_PADDED) for width in widths[:-1]), 0]
    digits = max(len(_ROW), len(str(n_rows)))

    padded = (_padded([text], width)[0] for text, width in zip(header, widths, strict=True))
    yield "  ".join([_ROW.rjust(digits), *padded]) + "\n"
    for block in blocks:
        cells = (
            Texts(_padded(own.distinct, width), own.codes)
            for (_, own), width in zip(_columns(result, block), widths, strict=True)
        )
        yield columns.lines([columns.of_numbers(block.places, f"%{digits}d"), *cells], "  ", "\n")


def _columns(result: Outcome, block: Block) -> Iterator[tuple[str, Texts]]:
    """Yield each column's heading and cells."""
    assert result.classified is not None
    assert block.cells is not None
    if block.ids is not None:
        yield result.classified.id_name or "", block.ids
    for place in block.places_of(result.run.schema.names):
        if place is not None:
            yield block.cells.names[place], block.cells.columns[place]
    yield "NBC", Texts.of(block.predictions[NBC].labels)
    yield "PREDICTION", columns.of_sets(block.predictions[NCC2].sets, result.classes, braces)
    for learner in result.others:
        own = block.predictions[learner.name]
        yield learner.name, Texts.of(own.labels)
        yield f"{learner.name} plausible", columns.of_sets(own.sets, result.classes, braces)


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
