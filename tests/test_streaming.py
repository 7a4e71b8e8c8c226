"""Rows go through predict in blocks, and nothing in the output shows it."""

import csv
import json
import os
import random
import signal
import subprocess
import sys
import threading
import tracemalloc

import numpy as np
import pytest

import pyncc2
from pyncc2 import _parallel
from pyncc2._data.formats import spool
from pyncc2._data.formats.csv_writer import field, fields
from pyncc2._data.table import limits
from pyncc2._data.table.table import TextColumn
from pyncc2._learning import model
from pyncc2._reports import text_columns
from pyncc2._reports.blocks import Grid
from pyncc2._reports.formatting import braces
from pyncc2._reports.plain_text import grid_lines
from pyncc2._validation import answer_table

PYNCC2 = [sys.executable, "-m", "pyncc2"]
EVERYTHING = "--json --jncc2-files --id name"


def rows(count, seed):
    rng = random.Random(seed)
    for i in range(count):
        c = rng.randrange(3)
        k = rng.choice(["u", "v", "w", "uvw"[c], ""])
        yield f"p{i},{k},{rng.gauss(3 * c, 1):.2f},{rng.choice('st')},same,{'abc'[c]}\n"


HEADER = "name,k,x,noise,one,c\n"


@pytest.fixture
def files(write):
    """The late rows differ from the early ones in all that a report's top depends on."""
    write("t.csv", HEADER + "".join(rows(90, 1)))
    late = ['"=é;+\x1b",日本語,1e3,s,same,a\n', "a very long name,other,,t,same,\n"] * 60
    write("n.csv", HEADER + "p,other,1,s,same,a\n" + "".join([*rows(300, 2), *late]))


@pytest.fixture
def in_small_blocks(monkeypatch):
    def shrink():
        monkeypatch.setattr(limits, "BLOCK_ROWS", 40)
        monkeypatch.setattr(answer_table, "_MOST_CELLS", 400)
        monkeypatch.setattr(spool, "_MOST_BYTES_IN_MEMORY", 1000)

    return shrink


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def outputs(cli, here, line):
    printed = cli(line, "--out", "out")
    written = snapshot(here / "out")
    for path in written:
        path.unlink()
    return printed, written


@pytest.mark.parametrize(
    "line",
    [
        f"predict t.csv n.csv {EVERYTHING} --html --gap-as-value k",
        "predict t.csv n.csv --id name --classifier gaussian",
        f"predict t.csv n.csv {EVERYTHING} --classifier evidence --coverage 0.8",
        f"test t.csv n.csv {EVERYTHING}",
        "cv n.csv --id name --predictions --runs 2 --keep x",
    ],
)
def test_blocks_and_threads_change_no_byte(line, files, in_small_blocks, cli, here):
    whole = outputs(cli, here, line)
    in_small_blocks()
    for jobs in (1, 1_000_000):
        assert outputs(cli, here, f"{line} --jobs {jobs}") == whole


def test_the_notes_cover_every_block(files, in_small_blocks, cli):
    cli("fit t.csv --id name -o m.json")
    in_small_blocks()
    notices = "\n".join(cli.json("predict m.json n.csv")["notices"])
    assert "n.csv:2: 'k' has 121 values of 356 that the training data doesn't know" in notices
    assert "'x' is unlike the training rows: it has 60 values of 361 far" in notices


def test_the_reports_equal_those_made_row_by_row(files, in_small_blocks, cli, here):
    in_small_blocks()
    printed = cli("predict t.csv n.csv --id name --json").out
    result = pyncc2.predict(pyncc2.read_table("t.csv", id="name"), "n.csv")
    assert result.to_json() == printed == json.dumps(json.loads(printed)) + "\n"

    nbc, sets = result.predictions["nbc"], result.predictions["ncc2"].sets
    members = [np.array(result.classes)[row].tolist() for row in sets]
    given = list(csv.reader((here / "n.csv").read_text("utf-8").splitlines()))
    each = list(zip(given[1:], nbc.labels, nbc.scores.tolist(), members, strict=True))
    keys = ("id", "nbc", "posterior", "ncc2")
    assert [{key: row[key] for key in keys} for row in json.loads(printed)["predictions"]] == [
        {"id": cells[0], "nbc": label, "posterior": chances, "ncc2": kept}
        for cells, label, chances, kept in each
    ]
    table = [
        [str(i), *cells[:-1], label, braces(kept)]
        for i, (cells, label, _, kept) in enumerate(each, 1)
    ]
    lines = grid_lines(Grid(["ROW", *given[0][:-1], "NBC", "PREDICTION"], table, range(1, 8)))
    written = (here / "Results_n.txt").read_text("utf-8").splitlines()[-len(lines) :]
    assert [line[: len(start)] for line, start in zip(written, lines, strict=True)] == lines
    sheet = (here / "Predictions_n.csv").read_text("utf-8")
    assert sheet.startswith("\ufeffrow,")
    starts = [
        ",".join(map(field, [str(i), *cells, label, *(f"{p:.6g}" for p in chances), braces(kept)]))
        for i, (cells, label, chances, kept) in enumerate(each, 1)
    ]
    written = sheet.splitlines()[1:]
    assert [line[: len(start)] for line, start in zip(written, starts, strict=True)] == starts


def test_columns_of_text_equal_their_cells_one_by_one():
    rng = random.Random(0)
    for _ in range(2000):
        cells = ["".join(rng.choices("a1-.é =;\n?_", k=rng.randint(0, 3))) for _ in "ab"]
        assert list(fields(cells)) == list(map(field, cells))
    table = [rng.choices("abcdefg"[:size], k=500) for size in (1, 2, 3, 7, 2)]
    assert text_columns.lines(map(TextColumn.of, table), ",", "\n").split() == [
        ",".join(row) for row in zip(*table, strict=True)
    ]
    for n_classes in (2, 8, 9, 70):
        sets, labels = np.random.default_rng(0).random((50, n_classes)) < 0.2, range(n_classes)
        assert list(text_columns.of_sets(sets, labels, str)) == [
            str(np.flatnonzero(row).tolist()) for row in sets
        ]


def test_one_long_cell_lengthens_no_other_line(cli, write, here):
    write("t.csv", "k,c\nu,a\nv,b\n")
    write("n.csv", "k\n" + "u\n" * 100 + "w" * 50_000 + "\n")
    cli("predict t.csv n.csv")
    assert (here / "Results_n.txt").stat().st_size < 100_000


def test_a_late_bad_row_leaves_no_output(files, in_small_blocks, cli, write, here):
    cli(f"predict t.csv n.csv {EVERYTHING}")
    write("n.csv", HEADER + "".join(rows(400, 3)) + "p,u,high,s,same,a\n")
    before = snapshot(here)
    in_small_blocks()
    assert "n.csv:402: 'high'" in cli.refusal(f"predict t.csv n.csv {EVERYTHING}")
    assert snapshot(here) == before


@pytest.mark.skipif(os.name != "posix", reason="needs signals and named pipes")
@pytest.mark.parametrize("name", ["SIGTERM", "SIGKILL"])
def test_a_run_stopped_among_the_blocks_leaves_no_output(name, files, here):
    before = snapshot(here)
    os.mkfifo("endless.csv")
    line = [*PYNCC2, "predict", "t.csv", "endless.csv", *EVERYTHING.split()]
    with subprocess.Popen(line, stdout=subprocess.PIPE) as run:
        with (here / "endless.csv").open("w") as pipe:
            pipe.write(HEADER + "".join(rows(1000, 4)) * 200)
            pipe.flush()
            run.send_signal(getattr(signal, name))
        assert (run.stdout.read(), bool(run.wait())) == (b"", True)
    assert snapshot(here) == before


def test_memory_does_not_grow_with_the_rows(files, cli, write, monkeypatch):
    monkeypatch.setattr(limits, "BLOCK_ROWS", 500)
    monkeypatch.setattr(spool, "_MOST_BYTES_IN_MEMORY", 1000)
    monkeypatch.setattr(sys, "stdout", None)
    peaks = []
    for count in (1, 3, 9):  # the first run imports
        write("n.csv", HEADER + "".join(rows(1000, 5)) * count)
        tracemalloc.start()
        cli(f"predict t.csv n.csv {EVERYTHING} --jobs 1")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.25 * peaks[1]


@pytest.mark.skipif(_parallel.thread_count(2) < 2, reason="needs two cores")
@pytest.mark.parametrize("command", ["test", "predict"])
def test_jobs_are_used_and_capped(command, files, in_small_blocks, cli, monkeypatch):
    threads, answer = set(), model.FittedModel.answer

    def noting(*arguments):
        threads.add(threading.current_thread())
        return answer(*arguments)

    monkeypatch.setattr(model.FittedModel, "answer", noting)
    in_small_blocks()
    cli(f"{command} t.csv n.csv --jobs 1")
    assert threads == {threading.main_thread()}
    threads.clear()
    cli(f"{command} t.csv n.csv --jobs 100000")
    assert threading.main_thread() not in threads
    assert len(threads) <= os.cpu_count()


@pytest.fixture
def narrow(write):
    """'one' has one value, 'flat' gets one bin, and selection drops 'noise'."""
    lines = [f"{i % 5},{'uv'[i % 2]},same,{'st'[i // 2 % 2]},{'ab'[i % 2]}\n" for i in range(40)]
    write("t.csv", "flat,k,one,noise,c\n" + "".join(lines))
    write("all.csv", "flat,k,one,noise,c\n1,u,same,s,a\n2,v,same,t,b\n3,,same,s,b\n")
    write("few.csv", "k,c\nu,a\nv,b\n,b\n")
    write("odd.csv", "flat,k,c\nlow,u,a\n2,v,b\n3,,b\n")


@pytest.mark.parametrize("training", ["t.csv --select-features --keep k", "m.json"])
@pytest.mark.parametrize("command", ["test", "predict", "explain"])
def test_new_rows_need_only_the_columns_in_use(command, training, narrow, cli, write):
    write("NonMar.txt", "nonmar")
    cli("fit t.csv --select-features --keep k -o m.json")
    name, *options = training.split()
    key = "explanations" if command == "explain" else "predictions"
    found = [
        cli.json(f"{command} {name} {new}.csv", *options)[key] for new in ("all", "few", "odd")
    ]
    assert found[0] == found[1] == found[2]
    write("n.csv", "flat,c\n1,a\n")
    assert "no column 'k'" in cli.refusal(f"{command} {name} n.csv", *options)


def test_words_in_an_unused_column_give_the_same_notes_in_any_block(
    narrow, in_small_blocks, cli, write
):
    write("n.csv", "flat,k\n" + "1,u\n2,v\n" * 400 + "low,u\n3,v\n" * 400)
    whole = cli.json("predict t.csv n.csv --select-features --keep k")
    in_small_blocks()
    assert cli.json("predict t.csv n.csv --select-features --keep k") == whole


def test_reports_leave_out_the_columns_that_new_rows_lack(narrow, cli, here):
    cli("predict t.csv few.csv --select-features --keep k --jncc2-files --html")
    assert (
        "ROW  k  NBC  PREDICTION  MARKS\n  1  u  a    {a}" in (here / "Results_few.txt").read_text()
    )
    lines = (here / "Predictions-Testing-few.csv").read_text().splitlines()
    assert (lines[-5][:2], lines[-3]) == ("k,", "u,0.95,0.05,a,a,-,")


def test_a_column_that_another_classifier_uses_is_needed(narrow, cli):
    line = "predict t.csv few.csv --select-features --keep k --classifier gaussian"
    assert "no column 'flat'" in cli.refusal(line)


def test_the_library_needs_only_the_columns_in_use(narrow):
    fitted = pyncc2.fit(pyncc2.read_table("t.csv", keep=["k"]), select_features=True)
    for new in ("few.csv", pyncc2.read_table("few.csv")):
        assert pyncc2.predict(fitted, new).predictions["nbc"].labels == ("a", "b", "a")
        assert pyncc2.test(fitted, new).indicators["nbc"]["accuracy"].mean == 2 / 3
        assert pyncc2.explain(fitted, new)[2].ncc2 == ("a", "b")
