"""Runs whose figures would mislead, unless something is said or done."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from studies import patients, saved

import pyncc2


def test_a_declaration_that_never_acts_is_named(cli, write, here):
    frame = patients()
    frame.insert(0, "smoker", np.where(frame.marker > 1, "yes", None))
    write("NonMar.txt", "smoker\necho\n")
    run = cli("cv --runs 2", saved(frame, "p.csv"))
    found = cli.json("cv p.csv --runs 2")
    assert "declaration of 'smoker' has no effect on NCC2's own test, as the feature" in run.err
    assert "Nothing here allows for the gaps of 'smoker'" in run.out
    assert found["non_mar"]["acted"] == {"smoker": 0, "echo": 20 - found["dropped"].get("echo", 0)}
    for text in (run.out, (here / "Results_CV_p.txt").read_text()):
        assert "acted, of 20 training sets: smoker in 0" in text
    for line in ("fit p.csv -o m.json", "predict m.json p.csv", "explain p.csv p.csv --row 1"):
        assert "'smoker' has no effect" in cli(line).err


def test_a_declaration_lost_to_selection_is_named():
    frame = patients(400).assign(noise=lambda rows: np.where(rows.index % 3, "p", None))
    frame.loc[::5, "noise"] = "q"
    table = pyncc2.read_table(frame, class_name="outcome")
    result = pyncc2.cross_validate(table, runs=1, select_features=True, non_mar_testing=["noise"])
    found = json.loads(result.to_json())
    assert found["non_mar"]["acted"]["noise"] == found["selected"]["noise"] < 10
    assert any("'noise'" in notice and "not selected" in notice for notice in result.notices)


@pytest.mark.parametrize("late", ["sign", "marker"])
def test_a_column_that_was_empty_at_first_joins_later(late, cli):
    first, second = (patients(200, seed)[[late, "outcome"]] for seed in (0, 1))
    first, second = (
        rows.assign(x=np.array(["p", "q"])[rows.index % 2])[[late, "x", "outcome"]]
        for rows in (first.assign(**{late: None}), second)
    )
    cli("fit -o m.json", saved(first, "first.csv"))
    model = pyncc2.load_model("m.json")
    assert (
        f"'{late}' was empty so far" in cli("fit --update m.json", saved(second, "second.csv")).err
    )
    wanted = pyncc2.predict(
        saved(pd.concat([first.astype(object), second.astype(object)]), "both.csv"), "second.csv"
    ).predictions
    assert len(np.unique(wanted["nbc"].scores[:, 0])) > 2
    for grown in (
        pyncc2.load_model("m.json"),
        model.update("second.csv"),
        model.update(pyncc2.read_table(second)),
    ):
        found = pyncc2.predict(grown, "second.csv").predictions
        assert found["nbc"].scores == pytest.approx(wanted["nbc"].scores)
        assert (found["ncc2"].sets == wanted["ncc2"].sets).all()
    assert "already had these rows" in cli.refusal("fit first.csv --update m.json")


def test_an_empty_number_of_an_arff_file_is_cut_when_its_values_come(cli, write):
    header = "@relation r\n@attribute x numeric\n@attribute y {a,b}\n@data\n"
    write("first.arff", header + "?,a\n?,b\n")
    write("second.arff", header + "".join(f"{i},{'ab'[i > 9]}\n" for i in range(20)))
    grown = pyncc2.fit("first.arff", classifiers=["nbc"]).update("second.arff")
    assert pyncc2.test(grown, "second.arff").indicators["nbc"]["accuracy"].mean == 1


def unlike(notices):
    return [notice.split("'")[1] for notice in notices if "is unlike the training" in notice]


def measured(n, seed):
    frame = patients(n, seed)
    return frame.assign(marker=np.exp(frame.marker / 3).round(3))


@pytest.mark.parametrize(
    ("change", "name"),
    [
        (lambda new: new.assign(marker=new.marker * 88.4), "marker"),
        (lambda new: new.assign(marker=new.marker / 18), "marker"),
        (lambda new: new.assign(marker=new.marker * 2.2), "marker"),
        (
            lambda new: new.assign(marker=new.marker.where(new.index % 8 > 0, new.marker * 88.4)),
            "marker",
        ),
        (lambda new: new.assign(marker=new.marker * 88.4)[:1], "marker"),
        (lambda new: new.assign(marker=new.marker.where(new.index % 2 > 0)), "marker"),
        (
            lambda new: new.assign(sign=new.sign.map({"absent": "present", "present": "present"})),
            "sign",
        ),
    ],
)
def test_rows_unlike_the_training_rows_are_named(change, name, here):
    training, new = measured(400, 0), change(measured(120, 1))
    pyncc2.fit(training).save("m.json")
    for source in (training, pyncc2.load_model("m.json")):
        assert unlike(pyncc2.predict(source, new, as_is=True).notices) == [name]
    assert unlike(pyncc2.test(training, new, as_is=True).notices) == [name]
    assert unlike(pyncc2.explain(training, new, rows=[1], as_is=True).notices) == [name]


def test_rows_from_the_same_source_are_seldom_named():
    rng, named = np.random.default_rng(0), 0
    for n in rng.integers(20, 400, 40):
        frame = pd.DataFrame(rng.lognormal(0, 1.5, (n, 8)), columns=list("abcdefgh"))
        frame = frame.mask(rng.random(frame.shape) < 0.2).assign(y=np.arange(n) % 2)
        named += bool(unlike(pyncc2.predict(frame[: n // 2], frame[n // 2 :]).notices))
    assert named <= 1


def test_a_version_1_model_notices_other_units_by_its_cuts(write):
    header, rows = Path("train.arff").read_text().split("@data\n")
    cells = [row.split(",") for row in rows.split()]
    scaled = "".join(
        ",".join([rows[0], "0.01", *rows[2:]]) + "\n" for rows in cells if len(rows) > 2
    )
    model = pyncc2.load_model(Path(__file__).parent / "models/version-1.json")
    found = pyncc2.predict(model, write("new.arff", f"{header}@data\n{scaled}"))
    assert unlike(found.notices) == ["wage-increase-first-year"]


def test_scoring_the_training_rows_is_named():
    frame = patients()
    for source in (frame, pyncc2.fit(frame)):
        for rows, is_named in ((frame[::-1], True), (patients(seed=1), False)):
            notices = pyncc2.test(source, rows).notices
            assert any("the model learnt from" in notice for notice in notices) == is_named


def test_timid_probabilities_are_named():
    weak = patients(1500, shares=(0.5, 0.5)).assign(
        marker=lambda rows: rows.marker + rows.echo.fillna(0) * 3
    )
    clear = patients(1500, seed=1, shares=(0.5, 0.5))
    clear["marker"] += 2 * (clear.outcome == "yes") - 1
    assert any("too timid" in finding for finding in pyncc2.test(weak, clear).findings)


def test_a_named_code_page_is_obeyed(write):
    text = "x,y\n" + "a,小\nb,学\n" * 3  # whose bytes are valid UTF-8 too
    table = pyncc2.read_table(write("t.csv", text.encode("gbk")), encoding="gbk")
    assert set(table.classes) == {"小", "学"}
    rare = write("t.csv", "x,y\n1,čaj\n2,đak\n".encode("mac_croatian"))
    assert pyncc2.read_table(rare, encoding="mac_croatian").classes == ("čaj", "đak")


def test_gamma_and_tipping_points_own_up_to_moved_cuts_beside_the_claim(cli):
    assert "only given the cuts of" in cli("cv train.arff --runs 1 --gamma 2").out
    assert "the cuts" not in cli("cv train.arff --runs 1 --gamma 1").out
    (found,) = pyncc2.explain("train.arff", "noclass.arff", rows=[2], resamples=0)
    claim = next(k for k, text in enumerate(found.sentences) if text.startswith("This holds"))
    assert found.sentences[claim + 1].startswith("That is given the cuts of")
