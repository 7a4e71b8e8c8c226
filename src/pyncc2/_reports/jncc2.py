"""The three files of JNCC2 1.11, byte for byte."""

import itertools
import re
from collections.abc import Iterable, Iterator

from pyncc2._data.formats.csv_writer import are_plain, as_text, field
from pyncc2._data.formats.files import Addition
from pyncc2._data.table.table import Attribute, TextColumn
from pyncc2._learning.classifiers.registry import NBC, NCC2
from pyncc2._learning.maths.decision import posteriors
from pyncc2._reports import text_columns
from pyncc2._validation.answer_table import AnswerTable
from pyncc2._validation.result import RunResult
from pyncc2._words import visible

TABLE_NAME = "ResultsTable.csv"
MATRICES_NAME = "ConfMatrices.txt"
TABLE_HEADER = (
    "Dataset,Instances,Features,Classes,ValMethod,NbcAcc,(StdDev),NccDeterm,(StdDev),"
    "NccSingleAcc,(StdDev),NccSetAcc,(StdDev),NccIndetOutSize,(StdDev),Nbc(Ncc-P),(StdDev),"
    "Nbc(Ncc-I),(StdDev)\n"
)
_NCC2_COLUMNS = (
    "determinacy",
    "single_accuracy",
    "set_accuracy",
    "set_size",
    "nbc_when_precise",
    "nbc_when_imprecise",
)
_PLAINLY_QUOTED = re.compile(r'"([^"]*)"')


def table_line(result: RunResult) -> Addition:
    """Return a run's line of ResultsTable.csv."""
    run = result.run
    shape = run.rows, len(run.schema.features), len(result.classes)
    cells = [_cell(run.schema.origin.relation), *map(str, shape), _method(result)]
    estimates = {"accuracy": result.figures[NBC].indicators["accuracy"]}
    estimates |= {name: result.figures[NCC2].indicators[name] for name in _NCC2_COLUMNS}
    for name, estimate in estimates.items():
        undefined = "n.a" if name.startswith("nbc_") and estimate.mean is None else "n.a."
        cells += [
            undefined if value is None else f"{value:.1f}" if name == "set_size" else f"{value:.2%}"
            for value in (estimate.mean, estimate.sd)
        ]
    return Addition(",".join(cells) + ",\n", TABLE_HEADER)


def matrices(result: RunResult) -> Addition:
    """Return a run's part of ConfMatrices.txt."""
    schema = result.run.schema
    labels = [as_text(visible(label)) for label in _written(schema.target)[1:]]
    lines = ["", "", ""]
    for name, title in ((NBC, "NBC"), (NCC2, "NCC2 (matrix refers to determinate instances)")):
        lines += [
            "",
            f"Dataset: {visible(schema.origin.relation)}",
            f"Validation method: {_method(result)}",
            f"Classifier: {title}",
            "\t".join([*labels, "", " <--classified as"]),
        ]
        for counts, label in zip(result.figures[name].confusion.tolist(), labels, strict=True):
            lines.append("\t".join([*(str(int(count)) for count in counts), label]))
    return Addition("\n".join(lines) + "\n")


def predictions(result: RunResult) -> Iterator[str]:
    """Yield the text of a Predictions-Testing file, in parts."""
    run = result.run
    names = [_cell(_written(feature)[0]) for feature in run.schema.features]
    used = list(itertools.compress(names, run.used.values()))
    labels = list(map(_cell, _written(run.schema.target)[1:]))

    lines = list(itertools.compress(names, run.dropped.values()))
    lines = ["Features discretized into a single bin:", *lines, "", ""] if lines else []
    header = [*used, "NbcPosteriorDistribution", *[""] * len(labels[1:])]
    lines += [
        "INSTANCES AND PREDICTIONS",
        "",
        ",".join([*header, "NbcPrediction", "Ncc2Prediction"]),
        ",".join([*[""] * len(used), *labels, ""]),
    ]
    yield "".join(visible(line) + "\n" for line in lines)
    for table in result.tables:
        yield text_columns.lines(_columns(result, table, labels), ",", ",\n")


def _columns(result: RunResult, table: AnswerTable, labels: list[str]) -> Iterator[Iterable[str]]:
    def padded(members: list[str]) -> str:
        return ",".join([*members, *"-" * (len(labels) - len(members))])

    assert table.cells is not None
    places = table.columns_of(result.run.schema.names)
    for place in itertools.compress(places, result.run.used.values()):
        assert place is not None
        yield text_columns.written(table.cells.written[place], _cells)
    nbc, sets = table.answers[NBC], table.answers[NCC2].sets
    assert nbc.label is not None
    assert nbc.log_scores is not None
    assert sets is not None
    yield text_columns.of_numbers(posteriors(nbc.log_scores), "%.2f")
    yield TextColumn(labels, nbc.label)
    yield text_columns.of_sets(sets, labels, padded)


def _cells(written: list[str]) -> Iterable[str]:
    return written if are_plain(written) else map(_cell, written)


def _method(result: RunResult) -> str:
    return "cv" if result.run.testing is None else "t&t"


def _written(attribute: Attribute) -> tuple[str, ...]:
    return attribute.written or (attribute.name, *(attribute.labels or ()))


def _cell(written: str) -> str:
    """Keep a token as written, unless it would split its cell or run as a formula."""
    written = visible(written)
    if quoted := _PLAINLY_QUOTED.fullmatch(written):
        return f'"{as_text(quoted[1])}"'
    return field(written)
