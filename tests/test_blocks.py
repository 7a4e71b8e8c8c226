"""The fast ways through text against the slow ones, and reading in blocks against reading whole."""

import gzip
import random
import tracemalloc
from decimal import Decimal

import numpy as np
import pytest
import tables
from tables import cells, read

from pyncc2 import DataError
from pyncc2._io import spans, text
from pyncc2._io.read import read_blocks, read_file
from pyncc2._io.spans import Spans
from pyncc2._table import limits
from pyncc2._table.align import align
from pyncc2._table.roles import Request


@pytest.fixture
def small_blocks(monkeypatch):
    def shrink(size=64):
        monkeypatch.setattr(text, "_BLOCK_BYTES", size)
        monkeypatch.setattr(text, "_BLOCK_ROWS", 0)
        monkeypatch.setattr(spans, "_FEWEST_CELLS", 1)

    return shrink


def near_a_tie(rng):
    number = rng.uniform(0, 10 ** rng.randint(0, 9))
    return f"{(Decimal(number) + Decimal(np.nextafter(number, 1e99))) / 2:.19g}"


NUMBERS = {
    "short": lambda rng: f"{rng.gauss(0, 50):.{rng.randint(0, 4)}f}",
    "shortest": lambda rng: repr(rng.gauss(0, 1) * 10 ** rng.randint(-6, 18)),
    "ties": near_a_tie,
    "whole ties": lambda rng: str(2 ** rng.randint(53, 64) + rng.randint(0, 4096)),
    "anything": lambda rng: "".join(rng.choices("0011223456789..-e+x/ ", k=rng.randint(1, 26))),
}


@pytest.mark.parametrize("mark", ".,")
@pytest.mark.parametrize("kind", NUMBERS)
def test_parsed_numbers_are_those_of_float(kind, mark):
    rng = random.Random(0)
    given = [NUMBERS[kind](rng) for _ in range(20_000)]
    (column,) = Spans.of_rows([[cell.replace(".", mark)] for cell in given], 1).columns([mark])
    parsed = ~np.isnan(column.numbers)
    assert parsed.mean() > (0.05 if kind == "anything" else 0.99)
    assert column.numbers[parsed].tolist() == [float(given[i]) for i in np.flatnonzero(parsed)]
    spelled = [cell.replace(".", mark) for cell in given]
    assert list(column.texts) == np.where(parsed, "", spelled).tolist()
    assert list(column.spelled()) == spelled


@pytest.mark.parametrize("kinds", [3, 300, 30_000])
@pytest.mark.parametrize("longest", [2, 8, 20, 70])
def test_labels_are_coded_in_order_of_appearance(kinds, longest):
    rng = random.Random(kinds)
    labels = ["".join(rng.choices("abcé ", k=rng.randint(0, longest))) for _ in range(kinds)]
    given = rng.choices(labels, k=20_000)
    (column,) = Spans.of_rows([[cell] for cell in given], 1).columns([None])
    assert (column.texts.distinct, list(column.texts)) == (list(dict.fromkeys(given)), given)


def awkward_csv(rng):
    delimiter, mark = rng.choice(",;\t"), rng.choice("..,")
    numbers = rng.choice(
        [["1.234", "22.500"], ["1.25", "-0.5", "1.234", "1e-3", "7", "NA", "10000"]]
    )
    labels = ["u", "peat moss", '"u"', '" v "', " u", "é", "", '""', f'"a{delimiter}b"']

    def number():
        cell = rng.choice(numbers).replace(".", mark)
        return f'"{cell}"' if delimiter in cell or rng.random() < 0.1 else cell

    rows = [[number(), rng.choice(labels), rng.choice("ab")] for _ in range(40)]
    odd = [
        '"a ""b"""',
        '"two\nlines"',
        '5" disk',
        '"u" ',
        '"open',
        "0123",
        "1,234.5",
        "5%",
        "inf",
        ".a",
    ]
    for _ in range(rng.randint(0, 2)):
        rng.choice(rows)[rng.randrange(2)] = rng.choice(odd)
    rows.insert(
        rng.randrange(41), rng.choice([[], [""] * 3, [" ", "\xa0", ""], [*"xkc"], ["1", "u"]])
    )
    return "".join(delimiter.join(row) + "\n" for row in [[*"xkc"], *rows])


def outcome(path):
    try:
        table = read_file(path, Request(keep_cells=True))
    except DataError as error:
        return str(error).partition(":")[2].partition(":")[2][-30:]  # it may name another cell
    given = [list(column) for column in table.cells.columns]
    return repr(cells(table)), table.lines.tolist(), sorted(table.notices), given


@pytest.mark.parametrize("seed", range(200))
def test_plain_csv_blocks_give_what_the_csv_module_gives(seed, write, small_blocks, monkeypatch):
    path = write("t.csv", awkward_csv(random.Random(seed)))
    with monkeypatch.context() as patch:
        patch.setattr(Spans, "of_text", lambda *_, **__: None)
        slow = outcome(path)
    small_blocks(random.Random(seed).choice([30, 100, 10_000]))
    assert outcome(path) == slow


def test_tidy_csv_takes_the_plain_way(write, monkeypatch):
    monkeypatch.setattr("pyncc2._io.csv.reader._Body._parsed", None)
    found = cells(read(write("t.csv", '"x","c"\r\n-1.5, "a,b"\r\n,b\r\n\r\n')))
    assert found == {"x": (None, [-1.5, None]), "c": (["a,b", "b"], ["a,b", "b"])}


@pytest.mark.parametrize("seed", range(30))
@pytest.mark.parametrize("save", [tables.as_arff, tables.as_csv])
def test_blocks_add_up_to_the_whole(save, seed, write, small_blocks):
    data = save(tables.random_table(seed), random.Random(seed))
    path = write("t.gz", gzip.compress(data)) if seed % 2 else write("t.txt", data)
    schema = read(path).schema
    steps = []
    request = Request(like=schema, keep_cells=True, progress=lambda *step: steps.append(step))
    whole = read_file(path, request)
    small_blocks()
    steps.clear()
    parts = list(read_blocks(path, request))
    assert parts[-1].notices == whole.notices
    assert steps == sorted(steps) and steps[-1] == (path.stat().st_size,) * 2
    assert np.concatenate([part.lines for part in parts]).tolist() == whole.lines.tolist()
    for j, column in enumerate(whole.cells.written):
        assert [cell for part in parts for cell in part.cells.written[j]] == list(column)
    aligned = [align(part, schema, with_class=True).columns for part in parts]
    for j, column in enumerate(align(whole, schema, with_class=True).columns):
        np.testing.assert_array_equal(np.concatenate([own[j] for own in aligned]), column)


@pytest.fixture
def new_rows(write, small_blocks):
    schema = read(write("t.csv", "x;k;c\n1,5;u;a\n2;v;b\n")).schema

    def new_rows(rows):
        small_blocks(2000)
        return read_blocks(write("n.csv", "x;k\n" + rows), Request(like=schema, with_class=False))

    new_rows.schema = schema
    return new_rows


def test_notes_and_lines_run_on_across_blocks(new_rows):
    blocks, aligned = new_rows(("1;u\n" * 999 + "1;w\n;\n") * 3), None
    for table in blocks:
        assert len(table.lines) < 1000
        aligned = align(table, new_rows.schema, with_class=False, earlier=aligned)
    assert [note[:41] for note in (*table.notices, *aligned.notices)] == [
        "n.csv:1002: skipped 3 rows of empty cells",
        "n.csv:1001: 'k' has 3 values that the tra",
    ]
    with pytest.raises(DataError, match=r"n.csv:3002: 'high' is not"):
        list(new_rows("1;u\n" * 3000 + "high;u\n"))


def test_a_column_keeps_its_decimal_mark(new_rows):
    *_, last = new_rows("0,5;u\n" + "1.234;u\n" * 3000)
    assert last.features[0].values[-1] == 1234
    with pytest.raises(DataError, match=r"n.csv:3003: '2.5'.*--decimal"):
        list(new_rows("0,5;u\n" + "1;u\n" * 3000 + "2.5;u\n"))


def peak_memory(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_blocks_have_no_size_limit_and_flat_memory(new_rows, monkeypatch):
    monkeypatch.setattr("pyncc2._io.read.keep_freed_memory", lambda: None)
    monkeypatch.setattr(limits, "CELLS", 10)
    monkeypatch.setattr(limits, "FILE_BYTES", 10)

    def peak(n_rows):
        blocks = new_rows("1,25;u\n" * n_rows)
        return peak_memory(lambda: all(True for _ in blocks))

    assert peak(105_000) - peak(5_000) < 2 * 100_000  # a row, if kept, takes over 20 bytes


def test_a_sparse_file_takes_little_more_than_its_dense_size(write, monkeypatch):
    monkeypatch.setattr("pyncc2._io.read.keep_freed_memory", lambda: None)
    header = "".join(f"@attribute a{j} real\n" for j in range(500)) + "@attribute c {a,b}\n@data\n"
    path = write("t.arff", header + "".join(f"{{{i % 500} 2.5,500 b}}\n" for i in range(4000)))
    assert sum(column.values.sum() for column in read(path).features) == 10_000
    assert peak_memory(lambda: read(path)) < 1.4 * 8 * 500 * 4000


def test_gzip_limits_apply_to_the_unpacked_data(write, monkeypatch):
    rows = b"x,c\n" + b"1,a\n" * 1000
    monkeypatch.setattr(limits, "FILE_BYTES", 3000)
    for packed in (gzip.compress(rows), gzip.compress(rows) + gzip.compress(b"1,a\n")):
        with pytest.raises(DataError, match="bytes once unpacked, and the limit is 3,000"):
            read(write("t.csv.gz", packed))
    with pytest.raises(DataError, match="damaged or cut short"):
        read(write("t.csv.gz", gzip.compress(rows[:2000])[:-9]))
