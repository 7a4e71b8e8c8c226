"""pyncc2 describe."""

from argparse import ArgumentParser, Namespace

from pyncc2._cli import options as shared
from pyncc2._cli.inputs import Inputs
from pyncc2._cli.outputs import Outputs
from pyncc2._cli.pair import with_declarations
from pyncc2._describe.readout import read_out
from pyncc2._describe.readout_document import report_of
from pyncc2._errors import Flag, needs_the_rows
from pyncc2._jobs.model import Fitted
from pyncc2._options.option import options_of
from pyncc2._options.reading import ReadOptions
from pyncc2._options.settings import Settings
from pyncc2._store import model_file
from pyncc2._table.table import TypedTable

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
    training, settings = read_training(inputs)
    outputs = Outputs(inputs)
    paths = outputs.reserve_report(inputs.files[0].stem)
    found = read_out(training, settings)
    outputs.report(paths, report_of(found))


def read_training(inputs: Inputs) -> tuple[TypedTable | Fitted, Settings]:
    """Read TRAIN as a table or as a saved model, with its declarations."""
    settings, (path,) = shared.settings(inputs.options), inputs.files
    if not model_file.is_model(path):
        table = inputs.table(path)
        return table, settings._replace(declarations=inputs.declarations(table.schema))
    fitted = model_file.load(path)
    for name, option in options_of(ReadOptions).items():  # no table is read, so none could act
        stored, default = getattr(fitted.schema.origin.options, name), getattr(ReadOptions(), name)
        if getattr(inputs.reading, name) not in (default, stored):
            raise needs_the_rows(Flag(option.flag))
    return fitted, with_declarations(inputs, fitted, settings)
