"""A model learnt from one training set: fitting it, adding rows, and applying it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from pyncc2._arrays import Floats, Ints, Values
from pyncc2._errors import DataError, OptionError
from pyncc2._induction.counts import Counts, Rows, count_table
from pyncc2._induction.credal import Caution, CredalModel, credal_model
from pyncc2._induction.inducer import Inducer
from pyncc2._induction.splits import Splits
from pyncc2._io.nonmar import Declarations
from pyncc2._io.read import check_size
from pyncc2._jobs.learning import labelled_rows, learn, training_sample
from pyncc2._jobs.settings import Settings, non_mar_masks
from pyncc2._models.discretize import bins
from pyncc2._models.sample import Sample
from pyncc2._table.align import align, extend
from pyncc2._table.labels import Matcher, are_distinct, label_key
from pyncc2._table.table import Attribute, Schema, Table
from pyncc2._words import listing, show


class Fitted(NamedTuple):
    """All that NBC and NCC2 keep of their training rows."""

    schema: Schema
    cuts: Sequence[Floats]
    classes: Ints
    """n(c)."""
    tables: Sequence[Ints]
    """Each feature's rows by slot and class: first its gaps, then its values."""
    declarations: Declarations
    s: float
    epsilon: float
    automatic: bool = False
    """Whether automatic caution chose s and epsilon."""
    selected: tuple[bool, ...] | None = None
    batches: tuple[str, ...] = ()
    """A digest of each batch of rows that it has had."""

    @property
    def caution(self) -> Caution:
        """The prior's settings."""
        return Caution.fixed(self.s, self.epsilon)

    def counts(self) -> Counts:
        """Return the counts, as a stack of one experiment."""
        sizes = np.array([[len(table) - 1 for table in self.tables]], np.intp)
        counts = Counts.of(self.classes[None], [table[None] for table in self.tables], sizes)
        if self.selected is None:
            return counts
        return counts._replace(used=counts.used & np.array(self.selected, bool))

    def codes(self, columns: Sequence[Values]) -> list[Ints]:
        """Return the bins of numeric columns, and nominal columns as they are."""
        return [
            bins(cuts, column) if attribute.labels is None else column
            for attribute, cuts, column in zip(
                self.schema.features, self.cuts, columns, strict=True
            )
        ]

    def ask(self, columns: Sequence[Values], n_rows: int) -> tuple[CredalModel, Rows]:
        """Return NCC2's tables, and the rows to look up in them."""
        counts = self.counts()
        model = credal_model(counts, self.caution, non_mar_masks(self.declarations, self.schema))
        return model, counts.rows(np.zeros(n_rows, np.intp), self.codes(columns))

    def uncut(self) -> list[str]:
        """Return the numeric features that have one bin."""
        features = zip(self.schema.features, self.cuts, strict=True)
        return [
            feature.name for feature, cuts in features if feature.labels is None and not len(cuts)
        ]


def fit(table: Table, settings: Settings, *, digest: bool = False) -> tuple[Fitted, list[str]]:
    """Learn from a table. ``digest`` makes the model remember that it has had these rows."""
    settings, schema = settings.checked(), table.schema
    sample, notices = training_sample(table)
    declarations = settings.declarations or Declarations()
    non_mar = non_mar_masks(declarations, schema)
    cuts, counts, caution, _ = learn(Inducer(sample), Splits.whole(), settings, non_mar)
    fitted = Fitted(
        schema,
        cuts,
        counts.classes[0],
        np.split(counts.cells[0], counts.gap_slot)[1:],
        declarations._replace(notices=()),
        float(caution.s[0]),
        float(caution.epsilon[0]),
        bool(settings.caution),
        tuple(counts.used[0].tolist()) if settings.select_features else None,
        (_digest(sample, schema),) if digest else (),
    )
    return fitted, [*notices, *declarations.notices]


def update(fitted: Fitted, table: Table, *, once: bool = True) -> tuple[Fitted, list[str]]:
    """Add a table's rows to the counts. The cuts stay. ``once`` refuses a batch it has had."""
    table = table.for_training()
    path, schema = table.origin.path, extend(fitted.schema, table)
    check_size(schema, path)
    columns, labels, *_ = align(table, schema, with_class=True)
    assert labels is not None
    rows, notices = labelled_rows(labels, table)
    if not len(rows):
        raise DataError(f"{path}: no row has a class, so there is nothing to add.")
    sizes = tuple(feature.size for feature in schema.features)
    sample = Sample(columns, sizes, labels, len(schema.classes)).take(rows)
    digest = _digest(sample, schema)
    if once and digest in fitted.batches:
        raise DataError(
            f"{path}: the model has already had these rows, and they would count twice. Give "
            "only new rows."
        )

    old_classes = _places(fitted.schema.target, schema.target)
    classes = np.bincount(sample.labels, minlength=sample.n_classes)
    classes[old_classes] += fitted.classes
    tables = []
    for j, codes in enumerate(fitted.codes(sample.columns)):
        old, size = fitted.tables[j], sizes[j]
        slots = np.arange(len(old))
        if size is not None:
            slots[1:] = 1 + _places(fitted.schema.features[j], schema.features[j])
        size = len(old) - 1 if size is None else size
        tables.append(count_table(codes, sample.labels, size, sample.n_classes))
        tables[-1][np.ix_(slots, old_classes)] += old

    before, after = ((*own.features, own.target) for own in (fitted.schema, schema))
    for old_one, new_one in zip(before, after, strict=True):
        if added := sorted(set(new_one.labels or ()) - set(old_one.labels or ())):
            notices.append(f"{path}: new to the model, in {show(new_one.name)}: {listing(added)}.")
    grown = fitted._replace(schema=schema, classes=classes, tables=tables)
    notices += uncut_warning(fitted)
    return grown._replace(batches=(*fitted.batches, digest)), [*table.notices, *notices]


def uncut_warning(fitted: Fitted) -> list[str]:
    """Name the features that no update can bring back, if there are any."""
    uncut = fitted.uncut()
    return [
        f"The cut points are those of the first batch, which left {listing(uncut)} with one bin, "
        "so more rows can't bring them back. Refit on all the rows to use them."
    ] * bool(uncut)


def with_reading(fitted: Fitted, **changes: Any) -> Fitted:
    """Change the options by which the model reads new files."""
    origin = fitted.schema.origin
    origin = origin._replace(options=origin.options._replace(**changes))
    return fitted._replace(schema=fitted.schema._replace(origin=origin))


def retyped(fitted: Fitted, schema: Schema) -> Fitted:
    """Give the features that have had no value yet the types that they have in ``schema``."""
    features, tables = list(fitted.schema.features), list(fitted.tables)
    for j, (old, new) in enumerate(zip(fitted.schema.features, schema.features, strict=True)):
        if (old.labels is None) != (new.labels is None):
            features[j] = Attribute(old.name, None if new.labels is None else ())
            one_bin = [np.zeros_like(fitted.classes)] * (new.labels is None)
            tables[j] = np.array([fitted.classes, *one_bin])
    return fitted._replace(schema=fitted.schema._replace(features=tuple(features)), tables=tables)


def overridden(fitted: Fitted, settings: Settings) -> tuple[Fitted, list[str]]:
    """Apply the options that were given to a stored model, or refuse those that need its rows."""
    settings = settings.checked()
    for option, given in {
        "--caution auto": settings.caution,
        "--select-features": settings.select_features,
        "--classifier": settings.classifiers,
    }.items():
        if given:
            raise OptionError(
                f"{option} needs the training rows, which a model doesn't hold. Give the "
                "training file instead."
            )
    notices = []
    if settings.s is not None:
        notices.append(f"--s {settings.s:g} overrides the model's {fitted.s:g}.")
        fitted = fitted._replace(s=float(settings.s), automatic=False)
    if settings.epsilon is not None:
        notices.append(f"--epsilon {settings.epsilon:g} overrides the model's {fitted.epsilon:g}.")
        fitted = fitted._replace(epsilon=float(settings.epsilon), automatic=False)
    if (declarations := settings.declarations) is not None:
        source = declarations.source or "the call"
        notices += [*declarations.notices, f"The declarations of {source} override the model's."]
        fitted = fitted._replace(declarations=declarations._replace(notices=()))
    return fitted, notices


def _places(old: Attribute, new: Attribute) -> Ints:
    matcher = Matcher(new.labels or ())
    return np.array([matcher.find(label) for label in old.labels or ()], np.intp)


def _digest(sample: Sample, schema: Schema) -> str:
    """Fingerprint the rows, whatever their order, their file's format or their labels' order."""
    import hashlib

    cells = np.empty((len(sample.labels), len(sample.columns) + 1), "<u8")
    attributes = (*schema.features, schema.target)
    for j, column in enumerate((*sample.columns, sample.labels)):
        labels = attributes[j].labels
        if labels is None:  # one pattern of bits for all gaps, and one for both zeros
            cells[:, j] = np.nan_to_num(column + 0.0, nan=np.inf).view(np.uint64)
        else:
            keys = map(label_key, labels) if are_distinct(labels) else labels
            marks = (hashlib.sha256(key.encode(errors="replace")).digest()[:8] for key in keys)
            cells[:, j] = np.frombuffer(b"".join(marks) + bytes(8), "<u8")[column]
    rows = np.sort(cells.view(f"S{cells.itemsize * cells.shape[1]}"), axis=0)
    return hashlib.sha256(rows.tobytes()).hexdigest()
