"""pyncc2 compare."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from pyncc2._cli import console
from pyncc2._cli import options as shared
from pyncc2._cli.inputs import Inputs
from pyncc2._cli.outputs import Outputs
from pyncc2._errors import DataError, as_typed
from pyncc2._io import nonmar
from pyncc2._jobs.comparison import compare, contest_of, with_rivals
from pyncc2._reports import comparison

EXAMPLES = """\
  pyncc2 compare labor/labor.arff                     every classifier
  pyncc2 compare a.csv b.csv --classifier fnpc+nn     NBC, NCC2 and those named"""


def configure(parser: ArgumentParser) -> None:
    """Add the options."""
    common = (*shared.LEARNING, *shared.READING, *shared.REPORTS)
    shared.add(parser, *shared.FOLDS, *common, *shared.CLASSIFIERS, *shared.COMPARISON)


def execute(options: Namespace) -> int:
    """Compare on each file. One that fails doesn't cost the others' results."""
    settings, inputs = with_rivals(shared.settings(options)), Inputs(options)
    alone = len(inputs.files) == 1
    if not options.folder:  # the first file may be the one that isn't there
        inputs.folder = next((path.parent for path in inputs.files if path.exists()), Path())
    outputs = Outputs(inputs)
    report, page = outputs.reserve_report(inputs.files[0].stem)
    sheet = outputs.reserve(report.with_suffix(".csv"))

    comparisons, failures = [], []
    for path in inputs.files:
        try:
            table = inputs.table(path)
            own = settings._replace(declarations=inputs.declarations(table.schema, search=alone))
            with console.progress("fold") as progress:
                comparisons.append(compare(table, own, progress))
        except DataError as error:
            console.error(as_typed(error.args))
            failures.append(as_typed(error.args))
    if not comparisons:
        return 1

    contest = contest_of(comparisons, failures)
    texts = {report: comparison.report(contest), sheet: comparison.as_csv(contest)}
    if page:
        from pyncc2._reports.html import comparison_page

        texts[page] = comparison_page.report(contest)
    outputs.write(texts)
    notices = [notice for own in contest.comparisons for notice in own.notices]
    if not alone and options.nonmar is None:
        notices.append(
            f"With several files no {nonmar.FILE_NAME} is read. --nonmar applies one to all."
        )
    outputs.finish(
        notices, lambda: comparison.console(contest), lambda: comparison.as_json(contest)
    )
    return 1 if contest.failures else 0
