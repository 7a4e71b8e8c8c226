"""What the benchmark scripts share: their data folder, and Markdown tables."""

from __future__ import annotations  # so that speed.py, which measures memory, loads no NumPy

import argparse
import re
import tempfile
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import pyncc2

SMALL_ROWS = 3500


def parser_with_data(description: str | None) -> argparse.ArgumentParser:
    """Return a parser that takes the folder of ARFF files."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, required=True, help="folder of Weka's UCI ARFF files")
    return parser


def read(path: Path, pick: Callable[[list[str]], list[str]] = list) -> pyncc2.Table:
    """Read a data set, or the rows that ``pick`` returns. wine has its class first."""
    header, mark, body = re.split(r"(?im)^(@data)", path.read_text("latin-1"), maxsplit=1)
    rows = [line for line in map(str.strip, body.split("\n")) if line and line[0] != "%"]
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, path.name)
        copy.write_text("\n".join([header + mark, *pick(rows)]), "utf-8")
        return pyncc2.read_table(copy, class_name="class" if path.stem == "wine" else None)


def mean_of(result: pyncc2.Result, classifier: str, indicator: str) -> float:
    """Return an indicator in percent, or a set size as it is; NaN if it is undefined."""
    mean = result.indicators[classifier][indicator].mean
    return float("nan") if mean is None else mean * (1 if indicator == "set_size" else 100)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table, row by row as the rows are worked out."""
    print(f"| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        cells = (f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |", flush=True)
    print()
