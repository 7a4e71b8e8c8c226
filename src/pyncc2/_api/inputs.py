"""What public functions take: tables and models as users hold them, and their other arguments."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from pyncc2._api.docstrings import public
from pyncc2._arrays import Bools
from pyncc2._commands.loader import Loader, reading_of
from pyncc2._data.formats import files
from pyncc2._data.formats.nonmar import read_declarations, resolve_names
from pyncc2._data.formats.read import as_table
from pyncc2._data.table.roles import ReadRequest, reading_for, with_unused_options_checked
from pyncc2._data.table.table import Schema, TypedTable
from pyncc2._errors import DataError, OptionError
from pyncc2._learning import model, model_file
from pyncc2._learning.model import FittedModel
from pyncc2._options.settings import NonMarFeatures, ReadOptions, settings_of
from pyncc2._words import plural

File = str | os.PathLike[str]
NameList = Iterable[str]
Label = str | float
ByClass = Mapping[Any, float]


class Frame(Protocol):
    """A pandas, polars or pyarrow frame."""

    @property
    def columns(self) -> Any: ...


class _WithSchema:
    """What a table and a model both tell."""

    def __init__(self, schema: Schema, notices: Iterable[str]) -> None:
        self._schema, self._notices = schema, tuple(notices)

    @property
    def features(self) -> tuple[str, ...]:
        """The features' names."""
        return self._schema.names

    @property
    def classes(self) -> tuple[str, ...]:
        """The class labels, in the order of every result."""
        return self._schema.classes

    @property
    def notices(self) -> tuple[str, ...]:
        """What the command line would have printed as notes."""
        return self._notices

    def __repr__(self) -> str:
        shape = f"{plural(len(self.features), 'feature')}, {plural(len(self.classes), 'class')}"
        return f"<pyncc2.{type(self).__name__} of {self._schema.origin.path}: {shape}>"


class Table(_WithSchema):
    """Rows with a class column. ``read_table`` makes one, and ``len`` counts its rows."""

    def __init__(self, _table: TypedTable, /) -> None:
        super().__init__(_table.schema, _table.notices)
        self._table = _table

    def __len__(self) -> int:
        return len(self._table.lines)

    @property
    def missing(self) -> Bools:
        """The mask of missing values, rows by features."""
        masks = [column.missing for column in self._table.features]
        return np.array(masks, bool).reshape(len(masks), len(self)).T

    def to_frame(self) -> Any:
        """Return the features and then the class as a pandas frame.

        Returns
        -------
        pandas.DataFrame
            Numbers are floats, labels are categories in the table's order, and gaps are NaN.

        Examples
        --------
        >>> import pyncc2
        >>> frame = pyncc2.read_table("train.arff").to_frame()
        >>> frame.shape, list(frame["class"].cat.categories)
        ((38, 17), ['bad', 'good'])
        """
        from pyncc2._learning.classifiers.estimator import frame_of

        attributes = (*self._schema.features, self._schema.target)
        columns = [column.values for column in self._table.features]
        return frame_of(attributes, [*columns, self._table.labels])


class Model(_WithSchema):
    """Classifiers that have learnt. ``fit`` and ``load_model`` make one. It never changes."""

    def __init__(self, _fitted: FittedModel, _notices: Iterable[str] = (), /) -> None:
        super().__init__(_fitted.schema, _notices)
        self._fitted = _fitted

    @property
    def s(self) -> float:
        """The prior's imaginary rows."""
        return self._fitted.counted.s

    @property
    def epsilon(self) -> float:
        """The share of them that is fixed."""
        return self._fitted.counted.epsilon

    def update(self, more: Table | File | Frame, *, classifiers: Iterable[str] = ()) -> "Model":
        """Return a model that has also had these rows. A batch that it has had is refused.

        Parameters
        ----------
        more : Table, path or frame
            Rows with a class. The model keeps the missing tokens that a ``Table`` was read with.
        classifiers : names, default ()
            Only NBC and NCC2 can take more rows. ``"nbc"`` drops the model's other classifiers.

        Returns
        -------
        Model

        Examples
        --------
        >>> import pyncc2
        >>> pyncc2.fit("train.arff").update("test.arff").classes
        ('bad', 'good')
        """
        arguments = Arguments({"classifiers": classifiers})
        return Model(*arguments.updated(self._fitted, unwrapped(more)))

    def save(self, path: File, *, force: bool = False) -> None:
        """Write the model as JSON, whole or not at all.

        Parameters
        ----------
        path : str or path
        force : bool, default False
            Replace a file that exists.

        Examples
        --------
        >>> import pyncc2
        >>> pyncc2.fit("train.arff", s=2).save("wary.json")
        >>> pyncc2.load_model("wary.json").s
        2.0
        """
        model.require_savable(self._fitted.settings)
        save_text(path, model_file.to_text(self._fitted), force=force)


def save_text(path: File, text: str, *, force: bool) -> None:
    """Write a file whole or not at all. One that exists is replaced only with ``force``."""
    if not os.fspath(path).strip():
        raise DataError("The file name is empty. Name a file to write.")
    files.check_target(Path(path))
    with files.locked(Path(path)):
        if Path(path).exists() and not force:
            raise DataError(f"{path}: that file exists. Pass force=True to replace it.")
        files.write_all({Path(path): text})


@public
def read_table(
    path: File | Frame,
    *,
    class_name: str | None = None,
    ignore: Iterable[str] = (),
    only: Iterable[str] = (),
    where: Iterable[str] = (),
    codebook: File | Frame | None = None,
    nominal: Iterable[str] = (),
    missing: Iterable[str | float] | Mapping[str, object] | None = (),
    not_missing: Iterable[str] = (),
    exact_labels: bool = False,
    decimal: str | None = None,
    encoding: str | None = None,
    id: str | None = None,
    group: str | None = None,
    sheet: str | None = None,
    same_unit: Iterable[str] = (),
    keep: Iterable[str] = (),
    as_is: bool = False,
    by: Iterable[str] = (),
    score: Iterable[str] = (),
) -> Table:
    """Read a file or a frame. The options are those of the command line.

    Parameters
    ----------
    path : str, path or frame
        ARFF, CSV or TSV, plain or gzipped; a workbook; a file of SPSS, Stata, SAS or Parquet; or a
        pandas, polars or pyarrow frame.
    {options}

    Returns
    -------
    Table
        A ``DataError`` gives the file, the line, the cause and a remedy.

    Examples
    --------
    >>> import pyncc2
    >>> table = pyncc2.read_table("labor/labor.arff", ignore=["pension"])
    >>> len(table), len(table.features), table.classes
    (57, 15, ('bad', 'good'))
    """
    request = ReadRequest(reading_of(locals()))
    return Table(with_unused_options_checked(as_table(path, request)))


def load_model(path: File) -> Model:
    """Read a model that ``Model.save`` or ``pyncc2 fit`` wrote.

    Parameters
    ----------
    path : str or path

    Returns
    -------
    Model

    Examples
    --------
    >>> import pyncc2
    >>> pyncc2.fit("train.arff").save("model.json")
    >>> pyncc2.load_model("model.json").classes
    ('bad', 'good')
    """
    return Model(model_file.load(path))


RowSource = Table | File | Frame


class Arguments(Loader):
    """The loader of a public function, given all its arguments by name."""

    def __init__(self, given: Mapping[str, Any]) -> None:
        super().__init__(reading_of(given), settings_of(given))
        self._file = given.get("non_mar_file")
        self._stages = {name: given.get(name) for name in ("non_mar_training", "non_mar_testing")}

    def declarations(self, training: TypedTable | FittedModel) -> NonMarFeatures | None:
        """Read the file that is named, or take the lists of names."""
        schema = training.schema
        if all(names is None for names in self._stages.values()):
            if self._file is None:
                return None
            return read_declarations(Path(self._file), schema, schema.origin.options.encoding)
        if self._file is not None:
            raise OptionError(
                "Give non_mar_file, or non_mar_training and non_mar_testing; not both."
            )
        # A stage that is not mentioned keeps what a model stores.
        stored = training.declarations if isinstance(training, FittedModel) else NonMarFeatures()
        in_training, in_testing = (
            kept if names is None else resolve_names(names, schema, argument)
            for kept, (argument, names) in zip(stored[:2], self._stages.items(), strict=True)
        )
        return NonMarFeatures(in_training, in_testing)

    def reading_of_new_rows(self, training: TypedTable | FittedModel) -> ReadOptions:
        """Add the options given to those that ``read_table`` had for the training rows."""
        given, stored = self.reading, training.schema.origin.options
        return reading_for(training.schema, given)._replace(
            sheet=stored.sheet,
            ignore=stored.ignore,
            by=given.by or stored.by,
            score=given.score or stored.score,
        )


def unwrapped(rows: RowSource) -> Any:
    """Return rows as the loader takes them."""
    return rows._table if isinstance(rows, Table) else rows


def unwrapped_training(training: RowSource | Model) -> Any:
    """Return training rows, or a model in their place, as the loader takes them."""
    return training._fitted if isinstance(training, Model) else unwrapped(training)
