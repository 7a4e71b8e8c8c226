"""How useful the sets are: NBC, NCC2 and MAPIE's conformal sets, on the same folds."""

import random
import warnings
from functools import partial
from typing import Any, Self

import numpy as np
from common import mean_of, parser_with_data, print_table, read
from mapie.classification import CrossConformalClassifier
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.model_selection import KFold

import pyncc2
from pyncc2._induction import naive_bayes
from pyncc2._induction.folds import Dealer
from pyncc2._induction.inducer import Inducer
from pyncc2._induction.splits import Splits
from pyncc2._jobs.study import training_sample
from pyncc2._models import decision
from pyncc2._models.decision import utility
from pyncc2._models.sample import Sample
from pyncc2._options.settings import DEFAULT_SEED

INDICATORS = ("u65", "coverage", "determinacy")
CONFIDENCE = 0.9
SMALL_ROWS = 3500
SAMPLE_SIZES = (100, 300, 1000)


class RowNumberBayes(ClassifierMixin, BaseEstimator):
    """Our NBC for MAPIE, which takes no gaps or labels: X holds row numbers of ``sample``."""

    def __init__(self, sample: Any, classes: Any) -> None:
        self.sample, self.classes = sample, classes

    def __sklearn_clone__(self) -> "RowNumberBayes":
        return RowNumberBayes(self.sample, self.classes)

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from the rows in X, and score all the others."""
        others = np.setdiff1d(np.arange(len(self.sample.labels)), X[:, 0])
        self.classes_ = np.arange(len(self.classes))
        self.posterior_ = np.full((len(self.sample.labels), len(self.classes)), np.nan)
        _, counts, rows = Inducer(self.sample).induce(Splits.holding_out([others]))
        scores = naive_bayes.log_scores(counts, rows)[:, self.classes]
        self.posterior_[others] = decision.posteriors(scores)
        return self

    def predict_proba(self, X: Any) -> Any:
        """Return the posterior of rows that it did not learn from."""
        return self.posterior_[X[:, 0].astype(int)]

    def predict(self, X: Any) -> Any:
        """Return the likeliest class."""
        return self.predict_proba(X).argmax(axis=1)


def conformal(sample: Sample, runs: int) -> list[float]:
    """Return the indicators of cross-conformal sets. An empty set scores 0."""
    rows, found = np.arange(len(sample.labels)), []
    for fold in Dealer(sample.labels, DEFAULT_SEED).folds(runs, 10):
        train = np.setdiff1d(rows, fold)
        classes, y = np.unique(sample.labels[train], return_inverse=True)
        inner = KFold(5, shuffle=True, random_state=0)
        model = CrossConformalClassifier(RowNumberBayes(sample, classes), CONFIDENCE, cv=inner)
        sets = model.fit_conformalize(train[:, None], y).predict_set(fold[:, None])[1][:, :, 0]
        holds, size = (sets & (classes == sample.labels[fold, None])).any(axis=1), sets.sum(axis=1)
        found.append(
            [utility(holds / np.maximum(size, 1), 0.65).mean(), holds.mean(), np.mean(size == 1)]
        )
    return (100 * np.mean(found, axis=0)).tolist()


def main() -> None:
    """Report on the small sets, and then on wine and on samples of the large ones."""
    parser = parser_with_data(__doc__)
    parser.add_argument("--runs", type=int, default=10)
    options = parser.parse_args()
    warnings.filterwarnings("ignore", module="mapie|sklearn")
    small, others = {}, {}
    for path in sorted(options.data.glob("*.arff")):
        table = read(path)
        if len(table) <= SMALL_ROWS:
            (others if path.stem == "wine" else small)[path.stem] = table
            continue
        for size in SAMPLE_SIZES:
            others[f"{path.stem}, {size} rows"] = read(
                path, partial(random.Random(0).sample, k=size)
            )
    report(small, options.runs)
    report(others, options.runs)


def report(tables: dict[str, pyncc2.Table], runs: int) -> None:
    """Print each data set's u65, and then the means of all the indicators."""
    results: dict[str, dict[str, list[float]]] = {}
    for name, table in tables.items():
        own = results[name] = {"NBC": []}
        variants = {
            "NCC2": {},
            "epsilon 0.05": {"epsilon": 0.05},
            "caution auto": {"caution": "auto"},
        }
        for title, settings in variants.items():
            result = pyncc2.cross_validate(table, runs=runs, **settings)
            own[title] = [mean_of(result, "ncc2", indicator) for indicator in INDICATORS]
        own["NBC"] = [mean_of(result, "nbc", "accuracy")] * 2 + [100.0]
        own["MAPIE 90%"] = conformal(training_sample(table._table)[0], runs)

    titles = list(own)
    print_table(
        ["u65", *titles], ([name, *(own[t][0] for t in titles)] for name, own in results.items())
    )
    means = {title: np.mean([own[title] for own in results.values()], axis=0) for title in titles}
    rows = ([title, *(f"{value:.2f}" for value in mean)] for title, mean in means.items())
    print_table([f"Mean of {len(results)} sets", *INDICATORS], rows)


if __name__ == "__main__":
    main()
