"""The checks for identifiers, groups and copies: what they must see, and what they must not."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from checked import N, alike_visits, arff, copied, questions, read, study, symptoms, visits

import pyncc2
from pyncc2 import DataError
from pyncc2._data.checks.copies import fingerprints, lack_neighbours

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
    table = read(study(icd=[f"C{k}" for k in np.random.default_rng(0).integers(10, 40, N)]))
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
