"""The lists of checks, in the order in which they run, and the code that applies them.

To add a check, write a function whose docstring says what it looks for and what it then does, and
put it in one of the lists.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from pyncc2._arrays import MISSING
from pyncc2._data.checks import (
    cell_formats,
    cell_values,
    columns,
    copies,
    groups,
    identifiers,
    layout,
)
from pyncc2._data.checks.log import CheckLog
from pyncc2._data.table import limits
from pyncc2._data.table.builder import DecimalMarks, TableBuilder
from pyncc2._data.table.column_cells import ColumnCells
from pyncc2._data.table.raw import RawTable
from pyncc2._data.table.roles import ReadRequest, find_columns, refuse_class, require_a_feature
from pyncc2._data.table.subgroups_and_scores import with_subgroups_and_scores
from pyncc2._data.table.table import MinorNotice, TypedTable
from pyncc2._errors import Flag

if TYPE_CHECKING:
    from pyncc2._data.checks.new_rows import NewRowsComparison


class CellCheck(NamedTuple):
    """A check on one column's cells. It returns them, perhaps respelled, or None to leave them out.

    By default it runs only on the features of a training table that is not ARFF.
    """

    check: Callable[[CheckLog, ColumnCells], ColumnCells | None]
    on_class: bool = False
    on_new_rows: bool = False
    on_arff: bool = False


class TableCheck(NamedTuple):
    """A check on a typed training table. It returns a changed table, or None for no change."""

    check: Callable[[CheckLog, TypedTable, TableBuilder], TypedTable | None]
    on_testing: bool = False


LAYOUT_CHECKS = (
    layout.shared_names,
    layout.no_headings,
    layout.second_headings,
    layout.merged_class,
    layout.unfit_class,
    layout.weights_and_filters,
)
CELL_CHECKS = (
    CellCheck(cell_values.nothing_to_learn, on_arff=True),
    CellCheck(identifiers.row_names),
    CellCheck(cell_formats.dates),
    CellCheck(cell_values.labelled_as_no_answer, on_class=True),
    CellCheck(cell_values.gap_markers_among_labels, on_class=True),
    CellCheck(cell_formats.units, on_new_rows=True),
    CellCheck(cell_formats.limits, on_new_rows=True),
    CellCheck(cell_formats.per_cent, on_new_rows=True),
    CellCheck(identifiers.distinct_texts),
    CellCheck(cell_values.words_among_numbers),
    CellCheck(cell_values.leading_zeros),
    CellCheck(cell_values.ticked_options),
    CellCheck(cell_values.synonyms, on_class=True),
)
TABLE_CHECKS = (
    TableCheck(columns.repeating_forms),
    TableCheck(groups.repeated_identifiers),
    TableCheck(identifiers.record_numbers),
    TableCheck(groups.groups_within_names, on_testing=True),
    TableCheck(columns.far_codes),
    TableCheck(columns.two_numbers, on_testing=True),
    TableCheck(columns.few_whole_numbers),
    TableCheck(columns.class_under_other_names),
    TableCheck(columns.filled_for_one_class),
    TableCheck(columns.lone_class),
    TableCheck(columns.unnamed_positive),
    TableCheck(groups.repeats_in_testing, on_testing=True),
    TableCheck(copies.copies, on_testing=True),
)


class Checker:
    """Checks and types a source's rows, all at once or block after block."""

    def __init__(self, request: ReadRequest) -> None:
        self._request, self._marks = request, DecimalMarks(request)
        self._inquiry: CheckLog | None = None

    def table(self, raw: RawTable) -> TypedTable:
        """Return the rows as a table, with the notices of all blocks so far, or raise questions."""
        request, options = self._request, self._request.options
        draft, is_training = TableBuilder(raw, request, self._marks), request.like is None
        inquiry = self._inquiry = self._inquiry or _new_inquiry(raw, request)
        like = request.like
        known = [*draft.names, *like.names, *like.origin.left_out] if like else draft.names
        find_columns(raw.path, known, options.keep, "--keep")
        find_columns(raw.path, known, options.same_unit, "--same-unit")
        for check in LAYOUT_CHECKS:
            check(inquiry, draft)
        # The class comes first, so that a wrong one is named before any other fault.
        for j in sorted(draft.roles.in_use, key=lambda j: j != draft.roles.target):
            if content := _checked_cells(inquiry, draft, j):
                draft.add(j, content)

        table = draft.table()
        if is_training and (table.labels == MISSING).all():
            raise refuse_class(raw.path, table.schema.target.name, "no row has a value in it")
        table = table.for_training() if is_training else table
        for check_table, on_testing in TABLE_CHECKS:
            if table.target and (is_training or on_testing):
                table = check_table(inquiry, table, draft) or table
        if is_training and request.ignore_must_exist:
            draft.missing.check_names(raw.path)
        if table.target and (request.ignore_must_exist or not is_training):
            table = with_subgroups_and_scores(table, options.by, options.score)
            columns.far_codes(inquiry, table._replace(features=table.scores), draft)
        found = inquiry.close()

        notices = [*raw.skipped, *draft.roles.notices, *found, *raw.notices]
        if is_training:
            limits.check_size(table.schema, raw.path)
            notices = notices if raw.declared else [MinorNotice(draft.description(table)), *notices]
        origin = table.origin._replace(reasons=dict(inquiry.reasons))
        table = table._replace(origin=origin, notices=tuple(notices), idle=_idle(draft, table))
        if is_training and not (raw.declared or request.to_copy or options.score):
            require_a_feature(table)
        return table


def _new_inquiry(raw: RawTable, request: ReadRequest) -> CheckLog:
    settled = set(request.optional)
    if request.to_copy:
        # Questions on cells can wait until the copy is read. A weight or a filter would be lost.
        settled |= {column.name for column in raw.columns if not column.role}
    return CheckLog(
        raw.path,
        request.options,
        declared=raw.declared,
        settled=settled,
        for_figures=request.for_figures and not request.to_copy,
    )


def _checked_cells(inquiry: CheckLog, draft: TableBuilder, j: int) -> ColumnCells | None:
    content, is_class = draft.content(j), j == draft.roles.target
    if j in draft.forced and not draft.raw.declared:
        content = content.of_column(content.raw._replace(kind="nominal"))
    for check, on_class, on_new_rows, on_arff in CELL_CHECKS:
        if (
            (on_class or not is_class)
            and (on_new_rows or content.expected is None)
            and (on_arff or not draft.raw.declared)
        ):
            if (checked := check(inquiry, content)) is None:
                return None
            content = checked
    return content


def _idle(draft: TableBuilder, table: TypedTable) -> tuple[Flag, ...]:
    """Return the reading options that had no effect on a source."""
    options = table.origin.options
    for name in table.spare.keys() & {*options.score, *options.by}:
        _ = draft.content(draft.names.index(name)).spelled  # so that the tokens meet its cells
    idle = [Flag("--missing", text) for text in draft.missing.unmatched()]
    unseen = set(options.not_missing)
    for column in draft.raw.columns if unseen and not draft.raw.declared else ():
        unseen -= {text.strip() for text in column.spelled().distinct}
    idle += [Flag("--not-missing", text) for text in options.not_missing if text in unseen]
    if options.sheet is not None and draft.raw.places.letters is None:
        idle.append(Flag("--sheet", options.sheet))
    if draft.raw.declared:
        idle += [Flag("--same-unit", name) for name in options.same_unit]
        idle += [Flag("--decimal", options.decimal)] if options.decimal else []
        idle += [Flag("--exact-labels", True)] if options.exact_labels else []
    return tuple(idle)


def check_new_rows(comparison: "NewRowsComparison") -> list[str]:
    """Compare new rows with the training rows. Return the notices, or raise questions."""
    from pyncc2._data.checks import new_rows, overlap  # which cross-validation has no use for

    origin, learnt = comparison.table.origin, comparison.schema.origin.options
    options = origin.options._replace(
        keep=(*origin.options.keep, *learnt.keep), as_is=origin.options.as_is or learnt.as_is
    )
    inquiry = CheckLog(origin.path, options, declared=origin.declared, settled=comparison.unused)
    new_rows.other_units(inquiry, comparison)
    new_rows.mostly_unknown(inquiry, comparison)
    new_rows.mostly_far(inquiry, comparison)
    new_rows.far_codes(inquiry, comparison)
    new_rows.shifted(inquiry, comparison)
    overlap.seen_in_training(inquiry, comparison)
    return inquiry.close()
