"""The report of ``describe``."""

from collections.abc import Iterator
from functools import partial

from pyncc2._commands.describe import points_chart, ratio_tables
from pyncc2._commands.describe.description import ModelDescription, as_json
from pyncc2._commands.describe.ratio_tables import MOST_FEATURES, MOST_VALUES
from pyncc2._commands.describe.shown import as_shown
from pyncc2._data.formats.nonmar import FILE_NAME
from pyncc2._reports import json_output, model_facts, run_facts, sections, table_one
from pyncc2._reports.blocks import (
    CONSOLE,
    FILES,
    PAGE,
    Block,
    Cell,
    Findings,
    Grid,
    Heading,
    Limited,
    Notes,
    Only,
    Report,
    Verbatim,
)
from pyncc2._reports.display import Display
from pyncc2._reports.formatting import UNDEFINED, count_cell, number_cell, share_cell
from pyncc2._reports.plain_text import wrapped
from pyncc2._validation.descriptive import LEVEL
from pyncc2._words import listing, plural, shortened, show, typed

_ON_CONSOLE = 6  # features
_LONGEST_ON_CONSOLE = 26  # characters of a name or a value
_MOST_NAMED = 3  # features in a sentence
_SMALLEST_P = 0.001  # that three decimals can show
_GAPS = (
    "p is from Fisher's exact test of a class against the rest, multiplied by the number of tests "
    f"(Bonferroni). Gaps predict the class where it is below {LEVEL}. A feature that is not "
    "flagged may still be missing for a reason: no test can show that gaps are random."
)


def report_of(found: ModelDescription) -> Report:
    """Return the report, which is about the leading classifier."""
    return Report(
        "what the model has learnt",
        subject=found.run.settings.title or found.run.schema.origin.path,
        notices=found.notices,
        blocks=partial(_blocks, found),
        json=lambda: [json_output.text(as_json(found))],
    )


def _blocks(found: ModelDescription) -> Iterator[Block]:
    run, shown = found.run, as_shown(found)
    yield from run_facts.opening_facts(run, found.notices)
    yield Findings([Only(PAGE, *filter(None, [run.settings.about])), *_findings(found)])
    yield Only(CONSOLE, _summary(shown))
    if run.stored:
        yield from model_facts.section(run)
    yield Only(FILES, _sections(shown))
    yield Only(PAGE, sections.about(run, [*run_facts.caveats(run), *found.notices]))


def overview(found: ModelDescription, most: int) -> Grid:
    """Return the leader's most important features."""
    if found.leader is None:
        return ratio_tables.ranking(found, most)
    if found.leader in found.regressions and found.positive is not None:
        return ratio_tables.odds_ratios(found, found.leader, found.positive, most)
    return points_chart.ranking(found.cards[found.leader], most)


def _findings(found: ModelDescription) -> Iterator[str]:
    display = Display(found.run.schema)
    of_all = f"of {plural(len(found.run.schema.features), 'feature')}"
    if not found.leader:
        best = [feature for feature in found.features[:_MOST_NAMED] if feature.importance > 0]
        named = ", ".join(f"{show(display.name(f.name))} ({f.importance:.1%})" for f in best)
        yield f"Naive Bayes uses {len(found.features):,} {of_all}. " + (
            f"Highest in importance: {named}."
            if best
            else "None tells the classes apart by itself."
        )
    for card in found.cards.values():
        strongest = map(display.name, [*card.features][:_MOST_NAMED])
        leaning = f" It leans most on {listing(strongest)}." if card.terms else ""
        subject = f"The {card.title.lower()}" if card.title.endswith("classifier") else card.title
        yield f"{subject} uses {len(card.features):,} {of_all}.{leaning}"
    flagged = [test for test in found.gaps if test.predicts]
    if flagged:
        first, names = flagged[0], [display.name(test.name) for test in flagged]
        yield (
            f"The gaps of {listing(names, _MOST_NAMED)} predict the "
            f"class: {show(names[0]) if flagged[1:] else 'it'} is missing in {first.share:.1%} "
            f"of the rows of {show(display.classes[first.of_class])}, and in "
            f"{first.share_of_rest:.1%} of the others."
        )
    if name := next((test.name for test in flagged if test.treated == "MAR"), None):
        yield (
            f"The model takes the gaps of {show(display.name(name))} as random. If they will arise "
            f"in the same way in new rows, use them with --gap-as-value {typed(name)}. If they may "
            f"not, declare the feature non-MAR in {FILE_NAME}."
        )


def _summary(found: ModelDescription) -> Iterator[Block]:
    """Yield what fits on one screen."""
    header, rows, left, *_ = overview(found, _ON_CONSOLE)
    yield Grid(header, [list(map(_short, row)) for row in rows[: _ON_CONSOLE + 1]], left)
    if found.leader in found.regressions and found.positive is not None:
        lines = ["The coefficients are penalised. The report has every feature."]
    elif found.leader and not rows:
        lines = ["Every row gets the same answer."]
    elif found.leader:
        lines = [
            "Importance: the points by which a feature moves a row on average. 10 double the odds.",
            "The report has the whole model.",
        ]
    else:
        of = "its class" if found.positive is None else show(found.classes[found.positive])
        lines = [
            "Importance: the share of the uncertainty about the class that a feature removes.",
            f"Ratio: the likelihood ratio, by which a value multiplies the odds of {of}.",
            *ratio_tables.cut_caveat(found),
        ]
        unused = f"Not used: {listing(found.unused, _MOST_NAMED)}. " if found.unused else ""
        lines = [*(lines if rows else []), f"{unused}The report has every feature."]
    yield Verbatim([part for line in lines for part in wrapped(line)])


def _short(cell: Cell) -> Cell:
    return shortened(cell, _LONGEST_ON_CONSOLE) if isinstance(cell, str) else cell


def _sections(found: ModelDescription) -> Iterator[Block]:
    def shown(name: str) -> Iterator[Block]:
        blocks = ratio_tables.regression if name in found.regressions else points_chart.terms
        return blocks(found, name)

    sizes = [len(feature.values) for feature in found.features]
    is_large = len(found.run.schema.features) > MOST_FEATURES or max([0, *sizes]) > MOST_VALUES
    if is_large:
        cut = f"{MOST_FEATURES} features at most, and the {MOST_VALUES} commonest values of each"
        yield Only(PAGE, Notes([f"Some tables here list {cut}. The text report has them all."]))
    yield from shown(found.leader) if found.leader else ratio_tables.naive_bayes(found)
    yield from () if found.run.stored else sections.row_account(found.run, found.unlabelled)
    yield table_one.section(found.run.schema, found.cohorts)
    if found.gaps:
        yield Heading("Gaps by class", _GAPS)
        yield Limited(partial(_gaps, found), page=MOST_FEATURES)
    for name in found.cards:
        if name != found.leader:
            yield from shown(name)
    if found.leader and found.run.shows_jncc2:
        yield from ratio_tables.naive_bayes(found)
    for name, card in found.cards.items():
        if card.terms and name not in found.regressions:
            yield from points_chart.chart(found, name)


def _gaps(found: ModelDescription, most: int | None) -> Grid:
    """Return each feature's gaps by class. Of many classes, the one that differs most is shown."""
    sizes, is_wide = found.run.class_sizes, len(found.classes) > points_chart.MOST_CLASSES
    rows: list[list[Cell]] = []
    for test in found.gaps[:most]:
        shares: list[Cell] = [*map(count_cell, test.counts.tolist(), sizes)]
        if is_wide:
            shares = [
                found.classes[test.of_class],
                *map(share_cell, (test.share, test.share_of_rest)),
            ]
        p, verdict = number_cell(test.p, ".3f"), "yes" if test.predicts else "no sign"
        if test.p is not None and test.p < _SMALLEST_P:
            p = p._replace(text=f"< {_SMALLEST_P}")
        rows.append([test.name, number_cell(int(test.counts.sum()), "d"), *shares, p])
        rows[-1] += [UNDEFINED if test.p is None else verdict, test.treated]
    by_class = [f"in {label}" for label in found.classes]
    if is_wide:
        by_class = ["class that differs most", "in it", "in the rest"]
    header = ["feature", "gaps", *by_class, "p", "predict the class", "taken as"]
    return Grid(header, rows, (0, 2 if is_wide else 0, len(header) - 2, len(header) - 1))
