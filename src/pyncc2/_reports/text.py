"""The text report of cv, test and predict, with the sections and labels of JNCC2's manual."""

from collections.abc import Iterator

from pyncc2._evaluation.indicators import Estimate
from pyncc2._jobs.results import Result
from pyncc2._reports import preamble
from pyncc2._reports.layout import Grid, amount, braces, page, with_spread
from pyncc2._reports.summary import NUMERICAL_NOTE, sets_of

TITLES = {
    "cv": "cross-validation",
    "test": "validation on a testing file",
    "predict": "predictions",
}
_SET_LABELS = {
    "determinacy": "PRECISE CLASSIFICATIONS",
    "single_accuracy": "SINGLE ACCURACY",
    "set_accuracy": "SET ACCURACY",
    "set_size": "AVERAGE SIZE OF IMPRECISE OUTPUT",
    "u65": "UTILITY u65",
    "u80": "UTILITY u80",
    "coverage": "ANSWER HOLDS THE TRUE CLASS",
}
_SUBSET_LABELS = {
    "nbc_when_precise": "NBC accuracy when NCC2 is precise",
    "nbc_when_imprecise": "NBC accuracy when NCC2 is imprecise",
}
_OF_A_SUBSET = {"single_accuracy", "set_accuracy", "set_size", *_SUBSET_LABELS}


def report(result: Result) -> str:
    """Return the text of a Results file."""
    run = result._run
    lines = preamble.opening(run, TITLES[run.command], result.notices)
    lines += ["", f"Validation Method: {preamble.method(run)}", *preamble.feature_lines(run)]
    lines += _indicators(result) if result.indicators else _instances(result)
    return page(lines)


def _indicators(result: Result) -> Iterator[str]:
    if result._run.testing is None:
        yield ""
        yield preamble.SPREAD_NOTE
        yield "Each figure is the mean over the folds in which it is defined, or else n.a."
        yield "Confusion matrices and numbers of rows are means over the runs."
    yield from ("", "Naive Bayesian Classifier")
    yield from _single_valued(result, "nbc")
    yield from ("", "Naive Credal Classifier2")
    yield from _labelled(result, "ncc2", _SET_LABELS)
    yield from _matrix(result, "ncc2", "precise answers only")
    yield from ("", "Analysis of NBC accuracy on subsets of instances")
    yield from _labelled(result, "ncc2", _SUBSET_LABELS)
    for choice in result._run.settings.classifiers:
        yield from ("", f"{choice.title} ({choice.name})", NUMERICAL_NOTE)
        yield from _single_valued(result, choice.name)
        yield f"Its plausible set, at tolerance {choice.parameters.tolerance:g}:"
        yield from _labelled(result, choice.name, _SET_LABELS)


def _single_valued(result: Result, classifier: str) -> Iterator[str]:
    labels = {"accuracy": "ACCURACY", "accuracy_rejection_area": "ACCURACY-REJECTION AREA"}
    yield from _labelled(result, classifier, labels)
    yield "PER CLASS ACCURACY"
    rows = [
        ["", f"{label}:", with_spread("accuracy", estimate), _rows(result, estimate)]
        for label, estimate in zip(result.classes, result.class_accuracy[classifier], strict=True)
    ]
    yield from Grid((), rows, range(4)).lines()
    yield from _matrix(result, classifier)


def _labelled(result: Result, classifier: str, labels: dict[str, str]) -> Iterator[str]:
    for name, label in labels.items():
        if estimate := result.indicators[classifier].get(name):
            rows = f"  {_rows(result, estimate)}" if name in _OF_A_SUBSET else ""
            yield f"{label}: {with_spread(name, estimate)}{rows}"


def _rows(result: Result, estimate: Estimate) -> str:
    count = amount(estimate.rows / result._run.repeats)
    return f"({count} row{'s' * (count != '1')}{' a run' * (result._run.repeats > 1)})"


def _matrix(result: Result, classifier: str, note: str = "") -> Iterator[str]:
    yield "CONFUSION MATRIX" + (f" ({note})" if note else "")
    decimals = int(result._run.repeats > 1)
    rows = [
        ["", *(f"{count:.{decimals}f}" for count in counts), label]
        for counts, label in zip(result.confusion[classifier].tolist(), result.classes, strict=True)
    ]
    yield from Grid(["", *result.classes, "<-- classified as"], rows, (-1,)).lines()


def _instances(result: Result) -> Iterator[str]:
    run = result._run
    assert run.testing is not None
    assert run.testing.cells is not None
    cells = dict(zip(run.testing.cells.names, run.testing.cells.columns, strict=True))
    names = [column.attribute.name for column in run.testing.features]
    header = ["ROW", *names, "NBC", "PREDICTION"]
    columns = [
        [str(i + 1) for i in range(len(run.testing.lines))],
        *(cells[name] for name in names),
        result.predictions["nbc"].labels,
        list(map(braces, sets_of(result, result.predictions["ncc2"]))),
    ]
    for choice in run.settings.classifiers:
        own = result.predictions[choice.name]
        header += [choice.name, f"{choice.name} plausible"]
        columns += [own.labels, list(map(braces, sets_of(result, own)))]
    yield from [NUMERICAL_NOTE] * bool(run.settings.classifiers)
    yield from ("", "INSTANCES AND PREDICTIONS")
    yield from Grid(header, list(zip(*columns, strict=True)), range(1, len(header))).lines()
