"""The answers for new rows as blocks: the first few on the console, and more on a page."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from pyncc2._arrays import Bools, Floats, Ints
from pyncc2._learning.classifiers.answer import Answer
from pyncc2._learning.classifiers.base import Learner
from pyncc2._learning.classifiers.registry import JNCC2, NCC2
from pyncc2._learning.maths.decision import posteriors
from pyncc2._reports import headline, text_columns
from pyncc2._reports.blocks import (
    CREDAL_NAMES,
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
from pyncc2._reports.display import Display
from pyncc2._reports.formatting import bounds_note, braces, share_cell
from pyncc2._reports.html import charts
from pyncc2._validation.answer_table import AnswerTable
from pyncc2._validation.result import RunResult
from pyncc2._words import joined, plural, show

_ROWS_ON_CONSOLE = 10
_MOST_LISTED = 60  # rows on a page
_MOST_DRAWN = 400  # rows in the chart of ranges
_MOST_RANGES = 4  # classes shown for one row
_RANGE_NOTE = "A range is what the gaps in doubt leave open. It is no confidence interval."
_Column = tuple[str, Sequence[Cell]]


def overview(result: RunResult) -> list[str]:
    """Sum the answers up, and say which rows are marked."""
    leader, rows = result.leader, plural(result.n_answered, "row")
    name, positive, sentences = headline.full_name(leader), result.run.positive, []
    if result.is_risk_model:
        above, settled, place = 0, 0, result.classes.index(positive or "")
        for table in result.tables:
            above += int(np.count_nonzero(table.answers[leader.name].label == place))
            settled += int((~_is_open(result, table)).sum())
        sentences.append(
            f"{name}: the risk of {show(positive or '')} is above {headline.threshold(result)} in "
            f"{above:,} of {rows}."
        )
        if result.run.settings.doubts_gaps:
            sentences[0] += f" The decision stays the same over the whole range in {settled:,}."
    sentences.append(headline.features_used(result, "It" if sentences else name))
    sentences += headline.empty_rivals(result)
    single = {c.short: result.set_sizes[c.name][1] for c in _with_shown_sets(result)}
    if counts := [f"{short} gives one class for {count:,}" for short, count in single.items()]:
        sentences.append(f"{joined(counts)} of {rows}.")
    if result.run.settings.doubts_gaps and leader.has_own_posteriors:
        sentences.append(_RANGE_NOTE)
    if marked := sum(int(table.is_marked.sum()) for table in result.tables):
        sentences.append(f"Check {marked:,} of {rows}: a mark says why the answer may be wrong.")
    return sentences


def first_rows(result: RunResult) -> Iterator[Block]:
    """Yield the console's table."""
    n_rows = result.n_answered
    shown = _taken(result, np.arange(min(_ROWS_ON_CONSOLE, n_rows)))
    columns = _columns(result, shown)
    if shown.is_marked.any():  # the causes go below a table that has no room for them
        columns.append(("mark", np.where(shown.is_marked, "!", "").tolist()))
        columns.append(("", text_columns.of_marks(shown)))
    yield _grid(columns)
    if n_rows > _ROWS_ON_CONSOLE:
        more = [f"... and {plural(n_rows - _ROWS_ON_CONSOLE, 'more row')}"]
        yield Findings(more) if shown.is_marked.any() else Notes(more)  # apart from the causes


def on_the_page(result: RunResult) -> Iterator[Block]:
    """Yield the leader's ranges as a chart, and as many rows as a page can list."""
    n_rows = result.n_answered
    listed = _taken(result, _rows_to_list(result))
    has_ranges = result.leader.name in JNCC2 and listed.answers[NCC2].lower is not None
    yield from _chart(result)
    notes = ["The line is NBC's posterior, and the band NCC2's bounds."] if has_ranges else []
    if listed.n_rows < n_rows:
        notes.append(
            f"{listed.n_rows} of {n_rows:,} rows are listed, the marked and the "
            "imprecise ones first. The predictions CSV has every answer."
        )
    yield Heading("Row by row", " ".join(notes))
    if result.others or result.run.settings.doubts_gaps or not has_ranges:
        columns = _columns(result, listed)
        if listed.is_marked.any():
            columns.append(("mark", text_columns.of_marks(listed)))
        yield _grid(columns)
    if has_ranges:
        yield from _row_answers(result, listed)


def shown_probabilities(
    result: RunResult, answer: Answer, label: str | None = None
) -> dict[str, Floats]:
    """Return one class's probability in each row, and any limits of it, by their headings.

    Without a ``label`` it is the positive class if a decision rests on that, or else the answer.
    """
    settings = result.run.settings
    if result.is_risk_model or settings.positive or settings.has_costs:
        label = label or result.run.positive
    assert answer.log_scores is not None
    shown = result.classes.index(label) if label else answer.label
    heading = f"P({label})" if label else "posterior"
    arrays = {heading: posteriors(answer.log_scores), "lower": answer.lower, "upper": answer.upper}
    return {name: a[np.arange(len(a)), shown] for name, a in arrays.items() if a is not None}


def _taken(result: RunResult, rows: Ints) -> AnswerTable:
    """Return some rows, by their places from 0, with NCC2's bounds and without their cells."""
    rising, start, parts = np.sort(rows), 0, []
    for table in result.tables:
        end = start + table.n_rows
        if len(inside := rising[(start <= rising) & (rising < end)]):
            parts.append(result.with_bounds(table.take(inside - start)))
        if end > rising[-1]:
            break
        start = end
    return AnswerTable.joined(parts).take(np.searchsorted(rising, rows))


def _rows_to_list(result: RunResult) -> Ints:
    """Return all the rows if they are few. Otherwise the marked come first, then the imprecise."""
    if result.n_answered <= _MOST_LISTED:
        return np.arange(result.n_answered)
    rows = ranks = np.zeros(0, np.intp)
    start = 0
    for table in result.tables:
        is_imprecise = _is_open(result, table)
        for learner in _with_shown_sets(result)[:1]:
            sets = table.answers[learner.name].sets
            assert sets is not None
            is_imprecise |= sets.sum(axis=1) > 1
        urgency = 2 * table.is_marked + is_imprecise
        rows, ranks = np.append(rows, start + np.arange(table.n_rows)), np.append(ranks, -urgency)
        start += table.n_rows
        kept = np.argsort(ranks, kind="stable")[:_MOST_LISTED]
        rows, ranks = rows[kept], ranks[kept]
    return rows


def _with_shown_sets(result: RunResult) -> list[Learner[Any]]:
    """Return the classifiers that only add sets, and the leader if only its sets show the doubt."""
    is_doubted = result.run.settings.doubts_gaps and not result.is_risk_model
    return [
        learner
        for learner in result.learners
        if learner.name in result.set_sizes
        and result.run.shows_jncc2
        and (not learner.has_own_label or (is_doubted and learner is result.leader))
    ]


def _is_open(result: RunResult, table: AnswerTable) -> Bools:
    """Mark the rows in which a risk model's range lies on both sides of the threshold."""
    found, threshold = table.answers[result.leader.name], result.threshold or 0
    if not result.is_risk_model or found.lower is None:
        return np.zeros(table.n_rows, bool)
    assert found.upper is not None
    positive = result.classes.index(result.run.positive or "")
    lower, upper = found.lower[:, positive], found.upper[:, positive]
    is_open: Bools = (lower <= threshold) & (threshold <= upper) & (lower < upper)
    return is_open


def _columns(result: RunResult, table: AnswerTable) -> list[_Column]:
    """Return each row's answers, the leader's first."""
    columns: list[_Column] = [("row", list(map(str, table.places[:, 0])))]
    if table.ids is not None:
        columns.append((table.id_name or "id", table.ids))
    for learner, _, labels, sets in text_columns.answer_columns(result, table):
        if learner.has_own_label and labels is not None:
            columns.append((learner.short, labels))
        if learner is result.leader and learner.has_own_posteriors:
            columns += _probabilities(result, table)
        if learner in _with_shown_sets(result) and sets is not None:
            columns.append((learner.short + (" set" if learner.has_own_label else ""), sets))
    return columns


def _grid(columns: Sequence[_Column]) -> Grid:
    header, cells = zip(*columns, strict=True)
    left = [place for place, column in enumerate(cells) if place and isinstance(column[0], str)]
    return Grid(header, list(zip(*cells, strict=True)), left)


def _probabilities(result: RunResult, table: AnswerTable) -> Iterator[_Column]:
    shown = shown_probabilities(result, table.answers[result.leader.name])
    (heading, chances), *limits = shown.items()
    yield heading, [share_cell(chance, 2) for chance in chances]
    if limits:
        pairs = zip(shown["lower"], shown["upper"], strict=True)
        yield "range", [Value(f"{low:.1%} to {high:.1%}", None, low, high) for low, high in pairs]
        if result.is_risk_model:
            yield "decision", np.where(_is_open(result, table), "open", "stays").tolist()


def _chart(result: RunResult) -> Iterator[Block]:
    """Draw NCC2's bounds if it or NBC leads, and otherwise the leader's ranges."""
    name, names, note = result.leader.name, (result.leader.short, "range"), _RANGE_NOTE
    if name in JNCC2:
        name, names, note = NCC2, CREDAL_NAMES, bounds_note(len(result.classes))
    n_rows = result.n_answered
    rows = np.linspace(0, n_rows - 1, min(_MOST_DRAWN, n_rows)).round().astype(np.intp)
    found = _taken(result, rows).answers[name]
    if found.lower is not None:
        if len(rows) < n_rows:
            note += f" {len(rows)} evenly spaced rows of {n_rows:,} are drawn."
        whose = Display(result.run.schema).of_class(result.run.positive) or "the answer"
        chances, lower, upper = shown_probabilities(result, found, result.run.positive).values()
        yield Heading("Posterior bounds" if name == NCC2 else "Ranges", note)
        draw = partial(charts.ranges, chances, lower, upper, whose, names)
        yield Chart(draw, f"What is left open of the probability of {whose}, for each row")


def _row_answers(result: RunResult, table: AnswerTable) -> Iterator[Block]:
    """Yield each row with NBC's posteriors and NCC2's bounds, for its likeliest classes."""
    credal, classes = table.answers[NCC2], result.classes
    assert credal.log_scores is not None  # which are NBC's
    arrays: list[Any] = [posteriors(credal.log_scores), credal.sets, credal.lower, credal.upper]
    for k, (chance, members, low, high) in enumerate(zip(*arrays, strict=True)):
        shown = np.lexsort([-chance, ~members])[: np.clip(members.sum(), 2, _MOST_RANGES)]
        if len(classes) == 2:
            shown = np.arange(2)
        title = f"Row {table.places[k, 0]}"
        if table.ids is not None:
            title += f", {table.id_name} {table.ids[k]}"
        marks = table.marks[k].splitlines() if table.marks else []
        yield RowAnswer(
            f"{title}: {braces(classes[c] for c in np.flatnonzero(members))}",
            [ClassRange(classes[c], chance[c], low[c], high[c]) for c in shown],
            [f"Mark: {mark}." for mark in marks],
        )
