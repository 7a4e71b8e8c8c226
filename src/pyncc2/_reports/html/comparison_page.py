"""The page of ``compare``."""

from collections.abc import Iterator

from pyncc2._evaluation.metrics import METRICS
from pyncc2._evaluation.scoring import CURVE_POINTS
from pyncc2._jobs.comparison import Comparison, Contest
from pyncc2._reports import comparison, preamble
from pyncc2._reports.html import charts, page
from pyncc2._reports.html.curve_blocks import curve_blocks
from pyncc2._reports.html.page import Block, Chart, Heading, Notes
from pyncc2._reports.layout import figure
from pyncc2._words import plural

_LIKELY = 0.95


def report(contest: Contest) -> str:
    """Return the page."""
    first, *more = contest.comparisons
    blocks: list[Block] = []
    if more:
        blocks += [Heading("Means over the data sets"), comparison.overall_grid(contest)]
    for own in contest.comparisons:
        blocks += _data_set(own, with_curves=not more)
    blocks += [Heading("How to read the tables"), Notes(comparison.legend(contest))]
    subject = plural(1 + len(more), "data set") if more else first.run.schema.origin.path
    findings = [*_findings(contest), *preamble.caveats(first.run)]
    return page.render(comparison.TITLE, subject, findings, blocks)


def _data_set(found: Comparison, *, with_curves: bool) -> Iterator[Block]:
    run, figures = found.run, {own.name: own.figures for own in found.standings}
    names = [own.name for own in found.learners if not own.repeats_a_label]
    variants = page.variants(found.learners)
    yield Heading(run.schema.origin.path, f"{preamble.method(run)}.")
    yield comparison.grid(found)
    yield Notes([comparison.baseline(found)])
    curves = {name: own for name in names if (own := figures[name].curves) is not None}
    if with_curves and curves:
        yield from curve_blocks(run, curves, variants)
    rejection = {name: one for name in names if (one := figures[name].rejection_curve) is not None}
    image = charts.curves(CURVE_POINTS, rejection, variants)
    yield Chart(image, "Accuracy against the share rejected", "Accuracy-rejection curves")
    yield Notes([page.CURVE_NOTE])
    yield preamble.facts(run)
    yield Notes(found.notices)


def _findings(contest: Contest) -> Iterator[str]:
    first, *more = contest.comparisons
    key = first.run.settings.rank_by
    label, best = METRICS[key].label, contest.overall[0]
    leaders = ", ".join(own.name for own in contest.overall if own.rank == best.rank)
    value = figure(key, best.means.get(key))
    if more:
        yield f"Best mean rank by {label}: {leaders} ({best.rank:.2f})."
    else:
        yield f"Best {label}: {leaders}, with {value}."
        verdicts = ((own.name, own.versus_nbc) for own in first.standings)
        better = [name for name, verdict in verdicts if verdict and verdict.better >= _LIKELY]
        yield (
            f"Better than naive Bayes in {label}, with a probability of {_LIKELY:.0%} or more: "
            f"{', '.join(better) or 'none'}."
        )
    yield from (f"Not compared: {failure}" for failure in contest.failures)
