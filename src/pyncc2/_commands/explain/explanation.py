"""What an explanation holds."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Evidence:
    """An observed feature's factor in the row's ``Odds``.

    ``ratio`` is how many times as likely NBC finds the value under the class explained as under
    ``rival``, the next best class. ``bin`` is a number's range, in the data's own units.
    """

    feature: str
    value: str
    bin: str | None
    rival: str
    ratio: float


@dataclass(frozen=True)
class Odds:
    """NBC's odds of ``label`` to ``rival``, as natural logarithms, since they can be huge.

    ``label`` is NCC2's answer, or NBC's if that is a set. ``log_base`` comes from the base rates,
    and adding the log of every ``Evidence.ratio`` to it gives ``log_final``.
    """

    label: str
    rival: str
    log_base: float
    log_final: float


@dataclass(frozen=True)
class Cause:
    """Something without which a set would be smaller, and the ``answer`` without it.

    ``kind`` is ``"empty_class"``, ``"instance_gaps"``, ``"training_gaps"``, ``"zero_count"``,
    ``"little_data"``, or ``"combination"`` for all of these at once. ``details`` names the
    classes, features or counts concerned; for a combination, the features left out.
    """

    kind: str
    details: tuple[str, ...]
    answer: tuple[str, ...]


@dataclass(frozen=True)
class Measurement:
    """A missing feature that could settle a set, and the answer for each of its values or bins."""

    feature: str
    answers: Mapping[str, tuple[str, ...]]


@dataclass(frozen=True)
class Contribution:
    """What one feature, or a few together, add to each class's score, in the classes' order."""

    features: tuple[str, ...]
    values: tuple[str, ...]
    scores: tuple[float, ...]
    log_odds: float
    """What they add to the score of the account's ``label``, less that of its ``rival``."""


@dataclass(frozen=True)
class Prospect:
    """What measuring a gap could change.

    The probability of the account's ``label`` could become anything from ``low`` to ``high``.
    ``answers`` maps the values or ranges that would give another class to that class.
    """

    feature: str
    low: float
    high: float
    answers: Mapping[str, str]


@dataclass(frozen=True)
class Range:
    """By class, the least and the most that a posterior can be, given what the gaps may hide."""

    lower: Mapping[str, float]
    upper: Mapping[str, float]


@dataclass(frozen=True)
class Account:
    """The answer of a classifier other than NBC and NCC2. What it doesn't give is empty or None.

    If it is a sum of terms, ``base`` and the contributions add up to ``scores``. Those are natural
    logarithms in the classes' order, None for a class that can't occur. ``rival`` is the next best
    class. The strongest contributions and prospects come first.
    """

    label: str | None
    plausible: tuple[str, ...]
    posterior: Mapping[str, float]
    rival: str | None
    base: tuple[float | None, ...]
    contributions: tuple[Contribution, ...]
    scores: tuple[float | None, ...]
    prospects: tuple[Prospect, ...]
    sentences: tuple[str, ...] = ()


@dataclass(frozen=True)
class Explanation:
    """One row's answer and the reasons for it. ``row`` counts from 1.

    ``base``, ``posterior``, ``lower`` and ``upper`` map each class to its base rate, NBC's
    posterior and NCC2's bounds, which are no confidence interval. ``sentences`` says it in words.
    ``bootstrap`` is a 95% interval for the posterior of NBC's class, or None from a saved model.
    ``accounts`` has the other classifiers by name, and ``account`` is the evidence classifier's.

    The last fields are by classifier, for those with posteriors. ``tipping_point`` is the gamma up
    to which the answer stays, or None if it always does, and ``tipping_feature`` is the feature
    that then matters most. ``ranges`` is empty unless gaps are in doubt. NBC's are bounds, given
    the cuts, and the others' are estimates.
    """

    row: int
    ncc2: tuple[str, ...]
    nbc: str
    posterior: Mapping[str, float]
    lower: Mapping[str, float]
    upper: Mapping[str, float]
    robustness: float
    evidence: tuple[Evidence, ...]
    causes: tuple[Cause, ...]
    measurements: tuple[Measurement, ...]
    sentences: tuple[str, ...] = ()
    id: str | None = None
    base: Mapping[str, float] = field(default_factory=dict)
    odds: Odds | None = None
    account: Account | None = None
    bootstrap: tuple[float, float] | None = field(default=None, compare=False)
    accounts: Mapping[str, Account] = field(default_factory=dict)
    marks: tuple[str, ...] = ()
    """What in the row makes any answer doubtful, such as an unknown label."""
    tipping_point: Mapping[str, float | None] = field(default_factory=dict)
    tipping_feature: Mapping[str, str | None] = field(default_factory=dict)
    ranges: Mapping[str, Range] = field(default_factory=dict)
