"""The pages of explain, mar-sensitivity and compare."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from pyncc2._evaluation.scoring import CURVE_POINTS
from pyncc2._jobs.comparison import Contest
from pyncc2._jobs.explain.explain import Explained
from pyncc2._jobs.sensitivity import Sensitivity
from pyncc2._reports import comparison, explanation, preamble, sensitivity
from pyncc2._reports.html import charts, page
from pyncc2._reports.html.page import Block, Chart, Heading, Instance, Interval, Notes
from pyncc2._reports.layout import bounds_note, braces, percent
from pyncc2._words import plural

_MOST_EXPLAINED = 100
_MOST_DRAWN = 400
_LIKELY = 0.95
_CAUSES = {
    "empty_class": "a class with no training row",
    "instance_gaps": "non-MAR gaps in the row",
    "training_gaps": "non-MAR gaps in training",
    "zero_count": "a zero count",
    "little_data": "too little data",
    "combination": "several together",
}


def of_explanations(explained: Explained) -> str:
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
        sample = f"{len(drawn)} evenly spaced rows are drawn." * (len(drawn) < len(found))
        blocks.append(Heading("Posterior bounds", sample))
        blocks.append(
            Chart(charts.bands(*chances.T), "The bounds on the probability of NBC's class")
        )
    if len(found) > _MOST_EXPLAINED:
        note += f" {_MOST_EXPLAINED} rows are shown, the sets first. The text report has them all."
        found = sorted(found, key=lambda one: len(one.ncc2) == 1)[:_MOST_EXPLAINED]
    blocks.append(Heading("Row by row", note))
    for one in found:
        intervals = [
            Interval(label, one.posterior[label], one.lower[label], one.upper[label])
            for label in explanation.likeliest(one)
        ]
        blocks.append(Instance(f"Row {one.row}: {braces(one.ncc2)}", intervals, one.sentences))
    blocks += [*page.missing_values(run), *page.about(run, explained.notices)]
    findings += preamble.caveats(run)
    return page.render(explanation.TITLE, run.testing.path, findings, blocks)


def of_sensitivity(result: Sensitivity) -> str:
    """Return the page of ``mar-sensitivity``."""
    run = result.run
    blocks: list[Block] = []
    if items := [charts.Bar(own.name, own.lost, f"{own.lost:.1f}") for own in result.features]:
        note = "The rows that lose their single class when one feature's gaps may be non-random."
        blocks.append(Heading("Conclusions that rest on each feature", note))
        blocks += page.bar_chart(items, f"rows lost, of {run.rows:,}", shares=False)
    blocks.append(Heading("Indicators", f"{preamble.method(run)}. {preamble.SPREAD_NOTE}"))
    blocks += [sensitivity.grid(result, spread=True), Notes(sensitivity.LEGEND)]
    blocks += [*page.missing_values(run), *page.about(run, result.notices)]
    findings = sensitivity.findings(result) + preamble.caveats(run)
    return page.render(sensitivity.TITLE, run.schema.origin.path, findings, blocks)


def of_contest(contest: Contest) -> str:
    """Return the page of ``compare``."""
    blocks: list[Block] = []
    if len(contest.comparisons) > 1:
        blocks += [Heading("Means over the data sets"), comparison.overall_grid(contest)]
    for own in contest.comparisons:
        curves = {
            s.name: s.figures.rejection_curve
            for s in sorted(own.standings, key=lambda s: s.name)
            if s.figures.rejection_curve is not None
        }
        blocks += [
            Heading(own.run.schema.origin.path, f"{preamble.method(own.run)}. {page.CURVE_NOTE}"),
            comparison.grid(own),
            Chart(
                charts.curves(CURVE_POINTS, curves),
                "Accuracy against the share rejected",
            ),
            preamble.facts(own.run),
            Notes(own.notices),
        ]
    blocks += [Heading("How to read the tables"), Notes(comparison.legend(contest))]
    first = contest.comparisons[0].run
    subject = first.schema.origin.path
    if len(contest.comparisons) > 1:
        subject = plural(len(contest.comparisons), "data set")
    findings = [*_contest_findings(contest), *preamble.caveats(first)]
    return page.render(comparison.TITLE, subject, findings, blocks)


def _contest_findings(contest: Contest) -> Iterator[str]:
    if len(contest.comparisons) > 1:
        best = contest.overall[0]
        yield (
            f"{best.name} has the best mean rank ({best.rank:.2f}), with a mean accuracy of "
            f"{percent(best.means['accuracy'])}."
        )
    else:
        standings = contest.comparisons[0].standings
        accuracy = percent(standings[0].figures.indicators["accuracy"].mean)
        yield f"{standings[0].name} has the highest accuracy, {accuracy}."
        better = [s.name for s in standings if s.versus_nbc and s.versus_nbc.better >= _LIKELY]
        yield (
            f"Better than naive Bayes with a probability of {_LIKELY:.0%} or more: "
            f"{', '.join(better) or 'none'}."
        )
    yield from (f"Not compared: {failure}" for failure in contest.failures)
