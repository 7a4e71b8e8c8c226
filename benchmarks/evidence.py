"""Measure the evidence classifier and --coverage beside their rivals, in one run of five folds."""

import json
import tempfile
import time
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import speed
from common import parser_with_data, print_table
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.ensemble import HistGradientBoostingClassifier

import pyncc2
from pyncc2._learning.maths.decision import best_u65_sets
from pyncc2.sklearn import EvidenceClassifier

FOLDS = {"runs": 1, "folds": 5}
PARTS = ("small", "blanked", "clinical", "coverage", "growth", "time")
Tables = dict[str, pyncc2.Table]


class Outsider(ClassifierMixin, BaseEstimator):
    """Boosting or InterpretML's EBM, with its defaults and the evidence classifier's set rule."""

    def __init__(self, name: str) -> None:
        self.name = name

    def fit(self, X: pd.DataFrame, y: Any) -> Self:
        self.model_ = HistGradientBoostingClassifier(random_state=1)
        if self.name == "ebm":
            from interpret.glassbox import ExplainableBoostingClassifier

            self.model_ = ExplainableBoostingClassifier(outer_bags=2, n_jobs=1)  # 14 take long
        self.filled_ = X.columns[X.notna().any()]  # boosting refuses an empty column
        self.classes_ = self.model_.fit(X[self.filled_], y).classes_
        return self

    def predict_proba(self, X: pd.DataFrame) -> Any:
        return self.model_.predict_proba(X[self.filled_])

    def predict_set(self, X: pd.DataFrame) -> Any:
        return best_u65_sets(self.predict_proba(X))


def small_sets(folder: Path) -> Tables:
    """Read the sets of at most 3,500 rows, without the nominal columns that name their rows."""
    tables = {}
    for path in sorted(folder.glob("*.arff")):
        if path.stem != "wine" and len(frame := pyncc2.read_table(path).to_frame()) <= 3500:
            names = [
                n for n in frame.select_dtypes("category") if frame[n].nunique() > 0.9 * len(frame)
            ]
            tables[path.stem] = pyncc2.read_table(path, ignore=names, as_is=True)
    return tables


def quality(tables: Tables, rivals: list[str], figures: list[str], **gaps: Any) -> None:
    """Print the mean of each figure, and the first figure for each table."""
    names = ["evidence", "nbc", *rivals]
    named = [(n, Outsider(n)) if n in ("boosting", "ebm") else n for n in names]
    found = pyncc2.compare(list(tables.values()), classifiers=named, **FOLDS, **gaps)
    assert not found.failures, found.failures
    values = np.array(
        [
            [
                [table[n].get(key, table[n]["accuracy"]).mean for n in names]
                for table in found.indicators
            ]
            for key in figures
        ],
        float,  # an infinite log loss is None, and becomes NaN
    )
    rows = [*zip(tables, values[0], strict=True)]
    rows += [
        (f"mean {key}", by_table.mean(axis=0))
        for key, by_table in zip(figures, values, strict=True)
    ]
    rows.append(
        (f"mean {figures[0]}, every other table from the second", values[0, 1::2].mean(axis=0))
    )
    lines = [[label, *(f"{value:.3f}" for value in row)] for label, row in rows]
    lines.append(["tables above evidence", *(values[0] > values[0, :, :1] + 1e-9).sum(axis=0)])
    print_table([figures[0], *names], lines)


def half_blanked(tables: Tables) -> None:
    """Print the log loss with half of the new cells blanked, beside that of the class shares."""
    found = pyncc2.compare(
        list(tables.values()), classifiers="evidence", blank_testing=["random=0.5"], **FOLDS
    )
    rows = []
    for (name, table), indicators in zip(tables.items(), found.indicators, strict=True):
        shares = table.to_frame().iloc[:, -1].value_counts(normalize=True).to_numpy()
        entropy = -shares[shares > 0] @ np.log(shares[shares > 0])
        rows.append((name, indicators["evidence"]["log_loss"].mean, entropy))
    rows.append(("mean", *np.mean([row[1:] for row in rows], axis=0)))
    lines = ([name, f"{loss:.3f}", f"{loss - entropy:+.3f}"] for name, loss, entropy in rows)
    print_table(["half blanked", "log loss", "over the class shares'"], lines)


def model_sizes(tables: Tables) -> None:
    """Print how large the model of each whole table is."""
    rows = []
    for name, table in tables.items():
        card = json.loads(pyncc2.describe(table, classifiers="evidence").to_json())["evidence"]
        terms = [*card["curves"], *card["joint"]]
        used = {axis["name"] for term in terms for axis in term["axes"]}
        entries = sum(len(np.ravel(term["points"])) // 2 for term in terms)
        rows.append([name, len(table.features), len(used), len(card["joint"]), entries])
    print_table(["table", "features", "in the model", "pairs and triples", "entries"], rows)


def coverage(tables: Tables, *, pooled: bool) -> None:
    """Print what --coverage 0.9 gives to the classes of 30 rows or more, and the sets' size."""
    held: dict[str, list[float]] = {"evidence+coverage": [], "nbc+coverage": []}
    sizes: dict[str, list[float]] = {name: [] for name in held}
    for table in tables.values():
        options = {
            "classifiers": "evidence",
            "coverage": 0.9,
            "pooled": pooled,
            "predictions": True,
        }
        result = pyncc2.cross_validate(table, **FOLDS, **options)
        truth = table.to_frame().iloc[:, -1].cat.codes.to_numpy()[result.held_out[:, 0] - 1]
        for name in held:
            sets, large = result.predictions[name].sets, np.flatnonzero(np.bincount(truth) >= 30)
            held[name] += [100 * sets[truth == c, c].mean() for c in large]
            sizes[name].append(sets.sum(axis=1).mean())
    rows = ([n, np.mean(held[n]), min(held[n]), f"{np.mean(sizes[n]):.2f}"] for n in held)
    print_table(
        [f"{len(tables)} tables, pooled={pooled}", "mean coverage", "least", "set size"], rows
    )


def growth() -> None:
    """Time fits on synthetic tables of numbers that all tell of the class."""

    def seconds(n_rows: int, n_features: int, n_classes: int) -> str:
        random = np.random.default_rng(1)
        y = np.arange(n_rows) % n_classes
        X = random.normal(random.normal(0, 0.3, (n_classes, n_features))[y])
        start = time.process_time()
        EvidenceClassifier().fit(X, y)
        return f"{time.process_time() - start:.2f}"

    shapes = [(2000, 10, 3), (20_000, 10, 3), (200_000, 10, 3), (2000, 100, 3), (2000, 1000, 3)]
    shapes += [(100, 2000, 2), (2000, 10, 100)]
    print_table(
        ["rows", "features", "classes", "processor seconds"], ([*s, seconds(*s)] for s in shapes)
    )


def whole_process(path: Path) -> None:
    """Time cv with and without the evidence classifier, on two cores."""
    with tempfile.TemporaryDirectory() as scratch:
        plain = [*speed.PYNCC2, "cv", str(path), "--jobs", "2", "--out", "."]
        timings = speed.Bench(Path(scratch)).side_by_side(
            plain, [*plain, "--classifier", "evidence"]
        )
        without, added = (timing.seconds for timing in timings)
    print(f"cv on {path.stem}: {without:.2f} s; with evidence {added / without:.1f} times that\n")


def main() -> None:
    parser = parser_with_data(__doc__)
    parser.add_argument("--clinical", type=Path, required=True, help="folder of CSV files")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    rivals = ["logistic", "forest", "boosting"]
    parser.add_argument("--rivals", nargs="*", choices=[*rivals, "ebm"], default=rivals)
    arguments = parser.parse_args()
    parts, rivals, small = arguments.parts, arguments.rivals, small_sets(arguments.data)
    files = sorted(arguments.clinical.glob("*.csv"))
    clinical = {path.stem: pyncc2.read_table(path) for path in files if "visits" not in path.stem}
    if "small" in parts:
        quality(small, rivals, ["u65", "accuracy", "log_loss"])
    if "blanked" in parts:
        quality(small, rivals, ["u65"], blank_training=["random=0.3"], blank_testing=["random=0.3"])
        half_blanked(small | clinical)
    if "clinical" in parts:
        quality(clinical, rivals, ["auc", "calibration_slope"])
        model_sizes(clinical)
    if "coverage" in parts:
        coverage(small, pooled=False)
        coverage(clinical, pooled=False)
        coverage(clinical, pooled=True)
    if "growth" in parts:
        growth()
    if "time" in parts:
        whole_process(arguments.data.resolve() / "credit.g.arff")


if __name__ == "__main__":
    main()
