"""Workbooks, the files of statistics packages, Parquet and frames give what clean CSV gives."""

import datetime
import gzip
import random
import re
import sys
from pathlib import Path

import numpy as np
import odf.opendocument
import odf.table
import odf.text
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyreadstat
import pytest
import tables
import xlwt
from tables import cells, read

import pyncc2
from pyncc2 import DataError
from pyncc2._table import limits

DAY = datetime.date(2024, 3, 1)


def save_xlsx(path, sheets, merged):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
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
            type(cell), ("float", "value")
        )
        return odf.table.TableCell(valuetype=kind, **{key: str(cell).lower()}, **spans)

    book = odf.opendocument.OpenDocumentSpreadsheet()
    for name, rows in sheets.items():
        book.spreadsheet.addElement(sheet := odf.table.Table(name=name))
        for i, row in enumerate(rows):
            sheet.addElement(own := odf.table.TableRow())
            for j, cell in enumerate(row or [None]):
                own.addElement(element(i, j, cell))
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
    assert "'seen' holds dates" in table.notices[1]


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
    path = workbook([*rows, [None, None, "<0.5", "a"]])
    assert f"{path}:C14: '<0.5' is not" in cli.refusal(f"cv {path}")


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
        assert re.search("2 cells .* declares missing.*1 in 'sex', 1 in 'pain'", table.notices[1])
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
    table, expected = (pyncc2.read_table(own, class_name="c") for own in (convert(frame), "t.csv"))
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
