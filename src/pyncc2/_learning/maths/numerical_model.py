"""The numerical classifiers: their options, and the scaling and deciding that they share.

The nearest-neighbour hybrid measures the distance between two rows over the attributes that both
have. It is the mean squared difference of their scaled values, with 0 or 1 for nominal ones, and
is infinite if they share none.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from pyncc2._arrays import CACHE_CELLS, Bools, Floats, Ints, Sample, Values, blocks, is_missing
from pyncc2._errors import Flag, OptionError
from pyncc2._learning.maths.decision import TIE, best_class
from pyncc2._learning.maths.numerical_degrees import (
    Family,
    Parameters,
    fuzzy_histogram,
    gaussian_density,
    gaussian_possibility,
    kernel_density,
    kernel_possibility,
    laplace,
    nearest,
    nominal_possibility,
    nominal_seen,
)
from pyncc2._words import listing, show, suggest

_DISTANCE_TIE = 1e-12  # distances that differ by no more than this are equal
_FARTHEST = 1e100  # scaled values stop here, so that their squares stay finite

KINDS = {
    "gaussian": Family("Gaussian naive Bayes", True, gaussian_density, laplace, {"min_std": 0.01}),
    "kernel": Family("Kernel naive Bayes", True, kernel_density, laplace, {"width": "class"}),
    "npc": Family(
        "Naive possibilistic classifier",
        False,
        gaussian_possibility,
        nominal_possibility,
        {"min_std": 0.01},
    ),
    "fnpc": Family(
        "Flexible naive possibilistic classifier",
        False,
        kernel_possibility,
        laplace,
        {"width": "shared"},
    ),
    "fuhc": Family(
        "Fuzzy histogram classifier", False, fuzzy_histogram, laplace, {"alpha": 0.0, "beta": 0.1}
    ),
    "nnpc": Family(
        "Nearest-neighbour possibilistic classifier",
        False,
        nearest,
        nominal_seen,
        {"alpha": 0.0, "beta": 1.0},
    ),
}
HYBRID = "+nn"

_WORDS = {
    "width": ("class", "shared"),
    "combine": ("product", "min"),
    "prior": ("flat", "frequency"),
    "neighbour": ("row", "nnpc"),
}
_RANGES = {  # the least allowed, and the first too great
    "tolerance": (0, 1, "at least 0 and below 1"),
    "min_std": (1e-30, math.inf, "above 0"),
    "alpha": (0, 1e30, "at least 0"),
    "beta": (1e-30, 1e30, "above 0"),
}


class NumericalOptions(NamedTuple):
    """A classifier with its parameters."""

    name: str
    kind: Family
    hybrid: bool
    parameters: Parameters

    @property
    def title(self) -> str:
        """The classifier's name in words."""
        title = self.kind.title
        return f"{title} with the nearest-neighbour hybrid" if self.hybrid else title


def parse_choice(text: str) -> NumericalOptions:
    """Read ``NAME[+nn][:KEY=VALUE,...]``.

    >>> options = parse_choice("FuHC+nn:beta=1")
    >>> options.name, options.hybrid, options.parameters.beta
    ('fuhc+nn:beta=1', True, 1.0)
    """
    name = "".join(text.lower().split())
    model, _, settings = name.partition(":")
    given = dict(item.partition("=")[::2] for item in settings.split(",") if item)
    return choose(model.removesuffix(HYBRID), model.endswith(HYBRID), given)._replace(name=name)


def choose(model: str, hybrid: bool, given: Mapping[str, object]) -> NumericalOptions:
    """Check a classifier's name and parameters."""
    if model not in KINDS:
        raise OptionError(
            Flag("--classifier", str(model)), f" is unknown. {suggest(str(model), KINDS)}"
        )
    kind = KINDS[model]
    known = [*kind.defaults, "tolerance"]
    if not kind.bayesian:
        known += ["combine", "prior"]
    if hybrid:
        known.append("neighbour")
    values: dict[str, Any] = dict(kind.defaults)
    for key, value in given.items():
        if key not in known:
            raise OptionError(f"{model} has no parameter {show(key)}. It has {listing(known)}.")
        values[key] = _checked(model, key, str(value))
    return NumericalOptions(model + HYBRID if hybrid else model, kind, hybrid, Parameters(**values))


def nearest_row(queries: Floats, training: Floats, nominal: Sequence[int]) -> Floats:
    """Return each query's least distance. Both are rows by attributes, with NaN for a gap."""
    has_query, has_training = ~np.isnan(queries), ~np.isnan(training)
    complete = has_query.all() and has_training.all() and queries.shape[1] > 0
    numeric = np.setdiff1d(np.arange(queries.shape[1]), nominal)
    q, t = np.nan_to_num(queries[:, numeric]), np.nan_to_num(training[:, numeric])
    # Over shared attributes, sum (q - t)^2 = sum q^2 - 2 q t + t^2, and each nominal one adds 1
    # unless it matches. That is one product of matrices.
    left = np.hstack([q * q, -2 * q, has_query[:, numeric], has_query[:, nominal]])
    right = np.hstack([has_training[:, numeric], t, t * t, has_training[:, nominal]]).T
    shared_left, shared_right = has_query.astype(float), has_training.T.astype(float)

    least = np.empty(len(queries))
    for part in blocks(len(queries), len(training), 2 * CACHE_CELLS):
        total = left[part] @ right
        for j in nominal:
            total -= queries[part, j, None] == training[:, j]
        if complete:
            least[part] = total.min(axis=1) / queries.shape[1]
        else:
            shared = shared_left[part] @ shared_right
            least[part] = (total / np.maximum(shared, 1)).min(
                axis=1, where=shared > 0, initial=np.inf
            )
    return least


class Decision(NamedTuple):
    """A classifier's answers for some rows."""

    log_scores: Floats
    label: Ints
    plausible: Bools


class NumericalModel:
    """Training rows, scaled to [0, 1] and grouped by class."""

    def __init__(self, sample: Sample) -> None:
        self._n_classes = sample.n_classes
        self.class_sizes = sample.class_sizes
        self._ranges: dict[int, tuple[float, float]] = {}
        for j, column in enumerate(sample.columns):
            seen = column[~is_missing(column)]
            if len(seen) and seen.min() < seen.max():
                self._ranges[j] = seen.min(), seen.max()
        self._sizes = [sample.sizes[j] for j in self._ranges]
        self._training = self._scaled(sample.columns, len(sample.labels))
        self._by_class = {
            int(c): self._training[sample.labels == c] for c in np.flatnonzero(self.class_sizes)
        }

    def decide(
        self,
        options: NumericalOptions,
        columns: Sequence[Values],
        n_rows: int,
        lean: Floats | float = 0,
    ) -> Decision:
        """Classify rows that have the training sample's columns.

        ``lean`` is added to each class's log score for deciding, and not to the scores returned.
        """
        queries = self._scaled(columns, n_rows)
        plain = self._log_scores(options, queries)
        scores = plain + lean
        least = scores.max(axis=1, keepdims=True) + math.log1p(-options.parameters.tolerance)
        plausible = scores >= least - TIE
        label = self._best(scores, plausible)
        if options.hybrid:
            doubtful = np.flatnonzero(plausible.sum(axis=1) > 1)
            closest = self._closest(options, queries[doubtful], plausible[doubtful])
            label[doubtful] = self._best(scores[doubtful], closest)
        return Decision(plain, label, plausible)

    def _scaled(self, columns: Sequence[Values], n_rows: int) -> Floats:
        """Return rows by usable attributes, with NaN for a gap and codes for nominal values."""
        table = np.empty((n_rows, len(self._ranges)), order="F")
        for place, (j, (low, high)) in enumerate(self._ranges.items()):
            if self._sizes[place] is not None:
                table[:, place] = np.where(is_missing(columns[j]), np.nan, columns[j])
                continue
            with np.errstate(over="ignore"):
                unit = 1 if np.isfinite(high - low) else 2
                scaled = (columns[j] / unit - low / unit) / (high / unit - low / unit)
            table[:, place] = np.clip(scaled, -_FARTHEST, _FARTHEST)
        return table

    def _log_scores(self, options: NumericalOptions, queries: Floats) -> Floats:
        sizes, parameters = self.class_sizes, options.parameters
        prior = sizes / sizes.sum() if options.kind.bayesian else sizes / sizes.max()
        if not options.kind.bayesian and parameters.prior == "flat":
            prior = np.sign(prior)
        with np.errstate(divide="ignore"):
            scores = np.tile(np.log(prior), (len(queries), 1))
        combine = np.minimum if parameters.combine == "min" else np.add
        for j in range(queries.shape[1]):
            distinct, place = np.unique(queries[:, j], return_inverse=True)
            combine(scores, self._log_degrees(options, j, distinct)[place], out=scores)
        return scores

    def _log_degrees(self, options: NumericalOptions, j: int, distinct: Floats) -> Floats:
        """Return one attribute's log degrees, by distinct query and class. A gap has degree 1."""
        degrees = np.zeros((len(distinct), self._n_classes))
        x, everyone, size = _observed(distinct), _observed(self._training[:, j]), self._sizes[j]
        if not len(x):
            return degrees
        for c, rows in self._by_class.items():
            values = _observed(rows[:, j])
            values = values if len(values) else everyone
            if size is None:
                degree = options.kind.numeric(np.sort(values), x, len(everyone), options.parameters)
            else:
                counts = np.bincount(values.astype(np.intp), minlength=size)
                degree = options.kind.nominal(counts)[x.astype(np.intp)]
            degrees[: len(x), c] = degree
        return degrees

    def _best(self, scores: Floats, among: Bools) -> Ints:
        """Return the best of the marked classes. A tie goes to the larger, then the earlier."""
        order = np.argsort(-self.class_sizes, kind="stable")
        return order[best_class(scores[:, order], among[:, order])]

    def _closest(self, options: NumericalOptions, queries: Floats, plausible: Bools) -> Bools:
        """Mark the plausible classes that are nearest to each query."""
        distance = np.full(plausible.shape, np.inf)
        if options.parameters.neighbour == "nnpc":
            distance[plausible] = -self._log_scores(choose("nnpc", False, {}), queries)[plausible]
            tie = TIE
        else:
            nominal = [j for j, size in enumerate(self._sizes) if size is not None]
            for c, rows in self._by_class.items():
                if (asking := plausible[:, c]).any():
                    distance[asking, c] = nearest_row(queries[asking], rows, nominal)
            tie = _DISTANCE_TIE
        closest: Bools = plausible & (distance <= distance.min(axis=1, keepdims=True) + tie)
        return closest


def _checked(model: str, key: str, text: str) -> float | str:
    if key in _WORDS:
        if text in _WORDS[key]:
            return text
        expected = " or ".join(_WORDS[key])
    else:
        least, too_great, words = _RANGES[key]
        expected = f"a number {words}"
        try:
            if least <= float(text) < too_great:
                return float(text)
        except ValueError:
            pass
    raise OptionError(f"{model}: {key} must be {expected}, not {show(text)}.")


def _observed(values: Floats) -> Floats:
    return values[~np.isnan(values)]
