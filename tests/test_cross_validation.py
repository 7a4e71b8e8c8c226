import statistics

import numpy as np
import pytest
import tables

import pyncc2
from pyncc2._learning.batched.folds import FoldSplitter
from pyncc2._learning.new_rows import learn
from pyncc2._options.settings import Settings
from pyncc2._validation.holdout import classify


def subset(table, rows):
    features = tuple(column._replace(values=column.values[rows]) for column in table.features)
    target = table.target._replace(values=table.target.values[rows])
    return table._replace(features=features, target=target, lines=table.lines[rows])


def by_hand(truth, nbc, sets):
    """One experiment's indicators, as lists to be averaged."""
    rows = list(zip(truth, nbc, sets, strict=True))
    single = [row for row in rows if len(row[2]) == 1]
    several = [row for row in rows if len(row[2]) > 1]
    z = [(true in kept) / len(kept) for true, _, kept in rows]
    return {
        "accuracy": [true == best for true, best, _ in rows],
        "determinacy": [len(kept) == 1 for *_, kept in rows],
        "single_accuracy": [true in kept for true, _, kept in single],
        "set_accuracy": [true in kept for true, _, kept in several],
        "set_size": [len(kept) for *_, kept in several],
        "u65": [1.6 * v - 0.6 * v * v for v in z],
        "u80": [2.2 * v - 1.2 * v * v for v in z],
        "coverage": [v > 0 for v in z],
        "nbc_when_precise": [true == best for true, best, _ in single],
        "nbc_when_imprecise": [true == best for true, best, _ in several],
    }


@pytest.fixture
def blobs(write):
    rng = np.random.default_rng(0)
    y = rng.choice(4, 90, p=[0.4, 0.35, 0.23, 0.02])
    x = rng.normal(y[:, None] * [1.5, 1, 0, 0.5]).round(1)
    x[rng.random(x.shape) < 0.15] = np.nan
    return pyncc2.read_table(write("blobs.csv", tables.numbers_csv(x, y)))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"epsilon": 0.3, "s": 3},
        {"caution": "auto"},
        {"select_features": True, "caution": "auto"},
    ],
)
def test_cv_equals_one_test_for_each_fold_on_its_own_files(options, blobs):
    """So nothing that is learnt or tuned can have seen the testing rows."""
    result = pyncc2.cross_validate(blobs, runs=2, folds=5, non_mar_testing=["x1"], **options)
    table, found, matrix = blobs._table, [], np.zeros((4, 4))
    settings = Settings(declarations=result._result.run.settings.declarations, **options)
    for fold in list(FoldSplitter(table.labels, 1).folds(2, 5)):
        training = subset(table, np.setdiff1d(np.arange(len(blobs)), fold))
        outcome = classify("predict", learn(training, settings), [subset(table, fold)], [])
        (answers,) = (answered.answers for answered in outcome.tables)
        nbc = answers["nbc"].label.tolist()
        sets = [np.flatnonzero(row).tolist() for row in answers["ncc2"].sets]
        found.append(by_hand(table.labels[fold].tolist(), nbc, sets))
        np.add.at(matrix, (table.labels[fold], nbc), 1 / 2)

    for name, estimate in (result.indicators["nbc"] | result.indicators["ncc2"]).items():
        means = [statistics.fmean(fold[name]) for fold in found if fold[name]]
        assert estimate.mean == (pytest.approx(statistics.fmean(means)) if means else None)
        assert estimate.sd == (pytest.approx(statistics.stdev(means)) if len(means) > 1 else None)
        assert estimate.rows == sum(len(fold[name]) for fold in found)
    assert (result.confusion["nbc"] == matrix).all()


def test_folds_are_stratified_partitions_and_differ_by_run():
    labels = np.repeat([0, 1, 2], [23, 11, 2])
    folds = list(FoldSplitter(labels, 3).folds(2, 5))
    for run in (folds[:5], folds[5:]):
        assert sorted(np.concatenate(run)) == list(range(36))
        counts = np.array([np.bincount(labels[fold], minlength=3) for fold in run])
        assert np.ptp(counts, axis=0).max() == np.ptp(counts.sum(axis=1)) == 1
    assert folds[0].tolist() != folds[5].tolist()


def test_published_figures_stay_the_same(cli):
    """The seed's folds are part of the promise: these figures may never change."""
    indicators = cli.json("cv labor labor.arff")["indicators"]
    assert indicators["nbc"]["accuracy"]["mean"] == pytest.approx(0.879)
    assert indicators["ncc2"]["determinacy"]["mean"] == pytest.approx(0.881)
    assert cli.json("cv labor labor.arff --seed 2")["indicators"] != indicators


def test_jobs_change_nothing(cli, write):
    rng = np.random.default_rng(0)
    y = rng.integers(0, 2, 3000)  # enough rows for threads to be used
    x = rng.normal(y[:, None] * np.linspace(0, 1, 12)).round(1)
    x[rng.random(x.shape) < 0.1] = np.nan
    write("t.csv", tables.numbers_csv(x, y))
    line = "cv t.csv --runs 2 --folds 5 --classifier gaussian --caution auto --gamma 2 --jobs"
    assert cli.json(line, 1) == cli.json(line, 3)


ODD_TABLES = {
    "one class": "@attribute x real\n@attribute c {a}\n@data\n1,a\n2,a\n3,a\n4,a",
    "no feature": "@attribute c {a,b}\n@data\na\na\na\na\na\na\nb",
    "no value": "@attribute x real\n@attribute k {}\n@attribute c {a,b}\n@data\n?,?,a\n?,?,b",
    "empty class": "@attribute k {u,v}\n@attribute c {a,b,z}\n@data\nu,a\nv,b\n?,a\nu,?",
}


@pytest.mark.parametrize("name", ODD_TABLES)
@pytest.mark.parametrize(
    "line",
    [
        "cv t.arff --folds 2 --runs 2 --classifier npc+nn",
        "cv t.arff --folds 2 --runs 2 --caution auto --select-features",
        "test t.arff t.arff --epsilon 0.5 --jncc2-files",
        "predict t.arff t.arff --jncc2-files --classifier kernel",
        "explain t.arff t.arff",
        "mar-sensitivity t.arff --folds 2",
        "compare t.arff --folds 2 --runs 1",
    ],
)
def test_odd_tables_get_an_answer(name, line, cli, write):
    write("t.arff", ODD_TABLES[name])
    write("NonMar.txt", "nonmar")
    assert "t.arff" in cli(line).out


def test_with_no_feature_the_class_sizes_decide(cli, write):
    write("t.arff", ODD_TABLES["no feature"])
    first = cli.json("test t.arff t.arff")["predictions"][0]
    assert first == {"nbc": "a", "posterior": pytest.approx([7 / 9, 2 / 9]), "ncc2": ["a"]}


def test_an_undefined_indicator_is_not_zero(cli, write, here):
    write("t.arff", ODD_TABLES["one class"])
    found = cli.json("cv t.arff --folds 2")["indicators"]["ncc2"]["set_accuracy"]
    assert (found["mean"], found["sd"]) == (None, None)
    assert "SET ACCURACY: n.a." in (here / "Results_CV_t.txt").read_text()


def test_fewer_rows_than_folds(cli, write):
    write("t.arff", ODD_TABLES["empty class"])
    assert "3 rows with a class can't fill 10 folds. Pass --folds 3" in cli.refusal("cv t.arff")


def test_selection_on_pure_noise_stays_at_chance(write):
    accuracies = []
    for seed in range(6):
        x = np.random.default_rng(seed).integers(0, 2, (80, 60))
        path = write("noise.csv", tables.numbers_csv(x, np.arange(80) % 2))
        table = pyncc2.read_table(path, nominal=[f"x{j}" for j in range(60)])
        result = pyncc2.cross_validate(table, runs=1, select_features=True)
        accuracies.append(result.indicators["nbc"]["accuracy"].mean)
    assert np.mean(accuracies) == pytest.approx(0.5, abs=0.07)


def test_selection_drops_the_copies_that_mislead(cli, write, here):
    rng = np.random.default_rng(1)
    y = rng.integers(0, 2, 300)
    strong, weak = (y ^ (rng.random(300) < noise) for noise in (0.05, 0.3))
    write("t.csv", tables.numbers_csv(np.column_stack([strong, *[weak] * 6]), y))
    plain, selected = (cli.json(f"cv t.csv --runs 1 {flag}") for flag in ("", "--select-features"))
    assert plain["indicators"]["nbc"]["accuracy"]["mean"] < 0.8
    assert selected["indicators"]["nbc"]["accuracy"]["mean"] > 0.92
    assert selected["selected"]["x0"] == 10
    assert "Feature x0 selected in 10/10" in (here / "Results_CV_t.txt").read_text()


def test_vague_runs_name_their_cause_and_the_remedy_works(cli, write, here):
    rows = "".join(f"p{i},{'uv'[i % 2]},{'ab'[i % 2]}\n" for i in range(20))
    write("t.csv", "name,k,c\n" + rows)
    assert "the identifier 'name' rules no class out. Pass --ignore" in cli("cv t.csv --as-is").err
    assert "imprecise" not in cli("cv t.csv --as-is --ignore name").err

    labor = (here / "labor/labor.arff").read_text()
    write("t.arff", labor.replace("{bad,good}", "{bad,good,unused}"))
    assert "no training row ('unused'). --caution auto" in cli("cv t.arff").err
    plain, tuned = (cli.json(f"cv t.arff --runs 2 {flag}") for flag in ("", "--caution auto"))
    assert tuned["indicators"]["ncc2"]["u65"]["mean"] > plain["indicators"]["ncc2"]["u65"]["mean"]
    assert sum(choice["experiments"] for choice in tuned["caution"]) == 20
    assert "no longer mean" in (here / "Results_CV_t.txt").read_text()
