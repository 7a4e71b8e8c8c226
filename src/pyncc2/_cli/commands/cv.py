"""pyncc2 cv."""

from argparse import ArgumentParser, Namespace

from pyncc2._cli import console
from pyncc2._cli import options as shared
from pyncc2._cli.inputs import Inputs
from pyncc2._cli.reporting import run_and_report
from pyncc2._validation.answer_table import Store
from pyncc2._validation.cross_validation import cross_validate
from pyncc2._validation.result import RunResult

EXAMPLES = """\
  pyncc2 cv ./labor labor.arff
  pyncc2 cv patients.csv --class outcome --id record --threshold 0.1 --html"""


def configure(parser: ArgumentParser) -> None:
    """Add the options."""
    common = (*shared.LEARNING, *shared.READING, *shared.REPORTS)
    more = ("--by", "--score", "--predictions", "--jncc2-files")
    shared.add(parser, *shared.FOLDS, *common, *shared.CLASSIFIERS, *more)


def execute(options: Namespace) -> None:
    """Cross-validate."""
    inputs = Inputs(options)
    table, settings = inputs.table(inputs.files[0])

    def work(store: Store) -> RunResult:
        with console.progress("fold") as progress:
            return cross_validate(table, settings, progress, store)

    run_and_report(inputs, work)
