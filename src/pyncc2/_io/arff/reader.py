"""An ARFF file as raw columns."""

from collections.abc import Iterator

import numpy as np

from pyncc2._errors import DataError
from pyncc2._io.arff.header import Declaration, Header
from pyncc2._io.arff.rows import read_rows
from pyncc2._io.arff.syntax import are_tokens, decode_column
from pyncc2._io.parts import Part, gathered
from pyncc2._io.spans import Spans
from pyncc2._io.text import Block, TextFile
from pyncc2._table import limits
from pyncc2._table.raw import RawColumn, RawTable


def read_arff(text: TextFile, header: Header) -> Iterator[RawTable]:
    """Yield the rows that follow the header, whole or block by block."""
    path, declarations = text.path, header.declarations
    limits.check_shape(path, text.n_lines - header.data_line, len(declarations))
    parts = (
        _plain(block, declarations) or read_rows(block, declarations, path)
        for block in text.blocks(len(declarations))
    )
    lines = None
    for lines, columns in gathered(parts, whole=text.whole):
        named = list(map(_declared, declarations, columns))
        yield RawTable(path, header.relation, named, lines, declared=True, notices=text.notices)
    if lines is None:
        raise DataError(f"{path}:{header.data_line}: no rows follow @data. Add some.")


def _plain(block: Block, declarations: list[Declaration]) -> Part | None:
    """Return the cells of a block of plain comma lists, or None if it holds anything else."""
    text, kept = block.text.rstrip("\n"), None
    spans = None if "%" in text else Spans.of_text(text, ",", len(declarations), unquote=False)
    if spans is None:
        lines = text.split("\n")
        kept = [place for place, line in enumerate(lines) if line[:1] not in ("", "%")]
        text = "\n".join([lines[place] for place in kept])
        if (spans := Spans.of_text(text, ",", len(declarations), unquote=False)) is None:
            return None
    marks = ["." if own.kind == "numeric" else None for own in declarations]
    columns = spans.columns(marks, examples=False)
    if not all(are_tokens(column.texts.distinct) for column in columns):
        return None
    places = np.arange(len(spans.start)) if kept is None else np.array(kept)
    return Part(block.line + places, list(map(_decoded, columns)))


def _decoded(written: RawColumn) -> RawColumn:
    spell = written.spell
    return RawColumn(
        "",
        decode_column(written.texts),
        written.numbers,
        spell=(lambda: decode_column(spell())) if spell else None,
        tokens=written.spelled,
    )


def _declared(declaration: Declaration, column: RawColumn) -> RawColumn:
    """Add what the header says of a column."""
    return column._replace(
        name=declaration.name,
        kind=declaration.kind,
        labels=declaration.labels if declaration.kind == "nominal" else None,
        written=declaration.written,
        line=declaration.line,
    )
