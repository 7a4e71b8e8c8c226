"""Running fit and calculator, which each save a model to keep."""

from argparse import Namespace
from collections.abc import Iterator

from pyncc2._cli import console
from pyncc2._cli.inputs import Inputs
from pyncc2._cli.outputs import Outputs
from pyncc2._commands.calculator.form import Form, form_of
from pyncc2._commands.calculator.page import NBC_CAVEAT, as_json, calculator_page
from pyncc2._errors import DataError, OptionError
from pyncc2._learning import model_file
from pyncc2._learning.classifiers.registry import JNCC2, NBC
from pyncc2._learning.model import FittedModel
from pyncc2._reports import json_output, model_facts, plain_text, run_facts
from pyncc2._reports.blocks import Block, Findings, Notes, Verbatim
from pyncc2._validation.own_validation import fit_and_validate
from pyncc2._words import joined, listing, plural, show


def fit(options: Namespace) -> None:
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
            table, settings = inputs.table(inputs.files[0], to_keep=True)
            with console.progress("fold") as progress:
                fitted, notices = fit_and_validate(table, settings, progress)
        outputs.reserve(target)  # again, now that every file that the run reads is known
        outputs.write({target: model_file.to_text(fitted)})

    run = fitted.run("fit", stored=options.update is not None)
    lines = [line for text in _features_in_use(fitted) for line in plain_text.wrapped(text)]
    summary = [*run_facts.opening_facts(run, notices), Notes(run_facts.caveats(run))]
    document = json_output.of_run(run, tuple(notices))
    document |= model_facts.as_json(run)
    document |= {"leader": fitted.settings.leader, "files": [str(target)]}
    outputs.finish(notices, [*summary, Verbatim(lines), *model_facts.section(run)], document)


def calculator(options: Namespace) -> None:
    """Write the calculator of a table's model, or of a saved one."""
    if not options.output:
        raise OptionError("name the page with -o PAGE, such as -o risk.html.")
    inputs = Inputs(options)
    training, settings = inputs.table_or_model(inputs.first())
    outputs = Outputs(inputs)
    target = outputs.reserve(inputs.path(options.output), precious=True)
    with console.progress("fold") as progress:
        form = form_of(training, settings, progress)
    outputs.write({target: calculator_page(form)})
    document = as_json(form) | {"files": [str(target)]}
    outputs.finish(form.notices, _calculator_summary(form), document)


def _features_in_use(fitted: FittedModel) -> Iterator[str]:
    leader, used = fitted.leaning()
    features = plural(len(fitted.schema.features), "feature")
    most = f", and leans most on {joined(list(map(show, used[:3])))}" if used else ""
    yield f"{leader.title} leads. It uses {len(used):,} of {features}{most}."
    if fitted.settings.leader in JNCC2 and (uncut := fitted.uncut()):
        by_whom = "" if set(uncut) <= set(fitted.unused()) else " by NBC and NCC2"
        yield f"Discretized into a unique bin, and so not used{by_whom}: {listing(uncut)}"


def _calculator_summary(form: Form) -> list[Block]:
    fields = f"{plural(len(form.fields), 'field')}: {listing(field.name for field in form.fields)}"
    sentences = [f"{form.learner.title}, with {fields}."]
    if form.learner.name == NBC:
        sentences.append(f"{NBC_CAVEAT} A model of --classifier evidence is made to be calibrated.")
    run = form.run
    return [*run_facts.opening_facts(run, ()), Findings(sentences), *model_facts.section(run)]
