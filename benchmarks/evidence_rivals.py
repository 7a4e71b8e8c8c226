"""The data sets, folds and rival classifiers of ``evidence.py``."""

import time
import warnings
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from common import read
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import pyncc2
from pyncc2._arrays import MISSING, Bools, Floats, Ints, is_missing
from pyncc2._induction.folds import Dealer
from pyncc2._models.sample import Sample
from pyncc2.sklearn import EvidenceClassifier

FOLDS = 5
SEED = 1


class Data(NamedTuple):
    """A named data set."""

    name: str
    sample: Sample

    def splits(self, runs: int) -> list[tuple[Ints, Ints]]:
        """Return each fold's training and testing rows: those of ``cv --folds 5``."""
        rows = np.arange(len(self.sample.labels))
        folds = Dealer(self.sample.labels, SEED).folds(runs, FOLDS)
        return [(np.setdiff1d(rows, testing), testing) for testing in folds]

    def blanked(self, share: float) -> "Data":
        """Return a copy that has lost a share of its cells at random."""
        random = np.random.default_rng(SEED)
        columns = tuple(
            np.where(random.random(len(column)) < share, MISSING if size else np.nan, column)
            for column, size in zip(self.sample.columns, self.sample.sizes, strict=True)
        )
        return Data(f"{self.name}-blanked", self.sample._replace(columns=columns))


def load(path: Path) -> Data:
    """Read a data set, without the nominal columns that name its rows."""
    table = (read(path) if path.suffix == ".arff" else pyncc2.read_table(path))._table
    kept = [c for c in table.features if (c.attribute.size or 0) < 0.9 * len(table.labels)]
    columns = tuple(column.values for column in kept)
    sizes = tuple(column.attribute.size for column in kept)
    sample = Sample(columns, sizes, table.labels, len(table.schema.classes))
    return Data(path.stem, sample.take(np.flatnonzero(table.labels != MISSING)))


def matrix(sample: Sample) -> Floats:
    """Return the rows as numbers, with NaN for a gap."""
    return np.column_stack([np.where(is_missing(c), np.nan, c) for c in sample.columns])


def rival(name: str, training: Sample) -> Any:
    """Return an unfitted scikit-learn classifier for the rows of ``matrix``."""
    nominal = np.array([size is not None for size in training.sizes])
    if name == "evidence":
        return EvidenceClassifier(categorical_features=nominal)
    if name == "boosting":
        return HistGradientBoostingClassifier(categorical_features=nominal, random_state=SEED)
    if name.startswith("ebm"):
        from interpret.glassbox import ExplainableBoostingClassifier

        kinds = np.where(nominal, "nominal", "continuous").tolist()
        bags = int(name.removeprefix("ebm") or 14)  # 14 is its default
        return ExplainableBoostingClassifier(feature_types=kinds, outer_bags=bags, n_jobs=1)
    numbers = make_pipeline(SimpleImputer(keep_empty_features=True), StandardScaler())
    labels = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    encode = ColumnTransformer([("labels", labels, nominal), ("numbers", numbers, ~nominal)])
    if name == "forest":
        return make_pipeline(encode, RandomForestClassifier(200, random_state=SEED))
    if name == "untuned logistic":
        return make_pipeline(encode, LogisticRegression(max_iter=300))
    search = GridSearchCV(
        LogisticRegression(max_iter=300),
        {"C": np.logspace(-2, 2, 9)},
        scoring=_log_likelihood,
        cv=KFold(FOLDS, shuffle=True, random_state=SEED),
    )
    return make_pipeline(encode, search)


def _log_likelihood(model: Any, rows: Floats, labels: Ints) -> float:
    """Score a fold, even if it has a class that the model has not seen."""
    chances = (model.predict_proba(rows) * (model.classes_ == labels[:, None])).sum(axis=1)
    return float(np.log(np.maximum(chances, 1e-4)).mean())


def rival_posteriors(
    name: str, data: Data, runs: int, cache: Path | None
) -> list[tuple[Floats, float]]:
    """Return each fold's posteriors, and the processor seconds that its fit took."""
    results = []
    for fold, (training, testing) in enumerate(data.splits(runs)):
        file = cache / f"{name}-{data.name}-{fold}.npz" if cache else None
        if file and file.exists():
            with np.load(file) as kept:
                results.append((kept["posteriors"], float(kept["seconds"])))
            continue
        sample = data.sample.take(training)
        rows = matrix(data.sample)
        rows[:, np.isnan(rows[training]).all(axis=0)] = 0  # boosting refuses an empty column
        model = rival(name, sample)
        posteriors = np.zeros((len(testing), sample.n_classes))
        with warnings.catch_warnings(action="ignore"):
            start = time.process_time()
            model.fit(rows[training], sample.labels)
            seconds = time.process_time() - start
            posteriors[:, model.classes_] = model.predict_proba(rows[testing])
        if file:
            np.savez(file, posteriors=posteriors, seconds=seconds)
        results.append((posteriors, seconds))
    return results


def mapie_sets(base: str, data: Data, coverage: float, cache: Path | None) -> Bools:
    """Return MAPIE's split conformal sets with a limit for each class, fold after fold.

    A quarter of the training rows set the limits. As with --coverage, a class that has too few
    is in every set, one without training rows is in none, and an empty set gets the top class.
    """
    from mapie.classification import SplitConformalClassifier

    file = cache / f"mapie-{base}-{data.name}.npy" if cache and base != "evidence" else None
    if file and file.exists():
        return np.load(file)
    rows, labels, parts = matrix(data.sample), data.sample.labels, []
    for training, testing in data.splits(1):
        aside = training[next(Dealer(labels[training], SEED).folds(1, 4))]
        rest = np.setdiff1d(training, aside)
        model = rival(base, data.sample)
        sets = np.tile(np.isin(range(data.sample.n_classes), labels[training]), (len(testing), 1))
        with warnings.catch_warnings(action="ignore"):
            model.fit(rows[rest], labels[rest])
            given = _Given(model.classes_)
            held, new = model.predict_proba(rows[aside]), model.predict_proba(rows[testing])
            for place, c in enumerate(model.classes_):
                own = labels[aside] == c
                if own.sum() > 1 / (1 - coverage):  # MAPIE refuses fewer
                    mapie = SplitConformalClassifier(given, coverage, prefit=True)
                    mapie.conformalize(held[own], labels[aside][own])
                    sets[:, c] = mapie.predict_set(new)[1][:, place, 0]
        empty = np.flatnonzero(~sets.any(axis=1))
        sets[empty, model.classes_[new[empty].argmax(axis=1)]] = True
        parts.append(sets)
    if file:
        np.save(file, np.vstack(parts))
    return np.vstack(parts)


class _Given(ClassifierMixin, BaseEstimator):
    """Takes posteriors as its rows, so that they are worked out once for all classes."""

    def __init__(self, classes: Ints) -> None:
        self.classes = self.classes_ = classes

    def fit(self, rows: Floats, labels: Ints) -> "_Given":
        return self

    def predict_proba(self, rows: Floats) -> Floats:
        return rows

    def predict(self, rows: Floats) -> Ints:
        return self.classes_[rows.argmax(axis=1)]
