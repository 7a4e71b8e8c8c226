"""Time the readers: tidy CSV against pandas, a wide sparse ARFF file, and reading in blocks.

    python benchmarks/reading.py [--rows 200000] [--stream-rows 2000000] [--repeats 5]

Times are medians of processor seconds, without imports. Memory is the peak of a fresh process.
"""

import argparse
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import pyncc2
from pyncc2._io.read import read_blocks, read_file
from pyncc2._table.roles import Request

COLUMNS = 20
LABELS = np.array(["never", "former", "current", "mild", "moderate", "severe"], object)


def tidy_files(folder, n_rows):
    """Write CSV files as pandas and R save them, and yield each with what it holds."""
    import pandas as pd

    rng = np.random.default_rng(0)
    numbers = pd.DataFrame(rng.normal(50, 20, (n_rows, COLUMNS))).add_prefix("x")
    labels = pd.DataFrame(rng.choice(LABELS, (n_rows, COLUMNS))).add_prefix("k")
    mixed = pd.concat([numbers.iloc[:, :10].round(2), labels.iloc[:, :10]], axis=1)
    mixed = mixed.mask(rng.random(mixed.shape) < 0.1)
    tables = {
        "labels": (labels, {}),
        "whole numbers": (numbers.astype(int), {}),
        "2 decimals": (numbers.round(2), {}),
        "6 decimals": (numbers.round(6), {}),
        "17 digits": (numbers, {}),
        "mixed, 10% gaps": (mixed, {}),
        "mixed, quoted, CRLF": (mixed, {"quoting": 2, "lineterminator": "\r\n"}),
    }
    for name, (table, options) in tables.items():
        path = folder / "tidy.csv"
        table.assign(outcome=rng.choice(["no", "yes"], n_rows)).to_csv(path, index=False, **options)
        yield name, path


def seconds(read, path):
    start = time.process_time()
    read(path)
    return time.process_time() - start


def against_pandas(folder, n_rows, repeats):
    import pandas as pd

    print(f"| {n_rows:,} rows of {COLUMNS} features | pyncc2 | pandas | ratio |\n|---|---|---|---|")
    for name, path in tidy_files(folder, n_rows):
        pairs = [
            (seconds(pyncc2.read_table, path), seconds(pd.read_csv, path)) for _ in range(repeats)
        ]
        ours, theirs = map(statistics.median, zip(*pairs, strict=True))
        print(f"| {name} | {ours:.2f} s | {theirs:.2f} s | {ours / theirs:.1f} |", flush=True)


def sparse_arff(folder, n_rows=10_000, n_columns=10_000):
    rng, path = np.random.default_rng(0), folder / "sparse.arff"
    lines = [f"@attribute a{j} numeric" for j in range(n_columns)] + ["@attribute c {a,b}", "@data"]
    for _ in range(n_rows):
        cells = [f"{j} 1" for j in sorted(rng.choice(n_columns, 3, replace=False))]
        lines.append(f"{{{','.join(cells)},{n_columns} {rng.choice(['a', 'b'])}}}")
    path.write_text("\n".join(lines))
    size = f"{path.stat().st_size / 1e6:.1f} MB, {8 * n_rows * n_columns / 1e6:.0f} MB when dense"
    print(f"Sparse ARFF, {n_rows:,} by {n_columns:,} ({size}): {in_fresh_process(path)}")


def blocks(folder, n_rows):
    rng = np.random.default_rng(0)
    header = ",".join(f"k{j}" for j in range(COLUMNS)) + ",outcome\n"
    rows = "".join(",".join(row) + "\n" for row in rng.choice(LABELS, (10_000, COLUMNS + 1)))
    training, new = folder / "training.csv", folder / "new.csv"
    training.write_text(header + rows)
    for count in (n_rows // 10, n_rows):
        with new.open("w") as file:
            file.writelines([header, *[rows] * (count // 10_000)])
        print(f"{count:,} rows of labels in blocks: {in_fresh_process(training, new)}")


def in_fresh_process(*paths):
    command = [sys.executable, __file__, "--only", *map(str, paths)]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()


def only(training, new=None):
    """Read one file whole, or a second one in blocks, and print the time and the memory."""
    start = time.process_time()
    table = read_file(training, Request())
    if new:
        for _ in read_blocks(new, Request(like=table.schema, with_class=False, keep_cells=True)):
            pass
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
    print(f"{time.process_time() - start:.1f} s, {peak:,.0f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=200_000)
    parser.add_argument("--stream-rows", type=int, default=2_000_000)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--only", nargs="+", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.only:
        only(*options.only)
    else:
        with tempfile.TemporaryDirectory() as name:
            # A child's peak memory starts from its parent's, so these two come first.
            sparse_arff(Path(name))
            blocks(Path(name), options.stream_rows)
            against_pandas(Path(name), options.rows, options.repeats)
