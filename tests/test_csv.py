import random

import pytest
import tables
from tables import cells, read

from pyncc2 import DataError


@pytest.fixture
def column(write):
    """Read cells as the column x, beside a class."""

    def column(texts, delimiter=";", **options):
        rows = [f'"{text}"{delimiter}{"ab"[i % 2]}' for i, text in enumerate(texts)]
        return cells(read(write("t.csv", "\n".join([f"x{delimiter}c", *rows])), **options)).get("x")

    return column


@pytest.mark.parametrize("seed", range(150))
def test_random_tables_in_random_forms_come_back(seed, write):
    table = tables.random_table(seed)
    assert cells(read(write("t.csv", tables.as_csv(table, random.Random(seed))))) == table


@pytest.mark.parametrize("seed", range(15))
def test_a_csv_copy_gives_the_predictions_of_the_arff_file(seed, cli, write):
    table, rng = tables.random_table(seed), random.Random(seed)
    write("t.arff", tables.as_arff(table, rng))
    write("t.csv", tables.as_csv(table, rng))
    write("shuffled.csv", tables.as_csv(dict(reversed(table.items())), rng))

    def answers(files):
        return [(row["posterior"], row["ncc2"]) for row in cli.json(f"test {files}")["predictions"]]

    for files in ("t.csv t.csv", "t.arff shuffled.csv", "t.csv t.arff"):
        assert answers(files) == answers("t.arff t.arff")


@pytest.mark.parametrize(
    "content",
    [
        "sep=;\nx;c\n1,5;a\n2;b\n",
        '"x" "c"\n'.replace(" ", "\t") + '"1"\t1.5\t"a"\n"2"\t2\t"b"\n',
        "Unnamed: 0,x,c\n0,1.5,a\n1,2,b\n",
        "Study of things\nMarch\n\nx,c\n1.5,a\n2,b\n",
        "x,c,,\n1.5,a,,\n,,,\n2,b,,\n,,,\n",
        ",x,c\n,1.5,a\n,2,b\n",
        "x,c\n1.5,a,\n2,b,\n",
        'x , c\n "1.5" , "a" \n2,b',
        "x,c\n1.5,a\nx,c\n2,b\n",
    ],
)
def test_layouts(content, write):
    expected = {"x": (None, [1.5, 2]), "c": (["a", "b"], ["a", "b"])}
    assert cells(read(write("t.csv", content))) == expected


@pytest.mark.parametrize(
    ("texts", "numbers"),
    [
        (["1,234", "0,5"], [1.234, 0.5]),
        (["1,234", "2.5"], [1234, 2.5]),
        (["1.234,5", "1.000"], [1234.5, 1000]),
        (["1,234,567", "1,000"], [1234567, 1000]),
        (["1 234,5", "−2"], [1234.5, -2]),
        (["12.5%", "0"], [0.125, 0]),
        (["$3", "1E-2"], [3, 0.01]),
        (["", "?", "NA", "N/A", "#N/A", "NaN", "1", "2"], [None] * 6 + [1, 2]),
    ],
)
def test_numbers(texts, numbers, column):
    assert column(texts) == (None, numbers)


def test_an_unsettled_mark_stops_the_run(column, write):
    for texts, delimiter in (
        (["12", "1,234"], ","),
        (["12", "1,234"], ";"),
        (["12", "1.234"], ";"),
    ):
        with pytest.raises(DataError, match=r"t.csv:3: .*decimal"):
            column(texts, delimiter)
    assert column(["1,234"], decimal=",")[1] == [1.234]
    assert column(["1,234"], decimal=".")[1] == [1234]
    assert column(["1.234"], ",")[1] == [1.234]
    assert cells(read(write("t.csv", "x;y;c\n1,234;0,5;a\n")))["x"][1] == [1.234]
    with pytest.raises(DataError, match=r"t.csv:3: '2.5'.*decimal"):
        column(["1,5", "2.5"])


def test_missing_tokens_can_be_added_and_taken_away(column):
    assert column(["999,0", "1,5", "n.d."], missing=("999", "n.d."))[1] == [None, 1.5, None]
    assert column(["EU", "NA"], not_missing=("NA",)) == (["EU", "NA"], ["EU", "NA"])


@pytest.mark.parametrize("stray", ["n.d.", "inf", "-"])
def test_stray_words_among_numbers_stop_the_run(stray, column):
    texts = ["1.5", "2", stray, "4", "7.25", "3"]
    with pytest.raises(DataError, match=f"t.csv:4: '{stray}'.*'x'.*missing="):
        column(texts)
    assert column(texts, nominal=("x",))[1] == texts


def test_codes_with_a_word_are_labels(column):
    assert column(["2", "4", "more"] * 3)[0] == ["2", "4", "more"]


def test_spellings_of_one_label(column):
    texts = ["Yes", "yes ", "YES", "yes", "2", "2.0", "no"]
    assert column(texts) == (["2", "no", "yes"], ["yes"] * 4 + ["2", "2", "no"])
    assert column(["AA", "Aa", "aa"], exact_labels=True)[0] == ["AA", "Aa", "aa"]
    assert column(["10", "9", "1.10", "1.1"], nominal=("x",))[0] == ["1.1", "1.10", "9", "10"]


@pytest.mark.parametrize(
    "date", ["2024-01-31", "31.01.2024", "1/31/24 9:30 PM", "31-Jan-24", "12:30"]
)
def test_dates_are_left_out(date, column):
    with pytest.raises(DataError, match=r"after leaving out 'x' \(dates"):
        column([date, date])


def test_the_notices_say_how_the_columns_were_read(write):
    rows = "".join(f"{i};p{i};{i % 3};{i},5;{'ab'[i % 2]}\n" for i in range(12))
    notices = "\n".join(read(write("t.csv", "id;name;stage;dose;c\n" + rows)).notices)
    assert "semicolons; decimal commas; numeric: 'stage', 'dose'; class: 'c'" in notices


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            "x,c\n" + "".join(f"1,note {i}\n" for i in range(9)),
            "'c' can't be the class.*class_name",
        ),
        ("x,c\n" + "".join(f"1,{i % 20}.5\n" for i in range(99)), "measurements.*class_name"),
        ("x,c\n1,\n2,\n", "no row has a value.*class_name"),
        ("1.5,2,a\n2.5,3,b\n1,1,a\n", "t.csv:1: the first row looks like data"),
        ("x,x,c\n1,2,a\n", "two columns are named 'x'"),
        ("x,y,c\n1,2,a\n1,b\n1,2,a\n", "t.csv:3: 2 cells, but the header has 3"),
        ("x,c\n1,a\n1,5,b\n1,a\n", "t.csv:3: 3 cells, but the header has 2"),
        ('x,c\n1,a\n2,"b\n3,a\n', "t.csv:3: a quote is not closed"),
        ("x c\n1 a\n", "only one column"),
        ("x,c\n", "no rows"),
        ("PK\x03\x04rest of a workbook", "can't be read as a workbook"),
        ("<html><table>", "a web page"),
        ("0" * 40 + "ASCII SPSS PORT FILE", "an SPSS portable file"),
        ("RDX3\nX\n\0\0", "a file of R"),
        ("x,y,c\n1,2,a\n3,4,b\n5,6", "t.csv:4: 2 cells"),
        ("k,y,c\nmale,2,a\nfemale,4,b\nfem", "t.csv:4: 1 cell"),
        ('n,x,c\nok,1,a\n",2,a\nok,3,b\n",4,b\nok,5,b\n', "t.csv:3: .* lines 3 to 5"),
        ("Lab,Result\nx,c\n" + "u,a\nv,b\n" * 4, "t.csv:2: .* second row of headings"),
        ("x,y,c\nkg,cm,\n" + "1,2,a\n3,4,b\n" * 4, "t.csv:2: .* second row of headings"),
    ],
)
def test_refusals(content, message, write):
    with pytest.raises(DataError, match=message):
        read(write("t.csv", content))


@pytest.mark.parametrize("label", ["±2", "µg/L", "×", "Ünal", "日本語", "😀"])
def test_utf_8_is_never_taken_for_another_encoding(label, column):
    assert column([label, "?", "?"])[0] == [label]


@pytest.mark.parametrize("labels", [("±1", "½"), ("£1", "€"), ("37°", "à"), ("µg/L", "Größe")])
def test_windows_1252_is_read_though_a_table_is_no_prose(labels, write):
    text = "x;c\n" + "".join(f"u;{label}\n" for label in labels) * 20
    assert set(read(write("t.csv", text.encode("cp1252"))).schema.classes) == set(labels)


@pytest.mark.parametrize(
    ("encoding", "harmless", "word"),
    [
        ("cp1250", "zdravý", "horečka"),
        ("cp1250", "ból", "mały"),
        ("cp1251", "mild", "жар"),
        ("cp1254", "öksürük", "ateş"),
        ("mac-roman", "mild", "sévérité"),
        ("cp850", "mild", "Größe"),
    ],
)
def test_the_note_on_an_encoding_shows_a_garbled_word(encoding, harmless, word, write):
    signs = "" if encoding in ("mac-roman", "cp850") else " °C µg"
    text = f"x{signs},c\n" + f"{harmless},a\n" * 20_000 + f"{word},b\n"
    (note,) = (n for n in read(write("t.csv", text.encode(encoding))).notices if "1252" in n)
    assert repr(word.encode(encoding).decode("cp1252")) in note
    assert "°" not in note and encoding in note


def test_the_encoding_can_be_named(write):
    path = write("t.csv", "x,c\nа,да\n".encode("cp1251"))
    assert cells(read(path, encoding="cp1251"))["c"][0] == ["да"]


def test_a_named_encoding_is_obeyed(write):
    assert cells(read(write("t.csv", "x,c\n1,é\n"), encoding="cp1252"))["c"][0] == ["Ã©"]
    with pytest.raises(DataError, match="marked as UTF-8"):
        read(write("t.csv", "\ufeffx,c\n1,é\n"), encoding="cp1250")


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_one_late_accent_settles_the_encoding(encoding, write):
    text = "x,c\n" + f"{'u' * 5000},a\n" * 1000 + "v,café\n"
    assert read(write("t.csv", text.encode(encoding))).schema.classes == ("a", "café")


def test_utf_16_that_is_cut_short_is_not_taken_for_a_code_page(write):
    with pytest.raises(DataError, match="a zero byte"):
        read(write("t.csv", "x,c\nu,a\nv,b\n".encode("utf-16")[:-1]))


def test_rows_without_a_class_bring_no_values(write):
    assert cells(read(write("t.csv", "x,c\nu,a\nv,b\nw,\n")))["x"][0] == ["u", "v"]


def test_the_training_file_decides_the_types(cli, write):
    write("t.csv", "k,x,c\n" + "1,1,a\n1,2,a\n" * 2 + "none,5,b\nnone,6,b\n" * 2)
    write("n.csv", "note,X,k\nhi,1,1.0\n")
    assert cli.json("predict t.csv n.csv")["predictions"][0]["ncc2"] == ["a"]
    write("n.csv", "k,x\n1,high\n")
    assert "n.csv:2: 'high' is not a finite number" in cli.refusal("predict t.csv n.csv")


@pytest.mark.parametrize("new", ["kg\n1,5\n8,5\n", '"KG"\n"1,5"\n8\n', "\tkg\n0\t1,5\n1\t8,5\n"])
def test_new_rows_of_a_lone_feature(new, cli, write):
    write("t.csv", "kg;c\n" + "".join(f"{n},5;{'ab'[n > 4]}\n" for n in range(10)))
    write("n.csv", new)
    assert [row["ncc2"] for row in cli.json("predict t.csv n.csv")["predictions"]] == [["a"], ["b"]]


def test_percentages_and_bare_numbers_never_meet(cli, write, column):
    with pytest.raises(DataError, match=r"t.csv:4: '6' has no % sign"):
        column(["5%", "0", "6"])
    write("signs.csv", "x,c\n5%,a\n6%,a\n7%,a\n40%,b\n50%,b\n60%,b\n")
    write("bare.csv", "x,c\n0,a\n6,b\n")
    cli("fit signs.csv -o m.json")
    assert cli.json("test m.json signs.csv")["indicators"]["nbc"]["accuracy"]["mean"] == 1
    for line in (
        "test signs.csv bare.csv",
        "predict m.json bare.csv",
        "fit bare.csv --update m.json",
    ):
        assert "bare.csv:3: 'x' has no % signs" in cli.refusal(line)
    assert "signs.csv:2: 'x' has % signs" in cli.refusal("test bare.csv signs.csv")


@pytest.mark.parametrize("delimiter", ",;\t")
def test_a_point_is_in_doubt_after_training_on_decimal_commas(delimiter, cli, write):
    write("t.csv", "w;k;c\n850,5;u;a\n900;u;a\n950;u;a\n1.200,5;u;b\n1.300;u;b\n1.400;u;b\n")
    write("n.csv", f"w{delimiter}k\n1.350{delimiter}u\n")
    assert "--decimal" in cli.refusal("predict t.csv n.csv")
    assert cli.json("predict t.csv n.csv --decimal ,")["predictions"][0]["ncc2"] == ["b"]


def test_a_cell_may_hold_lines(write):
    table = read(write("t.csv", 'x,c\n"two\nlines, long",a\n\n' + "u,a\nv,b\n" * 4))
    assert (cells(table)["x"][1][0], table.lines[:2].tolist()) == ("two\nlines, long", [2, 5])


def test_a_blank_line_in_a_lone_column_gets_a_notice(cli, write):
    write("t.csv", "x,c\nu,a\nv,b\n")
    write("n.csv", "x\nu\n\nv\n\n")
    assert "n.csv:3: skipped 1 row" in cli("predict t.csv n.csv").err


def test_spaces_between_quoted_cells_name_the_delimiter(write):
    with pytest.raises(DataError, match="Separate the columns"):
        read(write("t.txt", '"x" "c"\n"1" 2.5 "a"\n'))


def test_a_cell_may_be_as_long_as_a_line(write):
    long = "word " * 100_000 + "end"
    found = cells(read(write("t.csv", f'x,c\n"{long}",a\nshort,b\n')))
    assert found["x"][1] == [long, "short"]
