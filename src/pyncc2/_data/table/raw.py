"""What a reader gives: columns as their source holds them, before any check is applied."""

import datetime
import math
from collections.abc import Callable, Mapping, Sequence
from numbers import Number
from typing import Any, Literal, NamedTuple

import numpy as np

from pyncc2._arrays import Bools, Floats, Ints
from pyncc2._data.table.spelling import number_label
from pyncc2._data.table.table import CellNamer, Exclusion, TextColumn

Kind = Literal["numeric", "nominal", "date", "duration", "string", "nested", "index"]


class RawColumn(NamedTuple):
    """A column in which a cell is a text, a number, or else a gap that the source itself marks."""

    name: str
    texts: TextColumn
    numbers: Floats | None = None
    """NaN where the cell is no number."""
    spell: Callable[[], TextColumn] | None = None
    """Returns every cell as text. It is set whenever ``numbers`` is."""
    kind: Kind | None = None
    """What the source says that the column holds."""
    labels: tuple[str, ...] | None = None
    """The values that the source declares."""
    written: tuple[str, ...] = ()
    """The name and then the labels, with their ARFF quotes."""
    tokens: Callable[[], TextColumn] | None = None
    """Gives the cells with their ARFF quotes."""
    line: int | None = None
    """Where the column is named or declared."""
    value_labels: Mapping[str, str] | None = None
    """The label that a statistics package gives to each code, which is spelt by ``cell_text``.
    If the ``kind`` is nominal the cells hold the labels, and if not they hold the codes."""
    title: str = ""
    """The label that a statistics package gives to the column."""
    missing_codes: tuple[str, ...] = ()
    """The codes that a statistics package declares missing, and whose cells are now gaps."""
    shown_as_percent: Bools | None = None
    """The cells of a workbook whose format shows 0.18 as 18%. None if there is none."""
    role: Literal["weight", "filter"] | None = None
    """What the file declares that the column does to its rows."""
    is_text: bool = False
    """Whether a frame holds the cells as texts, and not as numbers or booleans."""

    @classmethod
    def of_values(cls, name: str, values: Sequence[Any]) -> "RawColumn":
        """Hold Python objects of any types. None and NaN are gaps."""
        types = set(map(type, values))
        if types <= {str, type(None)}:
            return cls(name, TextColumn.of(values))
        numeric = {t for t in types if issubclass(t, Number) and not issubclass(t, bool | complex)}
        texts = TextColumn.of(
            [None if type(value) in numeric else cell_text(value) for value in values]
        )
        numbers = np.array([value if type(value) in numeric else None for value in values], float)
        if np.isnan(numbers).all():
            return cls(name, texts)
        return cls(name, texts, numbers, lambda: TextColumn.of(list(map(cell_text, values))))

    @classmethod
    def of_numbers(cls, name: str, values: np.ndarray[Any, Any]) -> "RawColumn":
        """Hold an array of whole or real numbers. NaN is a gap."""

        def spell() -> TextColumn:
            distinct, codes = np.unique(values, return_inverse=True)
            texts = TextColumn.of(list(map(cell_text, distinct.tolist())))
            return TextColumn(texts.distinct, texts.codes[codes])

        return cls(
            name, TextColumn.absent(len(values)), values.astype(float), spell, kind="numeric"
        )

    @classmethod
    def of_spare(cls, name: str, cells: TextColumn | Floats) -> "RawColumn":
        """Hold a column of ``TypedTable.spare`` again."""
        return cls(name, cells) if isinstance(cells, TextColumn) else cls.of_numbers(name, cells)

    def take(self, rows: Ints) -> "RawColumn":
        """Return some of the rows, with no trace of the others' texts."""
        spell, tokens, shown = self.spell, self.tokens, self.shown_as_percent
        numbers = None if self.numbers is None else self.numbers[rows]
        if numbers is not None and self.kind != "numeric" and np.isnan(numbers).all():
            numbers = spell = None
        return self._replace(
            texts=self.texts.take(rows),
            numbers=numbers,
            spell=(lambda: spell().take(rows)) if spell else None,
            tokens=(lambda: tokens().take(rows)) if tokens else None,
            shown_as_percent=shown[rows] if shown is not None and shown[rows].any() else None,
        )

    def spelled(self) -> TextColumn:
        """Return every cell as text."""
        return self.spell() if self.spell else self.texts

    def spare(self) -> TextColumn | Floats:
        """Return the cells for ``TypedTable.spare``. Spelling out plain numbers would be slow."""
        return self.spelled() if self.numbers is None or self.texts.distinct else self.numbers

    def is_blank(self) -> bool:
        """Tell whether no cell holds anything."""
        return self.numbers is None and not any(map(str.strip, self.texts.distinct))


class RawTable(NamedTuple):
    """Every column of a source, or of one block of its rows."""

    path: str
    relation: str
    columns: Sequence[RawColumn]
    lines: Ints
    places: CellNamer = CellNamer()
    declared: bool = False
    """Whether the source fixes every column's type and labels, and marks every gap, as ARFF does.
    If not, they are judged from the cells."""
    headings: Sequence[str] | None = None
    """The names as they were given, if they were taken from a row of cells."""
    delimiter: str | None = None
    layout: str = ""
    """How the table was found in its file, for the note that describes it."""
    skipped: Sequence[str] = ()
    """A line for each kind of row that was skipped as no part of the table, such as totals."""
    notices: Sequence[str] = ()
    """What else there is to say of the reading."""
    excluded: tuple[Exclusion, ...] = ()
    places_in_source: Ints | None = None
    """Each row's place among all the rows that were read, if some of those were excluded."""

    def take(self, rows: Ints) -> "RawTable":
        """Return some of the rows."""
        columns = [column.take(rows) for column in self.columns]
        return self._replace(columns=columns, lines=self.lines[rows])

    def place(self, row: int, name: str | None = None) -> str:
        """Name a row, or a cell, for a message."""
        return self.places.name(self.path, int(self.lines[row]), name)

    def heading_place(self, column: RawColumn) -> str:
        """Say where a column is named."""
        if column.line is None:
            return self.path
        return self.places.name(self.path, column.line, column.name)


def cell_text(value: Any) -> str | None:
    """Return an object as a CSV file would hold it, or None for a gap.

    >>> [cell_text(value) for value in (2.0, True, math.nan, datetime.timedelta(hours=30))]
    ['2', 'True', None, '30:00:00']
    """
    if isinstance(value, float | np.floating):
        return None if math.isnan(value) else number_label(float(value))
    if isinstance(value, datetime.timedelta):
        hours, rest = divmod(abs(value), datetime.timedelta(hours=1))
        return f"{'-' if value.days < 0 else ''}{hours}{str(rest).removeprefix('0')}"
    return None if value is None else str(value)


def widened(values: np.ndarray[Any, Any]) -> Floats:
    """Return single-precision numbers as the decimals that they print as.

    >>> widened(np.float32([12.8])).tolist()
    [12.8]
    """
    distinct, places = np.unique(values, return_inverse=True)
    numbers: Floats = distinct.astype(str).astype(float)[places]
    return numbers
