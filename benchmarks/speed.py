"""Time whole processes side by side, and print ratios and peak memory. Needs a Unix."""

import importlib.util
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from argparse import Namespace
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from common import parser_with_data, print_table

HERE = Path(__file__).resolve().parent
PYNCC2 = [sys.executable, "-m", "pyncc2"]
RIVAL_SETS = ("letter", "waveform5000", "segment-challenge", "nursery", "labor", "vote")
NON_MAR_SETS = ("soybean", "audiology", "primary.tumor", "hypothyroid")
NUMERICAL = ("gaussian", "kernel", "npc", "fnpc", "fuhc", "nnpc", "nnpc+nn")
WEKA_10_BY_10 = (
    "weka.experiment.Experiment -r -L 1 -U 10 -T {} -D weka.experiment.CSVResultListener "
    "-P weka.experiment.CrossValidationResultProducer -- -X 10 "
    "-W weka.experiment.ClassifierSplitEvaluator -- -W weka.classifiers.bayes.NaiveBayes -- -D"
)
READERS = {
    "pyncc2": "import pyncc2._data.formats.arff; read = pyncc2.read_table",
    "liac-arff": "import arff; read = lambda path: arff.load(open(path))",
}
TIMED_READ = (
    "import sys, time; t = time.perf_counter(); read(sys.argv[1]); print(time.perf_counter() - t)"
)
SECONDS_FOR_REPEATS, MOST_SECONDS = 10, 45
FEWEST_REPEATS, MOST_REPEATS = 3, 15
SECONDS_TO_REMEMBER = 5
RIVALS = ("JNCC2", "Weka", "scikit-learn")


class Timing(NamedTuple):
    """A command's median time, and its peak memory."""

    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:.0f} MB"


class Bench:
    """Runs commands in a scratch folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def once(self, command: Sequence[str]) -> tuple[Timing, str]:
        """Run a command, and return its cost and its output."""
        with tempfile.TemporaryFile("w+") as output:
            start = time.perf_counter()
            process = subprocess.Popen(command, cwd=self.folder, stdout=output, stderr=output)
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - start
            process.returncode = status
            output.seek(0)
            text = output.read()
        # JNCC2 and Weka exit with 0 on errors, so their output is checked too.
        failed = "Exception" in text or ("jncc20.Jncc" in command and "SUCCESSFULLY" not in text)
        if status or failed:
            raise SystemExit(f"{' '.join(command)} failed:\n{text[-1000:]}")
        return Timing(seconds, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)), text

    def side_by_side(self, *commands: Sequence[str]) -> list[Timing]:
        """Run the commands in turn, again and again, so that all meet the same load."""
        runs: list[list[Timing]] = [[] for _ in commands]
        for _ in range(MOST_REPEATS):
            for command, timings in zip(commands, runs, strict=True):
                allowed = SECONDS_FOR_REPEATS if len(timings) >= FEWEST_REPEATS else MOST_SECONDS
                if sum(t.seconds for t in timings) < allowed:
                    timings.append(self.once(command)[0])
        return [
            Timing(statistics.median(r.seconds for r in timings), max(r.megabytes for r in timings))
            for timings in runs
        ]


class Parts(Bench):
    """The parts of this benchmark. ``remembered`` is a file that keeps the rivals' slow timings."""

    def __init__(self, folder: Path, options: Namespace) -> None:
        super().__init__(folder)
        self.data, self.remembered = options.data, options.remember
        self.jar, self.weka = options.jar and options.jar.resolve(), options.weka.resolve()
        self.rivals_wanted = options.rival or RIVALS

    def copied(self, name: str) -> str:
        """Bring a data set to the scratch folder."""
        return Path(shutil.copyfile(self.data / f"{name}.arff", self.folder / f"{name}.arff")).name

    def made(self, rows: int, numeric: int, nominal: int, classes: int, gaps: float = 0) -> str:
        """Write a synthetic data set, in another process so that this one stays small."""
        shape = list(map(str, (rows, numeric, nominal, classes, gaps)))
        name = f"synthetic-{'-'.join(shape)}.arff"
        self.once([sys.executable, str(HERE / "synthetic.py"), name, *shape])
        return name

    def rivals(self) -> None:
        """10 runs of 10 folds, against each rival that is present."""
        rivals = {}
        if self.jar:
            rivals["JNCC2"] = ["java", "-cp", str(self.jar), "jncc20.Jncc", ".", "{}", "cv"]
        if self.weka.exists():
            rivals["Weka"] = ["java", "-cp", str(self.weka), *WEKA_10_BY_10.split()]
        if importlib.util.find_spec("sklearn"):
            rivals["scikit-learn"] = [sys.executable, str(HERE / "sklearn_cv.py"), "{}"]

        rivals = {rival: rivals[rival] for rival in rivals if rival in self.rivals_wanted}
        known: dict[str, list[float]] = {}
        if self.remembered and self.remembered.exists():
            known = json.loads(self.remembered.read_text())

        def row(name: str) -> list[object]:
            file, keys = self.copied(name), [f"{rival} on {name}" for rival in rivals]
            due = {
                key: [file if word == "{}" else word for word in command]
                for key, command in zip(keys, rivals.values(), strict=True)
                if key not in known or known[key][0] < SECONDS_TO_REMEMBER
            }
            ours, *timed = self.side_by_side([*PYNCC2, "cv", file], *due.values())
            known.update(zip(due, map(list, timed), strict=True))
            if self.remembered:
                self.remembered.write_text(json.dumps(known, indent=1))
            theirs = [Timing(*known[key]) for key in keys]
            return [name, ours, *(f"{t}: **{t.seconds / ours.seconds:.2f}x**" for t in theirs)]

        print_table(["`cv`", "pyncc2", *rivals], map(row, RIVAL_SETS))

    def against_plain(self, title: str, cases: Iterator[tuple[str, list[str], list[str]]]) -> None:
        """Time each case's two ``cv`` commands."""

        def row(name: str, first: list[str], second: list[str]) -> list[object]:
            a, b = self.side_by_side([*PYNCC2, "cv", *first], [*PYNCC2, "cv", *second])
            return [name, a, b, f"**{b.seconds / a.seconds:.1f}x**"]

        print_table([title, "first", "second", "ratio"], (row(*case) for case in cases))

    def options(self) -> None:
        """What non-MAR gaps, caution, selection and the numerical classifiers cost."""
        (self.folder / "all.txt").write_text("nonmar\n")

        def cases() -> Iterator[tuple[str, list[str], list[str]]]:
            extras = [(name, ["--nonmar", "all.txt"]) for name in NON_MAR_SETS]
            extras += [
                (name, ["--caution", "auto"])
                for name in ("labor", "soybean", "audiology", "letter")
            ]
            extras += [(name, ["--select-features"]) for name in ("vote", "letter")]
            extras += [("credit.g", ["--classifier", "evidence"])]
            for name, extra in extras:
                file = self.copied(name)
                yield (
                    f"{name}, `{' '.join(extra).replace('--nonmar all.txt', 'nonmar')}`",
                    [file],
                    [file, *extra],
                )
            plain = [self.copied("letter"), "--runs", "1"]
            for name in NUMERICAL:
                yield f"letter, 1 run, `{name}`", plain, [*plain, "--classifier", name]

        self.against_plain("Without, and with", cases())

    def scale(self) -> None:
        """Ten times the rows, the features and the classes."""

        def cases() -> Iterator[tuple[str, list[str], list[str]]]:
            for title, small, large in (
                ("100,000 and 1,000,000 rows", (100_000, 10, 10, 4), (1_000_000, 10, 10, 4)),
                ("200 and 2,000 features", (5000, 100, 100, 4), (5000, 1000, 1000, 4)),
                ("20 and 200 classes", (20_000, 10, 10, 20), (20_000, 10, 10, 200)),
            ):
                yield title, [self.made(*small), "--runs", "1"], [self.made(*large), "--runs", "1"]

        self.against_plain("`cv --runs 1`", cases())

    def reading(self) -> None:
        """Reading 200,000 rows, without the start-up."""
        header, mark, body = (self.data / "letter.arff").read_text().partition("@data\n")
        (self.folder / "letters.arff").write_text(header + mark + body * 10)

        def row(title: str, file: str) -> list[object]:
            commands = [
                [sys.executable, "-c", f"{s}; {TIMED_READ}", file] for s in READERS.values()
            ]
            rounds = [[float(self.once(command)[1]) for command in commands] for _ in range(5)]
            ours, theirs = map(statistics.median, zip(*rounds, strict=True))
            return [title, f"{ours:.2f} s", f"{theirs:.2f} s", f"**{theirs / ours:.1f}x**"]

        files = {
            "letter, ten times over": "letters.arff",
            "10 numeric and 10 nominal features": self.made(200_000, 10, 10, 4),
            "the same with 5% gaps": self.made(200_000, 10, 10, 4, 0.05),
        }
        print_table(["Reading 200,000 rows", *READERS, "ratio"], map(row, files, files.values()))


def main() -> None:
    """Run the parts asked for."""
    parts = ["rivals", "options", "reading", "scale"]
    parser = parser_with_data(__doc__)
    parser.add_argument("--jar", type=Path, help="JNCC2's jar")
    parser.add_argument("--weka", type=Path, default=Path("/usr/share/java/weka.jar"))
    parser.add_argument("--only", choices=parts, action="append")
    parser.add_argument("--rival", choices=RIVALS, action="append", help="time only this one")
    text = "JSON file that keeps the rivals' slow timings, so that the next run can skip them"
    parser.add_argument("--remember", type=Path, help=text)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Parts(Path(folder), options)
        for part in options.only or parts:
            getattr(bench, part)()


if __name__ == "__main__":
    main()
