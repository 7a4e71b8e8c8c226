"""From a table and settings, which speak in names, to the arrays that learners take."""

import numpy as np

from pyncc2._arrays import MISSING, Bools, Ints
from pyncc2._induction.credal import NonMar
from pyncc2._learners.training import Assumptions, Study
from pyncc2._models.sample import Sample
from pyncc2._options.settings import Declarations, Settings
from pyncc2._table.table import Schema, Table
from pyncc2._words import plural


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


def study_of(table: Table, settings: Settings) -> tuple[Study, list[str]]:
    """Make a table ready to be learnt from."""
    sample, notices = training_sample(table)
    if settings.declarations:
        notices += settings.declarations.notices
    return Study(sample, settings, assumptions_of(settings, table.schema)), notices


def assumptions_of(settings: Settings, schema: Schema) -> Assumptions:
    """Mark the features that the settings name."""
    declarations = settings.declarations or Declarations()
    return Assumptions(
        NonMar(_marked(declarations.training, schema), _marked(declarations.testing, schema))
    )


def _marked(names: tuple[str, ...], schema: Schema) -> Bools:
    named = set(names)
    return np.array([name in named for name in schema.names], bool)
