"""The predictions, beside every input column, for a spreadsheet."""

from collections.abc import Sequence

import numpy as np

from pyncc2._io.csv.output import report_csv
from pyncc2._jobs.results import Outcome
from pyncc2._learners.registry import NBC, NCC2
from pyncc2._reports.layout import braces


def report(result: Outcome) -> str:
    """Return the text of a Predictions file."""
    testing = result.classified
    assert testing is not None
    assert testing.cells is not None
    nbc = result.predictions[NBC]
    added: dict[str, Sequence[str]] = {"NBC": nbc.labels}
    for label, chances in zip(result.classes, nbc.scores.T.tolist(), strict=True):
        added[f"P({label})"] = [f"{chance:.6g}" for chance in chances]
    added["NCC2"] = list(map(braces, result.sets_of(NCC2)))
    for learner in result.others:
        own = result.predictions[learner.name]
        added[learner.name] = own.labels
        added[f"{learner.name} plausible"] = list(map(braces, result.sets_of(learner.name)))
        added[f"{learner.name} ambiguity"] = [f"{value:.6g}" for value in own.ambiguity.tolist()]
        if "posteriors" in learner.gives and not learner.leans_on:
            for label, chances in zip(result.classes, own.scores.T.tolist(), strict=True):
                added[f"{learner.name} P({label})"] = [f"{chance:.6g}" for chance in chances]

    taken = set(testing.cells.names)

    def free(name: str) -> str:
        return free(f"{name}_") if name in taken else name

    places, headings = np.arange(1, len(testing.lines) + 1)[:, None], ["row"]
    if result.held_out is not None:
        places, headings = result.held_out, ["row", "run", "fold"]
    given = ([column[i] for i in (places[:, 0] - 1).tolist()] for column in testing.cells.columns)
    rows = zip(*places.T.astype(str).tolist(), *given, *added.values(), strict=True)
    return report_csv([[*map(free, headings), *testing.cells.names, *map(free, added)], *rows])
