"""The lists of checks, in the order in which they run, and the code that applies them.

To add a check, write a function whose docstring says what it looks for and what it then does, and
put it in one of the lists.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from pyncc2._arrays import MISSING, Bools
from pyncc2._data.checks import (
    cell_formats,
    cell_values,
    chosen_rows,
    columns,
    copies,
    far_values,
    groups,
    identifiers,
    imputations,
    layout,
    leaks,
    redcap,
)
from pyncc2._data.checks.log import CheckLog
from pyncc2._data.table import limits
from pyncc2._data.table.builder import TableBuilder
from pyncc2._data.table.codebook import check_limits, with_codebook_applied
from pyncc2._data.table.column_cells import ColumnCells
from pyncc2._data.table.decimal_marks import DecimalMarks
from pyncc2._data.table.raw import RawTable
from pyncc2._data.table.roles import ReadRequest, find_columns, refuse_class, require_a_feature
from pyncc2._data.table.subgroups_and_scores import with_all_codes, with_subgroups_and_scores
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


# A layout check looks at the raw table, and may refuse it or ask about it.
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
    CellCheck(cell_formats.durations, on_new_rows=True),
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
# A table check looks at a typed training table. It returns a changed table, or None for no change.
TABLE_CHECKS = (
    redcap.repeating_forms,
    groups.repeated_identifiers,
    identifiers.record_numbers,
    groups.groups_within_names,
    imputations.stacked_imputations,
    redcap.unfilled_form,
    far_values.far_values,
    columns.two_numbers,
    columns.few_whole_numbers,
    columns.rare_labels,
    columns.one_value_and_gaps,
    leaks.leaks,
    columns.lone_class,
    columns.unnamed_positive,
    copies.copies,
)
# These run in their place on a testing table.
TESTING_CHECKS = (
    groups.groups_within_names,
    columns.two_numbers,
    groups.repeats_in_testing,
    copies.copies,
)


class Examined(NamedTuple):
    """Rows that have been checked and typed, before the questions about them are asked."""

    table: TypedTable
    log: CheckLog
    builder: TableBuilder

    def accepted(self) -> TypedTable:
        """Return the table with its notices, or raise the questions."""
        table, log, builder = self
        raw, request = builder.raw, builder.request
        is_training, codebook = request.like is None, request.options.codebook
        if is_training and codebook:
            check_limits(table, codebook)
        notices = [*raw.skipped, *builder.roles.notices, *log.close(), *raw.notices]
        if is_training:
            limits.check_size(table.schema, raw.path)
            if not raw.declared:
                notices.insert(0, MinorNotice(builder.description(table)))
        origin = table.origin._replace(reasons=dict(log.reasons))
        table = table._replace(origin=origin, notices=tuple(notices), idle=self.unused_options())
        if is_training and not (raw.declared or request.to_copy or request.options.score):
            require_a_feature(table)
        return table

    def unused_options(self) -> tuple[Flag, ...]:
        """Return the reading options that had no effect on the source."""
        table, builder = self.table, self.builder
        options = table.origin.options
        for name in table.spare.keys() & {*options.score, *options.by}:
            _ = builder.cells(
                builder.names.index(name)
            ).spelled  # so that the tokens meet its cells
        # A codebook lists the codes that may occur, and not only those that do.
        listed = set(options.codebook.as_options()["missing"] if options.codebook else ())
        idle = [
            Flag("--missing", text) for text in builder.missing.unmatched() if text not in listed
        ]
        unseen = set(options.not_missing)
        if unseen and not builder.raw.declared:
            unseen -= {text.strip() for c in builder.raw.columns for text in c.spelled().distinct}
        idle += [Flag("--not-missing", text) for text in options.not_missing if text in unseen]
        if options.sheet is not None and builder.raw.places.letters is None:
            idle.append(Flag("--sheet", options.sheet))
        if builder.raw.declared:
            idle += [Flag("--same-unit", name) for name in options.same_unit]
            idle += [Flag("--decimal", options.decimal)] if options.decimal else []
            idle += [Flag("--exact-labels", True)] if options.exact_labels else []
        return tuple(idle)


class Checker:
    """Checks and types a source's rows, all at once or block after block."""

    def __init__(self, request: ReadRequest) -> None:
        self._request, self._marks = request, DecimalMarks(request)
        self._log: CheckLog | None = None

    def table(self, raw: RawTable) -> TypedTable:
        """Return the rows as a table, with the notices of all blocks so far, or raise questions."""
        return self.examine(raw).accepted()

    def examine(self, raw: RawTable) -> Examined:
        """Run the checks, and keep their questions for later."""
        request = self._request
        if request.like is None and (codebook := request.options.codebook):
            request = request._replace(
                options=with_codebook_applied(request.options, codebook, raw)
            )
        self._log = self._log or _new_log(raw, request)
        table, log, builder = found = _examined(self._log, TableBuilder(raw, request, self._marks))
        if table.target is None or request.to_copy or not log.may_change(None):
            return found
        if (blank := chosen_rows.blank_rows(log, table, builder)) is None:
            return found
        # Only the checks could tell which columns name the rows. Now they start afresh.
        return _examined(_new_log(raw, request), TableBuilder(raw, request, self._marks), blank)


def check_new_rows(comparison: "NewRowsComparison") -> list[str]:
    """Compare new rows with the training rows. Return the notices, or raise questions."""
    from pyncc2._data.checks import new_rows, overlap  # which cross-validation has no use for

    origin, stored = comparison.table.origin, comparison.schema.origin.options
    options = origin.options._replace(
        keep=(*origin.options.keep, *stored.keep), as_is=origin.options.as_is or stored.as_is
    )
    log = CheckLog(origin.path, options, declared=origin.declared, settled=comparison.unused)
    new_rows.other_units(log, comparison)
    new_rows.mostly_unknown(log, comparison)
    new_rows.lone_dashes(log, comparison)
    new_rows.mostly_far(log, comparison)
    new_rows.far_codes(log, comparison)
    new_rows.shifted(log, comparison)
    overlap.seen_in_training(log, comparison)
    return log.close()


def _examined(log: CheckLog, builder: TableBuilder, blank: Bools | None = None) -> Examined:
    raw, request = builder.raw, builder.request
    options, like, is_training = request.options, request.like, request.like is None
    known = [*builder.names, *like.names, *like.origin.left_out] if like else builder.names
    find_columns(raw.path, known, options.keep, "--keep")
    find_columns(raw.path, known, options.same_unit, "--same-unit")
    for check in LAYOUT_CHECKS:
        check(log, builder)
    if options.where and request.with_class:
        builder = chosen_rows.meeting_conditions(log, builder)
    if blank is not None:
        builder = chosen_rows.without_blank_rows(log, builder, blank)
    # The class comes first, so that a wrong one is named before any other fault.
    for j in sorted(builder.roles.in_use, key=lambda j: j != builder.roles.target):
        if cells := _checked_cells(log, builder, j):
            builder.add(j, cells)

    table = with_all_codes(builder.table(), raw)
    if table.target is None:
        return Examined(
            table._replace(failing=chosen_rows.failing_conditions(builder)), log, builder
        )
    chosen_rows.require_two_classes_left(table, builder)
    if is_training and (table.labels == MISSING).all():
        raise refuse_class(raw.path, table.schema.target.name, "no row has a value in it")
    table = table.for_training() if is_training else table
    for check_table in TABLE_CHECKS if is_training else TESTING_CHECKS:
        table = check_table(log, table, builder) or table
    if is_training and request.ignore_must_exist:
        builder.missing.check_names(raw.path)
    if request.ignore_must_exist or not is_training:
        table = with_subgroups_and_scores(table, options.by, options.score)
        for j in builder.roles.scores:
            cell_values.labelled_as_no_answer(log, builder.cells(j))
        unasked = tuple(score for score in table.scores if not log.has_asked(score.attribute.name))
        far_values.far_values(log, table._replace(features=unasked), builder)
    return Examined(table, log, builder)


def _new_log(raw: RawTable, request: ReadRequest) -> CheckLog:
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
        is_training=request.like is None,
    )


def _checked_cells(log: CheckLog, builder: TableBuilder, j: int) -> ColumnCells | None:
    cells = builder.cells(j)
    if j in builder.forced and not builder.raw.declared:
        cells = cells.as_nominal()
    for check, on_class, on_new_rows, on_arff in CELL_CHECKS:
        if (
            (on_class or not cells.is_class)
            and (on_new_rows or cells.expected is None)
            and (on_arff or not builder.raw.declared)
        ):
            if (checked := check(log, cells)) is None:
                return None
            cells = checked
    return cells
