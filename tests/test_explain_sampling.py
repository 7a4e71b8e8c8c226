"""The bootstrap interval of explain."""

import numpy as np
import pytest

import pyncc2
from pyncc2._learning.batched.folds import FoldSplitter


def save(write, name, rows, header="x,k,c"):
    return write(name, "\n".join([header, *rows]))


def drawn(rng, n):
    labels = rng.integers(0, 2, n)
    x, k = rng.normal(2 * labels).round(2), rng.choice(["u", "v", "?"], n)
    return [f"{a},{b},{'ab'[c]}" for a, b, c in zip(x, k, labels, strict=True)]


@pytest.mark.parametrize("options", [{}, {"gap_as_value": ["k"], "prevalence": {"b": 0.1}}])
def test_the_interval_equals_refitting_each_resample_from_its_own_file(options, write):
    rows = drawn(np.random.default_rng(0), 60)
    options = options | {"classifiers": "nbc", "as_is": True}
    new = save(write, "n.csv", ["0.9,u", "1.2,?", "?,v"], "x,k")
    found = pyncc2.explain(save(write, "t.csv", rows), new, resamples=40, seed=7, **options)
    chances = []
    for resample in FoldSplitter(np.zeros(60), 7).resamples(40):
        result = pyncc2.predict(save(write, "r.csv", [rows[i] for i in resample]), new, **options)
        scores = result.predictions["nbc"].scores
        chances.append([scores[i, result.classes.index(row.nbc)] for i, row in enumerate(found)])
    expected = np.sort(chances, axis=0)[[1, -2]].T
    assert np.array([row.bootstrap for row in found]) == pytest.approx(expected)


def test_resamples_draw_rows_evenly_and_groups_whole():
    groups = np.array([5, 9, 5, 2, 9, 9])
    counts = np.array(
        [np.bincount(r, minlength=6) for r in FoldSplitter(groups, 1, groups).resamples(900)]
    )
    assert (counts[:, [0, 1, 1]] == counts[:, [2, 4, 5]]).all()
    assert (counts[:, [0, 1, 3]].sum(axis=1) == 3).all()
    assert counts.mean(axis=0) == pytest.approx(1, abs=0.1)


def test_repeated_rows_narrow_the_interval_unless_they_are_grouped(cli, write):
    rows = [row.partition(",")[2] for row in drawn(np.random.default_rng(1), 80)]
    save(write, "t.csv", [f"p{i},{row}" for i, row in enumerate(rows)] * 9, "patient,k,c")
    save(write, "n.csv", ["q,u"], "patient,k")
    widths = {}
    for option in ("--as-is --ignore", "--group"):
        found = cli.json(f"explain t.csv n.csv {option} patient")["bootstrap"]
        widths[found["unit"]] = found["intervals"][0]["high"] - found["intervals"][0]["low"]
    assert widths["groups"] / widths["rows"] == pytest.approx(3, rel=0.25)


def test_the_interval_is_seeded_and_needs_the_rows(cli):
    line = "explain train.arff noclass.arff"
    first = cli.json(line)["bootstrap"]
    assert cli.json(f"{line} --row 5")["bootstrap"]["intervals"] == [first["intervals"][4]]
    assert cli.json(f"{line} --seed 2")["bootstrap"]["intervals"] != first["intervals"]
    assert cli.json(f"{line} --resamples 0")["bootstrap"] is None
    assert "at least 40" in cli.refusal(f"{line} --resamples 5", status=2)
    cli("fit train.arff -o m.json")
    assert cli.json("explain m.json noclass.arff")["bootstrap"] is None
    assert "give the training file" in cli("explain m.json noclass.arff").out
