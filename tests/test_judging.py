"""Existing scores, paired differences, subgroups, and rows without a class."""

import itertools
import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from sklearn import metrics
from sklearn.naive_bayes import GaussianNB
from studies import patients, saved

import pyncc2
from pyncc2._learning.classifiers.answer import Answer
from pyncc2._learning.classifiers.base import Learner
from pyncc2._learning.classifiers.registry import REGISTRY
from pyncc2._validation.statistics.diagnostic import DIFFERENCES
from pyncc2._validation.statistics.metrics import METRICS
from pyncc2._validation.statistics.scored import DecisionProblem, ScoredAnswers, Truth


def scored(n=300, seed=1):
    """Patients with an existing risk, and a hospital that is no feature."""
    frame, rng = patients(n, seed), np.random.default_rng(seed)
    risk = 1 / (1 + np.exp(1.4 - 0.8 * (frame.marker + rng.normal(size=n))))
    frame.insert(0, "risk", risk)
    frame.insert(0, "site", rng.choice(list("NSE"), n))
    return frame


def validated(testing, **options):
    return pyncc2.test(patients(), testing, classifiers="gaussian", **options)


def outcomes(frame):
    return (frame.outcome == "yes").to_numpy()


def test_a_probability_gets_every_figure():
    frame = scored()
    y, found = outcomes(frame), validated(frame, score="risk", threshold=0.3).indicators
    called = frame.risk > 0.3
    wanted = {
        "auc": metrics.roc_auc_score(y, frame.risk),
        "brier": metrics.brier_score_loss(y, frame.risk),
        "log_loss": metrics.log_loss(y, frame.risk),
        "sensitivity": called[y].mean(),
        "accuracy": (called == y).mean(),
        "net_benefit": (called * np.where(y, 1, -3 / 7)).mean(),
        "observed_expected": y.sum() / frame.risk.sum(),
    }
    assert {key: found["score:risk"][key].mean for key in wanted} == pytest.approx(wanted)


def test_a_score_is_no_feature_and_changes_no_classifiers_figures():
    frame = scored().drop(columns="site")
    with_it = pyncc2.cross_validate(frame, runs=1, score="risk").indicators
    without = pyncc2.cross_validate(frame.drop(columns="risk"), runs=1).indicators
    assert {name: with_it[name] for name in without} == without


@pytest.mark.parametrize(
    ("name", "change", "keys", "said"),
    [
        ("points", lambda risk: risk * 1e-12 - 1e-11, ["auc"], "no probability"),
        ("points", lambda risk: risk * 100, ["auc"], "in per cent, put %"),
        ("risk_pct", lambda risk: risk * 100, ["auc", "brier", "net_benefit"], "in per cent"),
        ("survival", lambda risk: 1 - risk, ["auc", "brier", "net_benefit"], "for 1 - score"),
        ("albumin", lambda risk: 5 - risk, ["auc"], "for -score"),
    ],
)
def test_a_score_in_other_terms_is_the_same_score(name, change, keys, said):
    frame = scored()
    plain = validated(frame, score="risk")
    other = validated(frame.assign(**{name: change(frame.risk)}), score=name)
    assert list(other.differences[f"score:{name}"]) == keys
    for key in keys:
        found, wanted = other.indicators[f"score:{name}"], plain.indicators["score:risk"]
        assert found[key].mean == pytest.approx(wanted[key].mean)
    assert any(said in notice for notice in other.notices)


def test_noise_is_not_turned_round_to_its_better_side():
    frame = scored().assign(risk=np.random.default_rng(5).random(300))
    for risk in (frame.risk, 1 - frame.risk):
        found = validated(frame.assign(risk=risk), score="risk").indicators["score:risk"]["auc"]
        assert found.mean == pytest.approx(metrics.roc_auc_score(outcomes(frame), risk))


def test_a_score_with_gaps_meets_the_leader_on_its_own_rows():
    frame = scored()
    frame.loc[frame.marker.abs() < 0.5, "risk"] = np.nan
    whole, part = (validated(rows, score="risk") for rows in (frame, frame.dropna(subset="risk")))
    assert whole.differences["score:risk"] == part.differences["score:risk"]
    assert whole.indicators["score:risk"]["auc"] == part.indicators["score:risk"]["auc"]
    assert any(f"{frame.risk.count()} of 300 rows" in notice for notice in whole.notices)


def test_a_rule_that_is_sometimes_certain_and_wrong_has_no_calibration():
    frame = scored()
    found = validated(frame.assign(risk=(frame.risk > 0.3) * 1), score="risk").indicators
    assert found["score:risk"]["sensitivity"].mean == (frame.risk > 0.3)[outcomes(frame)].mean()
    for key in ("log_loss", "calibration_slope", "calibration_intercept"):
        assert found["score:risk"][key].mean is None


def test_a_score_needs_a_positive_class():
    frame = patients(classes=("a", "b", "c"), shares=(0.4, 0.3, 0.3))
    with pytest.raises(pyncc2.DataError, match="Name the one that 'marker' is for with positive"):
        pyncc2.cross_validate(frame, runs=1, score="marker")
    found = pyncc2.test(frame, frame, score="marker", positive="c").indicators["score:marker"]
    wanted = metrics.roc_auc_score(frame.outcome == "c", frame.marker)
    assert found["auc"].mean == pytest.approx(wanted)


@pytest.mark.parametrize("prevalence", [None, {"yes": 0.1}])
def test_a_difference_is_the_leaders_figure_less_the_rivals(prevalence):
    frame = scored(150).drop(columns="site")
    found = pyncc2.cross_validate(frame, runs=2, score="risk", threshold=0.2, prevalence=prevalence)
    assert found.leader == "evidence"
    assert list(found.differences) == ["nbc", "score:risk"]
    for rival, key in itertools.product(found.differences, ("auc", "brier", "net_benefit")):
        difference = found.differences[rival][key]
        wanted = found.indicators["evidence"][key].mean - found.indicators[rival][key].mean
        assert difference.low < difference.mean == pytest.approx(wanted)
        assert difference.mean < difference.high


def paired(n, seed, visits=1):
    """Two related risks for patients whose visits have much in common."""
    rng, patient = np.random.default_rng(seed), np.arange(n) // visits
    y = (rng.random(n) < 0.3)[patient].astype(np.intp)
    shared = y + rng.normal(size=n)[patient]
    odds = [shared + rng.normal(0, s, n)[patient] + rng.normal(0, 0.2, n) - 1.3 for s in (0.3, 1)]
    truth = Truth(
        y, DecisionProblem(np.array([1, 7 / 3]), 1), groups=patient if visits > 1 else None
    )
    scores = [np.column_stack([np.zeros(n), column.round(1)]) for column in odds]
    return [ScoredAnswers(Answer((s[:, 1] > np.log(3 / 7)) * 1, s), truth) for s in scores]


def test_the_difference_in_auc_has_delongs_variance():
    first, second = paired(120, 0)
    y = first.truth.is_positive
    wins = [np.sign(r.log_odds[y, None] - r.log_odds[~y]) / 2 for r in (first, second)]
    lead = wins[0] - wins[1]
    variance = sum(lead.mean(axis).var(ddof=1) / lead.shape[1 - axis] for axis in (0, 1))
    found = DIFFERENCES["auc"](first, second)
    assert variance == pytest.approx(0.00114350614695)  # as Delong_test of MLstatkit 0.1.91 gives
    assert found.value == pytest.approx(lead.mean())
    assert found.high - found.value == pytest.approx(1.959964 * np.sqrt(variance))


@pytest.mark.parametrize("visits", [1, 4])
def test_differences_in_means_have_the_intervals_of_statsmodels(visits):
    first, second = paired(600, 0, visits)
    y, groups = first.truth.is_positive, np.arange(600) // visits
    errors = [(1 / (1 + np.exp(-rows.log_odds)) - y) ** 2 for rows in (first, second)]
    gains = [rows.answer.label * np.where(y, 1, -3 / 7) for rows in (first, second)]
    for key, (ours, theirs) in (("brier", errors), ("net_benefit", gains)):
        fit = sm.OLS(ours - theirs, np.ones(600)).fit(
            cov_type="cluster", cov_kwds={"groups": groups}, use_t=visits > 1
        )
        found, (low, high) = DIFFERENCES[key](first, second), fit.conf_int()[0]
        assert found.value == pytest.approx(fit.params[0])
        assert 1 <= (found.high - found.low) / (high - low) < 1.05


@pytest.mark.parametrize("visits", [1, 4])
@pytest.mark.parametrize("key", DIFFERENCES)
def test_paired_intervals_cover_the_truth_and_are_not_padded(key, visits):
    figure = DIFFERENCES[key]
    truth = figure(*paired(100_000, 999)).value
    found = np.array([figure(*paired(150 * visits, seed, visits)) for seed in range(300)])
    assert ((found[:, 1] <= truth) & (truth <= found[:, 2])).mean() >= 0.92
    assert (found[:, 2] - found[:, 1]).mean() < 1.2 * 3.92 * found[:, 0].std()


def test_a_few_sites_of_unequal_size_give_no_false_certainty():
    sites = np.repeat(np.arange(4), [164, 413, 22, 3])
    truth, covered = DIFFERENCES["auc"](*paired(100_000, 999)).value, []
    for seed in range(100):
        first, second = paired(602, seed)
        grouped = Truth(first.labels, first.truth.problem, groups=sites)
        found = DIFFERENCES["auc"](
            ScoredAnswers(first.answer, grouped), ScoredAnswers(second.answer, grouped)
        )
        covered.append(found.low <= truth <= found.high)
    assert np.mean(covered) >= 0.95


def test_a_subgroups_figures_are_those_of_its_rows_alone():
    frame = scored()
    frame.loc[:79, "site"] = None
    found = validated(frame, by=["site", "sign"], score="risk").subgroups
    assert list(found["site"]) == ["E", "N", "S", "(missing)"]
    assert sum(part.rows for part in found["sign"].values()) == 300
    for name, rows in (("N", frame.site == "N"), ("(missing)", frame.site.isna())):
        alone = validated(frame[rows], score="risk").indicators
        for classifier, indicators in found["site"][name].indicators.items():
            for key, estimate in indicators.items():
                wanted = alone[classifier][key]
                assert (estimate.mean, estimate.low) == pytest.approx((wanted.mean, wanted.low))


def test_a_subgroup_too_small_for_a_figure_has_none():
    frame = scored()
    frame.loc[:2, "site"] = "tiny"
    well, ill = (frame.index[3:][frame.outcome[3:] == label] for label in ("no", "yes"))
    frame.loc[[*well[:20], *ill[:2]], "site"] = "two ill"
    frame.loc[:2, "risk"] = np.nan
    found = validated(frame, by="site", score="risk").subgroups["site"]
    for indicators in found["tiny"].indicators.values():
        assert {estimate.mean for estimate in indicators.values()} == {None}
    few = found["two ill"].indicators["gaussian"]
    assert [key for key in ("accuracy", "specificity", "sensitivity", "auc") if few[key].mean] == [
        "accuracy",
        "specificity",
    ]


def test_a_subgroup_keeps_its_own_prevalence():
    frame = scored()
    found = validated(frame, by="sign", score="risk", prevalence={"yes": 0.05}).subgroups
    y, rows = outcomes(frame), (frame.sign == "present").to_numpy()
    weights = np.where(y, 0.05 / y.mean(), 0.95 / (1 - y.mean()))
    wanted = metrics.brier_score_loss(y[rows], frame.risk[rows], sample_weight=weights[rows])
    assert found["sign"]["present"].indicators["score:risk"]["brier"].mean == pytest.approx(wanted)


def test_leaving_one_site_out_gives_the_table_of_by(cli):
    line = f"cv {saved(scored(), 'p.csv')} --score risk --group site --folds 3 --runs 2"
    left_out, by = (cli.json(line, *more)["subgroups"] for more in ((), ("--by", "site")))
    assert left_out == by
    auc = by["site"]["N"]["indicators"]["nbc"]["auc"]
    assert auc["low"] < auc["mean"] < auc["high"]


def test_subgroups_and_scores_work_from_a_saved_model(cli):
    cli("fit -o m.json --classifier evidence", saved(patients(), "a.csv"))
    line = f"{saved(scored(), 'b.csv')} --by site --score risk"
    stored = cli.json(f"test m.json {line}")
    fresh = cli.json(f"test a.csv {line} --classifier evidence")
    for key in ("subgroups", "differences", "indicators"):
        assert stored[key] == fresh[key]
    assert stored["subgroups"]["site"]["E"]["rows"] == (scored().site == "E").sum()
    assert "holds measurements" in cli.refusal("test m.json b.csv --by marker")


def censored(frame):
    """Half of those who stay well are lost, so the rest look more ill than predicted."""
    lost = (frame.outcome == "no") & (np.arange(len(frame)) % 3 > 0)
    return frame.assign(outcome=frame.outcome.mask(lost))


def test_no_finding_is_stated_that_rows_without_a_class_could_overturn():
    training, frame = patients(1500), censored(patients(600, seed=1))
    dropped = pyncc2.test(training, frame.dropna(subset="outcome"), classifiers="gaussian")
    assert "too low on average" in dropped.findings[0]
    found = pyncc2.test(training, frame, classifiers="gaussian")
    assert not any("too low" in finding for finding in found.findings)
    assert f"the {frame.outcome.isna().sum()} rows without a class could" in found.findings[0]


def test_a_few_rows_without_a_class_hide_no_finding():
    frame = patients(1500, shares=(0.95, 0.05))
    for copy in range(4):
        frame.insert(0, f"copy{copy}", frame.marker)
    whole = pyncc2.cross_validate(frame[3:], runs=1).findings
    frame.loc[:2, "outcome"] = None
    assert pyncc2.cross_validate(frame, runs=1).findings == whole != ()


def test_the_ranges_are_the_extremes_over_every_filling():
    frame = patients(40, seed=1)
    frame.loc[:3, "outcome"] = None
    found = pyncc2.test(patients(), frame)
    fillings = [
        np.array([*classes, *frame.outcome[4:]])
        for classes in itertools.product(found.classes, repeat=4)
    ]
    right = [np.mean(truth == found.predictions["nbc"].labels) for truth in fillings]
    ill = [np.mean(truth == "yes") for truth in fillings]
    assert found.unlabelled.accuracy["nbc"] == pytest.approx((min(right), max(right)))
    assert found.unlabelled.class_shares[1] == pytest.approx((min(ill), max(ill)))
    assert pyncc2.cross_validate(frame, runs=1).unlabelled[:3] == found.unlabelled[:3]


def test_a_risk_model_is_judged_at_no_threshold_that_nobody_chose():
    frame = patients(1500, shares=(0.95, 0.05))
    assert any("misses most" in text for text in pyncc2.cross_validate(frame, runs=1).findings)
    found = pyncc2.cross_validate(frame, runs=1, classifiers="gaussian")
    assert json.loads(found.to_json())["leader"] == "gaussian"
    assert found.findings == ()
    chosen = pyncc2.cross_validate(frame, runs=1, classifiers="gaussian", threshold=0.6).findings
    assert "than treating none" in chosen[0]
    assert not any("--" in finding for finding in chosen)


def test_a_risk_model_of_noise_is_said_not_to_rank():
    frame = patients(200).assign(outcome=["no", "yes"] * 100)
    found = pyncc2.cross_validate(frame, runs=1, classifiers="gaussian")
    assert "than chance" in found.findings[0]


def test_a_small_site_counts_for_its_rows_only():
    sites = np.repeat(["large", "middling", "tiny"], [130, 67, 3])
    frame = pd.concat([pd.Series(sites, name="site"), patients(200)], axis=1)
    table = pyncc2.read_table(frame, group="site")
    found = pyncc2.cross_validate(table, runs=1, folds=3, s=8, predictions=True)
    truth, sets = outcomes(frame) * 1, found.predictions["ncc2"].sets
    single, holds = sets.sum(axis=1) == 1, sets[np.arange(200), truth]
    right = frame.outcome.to_numpy() == found.predictions["nbc"].labels
    wanted = {
        "determinacy": single.mean(),
        "single_accuracy": holds[single].mean(),
        "u65": np.mean(holds * np.where(single, 1, 0.65)),
        "nbc_when_imprecise": right[~single].mean(),
    }
    assert {key: found.indicators["ncc2"][key].mean for key in wanted} == pytest.approx(wanted)
    assert found.class_accuracy["nbc"][1].mean == pytest.approx(right[truth == 1].mean())


def test_a_mean_of_folds_comes_with_the_ratio_over_all_rows():
    frame = patients(60)
    found = pyncc2.cross_validate(frame, runs=1, s=4, predictions=True)
    vague = found.predictions["ncc2"].sets.sum(axis=1) > 1
    right = frame.outcome.to_numpy() == found.predictions["nbc"].labels
    estimate = found.indicators["ncc2"]["nbc_when_imprecise"]
    assert estimate.pooled * estimate.rows == pytest.approx(right[vague].sum())
    assert estimate.mean != pytest.approx(estimate.pooled)


def test_the_features_leant_on_most_are_named():
    frame = patients()
    frame.insert(0, "strong", np.random.default_rng(0).normal(2.5 * outcomes(frame)).round(1))
    frame.insert(0, "noise", np.random.default_rng(1).random(240).round(2))
    for result in (pyncc2.cross_validate(frame, runs=1), pyncc2.predict(frame, frame)):
        used, total, most = result.reliance
        assert (most[0][0], total) == ("strong", 5)
        assert 2 <= used <= 4


def test_a_decision_holds_where_its_range_is_on_one_side_of_the_threshold():
    frame = patients(seed=1)
    found = validated(frame, gamma=3, threshold=0.3)
    for name in ("gaussian", "nbc"):
        answers, indicators = found.predictions[name], found.indicators[name]
        holds = (answers.lower[:, 1] > 0.3) | (answers.upper[:, 1] < 0.3)
        right = frame.outcome.to_numpy() == answers.labels
        assert 0.5 < holds.mean() == pytest.approx(indicators["decision_holds"].mean) != 1
        assert indicators["accuracy_when_holding"].mean == pytest.approx(right[holds].mean())
    assert "decision_holds" not in validated(frame).indicators["gaussian"]


def test_nbcs_decisions_are_counted_by_their_ranges_even_if_none_is_kept():
    plain, kept = (
        pyncc2.cross_validate(patients(), runs=1, predictions=keep, gamma=3).indicators["nbc"]
        for keep in (False, True)
    )
    assert plain["decision_holds"].mean == kept["decision_holds"].mean < 0.99


def test_degrees_of_possibility_give_no_sets_under_a_declaration():
    found = pyncc2.test(patients(), patients(seed=1), classifiers="npc", non_mar_testing=["echo"])
    assert found.predictions["npc"].sets is None
    assert "u65" not in found.indicators["npc"]


class OnlySets(Learner):
    title, gives = "Always both classes", frozenset({"sets"})

    def fit(self, training):
        return None

    def answer(self, model, query):
        return Answer(sets=np.ones((query.n_rows, 2), bool))


def test_a_classifier_of_sets_alone_gets_no_accuracy_and_no_scores(monkeypatch):
    monkeypatch.setitem(REGISTRY, "both", OnlySets)
    found = pyncc2.cross_validate(patients(), runs=1, classifiers="both", predictions=True)
    answers, u65 = found.predictions["both"], found.indicators["both"]["u65"]
    assert (answers.labels, answers.scores, answers.ambiguity) == (None, None, None)
    assert "accuracy" not in found.indicators["both"]
    assert u65.low < u65.mean == pytest.approx(0.65)
    assert "Always both classes" in found.to_html()


class Fragile(GaussianNB):
    """It fails from its third fit on, when earlier folds have been scored."""

    fits = itertools.count(1)

    def fit(self, X, y):
        if next(self.fits) >= 3:
            raise ZeroDivisionError("out of luck")
        return super().fit(X, y)


@pytest.mark.parametrize("job", ["cv", "test"])
def test_a_leader_that_fails_loses_no_other_result(job, monkeypatch):
    monkeypatch.setattr(Fragile, "fits", itertools.count(1 if job == "cv" else 3))
    frame = scored().drop(columns="site")

    def run(classifiers):
        options = {"classifiers": classifiers, "score": "risk", "by": "sign", "coverage": 0.9}
        if job == "test":
            return pyncc2.test(patients(), frame, **options)
        return pyncc2.cross_validate(frame, runs=2, folds=3, predictions=True, **options)

    found, without = run({"mine": Fragile(), "other": GaussianNB()}), run({"other": GaussianNB()})
    assert list(found.failures) == ["mine"]
    assert "out of luck" in found.failures["mine"]
    assert found.predictions.keys() == without.predictions.keys()
    for field in ("leader", "indicators", "differences", "subgroups", "findings"):
        assert getattr(found, field) == getattr(without, field)
    assert "out of luck" in found.to_html()


def test_an_empty_set_is_a_miss_and_no_larger_set():
    sets = np.array([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 0, 0]], bool)
    rows = ScoredAnswers(Answer(sets=sets), Truth(np.zeros(4, int), DecisionProblem(np.ones(3))))
    wanted = {"determinacy": 1 / 4, "coverage": 1 / 2, "u65": 1.65 / 4, "set_accuracy": 1}
    for key, figure in (wanted | {"set_size": 2}).items():
        assert np.divide(*METRICS[key].by_fold(rows)) == pytest.approx([figure])
