"""Dates, units, limits and spellings: what the checks must see, and what they must not."""

import numpy as np
import pandas as pd
import pytest
from checked import AMOUNTS, column, questions, read, study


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
        *("1. März 2024", "1er août 1850", "3 de enero de 2024", "2024年3月1日", "1. 3. 2024"),
        *("10000-01-01", "0001-01-01", "2024-03", "03/2024", "Mar-24", "2024Q1", "2024-W05"),
        *(20240301, "01032024", "05-Mar"),
    ],
)
def test_dates_are_left_out(stamp):
    assert read(study(x=[stamp])).origin.reasons == {"x": "dates or times"}


@pytest.mark.parametrize(
    "labels",
    [
        ["10-19", "20-29", "30-39"],
        ["1/2", "1/4", "3/4"],
        ["<20", "20-39", "40+"],
        ["1 week", "6 months", "2 years"],
        ["1st", "2nd", "3rd", "4th"],
        ["1a", "1b", "2a", "2b", "3a", "3b", "4a"],
        ["F", "M", "no"],
        ["N", "S", "no"],
        ["May", "June", "unknown", "UNK"],
        ["2", "3", "4", "5more"],
    ],
)
def test_labels_stay_as_they_are(labels):
    assert column(read(study(x=labels)))[: len(labels)] == labels


@pytest.mark.parametrize(
    ("cells", "wanted"),
    [
        (["yes", "Y", "TRUE", "1", "no", "n", "False", "0"], ["yes"] * 4 + ["no"] * 4),
        ([1, 0, 1, 0, 1, 0, 1, 0, 0, 1, "yes"], ["yes", "0"]),
        (["Ja", "J", "Nein", "N", "weiß nicht"], ["Ja", "Ja", "Nein", "Nein", "weiß nicht"]),
        (["1 = left", "1", "Left", "2 = right"], ["1 = left"] * 3 + ["2 = right"]),
        (["sand", "sand.", "ｓand", "sand\u200b", "clay"], ["sand"] * 4 + ["clay"]),
    ],
)
def test_names_of_one_value_are_merged(cells, wanted):
    assert column(read(study(x=cells)))[: len(wanted)] == wanted
    assert column(read(study(x=cells), keep="x"))[: len(wanted)] != wanted


@pytest.mark.parametrize(
    "form", ["{} mg/L", "{}kg", "{} °C", "{} 10^9/L", "{} µmol / l", "{} x10³"]
)
@pytest.mark.parametrize("mark", ".,")
def test_one_unit_in_every_cell_is_dropped(form, mark):
    cells = [form.format(str(x).replace(".", mark)) for x in AMOUNTS]
    assert column(read(study(x=cells)))[:20] == AMOUNTS.tolist()


@pytest.mark.parametrize("odd", ["0.3 mg/dL", "7"])
def test_mixed_units_are_a_question(odd):
    rows = study(x=[odd, *(f"{x} mg/L" for x in AMOUNTS)])
    assert "mixes units" in questions(rows)
    assert column(read(rows, same_unit="x"))[1:21] == AMOUNTS.tolist()


def test_limits_lie_just_past_their_numbers():
    cells = ["<0.5", "0.5", "< 0", "0", "≤0.25", ">=5", "5", "80+", "> 60", *map(str, AMOUNTS)]
    for unit in ("", " U/L"):
        found = column(read(study(x=[cell + unit for cell in cells])))[:9]
        wanted = np.array([0.5, 0.5, 0, 0, 0.25, 5, 5, 80, 60])
        assert found == pytest.approx(wanted, abs=1e-3)
        assert np.sign(found - wanted).tolist() == [-1, 0, -1, 0, -1, 1, 0, 1, 1]


def test_per_cents_beside_plain_numbers_are_a_question():
    rows = study(x=["18%", "45", "0", "7.5%"])
    assert "same_unit='x'" in questions(rows)
    assert column(read(rows, same_unit="x"))[:4] == [0.18, 0.45, 0, 0.075]
    assert column(read(rows, keep="x"))[:4] == [0.18, 45, 0, 0.075]


@pytest.mark.parametrize(
    ("cells", "n_labels"),
    [
        (["pos", "positive", "+", "neg", "Negative", "-"], 2),
        (["M", "male", "F", "female"], 2),
        (["neg", "+", "++"], 3),
        (["1:40", "1:20", "1:10", "1:80"], 4),
        (["1a", "2a", "3a", "4a"], 4),
        (["0", "1+", "2+", "3+"], 4),
    ],
)
def test_findings_titres_and_grades_are_labels(cells, n_labels):
    assert read(study(x=cells)).features[0].attribute.size == n_labels


TIMES, MINUTES = ["1:45", "0:30", "12:05:30", "1:20"], [105, 30, 725.5, 80]


@pytest.mark.parametrize(("long", "minutes"), [("26:10", 1570), ("1 day, 2:10:00", 1570)])
def test_durations_past_a_day_are_read_in_minutes(long, minutes):
    table = read(study(x=[*TIMES, long, "-0:15"]))
    assert column(table)[:6] == [*MINUTES, minutes, -15]
    assert table.origin.units == {"x": "minutes from h:mm"}


@pytest.mark.parametrize("times", [TIMES, ["08:15", "17:40", "23:59"], ["1:05", "1:20", "1:45"]])
def test_what_could_be_a_time_of_day_is_a_question(times):
    rows = study(x=times)
    assert "a duration or a time of day. Pass keep='x'" in questions(rows)
    assert read(rows, keep="x").features[0].attribute.labels is None
    assert column(read(rows, nominal="x"))[:3] == column(read(rows, as_is=True))[:3] == times[:3]


def test_a_sure_time_of_day_is_left_out():
    assert read(study(x=["8:15 am", "1:45 PM", "9:00 am"])).origin.reasons == {
        "x": "dates or times"
    }


def test_plain_numbers_among_durations_are_a_question():
    rows = study(x=[*TIMES, "26:10", "45"])
    assert "mixes units (h:mm and none)" in questions(rows)
    assert column(read(rows, same_unit="x"))[:6] == [*MINUTES, 1570, 45]


@pytest.mark.parametrize("suffix", ["parquet", "xlsx", "csv", "sav"])
def test_durations_are_read_from_any_format(suffix, here):
    import openpyxl
    import pyreadstat

    seconds, path = [6300, 1800, 43530, 1.5], f"t.{suffix}"
    rows = study(x=seconds).astype({"x": float})
    spans = rows.assign(x=pd.to_timedelta(rows.x, unit="s"))
    if suffix == "sav":
        pyreadstat.write_sav(rows, path, variable_format={"x": "TIME8"})
    elif suffix == "xlsx":
        book = openpyxl.Workbook()
        for row in [spans.columns, *spans.itertuples(index=False)]:
            book.active.append(list(row))
        book.save(path)
    else:
        getattr(spans, f"to_{suffix}")(path, index=False)
    options = {"keep": "x"} if suffix == "sav" else {}  # whose format serves for clocks too
    assert column(read(path, **options))[:4] == [size / 60 for size in seconds]


def test_new_durations_are_read_as_in_training(cli):
    rows = study()
    minutes = (40 * rows.marker + 50 * (rows.outcome == "ill")).round().astype(int)
    times = rows.assign(marker=[f"{n // 60}:{n % 60:02}" for n in minutes])
    times.to_csv("times.csv", index=False)
    rows.assign(marker=minutes).to_csv("plain.csv", index=False)

    def answers(line):
        return [row["posterior"] for row in cli.json(f"predict {line}")["predictions"]]

    cli("fit times.csv --keep marker -o m.json")
    assert answers("m.json times.csv") == answers("plain.csv plain.csv")
    cli("codebook times.csv -o book.csv")
    book = pd.read_csv("book.csv")
    book.fillna({"role": "feature"}).to_csv("book.csv", index=False)
    assert answers("times.csv times.csv --codebook book.csv") == answers("m.json times.csv")
    for files in ("times.csv plain.csv --codebook book.csv", "plain.csv times.csv"):
        assert "plain numbers" in cli.refusal(f"predict {files}")
        assert answers(f"{files} --same-unit marker") == answers("m.json times.csv")
