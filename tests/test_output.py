"""What a run leaves behind when the disk fills, a signal comes, or a target can't be used."""

import contextlib
import csv
import errno
import io
import os
import random
import re
import select
import signal
import subprocess
import sys
import textwrap
import threading
from pathlib import Path

import pytest

import pyncc2
from pyncc2._cli import console
from pyncc2._data.formats import files
from pyncc2._data.formats.csv_writer import report_csv

PYNCC2 = [sys.executable, "-m", "pyncc2"]
posix = pytest.mark.skipif(os.name != "posix", reason="needs signals, limits and terminals")
WRITERS = [
    ("cv train.arff --runs 1", "Results_CV_train.txt"),
    ("test train.arff test.arff", "Predictions_test.csv"),
    (". train.arff test.arff", "ResultsTable.csv"),
    ("predict train.arff noclass.arff", "Results_noclass.txt"),
    ("explain train.arff noclass.arff", "Results_EXPLAIN_noclass.txt"),
    ("compare train.arff", "Results_COMPARE_train.csv"),
    ("fit train.arff -o m.json --force", "m.json"),
    ("split train.arff --force", "train-testing.arff"),
    ("blank train.arff --share 0.1 -o b.arff --force", "b.arff"),
]


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def with_room_for(size, line, **more):
    """Run a command that can write no file beyond a size, as on a disk that fills."""
    import resource

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    more = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE} | more
    more["env"] = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"} | more.get("env", {})
    return subprocess.run([*PYNCC2, *line.split()], preexec_fn=limit, text=True, **more)


def patched(code, line, **more):
    """Start a command in a process that has first run some code."""
    program = f"{textwrap.dedent(code)}\nfrom pyncc2._cli.main import run\nrun()"
    return subprocess.Popen([sys.executable, "-c", program, *line.split()], **more)


@posix
@pytest.mark.parametrize("unbuffered", ["", "1"])
@pytest.mark.parametrize(
    "line", ["test train.arff test.arff", "test train.arff test.arff --json", "-h", "--version"]
)
def test_output_cut_short_is_a_failure(line, unbuffered, write):
    with write("out", b"." * 99_995).open("a") as out:
        run = with_room_for(100_000, line, stdout=out, env={"PYTHONUNBUFFERED": unbuffered})
    assert run.returncode == 1
    assert run.stderr.endswith("pyncc2: error: standard output: File too large.\n")


@posix
@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_notes_cut_short_are_a_failure(unbuffered, write):
    line = "test train.arff test.arff --json"
    with write("err", b"." * 99_995).open("a") as err:
        run = with_room_for(100_000, line, stderr=err, env={"PYTHONUNBUFFERED": unbuffered})
    assert run.returncode == 1


@posix
@pytest.mark.parametrize("name", ["ResultsTable.csv", "ConfMatrices.txt"])
def test_a_full_disk_leaves_no_half_line(name, write, here):
    write(name, b"." * 99_980 + b"\n")
    run = with_room_for(100_000, ". train.arff test.arff")
    assert (run.returncode, run.stderr.count("\n")) == (1, 1)
    assert f"{name}: can't write here: File too large. Free some space" in run.stderr
    assert (here / name).stat().st_size == 99_981


@posix
def test_a_failed_write_changes_no_file(cli, here):
    cli("test train.arff test.arff")
    before = snapshot(here)
    sizes = [(here / name).stat().st_size for name in ("Results_test.txt", "Predictions_test.csv")]
    run = with_room_for(sum(sizes) // 2, "test train.arff test.arff --s 5")
    assert (run.returncode, "File too large" in run.stderr) == (1, True)
    assert snapshot(here) == before


@pytest.mark.parametrize("earlier", [True, False])
@pytest.mark.parametrize("held", ["Results_test.txt", "Predictions_test.csv"])
def test_a_file_that_cannot_be_replaced_leaves_all_as_they_were(
    held, earlier, cli, here, monkeypatch
):
    def replace(source, target, replace=Path.replace):
        if held in (source.name, target.name):  # as on Windows, while a spreadsheet has it open
            raise PermissionError(errno.EACCES, "Access is denied")
        return replace(source, target)

    if earlier:
        cli(". train.arff test.arff")
    before = snapshot(here)
    monkeypatch.setattr(Path, "replace", replace)
    assert f"{held}: can't write here" in cli.refusal(". train.arff test.arff --s 5")
    assert snapshot(here) == before


def test_a_model_is_never_absent_while_it_is_replaced(cli, here, monkeypatch):
    def replace(source, target, replace=Path.replace):
        is_there.append((here / "m.json").exists())
        return replace(source, target)

    cli("fit train.arff -o m.json")
    is_there = []
    monkeypatch.setattr(Path, "replace", replace)
    cli("fit test.arff --update m.json")
    assert is_there == [True]


def test_parallel_additions_have_one_header_and_lose_no_line(tmp_path):
    path = tmp_path / "table.csv"

    def add(writer):
        for line in range(50):
            files.write_all({}, {path: files.Addition(f"{writer},{line}\n", "header\n")})

    threads = [threading.Thread(target=add, args=[writer]) for writer in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    header, *lines = path.read_text().splitlines()
    assert (header, len(lines), len(set(lines))) == ("header", 200, 200)


def test_an_addition_starts_on_a_line_of_its_own(write):
    path = write("table.csv", "header\nhalf a li")
    files.write_all({}, {path: files.Addition("new\n", "header\n")})
    assert path.read_text() == "header\nhalf a li\nnew\n"


def test_a_file_of_many_parts_is_whole_or_absent(write, here):
    def parts(fail):
        yield "é"
        yield b"b"
        if fail:
            raise pyncc2.DataError("a late row")

    old, new = write("old.txt", "old"), here / "new.txt"
    before = snapshot(here)
    with pytest.raises(pyncc2.DataError, match="a late row"):
        files.write_all({old: "text", new: parts(fail=True)})
    assert snapshot(here) == before
    files.write_all({new: parts(fail=False)})
    assert new.read_text("utf-8") == "éb"


HANGS_WHILE_WRITING = """
    import sys
    from pyncc2._learning import model_file

    def to_text(fitted, whole=model_file.to_text):
        print("writing", flush=True)
        sys.stdin.read()
        yield whole(fitted)

    model_file.to_text = to_text
"""


def hanging_update(number, handler=signal.SIG_DFL):
    def prepare():
        if number != signal.SIGKILL:
            signal.signal(number, handler)

    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    run = patched(HANGS_WHILE_WRITING, "fit test.arff --update m.json", preexec_fn=prepare, **pipes)
    assert run.stdout.readline() == b"writing\n"
    assert list(Path().glob("m.json.lock"))
    assert list(Path().glob(".pyncc2-*"))
    run.send_signal(number)
    return run


@posix
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_stopped_run_leaves_no_lock_and_no_draft(name, cli, here):
    cli("fit train.arff -o m.json")
    before, number = snapshot(here), getattr(signal, name)
    with hanging_update(number) as run:
        assert (run.wait(), run.stderr.read()) == (128 + number, b"")
    assert snapshot(here) == before


@posix
def test_nohup_is_respected(cli):
    cli("fit train.arff -o m.json")
    with hanging_update(signal.SIGHUP, signal.SIG_IGN) as run:
        run.communicate()
    assert run.returncode == 0


@posix
def test_the_lock_of_a_killed_run_stops_nobody(cli, here):
    cli("fit train.arff -o m.json")
    with hanging_update(signal.SIGKILL) as run:
        run.wait()
    assert cli.json("fit test.arff --update m.json")["data"]["rows"] == 57
    assert not (here / "m.json.lock").exists()


@pytest.mark.parametrize(
    "line",
    [
        "fit train.arff -o",
        "fit train.arff --update",
        "fit train.arff -o m.json --update",
        "blank train.arff --share 0.1 -o",
        "cv train.arff --nonmar",
        "cv",
        "test train.arff",
        "compare train.arff",
        ". train.arff",
    ],
)
def test_an_empty_name_is_wrong_usage(line, cli, here):
    before = snapshot(here)
    assert "is empty" in cli.refusal(line, "", status=2)
    assert snapshot(here) == before


def test_an_empty_folder_name_means_the_current_folder(cli, here):
    cli("cv labor/labor.arff --runs 1 --out", "")
    cli("cv --runs 1", "", "train.arff")
    assert {path.stem for path in here.glob("Results*")} == {"Results_CV_labor", "Results_CV_train"}


@pytest.mark.parametrize("read", [pyncc2.read_table, pyncc2.load_model])
def test_the_library_names_an_empty_name(read):
    with pytest.raises(pyncc2.DataError, match="name is empty"):
        read("")


@pytest.mark.parametrize(("line", "name"), WRITERS)
@pytest.mark.parametrize("kind", ["read-only", "folder", pytest.param("pipe", marks=posix)])
def test_only_an_ordinary_writable_file_is_replaced(kind, line, name, cli, write, here):
    if kind == "read-only":
        write(name, "kept").chmod(0o444)
    else:
        (os.mkdir if kind == "folder" else os.mkfifo)(name)
    before, was = snapshot(here), Path(name).stat()
    message = cli.refusal(line)
    assert re.search(f"{name}: .*{kind}", message)
    assert (snapshot(here), Path(name).stat().st_mode) == (before, was.st_mode)
    assert ("--out" in message) == (" -o " not in line)


def test_the_library_refuses_the_same_targets_in_its_own_words(write, here):
    model = pyncc2.fit("train.arff")
    write("kept.json", "kept").chmod(0o444)
    before = snapshot(here)
    faults = {"": "empty", "kept.json": "read-only", "labor": "folder", "no/m.json": "can't write"}
    for name, cause in faults.items():
        with pytest.raises(pyncc2.DataError, match=cause) as caught:
            model.save(name, force=True)
        assert " -" not in str(caught.value)
    assert snapshot(here) == before


@pytest.mark.parametrize(
    ("first", "then", "left"),
    [
        ("cv train.arff --runs 1", "", "Results_CV_train.html"),
        ("explain train.arff noclass.arff", "", "Results_EXPLAIN_noclass.html"),
        ("test train.arff test.arff", "--json", "Results_test.html"),
        ("test train.arff test.arff", "", "Predictions-Testing-test.csv"),
        ("cv train.arff --runs 1", "", "Predictions_CV_train.csv"),
        ("split train.arff", "--force", "train-noclass.arff"),
    ],
)
def test_a_file_left_from_an_earlier_run_gets_a_note(first, then, left, cli, write):
    assert "earlier run" not in cli(first).err
    path = write(left, "old")
    assert f"note: {left} is from an earlier run" in cli(f"{first} {then}").err
    assert path.read_text() == "old"


def test_a_file_that_is_written_again_gets_no_note(cli):
    for _ in range(2):
        assert "earlier run" not in cli(". train.arff noclass.arff unknownclasses").err


def formulas(text):
    """Return the cells that a spreadsheet would run, whatever it splits the lines at."""
    return [
        cell
        for delimiter in ",;\t"
        for row in csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)
        for cell in row
        if re.match(r"\s*[-=+@]", cell) and not re.fullmatch(r"\s*[-+][\d.,e-]*\s*", cell)
    ]


def test_no_cell_becomes_a_formula_in_any_locale():
    rng = random.Random(0)
    for _ in range(3000):
        cells = ["".join(rng.choices('x2=+-@;,\t\n\r" \x1b', k=rng.randint(0, 6))) for _ in "ab"]
        text = report_csv([["1", *cells, "end"]])
        assert not formulas(text), cells
        assert not re.search("\x1b|\r(?!\n)", text)
        [row] = csv.reader(io.StringIO(text, newline=""))
        restored = [c.replace("'", "").replace("\\x1b", "\x1b").replace("\\r", "\r") for c in row]
        assert restored == ["1", *cells, "end"]


HOSTILE = ["x;=2+2", "y\t=2+2", "z\n=2+2", "\x1b[2Jw", "v\x9b2J"]


@pytest.fixture
def hostile(write):
    rows = [HOSTILE[:2], *([cell, HOSTILE[i % 2 * 3]] for i, cell in enumerate(HOSTILE * 4))]
    text = "".join(f'"{k}","{c}"\n' for k, c in rows)
    return write("a;=1.csv", text)


def test_every_report_csv_keeps_text_as_text(hostile, cli, here):
    for line in (". {0} {0}", ". {0} {0} unknownclasses", "compare {0} --runs 1 --folds 2"):
        cli(line.format(hostile))
    written = [*here.glob("Results*.csv"), *here.glob("Predictions*.csv")]
    assert len(written) == 4
    for path in written:
        text = path.read_bytes().decode("utf-8-sig")
        assert not formulas(text), path
        assert not set(text) & set("\x1b\x9b")


def test_copies_keep_the_data_as_it_is(hostile, cli, here):
    cli(f"split {hostile}")
    cli(f"blank {hostile} --share 0.1")
    for part in ("training", "blanked"):
        with (here / f"a;=1-{part}.csv").open(encoding="utf-8-sig", newline="") as file:
            cells = {cell for row in csv.reader(file) for cell in row}
        assert {HOSTILE[0], HOSTILE[3]} <= cells <= {*HOSTILE, ""}


@pytest.mark.parametrize("method", ["write", "flush"])
def test_a_pipe_that_windows_closed_ends_quietly(method, here):
    code = f"""
        import io, sys

        class Closed(io.StringIO):
            def {method}(self, *text):
                raise OSError({errno.EINVAL}, "Invalid argument")

        sys.stdout = Closed()
    """
    with patched(code, "test train.arff test.arff", stderr=subprocess.PIPE) as run:
        assert (run.stderr.read(), run.wait()) == (b"", 141)


def test_no_command_is_shown_with_single_quotes():
    """cmd.exe takes them as part of the word."""
    root = Path(__file__).parent.parent
    paths = [root / "README.md", *root.glob("docs/*.md"), *root.glob("src/**/*.py")]
    texts = [path.read_text("utf-8") for path in paths]
    quoted = re.compile(r"(?:'pyncc2 |install (?:-\w )*'|\s--[a-z-]+[ =]').*")
    assert [found for text in texts for found in quoted.findall(text)] == []


def test_running_out_of_memory_names_the_commands_own_options(cli, monkeypatch):
    def fail(*arguments):
        raise MemoryError

    monkeypatch.setattr(console, "notices", fail)
    assert "--jobs" in cli.refusal("test train.arff test.arff")
    assert "--jobs" not in cli.refusal("split train.arff")


SLOW_STEP = """
    import sys
    from {module} import {owner} as owner

    def slow(*arguments, step=owner.{name}, **more):
        sys.stdin.read()
        return step(*arguments, **more)

    owner.{name} = slow
"""
SLOW_STEPS = {
    "reading": SLOW_STEP.format(
        module="pyncc2._data.checks.checker", owner="Checker", name="table"
    ),
    "learning": SLOW_STEP.format(
        module="pyncc2._learning.classifiers.training", owner="LearningTask", name="__init__"
    ),
    "writing": SLOW_STEP.format(module="pyncc2._data.formats", owner="files", name="encoded"),
}


@posix
@pytest.mark.parametrize(
    ("step", "line", "shown"),
    [
        ("reading", "cv train.arff", "reading train.arff"),
        ("reading", "split train.arff", "split"),
        ("learning", "fit train.arff -o m.json", "fit"),
        ("writing", "test train.arff test.arff", "writing"),
    ],
)
def test_a_terminal_names_a_long_step(step, line, shown, here):
    screen, terminal = os.openpty()
    pipes = {"stdin": subprocess.PIPE, "stdout": terminal, "stderr": terminal}
    with patched(SLOW_STEPS[step], line, **pipes) as run, os.fdopen(screen, "rb", 0) as screen:
        os.close(terminal)
        seen = b""
        while not re.search(rf"\r{shown}[^\r]*\Z".encode(), seen):
            assert select.select([screen], [], [], 60)[0], seen
            seen += screen.read(1000)
        run.stdin.close()
        with contextlib.suppress(OSError):  # the end of a terminal's output
            while more := screen.read(1000):
                seen += more
    assert run.returncode == 0
    assert re.search(rb"\r +\r+[^\r ]", seen)  # erased before the summary
    assert re.search(rb"Wrote \S+\r\n$", seen)


def test_anything_but_a_terminal_gets_no_progress(cli):
    assert cli("split train.arff").err == ""
