"""The checks for identifiers, groups and copies: what they must see, and what they must not."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from checked import N, alike_visits, arff, copied, questions, read, study, symptoms, visits

import pyncc2
from pyncc2 import DataError
from pyncc2._data.checks.checker import Checker
from pyncc2._data.checks.copies import fingerprints, lack_neighbours
from pyncc2._data.formats.read import as_raw
from pyncc2._data.table.roles import ReadRequest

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


@pytest.mark.parametrize("shuffle", [False, True])
@pytest.mark.parametrize(
    "ids",
    [
        range(40),
        range(1001, 1041),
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


@pytest.mark.parametrize("spell", [lambda p: p + 1, lambda p: chr(97 + p % 26) + "ab"[p // 26]])
@pytest.mark.parametrize("outcome", ["by visit", "by range"])
def test_visits_are_told_by_being_alike(spell, outcome):
    rows, patient, visit = alike_visits()
    is_ill = patient < 20 if outcome == "by range" else np.random.default_rng(0).random(160) < 0.5
    rows.insert(1, "mouse", list(map(spell, patient.tolist())))
    table = read(rows.assign(outcome=is_ill).iloc[visit.argsort(kind="stable")])
    assert (table.origin.options.group, table.schema.names) == ("mouse", ("a", "b", "c"))


def test_doses_days_and_scores_are_no_groups():
    for seed, n in enumerate([60, 120, 300, 1000] * 3):
        rng, dose = np.random.default_rng(seed), np.arange(n) % 20 + 1
        frailty = rng.normal(size=n)
        numbers = {"day": rng.integers(1, 32, n), "score": (14 + 6 * frailty).clip(0).round()}
        effects = {"growth": dose + rng.normal(0, 0.2, n), "grip": rng.normal(frailty, 0.3)}
        table = read(study(n, seed, dose=dose, **numbers, **effects))
        assert (table.origin.left_out, table.groups) == ((), None)


def districts():
    """Return people whose income, and two more features, are those of their district."""
    rng = np.random.default_rng(0)
    facts = {
        "income": rng.integers(20_000, 60_000, 30),
        "urban": rng.choice(["yes", "no"], 30),
        "doctors": rng.normal(3, 1, 30).round(2),
    }
    district = rng.integers(0, 30, 400)
    return study(400, **{name: cells[district] for name, cells in facts.items()})


def test_an_income_that_repeats_by_district_groups_the_rows_and_stays_a_feature():
    table = read(rows := districts())
    assert (table.origin.options.group, table.origin.left_out) == ("income", ())
    assert (pd.factorize(table.groups.values)[0] == pd.factorize(rows.income)[0]).all()
    rows.insert(0, "district", [f"D{k}" for k in pd.factorize(rows.income)[0]])
    for options in ({}, {"group": "district"}):
        table = read(rows, **options)
        assert (table.origin.options.group, table.origin.left_out) == ("district", ("district",))


@pytest.mark.parametrize("spell", ["{}:30".format, "{} mg".format, "{}%".format])
def test_numbers_with_a_unit_stay_a_feature_where_bare_ones_are_identifiers(spell):
    rng = np.random.default_rng(0)
    amounts = rng.integers(1, 40, 400)
    is_ill = (rng.random(40) < 0.5)[amounts]
    plain = study(400, x=amounts).assign(outcome=np.where(is_ill, "ill", "well"))
    assert "x" not in read(plain).schema.names
    assert "x" in read(plain.assign(x=plain.x.map(spell))).schema.names


def test_a_group_that_is_a_feature_serves_every_command(cli, write):
    write("t.csv", districts().to_csv(index=False))
    cli("split t.csv")
    training, testing = (pd.read_csv(f"t-{part}.csv") for part in ("training", "testing"))
    assert set(training.income).isdisjoint(testing.income)
    assert "It stays a feature" in cli("fit t-training.csv -o m.json").err
    direct, saved = (cli.json(f"test {old} t-testing.csv") for old in ("t-training.csv", "m.json"))
    assert direct["indicators"] == saved["indicators"]
    cli("predict m.json t-testing.csv")
    shared = f"{len(training)} of the 400 testing rows share their 'income'"
    assert shared in cli.refusal("test t-training.csv t.csv")


def with_mice(spell):
    rows, patient, visit = alike_visits()
    rows.insert(2, "mouse", list(map(spell, patient.tolist(), visit.tolist())))
    return rows, patient


MICE = [
    lambda p, v: p + 1,
    lambda p, v: f"M{p:02}",
    lambda p, v: f"M{p:02}_V{v}",
    lambda p, v: 7000 + 50 * p,
    lambda p, v: f"19{p + 30}-03-{p % 28 + 1:02}",
]


@pytest.mark.parametrize("spell", MICE)
@pytest.mark.parametrize("options", [{"only": ["a", "b"]}, {"ignore": "mouse"}, {"id": "mouse"}])
def test_a_repeated_identifier_that_is_no_feature_still_groups_the_rows(spell, options):
    rows, patient = with_mice(spell)
    assert (pd.factorize(read(rows, **options).groups.values)[0] == patient).all()


@pytest.mark.parametrize("name", ["mouse", "patient"])
def test_a_column_that_is_named_as_a_feature_is_never_left_out(name):
    rows = with_mice(MICE[0])[0].rename(columns={"mouse": name})
    rows.insert(0, "nr", np.random.default_rng(0).permutation(len(rows)))
    table = read(rows, only=["nr", "a", name])
    assert (table.origin.options.group, table.schema.names) == (name, ("nr", "a", name))


@pytest.mark.parametrize(
    "rows",
    [
        districts(),
        districts().assign(income=lambda rows: "band " + rows.income.astype(str) + " up"),
        *(with_mice(spell)[0] for spell in MICE),
        with_mice(lambda p, v: f"M{p:02}" if p else None)[0],
    ],
)
def test_a_drafted_codebook_changes_no_group(rows, tmp_path):
    pyncc2.codebook(rows).save(tmp_path / "codebook.csv")
    plain, told = read(rows), pyncc2.read_table(rows, codebook=tmp_path / "codebook.csv")._table
    assert told.schema.features == plain.schema.features
    assert (told.groups.values == plain.groups.values).all()


@pytest.mark.parametrize(
    ("patient", "doctor", "group"),
    [
        ("group", "ignore", "patient"),
        ("id", "feature", "patient"),
        ("ignore", "ignore", "patient"),
        ("feature", "ignore", "doctor_id"),
        ("feature", "feature", None),
    ],
)
def test_a_codebook_answers_the_question_between_two_identifiers(patient, doctor, group, tmp_path):
    rows, path = visits(range(40)).rename(columns={"x": "patient"}), tmp_path / "codebook.csv"
    rows.insert(1, "doctor_id", np.arange(N) % 11)
    draft = pyncc2.codebook(rows)
    assert list(draft.questions) == ["patient", "doctor_id"]
    roles = draft.roles | {"patient": patient, "doctor_id": doctor}
    pd.DataFrame(roles.items(), columns=["name", "role"]).to_csv(path, index=False)
    table = pyncc2.read_table(rows, codebook=path)._table
    assert table.origin.options.group == group
    assert set(table.schema.names) == {name for name in roles if roles[name] == "feature"}
    assert read(rows, only=["age", "marker"]).origin.options.group == "patient"


def texts(spell, n):
    rng = np.random.default_rng(n)
    return [spell(rng, k) for k in range(n)]


@pytest.mark.parametrize("n", [40, 120])
@pytest.mark.parametrize(
    "spell",
    [
        lambda rng, k: f"{rng.integers(100, 180)}/{rng.integers(55, 110)}",
        lambda rng, k: f"{rng.integers(100, 180)} / {rng.integers(55, 110)} mmHg",
        lambda rng, k: f"{rng.integers(5, 60)}x{rng.integers(5, 60)}",
        lambda rng, k: ";".join(c for c in "abcdefghijkl" if rng.random() < 0.5),
        lambda rng, k: ", ".join(f"sore {c}" for c in "abcdefghijkl" if rng.random() < 0.5),
    ],
)
def test_texts_that_combine_values_are_no_identifiers(spell, n):
    rows = study(n, x=texts(spell, n))
    assert rows.x.nunique() >= 0.9 * n
    assert "x" not in Checker(ReadRequest()).examine(as_raw(rows, ReadRequest())).log.reasons


@pytest.mark.parametrize(
    "spell",
    [
        lambda rng, k: f"{k + 100}/{rng.integers(2019, 2024)}",
        lambda rng, k: f"{chr(65 + k % 12)}son, {chr(65 + k // 12)}ina",
        lambda rng, k: " ".join(rng.choice(["pain", "no", "left", "seen,", "mild", "arm"], 8)),
    ],
)
def test_case_numbers_names_and_remarks_are_left_out(spell):
    assert read(study(x=texts(spell, N))).origin.left_out == ("x",)


def test_testing_rows_are_compared_by_every_identifier():
    rows = alike_visits(120, 1)[0].assign(height=np.arange(120) * 0.37 + 150)
    rows.insert(0, "patient", [f"K{k}" for k in range(120)])
    later = rows[:60].assign(a=rows.a + 0.1234)
    for part, start in ((rows, 0), (later, 500)):
        part.insert(0, "nr", np.arange(len(part)) + start)
    with pytest.raises(DataError, match="60 of the 60 testing rows share their 'patient'"):
        pyncc2.test(read(rows, class_name="outcome"), later)


def test_clotting_times_and_a_few_sites_are_no_groups():
    assert read(study(PT=RNG.integers(10, 25, N), site_id=range(4))).groups is None


def test_categories_are_no_groups():
    kinds = RNG.integers(0, 14, N)
    for cells in ([f"C{10 + 3 * k}" for k in kinds], [f"{chr(97 + k)}town" for k in kinds], kinds):
        rows = study(x=cells, region=np.array(list("abcd"))[kinds % 4])
        assert read(rows).groups is None


def test_an_id_that_was_copied_with_its_row_is_still_one():
    table = read(copied(study(k=range(N))))
    assert (table.schema.names, len(set(table.groups.values))) == (("age", "marker", "ward"), N)


def test_a_range_of_numbers_for_each_class_is_a_question():
    rows = study()
    rows.insert(1, "k", RNG.choice(9000, N, replace=False) + 50_000 * (rows.outcome == "ill"))
    assert "their order tells the class" in questions(rows)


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
    table = read(study(icd=[f"C{k}" for k in np.random.default_rng(0).permutation(N) % 24 + 10]))
    assert (table.groups, table.schema.names[0]) == (None, "icd")


def test_copies_that_differ_in_a_number_drawn_later_share_a_fold():
    rows = alike_visits(60, 1)[0]
    rows = pd.concat([rows, *[rows[rows.outcome == "ill"]] * 2])
    rows.insert(0, "shuffle", np.random.default_rng(0).random(len(rows)))
    table = read(rows.reset_index(drop=True))
    assert (pd.factorize(table.groups.values)[0] == rows.index).all()
    assert "but for 'shuffle'" in " ".join(table.notices)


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
