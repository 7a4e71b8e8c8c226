"""Gamma: the formulas against enumeration, a worked example, and the laws."""

import itertools

import numpy as np
import pandas as pd
import pytest
from studies import patients

import pyncc2
from pyncc2._arrays import Sample, is_missing
from pyncc2._learning.batched.credal_sets import posterior_bounds
from pyncc2._learning.batched.credal_tables import Pairs, log_infimum
from pyncc2._learning.batched.folds import Splits
from pyncc2._learning.classifiers.answer import Answer, Query
from pyncc2._learning.classifiers.band_counts import BandCounts
from pyncc2._learning.classifiers.base import Learner
from pyncc2._learning.classifiers.counting import factors_under
from pyncc2._learning.classifiers.registry import learners_of
from pyncc2._learning.classifiers.training import FoldStack, TrainingSet
from pyncc2._learning.maths import gamma as formulas
from pyncc2._learning.maths.decision import posteriors
from pyncc2._learning.preparation import task_of
from pyncc2._options.settings import NonMarFeatures, settings_of

FEATURES = ("marker", "echo", "sign")
THREE = {"classes": ("no", "mild", "yes"), "shares": (0.4, 0.3, 0.3)}
WITH_POSTERIORS = ["nbc", "evidence", "logistic", "gaussian"]


class Trial:
    """A classifier that has learnt a table, and is asked about that table's rows."""

    def __init__(self, frame, name="nbc", declared=((), ()), **options):
        base = name.removesuffix("+coverage")
        settings = settings_of({"classifiers": [base], **options})
        settings = settings._replace(declarations=NonMarFeatures(*declared))
        self.task = task_of(pyncc2.read_table(frame, as_is=True)._table, settings)[0]
        self.learners = {learner.name: learner for learner in learners_of(self.task.settings)}
        self.learner, training = self.learners[name], TrainingSet.whole(self.task)
        self.models = {key: self.learners[key].fit(training) for key in (base, name)}
        self.model, sample = self.models[name], self.task.sample
        self.query = Query(
            sample.columns, len(frame), self.task.assumptions, {}, training.band_counts
        )

    def under(self, gamma):
        return self.query.under(self.query.assumptions._replace(gamma=gamma))

    def answer(self, gamma=None, query=None):
        query = query or self.under(gamma)
        for name, model in self.models.items():
            query.answers[name] = self.learners[name].classify(model, query)
        return query.answers[name]


def worked_example():
    rows = [("high", "ill")] * 24 + [("low", "ill")] * 6 + [(None, "ill")] * 10
    rows += [("high", "well")] * 12 + [("low", "well")] * 36 + [(None, "well")] * 12
    return pd.DataFrame(rows, columns=["crp", "state"])


@pytest.mark.parametrize(
    ("gamma", "high_row", "gap_row"),
    [
        (1, (0.6688, 0.6688), (0.4020, 0.4020)),
        (2, (0.6333, 0.6945), (0.3201, 0.4872)),
        (4, (0.5928, 0.7104), (0.2569, 0.5580)),
        (None, (0.4888, 0.7291), (0.1658, 0.6688)),
    ],
)
def test_the_ranges_of_the_worked_example(gamma, high_row, gap_row):
    both, own = (
        Trial(worked_example(), declared=(training, ("crp",))).answer(gamma)
        for training in (("crp",), ())
    )
    assert (both.lower[0, 0], both.upper[0, 0]) == pytest.approx(high_row, abs=5e-5)
    assert (own.lower[30, 0], own.upper[30, 0]) == pytest.approx(gap_row, abs=5e-5)
    assert (both.lower[30, 0] < own.lower[30, 0] - 0.005) == (gamma != 1)


def test_the_tipping_points_of_the_worked_example():
    for row, options, expected in [
        (30, {"declared": ((), ("crp",))}, 2.237),
        (0, {"threshold": 0.6}, 3.538),
    ]:
        trial = Trial(worked_example(), positive="ill", **options)
        points = trial.learner.margins(trial.model, trial.query).tipping_points()
        assert points[row] == pytest.approx(expected, abs=5e-4)


@pytest.mark.parametrize("gamma", [1, 1.5, 6, 1e4])
def test_the_limits_of_a_share_are_those_of_the_worst_corners(gamma):
    rng = np.random.default_rng(0)
    for _ in range(20):
        observed, f = rng.dirichlet(np.ones(4)), rng.random()
        odds = np.array([*itertools.product([1, gamma], repeat=4)])
        hidden = odds * observed / (odds @ observed)[:, None]
        ratios = ((1 - f) * observed + f * hidden) / observed
        expected = [ratios.min(axis=0), ratios.max(axis=0)]
        assert np.array(formulas.share_limits(f, observed, gamma)) == pytest.approx(
            np.array(expected)
        )


def test_without_a_limit_a_share_ranges_over_the_completions():
    seen, n_gaps = [0, 0, 0, 1, 2], 3
    shares = [(seen + list(fill)).count(0) / 8 for fill in itertools.product(range(3), repeat=3)]
    limits = np.array(formulas.share_limits(np.array(n_gaps / 8), np.array(3 / 5), np.inf))
    assert limits * 3 / 5 == pytest.approx([min(shares), max(shares)])


@pytest.mark.parametrize("gamma", [1, 1.5, 6, 1e4])
def test_an_own_gaps_factor_is_that_of_the_worst_corner(gamma):
    q = np.random.default_rng(1).dirichlet(np.ones(5), (30, 2))
    odds = np.array([*itertools.product([1, gamma], repeat=5)]).T
    expected = (q[:, 0] @ odds / (q[:, 1] @ odds)).min(axis=1)
    assert formulas.own_gap_factors(q.T, np.zeros((2, 30)), gamma)[0, 1] == pytest.approx(expected)


@pytest.mark.parametrize("gamma", [1, 1.5, 6, 1e4])
def test_with_training_gaps_it_bounds_the_corners_of_all_three_mechanisms(gamma):
    rng = np.random.default_rng(2)
    odds = np.array([*itertools.product([1, gamma], repeat=4)])
    for _ in range(20):
        q, f = rng.dirichlet(np.ones(4), 2), rng.random(2)
        hidden = odds * q[:, None] / (q @ odds.T)[:, :, None]
        in_c, in_d = ((1 - f)[:, None, None] * q[:, None] + f[:, None, None] * hidden) @ odds.T
        worst = (in_c[:, None] / in_d).min()
        found = formulas.own_gap_factors(q.T, f, gamma)[0, 1]
        assert max(worst**2.5, 1 / gamma) - 1e-12 <= found <= worst + 1e-12


def test_a_gap_that_went_by_the_class_in_training_may_tell_the_class():
    """The feature's values tell nothing, so no preference among them could move the odds."""
    rows = [(value, "ill") for value in ("a", "b", None, None, None, None) * 20]
    rows += [
        (value, "well")
        for value in ("a", "b", "a", "b", "a", None, "b", "a", "b", "a", "b", None) * 10
    ]
    trial = Trial(pd.DataFrame(rows, columns=["crp", "state"]))
    assert trial.answer(2).upper[2, 0] == pytest.approx(2 / 3)
    assert trial.answer(10).upper[2, 0] > 80 / (80 + 20)
    alone = Trial(pd.DataFrame(rows, columns=["crp", "state"]), declared=((), ("crp",)))
    assert alone.answer(10).lower[2, 0] == pytest.approx(0.5)


def test_gaps_at_random_seldom_count_as_going_by_the_class():
    rows = np.array([60, 140])
    rates = formulas.gap_rates(np.random.default_rng(0).binomial(rows, 0.2, (2000, 2)), rows)
    assert 0.01 < (rates[:, 0] != rates[:, 1]).mean() < 0.05


def limits(f, p, gamma):
    return 1 - f + f / (p + gamma * (1 - p)), 1 - f + f * gamma / (gamma * p + 1 - p)


def plain_factors(trial, row, gamma):
    """F(c, d) of a classifier without bins, one feature and one value at a time."""
    n_classes = trial.task.sample.n_classes
    factors = np.ones((n_classes, n_classes))
    weights = trial.learner.reliance(trial.model, trial.query.assumptions)
    for j, banded in trial.query.band_counts.items():
        query, (gaps, *bands) = trial.query.take(np.array([row])), banded.counts
        if weights is not None and not weights[j] and not gaps.any():
            continue
        f = gaps / banded.counts.sum(axis=0)
        if not is_missing(query.columns[j])[0]:
            p = (bands[banded.locate(query.columns[j])[0]] + 0.5) / (sum(bands) + len(bands) / 2)
            low, high = limits(f, p, gamma)
            factors *= low[:, None] / high
            continue
        q = []
        for value, band in zip(banded.values, bands, strict=True):
            query.columns[j][0] = value
            q.append(
                band.sum() * posteriors(trial.learner.answer(trial.model, query).log_scores)[0]
            )
        q = q / sum(q)
        sets = (gamma - 1) * np.array([*itertools.product([0, 1], repeat=len(q))])
        least, most = (1 + sets @ (q * limit) for limit in limits(f, q, gamma))
        by_value = (least[:, :, None] / most[:, None, :]).min(axis=0).clip(1 / gamma)
        rates = formulas.gap_rates(gaps, banded.counts.sum(axis=0))
        rates = rates.clip(min=rates.max() / gamma)
        factors *= np.minimum(by_value, rates[:, None] / rates)
    np.fill_diagonal(factors, 1)
    return factors


@pytest.mark.parametrize("name", ["evidence", "logistic", "gaussian"])
def test_any_classifiers_ranges_follow_the_plain_formulas(name):
    trial = Trial(patients(**THREE), name, cost={"yes": 2})
    answer, cost = trial.answer(3), np.exp(trial.query.assumptions.log_cost)
    for row in range(40):
        chance, factors = posteriors(answer.log_scores[row]), plain_factors(trial, row, 3)
        assert answer.lower[row] == pytest.approx(chance / (chance / factors).sum(axis=1))
        assert answer.upper[row] == pytest.approx(chance / (chance @ factors))
        weighed = cost * chance
        assert (answer.possible[row] == (weighed[:, None] * factors <= weighed).all(axis=0)).all()


@pytest.mark.parametrize("name", ["nbc", "evidence", "logistic"])
def test_without_gamma_a_range_holds_every_completion_of_the_row(name):
    frame = patients(600).assign(
        outcome=lambda f: np.where((f.echo > 0) ^ (f.sign == "present"), f.outcome, "no")
    )
    trial = Trial(frame, name, declared=((), FEATURES))
    answer, columns = trial.answer(), trial.query.columns
    for echo, sign in itertools.product(np.nanquantile(columns[1], np.linspace(0, 1, 30)), [0, 1]):
        filled = [
            columns[0],
            np.nan_to_num(columns[1], nan=echo),
            np.where(columns[2] < 0, sign, columns[2]),
        ]
        query = Query(filled, len(frame), trial.query.assumptions.under_mar())
        chance = posteriors(trial.learner.answer(trial.model, query).log_scores)
        assert (answer.lower - 1e-9 <= chance).all()
        assert (chance <= answer.upper + 1e-9).all()


@pytest.mark.parametrize(
    "options", [{}, {"epsilon": 0.3}, {"prevalence": {"yes": 0.1}, "cost": {"no": 2}}]
)
@pytest.mark.parametrize("gamma", [1.3, 4, 1000])
def test_ncc2_adds_the_factor_to_its_infimum_within_jncc2s_sets(gamma, options):
    trial = Trial(patients(90, **THREE), "ncc2", **options)
    adjusted, rows = trial.model.ask(trial.under(gamma))
    mar = adjusted._replace(adjustment=None)
    pairs = Pairs(*np.nonzero(np.ones((90, 1, 1)) * ~np.eye(3, dtype=bool)))
    log_h = np.zeros((90, 3, 3))
    log_h[pairs] = log_infimum(mar, rows, pairs)
    log_h += factors_under(trial.under(gamma).assumptions, mar.counts, rows).pairwise(rows)
    spared = (log_h + mar.log_cost[:, None] - mar.log_cost <= 1e-9).all(axis=1)
    jncc2 = Trial(patients(90, **THREE), "ncc2", (FEATURES, FEATURES), **options)
    assert (trial.answer(gamma).sets == spared & jncc2.answer().sets | trial.answer().sets).all()

    queries = trial.query, trial.under(gamma), jncc2.query
    lower, upper = np.stack([posterior_bounds(*trial.model.ask(query)) for query in queries], 1)
    assert (np.diff(lower, axis=0) <= 1e-9).all()
    assert (np.diff(upper, axis=0) >= -1e-9).all()
    assert (lower[1] < lower[0] - 0.01).any()


@pytest.mark.parametrize("name", [*WITH_POSTERIORS, "ncc2", "nbc+coverage", "evidence+coverage"])
def test_gamma_one_is_mar_and_a_greater_gamma_never_narrows(name):
    options = {"coverage": 0.8, "prevalence": {"yes": 0.2}}
    trial = Trial(patients(**THREE), name, (FEATURES, FEATURES), **options)
    mar = trial.answer(query=trial.query.under(trial.query.assumptions.under_mar()))
    answers = [trial.answer(gamma) for gamma in (1, 1.1, 2, 5, 50, None)]
    assert all((answer.log_scores == mar.log_scores).all() for answer in answers)
    if name != "ncc2":
        assert answers[0].lower == pytest.approx(posteriors(mar.log_scores))
        assert answers[0].upper == pytest.approx(answers[0].lower)
        assert (np.diff([answer.lower for answer in answers], axis=0) <= 1e-12).all()
        assert (np.diff([answer.upper for answer in answers], axis=0) >= -1e-12).all()
    if name != "nbc":
        assert (answers[0].sets == mar.sets).all()
        assert not any((a.sets & ~b.sets).any() for a, b in itertools.pairwise(answers))
        assert answers[3].sets.sum() > mar.sets.sum()


@pytest.mark.parametrize("name", WITH_POSTERIORS)
def test_an_answer_changes_just_at_its_tipping_point(name):
    trial = Trial(patients(**THREE), name, cost={"yes": 2})
    margins = trial.learner.margins(trial.model, trial.query)
    points = margins.tipping_points()
    tipping = np.flatnonzero(np.isfinite(points))
    assert 0 < len(tipping) < len(points)
    for row in tipping[:12]:
        assert trial.answer(points[row] * (1 - 1e-6)).possible[row].sum() == 1
        assert trial.answer(points[row] * (1 + 1e-6)).possible[row].sum() > 1
    assert (trial.answer(1e12).possible[np.isinf(points)].sum(axis=1) == 1).all()
    assert (margins.holds(2.5) == (points > 2.5)).all()
    left = margins.lead + margins.log_factors(points).sum(axis=0)
    assert left.min(axis=1)[tipping] == pytest.approx(0, abs=1e-6)
    alone = Trial(patients(**THREE), name, (("echo",), ("echo",)), cost={"yes": 2})
    assert (margins.holds_by_feature(3)[1] == (alone.answer(3).possible.sum(axis=1) == 1)).all()


@pytest.mark.parametrize("name", [*WITH_POSTERIORS, "ncc2", "nbc+coverage"])
def test_a_table_without_gaps_is_unaffected(name):
    trial = Trial(patients(**THREE).dropna(), name, coverage=0.8)
    mar, answer = trial.answer(), trial.answer(20)
    assert np.array_equal(answer.sets, mar.sets)
    if name != "ncc2":
        assert answer.lower == pytest.approx(posteriors(mar.log_scores))
        assert answer.upper == pytest.approx(answer.lower)


@pytest.mark.parametrize("name", ["nbc", "ncc2", "ncc2:gamma=5,s=2"])
def test_a_stack_answers_as_its_training_sets_do(name):
    frame = patients(**THREE)
    frame.insert(1, "uncut", np.where(frame.index % 3, frame.index * 7 % 31, np.nan))
    trial = Trial(frame, name, gamma=3, predictions=True, prevalence={"yes": 0.2})
    stack = FoldStack(trial.task, Splits.holding_out([*trial.task.splitter.folds(2, 3)]))
    fast, slow = trial.learner.held_out(stack), Learner.held_out(trial.learner, stack)
    if name == "nbc":
        assert fast.lower == pytest.approx(slow.lower)
        doubted = trial.query.assumptions.doubted
        parts = [*Learner.held_out_margins(trial.learner, stack, doubted)]
        (whole,) = trial.learner.held_out_margins(stack, doubted)
        assert whole.holds(3).tolist() == [held for part in parts for held in part.holds(3)]
    else:
        assert (fast.sets == slow.sets).all()


@pytest.mark.parametrize(
    ("values", "sizes", "medians"),
    [
        (range(18), [3] * 6, [1, 4, 7, 10, 13, 16]),
        ([5, 5, 5, 5, 6, 7], [4, 1, 1], [5, 6, 7]),
        ([0] * 43 + [*range(1, 8)], [43, 7], [0, 4]),
        ([*range(1, 8)] + [9] * 43, [7, 43], [4, 9]),
        ([4, 4], [2], [4]),
    ],
)
def test_numbers_are_banded_by_sixths_or_by_value(values, sizes, medians):
    column = np.array([*values, np.nan])
    banded = BandCounts.of(Sample((column,), (None,), np.zeros(len(column), int), 1), 0)
    assert (banded.counts[:, 0].tolist(), banded.values.tolist()) == ([1, *sizes], medians)
    assert banded.locate(np.array([-1, 99, np.nan])).tolist() == [len(sizes), len(sizes), -1]


def test_a_model_that_lacks_its_bands_assumes_the_worst():
    trial = Trial(patients(), "evidence")
    known, query = trial.answer(3), trial.under(3)
    query.band_counts = {**query.band_counts, 1: BandCounts.unknown(query.band_counts[1].counts)}
    unknown = trial.answer(query=query)
    assert (unknown.upper >= known.upper - 1e-12).all()
    assert (unknown.upper > known.upper + 0.01).any()


def test_a_classifier_without_posteriors_gives_no_sets_where_gaps_are_in_doubt():
    trial = Trial(patients(), "npc", (("echo",), ()))
    assert trial.answer().sets is None
    assert "gives no sets" in trial.learner.note
    assert Trial(patients(), "npc").answer().sets is not None


def test_answers_keep_their_ranges_when_joined_and_taken():
    answer = Trial(patients()).answer(2)
    again = Answer.joined([answer.take(slice(0, 7)), answer.take(np.arange(7, 240))])
    assert (again.upper == answer.upper).all()
