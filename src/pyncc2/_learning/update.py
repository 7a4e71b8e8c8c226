"""Adding rows to a model, also where they give a feature its first values."""

import numpy as np

from pyncc2._arrays import Floats, Ints, Sample
from pyncc2._data.checks.checker import check_new_rows
from pyncc2._data.checks.drift import TrainingProfile, profile_of
from pyncc2._data.table.align import align, extend
from pyncc2._data.table.limits import check_size
from pyncc2._data.table.spelling import NameMatcher
from pyncc2._data.table.table import Attribute, Exclusion, Origin, Schema, TypedTable
from pyncc2._errors import DataError, Flag
from pyncc2._learning.batched.counts import count_table
from pyncc2._learning.batched.fold_counter import FoldCounter
from pyncc2._learning.batched.folds import Splits
from pyncc2._learning.classifiers.band_counts import BandCounts
from pyncc2._learning.classifiers.counting import CountModel
from pyncc2._learning.model import FittedModel, earlier_digests
from pyncc2._learning.new_rows import comparison_for
from pyncc2._learning.preparation import labelled_rows, sample_of
from pyncc2._words import listing, show


def update(
    fitted: FittedModel, table: TypedTable, *, once: bool = True
) -> tuple[FittedModel, list[str]]:
    """Add a table's rows to the counts. The cuts stay.

    With ``once`` the model remembers the batch, and refuses one that it has had.
    """
    table = table.for_training()
    fitted, late_notices = _with_late_columns(fitted, table)
    late_notices += _maybe_empty_warning(fitted, table)
    path, schema = table.origin.path, extend(fitted.schema, table)
    check_size(schema, path)
    aligned = align(table, schema, with_class=True)
    assert aligned.labels is not None
    rows, notices = labelled_rows(aligned.labels, table)
    if not len(rows):
        raise DataError(f"{path}: no row has a class, so there is nothing to add.")
    sample = sample_of(schema, aligned.columns, aligned.labels).take(rows)
    batches = fitted.batches
    if once:
        digests = list(earlier_digests(sample, schema))
        batches += (digests[0],)
        if not set(fitted.batches).isdisjoint(digests):
            raise DataError(
                f"{path}: the model has already had these rows, and they would count twice. Give "
                "only new rows."
            )

    before, after = ((*each.features, each.target) for each in (fitted.schema, schema))
    for old, new in zip(before, after, strict=True):
        if added := sorted(set(new.labels or ()) - set(old.labels or ())):
            notices.append(f"{path}: new to the model, in {show(new.name)}: {listing(added)}.")
    grown = fitted._replace(
        schema=schema,
        counted=_added(_with_first_cuts(fitted, sample), sample, schema),
        batches=batches,
        validation=None,  # it was of the earlier rows' model
        profiles=_profiles(fitted, sample),
        band_counts=_band_counts(fitted, sample, schema),
    ).with_settings(fitted.settings)
    # New labels are welcome here, so only the rules on numbers can stop the update.
    known = align(table._replace(target=None), fitted.schema, with_class=False)
    comparison = comparison_for(fitted)
    comparison.add(table, known._replace(labels=aligned.labels, strangers={}))
    notices += [*aligned.notices, *check_new_rows(comparison)]
    stored, given = schema.origin.options, table.origin.options
    grown = grown.with_reading(
        missing=tuple(dict.fromkeys(stored.missing + given.missing)),
        not_missing=tuple(dict.fromkeys(stored.not_missing + given.not_missing)),
    )
    origin = grown.schema.origin._replace(excluded=_added_up(schema.origin, table.origin))
    grown = grown._replace(schema=grown.schema._replace(origin=origin))
    idle = grown.run("fit", stored=True).idle_declarations()
    return grown, [*table.notices, *late_notices, *notices, *uncut_warning(grown), *idle]


def uncut_warning(fitted: FittedModel) -> list[str]:
    """Name the numeric features that have one bin, which no update can change."""
    if not (uncut := fitted.uncut()):
        return []
    return [
        f"The cut points are those of the first batch, which left {listing(uncut)} with one bin, "
        "so more rows can't bring them back. Refit on all the rows to use them."
    ]


def retyped(fitted: FittedModel, schema: Schema) -> FittedModel:
    """Give the features that have had no value yet the types that they have in ``schema``."""
    counted = fitted.counted
    features, cuts, tables = list(fitted.schema.features), list(counted.cuts), list(counted.tables)
    for j, (old, new) in enumerate(zip(fitted.schema.features, schema.features, strict=True)):
        is_numeric = new.labels is None
        if is_numeric != (old.labels is None):
            features[j], cuts[j], tables[j] = _all_gaps(old.name, is_numeric, counted.classes)
    return fitted._replace(
        schema=fitted.schema._replace(features=tuple(features)),
        counted=counted._replace(cuts=cuts, tables=tables),
    )


def _added_up(earlier: Origin, later: Origin) -> tuple[Exclusion, ...]:
    """Return the rows that two batches lost, added up for each condition."""
    totals: dict[str, Exclusion] = {}
    for condition, rows, gaps in (*earlier.excluded, *later.excluded):
        before = totals.get(condition, Exclusion(condition, 0))
        totals[condition] = Exclusion(condition, before.rows + rows, before.gaps + gaps)
    return tuple(totals.values())


def _all_gaps(name: str, is_numeric: bool, classes: Ints) -> tuple[Attribute, Floats | None, Ints]:
    """Return the attribute, cuts and counts of a feature that every row so far has missed."""
    if is_numeric:
        return Attribute(name), np.empty(0), np.array([classes, np.zeros_like(classes)])
    return Attribute(name, ()), None, np.array([classes])


def _with_late_columns(fitted: FittedModel, table: TypedTable) -> tuple[FittedModel, list[str]]:
    """Add the columns that were empty until this table. All the earlier rows have gaps there."""
    schema, counted, path = fitted.schema, fitted.counted, table.origin.path
    origin, names = schema.origin, []
    matcher = NameMatcher([column.attribute.name for column in table.features])
    for name in origin.empty:
        if (place := matcher.find(name)) is None or table.features[place].missing.all():
            continue
        found = table.features[place].attribute
        names.append(name)
        if found.name in table.origin.percent:
            origin = origin._replace(percent=(*origin.percent, name))
        feature, cuts, counts = _all_gaps(name, found.labels is None, counted.classes)
        schema = schema._replace(features=(*schema.features, feature))
        counted = counted._replace(cuts=[*counted.cuts, cuts], tables=[*counted.tables, counts])
    if not names:
        return fitted, []
    origin = origin._replace(
        left_out=tuple(name for name in origin.left_out if name not in names),
        empty=tuple(name for name in origin.empty if name not in names),
    )
    if counted.selected is not None:
        raise DataError(
            f"{path}: {listing(names)} was empty when the model's features were selected, and has "
            "values now. Fit again on all the rows, or leave it out with ",
            Flag("--ignore", names[0]),
            ".",
        )
    notice = f"{path}: {listing(names)} was empty so far, and is now a feature with MAR gaps."
    return fitted._replace(schema=schema._replace(origin=origin), counted=counted), [notice]


def _maybe_empty_warning(fitted: FittedModel, table: TypedTable) -> list[str]:
    """Name the columns that stay left out only because the model can't tell if they were empty."""
    origin = fitted.schema.origin
    unsure = [name for name in origin.left_out if name not in table.origin.options.ignore]
    if not (fitted.caveats.empty_columns_unknown and unsure):
        return []
    return [
        f"{origin.path}: {listing(unsure)} stays left out, as in the first batch. If that was "
        "only because it was empty there, fit again on all the rows."
    ]


def _unseen_numbers(fitted: FittedModel) -> list[int]:
    """Return the numeric features that have had no value."""
    pairs = enumerate(zip(fitted.counted.cuts, fitted.counted.tables, strict=True))
    return [j for j, (cuts, table) in pairs if cuts is not None and not table[1:].any()]


def _with_first_cuts(fitted: FittedModel, sample: Sample) -> FittedModel:
    """Cut each number whose first values these are, just as a fit on all the rows would."""
    if not (unseen := _unseen_numbers(fitted)):
        return fitted
    numbers = sample.of_features(unseen)
    cuts, tables = list(fitted.counted.cuts), list(fitted.counted.tables)
    for j, found in zip(unseen, FoldCounter(numbers).induce(Splits.whole()).cuts, strict=True):
        cuts[j], tables[j] = found, np.pad(tables[j][:1], [(0, len(found) + 1), (0, 0)])
    return fitted._replace(counted=fitted.counted._replace(cuts=cuts, tables=tables))


def _added(fitted: FittedModel, sample: Sample, schema: Schema) -> CountModel:
    """Count the new rows in the grown schema's terms, and add the old counts."""
    counted, old_classes = fitted.counted, _places(fitted.schema.target, schema.target)
    classes = sample.class_sizes
    classes[old_classes] += counted.classes
    tables = []
    for j, codes in enumerate(counted.bins(sample.columns)):
        old, size = counted.tables[j], sample.sizes[j]
        slots = np.arange(len(old))
        if size is not None:
            slots[1:] = 1 + _places(fitted.schema.features[j], schema.features[j])
        size = len(old) - 1 if size is None else size
        tables.append(count_table(codes, sample.labels, size, sample.n_classes))
        tables[-1][np.ix_(slots, old_classes)] += old
    return counted._replace(classes=classes, tables=tables)


def _profiles(fitted: FittedModel, sample: Sample) -> dict[int, TrainingProfile]:
    profiles = {j: old.including(sample.columns[j]) for j, old in fitted.profiles.items()}
    return profiles | {
        j: new for j in _unseen_numbers(fitted) if (new := profile_of(sample.columns[j]))
    }


def _band_counts(fitted: FittedModel, sample: Sample, schema: Schema) -> dict[int, BandCounts]:
    """Count the new rows in the bands that the model has. Their edges stay, as the cuts do."""
    old_classes = _places(fitted.schema.target, schema.target)
    return {
        j: old.including(sample.columns[j], sample.labels, old_classes, sample.n_classes)
        for j, old in fitted.band_counts.items()
        if len(old.values)
    }


def _places(old: Attribute, new: Attribute) -> Ints:
    matcher = NameMatcher(new.labels or ())
    return np.array([matcher.find(label) for label in old.labels or ()], np.intp)
