"""Classes, values and bins as the user knows them."""

import itertools
import math
from collections.abc import Sequence

from pyncc2._arrays import MISSING, Bools
from pyncc2._jobs.describe.findings import GAP, gap_name
from pyncc2._jobs.describe.ranges import bin_names
from pyncc2._jobs.model import Fitted
from pyncc2._table.labels import number_label


class Names:
    """The names of one model. Many rows share them, so each is made once."""

    def __init__(self, fitted: Fitted) -> None:
        self._schema, self._counted = fitted.schema, fitted.counted
        self.classes, self.features = fitted.schema.classes, fitted.schema.names
        percent = set(fitted.schema.origin.percent)
        self.in_percent = [name in percent for name in self.features]
        self._values: dict[int, Sequence[str]] = {}
        self._sets: dict[bytes, tuple[str, ...]] = {}

    def labels(self, members: Bools) -> tuple[str, ...]:
        """Return the classes of one set."""
        if (key := members.tobytes()) not in self._sets:
            self._sets[key] = tuple(itertools.compress(self.classes, key))
        return self._sets[key]

    def marked(self, features: Bools) -> tuple[str, ...]:
        """Return the features that are marked."""
        return tuple(itertools.compress(self.features, features.tolist()))

    def values(self, feature: int) -> Sequence[str]:
        """Return a feature's labels or bins, by the codes that go with the model's counts."""
        if feature not in self._values:
            names = self._schema.features[feature].labels or ()
            if (cuts := self._counted.cuts[feature]) is not None:
                names = tuple(bin_names(cuts, in_percent=self.in_percent[feature]))
            if feature in self._counted.gap_valued:
                names = (gap_name(names), *names)
            self._values[feature] = names
        return self._values[feature]

    def is_numeric(self, feature: int) -> bool:
        """Tell whether a feature has bins."""
        return self._counted.cuts[feature] is not None

    def cell(self, feature: int, value: float) -> str:
        """Return a row's number or label, from its entry in the feature's column."""
        if (labels := self._schema.features[feature].labels) is not None:
            return gap_name(labels) if value == MISSING else labels[int(value)]
        if math.isnan(value):
            return GAP
        return f"{100 * value:.12g}%" if self.in_percent[feature] else number_label(value)
