"""The predictions, beside every input column, for a spreadsheet."""

from collections.abc import Iterable, Iterator

from pyncc2._io.csv.output import BYTE_ORDER_MARK, field, fields
from pyncc2._jobs.classified import AnsweredRows
from pyncc2._jobs.outcome import Outcome
from pyncc2._learners.registry import NBC
from pyncc2._reports import bulk
from pyncc2._reports.layout import braces
from pyncc2._table.texts import Texts

_FIGURE = "%.6g"


def report(result: Outcome) -> Iterator[str]:
    """Yield the text of a Predictions file, in parts."""
    assert result.classified is not None
    rows = result.classified
    for number, block in enumerate(map(rows.with_bounds, rows.blocks)):
        assert block.cells is not None
        headings, answers = zip(*_answers(result, block), strict=True)
        if not number:
            header = _header(block, [name for names in headings for name in names])
            is_ascii = header.isascii() and all(map(_is_ascii, rows.blocks))
            yield header if is_ascii else BYTE_ORDER_MARK + header
        given = (bulk.written(cells, fields) for cells in block.cells.columns)
        yield bulk.lines([bulk.of_numbers(block.places, "%d"), *given, *answers], ",", "\r\n")


def _header(block: AnsweredRows, added: list[str]) -> str:
    assert block.cells is not None
    taken = set(block.cells.names)

    def free(name: str) -> str:
        return free(f"{name}_") if name in taken else name

    places = ["row", "run", "fold"][: block.places.shape[1]]
    names = [*map(free, places), *block.cells.names, *map(free, added)]
    return ",".join(map(field, names)) + "\r\n"


def _answers(result: Outcome, block: AnsweredRows) -> Iterator[tuple[list[str], Iterable[str]]]:
    """Yield some headings with their cells: the answers from the leader's on, marks, and ranges."""

    def by_class(heading: str) -> list[str]:
        return [f"{heading}({label})" for label in result.classes]

    for learner in result.learners:
        name, found = learner.short, block.predictions[learner.name]
        if "label" in learner.gives and found.labels is not None:
            yield [name], bulk.written(Texts.of(found.labels), fields)
        if learner.name in result.set_sizes and found.sets is not None:
            sets = bulk.written(bulk.of_sets(found.sets, result.classes, braces), fields)
            yield [f"{name} plausible" if "label" in learner.gives else name], sets
        if learner.name != NBC and "scores" in learner.gives and found.ambiguity is not None:
            yield [f"{name} ambiguity"], bulk.of_numbers(found.ambiguity, _FIGURE)
        if learner.has_own_posteriors and found.scores is not None:
            headings = by_class("P" if learner.name == NBC else f"{name} P")
            yield headings, bulk.of_numbers(found.scores, _FIGURE)
    if block.marks is not None:
        yield ["marks"], bulk.written(bulk.of_marks(block), fields)
    for learner in result.learners:
        found = block.predictions[learner.name]
        for side, limits in (("lower", found.lower), ("upper", found.upper)):
            if limits is not None and not learner.repeats_a_label:
                yield by_class(f"{learner.short} {side}"), bulk.of_numbers(limits, _FIGURE)


def _is_ascii(block: AnsweredRows) -> bool:
    assert block.cells is not None
    columns = [*block.cells.columns, *([block.marks] if block.marks else [])]
    return all(all(map(str.isascii, cells.distinct)) for cells in columns)
