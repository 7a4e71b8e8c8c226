"""The charts and tables of cv and test show what the predictions CSV gives when it is counted."""

import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import logit
from sklearn import metrics
from statsmodels.stats.proportion import proportion_confint
from written import (
    DATA,
    FILES,
    MEDIA,
    PAGES,
    PRECISION,
    THREE,
    TWO,
    check_table_one,
    close_to,
    json_of,
    limits_of,
    page_table,
    report_of,
    saved_table,
    says,
)

THRESHOLD = 0.3
TEST = (
    f"test two.csv two-new.csv --nonmar doubt.txt --threshold {THRESHOLD} --by site "
    "--classifier nbc --classifier logistic --jncc2-files"
)
CV = "cv three.csv --nonmar doubt.txt --runs 2 --folds 4 --predictions"
RISK = (
    "cv two.csv --runs 2 --folds 3 --predictions --classifier gaussian --positive no --coverage 0.9"
)
CLASSES = {TEST: TWO, CV: THREE}


def share(hits):
    """Return the share of rows that are hits, and Wilson's limits."""
    return hits.mean(), *proportion_confint(hits.sum(), len(hits), method="wilson")


def risks(rows, name, positive="yes"):
    return rows[f"P({positive})" if name == "NBC" else f"{name} P({positive})"]


def sets(rows, name="NCC2"):
    """Return the size of each row's set, and whether it holds the true class."""
    members = rows[name if name == "NCC2" else f"{name} plausible"].str.strip("{}").str.split(", ")
    holds = [true in found for true, found in zip(rows.outcome, members, strict=True)]
    return members.str.len(), pd.Series(holds, rows.index)


def triage(rows, name="NCC2"):
    size, holds = sets(rows, name)
    kinds = {"alone": holds & (size == 1), "in a set": holds & (size > 1), "wrong": ~holds}
    return {kind: hits.mean() for kind, hits in kinds.items()}


def n_runs(rows):
    return rows.run.nunique() if "run" in rows else 1


def confusion(rows, name, classes):
    """Return a run's mean counts, with the true classes in the rows. NCC2's sets are left out."""
    counts = metrics.confusion_matrix(rows.outcome, rows[name].str.strip("{}"), labels=classes)
    assert (counts != counts.T).any()
    return counts / n_runs(rows)


def by_class(matrix, classes):
    return pd.DataFrame(matrix, classes, classes).to_dict("index")


def heat_map(report, caption):
    (figure,) = [f for f in report.page.iter("figure") if f.findtext("figcaption") == caption]
    return figure


def check_roc(drawn, is_positive, risk):
    """A long curve is thinned, so it has some of the points, and nearly the area."""
    false_alarms, finds, _ = metrics.roc_curve(is_positive, risk, drop_intermediate=False)
    distances = np.hypot(drawn[0][:, None] - false_alarms, drawn[1][:, None] - finds)
    assert distances.min(axis=1).max() < PRECISION
    area = metrics.roc_auc_score(is_positive, risk)
    assert metrics.auc(*drawn) == pytest.approx(area, abs=0.001)


@pytest.mark.parametrize(
    ("line", "name", "positive"),
    [(TEST, "NBC", "yes"), (TEST, "logistic", "yes"), (RISK, "NBC", "no")],
)
def test_the_roc_curve_has_the_false_alarms_across_and_the_finds_up(line, name, positive, cli):
    report = report_of(cli, line)
    rows, chart = report.predictions, report.chart("ROC curve")
    assert chart.labels == ("1 - specificity", "sensitivity")
    check_roc(chart.curve(name), rows.outcome == positive, risks(rows, name, positive))
    assert chart.curve("chance") == close_to([[0, 1], [0, 1]])


def test_an_existing_score_has_its_own_roc_curve_and_auc(cli):
    report, rows = report_of(cli, "test two.csv two-new.csv --score marker"), DATA["two-new.csv"]
    is_yes = rows.outcome == "yes"
    check_roc(report.chart("ROC curve").curve("score:marker"), is_yes, rows.marker)
    for medium in MEDIA:
        cells = {"AUC": metrics.roc_auc_score(is_yes, rows.marker)}
        report.table(medium, "rivals").check({"score:marker": cells})


def calibration(rows, name, positive="yes"):
    """Return the mean risk in each tenth of the rows, and its share of positives with limits."""
    risk = risks(rows, name, positive)
    tenths = np.sort(risk)[len(rows) // 10 :: len(rows) // 10]
    bins = (rows.outcome == positive).groupby(np.digitize(risk, tenths))
    return np.array([(risk[hits.index].mean(), *share(hits)) for _, hits in bins]).T


@pytest.mark.parametrize("name", ["NBC", "logistic"])
def test_calibration_has_the_predicted_risk_across_and_the_observed_share_up(name, cli):
    report = report_of(cli, TEST)
    chart = report.chart("Calibration")
    predicted, observed, low, high = calibration(report.predictions, name)
    assert chart.labels == ("predicted probability of yes", "observed share")
    assert chart.curve(name) == close_to([predicted, observed])
    assert chart.whiskers(name) == close_to([predicted, low, high])
    assert chart.curve("ideal") == close_to([[0, 1], [0, 1]])


def test_a_risk_models_calibration_is_its_own_and_of_the_positive_class(cli):
    report = report_of(cli, RISK)
    chart = report.chart("Calibration")
    assert chart.labels[0] == "predicted probability of no"
    assert chart.curve("bins of rows") == close_to(
        calibration(report.predictions, "gaussian", "no")[:2]
    )


@pytest.mark.parametrize("medium", PAGES)
def test_the_calibration_table_has_the_bins_of_the_rows(medium, cli):
    report = report_of(cli, TEST)
    report.table(medium, "classifier", "predicted").check(
        {
            (name, predicted): {"observed": observed, "low": low, "high": high}
            for name in ("NBC", "logistic")
            for predicted, observed, low, high in calibration(report.predictions, name).T
        }
    )


@pytest.mark.parametrize(
    ("line", "name", "caption"),
    [
        (CV, "NBC", "NBC"),
        (CV, "NCC2", "NCC2, single answers only"),
        (TEST, "logistic", "logistic"),
    ],
)
def test_a_pages_confusion_matrix_has_the_true_classes_in_its_rows(line, name, caption, cli):
    report, classes = report_of(cli, line), CLASSES[line]
    counts, figure = confusion(report.predictions, name, classes), heat_map(report, caption)
    saved_table(figure.find("a")).check(by_class(counts, classes))
    page_table(figure).check(
        {
            true: {answer: count or "" for answer, count in row.items()}
            for true, row in by_class(counts, classes).items()
        }
    )


def test_a_confusion_matrix_is_darker_where_a_cell_has_more_of_its_row(cli):
    report = report_of(cli, CV)
    counts = confusion(report.predictions, "NBC", THREE)
    shares = (counts / counts.sum(axis=1, keepdims=True)).ravel()
    styles = [cell.get("style") for cell in heat_map(report, "NBC").iter("td")]
    opacity = np.array([float(re.search(r"([\d.]+)\)", style)[1]) for style in styles])
    assert (np.diff(opacity[shares.argsort()]) > 0).all()


def printed_matrices(text, classes):
    """Return the matrices of a text file. The true class stands at the end of each row."""
    found = []
    for top in re.finditer(r"^(.*)<-- ?classified as\n", text, re.MULTILINE):
        lines = [line.split() for line in text[top.end() :].splitlines()[: len(classes)]]
        counts = {true: map(float, row) for *row, true in lines}
        found.append({t: dict(zip(top[1].split(), counts[t], strict=True)) for t in counts})
    return found


@pytest.mark.parametrize(
    ("line", "file", "names"),
    [
        (CV, r"Results_.*\.txt", ["NBC", "NCC2"]),
        (TEST, r"Results_.*\.txt", ["NBC", "NCC2", "logistic"]),
        (TEST, r"ConfMatrices\.txt", ["NBC", "NCC2"]),
    ],
)
def test_a_printed_confusion_matrix_has_the_answers_in_its_columns(line, file, names, cli):
    report, classes = report_of(cli, line), CLASSES[line]
    expected = [by_class(confusion(report.predictions, name, classes), classes) for name in names]
    assert printed_matrices(report.file(file), classes) == expected


@pytest.mark.parametrize("medium", MEDIA)
@pytest.mark.parametrize("line", [TEST, CV])
def test_each_class_has_its_own_shares_found_alone_in_a_set_and_wrong(line, medium, cli):
    report, expected = report_of(cli, line), {}
    for label, rows in report.predictions.groupby("outcome"):
        found, shares = share(label == rows.NBC), triage(rows)
        expected[label] = {
            "rows": len(rows) / n_runs(rows),
            "found by NBC": found if line == TEST else found[0],  # cv widens the limits
            "NCC2: alone": shares["alone"],
            "in a set": shares["in a set"],
            "wrong": shares["wrong"],
        }
    report.table(medium, "class", "wrong").check(expected)


@pytest.mark.parametrize("name", ["NCC2", "logistic"])
def test_the_text_file_has_each_classifiers_own_triage(name, cli):
    report = report_of(cli, TEST)
    report.table("text", f"sets of {name}, by true class").check(
        {
            label: triage(rows, name) | {"coverage": share(sets(rows, name)[1])}
            for label, rows in report.predictions.groupby("outcome")
        }
    )


def at_threshold(rows, name, threshold, positive="yes"):
    """Return the figures of calling a row positive if its risk is above the threshold."""
    is_positive, is_called = rows.outcome == positive, risks(rows, name, positive) > threshold

    def net_benefit(is_treated):
        finds, false_alarms = (is_treated & is_positive).mean(), (is_treated & ~is_positive).mean()
        return finds - false_alarms * threshold / (1 - threshold)

    return {
        "sensitivity": is_called[is_positive].mean(),
        "specificity": 1 - is_called[~is_positive].mean(),
        "net benefit": net_benefit(is_called),
        "treating all": net_benefit(True),
    }


@pytest.mark.parametrize("name", ["NBC", "logistic"])
def test_the_curves_against_the_threshold_are_those_of_the_rows(name, cli):
    report = report_of(cli, TEST)
    rows, decision = report.predictions, report.chart("Decision curve")
    both = report.chart("Sensitivity and specificity")
    assert decision.labels == ("threshold", "net benefit")
    assert both.labels == ("threshold", "sensitivity (solid), specificity (dashed)")
    curves = {
        "net benefit": decision.curve(name),
        "treating all": decision.curve("treat all"),
        "sensitivity": both.curve(name, "-"),
        "specificity": both.curve(name, "--"),
    }
    for figure, curve in curves.items():
        thresholds, drawn = curve[:, ::7]
        assert drawn == close_to([at_threshold(rows, name, t)[figure] for t in thresholds]), figure
    assert decision.curve("treat none") == close_to([[0, 1], [0, 0]])
    assert decision.upright_lines() == both.upright_lines() == [pytest.approx(THRESHOLD)]


@pytest.mark.parametrize("medium", PAGES)
def test_the_table_of_thresholds_is_that_of_the_rows(medium, cli):
    report = report_of(cli, TEST)
    report.table(medium, "classifier", "threshold").check(
        {
            (name, threshold): at_threshold(report.predictions, name, threshold)
            for name in ("NBC", "logistic")
            for threshold in (0.1, 0.3, 0.75)
        }
    )


@pytest.mark.parametrize("name", ["NBC", "logistic"])
def test_the_rejection_curve_is_the_accuracy_without_the_most_ambiguous_rows(name, cli):
    report = report_of(cli, TEST)
    rows, chart = report.predictions, report.chart("Accuracy-rejection")
    margin = (risks(rows, name) - 0.5).abs()
    right = (rows[name] == rows.outcome).groupby(margin).transform("mean")  # ties share their mean
    clearest_first = right[margin.sort_values(ascending=False).index]
    rejected, accuracy = chart.curve(name)
    assert chart.labels == ("rows rejected, the most ambiguous first", "accuracy on the rest")
    assert accuracy == close_to(
        [clearest_first.head(round(kept * len(rows))).mean() for kept in 1 - rejected]
    )


def of_answers(rows, name):
    """Return the figures of a classifier's single answers and probabilities, by their labels."""
    is_yes, says_yes, risk = rows.outcome == "yes", rows[name] == "yes", risks(rows, name)
    counted = at_threshold(rows, name, THRESHOLD)
    return {
        "accuracy": share(is_yes == says_yes),
        "sensitivity": share(says_yes[is_yes]),
        "specificity": share(~says_yes[~is_yes]),
        "PPV": share(is_yes[says_yes]),
        "NPV": share(~is_yes[~says_yes]),
        "AUC": metrics.roc_auc_score(is_yes, risk),
        "Brier score": metrics.brier_score_loss(is_yes, risk),
        "log loss": metrics.log_loss(is_yes, risk),
        "calibration slope": sm.Logit(is_yes, sm.add_constant(logit(risk)))
        .fit(disp=0)
        .params.iloc[1],
        "observed / expected": is_yes.sum() / risk.sum(),
        "net benefit": counted["net benefit"],
        "net benefit, treating all": counted["treating all"],
    }


def of_sets(rows, name="NCC2"):
    """Return the figures of a classifier's sets, by their labels."""
    size, holds = sets(rows, name)
    discounted = holds / size
    return {
        "determinacy": (size == 1).mean(),
        "single accuracy": holds[size == 1].mean(),
        "set accuracy": holds[size > 1].mean(),
        "set size": size[size > 1].mean(),
        "u65": (1.6 * discounted - 0.6 * discounted**2).mean(),
        "u80": (2.2 * discounted - 1.2 * discounted**2).mean(),
        "coverage": holds.mean(),
        "NBC when NCC2 is precise": (rows.outcome == rows.NBC)[size == 1].mean(),
        "NBC when NCC2 is imprecise": (rows.outcome == rows.NBC)[size > 1].mean(),
    }


def over_folds(rows):
    """Return each fold's figures of NCC2's sets."""
    return pd.DataFrame([of_sets(fold) for _, fold in rows.groupby(["run", "fold"])])


def only(figures, labels):
    return {label: figures[label] for label in labels}


def in_column(heading, figures):
    return {label: {heading: value} for label, value in figures.items()}


def check(table, medium, expected):
    """The console leaves out the rows and columns that it has no room for."""
    (table.check_shown if medium == "console" else table.check)(expected)


@pytest.mark.parametrize("medium", MEDIA)
def test_each_figure_of_the_leader_stands_beside_its_own_name(medium, cli):
    report = report_of(cli, TEST)
    expected = in_column("NBC", of_answers(report.predictions, "NBC"))
    check(report.table(medium, "positive class: 'yes'"), medium, expected)


@pytest.mark.parametrize("medium", MEDIA)
def test_a_risk_models_figures_are_of_the_class_that_heads_them(medium, cli):
    report = report_of(cli, RISK)
    counted = at_threshold(report.predictions, "gaussian", 0.5, "no")
    counted["net benefit, treating all"] = counted.pop("treating all")
    report.table(medium, "'no', threshold 50%").check(in_column("gaussian", counted))


@pytest.mark.parametrize("medium", FILES)
@pytest.mark.parametrize("name", ["NBC", "logistic"])
def test_side_by_side_each_classifier_has_its_own_column(name, medium, cli):
    report = report_of(cli, TEST)
    report.table(medium, "figure").check(in_column(name, of_answers(report.predictions, name)))


@pytest.mark.parametrize("medium", MEDIA)
def test_each_rival_has_its_own_row_and_a_difference_is_the_leaders_less_the_rivals(medium, cli):
    report = report_of(cli, TEST)
    nbc, logistic = (of_answers(report.predictions, name) for name in ("NBC", "logistic"))
    paired = ["AUC", "Brier score", "net benefit"]
    difference = "difference" if medium == "console" else "NBC less logistic"
    table = report.table(medium, "rivals")
    assert table.column("rivals") == ["NBC", "logistic", difference]
    expected = {
        "NBC": only(nbc, ["accuracy", "log loss", *paired]),
        "logistic": only(logistic, ["accuracy", "log loss", *paired]),
        difference: {label: nbc[label] - logistic[label] for label in paired},
    }
    check(table, medium, expected)


@pytest.mark.parametrize("medium", MEDIA)
def test_the_figures_of_the_sets_are_means_over_the_folds(medium, cli):
    report = report_of(cli, CV)
    expected = in_column("NCC2", over_folds(report.predictions).mean())
    check(report.table(medium, "sets of classes"), medium, expected)


@pytest.mark.parametrize("medium", FILES)
@pytest.mark.parametrize("name", ["NCC2", "logistic"])
def test_each_classifiers_sets_have_their_own_column(name, medium, cli):
    report = report_of(cli, TEST)
    labels = ["determinacy", "single accuracy", "u65", "u80", "coverage"]
    expected = in_column(name, only(of_sets(report.predictions, name), labels))
    report.table(medium, "sets of classes").check(expected)


def test_the_consoles_line_on_the_sets_is_that_of_the_rows(cli):
    report = report_of(cli, TEST)
    counted = of_sets(report.predictions)
    cells = {
        "one class (determinacy)": counted["determinacy"],
        "right when one": counted["single accuracy"],
    }
    report.table("console", "sets").check({"NCC2": cells | only(counted, ["u65", "coverage"])})


def test_the_lines_of_jncc2s_manual_have_the_mean_and_the_spread_over_the_folds(cli):
    report = report_of(cli, CV)
    rows, folds = report.predictions, over_folds(report.predictions)
    right = (rows.outcome == rows.NBC).groupby([rows.outcome, rows.run, rows.fold]).mean()
    by_fold = {
        "ACCURACY": (rows.outcome == rows.NBC).groupby([rows.run, rows.fold]).mean(),
        **{label: right[label] for label in THREE},
        "PRECISE CLASSIFICATIONS": folds["determinacy"],
        "SINGLE ACCURACY": folds["single accuracy"],
        "SET ACCURACY": folds["set accuracy"],
        "AVERAGE SIZE OF IMPRECISE OUTPUT": folds["set size"],
        "UTILITY u65": folds["u65"],
        "UTILITY u80": folds["u80"],
        "ANSWER HOLDS THE TRUE CLASS": folds["coverage"],
        "NBC accuracy when NCC2 is precise": folds["NBC when NCC2 is precise"],
        "NBC accuracy when NCC2 is imprecise": folds["NBC when NCC2 is imprecise"],
    }
    for label, figures in by_fold.items():
        (line,) = re.findall(f"^ *{label}: (.*)", report.text, re.MULTILINE)
        assert says(line, (figures.mean(), figures.std())), label


@pytest.mark.parametrize("medium", MEDIA)
def test_each_subgroup_has_the_figures_of_its_own_rows(medium, cli):
    report = report_of(cli, TEST)
    labels = ["accuracy", "AUC", "sensitivity", "specificity", "observed / expected"]
    for name in ["NBC"] if medium == "console" else ["NBC", "logistic"]:
        expected = {
            site: {"rows": len(rows), "yes": (rows.outcome == "yes").sum()}
            | only(of_answers(rows, name), labels)
            for site, rows in report.predictions.groupby("site")
        }
        check(report.table(medium, f"{name} by site"), medium, expected)


def test_a_forest_plot_has_each_subgroup_within_its_own_limits(cli):
    report = report_of(cli, TEST)
    rows, chart = report.predictions, report.chart("Forest plot: accuracy by site")
    right = rows.outcome == rows.NBC
    expected = {site: share(hits) for site, hits in right.groupby(rows.site)}
    assert chart.labels[0] == "accuracy by site"
    chart.check_rows(expected | {"all rows": share(right)})
    assert chart.upright_lines() == [pytest.approx(right.mean())]


def test_the_forest_plot_of_the_auc_has_the_limits_of_the_json(cli):
    chart, found = report_of(cli, TEST).chart("Forest plot: AUC by site"), json_of(cli, TEST)
    groups = found["subgroups"]["site"] | {"all rows": found}
    assert chart.labels[0] == "AUC by site"
    chart.check_rows({name: limits_of(g["indicators"]["nbc"]["auc"]) for name, g in groups.items()})


def test_nbcs_accuracy_is_drawn_apart_for_single_answers_and_for_sets(cli):
    report = report_of(cli, CV)
    means, chart = over_folds(report.predictions).mean(), report.chart("Where naive Bayes")
    assert chart.labels[0] == "NBC's accuracy"
    chart.check_rows(
        {
            "NCC2 gives one class": means["NBC when NCC2 is precise"],
            "NCC2 gives a set": means["NBC when NCC2 is imprecise"],
        }
    )


def test_each_size_of_set_is_drawn_with_its_share_of_the_answers(cli):
    report = report_of(cli, CV)
    shares = sets(report.predictions)[0].value_counts(normalize=True)
    expected = {"1 class": shares[1], "2 classes": shares[2], "3 classes": shares[3]}
    report.chart("Set sizes").check_rows(expected)


def test_each_class_is_drawn_with_its_own_coverage(cli):
    report = report_of(cli, CV)
    rows, estimates = report.predictions, json_of(cli, CV)["class_coverage"]["ncc2"]
    counted = sets(rows)[1].groupby(rows.outcome).mean()
    report.chart("Coverage by class").check_rows(
        {
            label: (counted[label], estimate["low"], estimate["high"])
            for label, estimate in zip(THREE, estimates, strict=True)
        }
    )


@pytest.mark.parametrize("medium", ["console", *PAGES])
def test_coverage_is_tabulated_by_class_and_classifier(medium, cli):
    report = report_of(cli, RISK)
    names = ["nbc+coverage", "gaussian+coverage"]
    report.table(medium, "coverage by class").check(
        {
            label: {name: sets(rows, name)[1].mean() for name in names}
            for label, rows in report.predictions.groupby("outcome")
        }
    )


def test_the_gaps_that_are_drawn_are_those_of_the_training_rows(cli):
    chart, gaps = report_of(cli, TEST).chart("Missing values"), DATA["two.csv"].isna()
    assert chart.labels[0] == "share of the rows"
    assert chart.rows() == {
        "echo": (close_to([gaps.echo.mean()]), f"{gaps.echo.sum()}, non-MAR"),
        "sign": (close_to([gaps.sign.mean()]), f"{gaps.sign.sum()}"),
    }


@pytest.mark.parametrize("medium", FILES)
def test_table_one_keeps_the_training_rows_and_the_testing_rows_apart(medium, cli):
    cohorts = {"training": DATA["two.csv"], "testing": DATA["two-new.csv"]}
    table = report_of(cli, TEST).table(medium, "feature", "training")
    check_table_one(table, cohorts, ["outcome", "sign", "site"])


def test_the_account_of_the_rows_keeps_the_two_files_apart(cli):
    training, testing = DATA["three.csv"], DATA["three-new.csv"]
    data = {
        "few.csv": training.assign(outcome=training.outcome.mask(training.index < 7)),
        "fewer.csv": testing.assign(outcome=testing.outcome.mask(testing.index < 3)),
    }
    report_of(cli, "test few.csv fewer.csv", data).table("page", "rows").check(
        {
            "read from the file": {"training": 200, "testing": 50},
            "without a class": {"training": 7, "testing": 3},
            "analysed": {"training": 193, "testing": 47},
        }
    )


def test_the_commonest_errors_of_many_classes_have_the_true_class_first(cli):
    """Class k has the sign k in training, so a row with the next sign gets the next class."""
    names = [f"c{k}" for k in range(45)]
    training = pd.DataFrame({"sign": [f"s{k}" for k in range(45)] * 6, "outcome": names * 6})
    testing = pd.DataFrame({"sign": ["s1"] * 3 + ["s5"] * 2, "outcome": ["c0"] * 3 + ["c4"] * 2})
    data = {"many.csv": training, "errors.csv": testing}
    report = report_of(cli, "test many.csv errors.csv --as-is", data)
    report.table("page", "NBC: commonest errors").check(
        {"c0": {"classified as": "c1", "rows": 3}, "c4": {"classified as": "c5", "rows": 2}}
    )


def test_an_axis_in_per_cent_says_where_its_ticks_are(cli):
    chart = report_of(cli, TEST).chart("ROC curve")
    for axis in (chart.axes.xaxis, chart.axes.yaxis):
        ticks = dict(zip(axis.get_ticklocs(), axis.get_ticklabels(), strict=True))
        assert len(ticks) > 2
        assert all(says(label.get_text(), place) for place, label in ticks.items())


@pytest.mark.parametrize("title", ["ROC curve", "Calibration", "Accuracy-rejection"])
def test_a_curve_lies_within_axes_that_rise_to_the_right_and_upwards(title, cli):
    chart = report_of(cli, TEST).chart(title)
    (x, y), (left, right), (bottom, top) = (
        chart.curve("NBC"),
        chart.axes.get_xlim(),
        chart.axes.get_ylim(),
    )
    assert left <= x.min() < x.max() <= right
    assert bottom <= y.min() < y.max() <= top
