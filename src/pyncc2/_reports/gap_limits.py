"""The limits of what a run says about gaps in doubt. Every report puts them beside its claims."""

from collections.abc import Iterator, Sequence

from pyncc2._jobs.run import Run
from pyncc2._learners.registry import JNCC2, NBC, learners_of
from pyncc2._words import joined, listing

_MOST_NAMED = 3  # features in one sentence; the rest are counted
_IN_A_STUDY = (
    "What NBC and NCC2 allow for the gaps is a bound only given the cuts, and NCC2's own test "
    "passes over the features that it drops. What other classifiers allow is an estimate."
)


def of_run(run: Run) -> Iterator[str]:
    """Give the limits of a run's ranges and sets, if it doubts any gap."""
    settings, learners = run.settings, learners_of(run.settings)
    doubts_gaps = settings.doubts_gaps and settings.gamma != 1
    if not (doubts_gaps or any(learner.has_own_doubts for learner in learners)):
        return
    if run.command == "compare":
        yield _IN_A_STUDY
    elif run.command != "mar-sensitivity":  # whose own findings give them, for every gamma
        ranged = [each.name for each in learners if each.has_own_posteriors and doubts_gaps]
        yield from of_ranges(run, ranged or [NBC])
        yield from of_ncc2(run)


def of_stored(run: Run) -> Iterator[str]:
    """Warn of a saved model's classifiers that may have learnt from gaps that they take as MAR."""
    if run.learnt_from_gaps and run.incomplete:
        yield (
            f"In this model, {joined(run.learnt_from_gaps)} came from pyncc2 2.0.0 or earlier, and "
            "may have learnt from which values were missing, even where those are taken as MAR. "
            "Fit it again."
        )


def of_ranges(run: Run, classifiers: Sequence[str]) -> Iterator[str]:
    """Say whether some classifiers' ranges are bounds, and which gaps they pass over."""
    if others := [name for name in classifiers if name not in JNCC2]:
        yield (
            f"For {joined(others)}, what the gaps may change is an estimate and no bound: it keeps "
            "the rest of the model still."
        )
    if len(others) < len(classifiers) and (numbers := run.doubted_numbers):
        yield (
            "For NBC and NCC2, what the gaps may change is bounded only given the cuts of "
            f"{listing(numbers, _MOST_NAMED)}, which the gaps may have moved."
        )
    if names := run.without_a_choice:
        yield (
            f"Nothing here allows for the gaps of {listing(names, _MOST_NAMED)}: there were no two "
            "values to learn from."
        )
    if names := run.undoubted:
        yield f"The training gaps of {listing(names, _MOST_NAMED)} are still taken as MAR."


def of_ncc2(run: Run) -> Iterator[str]:
    """Name the features with gaps in doubt that NCC2's own test passes over."""
    if names := run.left_out_by_ncc2:
        where = " of some or all training sets" if run.experiments > 1 else ""
        yield (
            f"NCC2 leaves {listing(names, _MOST_NAMED)} out{where}, so its single answers are not "
            "shown to be safe from those gaps. NBC's ranges do allow for them."
        )
