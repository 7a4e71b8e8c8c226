"""pyncc2 test."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterable

from pyncc2._cli import console
from pyncc2._cli import options as shared
from pyncc2._cli.inputs import Inputs
from pyncc2._cli.reporting import run_and_report
from pyncc2._data.table.table import TypedTable
from pyncc2._learning.new_rows import learn
from pyncc2._validation.answer_table import Store
from pyncc2._validation.holdout import classify
from pyncc2._validation.result import RunResult

EXAMPLES = """\
  pyncc2 test train.arff test.arff
  pyncc2 test model.json test.arff --json"""


def configure(parser: ArgumentParser) -> None:
    """Add the options."""
    add_options(parser, "--by", "--score", "--overlap")


def add_options(parser: ArgumentParser, *more: str) -> None:
    """Add the options that ``test`` and ``predict`` share, and ``more``."""
    common = (*shared.LEARNING, *shared.READING, *shared.REPORTS)
    shared.add(parser, *common, *shared.CLASSIFIERS, "--jncc2-files", *more)


def execute(options: Namespace) -> None:
    """Classify the second file's rows."""
    inputs, is_test = Inputs(options), options.command == "test"
    training, settings = inputs.first_of_two(for_figures=is_test)

    def work(store: Store) -> RunResult:
        with console.progress(doing="learning"):
            learnt = learn(training, settings)
        new, share_read = inputs.files[1], 1.0

        def read(done: int, total: int) -> None:
            nonlocal share_read
            share_read = done / total if 0 < done < total else 1.0

        tables: Iterable[TypedTable]
        if is_test:
            tables = [inputs.new_rows(learnt, new, with_class=True)]
        else:
            tables = inputs.new_blocks(learnt, new, read)
        with console.progress(doing=f"classifying {new.name}") as step:
            return classify(
                options.command,
                learnt,
                tables,
                store,
                lambda done, rows_read: step(done, round(rows_read / share_read)),
            )

    run_and_report(inputs, work)
