"""A pandas, polars or pyarrow frame, or a Parquet file, as raw columns, through narwhals."""

from pathlib import Path
from typing import IO, Any

import narwhals.stable.v2 as nw
import numpy as np

from pyncc2._data.formats.headings import STORED_INDEX
from pyncc2._data.table import limits
from pyncc2._data.table.raw import RawColumn, RawTable, cell_text, widened
from pyncc2._data.table.table import CellNamer
from pyncc2._errors import DataError


def read_parquet(file: IO[bytes], path: str) -> RawTable:
    """Read a file, once its footer has shown that it is within the limits."""
    import pyarrow.parquet

    try:
        stored = pyarrow.parquet.ParquetFile(file)
        footer = stored.metadata
        limits.check_shape(path, footer.num_rows, footer.num_columns)
        size = sum(footer.row_group(k).total_byte_size for k in range(footer.num_row_groups))
        limits.check_bytes(path, size, "bytes once unpacked")
        return read_frame(stored.read(use_threads=False), path, Path(path).stem)
    except DataError:
        raise
    except (pyarrow.ArrowException, OSError, ValueError) as error:
        cause = str(error).partition("\n")[0]
        raise DataError(
            f"{path}: this can't be read as Parquet ({cause}). If it was cut short, copy or save "
            "it again."
        ) from None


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
    in_pandas = {entry["field_name"]: entry for entry in _from_pandas(source).get("columns", ())}
    columns: list[RawColumn] = []
    for series in map(frame.get_column, frame.columns):
        column, was = raw_column(series), in_pandas.get(series.name, {})
        if series.dtype == nw.Float32 and column.numbers is not None:
            column = RawColumn.of_numbers("", widened(column.numbers.astype(np.float32)))
        dtype = was.get("numpy_type", getattr(series.to_native(), "dtype", ""))
        if str(dtype).startswith("period"):
            column = column._replace(kind="date")
        elif was.get("pandas_type") == "categorical" and column.kind != "date":
            column = RawColumn("", column.spelled(), kind="nominal")  # Parquet kept only its values
        name = str(series.name).strip() or f"column {len(columns) + 1}"
        is_index = name in index or STORED_INDEX.fullmatch(name)
        kind = "index" if is_index else column.kind
        columns.append(column._replace(name=name, kind=kind, is_text=_holds_texts(series)))
    return RawTable(
        path, relation, columns, np.arange(1, len(frame) + 1), CellNamer(has_lines=False)
    )


def stored_index(source: Any) -> list[str]:
    """Return the columns of a pyarrow table that were the index of a pandas frame."""
    described = _from_pandas(source).get("index_columns", ())
    return [name for name in described if name in source.column_names]


def raw_column(series: "nw.Series[Any]") -> RawColumn:
    """Return a frame's column. Booleans and categories are labels, even if they are numbers."""
    name, dtype = str(series.name), series.dtype
    fits_numpy = dtype.is_integer() and dtype not in (nw.Int128, nw.UInt128)
    if dtype.is_float() or (fits_numpy and not series.null_count()):
        values = series.to_numpy()
        if values.dtype.kind in "iuf":
            return RawColumn.of_numbers(name, values)
    cells = _times(series) if dtype.is_temporal() else series.to_list()
    for row in np.flatnonzero(series.is_null().to_numpy()).tolist():
        cells[row] = None  # pandas has several objects for a gap
    column = RawColumn.of_values(name, cells)
    if dtype in (nw.Boolean, nw.Categorical, nw.Enum):
        return RawColumn(name, column.spelled(), kind="nominal")
    if dtype.is_integer():  # whose digits, beyond 2**53, only Python's own integers keep
        return RawColumn.of_numbers(name, np.array(cells, float))._replace(spell=column.spelled)
    if dtype.is_temporal():
        return column._replace(kind="duration" if dtype == nw.Duration else "date")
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


def _holds_texts(series: "nw.Series[Any]") -> bool:
    if series.dtype.is_numeric() or series.dtype.is_temporal() or series.dtype.is_nested():
        return False
    return any(isinstance(cell, str) for cell in series.drop_nulls().head(1).to_list())


def _from_pandas(source: Any) -> dict[str, Any]:
    """Return what a pyarrow table remembers of the pandas frame that it was made from."""
    return source.schema.pandas_metadata or {} if nw.dependencies.is_pyarrow_table(source) else {}


def _times(series: "nw.Series[Any]") -> list[Any]:
    """Spell dates and times without Python's own types, which lack nanoseconds and far years."""
    if series.dtype == nw.Time:
        return series.cast(nw.String).to_list()
    if series.dtype == nw.Duration:
        return list(map(cell_text, series.to_numpy().astype("m8[us]").tolist()))
    texts: list[Any] = np.datetime_as_string(series.to_numpy().astype("M8"), "auto").tolist()
    return texts
