"""pyncc2 describe."""

from argparse import ArgumentParser, Namespace

from pyncc2._cli import options as shared
from pyncc2._cli.inputs import Inputs
from pyncc2._cli.outputs import Outputs
from pyncc2._cli.training import reading_for, with_declarations
from pyncc2._errors import needs_the_rows
from pyncc2._jobs.describe.describe import describe
from pyncc2._jobs.model import Fitted
from pyncc2._options.settings import Settings
from pyncc2._reports.description import document, text
from pyncc2._store import model_file
from pyncc2._table.table import Table

EXAMPLES = """\
  pyncc2 describe train.arff --positive bad --html
  pyncc2 describe patients.csv --classifier evidence --html
  pyncc2 describe model.json"""


def configure(parser: ArgumentParser) -> None:
    """Add the options."""
    parser.add_argument(
        "--classifier",
        metavar="evidence",
        dest="classifiers",
        action="append",
        default=[],
        help="also show the evidence classifier's curves and maps",
    )
    shared.add(parser, *shared.LEARNING, *shared.READING, *shared.REPORTS)


def execute(options: Namespace) -> None:
    """Describe the model of a table, or a saved one."""
    inputs = Inputs(options)
    training, settings = _read(inputs)
    outputs = Outputs(inputs)
    report, page = outputs.reserve_report(inputs.files[0].stem)
    found = describe(training, settings)
    texts = {report: text.report(found)}
    if page:
        from pyncc2._reports.html import description_page

        texts[page] = description_page.report(found)
    outputs.write(texts)
    outputs.finish(found.notices, lambda: text.console(found), lambda: document.as_json(found))


def _read(inputs: Inputs) -> tuple[Table | Fitted, Settings]:
    settings, (path,) = shared.settings(inputs.options), inputs.files
    if not model_file.is_model(path):
        table = inputs.table(path)
        return table, settings._replace(declarations=inputs.declarations(table.schema))
    fitted = model_file.load(path)
    reading_for(fitted.schema, inputs.reading)  # refuses what would change the model's columns
    if inputs.reading.group not in (None, fitted.schema.origin.options.group):
        raise needs_the_rows("--group")
    return fitted, with_declarations(inputs, fitted, settings)
