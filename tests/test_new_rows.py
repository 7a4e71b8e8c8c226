"""The checks on rows to classify, and the columns that a validation is judged by."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from checked import N, arff, copied, read, study, symptoms, visits

import pyncc2
from pyncc2 import DataError
from pyncc2._data.checks.drift import Drift, profile_of
from pyncc2._data.table.subgroups_and_scores import with_subgroups_and_scores


def strong(n=200, seed=0, **first):
    rows = study(n, seed, **first)
    is_ill = rows.outcome == "ill"
    smokes = is_ill ^ (rows.index % 4 == 0)
    rows.insert(0, "smoker", np.where(smokes, "yes", "no"))
    return rows.assign(marker=(rows.marker + 1.5 * is_ill).round(2))


def scores(training, new, **options):
    return pyncc2.predict(training, new, **options).predictions["nbc"].scores


@pytest.mark.parametrize("names", [("Y", "N"), (True, False), (1, 0), ("oui", "non")])
def test_other_names_for_yes_and_no_match_between_files(names):
    training, new = strong(), strong(30, 1)
    respelt = new.assign(smoker=np.where(new.smoker == "yes", *names))
    wanted = scores(training, new)
    assert (scores(training, respelt) == wanted).all()
    assert (scores(training, pyncc2.read_table(respelt, keep="marker")) == wanted).all()


def test_a_saved_model_remembers_codes_units_and_keys(here):
    import pyreadstat

    training, new = strong(nr=range(200)), strong(30, 1, nr=range(500, 530))
    wanted = scores(training, new)

    def coded(rows):
        return rows.assign(
            nr=rows.nr.astype(float),
            smoker=np.where(rows.smoker == "yes", 1.0, 2.0),
            marker=rows.marker.astype(str) + " mg/L",
        )

    labels = {"smoker": {1: "yes", 2: "no"}}
    pyreadstat.write_sav(coded(training), "t.sav", variable_value_labels=labels)
    pyncc2.fit("t.sav").save("m.json")
    model = pyncc2.load_model("m.json")
    assert (scores(model, coded(new)) == wanted).all()
    with pytest.raises(DataError, match="the unit 'mg/dL' here, and the unit 'mg/L' in"):
        scores(model, coded(new).replace("mg/L", "mg/dL", regex=True))


@pytest.mark.parametrize(
    "change",
    [
        {"smoker": lambda rows: rows.smoker.map({"yes": "current", "no": "never"})},
        {"smoker": lambda rows: rows.smoker.map({"yes": 1, "no": 2})},
        {"marker": lambda rows: rows.marker * 88.4},
        {"marker": lambda rows: rows.marker / 18},
        {"marker": lambda rows: rows.marker * 3},
        {"marker": lambda rows: rows.marker.astype(str) + "%"},
    ],
)
def test_a_used_column_that_is_unlike_training_is_a_question(change, cli):
    (name,) = change
    strong().to_csv("t.csv", index=False)
    strong(40, 1).assign(**change).to_csv("new.csv", index=False)
    cli("fit t.csv -o m.json")
    for command in ("predict t.csv", "test m.json", "explain t.csv"):
        assert f"--keep {name} " in cli.refusal(f"{command} new.csv")
    cli(f"predict m.json new.csv --keep {name}")
    cli(f"test t.csv new.csv --ignore {name}")


def test_an_unused_column_or_another_cohort_is_no_question():
    training, new = strong(), strong(60, 1)
    assert len(scores(training, new.assign(age=new.age * 365, marker=new.marker + 1.5))) == 60


def lognormal(spread, shift=0):
    return lambda rng, n: np.exp(rng.normal(shift, spread, n)).round(3)


def normal(mean, spread):
    return lambda rng, n: rng.normal(mean, spread, n).round(1)


def often_zero(rng, n):
    return lognormal(0.7)(rng, n) * (rng.random(n) < 0.3)


def with_the_ill(rng, n):
    return np.where(rng.random(n) < 0.25, lognormal(1, 3)(rng, n), lognormal(1)(rng, n))


def share_asked(old, new, n_new, factor=1):
    rng, asked = np.random.default_rng(0), 0
    for _ in range(200):
        drift = Drift(None, [None], [np.zeros((2, 2), int)], {0: profile_of(old(rng, 200))})
        for block in np.array_split(new(rng, n_new) * factor, 2):
            drift.add([block], {})
        asked += drift.mostly_far(0) is not None
    return asked / 200


@pytest.mark.parametrize(
    ("values", "factors"),
    [
        (normal(78, 14), [2.2, 1 / 2.2]),
        (lognormal(1.1), [10, 1 / 10, 18, 1 / 18, 88, 1 / 88, 1000]),
        (often_zero, [10, 1000]),
        (normal(0, 3), [18]),
    ],
)
def test_another_unit_is_nearly_always_seen(values, factors):
    assert min(share_asked(values, values, 100, factor) for factor in factors) > 0.9


@pytest.mark.parametrize("n_new", [3, 10, 100])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        (lognormal(1.5), lognormal(1.5)),
        (often_zero, often_zero),
        (lognormal(1.1), lognormal(1.1, 1)),
        (normal(52, 13), normal(78, 8)),
        (normal(0, 3), normal(-5, 3)),
        (with_the_ill, lognormal(1, 3)),
    ],
)
def test_sicker_or_older_rows_are_seldom_asked_about(old, new, n_new):
    assert share_asked(old, new, n_new) <= 0.03


def test_another_unit_within_the_training_range_is_a_question(cli, write):
    for part in ("train", "new"):
        rows = pd.read_csv(Path(__file__).parent / "raw" / f"new-unit.{part}.csv")
        rows.to_csv(f"{part}.csv", index=False)
        write(f"{part}.arff", arff(rows))
    cli("fit train.csv -o m.json")
    for training in ("train.csv", "m.json"):
        assert "'bilirubin' is unlike" in cli.refusal(f"predict {training} new.csv")
        cli(f"predict {training} new.csv --keep bilirubin")
    cli("predict train.csv new.csv --ignore bilirubin")
    assert "'bilirubin' is unlike" in cli("predict train.arff new.arff").err


def test_odd_values_are_marked_beside_their_row():
    new = strong(6, 1)
    new.loc[1, "marker"], new.loc[2, "marker"], new.loc[3, "age"] = 900, np.nan, np.nan
    new.loc[[2, 4], "smoker"] = "former"
    rows = json.loads(pyncc2.predict(strong(), new).to_json())["predictions"]
    unknown = "'smoker' has a value unknown in training"
    far = "'marker' is far outside the training range"
    marks = [row.get("marks", []) for row in rows]
    assert marks == [[], [far], [unknown, "lacks 'marker'"], [], [unknown], []]


@pytest.mark.parametrize("n_shared", [3, 10, 40])
def test_training_rows_among_the_testing_rows_are_a_question(n_shared):
    training, new = strong(), strong(50, 1)
    mixed = pd.concat([new, training[:n_shared]])[new.columns[::-1]]
    with pytest.raises(DataError, match=f"{n_shared} of the {50 + n_shared} testing rows"):
        pyncc2.test(training, mixed)
    wanted = pyncc2.test(training, new).indicators
    assert pyncc2.test(training, mixed, overlap="drop").indicators == wanted
    assert pyncc2.test(training, mixed, overlap="keep").indicators != wanted


def test_overlap_among_few_features_is_told_by_the_ids():
    rows = symptoms(300, 3).assign(nr=range(300))[["nr", "s0", "s1", "s2", "outcome"]]
    with pytest.raises(DataError, match="30 of the 130 testing rows"):
        pyncc2.test(rows[:200], rows[170:])
    assert pyncc2.test(rows[:200], rows[200:].assign(nr=range(100))).indicators


def test_copies_that_were_made_before_a_split_are_a_question():
    rows = copied(study())
    with pytest.raises(DataError, match="testing rows are also in"):
        pyncc2.test(rows[:200], rows[200:])


@pytest.mark.parametrize("width", [2, 5, 8, 12, 20])
def test_rows_that_are_equal_by_chance_are_no_overlap(width):
    for seed, (n_old, n_new) in enumerate([(30, 30), (40, 400), (400, 40), (500, 500)] * 3):
        rows = symptoms(n_old + n_new, width, seed)
        assert pyncc2.test(rows[:n_old], rows[n_old:]).indicators


def test_other_visits_of_training_patients_are_a_question():
    rows = visits(range(40), shuffle=True).rename(columns={"x": "patient"})
    with pytest.raises(DataError, match="share their 'patient' with a row of"):
        pyncc2.test(rows[:80], rows[80:])
    assert pyncc2.test(rows[rows.patient < 28], rows[rows.patient >= 28]).indicators


def test_dropping_misses_no_patient_whose_group_a_copy_has_merged():
    rows = visits(range(40)).rename(columns={"x": "patient"})
    first = rows[rows.patient < 30]
    copies = first[::3][:12].assign(patient=range(15, 27))  # entered under another patient too
    training = pyncc2.read_table(pd.concat([first, copies]))
    assert training._table.origin.copies == 12
    testing = rows.assign(marker=rows.marker + 0.005)
    found = json.loads(pyncc2.test(training, testing, overlap="drop").to_json())
    assert found["indicators"]["nbc"]["accuracy"]["rows"] == 30
    unseen = json.loads(pyncc2.test(training, testing[testing.patient >= 30]).to_json())
    assert found["table_one"] == unseen["table_one"]


def test_dropping_takes_all_the_rows_of_a_patient_who_is_named_once():
    rows = visits([f"P{k}" for k in range(40)]).rename(columns={"x": "patient"})
    rows["patient"] = rows.patient.mask(rows.patient.duplicated())
    testing = rows[60:].assign(marker=rows.marker[60:] + 0.005)
    found = pyncc2.test(rows[:75], testing, overlap="drop")
    assert found.indicators["nbc"]["accuracy"].rows == 45


def test_a_second_visit_is_told_from_another_patient_with_the_same_number():
    rows = visits(range(40)).rename(columns={"x": "patient"})
    with pytest.raises(DataError, match="40 of the 40 testing rows share their 'patient'"):
        pyncc2.test(rows[::3], rows[1::3])
    assert pyncc2.test(rows[::3], rows[1::3][::-1].assign(patient=range(40))).indicators


def test_a_score_is_no_feature_and_raises_no_doubt():
    rows = study(old=np.arange(N), rule=["yes", "no", None], risk=["12%", "40%", "5%"])
    rows.insert(0, "oracle", (rows.outcome == "ill") * 1)
    table = read(rows, score=["oracle", "old", "RULE", "risk"])
    assert (table.schema.names, table.origin.options.id) == (("age", "marker", "ward"), None)
    found = np.array([score.values[:3] for score in table.scores[1:]])
    np.testing.assert_equal(found, [[0, 1, 2], [1, 0, np.nan], [0.12, 0.4, 0.05]])
    later = with_subgroups_and_scores(read(rows, ignore="oracle"), (), ("old", "rule", "risk"))
    np.testing.assert_equal([score.values[:3] for score in later.scores], found)
    assert later.schema.names == table.schema.names


@pytest.mark.parametrize("role", [{}, {"ignore": "site"}, {"group": "site"}])
def test_subgroups_come_from_a_column_in_any_role(role):
    (site,) = read(study(site=[3, 1, 20]), by="site", **role).subgroups
    assert [site.attribute.labels[code] for code in site.values[:3]] == ["3", "1", "20"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": "marker"}, "holds measurements"),
        ({"by": "outcome"}, "names the class"),
        ({"by": "wart"}, "Did you mean 'ward'"),
        ({"score": "ward"}, "'ward'"),
    ],
)
def test_unfit_subgroups_and_scores_are_refused(options, message):
    with pytest.raises(DataError, match=message):
        read(study(), **options)
