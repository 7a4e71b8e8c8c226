"""Reading a table from any source. A file's format is told by its first bytes, or else its name."""

import os
import re
from collections.abc import Iterator
from io import BufferedReader
from pathlib import Path
from typing import Any

from pyncc2._arrays import keep_freed_memory
from pyncc2._errors import DataError
from pyncc2._io.text import TextFile, check_bytes, opened
from pyncc2._table.raw import RawTable
from pyncc2._table.roles import Request, assign_roles
from pyncc2._table.table import Table
from pyncc2._table.typer import Typer

_ARFF_START = re.compile(r"(?:\s++|%.*+)*+@(?:relation|attribute)\s", re.IGNORECASE)
_SIGNATURES = {
    "workbook": re.compile(rb"PK\x03\x04|\xd0\xcf\x11\xe0"),
    "parquet": re.compile(rb"PAR1[\x00-\x1f]"),
    "sav": re.compile(rb"\$FL[23]@"),
    "dta": re.compile(rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01"),
    "sas7bdat": re.compile(rb"\0{12}\xc2\xea\x81\x60"),
    "xport": re.compile(rb"HEADER RECORD\*{7}LIB"),
    "packed": re.compile(rb"\xfd7zXZ|BZh[1-9]1AY|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a"),
}


def as_table(source: Any, request: Request) -> Table:
    """Return a table as it is, or read one from a path or from a frame."""
    if isinstance(source, Table):
        return source
    if isinstance(source, str | os.PathLike):
        return read_file(source, request)
    from pyncc2._io.frame import read_frame

    return Typer(request).table(read_frame(source))


def read_file(path: str | os.PathLike[str], request: Request) -> Table:
    """Read a whole file."""
    (raw,) = read_raw(path, request, whole=True)
    return Typer(request).table(raw)


def read_blocks(source: Any, request: Request) -> Iterator[Table]:
    """Read rows that must agree with ``request.like``, holding few of them at a time.

    CSV and ARFF, plain or gzipped, may have any length. Other sources come as one block.
    A block's notices are those of all the rows so far.
    """
    assert request.like is not None, "only all the rows can decide the types"
    if isinstance(source, str | os.PathLike):
        yield from map(Typer(request).table, read_raw(source, request, whole=False))
    else:
        yield as_table(source, request)


def read_raw(path: str | os.PathLike[str], request: Request, *, whole: bool) -> Iterator[RawTable]:
    """Yield a file's raw columns: once if ``whole``, or else perhaps for each block of rows."""
    keep_freed_memory()
    with opened(path) as file:
        name, start = os.fspath(path), file.peek(64)
        kind = next((kind for kind, first in _SIGNATURES.items() if first.match(start)), None)
        if kind is None:
            encoding, progress = request.options.encoding, request.progress
            text = TextFile(file, name, encoding=encoding, whole=whole, progress=progress)
            yield from _read_text(text, request)
            return
        check_bytes(name, size := os.fstat(file.fileno()).st_size)
        raw = _read_binary(kind, file, name, request)
        if request.progress:
            request.progress(size, size)
        yield raw


def _read_text(text: TextFile, request: Request) -> Iterator[RawTable]:
    path, head = text.path, text.head(100)
    if not head or head.isspace():
        raise DataError(f"{path}:1: the file is empty. Save the table in it as ARFF or CSV.")
    if re.match(r'\s*(?:\[\s*)?\{\s*"', head):
        raise DataError(
            f"{path}:1: this is JSON, such as a saved model, and rows are needed here. Give a "
            "table, such as an ARFF or CSV file."
        )
    if re.match(r"\s*<(?:\?xml|!doctype|html|table)\b", head, re.IGNORECASE):
        raise DataError(
            f"{path}:1: this is a web page or XML. Open it in a spreadsheet, and save it as .xlsx "
            "or CSV."
        )
    if _ARFF_START.match(head) or Path(path.lower().removesuffix(".gz")).suffix == ".arff":
        from pyncc2._io.arff.header import read_header
        from pyncc2._io.arff.reader import read_arff

        header = read_header(text)
        # A fault in the header is the cause of any that follow in the rows.
        assign_roles(path, [own.name for own in header.declarations], request, declared=True)
        return read_arff(text, header)
    from pyncc2._io.csv.reader import read_csv

    return read_csv(text, request.like)


def _read_binary(kind: str, file: BufferedReader, path: str, request: Request) -> RawTable:
    if kind == "packed":
        raise DataError(f"{path}: this is a compressed file, and not gzip. Unpack it first.")
    if kind == "workbook":
        from pyncc2._io.workbook.reader import read_workbook

        return read_workbook(file, path, request)
    if kind == "parquet":
        from pyncc2._io.parquet import read_parquet

        return read_parquet(file, path)
    from pyncc2._io.statistics import read_statistics

    return read_statistics(kind, path, request)
