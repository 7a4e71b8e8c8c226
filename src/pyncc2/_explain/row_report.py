"""The report of ``explain``, and its JSON."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from pyncc2._explain.explainer import Explained
from pyncc2._explain.explanation import Account, Explanation
from pyncc2._explain.wording import percent
from pyncc2._learners.registry import JNCC2
from pyncc2._reports import json_output, preamble, sections
from pyncc2._reports.document import (
    Band,
    Block,
    Chart,
    Document,
    Findings,
    Heading,
    Instance,
    Medium,
    Notes,
    Paragraph,
)
from pyncc2._reports.html import charts
from pyncc2._reports.layout import bounds_note, braces
from pyncc2._words import plural

_MOST_ROWS = {"console": 3, "page": 100}
_MOST_DRAWN = 400
_MOST_CLASSES = 6
_CAUSES = {
    "empty_class": "a class with no training row",
    "instance_gaps": "non-MAR gaps in the row",
    "training_gaps": "non-MAR gaps in training",
    "zero_count": "a zero count",
    "little_data": "too little data",
    "combination": "several together",
}


def document(explained: Explained, medium: Medium) -> Document:
    """Return the report."""
    assert explained.run.testing is not None
    return Document("explanations", explained.run.testing.path, _blocks(explained, medium))


def _blocks(explained: Explained, medium: Medium) -> Iterator[Block]:
    run, found = explained.run, explained.explanations
    yield from preamble.head(run, explained.notices, medium)
    if medium == "page":
        yield from _overview(explained)
    elif medium == "console":
        yield Notes(preamble.caveats(run))

    shown = found
    if medium == "page" and len(found) > _MOST_ROWS[medium]:
        shown = sorted(found, key=lambda row: len(row.ncc2) == 1)[: _MOST_ROWS[medium]]
    elif medium == "console" and not explained.are_picked:
        shown = found[: _MOST_ROWS[medium]]
    if medium == "page":
        yield Heading("Row by row")
    for row in shown:
        yield from _row(row, run.settings.leader)
    if medium != "console":
        yield Paragraph(bounds_note(len(run.schema.classes)))
    yield Paragraph(_sampling_note(explained))
    if more := len(found) - len(shown):
        yield Paragraph(f"The result file has {plural(more, 'more row')}. --row N shows one here.")
    if medium == "page":
        yield from sections.about(run, explained.notices)


def _overview(explained: Explained) -> Iterator[Block]:
    found = explained.explanations
    vague = [row for row in found if len(row.ncc2) > 1]
    findings = [
        f"NCC2 gives one class for {len(found) - len(vague):,} of {plural(len(found), 'row')}."
    ]
    if vague:
        findings.append(
            f"It gives a set for {len(vague):,}; one more measurement could settle "
            f"{sum(bool(row.measurements) for row in vague):,} of those."
        )
    yield Findings(findings + preamble.caveats(explained.run))
    if causes := Counter(cause.kind for row in vague for cause in row.causes).most_common():
        yield Heading("Why answers are sets", "A row can have several causes.")
        bars = [charts.Bar(_CAUSES[kind], count, f"{count:,}") for kind, count in causes]
        yield from sections.bar_chart(bars, "rows", shares=False)
    if len(found) > 1:
        drawn = found[:: -(-len(found) // _MOST_DRAWN)]
        chances = np.array([(r.posterior[r.nbc], r.lower[r.nbc], r.upper[r.nbc]) for r in drawn])
        sample = f"{len(drawn)} evenly spaced rows are drawn." if len(drawn) < len(found) else ""
        yield Heading("Posterior bounds", sample)
        yield Chart(lambda: charts.bands(*chances.T), "NCC2's bounds for NBC's class")


def _row(found: Explanation, leader: str) -> Iterator[Block]:
    name = f"Row {found.row}" + ("" if found.id is None else f" (id {found.id})")
    others = [
        Instance(
            f"{name}, by the {classifier} classifier: {_answer(account)}", (), account.sentences
        )
        for classifier, account in found.accounts.items()
    ]
    if leader in JNCC2:
        yield _jncc2(found, name)
        yield from others
    else:
        yield from others
        yield _jncc2(found, f"{name}, by NBC and NCC2")


def _answer(account: Account) -> str:
    return braces(account.plausible) if account.label is None else account.label


def _jncc2(found: Explanation, name: str) -> Instance:
    ranked = sorted(found.posterior, key=lambda c: (c not in found.ncc2, -found.posterior[c]))
    bands = [Band(c, found.posterior[c], found.lower[c], found.upper[c]) for c in ranked]
    said: Sequence[str] = found.sentences
    if found.bootstrap:
        low, high = map(percent, found.bootstrap)
        said = [
            *said,
            "Sampling error, which the bounds leave out: the 95% bootstrap interval for naive "
            f"Bayes's probability of {found.nbc} is from {low} to {high}.",
        ]
    if (more := len(bands) - _MOST_CLASSES) > 0:
        said = [*said, f"The table leaves out {plural(more, 'class')}."]
    return Instance(f"{name}: {braces(found.ncc2)}", bands[:_MOST_CLASSES], said)


def _sampling_note(explained: Explained) -> str:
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


def as_json(explained: Explained) -> json_output.Json:
    """Return the JSON object. Probabilities are lists in the order of the classes.

    The bootstrap stands apart, so that ``explanations`` are the same from a saved model.
    """
    found, bootstrap = explained.explanations, None
    if explained.resampling:
        intervals = [
            {"row": row.row, "class": row.nbc, "low": row.bootstrap[0], "high": row.bootstrap[1]}
            for row in found
            if row.bootstrap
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
    entry["accounts"] = {name: _account_entry(account) for name, account in found.accounts.items()}
    return entry


def _account_entry(account: Account) -> json_output.Json:
    return vars(account) | {
        "posterior": [*account.posterior.values()],
        "contributions": [*map(vars, account.contributions)],
        "prospects": [*map(vars, account.prospects)],
    }
