"""The scikit-learn rival of speed.py: 10 runs of 10 folds of binned naive Bayes on one file."""

import sys
import warnings
from pathlib import Path

import arff
import numpy as np
from sklearn.model_selection import RepeatedStratifiedKFold
from sklearn.naive_bayes import CategoricalNB
from sklearn.preprocessing import KBinsDiscretizer

BINS = 10


def main(path: Path) -> None:
    """Print the mean accuracy. A missing number becomes the median, and a missing label a value."""
    with path.open() as file:
        data = arff.load(file, encode_nominal=True)
    table = np.array(data["data"], float)
    x, y = table[:, :-1], table[:, -1].astype(int)
    kinds = [kind for _, kind in data["attributes"][:-1]]
    numeric = np.array([not isinstance(kind, list) for kind in kinds])
    sizes = np.array([len(kind) + 1 if isinstance(kind, list) else BINS for kind in kinds])
    x = np.where(np.isnan(x), np.where(numeric, np.nanmedian(x, axis=0), sizes - 1), x)
    scores = []
    for train, test in RepeatedStratifiedKFold(n_splits=10, random_state=0).split(x, y):
        codes = x.copy()
        if numeric.any():
            binner = KBinsDiscretizer(BINS, encode="ordinal").fit(x[train][:, numeric])
            codes[:, numeric] = binner.transform(x[:, numeric])
        model = CategoricalNB(min_categories=sizes).fit(codes[train], y[train])
        scores.append(model.score(codes[test], y[test]))
    print(np.mean(scores))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(Path(sys.argv[1]))
