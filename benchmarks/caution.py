"""How useful the sets are: NBC, NCC2 and MAPIE's conformal sets, on the same folds."""

import warnings
from typing import Any, Self

import numpy as np
from common import SMALL_ROWS, parser_with_data, print_table, read
from mapie.classification import CrossConformalClassifier
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.model_selection import KFold

import pyncc2
from pyncc2.sklearn import NaiveBayes

INDICATORS = ("u65", "coverage", "determinacy")
TITLES = {
    "nbc": "NBC",
    "ncc2:s=1": "NCC2",
    "ncc2:epsilon=0.05": "epsilon 0.05",
    "ncc2": "caution auto",
    "mapie": "MAPIE 90%",
}


class RowNumberBayes(ClassifierMixin, BaseEstimator):
    """Our NBC for MAPIE, which takes no gaps or labels: X holds places in ``frames[0]``."""

    def __init__(self, frames: list[Any], n_classes: int) -> None:
        self.frames, self.n_classes = frames, n_classes

    def __sklearn_clone__(self) -> "RowNumberBayes":
        return RowNumberBayes(self.frames, self.n_classes)

    def fit(self, X: Any, y: Any) -> Self:
        self.classes_ = np.arange(self.n_classes)
        self.bayes_ = NaiveBayes().fit(self.frames[0].iloc[X[:, 0]], y)
        return self

    def predict_proba(self, X: Any) -> Any:
        chances = np.zeros((len(X), self.n_classes))
        chances[:, self.bayes_.classes_] = self.bayes_.predict_proba(self.frames[0].iloc[X[:, 0]])
        return chances

    def predict(self, X: Any) -> Any:
        return self.predict_proba(X).argmax(axis=1)


class Conformal(BaseEstimator):
    """Cross-conformal 90% sets over NBC, from five inner folds."""

    def fit(self, X: Any, y: Any) -> Self:
        self.classes_, codes = np.unique(y, return_inverse=True)
        self.frames_ = [X]
        bayes = RowNumberBayes(self.frames_, len(self.classes_))
        self.sets_ = CrossConformalClassifier(bayes, 0.9, cv=KFold(5, shuffle=True, random_state=0))
        self.sets_.fit_conformalize(np.arange(len(X))[:, None], codes)
        return self

    def predict_set(self, X: Any) -> Any:
        self.frames_[0] = X
        return self.sets_.predict_set(np.arange(len(X))[:, None])[1][:, :, 0]


def main() -> None:
    """Report on the small sets, and then on parts of the large ones, which tuned nothing."""
    parser = parser_with_data(__doc__)
    parser.add_argument("--runs", type=int, default=1)
    options = parser.parse_args()
    warnings.filterwarnings("ignore", module="mapie|sklearn")
    tables = {path.stem: read(path) for path in sorted(options.data.glob("*.arff"))}
    large = {name: table for name, table in tables.items() if len(table) > SMALL_ROWS}
    small = {name: table for name, table in tables.items() if name not in (*large, "wine")}
    report(small, ["all"], options.runs)
    report(large, [100, 300, 1000], options.runs)


def report(tables: dict[str, pyncc2.Table], sizes: list[int | str], runs: int) -> None:
    """Print each data set's u65, and then the means of all the indicators."""
    rivals = ["ncc2:s=1", "ncc2:epsilon=0.05", ("mapie", Conformal())]
    found = pyncc2.compare(
        list(tables.values()), runs=runs, train_size=sizes, caution="auto", classifiers=rivals
    )
    if found.failures:
        raise SystemExit(found.failures[0])
    figures = 100 * np.array(
        [[[trial[c][key].mean for key in INDICATORS] for c in TITLES] for trial in found.indicators]
    )
    names = [f"{name}, {size} rows" for name in tables for size in sizes]
    by_set = zip(names, figures[:, :, 0], strict=True)
    print_table(["u65", *TITLES.values()], ([name, *u65] for name, u65 in by_set))
    means = zip(TITLES.values(), figures.mean(axis=0), strict=True)
    print_table([f"Mean of {len(names)}", *INDICATORS], ([title, *mean] for title, mean in means))


if __name__ == "__main__":
    main()
