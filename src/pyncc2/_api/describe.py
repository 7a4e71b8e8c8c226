"""``describe`` as a function, and its result."""

from pyncc2._api.docstrings import public
from pyncc2._api.inputs import (
    Arguments,
    ByClass,
    File,
    Label,
    Model,
    NameList,
    RowSource,
    unwrapped,
)
from pyncc2._api.results import Reporting
from pyncc2._commands.describe.description import ModelDescription, describe_model
from pyncc2._commands.describe.ratios import LikelihoodRatios
from pyncc2._commands.describe.report import overview, report_of
from pyncc2._options.settings import DEFAULT_SEED
from pyncc2._reports.blocks import Grid, Report

_FEATURES_IN_A_NOTEBOOK = 30


class Description(Reporting):
    """What a model has learnt. ``to_json`` has all of it.

    ``importance`` maps each feature that NBC uses to its importance, the greatest first, and
    ``ratios`` maps it to each value's likelihood ratio with the two ends of its 95% interval.
    ``unused`` says why NBC doesn't use each other feature. ``predictive_gaps`` names the features
    whose gaps predict the class.
    """

    def __init__(self, _found: ModelDescription, /) -> None:
        self._found, self.notices = _found, _found.notices
        self.importance = {feature.name: feature.importance for feature in _found.features}
        self.ratios = {feature.name: _ratios(feature) for feature in _found.features}
        self.unused = dict(_found.unused)
        self.predictive_gaps = tuple(test.name for test in _found.gaps if test.predicts)

    def _report(self) -> Report:
        return report_of(self._found)

    def _grids(self) -> list[Grid]:
        return [overview(self._found, _FEATURES_IN_A_NOTEBOOK)]


def _ratios(feature: LikelihoodRatios) -> dict[str, tuple[float, float, float]]:
    figures = zip(feature.ratio.tolist(), feature.low.tolist(), feature.high.tolist(), strict=True)
    return dict(zip(feature.values, figures, strict=True))


@public
def describe(
    training: RowSource | Model,
    *,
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
) -> Description:
    """Show what a model has learnt, as ``pyncc2 describe`` does.

    Of the ``classifiers``, ``"nbc"``, ``"evidence"`` and ``"logistic"`` can be described.

    Parameters
    ----------
    training : Table, Model, path or frame
        The training rows, or a model. Options override those that a model stores.
    {options}

    Returns
    -------
    Description
        The features' ``importance`` and ``ratios``, those ``unused``, and ``predictive_gaps``.

    Examples
    --------
    >>> import pyncc2
    >>> found = pyncc2.describe("labor/labor.arff")
    >>> next(iter(found.importance))
    'wage-increase-first-year'
    """
    return Description(describe_model(*Arguments(locals()).table_or_model(unwrapped(training))))
