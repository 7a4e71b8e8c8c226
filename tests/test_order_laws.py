"""What is left out, grouped or asked doesn't depend on the order of the rows or of the columns."""

from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from checked import alike_visits, copied, study, symptoms

from pyncc2 import DataError
from pyncc2._data.checks.checker import Checker
from pyncc2._data.formats.read import as_raw
from pyncc2._data.table.roles import ReadRequest
from pyncc2._options.settings import ReadOptions

CASES = sorted(
    path
    for folder in ("defaults", "exports", "raw")
    for path in (Path(__file__).parent / folder).glob("*.csv")
    if not path.name.endswith((".new.csv", ".clean.csv"))
)
# Their second row is part of the header, and merged cells belong to the row above.
LAID_OUT = ("two-row-header", "merged-class")


def options_of(question):
    """Return the options that a question offers, with their values in no order."""
    return frozenset(
        (flag.name, frozenset(flag.value) if isinstance(flag.value, list) else flag.value)
        for flag, _ in question.answers
    )


def verdict(raw, class_name):
    """Return what the checks decide, with each row under its own line."""
    try:
        table, log, _ = Checker(ReadRequest(ReadOptions(class_name=class_name))).examine(raw)
    except DataError as error:
        return type(error)
    groups = defaultdict(set)
    if table.groups is not None:
        for line, code in zip(table.lines.tolist(), table.groups.values.tolist(), strict=True):
            groups[code].add(line)
    return {
        "left out": {name: log.reasons.get(name) for name in table.origin.left_out},
        "group": table.origin.options.group,
        "partition": set(map(frozenset, groups.values())),
        "copies": table.origin.copies,
        "asked": {(frozenset(question.about), options_of(question)) for question in log.questions},
    }


def reordered(raw, rng):
    """Yield a table with its rows shuffled, reversed or sorted, and its columns in a new order."""
    n_rows, n_columns = len(raw.lines), len(raw.columns)
    orders = [rng.permutation(n_rows), np.arange(n_rows)[::-1]]
    for j in {0, n_columns - 1, *rng.choice(n_columns, 2).tolist()}:
        texts = pd.Series(list(raw.columns[j].spelled()))
        orders.append(np.lexsort([texts.to_numpy(str), pd.to_numeric(texts, errors="coerce")]))
    for rows in orders:
        places = rng.permutation(n_columns)
        headings = raw.headings and [raw.headings[j] for j in places]
        yield raw._replace(columns=[raw.columns[j] for j in places], headings=headings).take(rows)


def assert_no_order_matters(source, seed=0, class_name=None):
    raw = as_raw(source, ReadRequest())
    class_name = class_name or [c.name for c in raw.columns if c.kind != "index"][-1]
    wanted = verdict(raw, class_name)
    for other in reordered(raw, np.random.default_rng(seed)):
        assert verdict(other, class_name) == wanted
    return wanted


def repeated_measures(rng):
    """Return visits whose identifier, class and likeness vary from plain to hardly there."""
    n_mice, width = rng.choice([12, 25, 60]), rng.choice([3, 8, 50])
    sizes = rng.integers(1, 8, n_mice) if rng.random() < 0.5 else np.full(n_mice, 4)
    mouse = np.arange(n_mice).repeat(sizes)
    levels = rng.normal(0, rng.choice([0, 1, 3]), (n_mice, width))[mouse]
    rows = pd.DataFrame(rng.normal(levels).round(2)).add_prefix("m")
    rows["week"] = rows.groupby(mouse).cumcount()
    for name, values in (("sex", 2), ("grams", 15))[: rng.integers(3)]:
        rows[name] = rng.integers(0, values, n_mice)[mouse]
    ids = [
        mouse + 1,
        7000 + 37 * mouse,
        [f"P{m:02}" for m in mouse],
        [f"P{m:02}_V{week}" for m, week in zip(mouse, rows.week, strict=True)],
        [f"{chr(97 + m % 26)}{'aeo'[m // 26]}la" for m in mouse],
        [f"19{30 + m}-03-{1 + m % 28:02}" for m in mouse],
    ]
    for name in rng.choice(["mouse", "tag", "patient", "cage_id"], rng.integers(1, 3), False):
        cells = pd.Series(ids[rng.integers(len(ids))], dtype=object)
        rows[name] = cells.where(rng.random(len(rows)) >= rng.choice([0, 0, 0.05]))
    if rng.random() < 0.3:
        rows["keeper_id"] = rng.integers(0, 11, len(rows))
    classes = [rng.random(n_mice)[mouse], mouse / n_mice, rng.random(len(rows))]
    return rows.assign(outcome=np.where(classes[rng.integers(3)] < 0.5, "ill", "well"))


def numbered_rows(rng):
    """Return rows with numbers that are identifiers, measurements, or in between."""
    n = rng.choice([30, 120, 700])
    rows = study(n, rng.integers(99)).sort_values("outcome")
    numbers = {
        "count": np.arange(n),
        "tens": 10 * np.arange(n),
        "rising": rng.integers(1, rng.choice([4, 40, 400]), n).cumsum(),
        "long": rng.choice(9_000_000, n, replace=False) + 1_000_000,
        "price": rng.lognormal(12.6, 0.3, n).round(),
        "late_fraction": np.append(np.arange(n - 1), 0.5),
        "pressure": [f"{a}/{b}" for a, b in rng.integers((100, 55), (180, 110), (n, 2))],
    }
    for name in rng.choice(list(numbers), 3, replace=False):
        rows.insert(0, name, numbers[name])
    return rows


def copied_rows(rng):
    """Return rows of which some are copies, perhaps but for numbers that were added later."""
    if rng.random() < 0.3:
        rows = symptoms(150, rng.choice([5, 9, 14]), rng.integers(99))
    else:
        rows = pd.DataFrame(rng.normal(size=(150, rng.choice([4, 30]))).round(rng.choice([1, 3])))
        rows = rows.add_prefix("m").assign(outcome=rng.choice(["ill", "well"], 150))
    rows = copied(rows, 2) if rng.random() < 0.5 else pd.concat([rows, rows[: rng.integers(8)]])
    added = {"draw": rng.random(len(rows)), "nr": np.arange(len(rows))}
    for name in list(added)[: rng.integers(3)]:
        rows.insert(rows.shape[1] // 2, name, added[name])
    return rows.reset_index(drop=True)


def faulty_cells(rng):
    """Return rows with codes, stray words and leaks, all bunched at the end of the table."""
    n = rng.choice([60, 1200])
    rows, is_late = study(n, rng.integers(99)), np.arange(n) >= n - rng.choice([1, 4, 20])
    is_ill, amounts = rows.outcome == "ill", rng.normal(20, 3, n).round(1)
    faults = {
        "code": np.where(is_late, -99, amounts),
        "word": np.where(is_late, "pending", amounts.astype(str)),
        "grade": np.where(is_late, 3, rng.integers(0, 2, n)),
        "leak": is_ill ^ is_late,
        "cause": np.where(is_ill | is_late, rng.choice(["heart", "lung"], n), None),
        "packed": np.where(is_late, 17, 20240301 + rng.integers(0, 28, n)),
        "unit": [f"{a} {'g' if late else 'mg'}" for a, late in zip(amounts, is_late, strict=True)],
    }
    for name in rng.choice(list(faults), 3, replace=False):
        rows.insert(0, name, faults[name])
    return rows


@pytest.mark.parametrize(
    ("invent", "n_tables", "finding"),
    [
        (repeated_measures, 40, "group"),
        (numbered_rows, 12, "left out"),
        (copied_rows, 12, "copies"),
        (faulty_cells, 12, "asked"),
    ],
)
def test_no_order_matters_in_invented_tables(invent, n_tables, finding):
    verdicts = [
        assert_no_order_matters(invent(np.random.default_rng(seed)), seed)
        for seed in range(n_tables)
    ]
    assert sum(bool(each[finding]) for each in verdicts) >= n_tables / 3


@pytest.mark.parametrize(
    "path", [path for path in CASES if path.stem not in LAID_OUT], ids=lambda path: path.stem
)
def test_no_order_matters_in_the_cases(path):
    assert_no_order_matters(path)


@pytest.mark.parametrize("place", [0, 30, 45, 63])
def test_an_identifier_is_found_in_any_column_of_a_long_table(place):
    rows, patient, _ = alike_visits(80, 50)
    noise = np.random.default_rng(0).normal(size=(len(rows), 60)).round(2)
    rows = pd.DataFrame(noise).add_prefix("m").join(rows)
    rows.insert(place, "mouse", patient + 1)
    found = verdict(as_raw(rows, ReadRequest()), "outcome")
    assert (found["group"], len(found["partition"])) == ("mouse", 80)
