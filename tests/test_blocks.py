"""Cells held as numbers against the same held as text; reading in blocks against reading whole."""

import gzip
import random
import tracemalloc

import numpy as np
import pytest
import tables
from tables import cells, read

from pyncc2 import DataError
from pyncc2._data.formats.read import as_table, read_blocks
from pyncc2._data.formats.rows_to_columns import gather
from pyncc2._data.table import limits
from pyncc2._data.table.align import align
from pyncc2._data.table.roles import ReadRequest
from pyncc2._data.table.spelling import read_number


@pytest.fixture
def small_blocks(monkeypatch):
    return lambda rows=5: monkeypatch.setattr(limits, "BLOCK_ROWS", rows)


@pytest.mark.parametrize("mark", ".,")
@pytest.mark.parametrize(
    "odd", ["", "NA", "inf", "1e-3", "1_0", "١", "1,234.5", "1.234", "x", " 7"]
)
def test_numbers_are_those_that_the_cells_spell(odd, mark):
    rng = random.Random(0)
    given = [repr(rng.gauss(0, 50)).replace(".", mark) for _ in range(2000)]
    given[1200] = odd
    (block,) = gather(((n, [cell]) for n, cell in enumerate(given)), [True], whole=True)
    (column,) = block.columns
    parsed = ~np.isnan(column.numbers)
    assert parsed.mean() > 0.7
    expected = [read_number(given[i].strip(), mark) for i in np.flatnonzero(parsed)]
    assert column.numbers[parsed].tolist() == expected
    assert list(column.texts) == np.where(parsed, "", given).tolist()
    assert list(column.spelled()) == given


def test_a_doubtful_mark_is_left_to_the_whole_column(write):
    rows = "".join(f"{n}.{n % 1000:03};{'ab'[n % 2]}\n" for n in range(1, 999))
    table = read(write("t.csv", f"x;c\n{rows}" + "0,5;a\n" * 100), as_is=True)
    assert cells(table)["x"][1][997:999] == [998_998, 0.5]


def test_notes_below_the_last_block_are_skipped(new_rows):
    for n_rows in (499, 500, 501):
        *_, last = blocks = list(new_rows("1;u\n" * n_rows + "\nNote: made up.\n* One more\n"))
        assert sum(len(block.lines) for block in blocks) == n_rows
        assert "skipped 2 notes" in last.notices[0]


@pytest.mark.parametrize("seed", range(30))
@pytest.mark.parametrize("save", [tables.as_arff, tables.as_csv])
def test_blocks_add_up_to_the_whole(save, seed, write, small_blocks):
    data = save(tables.random_table(seed), random.Random(seed))
    path = write("t.gz", gzip.compress(data)) if seed % 2 else write("t.txt", data)
    schema = read(path).schema
    steps = []
    request = ReadRequest(like=schema, keep_cells=True, progress=lambda *step: steps.append(step))
    whole = as_table(path, request)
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
        np.testing.assert_array_equal(np.concatenate([part[j] for part in aligned]), column)


@pytest.fixture
def new_rows(write, small_blocks):
    schema = read(write("t.csv", "x;k;c\n1,5;u;a\n2;v;b\n3;v;b\n")).schema

    def new_rows(rows, encoding="utf-8"):
        small_blocks(500)
        path = write("n.csv", f"x;k\n{rows}".encode(encoding))
        return read_blocks(path, ReadRequest(like=schema, with_class=False))

    new_rows.schema = schema
    return new_rows


def test_notes_and_lines_run_on_across_blocks(new_rows):
    *_, last = blocks = list(new_rows(("1;u\n" * 1000 + ";\n") * 3))
    assert max(len(table.lines) for table in blocks) < 1000
    assert last.notices[0].startswith("n.csv:1002: skipped 3 rows of empty cells")
    with pytest.raises(DataError, match=r"n.csv:3002: 'high' is not"):
        list(new_rows("1;u\n" * 3000 + "high;u\n"))


def test_a_column_keeps_its_decimal_mark(new_rows):
    *_, last = new_rows("0,5;u\n" * 100 + "1.234;u\n" * 3000)
    assert last.features[0].values[-1] == 1234
    with pytest.raises(DataError, match=r"n.csv:3003: '2.5'.*decimal"):
        list(new_rows("0,5;u\n" + "1;u\n" * 3000 + "2.5;u\n"))


def peak_memory(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_blocks_have_no_size_limit_and_flat_memory(new_rows, monkeypatch):
    monkeypatch.setattr("pyncc2._data.formats.read.keep_freed_memory", lambda: None)
    monkeypatch.setattr(limits, "CELLS", 10)
    monkeypatch.setattr(limits, "FILE_BYTES", 10)

    def peak(n_rows):
        blocks = new_rows("1,25;u\n" * n_rows)
        return peak_memory(lambda: all(True for _ in blocks))

    assert peak(145_000) - peak(45_000) < 5 * 100_000  # a row, if kept, takes over 20 bytes


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_a_file_is_not_held_whole_to_tell_its_encoding(encoding, new_rows, monkeypatch):
    monkeypatch.setattr("pyncc2._data.formats.read.keep_freed_memory", lambda: None)
    blocks = new_rows(f"1,25;{'é' * 1000}\n" * 10_000, encoding)  # 10 MB or more
    assert peak_memory(lambda: all(True for _ in blocks)) < 5_000_000


def test_a_sparse_file_takes_little_more_than_its_dense_size(write, monkeypatch):
    monkeypatch.setattr("pyncc2._data.formats.read.keep_freed_memory", lambda: None)
    header = "".join(f"@attribute a{j} real\n" for j in range(500)) + "@attribute c {a,b}\n@data\n"
    path = write("t.arff", header + "".join(f"{{{i % 500} 2.5,500 b}}\n" for i in range(4000)))
    assert sum(column.values.sum() for column in read(path, as_is=True).features) == 10_000
    assert peak_memory(lambda: read(path, as_is=True)) < 1.4 * 8 * 500 * 4000


def test_gzip_limits_apply_to_the_unpacked_data(write, monkeypatch):
    rows = b"x,c\n" + b"1,a\n" * 1000
    monkeypatch.setattr(limits, "FILE_BYTES", 3000)
    for packed in (gzip.compress(rows), gzip.compress(rows) + gzip.compress(b"1,a\n")):
        with pytest.raises(DataError, match="bytes once unpacked, and the limit is 3,000"):
            read(write("t.csv.gz", packed))
    with pytest.raises(DataError, match="damaged or cut short"):
        read(write("t.csv.gz", gzip.compress(rows[:2000])[:-9]))
