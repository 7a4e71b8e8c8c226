"""A classifier, a metric and an option are each added in one place, and both doors agree."""

import csv
import inspect
import json
import os
import re
import subprocess
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import pyncc2
from pyncc2._errors import Flag
from pyncc2._learning.batched.folds import FoldSplitter
from pyncc2._learning.classifiers.additive import AdditiveModel
from pyncc2._learning.classifiers.answer import Answer
from pyncc2._learning.classifiers.base import Learner
from pyncc2._learning.classifiers.baseline import quietly
from pyncc2._learning.classifiers.registry import REGISTRY
from pyncc2._options.settings import JUDGING, TESTING, every_option
from pyncc2._validation.statistics.metrics import METRICS, Metric
from pyncc2.sklearn import NaiveBayes, NaiveCredalClassifier, determinacy_scorer


class Commonest(Learner):
    title, gives = "Always the commonest class", frozenset({"label"})

    def fit(self, training):
        return np.bincount(training.sample.labels).argmax()

    def answer(self, model, query):
        return Answer(label=np.full(query.n_rows, model))


@pytest.fixture
def toys(monkeypatch):
    monkeypatch.setitem(REGISTRY, "toy", Commonest)
    blunders = Metric("blunders", "blunder rate", {"label"}, lambda rows: rows.mean(~rows.correct))
    monkeypatch.setitem(METRICS, "blunders", blunders)


@pytest.mark.parametrize(
    ("command", "stem"),
    [
        ("cv train.arff --runs 1", "Results_CV_train"),
        ("test train.arff test.arff", "Results_test"),
        ("compare train.arff --runs 1", "Results_COMPARE_train"),
    ],
)
def test_a_toy_classifier_and_a_toy_metric_reach_every_report(command, stem, toys, cli, here):
    printed = cli(f"{command} --classifier toy --html").out
    found = cli.json(f"{command} --classifier toy")
    if "data_sets" in found:
        found = {item["name"]: item["indicators"] for item in found["data_sets"][0]["classifiers"]}
    own = found.get("indicators", found)["toy"]
    assert 0.2 < own["blunders"]["mean"] == pytest.approx(1 - own["accuracy"]["mean"])
    shown = f"{own['blunders']['mean']:.1%}", f"{own['blunders']['mean']:.2%}"
    for text in (
        printed,
        *((here / f"{stem}.{end}").read_text("utf-8") for end in ("txt", "html")),
    ):
        assert "toy" in text
        assert "blunder rate" in text.lower()
        assert any(figure in text for figure in shown)


class Shares(Learner):
    """The classes' shares of the training rows, as a sum with no terms."""

    title, gives = "The base rates", frozenset({"label", "scores", "posteriors", "sets"})

    def fit(self, training):
        return AdditiveModel(np.log(np.bincount(training.sample.labels)), [])

    def answer(self, model, query):
        return Answer.of_posteriors(model.log_scores(query), query.assumptions)

    def additive_model(self, model, assumptions):
        return model


@pytest.mark.parametrize(
    ("toy", "said"),
    [
        (Commonest, "The toy classifier says good."),
        (Shares, "Sum: the log odds are +0.65, which is 65.8% for good."),
    ],
)
def test_a_toy_classifier_is_explained(toy, said, cli, here, monkeypatch):
    monkeypatch.setitem(REGISTRY, "toy", toy)
    assert said in cli("explain train.arff noclass.arff --classifier toy --html").out
    for end in ("txt", "html"):
        assert said in (here / f"Results_EXPLAIN_noclass.{end}").read_text("utf-8")


@pytest.mark.parametrize(
    "name",
    [
        "cv",
        "test",
        "predict",
        "explain",
        "compare",
        "mar-sensitivity",
        "calculator",
        "fit",
        "describe",
    ],
)
def test_a_function_takes_the_options_of_its_command(name, cli):
    function = getattr(pyncc2, {"cv": "cross_validate"}.get(name, name.replace("-", "_")))
    taken = inspect.signature(function).parameters
    arguments = {*taken, *inspect.signature(pyncc2.read_table).parameters}
    flags = set(re.findall(r"^  (--[-\w]+)", cli(f"{name} --help").out, re.M))
    for argument, option in every_option().items():
        if option.topic in (JUDGING, TESTING):  # read_table takes these for any command
            assert (option.flag in flags) == (argument in taken), argument
        else:
            assert (option.flag in flags) == (argument in arguments), argument


def without_timings(text):
    return re.sub(r'"seconds": [-\d.e]+', "", text)


@pytest.mark.parametrize(
    ("line", "call"),
    [
        (
            "cv train.arff --runs 2 --threshold 0.3 --positive bad",
            lambda: pyncc2.cross_validate("train.arff", runs=2, threshold=0.3, positive="bad"),
        ),
        (
            "test train.arff test.arff --cost bad=2",
            lambda: pyncc2.test("train.arff", "test.arff", cost={"bad": 2}),
        ),
        (
            "predict train.arff noclass.arff --s 3",
            lambda: pyncc2.predict("train.arff", "noclass.arff", s=3),
        ),
        (
            "explain train.arff noclass.arff --row 5",
            lambda: pyncc2.explain("train.arff", "noclass.arff", rows=[5]),
        ),
        (
            "describe train.arff --threshold 0.2 --positive bad",
            lambda: pyncc2.describe("train.arff", threshold=0.2, positive="bad"),
        ),
        (
            "mar-sensitivity train.arff --runs 1",
            lambda: pyncc2.mar_sensitivity("train.arff", runs=1),
        ),
        (
            "compare train.arff --runs 1 --classifier npc",
            lambda: pyncc2.compare("train.arff", runs=1, classifiers="npc"),
        ),
    ],
    ids=lambda value: value.split()[0] if isinstance(value, str) else "",
)
def test_the_library_gives_what_the_command_writes(line, call, cli, here):
    printed, result = cli(f"{line} --json --html").out, call()
    assert without_timings(result.to_json()) == without_timings(printed)
    assert "<table>" in result._repr_html_()
    if not line.startswith("compare"):  # whose page has timings
        (page,) = here.glob("*.html")
        assert result.to_html() == page.read_text("utf-8")


def test_an_error_names_the_flag_or_the_argument(cli):
    assert "--folds must be a whole number from 2" in cli.refusal(
        "cv train.arff --folds 1", status=2
    )
    with pytest.raises(pyncc2.OptionError, match=r"^folds must be a whole number from 2"):
        pyncc2.cross_validate("train.arff", folds=1)
    with pytest.raises(pyncc2.OptionError, match=r"^select_features must be True or False"):
        pyncc2.fit("train.arff", select_features="no")
    with pytest.raises(ValueError, match=r"^select_features must be True or False"):
        NaiveBayes(select_features="no").fit([[1], [2]], [0, 1])
    with pytest.raises(ValueError, match=r"^random_state must be"):
        NaiveBayes(random_state=-1).fit([[1], [2]], [0, 1])


def test_explain_keeps_the_notices(cli, write):
    write("a.csv", "x,y\n" + "p,no\nq,yes\n" * 5)
    write("b.csv", "x\nr\n")
    notices = pyncc2.explain("a.csv", "b.csv").notices
    assert any("doesn't know" in notice for notice in notices)
    assert list(notices) == cli.json("explain a.csv b.csv")["notices"]


def test_an_update_stores_new_missing_tokens_through_both_doors(cli, write, here):
    write("a.csv", "x,y\n" + "p,no\nq,yes\n" * 5)
    write("b.csv", "x,y\np,no\nlost,yes\nq,yes\n")
    cli("fit a.csv -o m.json")
    cli("fit b.csv --update m.json --missing lost")
    pyncc2.fit("a.csv").update(pyncc2.read_table("b.csv", missing=["lost"])).save("n.json")
    saved = [json.loads((here / name).read_text()) for name in ("m.json", "n.json")]
    assert saved[0] == saved[1]
    assert saved[0]["reading"]["missing"] == ["lost"]


def test_saving_respects_another_runs_lock(here):
    from pyncc2._data.formats.files import locked

    model = pyncc2.fit("train.arff")
    with locked(here / "m.json"), pytest.raises(pyncc2.DataError, match="another run"):
        model.save("m.json", force=True)
    assert not (here / "m.json").exists()


def test_partial_fit_does_not_grow_with_the_calls(here):
    X, y = pd.DataFrame({"x": list("pq") * 5}), [0, 1] * 5
    estimator = NaiveBayes()
    for _ in range(20):
        estimator.partial_fit(X, y)
    estimator.model_.save("m.json")
    assert len(json.loads((here / "m.json").read_text())["data"]["batches"]) == 1


def test_the_scorers_see_through_a_frozen_pipeline():
    X, y = pd.DataFrame({"x": ["p"] * 3 + ["q"] * 3 + [None] * 2}), [0, 0, 0, 1, 1, 1, 0, 1]
    pipeline = make_pipeline(FunctionTransformer(), NaiveCredalClassifier()).fit(X, y)
    assert determinacy_scorer(FrozenEstimator(pipeline), X, y) == 0.75


def test_the_folds_of_a_seed_never_change():
    """Published figures rest on these, which are the folds of release 1.0.0."""
    folds = FoldSplitter(np.arange(12) % 3 // 2, seed=1).folds(2, 3)
    assert [fold.tolist() for fold in folds] == [
        [1, 3, 5, 10],
        [0, 7, 8, 9],
        [2, 4, 6, 11],
        [2, 3, 4, 9],
        [1, 7, 8, 10],
        [0, 5, 6, 11],
    ]
    first = next(FoldSplitter(np.arange(5000) % 7, seed=2024).folds(1, 10))
    assert (first[:5].tolist(), int(first.sum())) == ([5, 25, 30, 39, 48], 1244137)


def test_baselines_on_two_threads_leave_the_callers_warnings_alone():
    before, first, second = list(warnings.filters), quietly(), quietly()
    with ThreadPoolExecutor(1) as one, ThreadPoolExecutor(1) as other:
        one.submit(first.__enter__).result()
        other.submit(second.__enter__).result()
        one.submit(first.__exit__, None, None, None).result()
        assert [rule[:3] for rule in warnings.filters[:2]] == [
            ("always", None, RuntimeWarning),
            ("always", None, UserWarning),
        ]
        other.submit(second.__exit__, None, None, None).result()
    assert warnings.filters == before


def test_an_iterator_of_names_serves_every_table_of_a_comparison(here):
    found = pyncc2.compare(
        ["train.arff", "test.arff"],
        runs=1,
        folds=2,
        classifiers=iter(["npc"]),
        gap_as_value=iter(["vacation"]),
        non_mar_training=iter(["pension"]),
    )
    assert [
        (own["options"]["gap_as_value"], own["non_mar"]["training"], len(own["classifiers"]))
        for own in json.loads(found.to_json())["data_sets"]
    ] == [(["vacation"], ["pension"], 3)] * 2


def test_a_new_classifier_is_credited_to_no_other_authors(toys, here):
    page = pyncc2.cross_validate("train.arff", runs=1, classifiers="toy").to_html()
    assert "toy (Always the commonest class)" in page
    assert "Bounhas" not in page


def test_the_library_has_the_bounds_of_the_predictions_file(cli, here):
    cli("predict train.arff noclass.arff")
    with (here / "Predictions_noclass.csv").open(encoding="utf-8-sig", newline="") as file:
        written = [float(row["NCC2 lower(bad)"]) for row in csv.DictReader(file)]
    found = pyncc2.predict("train.arff", "noclass.arff").predictions["ncc2"]
    assert found.lower[:, 0] == pytest.approx(written, abs=1e-4)


def test_the_library_reads_declarations_in_the_tables_encoding(here):
    (here / "t.csv").write_text("věk,y\n" + "a,p\nb,q\n,p\n" * 4, "cp1250")
    (here / "doubts.txt").write_text("věk\n", "cp1250")
    table = pyncc2.read_table("t.csv", encoding="cp1250")
    found = pyncc2.cross_validate(table, runs=1, folds=2, non_mar_file="doubts.txt")
    assert json.loads(found.to_json())["non_mar"]["training"] == ["věk"]


def test_the_library_takes_a_lone_row_and_refuses_names_that_fit_nothing(here):
    assert [row.row for row in pyncc2.explain("train.arff", "noclass.arff", rows=3)] == [3]
    with pytest.raises(pyncc2.DataError, match="'0' is no feature"):
        pyncc2.fit("train.arff", non_mar_training=[0])
    with pytest.raises(pyncc2.DataError, match="Did you mean 'pension'"):
        pyncc2.predict("train.arff", pyncc2.read_table("test.arff"), keep=["pensoin"])


@pytest.mark.skipif(os.name != "posix", reason="it needs a Unix shell")
@pytest.mark.parametrize("value", ["price=$5", "a`b`", "x\\", 'say "no"', "it's!", "<5"])
def test_a_suggested_option_can_be_pasted_into_a_shell(value):
    pasted = f"printf '%s\\n' {Flag('--missing', value).as_typed()}"
    printed = subprocess.run(pasted, shell=True, capture_output=True, text=True).stdout
    assert printed.splitlines() == ["--missing", value]
