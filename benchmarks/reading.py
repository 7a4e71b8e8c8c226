"""Time reading CSV: pyncc2, another release of it, and the libraries that could do the parsing.

Each figure is the least processor time of a fresh process, imports included. Needs a Unix.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from common import print_table

COLUMNS = 20
READ_TABLE = "import pyncc2; pyncc2.read_table(path)"
LIBRARIES = {
    "csv": "import csv, numpy; all(csv.reader(open(path)))",
    "pyarrow": "import numpy, pyarrow.csv; pyarrow.csv.read_csv(path)",
    "pandas": "import pandas; pandas.read_csv(path)",
}


def tables(n_rows: int) -> dict[str, pd.DataFrame]:
    """Return seeded tables by what they hold."""
    rng = np.random.default_rng(0)
    numbers = pd.DataFrame(rng.normal(50, 20, (n_rows, COLUMNS))).add_prefix("x")
    labels = pd.DataFrame(rng.choice(["never", "former", "current"], numbers.shape)).add_prefix("k")
    mixed = pd.concat([numbers.iloc[:, ::2].round(2), labels.iloc[:, ::2]], axis=1)
    found = {
        "labels": labels,
        "whole numbers": numbers.astype(int),
        "2 decimals": numbers.round(2),
        "17 digits": numbers,
        "mixed, 10% gaps": mixed.mask(rng.random(mixed.shape) < 0.1),
    }
    outcome = rng.choice(["no", "yes"], n_rows)
    return {name: table.assign(outcome=outcome) for name, table in found.items()}


def seconds(python: str, code: str, path: Path) -> float:
    """Return the processor time of a program that reads a file."""
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    if python != sys.executable:
        environment.pop("PYTHONPATH", None)
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([python, "-c", f"path = {str(path)!r}; {code}"], env=environment, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def measured(
    readers: dict[str, tuple[str, str]], lengths: list[int], repeats: int, path: Path
) -> Iterator[list[object]]:
    """Yield a line of the table for each length and each kind of content."""
    for n_rows in lengths:
        for name, table in tables(n_rows).items():
            table.to_csv(path, index=False)
            times = (min(seconds(*r, path) for _ in range(repeats)) for r in readers.values())
            yield [f"{n_rows:,}", name, *(f"{time:.2f}" for time in times)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[5000, 200_000])
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--against", metavar="PYTHON", help="an interpreter with another release")
    parser.add_argument("--libraries", action="store_true", help="also time the parsers alone")
    arguments = parser.parse_args()
    readers = {"pyncc2": (sys.executable, READ_TABLE)}
    if arguments.against:
        readers["the other"] = arguments.against, READ_TABLE
    if arguments.libraries:
        readers |= {name: (sys.executable, code) for name, code in LIBRARIES.items()}
    with tempfile.TemporaryDirectory() as folder:
        lines = measured(readers, arguments.rows, arguments.repeats, Path(folder) / "table.csv")
        print_table(["Rows", "Cells", *readers], lines)
