"""The checks on a table's columns and its class: what they must see, and what they must not."""

import re
import shlex

import numpy as np
import pandas as pd
import pytest
from checked import AMOUNTS, N, arff, copied, questions, read, study, visits

import pyncc2
from pyncc2._learning.preparation import positive_class

RNG = np.random.default_rng(1)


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


def test_two_numbers_answer_as_their_twin_does():
    sign = RNG.random(N) < 0.3
    words, numbers = (study(x=np.where(sign, *pair)) for pair in (("yes", "no"), (2.5, 1)))
    wanted = pyncc2.predict(words, words).predictions["nbc"].scores
    assert (pyncc2.predict(numbers, numbers).predictions["nbc"].scores == wanted).all()
    assert read(numbers, keep="x").features[0].attribute.labels is None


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
        ([1, 0, 1, -99] * 3, ["-99"]),
        (["yes", "no", "no", "-99"] * 3, ["-99"]),
        ([*range(100)], []),
        ([*range(-9, 30)], []),
        ([-1, 0, 1] * 9, []),
        ([*range(20, 70), 1234], ["1234"]),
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
    _, *asked, hint = cli("cv t.csv", status=1).err.splitlines()
    assert '"pyncc2 codebook" writes one' in hint
    answers = [re.findall(r"(?:Pass|, or) (--.*?) (?:if|to|only) ", line) for line in asked]
    assert list(map(len, answers)) == [2] * 6
    for choice in zip(*answers, strict=True):
        cli("cv t.csv --runs 1", *shlex.split(" ".join(choice)))
    assert not cli("cv t.csv --runs 1 --as-is").err.count("left out")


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


def test_many_labels_that_each_tell_the_class_are_a_question():
    rows = study()
    rows.insert(0, "cause", np.where(rows.outcome == "ill", np.resize([*"abcdefg"], N), "none"))
    assert "'cause' gives away the class" in questions(rows)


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
