"""An ARFF file as raw columns. Rows are dense or sparse, with any separators and comments."""

from collections.abc import Iterator, Sequence

from pyncc2._errors import DataError
from pyncc2._io.arff.header import ArffHeader, Declaration
from pyncc2._io.arff.syntax import decode_column, tokens
from pyncc2._io.gathering import Row, gather
from pyncc2._io.text import TextFile
from pyncc2._table import limits
from pyncc2._table.labels import parse_number
from pyncc2._table.raw import RawColumn, RawTable
from pyncc2._words import plural, show

_INDEX_DIGITS = 9  # more than any column's index has, and few enough for int() to accept


def read_arff(
    text: TextFile, header: ArffHeader, lines: Iterator[tuple[int, str]], *, whole: bool
) -> Iterator[RawTable]:
    """Yield the rows of the numbered lines that follow the header, whole or block by block."""
    path, declarations = text.path, header.declarations
    limits.check_shape(path, text.n_lines - header.data_line, len(declarations))
    is_numeric = [declaration.kind == "numeric" for declaration in declarations]
    block = None
    for block in gather(_rows(lines, declarations, path), is_numeric, whole=whole):
        columns = list(map(_declared, declarations, block.columns))
        yield RawTable(
            path, header.relation, columns, block.lines, declared=True, notices=text.notices
        )
    if block is None:
        raise DataError(f"{path}:{header.data_line}: no rows follow @data. Add some.")


def _declared(declaration: Declaration, written: RawColumn) -> RawColumn:
    """Decode a column of tokens, and add what the header says of it."""
    return RawColumn(
        declaration.name,
        decode_column(written.texts),
        written.numbers,
        spell=(lambda: decode_column(written.spelled())) if written.spell else None,
        kind=declaration.kind,
        labels=declaration.labels if declaration.kind == "nominal" else None,
        written=declaration.written,
        tokens=written.spelled,
        line=declaration.line,
    )


def _rows(
    lines: Iterator[tuple[int, str]], declarations: Sequence[Declaration], path: str
) -> Iterator[Row]:
    """Yield each row's line, and a token for each column."""
    omitted = list(map(_omitted, declarations))
    for number, line in lines:
        words = tokens(line, path, number)
        if "{" in line or "}" in line:
            words = _without_braces(words, omitted, f"{path}:{number}")
        if len(words) == len(declarations):
            yield number, words
        elif words:
            raise _wrong_count(len(words), declarations, f"{path}:{number}")


def _omitted(declaration: Declaration) -> str:
    """Return what a sparse row leaves out: 0 or the first declared value, and no gap."""
    if declaration.kind == "numeric":
        return "0"
    return declaration.written[1] if declaration.labels else "?"


def _without_braces(words: list[str], omitted: list[str], place: str) -> list[str]:
    """Drop a weight of 1, and fill a sparse row."""
    if len(words) > 3 and words[-3] == "{" and words[-1] == "}":
        if parse_number(words[-2]) != 1:
            raise DataError(
                f"{place}: instance weights such as {{{words[-2][:20]}}} are not supported. "
                "Remove them, and repeat a row to give it more weight."
            )
        words = words[:-3]
    if is_sparse := words[:1] == ["{"] and words[-1] == "}":
        words = words[1:-1]
    if "{" in words or "}" in words:
        raise DataError(f"{place}: a brace is out of place. Quote a value that holds one.")
    if not is_sparse:
        return words
    indices = [
        int(w) for w in words[::2] if w.isascii() and w.isdigit() and len(w) <= _INDEX_DIGITS
    ]
    if 2 * len({index for index in indices if index < len(omitted)}) != len(words) or (
        len(indices) != len(words[::2])
    ):
        raise DataError(
            f"{place}: this sparse row is malformed. Write {{INDEX VALUE, ...}}, using each "
            f"index from 0 to {len(omitted) - 1} at most once."
        )
    row = omitted.copy()
    for index, word in zip(indices, words[1::2], strict=True):
        row[index] = word
    return row


def _wrong_count(count: int, declarations: Sequence[Declaration], place: str) -> DataError:
    found = f"{place}: {plural(count, 'value')}, {len(declarations)} expected"
    last = show(declarations[-1].name)
    if count < len(declarations):
        return DataError(
            f"{found}, so the row ends before {last}. Write ? for a missing value, and quote a "
            "value that holds a %."
        )
    return DataError(
        f"{found}, so the row goes on after {last}. Quote a value that has a space or a comma, "
        "and write decimals with a point."
    )
