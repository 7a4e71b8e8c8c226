"""Adding rows to a model."""

import numpy as np

from pyncc2._arrays import Ints
from pyncc2._doubts.drift import Profile, profile_of
from pyncc2._doubts.rules import check_new_rows
from pyncc2._errors import DataError
from pyncc2._induction.counts import count_table
from pyncc2._jobs.digest import earlier_digests
from pyncc2._jobs.intake import arrivals_for
from pyncc2._jobs.late_columns import (
    maybe_empty_warning,
    unseen_numbers,
    with_first_cuts,
    with_late_columns,
)
from pyncc2._jobs.model import Fitted
from pyncc2._jobs.preparation import labelled_rows
from pyncc2._learners.banding import Banding
from pyncc2._learners.counting import Counted
from pyncc2._models.sample import Sample
from pyncc2._table.align import align, extend
from pyncc2._table.labels import Matcher
from pyncc2._table.limits import check_size
from pyncc2._table.table import Attribute, Schema, TypedTable
from pyncc2._words import listing, show


def update(fitted: Fitted, table: TypedTable, *, once: bool = True) -> tuple[Fitted, list[str]]:
    """Add a table's rows to the counts. The cuts stay.

    With ``once`` the model remembers the batch, and refuses one that it has had.
    """
    table = table.for_training()
    fitted, revivals = with_late_columns(fitted, table)
    revivals += maybe_empty_warning(fitted, table)
    path, schema = table.origin.path, extend(fitted.schema, table)
    check_size(schema, path)
    aligned = align(table, schema, with_class=True)
    assert aligned.labels is not None
    rows, notices = labelled_rows(aligned.labels, table)
    if not len(rows):
        raise DataError(f"{path}: no row has a class, so there is nothing to add.")
    sizes = tuple(feature.size for feature in schema.features)
    sample = Sample(aligned.columns, sizes, aligned.labels, len(schema.classes)).take(rows)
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
    cut = with_first_cuts(fitted, sample)
    grown = cut._replace(schema=schema, counted=_added(cut, sample, schema), batches=batches)
    bandings = _bandings(fitted, sample, schema)
    grown = grown._replace(profiles=_profiles(fitted, sample), bandings=bandings)
    grown = grown.with_settings(fitted.settings)
    # New labels are welcome here, so only the rules on numbers can stop the update.
    known = align(table._replace(target=None), fitted.schema, with_class=False)
    arrivals = arrivals_for(fitted)
    arrivals.add(table, known._replace(labels=aligned.labels, strangers={}))
    notices += [*aligned.notices, *check_new_rows(arrivals)]
    stored, given = schema.origin.options, table.origin.options
    grown = grown.with_reading(
        missing=tuple(dict.fromkeys(stored.missing + given.missing)),
        not_missing=tuple(dict.fromkeys(stored.not_missing + given.not_missing)),
    )
    idle = grown.run("fit", stored=True).idle_declarations()
    return grown, [*table.notices, *revivals, *notices, *uncut_warning(grown), *idle]


def uncut_warning(fitted: Fitted) -> list[str]:
    """Name the numeric features that have one bin, which no update can change."""
    if not (uncut := fitted.uncut()):
        return []
    return [
        f"The cut points are those of the first batch, which left {listing(uncut)} with one bin, "
        "so more rows can't bring them back. Refit on all the rows to use them."
    ]


def _added(fitted: Fitted, sample: Sample, schema: Schema) -> Counted:
    """Count the new rows in the grown schema's terms, and add the old counts."""
    counted, old_classes = fitted.counted, _places(fitted.schema.target, schema.target)
    classes = np.bincount(sample.labels, minlength=sample.n_classes)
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


def _profiles(fitted: Fitted, sample: Sample) -> dict[int, Profile]:
    profiles = {j: old.including(sample.columns[j]) for j, old in fitted.profiles.items()}
    return profiles | {
        j: new for j in unseen_numbers(fitted) if (new := profile_of(sample.columns[j]))
    }


def _bandings(fitted: Fitted, sample: Sample, schema: Schema) -> dict[int, Banding]:
    """Count the new rows in the bands that the model has. Their edges stay, as the cuts do."""
    old_classes = _places(fitted.schema.target, schema.target)
    return {
        j: old.including(sample.columns[j], sample.labels, old_classes, sample.n_classes)
        for j, old in fitted.bandings.items()
        if len(old.values)
    }


def _places(old: Attribute, new: Attribute) -> Ints:
    matcher = Matcher(new.labels or ())
    return np.array([matcher.find(label) for label in old.labels or ()], np.intp)
