"""Drafting a codebook, reading it back, and applying it."""

import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from checked import arff, questions, study, visits

import pyncc2
from pyncc2 import DataError

TESTS = Path(__file__).parent
TABLES = sorted(
    f"{path.parent.name}/{path.name}"
    for folder in ("defaults", "exports", "raw")
    for path in (TESTS / folder).iterdir()
    if not {".clean", ".new"} & set(path.suffixes)
    and path.name not in ("one-class.csv", "no-feature.train.csv")  # which no roles could mend
)


def lines(path="t-codebook.csv"):
    return pd.read_csv(path, dtype=str, keep_default_na=False).set_index("name")


def filled(cli, rows=None, **changes):
    """Write a table and its codebook, with some cells changed, and return the codebook."""
    (study() if rows is None else rows).to_csv("t.csv", index=False)
    cli("codebook t.csv --force")
    book = lines()
    for name, cells in changes.items():
        book.loc[name, list(cells)] = list(map(str, cells.values()))
    book.to_csv("book.csv")
    return book


def reading(path, **options):
    """Return all that learning sees of a table."""
    table = pyncc2.read_table(path, **options)._table
    columns = [(c.attribute, repr(c.values.tolist())) for c in (*table.features, table.target)]
    groups = None if table.groups is None else pd.factorize(table.groups.values)[0].tolist()
    return columns, groups, table.origin.options.id, table.origin.copies


@pytest.mark.parametrize("name", TABLES)
def test_an_unchanged_draft_changes_nothing_and_has_the_questions_of_a_run(name, here):
    path = shutil.copy(TESTS / name, here)
    try:
        plain = reading(path)
    except DataError as stop:
        plain = stop
    try:
        draft = pyncc2.codebook(path)
    except DataError as refusal:  # the file is damaged, or is no table
        assert str(refusal) == str(plain)
        assert "--keep" not in refusal.args
        return
    draft.save("book.csv")
    if isinstance(plain, DataError):
        assert draft.questions
        with pytest.raises(DataError, match=r"book\.csv:\d+: .* has no role yet"):
            reading(path, codebook="book.csv")
    else:
        assert reading(path, codebook="book.csv") == plain


def test_the_draft_says_what_the_checks_would_do_and_ask(cli):
    found = cli.json("codebook clinic.xlsx --sheet Visits --force")
    book = lines("clinic-codebook.csv")
    assert list(book) == [
        *("role", "type", "label", "unit", "values", "missing", "low", "high", "seen", "question")
    ]
    assert book.role.to_dict() == {
        **{"visit": "id", "patient": "group", "date": "ignore", "crp": "", "outcome": "class"},
        **dict.fromkeys(("age", "diabetes", "temperature", "pulse", "lactate"), "feature"),
    }
    rows = pd.read_excel("clinic.xlsx", "Visits", header=2)
    gaps = rows.lactate.isna().sum()
    assert book.seen.lactate == f"from {rows.lactate.min()} to {rows.lactate.max()}; {gaps} gaps"
    assert f"yes ({(rows.diabetes == 'yes').sum()})" in book.seen.diabetes
    assert "Write -99 under missing" in book.question.crp
    assert list(found["questions"]) == book.index[book.question != ""].tolist() == ["crp"]


def test_the_draft_has_what_the_file_declares(cli):
    rows = study(sex=[1.0, 2.0], bili=[0.5, 1.5, 2.5, 999.0]).infer_objects()
    pyreadstat.write_sav(
        rows,
        "t.sav",
        column_labels={"bili": "Bilirubin"},
        variable_value_labels={"sex": {1: "male", 2: "female"}},
        missing_ranges={"bili": [999]},
    )
    cli("codebook t.sav")
    book = lines()
    assert (book.label.bili, book.missing.bili, book.type.bili) == ("Bilirubin", "999", "number")
    assert (book["values"].sex, book.type.sex) == ("1=male; 2=female", "label")
    assert reading("t.sav", codebook="t-codebook.csv") == reading("t.sav")


def test_a_codebook_gives_the_result_of_the_same_choices_as_options(cli):
    rows = visits(range(100, 140)).assign(
        crp=[*range(1, 60), -99] * 2, stage=[1, 2, 3] * 40, nr=range(120), late=[7, 8, 9, 5] * 30
    )
    rows.to_csv("t.csv", index=False)
    options = "--class outcome --missing crp=-99 --nominal stage --ignore late --group x --id nr"
    expected = cli.json(f"cv t.csv --runs 1 {options}")["indicators"]
    cli(f"codebook t.csv {options}")
    assert cli.json("cv t.csv --runs 1 --codebook t-codebook.csv")["indicators"] == expected
    roles = {"x": "group", "nr": "id", "late": "ignore", "outcome": "class"}
    book = pd.DataFrame({"name": rows.columns, "role": [roles.get(n, "feature") for n in rows]})
    book["type"], book["missing"] = book.name.map({"stage": "label"}), book.name.map({"crp": -99})
    table = pyncc2.read_table("t.csv", codebook=book)
    assert json.loads(pyncc2.cross_validate(table, runs=1).to_json())["indicators"] == expected


def test_a_role_answers_the_questions_about_a_training_column_but_not_about_new_rows(cli):
    rows = study(crp=[*range(1, 40), -99])
    rows.insert(0, "status", rows.outcome == "ill")
    filled(cli, rows, crp={"role": "feature"}, status={"role": "feature"})
    told = cli("cv t.csv --runs 1 --codebook book.csv").err
    assert told.count("The codebook says to use it all the same") == 2
    filled(cli, study(400))
    study(seed=1).assign(marker=lambda new: 1000 * new.marker).to_csv("new.csv", index=False)
    assert "'marker'" in cli.refusal("predict t.csv new.csv --codebook book.csv")


def test_the_type_number_keeps_two_numbers_numeric_and_refuses_a_word(cli):
    filled(cli, study(x=[1, 5]), x={"type": "number"})
    assert pyncc2.read_table("t.csv", codebook="book.csv").to_frame().x.tolist()[:2] == [1, 5]
    study(x=[1, 5, "high"]).to_csv("t.csv", index=False)
    assert "t.csv:4: 'high' is not a finite number" in cli.refusal("cv t.csv --codebook book.csv")


@pytest.mark.parametrize("cells", [[0, 1, 1, -99], [*range(30), -99], [*range(30), "n.d."]])
def test_answering_in_the_draft_gives_the_result_of_answering_with_the_option(cells, cli):
    filled(cli, study(x=cells), x={"role": "feature", "missing": cells[-1]})
    assert reading("t.csv", codebook="book.csv") == reading("t.csv", missing={"x": cells[-1]})


def test_a_missing_code_need_not_occur_and_applies_to_new_rows(cli):
    filled(cli, marker={"missing": "−99; 999"})
    cli("fit t.csv --codebook book.csv -o m.json")
    new = study(seed=1)[:6]
    answers = []
    for gap in (-99, None):
        new.assign(marker=[gap, *new.marker[1:]]).to_csv("new.csv", index=False)
        answers.append(cli.json("predict m.json new.csv")["predictions"])
    assert answers[0] == answers[1]


@pytest.mark.parametrize(("cell", "side"), [(130, "above"), (17.5, "below")])
def test_a_value_outside_the_limits_is_an_error_that_names_its_cell(cell, side, cli):
    rows = study(x=[18, 50, 70, 120])
    filled(cli, rows, x={"low": 18, "high": 120})
    cli("fit t.csv --codebook book.csv -o m.json")
    rows.loc[5, "x"] = cell
    rows.to_excel("bad.xlsx", index=False)
    for line in ("cv bad.xlsx --codebook book.csv", "predict m.json bad.xlsx"):
        assert f"bad.xlsx:A7: {cell} in 'x' is {side} the codebook's limit" in cli.refusal(line)
    cli("cv bad.xlsx --runs 1 --codebook book.csv --missing", f"x={cell}")
    cli("cv bad.xlsx --runs 1 --codebook book.csv --where", f"x!={cell}")


def test_limits_of_per_cent_cells_are_in_per_cent(cli):
    filled(cli, study(x=["7%", "29%", "57%"]), x={"low": 7, "high": "57%"})
    cli("cv t.csv --runs 1 --codebook book.csv")
    study(x=["7%", "29%", "58%"]).to_csv("t.csv", index=False)
    assert "58% in 'x' is above" in cli.refusal("cv t.csv --codebook book.csv")


@pytest.mark.parametrize(
    ("changes", "options", "text"),
    [
        ({"role": ""}, "", "book.csv:3: 'marker' has no role yet"),
        ({"role": "predictor"}, "", "book.csv:3: 'marker' has the unknown role 'predictor'"),
        ({"type": "float"}, "", "book.csv:3: 'marker' has the unknown type 'float'"),
        ({"role": "class"}, "", "book.csv:5: 'outcome' has the role class, and so has 'marker'"),
        ({"values": "no, yes"}, "", "book.csv:3: 'marker' has 'no, yes' under values"),
        ({"values": "1=a; 1=b"}, "", "book.csv:3: 'marker' gives '1' two meanings"),
        ({"low": 9, "high": 2}, "", "book.csv:3: 'marker' has a low of 9, above its high"),
        ({"high": "9 mg"}, "", "book.csv:3: '9 mg' is not a number"),
        ({"high": "1,200"}, "", "or a thousands mark. Write it without a thousands mark"),
        ({}, "--ignore marker", "book.csv:3: 'marker' has the role feature here, which clashes"),
        ({}, "--class ward", "book.csv:4: 'ward' has the role feature here, which clashes"),
        ({}, "--nominal marker", "book.csv:3: 'marker' has the type number here, which clashes"),
        ({"role": "ignore"}, "--only marker", "book.csv:3: 'marker' has the role ignore here"),
        ({"role": "group"}, "--group ward", "book.csv:4: 'ward' has the role feature here"),
        ({"missing": "NA"}, "--not-missing NA", "book.csv:3: 'marker' has the missing code 'NA'"),
    ],
)
def test_a_wrong_line_is_named(changes, options, text, cli):
    filled(cli, marker=changes)
    assert text in cli.refusal(f"cv t.csv --codebook book.csv {options}")


@pytest.mark.parametrize(
    ("change", "text"),
    [
        (lambda b: b.drop("ward"), "t.csv:1: the codebook book.csv has no line for 'ward'"),
        (lambda b: b.rename({"ward": "wart"}), "book.csv:4: 'wart' is no column of t.csv"),
        (lambda b: b.rename({"ward": ""}), "book.csv:4: this line names no column"),
        (lambda b: b.rename({"ward": "AGE"}), "book.csv:4: 'age' has a line already"),
        (lambda b: b.drop("outcome"), "book.csv: no line has the role class"),
        (lambda b: b.rename(columns={"high": "max"}), "book.csv:1: 'max' is no heading"),
        (lambda b: b.drop(columns="role"), "book.csv:1: a codebook needs the headings"),
    ],
)
def test_a_codebook_that_does_not_fit_the_table_is_refused(change, text, cli):
    change(filled(cli)).to_csv("book.csv")
    assert text in cli.refusal("cv t.csv --codebook book.csv")


def stored(cli, here, codebook):
    cli("fit t.csv -o m.json --force --codebook", codebook)
    return json.loads((here / "m.json").read_text())["codebook"]["columns"]


MARKER = {"label": "Größe, roh", "unit": "µg/L", "missing": "-99; 999", "low": 0.5, "high": 1200}
WARD = {"values": "east=East; or near it; west=West = new"}


def test_a_saved_model_keeps_all_of_it(cli, here):
    filled(cli, marker=MARKER, ward=WARD, age={"role": "ignore", "label": "Age"})
    assert stored(cli, here, "book.csv") == {
        "age": {"role": "ignore", "type": "number", "label": "Age"},
        "marker": {"role": "feature", "type": "number", **MARKER, "missing": ["-99", "999"]},
        "ward": {
            "role": "feature",
            "type": "label",
            "values": {"east": "East; or near it", "west": "West = new"},
        },
        "outcome": {"role": "class", "type": "label"},
    }
    study(seed=1).to_csv("more.csv", index=False)
    cli("fit more.csv --update m.json --codebook book.csv -o both.json")
    pyncc2.load_model("both.json").save("again.json")
    models = (json.loads((here / name).read_text()) for name in ("m.json", "again.json"))
    assert next(models)["codebook"] == next(models)["codebook"]
    filled(cli)
    assert "--codebook" in cli.refusal("describe m.json --codebook book.csv", status=2)


def test_it_may_come_back_from_a_spreadsheet(cli, here):
    book = filled(cli, marker=MARKER, ward=WARD)
    expected = stored(cli, here, "book.csv")
    book = book.assign(low=pd.to_numeric(book.low), high=pd.to_numeric(book.high))
    book.to_csv("german.csv", sep=";", decimal=",", encoding="cp1252", lineterminator="\r\n")
    book.to_csv("unicode.txt", sep="\t", encoding="utf-16")
    book.to_excel("book.xlsx")
    typed = book.assign(role=book.role.str.title() + " ", remarks="ask Ann").iloc[::-1, ::-1]
    typed.rename(columns=str.upper).to_csv("typed.csv", encoding="utf-8-sig")
    for name in ("german.csv", "unicode.txt", "book.xlsx", "typed.csv"):
        assert stored(cli, here, name) == expected
    assert "'Codes'. Save the codebook's sheet" in cli.refusal("cv t.csv --codebook clinic.xlsx")


@pytest.mark.parametrize("name", ["=1+1", "-log p", "@risk", "Total", "NA", "2020", "a;b", "a=b"])
def test_any_name_comes_back_and_none_is_written_as_a_formula(name, cli):
    rows = study().assign(**{name: ["=A1", "+B2", "-c"] * 40})
    rows.to_csv("t.csv", index=False)
    cli("codebook t.csv --class outcome")
    with Path("t-codebook.csv").open(encoding="utf-8-sig", newline="") as file:
        assert not [cell for line in csv.reader(file) for cell in line if cell[:1] in tuple("=+-@")]
    assert reading("t.csv", codebook="t-codebook.csv") == reading("t.csv", class_name="outcome")


def test_a_last_column_that_cannot_be_the_class_does_not_stop_the_draft(cli):
    study().assign(remark=[f"seen in room {n} today" for n in range(120)]).to_csv(
        "t.csv", index=False
    )
    assert "--class" in cli("codebook t.csv").out
    assert lines().role.tolist() == [*["feature"] * 4, ""]


def test_a_filled_codebook_is_not_written_over(cli, write):
    study().to_csv("t.csv", index=False)
    path = write("t-codebook.csv", "an hour's work")
    assert "--force" in cli.refusal("codebook t.csv")
    assert path.read_text() == "an hour's work"


def test_arff_with_its_draft_gives_jncc2s_answers(cli, write):
    write("t.arff", arff(study(id=range(120), flag=[0, 1])))
    cli("codebook t.arff")
    assert reading("t.arff", codebook="t-codebook.csv") == reading("t.arff")


@pytest.mark.parametrize("n_questions", [3, 4])
def test_more_than_three_questions_suggest_a_codebook(n_questions):
    words = {f"x{n}": [*range(30), f"word{n}"] for n in range(n_questions)}
    assert ("pyncc2.codebook" in questions(study(**words))) == (n_questions > 3)


def test_the_last_column_of_an_arff_file_can_be_the_only_feature(cli, write):
    write("t.arff", arff(study()[["outcome", "age", "marker"]]))
    cli("codebook t.arff --class outcome")
    assert "1 feature" in cli("cv t.arff --codebook t-codebook.csv --only marker --runs 1").out


def test_a_codebook_still_fits_the_parts_of_a_table_with_row_names(cli):
    study().set_index(np.arange(120)[::-1]).to_excel("t.xlsx")
    cli("codebook t.xlsx")
    cli("split t.xlsx --codebook t-codebook.csv")
    assert "3 features" in cli("test t-training.csv t-testing.csv --codebook t-codebook.csv").out
