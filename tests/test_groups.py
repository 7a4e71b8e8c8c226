import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import StratifiedGroupKFold
from studies import patients, saved, visits

import pyncc2
from pyncc2._learning.batched.folds import FoldSplitter, Splits
from pyncc2.sklearn import EvidenceClassifier, NaiveBayes


@pytest.mark.parametrize("n_groups", [5, 12, 80, 900])
def test_no_fold_outer_or_inner_parts_a_group(n_groups):
    rng = np.random.default_rng(n_groups)
    groups = rng.permutation(np.arange(n_groups).repeat(rng.integers(1, 9, n_groups)))
    labels = (rng.random(len(groups)) < rng.beta(0.3, 0.9, n_groups)[groups]).astype(int)
    splitter = FoldSplitter(labels, 3, groups)
    folds = list(splitter.folds(1, 5))
    assert all(map(len, folds))
    assert sorted(np.concatenate(folds)) == list(range(len(groups)))
    inner = [
        each.left_out.rows_of(e)
        for each in splitter.inner(Splits.holding_out(folds), 4)
        for e in range(5)
    ]
    for rows in [*folds, *inner, splitter.share(0.3)]:
        assert set(groups[rows]).isdisjoint(np.delete(groups, rows))

    def unevenness(folds):
        counts = np.array([np.bincount(labels[fold], minlength=2) for fold in folds])
        return (counts / counts.sum(axis=0)).std(axis=0).mean()

    if n_groups > 5:
        theirs = [fold for _, fold in StratifiedGroupKFold(5).split(labels, labels, groups)]
        assert unevenness(folds) <= 1.5 * unevenness(theirs) + 0.005
        runs = list(splitter.folds(2, 5))
        assert {tuple(fold) for fold in runs[:5]} != {tuple(fold) for fold in runs[5:]}


def test_groups_take_away_what_a_patients_other_visits_gave(cli):
    frame = visits().assign(marker=lambda rows: "m" + rows.marker.astype(int).astype(str))
    leaky = cli.json("cv --runs 1 --ignore patient --as-is", saved(frame, "v.csv"))["indicators"][
        "nbc"
    ]
    honest = cli.json("cv v.csv --runs 1 --group patient")["indicators"]["nbc"]
    assert leaky["accuracy"]["mean"] > 0.95
    assert honest["accuracy"]["mean"] < 0.7
    assert honest["accuracy"]["high"] - honest["accuracy"]["low"] > 0.2

    assert cli.json("fit v.csv -o a.json --as-is --ignore patient --select-features")["selected"][
        "marker"
    ]
    assert not cli.json("fit v.csv -o b.json --group patient --select-features")["selected"][
        "marker"
    ]


def test_leaving_one_group_out_gives_each_groups_figures(cli):
    frame = patients().assign(site=lambda rows: np.array(list("NSEW"))[rows.index % 4])
    found = cli.json("cv --class outcome --group site --folds 4", saved(frame, "p.csv"))["groups"]
    assert [(each["group"], each["rows"]) for each in found] == [(name, 60) for name in "ENSW"]
    east, rest = frame.site == "E", frame.drop(columns="site")
    wanted = pyncc2.test(rest[~east], rest[east]).indicators["nbc"]
    for key in ("accuracy", "auc", "sensitivity"):
        assert found[0]["indicators"]["nbc"][key]["mean"] == pytest.approx(wanted[key].mean)
    assert "NBC by site" in cli("cv p.csv --class outcome --group site --folds 4").out
    assert "4 groups with a class can't fill 10 folds" in cli.refusal(
        "cv p.csv --class outcome --group site"
    )


def test_split_keeps_groups_whole_and_test_asks_where_they_are_not(cli):
    cli("split --group patient", saved(visits(), "v.csv"))
    training, testing = (
        set(pd.read_csv(f"v-{part}.csv").patient) for part in ("training", "testing")
    )
    assert training.isdisjoint(testing)
    cli("test v-training.csv v-testing.csv --group patient")
    shared = len(pd.read_csv("v-training.csv"))
    assert f"{shared} of the " in cli.refusal("test v-training.csv v.csv --group patient")


def test_tuning_needs_a_group_to_leave_out(cli):
    line = "cv --group patient --folds 2 --caution auto"
    assert "only one group" in cli.refusal(
        line, saved(visits().assign(patient=lambda rows: rows.patient % 2), "v.csv")
    )


def test_unequal_groups_are_pooled():
    rows = patients(200).assign(site=["large"] * 100 + ["middling"] * 98 + ["tiny"] * 2)
    table = pyncc2.read_table(rows, class_name="outcome", group="site")
    options = {"runs": 1, "folds": 3, "classifiers": ["gaussian"]}
    found = pyncc2.cross_validate(table, predictions=True, **options)
    truth = rows.outcome.to_numpy()[found.held_out[:, 0] - 1]
    for indicators in (found.indicators, pyncc2.compare(table, **options).indicators[0]):
        for name in ("nbc", "gaussian"):
            right = found.predictions[name].labels == truth
            assert indicators[name]["accuracy"].mean == pytest.approx(right.mean())


@pytest.mark.parametrize(
    ("estimator", "options", "name"),
    [
        (EvidenceClassifier(), {"classifiers": ["evidence"]}, "evidence"),
        (NaiveBayes(select_features=True), {"select_features": True}, "nbc"),
    ],
)
def test_estimators_take_groups_as_the_library_does(estimator, options, name):
    town = [f"t{i % 20}" for i in range(40)]  # tells only which patient it is
    rows = patients(40).assign(town=town).iloc[np.arange(40).repeat(5)]
    X, y, groups = rows.drop(columns="outcome"), rows.outcome, [f"p{i}" for i in rows.index]
    table = pyncc2.read_table(
        rows.assign(who=groups), class_name="outcome", group="who", keep="town"
    )
    wanted = pyncc2.predict(table, X, **options).predictions[name].scores
    assert estimator.fit(X, y, groups=groups).predict_proba(X) == pytest.approx(wanted)
    assert estimator.fit(X, y).predict_proba(X) != pytest.approx(wanted)
    for bad in (groups[1:], [None, *groups[1:]]):
        with pytest.raises(ValueError, match="a group for each of the 200 rows"):
            estimator.fit(X, y, groups=bad)
