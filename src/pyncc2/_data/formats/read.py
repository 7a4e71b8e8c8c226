"""Reading a table from any source. A file's format is told by its first bytes, or else its name."""

import importlib
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from pyncc2._arrays import keep_freed_memory
from pyncc2._data.checks.checker import Checker
from pyncc2._data.formats.text import TextFile, first_bytes, opened
from pyncc2._data.table import limits
from pyncc2._data.table.raw import RawTable
from pyncc2._data.table.roles import ReadRequest, assign_roles
from pyncc2._data.table.table import TypedTable
from pyncc2._errors import DataError

_ARFF_START = re.compile(r"(?:\s++|%.*+)*+@(?:relation|attribute)\s", re.IGNORECASE)
_SIGNATURES = {
    "workbook": rb"PK\x03\x04|\xd0\xcf\x11\xe0",
    "parquet": rb"PAR1[\x00-\x1f]",
    "sav": rb"\$FL[23]@",
    "dta": rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01",
    "sas7bdat": rb"\0{12}\xc2\xea\x81\x60",
    "xport": rb"HEADER RECORD\*{7}LIB",
}
_NOT_READ = {
    rb"\xfd7zXZ|BZh[1-9]1AY|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a": "a compressed file, and not "
    "gzip. Unpack it first",
    rb"(?s).{0,80}SPSS PORT FILE": "an SPSS portable file. Save it as .sav",
    rb"\*\*COMPRESSED\*\*": "a file of SAS's PROC CPORT. Save it as .sas7bdat or CSV",
    rb"RD[AX][23]\n|X\n\0\0\0": "a file of R. Save the table with write.csv",
    rb"ARROW1\0|FEA1": "an Arrow or Feather file. Save it as Parquet",
    rb'(?:\xef\xbb\xbf)?\s*(?:\[\s*)?\{\s*"': "JSON, such as a saved model, and rows are needed "
    "here. Give a table, such as an ARFF or CSV file",
    rb"(?i)(?:\xef\xbb\xbf)?\s*<(?:\?xml|!doctype|html|table)\b": "a web page or XML. Open it in a "
    "spreadsheet, and save it as .xlsx or CSV",
}


def as_table(source: Any, request: ReadRequest) -> TypedTable:
    """Return a table as it is, or read one from a path or from a frame."""
    if isinstance(source, TypedTable):
        return source
    return Checker(request).table(as_raw(source, request))


def as_raw(source: Any, request: ReadRequest) -> RawTable:
    """Return all the raw columns of a path or a frame."""
    if isinstance(source, str | os.PathLike):
        (raw,) = read_raw(source, request, whole=True)
        return raw
    from pyncc2._data.formats.footers import without_footer
    from pyncc2._data.formats.frame import read_frame

    raw = read_frame(source)
    # The answers for a frame must line up with its rows.
    return without_footer(raw, request) if request.with_class else raw


def read_blocks(source: Any, request: ReadRequest) -> Iterator[TypedTable]:
    """Read rows that must agree with ``request.like``, holding few of them at a time.

    CSV and ARFF, plain or gzipped, may have any length. Other sources come as one block.
    A block's notices are those of all the rows so far.
    """
    assert request.like is not None, "only all the rows can decide the types"
    if isinstance(source, str | os.PathLike):
        yield from map(Checker(request).table, read_raw(source, request, whole=False))
    else:
        yield as_table(source, request)


def read_raw(
    path: str | os.PathLike[str], request: ReadRequest, *, whole: bool
) -> Iterator[RawTable]:
    """Yield a file's raw columns: once if ``whole``, or else perhaps for each block of rows."""
    keep_freed_memory()
    with opened(path) as file:
        name = os.fspath(path)
        if (kind := _binary_kind(first_bytes(file))) is None:
            text = TextFile(
                file,
                name,
                encoding=request.options.encoding,
                code_page=request.options.code_page,
                whole=whole,
                progress=request.progress,
            )
            yield from _read_text(text, request, whole=whole)
        else:
            limits.check_bytes(name, os.fstat(file.fileno()).st_size)
            yield _read_binary(kind, file, name, request)


def _binary_kind(start: bytes) -> str | None:
    return next((kind for kind, first in _SIGNATURES.items() if re.match(first, start)), None)


def _read_text(text: TextFile, request: ReadRequest, *, whole: bool) -> Iterator[RawTable]:
    path = text.path
    if _binary_kind(text.start):
        raise DataError(f"{path}: only ARFF and CSV are read gzipped. Unpack this file first.")
    for first, what in _NOT_READ.items():
        if re.match(first, text.start):
            raise DataError(f"{path}: this is {what}.")
    if not (head := text.head()).strip():
        raise DataError(f"{path}:1: the file is empty. Save the table in it as ARFF or CSV.")
    if _ARFF_START.match(head) or Path(path.lower().removesuffix(".gz")).suffix == ".arff":
        from pyncc2._data.formats.arff import read_arff, read_header

        lines = enumerate(text.lines(), 1)
        header = read_header(lines, path)
        # A fault in the header is the cause of any that follow in the rows.
        if not request.options.codebook:  # whose roles are applied later
            names = [column.name for column in header.declarations]
            assign_roles(path, names, request, declared=True)
        return read_arff(text, header, lines, whole=whole)
    from pyncc2._data.formats.csv_reader import read_csv

    return read_csv(text, head, request, whole=whole)


def _read_binary(kind: str, file: IO[bytes], path: str, request: ReadRequest) -> RawTable:
    if kind == "workbook":
        from pyncc2._data.formats.workbook import read_workbook

        return read_workbook(file, path, request)
    from pyncc2._data.formats.footers import without_footer

    if kind == "parquet":
        _require("pyarrow", path)
        from pyncc2._data.formats.frame import read_parquet

        return without_footer(read_parquet(file, path), request)
    _require("pyreadstat", path)
    from pyncc2._data.formats.statistics_files import read_statistics

    return without_footer(read_statistics(kind, file, path, request), request)


def _require(library: str, path: str) -> None:
    """Say how to install a library of the extra ``formats``, if it is absent."""
    try:
        importlib.import_module(library)
    except ImportError:
        raise DataError(
            f"{path}: this format needs {library}. Install the extra 'formats': in pyncc2's folder "
            f'run pip install ".[formats]", or else run pip install {library}.'
        ) from None
