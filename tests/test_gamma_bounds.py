"""Ranges against the complete tables from which values were removed within gamma."""

import itertools
import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pyncc2

CASES = Path(__file__).with_name("cases")
CLASSES = ("a", "b", "c")


def new_row(write, case, line):
    header = (CASES / case).read_text().partition("@data")[0]
    return write("new.arff", f"{header}@data\n{line}\n")


def ranges(result, name="nbc"):
    return result.predictions[name].lower, result.predictions[name].upper


def chances_of_a_gap(rng, shape, gamma):
    """Return chances, with the values last, whose odds are as far apart as gamma allows."""
    odds = rng.uniform(0.1, 1, (*shape[:-1], 1)) * gamma ** rng.integers(2, size=shape)
    return odds / (1 + odds)


def column_of(counts, gaps, values):
    return np.repeat([*values, None], [*(counts - gaps), gaps.sum()])


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("gamma", [2, 6])
def test_nbcs_range_holds_the_complete_tables_posterior(seed, gamma):
    """Training gaps go by value and class, and a new row's by value. The counts are exact."""
    rng = np.random.default_rng(seed)
    n_classes, values = 2 + seed % 2, list("uvwx")[: 2 + seed % 3]
    sizes = rng.integers(3000, 6000, n_classes)
    columns, shares, in_new_rows = {}, [], []
    for name in ("first", "second"):
        chances = rng.dirichlet(np.full(len(values), 8), n_classes)
        counts = np.array(list(map(rng.multinomial, sizes, chances)))
        gaps = (counts * chances_of_a_gap(rng, counts.shape, gamma)).round().astype(int)
        columns[name] = np.concatenate([*map(column_of, counts, gaps, [values] * n_classes)])
        shares.append((counts + 1) / (sizes[:, None] + len(values)))
        in_new_rows.append(chances_of_a_gap(rng, (len(values),), gamma))
    training = pd.DataFrame(columns).assign(y=np.repeat(CLASSES[:n_classes], sizes))
    rows = list(itertools.product([*values, None], repeat=2))
    new = pd.DataFrame(rows, columns=["first", "second"])
    tables = (pyncc2.read_table(frame, as_is=True) for frame in (training, new.assign(y="a")))
    lower, upper = ranges(pyncc2.predict(*tables, gamma=gamma))

    for row, low, high in zip(rows, lower, upper, strict=True):
        complete = sizes + 1.0
        for value, share, lost in zip(row, shares, in_new_rows, strict=True):
            complete *= share @ lost if value is None else share[:, values.index(value)]
        complete /= complete.sum()
        assert (low - 2e-3 <= complete).all()  # rounding to whole rows, and the one row added
        assert (complete <= high + 2e-3).all()
    assert lower.min() > 0
    assert upper.max() < 1


@pytest.mark.parametrize("gamma", [2, 3, 8])
def test_a_number_whose_cut_the_gaps_hide_is_weighed(gamma):
    """The ill lose their high values and the well their low ones, until nothing is left to see."""
    kept = np.arange(1200) / 60
    low, high, more_low, more_high = (
        np.linspace(start, start + 9.99, int(300 * odds))
        for odds in (1, gamma)
        for start in (0, 10)
    )
    hidden = {"ill": [*low, *more_high], "well": [*more_low, *high]}
    y = np.repeat(list(hidden), len(kept) + len(hidden["ill"]))
    complete = np.concatenate([[*kept, *values] for values in hidden.values()])
    recorded = np.concatenate([[*kept, *[np.nan] * len(values)] for values in hidden.values()])
    sex = np.resize(["f", "m"], len(y))

    def predicted(marker, **options):
        table = pyncc2.read_table(pd.DataFrame({"marker": marker, "sex": sex, "y": y}), as_is=True)
        new = pd.DataFrame({"marker": [3.0, 15.0], "sex": "f"})
        return pyncc2.predict(table, new, classifiers=["nbc", "evidence"], **options)

    found, truth = predicted(recorded, gamma=gamma), predicted(complete).predictions["nbc"].scores
    assert abs(truth - 0.5).min() > 0.02
    for name in ("nbc", "evidence"):
        assert found.predictions[name].scores == pytest.approx(0.5, abs=0.01)
        lower, upper = ranges(found, name)
        assert ((lower <= truth) & (truth <= upper)).all()


@pytest.mark.parametrize(
    ("case", "row", "name", "gamma", "truth"),
    [
        ("hidden.arff", "?,ill", "nbc", 3, 0.526),
        ("dropped.arff", "15,f,ill", "nbc", 3, 0.57),
        ("recorded.arff", "neg,ill", "logistic", 6, 0.559),
    ],
)
def test_three_tables_on_which_a_range_missed_the_truth(case, row, name, gamma, truth, write):
    new, options = new_row(write, case, row), {"classifiers": name, "gamma": gamma}
    pyncc2.fit(CASES / case, **options).save("m.json")
    for training in (CASES / case, pyncc2.load_model("m.json")):
        lower, upper = ranges(pyncc2.predict(training, new, **options), name)
        assert lower[0, 0] < truth < upper[0, 0]


def test_an_answer_that_jncc2s_test_leaves_single_is_not_called_safe(cli, write, here):
    line = f"{CASES / 'dropped.arff'} {new_row(write, 'dropped.arff', '15,f,ill')} --out ."
    (found,) = cli.json(f"explain {line} --gamma 3 --resamples 0")["explanations"]
    assert found["ncc2"] == ["well"]
    assert found["sentences"][0].endswith("does not show it to be safe from the gaps of marker.")
    assert found["tipping_feature"] == {"nbc": "marker"}
    warning = "NCC2 leaves 'marker' out, so its single answers are not shown to be safe"
    for command in ("test", "predict", "test --classifier evidence --classifier ncc2"):
        assert warning in " ".join(cli(f"{command} {line} --gamma 3").out.split())
    # Beside a risk model, only the JSON and the text file have NCC2's answers.
    risk = f"test {line} --gamma 3 --threshold 0.5 --positive ill"
    assert "NCC2" not in cli(risk).out
    assert warning in " ".join(next(here.glob("Results_*.txt")).read_text().split())
    assert warning in " ".join(cli.json(risk)["notices"])


def test_a_variant_of_ncc2_has_its_limits_beside_it(cli):
    printed = cli(f"cv {CASES / 'dropped.arff'} --runs 1 --classifier ncc2:gamma=3 --out .").out
    assert "NCC2 leaves 'marker' out" in printed


def test_mar_sensitivity_weighs_a_dropped_feature(cli):
    line = f"mar-sensitivity {CASES / 'dropped.arff'} --runs 1 --out ."
    found = cli.json(f"{line} --classifier nbc --classifier ncc2")
    for holding in found["holding"].values():
        assert next(iter(holding["features"])) == "marker"
        assert holding["together"]["hold"][found["gammas"].index(4)] < 0.05
    printed = " ".join(cli(line).out.split())
    assert "only given the cuts of 'marker'" in printed
    assert "NCC2 leaves 'marker' out" in printed


def test_the_bands_of_a_dropped_number_take_new_rows(write):
    header, _, rows = (CASES / "dropped.arff").read_text().partition("@data\n")
    halves = [rows.splitlines()[start::2] for start in (0, 1)]
    first, second = (
        write(f"{k}.arff", f"{header}@data\n" + "\n".join(half)) for k, half in enumerate(halves)
    )
    pyncc2.fit(first).update(second).save("m.json")
    marker, _ = json.loads(Path("m.json").read_text())["features"]
    assert np.sum(marker["bands"]["counts"]) == 1200
    new = new_row(write, "dropped.arff", "15,f,ill\n?,m,ill")
    grown, whole = (
        ranges(pyncc2.predict(training, new, gamma=3))
        for training in (pyncc2.load_model("m.json"), CASES / "dropped.arff")
    )
    assert np.array(grown) == pytest.approx(np.array(whole), abs=0.01)


def test_a_model_without_those_bands_assumes_the_worst(write):
    pyncc2.fit(CASES / "dropped.arff").save("m.json")
    document = json.loads(Path("m.json").read_text())
    del document["features"][0]["bands"]
    new = new_row(write, "dropped.arff", "15,f,ill\n?,m,ill")
    known, unknown = (
        ranges(pyncc2.predict(pyncc2.load_model(path), new, gamma=3))[1]
        for path in ("m.json", write("old.json", json.dumps(document)))
    )
    assert (unknown >= known - 1e-3).all()
    assert (unknown > known + 0.01).any()


CLAIMS = r"\b(holds?|held) (unless|however|in|over|at|whatever)|answers (that )?hold|decision holds"


@pytest.mark.parametrize(
    "line",
    [
        "cv train.arff --runs 1 --gamma 2",
        "test train.arff test.arff --gamma 2",
        "predict train.arff noclass.arff --gamma 2",
        "explain train.arff noclass.arff --row 2 --resamples 0",
        "mar-sensitivity train.arff --runs 1",
    ],
)
def test_only_a_bound_is_said_to_hold_and_each_limit_is_on_the_console(line, cli):
    estimated = " ".join(cli(f"{line} --classifier evidence").out.split())
    assert not re.search(CLAIMS, estimated)
    assert "estimate" in estimated
    assert "given the cuts of" in " ".join(cli(line).out.split())


@pytest.mark.parametrize("only_value", ["yes", "1"])
def test_an_answer_does_not_hold_while_some_gaps_are_not_weighed(only_value, cli, write):
    rows = {
        f"high,{only_value},ill": 24,
        "low,?,ill": 6,
        "?,?,ill": 10,
        "high,?,well": 12,
        "low,?,well": 36,
    }
    write("t.csv", "crp,smoker,y\n" + "".join(f"{row}\n" * n for row, n in rows.items()))
    write("n.csv", f"crp,smoker\nhigh,{only_value}\n")
    for line in ("explain t.csv n.csv", "mar-sensitivity t.csv --runs 1"):
        printed = " ".join(cli(f"{line} --as-is").out.split())
        assert not re.search(CLAIMS, printed)
        assert re.search("(weigh|allows for) the gaps of '?smoker", printed)
        assert re.search(CLAIMS, " ".join(cli(f"{line} --as-is --ignore smoker").out.split()))


def test_nothing_is_1_times_as_likely(cli, write, here):
    rows = {"u,ill": 501, "v,ill": 499, "?,ill": 1000, "u,well": 500, "v,well": 500, "?,well": 1000}
    write("t.csv", "k,y\n" + "".join(f"{row}\n" * n for row, n in rows.items()))
    write("n.csv", "k\nu\n")
    assert 1 < cli.json("explain t.csv n.csv")["explanations"][0]["tipping_point"]["nbc"] < 1.01
    assert "so near a tie" in cli("explain t.csv n.csv").out
    for line in ("explain t.csv n.csv", "cv t.csv --runs 1", "mar-sensitivity t.csv --runs 1"):
        cli(f"{line} --gamma 1 --html")
    cli("calculator t.csv --classifier nbc --gamma 1 -o Results_calculator.html")
    for report in here.glob("Results_*"):
        assert not re.search(r"(?<![\d.])1\s+times", report.read_text("utf-8"))
