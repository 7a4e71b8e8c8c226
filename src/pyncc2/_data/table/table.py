"""The typed table that every reader gives, and the schema that a model remembers of it."""

import itertools
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, overload

import numpy as np

from pyncc2._arrays import MISSING, Bools, Floats, Ints, Values, blocks, distinct_values, is_missing
from pyncc2._errors import Flag
from pyncc2._options.codebook import Entry
from pyncc2._options.settings import ReadOptions


class TextColumn(Sequence[str]):
    """Cells as places in ``distinct``. The code ``MISSING`` is a cell without a text.

    >>> texts = TextColumn.of(["b", "a", None, "b"])
    >>> texts.distinct, texts.codes.tolist(), list(texts)
    (['b', 'a'], [0, 1, -1, 0], ['b', 'a', '', 'b'])
    """

    def __init__(self, distinct: list[str], codes: Ints) -> None:
        self.distinct, self.codes = distinct, codes

    @classmethod
    def of(cls, cells: Sequence[str | None]) -> "TextColumn":
        """Code the cells in the order of their first appearance."""
        distinct = [text for text in dict.fromkeys(cells) if text is not None]
        place: dict[str | None, int] = dict(zip(distinct, range(len(distinct)), strict=True))
        place[None] = MISSING
        codes = np.fromiter(map(place.__getitem__, cells), code_type(len(distinct)), len(cells))
        return cls(distinct, codes)

    @classmethod
    def absent(cls, n_rows: int) -> "TextColumn":
        """Return cells of which none has a text. They take no memory."""
        return cls([], np.broadcast_to(np.int8(MISSING), n_rows))

    @classmethod
    def joined(cls, parts: Sequence["TextColumn"]) -> "TextColumn":
        """Return the cells of one part after another."""
        if len(parts) == 1:
            return parts[0]
        merged = cls.of([text for part in parts for text in part.distinct])
        if not merged.distinct:
            return cls.absent(sum(map(len, parts)))
        ends = np.cumsum([len(part.distinct) for part in parts])
        places = np.split(merged.codes, ends[:-1])
        codes = [part.recoded(place) for part, place in zip(parts, places, strict=True)]
        return cls(merged.distinct, np.concatenate(codes))

    def recoded(self, codes: Ints) -> Ints:
        """Return each cell's code, given a code for each distinct text."""
        found: Ints = self.looked_up(np.append(codes, codes.dtype.type(MISSING)))
        return found

    def looked_up(self, values: Values) -> Values:
        """Return each cell's value, given one for each distinct text and a last for no text."""
        found = np.empty(len(self), values.dtype)
        for rows in blocks(len(self), 8):  # so that the widened codes stay in the cache
            found[rows] = values.take(self.codes[rows])
        return found

    def map(self, change: Callable[[str], str | None]) -> "TextColumn":
        """Change every text. Those that become equal are merged."""
        changed = list(map(change, self.distinct))
        if changed == self.distinct:
            return self
        merged = TextColumn.of(changed)
        return TextColumn(merged.distinct, self.recoded(merged.codes))

    def filled(self, text: str) -> "TextColumn":
        """Give a text to the cells without one."""
        absent = self.codes == MISSING
        if not absent.any():
            return self
        distinct = self.distinct if text in self.distinct else [*self.distinct, text]
        return TextColumn(distinct, np.where(absent, np.int32(distinct.index(text)), self.codes))

    def take(self, rows: Ints) -> "TextColumn":
        """Return some of the cells, and forget the texts that only the others have."""
        taken = self[rows]
        used = set(itertools.compress(self.distinct, taken.counts()))
        return taken.map(lambda text: text if text in used else None)

    def compact(self) -> "TextColumn":
        """Return the cells with only the texts that occur, and "" for a cell without one."""
        if len(self.distinct) > len(self.codes):
            used, codes = np.unique(self.codes, return_inverse=True)
        else:
            occurs = np.zeros(len(self.distinct) + 1, bool)
            occurs[self.codes] = True
            if occurs[:-1].all() and not occurs[-1]:
                return self
            used, codes = np.flatnonzero(occurs), (occurs.cumsum() - 1).take(self.codes)
        known = range(len(self.distinct))
        distinct = [self.distinct[code] if code in known else "" for code in used.tolist()]
        return TextColumn(distinct, codes.astype(code_type(len(distinct))))

    def counts(self) -> list[int]:
        """Return the number of cells with each distinct text."""
        if not self.distinct:
            return []
        has_text = self.codes != MISSING
        codes = self.codes if has_text.all() else self.codes[has_text]
        counts: list[int] = np.bincount(codes, minlength=len(self.distinct)).tolist()
        return counts

    def among(self, texts: Iterable[str]) -> Bools:
        """Mark the cells that have one of the texts."""
        wanted = set(texts)
        return np.array([*(text in wanted for text in self.distinct), False]).take(self.codes)

    def __len__(self) -> int:
        return len(self.codes)

    def __iter__(self) -> Iterator[str]:
        cells: list[str] = np.array([*self.distinct, ""], object).take(self.codes).tolist()
        return iter(cells)

    @overload
    def __getitem__(self, rows: int) -> str: ...
    @overload
    def __getitem__(self, rows: slice | Ints) -> "TextColumn": ...
    def __getitem__(self, rows: int | slice | Ints) -> "str | TextColumn":
        if isinstance(rows, slice | np.ndarray):
            return TextColumn(self.distinct, self.codes[rows])
        return "" if self.codes[rows] == MISSING else self.distinct[self.codes[rows]]


class MinorNotice(str):
    """A notice that can't change the result. Reports have it, and the console doesn't."""


class Attribute(NamedTuple):
    """A column's name and type."""

    name: str
    labels: tuple[str, ...] | None = None
    """The declared values of a nominal column; None for a numeric one."""
    written: tuple[str, ...] = ()
    """The name and then the labels with their ARFF quotes, for JNCC2's files."""

    @property
    def size(self) -> int | None:
        """The number of declared values; None for a numeric column."""
        return None if self.labels is None else len(self.labels)


class Column(NamedTuple):
    """An attribute and its cells."""

    attribute: Attribute
    values: Values

    @classmethod
    def of_gaps(cls, attribute: Attribute, n_rows: int) -> "Column":
        """Return a column in which every cell is missing."""
        if attribute.labels is None:
            return cls(attribute, np.full(n_rows, np.nan))
        return cls(attribute, np.full(n_rows, MISSING, np.int32))

    @property
    def missing(self) -> Bools:
        """The mask of missing cells."""
        return is_missing(self.values)

    def distinct(self) -> Values:
        """Return the distinct values in order, without the gaps."""
        return distinct_values(self.values[~self.missing])

    def codes_in(self, distinct: Values) -> Ints:
        """Return each cell's place among the column's distinct values, or ``MISSING``."""
        return np.where(self.missing, MISSING, distinct.searchsorted(self.values))

    def with_labels(self, kept: Sequence[int]) -> "Column":
        """Keep the labels at these places, and turn the cells of the others into gaps."""
        name, labels, written = self.attribute
        if labels is None or len(kept) == len(labels):
            return self
        code = np.full(len(labels) + 1, MISSING, np.int32)  # a gap takes the last entry
        code[list(kept)] = range(len(kept))
        written = (written[0], *(written[place + 1] for place in kept)) if written else ()
        attribute = Attribute(name, tuple(labels[place] for place in kept), written)
        return Column(attribute, code[self.values])


class Exclusion(NamedTuple):
    """Some rows that were read, and then left out."""

    condition: str
    """The condition of ``--where`` that they fail, or "" if they have a class and nothing else."""
    rows: int
    gaps: int = 0
    """Those of them that fail only because they have a gap."""


class Origin(NamedTuple):
    """Where a table came from, and what the reader made of the file."""

    path: str
    relation: str
    """The ARFF relation as written, or the file's stem."""
    declared: bool
    """Whether a header fixed the labels and their order. If not, they are those seen, sorted."""
    options: ReadOptions = ReadOptions()
    left_out: tuple[str, ...] = ()
    decimal: str | None = None
    """The decimal mark that the numbers of a CSV file showed."""
    percent: tuple[str, ...] = ()
    """The columns whose numbers had % signs, and were divided by 100."""
    empty: tuple[str, ...] = ()
    """The columns that were left out for having no value."""
    units: Mapping[str, str] = {}
    """The unit that a column's numbers were written with."""
    codes: Mapping[str, Mapping[str, str]] = {}
    """By column, the label that a statistics package gives to each code."""
    titles: Mapping[str, str] = {}
    """The label that it gives to a column."""
    reasons: Mapping[str, str] = {}
    """Why the checks left a column out, as in "dates"."""
    copies: int = 0
    """The rows that repeat an earlier one, if copies are kept together in ``TypedTable.groups``."""
    skipped: tuple[str, ...] = ()
    """A line for each kind of row that the reader skipped, such as totals."""
    excluded: tuple[Exclusion, ...] = ()
    """The rows that were left out, step by step."""
    class_is_text: bool = False
    """Whether a frame held the classes as texts, even those that read as numbers."""

    def unit_of(self, name: str) -> str:
        """Return what a column's numbers were written with, or ""."""
        return "%" if name in self.percent else self.units.get(name, "")

    def entry(self, name: str) -> Entry:
        """Return what the codebook says of a column, which is nothing if there is no codebook."""
        codebook = self.options.codebook
        return codebook.entries.get(name, Entry()) if codebook else Entry()


class Schema(NamedTuple):
    """What a testing file must agree with."""

    features: tuple[Attribute, ...]
    target: Attribute
    origin: Origin

    @property
    def classes(self) -> tuple[str, ...]:
        """The class labels, in order."""
        return self.target.labels or ()

    @property
    def names(self) -> tuple[str, ...]:
        """The features' names, in order."""
        return tuple(feature.name for feature in self.features)


class Cells(NamedTuple):
    """Every column of a file as text, as it was given."""

    names: Sequence[str]
    columns: Sequence[TextColumn]
    written: Sequence[TextColumn]
    """The same cells with their ARFF quotes."""


class CellNamer(NamedTuple):
    """How messages name a source's rows and cells."""

    has_lines: bool = True
    """False for a frame or a binary file, whose rows are just counted from 1."""
    letters: Mapping[str, str] | None = None
    """A worksheet's letters for each column."""

    def name(self, path: str, line: int, column: str | None = None) -> str:
        """Return ``t.csv:14``, ``t.xlsx:C14`` or ``t.sav, row 14``."""
        if not self.has_lines:
            return f"{path}, row {line}"
        return f"{path}:{(self.letters or {}).get(column or '', '')}{line}"


class TypedTable(NamedTuple):
    """The columns in use. ``target`` is None in a file of rows to classify."""

    origin: Origin
    features: tuple[Column, ...]
    target: Column | None
    lines: Ints
    """Each row's line in the file."""
    notices: tuple[str, ...] = ()
    cells: Cells | None = None
    ids: TextColumn | None = None
    """The cells of the ``--id`` column, as they were given."""
    groups: Column | None = None
    """The rows that share a fold: those of one ``--group``, and copies of one another."""
    unmerged_groups: Column | None = None
    """Each row's own group, if copies of rows have merged some of those in ``groups``."""
    places: CellNamer = CellNamer()
    scores: tuple[Column, ...] = ()
    """The columns of ``--score``, as numbers."""
    subgroups: tuple[Column, ...] = ()
    """The columns of ``--by``, as labels."""
    spare: Mapping[str, TextColumn | Floats] = {}
    """The cells of the columns that were left out, which ``by`` and ``score`` may yet name."""
    idle: tuple[Flag, ...] = ()
    """The reading options that had no effect on this source."""
    places_in_source: Ints | None = None
    """Each row's place among all the rows that were read, if some of those were left out."""
    failing: Mapping[str, Bools] = {}
    """By condition of ``--where``, the rows to classify that fail it."""

    def place(self, row: int, column: str | None = None) -> str:
        """Name a row, or its cell in a column, for a message."""
        return self.places.name(self.origin.path, int(self.lines[row]), column)

    @property
    def schema(self) -> Schema:
        """The table's columns, without their cells."""
        assert self.target is not None
        attributes = tuple(column.attribute for column in self.features)
        return Schema(attributes, self.target.attribute, self.origin)

    @property
    def labels(self) -> Ints:
        """Each row's class, or ``MISSING``."""
        assert self.target is not None
        return self.target.values.astype(np.intp)

    def with_options(self, **changes: Any) -> "TypedTable":
        """Change the options that the table is said to be read with."""
        options = self.origin.options._replace(**changes)
        return self._replace(origin=self.origin._replace(options=options))

    def without(self, names: Collection[str]) -> "TypedTable":
        """Leave out the features of these names."""
        gone = [c.attribute.name for c in self.features if c.attribute.name in names]
        return self._replace(
            features=tuple(c for c in self.features if c.attribute.name not in gone),
            origin=self.origin._replace(left_out=(*self.origin.left_out, *gone)),
        )

    def for_training(self) -> "TypedTable":
        """Forget the undeclared labels that only rows without a class have."""
        labelled = self.labels != MISSING
        if self.origin.declared or labelled.all():
            return self
        features = (
            column
            if column.attribute.labels is None
            else column.with_labels(
                distinct_values(column.values[labelled & ~column.missing]).tolist()
            )
            for column in self.features
        )
        return self._replace(features=tuple(features))


def code_type(count: int) -> type[np.signedinteger]:
    """Return a small type that holds so many codes, and ``MISSING``."""
    return np.int8 if count < 127 else np.int32


def has_fraction(values: Values) -> bool:
    """Tell whether any of a column's numbers is not whole."""
    return values.dtype.kind == "f" and bool((values > np.floor(values)).any())
