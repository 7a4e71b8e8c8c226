"""Reading a table."""

from collections.abc import Iterable

from pyncc2._api.handles import File, Table
from pyncc2._io.read import read_file
from pyncc2._options.option import checked
from pyncc2._options.reading import ReadOptions
from pyncc2._table.roles import Request


def read_table(
    path: File,
    *,
    class_name: str | None = None,
    ignore: Iterable[str] = (),
    nominal: Iterable[str] = (),
    missing: Iterable[str | float] | None = (),
    not_missing: Iterable[str] = (),
    exact_labels: bool = False,
    decimal: str | None = None,
    encoding: str | None = None,
    id: str | None = None,
    group: str | None = None,
) -> Table:
    """Read an ARFF, CSV or TSV file. The options are those of the command line.

    Raises ``DataError`` with the file, the line, the cause and a remedy.
    """
    return Table(read_file(path, Request(checked(ReadOptions, locals()))))
