"""Which classifier leads a run, what a model leans on, and values on a cut."""

import numpy as np
import pandas as pd
import pytest
from studies import patients

import pyncc2
from pyncc2._learning.batched.folds import Splits
from pyncc2._learning.classifiers.answer import Query, Reliance
from pyncc2._learning.classifiers.registry import learners_of
from pyncc2._learning.classifiers.training import FoldStack, TrainingSet
from pyncc2._learning.maths.decision import posteriors
from pyncc2._learning.maths.discretize import bins, midpoints
from pyncc2._learning.preparation import task_of
from pyncc2._options.settings import Settings


def task_with_noise(n_noisy, **options):
    frame = patients()[["marker", "outcome"]]
    for j in range(n_noisy):
        frame.insert(0, f"noise{j}", np.random.default_rng(j + 50).normal(size=len(frame)))
    return task_of(pyncc2.read_table(frame)._table, Settings(**options))[0]


@pytest.mark.parametrize(
    ("n_noisy", "options", "leader"),
    [
        (2, {}, "nbc"),
        (3, {}, "evidence"),
        (3, {"classifiers": ("nbc",)}, "nbc"),
        (0, {"cost": (("yes", 3.0),)}, "evidence"),
        (0, {"prevalence": (("yes", 0.1),)}, "evidence"),
        (0, {"threshold": 0.2, "classifiers": ("gaussian", "evidence")}, "gaussian"),
    ],
)
def test_evidence_leads_under_costs_or_without_cuts(n_noisy, options, leader):
    assert task_with_noise(n_noisy, **options).settings.leader == leader


@pytest.mark.parametrize("name", ["nbc", "evidence", "logistic", "forest"])
def test_a_model_leans_most_on_the_useful_feature(name):
    task = task_with_noise(2, classifiers=(name,))
    (learner,) = (learner for learner in learners_of(task.settings) if learner.name == name)
    stack = FoldStack(task, Splits.holding_out([*task.splitter.folds(1, 2)]))
    reliance = Reliance.of(learner.held_out(stack).remarks)
    assert reliance.ranked()[0] == 2
    assert reliance.shares.sum() == pytest.approx(1)
    assert name != "nbc" or (reliance.features_used, reliance.ranked()) == (1, [2])


@pytest.mark.parametrize("options", [{}, {"gap_as_value": ("echo", "sign")}])
def test_the_workings_of_nbc_add_up_to_its_scores(options):
    settings = Settings(prevalence=(("yes", 0.1),), **options)
    task = task_of(pyncc2.read_table(patients())._table, settings)[0]
    nbc, query = learners_of(settings)[0], Query(task.sample.columns, 240, task.assumptions)
    model = nbc.fit(TrainingSet.whole(task))
    added = nbc.additive_model(model, task.assumptions).log_scores(query)
    assert posteriors(added) == pytest.approx(posteriors(nbc.answer(model, query).log_scores))


@pytest.mark.parametrize("unit", [1, 0.1, 1000, 1 / 18.016, -2.54, 1e-9])
def test_a_value_on_a_cut_falls_below_in_any_units(unit):
    tenths = np.arange(-500, 500)
    low, middle, high = np.sort([(tenths + step) / 10 * unit for step in (-1, 0, 1)], axis=0)
    found = [
        bins(cut[None], np.array(values))
        for cut, *values in zip(midpoints(low, high), middle, high, strict=True)
    ]
    assert (np.array(found) == [0, 1]).all()


@pytest.mark.parametrize("low", [1.0, -1.0, 27.3, -1e300, 0.0, 2.0**52])
def test_a_cut_parts_neighbouring_floats(low):
    values = np.array([low, np.nextafter(low, np.inf)])
    assert bins(midpoints(values[:1], values[1:]), values).tolist() == [0, 1]


def test_a_new_row_on_a_cut_gets_the_lower_bins_class():
    values = [26.1, 26.5, 26.8, 27.2, 27.4, 27.9, 28.3, 29.5]
    training = pd.DataFrame({"bmi": values, "ill": ["no"] * 4 + ["yes"] * 4})
    assert '"nbc": "no"' in pyncc2.predict(training, pd.DataFrame({"bmi": [27.3]})).to_json()
