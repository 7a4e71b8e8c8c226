"""Costs, prevalences and gaps as values, through every door. test_ncc2.py has the enumeration."""

import numpy as np
import pandas as pd
import pytest
from studies import patients, saved

import pyncc2
from pyncc2.sklearn import NaiveBayes, NaiveCredalClassifier, NumericalClassifier

THREE = {"classes": ("a", "b", "c"), "shares": (0.5, 0.3, 0.2)}
WITH_POSTERIORS = ["gaussian", "kernel", "logistic", "forest"]


def test_costs_move_the_answer_and_prevalences_the_posterior():
    training, new = patients(**THREE), patients(60, seed=1, **THREE)
    plain = pyncc2.predict(training, new, classifiers=WITH_POSTERIORS).predictions
    options = {"cost": {"B": 4}, "prevalence": {"c": 0.6}}
    found = pyncc2.predict(training, new, classifiers=WITH_POSTERIORS, **options).predictions
    sizes = training.outcome.value_counts().sort_index().to_numpy()
    shares = np.append(0.4 * sizes[:2] / sizes[:2].sum(), 0.6)
    for name in ["nbc", *WITH_POSTERIORS]:
        wanted = plain[name].scores * shares / (sizes + (name == "nbc"))
        wanted /= wanted.sum(axis=1, keepdims=True)
        assert found[name].scores == pytest.approx(wanted)
        assert list(found[name].labels) == ["abc"[c] for c in (wanted * [1, 4, 1]).argmax(axis=1)]


def test_a_threshold_is_a_cost_and_ncc2_refers_the_rows_that_straddle_it():
    training, new = patients(300), patients(120, seed=1)
    options = {"non_mar_training": ["echo"], "non_mar_testing": ["echo"]}
    sets = pyncc2.predict(training, new, threshold=0.2, **options).predictions["ncc2"].sets
    by_cost = pyncc2.predict(training, new, cost={"yes": 4}, **options).predictions["ncc2"].sets
    bounds = np.array(
        [(e.lower["yes"], e.upper["yes"]) for e in pyncc2.explain(training, new, **options)]
    )
    assert (sets == by_cost).all()
    assert (sets == np.column_stack([bounds[:, 0] <= 0.2, bounds[:, 1] >= 0.2])).all()
    assert len(np.unique(sets, axis=0)) == 3


def test_every_door_and_a_saved_model_decide_alike(cli):
    training, new = patients(), patients(80, seed=1)
    options = {"threshold": 0.1, "prevalence": {"yes": 0.08}, "gap_as_value": ["echo", "sign"]}
    flags = "--threshold 0.1 --prevalence yes=0.08 --gap-as-value echo --gap-as-value sign"
    wanted = pyncc2.predict(training, new, **options).predictions
    printed = cli.json(f"predict {flags}", saved(training, "a.csv"), saved(new, "b.csv"))
    cli(f"fit a.csv -o m.json {flags}")
    assert cli.json("predict m.json b.csv")["predictions"] == printed["predictions"]
    assert [row["nbc"] for row in printed["predictions"]] == list(wanted["nbc"].labels)
    X, y = training.drop(columns="outcome"), training.outcome
    assert NaiveBayes(**options).fit(X, y).predict(new[X.columns]).tolist() == list(
        wanted["nbc"].labels
    )
    assert (
        NaiveCredalClassifier(**options).fit(X, y).predict_set(new[X.columns])
        == wanted["ncc2"].sets
    ).all()


def test_the_numerical_estimator_decides_as_the_library_does():
    frame, options = patients(), {"cost": {"yes": 3}, "prevalence": {"yes": 0.1}}
    X, y = frame.drop(columns="outcome"), frame.outcome
    wanted = pyncc2.predict(frame, frame, classifiers="kernel", **options).predictions["kernel"]
    estimator = NumericalClassifier("kernel", **options).fit(X, y)
    assert estimator.predict(X).tolist() == list(wanted.labels)
    assert estimator.predict_proba(X) == pytest.approx(wanted.scores)
    with pytest.raises(ValueError, match="no probabilities"):
        NumericalClassifier("npc", **options).fit(X, y)


def test_costs_given_with_a_model_replace_its_own():
    training, new = patients(), patients(80, seed=1)
    found = pyncc2.predict(pyncc2.fit(training, threshold=0.1), new, cost={"no": 2})
    assert (
        found.predictions["nbc"].labels
        == pyncc2.predict(training, new, cost={"no": 2}).predictions["nbc"].labels
    )
    assert "The costs given replace the model's." in found.notices


def test_more_rows_do_not_turn_a_threshold_round():
    more, new = patients(900, seed=2, shares=(0.1, 0.9)), patients(80, seed=1)
    model = pyncc2.fit(patients(), threshold=0.1, classifiers="nbc").update(more)
    answers = pyncc2.predict(model, new).predictions["nbc"]
    assert [label == "yes" for label in answers.labels] == (answers.scores[:, 1] > 0.1).tolist()


@pytest.mark.parametrize(
    "job", [pyncc2.cross_validate, lambda rows, **o: pyncc2.test(rows, rows, **o)]
)
def test_a_gap_as_a_value_is_like_a_label_for_it(job):
    frame = patients()
    found, wanted = job(frame, gap_as_value=["SIGN"]), job(frame.fillna({"sign": "a gap"}))
    for name in ("nbc", "ncc2"):
        for key, estimate in wanted.indicators[name].items():
            assert found.indicators[name][key].mean == pytest.approx(estimate.mean)


def test_an_unknown_label_is_not_the_gaps_value():
    training = pd.DataFrame({"x": ["p"] * 9 + [None] * 9, "y": ["no"] * 9 + ["yes"] * 9})
    new = pd.DataFrame({"x": [None, "other"]})
    result = pyncc2.predict(training, new, gap_as_value="x", classifiers="logistic")
    assert result.predictions["nbc"].scores[:, 1] == pytest.approx([10 / 11, 0.5])
    assert result.predictions["logistic"].scores[1, 1] == pytest.approx(0.5, abs=0.01)
    estimator = NaiveBayes(gap_as_value=["x"]).fit(training[["x"]], training.y)
    assert estimator.predict_proba(new)[:, 1] == pytest.approx([10 / 11, 0.5])


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        ("--positive yse", 1, "no class of 'outcome'. Did you mean 'yes'?"),
        ("--cost maybe=2", 1, "--cost names 'maybe'"),
        ("--cost yes=0", 2, "above 0 for 'yes', not 0"),
        ("--cost yes=inf", 2, "finite"),
        ("--cost 5", 2, "CLASS=W"),
        ("--cost yes=2 --cost YES=3", 2, "two values"),
        ("--cost yes=2 --threshold 0.2", 2, "one or the other"),
        ("--threshold 1", 2, "below 1"),
        ("--prevalence yes=0.6 --prevalence no=0.6", 2, "add up to 1.2"),
        ("--prevalence yes=0.3 --prevalence no=0.6", 2, "add up to 0.9"),
        ("--threshold 0.2 --classifier npc", 2, "no probabilities"),
        ("--gap-as-value eco", 1, "Did you mean 'echo'?"),
        ("--gap-as-value echo --nonmar n.txt", 1, "declared non-MAR"),
        ("--class sign --ignore outcome --threshold 0.2 --not-missing ?", 1, "needs two classes"),
        ("--pooled", 2, "--coverage"),
        ("--coverage 90", 2, "below 1"),
    ],
)
def test_bad_values_are_refused(flags, status, message, cli, write):
    write("n.txt", "testing echo\n")
    assert message in cli.refusal(
        f"cv {flags}", saved(patients().fillna({"sign": "?"}), "a.csv"), status=status
    )


@pytest.mark.parametrize("name", ["logistic", "forest"])
def test_a_baseline_in_cv_equals_a_test_on_each_fold(name):
    """So its means, its penalty and its trees never saw the rows that it is scored on."""
    frame = patients(90)
    result = pyncc2.cross_validate(frame, runs=1, folds=2, classifiers=name, predictions=True)
    held = result.held_out[:, 2] == 1
    alone = pyncc2.test(frame[~held], frame[held], classifiers=name)
    assert result.predictions[name].scores[held] == pytest.approx(alone.predictions[name].scores)
    assert alone.indicators[name]["auc"].mean > 0.6


@pytest.mark.filterwarnings("ignore:'C' was deprecated")
def test_logistic_is_scikit_learns_at_one_of_the_penalties():
    from sklearn.linear_model import LogisticRegression

    frame = patients()
    numbers, signs = frame[["marker", "echo"]], pd.get_dummies(frame.sign, dtype=float)
    signs[frame.sign.isna()] = np.nan
    X = (
        ((numbers - numbers.mean()) / numbers.std(ddof=0))
        .fillna(0)
        .join(signs.fillna(signs.mean()))
    )
    ours = pyncc2.predict(frame, frame, classifiers="logistic").predictions["logistic"].scores
    theirs = (
        LogisticRegression(C=c).fit(X, frame.outcome).predict_proba(X)
        for c in np.logspace(-3, 3, 13)
    )
    assert min(np.abs(other - ours).max() for other in theirs) < 1e-6


def test_baselines_take_a_class_with_one_row_and_no_usable_feature():
    frame = pd.DataFrame({"x": [1.0] * 12, "y": ["a"] * 7 + ["b"] * 4 + ["c"]})
    result = pyncc2.cross_validate(frame, runs=1, folds=2, classifiers=["logistic", "forest"])
    assert result.confusion["logistic"][:, 0].sum() == 12
    assert result.indicators["forest"]["log_loss"].mean is None


def test_another_positive_class_asks_what_becomes_of_a_stored_threshold():
    rows = patients()
    model = pyncc2.fit(rows, threshold=0.2, positive=rows.outcome.max())
    with pytest.raises(pyncc2.DataError, match=r"threshold=0\.8 too to keep its answers"):
        pyncc2.predict(model, rows, positive=rows.outcome.min())
    turned = pyncc2.predict(model, rows, positive=rows.outcome.min(), threshold=0.8)
    same = pyncc2.predict(model, rows, positive=rows.outcome.max().upper())
    assert list(turned.predictions["nbc"].labels) == list(same.predictions["nbc"].labels)


def test_compare_gives_the_baseline_and_says_that_accuracy_ignores_costs(cli):
    rows = patients()
    rows.to_csv("p.csv", index=False)
    line = "compare p.csv --runs 1 --folds 2 --classifier gaussian --threshold 0.1"
    out = " ".join(cli(line).out.split())
    assert f"{rows.outcome.value_counts(normalize=True).max():.1%}" in out
    assert "count all mistakes alike" in out
    assert "alike" not in cli(line, "--rank-by", "auc").out
