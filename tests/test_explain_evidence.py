"""The evidence classifier's account of a row."""

import re

import numpy as np
import pytest

import pyncc2

OPTIONS = [{}, {"cost": {"b": 3}, "prevalence": {"a": 0.5}, "gap_as_value": ["x", "k"]}]
NEW = ["0.3,u,v", "?,u,u", "-1,?,v", "?,?,?"]


@pytest.fixture
def training(write):
    """x tells a from the others, and only k and m together tell b from c."""
    rng = np.random.default_rng(0)
    x, (k, m) = rng.normal(size=400).round(1), rng.choice(["u", "v"], (2, 400))
    labels = np.where(x + rng.normal(0, 0.6, 400) > 0.5, "a", np.where(k == m, "b", "c"))
    cells = np.column_stack([x, k, m])
    cells[rng.random(cells.shape) < 0.1] = "?"
    lines = (",".join([*row, label]) for row, label in zip(cells, labels, strict=True))
    return write("t.csv", "\n".join(["x,k,m,class", *lines]))


@pytest.fixture
def rows(write):
    return lambda lines: write("n.csv", "\n".join(["x,k,m", *lines]))


@pytest.mark.parametrize("options", OPTIONS)
def test_the_contributions_add_up_to_the_predicted_score(options, training, rows):
    options = options | {"classifiers": ["evidence"]}
    result = pyncc2.predict(training, rows(NEW), **options)
    found = [row.account for row in pyncc2.explain(training, rows(NEW), resamples=0, **options)]
    assert ("k", "m") in [term.features for term in found[0].contributions]
    predicted = result.predictions["evidence"]
    for account, label, chances in zip(found, predicted.labels, predicted.scores, strict=True):
        total = np.sum([account.base, *(term.scores for term in account.contributions)], axis=0)
        assert total == pytest.approx(account.scores, abs=1e-12)
        assert np.exp(total) / np.exp(total).sum() == pytest.approx(chances)
        assert account.label == label

        sums = " ".join(account.sentences).partition("Start:")[2].split(". The")[0]
        *parts, said = re.findall(r"[-+]\d+\.\d\d", sums)
        log_odds = np.log(account.posterior[account.label] / account.posterior[account.rival])
        assert float(said) == pytest.approx(log_odds, abs=0.0051)
        assert sum(map(float, parts)) == pytest.approx(log_odds, abs=0.0051 * len(parts))


def holds(stretch, value):
    if stretch in ("u", "v", "any number"):
        return stretch in (value, "any number")
    ends = dict(re.findall(r"(from|below) ([-\d.]+)", stretch))
    return float(ends.get("from", "-inf")) <= float(value) < float(ends.get("below", "inf"))


@pytest.mark.parametrize("options", OPTIONS)
def test_a_prospect_equals_filling_the_gap_with_each_value(options, training, rows):
    model = pyncc2.fit(training, classifiers=["evidence"], **options)
    found = [row.account for row in pyncc2.explain(model, rows(NEW))]
    assert [len(account.prospects) for account in found] == [0, 1, 1, 3]
    assert any(prospect.answers for prospect in found[1].prospects)
    for line, account in zip(NEW, found, strict=True):
        for prospect in account.prospects:
            j = "xkm".index(prospect.feature)
            values = ["u", "v"] if j else [f"{x:.1f}" for x in np.arange(-3, 3, 0.1)]
            cells = line.split(",")
            result = pyncc2.predict(
                model, rows(",".join([*cells[:j], v, *cells[j + 1 :]]) for v in values)
            )
            predicted = result.predictions["evidence"]
            chances = predicted.scores[:, result.classes.index(account.label)]
            assert (prospect.low, prospect.high) == pytest.approx((chances.min(), chances.max()))
            for value, label in zip(values, predicted.labels, strict=True):
                said = [c for stretch, c in prospect.answers.items() if holds(stretch, value)]
                assert [label] == (said or [account.label])


def test_a_saved_model_gives_the_same_account(training, rows, cli, here):
    rows(NEW)
    cli("fit t.csv --classifier evidence -o m.json")
    expected = cli.json("explain t.csv n.csv --classifier evidence")["explanations"]
    assert cli.json("explain m.json n.csv --classifier evidence")["explanations"] == expected
    assert "The evidence classifier says" in cli("explain m.json n.csv --html").out
    assert "The evidence classifier says" in (here / "Results_EXPLAIN_n.html").read_text()
    cli("fit t.csv -o plain.json")
    refusal = cli.refusal("explain plain.json n.csv --classifier evidence", status=2)
    assert "needs the training rows" in refusal
