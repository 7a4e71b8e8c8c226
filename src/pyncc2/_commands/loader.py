"""The one loader behind the command line and the library."""

import abc
from collections.abc import Collection, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from pyncc2._data.formats.read import as_table, read_blocks
from pyncc2._data.table.roles import (
    ReadRequest,
    find_columns,
    refuse_unused_options,
    with_unused_options_checked,
)
from pyncc2._data.table.subgroups_and_scores import with_subgroups_and_scores, without_scores
from pyncc2._data.table.table import TypedTable
from pyncc2._errors import Flag, OptionError, needs_the_rows
from pyncc2._options.option import checked, options_of
from pyncc2._options.settings import NonMarFeatures, ReadOptions, Settings
from pyncc2._parallel import Progress

if TYPE_CHECKING:  # a plain cv needs neither, and starts sooner without them
    from pyncc2._learning.model import FittedModel
    from pyncc2._learning.new_rows import ModelWithSource


def reading_of(given: Mapping[str, Any]) -> ReadOptions:
    """Check the reading options that a door was given, and read the codebook if there is one."""
    options = checked(ReadOptions, {**given, "codebook": None})
    if given.get("codebook") is None:
        return options
    from pyncc2._data.formats.codebook_file import read_codebook

    return options._replace(codebook=read_codebook(given["codebook"], options.encoding))


class Loader(abc.ABC):
    """Reads the sources of one run, and gives the settings that go with them.

    A source is a path, a frame or a ``TypedTable``. Training rows may also be a ``FittedModel``.
    The command line and the library each subclass it, to say where the declarations come from and
    which options apply to new rows.

    An option that has no effect on any source is refused once the last has been read. ``n_tables``
    says how many times ``table`` will be called.
    """

    keeps_cells = False
    """Whether rows that get answers keep their cells as text, for a file of predictions."""
    studies_gaps = False
    """Whether the run itself reports on what each feature's gaps may mean."""

    def __init__(self, reading: ReadOptions, settings: Settings, n_tables: int = 1) -> None:
        self.reading, self.settings, self._n_tables = reading, settings, n_tables
        self._idle: list[tuple[Flag, ...]] = []  # by table, the options that had no effect on it

    @abc.abstractmethod
    def declarations(self, training: "TypedTable | FittedModel") -> NonMarFeatures | None:
        """Return the non-MAR features that the user has declared for this run."""

    @abc.abstractmethod
    def reading_of_new_rows(self, training: "TypedTable | FittedModel") -> ReadOptions:
        """Return the options for rows that must agree with the training rows."""

    def read(self, source: Any, request: ReadRequest) -> TypedTable:
        """Read a whole source."""
        is_bare = self.settings.has_bare_threshold
        request = request._replace(has_bare_threshold=is_bare, explained_gaps=self._explained_gaps)
        return as_table(source, request)

    def table(self, source: Any, *, to_keep: bool = False) -> tuple[TypedTable, Settings]:
        """Read rows that no new rows follow.

        ``to_keep`` says that a model of them will be saved, with its options for later files.
        """
        if isinstance(source, TypedTable):
            table = with_subgroups_and_scores(source, self.reading.by, self.reading.score)
            return table, self._settings_for(table)
        keep_cells = self.keeps_cells and self.settings.predictions
        table = self.read(source, ReadRequest(self.reading, keep_cells=keep_cells))
        self._idle.append(table.idle)
        if to_keep:
            table = with_unused_options_checked(table)
        elif len(self._idle) == self._n_tables:
            refuse_unused_options(table.origin.path, self.reading, self._idle)
        return table, self._settings_for(table)

    def table_or_model(self, source: Any) -> tuple["TypedTable | FittedModel", Settings]:
        """Read a table, or take a model, where no other rows follow."""
        from pyncc2._learning.model import FittedModel

        if not isinstance(source, FittedModel):
            return self.table(source)
        given, stored = self.reading, source.schema.origin.options
        if given.codebook and given.codebook.says_the_same(stored.codebook):
            given = given._replace(codebook=None)
        for name, option in options_of(ReadOptions).items():  # no table is read, so none could act
            if getattr(given, name) not in (getattr(ReadOptions(), name), getattr(stored, name)):
                raise needs_the_rows(Flag(option.flag))
        return source, self._settings_for(source)

    def training(
        self, source: Any, *, for_figures: bool
    ) -> tuple["TypedTable | FittedModel", Settings]:
        """Read a table, or take a model, where new rows follow. Only those need the scores."""
        from pyncc2._learning.model import FittedModel

        if isinstance(source, TypedTable):
            source = without_scores(source, self.reading.score)
        elif not isinstance(source, FittedModel):
            request = ReadRequest(self.reading, ignore_must_exist=False, for_figures=for_figures)
            source = self.read(source, request)
            self._idle.append(source.idle)
        return source, self._settings_for(source)

    def new_rows(self, model: "ModelWithSource", source: Any, *, with_class: bool) -> TypedTable:
        """Read whole the rows to classify, with the training rows' types."""
        if isinstance(source, TypedTable):
            return self._with_options_given(model, source)
        table = self.read(source, self._request(model, with_class=with_class))
        self._refuse_unknown_ignore(model, table)
        refuse_unused_options(table.origin.path, self.reading, [table.idle, *self._idle])
        return table

    def new_blocks(
        self, model: "ModelWithSource", source: Any, progress: Progress | None = None
    ) -> Iterator[TypedTable]:
        """Read them without their class, a block at a time. ``progress`` counts their bytes."""
        if isinstance(source, TypedTable):
            yield self._with_options_given(model, source)
            return
        request = self._request(model, with_class=False)._replace(progress=progress)
        idle = set()
        for table in read_blocks(source, request):
            self._refuse_unknown_ignore(model, table)
            idle.add(table.idle)
            yield table
        refuse_unused_options(table.origin.path, self.reading, [*idle, *self._idle])

    def updated(self, fitted: "FittedModel", source: Any) -> tuple["FittedModel", list[str]]:
        """Return a model that has also had the source's rows, and the notices."""
        from pyncc2._learning.model import to_update
        from pyncc2._learning.update import update

        request = ReadRequest(self.reading_of_new_rows(fitted), fitted.schema, revive=True)
        fitted, notices = to_update(fitted, self._settings_for(fitted))
        fitted, more = update(fitted, self.read(source, request))
        return fitted, notices + more

    def _explained_gaps(self, table: TypedTable) -> Collection[str]:
        if self.studies_gaps:
            return table.schema.names
        declared = self._settings_for(table).declared
        return (*self.settings.gap_as_value, *declared.training, *declared.testing)

    def _settings_for(self, training: "TypedTable | FittedModel") -> Settings:
        return self.settings._replace(declarations=self.declarations(training))

    def _request(self, model: "ModelWithSource", *, with_class: bool) -> ReadRequest:
        """Say how new rows are read. They may lack the features that no classifier uses."""
        options, fitted = self.reading_of_new_rows(model.training), model.fitted
        return ReadRequest(
            options if with_class else options._replace(by=(), score=()),
            like=fitted.schema,
            with_class=with_class,
            keep_cells=self.keeps_cells,
            optional=frozenset(fitted.unused()),
        )

    def _refuse_unknown_ignore(self, model: "ModelWithSource", new: TypedTable) -> None:
        """Refuse a name in --ignore that neither source has."""
        if self.reading.ignore:
            assert new.cells is not None
            origin = model.training.schema.origin
            names = dict.fromkeys([*origin.left_out, *new.cells.names])
            find_columns(origin.path, list(names), self.reading.ignore, "--ignore")

    def _with_options_given(self, model: "ModelWithSource", table: TypedTable) -> TypedTable:
        """Apply this run's options to new rows that were read before it."""
        given, schema = self.reading, model.fitted.schema
        if given.where:
            raise OptionError(Flag("--where"), " can't choose from a Table. Give it to read_table.")
        table = with_subgroups_and_scores(table, given.by, given.score)
        path, known = table.origin.path, [*schema.names, *table.schema.names]
        find_columns(path, [*known, *schema.origin.left_out], given.keep, "--keep")
        find_columns(path, known, given.same_unit, "--same-unit")
        read_with = table.origin.options
        return table.with_options(
            keep=read_with.keep + given.keep,
            same_unit=read_with.same_unit + given.same_unit,
            as_is=read_with.as_is or given.as_is,
            overlap=given.overlap,
        )
