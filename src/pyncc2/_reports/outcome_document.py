"""The report of cv, test and predict: one document behind the summary, the file and the page."""

from collections.abc import Iterator

from pyncc2._jobs.outcome import Outcome
from pyncc2._reports import headline, manual_sections, preamble, validation
from pyncc2._reports.document import Block, Document, Findings, Grid, Medium, Notes, Verbatim
from pyncc2._reports.html import page_of
from pyncc2._reports.plain import lines_of, text_of

TITLES = {
    "cv": "cross-validation",
    "test": "validation on a testing file",
    "predict": "predictions",
}


def document(result: Outcome, medium: Medium) -> Document:
    """Return the report. Its subject is the leading classifier."""
    run = result.run
    blocks = {"console": _on_the_console, "text": _in_the_file, "page": _on_the_page}[medium]
    return Document(TITLES[run.command], (run.testing or run.schema.origin).path, blocks(result))


def summary(result: Outcome) -> list[str]:
    """Return the lines for the console."""
    return lines_of(document(result, "console").blocks)


def grids(result: Outcome) -> list[Grid]:
    """Return the summary's tables of results, for a notebook."""
    blocks = document(result, "console").blocks
    return [block for block in blocks if isinstance(block, Grid) and block.header and block.rows]


def text(result: Outcome) -> Iterator[str]:
    """Yield the text of a Results file, in parts."""
    yield text_of(document(result, "text"))
    if not result.figures:
        from pyncc2._reports import instances

        yield from instances.table(result)


def page(result: Outcome) -> str:
    """Return the page."""
    return page_of(document(result, "page"))


def _on_the_console(result: Outcome) -> Iterator[Block]:
    run = result.run
    facts = preamble.facts(run, brief=True)
    if result.figures:
        yield facts._replace(rows=[*facts.rows, ["Validation:", preamble.method(run)]])
        yield from headline.opening(result, "console")
        yield from validation.tables(result, "console")
    else:
        from pyncc2._reports import row_answers

        yield facts
        yield from row_answers.first_rows(result)
        yield Findings(row_answers.overview(result))
    settings = run.settings
    may_be_ignored = settings.select_features or settings.gap_as_value or settings.coverage
    notes = result.learners_notes if may_be_ignored or run.settings.doubts_gaps else []
    yield Notes([*notes, *preamble.caveats(run)])


def _in_the_file(result: Outcome) -> Iterator[Block]:
    run = result.run
    yield from preamble.head(run, result.notices, "text")
    yield Verbatim([f"Validation Method: {preamble.method(run)}", *preamble.feature_lines(run)])
    if result.figures:
        yield Verbatim(manual_sections.lines(result))
        yield from headline.opening(result, "text")
        yield from validation.tables(result, "text")
        yield from _cohorts(result, "text")
    else:
        from pyncc2._reports import row_answers

        yield Findings([*row_answers.overview(result), *result.learners_notes])
        yield Verbatim(["INSTANCES AND PREDICTIONS"])


def _on_the_page(result: Outcome) -> Iterator[Block]:
    from pyncc2._reports import row_answers, sections
    from pyncc2._reports.html import validation_page

    run = result.run
    if result.figures:
        yield from headline.opening(result, "page")
        yield from validation_page.blocks(result)
        yield from sections.row_account(run, *validation.rows_without_a_class(result))
        yield from _cohorts(result, "page")
        yield from validation_page.methods_section(result)
    else:
        yield Findings([*row_answers.overview(result), *preamble.caveats(run)])
    if not run.is_cross_validation:
        yield from row_answers.on_the_page(result)
    yield from sections.missing_values(run)
    yield from sections.about(run, [*result.notices, *result.learners_notes])


def _cohorts(result: Outcome, medium: Medium) -> Iterator[Block]:
    if result.cohorts:
        from pyncc2._reports import table_one

        yield from table_one.blocks(result.run.schema, result.cohorts, medium)
