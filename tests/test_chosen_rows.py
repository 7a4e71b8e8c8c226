"""--only, --where, split --test-where, and rows that have a class and nothing else."""

import html
import json
import operator
import re
import shlex

import numpy as np
import pandas as pd
import pytest
from checked import N, arff, column, questions, read, study, visits

import pyncc2

SIGNS = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def figures(cli, line):
    return cli.json("cv --runs 2 --threshold 0.4 --positive ill", *shlex.split(line))["indicators"]


def page(cli, here, line):
    """Return the words of a run's page."""
    cli(line, "--html")
    (path,) = here.glob("Results_*.html")
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", path.read_text())).split())


def kept(frame, *conditions, **options):
    """Return the places of the rows that meet the conditions."""
    numbered = frame.assign(place=np.arange(len(frame)) + 0.5)
    options |= {"class_name": "outcome", "only": ["place"], "keep": ["place"]}
    return [int(x) for x in column(read(numbered, where=conditions, **options), "place")]


def test_only_gives_the_result_of_a_file_with_just_those_columns(cli):
    rows = study(crp=[*range(1, 40), -99], share=["5%", "7", "9%"], note=["a", "b", "NULL"])
    rows.insert(0, "status", rows.outcome == "ill")
    rows.to_csv("all.csv", index=False)
    rows[["marker", "ward", "outcome"]].to_csv("few.csv", index=False)
    assert "questions need an answer" in cli("cv all.csv", status=1).err
    assert figures(cli, "all.csv --only Ward --only marker") == figures(cli, "few.csv")


def test_only_leaves_a_repeated_identifier_to_group_the_rows():
    rows = visits([f"P{n:02}" for n in range(40)])
    table = read(rows, only=["marker", "age"])
    assert table.schema.names == ("age", "marker")
    assert table.groups.values.tolist() == read(rows).groups.values.tolist()


def test_a_column_that_only_names_is_still_checked():
    assert "crp=-99" in questions(study(crp=[*range(1, 40), -99]), only=["crp"])


@pytest.mark.parametrize(
    ("options", "text"),
    [
        ("--only agee", "Did you mean 'age'"),
        ("--only outcome", "'outcome' is the class"),
        ("--only age --ignore age", "'age' is in --ignore"),
        ("--only age --id age", "'age' is in --id"),
    ],
)
def test_only_refuses_a_column_that_cannot_be_a_feature(options, text, cli):
    study().to_csv("t.csv", index=False)
    assert text in cli.refusal(f"cv t.csv {options}")


@pytest.mark.parametrize("sign", SIGNS)
def test_a_condition_on_numbers_keeps_the_rows_that_pandas_keeps(sign):
    rows = study(x=[-1.5, 0, 2, 2, 2.5, 10, None])
    numbers = rows.x.astype(float)
    expected = np.flatnonzero(SIGNS[sign](numbers, 2) & numbers.notna()).tolist()
    assert kept(rows, f"x {sign} 2.0") == expected
    assert kept(
        rows.assign(x=numbers.map("{:g} mg".format).replace("nan mg", "")), f"x{sign}2"
    ) == (expected)


@pytest.mark.parametrize("sign", SIGNS)
@pytest.mark.parametrize(
    ("value", "period"), [("2021", "Y"), ("2021-03", "M"), ("2021-03-15", "D")]
)
def test_dates_are_compared_as_precisely_as_the_condition_is_written(sign, value, period):
    days = ["2020-12-31", "2021-01-01", "2021-03-01", "2021-03-15", "2021-03-31", "2022-01-13"]
    rows = study(seen=days)
    dates = pd.to_datetime(rows.seen)
    expected = np.flatnonzero(SIGNS[sign](dates.dt.to_period(period), pd.Period(value))).tolist()
    forms = ("%Y-%m-%d %H:%M", "%d.%m.%Y", "%m/%d/%Y", "%d%b%Y")
    for cells in (dates, *map(dates.dt.strftime, forms)):
        assert kept(rows.assign(seen=cells), f"seen{sign}{value}") == expected


def test_dates_that_could_be_read_two_ways_are_refused():
    rows = study(seen=["01/02/2021", "03/04/2021", "12/01/2021"])
    assert "don't show which part is the day" in questions(rows, where=["seen<2021-03"])


@pytest.mark.parametrize(
    ("cells", "condition", "meeting"),
    [
        (["yes", "Y", "no", "N", None], "x=yes", {0, 1}),
        (["yes", "Y", "no", "N", None], "x!=Yes", {2, 3}),
        (["a", "b", None], "x=?", {2}),
        (["a", "b", None], "x!=?", {0, 1}),
        (["5%", "20%", "60%"], "x>=20%", {1, 2}),
        (["<0.5", "0.5", "3", ">60", "60"], "x<0.5", {0}),
        (["1,5", "2,25", "10,5"], "x<2.3", {0, 1}),
        (["<=5", ">5", "none"], "x=<=5", {0}),
        (["0:45", "2:00", "2:00:30", "26:10", None], "x>2:00", {2, 3}),
    ],
)
def test_a_conditions_cells_are_read_as_a_features_are(cells, condition, meeting):
    assert kept(study(x=cells), condition) == [n for n in range(N) if n % len(cells) in meeting]


def test_a_code_for_no_value_does_not_pass_as_a_high_number():
    rows = study(x=[*range(20, 90), 999])
    assert "999" in questions(rows, where=["x>=65"], ignore=["x"])
    expected = np.flatnonzero((rows.x >= 65) & (rows.x < 999)).tolist()
    assert kept(rows, "x>=65", missing=["x=999"]) == expected


@pytest.mark.parametrize(
    ("condition", "text"),
    [
        ("age>200", "no row meets"),
        ("outcome=ill", "only the class 'ill' is left"),
        ("agee>3", "Did you mean 'age'"),
        ("ward=eastt", "Did you mean 'east'"),
        ("ward>east", "'ward' is nominal"),
        ("age>old", "'old' is not a number"),
        ("age>1,5", "decimal point"),
        ("age>50%", "has no % signs"),
    ],
)
def test_a_condition_that_cannot_be_meant_is_refused(condition, text, cli, here):
    study().to_csv("t.csv", index=False)
    for command in ("cv", "fit -o m.json", "describe", "split"):
        assert text in cli.refusal(f"{command} t.csv --where", condition)
    assert not [*here.glob("Results_*"), *here.glob("m.json"), *here.glob("t-*")]


@pytest.mark.parametrize("name", ["t.csv", "t.arff"])
def test_where_gives_the_result_of_a_file_with_just_those_rows(name, cli, write):
    rows = study(300)
    for path, frame in ((name, rows), (f"few-{name}", rows[(rows.age >= 40) & (rows.marker < 7)])):
        frame = frame.sort_values(["outcome", "ward"], kind="stable")  # so that labels sort alike
        write(path, arff(frame) if name.endswith("arff") else frame.to_csv(index=False))
    assert figures(cli, f"{name} --where age>=40 --where marker<7") == figures(cli, f"few-{name}")


def test_the_rows_that_are_left_out_raise_no_question_and_leave_no_label():
    rows = study(x=[*range(1, 40), "haemolysed"])
    rows.loc[rows.x == "haemolysed", ["ward", "outcome"]] = "lab", "void"
    table = read(rows, where=["ward!=lab"])
    assert table.schema.classes == ("ill", "well")
    assert [feature.labels for feature in table.schema.features] == [
        *(None, None, None),
        ("east", "south", "west"),
    ]


def test_the_report_accounts_for_every_row_and_names_the_choices(cli, here):
    rows = study(200, x=[1, 2, 3, 4, None])
    rows.to_csv("t.csv", index=False)
    line = "cv t.csv --runs 1 --where x<4 --where age>=30 --only marker --only ward"
    young = int(((rows.x.astype(float) < 4) & (rows.age < 30)).sum())
    assert cli.json(line)["data"]["excluded"] == [
        {"condition": "x<4", "rows": 80, "gaps": 40},
        {"condition": "age>=30", "rows": young, "gaps": 0},
    ]
    text = page(cli, here, line)
    assert "We chose 'marker' and 'ward' as the only features." in text
    assert "met 'x<4', which excluded 80 (40 because that value was missing)." in text
    steps = f"not meeting x<4 80 not meeting age>=30 {young} without a class 0"
    assert f"read from the file 200 {steps} analysed {120 - young}" in text


def test_rows_keep_the_numbers_that_they_have_in_the_file(cli):
    rows = study()
    rows.to_csv("t.csv", index=False)
    cli("cv t.csv --runs 1 --predictions --where ward=west --ignore ward")
    given = pd.read_csv("Predictions_CV_t.csv").sort_values("row")
    assert given.row.tolist() == (np.flatnonzero(rows.ward == "west") + 1).tolist()
    assert given.marker.tolist() == rows.marker[rows.ward == "west"].tolist()


@pytest.fixture
def adults(cli):
    """A model of the rows with an age of 40 or more, and new rows of every age."""
    study(300).to_csv("t.csv", index=False)
    cli("fit t.csv -o m.json --where age>=40 --only marker --only ward")
    new = study(seed=1)
    new.to_csv("new.csv", index=False)
    return new


@pytest.mark.parametrize("training", ["m.json", "t.csv --where age>=40 --only marker --only ward"])
def test_no_row_to_predict_is_dropped_and_those_that_fail_are_marked(training, adults, cli):
    source, *options = training.split()
    found = cli.json(f"predict {source} new.csv", *options)["predictions"]
    marked = ["does not meet 'age>=40'" in row.get("marks", ()) for row in found]
    assert marked == (adults.age < 40).tolist()
    adults.drop(columns="age").to_csv("new.csv", index=False)
    without = cli.json(f"predict {source} new.csv", *options)["predictions"]
    assert [row["posterior"] for row in without] == [row["posterior"] for row in found]


def test_a_model_is_tested_on_rows_like_its_own_unless_others_are_named(adults, cli):
    assert len(cli.json("test m.json new.csv")["predictions"]) == (adults.age >= 40).sum()
    young = cli.json("test m.json new.csv --where age<40")["predictions"]
    assert len(young) == (adults.age < 40).sum()


def test_a_model_stores_the_choices_and_applies_them_to_more_rows(adults, cli, here):
    cli("fit new.csv --update m.json -o both.json")
    model, ages = json.loads((here / "both.json").read_text()), pd.concat([study(300), adults]).age
    assert (model["reading"]["where"], model["reading"]["only"]) == (
        ["age>=40"],
        ["marker", "ward"],
    )
    assert sum(model["class"]["counts"]) == (ages >= 40).sum()
    assert [each["rows"] for each in model["data"]["excluded"]] == [(ages < 40).sum()]


@pytest.mark.parametrize("option", ["--only marker", "--where age>=60"])
def test_a_saved_model_cannot_be_narrowed(option, adults, cli):
    assert option.split()[0] in cli.refusal(f"describe m.json {option}", status=2)


def test_the_library_chooses_as_the_command_line_does(cli):
    study(200).to_csv("t.csv", index=False)
    table = pyncc2.read_table("t.csv", only=["marker", "age"], where="ward!=east")
    result = json.loads(pyncc2.cross_validate(table, runs=1).to_json())
    found = cli.json("cv t.csv --runs 1 --only marker --only age --where ward!=east")
    assert (result["indicators"], result["data"]) == (found["indicators"], found["data"])


def test_the_library_tests_on_the_rows_that_split_would_choose(cli):
    study(200, year=[2020, 2021, 2022]).to_csv("t.csv", index=False)
    cli("split t.csv --test-where year=2022")
    found = cli.json("test t-training.csv t-testing.csv --ignore year")
    early = pyncc2.read_table("t.csv", where="year<2022", ignore="year")
    result = pyncc2.test(early, "t.csv", where="year=2022")
    assert json.loads(result.to_json())["indicators"] == found["indicators"]
    with pytest.raises(pyncc2.OptionError, match="Give it to read_table"):
        pyncc2.test(early, pyncc2.read_table("t.csv"), where="year=2022")


def test_test_where_puts_just_those_rows_in_the_testing_file(cli):
    rows = study(seen=["2021-05-01", "2022-06-30", "2022-07-01", "2023-01-01", None])
    rows.to_csv("t.csv", index=False)
    assert "24 rows with a gap" in cli("split t.csv --test-where seen>=2022-07").err
    given, later = pd.read_csv("t.csv"), np.isin(np.arange(N) % 5, (2, 3))
    assert pd.read_csv("t-testing.csv").equals(given[later].reset_index(drop=True))
    assert pd.read_csv("t-training.csv").equals(given[~later].reset_index(drop=True))
    found = cli.json("split t.csv --test-where seen>=2022-07 --where seen!=? --force")
    assert (found["training"], found["testing"]) == (48, 48)


def test_test_where_tells_of_patients_who_are_in_both_files(cli):
    rows = visits([f"P{n:02}" for n in range(40)])
    rows.insert(1, "year", np.resize([2020, 2021, 2022], N))
    rows.to_csv("t.csv", index=False)
    assert "40 of the testing rows share their 'x'" in cli("split t.csv --test-where year=2022").err


@pytest.mark.parametrize(
    ("options", "text"),
    [
        ("--test-where age>200", "no row meets"),
        ("--test-where age>0", "no row with a class for training"),
        ("--test-where outcome=ill", "only the class 'well' for training"),
    ],
)
def test_test_where_must_leave_two_classes_in_each_file(options, text, cli, here):
    study().to_csv("t.csv", index=False)
    assert text in cli.refusal(f"split t.csv {options}")
    assert not list(here.glob("t-*"))


@pytest.mark.parametrize(
    ("line", "text"),
    [
        ("cv t.csv --where age", "is no condition"),
        ("split t.csv --test-where ward=east --test-share 0.3", "Give one of them"),
    ],
)
def test_a_wrong_use_of_conditions_is_refused(line, text, cli):
    study().to_csv("t.csv", index=False)
    assert text in cli.refusal(line, status=2)


@pytest.mark.parametrize("naming", [[], ["id"], ["id", "seen"]])
def test_rows_with_a_class_and_nothing_else_are_left_out_and_counted(naming, cli, here):
    rows = study().convert_dtypes()
    blank = pd.DataFrame({"outcome": ["well"] * 30}, index=np.arange(30) * 3 + 0.5)
    for name, frame in (("t.csv", pd.concat([rows, blank]).sort_index()), ("clean.csv", rows)):
        ids, days = [f"R{n}" for n in range(len(frame))], pd.date_range("2020", periods=len(frame))
        frame.assign(id=ids, seen=days)[[*naming, *rows]].to_csv(name, index=False)
    assert "left out 30 rows with a class and no other value" in cli("cv t.csv --runs 1").err
    assert "file 150 with nothing but a class 30" in page(cli, here, "cv t.csv --runs 1")
    assert figures(cli, "t.csv") == figures(cli, "clean.csv")
    assert len(read("t.csv", as_is=True).lines) == 150


def test_rows_that_are_blank_by_chance_stay():
    for seed in range(40):
        rng, rows = np.random.default_rng(seed), study(seed=seed)
        features = rng.choice(["age", "marker", "ward"], 1 + seed % 3, replace=False)
        gappy = rows[features].mask(rng.random((N, len(features))) < rng.uniform(0.1, 0.6))
        assert len(read(gappy.assign(outcome=rows.outcome), keep=[*features]).lines) == N
