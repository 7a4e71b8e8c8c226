"""A new row is read the same in any company, unless the run stops. One cell decides no column."""

import csv
import io
import json
import random
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest
from tables import cells, read

import pyncc2
from pyncc2 import DataError
from pyncc2._data.formats.read import read_blocks
from pyncc2._data.table import limits
from pyncc2._data.table.align import align
from pyncc2._data.table.roles import ReadRequest

RAW = Path(__file__).parent / "raw"

# Each kind of column has its cells in training, and what else new rows may hold.
TRUTHS = ["0", "1", "2", "9", "1.0", "Y", "n", "T", "F", "M", "oui", "YES.", "u", "1 = yes"]
NUMBERS = ["1.020", "1,020", "1,5", "0.5", "1.234,5", "1,234.5", "7", "0", ".", "NULL", "<2"]
KINDS = [
    (["no", "yes"], TRUTHS),
    (["N", "Y"], TRUTHS),
    (["0", "1"], [*TRUTHS, ".", "1,0"]),
    (["female", "male"], ["F", "m", "x", "other", "MALE", "1 = male", "2 = male"]),
    (["neg", "pos"], ["+", "-", "++", "Positive", "absent", "?", "weak"]),
    (["1 = left", "2 = right"], ["1", "2", "3", "Left", "1 = other", "3 = left", "NULL"]),
    (["Total", "Subtotal", "Partial"], ["TOTAL", "Total hip", "Total.", "subtotal"]),
    (["ALL", "Mean", "Max", "never had any"], ["all", "Min", "SD"]),
    (["0.5", "1.020", "2.25"], NUMBERS),
    (["0,5", "1,020", "2,25"], NUMBERS),
    (["1", "2", "3"], NUMBERS),
    (["1", "2", "3"], ["1", "1", "5", "6", "57", "57%"]),
    (["5%", "18%", "57%"], ["0", "57", "7.5%", "<1%", "."]),
    (["5 mg", "7 mg", "8 mg", "12 mg"], ["5", "9mg", "<2 mg", "0", ".", "3 MG"]),
    (["0:30", "1:45", "26:10"], ["1:20", "1:40", "01:45:30", "45", ">2:00", ".a"]),
]


def as_csv(rows, delimiter=","):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue()


def readings(path, schema):
    """Return each row's values in the training file's terms by its line, or nothing at a stop."""
    found, request = {}, ReadRequest(schema.origin.options, schema, with_class=False)
    try:
        for table in read_blocks(path, request):
            aligned = align(table, schema, with_class=False)
            for row, line in enumerate(table.lines.tolist()):
                unknown = [j for j, rows in aligned.unknown.items() if row in rows]
                found[line] = str([column[row] for column in aligned.columns]), str(unknown)
    except DataError:
        return None
    return found


@pytest.mark.parametrize("seed", range(120))
def test_a_new_row_is_read_alike_in_any_company(seed, write, monkeypatch):
    rng = random.Random(seed)
    kinds = [KINDS[seed % len(KINDS)], *rng.sample(KINDS, rng.randint(1, 2))]
    names = [rng.choice(["x", "24h "]) + str(j) for j in range(len(kinds))]
    rows = [[*(rng.choice(usual) for usual, _ in kinds), "ab"[i % 2]] for i in range(40)]
    training = write("t.csv", as_csv([[*names, "c"], *rows], ";"))
    schema = read(training, same_unit=tuple(names)).schema

    pool = [[rng.choice([*usual, *odd, *odd, ""]) for usual, odd in kinds] for _ in range(12)]
    pool = [row for row in pool if any(row)]
    companies = [[row] for row in pool] + [rng.choices(pool, k=k) for k in (2, 3, 3, 4, 6, 9) * 4]
    delimiter, seen = rng.choice(",;\t"), defaultdict(set)
    for company in companies:
        monkeypatch.setattr(limits, "BLOCK_ROWS", rng.choice([1, 3, 20_000]))
        found = readings(write("n.csv", as_csv([names, *company], delimiter)), schema)
        for line, row in enumerate(company if found is not None else [], 2):
            seen[tuple(row)].add(found.get(line, "skipped"))
    assert seen
    assert {row: ways for row, ways in seen.items() if len(ways) > 1 or "skipped" in ways} == {}


def answers(training, new, **options):
    return json.loads(pyncc2.predict(training, new, **options).to_json())["predictions"]


def test_a_stray_code_is_unknown_and_leaves_the_others_mapped(write, monkeypatch):
    monkeypatch.setattr(limits, "BLOCK_ROWS", 20)
    training = RAW / "stray.train.csv"
    found = answers(training, write("n.csv", "x,z\n" + "0,0\n1,0\n" * 30 + "9,0\n"))
    wanted = answers(training, write("c.csv", "x,z\n" + "no,0\nyes,0\n" * 30 + "?,0\n"))
    assert [row["posterior"] for row in found] == [row["posterior"] for row in wanted]
    assert found[-1]["marks"] == ["'x' has a value unknown in training"]


@pytest.mark.parametrize("codes", ["12", "1112", "012" * 5])
def test_other_codes_are_not_taken_for_no_and_yes(codes, write):
    new = write("n.csv", "x,z\n" + "".join(f"{code},0\n" for code in codes))
    with pytest.raises(DataError, match="doesn't know, such as '2'"):
        answers(RAW / "stray.train.csv", new)


def test_a_dash_without_a_plus_is_a_question(cli, write):
    write("t.csv", "x,c\n" + "neg,a\npos,b\n" * 10)
    write("signs.csv", "x\n-\n+\n")
    write("dash.csv", "x\n-\npos\n")
    signs = cli.json("predict t.csv signs.csv")["predictions"]
    assert [row["ncc2"] for row in signs] == [["a"], ["b"]]
    assert "--keep x if it means 'neg'" in cli.refusal("predict t.csv dash.csv")
    assert cli.json("predict t.csv dash.csv --keep x")["predictions"][0]["ncc2"] == ["a"]
    assert len(cli.json("predict t.csv dash.csv --missing x=-")["predictions"][0]["ncc2"]) == 2


def test_one_comma_in_new_rows_is_named():
    with pytest.raises(DataError, match=r"new.csv:3: '1,5' in 'x' .* '1.020' would be 1020"):
        answers(RAW / "one-comma.train.csv", RAW / "one-comma.new.csv")


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("place", [0, 30, 600])
@pytest.mark.parametrize(
    ("usual", "odd"), [("1.{:03}", "1,5"), ("1,{:03}", "1.5"), ("{}.5", "1,5")]
)
def test_one_cell_never_decides_a_training_column(usual, odd, place, delimiter, write):
    texts = [usual.format(n) for n in range(600)]
    texts.insert(place, odd)
    rows = [[text, "ab"[i % 2]] for i, text in enumerate(texts)]
    with pytest.raises(DataError, match=f"t.csv:{place + 2}: '{odd}'"):
        read(write("t.csv", as_csv([["x", "c"], *rows], delimiter)))


def test_one_cell_neither_settles_doubtful_ones_with_its_own_mark_nor_is_blamed(write):
    rows = [[f"1,{n:03}" if n else "1,5", "ab"[n % 2]] for n in range(600)]
    with pytest.raises(DataError, match=r"t.csv:3: '1,001' in 'x' could have a decimal mark"):
        read(write("t.csv", as_csv([["x", "c"], *rows])))


def test_one_cell_never_decides_another_column(write):
    rows = [[f"1.{n:03}", n % 7 if n else "1,5", "ab"[n % 2]] for n in range(50)]
    found = cells(read(write("t.csv", as_csv([[*"xyc"], *rows], "\t"))))
    assert (found["x"][1][20], found["y"][1][0]) == (1.02, 1.5)


@pytest.mark.parametrize("nodes", [[2, 3, 5], [1, 1, 1, 1, 1, 5], [4, 2, 9]])
@pytest.mark.parametrize("label", ["Total", "TOTAL", "Partial"])
def test_a_new_row_with_a_known_label_is_no_total(label, nodes, write):
    write("t.csv", "op,nodes,c\n" + "Total,9,a\nPartial,8,b\nTotal,7,a\n" * 5)
    rows = [*(f"Partial,{n}" for n in nodes[:-1]), f"{label},{nodes[-1]}"]
    assert len(answers("t.csv", write("n.csv", "\n".join(["OP,nodes", *rows])))) == len(nodes)


def test_a_true_total_below_new_rows_is_skipped(write):
    write("t.csv", "op,nodes,c\n" + "Open,9,a\nKeyhole,8,b\nOpen,7,a\n" * 5)
    assert len(answers("t.csv", write("n.csv", "op,nodes\nOpen,2\nOpen,3\nTotal,5\n"))) == 2


@pytest.mark.parametrize("n_rows", [20, 500])
def test_a_training_label_that_occurs_elsewhere_is_no_total(n_rows, write):
    ages = np.random.default_rng(0).integers(30, 90, n_rows)
    rows = "".join(f"Partial,{age},{age % 2}\n" for age in ages)
    top = "op,age,c\nPartial,30,0\nPartial,40,1\nTotal,70,1\nTotal,55,0\n"
    assert len(read(write("t.csv", f"{top}{rows}Total,61,1\n")).lines) == n_rows + 5
    total = f"Total,{195 + ages.sum()},{2 + (ages % 2).sum()}\n"
    assert len(read(write("t.csv", top + rows + total)).lines) == n_rows + 4


def test_new_rows_never_move_their_headings_on_a_guess(write):
    write("t.csv", "a,b,c\n" + "5,4,u\n1,2,v\n7,6,v\n" * 5)
    with pytest.raises(DataError, match="the last column has no heading"):
        answers("t.csv", write("n.csv", "a,b,\n1,9,seen\n5,2,late\n7,4,seen\n"))


def test_one_line_in_another_encoding_does_not_garble_the_rest(write):
    write("t.csv", "x,c\n" + "légère,a\nsévère,b\n" * 5)
    new = write("n.csv", "x\nlégère\nsévère\n".encode() + "sévère\n".encode("cp1252"))
    with pytest.raises(DataError, match=r"n.csv:4: this line is not UTF-8, but line 2 is"):
        answers("t.csv", new)
