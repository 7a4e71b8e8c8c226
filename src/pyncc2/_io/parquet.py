"""A Parquet file as raw columns."""

from io import BufferedReader
from pathlib import Path

from pyncc2._errors import DataError
from pyncc2._io.extras import import_for
from pyncc2._io.frame import read_frame
from pyncc2._io.text import check_bytes
from pyncc2._table import limits
from pyncc2._table.raw import RawTable


def read_parquet(file: BufferedReader, path: str) -> RawTable:
    """Read the file, once its footer has shown that it is within the limits."""
    pyarrow, parquet = import_for(path, "pyarrow"), import_for(path, "pyarrow.parquet")
    try:
        stored = parquet.ParquetFile(file)
        footer = stored.metadata
        limits.check_shape(path, footer.num_rows, footer.num_columns)
        groups = map(footer.row_group, range(footer.num_row_groups))
        check_bytes(path, sum(group.total_byte_size for group in groups), "bytes once unpacked")
        return read_frame(stored.read(use_threads=False), path, Path(path).stem)
    except DataError:
        raise
    except (pyarrow.ArrowException, OSError, ValueError) as error:
        cause = str(error).partition("\n")[0]
        raise DataError(
            f"{path}: this can't be read as Parquet ({cause}). Copy or save the file again."
        ) from None
