"""The charts and tables of cv and test show what the predictions CSV gives when it is counted."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from statsmodels.stats.proportion import proportion_confint
from written import (
    MEDIA,
    PAGES,
    PRECISION,
    THREE,
    TWO,
    close_to,
    page_table,
    report_of,
    saved_table,
)

THRESHOLD = 0.3
TEST = (
    f"test two.csv two-new.csv --nonmar doubt.txt --threshold {THRESHOLD} --by site "
    "--classifier nbc --classifier logistic --jncc2-files"
)
CV = "cv three.csv --nonmar doubt.txt --runs 2 --folds 4 --predictions"
RISK = "cv two.csv --runs 2 --folds 3 --predictions --classifier logistic --positive no"
CLASSES = {TEST: TWO, CV: THREE, RISK: TWO}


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
    assert chart.curve("logistic") == close_to(
        calibration(report.predictions, "logistic", "no")[:2]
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
