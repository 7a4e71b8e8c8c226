"""The report of cv, test and predict.

On small data start-up is most of the time, so the sections that a plain cv doesn't write are
imported inside the generators that give them.
"""

from collections.abc import Iterator
from functools import partial

from pyncc2._jobs.outcome import Outcome
from pyncc2._reports import headline, manual_sections, preamble, validation
from pyncc2._reports.document import (
    CONSOLE,
    EVERYWHERE,
    FILES,
    PAGE,
    PLAIN,
    TEXT,
    Block,
    Findings,
    Notes,
    Only,
    Report,
    Verbatim,
)

TITLES = {
    "cv": "cross-validation",
    "test": "validation on a testing file",
    "predict": "predictions",
}


def report_of(result: Outcome) -> Report:
    """Return the report, which is about the leading classifier."""
    run = result.run
    return Report(
        TITLES[run.command],
        subject=(run.testing or run.schema.origin).path,
        notices=result.notices,
        blocks=partial(_blocks, result),
        json=partial(_json, result),
        appendix=partial(_every_prediction, result),
    )


def _blocks(result: Outcome) -> Iterator[Block]:
    """Yield the whole report, in order."""
    run, settings = result.run, result.run.settings
    yield from preamble.head(run, result.notices, with_method=bool(result.figures))
    yield Only(TEXT, Verbatim(manual_sections.lines(result)))
    yield from _validation(result) if result.figures else _predictions(result)
    may_be_ignored = settings.select_features or settings.gap_as_value or settings.coverage
    notes = result.learners_notes if may_be_ignored or settings.doubts_gaps else []
    yield Only(CONSOLE, Notes([*notes, *preamble.caveats(run)]))
    yield Only(PAGE, _end_of_the_page(result))


def _validation(result: Outcome) -> Iterator[Block]:
    """Yield the figures. A page has the sets, and a risk model's classes, after the subgroups."""
    yield from headline.opening(result)
    yield Only(TEXT if result.is_risk_model else EVERYWHERE, validation.classes(result))
    yield from validation.leader(result)
    yield Only(PAGE, _curves(result))
    yield from validation.rivals(result)
    yield Only(PLAIN, validation.sets(result))
    for column in result.subgroups:
        yield from validation.subgroups(result, column)
        yield Only(PAGE, _forest_plots(result, column))
    yield Only(PLAIN, validation.footnotes(result))
    if result.is_risk_model:
        yield Only(PAGE, validation.classes(result))
    yield Only(PAGE, validation.sets(result), _after_the_tables(result))
    yield Only(FILES, _table_one(result))


def _predictions(result: Outcome) -> Iterator[Block]:
    from pyncc2._reports import row_answers

    notes = Only(TEXT, *result.learners_notes), Only(PAGE, *preamble.caveats(result.run))
    yield Only(CONSOLE, row_answers.first_rows(result))
    yield Findings([*row_answers.overview(result), *notes])
    yield Only(TEXT, Verbatim(["INSTANCES AND PREDICTIONS"]))


def _every_prediction(result: Outcome) -> Iterator[str]:
    if not result.figures:
        from pyncc2._reports import instances

        yield from instances.text(result)


def _json(result: Outcome) -> Iterator[str]:
    from pyncc2._reports import json_output

    return json_output.parts(result)


def _table_one(result: Outcome) -> Iterator[Block]:
    if result.cohorts:
        from pyncc2._reports import table_one

        yield table_one.section(result.run.schema, result.cohorts)


def _curves(result: Outcome) -> Iterator[Block]:
    from pyncc2._reports.html import validation_page

    yield from validation_page.curves(result)


def _forest_plots(result: Outcome, column: str) -> Iterator[Block]:
    from pyncc2._reports.html import validation_page

    yield from validation_page.forest_plots(result, column)


def _after_the_tables(result: Outcome) -> Iterator[Block]:
    from pyncc2._reports.html import validation_page

    yield from validation_page.after_the_tables(result)


def _end_of_the_page(result: Outcome) -> Iterator[Block]:
    from pyncc2._reports import row_answers, sections
    from pyncc2._reports.html import validation_page

    if result.figures:
        yield from validation_page.methods_section(result)
    if not result.run.is_cross_validation:
        yield from row_answers.on_the_page(result)
    yield from sections.missing_values(result.run)
    yield from sections.about(result.run, [*result.notices, *result.learners_notes])
