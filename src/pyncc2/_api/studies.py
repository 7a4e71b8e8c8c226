"""``compare`` and ``mar_sensitivity`` as functions, and their results."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing

from pyncc2._api.docstrings import public
from pyncc2._api.inputs import Arguments, ByClass, File, Label, NameList, RowSource, unwrapped
from pyncc2._api.results import Reporting
from pyncc2._commands.compare import ranking
from pyncc2._commands.compare.ranking import ComparisonResult, comparison_of
from pyncc2._commands.compare.report import report_of
from pyncc2._commands.compare.trials import Trial, finished_data_sets
from pyncc2._commands.mar_sensitivity import analysis, report
from pyncc2._errors import DataError, OptionError
from pyncc2._options.settings import DEFAULT_SEED
from pyncc2._reports.blocks import Grid, Report

Blankings = Iterable[str] | Mapping[str, float | Iterable[float]]


class Comparison(Reporting):
    """Classifiers on shared folds.

    ``indicators`` has an entry for each table and condition, laid out as ``Result.indicators``
    is. ``ranks`` maps each classifier to its mean rank over those, best first. ``failures`` says
    what went wrong in your own classifiers.
    """

    def __init__(self, _comparison: ComparisonResult, /) -> None:
        self._comparison = _comparison
        self.notices = tuple(self._report().notices)
        self.failures = tuple(_comparison.failed_classifiers)
        ranks: dict[str, list[float]] = {}
        for standing in (s for across in _comparison.across for s in across.standings):
            ranks.setdefault(standing.name, []).append(standing.rank)
        means = ((name, sum(found) / len(found)) for name, found in ranks.items())
        self.ranks = dict(sorted(means, key=lambda pair: pair[1]))
        self.indicators = tuple(
            {standing.name: standing.figures.indicators for standing in trial.standings}
            for trial in _comparison.trials
        )

    def to_csv(self) -> str:
        """Return the command's CSV file: a line for each table, condition and classifier."""
        return ranking.as_csv(self._comparison)

    def _report(self) -> Report:
        return report_of(self._comparison)


@public
def compare(
    table: RowSource | list[RowSource],
    *,
    runs: int = 10,
    folds: int = 10,
    classifiers: NameList = (),
    coverage: float | None = None,
    pooled: bool = False,
    rank_by: str = "u65",
    rope: float = 1.0,
    train_size: int | Iterable[int | str] = (),
    blank_training: Blankings = (),
    blank_testing: Blankings = (),
    blank_gamma: float | None = None,
    s: float | None = None,
    epsilon: float | None = None,
    caution: str | None = None,
    select_features: bool = False,
    gap_as_value: NameList = (),
    gamma: float | None = None,
    positive: Label | None = None,
    threshold: float | None = None,
    cost: ByClass | None = None,
    prevalence: ByClass | None = None,
    non_mar_training: NameList | bool | None = None,
    non_mar_testing: NameList | bool | None = None,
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
        NBC, NCC2 and those named. With none named and no sizes or gaps, the numerical classifiers
        run too. An error or an interrupt has the finished tables' results as its ``comparison``.

    Examples
    --------
    >>> import pyncc2
    >>> sorted(pyncc2.compare("labor/labor.arff", classifiers=["gaussian"], runs=1).ranks)
    ['gaussian', 'nbc', 'ncc2']
    """
    # An iterator would serve the first table only.
    given = {k: list(v) if isinstance(v, Iterator) else v for k, v in dict(locals()).items()}
    tables = table if isinstance(table, list | tuple) else [table]
    if not tables:
        raise OptionError("table is an empty list. Give at least one table.")
    arguments, done = Arguments(given), dict[int, list[Trial]]()
    entries = (arguments.table(unwrapped(each)) for each in tables)
    finished = finished_data_sets(entries, len(tables), arguments.settings)
    try:
        with closing(finished):
            for place, found in finished:
                if isinstance(found, DataError):
                    raise found
                done[place] = found
    except BaseException as stop:
        vars(stop)["comparison"] = Comparison(comparison_of(done)) if done else None
        raise
    return Comparison(comparison_of(done))


class Sensitivity(Reporting):
    """What rests on the gaps being random.

    ``holding`` has, by classifier, the answers that stay at each of the ``gammas``. ``predictors``
    has, by feature with gaps, the observed feature that best predicts them, or None.

    ``lost`` maps each feature with gaps to the rows, in a mean run, that lose NCC2's single class
    when that feature alone is non-MAR. The greatest comes first. It is None for a feature that no
    training set used, of which the run can tell nothing.
    """

    def __init__(self, _found: analysis.SensitivityResult, /) -> None:
        self._found, self.notices = _found, _found.notices
        self.gammas, self.holding = _found.gammas, _found.classifiers
        self.predictors = _found.predictors
        self.lost = {scenario.name: scenario.lost for scenario in _found.features}

    def _report(self) -> Report:
        return report.report_of(self._found)

    def _grids(self) -> list[Grid]:
        return [report.gamma_grid(self._found, self._found.run.settings.leader, "hold")]


@public
def mar_sensitivity(
    table: RowSource,
    *,
    runs: int = 10,
    folds: int = 10,
    classifiers: NameList = (),
    s: float | None = None,
    epsilon: float | None = None,
    caution: str | None = None,
    select_features: bool = False,
    gap_as_value: NameList = (),
    gamma: float | None = None,
    positive: Label | None = None,
    threshold: float | None = None,
    cost: ByClass | None = None,
    prevalence: ByClass | None = None,
    non_mar_training: NameList | bool | None = None,
    non_mar_testing: NameList | bool | None = None,
    non_mar_file: File | None = None,
    seed: int = DEFAULT_SEED,
    jobs: int | None = None,
) -> Sensitivity:
    """Show which answers rest on gaps being random, as ``pyncc2 mar-sensitivity`` does.

    Parameters
    ----------
    table : Table, path or frame
        Rows with a class. ``read_table`` takes the options for reading.
    {options}

    Returns
    -------
    Sensitivity
        The answers that stay against gamma, for each feature and for all together.

    Examples
    --------
    >>> import pyncc2
    >>> found = pyncc2.mar_sensitivity("labor/labor.arff", runs=1)
    >>> found.lost["pension"] > 10
    True
    >>> found.gammas[3], 0.5 < found.holding["nbc"].together.hold[3] < 0.9
    (2.0, True)
    """
    arguments = Arguments(locals())
    arguments.studies_gaps = True
    return Sensitivity(analysis.mar_sensitivity(*arguments.table(unwrapped(table))))
