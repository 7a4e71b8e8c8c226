"""pyncc2 fit."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator

from pyncc2._cli import options as shared
from pyncc2._cli.inputs import Inputs
from pyncc2._cli.outputs import Outputs
from pyncc2._errors import DataError, OptionError
from pyncc2._learning import model_file
from pyncc2._learning.classifiers.registry import JNCC2
from pyncc2._learning.model import FittedModel, fit
from pyncc2._reports import json_output, plain_text, run_facts
from pyncc2._reports.blocks import Notes, Verbatim
from pyncc2._words import joined, listing, plural, show

EXAMPLES = """\
  pyncc2 fit train.arff -o model.json
  pyncc2 fit more.arff --update model.json"""


def configure(parser: ArgumentParser) -> None:
    """Add the options."""
    parser.add_argument("-o", "--output", metavar="MODEL", help="the model file to write")
    text = "add the rows to this model, in place unless -o names another file"
    parser.add_argument("--update", metavar="MODEL", help=text)
    shared.add(parser, *shared.LEARNING, *shared.CLASSIFIERS, *shared.READING, "--json", "--force")


def execute(options: Namespace) -> None:
    """Learn a model or add to one, and save it."""
    if options.output is None and options.update is None:
        raise OptionError("name the model with -o MODEL, or add to one with --update MODEL.")
    inputs = Inputs(options)
    outputs, target = Outputs(inputs), inputs.path(options.output or options.update)
    source = None if options.update is None else inputs.path(options.update)
    if source is not None and not source.is_file():
        raise DataError(f"{source}: no such file. Make the model first, with -o.")
    with outputs.locked(outputs.reserve(target, precious=target != source)):
        if source:
            fitted, notices = inputs.updated(model_file.load(source), inputs.files[0])
        else:
            fitted, notices = fit(*inputs.table(inputs.files[0], to_keep=True), to_keep=True)
        outputs.reserve(target)  # again, now that every file that the run reads is known
        outputs.write({target: model_file.to_text(fitted)})

    run = fitted.run("fit", stored=options.update is not None)
    use = Verbatim([line for sentence in _use(fitted) for line in plain_text.wrapped(sentence)])
    summary = [*run_facts.opening_facts(run, notices), Notes(run_facts.caveats(run)), use]
    document = json_output.of_run(run, tuple(notices))
    document |= {"leader": fitted.settings.leader, "files": [str(target)]}
    outputs.finish(notices, summary, document)


def _use(fitted: FittedModel) -> Iterator[str]:
    leader, used = fitted.leaning()
    features = plural(len(fitted.schema.features), "feature")
    most = f", and leans most on {joined(list(map(show, used[:3])))}" if used else ""
    yield f"{leader.title} leads. It uses {len(used):,} of {features}{most}."
    if fitted.settings.leader in JNCC2 and (uncut := fitted.uncut()):
        by_whom = "" if set(uncut) <= set(fitted.unused()) else " by NBC and NCC2"
        yield f"Discretized into a unique bin, and so not used{by_whom}: {listing(uncut)}"
