"""Raw tables as their owners keep them, with the result that each must have by default."""

import json
import shutil
from pathlib import Path

import pytest
from checked import answers

from pyncc2._cli.main import main

CASES = Path(__file__).parent / "raw"


@pytest.fixture(autouse=True)
def cases(here):
    shutil.copytree(CASES, here, dirs_exist_ok=True)


@pytest.mark.parametrize(
    ("line", "text"),
    [
        ("cv follow-up.csv", "--ignore futime"),
        ("cv separator.csv", "--ignore weeks"),
        ("cv surnames.csv", "--ignore surname"),
        ("cv bp.csv", "--ignore bp"),
        ("cv ticks.csv", "--gap-as-value cough"),
        ("cv two-units.csv", "--ignore creatinine"),
        ("cv imputed.csv --threshold 0.5", "--where Imputation_=0"),
        ("cv redcap-form.csv --class event___1", "--where 'followup_complete!=0'"),
    ],
)
def test_a_doubtful_training_table_stops_the_run_until_either_answer_is_given(line, text, cli):
    question = cli.refusal(line)
    assert text in question
    for answer in (both := answers(question)):
        cli(f"{line} --runs 1", *answer)
    assert len(both) == 2


@pytest.mark.parametrize(
    ("line", "text"),
    [
        ("predict new-unit.train.csv new-unit.new.csv", "bilirubin"),
        ("predict no-feature.train.csv no-feature.new.csv", "'name'"),
    ],
)
def test_rows_that_cannot_be_answered_stop_the_run(line, text, cli):
    assert text in cli.refusal(line)


def test_new_rows_can_do_without_the_one_comma(cli):
    line = "predict one-comma.train.csv one-comma.new.csv"
    assert '--missing "x=1,5" ' in cli.refusal(line)
    cli(f"{line} --missing x=1,5")


@pytest.mark.parametrize("line", ["cv blank-rows.csv", "cv --score triage grade.sav"])
def test_what_is_sure_gives_the_clean_tables_result(line, cli):
    found, clean = (cli.json(f"{each} --runs 2") for each in (line, line[:-4] + ".clean.csv"))
    assert found["indicators"] == clean["indicators"]


@pytest.mark.parametrize(("name", "cell"), [("stray", "'9'"), ("one-comma", "1,5")])
def test_one_odd_cell_changes_no_other_rows_answer(name, cell, cli, capsys):
    line = f"predict {name}.train.csv {name}"
    clean = cli.json(f"{line}.clean.csv")["predictions"]
    status = main([*f"{line}.new.csv --json".split()])
    out, err = capsys.readouterr()
    if status:
        assert cell in err
    else:
        found = json.loads(out)["predictions"]
        assert [row["posterior"] for row in found] == [row["posterior"] for row in clean]


def test_gaps_as_values_give_the_result_of_yes_and_no(cli):
    answer, _ = answers(cli.refusal("cv ticks.csv"))
    found = cli.json("cv ticks.csv --runs 2 --classifier evidence", *answer)
    clean = cli.json("cv ticks.clean.csv --runs 2 --classifier evidence")
    for name in ("nbc", "ncc2", "evidence"):
        means = [
            {k: v["mean"] for k, v in run["indicators"][name].items()} for run in (found, clean)
        ]
        assert means[0] == pytest.approx(means[1])


@pytest.mark.parametrize("line", ["id-position.csv", "imputed.csv --where Imputation_=1"])
def test_noise_scores_as_noise(line, cli):
    found = cli.json(f"cv {line} --threshold 0.5 --runs 2")
    assert found["indicators"]["evidence"]["auc"]["mean"] < 0.7
