"""From a public function's arguments to a job's."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from pyncc2._api.handles import File, Frame, Model, Table
from pyncc2._errors import OptionError
from pyncc2._io import read
from pyncc2._io.nonmar import read_declarations, resolve_names
from pyncc2._jobs.intake import Learnt
from pyncc2._jobs.model import Fitted
from pyncc2._options.option import checked
from pyncc2._options.reading import ReadOptions
from pyncc2._options.settings import Declarations, Settings, settings_of
from pyncc2._table import table as typed
from pyncc2._table.judging import with_subgroups_and_scores, without_scores
from pyncc2._table.read_options import reading_for
from pyncc2._table.roles import Request, find_columns

NameList = Iterable[str]
Label = str | float
ByClass = Mapping[Any, float]
RowSource = Table | File | Frame

_FOR_READING = ("by", "score", "keep", "same_unit", "as_is", "overlap")


def _reading(given: Mapping[str, Any]) -> ReadOptions:
    """Return the reading options among a function's arguments."""
    return checked(ReadOptions, {name: given.get(name) for name in _FOR_READING})


def _request(given: Mapping[str, Any]) -> Request:
    is_bare = given.get("threshold") is not None and given.get("positive") is None
    return Request(_reading(given), has_bare_threshold=is_bare)


def as_table(rows: RowSource, given: Mapping[str, Any] = {}) -> Table:
    """Return a table, or read one. ``given`` has the caller's arguments."""
    options = _reading(given)
    if not isinstance(rows, Table):
        return Table(read.as_table(rows, _request(given)))
    return Table(with_subgroups_and_scores(rows._table, options.by, options.score))


def as_training(
    training: RowSource | Model, given: Mapping[str, Any] = {}, *, for_figures: bool = True
) -> Table | Model:
    """Return a model, or a table to learn one from, which need not have the scores."""
    options = _reading(given)
    if isinstance(training, Table):
        return Table(without_scores(training._table, options.score))
    if isinstance(training, Model):
        return training
    request = _request(given)._replace(ignore_must_exist=False, for_figures=for_figures)
    return Table(read.as_table(training, request))


def unwrapped(training: Table | Model) -> typed.TypedTable | Fitted:
    """Return what the jobs take."""
    return training._fitted if isinstance(training, Model) else training._table


def new_rows(
    learnt: Learnt, rows: RowSource, given: Mapping[str, Any] = {}, *, with_class: bool
) -> typed.TypedTable:
    """Return a table, or read a file or a frame with a model's types and reading options."""
    source, request = _new_source(learnt, rows, _reading(given), with_class)
    return read.as_table(source, request)


def new_blocks(
    learnt: Learnt, rows: RowSource, given: Mapping[str, Any] = {}
) -> Iterable[typed.TypedTable]:
    """Read rows without their class, as ``new_rows`` does, but a block at a time."""
    return read.read_blocks(*_new_source(learnt, rows, _reading(given), False))


def _new_source(
    learnt: Learnt, rows: RowSource, given: ReadOptions, with_class: bool
) -> tuple[Any, Request]:
    schema = learnt.fitted.schema
    stored = schema.origin.options
    options = reading_for(schema, given._replace(ignore=(), sheet=stored.sheet))._replace(
        ignore=stored.ignore
    )
    if with_class:
        options = options._replace(by=given.by or stored.by, score=given.score or stored.score)
    request = learnt.request(options, with_class=with_class)
    if not isinstance(rows, Table):
        return rows, request
    table = with_subgroups_and_scores(rows._table, given.by, given.score)
    read_with, known = table.origin.options, [*schema.names, *table.schema.names]
    find_columns(table.origin.path, [*known, *schema.origin.left_out], given.keep, "--keep")
    find_columns(table.origin.path, known, given.same_unit, "--same-unit")
    keep, same_unit = read_with.keep + given.keep, read_with.same_unit + given.same_unit
    as_is = read_with.as_is or given.as_is
    return table.with_options(
        keep=keep, same_unit=same_unit, as_is=as_is, overlap=given.overlap
    ), request


def settings_for(source: Table | Model, given: Mapping[str, Any]) -> Settings:
    """Check a function's arguments, and resolve its declarations."""
    return settings_of(given)._replace(declarations=_declarations(source, given))


def _declarations(source: Table | Model, given: Mapping[str, Any]) -> Declarations | None:
    schema, file = source._schema, given.get("non_mar_file")
    stages = {name: given.get(name) for name in ("non_mar_training", "non_mar_testing")}
    if all(names is None for names in stages.values()):
        encoding = schema.origin.options.encoding
        return None if file is None else read_declarations(Path(file), schema, encoding)
    if file is not None:
        raise OptionError("Give non_mar_file, or non_mar_training and non_mar_testing; not both.")
    # A stage that is not mentioned keeps what a model stores.
    stored = source._fitted.declarations if isinstance(source, Model) else Declarations()
    training, testing = (
        kept if names is None else resolve_names(names, schema, argument)
        for kept, (argument, names) in zip(stored[:2], stages.items(), strict=True)
    )
    return Declarations(training, testing)
