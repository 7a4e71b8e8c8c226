"""The answers for new rows as blocks: the first few on the console, and more on a page."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from pyncc2._arrays import Bools, Floats, Ints
from pyncc2._jobs import classified
from pyncc2._jobs.outcome import Outcome
from pyncc2._learners.protocol import Learner
from pyncc2._learners.registry import JNCC2, NBC, NCC2
from pyncc2._reports import bulk, headline
from pyncc2._reports.document import (
    Block,
    Cell,
    Chart,
    ClassRange,
    Findings,
    Grid,
    Heading,
    Notes,
    RowAnswer,
    Value,
)
from pyncc2._reports.html import charts
from pyncc2._reports.layout import bounds_note, braces, share_cell
from pyncc2._words import joined, plural, show

_ROWS_ON_CONSOLE = 10
_MOST_LISTED = 60
_MOST_DRAWN = 400
_MOST_RANGES = 4
_RANGE_NOTE = "A range is what the gaps in doubt leave open. It is no confidence interval."
_Column = tuple[str, Sequence[Cell]]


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
        if result.run.settings.doubts_gaps:
            sentences[0] += f" The decision stays the same over the whole range in {settled:,}."
    sentences.append(headline.reliance(result, "It" if sentences else name))
    sentences += headline.empty_rivals(result)
    single = {c.short: result.set_sizes[c.name][1] for c in _with_shown_sets(result)}
    counts = [f"{short} gives one class for {count:,}" for short, count in single.items()]
    sentences.append(f"{joined(counts)} of {rows}.")
    if result.run.settings.doubts_gaps and leader.has_own_posteriors:
        sentences.append(_RANGE_NOTE)
    if marked := sum(int(block.is_marked.sum()) for block in result.classified.blocks):
        sentences.append(f"Check {marked:,} of {rows}: a mark says why the answer may be wrong.")
    return sentences


def first_rows(result: Outcome) -> Iterator[Block]:
    """Yield the console's table."""
    assert result.classified is not None
    n_rows = result.classified.n_rows
    shown = result.classified.take(np.arange(min(_ROWS_ON_CONSOLE, n_rows)))
    columns = _columns(result, shown)
    if shown.is_marked.any():  # the causes go below a table that has no room for them
        columns.append(("mark", np.where(shown.is_marked, "!", "").tolist()))
        columns.append(("", bulk.of_marks(shown)))
    yield _grid(columns)
    if n_rows > _ROWS_ON_CONSOLE:
        more = [f"... and {plural(n_rows - _ROWS_ON_CONSOLE, 'more row')}"]
        yield Findings(more) if shown.is_marked.any() else Notes(more)  # apart from the causes


def on_the_page(result: Outcome) -> Iterator[Block]:
    """Yield the leader's ranges as a chart, and as many rows as a page can list."""
    assert result.classified is not None
    n_rows = result.classified.n_rows
    listed = result.classified.listed(_MOST_LISTED, partial(_urgency, result))
    has_ranges = result.leader.name in JNCC2 and listed.predictions[NCC2].lower is not None
    yield from _chart(result)
    notes = ["The line is NBC's posterior, and the band NCC2's bounds."] if has_ranges else []
    if len(listed.places) < n_rows:
        notes.append(
            f"{len(listed.places)} of {n_rows:,} rows are listed, the marked and the "
            "imprecise ones first. The predictions CSV has every answer."
        )
    yield Heading("Row by row", " ".join(notes))
    if result.others or result.run.settings.doubts_gaps or not has_ranges:
        columns = _columns(result, listed)
        if listed.is_marked.any():
            columns.append(("mark", bulk.of_marks(listed)))
        yield _grid(columns)
    if has_ranges:
        yield from _row_answers(result, listed)


def shown_probabilities(
    result: Outcome, found: classified.Predictions, label: str | None = None
) -> dict[str, Floats]:
    """Return one class's probability in each row, and any limits of it, by their headings.

    Without a ``label`` it is the positive class if a decision rests on that, or else the answer.
    """
    settings = result.run.settings
    if result.is_risk_model or settings.positive or settings.has_costs:
        label = label or result.run.positive
    places = {name: place for place, name in enumerate(result.classes)}
    shown = places[label] if label else [places[answer] for answer in found.labels or ()]
    heading = f"P({label})" if label else "posterior"
    arrays = {heading: found.scores, "lower": found.lower, "upper": found.upper}
    return {name: a[np.arange(len(a)), shown] for name, a in arrays.items() if a is not None}


def _with_shown_sets(result: Outcome) -> list[Learner[Any]]:
    """Return the classifiers that only add sets, and the leader if only its sets show the doubt."""
    is_doubted = result.run.settings.doubts_gaps and not result.is_risk_model
    return [
        learner
        for learner in result.learners
        if learner.name in result.set_sizes
        and (not learner.has_own_label or (is_doubted and learner is result.leader))
    ]


def _is_open(result: Outcome, block: classified.AnsweredRows) -> Bools:
    """Mark the rows in which a risk model's range lies on both sides of the threshold."""
    found, threshold = block.predictions[result.leader.name], result.threshold or 0
    if not result.is_risk_model or found.lower is None:
        return np.zeros(len(block.places), bool)
    _, lower, upper = shown_probabilities(result, found).values()
    is_open: Bools = (lower <= threshold) & (threshold <= upper) & (lower < upper)
    return is_open


def _urgency(result: Outcome, block: classified.AnsweredRows) -> Ints:
    sets = block.predictions[_with_shown_sets(result)[0].name].sets
    assert sets is not None
    urgency: Ints = 2 * block.is_marked + ((sets.sum(axis=1) > 1) | _is_open(result, block))
    return urgency


def _columns(result: Outcome, block: classified.AnsweredRows) -> list[_Column]:
    """Return each row's answers, the leader's first."""
    assert result.classified is not None
    columns: list[_Column] = [("row", list(map(str, block.places[:, 0])))]
    if block.ids is not None:
        columns.append((result.classified.id_name or "id", block.ids))
    for learner in result.learners:
        found = block.predictions[learner.name]
        if learner.has_own_label and found.labels is not None:
            columns.append((learner.short, found.labels))
        if learner is result.leader and learner.has_own_posteriors:
            columns += _probabilities(result, block)
        if learner in _with_shown_sets(result) and found.sets is not None:
            heading = f"{learner.short} set" if learner.has_own_label else learner.short
            columns.append((heading, bulk.of_sets(found.sets, result.classes, braces)))
    return columns


def _grid(columns: Sequence[_Column]) -> Grid:
    header, cells = zip(*columns, strict=True)
    left = [place for place, column in enumerate(cells) if place and isinstance(column[0], str)]
    return Grid(header, list(zip(*cells, strict=True)), left)


def _probabilities(result: Outcome, block: classified.AnsweredRows) -> Iterator[_Column]:
    shown = shown_probabilities(result, block.predictions[result.leader.name])
    (heading, chances), *limits = shown.items()
    yield heading, [share_cell(chance, 2) for chance in chances]
    if limits:
        pairs = zip(shown["lower"], shown["upper"], strict=True)
        yield "range", [Value(f"{low:.1%} to {high:.1%}", None, low, high) for low, high in pairs]
        if result.is_risk_model:
            yield "decision", np.where(_is_open(result, block), "open", "stays").tolist()


def _chart(result: Outcome) -> Iterator[Block]:
    """Draw NCC2's bounds if it or NBC leads, and otherwise the leader's ranges."""
    assert result.classified is not None
    name, names, note = result.leader.name, (result.leader.short, "range"), _RANGE_NOTE
    if name in JNCC2:
        name, names, note = NCC2, charts.CREDAL_NAMES, bounds_note(len(result.classes))
    n_rows = result.classified.n_rows
    rows = np.linspace(0, n_rows - 1, min(_MOST_DRAWN, n_rows)).round().astype(np.intp)
    found = result.classified.take(rows).predictions[name]
    if found.lower is not None:
        if len(rows) < n_rows:
            note += f" {len(rows)} evenly spaced rows of {n_rows:,} are drawn."
        whose = result.run.positive or "the answer"
        chances, lower, upper = shown_probabilities(result, found, result.run.positive).values()
        yield Heading("Posterior bounds" if name == NCC2 else "Ranges", note)
        draw = partial(charts.ranges, chances, lower, upper, whose, names)
        yield Chart(draw, f"What is left open of the probability of {whose}, for each row")


def _row_answers(result: Outcome, block: classified.AnsweredRows) -> Iterator[Block]:
    """Yield each row with NBC's posteriors and NCC2's bounds, for its likeliest classes."""
    assert result.classified is not None
    credal, classes = block.predictions[NCC2], result.classes
    arrays: list[Any] = [block.predictions[NBC].scores, credal.sets, credal.lower, credal.upper]
    for k, (chance, members, low, high) in enumerate(zip(*arrays, strict=True)):
        shown = np.lexsort([-chance, ~members])[: np.clip(members.sum(), 2, _MOST_RANGES)]
        if len(classes) == 2:
            shown = np.arange(2)
        title = f"Row {block.places[k, 0]}"
        if block.ids is not None:
            title += f", {result.classified.id_name} {block.ids[k]}"
        marks = block.marks[k].splitlines() if block.marks else []
        yield RowAnswer(
            f"{title}: {braces(classes[c] for c in np.flatnonzero(members))}",
            [ClassRange(classes[c], chance[c], low[c], high[c]) for c in shown],
            [f"Mark: {mark}." for mark in marks],
        )
