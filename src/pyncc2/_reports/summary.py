"""The summary of cv, test and predict on the console: what matters first, on one screen."""

from collections.abc import Iterator

from pyncc2._jobs.results import Outcome
from pyncc2._learners.registry import NBC, NCC2
from pyncc2._reports import preamble, validation
from pyncc2._reports.layout import WIDTH, Grid, braces, percent, wrapped
from pyncc2._words import plural

ROWS_ON_CONSOLE = 10
_CLASSES_ON_CONSOLE = 6
_NAMES = "NBC is naive Bayes. NCC2 gives a set of classes where the data can't justify one."


def console(result: Outcome) -> list[str]:
    """Return the short summary."""
    run = result.run
    facts = preamble.facts(run, brief=True)
    if result.figures:
        facts = facts._replace(rows=[*facts.rows, ["Validation:", preamble.method(run)]])
    body = _validation(result) if result.figures else _predictions(result)
    notes = [*result.learners_notes, *preamble.caveats(run)]
    return [*facts.lines(), "", *body, *(line for note in notes for line in wrapped(note))]


def grids(result: Outcome) -> list[Grid]:
    """Return the main tables: the indicators, or else the first predictions."""
    if result.figures:
        return [validation.label_grid(result), validation.set_grid(result)]
    return [_first_predictions(result)]


def _validation(result: Outcome) -> Iterator[str]:
    yield from wrapped(validation.headline(result))
    for finding in result.findings:
        yield from wrapped(finding, "! ", "  ")
    classes = validation.class_grid(result, _CLASSES_ON_CONSOLE)
    yield from ("", *classes.lines())
    if len(classes.rows) < sum(bool(own.rows) for own in result.figures[NBC].class_recall or ()):
        yield "These classes fare worst. The result file has all."
    for grid in (
        validation.label_grid(result, brief=True),
        validation.set_grid(result, brief=True),
    ):
        if grid.rows:
            yield from ("", *_glossed(grid))
    if coverage := validation.coverage_grid(result, _CLASSES_ON_CONSOLE):
        yield from ("", *coverage.lines())
    if result.groups:
        by_group = validation.group_grid(result, result.learners[0], limits=False)
        yield from ("", *by_group._replace(rows=by_group.rows[:ROWS_ON_CONSOLE]).lines())
        if (more := len(result.groups) - ROWS_ON_CONSOLE) > 0:
            yield f"... and {plural(more, 'more group')}"
    yield ""
    for note in (_NAMES, validation.interval_note(result), *validation.stakes_notes(result)):
        yield from wrapped(note)


def _glossed(grid: Grid) -> list[str]:
    """Keep the last column, the glosses, beside the figures if it fits, and else put it below."""
    if max(map(len, lines := grid.lines())) <= WIDTH:
        return lines
    figures = Grid(grid.header[:-1], [row[:-1] for row in grid.rows], grid.left)
    glosses = (f"{row[0]}: {row[-1]}." for row in grid.rows if row[-1])
    return figures.lines() + wrapped(" ".join(glosses))


def _predictions(result: Outcome) -> Iterator[str]:
    yield from _first_predictions(result).lines()
    sizes = result.set_sizes[NCC2]
    if (total := int(sizes.sum())) > ROWS_ON_CONSOLE:
        yield f"... and {plural(total - ROWS_ON_CONSOLE, 'more row')}"
    yield from ("", f"NCC2 gives one class for {sizes[1]:,} of {plural(total, 'row')}.")


def _first_predictions(result: Outcome) -> Grid:
    """Each probability is that of the positive class where a decision rests on it."""
    assert result.classified is not None
    run, shown = result.run, result.classified.first(ROWS_ON_CONSOLE)
    columns = [("row", list(map(str, shown.places[:, 0].tolist())))]
    if shown.ids is not None:
        columns.append((result.classified.id_name or "id", list(shown.ids)))
    focus = run.positive if run.settings.positive or run.settings.has_costs else None
    for learner in result.learners:
        own = shown.predictions[learner.name]
        if learner.has_own_label:
            columns.append((learner.short, list(own.labels)))
            if "posteriors" in learner.gives:
                labels = [focus or label for label in own.labels]
                chances = own.scores[range(len(labels)), list(map(result.classes.index, labels))]
                heading = "posterior" if focus is None else f"P({focus})"
                columns.append((heading, list(map(percent, chances.tolist()))))
        else:
            sets = shown.sets_of(learner.name, result.classes)
            columns.append((learner.short, list(map(braces, sets))))
    header = [heading for heading, _ in columns]
    rows = list(zip(*(cells for _, cells in columns), strict=True))
    return Grid(header, rows, [j for j, cell in enumerate(rows[0]) if j and cell[-1:] != "%"])
