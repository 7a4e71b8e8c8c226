"""The table of metrics. Every report reads it, so a new metric is one more row."""

from collections.abc import Callable, Container, Set
from math import inf
from typing import Literal, NamedTuple, get_args

import numpy as np

from pyncc2._arrays import Values
from pyncc2._validation.statistics import calibration, diagnostic, sites
from pyncc2._validation.statistics.intervals import Interval
from pyncc2._validation.statistics.scored import Ratio, ScoredAnswers


class Metric(NamedTuple):
    """One figure."""

    key: str
    label: str
    needs: Set[str]
    """What the learner must give, and what the run must have: a ``"positive"`` class, ``"rivals"``
    to JNCC2's classifiers, ``"detail"`` (either of these), ``"costs"`` (given, or a positive
    class), ``"ranges"`` for gaps in doubt, ``"sites"`` that are each left out in turn, or the
    ``"reference"`` label of a classifier that it leans on."""
    by_fold: Callable[[ScoredAnswers], Ratio] | None = None
    """As in JNCC2: computed in each fold, and averaged over those in which it is defined."""
    by_run: Callable[[ScoredAnswers], Interval] | None = None
    """Computed with its interval from a whole run, and averaged over the runs."""
    gloss: str = ""
    """What it means in a few words, where ``{positive}`` stands for that class."""
    shown: Literal["everywhere", "comparison", "summary", "report"] = "everywhere"
    """Reports have all. Besides, it is in comparisons of classifiers, in the summary, or both."""
    heading: str = ""
    """Its label in the text report, if that is not ``label`` in capitals."""
    column: str = ""
    """Its label above a column, if that is shorter."""
    decimals: int | None = None
    """None for a share."""
    of_a_subset: bool = False
    """Whether it rests on some of the rows only."""
    fewest_classes: int = 1
    """With fewer it is always the same, and only files and JSON give it."""
    is_weighted: bool = False
    """Whether --prevalence weights its rows."""
    lower_is_better: bool = False
    needs_both_sides: bool = False
    """Whether it rests on the positive rows or the others, whichever are fewer."""
    bounds: tuple[float, float] = (0, 1)
    """The least and the most that it can be."""
    depends_on: Literal["rows", "model", "both"] = "both"
    """What it mostly varies with. In cross-validation, the interval of a figure of the rows alone
    is not widened, and that of a figure of the model needs enough runs to measure how it varies."""
    needs_signal: bool = False
    """Whether it has no interval in cross-validation unless the AUC is clearly above chance."""

    @property
    def is_compared(self) -> bool:
        """Whether comparisons of classifiers show it."""
        return self.shown in ("everywhere", "comparison")


def _rejection_area(rows: ScoredAnswers) -> Ratio:
    return Ratio(np.array([curve.sum() for curve in rows.rejection_curves]), rows.truth.fold_sizes)


def _mean_of(
    values: Callable[[ScoredAnswers], Values],
) -> tuple[Callable[[ScoredAnswers], Ratio], Callable[[ScoredAnswers], Interval]]:
    """Return ``by_fold`` and ``by_run`` for the mean of a value from 0 to 1 that every row has."""
    return lambda rows: rows.mean(values(rows)), lambda rows: rows.truth.indicator(values(rows))


_TEST = {"posteriors", "positive"}
# fmt: off
_ROWS = [
    Metric("accuracy", "accuracy", {"label"}, *_mean_of(lambda rows: rows.correct),
           "right answers"),
    Metric("accuracy_rejection_area", "accuracy-rejection area", {"label", "scores", "rivals"},
           _rejection_area, column="rej. area", shown="comparison",
           gloss="accuracy as doubtful rows are set aside"),

    Metric("sensitivity", "sensitivity", _TEST, by_run=diagnostic.sensitivity, shown="summary",
           gloss="{positive} rows that are found"),
    Metric("specificity", "specificity", _TEST, by_run=diagnostic.specificity, shown="summary",
           gloss="other rows that are cleared"),
    Metric("ppv", "PPV", _TEST, by_run=diagnostic.ppv, shown="summary", is_weighted=True,
           gloss="{positive} answers that are right"),
    Metric("npv", "NPV", _TEST, by_run=diagnostic.npv, shown="summary", is_weighted=True,
           gloss="rows cleared that are not {positive}"),
    Metric("decision_holds", "decision stays", {"label", "ranges"},
           *_mean_of(lambda rows: rows.is_settled), shown="summary", depends_on="model",
           gloss="the same over the whole range of the risk"),
    Metric("accuracy_when_holding", "right when it stays", {"label", "ranges"},
           lambda rows: rows.mean(rows.correct, rows.is_settled), of_a_subset=True,
           shown="summary", gloss="right answers among those"),
    Metric("auc", "AUC", _TEST, by_run=diagnostic.auc, decimals=3, needs_both_sides=True,
           gloss="pairs ranked rightly; 0.5 is chance"),
    Metric("pooled_auc", "pooled AUC", {*_TEST, "sites"}, by_run=sites.pooled_auc, decimals=3,
           shown="summary", depends_on="rows", gloss="in a typical group, by random effects"),
    Metric("brier", "Brier score", _TEST, by_run=diagnostic.brier, shown="report", decimals=3,
           is_weighted=True, lower_is_better=True, gloss="squared error of the probability"),
    Metric("log_loss", "log loss", {"posteriors", "detail"}, by_run=diagnostic.log_loss, decimals=3,
           shown="comparison", is_weighted=True, lower_is_better=True, bounds=(0, inf),
           gloss="surprise at the truth; lower is better"),
    Metric("calibration_slope", "calibration slope", _TEST, by_run=calibration.slope, decimals=2,
           shown="summary", is_weighted=True, needs_both_sides=True, bounds=(-inf, inf),
           needs_signal=True, gloss="1 is ideal; below 1 is too extreme"),
    Metric("calibration_intercept", "calibration intercept", _TEST, by_run=calibration.intercept,
           decimals=2, shown="report", is_weighted=True, needs_both_sides=True,
           bounds=(-inf, inf), gloss="0 is ideal; above 0 is too low"),
    Metric("observed_expected", "observed / expected", _TEST, decimals=2, shown="report",
           by_run=calibration.observed_over_expected, is_weighted=True, needs_both_sides=True,
           bounds=(0, inf), column="O/E", gloss="{positive} rows over those predicted; 1 is ideal"),
    Metric("net_benefit", "net benefit", _TEST, by_run=diagnostic.net_benefit, decimals=3,
           shown="report", is_weighted=True, bounds=(-inf, 1),
           gloss="finds per row, less the price of false alarms"),
    Metric("net_benefit_treat_all", "net benefit, treating all", _TEST, decimals=3, shown="report",
           by_run=diagnostic.net_benefit_of_all, is_weighted=True, depends_on="rows",
           gloss="treating none gives 0"),
    Metric("cost", "cost", {"posteriors", "costs"}, by_run=diagnostic.cost, decimals=3,
           shown="report", is_weighted=True, lower_is_better=True, bounds=(0, inf),
           gloss="of mistakes, per row"),

    Metric("determinacy", "determinacy", {"sets"}, *_mean_of(lambda rows: rows.single),
           heading="PRECISE CLASSIFICATIONS", depends_on="model", gloss="rows that get one class"),
    Metric("single_accuracy", "single accuracy", {"sets"},
           lambda rows: rows.mean(rows.holds, rows.single), of_a_subset=True, shown="summary",
           gloss="right answers among those"),
    Metric("set_accuracy", "set accuracy", {"sets"},
           lambda rows: rows.mean(rows.holds, rows.size > 1), of_a_subset=True, shown="summary",
           fewest_classes=3, gloss="larger sets that hold the true class"),
    Metric("set_size", "set size", {"sets"}, lambda rows: rows.mean(rows.size, rows.size > 1),
           heading="AVERAGE SIZE OF IMPRECISE OUTPUT", decimals=2, of_a_subset=True,
           shown="summary", fewest_classes=3, gloss="classes in those sets"),
    Metric("u65", "u65", {"sets"}, *_mean_of(lambda rows: rows.utility(0.65)),
           heading="UTILITY u65", gloss="like accuracy; a right pair scores 65%"),
    Metric("u80", "u80", {"sets"}, *_mean_of(lambda rows: rows.utility(0.80)),
           heading="UTILITY u80", shown="report", gloss="the same with 80%"),
    Metric("coverage", "coverage", {"sets"}, *_mean_of(lambda rows: rows.holds), shown="report",
           heading="ANSWER HOLDS THE TRUE CLASS", gloss="answers that hold the true class"),
    Metric("nbc_when_precise", "NBC when NCC2 is precise", {"sets", "reference"},
           lambda rows: rows.mean(rows.reference_correct, rows.single), of_a_subset=True,
           heading="NBC accuracy when NCC2 is precise", shown="report",
           gloss="NBC's accuracy where NCC2 gives one class"),
    Metric("nbc_when_imprecise", "NBC when NCC2 is imprecise", {"sets", "reference"},
           lambda rows: rows.mean(rows.reference_correct, ~rows.single), of_a_subset=True,
           heading="NBC accuracy when NCC2 is imprecise", shown="summary",
           gloss="NBC's accuracy where NCC2 gives a set"),
]
# fmt: on
METRICS = {metric.key: metric for metric in _ROWS}
AucKey = Literal["pooled_auc", "auc"]
AUCS = get_args(AucKey)


def auc_key(keys: Container[str]) -> AucKey:
    """Return the AUC by which a classifier is judged: the pooled one, if it has that."""
    return "pooled_auc" if "pooled_auc" in keys else "auc"
