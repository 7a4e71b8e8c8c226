"""pyncc2 mar-sensitivity."""

from argparse import ArgumentParser, Namespace

from pyncc2._cli import console
from pyncc2._cli import options as shared
from pyncc2._cli.inputs import Inputs
from pyncc2._cli.outputs import Outputs
from pyncc2._commands.mar_sensitivity.analysis import mar_sensitivity
from pyncc2._commands.mar_sensitivity.report import report_of

EXAMPLES = """\
  pyncc2 mar-sensitivity labor/labor.arff --html
  pyncc2 mar-sensitivity cohort.csv --classifier evidence --threshold 0.1 --gamma 3"""


def configure(parser: ArgumentParser) -> None:
    """Add the options."""
    shared.add(
        parser, "--classifier", *shared.FOLDS, *shared.LEARNING, *shared.READING, *shared.REPORTS
    )


def execute(options: Namespace) -> None:
    """Cross-validate with the gaps in doubt to a growing degree."""
    inputs = Inputs(options)
    table, settings = inputs.table(inputs.files[0])
    outputs = Outputs(inputs)
    paths = outputs.reserve_report(inputs.files[0].stem)
    with console.progress("fold") as progress:
        result = mar_sensitivity(table, settings, progress)
    outputs.report(paths, report_of(result))
