"""Copies of a data file with fewer rows, fewer columns or more gaps, as ARFF or else CSV."""

import math
import re
from collections.abc import Mapping
from pathlib import Path

from pyncc2._arrays import Bools, Ints
from pyncc2._errors import OptionError
from pyncc2._io.arff.header import Declaration, read_header
from pyncc2._io.arff.syntax import decode, quote
from pyncc2._io.csv.output import csv_text
from pyncc2._io.read import read_raw
from pyncc2._io.text import TextFile, opened
from pyncc2._options.reading import ReadOptions
from pyncc2._table.gaps import MissingOption, MissingTokens
from pyncc2._table.labels import Matcher, parse_number
from pyncc2._table.raw import RawColumn, RawTable
from pyncc2._table.roles import Request
from pyncc2._table.table import Table
from pyncc2._table.texts import Texts
from pyncc2._table.typer import Typer

_NOT_WRITTEN = re.compile(r"\.(?:xls[xmb]?|ods|z?sav|dta|sas7bdat|xpt|parquet|gz)", re.IGNORECASE)


class Copier:
    """Writes parts of one file, which it reads."""

    def __init__(self, file: Path, options: ReadOptions) -> None:
        request = Request(options, keep_cells=True)
        (raw,) = read_raw(file, request, whole=True)
        self.table = table = Typer(request).table(raw)
        assert table.cells is not None
        self._names = list(table.cells.names)
        self._columns = list(table.cells.written)
        self._headings = list(raw.headings or self._names)
        self._delimiter = None if raw.declared else raw.delimiter or ","
        unpacked = file.with_suffix("") if file.suffix.lower() == ".gz" else file
        self._stem, self._suffix = unpacked.stem, unpacked.suffix
        self.notices = list(table.notices)
        if raw.declared:
            self._as_arff(file, options)
        elif raw.delimiter is None or _NOT_WRITTEN.fullmatch(self._suffix):
            self._as_csv(raw)
        if self._suffix != file.suffix:
            self.notices.append(
                f"{file}: the copy is written as plain {'ARFF' if raw.declared else 'CSV'}."
            )

    def _as_arff(self, file: Path, options: ReadOptions) -> None:
        with opened(file) as data:
            header = read_header(TextFile(data, str(file), encoding=options.encoding, whole=False))
        self._top = [*header.comments, f"@relation {_token_for_weka(header.relation)}", ""]
        self._headings = [_attribute_line(declaration) for declaration in header.declarations]
        missing = MissingOption(options.missing, self._names)
        for j, declaration in enumerate(header.declarations):
            self._columns[j] = _for_weka(declaration, self._columns[j], missing.of(j))

    def _as_csv(self, raw: RawTable) -> None:
        """Prepare a copy that reads back as the source does, without the source's types."""
        self._suffix = ".csv"
        if raw.delimiter is not None:
            return
        numeric = _respelled_numbers(self.table)
        self._columns = [
            numeric.get(name, own) for name, own in zip(self._names, self._columns, strict=True)
        ]
        origin = self.table.origin
        asked = Matcher(
            [
                name
                for name in (origin.options.id, origin.options.group, *origin.options.ignore)
                if name
            ]
        )
        for j, column in reversed(list(enumerate(raw.columns))):
            if (
                column.kind == "index"
                and column.name in origin.left_out
                and asked.find(column.name) is None
            ):
                del self._names[j], self._headings[j], self._columns[j]

    def name(self, part: str) -> str:
        """Return the file name of a copy."""
        return f"{self._stem}-{part}{self._suffix}"

    def check_name(self, path: Path) -> None:
        """Refuse a name that promises a format which isn't written."""
        if _NOT_WRITTEN.fullmatch(path.suffix):
            raise OptionError(f"{path}: the copy is plain text. Name it {path.stem}{self._suffix}.")

    def text(
        self, rows: Ints, *, without: str | None = None, blanks: Mapping[str, Bools] | None = None
    ) -> str:
        """Return some of the rows, less the column ``without``, with the marked cells missing."""
        gap = "?" if self._delimiter is None else ""
        headings, columns = [], []
        for name, heading, cells in zip(self._names, self._headings, self._columns, strict=True):
            if name != without:
                headings.append(heading)
                columns.append(list(cells[rows]))
                if blanks and name in blanks:
                    for row in blanks[name][rows].nonzero()[0].tolist():
                        columns[-1][row] = gap
        body = zip(*columns, strict=True)
        if self._delimiter is None:
            return "\n".join([*self._top, *headings, "", "@data", *map(",".join, body)]) + "\n"
        # A row of empty cells would be skipped when it is read.
        kept = (cells if "".join(cells).strip() else ["?"] * len(cells) for cells in body)
        return csv_text([headings, *kept], self._delimiter)


def _respelled_numbers(table: Table) -> dict[str, Texts]:
    """Return the numeric features with one decimal mark: a sheet can mix 2.5 with the text 1,5."""
    mark = table.origin.options.decimal or "."
    return {
        name: RawColumn.of_numbers(name, values)
        .spelled()
        .map(lambda text: text.replace(".", mark))
        .filled("")
        for (name, labels, _), values in table.features
        if labels is None and name not in table.origin.percent
    }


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


def _for_weka(declaration: Declaration, cells: Texts, missing: MissingTokens) -> Texts:
    """Mend the cells that we read and Weka doesn't: another letter case, or a word for a gap."""
    matcher = Matcher(declaration.labels)

    texts = dict(zip(cells.distinct, decode(cells.distinct), strict=True))

    def mended(token: str) -> str:
        text = texts[token]
        if token == "?":
            return token
        if declaration.kind == "numeric":
            number = parse_number(text)
            is_gap = text in missing if number is None else math.isnan(number)
            return "?" if is_gap else token
        if (place := matcher.find(text)) is None:
            return (
                "?" if text in missing and declaration.kind == "nominal" else _token_for_weka(token)
            )
        label = declaration.labels[place]
        return _token_for_weka(token) if label == text else quote(label)

    return cells.map(mended)
