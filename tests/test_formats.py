"""Workbooks, the files of statistics packages, Parquet and frames give what clean CSV gives."""

import datetime
import gzip
import random
import re
import struct
import sys
import zipfile
from pathlib import Path

import numpy as np
import odf.opendocument
import odf.table
import odf.text
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest
import tables
import xlsxwriter
import xlwt
from tables import cells, read

import pyncc2
from pyncc2 import DataError
from pyncc2._data.table import limits

DAY = datetime.date(2024, 3, 1)


class Percent(float):
    """A number that its cell's format shows as a per cent."""


def save_xlsx(path, sheets, merged):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        for cell in (cell for row in sheet for cell in row if isinstance(cell.value, Percent)):
            cell.number_format = "0.0%"
        for top, bottom, left, right in merged:
            sheet.merge_cells(None, top + 1, left + 1, bottom + 1, right + 1)
    book.save(path)


def save_xls(path, sheets, merged):
    book, dated = xlwt.Workbook(), xlwt.easyxf(num_format_str="yyyy-mm-dd")
    for name, rows in sheets.items():
        sheet = book.add_sheet(name, cell_overwrite_ok=True)
        for area in merged:
            sheet.merge(*area)
        for i, row in enumerate(rows):
            for j, cell in enumerate(row):
                if cell == "#DIV/0!":
                    sheet.row(i).set_cell_error(j, cell)
                elif isinstance(cell, Percent):
                    sheet.write(i, j, cell, xlwt.easyxf(num_format_str="0.0%"))
                elif cell is not None:
                    sheet.write(i, j, cell, dated if cell == DAY else xlwt.Style.default_style)
    book.save(path)


def save_ods(path, sheets, merged):
    def element(i, j, cell):
        spans = {}
        for top, bottom, left, right in merged:
            if (i, j) == (top, left):
                spans = {"numberrowsspanned": bottom - i + 1, "numbercolumnsspanned": right - j + 1}
            elif top <= i <= bottom and left <= j <= right:
                return odf.table.CoveredTableCell()
        if cell is None:
            return odf.table.TableCell()
        if isinstance(cell, str):
            found = odf.table.TableCell(valuetype="string", **spans)
            found.addElement(odf.text.P(text=cell))
            return found
        kind, key = {bool: ("boolean", "booleanvalue"), datetime.date: ("date", "datevalue")}.get(
            type(cell), ("percentage" if isinstance(cell, Percent) else "float", "value")
        )
        return odf.table.TableCell(valuetype=kind, **{key: str(cell).lower()}, **spans)

    book = odf.opendocument.OpenDocumentSpreadsheet()
    for name, rows in sheets.items():
        book.spreadsheet.addElement(sheet := odf.table.Table(name=name))
        for i, row in enumerate(rows):
            sheet.addElement(cells := odf.table.TableRow())
            for j, cell in enumerate(row or [None]):
                cells.addElement(element(i, j, cell))
    book.save(path)


@pytest.fixture(params=[save_xlsx, save_xls, save_ods], ids=lambda save: save.__name__[5:])
def workbook(request, here):
    def workbook(rows, merged=(), name="t", **more):
        path = f"{name}.{request.param.__name__[5:]}"
        request.param(path, {"Data": rows, **more} if rows else more, merged)
        return path

    return workbook


def values(table):
    return {name: column for name, (_, column) in cells(table).items()}


def as_frame(table):
    return pd.DataFrame({name: column for name, (_, column) in table.items()})


@pytest.mark.parametrize("seed", range(8))
def test_a_sheet_gives_its_table_wherever_it_starts(seed, workbook):
    table, rng = tables.random_table(seed), random.Random(seed)
    rows = [table, *zip(*(column for _, column in table.values()), strict=True)]
    left = [None] * rng.randint(0, 3)
    above = rng.choice([[], [[], []], [["Field study"], []]])
    assert cells(read(workbook([*above, *([*left, *row] for row in rows)], Empty=[]))) == table


def test_cell_types_tell_dates_truths_and_errors(workbook):
    rows = [["seen", "x", "ok", "c"], [DAY, 1.234, True, 1], [None, "#DIV/0!", False, 0]]
    table = read(workbook([*rows, [DAY, "2,5", True, 1]]))
    assert values(table) == {
        "x": [1.234, None, 2.5],
        "ok": ["TRUE", "FALSE", "TRUE"],
        "c": [*"101"],
    }
    assert "left out 'seen' (dates" in table.notices[1]


def test_merged_cells_are_filled_and_merged_headings_passed_over(workbook):
    rows = [
        ["A title", None, None, None, None],
        ["Before", None, "After", None, "c"],
        ["x", "y", "x", "z", None],
        [1, 2, 3, 4, "a"],
        [5, 6, 7, None, None],
        [8, 9, 0, 1, "b"],
    ]
    merged = [(0, 0, 0, 4), (1, 1, 0, 1), (1, 1, 2, 3), (1, 2, 4, 4), (3, 4, 4, 4), (4, 4, 2, 3)]
    assert values(read(workbook(rows, merged))) == {
        "Before x": [1, 5, 8],
        "y": [2, 6, 9],
        "After x": [3, 7, 0],
        "z": [4, 7, 1],
        "c": [*"aab"],
    }


def test_messages_name_the_cell(workbook, cli):
    rows = [[], [None, None, "x", "c"], *([None, None, i / 2, "ab"[i % 2]] for i in range(11))]
    path = workbook([*rows, [None, None, "n.d.", "a"]])
    assert f"{path}:C14: 'n.d.' is not" in cli.refusal(f"cv {path}")


def test_several_filled_sheets_need_a_choice(workbook, cli):
    rows = [["x", "c"], *[[1, "a"], [9, "b"]] * 5]
    path = workbook(rows, Codes=[["code", "meaning"], [1, "yes"]], Empty=[])
    assert re.search("filled: 'Data', 'Codes'. .*--sheet Data", cli.refusal(f"cv {path}"))
    assert "Did you mean 'Codes'" in cli.refusal(f"cv {path} --sheet Kodes")
    assert "'Empty' has no rows" in cli.refusal(f"cv {path} --sheet Empty")
    assert read(path, sheet="codes").schema.names == ("code",)
    new = workbook(None, name="new", Sheet1=[["x"], [9]])
    assert cli.json(f"predict {path} {new} --sheet Data")["predictions"][0]["nbc"] == "b"


def test_a_workbook_past_the_limits_is_refused_unloaded(here, monkeypatch):
    book = openpyxl.Workbook()
    book.active.append(["x", "c"])
    book.active.append([1, "a"])
    book.active["XFD1048576"].number_format = "0.0"
    book.save("t.xlsx")
    assert values(read("t.xlsx")) == {"x": [1], "c": ["a"]}
    book.active["XFD1048576"] = "stray"
    book.save("t.xlsx")
    with pytest.raises(DataError, match="a sheet that reaches XFD1048576"):
        read("t.xlsx")
    monkeypatch.setattr(limits, "FILE_BYTES", Path("t.xlsx").stat().st_size)
    with pytest.raises(DataError, match="bytes once unpacked"):
        read("t.xlsx")


def test_a_per_cent_format_beside_plain_numbers_is_asked_about(workbook, cli):
    rows = [[], [None, "x", "c"], *([None, Percent(n / 50), "ab"[n % 2]] for n in range(9))]
    assert values(read(workbook(rows)))["x"][1] == 0.02
    path = workbook([*rows, [None, 18, "a"]])
    assert f"{path}:B12: '18' has no % sign" in cli.refusal(f"cv {path}")
    cli(f"blank {path} --share 0.01")
    assert values(read("t-blanked.csv", same_unit=("x",)))["x"][-2:] == [0.16, 0.18]


def test_formulas_that_were_never_computed_are_no_zeros(here):
    def save(result):
        with xlsxwriter.Workbook("t.xlsx") as book:
            sheet = book.add_worksheet()
            sheet.write_row(0, 0, ["x", "twice", "c"])
            for n in range(1, 5):
                sheet.write_row(n, 0, [n - 1.5, None, "ab"[n % 2]])
                sheet.write_formula(n, 1, f"=2*A{n + 1}+1", None, result(n))

    save(lambda n: 0)
    with pytest.raises(DataError, match=r"t.xlsx:B2: the formulas of 'twice' have never been"):
        read("t.xlsx")
    assert list(values(read("t.xlsx", ignore=("twice",)))) == ["x", "c"]
    assert list(values(read("t.xlsx", only=("x",)))) == ["x", "c"]
    with pytest.raises(DataError, match="the formulas of 'twice' have never been"):
        read("t.xlsx", ignore=("twice",), where=("twice<1",))
    save(lambda n: "#SPILL!" if n == 4 else 2 * n - 2)
    assert values(read("t.xlsx"))["twice"] == [0, 2, 4, None]


def patch_archive(path, member, old, new):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    members[member], count = re.subn(old, new, members[member], count=1)
    assert count
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data)


def test_a_new_error_cell_is_a_gap(here):
    save_xlsx("t.xlsx", {"Data": [["x", "c"], [1, "a"], ["#N/A", "b"]]}, [])
    patch_archive("t.xlsx", "xl/worksheets/sheet1.xml", b"#N/A", b"#SPILL!")
    assert values(read("t.xlsx"))["x"] == [1, None]


def test_an_old_ods_error_is_a_gap_and_a_far_cell_is_named(here):
    save_ods("t.ods", {"Data": [["x", "c"], [1, "a"], [0, "b"], [None, "a"]]}, [])
    error = b'value="0"><text:p>#DIV/0!</text:p></table:table-cell>'
    patch_archive("t.ods", "content.xml", b'value="0"/>', error)
    assert values(read("t.ods"))["x"] == [1, None, None]
    far = b'<table:table-row table:number-rows-repeated="900000"><table:table-cell '
    far += b'table:number-columns-repeated="999"/></table:table-row><table:table-row>'
    far += b'<table:table-cell table:number-columns-repeated="999"/>'
    patch_archive("t.ods", "content.xml", b"<table:table-row><table:table-cell/>", far)
    with pytest.raises(DataError, match="a sheet that reaches ALL900004"):
        read("t.ods")


@pytest.mark.parametrize("shown", [14, 27, 58, "mmm", "yyyy", "[$-411]ggge", "[h]:mm"])
def test_a_sheets_dates_are_left_out_in_any_format_and_range(shown, here):
    with xlsxwriter.Workbook("t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["seen", "x", "c"])
        sheet.write_column(1, 0, [45000, 3e6, 3e6, -5], book.add_format({"num_format": shown}))
        sheet.write_column(1, 1, [1.5, 2, 4, 3])
        sheet.write_column(1, 2, "abab")
    assert read("t.xlsx").schema.names == ("x",)


def test_a_panic_in_calamine_gets_one_message(workbook, cli, monkeypatch):
    class PanicException(BaseException):
        pass

    class Book:
        def from_filelike(file):
            raise PanicException("index out of bounds")

    monkeypatch.setattr("pyncc2._data.formats.workbook.CalamineWorkbook", Book)
    assert "can't be read as a workbook" in cli.refusal(f"cv {workbook([['x', 'c'], [1, 'a']])}")


SAVERS = {
    "sav": pyreadstat.write_sav,
    "zsav": lambda frame, path: pyreadstat.write_sav(frame, path, compress=True),
    "dta": pyreadstat.write_dta,
    "old.dta": lambda frame, path: frame.to_stata(path, write_index=False, version=114),
    "xpt": pyreadstat.write_xport,
    "parquet": lambda frame, path: frame.set_axis(frame.index**2).rename_axis("n").to_parquet(path),
    "xlsx": lambda frame, path: frame.to_excel(path),
    "csv.gz": lambda frame, path: frame.to_csv(path),
}


@pytest.fixture(params=SAVERS)
def saved(request, here):
    table = tables.random_table(3, ["sand", "peat moss", "a,b", "None"])
    table = {f"v{j}": column for j, column in enumerate(table.values())}
    frame = as_frame(table)
    texts = frame.select_dtypes(exclude="number").columns
    SAVERS[request.param](frame.fillna(dict.fromkeys(texts, "")), f"t.{request.param}")
    return f"t.{request.param}", table


def test_every_format_gives_the_table_and_copies_of_it(saved, cli):
    path, table = saved
    assert cells(read(path)) == table
    outcome = cli.json(f"blank {path} --share 0.01")
    assert cells(read(outcome["files"][0])) == table
    assert "written as plain CSV" in cli(f"split {path}").err
    assert "plain text" in cli(f"blank {path} --share 0.1 -o new.xlsx", status=2).err


def test_a_damaged_file_gets_one_message(saved, cli):
    path = Path(saved[0])
    path.write_bytes(path.read_bytes()[:150])
    assert str(path) in cli.refusal(f"cv {path}")


CUT = SAVERS | {
    "5.xpt": lambda frame, path: pyreadstat.write_xport(frame, path, file_format_version=5),
    "labelled.dta": lambda frame, path: frame.astype({"c": "category"}).to_stata(path, version=118),
    "114.dta": lambda frame, path: frame.astype({"c": "category"}).to_stata(path, version=114),
    "xls": lambda frame, path: save_xls(path, {"Data": [[*frame], *frame.to_numpy()]}, []),
}


@pytest.mark.parametrize("suffix", CUT)
def test_a_file_cut_short_never_gives_another_table(suffix, here):
    path = Path(f"t.{suffix}")
    CUT[suffix](pd.DataFrame({"x": np.arange(60) / 7, "c": ["ill", "who", "yes"] * 20}), str(path))
    data, whole, refused = path.read_bytes(), cells(read(path)), 0
    for size in (*range(80, len(data), 80), *range(len(data) - 100, len(data), 9)):
        path.write_bytes(data[:size])
        try:
            assert cells(read(path)) == whole
        except DataError:
            refused += 1
    assert refused > 5


def test_a_gzipped_binary_file_and_a_library_name_their_cause(here):
    frame = pd.DataFrame({"x": [1], "c": ["a"]})
    pyreadstat.write_sav(frame, "t.sav")
    Path("t.sav.gz").write_bytes(gzip.compress(Path("t.sav").read_bytes()))
    pyreadstat.write_por(frame, "t.por")
    pyreadstat.write_xport(frame, "t.xpt")
    Path("t.xpt").write_bytes((data := Path("t.xpt").read_bytes()) + data[240:])
    for name, cause in {"t.sav.gz": "Unpack", "t.por": "portable", "t.xpt": "several"}.items():
        with pytest.raises(DataError, match=cause):
            read(name)


@pytest.mark.parametrize(
    ("suffix", "shown", "value", "spelled"),
    [
        ("sav", "QYR8", 13699929600, "2016-12-01"),
        ("sav", "DATETIME20", 9e11, "30102-08-25T16:00"),
        ("sav", "MTIME8", 3660, "1:01:00"),
        ("dta", "%tdDD/NN/CCYY", 21004, "2017-07-04"),
        ("dta", "%tm", 13, "1961-02-01"),
        ("dta", "%tcCCYY", 86_400_000, "1960-01-02"),
        ("xpt", "YYMMDDS10.", 366, "1961-01-01"),
        ("xpt", "MONYY7.", 366, "1961-01-01"),
    ],
)
def test_dates_go_by_their_formats_family(suffix, shown, value, spelled, cli):
    frame = pd.DataFrame({"seen": float(value), "x": [1.5, 2, 4], "c": [*"aba"]})
    SAVERS[suffix](frame, f"t.{suffix}", variable_format={"seen": shown})
    assert read(f"t.{suffix}").schema.names == ("x",)
    cli(f"blank t.{suffix} --share 0.01")
    assert f"\n{spelled},1.5,a" in Path("t-blanked.csv").read_text()


def test_a_declared_encoding_wins_and_another_is_obeyed(here):
    frame = pd.DataFrame({"x": [1, 2], "c": ["čaj", "žár"]})
    for suffix in ("sav", "dta"):
        SAVERS[suffix](frame, f"t.{suffix}")
        assert read(f"t.{suffix}", encoding="cp1250").schema.classes == ("čaj", "žár")
    frame["c"] = [text.encode("cp1250").decode("latin-1") for text in frame["c"]]
    frame.to_stata("t.dta", version=114, write_index=False)
    assert read("t.dta", encoding="cp1250").schema.classes == ("čaj", "žár")


def test_a_declared_weight_or_filter_is_asked_about(cli):
    frame = pd.DataFrame({"text": "u" * 600, "k": "ten letters", "w": [1, 2, 4], "c": [*"aba"]})
    pyreadstat.write_sav(frame, "t.sav")
    data = bytearray(Path("t.sav").read_bytes())
    struct.pack_into("<i", data, 76, struct.unpack_from("<i", data, 68)[0] - 1)  # the slot of 'w'
    Path("t.sav").write_bytes(data)
    assert "'w' as its weight" in cli.refusal("fit t.sav -o m.json")
    pyreadstat.write_sav(frame.rename(columns={"w": "filter_$"}), "t.sav")
    assert "'filter_$' as its filter" in cli.refusal("fit t.sav -o m.json")
    frame[["w", "c"]].to_stata("t.dta", version=114, write_index=False)
    data = Path("t.dta").read_bytes()
    fact = b"_dta".ljust(33, b"\0") + b"_svy_wvar".ljust(33, b"\0") + b"w\0"
    end = 109 + 2 * (1 + 33 + 49 + 33 + 81) + 6  # of the variables' descriptions
    Path("t.dta").write_bytes(data[:end] + struct.pack("<bi", 1, len(fact)) + fact + data[end:])
    assert "'w' as its weight" in cli.refusal("fit t.dta -o m.json")


def test_parquet_keeps_long_numbers_categories_and_any_time(here):
    big = 2**53
    table = {
        "key": [big, big + 1, None],
        "nano": pa.array([1, None, 3], pa.timestamp("ns")),
        "never": pa.array([2**58, 0, 0], pa.timestamp("us", "Europe/Rome")),
        "clock": pa.array([1, None, 3], pa.time64("ns")),
        "stay": pa.array([1, None, 3], pa.duration("ns")),
        "day": [DAY, None, DAY],
        "c": [*"aba"],
    }
    pq.write_table(pa.table(table), "t.parquet")
    found = values(read("t.parquet", nominal=("key",), ignore=("clock",)))
    assert found == {"key": [str(big), str(big + 1), None], "c": [*"aba"]}
    months = pd.period_range("2024-01", periods=3, freq="M")
    frame = pd.DataFrame({"site": pd.Categorical([7, 3, 5]), "month": months, "c": [*"aba"]})
    frame.to_parquet("t.parquet")
    for source in ("t.parquet", frame):
        assert values(pyncc2.read_table(source)._table) == {"site": [*"735"], "c": [*"aba"]}


def test_sheet_needs_a_workbook_among_the_runs_files(workbook, write, cli):
    path = workbook([["x", "c"], *[[1, "a"], [2, "a"], [7, "b"]] * 5], Codes=[["k"], [1]])
    write("n.csv", "x,c\n1.5,a\n6,b\n5,a\n")
    cli(f"fit {path} --sheet Data -o m.json")
    for line in (f"predict {path} n.csv", f"predict n.csv {path}", f"predict m.json {path}"):
        cli(line, "--sheet", "Data")
    cli("predict m.json n.csv")
    for line in ("cv n.csv", "predict n.csv n.csv", "predict m.json n.csv", "split n.csv"):
        assert "no workbook" in cli.refusal(line, "--sheet", "Data")


def test_copies_keep_ids_groups_and_the_arff_format(cli, write):
    header = (
        "@attribute id string\n@attribute g real\n@attribute x real\n@attribute c {a,b}\n@data\n"
    )
    rows = "".join(f"00{i},{i // 2},{i}.5,{'ab'[i % 2]}\n" for i in range(8))
    write("t.arff.gz", gzip.compress((header + rows).encode()))
    cli("blank t.arff.gz --share 1 --id id --group g")
    assert Path("t-blanked.arff").read_text().endswith("006,3,?,a\n007,3,?,b\n")


def test_value_labels_and_declared_gaps(here):
    frame = pd.DataFrame(
        {"sex": [1, 2, 9, 1], "pain": [0, 4, 10, 98], "seen": DAY, "c": [0, 1, 0, 1]}
    )
    labels = {
        "sex": {1: "male", 2: "female", 3: "other", 9: "refused"},
        "pain": {0: "none", 10: "worst"},
        "c": {0: "well", 1: "ill"},
    }
    ranges = {"sex": [9], "pain": [{"lo": 97, "hi": 99}]}
    pyreadstat.write_sav(frame, "t.sav", variable_value_labels=labels, missing_ranges=ranges)
    lettered = frame.astype(object).replace({"sex": {9: "a"}, "pain": {98: "b"}})
    codes = {"sex": ["a"], "pain": ["b"]}
    pyreadstat.write_dta(lettered, "t.dta", variable_value_labels=labels, missing_user_values=codes)
    for path in ("t.sav", "t.dta"):
        table = read(path)
        assert cells(table) == {
            "sex": (["female", "male"], ["male", "female", None, "male"]),
            "pain": (None, [0, 4, 10, None]),
            "c": (["ill", "well"], ["well", "ill", "well", "ill"]),
        }
        assert re.search("2 cells .* declares missing.*1 in 'sex', 1 in 'pain'", table.notices[-2])
    # New rows that show only the scale's labelled ends are numbers still.
    pyreadstat.write_sav(frame.iloc[[0, 2]], "n.sav", variable_value_labels=labels)
    found = pyncc2.test("t.sav", "n.sav")
    assert any("n.sav, row 2: 'sex' has 1 value" in note for note in found.notices)


def test_single_precision_numbers_are_read_as_they_print(here):
    frame = pd.DataFrame({"x": np.float32([12.8, 0.1]), "c": ["a", "b"]})
    frame.to_stata("t.dta", write_index=False)
    frame.to_parquet("t.parquet")
    assert values(read("t.dta"))["x"] == values(read("t.parquet"))["x"] == [12.8, 0.1]


@pytest.mark.parametrize(("suffix", "module"), [("sav", "pyreadstat"), ("parquet", "pyarrow")])
def test_a_missing_extra_gets_the_install_command(suffix, module, cli, monkeypatch):
    SAVERS[suffix](pd.DataFrame({"x": [1], "c": ["a"]}), f"t.{suffix}")
    monkeypatch.setitem(sys.modules, module, None)
    assert 'pip install ".[formats]"' in cli.refusal(f"cv t.{suffix}")


FRAMES = {"pandas": lambda frame: frame, "polars": pl.from_pandas, "pyarrow": pa.Table.from_pandas}


def typed_frame():
    rng = np.random.default_rng(0)
    ill = rng.random(60) < 0.5
    frame = pd.DataFrame(
        {
            "x": rng.normal(ill, 1),
            "count": pd.array(rng.poisson(1 + 3 * ill), "Int64"),
            "smoker": pd.array(rng.random(60) < 0.3 + 0.4 * ill, "boolean"),
            "soil": rng.choice(["sand", "peat"], 60),
            "stage": pd.Categorical(rng.choice(["I", "II", "III"], 60)),
        }
    )
    frame = frame.mask(rng.random(frame.shape) < 0.1).assign(c=np.where(ill, "ill", "well"))
    return frame.set_axis(rng.permutation(60))


@pytest.mark.parametrize("convert", FRAMES.values(), ids=FRAMES)
def test_a_frame_gives_the_table_of_its_csv_file(convert, here):
    frame = typed_frame().assign(seen=pd.Timestamp("2024-03-01 10:00", tz="UTC"))
    frame.to_csv("t.csv", index=False)
    table, expected = (
        pyncc2.read_table(rows, class_name="c") for rows in (convert(frame), "t.csv")
    )
    assert cells(table._table) == cells(expected._table)
    found = pyncc2.predict(expected, convert(frame.drop(columns="c"))).predictions["nbc"]
    assert (found.scores == pyncc2.predict(expected, "t.csv").predictions["nbc"].scores).all()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("convert", FRAMES.values(), ids=FRAMES)
def test_estimators_learn_the_same_from_any_frame(convert):
    from pyncc2.sklearn import NaiveCredalClassifier

    frame = typed_frame()
    x = convert(frame.drop(columns="c"))
    expected = pyncc2.predict(frame, frame).predictions
    for y in (convert(frame)["c"], convert(frame.astype({"c": "category"}))["c"]):
        model = NaiveCredalClassifier().fit(x, y)
        assert model.classes_.tolist() == ["ill", "well"]
        assert (model.predict_proba(x) == expected["nbc"].scores).all()
        assert (model.predict_set(x) == expected["ncc2"].sets).all()


def test_a_class_without_rows_gets_a_warning():
    from pyncc2.sklearn import NaiveBayes

    for y in (pd.Categorical([*"ab"], [*"abz"]), pl.Series([*"ab"], dtype=pl.Enum([*"abz"]))):
        with pytest.warns(UserWarning, match="No row has 'z'.*remove_unused_categories"):
            assert NaiveBayes().fit([[1], [2]], y).classes_.tolist() == [*"abz"]


def test_frames_that_are_no_tables():
    with pytest.raises(TypeError, match="Collect a lazy frame"):
        pyncc2.read_table(pl.LazyFrame({"x": [1]}))
    with pytest.raises(DataError, match="share a name"):
        pyncc2.read_table(pd.DataFrame([[1, 2]], columns=["x", "x"]))
    with pytest.raises(DataError, match="no rows"):
        pyncc2.read_table(pd.DataFrame({"x": []}))
    with pytest.raises(DataError, match="the frame, row 2: 'inf' is not"):
        pyncc2.read_table(pd.DataFrame({0: [1, np.inf], 1: ["a", "b"]}))
    nested = pyncc2.read_table(pl.DataFrame({"x": [[1], [2]], "y": [1, 2], "c": ["a", "b"]}))
    assert nested.features == ("y",)


def test_sas_value_labels_come_from_a_catalog_beside_the_file(write, monkeypatch):
    """No free library writes these files, so pyreadstat's two readers are stood in for."""
    about = pyreadstat.metadata_container(
        number_rows=3,
        number_columns=2,
        variable_to_label={"c": "STATE"},
        value_labels={"STATE": {0.0: "well", 1.0: "ill"}},
        missing_user_values={"x": ["A"]},
    )
    data = {"x": [1.5, "A", 2.5], "c": [0.0, 1.0, 0.0]}
    monkeypatch.setattr(pyreadstat, "read_sas7bdat", lambda *_, **__: (data, about))
    monkeypatch.setattr(pyreadstat, "read_sas7bcat", lambda *_, **__: ({}, about))
    path = write("t.sas7bdat", bytes(12) + b"\xc2\xea\x81\x60")
    assert values(read(path)) == {"x": [1.5, None, 2.5], "c": [*"010"]}
    write("formats.sas7bcat", b"")
    assert values(read(path))["c"] == ["well", "ill", "well"]


@pytest.mark.parametrize("gap", [[], [None]])
def test_polars_integers_of_128_bits_are_numbers(gap):
    numbers = [3, 2**100, -7, *gap]
    frame = pl.DataFrame({"x": pl.Series(numbers, dtype=pl.Int128), "c": [*"abab"][: len(numbers)]})
    found = pyncc2.read_table(frame).to_frame().x
    assert found[:3].tolist() == [3, 2.0**100, -7]
    assert found.isna().sum() == len(gap)


@pytest.mark.parametrize(
    ("encoding", "word"), [("euc-kr", "한국"), ("EUC_JP", "日本"), ("shift_jis", "日本")]
)
def test_an_old_stata_file_is_read_in_the_encoding_named(encoding, word, here):
    frame = pd.DataFrame({"w": ["QQQQ", "abcd"] * 3, "c": ["a", "b", "b"] * 2})
    frame.to_stata("t.dta", version=114, write_index=False)
    Path("t.dta").write_bytes(Path("t.dta").read_bytes().replace(b"QQQQ", word.encode(encoding)))
    assert set(pyncc2.read_table("t.dta", encoding=encoding).to_frame().w) == {word, "abcd"}


def test_an_old_stata_file_may_name_labels_that_it_never_defines(here):
    frame = pd.DataFrame({"k": ["u", "v", "w"] * 4, "c": ["ill", "well"] * 6}).astype("category")
    frame.to_stata("t.dta", version=114, write_index=False)
    data = Path("t.dta").read_bytes()
    starts = [data.rindex(name + bytes(32)) - 4 for name in (b"k", b"c")]
    for start, labels in zip(starts, ({0, 1, 2}, {"u", "v", "w"}), strict=True):
        Path("t.dta").write_bytes(data[:start])
        assert "'c' are named but not defined" in " ".join(read("t.dta").notices)
        found = pyncc2.read_table("t.dta").to_frame()
        assert (set(found.k), set(found.c)) == (labels, {"0", "1"})
        Path("t.dta").write_bytes(data[: start + 20])
        with pytest.raises(DataError, match="cut short"):
            pyncc2.read_table("t.dta")
