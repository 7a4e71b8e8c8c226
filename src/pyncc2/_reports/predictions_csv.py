"""The predictions, beside every input column, for a spreadsheet."""

from collections.abc import Sequence

from pyncc2._io.csv.output import report_csv
from pyncc2._jobs.results import Result
from pyncc2._reports.layout import braces
from pyncc2._reports.summary import sets_of


def report(result: Result) -> str:
    """Return the text of a Predictions file."""
    testing = result._run.testing
    assert testing is not None
    assert testing.cells is not None
    nbc = result.predictions["nbc"]
    added: dict[str, Sequence[str]] = {"NBC": nbc.labels}
    for label, chances in zip(result.classes, nbc.scores.T.tolist(), strict=True):
        added[f"P({label})"] = [f"{chance:.6g}" for chance in chances]
    added["NCC2"] = list(map(braces, sets_of(result, result.predictions["ncc2"])))
    for choice in result._run.settings.classifiers:
        own = result.predictions[choice.name]
        added[choice.name] = own.labels
        added[f"{choice.name} plausible"] = list(map(braces, sets_of(result, own)))
        added[f"{choice.name} ambiguity"] = [f"{value:.6g}" for value in own.ambiguity.tolist()]

    taken = set(testing.cells.names)

    def free(name: str) -> str:
        return free(f"{name}_") if name in taken else name

    numbers = map(str, range(1, len(testing.lines) + 1))
    rows = zip(numbers, *testing.cells.columns, *added.values(), strict=True)
    return report_csv([[free("row"), *testing.cells.names, *map(free, added)], *rows])
