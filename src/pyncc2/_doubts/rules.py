"""The list of rules, and the code that applies it. docs/checks.md tells users the same.

A rule is a function whose docstring says what it sees and how that ends. To add a doubt, write
such a function and put it in ``RULES``. Rules run in the order of the list.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from pyncc2._arrays import MISSING
from pyncc2._doubts import (
    copies,
    dates,
    hidden_groups,
    identifiers,
    leaks,
    meanings,
    new_rows,
    overlap,
    quantities,
    repeats,
    structure,
    typed_columns,
)
from pyncc2._doubts.inquiry import Inquiry
from pyncc2._errors import Flag
from pyncc2._table import limits
from pyncc2._table.content import Content
from pyncc2._table.judging import with_subgroups_and_scores
from pyncc2._table.raw import RawTable
from pyncc2._table.roles import Request, find_columns, refuse_class, require_a_feature
from pyncc2._table.table import Aside, TypedTable
from pyncc2._table.typer import DecimalMarks, Draft


class OnLayout(NamedTuple):
    """A rule on a source's headings and its class, before anything is typed."""

    check: Callable[[Inquiry, Draft], None]


class OnCells(NamedTuple):
    """A rule on one column's cells. It returns them, perhaps respelled, or None to leave them out.

    It runs on the columns of a training table, and on those of new rows only if ``any_file``.
    """

    check: Callable[[Inquiry, Content], Content | None]
    on_class: bool = False
    any_file: bool = False
    on_arff: bool = False


class OnTable(NamedTuple):
    """A rule on a typed training table, and on a testing one if ``testing``. It may change it."""

    check: Callable[[Inquiry, TypedTable, Draft], TypedTable | None]
    testing: bool = False


class OnScores(NamedTuple):
    """A rule on a table whose features are the columns of --score."""

    check: Callable[[Inquiry, TypedTable, Draft], None]


class OnNewRows(NamedTuple):
    """A rule on new rows, beside what a model knows of its training rows."""

    check: Callable[[Inquiry, new_rows.Arrivals], None]


RULES = (
    OnLayout(structure.shared_names),
    OnLayout(structure.no_headings),
    OnLayout(structure.second_headings),
    OnLayout(structure.merged_class),
    OnLayout(structure.unfit_class),
    OnLayout(structure.weights_and_filters),
    OnCells(meanings.nothing_to_learn, on_arff=True),
    OnCells(identifiers.row_names),
    OnCells(dates.dates),
    OnCells(meanings.labelled_as_no_answer, on_class=True),
    OnCells(meanings.gap_markers_among_labels, on_class=True),
    OnCells(quantities.units, any_file=True),
    OnCells(quantities.limits, any_file=True),
    OnCells(quantities.per_cent, any_file=True),
    OnCells(identifiers.distinct_texts),
    OnCells(meanings.words_among_numbers),
    OnCells(meanings.leading_zeros),
    OnCells(meanings.ticked_options),
    OnCells(meanings.synonyms, on_class=True),
    OnTable(typed_columns.repeating_forms),
    OnTable(repeats.repeated_identifiers),
    OnTable(identifiers.record_numbers),
    OnTable(hidden_groups.groups_within_names, testing=True),
    OnTable(typed_columns.far_codes),
    OnTable(typed_columns.two_numbers, testing=True),
    OnTable(typed_columns.few_whole_numbers),
    OnTable(leaks.class_under_other_names),
    OnTable(leaks.filled_for_one_class),
    OnTable(typed_columns.lone_class),
    OnTable(typed_columns.unnamed_positive),
    OnTable(repeats.repeats_in_testing, testing=True),
    OnTable(copies.copies, testing=True),
    OnScores(typed_columns.far_codes),
    OnNewRows(new_rows.other_units),
    OnNewRows(new_rows.mostly_unknown),
    OnNewRows(new_rows.mostly_far),
    OnNewRows(new_rows.far_codes),
    OnNewRows(new_rows.shifted),
    OnNewRows(overlap.seen_in_training),
)


class Checker:
    """Makes a table of a source's rows, all at once or block after block, under the rules."""

    def __init__(self, request: Request, rules: Sequence[object] = RULES) -> None:
        self._request, self._rules, self._marks = request, rules, DecimalMarks(request)
        self._inquiry: Inquiry | None = None

    def table(self, raw: RawTable) -> TypedTable:
        """Return the rows as a table, with the notices of all the blocks so far, or ask."""
        request, options = self._request, self._request.options
        draft, is_training = Draft(raw, request, self._marks), request.like is None
        # A copy keeps the cells, so that it is asked about later, but not what is declared of them.
        copied = (column.name for column in raw.columns if request.to_copy and not column.role)
        settled, for_figures = (
            {*copied, *request.optional},
            request.for_figures and not request.to_copy,
        )
        inquiry = self._inquiry = self._inquiry or Inquiry(
            raw.path, options, declared=raw.declared, settled=settled, for_figures=for_figures
        )
        like = request.like
        known = [*draft.names, *like.names, *like.origin.left_out] if like else draft.names
        find_columns(raw.path, known, options.keep, "--keep")
        find_columns(raw.path, known, options.same_unit, "--same-unit")
        for rule in self._rules:
            if isinstance(rule, OnLayout):
                rule.check(inquiry, draft)
        on_cells = [rule for rule in self._rules if isinstance(rule, OnCells)]
        on_cells = [rule for rule in on_cells if rule.on_arff or not raw.declared]
        # The class comes first, so that a wrong one is named before any other fault.
        for j in sorted(draft.roles.in_use, key=lambda j: j != draft.roles.target):
            if content := _checked_cells(on_cells, inquiry, draft, j):
                draft.add(j, content)

        table = draft.table()
        if is_training and (table.labels == MISSING).all():
            raise refuse_class(raw.path, table.schema.target.name, "no row has a value in it")
        table = table.for_training() if is_training else table
        for rule in self._rules:
            if isinstance(rule, OnTable) and table.target and (is_training or rule.testing):
                table = rule.check(inquiry, table, draft) or table
        if is_training and request.ignore_must_exist:
            draft.missing.check_names(raw.path)
        if table.target and (request.ignore_must_exist or not is_training):
            table = with_subgroups_and_scores(table, options.by, options.score)
            for rule in self._rules:
                if isinstance(rule, OnScores):
                    rule.check(inquiry, table._replace(features=table.scores), draft)
        found = inquiry.close()

        notices = [*raw.skipped, *draft.roles.notices, *found, *raw.notices]
        if is_training:
            limits.check_size(table.schema, raw.path)
            notices = notices if raw.declared else [Aside(draft.description(table)), *notices]
        origin = table.origin._replace(reasons=dict(inquiry.reasons))
        table = table._replace(origin=origin, notices=tuple(notices), idle=_idle(draft, table))
        if is_training and not (raw.declared or request.to_copy or options.score):
            require_a_feature(table)
        return table


def _checked_cells(rules: list[OnCells], inquiry: Inquiry, draft: Draft, j: int) -> Content | None:
    content, is_class = draft.content(j), j == draft.roles.target
    if j in draft.forced and not draft.raw.declared:
        content = content.of_column(content.raw._replace(kind="nominal"))
    for rule in rules:
        if (rule.on_class or not is_class) and (rule.any_file or content.expected is None):
            if (checked := rule.check(inquiry, content)) is None:
                return None
            content = checked
    return content


def _idle(draft: Draft, table: TypedTable) -> tuple[Flag, ...]:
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


def check_new_rows(arrivals: new_rows.Arrivals) -> list[str]:
    """Apply the rules to new rows. Return what there is to say of them, or ask."""
    origin, learnt = arrivals.table.origin, arrivals.schema.origin.options
    options = origin.options._replace(
        keep=(*origin.options.keep, *learnt.keep), as_is=origin.options.as_is or learnt.as_is
    )
    inquiry = Inquiry(origin.path, options, declared=origin.declared, settled=arrivals.unused)
    for rule in RULES:
        if isinstance(rule, OnNewRows):
            rule.check(inquiry, arrivals)
    return inquiry.close()
