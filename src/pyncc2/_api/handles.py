"""Tables and models as users hold them: a few facts on show, and the rest private."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from pyncc2._arrays import Bools
from pyncc2._errors import DataError
from pyncc2._io import files
from pyncc2._jobs import model
from pyncc2._store import model_file
from pyncc2._table import table as typed
from pyncc2._words import plural

File = str | os.PathLike[str]


class Frame(Protocol):
    """A pandas, polars or pyarrow frame."""

    @property
    def columns(self) -> Any: ...


class _Described:
    def __init__(self, schema: typed.Schema, notices: Iterable[str]) -> None:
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


class Table(_Described):
    """Rows with a class column. ``read_table`` makes one, and ``len`` counts its rows."""

    def __init__(self, _table: typed.TypedTable, /) -> None:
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
        from pyncc2._learners.estimator import frame_of

        attributes = (*self._schema.features, self._schema.target)
        columns = [column.values for column in self._table.features]
        return frame_of(attributes, [*columns, self._table.labels])


class Model(_Described):
    """Classifiers that have learnt. ``fit`` and ``load_model`` make one. It never changes."""

    def __init__(self, _fitted: model.Fitted, _notices: Iterable[str] = (), /) -> None:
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
        from pyncc2._api.arguments import Arguments, unwrapped  # which import this module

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
        if not os.fspath(path).strip():
            raise DataError("The model's file name is empty. Give one, such as model.json.")
        files.check_target(Path(path))
        with files.locked(Path(path)):
            if Path(path).exists() and not force:
                raise DataError(f"{path}: that file exists. Pass force=True to replace it.")
            files.write_all({Path(path): model_file.to_text(self._fitted)})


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
