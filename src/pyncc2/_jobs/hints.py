"""A line on why a default run is vague, with the option that helps."""

from collections.abc import Iterable

from pyncc2._evaluation.indicators import Tally
from pyncc2._io.read import identifiers
from pyncc2._table.table import Schema, Table
from pyncc2._words import listing, show

_VAGUE_FROM = 0.05  # of all rows
_CAUSE_FROM = 0.25  # of the rows with several classes


def hints(tally: Tally, schema: Schema, training: Table | None) -> list[str]:
    """Say why many answers are sets, where an option would help."""
    sizes = tally.sums["ncc2", "sizes"]
    vague = int(sizes[2:].sum())
    restricted = tally.ratio("caution", "chosen").total[:, 1].any()
    if restricted or vague <= _VAGUE_FROM * sizes.sum():
        return []

    def culprits(names: Iterable[str], counts: list[int]) -> list[str]:
        ranked = sorted(zip(names, counts, strict=True), key=lambda item: -item[1])
        return [name for name, count in ranked if count >= _CAUSE_FROM * ranked[0][1]]

    found = []
    remedy = "--epsilon 0.05" if training is None else "--caution auto or --epsilon 0.05"
    *by_class, rows = tally.sums["vague", "empty_class"].tolist()
    if rows >= _CAUSE_FROM * vague:
        found.append(
            f"{rows / vague:.0%} of the imprecise answers hold a class with no training row "
            f"({listing(culprits(schema.classes, by_class), 3)}). {remedy} leaves such classes out."
        )
    *by_feature, rows = tally.sums["vague", "zero_count"].tolist()
    if rows >= _CAUSE_FROM * vague:
        features = culprits(schema.names, by_feature)
        share = f"In {rows / vague:.0%} of the imprecise answers"
        if training is not None and features[0] in identifiers(training):
            name = show(features[0])
            found.append(
                f"{share}, the identifier {name} rules no class out. Pass --ignore {name}."
            )
        else:
            found.append(
                f"{share}, the likeliest class has a zero count (in {listing(features, 3)}), so "
                f"it rules no class out. {remedy} softens that."
            )
    return found
