"""``describe``, ``explain`` and ``calculator`` as functions, and their results."""

from collections.abc import Iterable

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
    unwrapped_training,
)
from pyncc2._api.results import Reporting
from pyncc2._commands.calculator.form import Form, form_of
from pyncc2._commands.calculator.page import as_json, calculator_page
from pyncc2._commands.describe.description import ModelDescription, describe_model
from pyncc2._commands.describe.ratios import LikelihoodRatios
from pyncc2._commands.describe.report import overview, report_of
from pyncc2._commands.describe.shown import as_shown
from pyncc2._commands.explain import explainer, report
from pyncc2._commands.explain.explainer import Explained
from pyncc2._commands.explain.explanation import Explanation
from pyncc2._commands.explain.shown import shown_explanation
from pyncc2._learning.new_rows import learn
from pyncc2._options.option import TEXTS
from pyncc2._options.settings import DEFAULT_RESAMPLES, DEFAULT_SEED
from pyncc2._reports import json_output
from pyncc2._reports.blocks import Grid, Report
from pyncc2._reports.display import Display
from pyncc2._reports.formatting import braces

_FEATURES_IN_A_NOTEBOOK = 30
_ROWS_IN_A_NOTEBOOK = 10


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
        return [overview(as_shown(self._found), _FEATURES_IN_A_NOTEBOOK)]


@public
def describe(
    training: RowSource | Model,
    *,
    title: str | None = None,
    about: str | None = None,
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
    source, settings = Arguments(locals()).table_or_model(unwrapped_training(training))
    return Description(describe_model(source, settings))


class Explanations(list[Explanation], Reporting):
    """A list with one ``Explanation`` for each row, and the run's ``notices``."""

    def __init__(self, _explained: Explained, /) -> None:
        super().__init__(_explained.explanations)
        self._explained, self.notices = _explained, _explained.notices

    def _report(self) -> Report:
        return report.report_of(self._explained)

    def _grids(self) -> list[Grid]:
        display = Display(self._explained.run.schema)
        shown = [shown_explanation(row, display) for row in self[:_ROWS_IN_A_NOTEBOOK]]
        leader, rows = self._explained.run.settings.leader, []
        for row in shown:
            account = row.accounts.get(leader)
            answer = (account.label or braces(account.plausible)) if account else braces(row.ncc2)
            rows.append([row.id or str(row.row), answer, " ".join((account or row).sentences)])
        return [Grid(["row", "answer", "why"], rows, (1, 2))]


@public
def explain(
    training: RowSource | Model,
    new: RowSource,
    *,
    rows: int | Iterable[int] | None = None,
    ids: Iterable[str | int] | None = None,
    classifiers: NameList = (),
    resamples: int = DEFAULT_RESAMPLES,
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
    keep: NameList = (),
    same_unit: NameList = (),
    as_is: bool = False,
    seed: int = DEFAULT_SEED,
    jobs: int | None = None,
) -> Explanations:
    """Say why each row gets its answer, as ``pyncc2 explain`` does.

    Parameters
    ----------
    training : Table, Model, path or frame
        The training rows, or a model. Options override those that a model stores.
    new : Table, path or frame
        The class column may be absent, and is ignored.
    rows : numbers, optional
        Explain only these rows, counted from 1.
    ids : identifiers, optional
        Explain only the rows that have these in the column that ``read_table`` got as ``id``.
    {options}

    Returns
    -------
    Explanations
        A list of ``Explanation``, which also has the run's ``notices``.

    Examples
    --------
    >>> import pyncc2
    >>> pyncc2.explain("train.arff", "noclass.arff", rows=[5])[0].ncc2
    ('bad', 'good')
    """
    arguments = Arguments(locals())
    trained = learn(*arguments.training(unwrapped_training(training), for_figures=False))
    table = arguments.new_rows(trained, unwrapped(new), with_class=False)
    wanted = None if rows is None else list(rows) if isinstance(rows, Iterable) else [rows]
    texts = None if ids is None else TEXTS.clean(ids)
    return Explanations(explainer.explain(trained, table, rows=wanted, ids=texts))


class Calculator:
    """A model's calculator.

    ``classifier`` is the name of the one on the page, ``fields`` names the features that it asks
    for, and ``notices`` has what the command would say.
    """

    def __init__(self, _form: Form, /) -> None:
        self._form, self.notices, self.classifier = _form, _form.notices, _form.learner.name
        self.fields = tuple(field.name for field in _form.fields)

    def to_html(self) -> str:
        """Return the page that the command writes. Save it as UTF-8.

        Returns
        -------
        str

        Examples
        --------
        >>> import pyncc2
        >>> "Which measurement" in pyncc2.calculator("train.arff").to_html()
        True
        """
        return calculator_page(self._form)

    def to_json(self) -> str:
        """Return the text that the command prints with ``--json``, less the name of the page.

        Returns
        -------
        str

        Examples
        --------
        >>> import json, pyncc2
        >>> json.loads(pyncc2.calculator("train.arff").to_json())["threshold"]
        0.5
        """
        return json_output.text(as_json(self._form))


@public
def calculator(
    training: RowSource | Model,
    *,
    title: str | None = None,
    about: str | None = None,
    folds: int = 10,
    no_validation: bool = False,
    classifiers: NameList = (),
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
) -> Calculator:
    """Put one classifier on a page with a form, as ``pyncc2 calculator`` does.

    ``classifiers`` may name one of ``"nbc"``, ``"evidence"`` and ``"logistic"``. The default is the
    evidence classifier for a table, and its leader for a model.

    Parameters
    ----------
    training : Table, Model, path or frame
        The training rows, or a model. Options override those that a model stores.
    {options}

    Returns
    -------
    Calculator
        Its ``to_html`` gives the page.

    Examples
    --------
    >>> import pyncc2
    >>> pyncc2.calculator("labor/labor.arff", positive="bad", threshold=0.25).classifier
    'evidence'
    """
    return Calculator(form_of(*Arguments(locals()).table_or_model(unwrapped_training(training))))


def _ratios(feature: LikelihoodRatios) -> dict[str, tuple[float, float, float]]:
    figures = zip(feature.ratio.tolist(), feature.low.tolist(), feature.high.tolist(), strict=True)
    return dict(zip(feature.values, figures, strict=True))
