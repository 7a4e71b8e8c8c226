import random
from pathlib import Path

import pytest
import tables
from tables import cells, read

from pyncc2 import DataError
from pyncc2._data.formats.arff import tokens
from pyncc2._data.table import limits

FORMS = Path(__file__).parent / "forms"
HEADER = "@relation r\n@attribute x numeric\n@attribute c {a,b}\n@data\n"


def test_the_clean_file():
    found = cells(read(FORMS / "clean.arff"))
    assert list(found) == ["height", "leaves", "soil", "light", "survived"]
    assert found["height"] == (
        None,
        [12.5, 0.5, 9.25, None, 14, 3.75, 10.5, 2.25, 11, 0.75, 8.5, 4.5],
    )
    assert found["soil"][0] == ["clay", "sand", "peat moss"]
    assert found["soil"][1][:6] == ["clay", "sand", "peat moss", "sand", "clay", None]


@pytest.mark.parametrize("path", sorted((FORMS / "same").iterdir()), ids=lambda path: path.stem)
def test_every_form_gives_the_clean_table(path):
    assert list(cells(read(path)).items()) == list(cells(read(FORMS / "clean.arff")).items())


REFUSALS = {
    "duplicate-attribute-name": (4, "'height' is declared twice"),
    "duplicate-nominal-value": (6, "'light' lists 'shade' twice"),
    "empty-field": (16, "4 values, 5 expected.*Write \\?"),
    "instance-weights": (12, "instance weights"),
    "missing-data-line": (9, "@attribute or @data expected"),
    "text-in-numeric-column": (13, "'NA' is not a number.*'height'.*missing="),
    "too-few-values": (14, "4 values, 5 expected"),
    "too-many-values": (15, "6 values, 5 expected"),
    "unclosed-quote": (19, "quote is not closed"),
    "undeclared-nominal-value": (18, "'gravel' is not a value of 'soil'"),
    "unknown-attribute-type": (7, "'survived' has the unknown type"),
    "unquoted-space": (12, "6 values, 5 expected"),
}


@pytest.mark.parametrize("path", sorted((FORMS / "refuse").iterdir()), ids=lambda path: path.stem)
def test_faulty_forms_are_refused_with_their_line(path):
    line, cause = REFUSALS[path.stem]
    with pytest.raises(DataError, match=f"{path.name}:{line}: .*{cause}"):
        read(path)


@pytest.mark.parametrize("seed", range(150))
def test_random_tables_in_random_forms_come_back(seed, write):
    table = tables.random_table(seed, [*tables.WORDS, "?", "NA"])
    assert cells(read(write("t.arff", tables.as_arff(table, random.Random(seed))))) == table


def test_quotes_escapes_and_lookalikes_of_missing(write):
    labels = r"""{'?',NA,'a\tb','\'\\',"\101\u00e9",'c:\dir',O'Brien,''}"""
    rows = [r"'?'", r"?", r"NA", r"'a\tb'", r"'\'\\'", r"Aé", r"c:dir", r"O'Brien", r"''"]
    path = write("t.arff", f"@attribute c {labels}\n@data\n" + "\n".join(rows))
    expected = ["?", None, "NA", "a\tb", "'\\", "Aé", "c:dir", "O'Brien", ""]
    assert cells(read(path))["c"][1] == expected


def test_letter_case_must_be_unique(write):
    header = "@attribute c {Aa,aa,b}\n@data\n"
    assert cells(read(write("t.arff", header + "aa\nAa\nB")))["c"][1] == ["aa", "Aa", "b"]
    with pytest.raises(DataError, match="'AA' is not a value"):
        read(write("t.arff", header + "AA"))


@pytest.mark.parametrize(
    "cell", ["inf", "-Infinity", "1e999", "1_0", "0x1", "1.2.3", "-", ".", "١"]
)
def test_what_is_no_finite_number_is_refused(cell, write):
    with pytest.raises(DataError, match=r"t.arff:6: .* is not a (finite )?number"):
        read(write("t.arff", f"{HEADER}1,a\n{cell},b\n"))


def test_nan_is_missing_and_rows_of_gaps_are_kept(write):
    found = cells(read(write("t.arff", HEADER + "NaN,a\n?,?\n{}\n1,b,{1}")))
    assert found == {"x": (None, [None, None, 0, 1]), "c": (["a", "b"], ["a", None, "a", "b"])}


def test_strings_and_dates_are_left_out(write):
    header = (
        "@attribute s string\n@attribute d date 'yyyy-MM-dd HH'\n@attribute c {a,\n b}\n@data\n"
    )
    table = read(write("t.arff", header + "'x, % y','2020-01-01 10',b\n"))
    assert cells(table) == {"c": (["a", "b"], ["b"])}
    assert "left out 's', 'd'" in table.notices[0]


def test_missing_tokens_match_numbers_by_value_and_are_no_labels(write):
    header = "@attribute x real\n@attribute k {u,unknown,v}\n@attribute c {a}\n@data\n"
    path = write("t.arff", header + "999.0,unknown,a\nNA,v,a\n1,NA,a")
    found = cells(read(path, missing=("999", "NA", "unknown")))
    assert found["x"][1] == [None, None, 1]
    assert found["k"] == (["u", "v"], [None, "v", None])


def test_a_numeric_class_names_the_option_and_nominal_overrides(write):
    path = write("t.arff", "@attribute c {a}\n@attribute x numeric\n@data\na,10\na,2.0\na,?")
    with pytest.raises(DataError, match=r"t.arff:2: 'x' can't be the class.*class_name"):
        read(path)
    assert cells(read(path, nominal=("x",)))["x"] == (["2", "10"], ["10", "2", None])


def test_a_comment_after_a_long_value_list(write):
    labels = [f"v{i}" for i in range(1500)]
    path = write("t.arff", f"@attribute c {{{','.join(labels)}}} % note\n@data\nv1499\n")
    assert cells(read(path))["c"] == (labels, ["v1499"])


def test_a_comment_changes_no_row(write):
    """Lines of bare values are split the quick way, and a comment sends them the other."""
    rng = random.Random(0)
    for _ in range(2000):
        line = "".join(rng.choices("a1.-?é\\|~,,  \t\xa0", k=rng.randint(0, 9)))
        assert tokens(line, "t.arff", 1) == tokens(line + "%", "t.arff", 1)


@pytest.mark.parametrize("save", [tables.as_arff, tables.as_csv])
def test_a_damaged_file_gives_a_table_or_our_own_error(save, write):
    refused = 0
    for seed in range(400):
        rng = random.Random(seed)
        data = bytearray(save(tables.random_table(seed % 20), rng))
        for _ in range(rng.randint(1, 4)):
            place = rng.randrange(len(data) + 1)
            data[place : place + rng.choice([0, 1, 1, 9, 5000])] = rng.choices(
                b",;'\"{}%\\?\n\t @09.e-\x00\xff", k=rng.randint(0, 3)
            )
        try:
            table = read(write("t.dat", bytes(data)))
        except DataError as error:
            assert str(error).startswith("t.dat")
            refused += 1
        else:
            assert {len(column) for _, column in cells(table).values()} == {len(table.lines)}
    assert 50 < refused < 400


@pytest.mark.parametrize(
    ("limit", "message"),
    [
        ("FILE_BYTES", "bytes"),
        ("COLUMNS", "columns"),
        ("CELLS", "cells"),
        ("CLASSES", "classes"),
        ("VALUES", "values of"),
        ("COUNTS", "counts"),
    ],
)
@pytest.mark.parametrize(
    "content", [HEADER.replace("numeric", "{u,v}") + "u,a\n", "x,c\nu,a\nv,b\n"]
)
def test_limits(limit, message, content, write, monkeypatch):
    monkeypatch.setattr(limits, limit, 1)
    with pytest.raises(DataError, match=f"{message}.*the limit is 1"):
        read(write("t.dat", content))


def test_an_endless_line_is_refused(write):
    with pytest.raises(DataError, match=r"t.arff:6: .* characters in a line"):
        read(write("t.arff", f"{HEADER}1,a\n" + "1," * limits.LINE_LENGTH))
