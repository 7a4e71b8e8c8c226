"""The summary and the text report."""

from collections.abc import Iterable, Iterator

from pyncc2._jobs.describe.findings import Description
from pyncc2._reports import preamble
from pyncc2._reports.description import grids, words
from pyncc2._reports.layout import Grid, page, wrapped
from pyncc2._words import listing, show

_ON_CONSOLE = 6
_LONGEST_ON_CONSOLE = 26
_MAP_CELLS = 40


def console(found: Description) -> list[str]:
    """Return the summary, which fits on one screen."""
    lines = [*preamble.facts(found.run, brief=True).lines(), "", *_wrapped(words.findings(found))]
    if found.features:
        header, rows, left = grids.ranking(found, _ON_CONSOLE)[:3]
        lines += ["", *Grid(header, [list(map(_short, row)) for row in rows], left).lines()]
        of = "its class" if found.positive is None else show(found.classes[found.positive])
        lines += [
            "",
            "Importance: the share of the uncertainty about the class that a feature removes.",
            f"Ratio: the likelihood ratio, by which a value multiplies the odds of {of}.",
            *_wrapped(words.cut_caveat(found)),
        ]
    unused = f"Not used: {listing(found.unused, 3)}. " if found.unused else ""
    return lines + _wrapped([f"{unused}The report has every feature."])


def report(found: Description) -> str:
    """Return the text of the Results file."""
    lines = preamble.opening(found.run, words.TITLE, found.notices)
    lines += ["", *_wrapped(words.findings(found))]
    if found.features:
        lines += _section("Features by importance", [words.IMPORTANCE], [grids.ranking(found)])
        tables = [grids.values(found, own) for own in found.features]
        lines += _section("Values and likelihood ratios", words.ratio_legend(found), tables)
    legend = words.points_legend(found, found.scale)
    tables = [grids.scale(found, found.scale)]
    if len(found.classes) > grids.MOST_CLASSES:
        legend.append(words.MANY_CLASSES)
    elif len(found.classes) > 2 and found.features:
        tables.append(grids.points_by_class(found, None, None))
    lines += _section("From points to an answer", legend, tables)
    if found.unused:
        lines += _section("Features that naive Bayes doesn't use", [], [grids.unused(found)])
    if found.gaps:
        lines += _section("Gaps by class", [words.GAPS], [grids.gaps(found)])
    return page([*lines, *_evidence(found)])


def _evidence(found: Description) -> Iterator[str]:
    if found.evidence is None:
        return
    scale, curves, joint = found.evidence
    legend = [words.EVIDENCE, *words.points_legend(found, scale)]
    yield from _section("Evidence classifier", legend, [grids.scale(found, scale)])
    if curves:
        tables = [grids.terms(curves), *(grids.curve(found, own) for own in curves)]
        yield from _section("Curves", [], tables)
    if joint:
        note = "The strongest pairs have a map below. --json has every term's whole table."
        yield from _section("Features that act together", [note], [grids.terms(joint)])
    for own in grids.pairs_that_matter(found):
        title = f"{own.name}: points of {found.classes[grids.mapped_class(found, own)]}"
        yield from _section(title, [], [grids.pair(found, own, _MAP_CELLS)])


def _section(title: str, notes: Iterable[str], tables: Iterable[Grid]) -> Iterator[str]:
    yield from ("", "", title, *_wrapped(notes))
    for table in tables:
        yield from ("", *table.lines())


def _wrapped(sentences: Iterable[str]) -> list[str]:
    return [line for sentence in sentences for line in wrapped(sentence)]


def _short(cell: str) -> str:
    return cell if len(cell) <= _LONGEST_ON_CONSOLE else cell[: _LONGEST_ON_CONSOLE - 3] + "..."
