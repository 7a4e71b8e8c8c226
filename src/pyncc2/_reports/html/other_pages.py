"""The page of compare."""

from collections.abc import Iterator

from pyncc2._evaluation.scoring import CURVE_POINTS
from pyncc2._jobs.comparison import Contest
from pyncc2._reports import comparison, preamble
from pyncc2._reports.html import charts, page
from pyncc2._reports.html.page import Block, Chart, Heading, Notes
from pyncc2._reports.layout import percent
from pyncc2._words import plural

_LIKELY = 0.95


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
