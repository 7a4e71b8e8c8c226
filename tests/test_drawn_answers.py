"""The charts and tables of predict and explain give each row its own answer and bounds."""

import math
import re
from collections import Counter

import numpy as np
import pytest
from written import (
    DATA,
    MEDIA,
    PAGES,
    THREE,
    close_to,
    json_of,
    page_table,
    report_of,
    says,
    words_of,
)

PREDICT = "predict three.csv three-new.csv --nonmar doubt.txt"
RISK = "predict two.csv two-new.csv --nonmar doubt.txt --classifier logistic --threshold 0.3"
EXPLAIN = "explain three.csv three-new.csv --nonmar doubt.txt --resamples 0"
RIVALS = f"{EXPLAIN} --row 3 --classifier logistic"


def answers(cli, line):
    """Return the rows of the predictions CSV, by their numbers."""
    return report_of(cli, line).predictions.set_index("row").to_dict("index")


def bounds(row, name, label):
    return row[f"{name} lower({label})"], row[f"{name} upper({label})"]


@pytest.mark.parametrize("line", [PREDICT, RISK])
def test_the_predictions_csv_has_the_json_under_the_right_headings(line, cli):
    """The other tests here rest on this file."""
    found = json_of(cli, line)
    for row, entry in zip(answers(cli, line).values(), found["predictions"], strict=True):
        assert (row["NBC"], row["NCC2"]) == (entry["nbc"], "{" + ", ".join(entry["ncc2"]) + "}")
        assert [row[f"P({c})"] for c in found["classes"]] == close_to(entry["posterior"])
        for name, ends in entry["ranges"].items():
            heading = name if name == "logistic" else name.upper()
            written = np.transpose([bounds(row, heading, c) for c in found["classes"]])
            assert written == close_to([ends["lower"], ends["upper"]])


@pytest.mark.parametrize("medium", ["console", *PAGES])
def test_a_row_has_nbcs_answer_with_the_posterior_and_range_of_that_class(medium, cli):
    expected = {
        number: {
            "NBC": row["NBC"],
            "posterior": row[f"P({row['NBC']})"],
            "range": bounds(row, "NBC", row["NBC"]),
            "NCC2": row["NCC2"],
        }
        for number, row in answers(cli, PREDICT).items()
        if number <= 10 or medium != "console"
    }
    report_of(cli, PREDICT).table(medium, "row").check(expected)


@pytest.mark.parametrize("medium", ["console", *PAGES])
def test_a_row_has_the_risk_of_the_positive_class_whatever_its_answer(medium, cli):
    expected = {}
    for number, row in answers(cli, RISK).items():
        lower, upper = bounds(row, "logistic", "yes")
        expected[number] = {
            "logistic": row["logistic"],
            "P(yes)": row["logistic P(yes)"],
            "range": (lower, upper),
            "decision": "open" if lower < 0.3 < upper else "stays",
            "NBC": row["NBC"],
        }
    report_of(cli, RISK).table(medium, "row").check_shown(expected)


def test_the_text_file_has_each_rows_values_beside_its_answers(cli):
    expected = {
        number: {
            "marker": DATA["two-new.csv"].marker[number - 1],
            "site": DATA["two-new.csv"].site[number - 1],
            "logistic": row["logistic"],
            "P(yes)": row["logistic P(yes)"],
            "lower": row["logistic lower(yes)"],
            "upper": row["logistic upper(yes)"],
            "logistic plausible": row["logistic plausible"],
            "NBC": row["NBC"],
            "PREDICTION": row["NCC2"],
        }
        for number, row in answers(cli, RISK).items()
    }
    report_of(cli, RISK).table("text", "ROW").check(expected)


def check_bands(chart, expected):
    """Assert that each row is a dot on a band, in the order of the bands' lower ends."""
    ((places, dots),) = [line.get_xydata().T for line in chart.axes.lines]
    (bands,) = chart.axes.collections
    at, lower, upper = np.array([(x, low, high) for (x, low), (_, high) in bands.get_segments()]).T
    assert at == close_to(places)
    assert lower == close_to(sorted(low for _, low, _ in expected))
    distances = np.abs(np.column_stack([dots, lower, upper])[:, None] - expected).max(axis=2)
    assert distances.min(axis=0) == close_to(np.zeros(len(expected)))


def dot_and_band(chart):
    """Return the names that the legend gives them."""
    return sorted(chart.legend, key=lambda name: chart.legend[name].get_marker() != ".")


@pytest.mark.parametrize("line", [PREDICT, EXPLAIN])
def test_nbcs_posterior_is_drawn_on_ncc2s_bounds_for_the_same_class(line, cli):
    chart, rows = report_of(cli, line).chart("Posterior bounds"), answers(cli, PREDICT).values()
    check_bands(chart, [(r[f"P({r['NBC']})"], *bounds(r, "NCC2", r["NBC"])) for r in rows])
    assert dot_and_band(chart) == ["NBC's posterior", "NCC2's bounds"]


def test_a_risk_models_ranges_are_drawn_for_the_positive_class(cli):
    chart, rows = report_of(cli, RISK).chart("Ranges"), answers(cli, RISK).values()
    check_bands(chart, [(r["logistic P(yes)"], *bounds(r, "logistic", "yes")) for r in rows])
    assert chart.labels[1] == "probability of yes"
    assert dot_and_band(chart) == ["logistic", "range"]


def of_classes(row):
    return {
        label: {"NBC's posterior": row[f"P({label})"], "NCC2's bounds": bounds(row, "NCC2", label)}
        for label in THREE
    }


@pytest.mark.parametrize("line", [PREDICT, EXPLAIN])
def test_a_rows_track_and_figures_are_the_posterior_and_bounds_of_each_class(line, cli):
    sections = list(report_of(cli, line).page.iter("section"))
    for section, (number, row) in zip(sections, answers(cli, PREDICT).items(), strict=True):
        assert section.findtext(".//h3") == f"Row {number}: {row['NCC2']}"
        page_table(section).check_shown(of_classes(row))
        for cells in section.findall(".//tr")[1:]:
            posterior, (lower, upper) = of_classes(row)[words_of(cells[0])].values()
            band, line = (cells.find(f".//{tag}").get("style") for tag in "ib")
            band = dict(re.findall(r"(left|width):([^;]+)", band))
            assert says(band["left"], lower)
            assert says(band["width"], upper - lower)
            assert says(line, posterior)


def test_the_saved_bounds_are_those_of_each_row_and_class(cli):
    report_of(cli, EXPLAIN).table("saved", "answer").check(
        {
            (f"Row {number}: {row['NCC2']}", "NBC's posterior", label): {
                "posterior": row[f"P({label})"],
                "range": bounds(row, "NCC2", label),
            }
            for number, row in answers(cli, PREDICT).items()
            for label in THREE
        }
    )


@pytest.mark.parametrize(("medium", "n_rows"), [("console", 3), ("text", 50)])
def test_an_explanation_tabulates_the_posteriors_and_bounds_of_predict(medium, n_rows, cli):
    tables = report_of(cli, EXPLAIN).tables(medium, "class")
    assert len(tables) == n_rows
    for table, row in zip(tables, answers(cli, PREDICT).values(), strict=False):
        table.check(of_classes(row))


def test_each_cause_of_a_set_is_drawn_with_the_rows_that_have_it(cli):
    rows = json_of(cli, EXPLAIN)["explanations"]
    counts = Counter(cause["kind"] for row in rows for cause in row["causes"])
    words = {
        "instance_gaps": "non-MAR gaps in the row",
        "training_gaps": "non-MAR gaps in training",
        "zero_count": "a zero count",
        "little_data": "too little data",
        "combination": "several together",
    }
    assert len(set(counts.values())) > 2
    chart = report_of(cli, EXPLAIN).chart("Why answers are sets")
    chart.check_rows({words[kind]: count for kind, count in counts.items()})


@pytest.mark.parametrize("medium", MEDIA)
def test_an_explanation_gives_every_classifiers_probability_of_one_class(medium, cli):
    (row,) = json_of(cli, RIVALS)["explanations"]
    logistic, points = row["accounts"]["logistic"], row["tipping_point"]
    if medium != "saved":  # a tipping point is rounded down, so as to claim too little
        points = {name: math.floor(10 * point) / 10 for name, point in points.items()}
    heading, place = f"probability of {logistic['label']}", THREE.index(logistic["label"])
    report_of(cli, RIVALS).table(medium, "classifier").check(
        {
            "logistic": {
                "answer": logistic["label"],
                heading: logistic["posterior"][place],
                "tipping point": points["logistic"],
            },
            "NBC": {
                "answer": row["nbc"],
                heading: row["posterior"][place],
                "tipping point": points["nbc"],
            },
        }
    )


def test_another_classifiers_explanation_has_its_own_posteriors_and_ranges(cli):
    (row,) = json_of(cli, RIVALS)["explanations"]
    posterior, ends = row["accounts"]["logistic"]["posterior"], row["ranges"]["logistic"]
    report_of(cli, RIVALS).table("text", "class", "posterior").check(
        {
            label: {
                "posterior": posterior[c],
                "estimate, allowing for the gaps": (ends["lower"][c], ends["upper"][c]),
            }
            for c, label in enumerate(THREE)
        }
    )
