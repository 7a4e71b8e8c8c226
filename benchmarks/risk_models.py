"""Measure the pooled AUC's interval, and false findings that a calibration curve strays."""

import argparse

import numpy as np
import pandas as pd
from common import print_table
from sklearn.metrics import roc_auc_score

import pyncc2

# The sites, how far three of five features are shifted in the positive rows, and how much that
# shift varies between sites.
STUDIES = [(4, 0, 0), (4, 0.25, 0), (8, 0.25, 0), (4, 0.6, 0.2), (8, 0.6, 0.2)]
FRESH_ROWS = 5000


def patients(rng: np.random.Generator, sizes: list[int], shifts: np.ndarray) -> pd.DataFrame:
    """Return the patients of some sites. Given the features, the log odds are a straight line."""
    site = np.repeat(np.arange(len(sizes)), sizes)
    is_ill = rng.random(len(site)) < 0.3
    x = rng.normal(size=(len(site), 5))
    x[:, :3] += (is_ill * shifts[site])[:, None]
    frame = pd.DataFrame(x.round(3), columns=list("abcde"))
    return frame.assign(site=site, outcome=np.where(is_ill, "yes", "no"))


def study(seed: int, n_sites: int, shift: float, spread: float) -> list[float]:
    """Return the true AUC, where its interval lies, and whether the curve is said to stray."""
    rng = np.random.default_rng(seed)
    sizes = rng.integers(50, 150, n_sites).tolist()
    frame = patients(rng, sizes, rng.normal(shift, spread, n_sites))
    table = pyncc2.read_table(frame, as_is=True, group="site")
    by_site = pyncc2.cross_validate(table, runs=1, folds=n_sites, classifiers="evidence")
    found = by_site.indicators["evidence"]["pooled_auc"]

    fresh = patients(rng, [FRESH_ROWS], np.array([shift]))
    answers = pyncc2.predict(table, fresh, classifiers="evidence", as_is=True).predictions
    truth = roc_auc_score(fresh.outcome == "yes", answers["evidence"].scores[:, 1])
    rows = pyncc2.read_table(frame, as_is=True, ignore="site")
    findings = pyncc2.cross_validate(rows, runs=3, classifiers="evidence").findings
    strays = any("strays" in text for text in findings)
    return [truth, found.low <= truth <= found.high, truth < found.low, strays]


def main() -> None:
    """Print a line for each kind of study."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=200, help="of each kind")
    count = parser.parse_args().studies

    def line(kind: tuple[int, float, float]) -> list[object]:
        auc, *shares = np.mean([study(seed, *kind) for seed in range(count)], axis=0).tolist()
        return [kind[0], f"{auc:.2f}", *(100 * share for share in shares)]

    header = ["Sites", "True AUC", "Interval contains it", "Interval is too high", "Curve strays"]
    print_table(header, map(line, STUDIES))


if __name__ == "__main__":
    main()
