import math

import numpy as np
import pandas as pd
import pytest
from studies import patients, saved

import pyncc2


@pytest.mark.parametrize("pooled", [False, True])
def test_the_sets_follow_the_recipe(pooled):
    """The limits come from a plain 5-fold cross-validation of the training rows."""
    training, new = patients(120), patients(200, seed=1)
    inner = pyncc2.cross_validate(training, runs=1, folds=5, predictions=True)
    y = (training.outcome == "yes").to_numpy(int)
    scores = -np.log(inner.predictions["nbc"].scores[np.arange(120), y])
    by_class = [scores if pooled else scores[y == c] for c in (0, 1)]
    limits = np.array([np.sort(part)[math.ceil((len(part) + 1) * 0.8) - 1] for part in by_class])
    found = pyncc2.predict(training, new, coverage=0.8, pooled=pooled).predictions
    wanted = -np.log(found["nbc"].scores) <= limits + 1e-9
    empty = ~wanted.any(axis=1)
    wanted[empty, found["nbc"].scores[empty].argmax(axis=1)] = True
    assert (found["nbc+coverage"].sets == wanted).all()


def test_a_rare_class_is_covered_unless_the_limit_is_pooled(cli):
    saved(patients(3000, shares=(0.93, 0.07)), "p.csv")
    line = "cv p.csv --runs 1 --folds 3 --coverage 0.9 --classifier gaussian"
    by_class, pooled = (cli.json(line + more)["class_coverage"] for more in ("", " --pooled"))
    assert [figure["mean"] for figure in by_class["gaussian+coverage"]] == pytest.approx(
        [0.9, 0.9], abs=0.03
    )
    assert min(figure["mean"] for figure in by_class["nbc+coverage"]) > 0.87
    assert pooled["gaussian+coverage"][1]["mean"] < 0.6


def test_cv_sets_its_limits_inside_each_training_set():
    frame = patients(90)
    result = pyncc2.cross_validate(frame, runs=1, folds=3, coverage=0.8, predictions=True)
    held = result.held_out[:, 2] == 2
    alone = pyncc2.predict(frame[~held], frame[held], coverage=0.8)
    assert (
        result.predictions["nbc+coverage"].sets[held] == alone.predictions["nbc+coverage"].sets
    ).all()


def test_a_small_class_is_in_every_set_and_an_empty_one_in_none(here):
    frame = patients(60)
    frame.loc[:2, "outcome"] = "odd"
    frame["outcome"] = pd.Categorical(frame.outcome, ["no", "yes", "odd", "unseen"])
    pyncc2.fit(frame, coverage=0.9).save("m.json")
    for source in (frame, pyncc2.load_model("m.json")):
        result = pyncc2.predict(source, frame, coverage=0.9)
        sets = dict(zip(result.classes, result.predictions["nbc+coverage"].sets.T, strict=True))
        assert sets["odd"].all()
        assert not sets.get("unseen", np.zeros(1)).any()
        assert any("limit for 'odd'" in notice for notice in result.notices)


def test_a_model_keeps_its_limits_and_refuses_what_would_undo_them(cli):
    flags = "--coverage 0.9 --classifier logistic"
    wanted = cli.json(
        f"predict {flags}", saved(patients(), "a.csv"), saved(patients(seed=1), "b.csv")
    )
    cli(f"fit a.csv -o m.json {flags}")
    assert cli.json("predict m.json b.csv")["predictions"] == wanted["predictions"]
    assert set(wanted["predictions"][0]["logistic+coverage"]) >= {"class", "scores", "plausible"}
    assert "training rows" in cli.refusal("predict m.json b.csv --coverage 0.8", status=2)
    assert "limits" in cli.refusal("predict m.json b.csv --prevalence yes=0.1", status=2)
    assert "can't be updated" in cli.refusal("fit b.csv --update m.json")
    assert "can't be saved" in cli.refusal("fit a.csv -o n.json --classifier forest", status=2)
