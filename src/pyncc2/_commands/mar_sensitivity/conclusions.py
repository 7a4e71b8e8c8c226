"""A sensitivity analysis in sentences. None says that a feature is safe unless it was tested."""

import math
from collections.abc import Collection, Iterator, Mapping

from pyncc2 import _citations as citations
from pyncc2._commands.mar_sensitivity.analysis import SensitivityResult
from pyncc2._commands.mar_sensitivity.predictors import FALSE_ALARMS, Predictor
from pyncc2._learning.classifiers.registry import JNCC2, NBC, NCC2, learners_of
from pyncc2._reports import methods, run_facts
from pyncc2._version import __version__
from pyncc2._words import joined, listing, plural, show

_MOST_NAMED = 5
_HOLD, _STAY = "hold", "stay the same"


def whose(classifier: str) -> str:
    """Name a classifier as the owner of its answers."""
    return f"{classifier.upper()}'s" if classifier in JNCC2 else f"the {classifier} classifier's"


def verb(result: SensitivityResult, classifier: str) -> str:
    """Say what its answers do. They "hold" only by a bound that weighs every feature with gaps."""
    if classifier not in JNCC2:
        return f"are estimated to {_STAY}"
    return _STAY if result.run.without_a_choice else _HOLD


def findings(result: SensitivityResult) -> Iterator[str]:
    """Say what was found, of the leading classifier."""
    if result.features:
        yield from _holding(result)
        yield from _limits(result)
    elif not any(result.run.gaps):
        if result.unlabelled:
            yield "No feature has a missing value in a row with a class."
        else:
            yield "No feature has a missing value, so no conclusion rests on MAR."
    if names := result.run.settings.gap_as_value:
        yield f"Not tested, since a gap there is taken as a value: {listing(names, _MOST_NAMED)}."
    if result.unlabelled:
        yield _unlabelled(result)
    if result.predictors:
        yield _yardstick(result)


def _holding(result: SensitivityResult) -> Iterator[str]:
    name, holdings = next(iter(result.classifiers.items()))
    gamma, (hold, right) = result.gammas[result.focus], holdings.together
    if (share := hold[result.focus]) is None:
        return
    hold_or_stay = verb(result, name)
    stay = _STAY if hold_or_stay == _HOLD else hold_or_stay  # where only some gaps are in doubt
    if gamma == 1:
        sentence = f"At gamma 1, which is MAR, {share:.1%} of {whose(name)} answers are one class."
    else:
        sentence = (
            f"If some values of every feature may be {gamma:.15g} times as likely to go unrecorded "
            f"as others (gamma {gamma:.15g}), {share:.1%} of {whose(name)} answers {hold_or_stay}."
        )
        if share:
            sentence += (
                f" Of those {right[result.focus]:.1%} are right, against {right[0]:.1%} under MAR."
            )
    yield f"{sentence} With no limit, {hold[-1]:.1%} {hold_or_stay}."
    if holdings.declared and (share := holdings.declared.hold[result.focus]) is not None:
        yield f"With only the declared gaps in doubt, {share:.1%} {stay} at gamma {gamma:g}."
    feature, (alone, _) = next(iter(holdings.features.items()))
    if len(holdings.features) > 1 and alone[-1] != alone[0]:
        yield (
            f"The most rests on {feature}: with only its gaps in doubt, {alone[result.focus]:.1%} "
            f"{stay} at gamma {gamma:g}, and {alone[-1]:.1%} with no limit."
        )


def _limits(result: SensitivityResult) -> Iterator[str]:
    run = result.doubting_all
    yield from run_facts.gap_limits_of_ranges(run, list(result.classifiers))
    if run.without_a_choice:
        yield (
            "That does not show those gaps to be harmless. Where the gap itself may be telling, as "
            "if only 'yes' is noted, try --gap-as-value."
        )


def _unlabelled(result: SensitivityResult) -> str:
    run, found = result.run, result.unlabelled
    assert found is not None
    name = next(iter(result.classifiers))
    label = run.positive or run.schema.classes[0]
    ranges = {f"the share of {show(label)}": found.class_shares[run.schema.classes.index(label)]}
    if name in found.accuracy:
        ranges[f"{whose(name)} accuracy"] = found.accuracy[name]
    spans = [
        f"{what} could be from {low:.1%} to {high:.1%}" for what, (low, high) in ranges.items()
    ]
    return (
        f"No class is known for {found.rows:,} of the {found.total:,} rows. Every figure here "
        "leaves them out as if at random, and gamma does not test that. Over all the rows, "
        f"{joined(spans)}."
    )


def strongest_first(predictors: Mapping[str, Predictor | None]) -> list[tuple[str, Predictor]]:
    """Return the predictors that were found, ranked by their lower limits."""
    found = [(name, best) for name, best in predictors.items() if best]
    return sorted(found, key=lambda item: -item[1].at_least)


def _yardstick(result: SensitivityResult) -> str:
    if not (found := strongest_first(result.predictors)):
        return (
            "No observed feature predicts any gaps beyond chance. That does not show them to be "
            "random: a modest link can be missed, and they may depend on the missing values."
        )
    rank = {name: i for i, name in enumerate(next(iter(result.classifiers.values())).features)}
    found.sort(key=lambda item: rank.get(item[0], -1))
    cases = [
        f"those of {name} by {best.feature}, at an odds ratio of {best.odds_ratio:,.1f} "
        f"(at least {best.at_least:,.1f})"
        for name, best in found[:2]
    ]
    more = (
        f" {plural(len(found) - 2, 'more feature')} with gaps had a predictor." if found[2:] else ""
    )
    return f"To compare gamma with, observed features predict gaps: {'; '.join(cases)}.{more}"


def methods_paragraph(result: SensitivityResult, shown: Collection[str]) -> Iterator[str]:
    """Describe the analysis for a paper, given the classifiers that the report shows."""
    run = result.run
    data, *design = methods.cross_validation_design(run, shown)
    yield data
    if result.unlabelled:
        yield (
            f"We excluded {plural(result.unlabelled.rows, 'row')} with no known class, which "
            "assumes that being without one is unrelated to the class; that was not varied."
        )
    words = {learner.name: learner.method for learner in learners_of(run.settings)}
    words[NBC] = "naive Bayes (NBC)"
    words[NCC2] = f"the naive credal classifier 2 (NCC2; {citations.NCC2.cited})"
    yield f"With pyncc2 {__version__} we ran {'; '.join(words[name] for name in shown)}."
    yield from design
    if not result.features:
        return
    finite = [gamma for gamma in result.gammas if gamma < math.inf]
    yield (
        f"We assessed how far {joined(list(map(whose, result.classifiers)))} answers rest on "
        f"the {plural(sum(line.gaps for line in result.features), 'missing value')}, in "
        f"{plural(len(result.features), 'feature')}, being missing at random. Within a class, the "
        "odds of going unrecorded were allowed to differ between a feature's values by a factor "
        f"of at most gamma, from 1 (missing at random) to {finite[-1]:g} and without limit, both "
        "in the training rows and in the rows to classify, where they could instead differ by "
        "class as far as the training rows suggested. We did this for each feature alone and "
        "for all together, with numbers in fixed bands, and with the gaps of different features "
        "taken as unrelated within a class. An answer stayed the same if no other class was as "
        "good anywhere in the resulting range of probabilities. We report the share of the "
        "held-out answers that stayed, and the share of those that were right, over all rows and "
        "runs; these leave out sampling error."
    )
    yield from run_facts.gap_limits_of_ranges(result.doubting_all, list(result.classifiers))
    yield (
        "As a benchmark for gamma, we sought for each feature the greatest odds ratio of being "
        "missing between two levels, or thirds, of another feature, and report it where a "
        f"likelihood-ratio test passed a Bonferroni level of {FALSE_ALARMS:g}."
    )
