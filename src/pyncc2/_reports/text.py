"""The text report of cv, test and predict, with the sections and labels of JNCC2's manual."""

from collections.abc import Iterator, Set

from pyncc2._evaluation.metrics import METRICS
from pyncc2._evaluation.tally import Estimate
from pyncc2._jobs.results import Outcome
from pyncc2._learners.registry import NBC, NCC2
from pyncc2._reports import instances, preamble, validation
from pyncc2._reports.layout import Grid, amount, page, with_spread, wrapped

TITLES = {
    "cv": "cross-validation",
    "test": "validation on a testing file",
    "predict": "predictions",
}


def report(result: Outcome) -> Iterator[str]:
    """Yield the text of a Results file, in parts."""
    run = result.run
    lines = preamble.opening(run, TITLES[run.command], result.notices)
    lines += ["", f"Validation Method: {preamble.method(run)}", *preamble.feature_lines(run)]
    if result.figures:
        yield page([*lines, *_indicators(result), *_validation(result)])
    else:
        yield page([*lines, *result.learners_notes, "", "INSTANCES AND PREDICTIONS"])
        yield from instances.table(result)


def _indicators(result: Outcome) -> Iterator[str]:
    if result.run.testing is None:
        yield ""
        yield preamble.SPREAD_NOTE
        yield "Each figure is the mean over the folds in which it is defined, or else n.a."
        yield "Confusion matrices and numbers of rows are means over the runs."
    yield from ("", "Naive Bayesian Classifier")
    yield from _single_valued(result, NBC)
    yield from ("", "Naive Credal Classifier2")
    yield from _labelled(result, NCC2, {"sets"})
    yield from _matrix(result, NCC2, "precise answers only")
    yield from ("", "Analysis of NBC accuracy on subsets of instances")
    yield from _labelled(result, NCC2, {"sets", "reference"})
    for learner in result.others:
        yield from ("", f"{learner.title} ({learner.name})")
        if learner.note:
            yield learner.note
        if "label" in learner.gives:
            yield from _single_valued(result, learner.name)
        if "sets" in learner.gives:
            yield f"{learner.set_title}:"
            yield from _labelled(result, learner.name, {"sets"})


def _validation(result: Outcome) -> Iterator[str]:
    """Write what JNCC2 lacks, after its own sections."""
    yield from ("", "Validation figures", *wrapped(validation.headline(result)))
    for note in (
        *result.findings,
        validation.interval_note(result),
        *validation.stakes_notes(result),
    ):
        yield from wrapped(note, indent="  ")
    yield from ("", *validation.label_grid(result).lines())
    yield from ("", *validation.class_grid(result).lines())
    for learner in validation.with_sets(result):
        yield from ("", f"Sets of {learner.short}, by true class")
        yield from validation.triage_grid(result, learner).lines()
    for learner in validation.labelling(result) if result.groups else ():
        yield from ("", *validation.group_grid(result, learner).lines())


def _single_valued(result: Outcome, classifier: str) -> Iterator[str]:
    yield from _labelled(result, classifier, set())
    yield "PER CLASS ACCURACY"
    estimates = result.figures[classifier].class_accuracy or ()
    rows = [
        ["", f"{label}:", with_spread("accuracy", estimate), _rows(result, estimate)]
        for label, estimate in zip(result.classes, estimates, strict=True)
    ]
    yield from Grid((), rows, range(4)).lines()
    yield from _matrix(result, classifier)


def _labelled(result: Outcome, classifier: str, section: Set[str]) -> Iterator[str]:
    """Write one section's metrics: those of the label, of the sets, or of the reference."""
    for key, estimate in result.figures[classifier].indicators.items():
        metric = METRICS[key]
        if metric.by_fold and metric.needs & {"sets", "reference"} == section:
            rows = f"  {_rows(result, estimate)}" if metric.of_a_subset else ""
            yield f"{metric.heading or metric.label.upper()}: {with_spread(key, estimate)}{rows}"


def _rows(result: Outcome, estimate: Estimate) -> str:
    count = amount(estimate.rows / result.run.repeats)
    noun = "row" if count == "1" else "rows"
    return f"({count} {noun} a run)" if result.run.repeats > 1 else f"({count} {noun})"


def _matrix(result: Outcome, classifier: str, note: str = "") -> Iterator[str]:
    yield "CONFUSION MATRIX" + (f" ({note})" if note else "")
    matrix, decimals = result.figures[classifier].confusion, int(result.run.repeats > 1)
    rows = [
        ["", *(f"{count:.{decimals}f}" for count in counts), label]
        for counts, label in zip(matrix.tolist(), result.classes, strict=True)
    ]
    yield from Grid(["", *result.classes, "<-- classified as"], rows, (-1,)).lines()
