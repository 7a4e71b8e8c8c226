"""pyncc2 mar-sensitivity."""

from argparse import ArgumentParser, Namespace

from pyncc2._cli import console
from pyncc2._cli import options as shared
from pyncc2._cli.inputs import Inputs
from pyncc2._cli.outputs import Outputs
from pyncc2._jobs.sensitivity import mar_sensitivity
from pyncc2._reports import sensitivity

EXAMPLES = "  pyncc2 mar-sensitivity labor/labor.arff --html"


def configure(parser: ArgumentParser) -> None:
    """Add the options."""
    shared.add(parser, *shared.FOLDS, *shared.LEARNING, *shared.READING, *shared.REPORTS)


def execute(options: Namespace) -> None:
    """Cross-validate with each incomplete feature non-MAR in turn."""
    settings, inputs = shared.settings(options), Inputs(options)
    table = inputs.table(inputs.files[0])
    settings = settings._replace(declarations=inputs.declarations(table.schema))
    outputs = Outputs(inputs)
    report, page = outputs.reserve_report(inputs.files[0].stem)
    with console.progress("fold") as progress:
        result = mar_sensitivity(table, settings, progress)
    texts = {report: sensitivity.report(result)}
    if page:
        from pyncc2._reports.html import sensitivity_page

        texts[page] = sensitivity_page.report(result)
    outputs.write(texts)
    outputs.finish(
        result.notices, lambda: sensitivity.console(result), lambda: sensitivity.as_json(result)
    )
