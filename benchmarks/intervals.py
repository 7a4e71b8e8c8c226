"""Print how often the 95% intervals of test and cv cover the truth, on simulated tables.

The truth is the figure that the model learnt from all the training rows reaches on 40,000 fresh
rows. The features are related and have gaps, so naive Bayes is wrong about them, as in real tables.
"""

import argparse
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from common import print_table

import pyncc2

POPULATION = 40_000
FIGURES = (
    *("accuracy", "sensitivity", "specificity", "ppv", "npv", "auc", "brier", "log_loss"),
    *("calibration_slope", "calibration_intercept", "net_benefit", "cost"),
)


class Scenario(NamedTuple):
    name: str
    rows: int
    share: float
    """Of the positive class, in the rows drawn."""
    visits: int = 1
    options: dict[str, object] = {}  # noqa: RUF012


SCENARIOS = (
    Scenario("100 rows, 40%", 100, 0.4),
    Scenario("300 rows, 30%", 300, 0.3),
    Scenario("1,000 rows, 6%", 1000, 0.06, options={"threshold": 0.1}),
    Scenario("80 groups of 5", 400, 0.4, visits=5),
    Scenario("case-control", 300, 0.5, options={"threshold": 0.1, "prevalence": {"yes": 0.05}}),
)


def drawn(scenario: Scenario, rows: int, rng: np.random.Generator) -> pyncc2.Table:
    """Draw patients, each with a class and a level that all their visits share."""
    patient = np.arange(rows) // scenario.visits
    sick = (rng.random(patient[-1] + 1) < scenario.share)[patient]
    level = 1.3 * sick + rng.normal(size=patient[-1] + 1)[patient]
    frame = pd.DataFrame({f"x{j}": level + rng.normal(0, 0.5 + j / 3, rows) for j in range(3)})
    frame["x3"] = rng.normal(0.6 * sick)
    for j in range(3):
        frame[f"s{j}"] = np.where(j * level / 2 + rng.logistic(size=rows) > 0.5, "p", "q")
    frame = frame.mask(rng.random(frame.shape) < 0.1)
    frame = frame.assign(patient=patient, outcome=np.where(sick, "yes", "no"))
    if scenario.visits > 1:
        return pyncc2.read_table(frame, group="patient")
    return pyncc2.read_table(frame, ignore=["patient"])


def coverage(scenario: Scenario, tables: int, seed: int) -> Iterator[list[str]]:
    """Yield the column of test, and then that of cv. An undefined figure is not counted."""
    rng, options = np.random.default_rng(seed), {"positive": "yes", **scenario.options}
    population = drawn(scenario._replace(visits=1), POPULATION, rng)
    hits = {(job, key): [] for job in ("test", "cv") for key in FIGURES}
    for _ in range(tables):
        training, testing = (drawn(scenario, scenario.rows, rng) for _ in range(2))
        truth = pyncc2.test(training, population, **options).indicators["nbc"]
        results = {
            "test": pyncc2.test(training, testing, **options),
            "cv": pyncc2.cross_validate(training, **options),
        }
        for (job, key), own in hits.items():
            found = results[job].indicators["nbc"][key]
            if found.low is not None and truth[key].mean is not None:
                own.append(found.low - 1e-9 <= truth[key].mean <= found.high + 1e-9)
    for job in ("test", "cv"):
        yield [f"{100 * np.mean(hits[job, key]):.0f}" for key in FIGURES]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=400, help="tables for each scenario")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    columns = [
        list(map(" / ".join, zip(*coverage(own, options.tables, options.seed), strict=True)))
        for own in SCENARIOS
    ]
    header = ["% covered, test / cv", *(own.name for own in SCENARIOS)]
    print_table(header, zip(FIGURES, *columns, strict=True))


if __name__ == "__main__":
    main()
