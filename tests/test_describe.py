import json
import math
import re

import numpy as np
import pytest
from scipy import stats

import pyncc2
from pyncc2._validation.statistics import proportions


def csv(**columns):
    rows = zip(*columns.values(), strict=True)
    cells = (["" if cell is None or cell != cell else str(cell) for cell in row] for row in rows)
    return "".join(",".join(row) + "\n" for row in [columns, *cells])


def patients(seed=0, n=300, classes=("ill", "well")):
    """Return a table with a number, a label, a test with telling gaps, and an interacting pair."""
    rng = np.random.default_rng(seed)
    y = np.minimum(rng.integers(len(classes) + 1, size=n), len(classes) - 1)
    a = rng.integers(2, size=n)
    return {
        "level": np.where(rng.random(n) < 0.1, np.nan, rng.normal(2 * y, 1).round(1)).tolist(),
        "colour": [["red", "green", "blue"][k] for k in (y + (rng.random(n) < 0.4)) % 3],
        "swab": [
            None if rng.random() < (0.1 if c == 0 else 0.6) else rng.choice(["pos", "neg"])
            for c in y
        ],
        "a": [f"a{k}" for k in a],
        "b": [f"b{k}" for k in (a + y + (rng.random(n) < 0.1)) % 2],
        "noise": rng.normal(size=n).round(2).tolist(),
        "y": [classes[c] for c in y],
    }


def posteriors(scale, totals):
    odds = 2 ** ((np.array(scale["start"]) + totals) / scale["doubling"])
    return odds / odds.sum(axis=1, keepdims=True)


def nbc_totals(found, table):
    """Add up each row's points as a reader would."""
    totals = np.zeros((len(table["y"]), len(found["classes"])))
    for feature in found["features"]:
        values = {value["value"]: value["points"] for value in feature["values"]}
        for i, cell in enumerate(table[feature["name"]]):
            if cell is None or cell != cell:
                totals[i] += values["(missing)"] if feature["gap_is_value"] else 0
            elif feature["cuts"] is None:
                totals[i] += values[cell]
            else:
                place = sum(cell > cut for cut in feature["cuts"]) + feature["gap_is_value"]
                totals[i] += feature["values"][place]["points"]
    return totals


def test_counts_and_ratios_by_hand(cli, write):
    x = ["u"] * 9 + ["v"] * 2 + [None] + ["u"] + ["v"] * 5 + [None] * 2
    write("t.csv", csv(x=x, y=["a"] * 12 + ["b"] * 8))
    found = cli.json("describe t.csv --positive a")
    u, v = found["features"][0]["values"]
    assert (u["value"], u["counts"], v["counts"]) == ("u", [9, 1], [2, 5])
    assert u["likelihood_ratio"] == pytest.approx((10 / 13) / (2 / 8))
    assert u["points"] == pytest.approx([10 * math.log2(u["likelihood_ratio"]), 0])
    assert found["gaps"][0]["counts"] == [1, 2]
    turned = cli.json("describe t.csv")["features"][0]["values"][0]
    assert (turned["class"], turned["low"]) == ("b", pytest.approx(1 / u["high"]))


OPTIONS = [
    "",
    "--positive well --threshold 0.8",
    "--cost ill=4 --prevalence ill=0.02",
    "--gap-as-value swab --gap-as-value level --select-features",
]


@pytest.mark.parametrize(
    ("classes", "options"),
    [
        *((("ill", "well"), options) for options in OPTIONS),
        *((("ill", "odd", "well"), options) for options in ["", "--positive odd", *OPTIONS[2:]]),
    ],
)
def test_the_points_add_up_to_nbcs_posterior_and_answer(classes, options, cli, write):
    table = patients(classes=classes)
    write("t.csv", csv(**table))
    found = cli.json(f"describe t.csv {options}")
    rows = cli.json(f"predict t.csv t.csv {options}")["predictions"]
    totals, scale = nbc_totals(found, table), found["scale"]
    np.testing.assert_allclose(posteriors(scale, totals), [row["posterior"] for row in rows])
    answers = (totals + scale["start"] + scale["cost"]).argmax(axis=1)
    assert [classes[c] for c in answers] == [row["nbc"] for row in rows]


@pytest.mark.parametrize("options", OPTIONS)
def test_the_printed_scale_gives_the_posterior_and_the_answer(options, cli, write, here):
    table = patients()
    write("t.csv", csv(**table))
    found = cli.json(f"describe t.csv {options} --classifier nbc")
    positive = found["classes"].index(found["positive"])
    rows = cli.json(f"predict t.csv t.csv {options}")["predictions"]
    totals = nbc_totals(found, table)[:, positive]
    text = (here / "Results_DESCRIBE_t.txt").read_text()
    marks = np.array(re.findall(r"^ +(-?[\d.]+) +([\d.]+)%$", text, re.M), float)
    for total, row in zip(totals, rows, strict=True):
        if marks[0, 0] < total < marks[-1, 0]:
            read = np.interp(total, marks[:, 0], np.log(marks[:, 1] / (100 - marks[:, 1])))
            assert 1 / (1 + np.exp(-read)) == pytest.approx(row["posterior"][positive], abs=0.002)
    turn = float(re.search(r"above a total of (-?[\d.]+\d)", text)[1])
    assert (totals > turn).tolist() == [row["nbc"] == found["positive"] for row in rows]


@pytest.mark.parametrize("options", ["", "--positive odd --prevalence ill=0.6"])
def test_with_more_classes_a_ratio_moves_the_odds_against_the_rest(options, cli, write):
    table = patients(classes=("ill", "odd", "well"))
    write("t.csv", csv(colour=table["colour"], y=table["y"]))
    write("new.csv", "colour,y\n?,?\nblue,?\ngreen,?\nred,?\n")
    found = cli.json(f"describe t.csv {options}")
    base, *rows = cli.json(f"predict t.csv new.csv {options}")["predictions"]
    for value, row in zip(found["features"][0]["values"], rows, strict=True):
        c = found["classes"].index(value["class"])
        before, after = base["posterior"][c], row["posterior"][c]
        assert value["likelihood_ratio"] == pytest.approx(after / (1 - after) * (1 / before - 1))
        assert value["low"] <= value["likelihood_ratio"] <= value["high"]


def test_the_interval_ends_where_the_score_test_rejects():
    from statsmodels.stats import proportion as library

    rng = np.random.default_rng(0)
    n = rng.integers(5, 3000, (2, 60))
    x = rng.integers(1, n)
    low, high = proportions.ratio_interval(x[0], n[0], x[1], n[1])
    for k in range(60):
        for end in low[k], high[k]:
            test = library.score_test_proportions_2indep(
                x[0, k], n[0, k], x[1, k], n[1, k], value=end, compare="ratio", correction=False
            )
            assert test.pvalue == pytest.approx(0.05, abs=1e-6)


@pytest.mark.parametrize(
    ("n1", "p1", "n2", "p2"), [(20, 0.5, 30, 0.2), (70, 0.1, 2000, 0.01), (40, 0.95, 40, 0.05)]
)
def test_the_interval_covers_the_true_ratio(n1, p1, n2, p2):
    rng, ones = np.random.default_rng(0), np.ones(4000)
    x1, x2 = rng.binomial(n1, p1, 4000), rng.binomial(n2, p2, 4000)
    low, high = proportions.ratio_interval(x1, n1 * ones, x2, n2 * ones)
    assert 0.93 < np.mean((low <= p1 / p2) & (p1 / p2 <= high)) < 0.975


def test_grouped_rows_widen_the_intervals_and_calm_the_flags(write):
    rng, covered, flagged = np.random.default_rng(0), {"id": [], None: []}, {"id": [], None: []}
    for _ in range(40):
        patient = np.repeat(np.arange(60), rng.integers(1, 12, 60))
        columns = {f"x{j}": rng.choice(["u", "v", None], 60)[patient] for j in range(5)}
        write("t.csv", csv(**columns, id=patient, y=np.where(patient < 25, "a", "b")))
        for group in covered:
            reading = {"group": "id"} if group else {"ignore": ["id"], "as_is": True}
            found = pyncc2.describe(pyncc2.read_table("t.csv", **reading))
            covered[group] += [x["u"][1] <= 1 <= x["u"][2] for x in found.ratios.values()]
            flagged[group].append(bool(found.predictive_gaps))
    assert np.mean(covered[None]) < 0.7 < 0.92 < np.mean(covered["id"]) < 0.995
    assert np.mean(flagged["id"]) <= 0.05 < 0.5 < np.mean(flagged[None])


def test_a_number_that_each_group_repeats_gains_nothing_by_telling_groups_apart(cli, write):
    rng, patient = np.random.default_rng(0), np.repeat(np.arange(30), 10)
    y = rng.integers(2, size=30)[patient]
    columns = {"age": rng.normal(size=30)[patient], "level": rng.normal(2 * y)}
    write("t.csv", csv(**columns, id=patient, y=np.where(y, "a", "b")))
    found = cli.json("describe t.csv --group id")
    level, age = found["features"]
    assert (found["cut_by_group"], age["name"]) == (["age"], "age")
    assert age["importance"] < 0.02 < level["importance"]
    assert {value["low"] for value in age["values"]} == {None}
    assert None not in {value["low"] for value in level["values"]}


def test_design_effects_against_a_loop():
    rng = np.random.default_rng(0)
    groups, labels = rng.integers(12, size=400), rng.integers(2, size=400)
    codes = (groups + (rng.random(400) < 0.3)) % 3
    effects = proportions.design_effects(codes, 3, labels, 2, groups)
    for v, c in np.ndindex(3, 2):
        has, group = codes[labels == c] == v, groups[labels == c]
        between = 12 / 11 * sum((has[group == g] - has.mean()).sum() ** 2 for g in range(12))
        assert effects[v, c] == pytest.approx(between / (len(has) * has.var()))


def test_fishers_test_against_scipy():
    rng, log_factorial = np.random.default_rng(0), proportions.log_factorials(400)
    for _ in range(40):
        sizes = rng.integers(0, 60, rng.integers(2, 6))
        marked = rng.binomial(sizes, rng.random())
        for k, n, p in zip(
            marked, sizes, proportions.fisher_tests(marked, sizes, log_factorial), strict=True
        ):
            table = [[k, n - k], [marked.sum() - k, sizes.sum() - n - marked.sum() + k]]
            assert p == pytest.approx(stats.fisher_exact(table).pvalue)


@pytest.mark.parametrize("n_classes", [2, 12])
def test_random_gaps_are_rarely_flagged(n_classes, write):
    rng, flagged = np.random.default_rng(0), 0
    for _ in range(30):
        columns = {f"x{j}": rng.choice(["u", "v", None], 150) for j in range(40)}
        write("t.csv", csv(**columns, y=[f"c{k % n_classes}" for k in range(150)]))
        flagged += bool(pyncc2.describe("t.csv").predictive_gaps)
    assert flagged <= 3


def test_telling_gaps_are_flagged_with_advice_until_it_is_taken(cli, write):
    write("t.csv", csv(**patients()))
    assert pyncc2.describe("t.csv").predictive_gaps == ("swab",)
    said = " ".join(cli("describe t.csv").out.split())
    assert "--gap-as-value swab" in said
    assert "non-MAR in NonMar.txt" in said
    assert "as random. If" not in " ".join(cli("describe t.csv --gap-as-value swab").out.split())
    write("NonMar.txt", "testing swab\n")
    assert cli.json("describe t.csv")["gaps"][0]["taken_as"] == "non-MAR in testing"


@pytest.mark.parametrize("group", [None, "g"])
def test_importance_against_really_leaving_each_row_or_group_out(group, write):
    table, g = patients(n=80, classes=("ill", "odd", "well")), np.arange(80) // (7 if group else 1)
    write("t.csv", csv(g=g, **table))
    importance = pyncc2.describe(pyncc2.read_table("t.csv", group=group)).importance
    y = np.array(table["y"])
    classes, sizes = np.unique(y, return_counts=True)
    prior = (sizes + 1) / (sizes + 1).sum()
    for name in "colour", "swab":
        x, gain = np.array([cell or "" for cell in table[name]]), 0
        for i in np.flatnonzero(x != ""):
            kept = [x[(y == c) & (x != "") & (g != g[i])] for c in classes]
            chance = np.array([((k == x[i]).sum() + 1) / (len(k) + len({*x} - {""})) for k in kept])
            c = classes.tolist().index(y[i])
            gain += prior[c] / sizes[c] * math.log(chance[c] / (chance @ prior))
        assert importance[name] == pytest.approx(gain / stats.entropy(prior))


@pytest.mark.parametrize("options", ["", f"{OPTIONS[2]} {OPTIONS[3]} --classifier evidence"])
def test_a_saved_model_has_its_tables_description(options, cli, write):
    write("t.csv", csv(**patients()))
    cli(f"fit t.csv -o m.json {options}")
    table, model = cli.json(f"describe t.csv {options}"), cli.json("describe m.json")
    for key in table.keys() - {"data", "non_mar", "options", "notices", "table_one", "validation"}:
        assert model[key] == table[key]
    assert cli.json("describe m.json --positive well")["positive"] == "well"


def test_a_model_of_grouped_rows_gives_no_narrow_intervals(cli, write):
    write("t.csv", csv(id=np.arange(300) // 3, **patients()))
    cli("fit t.csv -o m.json --group id")
    found = cli.json("describe m.json")
    assert {value["low"] for item in found["features"] for value in item["values"]} == {None}
    assert {item["predicts_class"] for item in found["gaps"]} == {None}
    assert "--group" in found["notices"][-1]


def test_the_librarys_result_has_the_features_by_importance(write):
    write("t.csv", csv(**patients()))
    found = pyncc2.describe("t.csv")
    features = json.loads(found.to_json())["features"]
    assert list(found.importance) == [feature["name"] for feature in features]
    assert "<td>colour</td>" in found._repr_html_()


def cell_of(axis, value):
    if value is None or value != value:
        return len(axis["values"]) - 1 if axis["gap_is_value"] else None
    if axis["edges"] is None:
        return axis["values"].index(value)
    named = [re.fullmatch(r"(?:from (\S+?))?(?:, )?(?:below (\S+))?", v) for v in axis["values"]]
    (cell,) = (
        k
        for k, m in enumerate(named)
        if m and float(m[1] or "-inf") <= value < float(m[2] or "inf")
    )
    return cell


@pytest.mark.parametrize("classes", [("ill", "well"), ("ill", "odd", "well")])
@pytest.mark.parametrize("options", ["", f"{OPTIONS[2]} {OPTIONS[3]}"])
def test_curves_and_maps_add_up_to_the_evidence_classifier(classes, options, cli, write, here):
    table = patients(classes=classes)
    write("t.csv", csv(**table))
    found = cli.json(f"describe t.csv --classifier evidence --html {options}")["evidence"]
    rows = cli.json(f"predict t.csv t.csv --classifier evidence {options}")["predictions"]
    totals = np.zeros((len(rows), len(classes)))
    for term in found["curves"] + found["joint"]:
        points = np.array(term["points"])
        for i in range(len(rows)):
            cells = tuple(cell_of(axis, table[axis["name"]][i]) for axis in term["axes"])
            totals[i] += 0 if None in cells else points[cells]
    scores = [row["evidence"]["scores"] for row in rows]
    np.testing.assert_allclose(posteriors(found["scale"], totals), scores, atol=1e-9)
    assert "a (down) by b" in (here / "Results_DESCRIBE_t.txt").read_text()
    assert 'alt="The points of a with b"' in (here / "Results_DESCRIBE_t.html").read_text("utf-8")


def test_unused_features_say_why_and_an_empty_class_is_no_trouble(cli, write):
    header = "@relation r\n@attribute empty {u,v}\n@attribute flat numeric\n@attribute one {k}\n"
    header += "@attribute x {u,v,never}\n@attribute y {a,b,none}\n@data\n"
    write("t.arff", header + "?,1,k,u,a\n?,1,k,v,b\n" * 9 + "?,1,?,?,b\n")
    for options in "", "--positive none", "--prevalence a=0.1 --classifier evidence":
        found = cli.json(f"describe t.arff --as-is --html {options}")
        assert found["unused"] == {
            "empty": "no training row has a value",
            "flat": "no cut separates the classes well enough",
            "one": "it has only one value",
        }
        assert not any(item["predicts_class"] for item in found["gaps"])
    assert found["scale"]["start"][2] is None


def test_no_feature_in_use(cli, write):
    write("t.csv", csv(x=[1, 2] * 6, y=["a"] * 6 + ["b"] * 6))
    assert "uses 0 of 1 feature" in cli("describe t.csv --html --classifier evidence").out


def test_percentages_keep_their_sign(write):
    write("t.csv", csv(x=["5%", "10%", "10%"] * 3 + ["15%"] * 9, y=["a"] * 9 + ["b"] * 9))
    assert list(pyncc2.describe(pyncc2.read_table("t.csv", as_is=True)).ratios["x"]) == [
        "up to 12.5%",
        "above 12.5%",
    ]


@pytest.mark.parametrize(("features", "labels", "classes"), [(2000, 3, 2), (2, 1500, 200)])
def test_large_models_fit_on_a_screen_and_a_page(features, labels, classes, cli, write, here):
    rng, n = np.random.default_rng(0), max(40, 4 * labels)
    y = np.arange(n) % classes
    columns = {f"x{j}": [f"v{k}" for k in rng.integers(labels, size=n)] for j in range(features)}
    write("t.csv", csv(**columns, signal=[f"s{c // 20 or c}" for c in y], y=[f"c{c}" for c in y]))
    lines = cli("describe t.csv --as-is --html").out.splitlines()
    assert len(lines) <= 24
    assert max(map(len, lines)) <= 100
    assert any(re.match(r" +1  signal", line) for line in lines)
    assert (here / "Results_DESCRIBE_t.html").stat().st_size < 600_000


def test_refusals(cli, write):
    assert "no tables" in cli.refusal("describe train.arff --classifier gaussian", status=2)
    write("t.arff", "@relation r\n@attribute x {u,v}\n@attribute y {a,b}\n@data\nu,a\nv,a\n")
    assert "the same 'y'" in cli.refusal("describe t.arff")
    cli("fit train.arff -o m.json")
    for option in "--classifier evidence", "--group pension":
        assert "training rows" in cli.refusal(f"describe m.json {option}", status=2)
