"""compare as a bench: conditions inside the folds, the statistics of a paper, and large grids."""

import csv
import json
import os
import re
import signal
import subprocess
import sys
import time

import baycomp
import joblib
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import pyncc2
from pyncc2._commands.compare.conditions import Alteration, Condition
from pyncc2._learning.batched.folds import Splits
from pyncc2._learning.classifiers.training import TrainingSet, training_sets_of
from pyncc2._learning.preparation import task_of
from pyncc2._options.option import Blanking
from pyncc2._options.settings import Settings
from pyncc2._parallel import thread_count
from pyncc2._validation.statistics.classifier_tests import friedman, ranks_of, signed_rank_tests


def frame(seed=0, rows=200):
    random = np.random.default_rng(seed)
    ill = np.arange(rows) % 4 == 0
    return pd.DataFrame(
        {
            "x": random.normal(1.5 * ill, 1).round(4),
            "z": random.normal(ill, 1).round(4),
            "pain": np.where(random.random(rows) < 0.4 + 0.4 * ill, "mild", "none"),
            "outcome": np.where(ill, "ill", "well"),
        }
    )


def folds_under(condition, runs=4, **options):
    """Yield each experiment's training rows, testing columns and testing rows' places."""
    table = pyncc2.read_table(frame())._table
    task = task_of(table, Settings(runs=runs, **options))[0]
    splits = Splits.holding_out(list(task.splitter.folds(runs, 10)))
    stack = Alteration(task, table.schema, condition).stack(splits, 0)
    for number, training in enumerate(training_sets_of(stack)):
        yield training.sample, training.held_out().columns, splits.scored.rows_of(number)


def indicators(found, name="ncc2", place=0):
    standings = found["data_sets"][place]["classifiers"]
    return next(standing["indicators"] for standing in standings if standing["name"] == name)


def without_timings(text):
    return re.sub(r'"seconds": [-\d.e]+', "", text)


def test_a_set_classifier_gets_no_accuracy_and_u65_ranks(cli):
    found = cli.json("compare labor-nonmar/labor.arff --runs 1 --classifier nbc")
    assert found["rank_by"] == "u65"
    assert "accuracy" not in indicators(found)
    nbc = indicators(found, "nbc")
    assert nbc["u65"]["mean"] == pytest.approx(nbc["accuracy"]["mean"])
    best = max(("nbc", "ncc2"), key=lambda name: indicators(found, name)["u65"]["mean"])
    assert found["data_sets"][0]["classifiers"][0]["name"] == best


@pytest.mark.parametrize("folder", ["", "."])
def test_each_file_has_the_declarations_of_its_own_folder(folder, cli):
    files = ["labor/labor.arff", "labor-nonmar/labor.arff"]
    found = cli.json(f"compare {folder} --runs 1 --classifier nbc", *files)
    for place, file in enumerate(files):
        alone = cli.json("cv --runs 1", file)
        assert found["data_sets"][place]["non_mar"] == alone["non_mar"]
        assert indicators(found, place=place)["u65"] == alone["indicators"]["ncc2"]["u65"]
    assert found["data_sets"][1]["non_mar"]["training"]


def test_a_training_part_is_stratified_nested_and_apart_from_the_testing_rows():
    x = frame()["x"].to_numpy()
    pairs = zip(folds_under(Condition(20)), folds_under(Condition(60)), strict=True)
    for (small, _, tested), (large, _, _) in pairs:
        assert np.bincount(small.labels).tolist() == [5, 15]
        assert np.bincount(large.labels).tolist() == [15, 45]
        assert set(small.columns[0]) <= set(large.columns[0]) <= set(np.delete(x, tested))


@pytest.mark.parametrize("kind", ["random", "low", "high", "class"])
@pytest.mark.parametrize("stage", ["blank_training", "blank_testing"])
def test_gaps_have_their_share_and_kind_and_are_independent(kind, stage):
    data, rows, gaps = frame(), [], []
    for sample, columns, tested in folds_under(Condition(**{stage: Blanking(kind, 0.2)}), runs=20):
        hit, spared, places = columns, sample.columns, tested
        if stage == "blank_training":
            hit, spared, places = spared, hit, np.delete(np.arange(200), tested)
        assert not np.isnan(spared[0]).any()
        rows.append(places)
        gaps.append(np.column_stack([np.isnan(hit[0]), np.isnan(hit[1]), hit[2] < 0]))
    data, gaps = data.iloc[np.concatenate(rows)], np.concatenate(gaps)
    assert gaps.mean(axis=0) == pytest.approx(0.2, abs=0.025)
    is_low, is_ill = data["x"] < frame()["x"].median(), data["outcome"] == "ill"
    pool = {"random": is_low | True, "low": is_low, "high": ~is_low, "class": ~is_ill}[kind]
    assert pool[gaps[:, 0]].all()
    if kind in ("low", "high"):
        assert set(data["pain"][gaps[:, 2]]) == {"mild" if kind == "low" else "none"}
    else:
        assert abs(np.corrcoef(gaps[pool, 0], gaps[pool, 1])[0, 1]) < 0.1


@pytest.mark.parametrize("options", [{}, {"caution": "auto"}, {"prevalence": (("ill", 0.1),)}])
def test_a_stack_of_altered_folds_answers_as_each_fold_alone_does(options):
    from pyncc2._learning.classifiers.answer import Query
    from pyncc2._learning.classifiers.registry import learners_of

    table = pyncc2.read_table(frame())._table
    task = task_of(table, Settings(classifiers=("evidence",), **options))[0]
    condition = Condition(40, Blanking("low", 0.3), Blanking("high", 0.3))
    splits = Splits.holding_out(list(task.splitter.folds(1, 4)))
    stack = Alteration(task, table.schema, condition).stack(splits, 0)
    for learner in learners_of(task.settings):
        together = learner.held_out(stack)
        for number, training in enumerate(training_sets_of(stack)):
            alone = TrainingSet.whole(task.with_rows(training.sample, None))
            columns = training.held_out().columns
            query = Query(columns, len(columns[0]), task.assumptions)
            slow = learner.answer(learner.fit(alone), query)
            fast = together.take(stack.splits.scored.span(number))
            np.testing.assert_array_equal(fast.sets, slow.sets)
            if slow.log_scores is not None:
                np.testing.assert_allclose(fast.log_scores, slow.log_scores, atol=1e-9)


@pytest.mark.parametrize("kind", ["low", "high", "class"])
@pytest.mark.parametrize("gamma", [1, 5])
def test_blank_gamma_sets_the_odds_ratio_of_the_gaps(kind, gamma):
    data, rows, gaps = frame(), [], []
    condition = Condition(blank_testing=Blanking(kind, 0.3), blank_gamma=gamma)
    for _, columns, tested in folds_under(condition, runs=40):
        rows.append(tested)
        gaps.append(np.isnan(columns[0]))
    data, gaps = data.iloc[np.concatenate(rows)], np.concatenate(gaps)
    is_low, is_well = data["x"] < frame()["x"].median(), data["outcome"] != "ill"
    is_hit = {"low": is_low, "high": ~is_low, "class": is_well}[kind]
    hit, other = (share / (1 - share) for share in (gaps[is_hit].mean(), gaps[~is_hit].mean()))
    assert gaps.mean() == pytest.approx(0.3, abs=0.02)
    assert hit / other == pytest.approx(gamma, rel=0.15)


def test_blank_gamma_is_reported_and_needs_gaps_to_limit(cli):
    line = "compare train.arff --runs 1 --blank-gamma 4"
    assert "low, high and class" in cli.refusal(f"{line} --blank-testing random=0.2", status=2)
    assert "at least 1" in cli.refusal(f"{line} --blank-gamma 0.5", status=2)
    line += " --blank-training high=0.2"
    assert "high=0.2 in training, within gamma 4" in cli(line).out
    assert cli.json(line)["data_sets"][0]["blank_gamma"] == 4


def test_no_gaps_at_the_full_size_are_plain_cross_validation():
    plain = pyncc2.cross_validate(frame(), runs=2).indicators
    (found,) = pyncc2.compare(frame(), runs=2, blank_training="random=0").indicators
    assert found["ncc2"]["u65"] == plain["ncc2"]["u65"]
    assert found["nbc"]["auc"] == plain["nbc"]["auc"]


def test_repeats_make_a_grid_in_the_json_the_csv_and_the_page(cli, here):
    found = cli.json(
        "compare train.arff labor/labor.arff --runs 5 --folds 3 --train-size all --train-size 10 "
        "--jobs 1 "
        "--blank-training low=0.2 --blank-testing high=0.2 --blank-testing random=.1 --html"
    )
    keys = ("train_size", "blank_training", "blank_testing")
    cells = [(size, "low=0.2", gaps) for gaps in ("high=0.2", "random=0.1") for size in (10, None)]
    assert [tuple(map(item.get, keys)) for item in found["data_sets"]] == cells * 2
    assert [tuple(map(item.get, keys)) for item in found["tests"]] == cells
    with (here / "Results_COMPARE_train.csv").open() as file:
        lines = [line for line in csv.DictReader(file) if line["classifier"] == "ncc2"]
    assert len(lines) == 8
    for place, line in enumerate(lines):
        for key, estimate in indicators(found, place=place).items():
            assert float(line[key] or "nan") == pytest.approx(
                np.nan if estimate["mean"] is None else estimate["mean"], rel=1e-5, nan_ok=True
            )
        assert float(line["u65_low"]) <= float(line["u65"]) <= float(line["u65_high"])
        assert float(line["determinacy_low"]) < float(line["determinacy_high"])
    page = (here / "Results_COMPARE_train.html").read_text("utf-8")
    assert page.count("determinacy against training rows") == 2
    assert page.count('alt="Mean ranks') == 4


@pytest.mark.parametrize(
    ("option", "status", "says"),
    [
        ("--train-size 52", 1, "the 51 rows of its smallest training set"),
        ("--train-size 1", 2, "a whole number from 2"),
        ("--train-size 0.5", 2, "a whole number from 2"),
        ("--blank-training low=0.6", 2, "at most low=0.5"),
        ("--blank-testing random=1", 2, "a share below 1"),
        ("--blank-testing often=0.1", 2, "random, low, high or class"),
        ("--blank-testing class=0.4 --positive bad", 1, "the rows of 'bad' are 35.1% of all"),
    ],
)
def test_a_condition_that_cannot_be_met_is_refused(option, status, says, cli, here):
    assert says in cli.refusal(f"compare labor/labor.arff {option}", status=status)
    assert not list(here.glob("labor/Results*"))


@pytest.mark.parametrize("seed", range(3))
def test_friedmans_test_is_scipys(seed):
    merits = np.random.default_rng(seed).integers(0, 5, (12, 4)) + np.arange(4) // 2 * 1.0
    assert (ranks_of(merits) == stats.rankdata(-merits, axis=1)).all()
    found = friedman(ranks_of(merits))
    assert found[:2] == pytest.approx(tuple(stats.friedmanchisquare(*merits.T)))
    # Demšar's table has 2.569 for four classifiers.
    assert found.critical_difference == pytest.approx(2.569 * (4 * 5 / (6 * 12)) ** 0.5, rel=1e-3)


@pytest.mark.parametrize(("shift", "rope"), [(0, 0.01), (0.012, 0.01), (-0.03, 0.02), (0.005, 0)])
def test_the_signed_rank_test_is_baycomps(shift, rope):
    leads = np.random.default_rng(1).normal(shift, 0.025, 15)
    theirs = baycomp.SignedRankTest.probs(np.zeros(15), leads, rope, nsamples=8000, random_state=1)
    ours = signed_rank_tests(leads[None], rope, 1)[0]
    assert (ours if rope else ours[::2]) == pytest.approx(theirs, abs=0.02)


def test_the_tests_across_data_sets_use_each_sets_figures():
    tables = [frame(seed, 60) for seed in range(4)]
    found = pyncc2.compare(tables, runs=1, folds=3, classifiers=["gaussian"])
    (tests,) = json.loads(found.to_json())["tests"]
    u65 = {name: np.array([t[name]["u65"].mean for t in found.indicators]) for name in found.ranks}
    assert tests["friedman"]["p"] == pytest.approx(stats.friedmanchisquare(*u65.values()).pvalue)
    assert len(tests["signed_rank"]) == 3
    for pair in tests["signed_rank"]:
        expected = signed_rank_tests((u65[pair["first"]] - u65[pair["second"]])[None], 0.01, 1)[0]
        assert (pair["worse"], pair["equal"], pair["better"]) == pytest.approx(expected)


def grid_json(**options):
    tables, sizes = [frame(1, 80), frame(2, 80)], [10, 30]
    gaps = {"low": [0.1, 0.3]}
    found = pyncc2.compare(tables, runs=1, train_size=sizes, blank_testing=gaps, **options)
    return without_timings(found.to_json())


def test_a_grid_is_the_same_on_one_core_on_two_and_on_dask():
    distributed = pytest.importorskip("distributed")
    on_one_core = grid_json(jobs=1)
    assert grid_json(jobs=2) == on_one_core
    cluster = {"n_workers": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.Client(**cluster) as client, joblib.parallel_config(backend="dask"):
        assert grid_json() == on_one_core
        assert all(client.run(lambda: "pyncc2._commands.compare.trials" in sys.modules).values())


def test_an_error_in_the_library_keeps_the_finished_tables():
    with pytest.raises(pyncc2.DataError, match="train_size=50 is more") as stop:
        pyncc2.compare([frame(), frame(rows=40)], runs=1, train_size=50)
    assert len(stop.value.comparison.indicators) == 1


@pytest.mark.skipif(sys.platform == "win32", reason="it sends a Unix signal")
@pytest.mark.parametrize("name", ["SIGINT", "SIGKILL"])
def test_a_stopped_run_keeps_the_finished_data_sets(name, here):
    frame(rows=30).to_csv("quick.csv", index=False)
    frame(rows=100_000).to_csv("slow.csv", index=False)
    line = "compare quick.csv slow.csv --runs 200 --folds 2 --classifier nbc"
    sheet = here / "Results_COMPARE_quick.csv"
    with subprocess.Popen([sys.executable, "-m", "pyncc2", *line.split()], stderr=-1) as process:
        report = sheet.with_suffix(".txt")
        while not (sheet.exists() and report.exists()) and process.poll() is None:
            time.sleep(0.02)
        process.send_signal(getattr(signal, name))
        assert b"Traceback" not in process.stderr.read()
    assert process.returncode in (130, -9)
    assert [line.split(",")[0] for line in sheet.read_text().splitlines()[1:]] == ["quick.csv"] * 2
    assert "Not compared: 1 file, which the run had not finished." in report.read_text()


SLOW_OR_DYING = """
import os, time
from sklearn.dummy import DummyClassifier

class Slow(DummyClassifier):
    def fit(self, X, y):
        time.sleep(60 if len(X) > 25 else 0)
        return super().fit(X, y)

class Dying(DummyClassifier):
    def fit(self, X, y):
        os._exit(1)
"""
needs_two_cores = pytest.mark.skipif(thread_count(2) < 2, reason="it needs two workers")


@needs_two_cores
@pytest.mark.skipif(os.name != "posix", reason="it sends a signal")
def test_a_slow_data_set_holds_back_no_later_one(here, write):
    write("mine.py", SLOW_OR_DYING)
    names = [f"t{k}.csv" for k in range(8)]
    for k, name in enumerate(names):
        frame(rows=30 if k else 60).to_csv(name, index=False)
    line = ["compare", *names, "--runs=1", "--folds=2", "--jobs=2", "--classifier=py:mine.Slow"]
    sheet = here / "Results_COMPARE_t0.csv"
    with subprocess.Popen([sys.executable, "-m", "pyncc2", *line], stderr=-1) as process:
        while not sheet.exists() and process.poll() is None:
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)
        process.stderr.read()
    found = set(pd.read_csv(sheet).data)
    assert "t1.csv" in found
    assert "t0.csv" not in found


@needs_two_cores
def test_a_worker_that_dies_gets_one_message(write):
    write("mine.py", SLOW_OR_DYING)
    sizes = [f"--train-size={size}" for size in range(10, 18)]
    line = ["compare", "train.arff", "--runs=1", "--jobs=2", "--classifier=py:mine.Dying", *sizes]
    run = subprocess.run([sys.executable, "-m", "pyncc2", *line], capture_output=True, text=True)
    assert run.returncode == 1
    assert "a worker process died" in run.stderr
    assert "Traceback" not in run.stderr


def test_a_failure_of_the_users_classifier_costs_no_other_result(cli):
    broken = "py:sklearn.naive_bayes.CategoricalNB"  # which refuses standardized numbers
    line = f"compare train.arff --runs 1 --json --classifier {broken} --classifier ncc2:s=2"
    outcome = cli(line, status=1)
    (found,) = json.loads(outcome.out)["data_sets"]
    assert {standing["name"] for standing in found["classifiers"]} == {"nbc", "ncc2", "ncc2:s=2"}
    assert list(found["failures"]) == [broken]
    assert broken in outcome.err


STOPS_WHILE_SAVING = """
import os, signal, sys
from pyncc2._cli.main import run
from pyncc2._cli.outputs import Outputs

def write_after_ctrl_c(self, contents, write=Outputs.write):
    if any(path.suffix == suffix for path in contents):
        os.killpg(0, signal.SIGINT)
    write(self, contents)

suffix, Outputs.write = sys.argv.pop(), write_after_ctrl_c
signal.signal(signal.SIGINT, signal.SIG_DFL)
run()
"""


@needs_two_cores
@pytest.mark.skipif(os.name != "posix", reason="it sends a signal")
@pytest.mark.parametrize("suffix", [".csv", ".html"], ids=["first save", "last save"])
def test_ctrl_c_while_saving_ends_the_workers_quietly(suffix, here):
    for k in range(8):
        frame(k, rows=40).to_csv(f"t{k}.csv", index=False)
    line = ["compare", "t?.csv", "--runs=1", "--jobs=2", "--classifier=nbc", "--html", suffix]
    run = subprocess.run(  # a worker that lived on would hold the pipe open
        [sys.executable, "-c", STOPS_WHILE_SAVING, *line],
        capture_output=True,
        text=True,
        start_new_session=True,
        timeout=120,
    )
    finished = pd.read_csv("Results_COMPARE_t0.csv").data.nunique()
    assert run.returncode == 130
    assert re.fullmatch(f"note: .* has the {finished} finished files?.\\n", run.stderr)
    assert (finished == 8) == (suffix == ".html")


def test_a_pattern_is_expanded_unless_it_names_a_file(cli, here):
    def files(line):
        found = cli.json(f"compare {line} --runs 1 --folds 2 --classifier nbc")["data_sets"]
        return [os.path.normpath(each["data"]["file"]) for each in found]

    assert files("t*.arff") == ["test.arff", "train.arff"]
    assert files("labor *.arff") == [os.path.normpath("labor/labor.arff")]
    frame().to_csv("t[1].csv", index=False)
    frame().to_csv("t1.csv", index=False)
    assert files("t[1].csv") == ["t[1].csv"]
    assert "x*.arff: no such file" in cli.refusal("compare x*.arff")


@pytest.mark.parametrize("rank_by", ["u65", "log_loss"])
def test_each_folds_figure_is_given(rank_by):
    table, design = frame(), {"runs": 2, "folds": 4, "classifiers": ["gaussian"]}
    (found,) = json.loads(pyncc2.compare(table, rank_by=rank_by, **design).to_json())["data_sets"]
    folds = {standing["name"]: standing["folds"] for standing in found["classifiers"]}
    result = pyncc2.cross_validate(table, predictions=True, **design)
    row, run, fold = np.array(result.held_out).T
    truth, answers = table.outcome.to_numpy()[row - 1], result.predictions["nbc"]
    values = np.array(answers.labels) == truth
    if rank_by == "log_loss":
        values = -np.log(answers.scores[np.arange(len(row)), (truth == "well").astype(int)])
    assert folds["nbc"] == pytest.approx(pd.Series(values).groupby([run, fold]).mean().tolist())
    assert (folds["ncc2"] is None) == (rank_by == "log_loss")


def test_a_classifier_that_repeats_another_is_ranked_and_tested_once():
    def study(*more, **options):
        names = ["gaussian", "kernel", *more]
        tables = [frame(seed, rows=60) for seed in range(5)]
        return json.loads(pyncc2.compare(tables, runs=1, classifiers=names, **options).to_json())

    plain, doubled = study(), study("gaussian+nn", "ncc2:s=1")
    assert doubled["tests"] == plain["tests"]
    ranks = {each["name"]: each["mean_rank"] for each in plain["overall"]}
    ranks |= {"gaussian+nn": ranks["gaussian"], "ncc2:s=1": ranks["ncc2"]}
    assert {each["name"]: each["mean_rank"] for each in doubled["overall"]} == ranks
    repeats = {each["name"]: each["repeats"] for each in doubled["overall"] if each["repeats"]}
    assert repeats == {"gaussian+nn": "gaussian", "ncc2:s=1": "ncc2"}
    assert "gaussian+nn" in study("gaussian+nn", rank_by="accuracy")["tests"][0]["mean_ranks"]


def test_means_of_single_accuracy_are_over_the_data_sets_that_all_have():
    tables = [frame(0, rows=20), frame(1, rows=400), frame(2, rows=400)]
    comparison = pyncc2.compare(tables, runs=1, classifiers=["ncc2:s=30"])
    single = {
        name: [each[name]["single_accuracy"].mean for each in comparison.indicators]
        for name in ("ncc2", "ncc2:s=30")
    }
    assert [share is None for share in single["ncc2:s=30"]] == [True, False, False]
    assert None not in single["ncc2"]
    overall = {each["name"]: each for each in json.loads(comparison.to_json())["overall"]}
    for name, shares in single.items():
        assert overall[name]["single_accuracy"] == pytest.approx(np.mean(shares[1:]))
        assert overall[name]["averaged_over"]["single_accuracy"] == 2
    assert "Data sets behind these means: single acc. 2," in comparison.to_html()
