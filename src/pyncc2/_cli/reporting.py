"""Running explain, describe, mar-sensitivity and compare.

Each imports its own work, so that none waits for the others to load.
"""

import time
from argparse import Namespace
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from pyncc2._cli import console
from pyncc2._cli.inputs import Inputs
from pyncc2._cli.outputs import Outputs
from pyncc2._data.table.table import TypedTable
from pyncc2._errors import DataError, as_typed
from pyncc2._options.settings import Settings
from pyncc2._reports.html import page_of
from pyncc2._reports.plain_text import text_of
from pyncc2._words import plural

_SHARE_FOR_SAVING = 0.1
"""The most of compare's time that goes to saving the results so far, which are rewritten whole."""


def explain(options: Namespace) -> None:
    """Explain the second file's rows."""
    from pyncc2._commands.explain import explainer, report
    from pyncc2._learning.new_rows import learn

    inputs = Inputs(options)
    training, settings = inputs.first_of_two(for_figures=False)
    outputs = Outputs(inputs)
    paths = outputs.reserve_report(inputs.files[1].stem)
    with console.progress(doing="learning"):
        model = learn(training, settings)
    new = inputs.new_rows(model, inputs.files[1], with_class=False)
    with console.progress("step") as progress:
        result = explainer.explain(
            model, new, rows=options.row or None, ids=options.row_id or None, progress=progress
        )
    outputs.report(paths, report.report_of(result))


def describe(options: Namespace) -> None:
    """Describe the model of a table, or a saved one."""
    from pyncc2._commands.describe import description, report

    inputs = Inputs(options)
    training, settings = inputs.table_or_model(inputs.first())
    outputs = Outputs(inputs)
    paths = outputs.reserve_report(inputs.files[0].stem)
    found = description.describe_model(training, settings)
    outputs.report(paths, report.report_of(found))


def mar_sensitivity(options: Namespace) -> None:
    """Cross-validate with the gaps in doubt to a growing degree."""
    from pyncc2._commands.mar_sensitivity import analysis, report

    inputs = Inputs(options)
    inputs.studies_gaps = True
    table, settings = inputs.table(inputs.files[0])
    outputs = Outputs(inputs)
    paths = outputs.reserve_report(inputs.files[0].stem)
    with console.progress("fold") as progress:
        result = analysis.mar_sensitivity(table, settings, progress)
    outputs.report(paths, report.report_of(result))


def compare(options: Namespace) -> int:
    """Compare on each file. Neither a failure nor a stop costs the finished files' results."""
    from pyncc2._commands.compare import ranking, trials
    from pyncc2._commands.compare.conditions import conditions_of
    from pyncc2._commands.compare.report import report_of

    inputs = Inputs(options)
    settings = inputs.settings
    if not options.folder:  # the first file may be the one that isn't there
        inputs.folder = next((path.parent for path in inputs.files if path.exists()), Path())
    outputs = Outputs(inputs)
    text, page = outputs.reserve_report(inputs.files[0].stem)
    sheet = outputs.reserve(text.with_suffix(".csv"))
    done: dict[int, list[trials.Trial]] = {}
    failures: dict[int, str] = {}

    def save(*, is_last: bool) -> ranking.ComparisonResult:
        left = len(inputs.files) - len(done) - len(failures)
        unfinished = [f"{plural(left, 'file')}, which the run had not finished."] if left else []
        absent = [*(failures[place] for place in sorted(failures)), *unfinished]
        comparison = ranking.comparison_of(done, absent, tests=is_last)
        report = report_of(comparison)
        texts = {text: text_of(report), sheet: ranking.as_csv(comparison)}
        if page and is_last:
            texts[page] = page_of(report)
        outputs.write(texts)
        return comparison

    entries, count, due = _entries(inputs), len(inputs.files), 0.0
    unit = "fold" if count == len(conditions_of(settings)) == 1 else "trial"
    try:
        with (
            console.progress(unit) as progress,
            closing(trials.finished_data_sets(entries, count, settings, progress)) as finished,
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


def _entries(inputs: Inputs) -> Iterator[tuple[TypedTable, Settings] | DataError]:
    """Read each file when its turn comes."""
    for path in inputs.files:
        try:
            yield inputs.table(path)
        except DataError as error:
            yield error
