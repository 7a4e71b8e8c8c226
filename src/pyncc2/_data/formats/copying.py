"""Copies of a data file with fewer rows, fewer columns or more gaps, as ARFF or else CSV."""

import math
import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from pyncc2._arrays import Bools, Ints, Values
from pyncc2._data.checks.checker import Checker
from pyncc2._data.formats.arff import Declaration, decode, quote, read_header
from pyncc2._data.formats.csv_writer import BYTE_ORDER_MARK, csv_text
from pyncc2._data.formats.read import as_raw
from pyncc2._data.formats.text import TextFile, codec_name, opened
from pyncc2._data.table.missing import MissingOption, MissingTokens
from pyncc2._data.table.raw import RawColumn, RawTable, cell_text
from pyncc2._data.table.roles import ReadRequest, refuse_unused_options
from pyncc2._data.table.spelling import NameMatcher, is_number, parse_number
from pyncc2._data.table.table import TextColumn
from pyncc2._errors import DataError, Flag, OptionError
from pyncc2._options.settings import ReadOptions
from pyncc2._words import show

_NOT_WRITTEN = re.compile(r"\.(?:xls[xmb]?|ods|z?sav|dta|sas7bdat|xpt|parquet|gz)", re.IGNORECASE)


def check_name(path: Path, suffix: str) -> None:
    """Refuse a name that promises a format which isn't written, and offer one with ``suffix``."""
    if _NOT_WRITTEN.fullmatch(path.suffix):
        raise OptionError(f"{path}: the file is plain text. Name it {path.stem}{suffix}.")


class FileCopier:
    """Writes parts of one file, which it reads."""

    def __init__(self, file: Path, options: ReadOptions) -> None:
        request = ReadRequest(options, keep_cells=True, to_copy=True)
        examined = Checker(request).examine(as_raw(file, request))
        self.table, self.builder = examined.accepted(), examined.builder
        refuse_unused_options(str(file), options, [self.table.idle])
        # The rows that --where left, and the options with those that the codebook stands for.
        table, raw, options = self.table, self.builder.raw, self.builder.request.options
        assert table.cells is not None
        self._encoding = options.encoding
        self._names = list(table.cells.names)
        self._columns = list(table.cells.written)
        self._headings = list(raw.headings or self._names)
        self._delimiter = None if raw.declared else raw.delimiter or ","
        unpacked = file.with_suffix("") if file.suffix.lower() == ".gz" else file
        self._stem, self._suffix = unpacked.stem, unpacked.suffix
        self.notices = list(table.notices)
        if raw.declared:
            self._as_arff(file, options)
        elif raw.delimiter is None:
            self._as_csv(raw, options)
        elif _NOT_WRITTEN.fullmatch(self._suffix):
            self._suffix = ".csv"
        if self._suffix != file.suffix:
            self.notices.append(
                f"{file}: the copy is written as plain {'ARFF' if raw.declared else 'CSV'}."
            )

    def _as_arff(self, file: Path, options: ReadOptions) -> None:
        with opened(file) as data:
            text = TextFile(data, str(file), encoding=options.encoding, whole=False)
            header = read_header(enumerate(text.lines(), 1), str(file))
        self._top = [*header.comments, f"@relation {_token_for_weka(header.relation)}", ""]
        self._headings = [_attribute_line(declaration) for declaration in header.declarations]
        missing = MissingOption(options.missing, self._names)
        for j, declaration in enumerate(header.declarations):
            self._columns[j] = _for_weka(declaration, self._columns[j], missing.of(j))

    def _as_csv(self, raw: RawTable, options: ReadOptions) -> None:
        """Prepare a copy that reads back as the source does, without the source's types."""
        self._suffix = ".csv"
        numeric = {name: values for (name, labels, *_), values in self.table.features if not labels}
        asked = NameMatcher([name for name in (options.id, options.group, *options.ignore) if name])
        for j, column in reversed(list(enumerate(raw.columns))):
            if column.numbers is not None:
                self._columns[j] = _as_text(column, numeric.get(column.name), options.decimal)
            is_left_out = column.name in self.table.origin.left_out
            is_named = column.name in asked or options.codebook is not None
            if column.kind == "index" and is_left_out and not is_named:
                del self._names[j], self._headings[j], self._columns[j]

    def name(self, part: str) -> str:
        """Return the file name of a copy."""
        return f"{self._stem}-{part}{self._suffix}"

    def text(
        self, rows: Ints, *, without: str | None = None, blanks: Mapping[str, Bools] | None = None
    ) -> list[bytes]:
        """Return some of the rows, less the column ``without``, with the marked cells missing.

        They are in the encoding that was named, so that the same options read them back.
        """
        text = self._text(rows, without, blanks or {})
        if self._encoding is None:
            return [text.encode(errors="replace")]
        try:
            return [text.removeprefix(BYTE_ORDER_MARK).encode(codec_name(self._encoding))]
        except UnicodeEncodeError as error:
            letter = show(error.object[error.start])
            raise DataError(
                f"{self.table.origin.path}: the copy can't hold {letter} under ",
                Flag("--encoding", self._encoding),
                ". Leave that option out.",
            ) from None

    def _text(self, rows: Ints, without: str | None, blanks: Mapping[str, Bools]) -> str:
        gap = "?" if self._delimiter is None else ""
        headings, columns = [], []
        for name, heading, cells in zip(self._names, self._headings, self._columns, strict=True):
            if name != without:
                headings.append(heading)
                columns.append(list(cells[rows]))
                if name in blanks:
                    for row in blanks[name][rows].nonzero()[0].tolist():
                        columns[-1][row] = gap
        body = zip(*columns, strict=True)
        if self._delimiter is None:
            return "\n".join([*self._top, *headings, "", "@data", *map(",".join, body)]) + "\n"
        # A row of empty cells would be skipped when it is read.
        kept = (cells if "".join(cells).strip() else ["?"] * len(cells) for cells in body)
        return csv_text([headings, *kept], self._delimiter)


def _as_text(column: RawColumn, typed: Values | None, mark: str | None) -> TextColumn:
    """Spell a column with one decimal mark, as a sheet can mix 2.5 with the text 1,5.

    ``typed`` has its numbers, if it is a numeric feature. Per cents keep their sign, if others in
    the column lack it.
    """
    assert column.numbers is not None
    cells, numbers = list(column.spelled()), column.numbers.copy()
    if typed is not None:
        plain = column.texts.among(
            t for t in column.texts.distinct if is_number(t) and "%" not in t
        )
        numbers[plain] = typed[plain]
    shown = column.shown_as_percent
    is_mixed = shown is not None and bool((~shown & ~np.isnan(numbers)).any())
    for row in np.flatnonzero(~np.isnan(numbers)).tolist():
        if is_mixed and shown is not None and shown[row]:
            cells[row] = f"{100 * numbers[row]:.15g}%"
        elif np.isnan(column.numbers[row]):
            cells[row] = cell_text(numbers[row]) or ""
        cells[row] = cells[row].replace(".", mark or ".")
    return TextColumn.of(cells)


def _attribute_line(declaration: Declaration) -> str:
    name, *rest = map(_token_for_weka, declaration.written)
    if declaration.kind == "nominal":
        return f"@attribute {name} {{{','.join(rest)}}}"
    return " ".join(["@attribute", name, declaration.kind, *rest])


def _token_for_weka(token: str) -> str:
    """Keep a token as written, unless Weka would read it differently from us."""
    is_plainly_quoted = token[0] in "'\"" and "\\" not in token
    return token if is_plainly_quoted else quote(decode([token])[0])


def _for_weka(declaration: Declaration, cells: TextColumn, missing: MissingTokens) -> TextColumn:
    """Mend the cells that we read and Weka doesn't: another letter case, or a word for a gap."""
    matcher = NameMatcher(declaration.labels)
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
