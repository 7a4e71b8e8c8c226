"""A reader who has only the printed report can work out a row's risk."""

import base64
import itertools
import json
import math
import re

import numpy as np
import pandas as pd
import pytest
from test_describe import csv, patients

import pyncc2
from pyncc2._learning.classifiers.additive import AdditiveModel, Slope, Term, TermAxis
from pyncc2._learning.classifiers.answer import Answer
from pyncc2._learning.classifiers.base import Learner
from pyncc2._learning.classifiers.registry import REGISTRY


def columns_of(lines):
    return itertools.zip_longest(*lines, fillvalue=" ")


def tables_of(text):
    """Return the chart's tables, each as lines of cells. The narrow ones stand in columns."""
    section = text.partition("\nThe chart's tables\n")[2].strip("\n")
    wide = re.search(r"^.*\(down\)", section, re.M)
    lines = section[: wide.start() if wide else None].splitlines()
    # A column starts after four places that are blank in every line.
    is_used = "".join("x" if "".join(place).strip() else " " for place in columns_of(lines))
    starts = [0, *(found.end() for found in re.finditer(" {4,}", is_used))]
    columns = (
        "\n".join(line[start:end].rstrip() for line in lines)
        for start, end in zip(starts, [*starts[1:], None], strict=True)
    )
    parts = re.split("\n\n+", "\n\n".join([*columns, section[wide.start() :] if wide else ""]))
    parts = [part.strip("\n") for part in parts if part.strip()]
    return [[re.split("  +", line.strip()) for line in part.splitlines()] for part in parts]


def table_headed(tables, first):
    """Take a table out of the list, and return its lines."""
    (table,) = [table for table in tables if table[0][0] == first] or [[None]]
    tables[:] = [other for other in tables if other is not table]
    return table[1:]


def is_in(band, value):
    if value is None or value != value:
        return band == "(missing)"
    if isinstance(value, str) or band == "(missing)":
        return band == value
    ends = re.fullmatch(r"(?:(?:from |>=)(\S+))?(?:(?:below |<)(\S+))?", band)
    low, high = (ends or re.fullmatch(r"(\S+) to <(\S+)", band)).groups()
    return float(low or "-inf") <= value < float(high or "inf")


def read_off(tables, temperings, row, classes, gap_valued=()):
    """Add up a row's points for each class that has any, as a reader would."""
    gaps = {name for name, value in row.items() if value != value} - set(gap_valued)
    lacking = sum(float(each) for term, each in temperings if gaps & set(term.split(" with ")))
    totals, taken = dict.fromkeys(classes, 0.0), set()
    for header, *lines in tables:
        if header[1] == "rows":
            for band, _, *points in lines:
                for label, figure in zip(classes, points, strict=True):
                    totals[label] += float(figure) * is_in(band, row[header[0]])
            continue
        n_down = next(k for k, cell in enumerate(header, 1) if "(down)" in cell)
        last, across, label = re.fullmatch(
            r"(.+) \(down\) by (.+?)(?:: points of (.+))?", header[n_down - 1]
        ).groups()
        down = [row[name] for name in (*header[: n_down - 1], last)]
        for line in (line for line in lines if all(map(is_in, line, down))):
            term = (*header[:n_down],)
            for band, figure in zip(header[n_down:], line[n_down:], strict=True):
                if term not in taken and is_in(band, row[across]):
                    totals[label or classes[0]] += float(figure)
                    taken.add(term)
    return [total / math.sqrt(1 + lacking) for total in totals.values()]


def interacting(seed, n, classes=("ill", "well")):
    """Return numbers, a count and labels that act in twos and in threes, with gaps."""
    rng = np.random.default_rng(seed)
    x, count = rng.normal(size=(3, n)).round(2), rng.poisson(1.2, n)
    a, b, c = rng.integers(2, size=(3, n))
    score = 3 * x[0] * x[1] + count + 8 * (a ^ b) + 4 * (2 * (a ^ c) - 1) * x[2] - 5
    y = np.digitize(score + rng.logistic(size=n), np.linspace(-2, 2, len(classes) + 1)[1:-1])
    columns = {f"x{j}": np.where(rng.random(n) < 0.05, np.nan, x[j]).tolist() for j in range(3)}
    labels = {name: [f"{name}{k}" for k in v] for name, v in zip("abc", (a, b, c), strict=True)}
    return {**columns, "count": count.tolist(), **labels, "y": [classes[k] for k in y]}


def temper(path):
    """Give a saved evidence model's terms a tempering, whether or not it chose one."""
    model = json.loads(path.read_text())
    for place, term in enumerate(model["classifiers"]["evidence"]["terms"]):
        term["tempering"] = 0.1 + place / 8
    path.write_text(json.dumps(model))


def rows_of(table):
    return [dict(zip(table, row, strict=True)) for row in zip(*table.values(), strict=True)]


@pytest.mark.parametrize("options", ["", "--gap-as-value x0 --prevalence ill=0.1"])
def test_the_points_chart_gives_any_rows_risk(options, cli, write, here):
    write("t.csv", csv(**interacting(0, 2500)))
    write("new.csv", csv(**(new := interacting(1, 60))))
    cli(f"fit t.csv -o m.json --no-validation --classifier evidence --positive ill {options}")
    if options:
        temper(here / "m.json")
    joint = cli.json("describe m.json")["evidence"]["joint"]
    assert {len(term["axes"]) for term in joint} == {2, 3}
    text = (here / "Results_DESCRIBE_m.txt").read_text()
    tables = tables_of(text)
    scale, temperings = (table_headed(tables, first) for first in ("total points", "table lacked"))
    assert max(map(len, text[text.index("\nPoints chart") :].splitlines())) <= 100
    totals, risks = np.array([[float(total), float(risk[:-1])] for total, risk in scale]).T
    answers = cli.json("predict m.json new.csv")["predictions"]
    for row, answer in zip(rows_of(new), answers, strict=True):
        (total,) = read_off(tables, temperings, row, ["ill"], options.split()[1:2])
        risk = np.interp(total, totals, risks)
        assert risk == pytest.approx(100 * answer["evidence"]["scores"][0], abs=1)


def test_the_points_chart_of_three_classes(cli, write, here):
    classes = ("ill", "odd", "well")
    write("t.csv", csv(**(table := interacting(0, 400, classes))))
    assert cli.json("describe t.csv --classifier evidence")["evidence"]["joint"]
    text = (here / "Results_DESCRIBE_t.txt").read_text()
    tables = tables_of(text)
    starts, temperings = (table_headed(tables, first) for first in ("class", "table lacked"))
    answers = cli.json("predict t.csv t.csv --classifier evidence")["predictions"]
    for row, answer in zip(rows_of(table)[:30], answers, strict=False):
        points = read_off(tables, temperings, row, classes)
        totals = np.add(points, [float(start) for _, start in starts])
        odds = 2 ** (totals / 10)
        assert odds / odds.sum() == pytest.approx(answer["evidence"]["scores"], abs=0.01)


def test_every_band_has_rows_and_points_of_its_own(cli, write, here):
    rng = np.random.default_rng(0)
    dose, ward = rng.choice([0, 2.5, 10, 75.3], 400), rng.choice(["east", "west"], 400)
    level = rng.normal(size=400).round(3)
    y = np.where(dose / 40 + level + (ward == "east") > 1 + rng.logistic(size=400), "a", "b")
    head = "@attribute dose real\n@attribute level real\n@attribute ward {east,unused,west}\n"
    rows = "\n".join(map("{},{},{},{}".format, dose, level, ward, y))
    write("t.arff", f"@relation r\n{head}@attribute y {{a,b}}\n@data\n{rows}\n")
    cli("describe t.arff --classifier evidence")
    tables = tables_of((here / "Results_DESCRIBE_t.txt").read_text())
    table_headed(tables, "total points")
    assert sorted(header[0] for header, *_ in tables) == ["dose", "level", "ward"]
    for _, *lines in tables:
        assert all(int(n_rows) > 0 for _, n_rows, _ in lines)
        assert sum(int(n_rows) for _, n_rows, _ in lines) == 400
        assert all(above[2] != below[2] for above, below in itertools.pairwise(lines))


@pytest.mark.parametrize("name", ["nbc", "evidence", "logistic"])
@pytest.mark.parametrize("seed", range(3))
def test_what_a_model_leans_on_most_is_the_top_of_its_ranking(name, seed, cli, write):
    table = interacting(seed, 400)
    is_ill = np.array(table["y"]) == "ill"
    table["x0"] = (table["x0"] + 0.8 * is_ill).round(2).tolist()
    table["c"] = np.where(is_ill & (np.arange(400) % 9 == 0), "rare", table["c"]).tolist()
    write("t.csv", csv(**table))
    options = f"--classifier {name} --prevalence ill=0.2"
    said = " ".join(cli(f"fit t.csv -o m.json --no-validation {options}").out.split())
    leant_on = re.findall(r"'(\w+)'", said.partition("leans most on")[2].partition(".")[0])
    most = cli.json("predict m.json t.csv")["reliance"]["most"]
    printed = cli(f"describe t.csv {options}").out
    ranked = re.findall(
        r"^(?!\(|odds)(\w+) .*(?:per 1|against)" if name == "logistic" else r"^ +\d +(\w+)",
        printed,
        re.M,
    )
    assert leant_on == list(most) == list(dict.fromkeys(ranked))[:3]


def test_only_bands_that_a_value_can_fall_in_are_shown(cli, write):
    rng, y = np.random.default_rng(0), np.arange(300) % 2
    lines = [f"{int(rng.random() < 0.3 + 0.4 * c)},{rng.poisson(0.5 + c)},{'ab'[c]}\n" for c in y]
    header = "@relation r\n@attribute flag numeric\n@attribute count numeric\n@attribute y {a,b}\n"
    write("t.arff", f"{header}@data\n{''.join(lines)}")
    curves = cli.json("describe t.arff --classifier evidence")["evidence"]["curves"]
    axes = {axis["name"]: axis for (axis,) in (curve["axes"] for curve in curves)}
    assert axes["flag"]["values"] == ["below 1", "from 1"]
    assert axes["count"]["values"][:3] == ["below 1", "from 1, below 2", "from 2, below 3"]
    assert min(axes["count"]["rows"]) > 0


@pytest.mark.parametrize("classes", [("ill", "well"), ("ill", "odd", "well")])
@pytest.mark.parametrize("options", ["", "--gap-as-value swab --gap-as-value level"])
def test_the_printed_regression_gives_a_saved_logistics_risk(classes, options, cli, write, here):
    table = patients(classes=classes)
    table["share"] = [round(50 + 10 * noise, 1) for noise in table.pop("noise")]
    table["y"] = table.pop("y")
    write("t.csv", csv(**table | {"share": [f"{share}%" for share in table["share"]]}))
    cli(f"fit t.csv -o m.json --no-validation --classifier logistic --prevalence ill=0.1 {options}")
    found = cli.json("describe m.json")["logistic"]
    text = (here / "Results_DESCRIBE_m.txt").read_text()
    assert "penalised" in text
    log_odds = {label: np.zeros(len(table["y"])) for label in classes}
    for part in re.findall(r"^odds of .*?\n\n", text, re.M | re.S):
        header, intercept, *lines = part.strip().splitlines()
        ends = [header.index(title) + len(title) for title in ("per SD", "coefficient")]
        total = log_odds[header.split()[2]]
        total += float(intercept.split()[-1])
        for line in lines:
            name, value, *_ = re.split("  +", line)
            coefficient, gap = (
                float(t.strip() or 0) for t in (line[slice(*ends)], line[ends[1] :])
            )
            for i, cell in enumerate(table[name]):
                if cell is None or cell != cell:
                    total[i] += gap
                else:
                    is_number = value.startswith("per 1")
                    total[i] += coefficient * (cell if is_number else cell == value.split()[0])
    odds = np.exp(list(log_odds.values())).T
    scores = [row["logistic"]["scores"] for row in cli.json("predict m.json t.csv")["predictions"]]
    np.testing.assert_allclose(odds / odds.sum(axis=1, keepdims=True), scores, atol=1e-4)
    for item in found["odds_ratios"]:
        assert item["odds_ratio"] == pytest.approx(np.exp(item["coefficient"]))


class Toy(Learner):
    """Twice the odds of the second class for each 1 of the first feature, and thrice for blue."""

    title, gives = "Toy classifier", frozenset({"label", "scores", "posteriors"})

    def fit(self, training):
        line = Slope(1.0, 1.0, np.log([1, 2]))
        level = Term((TermAxis(0, np.empty(0)),), np.zeros((1, 2)), line)
        return AdditiveModel(
            np.zeros(2), [level, Term((TermAxis(1),), np.log([[1, 3], [1, 1], [1, 1]]))]
        )

    def answer(self, model, query):
        return Answer.of_posteriors(model.log_scores(query), query.assumptions)._replace(sets=None)

    def additive_model(self, model, assumptions):
        return model


def test_a_classifier_in_one_file_is_described(cli, write, here, monkeypatch):
    monkeypatch.setitem(REGISTRY, "toy", Toy)
    write("t.csv", csv(**patients()))
    said = cli("describe t.csv --classifier toy --positive well --html").out
    assert "The toy classifier uses 2 of 6 features. It leans most on 'level', 'colour'" in said
    text = (here / "Results_DESCRIBE_t.txt").read_text()
    assert re.search(r"and for each 1 above 1 +10\b", text)
    assert re.search(rf"blue +94 +{10 * math.log2(3):.0f}\b", text)
    assert "Points chart (toy)" in (here / "Results_DESCRIBE_t.html").read_text("utf-8")


def test_table_one_against_pandas(cli, write):
    table = patients(classes=("ill", "odd", "well"))
    table["y"][:7] = [None] * 7
    write("t.csv", csv(**table))
    frame = pd.DataFrame(table).dropna(subset="y")
    cohorts = cli.json("describe t.csv")["table_one"]
    for cohort, (name, rows) in zip(cohorts, [("all", frame), *frame.groupby("y")], strict=True):
        level, swab = cohort["features"]["level"], cohort["features"]["swab"]
        assert (cohort["cohort"], cohort["rows"]) == (name, len(rows))
        assert level["quartiles"] == pytest.approx(
            rows["level"].quantile([0.25, 0.5, 0.75]).tolist()
        )
        assert (level["gaps"], swab["gaps"]) == tuple(rows[["level", "swab"]].isna().sum())
        assert swab["counts"] == rows["swab"].value_counts().to_dict()


def test_a_saved_table_is_not_rounded(write):
    write("t.csv", csv(**patients()))
    found = pyncc2.describe("t.csv")
    first = re.search('href="data:text/csv[^,]*,([^"]*)', found.to_html())[1]
    assert repr(found.importance["level"]) in base64.b64decode(first).decode()
