"""The page of mar-sensitivity."""

from pyncc2._jobs.sensitivity import Sensitivity
from pyncc2._reports import preamble, sensitivity
from pyncc2._reports.html import charts, page
from pyncc2._reports.html.page import Block, Heading, Notes


def report(result: Sensitivity) -> str:
    """Return the page. A feature that was never used has no bar."""
    run = result.run
    blocks: list[Block] = []
    tested = [(own.name, own.lost) for own in result.features if own.lost is not None]
    if items := [charts.Bar(name, lost, f"{lost:.1f}") for name, lost in tested]:
        note = "The rows that lose their single class when one feature's gaps may be non-random."
        blocks.append(Heading("Conclusions that rest on each feature", note))
        blocks += page.bar_chart(items, f"rows lost, of {run.rows:,}", shares=False)
    blocks.append(Heading("Indicators", f"{preamble.method(run)}. {preamble.SPREAD_NOTE}"))
    blocks += [sensitivity.grid(result, spread=True), Notes(sensitivity.legend(result))]
    blocks += [*page.missing_values(run), *page.about(run, result.notices)]
    findings = sensitivity.findings(result) + preamble.caveats(run)
    return page.render(sensitivity.TITLE, run.schema.origin.path, findings, blocks)
