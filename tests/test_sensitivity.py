import numpy as np
import pytest

import pyncc2


def precise_rows(scenario):
    return scenario["indicators"]["single_accuracy"]["rows"]


@pytest.mark.parametrize(
    "options",
    ["", "--threshold 0.2 --select-features", "--prevalence bad=0.6 --gap-as-value vacation --s 2"],
)
def test_each_line_equals_cv_under_that_declaration(options, cli, write):
    line = f"labor labor.arff --runs 2 {options}"
    found = cli.json(f"mar-sensitivity {line}")
    lost = [-1 if feature["lost"] is None else feature["lost"] for feature in found["features"]]
    assert lost == sorted(lost, reverse=True)
    names = [feature["name"] for feature in found["features"]]
    assert ("vacation" in names) == ("vacation" not in options)
    scenarios = [(found["all_mar"], ""), (found["all_non_mar"], "\n".join(names))]
    for scenario, declared in [*scenarios, *zip(found["features"], names, strict=True)]:
        write("declared.txt", declared)
        expected = cli.json(f"cv {line} --nonmar declared.txt")["indicators"]["ncc2"]
        for key, estimate in scenario["indicators"].items():
            assert all(estimate[part] == expected[key][part] for part in ("mean", "sd", "rows"))
        assert (scenario["lost"] or 0) == (
            precise_rows(found["all_mar"]) - precise_rows(scenario)
        ) / 2


def table_with(write, **columns):
    lines = [",".join(columns), *map(",".join, zip(*columns.values(), strict=True))]
    return write("t.csv", "\n".join(lines))


@pytest.fixture
def smokers(write):
    """smoker is "yes" or blank, and level is cut only where both of its high rows are learnt."""
    ill = ["yes", "no"] * 20
    return table_with(
        write,
        fever=["high", "low", "high", "high", "high", "low", "low", "low"] * 5,
        smoker=["yes", "", "", ""] * 10,
        level=["9", "1", "9", "1"] + [""] * 34 + ["1", "1"],
        ill=ill,
    )


def test_a_feature_that_was_never_used_is_not_called_safe(smokers, cli):
    *_, smoker = cli.json("mar-sensitivity t.csv")["features"]
    assert (smoker["name"], smoker["lost"], smoker["used"]) == ("smoker", None, 0)
    assert (
        "one value or one bin in every training set: 'smoker'" in cli("mar-sensitivity t.csv").out
    )
    found = pyncc2.mar_sensitivity(smokers)
    assert found.lost["smoker"] is None
    assert "Never used" in found.to_html()


def test_a_feature_used_in_some_training_sets_is_counted(smokers, cli):
    level, _ = cli.json("mar-sensitivity t.csv")["features"]
    assert 0 < level["used"] < 100
    dropped = f"level discretized into a unique bin in {100 - level['used']}/100"
    cli("cv t.csv")
    assert dropped in smokers.with_name("Results_CV_t.txt").read_text()
    assert f"100 training sets: 'level' in {level['used']}." in cli("mar-sensitivity t.csv").out


def test_with_nothing_tested_nothing_reassures(write, cli):
    labels = ["a", "b"] * 20
    table_with(write, copy=labels, noise=["u", "u", "v", "v", "", "", "u", "u"] * 5, c=labels)
    line = "mar-sensitivity t.csv --select-features --runs 1"
    assert cli.json(line)["all_non_mar"]["lost"] is None
    text = cli(line).out
    assert "not being selected in any training set: 'noise'" in text
    assert "if none need be" not in text


def test_groups_stay_together_and_jobs_change_nothing(write, cli):
    rng = np.random.default_rng(0)
    columns = {f"f{j}": rng.choice(["u", "v", ""], 300).repeat(3).tolist() for j in range(25)}
    patient = [f"p{i // 3}" for i in range(900)]
    table_with(write, patient=patient, **columns, c=rng.choice(["a", "b"], 300).repeat(3).tolist())
    line = "t.csv --group patient --runs 1"
    found = cli.json(f"mar-sensitivity {line} --jobs 1")
    assert cli.json(f"mar-sensitivity {line} --jobs 2") == found
    expected = cli.json(f"cv {line}")["indicators"]["ncc2"]["u65"]["mean"]
    assert found["all_mar"]["indicators"]["u65"]["mean"] == expected
