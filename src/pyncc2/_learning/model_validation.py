"""What a model remembers of its own cross-validation. The model file has these fields as keys."""

from dataclasses import dataclass
from typing import Literal

Verdict = Literal["better", "not shown to be better", "no better"]
FigureKey = Literal[
    "auc",
    "pooled_auc",
    "calibration_slope",
    "observed_expected",
    "sensitivity",
    "specificity",
    "accuracy",
]


@dataclass(frozen=True)
class StoredEstimate:
    """A figure and its 95% limits. What is undefined is None."""

    mean: float | None
    low: float | None
    high: float | None


@dataclass(frozen=True)
class ModelValidation:
    """How one classifier did on the training rows, in folds that it had not learnt from."""

    classifier: str
    runs: int
    folds: int
    groups: int | None
    rows: int
    positive: str | None
    cases: int | None
    threshold: float | None
    """These three are None unless there are two classes. ``cases`` counts the positive rows."""
    baseline: float
    """The accuracy of always answering the commonest class."""
    figures: dict[FigureKey, StoredEstimate]
    against_chance: Verdict
    findings: tuple[str, ...]
