"""The charts and tables of compare and mar-sensitivity show the figures of the JSON."""

import io
import itertools

import numpy as np
import pandas as pd
import pytest
from written import DATA, FILES, MEDIA, PAGES, close_to, json_of, limits_of, report_of

ONE = "compare two.csv --runs 1 --folds 3 --classifier gaussian"
SIZES = (
    "compare three.csv --runs 1 --folds 3 --classifier gaussian --train-size 40 --train-size 100"
)
SEVERAL = "compare two.csv three.csv two-new.csv --runs 1 --folds 3 --classifier gaussian"
SENSITIVITY = "mar-sensitivity two.csv --runs 1 --folds 4 --gamma 2"

RANKING = {"u65": "u65", "accuracy": "accuracy", "log loss": "log_loss", "AUC": "auc"}
SETS = {
    "determinacy": "determinacy",
    "single acc.": "single_accuracy",
    "set acc.": "set_accuracy",
    "set size": "set_size",
    "u80": "u80",
    "coverage": "coverage",
    "NBC if set": "nbc_when_imprecise",
}
VERDICTS = ("worse", "equal", "better")


def means_of(classifier, columns):
    found = classifier["indicators"]
    return {heading: found[key]["mean"] for heading, key in columns.items() if key in found}


@pytest.mark.parametrize("medium", MEDIA)
def test_the_ranking_has_each_classifiers_figures_and_its_chances_against_nbc(medium, cli):
    (found,) = json_of(cli, ONE)["data_sets"]
    expected = {}
    for classifier in found["classifiers"]:
        cells = means_of(classifier, RANKING) | (classifier["versus_nbc"] or {})
        if "u65" in cells:
            cells["u65"] = limits_of(classifier["indicators"]["u65"])
        expected[classifier["rank"], classifier["name"]] = cells
    report_of(cli, ONE).table(medium, "rank").check(expected)


@pytest.mark.parametrize("medium", ["console", *PAGES])
def test_a_grids_ranking_has_a_line_for_each_condition(medium, cli):
    expected = {
        str(found["train_size"]) if medium != "saved" else found["train_size"]: {
            c["name"]: [c["indicators"]["u65"]["mean"]] for c in found["classifiers"]
        }
        for found in json_of(cli, SIZES)["data_sets"]
    }
    report_of(cli, SIZES).table(medium, "rows", "gaussian").check(expected)


@pytest.mark.parametrize("medium", FILES)
def test_the_sets_are_tabulated_by_training_size_and_classifier(medium, cli):
    report_of(cli, SIZES).table(medium, "rows", "sets of").check(
        {
            (found["train_size"], classifier["name"]): means_of(classifier, SETS)
            for found in json_of(cli, SIZES)["data_sets"]
            for classifier in found["classifiers"]
            if classifier["name"] != "nbc"
        }
    )


def test_the_csv_of_a_comparison_has_each_figure_under_its_key(cli):
    lines = pd.read_csv(io.StringIO(report_of(cli, SIZES).file(r".*\.csv")))
    lines = lines.set_index(["train_size", "classifier"]).to_dict("index")
    for found in json_of(cli, SIZES)["data_sets"]:
        for classifier in found["classifiers"]:
            line = lines[found["train_size"], classifier["name"]]
            for key, estimate in classifier["indicators"].items():
                written = [line.get(name, np.nan) for name in (key, f"{key}_low", f"{key}_high")]
                assert written == close_to([estimate[part] for part in ("mean", "low", "high")])
            for verdict, chance in (classifier["versus_nbc"] or {}).items():
                assert line[f"p_{verdict}"] == close_to(chance)


@pytest.mark.parametrize("label", ["u65", "determinacy", "single accuracy"])
def test_a_learning_curve_has_each_classifiers_figure_above_its_training_size(label, cli):
    chart, key = report_of(cli, SIZES).chart(f"{label}:"), label.replace(" ", "_")
    ticks = {int(tick.get_text()): tick.get_position()[0] for tick in chart.axes.get_xticklabels()}
    assert chart.labels == ("training rows", label)
    for found in json_of(cli, SIZES)["data_sets"]:
        place = ticks[found["train_size"]]
        for classifier in (c for c in found["classifiers"] if key in c["indicators"]):
            x, y = chart.curve(classifier["name"])
            drawn = list(y[x.round() == place])
            if key == "u65":
                x, low, high = chart.whiskers(classifier["name"])
                drawn += [*low[x.round() == place], *high[x.round() == place]]
            assert drawn == close_to(limits_of(classifier["indicators"][key]))


@pytest.mark.parametrize("name", ["nbc", "gaussian"])
def test_a_comparisons_curves_pass_through_each_classifiers_own_figures(name, cli):
    report, (found,) = report_of(cli, ONE), json_of(cli, ONE)["data_sets"]
    (classifier,) = [c for c in found["classifiers"] if c["name"] == name]
    means = {key: estimate["mean"] for key, estimate in classifier["indicators"].items()}

    def passes(title, x, y):
        return np.isclose(report.chart(title).curve(name).T, (x, y)).all(axis=1).any()

    assert passes("ROC curve", 1 - means["specificity"], means["sensitivity"])
    assert passes("Decision curve", 0.5, means["net_benefit"])
    assert passes("Accuracy-rejection", 0, means["accuracy"])


def over_data_sets(found):
    """Return each classifier's mean rank and mean figures, from those of the single data sets."""
    lines = [
        {"name": c["name"], "mean rank": c["rank"], **means_of(c, RANKING)}
        for data_set in found["data_sets"]
        for c in data_set["classifiers"]
    ]
    means = pd.DataFrame(lines).drop(columns="AUC").groupby("name").mean()
    return {name: line.dropna().to_dict() for name, line in means.iterrows()}


@pytest.mark.parametrize("medium", MEDIA)
def test_the_means_are_those_of_the_single_data_sets(medium, cli):
    means = over_data_sets(json_of(cli, SEVERAL))
    table = report_of(cli, SEVERAL).table(medium, "mean rank")
    table.check({(cells["mean rank"], name): cells for name, cells in means.items()})


@pytest.mark.parametrize("medium", MEDIA)
def test_the_tests_across_data_sets_are_tabulated_under_their_own_names(medium, cli):
    report, (tests,) = report_of(cli, SEVERAL), json_of(cli, SEVERAL)["tests"]
    friedman = tests["friedman"]
    cells = {"p": friedman["p"], "critical difference": friedman["critical_difference"]}
    report.table(medium, "chi-squared").check({friedman["statistic"]: cells})
    report.table(medium, "first").check(
        {
            (pair["first"], pair["second"]): {verdict: pair[verdict] for verdict in VERDICTS}
            for pair in tests["signed_rank"]
        }
    )


def test_the_critical_difference_diagram_leads_each_name_to_its_mean_rank(cli):
    found, axes = json_of(cli, SEVERAL), report_of(cli, SEVERAL).chart("Critical-difference").axes
    ranks = {name: cells["mean rank"] for name, cells in over_data_sets(found).items()}
    drawn = {}
    for line in axes.lines:
        (rank, _), *_, end = line.get_xydata()
        nearest = min(axes.texts, key=lambda text: np.hypot(*(text.get_position() - end)))
        drawn[nearest.get_text()] = rank
    assert drawn == pytest.approx({f"{name} ({rank:.2f})": rank for name, rank in ranks.items()})

    critical = found["tests"][0]["friedman"]["critical_difference"]
    bars = [segment[:, 0] for lines in axes.collections for segment in lines.get_segments()]
    assert f"{critical:.2f}" in axes.get_title()
    for lower, higher in itertools.combinations(sorted(ranks.values()), 2):
        is_joined = any(left <= lower and higher <= right for left, right in bars)
        assert is_joined == (higher - lower < critical)


def holding(found, key):
    """Return the shares that hold, or that are right, by the features in doubt and by gamma."""
    nbc = found["holding"]["nbc"]
    lines = {"(all together)": nbc["together"], **nbc["features"]}
    return {
        name: dict(zip(found["gammas"], line[key], strict=True)) for name, line in lines.items()
    }


@pytest.mark.parametrize(
    ("key", "title", "label"),
    [
        ("hold", "The share of NBC's answers that hold", "answers that stay the same"),
        ("right", "The share of those that are right", "right, of those that stay"),
    ],
)
def test_each_features_shares_are_drawn_against_gamma(key, title, label, cli):
    chart = report_of(cli, SENSITIVITY).chart(title)
    assert chart.labels == ("gamma", label)
    assert chart.upright_lines() == [2]
    for name, shares in holding(json_of(cli, SENSITIVITY), key).items():
        assert close_to([pair for pair in shares.items() if pair[0]]) == chart.curve(name).T


@pytest.mark.parametrize("medium", MEDIA)
def test_each_features_shares_are_tabulated_under_their_gamma(medium, cli):
    tables = report_of(cli, SENSITIVITY).tables(medium, "gaps in doubt")
    gammas = {"gamma 1": 1, "1.5": 1.5, "2": 2, "4": 4, "10": 10, "no limit": None}
    for table, key in zip(tables, ["hold", "right"], strict=True):
        table.check(
            {
                name: {heading: shares[gamma] for heading, gamma in gammas.items()}
                for name, shares in holding(json_of(cli, SENSITIVITY), key).items()
            }
        )


@pytest.mark.parametrize("medium", MEDIA)
def test_each_scenario_of_ncc2_has_its_own_gaps_and_figures(medium, cli):
    found, gaps = json_of(cli, SENSITIVITY), DATA["two.csv"].isna().sum()
    scenarios = {"(everything MAR)": found["all_mar"], "(all non-MAR)": found["all_non_mar"]}
    scenarios |= {scenario["name"]: scenario for scenario in found["features"]}
    counted = {"(everything MAR)": 0, "(all non-MAR)": gaps.sum(), **gaps}
    report_of(cli, SENSITIVITY).table(medium, "non-MAR").check(
        {
            name: {
                "gaps": counted[name],
                "lost": scenario["lost"],
                "determinacy": scenario["indicators"]["determinacy"]["pooled"],
                "single accuracy": scenario["indicators"]["single_accuracy"]["pooled"],
                "u65": scenario["indicators"]["u65"]["pooled"],
            }
            for name, scenario in scenarios.items()
        }
    )


@pytest.mark.parametrize("medium", FILES)
def test_the_predictor_of_the_gaps_has_its_odds_ratio_and_then_its_lower_limit(medium, cli):
    best = json_of(cli, SENSITIVITY)["predictors"]["echo"]
    cells = {
        "best predictor": "site",
        "odds ratio": best["odds_ratio"],
        "at least": best["at_least"],
    }
    report_of(cli, SENSITIVITY).table(medium, "gaps of").check({"echo": cells})
