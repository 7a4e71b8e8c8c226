"""An ARFF file as a table."""

from collections.abc import Iterator

import numpy as np

from pyncc2._arrays import MISSING, Ints, Values, keep_freed_memory
from pyncc2._errors import DataError
from pyncc2._io.arff.header import Declaration, Header, read_header
from pyncc2._io.arff.plain import PlainReader
from pyncc2._io.arff.rows import Row, RowConverter, split_rows
from pyncc2._io.arff.syntax import decode
from pyncc2._io.text import line_blocks
from pyncc2._table import limits
from pyncc2._table.labels import MissingTokens, number_label, sort_labels
from pyncc2._table.roles import Request, Roles, assign_roles, find_columns, refuse_class
from pyncc2._table.table import Attribute, Cells, Column, Origin, Table
from pyncc2._words import listing, show


def read_arff(text: str, path: str, request: Request) -> Table:
    """Read the text of an ARFF file."""
    header = read_header(text, path)
    declarations = header.declarations
    roles, recoded = _roles(header, path, request)
    missing = MissingTokens(request.options.missing)
    lines, values = _read_rows(text, path, header, roles.in_use, missing)
    if not len(lines):
        raise DataError(f"{path}:{header.data_line}: no rows follow @data. Add some.")

    columns = {}
    for j, own in zip(roles.in_use, values, strict=True):
        column = _without_missing_tokens(declarations[j], own, missing)
        columns[j] = _as_nominal(column) if j in recoded else column
    origin = Origin(path, header.relation, True, request.options, roles.left_out)
    cells = ids = groups = None
    if request.keep_cells or roles.id is not None or roles.group is not None:
        cells = _cells(text, path, header)
        if roles.id is not None:
            ids = cells.columns[roles.id]
        if roles.group is not None:
            texts = cells.columns[roles.group]
            labels = sort_labels(text for text in set(texts) - {"?"} if text not in missing)
            code = {label: place for place, label in enumerate(labels)}
            codes = np.array([code.get(text, MISSING) for text in texts], np.int32)
            groups = Column(Attribute(cells.names[roles.group], tuple(labels)), codes)
    return Table(
        origin,
        tuple(columns[j] for j in roles.features),
        None if roles.target is None else columns[roles.target],
        lines,
        tuple(roles.notices),
        cells if request.keep_cells else None,
        ids,
        groups,
    )


def all_rows(text: str, path: str, header: Header) -> Iterator[Row]:
    """Yield every row's tokens."""
    for first, block in _blocks(text, path, header):
        yield from split_rows(block, first, header.declarations, path)


def _blocks(text: str, path: str, header: Header) -> Iterator[tuple[int, str]]:
    return line_blocks(
        text, path, header.data_start, header.data_line + 1, len(header.declarations)
    )


def _roles(header: Header, path: str, request: Request) -> tuple[Roles, set[int]]:
    """Return the columns' roles, and the numeric columns that are to be read as nominal."""
    declarations = header.declarations
    names = [declaration.name for declaration in declarations]
    roles = assign_roles(path, names, request, declared=True)
    if request.like is not None:
        for j, attribute in roles.expected.items():
            if declarations[j].kind in ("string", "date"):
                raise DataError(
                    f"{path}:{declarations[j].line}: {show(attribute.name)} is a "
                    f"{declarations[j].kind} here, but not in {request.like.origin.path}. "
                    "Declare it the same way in both."
                )
        as_codes = not request.like.origin.declared or request.options.nominal
        nominal = {j for j, attribute in roles.expected.items() if attribute.labels is not None}
        return roles, nominal if as_codes else set()

    recoded = set(find_columns(path, names, request.options.nominal, "--nominal"))
    assert roles.target is not None
    target = declarations[roles.target]
    if target.kind != "nominal" and not (target.kind == "numeric" and roles.target in recoded):
        raise refuse_class(
            f"{path}:{target.line}",
            target.name,
            f"its type is {target.kind}",
            ", or declare its values in braces",
        )
    unusable = [j for j in roles.features if declarations[j].kind in ("string", "date")]
    if unusable:
        dropped = [names[j] for j in unusable]
        roles.notices.append(f"{path}: string and date attributes left out: {listing(dropped)}.")
        features = sorted(set(roles.features) - set(unusable))
        roles = roles._replace(features=features, left_out=(*roles.left_out, *dropped))
    return roles, recoded


def _read_rows(
    text: str, path: str, header: Header, wanted: list[int], missing: MissingTokens
) -> tuple[Ints, list[Values]]:
    keep_freed_memory()
    plain = PlainReader(header.declarations, wanted)
    general = RowConverter(header.declarations, wanted, missing)
    blocks = list(_blocks(text, path, header))
    first, block = blocks[-1] if blocks else (header.data_line, "")
    most = first + block.count("\n") - header.data_line
    limits.check_shape(path, most, len(header.declarations))
    lines = np.empty(most, np.intp)
    kinds = [float if header.declarations[j].kind == "numeric" else np.int32 for j in wanted]
    columns: list[Values] = [np.empty(most, kind) for kind in kinds]
    end = 0
    for first, block in blocks:
        numbers, parts = plain.read(block, first) or general.convert(
            split_rows(block, first, header.declarations, path), path
        )
        start, end = end, end + len(numbers)
        lines[start:end] = numbers
        for column, part in zip(columns, parts, strict=True):
            column[start:end] = part
    return lines[:end], [column[:end] for column in columns]


def _without_missing_tokens(
    declaration: Declaration, values: Values, missing: MissingTokens
) -> Column:
    """Turn the cells named by --missing into gaps. Such a label is no value of its attribute."""
    if declaration.kind == "numeric":
        for number in missing.numbers:
            values[values == number] = np.nan
        return Column(Attribute(declaration.name, None, declaration.written), values)
    column = Column(Attribute(declaration.name, declaration.labels, declaration.written), values)
    return column.with_labels(
        [i for i, label in enumerate(declaration.labels) if label not in missing]
    )


def _as_nominal(column: Column) -> Column:
    """Take a numeric column's distinct numbers as labels."""
    if column.attribute.labels is not None:
        return column
    distinct = np.unique(column.values[~column.missing])
    labels = [number_label(number) for number in distinct.tolist()]
    codes = np.where(column.missing, MISSING, np.searchsorted(distinct, column.values))
    return Column(Attribute(column.attribute.name, tuple(labels)), codes)


def _cells(text: str, path: str, header: Header) -> Cells:
    rows = [words for _, words in all_rows(text, path, header)]
    written = list(zip(*rows, strict=True))
    columns = []
    for column in written:
        quoted = [token for token in set(column) if token[0] in "'\""]
        decoded = dict(zip(quoted, decode(quoted), strict=True))
        columns.append([decoded.get(token, token) for token in column])
    return Cells([declaration.name for declaration in header.declarations], columns, written)
