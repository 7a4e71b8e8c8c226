"""``explain`` as a function, and its result."""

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
)
from pyncc2._api.results import Reporting
from pyncc2._commands.explain import explainer, report
from pyncc2._commands.explain.explainer import Explained
from pyncc2._commands.explain.explanation import Explanation
from pyncc2._learning.new_rows import learn
from pyncc2._options.option import TEXTS
from pyncc2._options.settings import DEFAULT_RESAMPLES, DEFAULT_SEED
from pyncc2._reports.blocks import Grid, Report
from pyncc2._reports.formatting import braces

_ROWS_IN_A_NOTEBOOK = 10


class Explanations(list[Explanation], Reporting):
    """A list with one ``Explanation`` for each row, and the run's ``notices``."""

    def __init__(self, _explained: Explained, /) -> None:
        super().__init__(_explained.explanations)
        self._explained, self.notices = _explained, _explained.notices

    def _report(self) -> Report:
        return report.report_of(self._explained)

    def _grids(self) -> list[Grid]:
        shown = self[:_ROWS_IN_A_NOTEBOOK]
        leader, rows = self._explained.run.settings.leader, []
        for row in shown:
            account = row.accounts.get(leader)
            answer = (
                braces(row.ncc2) if account is None else account.label or braces(account.plausible)
            )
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
    learnt = learn(*arguments.training(unwrapped(training), for_figures=False))
    table = arguments.new_rows(learnt, unwrapped(new), with_class=False)
    wanted = None if rows is None else list(rows) if isinstance(rows, Iterable) else [rows]
    texts = None if ids is None else TEXTS.clean(ids)
    return Explanations(explainer.explain(learnt, table, rows=wanted, ids=texts))
