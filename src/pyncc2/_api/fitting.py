"""``fit`` as a function."""

from pyncc2._api.arguments import Arguments, ByClass, Label, NameList, RowSource, unwrapped
from pyncc2._api.docstrings import public
from pyncc2._api.handles import File, Model
from pyncc2._jobs import model
from pyncc2._options.settings import DEFAULT_SEED


@public
def fit(
    table: RowSource,
    *,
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
        It stores the options.

    Examples
    --------
    >>> import pyncc2
    >>> pyncc2.fit("train.arff", s=2).s
    2.0
    """
    return Model(*model.fit(*Arguments(locals()).table(unwrapped(table)), to_keep=True))
