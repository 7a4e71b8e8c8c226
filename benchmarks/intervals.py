"""Print how often the 95% intervals of test and cv cover the truth, on simulated tables.

The truth is the figure that the model learnt from all the training rows reaches on 20,000 fresh
rows. The features are related and have gaps, so naive Bayes is wrong about them, as in real tables.
An existing score, a noisy risk, is judged beside the classifiers.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from common import print_table

import pyncc2

POPULATION = 20_000
OF_THE_LEADER = (
    *("accuracy", "sensitivity", "specificity", "ppv", "npv", "auc", "brier", "log_loss"),
    *("calibration_slope", "calibration_intercept", "observed_expected", "net_benefit", "cost"),
)
OF_NCC2 = ("determinacy", "u65", "u80")


class Scenario(NamedTuple):
    name: str
    rows: int
    share: float
    """Of the positive class, in the rows drawn."""
    visits: int = 1
    options: dict[str, object] = {}  # noqa: RUF012
    signal: float = 1.0
    """How far the classes lie apart. Where they are close, models vary most with their rows."""


SCENARIOS = (
    Scenario("100 rows, 40%", 100, 0.4),
    Scenario("300 rows, 30%", 300, 0.3),
    Scenario("1,000 rows, 6%", 1000, 0.06, options={"threshold": 0.1}),
    Scenario("80 groups of 5", 400, 0.4, visits=5),
    Scenario("200 rows, weak", 200, 0.3, options={"threshold": 0.3}, signal=0.4),
    Scenario("case-control", 300, 0.5, options={"threshold": 0.1, "prevalence": {"yes": 0.05}}),
)


def drawn(scenario: Scenario, rows: int, rng: np.random.Generator) -> pyncc2.Table:
    """Draw patients, each with a class and a level that all their visits share."""
    patient = np.arange(rows) // scenario.visits
    sick = (rng.random(patient[-1] + 1) < scenario.share)[patient]
    level = 1.3 * scenario.signal * sick + rng.normal(size=patient[-1] + 1)[patient]
    frame = pd.DataFrame({f"x{j}": level + rng.normal(0, 0.5 + j / 3, rows) for j in range(3)})
    frame["x3"] = rng.normal(0.6 * scenario.signal * sick)
    for j in range(3):
        frame[f"s{j}"] = np.where(j * level / 2 + rng.logistic(size=rows) > 0.5, "p", "q")
    frame = frame.mask(rng.random(frame.shape) < 0.1)
    share = scenario.options.get("prevalence", {"yes": scenario.share})["yes"]
    odds = share / (1 - share) * np.exp(0.8 * rng.normal(level - 0.65, 0.8))
    frame = frame.assign(risk=odds / (1 + odds), outcome=np.where(sick, "yes", "no"))
    if scenario.visits > 1:
        frame.insert(0, "patient", patient + rng.integers(10**12))
    group = "patient" if scenario.visits > 1 else None
    return pyncc2.read_table(frame, group=group, score=["risk"], as_is=True)


def estimates(result: pyncc2.Result) -> Iterator[tuple[str, pyncc2.Estimate]]:
    """Yield the figures whose intervals are put to the test, each with its name in the table."""
    yield from ((key, result.indicators[result.leader][key]) for key in OF_THE_LEADER)
    yield from ((f"NCC2's {key}", result.indicators["ncc2"][key]) for key in OF_NCC2)
    for rival, differences in result.differences.items():
        yield from ((f"{key} less {rival}'s", found) for key, found in differences.items())


def trials(scenario: Scenario, given: argparse.Namespace) -> dict[str, list[np.ndarray]]:
    """Return, by figure and then for test and cv, the truth and the limits on each table."""
    rng = np.random.default_rng(given.seed)
    options = {"positive": "yes", "classifiers": [given.classifier], "jobs": 1, **scenario.options}
    population = drawn(scenario._replace(visits=1), POPULATION, rng)
    found = defaultdict(lambda: ([], []))
    for _ in range(given.tables):
        training, testing = (drawn(scenario, scenario.rows, rng) for _ in range(2))
        truth = dict(estimates(pyncc2.test(training, population, **options)))
        tested = pyncc2.test(training, testing, **options)
        validated = pyncc2.cross_validate(training, runs=given.runs, **options)
        for job, result in enumerate((tested, validated)):
            for name, estimate in estimates(result):
                found[name][job].append((truth[name].mean, estimate.low, estimate.high))
    return {name: [np.array(rows, float) for rows in by_job] for name, by_job in found.items()}


def coverage(rows: np.ndarray) -> str:
    """Give the share of the intervals that cover, and in brackets their number if some lack one."""
    truth, low, high = rows[np.isfinite(rows).all(axis=1)].T
    if not len(truth):
        return "none"
    covers = (low - 1e-9 <= truth) & (truth <= high + 1e-9)
    return f"{100 * covers.mean():.1f}" + (f" ({len(truth)})" if len(truth) < len(rows) else "")


def width(rows: np.ndarray) -> str:
    """Give the mean width of the intervals."""
    _, low, high = rows[np.isfinite(rows).all(axis=1)].T
    return f"{np.mean(high - low):.4g}" if len(low) else "none"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--classifier", default="nbc", help="the leader; any other meets NBC too")
    parser.add_argument("--tables", type=int, default=400, help="tables for each scenario")
    parser.add_argument("--runs", type=int, default=10, help="runs of each cross-validation")
    parser.add_argument("--scenario", type=int, action="append", help="only this column, from 1")
    parser.add_argument("--seed", type=int, default=1)
    given = parser.parse_args()
    scenarios = [SCENARIOS[number - 1] for number in given.scenario or ()] or SCENARIOS
    columns = [trials(scenario, given) for scenario in scenarios]
    for title, summary in (("% covered", coverage), ("mean width", width)):
        rows = (
            [name, *(" / ".join(map(summary, column[name])) for column in columns)]
            for name in columns[0]
        )
        print_table([f"{title}, test / cv", *(scenario.name for scenario in scenarios)], rows)


if __name__ == "__main__":
    main()
