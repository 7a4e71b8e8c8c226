"""Results as users hold them: the main figures on show, and the command's reports on request."""

import abc
from collections.abc import Mapping
from dataclasses import dataclass, field
from html import escape

from pyncc2._arrays import Floats, Ints
from pyncc2._evaluation.tally import Estimate
from pyncc2._jobs import sensitivity as sensitivity_job
from pyncc2._jobs.classified import Block, Predictions
from pyncc2._jobs.comparison import Contest
from pyncc2._jobs.explain.explain import Explained
from pyncc2._jobs.explain.findings import Explanation
from pyncc2._jobs.results import Outcome
from pyncc2._reports import comparison, explanation, json_output, sensitivity, summary
from pyncc2._reports.html import require_libraries
from pyncc2._reports.layout import Grid, braces
from pyncc2._words import visible

_ROWS_IN_A_NOTEBOOK = 10


class Reporting(abc.ABC):
    """A result that can give what its command would write."""

    notices: tuple[str, ...]

    def to_json(self) -> str:
        """Return the text that the command prints with ``--json``.

        Returns
        -------
        str

        Examples
        --------
        >>> import json, pyncc2
        >>> json.loads(pyncc2.test("train.arff", "test.arff").to_json())["classes"]
        ['bad', 'good']
        """
        return self._json()

    def to_html(self) -> str:
        """Return the page that the command writes with ``--html``. It needs the extra ``html``.

        Returns
        -------
        str

        Examples
        --------
        >>> import pyncc2
        >>> "Posterior bounds" in pyncc2.predict("train.arff", "noclass.arff").to_html()
        True
        """
        require_libraries()
        return self._page()

    def _repr_html_(self) -> str:
        notes = "".join(f"<p>note: {escape(visible(notice))}</p>" for notice in self.notices)
        return "".join(grid.html() for grid in self._grids()) + notes

    @abc.abstractmethod
    def _json(self) -> str: ...

    @abc.abstractmethod
    def _page(self) -> str: ...

    @abc.abstractmethod
    def _grids(self) -> list[Grid]: ...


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


class Explanations(list[Explanation], Reporting):
    """A list with one ``Explanation`` for each row, and the run's ``notices``."""

    def __init__(self, _explained: Explained, /) -> None:
        super().__init__(_explained.explanations)
        self._explained, self.notices = _explained, _explained.notices

    def _json(self) -> str:
        return json_output.text(explanation.as_json(self._explained))

    def _page(self) -> str:
        from pyncc2._reports.html import explanation_page

        return explanation_page.report(self._explained)

    def _grids(self) -> list[Grid]:
        shown = self[:_ROWS_IN_A_NOTEBOOK]
        rows = [
            [one.id or str(one.row), braces(one.ncc2), " ".join(one.sentences)] for one in shown
        ]
        return [Grid(["row", "NCC2", "why"], rows, (1, 2))]


class Comparison(Reporting):
    """Classifiers on shared folds.

    ``ranks`` maps each classifier to its mean rank, best first. ``indicators`` has an entry for
    each table, laid out as ``Result.indicators`` is.
    """

    def __init__(self, _contest: Contest, /) -> None:
        self._contest = _contest
        self.notices = tuple(notice for own in _contest.comparisons for notice in own.notices)
        self.ranks = {own.name: own.rank for own in _contest.overall}
        self.indicators = tuple(
            {standing.name: standing.figures.indicators for standing in own.standings}
            for own in _contest.comparisons
        )

    def _json(self) -> str:
        return json_output.text(comparison.as_json(self._contest))

    def _page(self) -> str:
        from pyncc2._reports.html.comparison_page import report

        return report(self._contest)

    def _grids(self) -> list[Grid]:
        first, *more = self._contest.comparisons
        return [comparison.overall_grid(self._contest) if more else comparison.grid(first)]


class Sensitivity(Reporting):
    """What rests on the gaps being random.

    ``lost`` maps each feature with gaps to the rows, in a mean run, that lose their single class
    when that feature alone is non-MAR. The greatest comes first. It is None for a feature that no
    training set used, of which the run can tell nothing.
    """

    def __init__(self, _found: sensitivity_job.Sensitivity, /) -> None:
        self._found, self.notices = _found, _found.notices
        self.lost = {scenario.name: scenario.lost for scenario in _found.features}

    def _json(self) -> str:
        return json_output.text(sensitivity.as_json(self._found))

    def _page(self) -> str:
        from pyncc2._reports.html import sensitivity_page

        return sensitivity_page.report(self._found)

    def _grids(self) -> list[Grid]:
        return [sensitivity.grid(self._found, spread=False)]
