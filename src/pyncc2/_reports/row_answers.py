"""The answers for new rows as blocks: the first few on the console, and more on a page."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from pyncc2._arrays import Bools, Floats, Ints
from pyncc2._jobs import classified
from pyncc2._jobs.results import Outcome
from pyncc2._learners.protocol import Learner
from pyncc2._learners.registry import JNCC2, NBC, NCC2
from pyncc2._reports import bulk, headline, preamble, sections
from pyncc2._reports.document import (
    Band,
    Block,
    Cell,
    Chart,
    Grid,
    Heading,
    Instance,
    Medium,
    Notes,
    Value,
)
from pyncc2._reports.html import charts
from pyncc2._reports.layout import bounds_note, braces, share_cell
from pyncc2._words import joined, plural, show

_ROWS_ON_CONSOLE = 10
_MOST_NUMBERED = 5
_MOST_LISTED = 60
_MOST_DRAWN = 400
_MOST_PAIRS = 400_000  # of classes, over the rows that get bounds
_MOST_BANDS = 4
_RANGE_NOTE = "A range is what the gaps in doubt leave open. It is no confidence interval."


def overview(result: Outcome) -> list[str]:
    """Sum the answers up, and say which rows are marked."""
    assert result.classified is not None
    leader, rows = result.leader, plural(result.classified.n_rows, "row")
    name, positive, sentences = headline.full_name(leader), result.run.positive, []
    if result.is_risk_model:
        above = settled = 0
        for block in result.classified.blocks:
            above += (block.predictions[leader.name].labels or ()).count(positive or "")
            settled += int((~_is_open(result, block)).sum())
        sentences.append(
            f"{name}: the risk of {show(positive or '')} is above {headline.threshold(result)} in "
            f"{above:,} of {rows}."
        )
        if preamble.doubts_gaps(result.run):
            sentences[0] += f" The decision holds over the whole range in {settled:,}."
    sentences.append(headline.reliance(result, "It" if sentences else name))
    sentences += headline.empty_rivals(result)
    single = {c.short: result.set_sizes[c.name][1] for c in _with_telling_sets(result)}
    if len(single) == 1:
        sentences.append(f"NCC2 gives one class for {single['NCC2']:,} of {rows}.")
    else:
        counts = joined([f"{count:,} from {short}" for short, count in single.items()])
        sentences.append(f"Of {rows}, so many get one class: {counts}.")
    if preamble.doubts_gaps(result.run) and leader.has_own_posteriors:
        sentences.append(_RANGE_NOTE)
    count, numbers = result.classified.marked(_MOST_NUMBERED)
    if count:
        more = [f"{count - len(numbers):,} more"] if count > len(numbers) else []
        which = f"row{'s' if count > 1 else ''} {joined([*map(str, numbers), *more])}"
        sentences.append(f"Check {which}: a mark beside the answer says why it may be wrong.")
    return sentences


def first_rows(result: Outcome) -> Iterator[Block]:
    """Yield the console's table."""
    assert result.classified is not None
    n_rows = result.classified.n_rows
    yield _grid(result, result.classified.take(np.arange(min(_ROWS_ON_CONSOLE, n_rows))), "console")
    if n_rows > _ROWS_ON_CONSOLE:
        yield Notes([f"... and {plural(n_rows - _ROWS_ON_CONSOLE, 'more row')}"])


def on_the_page(result: Outcome) -> Iterator[Block]:
    """Yield the leader's ranges as a chart, and as many rows as a page can list."""
    assert result.classified is not None
    rows, is_credal = result.classified, result.leader.name in JNCC2
    affordable = max(1, _MOST_PAIRS // len(result.classes) ** 2)
    listed = rows.listed(min(_MOST_LISTED, affordable), partial(_urgency, result))
    drawn = rows.spread(min(_MOST_DRAWN, affordable))
    if is_credal:
        listed, drawn = rows.with_bounds(listed), rows.with_bounds(drawn)
        names, note = ("NBC's posterior", "NCC2's bounds"), bounds_note(len(result.classes))
        yield from _chart(result, drawn, NCC2, Heading("Posterior bounds", note), names)
    else:
        heading, names = Heading("Ranges", _RANGE_NOTE), (result.leader.short, "range")
        yield from _chart(result, drawn, result.leader.name, heading, names)

    notes = ["A mark says why an answer may be wrong."] if listed.is_marked.any() else []
    if is_credal:
        notes.append("The black line is NBC's posterior, and the band is what NCC2 leaves open.")
    if len(listed.places) < rows.n_rows:
        notes.append(
            f"{len(listed.places)} of {rows.n_rows:,} rows are listed, the marked and the "
            "imprecise ones first. The predictions CSV has every answer."
        )
    yield Heading("Row by row", " ".join(notes))
    if result.others or preamble.doubts_gaps(result.run):
        yield _grid(result, listed, "page")
    if is_credal:
        yield from _instances(result, listed)
        if not result.figures and (
            sizes := sections.set_sizes(result.set_sizes[NCC2], len(result.classes))
        ):
            yield from (Heading("Sets of classes"), *sizes)


def shown_classes(result: Outcome, labels: Sequence[str]) -> tuple[str, Ints]:
    """Return a heading, and the class whose probability each row shows.

    That is the positive class where a decision rests on it, and otherwise the row's answer.
    """
    run = result.run
    if run.positive and (result.is_risk_model or run.settings.positive or run.settings.has_costs):
        return f"P({run.positive})", np.full(len(labels), result.classes.index(run.positive))
    places = {label: place for place, label in enumerate(result.classes)}
    return "posterior", np.array([places[label] for label in labels])


def _with_telling_sets(result: Outcome) -> list[Learner[Any]]:
    """Return the classifiers that only add sets, and the leader if only its sets show the doubt."""
    is_doubted = preamble.doubts_gaps(result.run) and not result.is_risk_model
    return [
        learner
        for learner in result.learners
        if learner.name in result.set_sizes
        and (not learner.has_own_label or (is_doubted and learner is result.leader))
    ]


def _is_open(result: Outcome, block: classified.Block) -> Bools:
    """Mark the rows in which a risk model's range lies on both sides of the threshold."""
    found, threshold = block.predictions[result.leader.name], result.threshold or 0
    if not result.is_risk_model or found.lower is None or found.upper is None:
        return np.zeros(len(block.places), bool)
    positive = result.classes.index(result.run.positive or "")
    lower, upper = found.lower[:, positive], found.upper[:, positive]
    is_open: Bools = (lower <= threshold) & (threshold <= upper) & (lower < upper)
    return is_open


def _urgency(result: Outcome, block: classified.Block) -> Ints:
    sets = block.predictions[_with_telling_sets(result)[0].name].sets
    assert sets is not None
    urgency: Ints = 2 * block.is_marked + ((sets.sum(axis=1) > 1) | _is_open(result, block))
    return urgency


def _grid(result: Outcome, block: classified.Block, medium: Medium) -> Grid:
    """Return each row's answers, the leader's first."""
    assert result.classified is not None
    rows, telling = np.arange(len(block.places)), _with_telling_sets(result)
    columns: list[tuple[str, Sequence[Cell]]] = [("row", list(map(str, block.places[:, 0])))]
    if block.ids is not None:
        columns.append((result.classified.id_name or "id", block.ids))
    for learner in result.learners:
        found = block.predictions[learner.name]
        if learner.has_own_label and found.labels is not None:
            columns.append((learner.short, found.labels))
            is_wanted = learner is result.leader or medium == "page" or not result.is_risk_model
            if "posteriors" in learner.gives and found.scores is not None and is_wanted:
                heading, shown = shown_classes(result, found.labels)
                if learner is not result.leader:
                    heading = f"{learner.short} {heading}"
                columns.append((heading, [share_cell(p, 2) for p in found.scores[rows, shown]]))
                if learner is result.leader and found.lower is not None:
                    assert found.upper is not None
                    ranges = map(_range, found.lower[rows, shown], found.upper[rows, shown])
                    columns.append(("range", list(ranges)))
                    if result.is_risk_model:
                        verdicts = np.where(_is_open(result, block), "open", "holds")
                        columns.append(("decision", verdicts.tolist()))
        if learner in telling and found.sets is not None:
            heading = f"{learner.short} set" if learner.has_own_label else learner.short
            columns.append((heading, bulk.of_sets(found.sets, result.classes, braces)))
    if block.marks is not None and block.is_marked.any():
        if medium == "console":  # the causes go below a table that has no room for them
            columns.append(("mark", ["!" if mark else "" for mark in block.marks]))
        columns.append(("" if medium == "console" else "mark", bulk.of_marks(block)))
    header, cells = zip(*columns, strict=True)
    left = [place for place, column in enumerate(cells) if place and isinstance(column[0], str)]
    return Grid(header, list(zip(*cells, strict=True)), left)


def _range(lower: float, upper: float) -> Value:
    return Value(f"{lower:.1%} to {upper:.1%}", None, lower, upper)


def _chart(
    result: Outcome, block: classified.Block, name: str, heading: Heading, names: tuple[str, str]
) -> Iterator[Block]:
    assert result.classified is not None
    found, n_rows = block.predictions[name], result.classified.n_rows
    if found.scores is None or found.lower is None or found.upper is None:
        return
    rows, whose = np.arange(len(block.places)), result.run.positive or "the likeliest class"
    shown = found.scores.argmax(axis=1)
    if result.run.positive is not None:
        shown[:] = result.classes.index(whose)
    some = f" {len(rows)} evenly spaced rows of {n_rows:,} are drawn." if len(rows) < n_rows else ""
    yield heading._replace(note=heading.note + some)
    values: list[Floats] = [a[rows, shown] for a in (found.scores, found.lower, found.upper)]
    draw = partial(charts.bands, values[0], values[1], values[2], whose, names)
    yield Chart(draw, f"What is left open of the probability of {whose}, for each row")


def _instances(result: Outcome, block: classified.Block) -> Iterator[Block]:
    """Yield each row with NBC's posteriors and NCC2's bounds, for its likeliest classes."""
    assert result.classified is not None
    credal, classes = block.predictions[NCC2], result.classes
    arrays: list[Any] = [block.predictions[NBC].scores, credal.sets, credal.lower, credal.upper]
    for k, (chance, members, low, high) in enumerate(zip(*arrays, strict=True)):
        shown = np.lexsort([-chance, ~members])[: np.clip(members.sum(), 2, _MOST_BANDS)]
        if len(classes) == 2:
            shown = np.arange(2)
        title = f"Row {block.places[k, 0]}"
        if block.ids is not None:
            title += f", {result.classified.id_name} {block.ids[k]}"
        marks = block.marks[k].splitlines() if block.marks else []
        yield Instance(
            f"{title}: {braces(classes[c] for c in np.flatnonzero(members))}",
            [Band(classes[c], chance[c], low[c], high[c]) for c in shown],
            [f"Mark: {mark}." for mark in marks],
        )
