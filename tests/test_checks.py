"""Each check on a training table: variants that it must see, and near misses that it must not."""

import json
import re
import shlex

import numpy as np
import pandas as pd
import pytest

import pyncc2
from pyncc2 import DataError
from pyncc2._data.checks.copies import fingerprints, lack_neighbours
from pyncc2._data.formats.read import as_table
from pyncc2._data.table.roles import ReadRequest
from pyncc2._learning.preparation import positive_class
from pyncc2._options.option import checked
from pyncc2._options.settings import ReadOptions

N = 120


def study(n=N, seed=0, **first):
    """Return an ordinary table, with some more columns in front."""
    rng = np.random.default_rng(seed)
    ill = rng.random(n) < 0.4
    usual = {
        "age": rng.integers(20, 90, n),
        "marker": (rng.normal(5, 1, n) + ill).round(2),
        "ward": rng.choice(["east", "west", "south"], n),
        "outcome": np.where(ill, "ill", "well"),
    }
    given = {name: np.resize(np.array(cells, object), n) for name, cells in first.items()}
    return pd.DataFrame(given | usual)


def read(frame, **options):
    return as_table(frame, ReadRequest(checked(ReadOptions, options)))


def column(table, name="x"):
    (found,) = (c for c in table.features if c.attribute.name == name)
    labels = found.attribute.labels
    return [labels[code] for code in found.values] if labels else found.values.tolist()


def questions(frame, **options):
    with pytest.raises(DataError) as stop:
        read(frame, **options)
    return str(stop.value)


RNG = np.random.default_rng(1)


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("lfd", np.arange(1, N + 1)),
        ("weight", RNG.permutation(N) + 1000),
        ("x", RNG.choice(3 * N, N, replace=False)),
        ("Fallnummer", np.cumsum(RNG.integers(1, 500, N))),
        ("k", RNG.choice(9_000_000, N, replace=False) + 1_000_000),
        ("MRN", RNG.choice(10**6, N, replace=False)),
        ("x", [f"{i:04}" for i in RNG.permutation(N)]),
        ("x", [f"AB-{i:x}" for i in range(N)]),
        ("x", [f"{i}{'AB'[i % 2]}" for i in range(1000, 1000 + N)]),
        ("x", [None, None, *range(N - 2)]),
        ("x", np.arange(N) * 10 + 10),
    ],
)
def test_record_ids_are_left_out_and_name_the_rows(name, cells):
    table = read(study(**{name: cells}))
    assert (table.schema.names, table.origin.options.id) == (("age", "marker", "ward"), name)
    assert table.groups is None
    for option in ({"keep": name}, {"as_is": True}):
        assert name in read(study(**{name: cells}), **option).schema.names


@pytest.mark.parametrize("n", [10, 25, 60, 200, 1000])
def test_measurements_are_no_identifiers(n):
    for seed in range(25):
        rng = np.random.default_rng(seed)
        measured = {
            "income": rng.lognormal(10.5, 0.6, n).round(),
            "grams": rng.normal(3400, 500, n).round(),
            "platelets": rng.normal(250, 70, n).round() * 1000,
            "days": rng.exponential(900, n).round(),
            "years": rng.integers(18, 90, n),
        }
        frame = study(n, seed, **measured).sort_values(["income", "years"][seed % 2])
        frame.insert(0, "decade", frame.years // 10)
        table = read(frame.drop(columns="decade") if seed % 4 < 2 else frame, not_missing=[-99])
        assert (table.origin.left_out, table.groups) == ((), None)


def visits(ids, shuffle=False):
    people = study(40).assign(sex=RNG.choice(["f", "m"], 40))
    rows = people.iloc[np.arange(N) // 3].assign(marker=RNG.normal(5, 1, N).round(2))
    rows.insert(0, "x", np.array(ids, object).repeat(3))
    rows = rows[[*rows.columns.drop("outcome"), "outcome"]]
    return rows.sample(frac=1, random_state=0) if shuffle else rows


@pytest.mark.parametrize("shuffle", [False, True])
@pytest.mark.parametrize(
    "ids",
    [
        range(40),
        range(7000, 9000, 50),
        [f"S{i:02}" for i in range(40)],
        [*"abcdefghijklmnopqrstABCDEFGHIJKLMNOPQRST"],
    ],
)
@pytest.mark.parametrize("name", ["x", "subject_id"])
def test_a_repeated_identifier_becomes_the_group(name, ids, shuffle):
    rows = visits(ids, shuffle).rename(columns={"x": name})
    wanted = read(rows, group=name)
    assert len(wanted.groups.attribute.labels) == 40
    for options in ({}, {"ignore": name}, {"id": name}):
        table = read(rows, **options)
        assert (table.origin.options.group, table.schema.names) == (name, wanted.schema.names)
        assert (table.groups.values == wanted.groups.values).all()
    assert read(rows, keep=name).origin.options.group is None


def test_two_repeated_identifiers_are_a_question_unless_they_agree():
    rows = visits(range(40)).rename(columns={"x": "patient"})
    rows.insert(1, "doctor_id", np.arange(N) % 11)
    assert re.search("group='patient'.*group='doctor_id'", questions(rows))
    assert read(rows, group="patient").schema.names == ("age", "marker", "ward", "sex")
    assert read(rows, keep="doctor_id").origin.options.group == "patient"
    assert read(rows.assign(doctor_id=rows.patient + 500)).origin.options.group == "patient"


def test_visits_are_told_by_their_numbers_alone():
    rows = study(x=np.arange(1, 41).repeat(3))
    assert read(rows).origin.options.group == "x"
    assert read(study(PT=RNG.integers(10, 25, N), site_id=range(4))).groups is None


def test_categories_are_no_groups():
    kinds = RNG.integers(0, 14, N)
    for cells in ([f"C{10 + 3 * k}" for k in kinds], [f"{chr(97 + k)}town" for k in kinds], kinds):
        rows = study(x=cells, region=np.array(list("abcd"))[kinds % 4])
        assert read(rows).groups is None


def copied(frame, times=4):
    return pd.concat([frame, *[frame[frame.outcome == "ill"]] * times]).sample(
        frac=1, random_state=0
    )


def test_an_id_that_was_copied_with_its_row_is_still_one():
    table = read(copied(study(k=range(N))))
    assert (table.schema.names, len(set(table.groups.values))) == (("age", "marker", "ward"), N)


def test_a_range_of_numbers_for_each_class_is_a_question():
    rows = study()
    rows.insert(1, "k", RNG.choice(9000, N, replace=False) + 50_000 * (rows.outcome == "ill"))
    assert "their order tells the class" in questions(rows)


def symptoms(n, width, seed=0):
    rng = np.random.default_rng(seed)
    frailty = rng.normal(0, 1, (n, 1))
    signs = np.where(frailty + rng.normal(0, 1, (n, width)) > 0.7, "yes", "no")
    ill = frailty[:, 0] + rng.normal(0, 1, n) > 0.5
    return pd.DataFrame(signs).add_prefix("s").assign(outcome=np.where(ill, "ill", "well"))


@pytest.mark.parametrize(
    "rows",
    [
        copied(study()),
        pd.concat([study(), study()[:15]]),
        study().sample(N, replace=True, random_state=0),
        copied(study().assign(marker=lambda rows: rows.marker.where(rows.index % 3 > 0))),
        copied(symptoms(80, 14)),
        pd.concat([symptoms(150, 7)] * 2),
    ],
)
def test_copies_share_a_group(rows):
    table = read(rows.assign(nr=range(len(rows))), class_name="outcome")
    same = rows.astype(str).fillna("").agg("|".join, axis=1)
    assert table.origin.copies == same.duplicated().sum()
    assert (pd.factorize(same)[0] == pd.factorize(table.groups.values)[0]).all()
    assert read(rows, as_is=True).groups is None


@pytest.mark.parametrize("width", [2, 5, 8, 12, 20])
def test_rows_that_are_alike_by_chance_are_no_copies(width):
    for seed, n in enumerate([30, 100, 300, 1000] * 4):
        assert read(symptoms(n, width, seed)).groups is None


def test_a_list_of_counts_holds_no_copies():
    forms = [["u", "u", "a"], [None, "u", "b"], ["v", "v", "a"], ["v", None, "b"]]
    assert read(pd.DataFrame(forms).loc[np.repeat(range(4), [90, 95, 10, 5])]).groups is None


def test_copies_join_the_groups_that_hold_them():
    rows = copied(study()).assign(site=lambda rows: np.arange(len(rows)) // 2)
    groups = read(rows, class_name="outcome", group="site").groups.values
    for key in (rows.site.to_numpy(), rows.index.to_numpy()):
        assert pd.Series(groups).groupby(key).nunique().max() == 1


def test_neighbours_are_those_of_comparing_every_pair():
    cells = np.unique(RNG.integers(-1, 3, (150, 5)), axis=0)
    differs = cells[:, None] != cells
    wanted = ~((differs[..., :-1].sum(axis=2) == 1) & ~differs[..., -1]).any(axis=1)
    found = lack_neighbours(cells.T, fingerprints(cells.T), np.arange(len(cells)))
    assert 0 < wanted.sum() < len(cells)
    assert (found == wanted).all()


@pytest.mark.parametrize("names", [(1, 0), (2.5, 7), ("krank", "gesund"), ("no", "yes")])
def test_the_class_under_other_names_is_a_question(names):
    rows = study()
    rows.insert(1, "x", pd.Series(np.where(rows.outcome == "ill", *names), dtype=object))
    rows.loc[::9, "x"] = None
    assert "'x' gives away the class" in questions(rows)
    assert "x" in read(rows, keep="x").schema.names
    rows.loc[1::12, "x"] = names[0]  # now only a good test
    assert "x" in read(rows).schema.names


@pytest.mark.parametrize("values", [["cancer", "stroke", "other"], [1.5, 7.25, 3.0]])
def test_a_feature_that_only_one_class_has_is_a_question(values):
    rows = study()
    filled = pd.Series(np.resize(values, len(rows)))
    rows.insert(1, "x", filled.where(rows.outcome == "ill"))
    assert "having a value in 'x' gives away the class" in questions(rows)
    assert "x" in read(rows, keep="x").schema.names
    rows.loc[::5, "x"] = filled  # now only measured more often in the ill
    assert "x" in read(rows).schema.names


@pytest.mark.parametrize(
    "stamp",
    [
        "2024-03-01 13:36:22 CET",
        "2024-03-01T13:36:22.123+01:00[Europe/Rome]",
        "Fri Mar 01 2024 13:36:22 GMT+0100 (Central European Time)",
        "Fri, 01 Mar 2024 13:36:22 +0000",
        "Fri Mar  1 13:36:22 UTC 2024",
        "01mar2024 13:36:22",
        "01MAR2024:13:36:22",
        "March 1st, 2024 at 1:36 p.m.",
        "20240301T133622Z",
        *("1. März 2024", "1er août 1850", "3 de enero de 2024", "2024年3月1日", "1. 3. 2024"),
        *("10000-01-01", "0001-01-01", "2024-03", "03/2024", "Mar-24", "2024Q1", "2024-W05"),
        *(20240301, "01032024", "05-Mar"),
    ],
)
def test_dates_are_left_out(stamp):
    assert read(study(x=[stamp])).origin.reasons == {"x": "dates or times"}


@pytest.mark.parametrize(
    "labels",
    [
        ["10-19", "20-29", "30-39"],
        ["1/2", "1/4", "3/4"],
        ["<20", "20-39", "40+"],
        ["1 week", "6 months", "2 years"],
        ["1st", "2nd", "3rd", "4th"],
        ["1a", "1b", "2a", "2b", "3a", "3b", "4a"],
        ["F", "M", "no"],
        ["N", "S", "no"],
        ["May", "June", "unknown", "UNK"],
        ["2", "3", "4", "5more"],
    ],
)
def test_labels_stay_as_they_are(labels):
    assert column(read(study(x=labels)))[: len(labels)] == labels


def test_two_numbers_answer_as_their_twin_does():
    sign = RNG.random(N) < 0.3
    words, numbers = (study(x=np.where(sign, *pair)) for pair in (("yes", "no"), (2.5, 1)))
    wanted = pyncc2.predict(words, words).predictions["nbc"].scores
    assert (pyncc2.predict(numbers, numbers).predictions["nbc"].scores == wanted).all()
    assert read(numbers, keep="x").features[0].attribute.labels is None


@pytest.mark.parametrize(
    ("cells", "wanted"),
    [
        (["yes", "Y", "TRUE", "1", "no", "n", "False", "0"], ["yes"] * 4 + ["no"] * 4),
        ([1, 0, 1, 0, 1, 0, 1, 0, 0, 1, "yes"], ["yes", "0"]),
        (["Ja", "J", "Nein", "N", "weiß nicht"], ["Ja", "Ja", "Nein", "Nein", "weiß nicht"]),
        (["1 = left", "1", "Left", "2 = right"], ["1 = left"] * 3 + ["2 = right"]),
        (["sand", "sand.", "ｓand", "sand\u200b", "clay"], ["sand"] * 4 + ["clay"]),
    ],
)
def test_names_of_one_value_are_merged(cells, wanted):
    assert column(read(study(x=cells)))[: len(wanted)] == wanted
    assert column(read(study(x=cells), keep="x"))[: len(wanted)] != wanted


AMOUNTS = np.arange(1, 21) / 4


@pytest.mark.parametrize(
    "form", ["{} mg/L", "{}kg", "{} °C", "{} 10^9/L", "{} µmol / l", "{} x10³"]
)
@pytest.mark.parametrize("mark", ".,")
def test_one_unit_in_every_cell_is_dropped(form, mark):
    cells = [form.format(str(x).replace(".", mark)) for x in AMOUNTS]
    assert column(read(study(x=cells)))[:20] == AMOUNTS.tolist()


@pytest.mark.parametrize("odd", ["0.3 mg/dL", "7"])
def test_mixed_units_are_a_question(odd):
    rows = study(x=[odd, *(f"{x} mg/L" for x in AMOUNTS)])
    assert "mixes units" in questions(rows)
    assert column(read(rows, same_unit="x"))[1:21] == AMOUNTS.tolist()


def test_limits_lie_just_past_their_numbers():
    cells = ["<0.5", "0.5", "< 0", "0", "≤0.25", ">=5", "5", "80+", "> 60", *map(str, AMOUNTS)]
    for unit in ("", " U/L"):
        found = column(read(study(x=[cell + unit for cell in cells])))[:9]
        wanted = np.array([0.5, 0.5, 0, 0, 0.25, 5, 5, 80, 60])
        assert found == pytest.approx(wanted, abs=1e-3)
        assert np.sign(found - wanted).tolist() == [-1, 0, -1, 0, -1, 1, 0, 1, 1]


def test_per_cents_beside_plain_numbers_are_a_question():
    rows = study(x=["18%", "45", "0", "7.5%"])
    assert "same_unit='x'" in questions(rows)
    assert column(read(rows, same_unit="x"))[:4] == [0.18, 0.45, 0, 0.075]
    assert column(read(rows, keep="x"))[:4] == [0.18, 45, 0, 0.075]


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        ([*range(20, 70), 999], ["999"]),
        ([*range(20, 70), -99], ["-99"]),
        ([*range(20, 70), -99, 999], ["-99", "999"]),
        ([*range(18, 90), -9], ["-9"]),
        ([*range(30, 70), -1], ["-1"]),
        ([1, 2, 3, 4, 5] * 4 + [98, 99], ["98", "99"]),
        ([0, 1] * 9 + [9], ["9"]),
        ([*range(20, 70), 999.9], ["999.9"]),
        ([*range(-9, 30), -999], ["-999"]),
        ([1, 1, 1, -99] * 3, ["-99"]),
        (["yes", "no", "no", "-99"] * 3, ["-99"]),
        ([*range(100)], []),
        ([*range(-9, 30)], []),
        ([-1, 0, 1] * 9, []),
        ([*range(20, 70), 1234], []),
        ([*range(0, 900, 9), 999], []),
    ],
)
def test_codes_far_from_the_other_values_are_a_question(values, codes):
    rows = study(3 * len(values), x=values)
    if codes:
        assert re.findall("'x=(.*?)'", questions(rows)) == codes
    assert "x" in read(rows, missing={"x": codes}).schema.names


@pytest.mark.parametrize("odd", ["9", "-99", "UNK", "not known", "keine Angabe"])
def test_a_class_that_may_be_none_is_a_question(odd):
    rows = study().assign(outcome=np.resize(["0", "1", "1", "0", "0", odd], N))
    assert f"missing='outcome={odd}'" in questions(rows)
    assert len(read(rows, keep="outcome").schema.classes) == 3


def test_a_labelled_code_can_be_named_by_its_number(here):
    import pyreadstat

    rows = study(pain=[1, 2, 3, 9], dose=[*range(9), 9]).astype({"pain": float, "dose": float})
    labels = {"pain": {1: "none", 2: "some", 3: "bad", 9: "Refused"}, "dose": {9: "don't know"}}
    pyreadstat.write_sav(rows, "t.sav", variable_value_labels=labels)
    assert re.search("(?s)2 questions.*missing='pain=9'.*missing='dose=9'", questions("t.sav"))
    table = read("t.sav", missing=["pain=9", "dose=don't know"])
    assert [c.missing.sum() for c in table.features[:2]] == [N / 4, N / 10]
    assert (table.features[0].attribute.labels, table.idle) == (("bad", "none", "some"), ())


def test_all_questions_come_at_once_and_either_answer_can_be_pasted(cli):
    rows = study(
        **{"body mass": [*range(50, 90), -99], "share": ["5%", "7", "9%"]},
        crp=["<0.5", "n.d.", "999", *map(str, AMOUNTS)],
    )
    rows.insert(0, "status", rows.outcome == "ill")
    rows.loc[:3, "outcome"] = "unknown"
    rows.to_csv("t.csv", index=False)
    asked = cli("cv t.csv", status=1).err.splitlines()[1:]
    answers = [re.findall(r"(?:Pass|, or) (--.*?) (?:if|to|only) ", line) for line in asked]
    assert list(map(len, answers)) == [2] * 6
    for choice in zip(*answers, strict=True):
        cli("cv t.csv --runs 1", *shlex.split(" ".join(choice)))
    assert not cli("cv t.csv --runs 1 --as-is").err.count("left out")


def arff(rows):
    types = {
        name: "numeric" if cells.dtype.kind in "if" else "{" + ",".join(cells.unique()) + "}"
        for name, cells in rows.infer_objects().items()
    }
    header = "".join(f"@attribute {name} {kind}\n" for name, kind in types.items())
    return f"@relation r\n{header}@data\n{rows.to_csv(index=False, header=False)}"


def test_arff_is_never_changed(write):
    rows = study(id=range(N), flag=[0, 1], x=[*range(30), -99], smoker=["yes", "Y", "no"])
    table = read(write("t.arff", arff(rows)))
    assert [feature.size for feature in table.schema.features[:4]] == [None, None, None, 3]
    assert (table.origin.left_out, table.groups) == ((), None)


@pytest.mark.parametrize(
    ("rows", "answer"),
    [
        (copied(study()), "--as-is"),
        (study().sort_values("outcome").assign(age=range(N)), "--ignore age"),
        (study().assign(ward=lambda rows: rows.outcome.str.upper()), "--ignore ward"),
        (visits(range(40)).rename(columns={"x": "patient"}), "--group patient"),
    ],
)
def test_arff_stops_where_the_figures_would_be_flattered(rows, answer, write, cli):
    write("t.arff", arff(rows))
    assert answer in cli.refusal("cv t.arff")
    cli(f"cv t.arff --runs 1 {answer}")
    cli(". t.arff cv --runs 1")
    cli("predict t.arff t.arff")


@pytest.mark.parametrize(
    ("classes", "positive"),
    [
        (("1", "0"), "1"),
        (("TRUE", "FALSE"), "TRUE"),
        (("Ja", "Nein"), "Ja"),
        (("pos", "neg"), "pos"),
        (("1", "-1"), "1"),
        (("HIV+", "HIV-"), "HIV+"),
        (("2 = yes", "1 = no"), "2 = yes"),
        (("responder", "non-responder"), "responder"),
        (("1", "2"), "2"),
    ],
)
def test_the_positive_class_is_the_one_that_says_yes_and_else_the_rarer(classes, positive):
    rows = study().replace({"well": classes[0], "ill": classes[1]})
    table = read(rows)
    assert positive_class(None, table.schema, np.bincount(table.labels)) == positive


@pytest.mark.parametrize(
    "line",
    [
        "cv train.arff --not-missing ?",
        "test train.arff test.arff --decimal ,",
        "predict train.arff noclass.arff --missing 999",
        "fit train.arff -o m.json --exact-labels",
        "cv t.csv --missing age=999",
        "cv t.csv --not-missing NA",
        "test train.arff test.arff --overlap drop",
    ],
)
def test_an_option_with_no_effect_is_refused(line, cli):
    study().to_csv("t.csv", index=False)
    assert "has no effect" in cli.refusal(line)


def test_a_token_may_wait_for_new_rows_but_not_name_a_wrong_column():
    assert "kept for new rows" in pyncc2.read_table(study(), missing=[999]).notices[-1]
    assert "Did you mean 'marker'" in questions(study(), missing=["markr=999"])


def alike_visits(n_patients=40, n_visits=4):
    """Return rows in which a patient's visits are alike, and each row's patient and visit."""
    rng, patient = np.random.default_rng(0), np.arange(n_patients).repeat(n_visits)
    levels = rng.normal(size=(n_patients, 3))[patient] + rng.normal(0, 0.1, (len(patient), 3))
    rows = pd.DataFrame(levels.round(3), columns=[*"abc"])
    rows["outcome"] = rng.choice(["ill", "well"], n_patients)[patient]
    return rows, patient, np.arange(len(patient)) % n_visits


@pytest.mark.parametrize(
    ("name", "spell"),
    [
        ("sample", lambda p, v: f"P{p:03}_V{v}"),
        ("specimen", lambda p, v: f"A-{p + 700}-{v + 1}"),
        ("patient", lambda p, v: None if v else f"P{p}"),
        ("born", lambda p, v: f"19{p + 30}-03-{p % 28 + 1:02}"),
    ],
)
def test_a_patient_is_found_where_no_identifier_repeats(name, spell):
    rows, patient, visit = alike_visits()
    rows.insert(0, name, list(map(spell, patient.tolist(), visit.tolist())))
    table = read(rows)
    assert table.schema.names == ("a", "b", "c")
    assert (pd.factorize(table.groups.values)[0] == patient).all()
    assert read(rows, as_is=True).groups is None


def test_a_later_visit_of_a_training_patient_is_a_question():
    rows, patient, visit = alike_visits()
    rows.insert(0, "sample", [f"P{p:03}_V{v}" for p, v in zip(patient, visit, strict=True)])
    with pytest.raises(DataError, match="40 of the 40 testing rows share their 'sample'"):
        pyncc2.test(rows[visit < 3], rows[visit == 3])


@pytest.mark.parametrize(
    "cells",
    [
        [f"{k // 10 + 2001}-{k % 10}" for k in range(N)],
        [f"2024-03-{k % 28 + 1:02}" for k in range(N)],
    ],
)
def test_numbers_within_years_and_days_of_visits_make_no_groups(cells):
    assert read(study(x=cells)).groups is None


def test_diagnoses_are_no_serial_numbers():
    table = read(study(icd=[f"C{k}" for k in np.random.default_rng(0).integers(10, 40, N)]))
    assert (table.groups, table.schema.names[0]) == (None, "icd")


def test_copies_that_differ_in_a_number_drawn_later_share_a_fold():
    rows = alike_visits(60, 1)[0]
    rows = pd.concat([rows, *[rows[rows.outcome == "ill"]] * 2])
    rows.insert(0, "shuffle", np.random.default_rng(0).random(len(rows)))
    table = read(rows.reset_index(drop=True))
    assert (pd.factorize(table.groups.values)[0] == rows.index).all()
    assert "but for 'shuffle'" in " ".join(table.notices)


def test_many_labels_that_each_tell_the_class_are_a_question():
    rows = study()
    rows.insert(0, "cause", np.where(rows.outcome == "ill", np.resize([*"abcdefg"], N), "none"))
    assert "'cause' gives away the class" in questions(rows)


@pytest.mark.parametrize(
    ("cells", "n_labels"),
    [
        (["pos", "positive", "+", "neg", "Negative", "-"], 2),
        (["M", "male", "F", "female"], 2),
        (["neg", "+", "++"], 3),
        (["1:40", "1:20", "1:10", "1:80"], 4),
        (["1a", "2a", "3a", "4a"], 4),
        (["0", "1+", "2+", "3+"], 4),
    ],
)
def test_findings_titres_and_grades_are_labels(cells, n_labels):
    assert read(study(x=cells)).features[0].attribute.size == n_labels


def test_minus_one_among_positive_measurements_is_a_question():
    rows = study()
    rows.loc[::10, "marker"] = -1
    rows.loc[1, "marker"] = 0.2
    assert "'marker' has -1 in 12 rows" in questions(rows)


def test_a_code_in_a_score_is_a_question_that_can_be_answered():
    rows = study(news=[0, 3, 5, 999, 2, 7, 1])
    assert "'news' has 999" in questions(rows, score=["news"])
    table = read(rows, score=["news"], missing=["news=999"])
    assert (table.idle, np.nanmax(table.scores[0].values)) == ((), 7)


def test_a_small_measurement_is_not_judged_as_a_risk():
    rows = study()
    rows.insert(0, "troponin", rows.pop("marker") / 500)
    found = pyncc2.cross_validate(rows, runs=1, score=["troponin"], positive="ill")
    assert [*found.indicators["score:troponin"]] == ["auc"]


def with_copies(n_ill, n_well, n_copies):
    rows = study(4000)
    rows.insert(0, "noise", np.random.default_rng(2).normal(size=4000).round(3))
    ill, well = (rows[rows.outcome == label] for label in ("ill", "well"))
    return pd.concat([well[:n_well], ill[:n_ill], ill[:n_copies]])


@pytest.mark.parametrize(
    ("n_ill", "n_copies", "stops"), [(60, 30, False), (30, 30, True), (200, 70, True)]
)
def test_copies_stop_arff_from_a_twentieth_of_all_or_half_a_class(n_ill, n_copies, stops, write):
    path = write("t.arff", arff(with_copies(n_ill, 1000, n_copies)))
    if stops:
        assert "copy of an earlier one" in questions(path)
    else:
        assert any("taken as separate cases" in notice for notice in read(path).notices)


@pytest.mark.parametrize("name", ["site", "site_id", "customer", "rainfall"])
def test_arff_runs_though_a_column_fixes_others(name, write, cli):
    write("t.arff", arff(visits(range(7000, 9000, 50)).rename(columns={"x": name})))
    printed = cli("cv t.arff --runs 1 --json")
    assert f"pass --group {name}" in printed.err
    as_is = cli.json("cv t.arff --runs 1 --as-is")
    assert json.loads(printed.out)["indicators"] == as_is["indicators"]


@pytest.mark.parametrize(("values", "status"), [("abcdefghijkl", 0), (range(1, 41), 1)])
def test_a_subject_stops_arff_only_if_it_is_numbered(values, status, write, cli):
    write("t.arff", arff(study(subject=[*values])))
    assert "--group subject" in cli("cv t.arff --runs 1", status=status).err


@pytest.mark.parametrize(("n_shared", "status"), [(28, 0), (40, 1)])
def test_overlap_stops_arff_from_a_twentieth_of_the_rows(n_shared, status, write, cli):
    rows = study(3600, first=np.random.default_rng(3).normal(size=3600).round(3))
    header, lines = arff(rows).split("@data\n")
    lines = lines.splitlines(keepends=True)
    write("old.arff", "".join([header, "@data\n", *lines[:3000]]))
    write("new.arff", "".join([header, "@data\n", *lines[3000 - n_shared :]]))
    told = cli("test old.arff new.arff", status=status).err
    assert f"{n_shared} of the {600 + n_shared} testing rows" in told


@pytest.mark.parametrize("line", ["cv t.csv", "fit t.csv -o m.json", "predict t.csv new.csv"])
def test_a_table_whose_only_feature_is_left_out_is_refused(line, cli, write, here):
    write("t.csv", "name,y\n" + "".join(f"Person {k}x,{'ab'[k % 2]}\n" for k in range(20)))
    write("new.csv", "name\nPerson Z\n")
    assert "after leaving out 'name' (identifier)" in cli.refusal(line)
    assert not (here / "m.json").exists()
    cli(f"{line} --keep name")


def test_arff_with_only_a_text_is_validated_but_not_saved(cli, write):
    write("t.arff", "@attribute s string\n@attribute y {a,b}\n@data\n" + "p,a\nq,a\nr,b\n" * 4)
    assert "every row gets the same answer" in cli("cv t.arff --runs 1").out
    assert "no feature is left" in cli.refusal("fit t.arff -o m.json")


def test_a_stored_model_without_features_still_answers(cli, write):
    write("t.arff", "@attribute y {a,b}\n@data\na\na\nb\n")
    write("new.csv", "name\nPerson Z\n")
    cli("fit t.arff -o m.json")
    assert cli.json("predict m.json new.csv")["predictions"][0]["nbc"] == "a"


@pytest.mark.parametrize("heading", ["crp\n(mg/L)", "crp\tmg", "crp \r\n mg", "crp\x1bmg"])
def test_a_suggested_option_can_be_pasted_whatever_the_heading_holds(heading, cli):
    study(**{heading: [*range(30), -99]}).to_csv("t.csv", index=False)
    answers = re.findall(r"(?:Pass|, or) (--.*?) if ", cli.refusal("cv t.csv"))
    assert len(answers) == 2
    for answer in answers:
        cli("cv t.csv --runs 1", *shlex.split(answer))
