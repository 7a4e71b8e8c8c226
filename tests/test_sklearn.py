import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import tables
from sklearn import config_context
from sklearn.ensemble import VotingClassifier
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    StratifiedKFold,
    cross_val_predict,
    cross_validate,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import check_estimator

import pyncc2
from pyncc2 import sklearn as estimators
from pyncc2.sklearn import (
    EvidenceClassifier,
    MDLDiscretizer,
    NaiveBayes,
    NaiveCredalClassifier,
    NumericalClassifier,
)

SCORERS = ("u65", "u80", "determinacy", "single_accuracy", "set_accuracy")


def frame(path):
    columns = {
        name: pd.Categorical(cells, labels) if labels else np.array(cells, float)
        for name, (labels, cells) in tables.cells(tables.read(path)).items()
    }
    x = pd.DataFrame(columns)
    return x, x.pop("class")


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    "kind", [MDLDiscretizer, NaiveBayes, NaiveCredalClassifier, NumericalClassifier]
)
def test_the_estimator_contract(kind):
    assert sum(check["status"] == "passed" for check in check_estimator(kind())) > 40


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ("", {}),
        ("--s 2 --epsilon 0.2", {"s": 2, "epsilon": 0.2}),
        ("--caution auto --select-features", {"caution": "auto", "select_features": True}),
        (
            "--nonmar labor-nonmar/NonMar.txt",
            {
                "non_mar_training": ["wage-increase-first-year", "contribution-to-health-plan"],
                "non_mar_testing": ["pension", "contribution-to-health-plan"],
            },
        ),
    ],
)
def test_all_three_doors_agree_on_every_row(flags, options, cli):
    rows = cli.json(
        f"test train.arff labor/labor.arff --classifier fnpc+nn --overlap keep {flags}"
    )["predictions"]
    nbc, posterior = ([row[key] for row in rows] for key in ("nbc", "posterior"))
    sets = [[label in row["ncc2"] for label in ("bad", "good")] for row in rows]

    library = pyncc2.test(
        pyncc2.read_table("train.arff"), "labor/labor.arff", overlap="keep", **options
    ).predictions
    assert list(library["nbc"].labels) == nbc
    assert library["nbc"].scores.tolist() == posterior
    assert library["ncc2"].sets.tolist() == sets

    train, (x, _) = frame("train.arff"), frame("labor/labor.arff")
    credal = NaiveCredalClassifier(**options).fit(*train)
    assert credal.predict_set(x).tolist() == sets
    assert credal.predict_proba(x).tolist() == posterior
    assert credal.predict(x).tolist() == list(library["ncc2"].labels)
    bayes = NaiveBayes(select_features="select_features" in options).fit(*train)
    assert bayes.predict(x).tolist() == nbc
    hybrid = NumericalClassifier("fnpc", hybrid=True).fit(*train)
    assert hybrid.predict(x).tolist() == [row["fnpc+nn"]["class"] for row in rows]

    credal.model_.save("m.json")
    saved = cli.json("test m.json labor/labor.arff")["predictions"]
    assert [row["ncc2"] for row in saved] == [row["ncc2"] for row in rows]


@pytest.mark.parametrize(
    "column",
    [
        pd.array(["u", "u", "u", "v", "v", "v", pd.NA], "string"),
        pd.array([True, True, True, False, False, False, pd.NA], "boolean"),
        pd.array([1, 1, 1, 5, 5, 5, pd.NA], "Int64"),
        pd.array([1, 1, 1, 5, 5, 5, pd.NA], "Float32"),
        pd.Categorical([1, 1, 1, 5, 5, 5, None]),
        np.array(["u", "u", "u", "v", "v", "v", None], object),
        np.array([1, 1.0, 1, 5, 5, 5, np.nan], object),
    ],
)
def test_columns_as_they_come(column):
    x = pd.DataFrame({"k": column})
    model = NaiveBayes().fit(x, ["b"] * 3 + ["a"] * 4)
    first = 4 * 4 / 5, 5 * 1 / 5
    assert model.predict_proba(x)[[0, 6], 1] == pytest.approx([first[0] / sum(first), 4 / 9])


def test_categories_count_as_declared_and_new_ones_are_gaps():
    x = pd.DataFrame({"k": pd.Categorical(["u", "v"], ["v", "u", "unused"])})
    model = NaiveBayes().fit(x, pd.Categorical(["b", "a"], ["z", "b", "a"]))
    assert model.classes_.tolist() == ["a", "b", "z"]
    found = model.predict_proba(pd.DataFrame({"k": ["u", "never seen"]}))
    assert found == pytest.approx(np.array([[3 / 11, 6 / 11, 2 / 11], [2 / 5, 2 / 5, 1 / 5]]))
    assert model.predict(x).tolist() == ["b", "a"]


def test_features_are_named_by_name_or_number():
    x, y = pd.DataFrame({"a": [1, 2, 3] * 4, "b": [0.5, 1.5] * 6}), [0, 1] * 6
    for given in (["a"], [0], "a", [True, False]):
        found = MDLDiscretizer(categorical_features=given).fit(x, y)
        assert found.categories_ == [("1", "2", "3"), None]
    assert found.transform(x.iloc[:2]).tolist() == [[0, 0], [1, 1]]
    with pytest.raises(ValueError, match="non_mar_testing: 'c' is no column"):
        NaiveCredalClassifier(non_mar_testing=["c"]).fit(x, y)


@pytest.mark.parametrize(
    "y",
    [["a", None], ["a", np.nan], [1, np.nan], pd.array(["a", pd.NA]), pd.Categorical(["a", None])],
)
def test_a_missing_class_raises(y):
    with pytest.raises(ValueError, match="needs a class"):
        NaiveBayes().fit([[1], [2]], y)


def test_predict_stays_inside_the_set():
    x = [["u"] * 12] * 16 + [["v"] * 12] * 4
    y = ["few"] * 2 + ["many"] * 18
    credal = NaiveCredalClassifier(s=0.01).fit(x, y)
    assert NaiveBayes().fit(x, y).predict(x[:1]).tolist() == ["many"]
    assert credal.predict_set(x[:1]).tolist() == [[True, False]]
    assert credal.predict(x[:1]).tolist() == ["few"]


@pytest.mark.filterwarnings("error")
def test_partial_fit_on_nominal_data_equals_one_fit():
    rng = np.random.default_rng(0)
    x = rng.choice(np.array(["u", "v", "w", None], object), (40, 3))
    x[0] = None, "u", "v"
    y = np.array([10, *rng.choice([2, 10, 7], 39)])
    whole = NaiveCredalClassifier(non_mar_training=[0]).fit(x, y)
    grown = NaiveCredalClassifier(non_mar_training=[0])
    for part in (slice(1), slice(1, 3), slice(3, 40)):
        grown.partial_fit(x[part], y[part])
    assert grown.classes_.tolist() == [2, 7, 10]
    assert (grown.predict_proba(x) == whole.predict_proba(x)).all()
    assert (grown.predict_set(x) == whole.predict_set(x)).all()


def test_each_update_warns_of_the_features_left_uncut(here):
    model = NaiveBayes().fit(*frame("train.arff"))
    for _ in range(2):
        with pytest.warns(UserWarning, match="'duration'.*Refit"):
            model.partial_fit(*frame("test.arff"))


def test_scorers_equal_the_indicators_at_the_end_of_a_pipeline(here):
    model = make_pipeline(FunctionTransformer(), NaiveCredalClassifier()).fit(*frame("train.arff"))
    expected = pyncc2.test(pyncc2.read_table("train.arff"), "test.arff").indicators["ncc2"]
    for name in SCORERS:
        scorer = getattr(estimators, f"{name}_scorer")
        assert scorer(model, *frame("test.arff")) == pytest.approx(expected[name].mean)


def test_searches_and_parallel_jobs(here):
    x, y = frame("labor/labor.arff")
    model = make_pipeline(FunctionTransformer(), NaiveCredalClassifier())
    grid, folds = {"naivecredalclassifier__s": [500, 1]}, StratifiedKFold(3)
    search = GridSearchCV(model, grid, scoring=estimators.determinacy_scorer, cv=folds, n_jobs=2)
    assert search.fit(x, y).best_params_ == {"naivecredalclassifier__s": 1}
    serial, parallel = (
        cross_validate(search, x, y, cv=folds, scoring=estimators.u65_scorer, n_jobs=jobs)
        for jobs in (1, 2)
    )
    assert serial["test_score"].tolist() == parallel["test_score"].tolist()


@pytest.fixture
def coded():
    random = np.random.default_rng(0)
    y = random.integers(1, 3, 120)
    return random.normal(y[:, None], 1, (120, 2)), y


@pytest.mark.parametrize("kind", [NaiveBayes, EvidenceClassifier, NumericalClassifier])
def test_tools_that_recode_y_get_the_right_class_or_an_error(kind, coded):
    x, y = coded
    named, listed = kind(prevalence={1: 0.1}), kind(prevalence=[0.1, 0.9])
    expected = np.empty((120, 2))
    for train, test in StratifiedKFold(2).split(x, y):
        expected[test] = named.fit(x[train], y[train]).predict_proba(x[test])
    assert cross_val_predict(listed, x, y, cv=2, method="predict_proba") == pytest.approx(expected)
    assert (cross_val_predict(named, x, y, cv=2) == 1 + expected.argmax(axis=1)).all()
    voted = VotingClassifier([("ours", listed)], voting="soft").fit(x, y).predict_proba(x)
    assert voted == pytest.approx(named.fit(x, y).predict_proba(x))
    for unclear in (named, kind(cost={1: 3}), kind(positive=1, threshold=0.2), kind(threshold=0.2)):
        with pytest.raises(ValueError, match="as a list"):
            VotingClassifier([("ours", unclear)]).fit(x, y)
    with pytest.raises(ValueError, match="as a list"):
        cross_val_predict(named, x, y, cv=2, method="predict_proba")
    costly, plain = (
        cross_val_predict(model, x, y, cv=2, method="predict_proba")
        for model in (kind(cost={1: 3}), kind())
    )
    assert (costly == plain).all()


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        (NaiveBayes, "nbc"),
        (NaiveCredalClassifier, "nbc"),
        (EvidenceClassifier, "evidence"),
        (NumericalClassifier, "gaussian"),
    ],
)
def test_ranges_are_the_command_lines_and_grow_with_gamma(kind, name, cli):
    train, (x, _) = frame("train.arff"), frame("test.arff")
    rows = cli.json(f"predict train.arff noclass.arff --classifier {name} --gamma 2")["predictions"]
    mar, lower, wider = (
        kind(gamma=gamma).fit(*train).predict_range(x)[0] for gamma in (None, 2, 5)
    )
    assert lower == pytest.approx(np.array([row["ranges"][name]["lower"] for row in rows]))
    assert (mar == kind().fit(*train).predict_proba(x)).all()
    for less, more in ((wider, lower), (lower, mar)):
        assert (less <= more + 1e-15).all()
        assert (less < more).mean() > 0.9
    with pytest.raises(ValueError, match="gamma must be"):
        kind(gamma=0.5).fit(*train)


def test_a_classifier_without_probabilities_has_no_ranges(coded):
    assert not hasattr(NumericalClassifier("npc"), "predict_range")
    with pytest.raises(ValueError, match="gamma needs probabilities"):
        NumericalClassifier("npc", gamma=2).fit(*coded)


def test_a_tables_frame_keeps_its_types_and_gaps_and_is_a_copy(here):
    table, (x, y) = pyncc2.read_table("train.arff"), frame("train.arff")
    for _ in range(2):
        found = table.to_frame()
        pd.testing.assert_frame_equal(found, x.assign(**{"class": y}))
        found.iloc[0, 0] = 99


def test_oversampled_rows_are_left_out_together():
    x, new = np.random.default_rng(0).normal(size=(2, 180, 6))
    rows = np.repeat(range(180), [5] * 30 + [1] * 150)
    found, grouped, hidden = (
        EvidenceClassifier().fit(noise, rows < 30, groups).predict_proba(new)[:, 1]
        for noise, groups in [(x[rows], None), (x[rows], rows), (x[rows] + np.c_[:300] / 1e9, None)]
    )
    assert (found == grouped).all()
    assert found.mean() > 0.4 > 0.25 > hidden.mean()  # half of the training rows are positive


def test_recoding_is_noticed_in_another_process(coded):
    with pytest.raises(ValueError, match="as a list"):
        cross_val_predict(NaiveBayes(prevalence={1: 0.1}), *coded, method="predict_proba", n_jobs=2)


@pytest.mark.parametrize("routing", [False, True])
def test_groups_reach_fit_with_and_without_metadata_routing(routing, coded):
    groups, folds = np.arange(120) // 6, GroupKFold(2)
    given = {"params": {"groups": groups}} | ({} if routing else {"groups": groups})
    with config_context(enable_metadata_routing=routing):
        found = cross_validate(
            EvidenceClassifier(), *coded, cv=folds, return_estimator=True, **given
        )
    train, _ = next(folds.split(*coded, groups))
    x, y = (array[train] for array in coded)
    scores = found["estimator"][0].predict_proba(x)
    assert (scores == EvidenceClassifier().fit(x, y, groups[train]).predict_proba(x)).all()
    assert (scores != EvidenceClassifier().fit(x, y).predict_proba(x)).any()


def test_an_estimator_learns_no_other_classifier_and_a_numerical_one_is_not_saved(coded, here):
    NaiveBayes(cost={1: 3}).fit(*coded).partial_fit(*coded).model_.save("m.json")
    assert json.loads((here / "m.json").read_text())["classifiers"] == {}
    with pytest.raises(pyncc2.OptionError, match="can't be saved"):
        NumericalClassifier(tolerance=0.2).fit(*coded).model_.save("n.json")


def test_without_scikit_learn_the_import_says_what_to_install():
    code = "import sys; sys.modules['sklearn'] = None; import pyncc2.sklearn"
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)
    assert 'pip install ".[sklearn]"' in run.stderr


@pytest.mark.filterwarnings("error")
def test_true_and_one_are_the_same_value():
    x = pd.DataFrame({"smoker": [True] * 5 + [False] * 5})
    y = x["smoker"].to_numpy()
    credal = NaiveCredalClassifier().fit(x, y)
    assert (credal.predict_proba(x.astype(float)) == credal.predict_proba(x)).all()
    assert estimators.u65_scorer(credal, x, y.astype(int)) == 1
    credal.partial_fit(x.astype(int), y.astype(int))
    twice = NaiveCredalClassifier().fit(pd.concat([x, x]), np.tile(y, 2))
    assert (credal.predict_proba(x) == twice.predict_proba(x)).all()


def test_columns_that_look_misread_get_a_warning():
    with pytest.warns(UserWarning, match="holds '<0.5' among its numbers"):
        NaiveBayes().fit([[1.2], [3.4], ["<0.5"], [7.1]], list("aabb"))
    bayes = NaiveBayes().fit([["no"], ["yes"]], ["a", "b"])
    with pytest.warns(UserWarning, match="none of the categories"):
        bayes.predict([["N"], ["Y"]])


def test_an_estimators_model_reads_the_files_that_pandas_and_r_write(cli, write):
    x = pd.DataFrame({"stage": [1] * 5 + [2] * 5, "smoker": [True, False] * 5})
    y = pd.Series(["ill"] * 5 + ["well"] * 5, name="outcome")
    bayes = NaiveBayes(categorical_features=["stage"]).fit(x, y)
    bayes.model_.save("m.json")
    write("n.csv", "stage,smoker,outcome\n2.0,TRUE,well\n")
    found = cli.json("test m.json n.csv")["predictions"][0]["posterior"]
    assert found == bayes.predict_proba(x[6:7])[0].tolist()
    x.assign(outcome=y).to_csv("again.csv", index=False)
    assert "already had" in cli.refusal("fit again.csv --update m.json")


def test_a_subclass_may_fix_the_parameters():
    class Wary(NaiveCredalClassifier):
        def __init__(self):
            super().__init__(s=5)

    x, y = np.arange(40)[:, None] % 4, np.arange(40) % 4 > 1
    assert Wary().fit(x, y).model_.s == 5
