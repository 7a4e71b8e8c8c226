import json
import os
import pickle
import random
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import tables

import pyncc2
from pyncc2._data.formats.files import locked
from pyncc2._learning import model_file
from pyncc2._learning.model_upgrade import upgrade

VERSION_1 = Path(__file__).parent / "models" / "version-1.json"
VERSION_3 = VERSION_1.with_name("version-3.json")


def holds(new, old):
    """Tell whether a file that was saved again still says all that the old one did."""
    if isinstance(old, dict):
        return all(
            holds(new[key], old[key]) for key in old.keys() - {"written_by", "format_version"}
        )
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == (pytest.approx(old) if isinstance(old, float) else old)


@pytest.mark.parametrize(
    "options",
    [
        "",
        "--s 2 --epsilon 0.1",
        "--caution auto --select-features",
        "--ignore pension --missing 11",
        "--gamma 3 --classifier evidence --classifier logistic",
        "--classifier evidence",
    ],
)
def test_a_model_answers_as_its_data_does(options, cli, here):
    options += " --nonmar labor-nonmar/NonMar.txt"
    (here / "moved").mkdir()
    cli(f"fit train.arff -o moved/m.json {options}")
    for command, key in (
        ("test", "predictions"),
        ("test", "indicators"),
        ("explain", "explanations"),
    ):
        expected = cli.json(f"{command} train.arff test.arff {options}")[key]
        assert cli.json(f"{command} moved/m.json test.arff")[key] == expected


def test_version_1_opens_whole(cli, here):
    """The file is train.arff with labor-nonmar's declarations and --s 2. Never rewrite it."""
    expected = cli.json("test train.arff test.arff --s 2 --nonmar labor-nonmar/NonMar.txt")
    assert (
        cli.json("test", VERSION_1, "test.arff", "--out", ".")["predictions"]
        == expected["predictions"]
    )
    with pytest.raises(pyncc2.DataError, match="already had these rows"):
        pyncc2.load_model(VERSION_1).update("train.arff")
    pyncc2.load_model(VERSION_1).save("again.json")
    old, new = (json.loads(path.read_text()) for path in (VERSION_1, here / "again.json"))
    assert holds(new, old)


def test_updates_on_nominal_data_equal_one_fit(cli, write):
    first, second = "v,w,b\nv,w,c\n?,w,c\n" * 2, "u,w,a\nv,x,c\nU,x,a\nz,z,\n"
    for name, rows in (("first", first), ("second", second), ("both", first + second)):
        write(f"{name}.csv", "k,m,y\n" + rows)
    cli("fit first.csv -o m.json")
    assert "Replaced m.json" in cli("fit second.csv --update m.json").out
    found, expected = (cli.json(f"test {name} both.csv") for name in ("m.json", "both.csv"))
    assert found["classes"] == ["a", "b", "c"]
    assert found["predictions"] == expected["predictions"]


def test_an_update_keeps_the_cuts_and_warns_of_dropped_features(cli, here):
    cli("fit train.arff -o m.json")
    assert "'duration'" in cli("fit test.arff --update m.json -o m2.json").err
    old, new = (json.loads((here / name).read_text()) for name in ("m.json", "m2.json"))
    assert [f.get("cuts") for f in new["features"]] == [f.get("cuts") for f in old["features"]]
    assert new["class"]["counts"] == [20, 37]


def test_a_batch_is_known_again_in_another_order_and_format(cli, write, here):
    table = tables.random_table(3)
    write("t.arff", tables.as_arff(table, random.Random(0)))
    backwards = {name: (labels, cells[::-1]) for name, (labels, cells) in table.items()}
    write("t.csv", tables.as_csv(backwards, random.Random(0)))
    cli("fit t.arff -o m.json")
    before = (here / "m.json").read_bytes()
    assert "already had these rows" in cli.refusal("fit t.csv --update m.json")
    assert (here / "m.json").read_bytes() == before


def test_a_batch_with_invisible_characters_keeps_the_digest_that_2_0_0_stored(cli, write, here):
    east = "\u202aeast\u202c"
    cli("fit -o m.json", write("t.csv", f"ward,y\n{east},a\nwest,b\n{east},a\nwest,a\n"))
    stored = "0ae21fef8d68013f894d0472a2591362ad73ce0769e7da2545c2741b6fd25669"
    assert stored in (here / "m.json").read_text("utf-8")


def test_stored_options_are_overridden_only_on_request(cli, write):
    cli("fit train.arff -o m.json")
    found = cli.json("test m.json test.arff --s 4")
    assert found["predictions"] == cli.json("test train.arff test.arff --s 4")["predictions"]
    assert "--s 4 overrides the model's 1." in found["notices"]
    write("NonMar.txt", "nonmar")
    assert "differs from the declarations stored" in cli.refusal("test m.json test.arff")
    found = cli.json("test m.json test.arff --nonmar NonMar.txt")
    assert found["predictions"] == cli.json("test train.arff test.arff")["predictions"]


@pytest.mark.parametrize(
    "option",
    [
        "--caution auto",
        "--select-features",
        "--classifier npc",
        "--class pension",
        "--ignore pension",
    ],
)
def test_options_that_need_the_rows_are_refused(option, cli):
    cli("fit train.arff -o m.json")
    assert "needs the training rows" in cli.refusal(f"test m.json test.arff {option}", status=2)


def test_nothing_is_replaced_without_force(cli):
    cli("fit train.arff -o m.json")
    assert "--force" in cli.refusal("fit test.arff -o m.json")
    assert "reads that file" in cli.refusal("fit test.arff -o test.arff --force")
    assert "Replaced" in cli("fit test.arff -o m.json --force").out


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"format_version": 1', '"format_version": 5', "format version 5.*Upgrade"),
        ("pyncc2-model", "other", "no pyncc2 model"),
        ("[9, 3]", "[9, 4]", "don't add up"),
        ("[3.25]", "[3.25, 1]", "out of order"),
        ('"s": 2.0', '"s": NaN', "not JSON"),
        ('"s": 2.0', '"s": -1', "s must be finite and above 0"),
        ('"declared": true', '"declared": 1', r"Expected `bool`.*data\.declared"),
        ("  ]\n}", "", "cut short"),
    ],
)
def test_damaged_models_are_refused(old, new, message, write):
    with pytest.raises(pyncc2.DataError, match=message):
        pyncc2.load_model(write("m.json", VERSION_1.read_text().replace(old, new)))


@pytest.mark.parametrize(
    ("path", "new"), [(VERSION_1, "noclass.arff"), (VERSION_3, "new-visits.csv")]
)
def test_any_wrong_field_gives_a_working_model_or_our_own_error(path, new, write):
    refused = 0
    for seed in range(300):
        rng = random.Random(seed)
        document = node = json.loads(path.read_text())
        while True:
            key = rng.choice(list(node) if isinstance(node, dict) else range(len(node)))
            if not (isinstance(node[key], dict | list) and node[key] and rng.random() < 0.8):
                break
            node = node[key]
        node[key] = rng.choice([None, -1, 1.5, 10**400, "x", [], [[]], {}, True])
        try:
            model = pyncc2.load_model(write("m.json", json.dumps(document)))
            assert pyncc2.predict(model, new).predictions["ncc2"].sets.any(axis=1).all()
        except pyncc2.DataError:
            refused += 1
    assert refused > 200


def test_a_second_update_is_turned_away_while_one_runs(cli, here, monkeypatch):
    cli("fit train.arff -o m.json")
    to_text, refusals = model_file.to_text, []

    def meanwhile(fitted):
        monkeypatch.setattr(model_file, "to_text", to_text)
        refusals.append(cli.refusal("fit labor/labor.arff --update m.json"))
        return to_text(fitted)

    monkeypatch.setattr(model_file, "to_text", meanwhile)
    assert cli.json("fit test.arff --update m.json")["data"]["rows"] == 57
    assert "another run" in refusals[0]
    cli.refusal("fit test.arff --update m.json")
    assert not list(here.glob("*.lock"))


def test_an_update_names_new_labels_and_keeps_missing_tokens(cli, write):
    write("t.csv", "x,c\nu,a\nv,b\n")
    write("more.csv", "x,c\nw,bb\n999,a\n")
    cli("fit t.csv -o m.json")
    notices = cli("fit more.csv --update m.json --missing 999").err
    assert "in 'x': 'w'." in notices
    assert "in 'c': 'bb'." in notices
    assert "doesn't know" not in cli("test m.json more.csv").err


@pytest.mark.skipif(os.name != "posix", reason="needs symbolic links")
def test_an_update_follows_a_link(cli, here):
    cli("fit train.arff -o m.json")
    (here / "link.json").symlink_to("m.json")
    cli("fit test.arff --update link.json")
    assert cli.json("predict m.json noclass.arff")["data"]["rows"] == 57


def test_models_and_results_can_be_sent_to_another_process(here):
    model = pyncc2.load_model(VERSION_1)
    assert pickle.loads(pickle.dumps(model)).features == model.features
    for result in (
        pyncc2.cross_validate("train.arff", runs=1, coverage=0.8, classifiers="npc"),
        pyncc2.test(model, "test.arff"),
        pyncc2.explain(model, "test.arff", rows=[1]),
        pyncc2.compare("train.arff", runs=1, classifiers="evidence"),
        pyncc2.mar_sensitivity("train.arff", runs=1),
    ):
        assert pickle.loads(pickle.dumps(result)).to_json() == result.to_json()


def test_version_2_opens_whole(cli, here):
    """The file is clinic.xlsx with every option that a model stores. Never rewrite it."""
    stored = VERSION_1.with_name("version-2.json")
    expected = json.loads(stored.with_name("version-2-answers.json").read_text())
    found = cli.json("predict", stored, "new-visits.csv", "--out", ".")["predictions"]
    for ours, theirs in zip(found, expected, strict=True):
        assert ours.pop("posterior") == pytest.approx(theirs.pop("posterior"))
        for name, answer in theirs.items():
            if isinstance(answer, dict):
                for key in ("scores", "ambiguity"):
                    assert ours[name].pop(key) == pytest.approx(answer.pop(key))
                # They did not allow for the model's gaps that are non-MAR in training.
                assert set(ours[name].pop("plausible")) >= set(answer.pop("plausible"))
        assert {key: ours[key] for key in theirs} == theirs
    pyncc2.load_model(stored).save("again.json")
    old, new = (json.loads(path.read_text()) for path in (stored, here / "again.json"))
    assert holds(new, old)


def test_version_3_opens_whole(cli, here):
    """The file is clinic.xlsx with every option that a model stores. Never rewrite it."""
    expected = json.loads(VERSION_3.with_name("version-3-answers.json").read_text())
    found = cli.json("predict", VERSION_3, "new-visits.csv", "--out", ".")["predictions"]
    for ours, theirs in zip(found, expected, strict=True):
        # Its ranges did not allow for a row's own gap and the training gaps at once.
        for name, span in theirs.pop("ranges").items():
            assert (np.subtract(ours["ranges"][name]["lower"], span["lower"]) < 1e-12).all()
        assert holds(ours, theirs)
    pyncc2.load_model(VERSION_3).save("again.json")
    assert holds(*(json.loads(path.read_text()) for path in (here / "again.json", VERSION_3)))


def test_an_older_model_is_said_to_have_learnt_from_gaps(cli, here):
    said = "evidence and logistic came from pyncc2 2.0.0 or earlier, and may have learnt from"
    pyncc2.load_model(VERSION_3).save("again.json")
    for stored in (VERSION_3, "again.json"):
        assert said in " ".join(cli("predict", stored, "new-visits.csv", "--out", ".").out.split())
    assert said in pyncc2.calculator(pyncc2.load_model(VERSION_3)).to_html()
    cli("fit train.arff -o m.json --classifier evidence --classifier logistic")
    assert "Fit it again" not in cli("predict m.json noclass.arff").out


def original_and_saved_again(document, write):
    """Return a model file, and the file that loading and saving it gives."""
    original = write("old.json", json.dumps(document))
    pyncc2.load_model(original).save("again.json")
    return original, "again.json"


@pytest.mark.parametrize("version", [1, 2, 3, 4])
def test_an_upgrade_only_adds_keys_and_a_second_adds_none(version, here):
    stored = VERSION_1.with_name(f"version-{version}.json")
    old, new = (json.loads(stored.read_text("utf-8")) for _ in range(2))
    upgrade(new)
    assert holds(new, old)
    assert (new == old) == (version == 4)
    pyncc2.load_model(stored).save("again.json")
    saved = json.loads((here / "again.json").read_text())
    assert holds(saved, new)
    upgrade(saved)
    assert saved == json.loads((here / "again.json").read_text())


def test_a_model_that_lists_no_empty_columns_says_so_in_an_update(cli, write):
    document = json.loads(VERSION_1.read_text())
    document["data"]["left_out"] = ["note"]
    for stored in original_and_saved_again(document, write):
        assert "'note' stays left out" in cli("fit test.arff --update", stored).err
    document["data"]["empty"] = []
    known = write("known.json", json.dumps(document))
    assert "stays left out" not in cli("fit test.arff --update", known).err


def test_a_model_with_costs_and_no_chosen_leader_warns_of_nbc(cli, write):
    document = json.loads(VERSION_1.read_text())
    document["options"]["cost"] = {"bad": 3}
    for stored in original_and_saved_again(document, write):
        assert "Fit the model again" in cli("predict", stored, "noclass.arff").err
        assert "Fit the" not in cli("predict", stored, "noclass.arff", "--classifier", "nbc").err


def test_no_value_is_called_beyond_a_range_that_the_model_lacks(write, here):
    document = json.loads(VERSION_3.read_text())
    pd.read_csv("new-visits.csv").assign(age=95).to_csv("old-age.csv", index=False)

    def is_called_beyond(stored):
        (row,) = pyncc2.explain(pyncc2.load_model(stored), "old-age.csv", rows=[1])
        return any("age = 95 lies beyond" in sentence for sentence in row.sentences)

    assert is_called_beyond(VERSION_3)
    spread = document["features"][0]["spread"]
    del spread["least"], spread["most"]
    assert not any(map(is_called_beyond, original_and_saved_again(document, write)))
    assert json.loads((here / "again.json").read_text())["features"][0]["spread"] == spread


def test_dropping_an_older_models_classifiers_drops_their_warning(cli):
    cli("fit train.arff -o m.json --classifier logistic --no-validation")
    document = json.loads(Path("m.json").read_text())
    del document["classifiers"]["logistic"]["importances"]
    Path("m.json").write_text(json.dumps(document))
    model = pyncc2.load_model("m.json")
    assert "Fit it again" in pyncc2.predict(model, "noclass.arff").to_html()
    updated = model.update("test.arff", classifiers="nbc")
    assert "Fit it again" not in pyncc2.predict(updated, "noclass.arff").to_html()


def test_version_4_opens_whole(cli, here):
    """3.0.0 wrote it, of clinic.xlsx with its codebook, a title and both savable classifiers."""
    stored = VERSION_3.with_name("version-4.json")
    expected = json.loads(stored.with_name("version-4-answers.json").read_text())
    found = cli.json("predict", stored, "new-visits.csv", "--out", ".")["predictions"]
    assert all(holds(ours, theirs) for ours, theirs in zip(found, expected, strict=True))
    pyncc2.load_model(stored).save("again.json")
    again, frozen = (json.loads(path.read_text("utf-8")) for path in (here / "again.json", stored))
    assert holds(again, frozen)
    page = pyncc2.calculator(pyncc2.load_model(stored)).to_html()
    for words in "<h1>Admission after a fever", "CRP (mg/L)", "Cross-validated AUC: 0.900":
        assert words in page


def test_a_file_without_bands_gives_the_same_posteriors_and_wider_ranges(write):
    document = json.loads(VERSION_3.read_text())
    for feature in document["features"]:
        feature.pop("bands", None)
    banded, plain = (
        pyncc2.predict(pyncc2.load_model(path), "new-visits.csv").predictions["evidence"]
        for path in (VERSION_3, write("m.json", json.dumps(document)))
    )
    assert (plain.scores == banded.scores).all()
    assert (plain.lower <= banded.lower).all()
    assert (plain.upper > banded.upper).any()


@pytest.mark.parametrize(
    ("training", "new"),
    [
        ("units.csv", "units.csv"),
        ("codes.train.sav", "codes.new.csv"),
        ("oversampled.csv", "oversampled.csv"),
    ],
)
def test_a_model_remembers_what_the_checks_decided(training, new, cli):
    training, new = (Path(__file__).parent / "defaults" / name for name in (training, new))
    cli("fit -o m.json", training)
    direct, stored = (cli.json("predict --out .", first, new) for first in (training, "m.json"))
    assert stored["predictions"] == direct["predictions"]
    before, after = (m._schema.origin for m in (pyncc2.fit(training), pyncc2.load_model("m.json")))
    assert after._replace(path=before.path) == before


@pytest.mark.parametrize(
    ("place", "value"),
    [
        (("options", "threshold"), 2),
        (("options", "positive"), "nobody"),
        (("options", "gap_as_value"), ["nothing"]),
        (("options", "classifiers"), ["forest"]),
        (("reading", "id"), {"a": 1}),
        (("classifiers", "logistic", "weights"), [[1]]),
        (("classifiers", "evidence"), None),
        (("classifiers", "evidence", "bias"), [0.0]),
        (("classifiers", "evidence", "bias", 0), "high"),
        (("classifiers", "evidence", "class_rows", 0), -1),
        (("classifiers", "evidence", "features"), []),
        (("classifiers", "evidence", "features", 0, "edges", 0), 999),
        (("classifiers", "evidence", "features", 1, "edges"), [1]),
        (("classifiers", "evidence", "terms", 0, "features"), [0, 99]),
        (("classifiers", "evidence", "terms", 0, "step"), 0),
        (("classifiers", "evidence", "terms", 0, "table", 0), [1]),
        (("classifiers", "evidence", "terms", 0, "table", 0, 0), 1e300),
        (("classifiers", "nbc+coverage", "limits"), [1, None]),
        (("features", 0, "spread", "counts"), [1]),
        (("features", 0, "spread", "low"), "far"),
        (("features", 0, "bands", "edges"), [1]),
        (("features", 0, "bands", "counts", 1, 0), 0),
        (("options", "gamma"), 0.5),
        (("data", "units"), {"crp": 1}),
    ],
    ids=str,
)
def test_a_damaged_field_is_refused(place, value, write):
    parent = document = json.loads(VERSION_3.read_text())
    for key in place[:-1]:
        parent = parent[key]
    parent[place[-1]] = value
    with pytest.raises(pyncc2.DataError, match=r"m\.json: the model is inconsistent"):
        pyncc2.load_model(write("m.json", json.dumps(document)))


@pytest.mark.parametrize("name", ["py:planted.Model", " PY:planted.Model", "ncc2:py:planted.Model"])
def test_no_model_file_has_a_module_imported(name, cli, write, here, monkeypatch):
    write("planted.py", "open('imported', 'w').close()\nclass Model: ...")
    monkeypatch.syspath_prepend(here)
    document = json.loads(VERSION_1.read_text())
    document["options"]["classifiers"], document["classifiers"] = [name], {name: {}}
    write("m.json", json.dumps(document))
    assert "no model can hold" in cli.refusal("predict m.json noclass.arff")
    assert not (here / "imported").exists()


def test_a_model_remembers_its_leader_and_a_named_one_takes_over(cli):
    cli("fit train.arff --threshold 0.3 --positive bad -o m.json")
    direct = cli.json("predict train.arff noclass.arff --threshold 0.3 --positive bad")
    stored = cli.json("predict m.json noclass.arff")
    assert (stored["leader"], stored["predictions"]) == ("evidence", direct["predictions"])
    assert cli.json("predict m.json noclass.arff --classifier nbc")["leader"] == "nbc"


@pytest.mark.parametrize("costs", ["--threshold 0.3 --positive bad", "--prevalence bad=0.1"])
def test_costs_on_a_model_without_the_evidence_classifier_are_questioned(costs, cli):
    cli("fit train.arff -o m.json")
    assert "--classifier nbc" in cli.refusal(f"predict m.json noclass.arff {costs}")
    stored, direct = (
        cli.json(f"predict {name} noclass.arff {costs} --classifier nbc")["predictions"]
        for name in ("m.json", "train.arff")
    )
    assert stored == direct


def test_an_update_drops_the_evidence_classifier_only_when_told_to(cli, here):
    cli("fit train.arff --cost bad=3 -o led.json")
    cli("fit train.arff --cost bad=3 --classifier nbc -o plain.json")
    assert "--classifier nbc" in cli.refusal("fit test.arff --update led.json")
    pyncc2.load_model("led.json").update("test.arff", classifiers="nbc").save("library.json")
    assert "no longer holds" in cli("fit test.arff --update led.json --classifier nbc").err
    cli("fit test.arff --update plain.json")
    assert len({(here / f"{name}.json").read_text() for name in ("led", "plain", "library")}) == 1


def test_fit_names_the_leader_and_what_it_leans_on(cli, write):
    write("t.csv", "a,b,c,y\n" + "u,p,k,no\nv,p,k,yes\nu,q,k,no\nv,q,k,yes\n" * 2 + "u,q,k,yes\n")
    printed = cli("fit t.csv --threshold 0.3 --as-is -o m.json").out
    assert "Evidence classifier leads. It uses 1 of 3 features, and leans most on 'a'" in printed


def test_a_stored_threshold_is_not_turned_round_unasked(cli):
    cli("fit train.arff --threshold 0.3 --positive bad -o m.json")
    line = "predict m.json noclass.arff"
    assert "--threshold 0.7" in cli.refusal(f"{line} --positive good")
    turned = cli.json(f"{line} --positive good --threshold 0.7")["predictions"]
    assert turned == cli.json(line)["predictions"]


def test_a_stored_encoding_serves_only_the_files_that_need_it(cli, here):
    pyreadstat = pytest.importorskip("pyreadstat")
    rows = pd.DataFrame({"town": ["Łódź", "Köln"] * 4, "y": ["a", "b"] * 4})
    rows.to_csv("t.csv", index=False, encoding="cp1250")
    pyreadstat.write_sav(rows, "new.sav")
    cli("fit t.csv --encoding cp1250 --as-is -o m.json")
    rows.to_csv("new.csv", index=False, encoding="utf-8")
    for new in ("t.csv", "new.csv", "new.sav"):
        assert [row["nbc"] for row in cli.json(f"predict m.json {new}")["predictions"]] == [*rows.y]


def test_fit_calls_no_feature_unused_that_another_classifier_reads(cli):
    assert "so not used: " in cli("fit train.arff -o a.json").out
    printed = cli("fit train.arff -o b.json --classifier ncc2 --classifier evidence").out
    assert "so not used by NBC and NCC2: " in printed


def test_updates_that_wait_for_the_lock_never_overlap(here):
    counter = here / "count"
    counter.write_text("0")

    def add_one(_):
        with locked(counter, wait=True):
            count = int(counter.read_text())
            time.sleep(0)
            counter.write_text(str(count + 1))

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(add_one, range(400)))
    assert counter.read_text() == "400"


def test_a_training_range_without_width_is_refused(cli, here):
    cli("fit train.arff -o m.json")
    stored = json.loads((here / "m.json").read_text())
    spread = stored["features"][1]["spread"]
    spread["most"] = spread["least"]
    (here / "m.json").write_text(json.dumps(stored))
    message = cli.refusal("calculator m.json -o page.html")
    assert "the spread of 'wage-increase-first-year' is impossible" in message
