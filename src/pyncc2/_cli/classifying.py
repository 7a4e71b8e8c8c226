"""Running cv, test and predict, which share their files and their console output."""

import contextlib
from argparse import Namespace
from collections.abc import Callable, Iterable
from pathlib import Path

from pyncc2._cli import console
from pyncc2._cli.inputs import Inputs
from pyncc2._cli.outputs import Outputs
from pyncc2._data.formats.files import Addition, FileContent
from pyncc2._data.table.table import TypedTable
from pyncc2._errors import DataError
from pyncc2._reports.html import page_of
from pyncc2._reports.plain_text import text_of
from pyncc2._reports.run_report import report_of
from pyncc2._validation.answer_table import Store
from pyncc2._validation.cross_validation import cross_validate
from pyncc2._validation.result import RunResult


def cv(options: Namespace) -> None:
    """Cross-validate."""
    inputs = Inputs(options)
    table, settings = inputs.table(inputs.files[0])

    def work(store: Store) -> RunResult:
        with console.progress("fold") as progress:
            return cross_validate(table, settings, progress, store)

    _run_and_report(inputs, work)


def test_or_predict(options: Namespace) -> None:
    """Classify the second file's rows."""
    from pyncc2._learning.new_rows import learn
    from pyncc2._validation.holdout import classify

    inputs, is_test = Inputs(options), options.command == "test"
    training, settings = inputs.first_of_two(for_figures=is_test)

    def work(store: Store) -> RunResult:
        with console.progress(doing="learning"):
            model = learn(training, settings)
        new, share_read = inputs.files[1], 1.0

        def read(done: int, total: int) -> None:
            nonlocal share_read
            share_read = done / total if 0 < done < total else 1.0

        tables: Iterable[TypedTable]
        if is_test:
            tables = [inputs.new_rows(model, new, with_class=True)]
        else:
            tables = inputs.new_blocks(model, new, read)
        with console.progress(doing=f"classifying {new.name}") as step:
            return classify(
                options.command,
                model,
                tables,
                store,
                lambda done, rows_read: step(done, round(rows_read / share_read)),
            )

    _run_and_report(inputs, work)


def _run_and_report(inputs: Inputs, work: Callable[[Store], RunResult]) -> None:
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
