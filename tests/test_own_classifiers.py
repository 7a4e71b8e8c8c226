"""Variants of NCC2, and the user's own estimators."""

import json
import pickle
import sys

import numpy as np
import pytest
from sklearn.base import BaseEstimator
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from sklearn.tree import ExtraTreeClassifier
from studies import patients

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


def test_a_gap_of_a_kind_that_training_lacked_is_filled_in():
    by_name = make_column_transformer((StandardScaler(), ["marker"]))
    new = patients(seed=1)
    new.loc[:5, "marker"] = np.nan
    mine = {"mine": make_pipeline(by_name, LogisticRegression())}
    assert indicators(patients(), new, classifiers=mine)["mine"]["auc"]["mean"] > 0.75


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
