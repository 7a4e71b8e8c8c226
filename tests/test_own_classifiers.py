"""Variants of NCC2, and the user's own estimators."""

import json
import pickle
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import StackingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import recall_score
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier
from studies import patients, saved, visits

import pyncc2
from pyncc2._options.settings import settings_of
from pyncc2.sklearn import NaiveCredalClassifier


def indicators(*tables, **options):
    if len(tables) == 1:
        return json.loads(pyncc2.cross_validate(*tables, runs=1, folds=3, **options).to_json())[
            "indicators"
        ]
    return json.loads(pyncc2.test(*tables, **options).to_json())["indicators"]


@pytest.mark.parametrize("files", ["cv labor/labor.arff --runs 2", "test train.arff test.arff"])
@pytest.mark.parametrize(
    ("variant", "options"),
    [
        ("s=3", "--s 3"),
        ("epsilon=0.5", "--epsilon 0.5"),
        ("gamma=2", "--gamma 2"),
        ("nonmar", "--nonmar labor-nonmar/every.txt"),
        ("gamma=1.5,s=2,epsilon=0.1", "--gamma 1.5 --s 2 --epsilon 0.1"),
    ],
)
def test_a_variant_is_ncc2_under_those_options(files, variant, options, cli, write):
    write("labor-nonmar/every.txt", "nonmar\n")
    found = cli.json(f"{files} --classifier ncc2:{variant}")["indicators"]
    expected = cli.json(f"{files} {options}")["indicators"]["ncc2"]
    for key in ("determinacy", "u65"):
        assert found[f"ncc2:{variant}"][key]["mean"] == pytest.approx(expected[key]["mean"])
    assert found["ncc2"]["determinacy"] == cli.json(files)["indicators"]["ncc2"]["determinacy"]


@pytest.mark.parametrize(
    "variant", ["s=0", "s=x", "s", "gamma=0.5", "k=2", "s=1,s=2", "nonmar=1", ""]
)
def test_a_wrong_variant_is_refused(variant, cli):
    assert f"ncc2:{variant}" in cli.refusal(f"cv train.arff --classifier ncc2:{variant}", status=2)


def test_an_estimator_that_takes_a_frame_gets_its_types_and_gaps():
    found = indicators(patients(), classifiers={"Mine": NaiveCredalClassifier()})
    assert found["Mine"]["determinacy"]["mean"] == found["ncc2"]["determinacy"]["mean"]
    assert found["Mine"]["log_loss"]["mean"] == pytest.approx(found["nbc"]["log_loss"]["mean"])


def test_one_that_does_not_gets_numbers_and_no_invented_scores():
    svm = LinearSVC()
    found = indicators(patients(), classifiers=[("svm", svm), "gaussian"])["svm"]
    assert found["accuracy"]["mean"] > 0.75
    assert "auc" not in found
    assert not hasattr(svm, "coef_")


def numbers(seed=0, outcome=("no", "yes")):
    return patients(seed=seed, classes=outcome).drop(columns=["sign"]).dropna()


def with_a_gap(frame):
    return frame.assign(marker=frame.marker.mask(np.arange(len(frame)) == 3))


class Spy(LogisticRegression):
    given = ()

    def fit(self, X, y):
        super().fit(X, y)
        Spy.given += ((isinstance(X, pd.DataFrame), y.dtype.kind),)
        return self


def test_complete_numbers_reach_an_estimator_as_they_are():
    training, new = numbers(), numbers(1)
    result = pyncc2.test(training, new, classifiers={"mine": LogisticRegression()})
    theirs = LogisticRegression().fit(training.iloc[:, :2], training.outcome)
    assert result.predictions["mine"].scores == pytest.approx(theirs.predict_proba(new.iloc[:, :2]))
    assert any("mine gets a pandas frame" in notice for notice in result.notices)
    assert "on a data frame of the features" in result.to_html()


@pytest.mark.parametrize("job", [pyncc2.test, pyncc2.predict])
def test_a_gap_that_only_new_rows_have_gives_the_whole_run_the_encoding(job):
    training, new = numbers(), with_a_gap(numbers(1))
    result = job(training, new, classifiers={"mine": LogisticRegression()})
    steps = make_pipeline(SimpleImputer(), StandardScaler(), LogisticRegression())
    theirs = steps.fit(training.iloc[:, :2], training.outcome).predict_proba(new.iloc[:, :2])
    assert result.predictions["mine"].scores == pytest.approx(theirs, abs=1e-6)
    (told,) = (notice for notice in result.notices if "mine" in notice)
    assert "refused a frame (ValueError: Input X contains NaN)" in told
    assert "the mean for a gap" in told


def test_every_fold_gets_the_same_input_though_one_lacks_the_only_gap():
    Spy.given = ()
    result = pyncc2.cross_validate(with_a_gap(numbers()), runs=1, classifiers={"mine": Spy()})
    assert {is_frame for is_frame, _ in Spy.given} == {False}
    assert "with the mean for a missing number" in result.to_html()


def test_gaps_that_compare_makes_are_foreseen():
    mine = {"mine": LogisticRegression()}
    found = pyncc2.compare(numbers(), runs=1, classifiers=mine, blank_testing={"random": 0.2})
    assert not found.failures
    assert any("baselines' encoding" in notice for notice in found.notices)


def test_a_gap_is_never_filled_in_for_an_estimator_that_needs_a_frame():
    by_name = make_column_transformer((StandardScaler(), ["marker"]))
    mine = {"mine": make_pipeline(by_name, LogisticRegression())}
    found = json.loads(pyncc2.test(numbers(), with_a_gap(numbers(1)), classifiers=mine).to_json())
    assert "given a frame (ValueError: Input X contains NaN)" in found["failures"]["mine"]
    assert "refused the baselines' encoding too" in found["failures"]["mine"]


@pytest.mark.parametrize(
    ("outcome", "kind"),
    [
        (lambda ill: ill.astype(int), "i"),
        (lambda ill: ill.astype(float), "i"),
        (lambda ill: (8 * ill + 2).astype("category"), "i"),
        (lambda ill: ill, "b"),
        (lambda ill: ill.map({True: "1", False: "0"}), "U"),
        (lambda ill: ill.map({True: "1", False: "0"}).astype("category"), "U"),
        (lambda ill: ill.map({True: "ill", False: "well"}), "U"),
    ],
)
def test_classes_reach_an_estimator_as_the_table_has_them(outcome, kind):
    frame, Spy.given = numbers(), ()
    wanted = indicators(frame, frame, classifiers={"mine": LogisticRegression()})["mine"]
    frame["outcome"] = outcome(frame.outcome == "yes")
    found = indicators(frame, frame, classifiers={"mine": Spy()})["mine"]
    assert {given for _, given in Spy.given} == {kind}
    assert found["accuracy"] == wanted["accuracy"]


def search(**options):
    depths = {"min_samples_leaf": [1000, 10]}  # the first can only answer the commoner class
    return GridSearchCV(DecisionTreeClassifier(random_state=0), depths, **options)


def test_a_search_by_f1_works_on_a_file_of_zeros_and_ones(here):
    training, new = numbers(outcome=(0, 1)), numbers(1, (0, 1))
    files = saved(training, "a.csv"), saved(new, "b.csv")
    found = indicators(*files, classifiers={"mine": search(scoring="f1")})["mine"]
    answers = search(scoring="f1").fit(training.iloc[:, :2], training.outcome)
    wanted = recall_score(new.outcome, answers.predict(new.iloc[:, :2]))
    assert found["sensitivity"]["mean"] == pytest.approx(wanted)
    assert wanted > 0.3


@pytest.mark.parametrize("wrap", [lambda it: it, lambda it: make_pipeline(StandardScaler(), it)])
def test_a_search_that_can_score_nothing_is_a_failure(wrap):
    mine = {"mine": wrap(search(scoring="f1"))}
    found = json.loads(pyncc2.test(numbers(), numbers(1), classifiers=mine).to_json())
    assert "mine" not in found["indicators"]
    assert "could score no candidate: ValueError: pos_label=1" in found["failures"]["mine"]


@pytest.mark.parametrize("job", [pyncc2.cross_validate, pyncc2.compare, pyncc2.mar_sensitivity])
def test_a_candidate_that_fails_is_told(job):
    mine = {"mine": GridSearchCV(DecisionTreeClassifier(), {"max_depth": [-1, 2]})}
    notices = job(numbers(), runs=1, folds=2, classifiers=mine).notices
    of_fits, of_scores = (notice for notice in notices if "mine warned" in notice)
    assert "FitFailedWarning: 5 fits failed" in of_fits
    assert "test scores are non-finite" in of_scores


def test_a_default_stack_runs_with_its_probabilities():
    stack = StackingClassifier([("tree", DecisionTreeClassifier(max_depth=2))])
    found = indicators(numbers(), classifiers={"stack": stack}, threshold=0.3)
    assert found["stack"]["auc"]["mean"] > 0.65


class Steps(Pipeline):
    pass


class Remembering(DummyClassifier):
    shared = ()

    def fit(self, X, y):
        self.patients_ = set(np.asarray(X)[:, 0].astype(int))
        return super().fit(X, y)

    def predict(self, X):
        if len(X) > 1:  # and so not the one made-up row of the trial
            Remembering.shared += (len(self.patients_ & set(np.asarray(X)[:, 0].astype(int))),)
        return super().predict(X)


@pytest.mark.parametrize("cv", [None, 3, GroupKFold(3)])
@pytest.mark.parametrize("wrap", [lambda it: it, lambda it: Steps([("search", it)])])
def test_a_search_keeps_the_groups_together(cv, wrap):
    Remembering.shared = ()
    mine = {"mine": wrap(GridSearchCV(Remembering(), {"strategy": ["prior"]}, cv=cv))}
    table = pyncc2.read_table(visits().sample(frac=1, random_state=0), group="patient")
    assert "mine" in indicators(table, classifiers=mine)
    assert len(Remembering.shared) > 9
    assert not any(Remembering.shared)


def test_folds_that_the_groups_cannot_reach_are_named():
    table = pyncc2.read_table(visits(), group="patient")
    for mine, is_named in ((StackingClassifier([("s", search())]), True), (search(), False)):
        notices = pyncc2.cross_validate(table, runs=1, folds=2, classifiers={"m": mine}).notices
        assert any("s__cv ignore the groups" in notice for notice in notices) == is_named


def test_mar_sensitivity_gives_the_encoding_too():
    mine = {"mine": LogisticRegression()}
    found = pyncc2.mar_sensitivity(patients(), runs=1, folds=2, classifiers=mine)
    assert "with the mean for a missing number" in found.to_html()


def test_a_gap_is_no_value_in_a_frame():
    frame = patients().drop(columns="sign")
    options = {"classifiers": {"mine": DecisionTreeClassifier()}, "gap_as_value": ["echo"]}
    assert "mine ignores --gap-as-value" in pyncc2.test(frame, frame, **options).to_html()
    with pytest.raises(pyncc2.OptionError, match="as MAR without a test"):
        pyncc2.mar_sensitivity(frame, **options)


class Sets(LogisticRegression):
    def predict_set(self, X):
        return super().predict_proba(X) > 0.3


class SetsAlone(BaseEstimator):
    def fit(self, X, y):
        self.inner_ = Sets().fit(X, y)
        return self

    def predict_set(self, X):
        return self.inner_.predict_set(X)


def test_an_estimators_sets_are_left_alone_and_marked_under_a_declaration():
    mine = {"classifiers": {"full": Sets(), "bare": SetsAlone()}, "runs": 1}
    doubt = {"non_mar_training": True, "non_mar_testing": True}
    plain = pyncc2.compare(patients(), **mine)
    doubted = pyncc2.compare(patients(), **mine, **doubt)
    for name in ("full", "bare"):
        assert doubted.indicators[0][name]["u65"] == plain.indicators[0]["full"]["u65"]
    assert "ignore the declaration" not in plain.to_html()
    assert "* The sets of full and bare ignore the declaration" in doubted.to_html()
    standings = json.loads(doubted.to_json())["data_sets"][0]["classifiers"]
    assert {s["name"] for s in standings if s["ignores_declarations"]} == {"full", "bare"}
    result = pyncc2.cross_validate(patients(), **mine, **doubt)
    assert json.loads(result.to_json())["ignoring_declarations"] == ["full", "bare"]
    assert result.indicators["full"]["decision_holds"].mean < 1


def test_explain_marks_such_sets_too(cli, write):
    line = "explain train.arff noclass.arff --row 1 --resamples 0 --classifier "
    line += "py:pyncc2.sklearn.NaiveCredalClassifier"
    assert "ignores the declaration" not in cli(line).err
    assert "ignores the declaration" in cli(f"{line} --gamma 2").err


@pytest.mark.parametrize("path", ["sklearn.tree.DecisionTreeClassifier", "made.tree"])
def test_parameters_follow_the_name(path, cli, write):
    write("made.py", "from sklearn.tree import DecisionTreeClassifier as T\ntree = T()\n")
    name = f"py:{path}:max_depth=1,criterion=entropy,class_weight={{'bad':3,'good':1}}"
    tree = DecisionTreeClassifier(max_depth=1, criterion="entropy", class_weight={"bad": 3})
    wanted = indicators("train.arff", "test.arff", classifiers={"tree": tree})["tree"]
    found = cli.json(f"test train.arff test.arff --classifier {name} --classifier py:{path}")
    assert found["indicators"][name] == wanted != found["indicators"][f"py:{path}"]
    for wrong in ("depth=1", "max_depth", "max_depth=1,max_depth=2"):
        line = f"cv train.arff --classifier py:{path}:{wrong}"
        assert "can't be made" in cli.refusal(line, status=2)


def test_the_seed_fixes_an_estimator_that_has_none():
    first, second = (indicators(patients(), classifiers={"t": ExtraTreeClassifier()}) for _ in "ab")
    assert first["t"] == second["t"]


class Abstaining(BaseEstimator):
    def fit(self, X, y):
        return self

    def predict_set(self, X):
        return np.zeros((len(X), 2), bool)


def test_an_empty_set_is_a_miss():
    found = indicators(patients(), classifiers={"mute": Abstaining()})["mute"]
    assert (found["u65"]["mean"], found["coverage"]["mean"]) == (0, 0)
    assert "accuracy" not in found


class Faulty(BaseEstimator):
    def __init__(self, fault=None):
        self.fault = fault

    def fit(self, X, y):
        if self.fault == "fit":
            raise RuntimeError("no luck")
        return self

    def predict(self, X):
        if self.fault == "exit":
            sys.exit("no luck")
        return ["no"] if self.fault == "shape" else ["maybe"] * len(X)


@pytest.mark.parametrize(
    ("fault", "told"),
    [("fit", "no luck"), ("exit", "no luck"), ("shape", "the shape"), ("label", "no class")],
)
def test_a_failure_is_its_own_and_loses_no_other_result(fault, told):
    result = pyncc2.cross_validate(patients(), runs=1, folds=3, classifiers={"bad": Faulty(fault)})
    found = json.loads(result.to_json())
    assert "bad" not in found["indicators"]
    assert found["indicators"]["nbc"]["accuracy"] == indicators(patients())["nbc"]["accuracy"]
    assert "bad failed in" in result.to_json()
    assert told in result.to_json()


def test_a_class_is_imported_from_the_current_folder(cli, write, monkeypatch):
    monkeypatch.delitem(sys.modules, "MyModels", raising=False)
    write("MyModels.py", "from sklearn.naive_bayes import GaussianNB as Mine\n")
    path = list(sys.path)
    found = cli.json("test train.arff test.arff --classifier py:MyModels.Mine")
    assert found["indicators"]["py:MyModels.Mine"]["accuracy"]["mean"] > 0.6
    assert sys.path == path
    assert "can't be saved" in cli.refusal(
        "fit train.arff -o m.json --classifier py:MyModels.Mine", status=2
    )
    assert "can't be made" in cli.refusal("cv train.arff --classifier py:MyModels.mine", status=2)


def test_an_estimator_that_prints_leaves_the_json_whole(cli, write):
    write(
        "loud.py",
        "from sklearn.neural_network import MLPClassifier\nprint('loading')\n"
        "net = MLPClassifier(max_iter=2, verbose=True)\n",
    )
    printed = cli("test train.arff test.arff --classifier py:loud.net --json")
    assert "py:loud.net" in json.loads(printed.out)["indicators"]
    assert "Iteration 1" in printed.err


def test_a_model_file_can_cause_no_import(cli, write, here):
    write("planted.py", "open('imported', 'w').close()\n")
    cli("fit train.arff -o m.json")
    model = json.loads((here / "m.json").read_text())
    for name in ("py:planted.X", " PY :planted.X"):
        model["options"]["classifiers"] = [name]
        write("m.json", json.dumps(model))
        assert "m.json" in cli.refusal("predict m.json noclass.arff")
    assert not (here / "imported").exists()


def test_an_estimator_keeps_off_the_built_in_names_and_travels_with_the_settings():
    with pytest.raises(pyncc2.OptionError, match="another"):
        indicators(patients(), classifiers={"nbc": LinearSVC()})
    settings = pickle.loads(pickle.dumps(settings_of({"classifiers": {"My SVM": LinearSVC()}})))
    assert settings.leader == "My SVM"
