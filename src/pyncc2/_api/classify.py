"""``fit``, ``cv``, ``test`` and ``predict`` as functions. They raise, and never print or write."""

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
from pyncc2._api.results import Result
from pyncc2._learning.new_rows import learn
from pyncc2._options.settings import DEFAULT_SEED
from pyncc2._validation import cross_validation, holdout
from pyncc2._validation.own_validation import fit_and_validate


@public
def fit(
    table: RowSource,
    *,
    title: str | None = None,
    about: str | None = None,
    folds: int = 10,
    no_validation: bool = False,
    classifiers: NameList = (),
    coverage: float | None = None,
    pooled: bool = False,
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
        It stores the options, and a cross-validation of its leader.

    Examples
    --------
    >>> import pyncc2
    >>> pyncc2.fit("train.arff", s=2).s
    2.0
    """
    return Model(*fit_and_validate(*Arguments(locals()).table(unwrapped(table))))


@public
def cross_validate(
    table: RowSource,
    *,
    runs: int = 10,
    folds: int = 10,
    predictions: bool = False,
    by: NameList = (),
    score: NameList = (),
    classifiers: NameList = (),
    coverage: float | None = None,
    pooled: bool = False,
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
    rows, settings = Arguments(locals()).table(unwrapped(table))
    return Result._of(cross_validation.cross_validate(rows, settings))


@public
def test(
    training: RowSource | Model,
    testing: RowSource,
    *,
    where: NameList = (),
    by: NameList = (),
    score: NameList = (),
    overlap: str | None = None,
    keep: NameList = (),
    same_unit: NameList = (),
    as_is: bool = False,
    classifiers: NameList = (),
    coverage: float | None = None,
    pooled: bool = False,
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
    arguments = Arguments(locals())
    trained = learn(*arguments.training(unwrapped_training(training), for_figures=True))
    rows = arguments.new_rows(trained, unwrapped(testing), with_class=True)
    return Result._of(holdout.classify("test", trained, [rows], []))


@public
def predict(
    training: RowSource | Model,
    new: RowSource,
    *,
    keep: NameList = (),
    same_unit: NameList = (),
    as_is: bool = False,
    classifiers: NameList = (),
    coverage: float | None = None,
    pooled: bool = False,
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
    arguments = Arguments(locals())
    trained = learn(*arguments.training(unwrapped_training(training), for_figures=False))
    tables = arguments.new_blocks(trained, unwrapped(new))
    return Result._of(holdout.classify("predict", trained, tables, []))


test.__test__ = False  # type: ignore[attr-defined]  # or pytest would collect it from users' files
