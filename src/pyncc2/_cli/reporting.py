"""The files and the console output that cv, test and predict share."""

from collections.abc import Callable
from pathlib import Path

from pyncc2._cli.inputs import Inputs
from pyncc2._cli.outputs import Outputs
from pyncc2._jobs.results import Outcome
from pyncc2._reports import jncc2, json_output, predictions_csv, summary, text


def run_and_report(inputs: Inputs, work: Callable[[], Outcome]) -> None:
    """Check the outputs, do the work, and write and print its result."""
    outputs, options, stem = Outputs(inputs), inputs.options, inputs.files[-1].stem

    def reserve(name: str) -> Path:
        return outputs.reserve(outputs.folder / name)

    report, page = outputs.reserve_report(stem)
    writers: dict[Path, Callable[[Outcome], str]] = {report: text.report}
    if options.command != "cv":
        writers[reserve(f"Predictions_{stem}.csv")] = predictions_csv.report
    elif options.predictions:
        writers[reserve(f"Predictions_CV_{stem}.csv")] = predictions_csv.report
    if page:
        from pyncc2._reports.html import result_page

        writers[page] = result_page.report
    logs = None
    if options.jncc2_files and options.command == "predict":
        writers[reserve(f"Predictions-Testing-{stem}.csv")] = jncc2.predictions
    elif options.jncc2_files:
        logs = reserve(jncc2.TABLE_NAME), reserve(jncc2.MATRICES_NAME)

    result = work()
    outputs.write({path: writer(result) for path, writer in writers.items()})
    if logs:
        outputs.append(logs[0], jncc2.table_line(result), jncc2.TABLE_HEADER)
        outputs.append(logs[1], jncc2.matrices(result))
    outputs.finish(
        result.notices, lambda: summary.console(result), lambda: json_output.of_result(result)
    )
