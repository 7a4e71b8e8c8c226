"""pyncc2 fit."""

from argparse import ArgumentParser, Namespace

from pyncc2._cli import options as shared
from pyncc2._cli.inputs import Inputs
from pyncc2._cli.outputs import Outputs
from pyncc2._cli.training import reading_for, with_declarations
from pyncc2._data.read import read_file
from pyncc2._data.roles import Request
from pyncc2._errors import OptionError
from pyncc2._reports import json_output, preamble
from pyncc2._runner import model_file
from pyncc2._runner.holdout import describe
from pyncc2._runner.model import fit, overridden, update

EXAMPLES = """\
  pyncc2 fit train.arff -o model.json
  pyncc2 fit more.arff --update model.json"""


def configure(parser: ArgumentParser) -> None:
    """Add the options."""
    parser.add_argument("-o", "--output", metavar="MODEL", help="the model file to write")
    text = "add the rows to this model, in place unless -o names another file"
    parser.add_argument("--update", metavar="MODEL", help=text)
    shared.add(parser, *shared.LEARNING, *shared.READING, "--json", "--force")


def execute(options: Namespace) -> None:
    """Learn a model or add to one, and save it."""
    if options.output is None and options.update is None:
        raise OptionError("name the model with -o MODEL, or add to one with --update MODEL.")
    settings, inputs = shared.settings(options), Inputs(options)
    outputs, target = Outputs(inputs), inputs.path(options.output or options.update)
    if options.update is None:
        table = inputs.table(inputs.files[0])
        settings = settings._replace(declarations=inputs.declarations(table.schema))
        outputs.reserve(target, precious=True)
        fitted, notices = fit(table, settings, digest=True)
    else:
        source = inputs.path(options.update)
        fitted = model_file.load(source)
        request = Request(reading_for(fitted.schema, inputs.reading), fitted.schema)
        fitted, notices = overridden(fitted, with_declarations(inputs, fitted, settings))
        table = read_file(inputs.files[0], request)
        outputs.reserve(target, precious=target != source)
        fitted, more = update(fitted, table)
        notices += more
    outputs.write({target: model_file.to_text(fitted)})

    run = describe("fit", fitted, settings)._replace(stored=options.update is not None)
    summary = [*preamble.facts(run, brief=True).lines(), *preamble.caveats(run)]
    if uncut := fitted.uncut():
        summary.append(f"Discretized into a unique bin, and so not used: {', '.join(uncut)}")
    document = json_output.of_run(run, tuple(notices)) | {"files": [str(target)]}
    outputs.finish(notices, lambda: summary, lambda: document)
