"""A description's findings, and how to read its tables."""

from collections.abc import Iterator

from pyncc2._io.nonmar import FILE_NAME
from pyncc2._jobs.describe.findings import DOUBLING, GAP, Description, Gaps, Scale
from pyncc2._jobs.describe.gaps import LEVEL
from pyncc2._words import listing, plural, show, typed

TITLE = "what the model has learnt"
IMPORTANCE = (
    "Importance is the share of the uncertainty about the class (its entropy) that a feature "
    "removes by itself, with each row (or group) left out of the counts in turn. Related features "
    "each get full credit, and one below 0 does harm."
)
GAPS = (
    "p is from Fisher's exact test of a class against the rest, multiplied by the number of tests "
    f"(Bonferroni). Gaps predict the class where it is below {LEVEL}. A feature that is not "
    "flagged may still be missing for a reason: no test can show that gaps are random."
)
EVIDENCE = (
    "Each feature has a curve, and a pair adds only what its two curves miss. A term with a gap "
    "adds nothing. Importance is the points by which a term moves a training row, on average. "
    "Each curve is fitted beside the others, so it can be flat or even reversed for a feature that "
    "tells much alone. None of this shows a cause."
)
MANY_CLASSES = "With so many classes, only --json has every class's counts and points."
_MOST_NAMED = 3


def findings(found: Description) -> list[str]:
    """Say what matters most, in a few sentences."""
    n_features = len(found.run.schema.features)
    sentences = [f"Naive Bayes uses {len(found.features):,} of {plural(n_features, 'feature')}."]
    if first := [own for own in found.features[:_MOST_NAMED] if own.importance > 0]:
        named = ", ".join(f"{show(own.name)} ({own.importance:.1%})" for own in first)
        sentences[0] += f" Highest in importance: {named}."
    else:
        sentences[0] += " None tells the classes apart by itself."
    if found.cut_by_group:
        sentences.append(
            f"Distrust the bins of {listing(found.cut_by_group, _MOST_NAMED)}: a group repeats one "
            "value in all its rows, and the cuts count each row, so may only tell groups apart."
        )
    if found.evidence and (curves := found.evidence.curves[:_MOST_NAMED]):
        sentences.append(
            f"The evidence classifier leans most on {listing(own.name for own in curves)}."
        )
    return [*sentences, *_gap_findings(found)]


def _gap_findings(found: Description) -> Iterator[str]:
    flagged = [own for own in found.gaps if own.predicts]
    if not flagged:
        return
    first = flagged[0]
    where = f"{show(first.name)} is missing" if flagged[1:] else "it is missing"
    yield (
        f"The gaps of {listing((own.name for own in flagged), _MOST_NAMED)} predict the class: "
        f"{where} in {first.share:.1%} of the rows of {show(found.classes[first.of_class])}, and "
        f"in {first.share_of_rest:.1%} of the others."
    )
    if ignored := [own for own in flagged if own.treated == "MAR"]:
        yield _advice(ignored[0])


def _advice(gaps: Gaps) -> str:
    return (
        f"The model takes the gaps of {show(gaps.name)} as random. If they will arise in the same "
        f"way in new rows, use them with --gap-as-value {typed(gaps.name)}. If they may not, "
        f"declare the feature non-MAR in {FILE_NAME}."
    )


def ratio_legend(found: Description) -> list[str]:
    """Say what the likelihood ratios and their intervals are."""
    if found.positive is None:
        meaning = (
            "A value's likelihood ratio is given for the class in which it is commonest: alone, it "
            "multiplies that class's odds against the rest by this much. Name one class for all "
            "with --positive."
        )
    else:
        positive = show(found.classes[found.positive])
        meaning = f"A value multiplies the odds of {positive} by its likelihood ratio."
        if len(found.classes) > 2:
            meaning += " That holds for one value alone: for several, add the points."
    lines = [f"{meaning} The ratio is naive Bayes's own, which adds 1 to each count."]
    if found.has_intervals:
        lines.append(
            "The 95% interval (Koopman's) is for the true ratio, from the counts as they are, so "
            "it may leave out the model's ratio for a rare value."
        )
    if found.run.groups:
        lines.append(
            f"Intervals and tests allow for the rows' {plural(found.run.groups, 'group')}."
        )
    return lines + cut_caveat(found)


def cut_caveat(found: Description) -> list[str]:
    """Say what was chosen on the rows that are described."""
    chosen = []
    if any(own.cuts is not None for own in found.features):
        chosen.append("cuts")
    if found.run.settings.select_features:
        chosen.append("features")
    if not chosen:
        return []
    return [
        f"The {' and the '.join(chosen)} were chosen on these same rows, which flatters their "
        "ratios, intervals and importance."
    ]


def points_legend(found: Description, scale: Scale) -> list[str]:
    """Say how points add up to a posterior and an answer."""
    settings = found.run.settings
    source = "the training rows"
    if settings.prevalence:
        source = "--prevalence" if scale is found.scale else "--prevalence and the training rows"
    gap = "A gap adds none."
    if settings.gap_as_value:
        gap = f"A gap adds none, unless it is listed as {GAP}."
    if scale.turn is None or found.positive is None:
        return [
            "For each class, add the points of a row's values to the class's start, which comes "
            f"from {source}. {gap} A class that is {DOUBLING} points ahead of another "
            "is twice as probable.",
            "The answer is the class with the highest total"
            + (", once the points of its cost are added." if settings.has_costs else "."),
        ]
    positive, (total, chance) = show(found.classes[found.positive]), scale.turn
    return [
        f"Add the points of a row's values. {gap} At a total of 0 the probability of "
        f"{positive} is {scale.base[found.positive]:.1%}, which comes from {source}, and every "
        f"{DOUBLING} points double its odds.",
        f"The answer is {positive} above a total of {total:z.1f}, where its probability passes "
        f"{100 * chance:.3g}%.",
    ]
