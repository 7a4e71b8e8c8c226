"""With one site left out at a time, the sites' AUCs are pooled as in a meta-analysis."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from scipy.stats import norm
from statsmodels.stats.meta_analysis import combine_effects

import pyncc2
from pyncc2._learning.classifiers.answer import Answer
from pyncc2._validation.statistics import sites
from pyncc2._validation.statistics.scored import DecisionProblem, ScoredAnswers, Truth


def clinics(sizes=(150, 90, 120, 70), effects=(0.2, 1.6, 0.9, 1.2), seed=0):
    rng = np.random.default_rng(seed)
    site = np.repeat(np.arange(len(sizes)), sizes)
    y = rng.random(len(site)) < 0.35
    marker, echo = rng.normal([y * np.array(effects)[site], 0.5 * y]).round(3)
    outcome = np.where(y, "yes", "no")
    return pd.DataFrame({"site": site + 1, "marker": marker, "echo": echo, "outcome": outcome})


def left_out_in_turn(frame, **options):
    table = pyncc2.read_table(frame, group="site")
    return pyncc2.cross_validate(table, runs=1, folds=frame.site.nunique(), **options)


def pairs(scores, is_positive):
    ahead = np.subtract.outer(scores[is_positive], scores[~is_positive])
    return (ahead > 1e-12) + 0.5 * (abs(ahead) <= 1e-12)


def delong(wins):
    """Return the mean of a table of pairs, and its variance."""
    return wins.mean(), sum(wins.mean(k).var(ddof=1) / wins.shape[1 - k] for k in (0, 1))


def by_statsmodels(values, variances):
    found = combine_effects(np.array(values), np.array(variances), method_re="dl")
    assert found.tau2 > 0  # it lets a negative estimate stand
    return [found.mean_effect_re, *found.conf_int(use_t=True)[3]]


def limits(estimate):
    return [estimate.mean, estimate.low, estimate.high]


def test_the_pooled_auc_and_its_difference_are_those_of_statsmodels():
    frame = clinics()
    result = left_out_in_turn(frame, classifiers=["logistic"], predictions=True)
    rows = frame.iloc[result.held_out[:, 0] - 1]
    is_positive = (rows.outcome == "yes").to_numpy()

    def wins(name):
        scores = result.predictions[name].scores[:, 1]
        at_sites = ((rows.site == site).to_numpy() for site in range(1, 5))
        return [pairs(scores[here], is_positive[here]) for here in at_sites]

    aucs, variances = np.transpose([delong(table) for table in wins("logistic")])
    expected = expit(by_statsmodels(logit(aucs), variances / (aucs * (1 - aucs)) ** 2))
    assert limits(result.indicators["logistic"]["pooled_auc"]) == pytest.approx(expected)
    leads = [delong(a - b) for a, b in zip(wins("logistic"), wins("nbc"), strict=True)]
    found = limits(result.differences["nbc"]["pooled_auc"])
    assert found == pytest.approx(sites.random_effects(*np.transpose(leads)))


@pytest.mark.parametrize("count", [2, 3, 12])
def test_random_effects_are_those_of_statsmodels(count):
    rng = np.random.default_rng(count)
    values, variances = (
        rng.permutation(count) + rng.random(count) / 2,
        rng.uniform(0.01, 0.1, count),
    )
    found = sites.random_effects(values, variances)
    assert found == pytest.approx(by_statsmodels(values, variances))


def test_sites_that_agree_by_luck_give_no_narrower_interval_than_their_rows_allow():
    found = sites.random_effects(np.array([1.0, 1.0001, 1.0]), np.full(3, 0.03))
    assert found[1:] == pytest.approx(1 + 0.1 * norm.ppf([0.025, 0.975]), abs=1e-3)


@pytest.mark.parametrize(("count", "auc", "spread"), [(4, 0.6, 0), (4, 0.8, 0.4), (12, 0.95, 0.3)])
def test_the_interval_holds_the_typical_sites_auc_in_about_95_of_100_studies(count, auc, spread):
    rng, held = np.random.default_rng(0), []
    for _ in range(300):
        site = np.repeat(np.arange(count), rng.integers(30, 120, count))
        y = rng.random(len(site)) < 0.3
        shifts = np.sqrt(2) * norm.ppf(expit(rng.normal(logit(auc), spread, count)))
        scores = np.column_stack([0 * site, rng.normal(y * shifts[site])])
        truth = Truth(y.astype(int), DecisionProblem(np.ones(2), 1), site, site)
        found = sites.pooled_auc(ScoredAnswers(Answer(scores.argmax(axis=1), scores), truth))
        held.append(found.low <= auc <= found.high)
    assert 0.92 <= np.mean(held) <= 0.995


def test_the_report_and_its_findings_go_by_the_pooled_auc(cli, here):
    clinics(effects=(1.0, 1.3, 0.9, 1.2)).to_csv("t.csv", index=False)
    line = "cv t.csv --group site --folds 4 --threshold 0.3 --html"
    found = cli.json(line)
    plain, pooled = (found["indicators"]["evidence"][key] for key in ("auc", "pooled_auc"))
    assert plain["low"] < pooled["low"] - 0.05
    text = "pooled AUC: {:.3f} ({:.3f} to {:.3f})".format(*map(pooled.get, ("mean", "low", "high")))
    printed = " ".join(cli(line).out.split())
    assert text in printed
    assert "mean over 4 of the 4 groups" in printed
    assert not re.search("chance \\(an AUC|slope has none", printed)
    assert "Hartung J, Knapp G (2001)" in (here / "Results_CV_t.html").read_text("utf-8")


def test_a_small_site_is_left_out_and_a_site_with_no_wrong_pair_is_no_certainty():
    result = left_out_in_turn(clinics((150, 90, 40, 6), (1, 1, 6, 1)), classifiers=["logistic"])
    pooled = result.indicators["logistic"]["pooled_auc"]
    assert result.subgroups["site"]["3"].indicators["logistic"]["auc"].mean == 1
    assert pooled.rows == 280
    assert 0 < pooled.low < pooled.mean < pooled.high < 1
    assert "mean over 3 of the 4 groups" in result.to_html()


def test_nothing_is_pooled_over_small_groups_or_ordinary_folds():
    small = left_out_in_turn(clinics((40, 40, *[4] * 30), [1] * 32))
    assert "pooled_auc" not in small.indicators["nbc"]
    ordinary = pyncc2.cross_validate(pyncc2.read_table(clinics(), group="site"), runs=1, folds=2)
    assert "pooled_auc" not in ordinary.indicators["nbc"]


def test_an_existing_score_is_pooled_too():
    frame = clinics().assign(rule=lambda rows: 10 * rows.marker + 100)
    table = pyncc2.read_table(frame, group="site", class_name="outcome", score=["rule"])
    result = pyncc2.cross_validate(table, runs=1, folds=4, classifiers=["evidence"])
    assert 0.6 < result.indicators["score:rule"]["pooled_auc"].mean < 0.8
    assert result.differences["score:rule"]["pooled_auc"].low < 0
