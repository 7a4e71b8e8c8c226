"""pyncc2 calculator."""

from argparse import ArgumentParser, Namespace

from pyncc2._cli import options as shared
from pyncc2._cli.inputs import Inputs
from pyncc2._cli.outputs import Outputs
from pyncc2._commands.calculator.form import Form, form_of
from pyncc2._commands.calculator.page import NBC_CAVEAT, as_json, calculator_page
from pyncc2._errors import OptionError
from pyncc2._learning.classifiers.registry import NBC
from pyncc2._reports import run_facts
from pyncc2._reports.blocks import Block, Findings
from pyncc2._words import listing, plural

EXAMPLES = """\
  pyncc2 calculator patients.csv --threshold 0.1 -o risk.html
  pyncc2 calculator model.json -o risk.html"""
_ONLY_FOR_NCC2 = ("--s", "--epsilon", "--caution")


def configure(parser: ArgumentParser) -> None:
    """Add the options."""
    parser.add_argument("-o", "--output", metavar="PAGE", help="the page to write")
    parser.add_argument(
        "--classifier",
        metavar="NAME",
        dest="classifiers",
        action="append",
        default=[],
        help="nbc, evidence or logistic (default: the one that leads the reports)",
    )
    learning = (flag for flag in shared.LEARNING if flag not in _ONLY_FOR_NCC2)
    shared.add(parser, *learning, *shared.READING, "--json", "--force")


def execute(options: Namespace) -> None:
    """Write the calculator of a table's model, or of a saved one."""
    if not options.output:
        raise OptionError("name the page with -o PAGE, such as -o risk.html.")
    inputs = Inputs(options)
    training, settings = inputs.table_or_model(inputs.first())
    outputs = Outputs(inputs)
    target = outputs.reserve(inputs.path(options.output), precious=True)
    form = form_of(training, settings)
    outputs.write({target: calculator_page(form)})
    outputs.finish(form.notices, _summary(form), as_json(form) | {"files": [str(target)]})


def _summary(form: Form) -> list[Block]:
    fields = f"{plural(len(form.fields), 'field')}: {listing(field.name for field in form.fields)}"
    sentences = [f"{form.learner.title}, with {fields}."]
    if form.learner.name == NBC:
        sentences.append(f"{NBC_CAVEAT} --classifier evidence is made to be calibrated.")
    return [*run_facts.opening_facts(form.run, ()), Findings(sentences)]
