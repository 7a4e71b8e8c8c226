"""The predictions, beside every input column, for a spreadsheet."""

from collections.abc import Iterable, Iterator

from pyncc2._io.csv.output import BYTE_ORDER_MARK, field, fields
from pyncc2._jobs.classified import Block
from pyncc2._jobs.results import Outcome
from pyncc2._learners.registry import NBC, NCC2
from pyncc2._reports import columns
from pyncc2._reports.layout import braces
from pyncc2._table.texts import Texts

_FIGURE = "%.6g"


def report(result: Outcome) -> Iterator[str]:
    """Yield the text of a Predictions file, in parts."""
    assert result.classified is not None
    blocks = result.classified.blocks
    header = ",".join(map(field, _header(result, next(iter(blocks))))) + "\r\n"
    if not header.isascii() or not all(map(_is_ascii, blocks)):
        yield BYTE_ORDER_MARK
    yield header
    for block in blocks:
        yield columns.lines(_columns(result, block), ",", "\r\n")


def _header(result: Outcome, block: Block) -> list[str]:
    assert block.cells is not None
    taken = set(block.cells.names)

    def free(name: str) -> str:
        return free(f"{name}_") if name in taken else name

    added = ["NBC", *(f"P({label})" for label in result.classes), "NCC2"]
    for learner in result.others:
        added += [learner.name, f"{learner.name} plausible", f"{learner.name} ambiguity"]
        if learner.has_own_posteriors:
            added += [f"{learner.name} P({label})" for label in result.classes]
    places = ["row", "run", "fold"][: block.places.shape[1]]
    return [*map(free, places), *block.cells.names, *map(free, added)]


def _columns(result: Outcome, block: Block) -> Iterator[Iterable[str]]:
    def labels(name: str) -> Texts:
        return columns.written(Texts.of(block.predictions[name].labels), fields)

    def sets(name: str) -> Texts:
        found = columns.of_sets(block.predictions[name].sets, result.classes, braces)
        return columns.written(found, fields)

    assert block.cells is not None
    yield columns.of_numbers(block.places, "%d")
    yield from (columns.written(cells, fields) for cells in block.cells.columns)
    yield from (labels(NBC), columns.of_numbers(block.predictions[NBC].scores, _FIGURE), sets(NCC2))
    for learner in result.others:
        own = block.predictions[learner.name]
        yield from (labels(learner.name), sets(learner.name))
        yield columns.of_numbers(own.ambiguity, _FIGURE)
        if learner.has_own_posteriors:
            yield columns.of_numbers(own.scores, _FIGURE)


def _is_ascii(block: Block) -> bool:
    assert block.cells is not None
    return all(all(map(str.isascii, cells.distinct)) for cells in block.cells.columns)
