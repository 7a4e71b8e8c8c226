"""What lies around a table is skipped, in CSV and workbooks alike, and no row of data is."""

import csv
import random

import openpyxl
import pandas as pd
import pytest
from tables import cells, read

import pyncc2

HEADER = ["age", "crp", "smoker", "died"]
_rng = random.Random(0)
ROWS = [
    [_rng.randint(30, 90), round(_rng.uniform(0, 40), 1), _rng.choice(["no", "yes"]), n % 2]
    for n in range(30)
]
AGE, CRP, DIED = (round(sum(row[j] for row in ROWS), 1) for j in (0, 1, 3))
NAMED = [["patient", *HEADER], *([f"P{n}", *row] for n, row in enumerate(ROWS))]


@pytest.fixture(params=["csv", "padded.csv", "xlsx"])
def save(request, here):
    def save(rows):
        path, width = here / f"t.{request.param}", max(map(len, rows))
        if request.param == "xlsx":
            book = openpyxl.Workbook()
            for row in rows:
                book.active.append([None if cell == "" else cell for cell in row])
            book.save(path)
            return path
        if request.param == "padded.csv":
            rows = [[*row, *[""] * (width - len(row))] for row in rows]
        with path.open("w", newline="") as file:
            csv.writer(file).writerows(rows)
        return path

    return save


def subtotal(rows):
    return ["Subtotal", sum(row[1] for row in rows), "", "", sum(row[4] for row in rows)]


LAYOUTS = {
    "totals": [*NAMED, ["Total", AGE, CRP, "", DIED]],
    "totals in any language": [*NAMED, ["Yhteensa", AGE, CRP, "", DIED]],
    "totals without a label": [HEADER, *ROWS, [AGE, CRP, "", DIED]],
    "totals among numbers": [HEADER, *ROWS, [], ["TOTAL (n=30)", CRP, "", DIED]],
    "totals on top": [NAMED[0], ["Total", AGE, CRP, "", DIED], *NAMED[1:]],
    "subtotals": [*NAMED[:11], subtotal(NAMED[1:11]), *NAMED[11:], subtotal(NAMED[11:])],
    "statistics": [*NAMED, ["N", 30, 30, 30, 30], ["Mean", 60, 20, "", 0.5], ["SD", 9, 8, "", 0.5]],
    "totals and notes": [*NAMED, ["Total", AGE, CRP, "", DIED], [], ["Source: the ward"]],
    "notes": [HEADER, *ROWS, ["* CRP in mg/L"], ["Confidential"]],
    "notes with commas": [HEADER, *ROWS, ["Checked by us", " twice", " or so", " in May", " too"]],
    "notes beside names": [*NAMED, [], ["Draft"], ["Exported:", 2024], [1, "male"]],
    "wide notes": [["Site:", "North", "Status:", "draft"], HEADER, *ROWS],
    "wide notes apart": [["Ward"], ["Fever", "North", "May", "draft"], [], HEADER, *ROWS],
    "lines of notes": [["Site", "North", "ward"], ["Year", 2024, "May"], HEADER, *ROWS],
    "row numbers": [HEADER, *([n + 1, *row] for n, row in enumerate(ROWS))],
    "row names": [["A title"], [], HEADER, *NAMED[1:]],
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_table_is_found(layout, save):
    expected = cells(read(save([HEADER, *ROWS])))
    table = read(save(LAYOUTS[layout]), class_name="died")
    assert cells(table) == expected
    assert table.origin.skipped or layout == "row numbers"


@pytest.mark.parametrize(
    "last",
    [
        ["Max", 50, 1.5, "", 1],
        ["Total", 50, 1.5, "yes", 1],
        ["P99", "", "", "", ""],
        ["Ann van Dam", 50, "", "", ""],
        ["", "", "<0.5", "", ""],
        ["P99", 500, 900, "", 1],
    ],
)
def test_an_odd_last_row_is_kept(last, save):
    assert len(read(save([*NAMED, last]), keep=("age", "crp")).lines) == 31


def test_a_label_that_recurs_is_no_total(save):
    rows = [[["partial", "total"][n % 4 in (1, 2)], *row[:2], row[3]] for n, row in enumerate(ROWS)]
    path = save([["resection", "age", "crp", "died"], *rows])
    assert len(read(path).lines) == 30
    model = pyncc2.fit(path)
    new = save([["resection", "age", "crp"], *(row[:3] for row in (rows[0], rows[3], rows[1]))])
    assert len(pyncc2.predict(model, new).predictions["nbc"].labels) == 3


def test_a_last_column_without_a_heading_moves_no_name(save):
    table = read(save([[*NAMED[0][:-1], ""], *NAMED[1:]]))
    assert table.schema.names == ("age", "crp", "smoker")


@pytest.mark.parametrize("title", ["Trial, May\n", "Trial, May\n\n"])
def test_a_title_one_cell_short_is_no_header(title, write):
    assert read(write("t.csv", title + "x,2024,c\n1,5,a\n4,6,b\n")).schema.names == ("x", "2024")


def test_as_is_keeps_totals_and_a_frame_loses_them(save):
    header, *rows = LAYOUTS["totals"]
    assert len(read(save([header, *rows]), as_is=True).lines) == 31
    assert len(pyncc2.read_table(pd.DataFrame(rows, columns=header))) == 30
