"""The sections of JNCC2's manual in the text report, in its order and with its labels."""

from collections.abc import Iterator, Set

from pyncc2._evaluation.metrics import METRICS
from pyncc2._evaluation.tally import Estimate
from pyncc2._jobs.outcome import Outcome
from pyncc2._learners.registry import NBC, NCC2
from pyncc2._reports import preamble
from pyncc2._reports.document import Grid
from pyncc2._reports.layout import figure, with_spread
from pyncc2._reports.plain import grid_lines
from pyncc2._words import plural


def lines(result: Outcome) -> Iterator[str]:
    """Yield the method, NBC's and NCC2's sections, and one like them for each other classifier."""
    yield f"Validation Method: {preamble.method(result.run)}"
    yield from preamble.feature_lines(result.run)
    if not result.figures:
        return
    yield ""
    if result.run.is_cross_validation:
        yield preamble.SPREAD_NOTE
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
    for learner in result.others:
        yield from ("", f"{learner.title} ({learner.name})")
        if learner.note:
            yield learner.note
        if "label" in learner.gives:
            yield from _single_valued(result, learner.name)
        if result.figures[learner.name].triage is not None:
            yield f"{learner.set_title}:"
            yield from _labelled(result, learner.name, {"sets"})


def _single_valued(result: Outcome, classifier: str) -> Iterator[str]:
    yield from _labelled(result, classifier, set())
    yield "PER CLASS ACCURACY"
    estimates = result.figures[classifier].class_accuracy or ()
    rows = [
        ["", f"{label}:", with_spread("accuracy", estimate), _behind(result, "accuracy", estimate)]
        for label, estimate in zip(result.classes, estimates, strict=True)
    ]
    yield from grid_lines(Grid((), rows, range(4)))
    yield from _matrix(result, classifier)


def _labelled(result: Outcome, classifier: str, section: Set[str]) -> Iterator[str]:
    """Write one section's metrics: those of the label, of the sets, or of the reference."""
    for key, estimate in result.figures[classifier].indicators.items():
        metric = METRICS[key]
        if metric.by_fold and metric.needs & {"sets", "reference"} == section:
            rows = f"  {_behind(result, key, estimate)}" if metric.of_a_subset else ""
            yield f"{metric.heading or metric.label.upper()}: {with_spread(key, estimate)}{rows}"


def _behind(result: Outcome, key: str, estimate: Estimate) -> str:
    """Count the rows behind a figure. In cross-validation, give the figure over all of them too."""
    if not result.run.is_cross_validation or estimate.pooled is None:
        return f"({plural(estimate.rows, 'row')})"
    counted = plural(estimate.rows, "row")
    if METRICS[key].decimals is None:
        counted = f"{round(estimate.pooled * estimate.rows):,} of {counted}"
    runs = plural(result.run.repeats, "run")
    return f"(pooled over {runs}: {figure(key, estimate.pooled)}, {counted})"


def _matrix(result: Outcome, classifier: str, note: str = "") -> Iterator[str]:
    yield "CONFUSION MATRIX" + (f" ({note})" if note else "")
    matrix, decimals = result.figures[classifier].confusion, int(result.run.repeats > 1)
    rows = [
        ["", *(f"{count:.{decimals}f}" for count in counts), label]
        for counts, label in zip(matrix.tolist(), result.classes, strict=True)
    ]
    yield from grid_lines(Grid(["", *result.classes, "<-- classified as"], rows, (-1,)))
