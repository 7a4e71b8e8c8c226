"""The reports of ``explain``."""

import textwrap
from collections.abc import Iterable

from pyncc2._jobs.explain.explain import Explained
from pyncc2._jobs.explain.findings import Account, Explanation
from pyncc2._jobs.explain.phrases import percent as rough_percent
from pyncc2._reports import json_output, preamble
from pyncc2._reports.layout import Grid, bounds_note, braces, page, percent
from pyncc2._words import plural, visible

TITLE = "explanations"
_ROWS_ON_CONSOLE = 3
_MOST_CLASSES = 6
_WIDTH = 96


def likeliest(found: Explanation) -> list[str]:
    """Return the few classes worth showing: those in the answer first."""
    ranked = sorted(found.posterior, key=lambda c: (c not in found.ncc2, -found.posterior[c]))
    return ranked[:_MOST_CLASSES]


def heading(found: Explanation) -> str:
    """Name a row, and give NCC2's answer."""
    identifier = "" if found.id is None else f" (id {found.id})"
    return f"Row {found.row}{identifier}: {braces(found.ncc2)}"


def sampling(found: Explanation) -> list[str]:
    """Give the bootstrap interval, if there is one."""
    if found.bootstrap is None:
        return []
    low, high = map(rough_percent, found.bootstrap)
    return [
        f"Sampling error, which the bounds leave out: the 95% bootstrap interval for naive Bayes's "
        f"probability of {found.nbc} is from {low} to {high}."
    ]


def sampling_note(explained: Explained) -> str:
    """Say how the bootstrap intervals were made, or why there are none."""
    if explained.resampling is None:
        if explained.run.stored:
            return "A saved model holds no rows. For bootstrap intervals, give the training file."
        return "No bootstrap intervals were made, so sampling error is not shown."
    resamples, unit, seed = explained.resampling
    return (
        f"Bootstrap intervals come from {plural(resamples, 'resample')} of the training {unit} "
        f"(seed {seed}), each with its own bins and counts for the features that the model uses. "
        "They don't allow for faults of the model itself."
    )


def console(explained: Explained, every_row: bool) -> list[str]:
    """Return the explanations, or the first few."""
    run, found = explained.run, explained.explanations
    shown = found if every_row else found[:_ROWS_ON_CONSOLE]
    lines = [*preamble.facts(run, brief=True).lines(), *preamble.caveats(run)]
    lines += [line for one in shown for line in _lines(one)]
    lines += ["", *textwrap.wrap(sampling_note(explained), _WIDTH)]
    if len(shown) < len(found):
        more = plural(len(found) - len(shown), "more row")
        lines += ["", f"The result file has {more}. --row N shows one here."]
    return lines


def report(explained: Explained) -> str:
    """Return the text of the Results file."""
    lines = preamble.opening(explained.run, TITLE, explained.notices)
    lines += ["", bounds_note(len(explained.run.schema.classes)), sampling_note(explained)]
    return page(lines + [line for one in explained.explanations for line in _lines(one)])


def as_json(explained: Explained) -> json_output.Json:
    """Return the JSON object. Probabilities are lists in the order of the classes.

    The bootstrap stands apart, so that ``explanations`` are the same from a saved model.
    """
    found, bootstrap = explained.explanations, None
    if explained.resampling:
        intervals = [
            {"row": one.row, "class": one.nbc, "low": one.bootstrap[0], "high": one.bootstrap[1]}
            for one in found
            if one.bootstrap
        ]
        bootstrap = explained.resampling._asdict() | {"intervals": intervals}
    return json_output.of_run(explained.run, explained.notices) | {
        "bounds": "exact" if len(explained.run.schema.classes) <= 2 else "outer",
        "explanations": list(map(_entry, found)),
        "bootstrap": bootstrap,
    }


def _entry(found: Explanation) -> json_output.Json:
    entry = {key: value for key, value in vars(found).items() if key != "bootstrap"}
    entry |= {key: [*entry[key].values()] for key in ("base", "posterior", "lower", "upper")}
    entry |= {key: [*map(vars, entry[key])] for key in ("evidence", "causes", "measurements")}
    entry["odds"] = found.odds and vars(found.odds)
    entry["account"] = found.account and _account_entry(found.account)
    return entry


def _account_entry(account: Account) -> json_output.Json:
    return vars(account) | {
        "posterior": [*account.posterior.values()],
        "contributions": [*map(vars, account.contributions)],
        "prospects": [*map(vars, account.prospects)],
    }


def _lines(found: Explanation) -> list[str]:
    rows = [
        ["", label, *(percent(own[label]) for own in (found.posterior, found.lower, found.upper))]
        for label in likeliest(found)
    ]
    header = ["", "class", "naive Bayes", "at least", "at most"]
    lines = ["", heading(found), *_wrapped(found.sentences), "", *Grid(header, rows, (1,)).lines()]
    if others := len(found.posterior) - len(rows):
        lines.append(f"  and {plural(others, 'more class')}")
    if found.bootstrap:
        lines += ["", *_wrapped(sampling(found))]
    if found.account:
        lines += ["", *_wrapped(found.account.sentences)]
    return lines


def _wrapped(sentences: Iterable[str]) -> list[str]:
    wrapper = textwrap.TextWrapper(
        _WIDTH, initial_indent="  ", subsequent_indent="    ", break_on_hyphens=False
    )
    return [line for sentence in sentences for line in wrapper.wrap(visible(sentence))]
