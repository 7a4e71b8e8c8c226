"""The columns of an array or a frame. Their types declare them, as an ARFF header would."""

import sys
from collections.abc import Container, Iterable, Sequence
from typing import Any, NamedTuple

import narwhals.stable.v2 as nw
import numpy as np

from pyncc2._arrays import Values
from pyncc2._io import frame
from pyncc2._options.reading import ReadOptions
from pyncc2._table.content import Content
from pyncc2._table.labels import parse_number
from pyncc2._table.raw import RawColumn, cell_text
from pyncc2._table.table import Column

_SAME_VALUE = {"True": "1", "1": "True", "False": "0", "0": "False"}
_TRUTH = {"True": "1", "False": "0"}


def label_of(value: object, known: Container[str] = ()) -> str:
    """Return a category's text. 1 and 1.0 are the same, and so is True if that one is ``known``."""
    text = cell_text(value) or ""
    same = _SAME_VALUE.get(text, text)
    return same if text not in known and same in known else text


class Given(NamedTuple):
    """A column as it came."""

    raw: RawColumn
    categories: Sequence[Any] | None = None

    @classmethod
    def of_series(cls, name: str, series: "nw.Series[Any]") -> "Given":
        """Take a column of a pandas, polars or pyarrow frame."""
        dtype = series.to_native().dtype if series.implementation.is_pandas() else series.dtype
        if series.dtype.is_temporal() or getattr(dtype, "kind", "") == "c":
            raise _unusable(name, dtype)
        return cls(frame.raw_column(series)._replace(name=name), frame.categories(series))

    @classmethod
    def of_array(cls, name: str, cells: Values) -> "Given":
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
        content = _content(raw._replace(texts=raw.texts.map(lambda text: _TRUTH.get(text, text))))
        if content.words:
            raise ValueError(
                f"Column {self.name!r} was numeric in training, but holds {content.words[0]!r}. "
                "Use NaN for a missing value, or list the column in categorical_features."
            )
        if raw.numbers is not None and np.isinf(raw.numbers).any():
            raise ValueError(f"Column {self.name!r} holds inf. Use NaN for a missing value.")
        return content.numeric()

    def nominal(self, known: Iterable[str] | None = None) -> Column:
        """Return the column as labels: its categories, or else those seen, sorted."""
        spellings, labels = set(known or ()), None
        if self.categories is not None:
            labels = tuple(dict.fromkeys(label_of(value, spellings) for value in self.categories))
        seen = spellings or set(labels or ())
        texts = self.raw.spelled().map(lambda text: label_of(text, seen))
        return _content(RawColumn(self.name, texts, labels=labels)).nominal()


def stray_word(labels: Sequence[str]) -> str | None:
    """Return a label that keeps a column of numbers from being numeric, such as "<0.5"."""
    words = [label for label in labels if parse_number(label) is None]
    return min(words) if 0 < 2 * len(words) < len(labels) - len(words) else None


def _content(raw: RawColumn) -> Content:
    return Content(raw, lambda row, _: f"X, row {row}", declared=True, options=ReadOptions())


def _unusable(name: str, dtype: object) -> ValueError:
    return ValueError(f"Column {name!r} holds {dtype}. Turn it into real numbers, or drop it.")
