import pytest

import pyncc2


@pytest.fixture
def explain(write):
    def explain(rows, new, classes="a,b", **options):
        header = f"@attribute k {{u,v}}\n@attribute m {{u,v}}\n@attribute c {{{classes}}}\n@data\n"
        body = "".join(f"{row}\n" * count for row, count in rows.items())
        table = write("t.arff", header + body)
        return pyncc2.explain(table, write("n.csv", f"k,m\n{new}\n"), **options)[0]

    return explain


def causes(found):
    return {cause.kind: (cause.details, cause.answer) for cause in found.causes}


AMPLE = {
    "u,u,a": 60,
    "u,v,a": 20,
    "v,u,a": 15,
    "v,v,a": 5,
    "v,v,b": 45,
    "v,u,b": 45,
    "u,u,b": 5,
    "u,v,b": 5,
}


def test_a_single_class_has_evidence_for_and_against(explain):
    found = explain(AMPLE, "u,v")
    assert (found.ncc2, found.nbc, found.causes) == (("a",), "a", ())
    assert [(e.feature, e.value, e.rival) for e in found.evidence] == [
        ("k", "u", "b"),
        ("m", "v", "b"),
    ]
    assert [e.ratio for e in found.evidence] == pytest.approx([81 / 11, 26 / 51])
    assert "Against: m = v is an estimated 2.0 times as common in b as in a." in found.sentences
    assert explain(AMPLE, "u,v", s=found.robustness * 0.99).ncc2 == ("a",)
    assert explain(AMPLE, "u,v", s=found.robustness * 1.01).ncc2 == ("a", "b")


def test_a_gap_in_the_row_and_the_measurement_that_settles_it(explain):
    found = explain(AMPLE, "?,u", non_mar_testing=["k"])
    assert causes(found) == {"instance_gaps": (("k",), ("a",))}
    assert [(m.feature, m.answers) for m in found.measurements] == [
        ("k", {"u": ("a",), "v": ("b",)})
    ]
    assert "Measuring k could settle it: u gives a; v gives b." in found.sentences
    assert found.robustness == 0


def test_gaps_in_training(explain):
    found = explain(AMPLE | {"?,u,b": 200}, "u,u", non_mar_training=True)
    assert causes(found) == {"training_gaps": (("k",), ("a",))}


def test_a_declaration_that_makes_no_difference_is_no_cause(explain):
    rows = {"u,u,a": 3, "v,v,a": 2, "u,v,b": 2, "v,u,b": 2, "v,?,b": 1}
    found = explain(rows, "u,u", non_mar_training=["m"], s=4)
    assert explain(rows, "u,u", s=4).ncc2 == found.ncc2 == ("a", "b")
    assert list(causes(found)) == ["little_data"]


def test_a_zero_count_is_named(explain):
    found = explain({"u,u,a": 50, "v,u,a": 1, "v,u,b": 50, "u,u,b": 1}, "u,v")
    assert causes(found) == {"zero_count": (("no training row of a or b has m = v",), ("a",))}


def test_an_empty_class(explain):
    rows = {"u,u,a": 2, "v,v,a": 2, "v,v,b": 1}
    assert explain(rows, "u,u").ncc2 == ("a",)
    assert causes(explain(rows, "u,u", "a,b,z"))["empty_class"] == (("z",), ("a",))


def test_an_answer_without_a_cause_keeps_the_classes_that_have_no_row(explain):
    rows = {"u,u,a": 2, "v,v,a": 40, "v,v,b": 40, "?,v,b": 40, "u,v,a": 1}
    found = explain(rows, "u,u", "a,b,z", non_mar_training=["k"])
    assert found.ncc2 == ("a", "b", "z")
    assert causes(found)["training_gaps"] == (("k",), ("a", "z"))


def test_a_class_that_never_shows_a_feature_is_no_tie(explain):
    found = explain({"u,u,a": 900, "?,u,b": 950, "v,v,a": 100}, "u,u", epsilon=0.1)
    assert found.ncc2 == ("a", "b")
    assert causes(found)["zero_count"][0] == ("no training row of b has k = u",)
    assert not any("equally" in sentence for sentence in found.sentences)


def test_causes_that_only_act_together(explain):
    found = explain(
        AMPLE | {"?,?,b": 400}, "?,u", non_mar_training=["m"], non_mar_testing=["k"], s=300
    )
    assert list(causes(found)) == ["combination"]


def test_an_exact_tie_has_no_cause(explain):
    found = explain({"u,u,a": 5, "u,u,b": 5}, "u,u")
    assert found.causes == ()
    assert any("equally" in sentence for sentence in found.sentences)


def test_a_posterior_outside_the_bounds_is_explained(explain):
    found = explain(AMPLE, "u,u", s=0.01)
    assert found.posterior["a"] < found.lower["a"]
    assert any("outside the bounds because" in sentence for sentence in found.sentences)


def test_the_command_gives_bins_in_the_datas_units(cli, here):
    rows = cli.json("explain train.arff noclass.arff")["explanations"]
    predictions = cli.json("predict train.arff noclass.arff")["predictions"]
    pairs = zip(rows, predictions, strict=True)
    assert all(predicted.items() <= row.items() for row, predicted in pairs)
    assert cli.json("explain train.arff noclass.arff --row 5")["explanations"] == [rows[4]]
    bins = {e["feature"]: (e["value"], e["bin"]) for e in rows[1]["evidence"]}
    assert bins["wage-increase-first-year"] == ("2", "up to 3.25")
    assert bins["vacation"] == ("average", None)
    assert "Row 5: {bad, good}" in (here / "Results_EXPLAIN_noclass.txt").read_text()
    assert "from 1 to 19" in cli.refusal("explain train.arff noclass.arff --row 20")


def with_ids(write, ids=("P1", "007", "P1")):
    rows = [f"T{i},{row}" for i, row in enumerate(r for r, n in AMPLE.items() for _ in range(n))]
    write("t.csv", "\n".join(["record,k,m,c", *rows]))
    write("n.csv", "record,k,m\n" + "".join(f"{text},u,v\n" for text in ids))


def test_an_id_is_carried_and_picks_its_rows(cli, write):
    with_ids(write)
    line = "explain t.csv n.csv --id record"
    assert [row["id"] for row in cli.json(line)["explanations"]] == ["P1", "007", "P1"]
    assert [row["row"] for row in cli.json(f"{line} --row-id P1")["explanations"]] == [1, 3]
    assert "Row 2 (id 007): {a}" in cli(f"{line} --row-id 007").out
    assert "Did you mean 'P1'" in cli.refusal(f"{line} --row-id p1")
    assert "--row-id" in cli.refusal(f"{line} --row 7")
    assert "--id" in cli.refusal("explain t.csv n.csv --ignore record --row-id P1", status=2)
    cli("fit t.csv --id record -o m.json")
    assert [row.row for row in pyncc2.explain(pyncc2.load_model("m.json"), "n.csv", ids="007")] == [
        2
    ]


def test_an_unknown_label_is_no_gap_value(explain):
    rows = AMPLE | {"?,u,b": 30}
    gap, unknown = (explain(rows, new, gap_as_value=["k"]) for new in ("?,u", "w,u"))
    assert {e.feature: e.value for e in gap.evidence} == {"k": "(missing)", "m": "u"}
    assert [e.feature for e in unknown.evidence] == ["m"]
    for found in (gap, unknown):
        assert found.bootstrap[0] < found.posterior[found.nbc] < found.bootstrap[1]


def test_blocks_and_threads_change_nothing(cli, here):
    line = "--nonmar labor-nonmar/NonMar.txt --classifier evidence --resamples 40"
    header, _, rows = (here / "noclass.arff").read_text().partition("@data\n")
    (here / "many.arff").write_text(f"{header}@data\n{rows * 30}")
    few = cli.json(f"explain train.arff noclass.arff {line} --jobs 1")["explanations"]
    many = cli.json(f"explain train.arff many.arff {line} --jobs 2")["explanations"]
    assert [row | {"row": 0} for row in many] == [row | {"row": 0} for row in few] * 30


def test_a_gap_is_not_named_as_a_label_is(write):
    write("t.csv", "k,c\n" + "(missing),a\n,b\n" * 6)
    write("n.csv", "k\n(missing)\n?\n")
    found = pyncc2.explain("t.csv", "n.csv", gap_as_value="k", resamples=0)
    assert [(row.nbc, row.evidence[0].value) for row in found] == [
        ("a", "(missing)"),
        ("b", "((missing))"),
    ]
