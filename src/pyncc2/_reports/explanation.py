"""The reports of ``explain``."""

import dataclasses
import textwrap

from pyncc2._jobs.explain.explain import Explained
from pyncc2._jobs.explain.findings import Explanation
from pyncc2._reports import json_output, preamble
from pyncc2._reports.layout import Grid, bounds_note, braces, page, percent
from pyncc2._words import plural, visible

TITLE = "explanations"
_ROWS_ON_CONSOLE = 3
_MOST_CLASSES = 6


def likeliest(found: Explanation) -> list[str]:
    """Return the few classes worth showing: those in the answer first."""
    ranked = sorted(found.posterior, key=lambda c: (c not in found.ncc2, -found.posterior[c]))
    return ranked[:_MOST_CLASSES]


def console(explained: Explained, every_row: bool) -> list[str]:
    """Return the explanations, or the first few."""
    run, found = explained.run, explained.explanations
    shown = found if every_row else found[:_ROWS_ON_CONSOLE]
    lines = [*preamble.facts(run, brief=True).lines(), *preamble.caveats(run)]
    lines += [line for one in shown for line in _lines(one)]
    if len(shown) < len(found):
        more = plural(len(found) - len(shown), "more row")
        lines += ["", f"The result file has {more}. --row N shows one here."]
    return lines


def report(explained: Explained) -> str:
    """Return the text of the Results file."""
    lines = preamble.opening(explained.run, TITLE, explained.notices)
    lines += ["", bounds_note(len(explained.run.schema.classes))]
    return page(lines + [line for one in explained.explanations for line in _lines(one)])


def as_json(explained: Explained) -> json_output.Json:
    """Return the JSON object. Probabilities are lists in the order of the classes."""
    rows = []
    for found in explained.explanations:
        row = dataclasses.asdict(found)
        rows.append(row | {key: [*row[key].values()] for key in ("posterior", "lower", "upper")})
    exact = len(explained.run.schema.classes) <= 2
    document = json_output.of_run(explained.run, explained.notices)
    return document | {"bounds": "exact" if exact else "outer", "explanations": rows}


def _lines(found: Explanation) -> list[str]:
    lines = ["", f"Row {found.row}: {braces(found.ncc2)}"]
    for sentence in found.sentences:
        lines += textwrap.wrap(
            visible(sentence),
            96,
            initial_indent="  ",
            subsequent_indent="    ",
            break_on_hyphens=False,
        )
    rows = [
        ["", label, *(percent(own[label]) for own in (found.posterior, found.lower, found.upper))]
        for label in likeliest(found)
    ]
    lines += ["", *Grid(["", "class", "naive Bayes", "at least", "at most"], rows, (1,)).lines()]
    if others := len(found.posterior) - len(rows):
        lines.append(f"  and {plural(others, 'less likely class')}")
    return lines
