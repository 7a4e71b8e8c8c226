"""What all the estimators share: turning X and y into a typed table."""

import sys
import warnings
from collections.abc import Container, Iterable, Sequence
from typing import Any, NamedTuple

import narwhals.stable.v2 as nw
import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, column_or_1d, validate_data

from pyncc2._arrays import Values
from pyncc2._data.formats.frame import as_frame, categories, raw_column, stored_index
from pyncc2._data.table.align import AlignedRows, align
from pyncc2._data.table.column_cells import ColumnCells
from pyncc2._data.table.limits import check_size
from pyncc2._data.table.raw import RawColumn, cell_text
from pyncc2._data.table.spelling import parse_number
from pyncc2._data.table.table import Attribute, Column, Origin, Schema, TypedTable
from pyncc2._options.settings import ReadOptions
from pyncc2._words import listing, show, suggest

_TRUTH = {"True": "1", "False": "0"}
_SAME_VALUE = _TRUTH | {"1": "True", "0": "False"}

Features = Iterable[str | int] | str | int | bool | None
"""Columns by name or number, a boolean mask, or True for all."""


def label_of(value: object, known: Container[str] = ()) -> str:
    """Return a category's text. 1 and 1.0 are the same, and so is True if that one is ``known``."""
    text = cell_text(value) or ""
    same = _SAME_VALUE.get(text, text)
    return same if text not in known and same in known else text


class _InputColumn(NamedTuple):
    """A column of X or y, and the categories that its type declares."""

    raw: RawColumn
    categories: Sequence[Any] | None = None

    @classmethod
    def of_series(cls, name: str, series: "nw.Series[Any]") -> "_InputColumn":
        """Take a column of a pandas, polars or pyarrow frame."""
        dtype = series.to_native().dtype if series.implementation.is_pandas() else series.dtype
        if series.dtype.is_temporal() or getattr(dtype, "kind", "") == "c":
            raise _unusable(name, dtype)
        return cls(raw_column(series)._replace(name=name), categories(series))

    @classmethod
    def of_array(cls, name: str, cells: Values) -> "_InputColumn":
        """Take a NumPy column."""
        if cells.dtype.kind in "mMc":
            raise _unusable(name, cells.dtype)
        if cells.dtype.kind in "iuf":
            return cls(RawColumn.of_numbers(name, cells))
        if pandas := sys.modules.get("pandas"):  # pd.NA can only occur if it is loaded
            cells = np.where(pandas.isna(cells), np.array(None), cells)
        return cls(RawColumn.of_values(name, cells.tolist()))

    @property
    def name(self) -> str:
        """The column's name."""
        return self.raw.name

    def is_numeric(self) -> bool:
        """Tell whether the column holds numbers, which booleans and categoricals don't."""
        return self.raw.kind != "nominal" and not self.raw.texts.distinct

    def numeric(self) -> Column:
        """Return the column as numbers."""
        raw = self.raw
        cells = _cells_of(raw._replace(texts=raw.texts.map(lambda text: _TRUTH.get(text, text))))
        if cells.words:
            raise ValueError(
                f"Column {self.name!r} was numeric in training, but holds {cells.words[0]!r}. "
                "Use NaN for a missing value, or list the column in categorical_features."
            )
        if raw.numbers is not None and np.isinf(raw.numbers).any():
            raise ValueError(f"Column {self.name!r} holds inf. Use NaN for a missing value.")
        return cells.numeric()

    def nominal(self, known: Iterable[str] | None = None) -> Column:
        """Return the column as labels: its categories, or else those seen, sorted."""
        spellings, labels = set(known or ()), None
        if self.categories is not None:
            labels = tuple(dict.fromkeys(label_of(value, spellings) for value in self.categories))
        seen = spellings or set(labels or ())
        texts = self.raw.spelled().map(lambda text: label_of(text, seen))
        return _cells_of(RawColumn(self.name, texts, labels=labels)).nominal()


class TableEstimator(BaseEstimator):
    """Reads arrays, and pandas, polars and pyarrow frames, as they come."""

    categorical_features: Features

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.string = True
        tags.target_tags.required = True
        return tags

    def _columns(self, X: Any, *, reset: bool) -> list[_InputColumn]:
        if index := stored_index(X):
            X = X.drop_columns(index)
        frame = as_frame(X, "X")
        if frame is None or 0 in frame.shape:
            # A list of mixed rows must not become all text.
            dtype = object if isinstance(X, list | tuple) else None
            checked = check_array(X, dtype=dtype, ensure_all_finite=False, estimator=self)
            X = X if hasattr(X, "columns") else checked
        validate_data(self, X, reset=reset, skip_check_array=True)
        width = checked.shape[1] if frame is None else frame.shape[1]
        names = map(str, getattr(self, "feature_names_in_", [f"x{j}" for j in range(width)]))
        if frame is None:
            return list(map(_InputColumn.of_array, names, checked.T))
        return list(map(_InputColumn.of_series, names, map(frame.get_column, frame.columns)))

    def _named(self, given: Features, names: list[str], option: str) -> tuple[str, ...]:
        """Return the columns that a parameter means, in their order."""
        if given is None or isinstance(given, bool | np.bool_):
            return tuple(names) if given else ()
        items = (
            [given] if isinstance(given, str) or not isinstance(given, Iterable) else list(given)
        )
        if len(items) == len(names) and all(isinstance(item, bool | np.bool_) for item in items):
            return tuple(name for name, marked in zip(names, items, strict=True) if marked)
        found = set()
        for item in items:
            is_number = isinstance(item, int | np.integer) and not isinstance(item, bool)
            if is_number and -len(names) <= int(item) < len(names):
                found.add(names[int(item)])
            elif item in names:
                found.add(str(item))
            else:
                hint = f"X has {len(names)} columns." if is_number else suggest(str(item), names)
                raise ValueError(f"{option}: {show(str(item))} is no column. {hint}")
        return tuple(name for name in names if name in found)

    def _training_table(
        self, X: Any, y: Any, classes: Any = None, like: Schema | None = None
    ) -> tuple[TypedTable, Values]:
        """Return labelled rows as a table, and their classes as the user has them."""
        if y is None:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None."
            )
        raw = self._columns(X, reset=like is None)
        names = [column.name for column in raw]
        forced = self._named(self.categorical_features, names, "categorical_features")
        known = {feature.name: feature.labels for feature in like.features} if like else {}
        features = []
        for column in raw:
            if column.name in known:
                is_numeric = known[column.name] is None
            else:
                is_numeric = column.name not in forced and column.is_numeric()
            feature = column.numeric() if is_numeric else column.nominal(known.get(column.name))
            features.append(feature)
            guessed = like is None and column.name not in forced and column.categories is None
            if guessed and (word := _stray_word(feature.attribute.labels or ())):
                warnings.warn(
                    f"Column {column.name!r} is taken as categorical, because it holds {word!r} "
                    "among its numbers. Convert it, or list it in categorical_features.",
                    stacklevel=2,
                )

        name = "class" if getattr(y, "name", None) is None else str(y.name)
        while name in names:
            name += "_"
        target, found, declared = _target(like.target if like else Attribute(name), y, classes)
        if len(target.values) != len(raw[0].raw.texts):
            raise ValueError(
                f"X and y have inconsistent numbers of samples: {len(raw[0].raw.texts)} and "
                f"{len(target.values)}."
            )
        if like is None and classes is None:
            _warn_of_empty_classes(target)
        table = TypedTable(
            _origin(declared), tuple(features), target, np.arange(len(target.values))
        )
        check_size(table.schema, "X")
        return table, found

    def _aligned(self, X: Any, schema: Schema, unused: Iterable[str] = ()) -> AlignedRows:
        """Return X in the schema's terms. A category that it doesn't know becomes a gap."""
        raw, unused = self._columns(X, reset=False), set(unused)
        n_rows = len(raw[0].raw.texts)
        columns = []
        for column, feature in zip(raw, schema.features, strict=True):
            if feature.labels is not None:
                columns.append(column.nominal(feature.labels))
                seen = columns[-1].attribute.labels or ()
                if len(seen) > 1 and feature.labels and set(seen).isdisjoint(feature.labels):
                    warnings.warn(
                        f"Column {column.name!r} has none of the categories seen in training, such "
                        f"as {feature.labels[0]!r}, so all of it is taken as missing.",
                        stacklevel=2,
                    )
            elif feature.name in unused and not column.is_numeric():
                columns.append(Column.of_gaps(feature, n_rows))
            else:
                columns.append(column.numeric())
        table = TypedTable(_origin(False), tuple(columns), None, np.arange(n_rows))
        return align(table, schema, with_class=False)


def group_column(groups: Any, n_rows: int) -> Column:
    """Return each row's group as a label."""
    column = _InputColumn.of_array("groups", column_or_1d(np.asarray(groups, object))).nominal()
    if len(column.values) != n_rows or column.missing.any():
        raise ValueError(f"groups must name a group for each of the {n_rows} rows of X.")
    return column


def _origin(declared: bool) -> Origin:
    return Origin("X", "X", declared, ReadOptions(exact_labels=True))


def _target(like: Attribute, y: Any, classes: Any) -> tuple[Column, Values, bool]:
    """Return the class column, the sorted classes, and whether their order was declared."""
    given, cells = _given_classes(like.name, y)
    gaps = given.nominal().missing
    if gaps.any():
        raise ValueError(
            f"Input y contains NaN or None, first in row {gaps.argmax()}. Every training row "
            "needs a class: drop those that have none."
        )
    labels = np.array(cells.tolist() if given.categories is None else given.categories)
    if labels.dtype.kind == "f" and np.isinf(labels).any():
        raise ValueError("Input y contains infinity. Give every row a class label.")
    if given.categories is None and labels.dtype.kind != "U":
        check_classification_targets(labels)
    found = np.unique(labels).astype(cells.dtype if cells.dtype.kind != "O" else labels.dtype)
    if classes is not None:
        if unlisted := np.setdiff1d(cells.tolist(), classes).tolist():
            raise ValueError(f"y holds {unlisted[0]!r}, which is not in classes. List every class.")
        given, found = given._replace(categories=np.asarray(classes).tolist()), np.unique(classes)
    return given.nominal(like.labels), found, given.categories is not None


def _given_classes(name: str, y: Any) -> tuple[_InputColumn, Values]:
    """Return y as a column, and its cells as an array."""
    series = nw.from_native(y, series_only=True, pass_through=True)
    if isinstance(series, nw.Series) and series.dtype in (nw.Categorical, nw.Enum):
        return _InputColumn.of_series(name, series), np.array(series.to_list(), object)
    if getattr(getattr(y, "dtype", None), "name", "") == "category":  # a bare pandas Categorical
        cells = np.asarray(y.astype(object))
        column = _InputColumn.of_array(name, cells)
        return column._replace(categories=y.dtype.categories.tolist()), cells
    cells = np.asarray(y)
    if cells.dtype.kind in "US" and isinstance(y, list | tuple):  # NumPy would make NaN a text
        cells = np.array(y, object)
    cells = column_or_1d(cells, warn=True)
    return _InputColumn.of_array(name, cells), cells


def _warn_of_empty_classes(target: Column) -> None:
    labels = target.attribute.labels or ()
    rows = np.bincount(target.values, minlength=len(labels))
    if empty := [label for label, count in zip(labels, rows, strict=True) if not count]:
        warnings.warn(
            f"No row has {listing(empty)}, which y's categories declare. It stays in classes_ and "
            "in predict_proba's columns, which roc_auc_score, log_loss and cross_val_predict don't "
            "expect, and it makes credal sets larger. To drop it, pass y without unused "
            "categories, as pandas' y.cat.remove_unused_categories() gives it.",
            stacklevel=2,
        )


def _stray_word(labels: Sequence[str]) -> str | None:
    """Return a label that keeps a column of numbers from being numeric, such as "<0.5"."""
    words = [label for label in labels if parse_number(label) is None]
    return min(words) if 0 < 2 * len(words) < len(labels) - len(words) else None


def _cells_of(raw: RawColumn) -> ColumnCells:
    return ColumnCells(raw, lambda row, _: f"X, row {row}", declared=True, options=ReadOptions())


def _unusable(name: str, dtype: object) -> ValueError:
    return ValueError(f"Column {name!r} holds {dtype}. Turn it into real numbers, or drop it.")
