import contextlib
import csv
import os
import re
import signal
import subprocess
import sys

import pytest

import pyncc2

PYNCC2 = [sys.executable, "-m", "pyncc2"]
TRAIN = (
    "@relation 'my data'\n@attribute 'k' {u,v}\n@attribute one {w}\n@attribute c {'yes',no}\n"
    + "@data\n"
    + "u,w,yes\n" * 4
    + "v,w,no\n" * 4
)


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_the_report_has_the_manuals_sections_in_order(cli, here):
    assert "Wrote labor" in cli("cv ./labor labor.arff").out
    labels = [
        "pyncc2 " + pyncc2.__version__,
        "Validation Method: 10 runs of 10 folds cross-validation",
        "Feature duration discretized into a unique bin in 100/100 induction experiments",
        "not a confidence interval",
        "Naive Bayesian Classifier\nACCURACY: 87.90% +- 12.18%\nPER CLASS ACCURACY",
        "CONFUSION MATRIX\n   bad  good  <-- classified as",
        "Naive Credal Classifier2\nPRECISE CLASSIFICATIONS",
        "SINGLE ACCURACY",
        "SET ACCURACY",
        "AVERAGE SIZE OF IMPRECISE OUTPUT",
        "u65",
        "CONFUSION MATRIX",
        "Analysis of NBC accuracy on subsets of instances",
        "NBC accuracy when NCC2 is precise",
        "NBC accuracy when NCC2 is imprecise",
    ]
    report = (here / "labor/Results_CV_labor.txt").read_text()
    assert re.search(".*".join(map(re.escape, labels)), report, re.DOTALL)
    assert "Replaced labor" in cli("cv labor/labor.arff").out
    assert (here / "labor/Results_CV_labor.txt").read_text() == report


def test_predictions_keep_every_cell_as_it_was_given(cli, write, here):
    write("t.arff", TRAIN)
    write("new.v2.csv", "id,one,k\n007,w,U\n=1+1,w,\n")
    cli("predict t.arff new.v2.csv unknownclasses")
    rows = list(csv.reader((here / "Predictions_new.v2.csv").read_text().splitlines()))
    assert rows[0][8:11] == ["marks", "NCC2 lower(yes)", "NCC2 lower(no)"]
    assert [row[:8] for row in rows] == [
        ["row", "id", "one", "k", "NBC", "P(yes)", "P(no)", "NCC2"],
        ["1", "007", "w", "U", "yes", "0.833333", "0.166667", "{yes}"],
        ["2", "'=1+1", "w", "", "yes", "0.5", "0.5", "{yes, no}"],
    ]
    lines = (here / "Results_new.v2.txt").read_text().splitlines()
    assert [line.rstrip() for line in lines[-3:]] == [
        "ROW  k  one  NBC  PREDICTION  MARKS",
        "  1  U  w    yes  {yes}",
        "  2     w    yes  {yes, no}   lacks 'k'",
    ]


def test_values_are_matched_by_label_and_columns_by_name(cli, write):
    write("t.arff", TRAIN)
    header = "@attribute c {no,maybe,yes}\n@attribute one {w}\n@attribute K {new,v,u}\n@data\n"
    write("u.arff", header + "yes,w,u\nno,w,v\n?,w,u\nno,w,new\n")
    found = cli.json("test t.arff u.arff")
    assert [row["ncc2"] for row in found["predictions"]] == [
        ["yes"],
        ["no"],
        ["yes"],
        ["yes", "no"],
    ]
    accuracy = found["indicators"]["nbc"]["accuracy"]
    assert (accuracy["mean"], accuracy["sd"], accuracy["rows"]) == (2 / 3, None, 3)
    notices = "\n".join(found["notices"])
    assert "u.arff:8: 'k' has 1 value of 4 that the training data doesn't know" in notices
    assert "1 row without a class" in notices
    write("u.arff", header + "maybe,w,u\n")
    assert "u.arff:5: 'maybe' is not a class" in cli.refusal("test t.arff u.arff")


def test_an_unknown_value_follows_the_testing_declaration(cli, write):
    write("t.csv", "k,c\n" + "u,a\n" * 9 + "v,b\n" * 3)
    write("n.csv", "k\nnew\n")
    assert cli.json("predict t.csv n.csv")["predictions"][0]["ncc2"] == ["a"]
    write("NonMar.txt", "testing k")
    assert cli.json("predict t.csv n.csv")["predictions"][0]["ncc2"] == ["a", "b"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("'k' {u,v}", "other {u,v}", "no column 'k'"),
        ("@data", "@attribute more {w}\n@data", "'more' is not in t.arff"),
        ("{u,v}", "string", "'k' is a string"),
        ("@attribute c ", "@attribute d ", "no column 'c'"),
    ],
)
def test_headers_that_disagree_name_the_attribute(old, new, message, cli, write):
    write("t.arff", TRAIN)
    write("u.arff", TRAIN.replace(old, new))
    assert message in cli.refusal("test t.arff u.arff")


def test_class_and_ignore(cli):
    found = cli.json("test train.arff test.arff --class vacation --ignore class --ignore PENSION")
    assert found["classes"] == ["below_average", "average", "generous"]
    assert found["data"]["left_out"] == ["pension", "class"]
    assert "Did you mean 'pension'" in cli.refusal("test train.arff test.arff --ignore pensoin")


def test_jncc2s_order_writes_jncc2s_files(cli, write, here):
    write("t.arff", TRAIN)
    cli(". t.arff t.arff")
    cli(". t.arff CV --folds 4")
    assert (here / "ResultsTable.csv").read_text().splitlines()[1:] == [
        "'my data',8,2,2,t&t,100.00%,n.a.,100.00%,n.a.,100.00%,n.a.,n.a.,n.a.,n.a.,n.a.,100.00%,"
        "n.a.,n.a,n.a,",
        "'my data',8,2,2,cv,100.00%,0.00%,100.00%,0.00%,100.00%,0.00%,n.a.,n.a.,n.a.,n.a.,100.00%,"
        "0.00%,n.a,n.a,",
    ]
    assert (
        (here / "ConfMatrices.txt")
        .read_text()
        .startswith(
            "\n\n\n\nDataset: 'my data'\nValidation method: t&t\nClassifier: NBC\n"
            "'yes'\tno\t\t <--classified as\n4\t0\t'yes'\n0\t4\tno\n\nDataset: 'my data'\n"
        )
    )

    before = snapshot(here)
    write("n.arff", "@attribute k {u,v}\n@attribute one {w}\n@data\n'u',w\n?,w\n")
    cli(". t.arff n.arff UnknownClasses")
    assert before.items() <= snapshot(here).items()
    assert (here / "Predictions-Testing-n.csv").read_text() == (
        "Features discretized into a single bin:\none\n\n\nINSTANCES AND PREDICTIONS\n\n"
        "'k',NbcPosteriorDistribution,,NbcPrediction,Ncc2Prediction\n,'yes',no,\n"
        "'u',0.83,0.17,'yes','yes',-,\n?,0.50,0.50,'yes','yes',no,\n"
    )


def test_parallel_runs_lose_no_line(here):
    command = [*PYNCC2, ".", "train.arff", "test.arff"]
    runs = [subprocess.Popen(command, stdout=subprocess.DEVNULL) for _ in range(4)]
    assert [run.wait() for run in runs] == [0] * 4
    assert (here / "ResultsTable.csv").read_text().count("\n") == 5


def test_a_folder_named_like_a_command(cli, here):
    (here / "test").mkdir()
    for name in ("train.arff", "test.arff"):
        (here / "test" / name).write_bytes((here / name).read_bytes())
    assert "./test" in cli.refusal("test train.arff test.arff", status=2)
    cli("./test train.arff test.arff")
    assert (here / "test/ResultsTable.csv").exists()


@pytest.mark.parametrize(
    "line",
    [
        "",
        "cv",
        "cvv labor/labor.arff",
        "tset train.arff test.arff",
        "labor/labor.arff",
        "cv a b c",
        "test train.arff",
        "test train.arff noclass.arff unknownclasses",
        "fit train.arff",
        "blank train.arff",
        *(
            f"cv labor labor.arff {option}"
            for option in [
                "--runs 0",
                "--folds 1",
                "--seed -1",
                "--jobs 0",
                "--s 0",
                "--s inf",
                "--s nan",
                "--s x",
                "--epsilon 1",
                "--caution on",
                "--caution auto --s 2",
                "--classifier svm",
                "--classifier npc:beta=1",
                "--classifier fuhc:beta=0",
                "--decimal x",
                "--encoding none",
                "--what",
            ]
        ),
    ],
)
def test_wrong_usage_exits_with_2(line, cli):
    assert cli.refusal(line, status=2).startswith("pyncc2: error: ")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("cv nothing.arff", "nothing.arff: no such file"),
        ("nowhere labor.arff cv", "nowhere: no such folder"),
        ("cv labor", "labor: "),
        ("cv train.arff --out test.arff/results", "can't write here"),
        ("cv train.arff --class duration", "'duration' can't be the class"),
        ("cv empty.arff", "empty.arff:5: no rows"),
        ("test train.arff noclass.arff", "pyncc2 predict"),
        ("predict Predictions_n.csv n.csv", "this run reads that file"),
    ],
)
def test_bad_input_leaves_earlier_results_alone(line, message, cli, write, here):
    write("empty.arff", TRAIN[: TRAIN.index("u,w")])
    write("n.csv", "k\nu\n")
    write("Predictions_n.csv", "k,c\nu,a\n")
    cli("cv train.arff --runs 1")
    before = snapshot(here)
    assert message in cli.refusal(line)
    assert snapshot(here) == before


def test_labels_stay_text(cli, write, here):
    write("t.csv", "=k,c\n" + "-1,=SUM(A1)\n" * 3 + "+,\x1b[2Jb\n" * 3)
    for line in (". t.csv t.csv", ". t.csv t.csv unknownclasses", "explain t.csv t.csv --row 4"):
        outcome = cli(line)
        assert "\x1b" not in outcome.out + outcome.err
    assert "\\x1b[2Jb" in outcome.out
    for name in ("Predictions_t.csv", "Predictions-Testing-t.csv"):
        cells = {cell for row in csv.reader((here / name).read_text().splitlines()) for cell in row}
        assert {"'=SUM(A1)", "'=k", "-1", "+"} <= cells
        assert not any(cell.startswith("=") for cell in cells)


def test_help_and_version(cli):
    assert re.search(r"commands:\n  cv .*\n  test .*\n  predict ", cli("--help").out)
    assert cli("--version").out == f"pyncc2 {pyncc2.__version__}\n"
    for command in re.findall(r"^  (\S+) \[DIR\]", cli("-h").out, re.MULTILINE):
        assert f"examples:\n  pyncc2 {command} " in cli(f"{command} --help").out


def test_every_commands_help_starts_with_the_common_options(cli):
    def flags_by_heading(command):
        sections = re.findall(r"^(\w.*):\n((?: .*\n)+)", cli(f"{command} --help").out, re.M)
        return {title: re.findall(r"^  (-[-\w]+)", text, re.M) for title, text in sections}

    for command in re.findall(r"^  (\S+) \[DIR\]", cli("--help").out, re.M):
        sections = flags_by_heading(command)
        first, *_, last, examples = sections
        assert (first, last, examples) == ("common options", "help", "examples")
        assert {"--class", "--ignore", "--json"} <= set(sections[first])
        assert "--encoding" in sections["reading the data"]
        assert max(map(len, sections.values())) <= 14
    assert {"--threshold", "--html"} <= set(flags_by_heading("cv")["common options"])
    assert flags_by_heading("fit")["common options"][:2] == ["-o", "--update"]


@pytest.mark.parametrize("comment", ["", "% Größe\n"])
def test_a_plain_run_imports_nothing_heavy(comment, here, write):
    write("train.arff", comment + (here / "train.arff").read_text())
    command = [sys.executable, "-X", "importtime", "-m", "pyncc2", "cv", "train.arff"]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    loaded = set(re.findall(r"\| +(\w+)", log))
    assert "numpy" in loaded
    assert not loaded & {"sklearn", "pandas", "scipy", "matplotlib", "jinja2", "clevercsv"}
    assert not loaded & {"charset_normalizer", "tqdm"}


@pytest.mark.parametrize("flag", ["--version", "--help"])
def test_the_version_and_the_first_help_do_not_load_numpy(flag):
    """If the entry point loaded it, its setting of BLAS's threads would also come too late."""
    command = [sys.executable, "-X", "importtime", "-m", "pyncc2", flag]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    loaded = set(re.findall(r"\| +(\w+)", log))
    assert "argparse" in loaded
    assert "numpy" not in loaded


@pytest.mark.skipif(os.name != "posix", reason="needs signals and terminals")
class TestAsAProcess:
    def test_a_closed_pipe_ends_quietly(self, here):
        reader, writer = os.pipe()
        os.close(reader)
        line = [*PYNCC2, "test", "train.arff", "test.arff"]
        run = subprocess.run(line, stdout=writer, stderr=subprocess.PIPE, check=False)
        os.close(writer)
        assert (run.returncode, run.stderr) == (141, b"")
        assert (here / "Results_test.txt").exists()

    @pytest.mark.parametrize("name", ["TQDM_DISABLE", "TQDM_ASCII", "TQDM_GUI"])
    def test_a_terminal_works_whatever_tqdm_is_told(self, name, here):
        screen, terminal = os.openpty()
        line = [*PYNCC2, "cv", "train.arff", "--runs", "300", "--caution", "auto"]
        with subprocess.Popen(line, stderr=terminal, env=os.environ | {name: "1"}) as run:
            os.close(terminal)
            shown = b""
            with contextlib.suppress(OSError):  # which is how Linux ends a terminal's output
                while part := os.read(screen, 1000):
                    shown += part
        os.close(screen)
        assert run.returncode == 0
        assert b"Traceback" not in shown
        assert name != "TQDM_DISABLE" or not shown

    def test_a_signal_that_comes_during_a_finalizer_is_not_lost(self):
        script = (
            "import signal, time, weakref; from pyncc2._cli import main\n"
            "def work(arguments):\n"
            "    held = set(); watch = weakref.ref(held, lambda _: signal.raise_signal(15))\n"
            "    del held\n"
            "    for _ in range(1000): time.sleep(0.01)\n"
            "main.main = work; main.run()"
        )
        run = subprocess.run([sys.executable, "-c", script], capture_output=True)
        assert (run.returncode, run.stderr) == (143, b"")

    def test_a_terminal_gets_a_bar_and_ctrl_c_ends_quietly(self, here):
        import termios

        screen, terminal = os.openpty()
        termios.tcsetwinsize(terminal, (24, 80))
        line = [*PYNCC2, "cv", "train.arff", "--runs", "5000", "--caution", "auto"]
        with subprocess.Popen(
            line, stderr=terminal, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
        ) as run:
            os.close(terminal)
            shown = b""
            while b"/50000" not in shown:
                shown += os.read(screen, 1000)
            run.send_signal(signal.SIGINT)
        os.close(screen)
        assert run.returncode == 130
        assert not list(here.glob("Results*"))
