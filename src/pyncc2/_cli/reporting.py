"""The files and the console output that cv, test and predict share."""

import contextlib
from collections.abc import Callable
from pathlib import Path

from pyncc2._cli.inputs import Inputs
from pyncc2._cli.outputs import Outputs
from pyncc2._data.formats.files import Addition, FileContent
from pyncc2._errors import DataError
from pyncc2._reports.html import page_of
from pyncc2._reports.outcome_report import report_of
from pyncc2._reports.plain_text import text_of
from pyncc2._validation.answer_table import Store
from pyncc2._validation.result import RunResult


def run_and_report(inputs: Inputs, work: Callable[[Store], RunResult]) -> None:
    """Check the outputs, do the work, and write and print its result.

    On small data start-up is most of the time, so each further report is loaded only if wanted.
    """
    outputs, options, stem = Outputs(inputs), inputs.options, inputs.files[-1].stem

    def reserve(name: str) -> Path:
        return outputs.reserve(outputs.folder / name)

    text, page = outputs.reserve_report(stem)
    writers: dict[Path, Callable[[RunResult], FileContent]] = {}
    writers[text] = lambda result: text_of(report_of(result))
    has_rows = options.command != "cv" or options.predictions
    if has_rows:
        from pyncc2._reports import all_predictions

        name = f"CV_{stem}" if options.command == "cv" else stem
        writers[reserve(f"Predictions_{name}.csv")] = all_predictions.as_csv
    if page:
        writers[page] = lambda result: page_of(report_of(result))
    logs: dict[Path, Callable[[RunResult], Addition]] = {}
    if options.jncc2_files:
        from pyncc2._reports import jncc2

        if options.command == "predict":
            writers[reserve(f"Predictions-Testing-{stem}.csv")] = jncc2.predictions
        else:
            logs[reserve(jncc2.TABLE_NAME)] = jncc2.table_line
            logs[reserve(jncc2.MATRICES_NAME)] = jncc2.matrices

    with contextlib.ExitStack() as spools:
        result = work(spools.enter_context(outputs.spool()) if has_rows else [])
        # All that can fail or take long comes before the first file changes.
        printed = outputs.to_print(report_of(result))
        if options.json and has_rows:
            printed = spools.enter_context(outputs.spool()).filled(printed)
        outputs.write(
            {path: writer(result) for path, writer in writers.items()},
            {path: writer(result) for path, writer in logs.items()},
        )
        outputs.print(result.notices, printed)
    if result.failures:
        failures = " ".join(result.failures.values())
        raise DataError(f"{failures} The other classifiers' results are written.")
