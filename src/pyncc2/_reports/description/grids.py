"""A description's tables, for the console, the text report and the page."""

import math
from collections.abc import Sequence

import numpy as np

from pyncc2._arrays import Floats, Ints
from pyncc2._jobs.describe.findings import Description, Feature, Scale, Term
from pyncc2._reports.layout import UNDEFINED, Grid

MOST_CLASSES = 8
"""With more, a table has no column for each."""
_MOST_PAIRS = 8
_PAIR_THAT_MATTERS = 0.05
"""Of the greatest term's importance."""


def ratio(value: float) -> str:
    """Write a ratio with three digits.

    >>> ratio(0.04567), ratio(2), ratio(12345.6), ratio(math.inf)
    ('0.0457', '2.00', '12346', 'infinity')
    """
    if value in (0, math.inf):
        return "infinity" if value else "0"
    return f"{value:.{max(0, 2 - math.floor(math.log10(value)))}f}"


def points(value: float) -> str:
    """Write points with one decimal, which is within 0.4% of the odds."""
    return f"{value:z.1f}" if math.isfinite(value) else "ruled out"


def commonest(rows: Ints, most: int | None) -> Ints:
    """Return the places of the values with the most rows, in their own order."""
    return np.sort(np.argsort(-rows, kind="stable")[:most])


def scored_classes(found: Description, table: Floats) -> list[int]:
    """Return the classes whose points are shown: of many, those that the table moves most."""
    if found.positive is not None and len(found.classes) == 2:
        return [found.positive]
    reach = np.abs(table).reshape(-1, len(found.classes)).max(axis=0)
    if found.positive is not None:
        reach[found.positive] = np.inf
    return sorted(np.argsort(-reach, kind="stable")[:MOST_CLASSES].tolist())


def ranking(found: Description, most: int | None = None) -> Grid:
    """Return the features by importance, each with its strongest value."""
    rows = []
    for rank, own in enumerate(found.features[:most], 1):
        v = own.strongest
        rows.append([str(rank), own.name, f"{own.importance:z.1%}", own.values[v]])
        rows[-1] += _ratio_cells(found, own, v)
    header = ["rank", "feature", "importance", "strongest value", *_ratio_header(found, "ratio")]
    return Grid(header, rows, (1, 3, 4) if found.positive is None else (1, 3))


def values(found: Description, feature: Feature, most: int | None = None) -> Grid:
    """Return a feature's values, with their counts and ratios, and with two classes the points."""
    classes, is_wide = found.classes, len(found.classes) > MOST_CLASSES
    scored = scored_classes(found, feature.points) if len(classes) == 2 else []
    rows = []
    for v in commonest(feature.counts.sum(axis=1), most).tolist():
        own = feature.counts[v]
        counts = [own.sum(), own[feature.of_class[v]]] if is_wide else own.tolist()
        rows.append([feature.values[v], *map(str, counts), *_ratio_cells(found, feature, v)])
        rows[-1] += [points(feature.points[v, c]) for c in scored]
    counted = ["rows", "of the class"] if is_wide else [f"rows of {label}" for label in classes]
    header = [feature.name, *counted, *_ratio_header(found, "likelihood ratio")]
    left = (0, len(counted) + 1) if found.positive is None else (0,)
    return Grid(header + _points_header(found, scored), rows, left)


def joined_values(found: Description, most_features: int, most_values: int) -> Grid:
    """Return the first features' values in one table."""
    tables = [values(found, own, most_values) for own in found.features[:most_features]]
    rows = [[table.header[0], *row] for table in tables for row in table.rows]
    header, left = tables[0].header, tables[0].left
    return Grid(["feature", "value", *header[1:]], rows, (0, *(place + 1 for place in left)))


def points_by_class(found: Description, most_features: int | None, most_values: int | None) -> Grid:
    """Return the points of each value for each class."""
    rows = [
        [own.name, own.values[v], *map(points, own.points[v])]
        for own in found.features[:most_features]
        for v in commonest(own.counts.sum(axis=1), most_values).tolist()
    ]
    return Grid(["feature", "value", *found.classes], rows, (0, 1))


def unused(found: Description) -> Grid:
    """Return the features that are not used, and why."""
    return Grid(["feature", "why"], list(found.unused.items()), (0, 1))


def gaps(found: Description, most: int | None = None) -> Grid:
    """Return each feature's gaps by class. Of many classes, the one that differs most is shown."""
    sizes, is_wide = found.run.class_sizes, len(found.classes) > MOST_CLASSES
    rows = []
    for own in found.gaps[:most]:
        if is_wide:
            shares = [found.classes[own.of_class], f"{own.share:.1%}", f"{own.share_of_rest:.1%}"]
        else:
            pairs = zip(own.counts.tolist(), sizes, strict=True)
            shares = [f"{n} ({n / size:.1%})" if size else UNDEFINED for n, size in pairs]
        p = UNDEFINED if own.p is None else "< 0.001" if own.p < 0.001 else f"{own.p:.3f}"
        verdict = UNDEFINED if own.p is None else "yes" if own.predicts else "no sign"
        rows.append([own.name, str(own.counts.sum()), *shares, p, verdict, own.treated])
    by_class = [f"in {label}" for label in found.classes]
    if is_wide:
        by_class = ["class that differs most", "in it", "in the rest"]
    header = ["feature", "gaps", *by_class, "p", "predict the class", "taken as"]
    return Grid(header, rows, (0, 2 if is_wide else 0, len(header) - 2, len(header) - 1))


def scale(found: Description, own: Scale) -> Grid:
    """Return the posterior at some totals or, with more than two classes, each class's start."""
    if own.turn is not None and found.positive is not None:
        pairs = zip(own.totals, own.chances, strict=True)
        rows = [[points(total), f"{100 * chance:g}%"] for total, chance in pairs]
        return Grid(["total points", f"probability of {found.classes[found.positive]}"], rows, ())
    header, columns = ["class", "start"], [own.start]
    if found.run.settings.has_costs:
        header, columns = [*header, "points of its cost"], [*columns, own.cost]
    by_class = zip(found.classes, *columns, strict=True)
    return Grid(header, [[label, *map(points, figures)] for label, *figures in by_class])


def terms(listed: Sequence[Term]) -> Grid:
    """Return terms of the evidence classifier by importance."""
    rows = [[str(rank), own.name, points(own.importance)] for rank, own in enumerate(listed, 1)]
    return Grid(["rank", "term", "importance"], rows, (1,))


def pairs_that_matter(found: Description) -> list[Term]:
    """Return the pairs that get a map."""
    assert found.evidence is not None
    curves, joint = found.evidence.curves, found.evidence.joint
    least = _PAIR_THAT_MATTERS * max((own.importance for own in (*curves, *joint)), default=0)
    return [own for own in joint if len(own.axes) == 2 and own.importance >= least][:_MOST_PAIRS]


def curve(found: Description, term: Term, most: int | None = None) -> Grid:
    """Return one feature's points, cell by cell."""
    (axis,), scored = term.axes, scored_classes(found, term.points)
    rows = [
        [axis.values[k], str(axis.rows[k]), *map(points, term.points[k, scored])]
        for k in commonest(axis.rows, most).tolist()
    ]
    return Grid([axis.name, "rows", *_points_header(found, scored)], rows)


def mapped_class(found: Description, term: Term) -> int:
    """Return the class whose points a pair's map shows."""
    if found.positive is not None:
        return found.positive
    return int(np.abs(term.points).max(axis=(0, 1)).argmax())


def pair(found: Description, term: Term, most: int) -> Grid:
    """Return a pair's map, with its shorter axis across, for each axis's commonest cells."""
    (down, across), table = term.axes, term.points[..., mapped_class(found, term)]
    if len(across.values) > len(down.values):
        down, across, table = across, down, table.T
    columns = commonest(across.rows, most).tolist()
    rows = [
        [down.values[k], *map(points, table[k, columns])]
        for k in commonest(down.rows, most).tolist()
    ]
    header = [f"{down.name} (down) by {across.name}", *(across.values[k] for k in columns)]
    return Grid(header, rows)


def _points_header(found: Description, scored: Sequence[int]) -> list[str]:
    if len(found.classes) == 2:
        return ["points"]
    return [f"points of {found.classes[c]}" for c in scored]


def _ratio_header(found: Description, title: str) -> list[str]:
    header = [title, "95% interval"]
    return ["class", *header] if found.positive is None else header


def _ratio_cells(found: Description, feature: Feature, v: int) -> list[str]:
    low, high = feature.low[v], feature.high[v]
    interval = UNDEFINED if math.isnan(low) else f"{ratio(low)} to {ratio(high)}"
    cells = [ratio(feature.ratio[v]), interval]
    return [found.classes[feature.of_class[v]], *cells] if found.positive is None else cells
