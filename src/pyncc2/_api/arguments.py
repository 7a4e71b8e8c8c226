"""From a public function's arguments to a job's."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from pyncc2._api.handles import File, Frame, Model, Table
from pyncc2._api.reading import read_table
from pyncc2._errors import OptionError
from pyncc2._io import read
from pyncc2._io.nonmar import read_declarations, resolve_names
from pyncc2._jobs.holdout import Learnt
from pyncc2._jobs.model import Fitted
from pyncc2._options.settings import Declarations, Settings, settings_of
from pyncc2._table import table as typed

Names = Iterable[str]
Label = str | float
ByClass = Mapping[Any, float]
Rows = Table | File | Frame


def as_table(rows: Rows) -> Table:
    """Return a table, or read one with the default options."""
    return rows if isinstance(rows, Table) else read_table(rows)


def as_training(training: Rows | Model) -> Table | Model:
    """Return a model, or a table to learn one from."""
    return training if isinstance(training, Model) else as_table(training)


def inner(training: Table | Model) -> typed.Table | Fitted:
    """Return what the jobs take."""
    return training._fitted if isinstance(training, Model) else training._table


def new_rows(learnt: Learnt, rows: Rows, *, with_class: bool) -> typed.Table:
    """Return a table, or read a file or a frame with a model's types and reading options."""
    if isinstance(rows, Table):
        return rows._table
    options = learnt.fitted.schema.origin.options
    return read.as_table(rows, learnt.request(options, with_class=with_class))


def new_blocks(learnt: Learnt, rows: Rows) -> Iterable[typed.Table]:
    """Read rows without their class, as ``new_rows`` does, but a block at a time."""
    request = learnt.request(learnt.fitted.schema.origin.options, with_class=False)
    return read.read_blocks(rows._table if isinstance(rows, Table) else rows, request)


def settings_for(source: Table | Model, given: Mapping[str, Any]) -> Settings:
    """Check a function's arguments, and resolve its declarations."""
    return settings_of(given)._replace(declarations=_declarations(source, given))


def _declarations(source: Table | Model, given: Mapping[str, Any]) -> Declarations | None:
    schema, file = source._schema, given.get("non_mar_file")
    stages = {name: given.get(name) for name in ("non_mar_training", "non_mar_testing")}
    if all(names is None for names in stages.values()):
        return None if file is None else read_declarations(Path(file), schema)
    if file is not None:
        raise OptionError("Give non_mar_file, or non_mar_training and non_mar_testing; not both.")
    # A stage that is not mentioned keeps what a model stores.
    stored = source._fitted.declarations if isinstance(source, Model) else Declarations()
    training, testing = (
        kept if names is None else resolve_names(names, schema, argument)
        for kept, (argument, names) in zip(stored[:2], stages.items(), strict=True)
    )
    return Declarations(training, testing)
