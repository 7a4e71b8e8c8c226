"""From raw columns to a table. The training rows decide each column's type, whatever the source."""

import itertools
from collections import Counter
from typing import Literal

import numpy as np

from pyncc2._arrays import MISSING, distinct_values
from pyncc2._errors import DataError
from pyncc2._table import identifiers, limits, notes, refusals
from pyncc2._table.content import Content
from pyncc2._table.gaps import MissingOption
from pyncc2._table.labels import Matcher, number_label
from pyncc2._table.marks import DecimalMarks
from pyncc2._table.raw import RawTable
from pyncc2._table.roles import Request, assign_roles, find_columns, refuse_class
from pyncc2._table.table import Attribute, Cells, Column, Origin, Table
from pyncc2._table.texts import Texts
from pyncc2._words import listing, plural, show, typed

_Type = Literal["numeric", "nominal"] | None
"""None for a column that is left out."""


class Typer:
    """Types a source's rows, all at once or block after block. Notes add up over the blocks."""

    def __init__(self, request: Request) -> None:
        self._request, self._options = request, request.options
        self._notices: dict[object, str] = {}
        self._marks = DecimalMarks(request)

    def table(self, whole: RawTable) -> Table:
        """Return the rows as a table."""
        is_training = self._request.like is None
        self._raw = raw = self._without_row_names(whole)
        self._names = [column.name for column in raw.columns]
        self._roles = roles = assign_roles(
            raw.path, self._names, self._request, declared=raw.declared
        )
        self._missing = MissingOption(self._options.missing, self._names)
        self._percent: list[str] = []
        self._empty: list[str] = []
        self._gaps: Counter[str] = Counter()
        self._note(*roles.notices)
        refusals.check_names(raw, roles)
        if is_training and raw.headings is not None:
            refusals.check_headings(raw, roles, self._content)

        columns = self._columns()
        unused = [self._names[j] for j in roles.features if j not in columns] if is_training else []
        row_names = [
            c.name for c in whole.columns if c.kind == "index" and c.name not in self._names
        ]
        origin = Origin(
            raw.path,
            raw.relation,
            raw.declared,
            self._options,
            left_out=(*roles.left_out, *row_names, *unused),
            decimal=None if raw.declared else self._marks.of_source(),
            percent=tuple(self._percent),
            empty=tuple(self._empty),
        )
        table = Table(
            origin,
            tuple(columns[j] for j in roles.features if j in columns),
            None if roles.target is None else columns[roles.target],
            raw.lines,
            notices=(*raw.skipped, *raw.notices, *self._notices.values()),
            cells=_cells(whole) if self._request.keep_cells else None,
            ids=None if roles.id is None else _given(raw, roles.id),
            groups=None if roles.group is None else self._groups(roles.group),
            places=raw.places,
        )
        return self._for_training(table) if is_training else table

    def _note(self, *notices: str) -> None:
        self._notices |= {notice: notice for notice in notices}

    def _without_row_names(self, raw: RawTable) -> RawTable:
        """Leave out the index that R and pandas store, unless an option or the training has it."""
        if not any(column.kind == "index" for column in raw.columns):
            return raw
        options, like = self._options, self._request.like
        named = [options.class_name, options.id, options.group, *options.nominal, *options.ignore]
        named += [*like.names, like.target.name] if like else []
        asked = Matcher([name for name in named if name is not None])
        kept = [c.kind != "index" or asked.find(c.name) is not None for c in raw.columns]
        if all(kept) or not any(kept):
            return raw
        dropped = (column.name for column, keep in zip(raw.columns, kept, strict=True) if not keep)
        self._note(f"{raw.path}: left out as row names: {listing(dropped)}.")
        return raw._replace(columns=[c for c, keep in zip(raw.columns, kept, strict=True) if keep])

    def _content(self, j: int) -> Content:
        return Content(
            self._raw.columns[j],
            self._raw.place,
            declared=self._raw.declared,
            options=self._options,
            tokens=self._missing.of(j),
            expected=self._roles.expected.get(j),
        )

    def _columns(self) -> dict[int, Column]:
        """Type the columns in use. Those whose decimal mark only others can tell come last."""
        roles, is_training = self._roles, self._request.like is None
        nominal = self._options.nominal if is_training else ()
        forced = set(find_columns(self._raw.path, self._names, nominal, "--nominal"))
        columns: dict[int, Column] = {}
        doubtful: list[int] = []
        # The class comes first, so that a wrong one is named before any other fault.
        in_order = sorted(roles.in_use, key=lambda j: j != roles.target)
        for j in itertools.chain(in_order, doubtful):
            content = self._content(j)
            try:
                kind = (
                    self._type(j, content, j in forced)
                    if j not in roles.expected
                    else self._expected(j, content)
                )
                if kind == "nominal":
                    columns[j] = self._labels(content)
                elif kind == "numeric":
                    mark = "." if self._raw.declared else self._marks.own(content)
                    if mark is None and j not in doubtful:
                        doubtful.append(j)
                        continue
                    mark = mark or self._marks.borrowed(content, self._raw.delimiter)
                    columns[j] = self._numbers(content, mark)
            except DataError:
                if j not in roles.expected or roles.expected[j].name not in self._request.optional:
                    raise
            else:
                self._gaps.update(content.gaps)
        if is_training and self._raw.declared:
            unusable = [self._names[j] for j in roles.features if j not in columns]
            if unusable:
                self._note(
                    f"{self._raw.path}: string and date attributes left out: {listing(unusable)}."
                )
        return columns

    def _type(self, j: int, content: Content, forced: bool) -> _Type:
        """Return a training column's type."""
        raw, kind, name = self._raw, content.raw.kind, content.name
        if raw.declared:
            if kind == "nominal" or (kind == "numeric" and forced):
                return "nominal"
            if j == self._roles.target:
                also = ", or declare its values in braces"
                raise refuse_class(
                    raw.heading_place(content.raw), name, f"its type is {kind}", also
                )
            return "numeric" if kind == "numeric" else None
        if j == self._roles.target and raw.headings is not None:
            refusals.check_merged_class(raw, content.spelled)
        if j == self._roles.target and not forced:
            refusals.check_class(raw, content.spelled)
        if forced or j == self._roles.target:
            return "nominal"
        if kind == "nested" or not content.filled or content.is_dates():
            held = "holds lists or records" if kind == "nested" else "holds dates or times"
            if not content.filled:
                self._empty.append(name)
            reason = held if content.filled else "has no values"
            self._note(f"{raw.path}: {show(name)} {reason}, and is left out.")
            return None
        if kind == "nominal":
            return "nominal"
        if not content.words:
            return "numeric"
        if content.has_stray_words():
            remedy = f", or read the column as labels with --nominal {typed(name)}"
            raise content.not_a_number(content.words, remedy)
        if len(content.words) < len(content.spelled.counts):
            self._note(f"{raw.path}: {show(name)} mixes numbers and words; read as nominal.")
        return "nominal"

    def _expected(self, j: int, content: Content) -> _Type:
        """Return the type of a column that must agree with training."""
        like, kind = self._request.like, content.raw.kind
        assert like is not None
        is_nominal = self._roles.expected[j].labels is not None
        if not self._raw.declared:
            if not is_nominal and content.words:
                raise content.not_a_number(content.words)
            return "nominal" if is_nominal else "numeric"
        if kind not in ("numeric", "nominal"):
            raise DataError(
                f"{self._raw.heading_place(content.raw)}: {show(content.name)} is a {kind} here, "
                f"but not in {like.origin.path}. Declare it the same way in both."
            )
        as_codes = is_nominal and (not like.origin.declared or self._options.nominal)
        return "nominal" if as_codes or kind == "nominal" else "numeric"

    def _labels(self, content: Content) -> Column:
        path, name = self._raw.path, content.name
        if self._raw.declared:
            return (
                _as_labels(content.numeric())
                if content.raw.kind == "numeric"
                else content.nominal()
            )
        remedy = f"Leave it out with --ignore {typed(name)}."
        limits.check(
            path, f"values of {show(name)}", len(content.spelled.counts), limits.VALUES, remedy
        )
        if merged := [texts for texts in content.spellings.values() if len(texts) > 1]:
            self._notices.setdefault(
                ("spellings", name),
                f"{path}: in {show(name)}, spellings such as {listing(merged[0], 3)} are read as "
                "one value. --exact-labels keeps them apart.",
            )
        return content.nominal()

    def _numbers(self, content: Content, mark: str) -> Column:
        if not self._raw.declared:
            if content.is_percent():
                self._percent.append(content.name)
            if self._request.like is None:
                self._note(
                    *notes.codes_as_numbers(content, mark, self._raw.delimiter, self._options)
                )
        return content.numeric(mark)

    def _groups(self, j: int) -> Column:
        raw = self._raw
        tokens = self._missing.of_names(j)
        groups = Content(
            raw.columns[j], raw.place, declared=raw.declared, options=self._options, tokens=tokens
        ).nominal()
        if self._request.like is None and len(rows := np.flatnonzero(groups.missing)):
            name = groups.attribute.name
            raise DataError(
                f"{raw.place(rows[0], name)}: no group in {show(name)} ({plural(len(rows), 'row')} "
                "in all), and --group needs one in every row. Fill it in; a row that belongs with "
                "no other gets a value of its own."
            )
        return groups

    def _for_training(self, table: Table) -> Table:
        """Refuse what can't be learnt from, and point out what may have been meant otherwise."""
        raw, target = self._raw, table.target
        assert target is not None
        if target.missing.all():
            raise refuse_class(raw.path, target.attribute.name, "no row has a value in it")
        table = table.for_training()
        limits.check_size(table.schema, raw.path)
        notices = [*table.notices, *self._missing.unmatched(raw.path)]
        if not raw.declared:
            notices = [notes.description(table, raw.layout, self._gaps), *notices]
            notices += notes.doubts(table)
        notices += [*notes.lone_class(table), *notes.far_codes(table)]
        notices += identifiers.advice(table, raw.columns)
        return table._replace(notices=tuple(notices))


def _as_labels(column: Column) -> Column:
    """Take a numeric column's distinct numbers as labels."""
    distinct = distinct_values(column.values[~column.missing])
    labels = tuple(map(number_label, distinct.tolist()))
    codes = np.where(column.missing, MISSING, np.searchsorted(distinct, column.values))
    return Column(Attribute(column.attribute.name, labels), codes)


def _given(raw: RawTable, j: int) -> Texts:
    return raw.columns[j].spelled().filled("?" if raw.declared else "")


def _cells(raw: RawTable) -> Cells:
    given = [_given(raw, j) for j in range(len(raw.columns))]
    written = [c.tokens() if c.tokens else own for c, own in zip(raw.columns, given, strict=True)]
    return Cells([column.name for column in raw.columns], given, written)
