"""Reading a table."""

from collections.abc import Iterable, Mapping

from pyncc2._api.docstrings import public
from pyncc2._api.handles import File, Frame, Table
from pyncc2._io.read import as_table
from pyncc2._options.option import checked
from pyncc2._options.reading import ReadOptions
from pyncc2._table.read_options import with_idle_options_settled
from pyncc2._table.roles import Request


@public
def read_table(
    path: File | Frame,
    *,
    class_name: str | None = None,
    ignore: Iterable[str] = (),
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
    return Table(with_idle_options_settled(as_table(path, Request(checked(ReadOptions, locals())))))
