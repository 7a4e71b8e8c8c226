"""pyncc2 describe."""

from argparse import ArgumentParser, Namespace

from pyncc2._cli import options as shared
from pyncc2._cli.inputs import Inputs
from pyncc2._cli.outputs import Outputs
from pyncc2._commands.describe.description import describe_model
from pyncc2._commands.describe.report import report_of

EXAMPLES = """\
  pyncc2 describe train.arff --positive bad --html
  pyncc2 describe patients.csv --classifier evidence --html
  pyncc2 describe model.json"""


def configure(parser: ArgumentParser) -> None:
    """Add the options."""
    parser.add_argument(
        "--classifier",
        metavar="NAME",
        dest="classifiers",
        action="append",
        default=[],
        help="describe this one: nbc, evidence or logistic (repeatable)",
    )
    shared.add(parser, *shared.LEARNING, *shared.READING, *shared.REPORTS)


def execute(options: Namespace) -> None:
    """Describe the model of a table, or a saved one."""
    inputs = Inputs(options)
    training, settings = inputs.table_or_model(inputs.first())
    outputs = Outputs(inputs)
    paths = outputs.reserve_report(inputs.files[0].stem)
    found = describe_model(training, settings)
    outputs.report(paths, report_of(found))
