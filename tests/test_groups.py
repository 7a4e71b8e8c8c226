import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import StratifiedGroupKFold
from studies import patients, saved, visits

import pyncc2
from pyncc2._induction.folds import Dealer
from pyncc2._induction.splits import Splits


@pytest.mark.parametrize("n_groups", [5, 12, 80, 900])
def test_no_fold_outer_or_inner_parts_a_group(n_groups):
    rng = np.random.default_rng(n_groups)
    groups = rng.permutation(np.arange(n_groups).repeat(rng.integers(1, 9, n_groups)))
    labels = (rng.random(len(groups)) < rng.beta(0.3, 0.9, n_groups)[groups]).astype(int)
    dealer = Dealer(labels, 3, groups)
    folds = list(dealer.folds(1, 5))
    assert all(map(len, folds))
    assert sorted(np.concatenate(folds)) == list(range(len(groups)))
    inner = [
        own.left_out.rows_of(e)
        for own in dealer.inner(Splits.holding_out(folds), 4)
        for e in range(5)
    ]
    for rows in [*folds, *inner, dealer.share(0.3)]:
        assert set(groups[rows]).isdisjoint(np.delete(groups, rows))

    def unevenness(folds):
        counts = np.array([np.bincount(labels[fold], minlength=2) for fold in folds])
        return (counts / counts.sum(axis=0)).std(axis=0).mean()

    if n_groups > 5:
        theirs = [fold for _, fold in StratifiedGroupKFold(5).split(labels, labels, groups)]
        assert unevenness(folds) <= 1.5 * unevenness(theirs) + 0.005
        runs = list(dealer.folds(2, 5))
        assert {tuple(fold) for fold in runs[:5]} != {tuple(fold) for fold in runs[5:]}


def test_groups_take_away_what_a_patients_other_visits_gave(cli):
    frame = visits().assign(marker=lambda own: "m" + own.marker.astype(int).astype(str))
    leaky = cli.json("cv --runs 1 --ignore patient", saved(frame, "v.csv"))["indicators"]["nbc"]
    honest = cli.json("cv v.csv --runs 1 --group patient")["indicators"]["nbc"]
    assert leaky["accuracy"]["mean"] > 0.95
    assert honest["accuracy"]["mean"] < 0.7
    assert honest["accuracy"]["high"] - honest["accuracy"]["low"] > 0.2

    assert cli.json("fit v.csv -o a.json --ignore patient --select-features")["selected"]["marker"]
    assert not cli.json("fit v.csv -o b.json --group patient --select-features")["selected"][
        "marker"
    ]


def test_leaving_one_group_out_gives_each_groups_figures(cli):
    frame = patients().assign(site=lambda own: np.array(list("NSEW"))[own.index % 4])
    found = cli.json("cv --class outcome --group site --folds 4", saved(frame, "p.csv"))["groups"]
    assert [(own["group"], own["rows"]) for own in found] == [(name, 60) for name in "ENSW"]
    east, rest = frame.site == "E", frame.drop(columns="site")
    wanted = pyncc2.test(rest[~east], rest[east]).indicators["nbc"]
    for key in ("accuracy", "auc", "sensitivity"):
        assert found[0]["indicators"]["nbc"][key]["mean"] == pytest.approx(wanted[key].mean)
    assert "NBC by group" in cli("cv p.csv --class outcome --group site --folds 4").out
    assert "4 groups with a class can't fill 10 folds" in cli.refusal(
        "cv p.csv --class outcome --group site"
    )


def test_split_keeps_groups_whole_and_test_warns_where_they_are_not(cli):
    cli("split --group patient", saved(visits(), "v.csv"))
    training, testing = (
        set(pd.read_csv(f"v-{part}.csv").patient) for part in ("training", "testing")
    )
    assert training.isdisjoint(testing)
    assert "also occur" not in cli("test v-training.csv v-testing.csv --group patient").err
    assert (
        f"{len(training)} of its 60 groups" in cli("test v-training.csv v.csv --group patient").err
    )


def test_tuning_needs_a_group_to_leave_out(cli):
    line = "cv --group patient --folds 2 --caution auto"
    assert "only one group" in cli.refusal(
        line, saved(visits().assign(patient=lambda own: own.patient % 2), "v.csv")
    )
