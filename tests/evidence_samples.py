"""Samples and shortcuts for the tests of the evidence classifier."""

import numpy as np

from pyncc2._arrays import MISSING, Sample
from pyncc2._learning.batched.evidence.cell_sums import arrange
from pyncc2._learning.batched.evidence.learning import cells_of
from pyncc2._learning.batched.evidence.offered_tables import smoothed
from pyncc2._learning.maths.decision import posteriors
from pyncc2._learning.maths.evidence.model import locate as locate_in


def mixed(seed, n_rows=300, n_classes=3, gaps=0.1):
    """Two nominal and two numeric features, which act alone and together."""
    random = np.random.default_rng(seed)
    a, b = random.integers(3, size=n_rows), random.integers(2, size=n_rows)
    x, y = random.normal(size=(2, n_rows)).round(1)
    labels = (a + b * (x > 0) + (x * y > 0.3) + (random.random(n_rows) < 0.1)) % n_classes
    columns = tuple(
        np.where(random.random(n_rows) < gaps, gap, column)
        for column, gap in [(a, MISSING), (b, MISSING), (x, np.nan), (y, np.nan)]
    )
    return Sample(columns, (3, 2, None, None), labels, n_classes)


def locate(model, sample):
    return model.locate(sample.columns, len(sample.labels))


def rows_of(sample, groups=None, most_scored=10**9):
    cells = cells_of(sample)
    located = locate_in(cells, sample.columns, len(sample.labels))
    return arrange(
        cells,
        located,
        sample.labels,
        n_classes=sample.n_classes,
        groups=groups,
        most_scored=most_scored,
    )


def singles_of(rows):
    return {j: table for j, table, _ in smoothed(rows, list(range(len(rows.cells))), 1.3)}


def chances(model, columns):
    return posteriors(model.log_scores(model.locate(columns, len(columns[0]))))
