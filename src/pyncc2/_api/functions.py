"""The jobs of the command line, as functions. They raise, and never print or write."""

from collections.abc import Iterable
from pathlib import Path
from typing import TypedDict, Unpack

from pyncc2._api.handles import File, Model, Table, as_texts
from pyncc2._errors import OptionError
from pyncc2._io.nonmar import Declarations, read_declarations, resolve_names
from pyncc2._jobs import cross_validation, holdout, model
from pyncc2._jobs.explain import explain as explaining
from pyncc2._jobs.explain.findings import Explanation
from pyncc2._jobs.results import Result
from pyncc2._jobs.settings import DEFAULT_SEED, Settings
from pyncc2._models.numerical.registry import parse_choices
from pyncc2._table import table as typed


class _Options(TypedDict, total=False):
    s: float | None
    epsilon: float | None
    caution: str | None
    select_features: bool
    seed: int
    non_mar_training: Iterable[str] | bool | None
    non_mar_testing: Iterable[str] | bool | None
    non_mar_file: File | None


def cross_validate(
    table: Table,
    *,
    runs: int = 10,
    folds: int = 10,
    classifiers: Iterable[str] = (),
    jobs: int | None = None,
    **options: Unpack[_Options],
) -> Result:
    """Run seeded, stratified cross-validation, as ``pyncc2 cv`` does.

    ``classifiers`` names numerical classifiers to run as well. Every function here takes these
    ``options``:

    s, epsilon : default 1 and 0
        The prior's imaginary rows, and the share of them that is fixed.
    caution : "auto" or None
        Choose s and epsilon inside each training set.
    select_features : default False
        Select features inside each training set.
    seed : default 1
        Fixes the folds, and those inside each training set.
    non_mar_training, non_mar_testing : feature names, or True for all
        The features whose gaps may be missing not at random.
    non_mar_file : path
        A NonMar.txt to read instead. No file is read unless it is named.
    """
    settings = _settings(_a_table(table), options, classifiers)
    settings = settings._replace(runs=runs, folds=folds, jobs=jobs)
    return cross_validation.cross_validate(table._table, settings)


def fit(table: Table, **options: Unpack[_Options]) -> Model:
    """Learn a model that can be saved and updated. See ``cross_validate`` for the options."""
    settings = _settings(_a_table(table), options)
    return Model(*model.fit(table._table, settings, digest=True))


def test(
    training: Table | Model,
    testing: Table | File,
    *,
    classifiers: Iterable[str] = (),
    **options: Unpack[_Options],
) -> Result:
    """Validate on rows of known class. See ``cross_validate`` for the options.

    A file is read with the training data's types. Options override those that a model stores.
    """
    settings = _settings(training, options, classifiers)
    rows = training._rows_from(testing, with_class=True)
    return holdout.classify("test", _inner(training), rows, settings)


test.__test__ = False  # type: ignore[attr-defined]  # or pytest would collect it from users' files


def predict(
    training: Table | Model,
    new: Table | File,
    *,
    classifiers: Iterable[str] = (),
    **options: Unpack[_Options],
) -> Result:
    """Classify rows, whose class column may be absent and is ignored. Otherwise like ``test``."""
    settings = _settings(training, options, classifiers)
    rows = training._rows_from(new, with_class=False)
    return holdout.classify("predict", _inner(training), rows, settings)


def explain(
    training: Table | Model,
    new: Table | File,
    *,
    rows: Iterable[int] | None = None,
    **options: Unpack[_Options],
) -> list[Explanation]:
    """Say why each row gets its answer. ``rows`` picks some, counted from 1. Like ``predict``."""
    settings = _settings(training, options)
    table = training._rows_from(new, with_class=False)
    wanted = None if rows is None else list(rows)
    return explaining.explain(_inner(training), table, settings, wanted).explanations


def _a_table(table: Table) -> Table:
    if not isinstance(table, Table):
        raise TypeError(f"a table from pyncc2.read_table is needed, not {type(table).__name__}.")
    return table


def _inner(training: Table | Model) -> typed.Table | model.Fitted:
    return training._fitted if isinstance(training, Model) else training._table


def _settings(
    training: Table | Model, options: _Options, classifiers: Iterable[str] = ()
) -> Settings:
    for name in options.keys() - _Options.__optional_keys__:
        raise TypeError(f"unexpected keyword argument {name!r}")
    if not isinstance(training, Model):
        _a_table(training)
    return Settings(
        options.get("s"),
        options.get("epsilon"),
        options.get("caution"),
        bool(options.get("select_features")),
        _declarations(training, options),
        parse_choices(as_texts(classifiers)),
        seed=options.get("seed", DEFAULT_SEED),
    )


def _declarations(source: Table | Model, options: _Options) -> Declarations | None:
    schema, file = source._schema, options.get("non_mar_file")
    training, testing = options.get("non_mar_training"), options.get("non_mar_testing")
    if training is None and testing is None:
        return None if file is None else read_declarations(Path(file), schema)
    if file is not None:
        raise OptionError("Give non_mar_file, or non_mar_training and non_mar_testing; not both.")
    # A stage that is not mentioned keeps what a model stores.
    stored = source._fitted.declarations if isinstance(source, Model) else Declarations()
    return Declarations(
        stored.training
        if training is None
        else resolve_names(training, schema, "non_mar_training"),
        stored.testing if testing is None else resolve_names(testing, schema, "non_mar_testing"),
    )
