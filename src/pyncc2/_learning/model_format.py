"""What a model file holds, declared as types that msgspec checks.

These are the types of today's format. A file of an earlier version is first put through
``upgrade``. A key that has a default here may be absent in a file of any version.
"""

import itertools
import typing
from pathlib import PurePath
from typing import Annotated, Any, Literal

import msgspec
import numpy as np
from msgspec import Meta, Struct
from msgspec.structs import asdict

from pyncc2._arrays import Floats, Ints, Values
from pyncc2._data.checks.drift import TrainingProfile
from pyncc2._data.table.table import Attribute, Exclusion, Origin, Schema
from pyncc2._learning.classifiers.band_counts import BandCounts
from pyncc2._learning.classifiers.counting import CountModel
from pyncc2._learning.classifiers.registry import JNCC2, REGISTRY
from pyncc2._learning.model import FittedModel
from pyncc2._learning.model_upgrade import Plain, caveats_of, upgrade
from pyncc2._learning.model_validation import ModelValidation
from pyncc2._options.codebook import Codebook, Entry
from pyncc2._options.option import checked, options_of
from pyncc2._options.settings import NonMarFeatures, ReadOptions, Settings, settings_of
from pyncc2._version import __version__
from pyncc2._words import show

FORMAT = "pyncc2-model"
VERSION = 4

_COUNT_LIMIT = 2**48  # far above any real count, and low enough that sums of counts stay exact
# The reading options that apply to one file or one command, and so are not stored.
_OF_ONE_RUN = ("class_name", "sheet", "by", "score", "overlap")
_READING = [name for name in options_of(ReadOptions) if name not in (*_OF_ONE_RUN, "codebook")]
_OPTIONS = [
    name
    for name, option in options_of(Settings).items()
    if option.in_model and name not in ("caution", "select_features")
]
_BY_CLASS = ("cost", "prevalence")

_T = typing.TypeVar("_T")
_Strings = tuple[str, ...]
_Count = Annotated[int, Meta(ge=0, lt=_COUNT_LIMIT)]


class StoredEntry(Struct, omit_defaults=True):
    role: Literal["feature", "class", "id", "group", "ignore"]
    type: Literal["number", "label", ""] = ""
    label: str = ""
    unit: str = ""
    values: dict[str, str] = {}
    missing: _Strings = ()
    low: float | None = None
    high: float | None = None


class StoredCodebook(Struct):
    file: str
    columns: dict[str, StoredEntry]


class StoredExclusion(Struct):
    condition: str
    rows: _Count
    gaps: _Count


class StoredData(Struct):
    relation: str
    declared: bool
    left_out: _Strings
    decimal_seen: Literal[".", ","] | None
    percent: _Strings
    batches: _Strings
    empty: _Strings | None
    """None if the model doesn't know which of the columns left out were empty."""
    reasons: dict[str, str]
    units: dict[str, str]
    codes: dict[str, dict[str, str]]
    titles: dict[str, str]
    copies: _Count
    excluded: list[StoredExclusion]


class StoredTuning(Struct):
    """The keys that ``options`` must have. The options check their own values."""

    s: float
    epsilon: float
    automatic: bool
    selected: _Strings | None


class StoredNonMar(Struct):
    training: _Strings
    testing: _Strings


class StoredSpread(Struct, omit_defaults=True):
    edges: Floats
    counts: Ints
    low: float
    high: float
    least: float | None = None
    most: float | None = None
    """Both are absent if the training range is not known."""
    whole: bool = False


class StoredBands(Struct):
    counts: Ints
    values: Floats
    edges: Floats
    low: float
    high: float


class StoredClass(Struct, omit_defaults=True, kw_only=True):
    name: str
    values: _Strings
    written: _Strings = ()
    counts: Ints


class StoredFeature(Struct, omit_defaults=True, kw_only=True):
    name: str
    values: _Strings | None = None
    written: _Strings = ()
    cuts: list[float] | None = None
    missing: list[_Count]
    counts: list[list[_Count]]
    spread: StoredSpread | None = None
    bands: StoredBands | None = None


class StoredModel(Struct, rename={"target": "class"}):
    format: str
    format_version: Annotated[int, Meta(ge=1)]
    written_by: str
    data: StoredData
    reading: dict[str, _Strings | str | bool | None]
    codebook: StoredCodebook | None
    options: dict[str, _Strings | dict[str, float] | str | float | bool | None]
    non_mar: StoredNonMar
    validation: ModelValidation | None
    target: StoredClass
    features: list[StoredFeature]
    classifiers: dict[str, Any]
    """Each is checked against the type that its learner's ``from_json`` declares."""


def to_plain(fitted: FittedModel) -> Any:
    """Return a model as lists, numbers and dictionaries."""
    schema, origin, counted = fitted.schema, fitted.schema.origin, fitted.counted
    options = {name: getattr(fitted.settings, name) for name in _OPTIONS}
    options |= {name: dict(options[name]) for name in _BY_CLASS}
    options["automatic"] = bool(fitted.settings.caution)
    options["selected"] = counted.selected and [*itertools.compress(schema.names, counted.selected)]
    model = StoredModel(
        format=FORMAT,
        format_version=VERSION,
        written_by=f"pyncc2 {__version__}",
        data=StoredData(
            relation=origin.relation,
            declared=origin.declared,
            left_out=origin.left_out,
            decimal_seen=typing.cast(Any, origin.decimal),
            percent=origin.percent,
            batches=fitted.batches,
            empty=None if fitted.caveats.empty_columns_unknown else origin.empty,
            reasons=dict(origin.reasons),
            units=dict(origin.units),
            codes={n: dict(codes) for n, codes in origin.codes.items() if n not in origin.left_out},
            titles=dict(origin.titles),
            copies=origin.copies,
            excluded=[StoredExclusion(*exclusion) for exclusion in origin.excluded],
        ),
        reading={name: getattr(origin.options, name) for name in _READING}
        | {"encoding": origin.options.code_page},
        codebook=_stored_codebook(origin.options.codebook),
        options=options,
        non_mar=StoredNonMar(fitted.declarations.training, fitted.declarations.testing),
        validation=fitted.validation,
        target=StoredClass(
            name=schema.target.name,
            values=schema.classes,
            written=_written(schema.target),
            counts=counted.classes,
        ),
        features=[_stored_feature(fitted, j) for j in range(len(schema.features))],
        classifiers={
            learner.name: learner.to_json(fitted.others[learner.name])
            for learner in fitted.learners()
            if learner.name in fitted.others
        },
    )
    return msgspec.to_builtins(model, enc_hook=lambda array: array.tolist())


def _stored_codebook(codebook: Codebook | None) -> StoredCodebook | None:
    if codebook is None:
        return None
    columns = {name: StoredEntry(**entry._asdict()) for name, entry in codebook.entries.items()}
    return StoredCodebook(PurePath(codebook.path).name, columns)


def _stored_feature(fitted: FittedModel, j: int) -> StoredFeature:
    feature, cuts = fitted.schema.features[j], fitted.counted.cuts[j]
    missing, *counts = fitted.counted.tables[j].tolist()
    bands = fitted.band_counts.get(j)
    return StoredFeature(
        name=feature.name,
        values=feature.labels,
        written=_written(feature),
        cuts=None if cuts is None else cuts.tolist(),
        missing=missing,
        counts=counts,
        spread=_stored_spread(fitted.profiles[j]) if j in fitted.profiles else None,
        bands=StoredBands(**bands._asdict()) if bands and len(bands.values) else None,
    )


def _stored_spread(profile: TrainingProfile) -> StoredSpread:
    least, most = (profile.least, profile.most) if profile.has_range else (None, None)
    return StoredSpread(*profile[:4], least, most, profile.is_whole)


def _written(attribute: Attribute) -> _Strings:
    is_plain = attribute.written == (attribute.name, *(attribute.labels or ()))
    return () if is_plain else attribute.written


def from_plain(plain: Plain, path: str) -> FittedModel:
    """Undo ``to_plain``, for any version. A fault raises ``ValueError`` or msgspec's error."""
    upgrade(plain)
    model = _convert(plain, StoredModel)
    tuning, schema = _convert(model.options, StoredTuning), _schema(model, path)
    classes = model.target.counts
    _require(classes.shape == (len(schema.classes),), "the class needs a count for each value")
    _require(classes.any(), "it has no training rows")

    def features(names: _Strings) -> _Strings:
        named = set(names)
        _require(named <= set(schema.names), "an option names something that is no feature")
        return tuple(name for name in schema.names if name in named)

    kept = None if tuning.selected is None else set(features(tuning.selected))
    counted = CountModel(
        cuts=[None if f.cuts is None else np.array(f.cuts, float) for f in model.features],
        classes=classes,
        tables=[_table(feature, classes) for feature in model.features],
        s=tuning.s,
        epsilon=tuning.epsilon,
        selected=None if kept is None else tuple(name in kept for name in schema.names),
    )
    settings = settings_of({name: model.options.get(name) for name in _OPTIONS})._replace(
        caution="auto" if tuning.automatic else None,
        select_features=kept is not None,
        declarations=NonMarFeatures(
            features(model.non_mar.training), features(model.non_mar.testing), path
        ),
    )
    # Checked before any learner is made, so that no file can have a user's module imported.
    for name in settings.classifiers:
        _require(name in REGISTRY, f"no model can hold {show(name)}")
    fitted = FittedModel(
        schema,
        settings,
        counted,
        batches=model.data.batches,
        validation=model.validation and _validation(model.validation, schema),
        profiles={j: _profile(f, f.spread) for j, f in enumerate(model.features) if f.spread},
        band_counts={
            j: _bands(f, f.bands, classes) for j, f in enumerate(model.features) if f.bands
        },
    )
    fitted = fitted.for_any_file().with_settings(settings)
    others = _others(model.classifiers, fitted)
    return fitted._replace(others=others, caveats=caveats_of(plain))


def _schema(model: StoredModel, path: str) -> Schema:
    data, features = model.data, tuple(map(_attribute, model.features))
    names = {model.target.name, *(feature.name for feature in features)}
    _require(len(names) == len(features) + 1, "two columns share a name")
    reading = checked(ReadOptions, {name: model.reading.get(name) for name in _READING})
    if stored := model.codebook:
        entries = {name: Entry(**asdict(entry)) for name, entry in stored.columns.items()}
        reading = reading._replace(codebook=Codebook(stored.file, entries))
    origin = Origin(
        path,
        data.relation,
        data.declared,
        reading,
        left_out=data.left_out,
        decimal=data.decimal_seen,
        percent=data.percent,
        empty=data.empty or (),
        reasons=data.reasons,
        units=data.units,
        codes=data.codes,
        titles=data.titles,
        copies=data.copies,
        excluded=tuple(Exclusion(**asdict(exclusion)) for exclusion in data.excluded),
    )
    return Schema(features, _attribute(model.target), origin)


def _attribute(column: StoredFeature | StoredClass) -> Attribute:
    name, labels = show(column.name), column.values or ()
    _require(len(set(labels)) == len(labels), f"{name} has a value twice")
    _require(len(column.written) in (0, 1 + len(labels)), f"{name} has a wrong 'written'")
    return Attribute(column.name, column.values, column.written)


def _table(feature: StoredFeature, classes: Ints) -> Ints:
    name, cuts, rows = show(feature.name), feature.cuts, [feature.missing, *feature.counts]
    _require((feature.values is None) != (cuts is None), f"{name} needs either values or cuts")
    _require(_rises(cuts or []), f"{name} has cuts out of order")
    size = len(feature.values or ()) if cuts is None else len(cuts) + 1
    fits = len(rows) == 1 + size and all(len(row) == len(classes) for row in rows)
    _require(fits, f"{name} needs a count for each value and class")
    table = np.array(rows, np.intp)
    _require((table.sum(axis=0) == classes).all(), f"the counts of {name} don't add up")
    return table


def _profile(feature: StoredFeature, spread: StoredSpread) -> TrainingProfile:
    fits = spread.edges.ndim == 1 and spread.counts.shape == (spread.edges.size + 1,)
    fault = f"the spread of {show(feature.name)} is impossible"
    _require(feature.values is None and fits and _rises(spread.edges.tolist()), fault)
    profile = TrainingProfile(spread.edges, spread.counts, spread.low, spread.high)
    if spread.least is None or spread.most is None:
        return profile
    _require(spread.least < spread.most, fault)
    return profile._replace(least=spread.least, most=spread.most, is_whole=spread.whole)


def _bands(feature: StoredFeature, bands: StoredBands, classes: Ints) -> BandCounts:
    size = bands.values.size
    shapes = bands.values.shape, bands.edges.shape, bands.counts.shape
    fits = shapes == ((size,), (size - 1,), (size + 1, len(classes)))
    fault = f"the bands of {show(feature.name)} are impossible"
    _require(feature.values is None and fits and _rises(bands.edges.tolist()), fault)
    _require((bands.counts.sum(axis=0) == classes).all(), fault)
    return BandCounts(**asdict(bands))


def _validation(stored: ModelValidation, schema: Schema) -> ModelValidation:
    facts = stored.positive, stored.cases, stored.threshold
    is_whole = facts == (None,) * 3 or (None not in facts and stored.positive in schema.classes)
    _require(is_whole and stored.figures, "the validation is incomplete")
    return stored


def _others(entries: dict[str, Any], fitted: FittedModel) -> dict[str, Any]:
    learners = {learner.name: learner for learner in fitted.learners() if learner.name not in JNCC2}
    _require(entries.keys() == learners.keys(), "'classifiers' doesn't fit the options")
    others = {}
    for name, learner in learners.items():
        _require(learner.can_be_saved, f"no model can hold {show(name)}")
        try:
            entry = _convert(entries[name], typing.get_type_hints(learner.from_json)["stored"])
            others[name] = learner.from_json(entry, fitted.schema)
        except (msgspec.ValidationError, ValueError, TypeError, LookupError) as error:
            raise ValueError(f"{show(name)} is damaged ({error})") from None
    return others


def _convert(plain: object, kind: type[_T]) -> _T:
    return msgspec.convert(plain, kind, dec_hook=_array)


def _array(kind: object, lists: object) -> Values:
    """Take nested lists for a field of type ``Floats``, or of type ``Ints``, which are counts.

    msgspec gives the type with its alias resolved, as ``ndarray[shape, dtype[scalar]]``.
    """
    _, dtype = typing.get_args(kind)
    array = np.array(lists)
    if typing.get_args(dtype) == (np.float64,):
        _require(array.dtype.kind in "if", "Expected numbers")
        return array.astype(float)
    are_counts = array.dtype.kind == "i" and ((array >= 0) & (array < _COUNT_LIMIT)).all()
    _require(are_counts or not array.size, "Expected counts")
    return array.astype(np.intp)


def _rises(numbers: list[float]) -> bool:
    return all(low < high for low, high in itertools.pairwise(numbers))


def _require(condition: object, fault: str) -> None:
    if not condition:
        raise ValueError(fault)
