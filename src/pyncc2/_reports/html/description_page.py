"""The page of ``describe``."""

import re
from collections.abc import Iterator

import numpy as np

from pyncc2._arrays import Floats
from pyncc2._jobs.describe.findings import Axis, Description, Feature, Term
from pyncc2._reports import preamble
from pyncc2._reports.description import grids, words
from pyncc2._reports.html import model_charts, page
from pyncc2._reports.html.model_charts import Ruler, Side
from pyncc2._reports.html.page import Block, Chart, Folded, Heading, Notes, Paragraph
from pyncc2._words import listing, plural

_MOST_LISTED = 60
_MOST_VALUES = 30
_MOST_RULERS = 40
_MOST_CURVES = 20
_FEW_NUMBERS = 6
_MOST_LABELS = 20
_ELSEWHERE = "The text report has them all."


def report(found: Description) -> str:
    """Return the page."""
    blocks = [*_naive_bayes(found), *_gaps(found), *_evidence(found)]
    blocks += [Heading("About this run"), preamble.facts(found.run)]
    blocks.append(Notes([*preamble.caveats(found.run), *found.notices]))
    return page.render(words.TITLE, found.run.schema.origin.path, words.findings(found), blocks)


def _cut_short(shown: int, total: int, what: str) -> Notes:
    return Notes([f"{shown} of {total:,} {what} are shown. {_ELSEWHERE}"] if total > shown else [])


def _naive_bayes(found: Description) -> Iterator[Block]:
    features = found.features
    if features:
        yield Heading("Features by importance", words.IMPORTANCE)
        yield grids.ranking(found, _MOST_LISTED)
        yield _cut_short(_MOST_LISTED, len(features), "features")
        yield from _nomogram(found)
        yield Heading("Values and likelihood ratios", " ".join(words.ratio_legend(found)))
        yield grids.joined_values(found, _MOST_LISTED, _MOST_VALUES)
        if long := [own.name for own in features[:_MOST_LISTED] if own.values[_MOST_VALUES:]]:
            yield Notes([f"Of {listing(long)}, the commonest values are shown. {_ELSEWHERE}"])
        yield _cut_short(_MOST_LISTED, len(features), "features")
    if found.unused:
        unused = grids.unused(found)
        yield Heading("Features that naive Bayes doesn't use")
        yield unused._replace(rows=unused.rows[:_MOST_LISTED])
        yield _cut_short(_MOST_LISTED, len(unused.rows), "features")


def _nomogram(found: Description) -> Iterator[Block]:
    legend, positive = " ".join(words.points_legend(found, found.scale)), found.positive
    if positive is None or found.scale.turn is None:
        if len(found.classes) > grids.MOST_CLASSES:
            yield Notes([words.MANY_CLASSES])
            return
        yield Heading("From points to an answer", f"A nomogram needs two classes. {legend}")
        yield grids.scale(found, found.scale)
        yield grids.points_by_class(found, _MOST_LISTED, _MOST_VALUES)
        yield _cut_short(_MOST_LISTED, len(found.features), "features")
        return
    drawn = found.features[:_MOST_RULERS]
    rulers = [_ruler(own, positive) for own in drawn]
    yield Heading("Nomogram of naive Bayes", legend)
    yield Chart(
        model_charts.nomogram(rulers, found.scale, found.classes[positive]),
        "Each value's points, and the probability for each total. The tables below have them all.",
        is_wide=True,
    )
    notes = [
        "The tables below have the points as figures, also for a value whose label finds no room.",
        "Naive Bayes counts related features twice, which can make its probabilities too extreme. "
        'Check them with "pyncc2 cv" before you rely on them.',
    ]
    if more := len(found.features) - len(drawn):
        notes.insert(
            0,
            f"The drawing leaves out the {plural(more, 'feature')} of least importance. Add "
            "their points from the tables, or the total is not the model's.",
        )
    yield Notes(notes)
    yield Folded("Totals and probabilities as a table", [grids.scale(found, found.scale)])


def _ruler(feature: Feature, positive: int) -> Ruler:
    order = np.argsort(-feature.counts.sum(axis=1), kind="stable")[:_MOST_VALUES]
    labels = [feature.values[v] for v in order]
    if feature.cuts is not None:
        labels = [re.sub("above (.*) and up", r"\1", label) for label in labels]
    return Ruler(feature.name, labels, feature.points[order, positive])


def _gaps(found: Description) -> Iterator[Block]:
    yield Heading("Gaps by class", words.GAPS if found.gaps else "No feature has a gap.")
    if found.gaps:
        yield grids.gaps(found, _MOST_LISTED)
        yield _cut_short(_MOST_LISTED, len(found.gaps), "features with gaps")


def _evidence(found: Description) -> Iterator[Block]:
    if found.evidence is None:
        return
    scale, curves, joint = found.evidence
    yield Heading("Evidence classifier", words.EVIDENCE)
    yield Paragraph(" ".join(words.points_legend(found, scale)))
    if not curves and not joint:
        yield Paragraph("It finds no evidence in any feature, so every row gets the same answer.")
        return
    yield Folded("The scale as a table", [grids.scale(found, scale)])
    if curves:
        note = "The grey band shows where the training rows lie. All share one scale of points."
        if len(found.classes) > grids.MOST_CLASSES:
            note += f" Each chart has the {grids.MOST_CLASSES} classes that its feature moves most."
        yield Heading("Curves", note)
        drawn = [(own, _by_class(found, own)) for own in curves[:_MOST_CURVES]]
        every = np.concatenate([[0], *(one for _, lines in drawn for one in lines.values())])
        yield from (_curve(own, lines, (every.min(), every.max())) for own, lines in drawn)
        yield _cut_short(_MOST_CURVES, len(curves), "curves")
        tables = [grids.curve(found, own, _MOST_VALUES) for own in curves[:_MOST_CURVES]]
        yield Folded("The curves as tables", [grids.terms(curves[:_MOST_LISTED]), *tables])
    if joint:
        note = (
            "Red raises the class's odds, and blue lowers them, beyond what the two curves say. "
            "Only the strongest pairs are drawn."
        )
        pairs = grids.pairs_that_matter(found)
        yield Heading("Features that act together", note if pairs else "No pair adds much.")
        yield from (_map(found, own) for own in pairs)
        tables = [grids.pair(found, own, _MOST_VALUES) for own in pairs]
        yield Folded("The joint terms as tables", [grids.terms(joint), *tables])


def _side(axis: Axis) -> Side:
    """Choose the cells to draw. Of a number with few values, such as 0 or 1, only those seen."""
    if axis.edges is None:
        return Side(axis, grids.commonest(axis.rows, _MOST_LABELS).tolist(), is_named=True)
    if np.count_nonzero(axis.rows) <= _FEW_NUMBERS:
        return Side(axis, np.flatnonzero(axis.rows).tolist(), is_named=True)
    return Side(axis, range(len(axis.values)), is_named=False)


def _caption(term: Term) -> str:
    caption = f"{term.name}: importance {grids.points(term.importance)}"
    if any(axis.edges is None and len(axis.values) > _MOST_LABELS for axis in term.axes):
        caption += f"; the {_MOST_LABELS} commonest values"
    return caption


def _by_class(found: Description, term: Term) -> dict[str, Floats]:
    return {found.classes[c]: term.points[:, c] for c in grids.scored_classes(found, term.points)}


def _curve(term: Term, by_class: dict[str, Floats], span: tuple[float, float]) -> Chart:
    (axis,), caption = term.axes, _caption(term)
    if axis.edges is not None and len(axis.edges):
        image = model_charts.step_curve(axis, by_class, span)
        if axis.gap_is_value and len(by_class) == 1:
            caption += f"; a gap has {grids.points(next(iter(by_class.values()))[-1])} points"
        elif axis.gap_is_value:
            caption += "; a gap's points are in the table"
    else:
        cells = list(_side(axis).cells)
        by_class = {label: points[cells] for label, points in by_class.items()}
        image = model_charts.dots([axis.values[k] for k in cells], by_class, span)
    return Chart(image, f"The points of {axis.name}", caption)


def _map(found: Description, term: Term) -> Chart:
    c, (down, across) = grids.mapped_class(found, term), map(_side, term.axes)
    label = f"points of {found.classes[c]}"
    image = model_charts.heat_map(down, across, term.points[..., c], label)
    return Chart(image, f"The points of {term.name}", _caption(term))
