"""The commands that learn one model, as functions. They raise, and never print or write."""

from collections.abc import Iterable

from pyncc2._api.arguments import (
    ByClass,
    Label,
    Names,
    Rows,
    as_table,
    as_training,
    inner,
    new_blocks,
    new_rows,
    settings_for,
)
from pyncc2._api.docstrings import public
from pyncc2._api.handles import File, Model
from pyncc2._api.results import Explanations, Result
from pyncc2._jobs import holdout, model
from pyncc2._jobs.explain import explain as explaining
from pyncc2._options.checks import TEXTS
from pyncc2._options.settings import DEFAULT_RESAMPLES, DEFAULT_SEED


@public
def fit(
    table: Rows,
    *,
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
) -> Model:
    """Learn a model that can be saved and updated, as ``pyncc2 fit`` does.

    Parameters
    ----------
    table : Table, path or frame
        Rows with a class. ``read_table`` takes the options for reading.
    {options}

    Returns
    -------
    Model
        It stores the options.

    Examples
    --------
    >>> import pyncc2
    >>> pyncc2.fit("train.arff", s=2).s
    2.0
    """
    table = as_table(table)
    return Model(*model.fit(table._table, settings_for(table, locals()), to_keep=True))


@public
def test(
    training: Rows | Model,
    testing: Rows,
    *,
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
    """Validate on rows of known class, as ``pyncc2 test`` does.

    Parameters
    ----------
    training : Table, Model, path or frame
        The training rows, or a model. Options override those that a model stores.
    testing : Table, path or frame
        A path or a frame is read with the training data's types.
    {options}

    Returns
    -------
    Result
        The indicators, and each row's answers.

    Examples
    --------
    >>> import pyncc2
    >>> round(pyncc2.test("train.arff", "test.arff").indicators["ncc2"]["determinacy"].mean, 2)
    0.95
    """
    training = as_training(training)
    learnt = holdout.learn(inner(training), settings_for(training, locals()))
    rows = new_rows(learnt, testing, with_class=True)
    return Result._of(holdout.classify("test", learnt, [rows], []))


test.__test__ = False  # type: ignore[attr-defined]  # or pytest would collect it from users' files


@public
def predict(
    training: Rows | Model,
    new: Rows,
    *,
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
    """Classify rows of unknown class, as ``pyncc2 predict`` does.

    Parameters
    ----------
    training : Table, Model, path or frame
        The training rows, or a model. Options override those that a model stores.
    new : Table, path or frame
        The class column may be absent, and is ignored.
    {options}

    Returns
    -------
    Result
        Each row's answers.

    Examples
    --------
    >>> import pyncc2
    >>> pyncc2.predict("train.arff", "noclass.arff").predictions["ncc2"].sets[4].tolist()
    [True, True]
    """
    training = as_training(training)
    learnt = holdout.learn(inner(training), settings_for(training, locals()))
    return Result._of(holdout.classify("predict", learnt, new_blocks(learnt, new), []))


@public
def explain(
    training: Rows | Model,
    new: Rows,
    *,
    rows: Iterable[int] | None = None,
    ids: Iterable[str | int] | None = None,
    classifiers: Names = (),
    resamples: int = DEFAULT_RESAMPLES,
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
    training = as_training(training)
    learnt = holdout.learn(inner(training), settings_for(training, locals()))
    table = new_rows(learnt, new, with_class=False)
    wanted = None if rows is None else list(rows)
    texts = None if ids is None else TEXTS.clean(ids)
    return Explanations(explaining.explain(learnt, table, rows=wanted, ids=texts))
