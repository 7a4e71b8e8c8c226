"""pyncc2 explain."""

from argparse import ArgumentParser, Namespace

from pyncc2._cli import console
from pyncc2._cli import options as shared
from pyncc2._cli.inputs import Inputs
from pyncc2._cli.outputs import Outputs
from pyncc2._commands.explain.explainer import explain
from pyncc2._commands.explain.report import report_of
from pyncc2._learning.new_rows import learn

EXAMPLES = """\
  pyncc2 explain train.arff noclass.arff --row 3
  pyncc2 explain cohort.csv new-patients.csv --id record --row-id P017 --classifier evidence
  pyncc2 explain model.json new-patients.csv --html"""


def configure(parser: ArgumentParser) -> None:
    """Add the options."""
    text = "explain only this row, counted from 1 (repeatable)"
    parser.add_argument("--row", metavar="N", type=int, action="append", help=text)
    text = "explain only the rows that have this in the column of --id (repeatable)"
    parser.add_argument("--row-id", metavar="ID", action="append", help=text)
    shared.add(
        parser, "--classifier", "--resamples", *shared.LEARNING, *shared.READING, *shared.REPORTS
    )


def execute(options: Namespace) -> None:
    """Explain the second file's rows."""
    inputs = Inputs(options)
    training, settings = inputs.first_of_two(for_figures=False)
    outputs = Outputs(inputs)
    paths = outputs.reserve_report(inputs.files[1].stem)
    with console.progress(doing="learning"):
        learnt = learn(training, settings)
    new = inputs.new_rows(learnt, inputs.files[1], with_class=False)
    with console.progress("step") as progress:
        result = explain(learnt, new, rows=options.row, ids=options.row_id, progress=progress)
    outputs.report(paths, report_of(result))
