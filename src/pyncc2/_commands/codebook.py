"""Drafting a codebook from what a file declares, and from what the checks would do and ask."""

from collections import Counter
from typing import Any, NamedTuple

import numpy as np

from pyncc2._data.checks.checker import Checker, Examined
from pyncc2._data.checks.log import Question
from pyncc2._data.formats.read import as_raw
from pyncc2._data.table.raw import RawColumn, RawTable
from pyncc2._data.table.roles import (
    ReadRequest,
    UnfitClassError,
    refuse_unused_options,
    require_two_classes,
)
from pyncc2._data.table.spelling import NameMatcher, sort_labels
from pyncc2._data.table.table import Column, TextColumn
from pyncc2._errors import Flag, as_typed
from pyncc2._options.codebook import Entry
from pyncc2._options.settings import ReadOptions
from pyncc2._words import plural, show

_MOST_LABELS = 5  # that are shown of one column
_FEW_NUMBERS = 5  # two values, and up to three codes for no value
_NO_CLASS = "\0"  # the name of the column that stands in where no class is known


class Line(NamedTuple):
    """What a codebook's draft says of one column."""

    name: str
    entry: Entry
    seen: str
    question: str


class Draft(NamedTuple):
    """A codebook whose roles are empty where there is a question."""

    path: str
    lines: list[Line]
    class_name: str | None
    notices: tuple[str, ...]

    @property
    def roles(self) -> dict[str, str | None]:
        """Each column's role, or None where there is a question."""
        return {line.name: line.entry.role or None for line in self.lines}

    @property
    def questions(self) -> dict[str, str]:
        """The questions, by column."""
        return {line.name: line.question for line in self.lines if line.question}


def draft_of(source: Any, options: ReadOptions) -> Draft:
    """Run the checks on a file or a frame, and write down their questions instead of asking."""
    raw = as_raw(source, ReadRequest(options))
    sharing = Counter(column.name for column in raw.columns)
    questions = {
        name: [f"{count} columns have this name. Rename them, or give each the role ignore."]
        for name, count in sharing.items()
        if count > 1 and name not in NameMatcher(options.ignore)
    }
    found, unfit = _examined(raw, options._replace(ignore=(*options.ignore, *questions)))
    table, log, _ = found
    notices = [*raw.skipped, *raw.notices]
    if unfit:
        questions.setdefault(unfit.name, []).append(
            f"The last column can't be the class: {unfit.reason}. Write this codebook again with "
            "--class, because some checks need the class."
        )
    class_name = None if unfit else table.schema.target.name
    for question in log.questions:
        for name in question.about:
            questions.setdefault(name, []).append(_in_a_codebook(question, name, class_name))
        if not question.about:
            notices.append(as_typed(question.message))
    typed = {c.attribute.name: c for c in (*table.features, table.target) if c}
    lines = [
        _line(found, j, typed.get(column.name), " ".join(questions.get(column.name, ())))
        for j, column in enumerate(raw.columns)
    ]
    return Draft(raw.path, lines, class_name, tuple(notices))


def _examined(raw: RawTable, options: ReadOptions) -> tuple[Examined, UnfitClassError | None]:
    """Check a table. If its last column can't be the class, say why, and check it without one."""
    try:
        found = Checker(ReadRequest(options)).examine(raw)
        require_two_classes(found.table)
    except UnfitClassError as unfit:
        if options.class_name is not None:
            raise
        texts = TextColumn(["none"], np.zeros(len(raw.lines), np.int8))
        stand_in = RawColumn(_NO_CLASS, texts, kind="nominal", labels=("none",))
        raw = raw._replace(columns=[*raw.columns, stand_in], headings=None)
        return Checker(ReadRequest(options._replace(where=()))).examine(raw), unfit
    refuse_unused_options(raw.path, options, [found.unused_options()])
    return found, None


def _line(found: Examined, j: int, column: Column | None, question: str) -> Line:
    """Describe a column, which is given if the checks left it in use."""
    table, log, builder = found
    raw, cells = builder.raw.columns[j], builder.cells(j)
    if column is not None:
        is_numeric = column.attribute.labels is None
    else:
        is_numeric = raw.kind in (None, "numeric", "index") and not cells.words
    kind = "number" if is_numeric else "label"
    # The answer may leave two numbers, as in 0, 1 and -99, and those are read as labels.
    may_turn = question and is_numeric and len(cells.spelled.counts) <= _FEW_NUMBERS
    entry = Entry(
        role="" if question else _role(found, j, column),
        type="" if may_turn else kind,
        label=raw.title,
        unit=table.origin.unit_of(raw.name),
        values=raw.value_labels or {},
    )
    seen = [log.reasons.get(raw.name, "")]
    if column is None:
        seen.append(plural(len(cells.spelled.counts), "different value"))
        gaps = len(table.lines) - cells.spelled.filled
    else:
        seen.append(_range(column, entry.unit) if is_numeric else _commonest(column))
        gaps = int(column.missing.sum())
    seen.append(plural(gaps, "gap") if gaps else "no gaps")
    missing = sort_labels({*raw.missing_codes, *builder.missing.of(j).matched})
    entry = entry._replace(missing=tuple(missing))
    return Line(raw.name, entry, "; ".join(filter(None, seen)), question)


def _role(found: Examined, j: int, column: Column | None) -> str:
    """Return the role under which a column is treated as it would be without a codebook."""
    table, _, builder = found
    keys = table.origin.options.id, table.origin.options.group
    is_id, is_group = (key is not None and builder.names[j] in NameMatcher([key]) for key in keys)
    if column is not None:
        return "class" if j == builder.roles.target else "feature"
    # The role group allows no gaps. The checks still find an ignored column that groups the rows.
    if is_group and not is_id and not builder.names_in(j).missing.any():
        return "group"
    return "id" if is_id else "ignore"


def _range(column: Column, unit: str) -> str:
    if not len(values := column.values[~column.missing]):
        return ""
    scale = 100 if unit == "%" else 1
    return f"from {scale * values.min():z.6g} to {scale * values.max():z.6g}"


def _commonest(column: Column) -> str:
    labels = column.attribute.labels or ()
    counts = Counter(column.values[~column.missing].tolist())
    shown = [f"{labels[code]} ({count:,})" for code, count in counts.most_common(_MOST_LABELS)]
    more = len(counts) - len(shown)
    return ", ".join(shown) + (f" and {more:,} more" if more else "")


def _in_a_codebook(question: Question, name: str, class_name: str | None) -> str:
    """Word a question with the cells that answer it, in place of the options."""
    remedies = (f"{_remedy(flag, name, class_name)} {case}" for flag, case in question.answers)
    text = ", or ".join(remedies)
    return f"{question.seen} {text[0].upper()}{text[1:]}."


def _remedy(flag: Flag, name: str, class_name: str | None) -> str:
    if flag.name == "--missing":
        tokens = flag.value if isinstance(flag.value, list) else [str(flag.value)]
        own = [token.removeprefix(f"{name}=") for token in tokens if token.startswith(f"{name}=")]
        return f"write {'; '.join(own or tokens)} under missing"
    return {
        "--ignore": "give it the role ignore",
        "--keep": f"give it the role {'class' if name == class_name else 'feature'}",
        "--group": f"give {show(str(flag.value))} the role group",
        "--nominal": "give it the type label",
        "--not-missing": "write nothing under missing",
    }.get(flag.name, f"also pass {flag.as_typed()}")
