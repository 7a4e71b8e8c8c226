"""The result of ``cv``, ``test`` and ``predict``, as users hold it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from pyncc2._api.reporting import Reporting
from pyncc2._arrays import Floats, Ints
from pyncc2._evaluation.tally import Estimate
from pyncc2._jobs.classified import Block, Predictions
from pyncc2._jobs.results import Outcome
from pyncc2._reports import json_output, summary
from pyncc2._reports.layout import Grid


@dataclass(frozen=True, eq=False)
class Result(Reporting):
    """The outcome of a cross-validation, a test or a prediction.

    The mappings are keyed by classifier: ``"nbc"``, ``"ncc2"`` and any others asked for. A
    cross-validation has ``predictions`` only if asked, and a prediction has only those.
    ``confusion`` has the true classes in its rows, and is the mean over runs.
    """

    classes: tuple[str, ...]
    indicators: Mapping[str, Mapping[str, Estimate]]
    class_accuracy: Mapping[str, tuple[Estimate, ...]]
    confusion: Mapping[str, Floats]
    predictions: Mapping[str, Predictions]
    notices: tuple[str, ...]
    _outcome: Outcome = field(repr=False)
    _held_out: Ints | None = field(default=None, repr=False)

    @property
    def findings(self) -> tuple[str, ...]:
        """What the summary warns of, such as doing no better than the baseline."""
        return self._outcome.findings

    @property
    def held_out(self) -> Ints | None:
        """For each out-of-fold prediction, its row, its run and its fold, counted from 1."""
        return self._held_out

    @classmethod
    def _of(cls, outcome: Outcome) -> "Result":
        figures = outcome.figures.items()
        rows = outcome.classified and Block.joined(list(outcome.classified.blocks))
        return cls(
            classes=outcome.classes,
            indicators={name: own.indicators for name, own in figures},
            class_accuracy={
                name: own.class_accuracy for name, own in figures if own.class_accuracy
            },
            confusion={name: own.confusion for name, own in figures},
            predictions=rows.predictions if rows else {},
            notices=outcome.notices,
            _outcome=outcome,
            _held_out=rows.places if rows and outcome.run.is_cross_validation else None,
        )

    def _json(self) -> str:
        return "".join(json_output.parts(self._outcome))

    def _page(self) -> str:
        from pyncc2._reports.html.result_page import report

        return report(self._outcome)

    def _grids(self) -> list[Grid]:
        return summary.grids(self._outcome)
