"""``compare`` as a function, and its result."""

from collections.abc import Iterator

from pyncc2._api.arguments import ByClass, Label, Names, Rows, as_table, settings_for
from pyncc2._api.docstrings import public
from pyncc2._api.handles import File
from pyncc2._api.reporting import Reporting
from pyncc2._errors import OptionError
from pyncc2._jobs import comparison as job
from pyncc2._jobs.comparison import Contest
from pyncc2._options.settings import DEFAULT_SEED
from pyncc2._reports import comparison, json_output
from pyncc2._reports.layout import Grid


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


@public
def compare(
    table: Rows | list[Rows],
    *,
    runs: int = 10,
    folds: int = 10,
    classifiers: Names = (),
    coverage: float | None = None,
    pooled: bool = False,
    rank_by: str = "accuracy",
    rope: float = 1.0,
    s: float | None = None,
    epsilon: float | None = None,
    caution: str | None = None,
    select_features: bool = False,
    gap_as_value: Names = (),
    gamma: float | None = None,
    positive: Label | None = None,
    threshold: float | None = None,
    cost: ByClass | None = None,
    prevalence: ByClass | None = None,
    non_mar_training: Names | bool | None = None,
    non_mar_testing: Names | bool | None = None,
    non_mar_file: File | None = None,
    seed: int = DEFAULT_SEED,
    jobs: int | None = None,
) -> Comparison:
    """Rank classifiers on the same folds, as ``pyncc2 compare`` does.

    Parameters
    ----------
    table : Table, path or frame, or a list of them
        Rows with a class. ``read_table`` takes the options for reading.
    {options}

    Returns
    -------
    Comparison
        NBC, NCC2 and those named, or else the numerical classifiers.

    Examples
    --------
    >>> import pyncc2
    >>> sorted(pyncc2.compare("labor/labor.arff", classifiers=["gaussian"], runs=1).ranks)
    ['gaussian', 'nbc', 'ncc2']
    """
    # An iterator would serve the first table only.
    given = {k: list(v) if isinstance(v, Iterator) else v for k, v in dict(locals()).items()}
    comparisons = []
    for own in map(as_table, table if isinstance(table, list | tuple) else [table]):
        settings = job.with_rivals(settings_for(own, given))
        comparisons.append(job.compare(own._table, settings))
    if not comparisons:
        raise OptionError("table is an empty list. Give at least one table.")
    return Comparison(job.contest_of(comparisons))
