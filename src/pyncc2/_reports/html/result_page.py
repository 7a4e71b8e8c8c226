"""The page of cv, test and predict."""

from collections.abc import Iterator

import numpy as np

from pyncc2._jobs.results import Outcome
from pyncc2._learners.registry import NCC2
from pyncc2._reports import preamble, text
from pyncc2._reports.html import charts, page, validation_page
from pyncc2._reports.html.page import Block, Chart, Heading, Instance, Interval, Notes
from pyncc2._reports.layout import Grid, bounds_note, braces, percent
from pyncc2._words import plural

_MOST_LISTED_ROWS = 60
_MOST_LISTED_CLASSES = 4


def report(result: Outcome) -> str:
    """Return the page."""
    run = result.run
    if result.figures:
        findings = list(validation_page.findings(result))
        blocks = [*validation_page.blocks(result), *validation_page.methods_blocks(result)]
        blocks += _bounds(result)
    else:
        findings, blocks = list(_findings(result)), [*_bounds(result), *_others(result)]
        if sizes := page.set_sizes(result.set_sizes[NCC2], len(result.classes)):
            blocks += [Heading("Sets of classes"), *sizes]
    blocks += [*page.missing_values(run), *page.about(run, result.notices)]
    subject = (run.testing or run.schema.origin).path
    return page.render(text.TITLES[run.command], subject, findings + preamble.caveats(run), blocks)


def _findings(result: Outcome) -> Iterator[str]:
    sizes = result.set_sizes[NCC2]
    yield (
        f"The credal classifier (NCC2) gives one class for {sizes[1]:,} of "
        f"{plural(int(sizes.sum()), 'row')}."
    )
    if several := int(sizes[2:].sum()):
        yield f"For the other {several:,} the data can't justify one class, so it gives a set."


def _bounds(result: Outcome) -> Iterator[Block]:
    if result.bounds is None:
        return
    (drawn, chances, _, lower, upper), n_rows = result.bounds.spread, result.bounds.n_rows
    positive, whose = result.run.positive, "the likeliest class"
    own = np.arange(len(drawn)), chances.argmax(axis=1)
    if positive is not None:
        own, whose = (own[0], np.full(len(drawn), result.classes.index(positive))), positive
    note = bounds_note(len(result.classes))
    if len(drawn) < n_rows:
        note += f" {len(drawn)} evenly spaced rows of {n_rows:,} are drawn."
    yield Heading("Posterior bounds", note)
    image = charts.bands(chances[own], lower[own], upper[own], whose)
    yield Chart(image, f"The bounds on the probability of {whose}, for each row")
    yield from _row_by_row(result)


def _row_by_row(result: Outcome) -> Iterator[Block]:
    assert result.bounds is not None
    assert result.classified is not None
    listed, n_rows = result.bounds.listed, result.bounds.n_rows
    note = f"{page.INTERVAL_NOTE} It is no confidence interval."
    if len(listed.rows) < n_rows:
        note += (
            f" {len(listed.rows)} of {n_rows:,} rows are listed, the imprecise ones first. The "
            "predictions CSV has every answer."
        )
    yield Heading("Row by row", note)
    ids, id_name = result.classified.take(listed.rows).ids, result.classified.id_name
    for k, (i, chance, members, low, high) in enumerate(zip(*listed, strict=True)):
        count = np.clip(members.sum(), 2, _MOST_LISTED_CLASSES)
        shown = np.lexsort([-chance, ~members])[:count]
        if len(result.classes) == 2:
            shown = np.arange(2)
        intervals = [Interval(result.classes[c], chance[c], low[c], high[c]) for c in shown]
        answer = braces(result.classes[c] for c in np.flatnonzero(members))
        name = f"Row {i + 1}" if ids is None else f"Row {i + 1}, {id_name} {ids[k]}"
        yield Instance(f"{name}: {answer}", intervals)


def _others(result: Outcome) -> Iterator[Block]:
    if not result.others:
        return
    assert result.classified is not None
    first, positive = result.classified.first(_MOST_LISTED_ROWS), result.run.positive
    for learner in result.others:
        own, sets = first.predictions[learner.name], first.sets_of(learner.name, result.classes)
        columns = {"row": [str(i + 1) for i in range(len(sets))]}
        if first.ids is not None:
            columns["id"] = list(first.ids)
        columns |= {"class": list(own.labels), "set": list(map(braces, sets))}
        if "posteriors" in learner.gives:
            places = [result.classes.index(positive or label) for label in own.labels]
            chances = own.scores[range(len(sets)), places].tolist()
            columns[f"probability of {positive or 'the class'}"] = list(map(percent, chances))
        else:
            columns["ambiguity"] = [f"{value:.3f}" for value in own.ambiguity]
        yield Heading(f"{learner.title} ({learner.name})", learner.note)
        rows = list(zip(*columns.values(), strict=True))
        yield Grid(list(columns), rows, range(1, len(columns) - 1))
        if result.classified.n_rows > len(rows):
            yield Notes(["The predictions CSV has the other rows."])
