"""A CSV or TSV file as a table. The training file decides the columns' types."""

from collections import Counter
from pathlib import Path

from pyncc2._errors import DataError
from pyncc2._io.csv import notes as csv_notes
from pyncc2._io.csv.columns import TextColumn
from pyncc2._io.csv.numbers import MARKS
from pyncc2._io.csv.sheet import read_sheet
from pyncc2._table.labels import Matcher
from pyncc2._table.roles import Request, assign_roles, find_columns, refuse_class
from pyncc2._table.table import Cells, Column, Origin, Table
from pyncc2._words import listing, plural, show

_FEW_CLASSES = 5


def read_csv(text: str, path: str, request: Request) -> Table:
    """Read the text of a CSV or TSV file."""
    return _Reader(text, path, request).table()


class _Reader:
    """Types the columns one at a time, and collects what the user should know."""

    def __init__(self, text: str, path: str, request: Request) -> None:
        self.path, self.request, self.options = path, request, request.options
        expected = request.like.names if request.like else ()
        self.sheet = read_sheet(text, path, expected[0] if len(expected) == 1 else None)
        self.all_names = self.sheet.names(path)
        self.places, self.names = list(self.all_names), list(self.all_names.values())
        if len(self.names) == 1 and request.like is None:
            raise DataError(
                f"{path}:{self.sheet.header_line}: there is only one column. Separate the "
                "columns with commas, semicolons or tabs."
            )
        self.notices = self.sheet.notices
        self.left_out: list[str] = []
        if self.sheet.has_row_names() and not self._asked_for(self.names[0]):
            self.notices.append(f"{path}: the first column has no name; left out as row names.")
            self.left_out.append(self.names.pop(0))
            del self.places[0]
        self.roles = assign_roles(path, self.names, request, declared=False)
        self.notices += self.roles.notices
        self.columns: dict[int, Column] = {}
        self.marks: set[str] = set()
        self.percent: list[str] = []
        self.gaps: Counter[str] = Counter()

    def _asked_for(self, name: str) -> bool:
        options, like = self.options, self.request.like
        named = [options.class_name or "", *options.nominal, *options.ignore]
        named += [options.id or "", options.group or ""]
        if like is not None:
            named += [*like.names, like.target.name]
        return Matcher(named).find(name) is not None

    def _text(self, j: int) -> TextColumn:
        expected = self.roles.expected.get(j)
        known = (expected.labels or ()) if expected else ()
        cells = self.sheet.column(self.places[j])
        return TextColumn(self.names[j], cells, self.path, self.sheet.lines, self.options, known)

    def table(self) -> Table:
        roles, is_training = self.roles, self.request.like is None
        forced: list[int] = []
        if is_training:
            forced = find_columns(self.path, self.names, self.options.nominal, "--nominal")
            self._check_header()
        doubtful = []
        for j in sorted(roles.in_use, key=lambda j: j != roles.target):  # a wrong class shows first
            column = self._text(j)
            self.gaps += column.gaps
            try:
                kind = (
                    self._kind(j, column, j in forced) if is_training else self._expected(j, column)
                )
                if kind == "nominal":
                    self._read_labels(j, column)
                elif kind == "numeric" and not self._read_numbers(j, column):
                    doubtful.append(j)
            except DataError:
                if is_training or roles.expected[j].name not in self.request.optional:
                    raise
        for j in doubtful:
            column = self._text(j)
            self.columns[j] = column.numeric(self._borrowed_mark(column))

        features = tuple(self.columns[j] for j in roles.features if j in self.columns)
        target = None if roles.target is None else self.columns[roles.target]
        decimal = self.options.decimal or (min(self.marks) if len(self.marks) == 1 else None)
        left_out = (*roles.left_out, *self.left_out)
        stem, percent = Path(self.path).stem, tuple(self.percent)
        origin = Origin(self.path, stem, False, self.options, left_out, decimal, percent)
        cells = None
        if self.request.keep_cells:
            given = [self.sheet.column(place) for place in self.all_names]
            cells = Cells(list(self.all_names.values()), given, given)
        table = Table(origin, features, target, self.sheet.lines, tuple(self.notices), cells)
        if roles.id is not None:
            table = table._replace(ids=self.sheet.column(self.places[roles.id]))
        if roles.group is not None:
            table = table._replace(groups=self._text(roles.group).nominal()[0])
        if not is_training:
            return table
        description = csv_notes.description(table, self.sheet.delimiter, self.gaps)
        return table._replace(notices=(description, *table.notices, *csv_notes.doubts(table)))

    def _check_header(self) -> None:
        """Refuse a file whose first row is data, which would otherwise be lost as the header."""

        def is_data(j: int) -> bool:
            return self._text(j).could_hold(self.sheet.header[self.places[j]].strip())

        target, columns = self.roles.target, range(len(self.names))
        numbered = self.names == [str(j) for j in columns]  # as pandas names them
        if target is None or numbered or not is_data(target):
            return
        if 2 * sum(map(is_data, columns)) > len(columns):
            raise DataError(
                f"{self.path}:{self.sheet.header_line}: the first row looks like data "
                f"({listing(self.names, 3)}). Add a line with the column names above it."
            )

    def _kind(self, j: int, column: TextColumn, forced: bool) -> str | None:
        """Return a training column's type, or None if it is left out."""
        name = show(column.name)
        if forced:
            return "nominal"
        if j == self.roles.target:
            self._check_class(column)
            return "nominal"
        if not column.counts or column.is_dates():
            reason = "holds dates or times" if column.counts else "has no values"
            self.notices.append(f"{self.path}: {name} {reason}, and is left out.")
            self.left_out.append(column.name)
            return None
        if not column.words:
            return "numeric"
        if column.has_stray_words():
            remedy = f", or read the column as labels with --nominal {name}"
            raise column.not_a_number(column.words[0], remedy)
        if len(column.words) < len(column.counts):
            self.notices.append(f"{self.path}: {name} mixes numbers and words; read as nominal.")
        return "nominal"

    def _expected(self, j: int, column: TextColumn) -> str:
        if self.roles.expected[j].labels is not None:
            return "nominal"
        if column.words:
            raise column.not_a_number(column.words[0], "")
        return "numeric"

    def _check_class(self, column: TextColumn) -> None:
        distinct, rows = len(column.counts), column.counts.total()
        if distinct > _FEW_CLASSES:  # spellings of one label count once
            distinct = column.nominal()[0].attribute.size or 0
        if column.is_dates():
            reason = "it holds dates"
        elif distinct > max(_FEW_CLASSES, rows / 2) or distinct == rows > 3:
            reason = f"it has {distinct:,} different values in {plural(rows, 'row')}"
        elif distinct > 2 * _FEW_CLASSES and not column.words and _has_fractions(column):
            reason = "it holds measurements"
        else:
            return
        also = f", or insist with --nominal {show(column.name)}"
        raise refuse_class(f"{self.path}:{self.sheet.header_line}", column.name, reason, also)

    def _read_labels(self, j: int, column: TextColumn) -> None:
        self.columns[j], merged = column.nominal()
        if merged:
            self.notices.append(
                f"{self.path}: in {show(column.name)}, spellings such as {listing(merged[0], 3)} "
                "are read as one value. --exact-labels keeps them apart."
            )

    def _read_numbers(self, j: int, column: TextColumn) -> bool:
        """Read a numeric column, unless only other columns can tell its decimal mark."""
        self.percent += [column.name] * column.is_percent()
        mark = self.options.decimal
        if mark is None:
            mark = next(iter(column.marks()), None)
            if mark is not None:
                self.marks.add(mark)
            elif column.doubtful_cell() is not None:
                return False
        self.columns[j] = column.numeric(mark or ".")
        return True

    def _borrowed_mark(self, column: TextColumn) -> str:
        """Settle a column of cells like 1,234 or 1.234 by the rest of the file, or stop."""
        cell = column.doubtful_cell() or ""
        own = "," if "," in cell else "."
        delimiter, like = self.sheet.delimiter, self.request.like
        in_training = like.origin.decimal if like else None
        if own == "." and delimiter == ",":
            settled = "," not in self.marks if self.marks else in_training != ","
        elif len(self.marks) == 1:
            return min(self.marks)
        else:
            usual = "." if delimiter == "\t" else None
            settled = not self.marks and own == (in_training or usual)
        if settled:
            return own
        raise DataError(
            f"{column.place(cell)}: {show(cell)} in {show(column.name)} could have a decimal "
            f"mark or a thousands mark. Pass --decimal '{own}' for the first, or --decimal "
            f"'{MARKS[own]}' for the second."
        )


def _has_fractions(column: TextColumn) -> bool:
    return any("." in label or "," in label for label in column.nominal()[0].attribute.labels or ())
