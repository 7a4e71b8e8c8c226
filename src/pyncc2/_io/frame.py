"""A pandas, polars or pyarrow frame as raw columns, through narwhals."""

from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from pyncc2._errors import DataError
from pyncc2._io.headings import STORED_INDEX
from pyncc2._table import limits
from pyncc2._table.raw import RawColumn, RawTable, cell_text, widened
from pyncc2._table.table import Places
from pyncc2._table.texts import Texts


def as_frame(source: Any, path: str) -> "nw.DataFrame[Any] | None":
    """Return narwhals' view of a frame, or None if the source is none."""
    try:
        frame = nw.from_native(source, eager_only=True, pass_through=True)
    except nw.exceptions.DuplicateError:
        raise DataError(f"{path}: two columns share a name. Give each its own.") from None
    return frame if isinstance(frame, nw.DataFrame) else None


def read_frame(source: Any, path: str = "the frame", relation: str = "frame") -> RawTable:
    """Read a frame as the CSV file that it would be saved as, but with what its types tell."""
    if (frame := as_frame(source, path)) is None:
        raise TypeError(
            "a path, a table from pyncc2.read_table, or a pandas, polars or pyarrow frame is "
            f"needed, not {type(source).__name__}. Collect a lazy frame; for arrays, use "
            "pyncc2.sklearn."
        )
    if 0 in frame.shape:
        raise DataError(f"{path}: there are no {'columns' if len(frame) else 'rows'}. Add some.")
    limits.check_shape(path, *frame.shape)
    index = stored_index(source)
    columns: list[RawColumn] = []
    for series in map(frame.get_column, frame.columns):
        column = raw_column(series)
        if series.dtype == nw.Float32 and column.numbers is not None:
            column = RawColumn.of_numbers("", widened(column.numbers.astype(np.float32)))
        name = str(series.name).strip() or f"column {len(columns) + 1}"
        is_index = name in index or STORED_INDEX.fullmatch(name)
        columns.append(column._replace(name=name, kind="index" if is_index else column.kind))
    return RawTable(path, relation, columns, np.arange(1, len(frame) + 1), Places(has_lines=False))


def stored_index(source: Any) -> list[str]:
    """Return the columns of a pyarrow table that were the index of a pandas frame."""
    if not nw.dependencies.is_pyarrow_table(source):
        return []
    described = (source.schema.pandas_metadata or {}).get("index_columns", ())
    return [name for name in described if name in source.column_names]


def raw_column(series: "nw.Series[Any]") -> RawColumn:
    """Return a frame's column. Booleans and categories are labels, even if they are numbers."""
    name, dtype = str(series.name), series.dtype
    if dtype.is_integer() or dtype.is_float():
        values = series.to_numpy()
        if values.dtype.kind in "iuf":
            return RawColumn.of_numbers(name, values)
    cells = series.to_list()
    for row in np.flatnonzero(series.is_null().to_numpy()).tolist():
        cells[row] = None  # pandas has several objects for a gap
    if dtype.is_temporal():
        return RawColumn(name, Texts.of(list(map(cell_text, cells))), kind="date")
    column = RawColumn.of_values(name, cells)
    if dtype in (nw.Boolean, nw.Categorical, nw.Enum):
        return RawColumn(name, column.spelled(), kind="nominal")
    return column._replace(kind="nested") if dtype.is_nested() else column


def categories(series: "nw.Series[Any]") -> list[Any] | None:
    """Return the categories that a column declares, used or not.

    A polars Categorical declares none: its list is shared with other columns.
    """
    native, dtype = series.to_native(), series.dtype
    if series.implementation.is_polars():
        return list(dtype.categories) if isinstance(dtype, nw.Enum) else None
    if dtype not in (nw.Categorical, nw.Enum):
        return None
    if series.implementation.is_pyarrow():
        values = (value for chunk in native.chunks for value in chunk.dictionary.to_pylist())
        return [value for value in dict.fromkeys(values) if value is not None]
    return list(native.dtype.categories.tolist())
