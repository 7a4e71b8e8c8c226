"""The commands that cross-validate, as functions. They raise, and never print or write."""

from collections.abc import Iterator

from pyncc2._api.arguments import ByClass, Label, Names, Rows, as_table, settings_for
from pyncc2._api.docstrings import public
from pyncc2._api.handles import File
from pyncc2._api.results import Comparison, Result, Sensitivity
from pyncc2._errors import OptionError
from pyncc2._jobs import comparison, cross_validation, sensitivity
from pyncc2._options.settings import DEFAULT_SEED


@public
def cross_validate(
    table: Rows,
    *,
    runs: int = 10,
    folds: int = 10,
    predictions: bool = False,
    classifiers: Names = (),
    coverage: float | None = None,
    pooled: bool = False,
    s: float | None = None,
    epsilon: float | None = None,
    caution: str | None = None,
    select_features: bool = False,
    gap_as_value: Names = (),
    positive: Label | None = None,
    threshold: float | None = None,
    cost: ByClass | None = None,
    prevalence: ByClass | None = None,
    non_mar_training: Names | bool | None = None,
    non_mar_testing: Names | bool | None = None,
    non_mar_file: File | None = None,
    seed: int = DEFAULT_SEED,
    jobs: int | None = None,
) -> Result:
    """Run seeded, stratified cross-validation, as ``pyncc2 cv`` does.

    Parameters
    ----------
    table : Table, path or frame
        Rows with a class. ``read_table`` takes the options for reading.
    {options}

    Returns
    -------
    Result
        Each classifier's indicators, as means over the folds.

    Examples
    --------
    >>> import pyncc2
    >>> result = pyncc2.cross_validate("labor/labor.arff", non_mar_training=["pension"])
    >>> round(result.indicators["nbc"]["accuracy"].mean, 3)
    0.879
    """
    table = as_table(table)
    settings = settings_for(table, locals())
    return Result._of(cross_validation.cross_validate(table._table, settings))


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
        settings = comparison.with_rivals(settings_for(own, given))
        comparisons.append(comparison.compare(own._table, settings))
    if not comparisons:
        raise OptionError("table is an empty list. Give at least one table.")
    return Comparison(comparison.contest_of(comparisons))


@public
def mar_sensitivity(
    table: Rows,
    *,
    runs: int = 10,
    folds: int = 10,
    s: float | None = None,
    epsilon: float | None = None,
    caution: str | None = None,
    select_features: bool = False,
    gap_as_value: Names = (),
    positive: Label | None = None,
    threshold: float | None = None,
    cost: ByClass | None = None,
    prevalence: ByClass | None = None,
    non_mar_training: Names | bool | None = None,
    non_mar_testing: Names | bool | None = None,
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
        The conclusions lost when each feature in turn is non-MAR.

    Examples
    --------
    >>> import pyncc2
    >>> found = pyncc2.mar_sensitivity("labor/labor.arff", runs=1)
    >>> found.lost["pension"] > 10
    True
    """
    table = as_table(table)
    return Sensitivity(sensitivity.mar_sensitivity(table._table, settings_for(table, locals())))
