"""One table for each kind of fault, with the result that it must have under default options."""

import shutil
from pathlib import Path

import pytest

CASES = Path(__file__).parent / "defaults"


@pytest.fixture(autouse=True)
def cases(here):
    shutil.copytree(CASES, here, dirs_exist_ok=True)


@pytest.mark.parametrize(
    "line",
    [
        "cv stata-date.dta",
        "cv bad-date.sav",
        "test yes-no.train.csv yes-no.new.csv",
        "predict codes.train.sav codes.new.csv",
        "cv class-spellings.csv",
        "cv units.csv",
        "cv lab-limits.csv",
        "cv totals.xlsx",
        "cv footnotes.xlsx",
        "cv notes-above.xlsx",
        "cv --same-unit ki67 percent-cells.xlsx",
    ],
)
def test_what_is_sure_gives_the_clean_tables_result(line, cli):
    start, _, name = line.rpartition(" ")
    start += " --runs 2" * start.startswith("cv")
    found = cli.json(start, name)
    clean = cli.json(start.replace("--same-unit ki67", ""), name.split(".")[0] + ".clean.csv")
    key = "predictions" if line.startswith("predict") else "indicators"
    assert found[key] == clean[key]


@pytest.mark.parametrize(
    ("line", "text"),
    [
        ("test overlap.train.csv overlap.new.csv", "30 of the 40"),
        ("cv leak.csv", "--ignore outcome_code"),
        ("cv percent-cells.xlsx", "--same-unit ki67"),
        ("cv weighted.sav", "--ignore Freq"),
        ("cv repeats.csv", "--ignore redcap_repeat_instrument"),
        ("cv cut-short.xpt --folds 2", "cut-short"),
        ("cv clinic.xlsx --sheet Visits", "--missing crp=-99"),
    ],
)
def test_what_is_unsure_stops_the_run(line, text, cli, here):
    assert text in cli.refusal(line)
    assert not list(here.glob("Results_*"))


def figure(found, key, name):
    return found["indicators"][name][key]["mean"]


def test_oversampled_noise_scores_as_noise(cli):
    line = "cv oversampled.csv --classifier evidence --runs 2"
    assert figure(cli.json(line), "auc", "evidence") < 0.7
    assert figure(cli.json(line, "--as-is"), "auc", "evidence") > 0.9


def test_signal_is_not_lost(cli):
    assert figure(cli.json("cv nocut.csv --runs 2"), "auc", "evidence") > 0.8
    assert figure(cli.json("cv int-category.parquet --runs 2"), "accuracy", "nbc") > 0.8
    assert cli.json("cv date9999.parquet --runs 1")["indicators"]
    assert cli.json("predict on-a-cut.train.csv on-a-cut.new.csv")["predictions"][0]["nbc"] == "no"


def test_the_positive_class_goes_by_its_name(cli):
    assert cli.json("cv positive.csv --threshold 0.1 --runs 1")["positive"] == "1"
    assert "or --positive well " in cli.refusal("cv units.csv --threshold 0.1")
    both = cli("cv clinic.xlsx --sheet Visits --threshold 0.2", status=1).err
    assert "--missing crp=-99" in both
    assert "--positive admitted" in both


def test_one_answer_gives_the_clinic_an_honest_validation(cli):
    line = "cv clinic.xlsx --sheet Visits --runs 1 --missing crp=-99"
    spelt_out = cli.json(line, "--id", "visit", "--group", "patient", "--ignore", "date")
    assert cli.json(line)["indicators"] == spelt_out["indicators"]
    assert len(cli(line).err.splitlines()) <= 3
