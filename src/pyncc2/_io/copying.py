"""Copies of a data file with fewer rows, fewer columns or more gaps, in the same format."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path

from pyncc2._arrays import Bools, Ints
from pyncc2._io.arff.header import Declaration, read_header
from pyncc2._io.arff.syntax import decode, quote
from pyncc2._io.csv.output import csv_text
from pyncc2._io.csv.sheet import read_sheet
from pyncc2._io.read import is_arff, parse_table
from pyncc2._io.text import read_text
from pyncc2._options.reading import ReadOptions
from pyncc2._table.labels import Matcher, MissingTokens, parse_number
from pyncc2._table.roles import Request


class Copier:
    """Writes parts of one file, which it reads."""

    def __init__(self, file: Path, options: ReadOptions) -> None:
        text, path = read_text(file, options.encoding), str(file)
        self.table = table = parse_table(text, path, Request(options, keep_cells=True))
        assert table.cells is not None
        self._names = table.cells.names
        self._columns = table.cells.written
        self._delimiter = None
        if is_arff(text, path):
            header = read_header(text, path)
            self._top = [*header.comments, f"@relation {_token_for_weka(header.relation)}", ""]
            self._headings = [_attribute_line(declaration) for declaration in header.declarations]
            missing = MissingTokens(table.origin.options.missing)
            self._columns = [
                _for_weka(declaration, column, missing)
                for declaration, column in zip(header.declarations, self._columns, strict=True)
            ]
        else:
            sheet = read_sheet(text, path)
            self._delimiter = sheet.delimiter
            self._headings = [sheet.header[place] for place in sheet.names(path)]

    def text(
        self, rows: Ints, *, without: str | None = None, blanks: Mapping[str, Bools] | None = None
    ) -> str:
        """Return some of the rows, less the column ``without``, with the marked cells missing."""
        gap = "?" if self._delimiter is None else ""
        headings, columns = [], []
        for name, heading, cells in zip(self._names, self._headings, self._columns, strict=True):
            if name != without:
                marked = (blanks or {}).get(name)
                headings.append(heading)
                columns.append(
                    [gap if marked is not None and marked[i] else cells[i] for i in rows.tolist()]
                )
        body = zip(*columns, strict=True)
        if self._delimiter is None:
            return "\n".join([*self._top, *headings, "", "@data", *map(",".join, body)]) + "\n"
        # A row of empty cells would be skipped when it is read.
        kept = (cells if "".join(cells).strip() else ["?"] * len(cells) for cells in body)
        return csv_text([headings, *kept], self._delimiter)


def _attribute_line(declaration: Declaration) -> str:
    name, *rest = map(_token_for_weka, declaration.written)
    if declaration.kind == "nominal":
        return f"@attribute {name} {{{','.join(rest)}}}"
    return " ".join(["@attribute", name, declaration.kind, *rest])


def _token_for_weka(token: str) -> str:
    """Keep a token as written, unless Weka would read it differently from us."""
    return token if _is_plainly_quoted(token) else quote(decode([token])[0])


def _is_plainly_quoted(token: str) -> bool:
    return token[0] in "'\"" and "\\" not in token


def _for_weka(declaration: Declaration, cells: Sequence[str], missing: MissingTokens) -> list[str]:
    """Mend the cells that we read and Weka doesn't: another letter case, or a word for a gap."""
    matcher = Matcher(declaration.labels)
    distinct = list(set(cells) - {"?"})
    mended = {}
    for token, text in zip(distinct, decode(distinct), strict=True):
        if declaration.kind == "numeric":
            number = parse_number(text)
            if (text in missing and number is None) or (number is not None and math.isnan(number)):
                mended[token] = "?"
        elif (place := matcher.find(text)) is None and text in missing:
            mended[token] = "?"
        elif place is not None and declaration.labels[place] != text:
            mended[token] = quote(declaration.labels[place])
        elif not _is_plainly_quoted(token):
            mended[token] = quote(text)
    return [mended.get(token, token) for token in cells]
