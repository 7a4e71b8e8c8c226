"""pyncc2 compare."""

import time
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from pyncc2._cli import console
from pyncc2._cli import options as shared
from pyncc2._cli.inputs import Inputs
from pyncc2._cli.outputs import Outputs
from pyncc2._commands.compare import records
from pyncc2._commands.compare.conditions import conditions_of
from pyncc2._commands.compare.ranking import ComparisonResult, comparison_of
from pyncc2._commands.compare.report import report_of
from pyncc2._commands.compare.trials import Entry, Trial, finished_data_sets, with_rivals
from pyncc2._errors import DataError, as_typed
from pyncc2._reports.html import page_of
from pyncc2._reports.plain_text import text_of
from pyncc2._words import plural

EXAMPLES = """\
  pyncc2 compare labor/labor.arff                     the numerical classifiers too
  pyncc2 compare a.csv b.csv --classifier ncc2:s=2    NBC, NCC2 and those named
  pyncc2 compare a.csv --train-size 20 --train-size 80 --blank-testing low=0.3 --html"""
_SHARE_FOR_SAVING = 0.1
"""The most of a run's time that goes to saving the results so far, which are rewritten whole."""


def configure(parser: ArgumentParser) -> None:
    """Add the options."""
    common = (*shared.LEARNING, *shared.READING, *shared.REPORTS)
    shared.add(parser, *shared.FOLDS, *common, *shared.CLASSIFIERS, *shared.COMPARISON)


def execute(options: Namespace) -> int:
    """Compare on each file. Neither a failure nor a stop costs the finished files' results."""
    inputs = Inputs(options)
    settings = inputs.settings
    if not options.folder:  # the first file may be the one that isn't there
        inputs.folder = next((path.parent for path in inputs.files if path.exists()), Path())
    outputs = Outputs(inputs)
    text, page = outputs.reserve_report(inputs.files[0].stem)
    sheet = outputs.reserve(text.with_suffix(".csv"))
    done: dict[int, list[Trial]] = {}
    failures: dict[int, str] = {}

    def save(*, is_last: bool) -> ComparisonResult:
        left = len(inputs.files) - len(done) - len(failures)
        unfinished = [f"{plural(left, 'file')}, which the run had not finished."] if left else []
        absent = [*(failures[place] for place in sorted(failures)), *unfinished]
        comparison = comparison_of(done, absent, tests=is_last)
        report = report_of(comparison)
        texts = {text: text_of(report), sheet: records.as_csv(comparison)}
        if page and is_last:
            texts[page] = page_of(report)
        outputs.write(texts)
        return comparison

    entries, count = _entries(inputs), len(inputs.files)
    conditions, due = conditions_of(settings), 0.0
    try:
        with (
            console.progress("fold" if count == len(conditions) == 1 else "trial") as progress,
            closing(
                finished_data_sets(entries, count, conditions, settings.jobs, progress)
            ) as finished,
        ):
            for place, found in finished:
                if isinstance(found, DataError):
                    failures[place] = as_typed(found.args)
                    console.error(failures[place])
                    continue
                done[place] = found
                if len(done) + len(failures) < count and (start := time.monotonic()) >= due:
                    save(is_last=False)
                    due = start + (time.monotonic() - start) / _SHARE_FOR_SAVING
        if not done:
            return 1
        comparison = save(is_last=True)
    except BaseException:
        if done:
            save(is_last=True)
            console.notices([f"{text} has the {plural(len(done), 'finished file')}."])
        raise
    for message in comparison.failed_classifiers:
        console.error(message)
    report = report_of(comparison)
    outputs.print(report.notices, outputs.to_print(report))
    return 1 if failures or comparison.failed_classifiers else 0


def _entries(inputs: Inputs) -> Iterator[Entry]:
    """Read each file when its turn comes."""
    for path in inputs.files:
        try:
            table, settings = inputs.table(path)
            yield table, with_rivals(settings)
        except DataError as error:
            yield error
