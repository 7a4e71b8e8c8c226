"""Tables as survey tools, statistics packages and spreadsheets export them."""

import re
import shlex
import shutil
from pathlib import Path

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
    ("name", "nominal"), [("timestamps", ()), ("ticked-options", "Q1"), ("zero-padded", ())]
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
        ("ticked-options", 1, ":3: '1,2' in 'Q1' .*--nominal Q1"),
        ("zero-padded", 0, "in 'code', numbers with leading zeros are read as codes"),
        ("code-999", 1, ":11: 'height' has 999 in 12 rows.*--missing height=999"),
        ("unknown-class", 1, "--missing result=UNK"),
        ("code-page", 0, "Windows-1252.*'tìžká'.*--encoding"),
        ("repeated-patients", 0, "20 values in 80 rows.*--group patient"),
        ("one-class", 1, "'form_complete' can't be the class.*--class"),
        ("two-row-header", 0, "line 2 is the header"),
        ("merged-class", 1, "'state' is empty in 38 of 40 rows"),
        ("repeated-heading", 1, 'two columns are named .*--ignore "Complete\\?"'),
    ],
)
def test_a_doubtful_export_gets_a_word(name, status, message, cv):
    assert re.search(message, cv(f"{name}.csv", status=status).err)


def test_gap_markers_and_brackets_count_only_among_numbers(write):
    path = write(
        "t.csv", "x,y,z,w,c\n.,.a,(1),(1),a\n.z,.c,(2),$ -,b\nNULL,v,(1),3,a\n2,v,(2),#REF!,b"
    )
    found = {name: column for name, (_, column) in cells(read(path, keep=("x", "y", "z"))).items()}
    assert (found["x"], found["w"]) == ([None, None, None, 2], [-1, 0, 3, None])
    assert (found["y"], found["z"][0]) == ([".a", ".c", "v", "v"], "(1)")


def test_a_token_for_one_column(write):
    arff = "@attribute x real\n@attribute 'a=b' real\n@attribute c {a,b,0}\n@data\n"
    for header in ("x,a=b,c\n", arff):
        path = write("t.txt", header + "0,0,0\n7,7,a\n<=5,2,b\n")
        found = cells(read(path, missing=("X=0.0", "a=b=7", "<=5")))
        assert [column for _, column in found.values()] == [[None, 7, None], [0, None, 2], [*"0ab"]]
    table = pyncc2.read_table(path, missing={"x": [0, "<=5"]})
    assert table.missing[:, 0].tolist() == [True, False, True]


def test_none_is_no_token(write):
    assert not pyncc2.read_table(write("t.csv", "x,c\nNone,a\nu,b\n"), missing=None).missing.any()


def test_rows_of_unknown_class_are_no_merged_cells(write):
    rows = "".join(f"{i}.5,{'ab'[i % 8 // 4] if i % 4 == 0 else '?'}\n" for i in range(40))
    assert (read(write("t.csv", "x,c\n" + rows)).labels < 0).sum() == 30
    with pytest.raises(DataError, match="30 of 40 rows"):
        read(write("t.csv", "x,c\n" + rows.replace("?", "")))


@pytest.mark.parametrize("encoding", ["cp1250", "iso-8859-2", "latin2"])
@pytest.mark.parametrize("header", ["x,c\n", "@attribute x real\n@attribute c {čaj,žár}\n@data\n"])
def test_our_own_output_reads_back_under_a_code_page(encoding, header, cli, write):
    write("t.txt", (header + "1,čaj\n9,žár\n" * 6).encode(encoding))
    cli(f"split t.txt --encoding {encoding}")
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
