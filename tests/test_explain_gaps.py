"""What explain says of the gaps: tipping points, ranges, bins and values beyond those observed."""

import re

import numpy as np
import pytest

import pyncc2

COUNTS = {"high,ill": 24, "low,ill": 6, "?,ill": 10, "high,well": 12, "low,well": 36, "?,well": 12}


@pytest.fixture
def crp(write):
    write("n.csv", "crp\nhigh\n?\nlow\n")
    return write("t.csv", "crp,class\n" + "".join(f"{row}\n" * n for row, n in COUNTS.items()))


def test_tipping_points_worked_by_hand(crp, cli):
    high, gap, low = cli.json("explain t.csv n.csv")["explanations"]
    (own,) = pyncc2.explain(crp, "n.csv", rows=[2], non_mar_testing=["crp"])
    assert 1.5 < gap["tipping_point"]["nbc"] < own.tipping_point["nbc"]
    assert own.tipping_point["nbc"] == pytest.approx(2.237, abs=5e-4)
    assert "It doesn't weigh the gaps of crp." in own.sentences
    assert (low["tipping_point"], high["ranges"]) == ({"nbc": None}, {})
    assert (
        "This holds however much likelier some crp values are to go unrecorded." in low["sentences"]
    )
    (found,) = pyncc2.explain(
        crp, "n.csv", rows=[1], classifiers="nbc", threshold=0.6, positive="ill", gamma=4
    )
    assert found.tipping_point["nbc"] == pytest.approx(3.538, abs=5e-4)
    span = found.ranges["nbc"]
    assert (span.lower["ill"], span.upper["ill"]) == pytest.approx((0.5928, 0.7104), abs=1e-4)
    assert found.sentences[2:4] == (
        "This holds unless some crp values are over 3.5 times as likely to go unrecorded as "
        "others.",
        "Allowing for what the gaps may hide, the probability of ill is from 59.3% to 71.0%.",
    )


@pytest.mark.parametrize("name", ["nbc", "evidence", "gaussian"])
@pytest.mark.parametrize("declared", [{}, {"non_mar_testing": ["pension", "standby-pay"]}])
def test_an_answer_tips_just_at_its_tipping_point(name, declared, here):
    options = {"classifiers": name, "resamples": 0, **declared}
    found = pyncc2.explain("train.arff", "noclass.arff", **options)
    tipping = [row for row in found if row.tipping_point[name]][:3]
    assert tipping
    for row in tipping:
        for change, holds in ((0.999, True), (1.001, False)):
            gamma = row.tipping_point[name] * change
            (there,) = pyncc2.explain(
                "train.arff", "noclass.arff", rows=[row.row], gamma=gamma, **options
            )
            assert (max(there.ranges[name].lower.values()) > 0.5) == holds


def test_the_feature_that_matters_most_is_named(write):
    rng = np.random.default_rng(0)
    labels = rng.integers(0, 2, 300)
    weak, strong, seen = (
        np.where(rng.random(300) < p, labels, 1 - labels) for p in (0.6, 0.9, 0.7)
    )
    rows = (f"v{a},v{b},v{c},c{d}\n" for a, b, c, d in zip(weak, strong, seen, labels, strict=True))
    write("t.csv", "weak,strong,seen,class\n" + "".join(rows))
    gaps, complete = pyncc2.explain("t.csv", write("n.csv", "weak,strong,seen\n,,v1\nv0,v1,v1\n"))
    assert gaps.tipping_feature == {"nbc": "strong"}
    said = r"some strong values \(or those of 1 other feature with gaps\) .*; strong matters most"
    assert re.search(said, " ".join(gaps.sentences))
    assert (complete.tipping_point, complete.tipping_feature) == ({"nbc": None}, {"nbc": None})
    assert "holds" not in " ".join(complete.sentences)


@pytest.fixture
def hidden_highs(write):
    """No level above 60 was recorded in training."""
    rng = np.random.default_rng(0)
    level = rng.uniform(0, 100, 600).round(1)
    ill = np.where(level + rng.normal(0, 12, 600) > 40, "ill", "well")
    rows = (f"{x if x <= 60 else ''},{c}\n" for x, c in zip(level, ill, strict=True))
    write("n.csv", "level\n90\n55\n")
    return write("t.csv", "level,class\n" + "".join(rows))


@pytest.mark.parametrize("options", [{"non_mar_training": True}, {"gamma": 1.5}])
def test_a_claim_about_a_bin_says_so(options, hidden_highs):
    model = pyncc2.fit(hidden_highs, **options)
    beyond, inside = pyncc2.explain(model, "n.csv")
    said = " ".join(beyond.sentences)
    assert "under every" not in said
    assert f"about the bin level {beyond.evidence[0].bin}, and not about level = 90." in said
    assert re.search(r"level = 90 lies beyond all .* \(0(\.\d)? to (59\.\d|60)\)", said)
    assert "beyond" not in " ".join(inside.sentences)


def test_a_number_without_a_cut_is_said_to_be_left_out(write):
    rows = (f"{i % 7 if i % 5 else ''},{'uv'[i % 2]},{'ab'[i % 2]}\n" for i in range(70))
    write("t.csv", "x,k,class\n" + "".join(rows))
    (found,) = pyncc2.explain(
        "t.csv", write("n.csv", "x,k\n3,u\n"), non_mar_training=["x"], as_is=True
    )
    assert "under every" not in found.sentences[0]
    assert found.sentences[0].endswith("does not show it to be safe from the gaps of x.")


def test_marks_stand_beside_the_answer(crp, write, cli):
    write("n.csv", "crp\nhigh\nraised\nlow\n")
    found = pyncc2.explain(crp, "n.csv", classifiers="evidence")
    assert [bool(row.marks) for row in found] == [False, True, False]
    assert "Caution for this row: 'crp' has a value unknown" in cli("explain t.csv n.csv").out
    assert any("unknown" in sentence for sentence in found[1].account.sentences)


def test_a_page_says_nothing_false_of_a_row_with_a_gap(write, cli, here):
    write("t.csv", "a,b,class\n" + "u,u,x\nu,v,x\nv,v,y\nv,u,x\nv,u,y\n" * 6)
    write("n.csv", "a,b\n,u\n")
    cli("explain t.csv n.csv --html")
    page = (here / "Results_EXPLAIN_n.html").read_text("utf-8")
    assert "no missing value" not in page
    assert "some a values" in page
