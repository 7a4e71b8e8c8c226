"""``mar_sensitivity`` as a function, and its result."""

from pyncc2._api.docstrings import public
from pyncc2._api.inputs import Arguments, ByClass, File, Label, NameList, RowSource, unwrapped
from pyncc2._api.results import Reporting
from pyncc2._commands.mar_sensitivity import analysis, report
from pyncc2._options.settings import DEFAULT_SEED
from pyncc2._reports.blocks import Grid, Report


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
    return Sensitivity(analysis.mar_sensitivity(*Arguments(locals()).table(unwrapped(table))))
