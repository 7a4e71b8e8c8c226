"""Gaps teach nothing: the three laws of docs/evidence.md."""

import itertools
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss, roc_auc_score

import pyncc2

CASES = Path(__file__).with_name("cases")
LEARNING_NOTHING = ["nbc", "evidence", "logistic", "forest"]
NUMERICAL = ["gaussian", "kernel", "npc", "fnpc", "fuhc", "nnpc"]


def noise(seed, n_rows, numbers, labels, rates, share=0.35):
    """Values that tell nothing. ``rates`` are the shares of gaps among the ill and the well."""
    rng = np.random.default_rng(seed)
    is_ill = rng.random(n_rows) < share
    columns = {f"x{j}": rng.normal(size=n_rows).round(2) for j in range(numbers)}
    columns |= {f"s{j}": rng.choice(list("abcd"), n_rows) for j in range(labels)}
    frame = pd.DataFrame(columns)
    frame = frame.mask(rng.random(frame.shape) < np.where(is_ill, *rates)[:, None])
    return frame.assign(y=np.where(is_ill, "ill", "well"))


def scores(name, training, new, **options):
    table, rows = (pyncc2.read_table(frame, as_is=True) for frame in (training, new))
    found = pyncc2.predict(table, rows, classifiers=name, **options)
    return found.predictions[name].scores


def auc(name, training, new, **options):
    found = scores(name, training, new, **options)
    return roc_auc_score(new.y == "ill", found[:, 0] - found[:, 1])


@pytest.mark.parametrize("name", LEARNING_NOTHING)
@pytest.mark.parametrize(
    "design", [(4, 4, (0.1, 0.6)), (8, 0, (0.05, 0.8)), (0, 8, (0.7, 0.1)), (4, 4, (0.8, 0.2))]
)
def test_noise_whose_gaps_go_by_class_is_ranked_by_chance(name, design):
    found = [auc(name, noise(seed, 600, *design), noise(9, 1000, *design)) for seed in range(4)]
    assert np.mean(found) == pytest.approx(0.5, abs=0.08)


@pytest.mark.parametrize("name", ["evidence", "logistic"])
@pytest.mark.parametrize(
    "design",
    [(0, 8, (0.9, 0.1), 0.1), (8, 0, (0.9, 0.1), 0.1), (4, 4, (0.97, 0.1)), (4, 4, (1, 0.1))],
)
def test_so_it_is_where_a_class_is_seldom_or_never_measured(name, design):
    found = [auc(name, noise(seed, 400, *design), noise(9, 2000, *design)) for seed in range(8)]
    assert np.mean(found) == pytest.approx(0.5, abs=0.08)


@pytest.mark.parametrize("name", NUMERICAL)
def test_the_numerical_classifiers_do_so_while_each_class_has_many_values(name):
    design = (4, 4, (0.2, 0.6), 0.5)
    found = [auc(name, noise(seed, 600, *design), noise(9, 1000, *design)) for seed in range(4)]
    assert np.mean(found) == pytest.approx(0.5, abs=0.1)


def test_the_summary_says_when_gaps_can_sway_a_classifier(cli):
    training, new = noise(0, 400, 12, 0, (0.05, 0.8)), noise(9, 400, 12, 0, (0.05, 0.8))
    assert auc("kernel", training, new) > 0.6
    training.to_csv("t.csv", index=False)
    assert "Those gaps can sway kernel" in cli("cv t.csv --runs 1 --classifier kernel").out
    assert "can sway" not in cli("cv t.csv --runs 1 --classifier evidence").out


@pytest.mark.parametrize("name", LEARNING_NOTHING)
def test_the_same_gaps_are_learnt_on_request(name):
    training, new = (noise(seed, 400, 2, 2, (0.1, 0.6)) for seed in (0, 9))
    assert auc(name, training, new, gap_as_value=list(training)[:-1]) > 0.85


def test_no_pair_learns_that_two_features_are_recorded_together():
    """Each feature is recorded for half of each class, so only the pattern tells."""

    def table(seed):
        frame = noise(seed, 1500, 2, 2, (0, 0))
        first = np.random.default_rng(seed + 100).random(1500) < 0.5
        second = np.where(frame.y == "ill", first, ~first) ^ (np.arange(1500) % 10 == 0)
        frame.loc[first, ["x0", "s0"]] = np.nan
        frame.loc[second, ["x1", "s1"]] = np.nan
        return frame

    assert auc("evidence", table(0), table(1)) == pytest.approx(0.5, abs=0.06)


def test_cv_names_the_gaps_that_predict_the_class_and_learns_nothing_from_them(cli):
    line = f"cv {CASES / 'gaps-by-class.csv'} --threshold 0.4 --runs 1 --out ."
    found = cli.json(f"{line} --classifier evidence --classifier logistic")["indicators"]
    assert max(found[name]["auc"]["mean"] for name in ("evidence", "logistic")) < 0.6
    (said,) = (text for text in cli(line).out.splitlines() if "--gap-as-value" in text)
    assert "and 7 more predict the class" in said
    assert "and 6 more predict the class" in cli(f"{line} --gap-as-value m0").out


def test_gaps_at_random_are_seldom_said_to_predict_the_class(cli):
    said = []
    for seed in range(20):
        patients = noise(seed, 40, 2, 2, (0.3, 0.3))
        visits = patients.loc[patients.index.repeat(6)].rename_axis("patient")
        visits.to_csv("t.csv")
        said.append("predict the class" in cli("cv t.csv --group patient --runs 1 --as-is").out)
    assert sum(said) <= 2


def telling(seed, n_rows, n_classes):
    rng = np.random.default_rng(seed)
    y = rng.choice(n_classes, n_rows, p=np.arange(1, n_classes + 1) / sum(range(n_classes + 1)))
    shared = rng.normal(y)
    frame = pd.DataFrame({f"x{j}": rng.normal(shared, 0.5).round(2) for j in range(3)})
    frame["sign"] = np.where(rng.random(n_rows) < 0.2 + 0.6 * (y == 0), "present", "absent")
    frame = frame.mask(rng.random(frame.shape) < 0.1 + 0.4 * (y == 0)[:, None])
    return frame.assign(y=np.array(list("abcd"))[y])


@pytest.mark.parametrize(("name", "added"), [("evidence", 0.5), ("nbc", 1)])
@pytest.mark.parametrize(("seed", "n_classes"), [(0, 2), (1, 2), (2, 3), (3, 4)])
def test_a_row_with_no_values_gets_the_class_shares(name, added, seed, n_classes):
    training = telling(seed, 300, n_classes)
    new = training[:20].copy()
    new.iloc[0, :-1] = np.nan
    found, counts = scores(name, training, new), training.y.value_counts().sort_index() + added
    assert found[0] == pytest.approx((counts / counts.sum()).tolist(), abs=1e-12)
    assert np.ptp(found[:, 0]) > 0.2


def cancelling(rng, n_rows):
    """Only the small difference of two large numbers tells."""
    shared, own = rng.normal(size=n_rows), rng.normal(0, 0.3, (2, n_rows))
    frame = pd.DataFrame((shared + own).T.round(3), columns=["before", "after"])
    return frame, own[1] - own[0] > rng.normal(0, 0.1, n_rows)


def rules(rng, n_rows):
    """Some switches decide which other switch counts."""
    b = rng.integers(2, size=(8, n_rows))
    is_ill = np.where(b[0] & b[1], b[2], np.where(b[3] & b[4], 1 - b[5], b[6] | b[7]))
    return pd.DataFrame(np.where(b.T, "on", "off"), columns=list("abcdefgh")), is_ill > 0


def levers(rng, n_rows):
    x = rng.integers(1, 6, (4, n_rows))
    return pd.DataFrame(x.T * 1.0, columns=list("abcd")), x[0] * x[1] > x[2] * x[3]


def ordinary(rng, n_rows):
    x = rng.normal(size=(6, n_rows)).round(2)
    return pd.DataFrame(x.T, columns=list("abcdef")), x[:3].sum(0) > 2 * rng.logistic(size=n_rows)


@pytest.mark.parametrize(
    ("make", "seed"), [*itertools.product([cancelling, rules, levers, ordinary], range(2))]
)
def test_with_half_of_the_cells_blanked_the_loss_is_no_worse_than_the_shares(make, seed):
    rng = np.random.default_rng(seed)
    (training, was_ill), (new, is_ill) = make(rng, 800), make(rng, 2000)
    training["y"] = np.where(was_ill, "ill", "well")
    new = new.mask(rng.random(new.shape) < 0.5).assign(y=np.where(is_ill, "ill", "well"))
    of_shares = log_loss(is_ill, np.full(len(new), was_ill.mean()))
    assert log_loss(is_ill, scores("evidence", training, new)[:, 0]) < of_shares
