"""The report of ``explain``, and its JSON."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import numpy as np

from pyncc2._commands.explain.explainer import Explained
from pyncc2._commands.explain.explanation import Account, Explanation, Range
from pyncc2._commands.explain.shown import shown_explanation
from pyncc2._commands.explain.wording import few, percent, times
from pyncc2._learning.classifiers.registry import JNCC2, NBC, NCC2
from pyncc2._learning.run_info import RunInfo
from pyncc2._reports import json_output, run_facts, sections
from pyncc2._reports.blocks import (
    CONSOLE,
    FILES,
    PAGE,
    TEXT,
    Block,
    Cell,
    Chart,
    ClassRange,
    Findings,
    Grid,
    Heading,
    Notes,
    Only,
    Paragraph,
    Report,
    RowAnswer,
    Value,
)
from pyncc2._reports.display import Display
from pyncc2._reports.formatting import bounds_note, braces
from pyncc2._reports.html import charts
from pyncc2._words import plural

_ROWS_ON_CONSOLE, _ROWS_ON_A_PAGE = 3, 100  # the text file has them all
_MOST_DRAWN = 400  # rows in the chart of the bounds
_MOST_CLASSES = 6  # in the table of one row
_TIPPING_NOTE = (
    "A tipping point says how many times as likely, in odds, some values may be to go unrecorded "
    "as others before an answer could change. It doubts all gaps, unless only some are declared, "
    "and leaves out sampling error. NBC's is a bound, given the cuts. Any other is an estimate."
)
_CAUSES = {
    "empty_class": "a class with no training row",
    "instance_gaps": "non-MAR gaps in the row",
    "training_gaps": "non-MAR gaps in training",
    "zero_count": "a zero count",
    "little_data": "too little data",
    "combination": "several together",
}


def report_of(explained: Explained) -> Report:
    """Return the report."""
    assert explained.run.testing is not None
    return Report(
        "explanations",
        subject=explained.run.testing.path,
        notices=explained.notices,
        blocks=partial(_blocks, explained),
        json=lambda: [json_output.text(as_json(explained))],
    )


def as_json(explained: Explained) -> json_output.Json:
    """Return the JSON object. Probabilities are lists in the order of the classes.

    The bootstrap stands apart, so that ``explanations`` are the same from a saved model.
    """
    found, bootstrap = explained.explanations, None
    if explained.resampling:
        intervals = [
            {"row": row.row, "class": row.nbc, "low": row.bootstrap[0], "high": row.bootstrap[1]}
            for row in found
            if row.bootstrap
        ]
        bootstrap = explained.resampling._asdict() | {"intervals": intervals}
    return json_output.of_run(explained.run, explained.notices) | {
        "bounds": "exact" if len(explained.run.schema.classes) <= 2 else "outer",
        "explanations": list(map(_entry, found)),
        "bootstrap": bootstrap,
    }


def _blocks(explained: Explained) -> Iterator[Block]:
    run, display = explained.run, Display(explained.run.schema)
    found = [shown_explanation(row, display) for row in explained.explanations]
    yield from run_facts.opening_facts(run, explained.notices)
    yield Only(CONSOLE, Notes(run_facts.caveats(run)))
    yield Only(PAGE, _overview(found, run), Heading("Row by row"))

    first = found if explained.are_picked else found[:_ROWS_ON_CONSOLE]
    yield Only(CONSOLE, _rows(first, run))
    yield Only(TEXT, _rows(found, run))
    yield Only(PAGE, _rows(_for_a_page(found, run.settings.leader), run))

    if any(any(row.tipping_feature.values()) for row in found):
        yield Only(FILES, Paragraph(_TIPPING_NOTE))
    bounds = Only(FILES, Paragraph(bounds_note(len(run.schema.classes))))
    yield Only(run_facts.media_for_jncc2(run), bounds, Paragraph(_sampling_note(explained)))
    if more := len(found) - len(first):
        yield Only(CONSOLE, Paragraph(f"{_more_rows(more)} --row N shows one here."))
    if (more := len(found) - _ROWS_ON_A_PAGE) > 0:
        yield Only(PAGE, Paragraph(f"The doubtful rows come first. {_more_rows(more)}"))
    yield Only(PAGE, sections.about(run, explained.notices))


def _more_rows(count: int) -> str:
    return f"The result file has {plural(count, 'more row')}."


def _overview(found: list[Explanation], run: RunInfo) -> Iterator[Block]:
    yield Findings([*_findings(found, run.settings.leader), *run_facts.caveats(run)])
    yield Only(run_facts.media_for_jncc2(run), _charts(found))


def _rows(found: list[Explanation], run: RunInfo) -> Iterator[Block]:
    positive = Display(run.schema).of_class(run.positive)
    for row in found:
        yield from _row(row, run, positive)


def _for_a_page(found: list[Explanation], leader: str) -> list[Explanation]:
    """Return all the rows in their order if a page has room, and otherwise the doubtful first."""
    if len(found) > _ROWS_ON_A_PAGE:
        found = sorted(found, key=lambda row: _is_plain(row, leader))
    return found[:_ROWS_ON_A_PAGE]


def _is_plain(found: Explanation, leader: str) -> bool:
    members = found.ncc2 if leader in JNCC2 else found.accounts[leader].plausible
    return len(members) <= 1 and not found.marks


def _findings(found: list[Explanation], leader: str) -> Iterator[str]:
    rows = plural(len(found), "row")
    if leader not in JNCC2:
        answers = Counter(_answer(row.accounts[leader]) for row in found).most_common()
        counts = few([f"{answer} for {count:,}" for answer, count in answers])
        yield f"Of {rows}, the {leader} classifier answers {counts}."
    else:
        vague = [row for row in found if len(row.ncc2) > 1]
        yield f"NCC2 gives one class for {len(found) - len(vague):,} of {rows}."
        if vague:
            yield (
                f"It gives a set for {len(vague):,}; one more measurement could settle "
                f"{sum(bool(row.measurements) for row in vague):,} of those."
            )


def _charts(found: list[Explanation]) -> Iterator[Block]:
    if causes := Counter(cause.kind for row in found for cause in row.causes).most_common():
        yield Heading("Why answers are sets", "A row can have several causes.")
        bars = [charts.Bar(_CAUSES[kind], count, f"{count:,}") for kind, count in causes]
        yield from sections.bar_chart(bars, "rows", shares=False)
    if len(found) > 1:
        drawn = found[:: -(-len(found) // _MOST_DRAWN)]
        chances = np.array([(r.posterior[r.nbc], r.lower[r.nbc], r.upper[r.nbc]) for r in drawn])
        sample = f"{len(drawn)} evenly spaced rows are drawn." if len(drawn) < len(found) else ""
        yield Heading("Posterior bounds", sample)
        yield Chart(lambda: charts.ranges(*chances.T), "NCC2's bounds for NBC's class")


def _row(found: Explanation, run: RunInfo, positive: str) -> Iterator[Block]:
    """Give the leader's answer, then its rivals' in a table, and then their reasons."""
    name, leader = f"Row {found.row}", run.settings.leader
    title = name if found.id is None else f"{name} (id {found.id})"
    if leader in JNCC2:
        yield _jncc2(found, title)
    else:
        yield _account(found, leader, title)
    if found.accounts:
        yield _rivals(found, run, positive)
    for rival, account in found.accounts.items():
        if rival != leader and account.base:
            yield _account(found, rival, f"{name}, by the {rival} classifier")
    if leader not in JNCC2 and run.shows_jncc2:
        yield Only(TEXT, _jncc2(found, f"{name}, by NBC and NCC2"))


def _answer(account: Account) -> str:
    return braces(account.plausible) if account.label is None else account.label


def _account(found: Explanation, classifier: str, title: str) -> RowAnswer:
    account, ranges = found.accounts[classifier], []
    if span := found.ranges.get(classifier):
        ranges = _ranges(account.plausible, account.posterior, span)
    names = ("posterior", "estimate, allowing for the gaps")
    return RowAnswer(f"{title}: {_answer(account)}", ranges, account.sentences, names)


def _jncc2(found: Explanation, title: str) -> RowAnswer:
    said = list(found.sentences)
    if found.bootstrap:
        low, high = map(percent, found.bootstrap)
        said.append(
            "Sampling error, which the bounds leave out: the 95% bootstrap interval for naive "
            f"Bayes's probability of {found.nbc} is from {low} to {high}."
        )
    ranges = _ranges(found.ncc2, found.posterior, Range(found.lower, found.upper))
    if more := len(found.posterior) - len(ranges):
        said.append(f"The table leaves out {plural(more, 'class')}.")
    return RowAnswer(f"{title}: {braces(found.ncc2)}", ranges, said)


def _ranges(
    members: Sequence[str], posterior: Mapping[str, float], span: Range
) -> list[ClassRange]:
    """Return the few classes worth showing: those in the answer first."""
    ranked = sorted(posterior, key=lambda c: (c not in members, -posterior[c]))[:_MOST_CLASSES]
    return [ClassRange(c, posterior[c], span.lower[c], span.upper[c]) for c in ranked]


def _rivals(found: Explanation, run: RunInfo, positive: str) -> Grid:
    """Put every classifier's answer in one table, with the leader's first."""
    answers = {NBC: (found.nbc, found.posterior)}
    if run.shows_jncc2:
        answers[NCC2] = braces(found.ncc2), {}
    answers |= {name: (_answer(a), a.posterior) for name, a in found.accounts.items()}
    answers = {run.settings.leader: answers[run.settings.leader]} | answers
    label = positive or next(answer for answer, chances in answers.values() if chances)
    rows: list[list[Cell]] = []
    for name, (answer, chances) in answers.items():
        cells: list[Cell] = ["", ""]
        if chances:
            point = found.tipping_point.get(name)
            estimated = "" if name == NBC else " (estimate)"
            tips = Value(("none" if point is None else times(point)) + estimated, point)
            cells = [Value(percent(chances[label]), chances[label]), tips]
        rows.append([name.upper() if name in JNCC2 else name, answer, *cells])
    header = ["classifier", "answer", f"probability of {label}", "tipping point"]
    width = len(header) if any(found.tipping_feature.values()) else -1
    return Grid(header[:width], [row[:width] for row in rows], (0, 1))


def _sampling_note(explained: Explained) -> str:
    if explained.resampling is None:
        if explained.run.stored:
            return "A saved model holds no rows. For bootstrap intervals, give the training file."
        return "No bootstrap intervals were made, so sampling error is not shown."
    resamples, unit, seed = explained.resampling
    return (
        f"Bootstrap intervals come from {plural(resamples, 'resample')} of the training {unit} "
        f"(seed {seed}), each with its own bins and counts for the features that the model uses. "
        "They don't allow for faults of the model itself."
    )


def _entry(found: Explanation) -> json_output.Json:
    entry = {key: value for key, value in _fields(found).items() if key != "bootstrap"}
    return entry | {
        "odds": found.odds and vars(found.odds),
        "account": found.account and _fields(found.account),
        "accounts": {name: _fields(account) for name, account in found.accounts.items()},
        "ranges": {name: _fields(span) for name, span in found.ranges.items()},
    }


def _fields(record: Explanation | Account | Range) -> json_output.Json:
    """Return a record's fields, with lists for its figures by class and for its parts."""
    fields = dict(vars(record))
    for key, value in fields.items():
        if key in ("base", "posterior", "lower", "upper") and isinstance(value, Mapping):
            fields[key] = [*value.values()]
        elif key in ("evidence", "causes", "measurements", "contributions", "prospects"):
            fields[key] = [*map(vars, value)]
    return fields
