"""What an explanation holds."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Evidence:
    """An observed feature's weight in a single-class answer.

    ``ratio`` is how many times as likely NBC finds the value under the answer as under
    ``rival``, the likeliest other class. ``bin`` is a number's range, in the data's own units.
    """

    feature: str
    value: str
    bin: str | None
    rival: str
    ratio: float


@dataclass(frozen=True)
class Cause:
    """Something without which a set would be smaller, and the ``answer`` without it.

    ``kind`` is ``"empty_class"``, ``"instance_gaps"``, ``"training_gaps"``, ``"zero_count"``,
    ``"little_data"``, or ``"combination"`` for all of these at once. ``details`` names the
    classes, features or counts concerned.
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
class Explanation:
    """One row's answer and the reasons for it. ``row`` counts from 1.

    ``posterior``, ``lower`` and ``upper`` map each class to NBC's posterior and NCC2's bounds.
    ``sentences`` says it all in words.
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
