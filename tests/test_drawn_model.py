"""The charts and tables of describe show the counts of the rows, and the model of the JSON."""

import math

import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import same_color
from scipy.stats import fisher_exact
from written import (
    DATA,
    FILES,
    MEDIA,
    PAGES,
    THREE,
    TWO,
    check_table_one,
    close_to,
    json_of,
    report_of,
)

NBC = "describe two.csv --classifier nbc --classifier logistic"
EVIDENCE = "describe three.csv --classifier evidence"
PAIR = "describe pair.csv --classifier evidence --positive no"
ROWS = {NBC: DATA["two.csv"], EVIDENCE: DATA["three.csv"]}


def counts_of(rows, feature):
    """Count the rows by class, for each value that the JSON names."""
    values, names = rows[feature["name"]], [value["value"] for value in feature["values"]]
    if feature["cuts"]:
        values = pd.cut(values, [-np.inf, *feature["cuts"], np.inf], labels=names)
    return pd.crosstab(values, rows.outcome)


def ratios_of(counts):
    """Return each value's share of 'yes' over its share of 'no', with 1 added to each count."""
    shares = (counts + 1) / (counts + 1).sum()
    return shares["yes"] / shares["no"]


def check_values(report, medium, name, expected):
    """A page has one table for all the features, and a text file has one for each."""
    if medium == "text":
        report.table(medium, name, "likelihood ratio").check(expected)
    else:
        table = report.table(medium, "feature", "likelihood ratio")
        table.check({(name, value): cells for value, cells in expected.items()})


@pytest.mark.parametrize("medium", FILES)
@pytest.mark.parametrize("line", [NBC, EVIDENCE])
def test_each_value_has_its_rows_under_their_own_class(line, medium, cli):
    for feature in json_of(cli, line)["features"]:
        counts = counts_of(ROWS[line], feature).add_prefix("rows of ").to_dict("index")
        check_values(report_of(cli, line), medium, feature["name"], counts)


@pytest.mark.parametrize("medium", FILES)
def test_each_value_has_the_ratio_and_the_points_of_the_positive_class(medium, cli):
    for feature in json_of(cli, NBC)["features"]:
        ratios = ratios_of(counts_of(ROWS[NBC], feature))
        expected = {
            value["value"]: {
                "likelihood ratio": ratios[value["value"]],
                "95% interval": [limit for limit in (value["low"], value["high"]) if limit],
                "points": 10 * math.log2(ratios[value["value"]]),
            }
            for value in feature["values"]
        }
        check_values(report_of(cli, NBC), medium, feature["name"], expected)


@pytest.mark.parametrize("medium", FILES)
def test_with_three_classes_a_ratio_names_the_class_in_which_its_value_is_commonest(medium, cli):
    for feature in json_of(cli, EVIDENCE)["features"]:
        counts = counts_of(ROWS[EVIDENCE], feature) + 1
        commonest = (counts / counts.sum()).idxmax(axis=1)
        expected = {
            v["value"]: {"class": commonest[v["value"]], "likelihood ratio": v["likelihood_ratio"]}
            for v in feature["values"]
        }
        check_values(report_of(cli, EVIDENCE), medium, feature["name"], expected)


@pytest.mark.parametrize("medium", MEDIA)
def test_the_ranking_has_each_features_importance_and_the_ratio_of_the_value_named(medium, cli):
    table = report_of(cli, NBC).table(medium, "rank", "strongest value")
    for feature in json_of(cli, NBC)["features"]:
        named = table.row(feature["rank"])["strongest value"]
        cells = {
            "feature": feature["name"],
            "importance": feature["importance"],
            "ratio": ratios_of(counts_of(ROWS[NBC], feature))[named],
        }
        table.check({feature["rank"]: cells})


@pytest.mark.parametrize("medium", MEDIA)
def test_the_evidence_classifiers_ranking_is_that_of_the_json(medium, cli):
    importance = json_of(cli, EVIDENCE)["evidence"]["importance"]
    ranked = sorted(importance, key=importance.get, reverse=True)
    report_of(cli, EVIDENCE).tables(medium, "rank")[0].check(
        {k: {"feature": name, "importance": importance[name]} for k, name in enumerate(ranked, 1)}
    )


@pytest.mark.parametrize("medium", FILES)
def test_table_one_has_each_class_in_its_own_column(medium, cli):
    rows = ROWS[EVIDENCE]
    cohorts = {"all": rows} | {label: rows[rows.outcome == label] for label in THREE}
    table = report_of(cli, EVIDENCE).table(medium, "feature", "all")
    check_table_one(table, cohorts, ["sign", "site"])


@pytest.mark.parametrize("medium", FILES)
def test_the_gaps_are_tabulated_under_their_own_class(medium, cli):
    rows, expected = ROWS[NBC], {}
    for name in ("sign", "echo"):
        gaps = rows[name].isna()
        p = min(1, 2 * fisher_exact(pd.crosstab(gaps, rows.outcome)).pvalue)  # two are tested
        expected[name] = {
            "gaps": gaps.sum(),
            **{f"in {label}": (g.sum(), g.mean()) for label, g in gaps.groupby(rows.outcome)},
            "p": p,
            "predict the class": "yes" if p < 0.05 else "no sign",
        }
    report_of(cli, NBC).table(medium, "feature", "gaps").check(expected)


@pytest.mark.parametrize("medium", FILES)
def test_an_odds_ratio_is_its_coefficients_for_one_unit_and_for_one_deviation(medium, cli):
    """test_printed_model.py shows that the printed coefficients give the model's risks."""
    report = report_of(cli, NBC)
    table, exact = (report.table(m, "odds of yes to no") for m in (medium, "saved"))
    for name in ("marker", "echo"):
        (coefficient,) = exact.row(name)["coefficient"]
        cells = {
            "coefficient": coefficient,
            "odds ratio": math.exp(coefficient),
            "per SD": math.exp(coefficient * ROWS[NBC][name].std(ddof=0)),
        }
        table.check({name: cells})


class Ruler:
    """One line of the nomogram, which is found by the name at its left."""

    def __init__(self, chart, name):
        (y,) = [text.get_position()[1] for text in chart.axes.texts if text.get_text() == name]
        (line,) = [line for line in chart.axes.lines if line.get_ydata()[0] == y]
        heights = np.array([line.get_ydata()[0] for line in chart.axes.lines])
        ticks = line.get_xdata()
        self.places = {}
        for text in chart.axes.texts:
            x, at = text.get_position()
            if text.get_ha() == "center" and heights[np.abs(heights - at).argmin()] == y:
                self.places[text.get_text()] = ticks[np.abs(ticks - x).argmin()]

    def read(self, place):
        """Return the number that this ruler has at a place."""
        return np.interp(place, list(self.places.values()), list(map(float, self.places)))


def test_the_nomogram_has_each_value_under_its_points(cli):
    chart = report_of(cli, NBC).chart("Nomogram")
    points = Ruler(chart, "Points")
    for feature in json_of(cli, NBC)["features"]:
        ratios, ruler = ratios_of(counts_of(ROWS[NBC], feature)), Ruler(chart, feature["name"])
        read = {label: points.read(place) for label, place in ruler.places.items()}
        assert read == pytest.approx(
            {
                value.replace("above ", "").replace(" and up", "")
                if " and " in value
                else value: 10 * math.log2(ratio)
                for value, ratio in ratios.items()
            }
        )


def total_for(chance):
    """Return the points that move the odds of 'yes' from those of the rows to a chance."""
    counts = ROWS[NBC].outcome.value_counts() + 1
    return 10 * math.log2(chance / (1 - chance) * counts["no"] / counts["yes"])


def test_the_nomogram_has_each_probability_under_its_total(cli):
    chart = report_of(cli, NBC).chart("Nomogram")
    totals, chances = Ruler(chart, "Total points"), Ruler(chart, "P(yes)")
    for label, chance in {"1%": 0.01, "25%": 0.25, "50%": 0.5, "90%": 0.9}.items():
        assert totals.read(chances.places[label]) == pytest.approx(total_for(chance))


def test_the_nomograms_dashed_line_is_at_the_total_where_the_answer_turns(cli):
    chart = report_of(cli, NBC).chart("Nomogram")
    (dashed,) = [lines for lines in chart.axes.collections if lines.get_linestyle()[0][1]]
    (((place, _), _),) = dashed.get_segments()
    assert Ruler(chart, "Total points").read(place) == pytest.approx(total_for(0.5))


@pytest.mark.parametrize("medium", FILES)
def test_each_total_is_tabulated_with_its_probability(medium, cli):
    table = report_of(cli, NBC).tables(medium, "total points")[0]
    table.check({total_for(p): {"probability of yes": p} for p in (0.01, 0.25, 0.5, 0.9)})


@pytest.mark.parametrize("medium", FILES)
def test_with_three_classes_the_points_stand_under_their_own_class(medium, cli):
    line = "describe three.csv"
    report, found = report_of(cli, line), json_of(cli, line)
    starts = zip(THREE, found["scale"]["start"], strict=True)
    report.table(medium, "class", "start").check({c: {"start": start} for c, start in starts})
    (table,) = [t for t in report.tables(medium, "feature") if t.header[2:] == [*THREE]]
    table.check(
        {
            (feature["name"], value["value"]): dict(zip(THREE, value["points"], strict=True))
            for feature in found["features"]
            for value in feature["values"]
        }
    )


def curve_of(found, name):
    (term,) = [term for term in found["evidence"]["curves"] if term["axes"][0]["name"] == name]
    return term["axes"][0], dict(zip(found["classes"], np.transpose(term["points"]), strict=True))


@pytest.mark.parametrize("name", ["marker", "echo"])
def test_a_numbers_curve_steps_at_its_edges_to_the_points_of_each_class(name, cli):
    chart = report_of(cli, EVIDENCE).chart(f"{name}: importance")
    axis, points = curve_of(json_of(cli, EVIDENCE), name)
    assert chart.labels == (name, "points")
    for label in THREE:
        colour = chart.legend[label].get_color()
        (steps,) = [s for s in chart.axes.patches if same_color(s.get_edgecolor(), colour)]
        assert steps.get_data().values == close_to(points[label])
        assert steps.get_data().edges[1:-1] == close_to(axis["edges"])


def test_the_grey_band_under_a_curve_has_the_rows_as_its_area(cli):
    (band,) = report_of(cli, EVIDENCE).chart("marker: importance").figure.axes[1].patches
    density, edges, _ = band.get_data()
    counts, _ = np.histogram(ROWS[EVIDENCE].marker, [-np.inf, *edges[1:-1], np.inf])
    assert density * np.diff(edges) == close_to(counts)


def names_at(axis):
    labels = (label.get_text() for label in axis.get_ticklabels())
    return dict(zip(axis.get_ticklocs(), labels, strict=True))


def test_a_labels_dots_are_at_the_points_of_each_class(cli):
    chart = report_of(cli, EVIDENCE).chart("site: importance")
    axis, points = curve_of(json_of(cli, EVIDENCE), "site")
    names = names_at(chart.axes.yaxis)
    assert chart.labels[0] == "points for site"
    for label in THREE:
        drawn = {names[y]: x for x, y in chart.curve(label).T}
        assert drawn == pytest.approx(dict(zip(axis["values"], points[label], strict=True)))


@pytest.mark.parametrize("medium", PAGES)
def test_a_pages_points_chart_sets_the_classes_as_far_apart_as_the_model_does(medium, cli):
    """Points that all the classes get alike change nothing, and the chart may shift them."""
    axis, points = curve_of(json_of(cli, EVIDENCE), "site")
    report, counts = report_of(cli, EVIDENCE), ROWS[EVIDENCE].site.value_counts()
    for k, site in enumerate(axis["values"]):
        (shift,) = report.table("saved", "site").row(site)["mild"] - points["mild"][k]
        cells = {label: points[label][k] + shift for label in THREE}
        report.table(medium, "site").check({site: {"rows": counts[site], **cells}})


def pair():
    """Return rows in which the risk rises with the dose at one site, and falls at another."""
    rng = np.random.default_rng(0)
    dose, site = rng.normal(size=900).round(2), rng.choice(3, 900, p=(0.25, 0.42, 0.33))
    is_yes = np.array([3, 0.5, -2])[site] * dose + rng.logistic(size=900) > 0.5
    sites = np.array(["east", "north", "west"])
    return pd.DataFrame(
        {"dose": dose, "site": sites[site], "outcome": np.where(is_yes, "yes", "no")}
    )


def test_a_pairs_map_has_the_points_of_the_positive_class_along_the_axes_that_name_them(cli):
    data = {"pair.csv": pair()}
    (term,) = json_of(cli, PAIR, data)["evidence"]["joint"]
    (chart,) = [chart for chart in report_of(cli, PAIR, data).charts if chart.axes.images]
    (image,), axes = chart.axes.images, {axis["name"]: axis for axis in term["axes"]}
    across, up = chart.labels
    points = np.array(term["points"])[..., TWO.index("no")]
    assert np.asarray(image.get_array()) == close_to(
        points if [*axes] == [up, across] else points.T
    )
    assert chart.figure.axes[1].get_ylabel() == "points of no"

    ticks = {across: names_at(chart.axes.xaxis), up: names_at(chart.axes.yaxis)}
    assert ticks["site"] == dict(enumerate(axes["site"]["values"]))
    assert len(ticks["dose"]) > 1
    for place, edge in ticks["dose"].items():  # band k reaches from k - 0.5 to k + 0.5
        assert place == axes["dose"]["edges"].index(float(edge)) + 0.5

    # The page says that red raises the odds and blue lowers them.
    red, _, blue, _ = image.to_rgba(points.max())
    assert red > blue
