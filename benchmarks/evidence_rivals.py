"""The data sets, folds and rival classifiers of ``evidence.py``."""

import time
import warnings
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from common import read
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import pyncc2
from pyncc2._arrays import MISSING, Floats, Ints, is_missing
from pyncc2._induction.folds import Dealer
from pyncc2._models.sample import Sample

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
    if name == "boosting":
        return HistGradientBoostingClassifier(categorical_features=nominal, random_state=SEED)
    if name == "ebm":
        from interpret.glassbox import ExplainableBoostingClassifier

        kinds = np.where(nominal, "nominal", "continuous").tolist()
        return ExplainableBoostingClassifier(feature_types=kinds, n_jobs=1)
    numbers = make_pipeline(SimpleImputer(keep_empty_features=True), StandardScaler())
    labels = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    encode = ColumnTransformer([("labels", labels, nominal), ("numbers", numbers, ~nominal)])
    if name == "forest":
        return make_pipeline(encode, RandomForestClassifier(200, random_state=SEED))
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
