"""A model carries its title, whom it is for, and one cross-validation of its leader."""

import json
import re
from html import unescape
from pathlib import Path

import numpy as np
import pytest
import studies

import pyncc2
from pyncc2._validation import own_validation

WORTHLESS = "Don't rely on its answers."
NONE = "holds no validation"


@pytest.fixture(autouse=True)
def table(here):
    studies.saved(studies.patients(), "t.csv")


def page(name="c.html"):
    return unescape(re.sub("<script.*</script>", "", Path(name).read_text("utf-8"), flags=re.S))


def shown(cli, model="m.json", options=""):
    """Return what describe and the calculator say of a model, in each of their media."""
    printed = cli(f"describe {model} {options} --html --out .").out
    texts = [printed, page(f"Results_DESCRIBE_{Path(model).stem}.html")]
    texts += [page(f"Results_DESCRIBE_{Path(model).stem}.txt")]
    texts += [cli(f"calculator {model} {options} -o c.html --force").out, page()]
    return [" ".join(text.split()) for text in texts]


@pytest.mark.parametrize(
    "options",
    [
        "",
        "--threshold 0.2 --gamma 2",
        "--classifier logistic --prevalence yes=0.1",
        "--select-features --caution auto --coverage 0.9 --seed 5",
    ],
)
def test_the_stored_figures_are_those_of_cv(options, cli):
    stored = cli.json(f"fit t.csv -o m.json --folds 3 {options}")["validation"]
    found = cli.json(f"cv t.csv --folds 3 {options}")
    assert cli.json("describe m.json")["validation"] == stored
    assert stored["classifier"] == found["leader"]
    assert (stored["rows"], stored["cases"]) == (240, (studies.patients().outcome == "yes").sum())
    assert {"auc", "calibration_slope", "sensitivity", "specificity"} <= stored["figures"].keys()
    for key, estimate in stored["figures"].items():
        assert estimate.items() <= found["indicators"][found["leader"]][key].items()
    leaders = tuple(f"{name}:" for name in (found["leader"], found["leader"].upper()))
    assert stored["findings"] == [text for text in found["findings"] if text.startswith(leaders)]


def test_describe_and_the_calculator_show_the_facts(cli):
    words = "--title", "Liver risk", "--about", "For adults, at the first visit."
    auc = cli.json("fit t.csv -o m.json --threshold 0.2", *words)["validation"]["figures"]["auc"]
    for text in shown(cli):
        assert "Liver risk" in text
        assert "For adults, at the first visit." in text
        assert re.search(r"{mean:.3f}\D*{low:.3f} to {high:.3f}".format(**auc), text)
        assert "sensitivity at 20%" in text
        assert WORTHLESS not in text
    from_model = cli.json("calculator m.json -o c.html --force")
    from_table = cli.json("calculator t.csv -o c.html --force --threshold 0.2", *words)
    for key in "title", "about", "validation":
        assert from_model[key] == from_table[key]
    assert cli("calculator m.json -o c.html --force --title Other").err.count("overrides") == 1
    assert "<h1>Other</h1>" in page()


def test_a_title_is_one_line_of_text(cli):
    assert "must be some text" in cli.refusal("fit t.csv -o m.json --title", " ", status=2)
    found = cli.json("fit t.csv -o m.json --no-validation --about", "For adults,\n  in clinic.")
    assert found["about"] == "For adults, in clinic."


def test_groups_are_respected_so_a_fingerprint_is_worth_nothing(cli):
    studies.saved(studies.visits(), "v.csv")
    line = "fit v.csv --classifier nbc --class outcome -o m.json --force"
    found = cli.json(f"{line} --group patient")["validation"]
    assert (found["groups"], found["against_chance"] != "better") == (60, True)
    assert cli.json(f"{line} --ignore patient --as-is")["validation"]["against_chance"] == "better"


@pytest.mark.parametrize("classes", [("no", "yes"), ("a", "b", "c")])
def test_a_model_of_noise_says_so_above_its_answers(classes, cli):
    frame = studies.patients(80)
    frame["outcome"] = np.random.default_rng(1).choice(classes, 80)
    studies.saved(frame, "t.csv")
    found = cli.json("fit t.csv -o m.json --classifier logistic --folds 3")["validation"]
    assert ("accuracy" in found["figures"]) == (len(classes) == 3)
    for text in shown(cli):
        assert WORTHLESS in text
    assert re.search(rf'id="warning">[^<]*{WORTHLESS}</p>.*<p id="risk">', page(), re.S)
    for command in "predict", "explain":
        printed = " ".join(cli(f"{command} m.json t.csv").out.split())
        assert printed.index(WORTHLESS) < printed.index("Row 1" if command == "explain" else "row ")


def test_noise_is_seldom_called_better_than_chance():
    verdicts = []
    for seed in range(30):
        frame = studies.patients(80, seed)
        frame["outcome"] = np.random.default_rng(seed + 99).permutation(frame.outcome)
        model = pyncc2.fit(pyncc2.read_table(frame, as_is=True), classifiers="evidence", folds=3)
        verdicts.append(json.loads(pyncc2.describe(model).to_json())["validation"])
    assert sum(found["against_chance"] == "better" for found in verdicts) <= 1


def test_a_model_without_a_validation_of_its_leader_says_so(cli):
    studies.saved(studies.patients(seed=1), "more.csv")
    cli("fit t.csv -o skipped.json --no-validation")
    cli("fit t.csv -o updated.json --title Kept")
    cli("fit t.csv -o other.json --classifier evidence")
    assert cli.json("fit more.csv --update updated.json")["title"] == "Kept"
    old = str(Path(__file__).parent / "models" / "version-3.json")
    for arguments in ["skipped.json"], ["updated.json"], [old], ["other.json", "--classifier nbc"]:
        for text in shown(cli, *arguments):
            assert NONE in text
            assert "AUC" not in text


@pytest.mark.parametrize("options", ["--threshold 0.4", "--prevalence yes=0.1", "--cost yes=2"])
def test_figures_are_not_passed_off_as_those_of_other_options(options, cli):
    cli("fit t.csv -o m.json --threshold 0.2")
    for text in shown(cli, options=options):
        assert "Others are in force here." in text
        assert "sensitivity at 20%" in text
    for text in shown(cli, options="--threshold 0.2 --positive yes --gamma 2"):
        assert "Others are in force" not in text
    assert "needs the training rows" in cli.refusal(
        "calculator m.json -o d.html --folds 3", status=2
    )


def test_a_table_too_small_to_validate_still_gives_its_model(cli, write):
    write("one.csv", "x,y\n1,a\n2,a\n")
    assert "too few rows, groups or classes" in cli("fit one.csv -o m.json").err
    write("few.csv", "x,y\np,a\nq,b\np,a\nq,b\n")
    found = cli.json("fit few.csv --as-is -o m.json --force")["validation"]
    assert (found["folds"], found["against_chance"]) == (4, "not shown to be better")


def test_a_large_table_gets_fewer_runs(cli, monkeypatch):
    monkeypatch.setattr(own_validation, "_MOST_ANSWERS", 500)
    assert cli.json("fit t.csv -o m.json")["validation"]["runs"] == 2


def test_a_damaged_validation_is_refused(cli, write):
    cli("fit t.csv -o m.json")
    model = json.loads(Path("m.json").read_text())
    unknown = {"figures": {"luck": {"mean": 1, "low": 0, "high": 1}}}
    for damage in {"positive": "maybe"}, {"cases": None}, {"figures": {}}, unknown:
        write("bad.json", json.dumps(model | {"validation": model["validation"] | damage}))
        assert "the model is inconsistent" in cli.refusal("calculator bad.json -o c.html")


def test_a_table_gets_the_evidence_classifier_and_is_told_what_its_page_lacks(cli):
    outcome = cli("calculator t.csv -o c.html --json")
    assert json.loads(outcome.out)["leader"] == "evidence"
    assert "--title" in outcome.err
    assert "--codebook" in outcome.err
    line = "calculator clinic.xlsx --sheet Visits --codebook clinic-codebook.csv --no-validation"
    assert not re.search("--title|--codebook", cli(f"{line} --title Fever -o d.html").err)
