"""The report of cv, test and predict.

On small data start-up is most of the time, so the sections that a plain cv doesn't write are
imported inside the generators that give them.
"""

from collections.abc import Iterator, Set
from functools import partial

from pyncc2._learning.classifiers.registry import NBC, NCC2
from pyncc2._reports import headline, run_facts, validation
from pyncc2._reports.blocks import (
    CONSOLE,
    EVERYWHERE,
    FILES,
    PAGE,
    PLAIN,
    TEXT,
    Block,
    Findings,
    Grid,
    Notes,
    Only,
    Report,
    Verbatim,
)
from pyncc2._reports.formatting import figure, with_spread
from pyncc2._reports.plain_text import grid_lines
from pyncc2._validation.result import RunResult
from pyncc2._validation.statistics.estimates import Estimate
from pyncc2._validation.statistics.metrics import METRICS
from pyncc2._words import plural

_TITLES = {
    "cv": "cross-validation",
    "test": "validation on a testing file",
    "predict": "predictions",
}


def report_of(result: RunResult) -> Report:
    """Return the report, which is about the leading classifier."""
    run = result.run
    return Report(
        _TITLES[run.command],
        subject=(run.testing or run.schema.origin).path,
        notices=result.notices,
        blocks=partial(_blocks, result),
        json=partial(_json, result),
        appendix=partial(_every_prediction, result),
    )


def _blocks(result: RunResult) -> Iterator[Block]:
    """Yield the whole report, in order."""
    run, settings = result.run, result.run.settings
    yield from run_facts.opening_facts(run, result.notices, with_method=bool(result.figures))
    of_jncc2 = Only(TEXT, Verbatim(_jncc2_sections(result)))
    findings = _validation(result) if result.figures else _predictions(result)
    yield from (*findings, of_jncc2) if result.stands_alone else (of_jncc2, *findings)
    if not result.figures:
        yield Only(TEXT, Verbatim(["INSTANCES AND PREDICTIONS"]))
    may_be_ignored = settings.select_features or settings.gap_as_value or settings.coverage
    notes = result.learners_notes if may_be_ignored or settings.doubts_gaps else []
    yield Only(CONSOLE, Notes([*notes, *run_facts.caveats(run)]))
    yield Only(PAGE, _end_of_the_page(result))


def _validation(result: RunResult) -> Iterator[Block]:
    """Yield the figures. A page has the sets, and a risk model's classes, after the subgroups."""
    yield from headline.opening(result)
    if not result.stands_alone:
        yield Only(TEXT if result.is_risk_model else EVERYWHERE, validation.classes(result))
    yield from validation.leader(result)
    if result.stands_alone:
        yield Only(TEXT, Verbatim(_matrix(result, result.leader.name, result.leader.short)))
    yield Only(PAGE, _curves(result))
    yield from validation.rivals(result)
    yield Only(PLAIN, validation.sets(result))
    for column in result.subgroups:
        yield from validation.subgroups(result, column)
        yield Only(PAGE, _forest_plots(result, column))
    yield Only(PLAIN, validation.footnotes(result))
    if result.is_risk_model and result.run.shows_jncc2:
        yield Only(FILES if result.stands_alone else PAGE, validation.classes(result))
    yield Only(PAGE, validation.sets(result), _after_the_tables(result))
    yield Only(FILES, _table_one(result))


def _predictions(result: RunResult) -> Iterator[Block]:
    from pyncc2._reports import row_answers

    notes = Only(TEXT, *result.learners_notes), Only(PAGE, *run_facts.caveats(result.run))
    yield Only(CONSOLE, row_answers.first_rows(result))
    yield Findings([*row_answers.overview(result), *notes])


def _every_prediction(result: RunResult) -> Iterator[str]:
    if not result.figures:
        from pyncc2._reports import all_predictions

        yield from all_predictions.as_text(result)


def _json(result: RunResult) -> Iterator[str]:
    from pyncc2._reports import json_output

    return json_output.parts(result)


def _table_one(result: RunResult) -> Iterator[Block]:
    if result.cohorts:
        from pyncc2._reports import table_one

        yield table_one.section(result.run.schema, result.cohorts)


def _curves(result: RunResult) -> Iterator[Block]:
    from pyncc2._reports.html import validation_page

    yield from validation_page.curves(result)


def _forest_plots(result: RunResult, column: str) -> Iterator[Block]:
    from pyncc2._reports.html import validation_page

    yield from validation_page.forest_plots(result, column)


def _after_the_tables(result: RunResult) -> Iterator[Block]:
    from pyncc2._reports.html import validation_page

    yield from validation_page.after_the_tables(result)


def _end_of_the_page(result: RunResult) -> Iterator[Block]:
    from pyncc2._reports import row_answers, sections
    from pyncc2._reports.html import validation_page

    if result.figures:
        yield from validation_page.methods_section(result)
    if not result.run.is_cross_validation:
        yield from row_answers.on_the_page(result)
    yield from sections.missing_values(result.run)
    yield from sections.about(result.run, [*result.notices, *result.learners_notes])


def _jncc2_sections(result: RunResult) -> Iterator[str]:
    """Yield the method, NBC's and NCC2's sections, and one like them for each other classifier."""
    yield f"Validation Method: {run_facts.validation_method(result.run)}"
    yield from run_facts.feature_lines(result.run)
    if not result.figures:
        return
    yield ""
    if result.run.is_cross_validation:
        yield "+- is the standard deviation over the folds, not a confidence interval."
        if result.run.groups is None:
            yield "Each figure is the mean over the folds in which it is defined, or else n.a."
        else:
            yield "The folds differ in size, so each figure pools their rows."
        yield from ("Confusion matrices are means over the runs.", "")
    yield "Naive Bayesian Classifier"
    yield from _single_valued(result, NBC)
    yield from ("", "Naive Credal Classifier2")
    yield from _labelled(result, NCC2, {"sets"})
    yield from _matrix(result, NCC2, "precise answers only")
    yield from ("", "Analysis of NBC accuracy on subsets of instances")
    yield from _labelled(result, NCC2, {"sets", "reference"})
    for learner in result.others if result.run.shows_jncc2 else ():
        yield from ("", f"{learner.title} ({learner.name})")
        if learner.note:
            yield learner.note
        if "label" in learner.gives:
            yield from _single_valued(result, learner.name)
        if result.figures[learner.name].triage is not None:
            yield f"{learner.set_title}:"
            yield from _labelled(result, learner.name, {"sets"})


def _single_valued(result: RunResult, classifier: str) -> Iterator[str]:
    yield from _labelled(result, classifier, set())
    yield "PER CLASS ACCURACY"
    estimates = result.figures[classifier].class_accuracy or ()
    rows = [
        ["", f"{label}:", with_spread("accuracy", estimate), _behind(result, "accuracy", estimate)]
        for label, estimate in zip(result.classes, estimates, strict=True)
    ]
    yield from grid_lines(Grid((), rows, range(4)))
    yield from _matrix(result, classifier)


def _labelled(result: RunResult, classifier: str, section: Set[str]) -> Iterator[str]:
    """Write one section's metrics: those of the label, of the sets, or of the reference."""
    for key, estimate in result.figures[classifier].indicators.items():
        metric = METRICS[key]
        is_in_section = metric.by_fold and metric.needs & {"sets", "reference"} == section
        if is_in_section and result.shows(key):
            rows = f"  {_behind(result, key, estimate)}" if metric.of_a_subset else ""
            yield f"{metric.heading or metric.label.upper()}: {with_spread(key, estimate)}{rows}"


def _behind(result: RunResult, key: str, estimate: Estimate) -> str:
    """Count the rows behind a figure. In cross-validation, give the figure over all of them too."""
    if not result.run.is_cross_validation or estimate.pooled is None:
        return f"({plural(estimate.rows, 'row')})"
    counted = plural(estimate.rows, "row")
    if METRICS[key].decimals is None:
        counted = f"{round(estimate.pooled * estimate.rows):,} of {counted}"
    runs = plural(result.run.repeats, "run")
    return f"(pooled over {runs}: {figure(key, estimate.pooled)}, {counted})"


def _matrix(result: RunResult, classifier: str, note: str = "") -> Iterator[str]:
    yield "CONFUSION MATRIX" + (f" ({note})" if note else "")
    matrix, decimals = result.figures[classifier].confusion, int(result.run.repeats > 1)
    rows = [
        ["", *(f"{count:.{decimals}f}" for count in counts), label]
        for counts, label in zip(matrix.tolist(), result.classes, strict=True)
    ]
    yield from grid_lines(Grid(["", *result.classes, "<-- classified as"], rows, (-1,)))
