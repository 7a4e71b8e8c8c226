"""Time ``predict`` from a saved model on long CSV files, and print its peak memory. Needs a Unix.

The files are synthetic: 20 features of 5 labels, and 3 classes. 10,000,000 rows need 5 GB of disk.
"""

import argparse
import multiprocessing
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from common import print_table

PYNCC2 = [sys.executable, "-m", "pyncc2"]
FEATURES, LABELS, CLASSES = 20, 5, 3
TRAINING_ROWS = 2000
ROWS_AT_ONCE = 50_000
VARIANTS = ([], ["--jobs", "1"], ["--json", "--html", "--jncc2-files"])


def write(path: Path, rows: int, with_class: bool) -> None:
    """Write seeded rows, whose labels follow their class's own chances."""
    import numpy as np

    chances = np.random.default_rng(0).dirichlet(np.full(LABELS, 2.0), (CLASSES, FEATURES))
    rng = np.random.default_rng(rows)
    names = [f"k{j}" for j in range(FEATURES)] + (["class"] if with_class else [])
    with path.open("w") as file:
        print(*names, sep=",", file=file)
        for start in range(0, rows, ROWS_AT_ONCE):
            classes = rng.integers(0, CLASSES, min(ROWS_AT_ONCE, rows - start))
            draws = rng.random((len(classes), FEATURES, 1))
            codes = (draws > chances.cumsum(axis=2)[classes, :, :-1]).sum(axis=2)
            codes = np.column_stack([codes, classes])[:, : len(names)]
            cells = np.array([f"v{code}" for code in range(LABELS)], object)[codes]
            file.writelines(",".join(row) + "\n" for row in cells.tolist())


def write_apart(path: Path, rows: int, *, with_class: bool) -> None:
    """Write a file in another process: a command's peak memory starts from its parent's."""
    process = multiprocessing.Process(target=write, args=(path, rows, with_class))
    process.start()
    process.join()


def cost(command: Sequence[str], folder: Path) -> list[object]:
    """Return a command's seconds on the clock, its processor seconds, and its peak megabytes."""
    start = time.perf_counter()
    with tempfile.TemporaryFile() as notes:
        process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=notes)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        if process.returncode:
            notes.seek(0)
            raise SystemExit(f"{' '.join(command)} failed:\n{notes.read().decode()}")
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return [time.perf_counter() - start, usage.ru_utime + usage.ru_stime, round(megabytes)]


def measured(folder: Path, lengths: Sequence[int], other: str | None) -> Iterator[list[object]]:
    """Yield a line of the table for each length and each way to run."""
    runs = [("pyncc2", PYNCC2, options) for options in VARIANTS]
    if other:
        runs.append(("the other", [other], []))
    write_apart(folder / "train.csv", TRAINING_ROWS, with_class=True)
    for rows in lengths:
        write_apart(folder / "new.csv", rows, with_class=False)
        for name, program, options in runs:
            cost([*program, "fit", "train.csv", "-o", "model.json", "--force"], folder)
            command = [*program, "predict", "model.json", "new.csv", "--out", "out", *options]
            yield [f"{rows:,}", " ".join([name, *options]), *cost(command, folder)]
            shutil.rmtree(folder / "out")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[200_000, 2_000_000])
    parser.add_argument("--against", metavar="PROGRAM", help="another release's pyncc2")
    parser.add_argument("--folder", help="where the files go (default: the temporary folder)")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=arguments.folder) as scratch:
        lines = measured(Path(scratch), arguments.rows, arguments.against)
        print_table(["Rows", "Run", "Seconds", "Processor seconds", "MB"], lines)
