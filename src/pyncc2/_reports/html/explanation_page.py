"""The page of explain."""

from collections import Counter

import numpy as np

from pyncc2._jobs.explain.explain import Explained
from pyncc2._reports import explanation, preamble
from pyncc2._reports.html import charts, page
from pyncc2._reports.html.page import Block, Chart, Heading, Instance, Interval, Notes
from pyncc2._reports.layout import bounds_note
from pyncc2._words import plural

_MOST_EXPLAINED = 100
_MOST_DRAWN = 400
_CAUSES = {
    "empty_class": "a class with no training row",
    "instance_gaps": "non-MAR gaps in the row",
    "training_gaps": "non-MAR gaps in training",
    "zero_count": "a zero count",
    "little_data": "too little data",
    "combination": "several together",
}


def report(explained: Explained) -> str:
    """Return the page of ``explain``."""
    run, found = explained.run, explained.explanations
    assert run.testing is not None
    vague = [one for one in found if len(one.ncc2) > 1]
    findings = [
        f"NCC2 gives one class for {len(found) - len(vague):,} of {plural(len(found), 'row')}."
    ]
    blocks: list[Block] = []
    if vague:
        settled = sum(bool(one.measurements) for one in vague)
        findings.append(
            f"It gives a set for {len(vague):,}; one more measurement could settle "
            f"{settled:,} of those."
        )
        causes = Counter(cause.kind for one in vague for cause in one.causes).most_common()
        items = [charts.Bar(_CAUSES[kind], count, f"{count:,}") for kind, count in causes]
        blocks.append(Heading("Why answers are sets", "A row can have several causes."))
        blocks += page.bar_chart(items, "rows", shares=False)

    note = f"{page.INTERVAL_NOTE} {bounds_note(len(run.schema.classes))}"
    if len(found) > 1:
        drawn = found[:: -(-len(found) // _MOST_DRAWN)]
        chances = np.array([[own[e.nbc] for own in (e.posterior, e.lower, e.upper)] for e in drawn])
        sample = f" {len(drawn)} evenly spaced rows are drawn." if len(drawn) < len(found) else ""
        blocks.append(Heading("Posterior bounds", note + sample))
        blocks.append(
            Chart(charts.bands(*chances.T), "The bounds on the probability of NBC's class")
        )
    note += f" {explanation.sampling_note(explained)}"
    if len(found) > _MOST_EXPLAINED:
        note += f" {_MOST_EXPLAINED} rows are shown, the sets first. The text report has them all."
        found = sorted(found, key=lambda one: len(one.ncc2) == 1)[:_MOST_EXPLAINED]
    blocks.append(Heading("Row by row", note))
    for one in found:
        intervals = [
            Interval(label, one.posterior[label], one.lower[label], one.upper[label])
            for label in explanation.likeliest(one)
        ]
        blocks.append(Instance(explanation.heading(one), intervals, one.sentences))
        blocks.append(Notes(explanation.sampling(one)))
        if one.account:
            title = f"Row {one.row}, by the evidence classifier: {one.account.label}"
            blocks.append(Instance(title, [], one.account.sentences))
    blocks += [*page.missing_values(run), *page.about(run, explained.notices)]
    findings += preamble.caveats(run)
    return page.render(explanation.TITLE, run.testing.path, findings, blocks)
