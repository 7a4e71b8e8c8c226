"""Tables as survey tools, statistics packages and spreadsheets export them."""

import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
from tables import cells, read

import pyncc2
from pyncc2 import DataError

EXPORTS = Path(__file__).parent / "exports"


@pytest.fixture
def cv(cli, here):
    def cv(name, options="", status=0):
        shutil.copy(EXPORTS / name, here)
        return cli(f"cv {name} --runs 1 --json", *shlex.split(options), status=status)

    return cv


@pytest.fixture
def notes(write):
    """Return the notes on a table of these columns and a class, less the description."""

    def notes(options=None, delimiter=",", **columns):
        n_rows = len(next(iter(columns.values())))
        columns.setdefault("c", ["ab"[i % 2] for i in range(n_rows)])
        rows = [columns, *zip(*columns.values(), strict=True)]
        text = "".join(delimiter.join(f'"{cell}"' for cell in row) + "\n" for row in rows)
        found = read(write("t.csv", text), **options or {}).notices[1:]
        return "\n".join(note for note in found if "a few whole numbers" not in note)

    return notes


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("question-rows", {}),
        ("accounting", {}),
        ("stata-gaps", {}),
        ("spss-gaps", {}),
        ("stored-index", {}),
        ("zero-as-gap", {"missing": ("glucose=0",)}),
        ("repeated-heading", {"class_name": "result", "ignore": ("Record ID", "Complete?")}),
    ],
)
def test_an_export_gives_the_clean_table(name, options):
    found = read(EXPORTS / f"{name}.csv", **options)
    assert cells(found) == cells(read(EXPORTS / f"{name}.clean.csv"))


@pytest.mark.parametrize(
    ("name", "nominal"), [("timestamps", ()), ("ticked-options", "Q1"), ("zero-padded", "code")]
)
def test_an_export_gives_the_clean_indicators(name, nominal):
    found = pyncc2.read_table(EXPORTS / f"{name}.csv", nominal=nominal)
    clean = pyncc2.read_table(EXPORTS / f"{name}.clean.csv")
    assert len(found.features) == len(clean.features)
    ours, theirs = (pyncc2.cross_validate(t, runs=1).indicators["ncc2"] for t in (found, clean))
    assert ours["u65"].mean == theirs["u65"].mean


@pytest.mark.parametrize(
    ("name", "status", "message"),
    [
        ("ticked-options", 0, ":3: '1,2' in 'Q1' .*--nominal Q1"),
        ("zero-padded", 0, ":2: '0530' in 'code' .*--nominal code"),
        ("code-999", 0, ":11: 'height' has 999 in 12 rows.*--missing height=999"),
        ("unknown-class", 0, "--missing result=UNK"),
        ("code-page", 0, ":2: .*cp1252.*'písèitá'.*--encoding"),
        ("repeated-patients", 0, "20 values in 80 rows.*--group patient"),
        ("one-class", 1, "'form_complete' can't be the class.*--class"),
        ("two-row-header", 1, ":2: .*second row of headings"),
        ("merged-class", 1, "'state' is empty in 38 of 40 rows"),
        ("repeated-heading", 1, 'two columns are named .*--ignore "Complete\\?"'),
    ],
)
def test_a_doubtful_export_gets_a_word(name, status, message, cv):
    assert re.search(message, cv(f"{name}.csv", status=status).err)


@pytest.mark.parametrize(
    "stamp",
    [
        "2024-03-01 13:36:22 CET",
        "2024-03-01T13:36:22.123+01:00[Europe/Rome]",
        "Fri Mar 01 2024 13:36:22 GMT+0100 (Central European Time)",
        "Fri, 01 Mar 2024 13:36:22 +0000",
        "Fri Mar  1 13:36:22 UTC 2024",
        "01mar2024 13:36:22",
        "01MAR2024:13:36:22",
        "March 1st, 2024 at 1:36 p.m.",
        "20240301T133622Z",
    ],
)
def test_time_stamps_are_left_out(stamp, notes):
    assert "'x' holds dates or times" in notes(x=[stamp] * 4, y="uuvv")


def test_gap_markers_and_brackets_count_only_among_numbers(write):
    path = write(
        "t.csv", "x,y,z,w,c\n.,.a,(1),(1),a\n.z,.c,(2),$ -,b\nNULL,v,(1),3,a\n2,v,(2),#REF!,b"
    )
    found = {name: column for name, (_, column) in cells(read(path)).items()}
    assert (found["x"], found["w"]) == ([None, None, None, 2], [-1, 0, 3, None])
    assert (found["y"], found["z"][0]) == ([".a", ".c", "v", "v"], "(1)")


@pytest.mark.parametrize(
    ("values", "flags"),
    [
        ([*range(20, 70), 999], "x=999"),
        ([*range(20, 70), -99], "x=-99"),
        ([*range(18, 90), -9], "x=-9"),
        ([*range(30, 70), -1], "x=-1"),
        ([1, 2, 3, 4, 5] * 4 + [98, 99], "x=98 --missing x=99"),
        ([0, 1] * 9 + [9], "x=9"),
        ([*range(20, 70), 999.9], "x=999.9"),
        ([*range(0, 100)], None),
        ([*range(-9, 30)], None),
        ([-1, 0, 1] * 9, None),
        ([*range(20, 70), 1234], None),
        ([*range(0, 900, 9), 999], None),
    ],
)
def test_codes_far_from_the_other_values(values, flags, notes):
    found = re.search("far from .* pass --missing (.*)\\.", notes(x=values * 2))
    assert (found and found[1]) == flags


def test_a_token_for_one_column(write):
    arff = "@attribute x real\n@attribute 'a=b' real\n@attribute c {a,b,0}\n@data\n"
    for header in ("x,a=b,c\n", arff):
        path = write("t.txt", header + "0,0,0\n7,7,a\n<=5,1,b\n")
        found = cells(read(path, missing=("X=0.0", "a=b=7", "<=5")))
        assert [column for _, column in found.values()] == [[None, 7, None], [0, None, 1], [*"0ab"]]
    table = pyncc2.read_table(path, missing={"x": [0, "<=5"]})
    assert table.missing[:, 0].tolist() == [True, False, True]


def test_a_token_that_matches_no_cell_gets_a_note(notes):
    found = notes({"missing": ("99", "7", "y=7", "wieght=7")}, weight=[7, 1.5], y=[1.5, 2.5])
    assert re.findall(r"--missing (\S+) matches no cell", found) == ["99", "y=7", "wieght=7"]
    assert "Did you mean 'weight'" in found


def test_none_is_no_token(write):
    assert not pyncc2.read_table(write("t.csv", "x,c\nNone,a\nu,b\n"), missing=None).missing.any()


def test_the_remedy_that_loses_data_comes_last(notes):
    with pytest.raises(DataError, match=r"--nominal x\. Only if .* --missing x=worst\.$"):
        notes(x=[*range(9), "worst"])


def test_decimal_commas_are_not_taken_for_ticked_options(notes):
    assert not notes(x=["1,5", "2,5", "3", "3,5"], delimiter=";")
    assert not notes(x=["1,3", "2,2", "3", "0,5"])


def test_repeated_identifiers(notes):
    patients = np.repeat(np.arange(101, 131), 3).tolist()
    tied = {"c": ["ab"[patient % 2] for patient in patients]}
    assert "--group subject_id" in notes(subject_id=patients)
    assert "--group x" in notes(x=patients, **tied)
    assert "--group x" in notes(x=[f"S{patient}" for patient in patients])
    for option in ({"id": "MRN"}, {"ignore": ("MRN",)}):
        assert "--group MRN" in notes(option, MRN=patients, y="uv" * 45)
    assert not notes({"group": "id"}, id=patients, y="uv" * 45)
    assert not notes(age=patients)


def test_rows_of_unknown_class_are_no_merged_cells(write):
    rows = "".join(f"{i}.5,{'ab'[i % 8 // 4] if i % 4 == 0 else '?'}\n" for i in range(40))
    assert (read(write("t.csv", "x,c\n" + rows)).labels < 0).sum() == 30
    with pytest.raises(DataError, match="30 of 40 rows"):
        read(write("t.csv", "x,c\n" + rows.replace("?", "")))


@pytest.mark.parametrize("encoding", ["cp1250", "iso-8859-2", "latin2"])
@pytest.mark.parametrize("header", ["x,c\n", "@attribute x real\n@attribute c {čaj,žár}\n@data\n"])
def test_our_own_output_reads_back_under_a_code_page(encoding, header, cli, write):
    write("t.txt", (header + "1,čaj\n9,žár\n" * 6).encode(encoding))
    assert "t.txt: read as " in cli(f"split t.txt --encoding {encoding}").err
    found = cli(f"test t-training.txt t-testing.txt --encoding {encoding} --json")
    assert "read as cp" not in found.err
    assert "read as iso" not in found.err
    assert read("t-testing.txt", encoding=encoding).schema.classes == ("čaj", "žár")


@pytest.mark.parametrize(
    "encoding",
    ["utf-16-le", "utf-32", "utf-8-sig", "shift-jis", "iso-2022-jp", "gbk", "koi8-r", "cp866"],
)
def test_any_encoding_can_be_named(encoding, write):
    label = "да"
    path = write("t.csv", f"x,c\n1,{label}\n".encode(encoding))
    assert read(path, encoding=encoding).schema.classes == (label,)


def test_a_wrong_encoding_is_named(cli, write):
    write("t.csv", b"x,c\n1,\x81\n")
    assert "--encoding" in cli.refusal("cv t.csv")
    assert "--encoding" in cli.refusal("cv t.csv --encoding utf-8")
    assert "'klingon' is unknown" in cli("cv t.csv --encoding klingon", status=2).err
