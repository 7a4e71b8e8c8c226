"""pyncc2 test."""

from argparse import ArgumentParser, Namespace

from pyncc2._cli import options as shared
from pyncc2._cli.inputs import Inputs
from pyncc2._cli.reporting import run_and_report
from pyncc2._cli.training import read_pair
from pyncc2._jobs.holdout import classify

EXAMPLES = """\
  pyncc2 test train.arff test.arff
  pyncc2 test model.json test.arff --json"""


def configure(parser: ArgumentParser) -> None:
    """Add the options."""
    common = (*shared.LEARNING, *shared.READING, *shared.REPORTS)
    shared.add(parser, *common, *shared.CLASSIFIERS, "--jncc2-files")


def execute(options: Namespace) -> None:
    """Classify the second file's rows."""
    inputs = Inputs(options)
    training, testing, settings = read_pair(inputs, with_class=options.command == "test")
    run_and_report(inputs, lambda: classify(options.command, training, testing, settings))
