"""Learning a batch of experiments: cuts and counts, then selection and caution if asked for."""

from typing import NamedTuple

import numpy as np

from pyncc2._arrays import MISSING, Bools, Floats, Ints
from pyncc2._induction.counts import Counts, Rows
from pyncc2._induction.credal import Caution, NonMar
from pyncc2._induction.inducer import Inducer
from pyncc2._induction.splits import Splits
from pyncc2._jobs.settings import Settings
from pyncc2._models.sample import Sample
from pyncc2._table.table import Table
from pyncc2._words import plural


class Learnt(NamedTuple):
    """The models of a batch, and the rows that they are to classify."""

    cuts: list[Floats]
    counts: Counts
    caution: Caution
    rows: Rows


def labelled_rows(labels: Ints, table: Table, left_out_of: str = "") -> tuple[Ints, list[str]]:
    """Return the rows that have a class, and a notice if some don't."""
    missing = labels == MISSING
    if not missing.any():
        return np.arange(len(missing)), []
    notice = (
        f"{table.origin.path}: left {plural(int(missing.sum()), 'row')} without a class out"
        f"{left_out_of}, the first on line {table.lines[missing.argmax()]}."
    )
    return np.flatnonzero(~missing), [notice]


def training_sample(table: Table) -> tuple[Sample, list[str]]:
    """Return a table's labelled rows as arrays, and all that the user should know of them."""
    rows, notices = labelled_rows(table.labels, table)
    columns = tuple(column.values for column in table.features)
    sizes = tuple(column.attribute.size for column in table.features)
    sample = Sample(columns, sizes, table.labels, len(table.schema.classes))
    return sample.take(rows) if notices else sample, [*table.notices, *notices]


def learn(inducer: Inducer, splits: Splits, settings: Settings, non_mar: NonMar) -> Learnt:
    """Learn each experiment from its training rows alone."""
    cuts, counts, rows = inducer.induce(splits)
    caution = Caution.fixed(*settings.prior, splits.n_experiments)
    if not (settings.select_features or settings.caution):
        return Learnt(cuts, counts, caution, rows)

    from pyncc2._induction import caution as automatic
    from pyncc2._induction import selection
    from pyncc2._induction.inner import inner_folds

    selected: Bools = np.ones_like(counts.used)
    if settings.select_features:
        folds = inner_folds(inducer, splits, settings.seed, selection.MOST_ROWS)
        selected = selection.select_features(folds, counts.used)
        counts = counts._replace(used=selected)
    if settings.caution:
        folds = inner_folds(inducer, splits, settings.seed, automatic.MOST_ROWS)
        caution = automatic.choose_caution(folds, non_mar, selected)
    return Learnt(cuts, counts, caution, rows)
