"""The questions on a training table: what each rule must see, and what it must let pass."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from checked import N, answers, arff, questions, read, study
from sklearn.metrics import roc_auc_score

import pyncc2
from pyncc2._data.checks.follow_up import names_follow_up
from pyncc2._data.checks.imputations import shared_cells
from pyncc2._data.checks.leaks import separation
from pyncc2._data.table.table import Attribute, Column

FOLLOW_UP = """
futime time Time_days time2death os_months OS.time survival_days fu_years FU PFS DFS_MONTHS rfstime
time_to_death days_to_last_followup daysToLastFollowUp survtime follow_up_time followupdays lenfol
Overall_Survival_(Months) months_from_surgery_to_death time_to_local_recurrence obs_time stime
time_in_study person_years days_at_risk relapse_free_days TimeToEvent t_event survival_5y_months
days_to_last_contact Überlebenszeit time_to_stroke stroke_days TIMESTROKE progression_free_survival
age_at_death F/U ttdeath exit_time Beobachtungszeit 生存时间
"""
BEFOREHAND = """
time_to_treatment door_to_needle_time protime prothrombin_time day visit_day year month age_years
age_in_months symptom_duration duration_of_symptoms_days years_since_relapse predicted_survival
time_from_relapse_to_treatment pack_years reaction_time iop_os lifetime study_time operation_time
sbp_at_6_months_followup free_t4 events_last_year time_since_stroke days months years weeks
risk_of_death_10_years ttr gestational_weeks years_of_education d_dimer vitamin_d t 2020 free_t3
freetime time_of_day total_time age 5-FU DFS70 event_count_12m age_at_first_stroke person_age
"""


@pytest.mark.parametrize("name", FOLLOW_UP.split())
def test_a_time_of_follow_up_is_known_by_its_name(name):
    assert names_follow_up(name, "stroke")


@pytest.mark.parametrize("name", BEFOREHAND.split())
def test_a_time_that_is_known_beforehand_is_not(name):
    assert not names_follow_up(name, "stroke")


@pytest.mark.parametrize("name", ["months", "N_Days", "studytime", "t"])
def test_a_bare_time_is_one_of_follow_up_only_beside_a_status(name):
    rows = study(**{name: range(3, 40)}, survival=["good", "poor"], day=range(9))
    assert len(read(rows).features) == 6
    asked = questions(rows.rename(columns={"outcome": "vital_status"}))
    assert re.findall("ignore='(.*?)'", asked) == [name]


def test_a_time_of_follow_up_is_known_by_its_variable_label(here):
    import pyreadstat

    rows = study(v7=AGES).astype({"v7": float})
    pyreadstat.write_sav(rows, "t.sav", column_labels={"v7": "Overall survival (months)"})
    assert "'v7' has the label 'Overall survival (months)'" in questions("t.sav")


def test_separation_is_the_auc_in_either_direction():
    rng = np.random.default_rng(0)
    for _ in range(50):
        first, second = (rng.normal(rng.normal(), 2, rng.integers(1, 40)).round() for _ in "ab")
        area = roc_auc_score([0] * len(first) + [1] * len(second), [*first, *second])
        assert separation(first, second) == pytest.approx(max(area, 1 - area))


def test_a_number_is_asked_about_exactly_if_its_auc_reaches_the_limit():
    rng, verdicts = np.random.default_rng(0), set()
    for seed in range(30):
        rows = study(seed=seed)
        shift = rng.choice([-3, 3]) * (rows.outcome == "ill")
        rows["marker"] = (rng.normal(20, 1, N) + shift).round(1).mask(rng.random(N) < 0.1)
        area = roc_auc_score(*(rows.dropna()[name] for name in ("outcome", "marker")))
        verdicts.add(separates := max(area, 1 - area) >= 0.98)
        if separates:
            assert f"AUC of {max(area, 1 - area):.3f}" in questions(rows)
        else:
            assert "marker" in read(rows).schema.names
    assert verdicts == {True, False}


def test_bands_of_a_number_are_a_question_and_one_distinct_class_is_not():
    rows = study(300)
    rows["outcome"] = pd.cut(rows.marker, [0, 4.5, 5.5, 6.5, 99], labels=[*"cadb"]).astype(str)
    assert "'marker' alone separates" in questions(rows)
    rows.loc[rows.outcome.isin(["a", "d"]), "outcome"] = "a"
    rows.loc[(rows.outcome == "a") & (rows.index % 2 == 0), "outcome"] = "d"
    assert "marker" in read(rows).schema.names


def test_a_small_wide_table_of_noise_has_no_separator():
    noise = np.random.default_rng(0).normal(10, 1, (10, 1000)).round(2)
    assert any(separation(column[:5], column[5:]) == 1 for column in noise.T)
    rows = pd.DataFrame(noise).add_prefix("g").assign(outcome=np.repeat(["ill", "well"], 5))
    assert len(read(rows).features) == 1000


def test_a_leak_is_found_whichever_rows_its_slips_are_in():
    rows = study(3000)
    rows.insert(0, "x", rows.outcome.str.upper())
    rows.loc[::31, "x"] = rows.x[::31].mask(np.arange(97) % 4 == 0, "ILL")
    for order in (rows, rows.sample(frac=1, random_state=0)):
        assert "'x' gives away the class" in questions(order)


def labels(sizes):
    return np.repeat([f"kind {chr(97 + k % 26) * (1 + k // 26)}" for k in range(len(sizes))], sizes)


@pytest.mark.parametrize(
    ("sizes", "is_asked"),
    [
        ([4] * 10 + [20] * 9, True),
        ([4] * 10 + [20] * 10, False),
        ([4] * 9 + [50], False),
        ([5] * 30, False),
        ([1] * 30 + [500] * 2, False),
    ],
)
def test_mostly_rare_labels_are_a_question(sizes, is_asked):
    rows = study(sum(sizes), x=np.random.default_rng(0).permutation(labels(sizes)))
    if is_asked:
        assert "10 of the 19 labels of 'x'" in questions(rows)
    assert "x" in read(rows, nominal=["x"] if is_asked else []).schema.names


@pytest.mark.parametrize("tick", ["x", 1, "yes"])
def test_a_gap_beside_one_value_answers_as_no_would(tick):
    ticked = np.random.default_rng(1).random(N) < np.where(study().outcome == "ill", 0.7, 0.2)
    rows, clean = study(x=np.where(ticked, tick, None)), study(x=np.where(ticked, "yes", "no"))
    assert "gap_as_value='x'" in questions(rows)
    found = pyncc2.predict(rows, rows, gap_as_value=["X"]).predictions["nbc"].scores
    assert found == pytest.approx(pyncc2.predict(clean, clean).predictions["nbc"].scores)


@pytest.mark.parametrize(("stray", "usual"), [(None, "f"), ("moved", None)])
def test_one_value_with_a_stray_gap_or_a_stray_value_is_no_question(stray, usual):
    assert len(read(study(x=[stray, *[usual] * N])).lines) == N


def test_the_library_says_how_to_read_a_table_whose_gaps_are_values():
    rows = study(x=["x", None])
    assert "read_table needs keep" in questions(rows)
    result = pyncc2.cross_validate(pyncc2.read_table(rows, keep="x"), gap_as_value=["x"], runs=1)
    assert result.indicators == pyncc2.cross_validate(rows, gap_as_value=["x"], runs=1).indicators


def test_a_shared_question_names_only_the_open_columns():
    rows = study(a=["x", None], b=[None, "x", "x"], c=[*range(30), -99], d=[-99, *range(40)])
    asked = questions(rows, keep=["a", "c"])
    assert re.findall("keep=('.*?'|\\[.*?\\])", asked) == ["'d'", "'b'"]


def changed(values, rows, change):
    return np.concatenate([change(values[:rows]), values[rows:]])


DRAW = np.random.default_rng(0)
AGES, PRESSURES = DRAW.integers(18, 91, 240), DRAW.normal(72, 13, 240).round()
CREATININE = DRAW.lognormal(0, 0.4, 240).round(2)


@pytest.mark.parametrize(
    ("values", "answer"),
    [
        (changed(AGES, 1, lambda _: [300]), "--missing x=300 "),
        (changed(AGES, 2, lambda _: [-50, 640]), "--missing x=-50 --missing x=640 "),
        (changed(PRESSURES, 1, np.zeros_like), "--missing x=0 "),
        (changed(PRESSURES, 70, np.zeros_like), "--missing x=0 "),
        (changed(PRESSURES, 1, lambda _: [-1]), "--missing x=-1 "),
        (changed(PRESSURES - 72, 3, lambda _: [-500] * 3), "--missing x=-500 "),
        (changed(PRESSURES + 100, 2, lambda _: [1.7, 1.82]), "--missing x=1.7 --missing x=1.82 "),
        (changed(CREATININE, 20, lambda few: (88.4 * few).round()), "--ignore x "),
        (changed(CREATININE, 120, lambda half: (88.4 * half).round()), "--ignore x "),
        (changed(CREATININE, 200, lambda most: (88.4 * most).round()), "--ignore x "),
        ([*(f"{age}%" for age in AGES[:50]), "750%"], '--missing "x=750%" '),
        ([*(f"{age} kg" for age in AGES[:50]), "999 kg"], '--missing "x=999 kg" '),
    ],
)
def test_a_far_cluster_is_a_question_that_either_answer_settles(values, answer, cli):
    study(240, x=values).to_csv("t.csv", index=False)
    asked = cli.refusal("cv t.csv")
    assert f"Pass {answer}" in asked
    for each in answers(asked):
        cli("cv t.csv --runs 1 --folds 2", *each)


HONEST = {
    "skewed": lambda rng, n: rng.lognormal(2, 1.5, n).round(1),
    "near zero": lambda rng, n: rng.exponential(5, n),
    "long tails": lambda rng, n: rng.standard_t(3, n).round(2),
    "often zero": lambda rng, n: (rng.random(n) < 0.5) * rng.normal(60, 5, n).round(),
    "seldom zero": lambda rng, n: (rng.random(n) < 0.85) * rng.lognormal(6, 1, n).round(),
    "counts": lambda rng, n: rng.negative_binomial(0.5, 0.1, n),
    "titres": lambda rng, n: 10 * 2 ** rng.integers(0, 11, n),
    "steps of five": lambda rng, n: rng.choice([1, *range(5, 100, 5)], n),
    "limits": lambda rng, n: [*map(str, rng.integers(50, 90, n - 2)), ">900", "<1"],
    "both signs": lambda rng, n: rng.normal(0, 900, n).round(1),
    "per cents": lambda rng, n: [*rng.integers(0, 40, n - 3), 97, 97, 97],
}


@pytest.mark.parametrize("kind", HONEST)
@pytest.mark.parametrize("n", [60, 500])
def test_honest_numbers_are_seldom_far(kind, n):
    rng, stops = np.random.default_rng(0), 0
    for _ in range(20):
        try:
            read(study(n, **{f"x{k}": HONEST[kind](rng, n) for k in range(5)}))
        except pyncc2.DataError:
            stops += 1
    assert stops <= 2


def test_zeros_are_real_if_a_tail_of_the_other_values_leads_to_them():
    rng = np.random.default_rng(0)
    usual, zeros = rng.normal(70, 2, 170).round(1), [0] * 40
    assert "missing='x=0'" in questions(study(210, x=[*usual, *zeros]))
    assert "x" in read(study(240, x=[*usual, *zeros, *range(8, 68, 2)])).schema.names


def test_a_second_unit_is_asked_about_in_a_score_and_in_a_condition():
    rows = study(240, x=changed(CREATININE, 60, lambda some: (88.4 * some).round()))
    for options in ({"score": ["x"]}, {"where": ["x>0.6"], "ignore": ["x"]}):
        assert "convert them in the file. Pass keep='x'" in questions(rows, **options)
        assert "x" not in read(rows, keep="x", **options).schema.names


def stack(name, numbers):
    copies = [study().assign(marker=study(seed=k).marker) for k in numbers]
    return pd.concat(copies, keys=numbers, names=[name]).reset_index(0)


@pytest.mark.parametrize("name", ["Imputation_", "_Imputation_", ".imp", "_mi_m", "imp_no"])
@pytest.mark.parametrize("options", [{}, {"only": ["age", "marker"]}, {"ignore": None}])
def test_stacked_imputations_are_a_question_until_one_copy_is_left(name, options):
    rows, options = stack(name, [1, 2, 3]), {k: v or [name] for k, v in options.items()}
    assert f"where='{name}=1'" in questions(rows, **options)
    assert "2 copies" in questions(rows, where=[f"{name}>1"], **options)
    assert len(read(rows, where=[f"{name}=2"], **options).lines) == N


def imputed(name, numbers):
    """Return a stack of one table, in whose copies a fifth of the measurements are drawn anew."""
    rng = np.random.default_rng(0)
    measured, gaps = rng.normal(50, 9, (N, 4)), rng.random((N, 4)) < 0.2
    copies = [
        pd.DataFrame(
            np.where(gaps, rng.normal(50, 9, (N, 4)), measured).round(1), columns=[*"abcd"]
        )
        for _ in numbers
    ]
    copies = [copy.join(study()) for copy in copies]
    return pd.concat(copies, keys=numbers, names=[name]).reset_index(0)


@pytest.mark.parametrize("numbers", [[1, 2, 3, 4, 5], [1, 2], ["imp0", "imp1", "imp2"]])
def test_a_stack_under_any_name_is_known_by_the_values_that_its_copies_share(numbers):
    rows = imputed("m", numbers).sample(frac=1, random_state=0)
    assert f"where='m={numbers[0]}'" in questions(rows)
    assert len(read(rows, where=[f"m={numbers[0]}"]).lines) == N


@pytest.mark.parametrize("share", [0, 0.3, 0.8])
@pytest.mark.parametrize("decimals", [0, 3])
def test_the_share_of_copied_cells_is_found_whatever_chance_adds(share, decimals):
    rng, n = np.random.default_rng(0), 100
    blocks, found = np.arange(2).repeat(n), []
    for _ in range(300):
        first, other = rng.normal(0, 30, (2, n)).round(decimals)
        values = np.append(first, np.where(rng.random(n) < share, first, other))
        found.append(shared_cells(blocks, Column(Attribute("x", None), values)))
    assert np.mean(found) == pytest.approx(share, abs=0.03)


@pytest.mark.parametrize("name", ["imputed", "MI", "arm"])
@pytest.mark.parametrize("cells", [[0, 0, 1], ["yes", "no"], [1, 2, 3], [1, 2, 3, 3]])
def test_a_flag_a_grade_or_an_arm_is_no_stack(name, cells):
    assert name in read(study(**{name: cells})).schema.names


def redcap(status=(0, 1, 2), ticks=(0, 1), name="visit_complete"):
    """Return rows whose first 40 forms were never opened."""
    rows = study()
    rows["outcome"] = np.where((rows.outcome == "ill") & (rows.index >= 40), ticks[1], ticks[0])
    return rows.assign(**{name: np.repeat(status, [40, 5, N - 45])})


@pytest.mark.parametrize(
    ("rows", "condition"),
    [
        (redcap(), "visit_complete!=0"),
        (redcap()[["visit_complete", "age", "marker", "outcome"]], "visit_complete!=0"),
        (redcap().assign(a_complete=np.arange(N) % 3, b_complete=2), "visit_complete!=0"),
        (redcap(status=(np.nan, 1, 2)), "visit_complete!=?"),
        (
            redcap(("Incomplete", "Unverified", "Complete"), ("Unchecked", "Checked"), "Complete?"),
            "Complete?!=Incomplete",
        ),
    ],
)
def test_an_outcome_on_a_form_that_was_never_filled_in_is_a_question(rows, condition):
    options = {"class_name": "outcome", "only": ["age", "marker"]}
    assert f"where='{condition}'" in questions(rows, **options)
    assert len(read(rows, where=[condition], **options).lines) == N - 40


@pytest.mark.parametrize(
    "rows",
    [
        redcap().assign(outcome=(study().outcome == "ill") * 1),
        redcap().assign(outcome=lambda rows: rows.outcome.mask(rows.index < 40)),
        redcap(status=(0, 0, 0)),
        redcap(status=(0, 1, 1), name="treatment_complete"),
    ],
    ids=["filled in", "gaps", "status unused", "no form"],
)
def test_other_incomplete_forms_are_no_question(rows):
    assert len(read(rows, class_name="outcome").lines) == N


def test_forms_that_have_nothing_to_do_with_the_class_are_seldom_a_question():
    rng, stops = np.random.default_rng(0), 0
    for seed in range(100):
        forms = {f"f{k}_complete": rng.choice([0, 2], N, p=[0.1, 0.9]) for k in range(8)}
        rows = study(seed=seed, **forms).replace({"outcome": {"ill": "yes", "well": "no"}})
        try:
            read(rows, only=["age", "marker"])
        except pyncc2.DataError:
            stops += 1
    assert stops <= 5


def doubtful():
    """Return a table that draws a question from each rule on one column."""
    rows = study(240, futime=AGES, x=changed(AGES, 2, lambda _: [300] * 2), kind=labels([3] * 77))
    rows.insert(0, "weeks", (CREATININE + 30 + 9 * (rows.outcome == "ill")).round(2))
    return rows.astype({"futime": int, "x": int})


def test_no_question_is_asked_of_arff_or_of_a_column_that_is_left_out(write):
    rows = doubtful()
    assert "4 questions" in questions(rows)
    assert len(read(rows, only=["age", "marker"]).features) == 2
    rows.insert(0, "Imputation_", np.arange(240) % 3)
    rows["kind"] = rows.kind.str.replace(" ", "")
    assert read(write("t.arff", arff(rows))).notices == ()


def test_a_codebook_is_drafted_for_a_merged_class_but_its_rows_are_not_split(cli):
    rows = study().sort_values("outcome")
    rows.assign(outcome=rows.outcome.mask(rows.outcome.duplicated())).to_csv("t.csv", index=False)
    assert "merged" in pyncc2.codebook("t.csv").questions["outcome"]
    assert "merged" in cli.refusal("split t.csv")


def test_a_marker_of_repeats_that_is_named_as_a_feature_stays_one():
    rows = study(redcap_repeat_instance=[1, 2, 3], redcap_repeat_instrument=["a", "b"])
    assert len(read(rows, only=["redcap_repeat_instance", "age"]).features) == 2
    assert "instance" not in questions(rows, keep="redcap_repeat_instance")


def test_a_labelled_grade_is_a_score_by_its_codes(cli, here):
    import pyreadstat

    rows = study(grade=[1, 2, 3, 4, 2, 1, 5]).astype({"grade": float})
    words = {1: "none", 2: "mild", 3: "bad", 4: "awful", 5: "don't know"}
    pyreadstat.write_sav(rows, "t.sav", variable_value_labels={"grade": words})
    assert questions("t.sav", score=["grade"]).count("missing='grade=5'") == 1
    options = {"runs": 1, "score": ["grade"], "positive": "ill"}
    wanted = pyncc2.cross_validate(rows.replace({"grade": {5: np.nan}}), **options)
    for reading in ({}, {"ignore": ["grade"]}):
        table = pyncc2.read_table("t.sav", missing=["grade=5"], **reading)
        found = pyncc2.cross_validate(table, **options)
        assert found.indicators["score:grade"] == wanted.indicators["score:grade"]
    cli("fit t.sav --ignore grade -o m.json")
    assert json.loads((here / "m.json").read_text())["data"]["codes"] == {}


def test_a_threshold_of_one_half_answers_alike_for_either_class_and_so_needs_none():
    rows = study()
    found = (
        pyncc2.predict(rows, rows, threshold=0.5, positive=positive).predictions["nbc"].scores
        for positive in (None, "ill", "well")
    )
    assert not np.ptp([*found], axis=0).any()
