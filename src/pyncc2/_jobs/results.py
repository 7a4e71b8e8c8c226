"""The result objects from which every report is drawn."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from pyncc2._arrays import Bools, Floats
from pyncc2._evaluation.indicators import Estimate, Tally
from pyncc2._induction.counts import Rows
from pyncc2._induction.credal import CredalModel
from pyncc2._jobs.settings import Settings
from pyncc2._table.table import Schema, Table

if TYPE_CHECKING:
    from pyncc2._jobs.model import Fitted


class Run(NamedTuple):
    """What was run on what. Reports open with it."""

    command: str
    schema: Schema
    settings: Settings
    rows: int
    """The training rows that have a class."""
    gaps: tuple[int, ...]
    """Each feature's missing values in those rows."""
    tally: Tally
    testing: Table | None = None
    fitted: "Fitted | None" = None
    asked: tuple[CredalModel, Rows] | None = None
    """The model and the testing rows, for reports that work out more about them."""
    stored: bool = False
    """Whether the model came from a file."""

    @property
    def repeats(self) -> int:
        """How often each row was classified."""
        return self.settings.runs if self.testing is None else 1

    @property
    def experiments(self) -> int:
        """How many models were learnt."""
        return self.settings.runs * self.settings.folds if self.fitted is None else 1


@dataclass(frozen=True, eq=False)
class Predictions:
    """One classifier's answers, in file order.

    ``labels`` has one class for each row. ``scores`` and ``sets`` are rows by classes. For
    ``"nbc"`` and ``"ncc2"`` the scores are NBC's posteriors, and NCC2's label is the member of
    its set that NBC ranks highest. ``ambiguity`` is the second-best score over the best.
    """

    labels: tuple[str, ...]
    scores: Floats
    sets: Bools
    ambiguity: Floats


@dataclass(frozen=True, eq=False)
class Result:
    """The outcome of a cross-validation, a test or a prediction.

    The mappings are keyed by classifier: ``"nbc"``, ``"ncc2"`` and any others asked for. A
    cross-validation has no ``predictions``, and a prediction has only those. ``confusion`` has
    the true classes in its rows, and is the mean over runs.
    """

    classes: tuple[str, ...]
    indicators: Mapping[str, Mapping[str, Estimate]]
    class_accuracy: Mapping[str, tuple[Estimate, ...]]
    confusion: Mapping[str, Floats]
    predictions: Mapping[str, Predictions]
    notices: tuple[str, ...]
    _run: Run = field(repr=False)


def result_of(run: Run, predictions: Mapping[str, Predictions], notices: list[str]) -> Result:
    """Summarise a run's tally."""
    tally = run.tally
    indicators = tally.estimates()
    labelling = [name for name, own in indicators.items() if "accuracy" in own]
    return Result(
        run.schema.classes,
        indicators,
        {name: tally.ratio(name, "class_accuracy").by_class() for name in labelling},
        {name: tally.sums[name, "confusion"] / run.repeats for name in indicators},
        predictions,
        tuple(notices),
        run,
    )
