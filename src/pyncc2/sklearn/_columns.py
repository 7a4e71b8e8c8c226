"""One column of an array or a DataFrame, as a typed column."""

import numbers
import sys
from collections.abc import Container, Iterable, Sequence
from typing import Any

import numpy as np

from pyncc2._arrays import MISSING, Bools, Values
from pyncc2._table.labels import number_label, parse_number, sort_labels
from pyncc2._table.table import Attribute, Column

_SAME_VALUE = {"True": "1", "1": "True", "False": "0", "0": "False"}


def label_of(value: object, known: Container[str] = ()) -> str:
    """Return a category's text. 1 and 1.0 are the same, and so is True if that one is ``known``."""
    text = number_label(float(value)) if isinstance(value, float | np.floating) else str(value)
    if text in _SAME_VALUE and text not in known and not isinstance(value, str):
        return _SAME_VALUE[text] if _SAME_VALUE[text] in known else text
    return text


class RawColumn:
    """A NumPy column or a pandas Series, as it came."""

    def __init__(self, name: str, cells: Any) -> None:
        self.name = name
        self.categories: list[Any] | None = None
        if getattr(cells.dtype, "name", "") == "category":
            self.categories = cells.dtype.categories.tolist()
        self._kind = "O" if self.categories is not None else cells.dtype.kind
        if self._kind in "mMc":
            raise ValueError(
                f"Column {name!r} holds {cells.dtype}. Turn it into real numbers, or drop it."
            )
        plain = isinstance(cells.dtype, np.dtype) and self._kind in "iuf"
        values: Values = np.asarray(cells) if plain else np.asarray(cells.astype(object))
        self.gaps: Bools = _gaps(values)
        self.seen = values[~self.gaps]

    def is_numeric(self) -> bool:
        """Tell whether the column holds numbers, which booleans and categoricals don't."""
        if self._kind != "O" or self.categories is not None:
            return self._kind in "iuf"
        kinds = set(map(type, self.seen))
        return all(issubclass(k, numbers.Number) and not issubclass(k, bool) for k in kinds)

    def numeric(self) -> Column:
        """Return the column as numbers."""
        values = np.full(len(self.gaps), np.nan)
        try:
            values[~self.gaps] = self.seen
        except (ValueError, TypeError) as error:
            raise ValueError(
                f"Column {self.name!r} was numeric in training, but {error}. Use NaN for a missing "
                "value, or list the column in categorical_features."
            ) from None
        if np.isinf(values).any():
            raise ValueError(f"Column {self.name!r} holds inf. Use NaN for a missing value.")
        return Column(Attribute(self.name), values)

    def nominal(self, known: Iterable[str] | None = None) -> Column:
        """Return the column as labels: a Categorical's categories, or else those seen, sorted."""
        spellings = set(known or ())
        texts = [label_of(value, spellings) for value in self.seen.tolist()]
        labels = sort_labels(set(texts))
        if self.categories is not None:
            labels = list(dict.fromkeys(label_of(value, spellings) for value in self.categories))
        code = {label: place for place, label in enumerate(labels)}
        codes = np.full(len(self.gaps), MISSING, np.int32)
        codes[~self.gaps] = [code[text] for text in texts]
        return Column(Attribute(self.name, tuple(labels)), codes)


def stray_word(labels: Sequence[str]) -> str | None:
    """Return a label that keeps a column of numbers from being numeric, such as "<0.5"."""
    words = [label for label in labels if parse_number(label) is None]
    return min(words) if 0 < 2 * len(words) < len(labels) - len(words) else None


def _gaps(values: Values) -> Bools:
    if pandas := sys.modules.get("pandas"):  # pd.NA can only occur if it is loaded
        return np.asarray(pandas.isna(values), bool)
    return np.array([value is None or value != value for value in values.tolist()], bool)
