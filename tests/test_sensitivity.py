import numpy as np
import pytest

import pyncc2


def precise_rows(scenario):
    return scenario["indicators"]["single_accuracy"]["rows"]


@pytest.mark.parametrize(
    "options",
    [
        "",
        "--threshold 0.2 --positive bad --select-features",
        "--prevalence bad=0.6 --gap-as-value vacation --s 2",
        "--gamma 3 --cost bad=2",
    ],
)
def test_each_line_equals_cv_under_that_declaration(options, cli, write):
    line = f"labor labor.arff --runs 2 --folds 3 --classifier nbc {options}"
    found = cli.json(f"mar-sensitivity {line}")
    lost = [-1 if feature["lost"] is None else feature["lost"] for feature in found["features"]]
    assert lost == sorted(lost, reverse=True)
    names = [feature["name"] for feature in found["features"]]
    assert ("vacation" in names) == ("vacation" not in options)
    scenarios = [(found["all_non_mar"], "\n".join(names))]
    if "--gamma" not in options:
        scenarios.append((found["all_mar"], ""))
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
    *_, smoker = cli.json("mar-sensitivity t.csv --as-is")["features"]
    assert (smoker["name"], smoker["lost"], smoker["used"]) == ("smoker", None, 0)
    assert (
        "Nothing here allows for the gaps of 'smoker'" in cli("mar-sensitivity t.csv --as-is").out
    )
    found = pyncc2.mar_sensitivity(pyncc2.read_table(smokers, as_is=True))
    assert found.lost["smoker"] is None
    assert "does not show those gaps to be harmless" in found.to_html()


def test_a_feature_used_in_some_training_sets_is_counted(smokers, cli):
    level, _ = cli.json("mar-sensitivity t.csv --as-is")["features"]
    assert 0 < level["used"] < 100
    dropped = f"level discretized into a unique bin in {100 - level['used']}/100"
    cli("cv t.csv --as-is")
    assert dropped in smokers.with_name("Results_CV_t.txt").read_text()
    assert "NCC2 leaves 'level' out of some or all" in cli("mar-sensitivity t.csv --as-is").out


def test_a_feature_that_is_not_selected_is_weighed_by_nbc_and_not_by_ncc2(write, cli):
    labels = ["a", "b"] * 20
    table_with(write, copy=labels, noise=["u", "u", "v", "v", "", "", "u", "u"] * 5, c=labels)
    line = "mar-sensitivity t.csv --select-features --runs 1 --as-is"
    found = cli.json(line)
    assert found["all_non_mar"]["lost"] is None
    assert None not in found["holding"]["nbc"]["features"]["noise"]["hold"]
    assert "NCC2 leaves 'noise' out" in cli(line).out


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


@pytest.fixture
def cohort(write):
    """Three classes. crp goes unrecorded mostly in the young, and pain at random."""
    rng = np.random.default_rng(0)
    labels, is_young = rng.integers(0, 3, 150), rng.random(150) < 0.5
    crp = np.where(
        rng.random(150) < 0.05 + 0.6 * is_young, "", rng.normal(labels * 2).round(1).astype(str)
    )
    pain = np.where(
        rng.random(150) < 0.2, "", np.where(rng.random(150) < 0.2 + 0.3 * labels, "much", "little")
    )
    age = np.where(is_young, "young", "old")
    return table_with(write, age=age, crp=crp, pain=pain, c=[f"c{label}" for label in labels])


@pytest.mark.parametrize("name", ["nbc", "ncc2", "evidence"])
def test_the_curve_equals_the_predictions_of_cv_at_each_gamma(name, cohort):
    options = {"runs": 1, "folds": 3, "classifiers": name}
    found = pyncc2.mar_sensitivity(cohort, non_mar_testing=["crp"], **options)
    holdings = found.holding[name]
    for gamma in (1.5, 6):
        for line, training, testing in (
            (holdings.together, True, True),
            (holdings.declared, [], ["crp"]),
            *((line, [feature], [feature]) for feature, line in holdings.features.items()),
        ):
            declared = {"non_mar_training": training, "non_mar_testing": testing}
            result = pyncc2.cross_validate(
                cohort, gamma=gamma, predictions=True, **declared, **options
            )
            hold, right = (shares[found.gammas.index(gamma)] for shares in line)
            if name == "ncc2":
                figures = result.indicators[name]
                assert hold == pytest.approx(figures["determinacy"].pooled)
                assert right == pytest.approx(figures["single_accuracy"].pooled)
            else:  # with three classes, the ranges decide only most of the rows
                predicted = result.predictions[name]
                assert np.mean(predicted.lower.max(axis=1) > 0.5) <= hold < 1


@pytest.mark.parametrize("name", ["nbc", "evidence"])
def test_with_two_classes_an_answer_holds_if_its_range_stays_above_a_half(name, here):
    options = {"runs": 1, "folds": 3, "classifiers": name, "gamma": 2.5}
    found = pyncc2.mar_sensitivity("labor/labor.arff", **options)
    result = pyncc2.cross_validate("labor/labor.arff", predictions=True, **options)
    lower = result.predictions[name].lower
    rows = (here / "labor/labor.arff").read_text().split()[-57:]
    is_right = np.array(result.classes)[lower.argmax(axis=1)] == [
        row.split(",")[-1].strip("'") for row in rows
    ]
    hold, right = (shares[found.gammas.index(2.5)] for shares in found.holding[name].together)
    holds = lower.max(axis=1) > 0.5
    assert (hold, right) == pytest.approx((holds.mean(), is_right[holds].mean()))


def test_the_report_has_the_curve_the_yardstick_and_the_methods(cohort, cli, here):
    line = "mar-sensitivity t.csv --runs 1 --folds 3 --classifier evidence --html"
    printed = cli(line).out
    assert "of the evidence classifier's answers are estimated" in " ".join(printed.split())
    assert "NCC2" not in printed
    page = (here / "Results_MAR-SENSITIVITY_t.html").read_text("utf-8")
    assert page.count("against gamma. The table") == 2
    assert "by a factor of at most gamma" in page
    assert "NCC2, if the gaps" in (here / "Results_MAR-SENSITIVITY_t.txt").read_text()
    predictors = cli.json(line)["predictors"]
    assert (predictors["crp"]["feature"], predictors["pain"]) == ("age", None)
    assert "probabilities" in cli.refusal("mar-sensitivity t.csv --classifier npc", status=2)


def test_rows_without_a_class_are_an_assumption_too(write, cli):
    table_with(write, k=["u", "v", "u", "u", "w"] * 20, c=["a", "b", "a", "b", ""] * 20)
    said = " ".join(cli("mar-sensitivity t.csv --runs 1 --as-is").out.split())
    assert "No class is known for 20 of the 100 rows" in said
    assert "no conclusion rests" not in said
    found = cli.json("mar-sensitivity t.csv --runs 1 --as-is")
    assert found["unlabelled"]["class_shares"] == [[0.4, 0.6], [0.4, 0.6]]
    assert found["unlabelled"]["accuracy"]["nbc"] == pytest.approx([0.6, 0.8])
