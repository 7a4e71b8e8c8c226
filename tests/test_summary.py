"""What cv, test and predict show: the leader first, and nothing that reassures without cause."""

import csv
import re
from html import unescape

import numpy as np
import pytest

QUICK = "--runs 2 --folds 4"


def cohort(seed, n=240, censored=0):
    """Return a table in which 'crp' matters most, with gaps in 'age' and a poor existing score."""
    rng = np.random.default_rng(seed)
    ill = rng.random(n) < 0.3
    crp, age, noise = rng.normal(10 + 2 * ill), rng.normal(60 + 5 * ill, 8), rng.normal(size=n)
    old = 1 / (1 + np.exp(-rng.normal(0.5 * ill - 1)))
    lines = ["crp,age,noise,site,old,outcome"]
    for k in range(n):
        years = "" if k % 5 == 4 else f"{age[k]:.1f}"
        outcome = "" if k < censored else "yes" if ill[k] else "no"
        site = ("north", "south", "east")[k % 3]
        lines.append(f"{crp[k]:.2f},{years},{noise[k]:.2f},{site},{old[k]:.3f},{outcome}")
    return "\n".join(lines) + "\n"


@pytest.fixture(autouse=True)
def files(write):
    write("t.csv", cohort(0))
    write("u.csv", cohort(1, 120))
    rows = ["10.5,61,0,north,0.3"] * 14
    rows[1], rows[12] = ",61,0,north,0.3", "9000,61,0,north,0.3"
    write("new.csv", "\n".join(["crp,age,noise,site,old", *rows]) + "\n")


def shown(estimate, decimals=3):
    return "{mean:z.{0}f} ({low:z.{0}f} to {high:z.{0}f})".format(decimals, **estimate)


def predictions(here, name="new"):
    return list(csv.DictReader((here / f"Predictions_{name}.csv").read_text().splitlines()))


def test_a_risk_model_opens_with_auc_and_fits_one_screen(cli):
    line = f"cv t.csv {QUICK} --threshold 0.2 --score old"
    found, out = cli.json(line), cli(line).out
    assert found["leader"] == "evidence"
    assert shown(found["indicators"]["evidence"]["auc"]) in out.split("\n\n")[1]
    assert out.index("AUC") < out.index("calibration slope") < out.index("net benefit")
    assert out.index("net benefit") < out.index("NBC")
    assert "accuracy" not in out
    for rival in ("nbc", "score:old"):
        assert shown(found["indicators"][rival]["auc"]) in out
        assert shown(found["differences"][rival]["auc"]) in out
    assert len(out.splitlines()) <= 36
    assert max(map(len, out.splitlines())) <= 100


def test_many_rivals_keep_their_intervals(cli):
    names = "evidence", "gaussian", "kernel", "npc", "npc+nn"
    out = cli(f"cv t.csv {QUICK}", *(f"--classifier={name}" for name in names)).out
    for name in ("NBC", *names[1:]):
        assert re.search(rf"^{re.escape(name)} +[\d.%]+ \([\d.]+ to [\d.]+\)", out, re.MULTILINE)
    assert max(map(len, out.splitlines())) <= 100


@pytest.mark.parametrize("line", [f"cv t.csv {QUICK}", "test t.csv u.csv", "predict t.csv new.csv"])
@pytest.mark.parametrize("leader", ["nbc", "evidence", "ncc2"])
def test_the_summary_names_what_the_model_leans_on(line, leader, cli):
    out = " ".join(cli(line, "--classifier", leader).out.split())
    assert re.search(r"uses [\d.]+ of 5 features( on average)?, and leans most on 'crp'", out)


def test_a_run_says_why_nbc_does_not_lead(cli, write):
    write("t.csv", cohort(0, 40))
    out = cli(f"cv t.csv {QUICK} --ignore crp --ignore site").out
    assert re.search(r"Evidence classifier, AUC.*\nNBC drops [\d.]+ of 3", out, re.DOTALL)


def test_a_classifier_that_fails_loses_no_other_result(cli, here):
    name = "py:sklearn.naive_bayes.MultinomialNB"
    outcome = cli(f"cv t.csv {QUICK} --classifier evidence --classifier {name}", status=1)
    assert outcome.err.count(f"{name} failed") == 1
    assert "AUC" in outcome.out
    assert f"{name} failed" in (here / "Results_CV_t.txt").read_text()


def test_nothing_names_a_classifier_or_an_option_that_was_not_used(cli, here):
    out = cli(f"cv t.csv {QUICK} --classifier gaussian --html").out
    page = re.sub(r'"data:[^"]*"|<style>.*</style>', "", read_page(here, "CV_t"), flags=re.DOTALL)
    for text in (out, page):
        assert not re.search("evidence class|logistic|forest|--gap-as-value|--threshold", text)


def read_page(here, name):
    return unescape((here / f"Results_{name}.html").read_text(encoding="utf-8"))


def test_no_row_count_stands_beside_a_mean_of_ratios(cli, here):
    assert not re.search(r"% \([\d.]+ rows?\)", cli("cv labor/labor.arff").out)
    report = (here / "labor/Results_CV_labor.txt").read_text()
    assert re.search(r"is imprecise: 43\.\d+% .*pooled over 10 runs: 50.00%, 34 of 68 rows", report)


def test_rows_without_a_class_get_ranges_and_an_exclusion(cli, write, here):
    write("t.csv", cohort(0, censored=80))
    found = cli.json(f"cv t.csv {QUICK} --html")
    low, high = found["without_class"]["accuracy"]["nbc"]
    assert high - low == pytest.approx(80 / 240)
    assert f"{low:.1%} to {high:.1%}" in " ".join(cli(f"cv t.csv {QUICK}").out.split())
    page = read_page(here, "CV_t")
    assert "We excluded 80 rows with no known class" in page
    account = page.partition("from file to analysis")[2].partition("</table>")[0]
    assert re.findall(r">(\d+)<", account) == ["240", "80", "160"]


@pytest.mark.parametrize("options", ["", "--threshold 0.2"])
def test_a_mark_stands_beside_its_row_everywhere(options, cli, here):
    found = cli.json(f"predict t.csv new.csv --html {options}")["predictions"]
    marks = {k: row["marks"] for k, row in enumerate(found, 1) if "marks" in row}
    assert list(marks) == [2, 13]
    assert all("'crp'" in mark for (mark,) in marks.values())
    assert [row["marks"] for row in predictions(here)] == [
        "".join(marks.get(k, ())) for k in range(1, 15)
    ]
    lines = (here / "Results_new.txt").read_text().splitlines()[-14:]
    assert [k for k, line in enumerate(lines, 1) if "'crp'" in line] == [2, 13]
    assert marks[13][0] in read_page(here, "new").partition("Row by row")[2]
    out = cli(f"predict t.csv new.csv {options}").out
    assert re.findall(r"^ *(\d+) .* !", out, re.MULTILINE) == ["2"]
    assert "Check 2 of 14 rows" in out


def test_the_leader_comes_first_in_each_rows_answer(cli, here):
    line = "predict t.csv new.csv --threshold 0.2"
    assert list(cli.json(line)["predictions"][0])[:2] == ["evidence", "nbc"]
    assert re.search(r"row +evidence +P\(yes\) +NBC", cli(line).out)
    assert list(predictions(here)[0])[6] == "evidence"
    assert re.search(r"old +evidence +P\(yes\) .*NBC", (here / "Results_new.txt").read_text())


def test_ranges_are_given_only_where_gaps_are_in_doubt(cli, here):
    line = "predict t.csv new.csv --threshold 0.2"
    assert "ranges" not in cli.json(line)["predictions"][0]
    assert "evidence lower(yes)" not in predictions(here)[0]
    found = cli.json(line, "--gamma", 3, "--html")
    yes, row, cells = found["classes"].index("yes"), found["predictions"][0], predictions(here)[0]
    assert list(row["ranges"]) == ["evidence", "nbc"]
    low, high = (row["ranges"]["evidence"][side][yes] for side in ("lower", "upper"))
    assert low < row["evidence"]["scores"][yes] < high
    assert float(cells["evidence lower(yes)"]) == pytest.approx(low, rel=1e-5)
    assert float(cells["evidence upper(yes)"]) == pytest.approx(high, rel=1e-5)
    for text in (cli(line, "--gamma", 3).out, read_page(here, "new")):
        assert f"{low:.1%} to {high:.1%}" in text
        assert "no confidence interval" in text
        assert "3 times as likely" in text


def test_a_decision_is_open_where_its_range_holds_the_threshold(cli, here):
    out = " ".join(cli("predict t.csv u.csv --threshold 0.2 --gamma 8").out.split())
    rows = predictions(here, "u")
    holds = [
        not float(r["evidence lower(yes)"]) <= 0.2 <= float(r["evidence upper(yes)"]) for r in rows
    ]
    assert 0 < sum(holds) < len(rows)
    assert f"stays the same over the whole range in {sum(holds)}." in out
    assert re.findall(r"% (stays|open) ", out) == ["stays" if h else "open" for h in holds[:10]]


@pytest.mark.parametrize("gamma", ["", "--gamma 3"])
@pytest.mark.parametrize(
    ("line", "name"), [("test t.csv u.csv", "u"), (f"cv t.csv {QUICK} --predictions", "CV_t")]
)
def test_ncc2s_bounds_in_the_csv_agree_with_its_sets(line, name, gamma, cli, here):
    cli(f"{line} --s 8 --classifier nbc --threshold 0.3 {gamma}")
    rows = predictions(here, name)
    straddles = [
        float(row["NCC2 lower(yes)"]) <= 0.3 <= float(row["NCC2 upper(yes)"]) for row in rows
    ]
    assert straddles == ["," in row["NCC2"] for row in rows]
    assert 0 < sum(straddles) < len(rows)


def test_a_test_gives_subgroups_a_forest_plot_and_table_one(cli, here):
    line = "test t.csv u.csv --threshold 0.2 --by site"
    found, page = cli.json(line, "--html"), read_page(here, "u")
    north = found["subgroups"]["site"]["north"]
    assert north["rows"] == 40
    auc = shown(north["indicators"]["evidence"]["auc"])
    assert re.search(rf"^north +40 .*{re.escape(auc)}", cli(line).out, re.MULTILINE)
    assert f"north: {auc}" in page.partition("Forest plot: AUC by site")[2]
    assert [cohort["rows"] for cohort in found["table_one"]] == [240, 120]
    assert "Table 1" in page


def test_very_many_classes_get_no_bounds(cli, write, here):
    write("t.csv", "k,c\n" + "".join(f"k{row % 101},c{row % 101}\n" for row in range(202)))
    cli("predict t.csv t.csv --as-is --html")
    assert not [name for name in predictions(here, "t")[0] if "lower" in name]
    assert "60 of 202 rows are listed" in read_page(here, "t")
