"""What every result can give, and the result of ``cv``, ``test`` and ``predict``."""

import abc
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from html import escape

from pyncc2._arrays import Floats, Ints
from pyncc2._reports.blocks import Cell, Grid, Report
from pyncc2._reports.html import page_of, require_libraries
from pyncc2._reports.plain_text import on_the_console
from pyncc2._reports.run_report import report_of
from pyncc2._validation.answer_table import AnswerTable, Predictions, predictions_of
from pyncc2._validation.result import FeatureUse, GroupFigures, RunResult, Unlabelled
from pyncc2._validation.statistics.estimates import Estimate
from pyncc2._words import visible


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
        return "".join(self._report().json())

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
        return page_of(self._report())

    def _repr_html_(self) -> str:
        notes = "".join(f"<p>note: {escape(visible(notice))}</p>" for notice in self.notices)
        return "".join(map(_table, self._grids())) + notes

    @abc.abstractmethod
    def _report(self) -> Report: ...

    def _grids(self) -> list[Grid]:
        """Return the tables that a notebook shows: by default, the console's tables of results."""
        grids = (b for b in on_the_console(self._report().blocks()) if isinstance(b, Grid))
        return [grid for grid in grids if grid.header and grid.rows]


@dataclass(frozen=True, eq=False)
class Result(Reporting):
    """The result of a cross-validation, a test or a prediction.

    The mappings are keyed by classifier: ``"nbc"``, ``"ncc2"`` and any others asked for. A
    cross-validation has ``predictions`` only if asked, and a prediction has only those.
    ``confusion`` has the true classes in its rows, and is the mean over runs. ``indicators`` has
    each existing score too, as ``"score:NAME"``. ``held_out`` gives each out-of-fold prediction's
    row, run and fold, counted from 1.
    """

    classes: tuple[str, ...]
    indicators: Mapping[str, Mapping[str, Estimate]]
    class_accuracy: Mapping[str, tuple[Estimate, ...]]
    confusion: Mapping[str, Floats]
    predictions: Mapping[str, Predictions]
    notices: tuple[str, ...]
    _result: RunResult = field(repr=False)
    held_out: Ints | None = field(default=None, repr=False)

    @property
    def leader(self) -> str:
        """The classifier that the reports are about."""
        return self._result.leader.name

    @property
    def findings(self) -> tuple[str, ...]:
        """What the reports warn of, such as doing no better than the baseline."""
        return self._result.findings + self._result.rivals_findings

    @property
    def reliance(self) -> FeatureUse | None:
        """The features that the leader used, if it can tell."""
        return self._result.reliance

    @property
    def unlabelled(self) -> Unlabelled | None:
        """The rows that could not be scored for having no class, if there are any."""
        return self._result.unlabelled

    @property
    def failures(self) -> Mapping[str, str]:
        """The message of each of your own classifiers that failed. Nothing else has them."""
        return self._result.failures

    @property
    def differences(self) -> Mapping[str, Mapping[str, Estimate]]:
        """By rival or score and then by figure, the leader's figure less the rival's."""
        return self._result.differences

    @property
    def subgroups(self) -> Mapping[str, Mapping[str, GroupFigures]]:
        """By column and then by value, the figures of each subgroup."""
        by_column = self._result.subgroups.items()
        return {column: {part.name: part for part in parts} for column, parts in by_column}

    @classmethod
    def _of(cls, result: RunResult) -> "Result":
        figures = result.figures.items()
        predictions, held_out = {}, None
        if tables := list(map(result.with_bounds, result.tables)):
            table = AnswerTable.joined(tables)
            for c in result.learners:
                predictions[c.name] = predictions_of(c, table.answers[c.name], result.classes)
            held_out = table.places if result.run.is_cross_validation else None
        return cls(
            classes=result.classes,
            indicators={
                **{name: found.indicators for name, found in figures},
                **{score.name: score.indicators for score in result.scores},
            },
            class_accuracy={
                name: found.class_accuracy for name, found in figures if found.class_accuracy
            },
            confusion={name: found.confusion for name, found in figures},
            predictions=predictions,
            notices=result.notices,
            _result=result,
            held_out=held_out,
        )

    def _report(self) -> Report:
        return report_of(self._result)


def _table(grid: Grid) -> str:
    """Return a table as a notebook shows it, which needs no extra."""

    def line(cells: Iterable[Cell], tag: str) -> str:
        return "".join(f"<{tag}>{escape(visible(str(cell)))}</{tag}>" for cell in cells)

    rows = "".join(f"<tr>{line(row, 'td')}</tr>" for row in grid.rows)
    return f"<table><thead><tr>{line(grid.header, 'th')}</tr></thead>{rows}</table>"
