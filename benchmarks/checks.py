"""Measure the checks on sound tables: false alarms, what they change, and their cost."""

import argparse
import contextlib
import csv
import random
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from unittest import mock

from common import mean_of, parser_with_data, print_table, read

import pyncc2
from pyncc2._data.checks import checker
from pyncc2._data.formats.read import read_raw
from pyncc2._data.table.roles import ReadRequest
from pyncc2._options.settings import ReadOptions


def examined(path: Path) -> checker.Examined:
    """Run the checks on a CSV file, or on a CSV copy of an ARFF file."""
    request = ReadRequest(ReadOptions(class_name="class" if path.stem == "wine" else None))
    with as_csv(path) as copy:
        (raw,) = read_raw(copy, request, whole=True)
    return checker.Checker(request).examine(raw._replace(path=copy.name))


@contextlib.contextmanager
def as_csv(path: Path) -> Iterator[Path]:
    """Save a table as CSV, in a temporary folder."""
    (raw,) = read_raw(path, ReadRequest(), whole=True)
    columns = ([column.name, *column.spelled().filled("?")] for column in raw.columns)
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder) / f"{path.stem}.csv"
        with copy.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(zip(*columns, strict=True))
        yield copy


def questions(paths: list[Path], options: argparse.Namespace) -> None:
    """Count the CSV copies and the clinical tables that are stopped, and list the questions."""
    clinical = sorted(options.clinical.glob("*.csv")) if options.clinical else []
    counts, seen = [], []
    for kind, tables in (("CSV copies", paths), ("clinical", clinical)):
        asked = [examined(path).log.questions for path in tables]
        counts.append([kind, len(tables), sum(map(bool, asked))])
        seen += [[question.seen] for each in asked for question in each]
    print_table(["tables", "read", "stopped"], counts)
    print_table(["question"], seen)


def false_alarms(paths: list[Path], options: argparse.Namespace) -> None:
    """Count the stops, and the notes of drift, when a random half is tested on the other."""
    rows = []
    for path in paths:
        stops = notes = 0
        for seed in range(options.halvings):
            halves = (
                read(path, lambda rows, s=seed, k=k: random.Random(s).sample(rows, len(rows))[k::2])
                for k in (0, 1)
            )
            try:
                notices = pyncc2.test(*halves, classifiers=["nbc"]).notices
                notes += any("unlike the training rows" in notice for notice in notices)
            except pyncc2.DataError:
                stops += 1
        rows.append([path.stem, options.halvings, stops, notes])
    total = ["all", *(sum(row[k] for row in rows) for k in (1, 2, 3))]
    print_table(
        ["table", "halvings", "stopped", "noted"], [*(r for r in rows if any(r[2:])), total]
    )


def copies(paths: list[Path], options: argparse.Namespace) -> None:
    """Give NBC's accuracy on the CSV copies in which copies of rows are kept together."""
    rows = []
    for path in paths:
        table = examined(path).table
        if count := table.origin.copies:
            together, spread = (
                mean_of(pyncc2.cross_validate(each, runs=options.runs), "nbc", "accuracy")
                for each in map(pyncc2.Table, (table, table._replace(groups=None)))
            )
            rows.append([path.stem, count, spread, together, f"{together - spread:+.2f}"])
    print_table(["CSV copy", "copies", "apart", "together", "change"], rows)


def cost(paths: list[Path], _: argparse.Namespace) -> None:
    """Time typing a table with the checks and without them, beside the whole of cv."""

    def seconds(work: Callable[[], object]) -> float:
        times = []
        for _ in range(10):  # the checks are so short that a few runs would give mostly noise
            start = time.process_time()
            work()
            times.append(time.process_time() - start)
        return min(times)

    def row(path: Path) -> list[object]:
        (raw,) = read_raw(path, ReadRequest(), whole=True)
        checked = seconds(lambda: checker.Checker(ReadRequest()).table(raw))
        with mock.patch.multiple(checker, LAYOUT_CHECKS=(), CELL_CHECKS=(), TABLE_CHECKS=()):
            extra = checked - seconds(lambda: checker.Checker(ReadRequest()).table(raw))
        whole = seconds(lambda: pyncc2.cross_validate(path, jobs=1))
        return [path.name, 1000 * extra, 1000 * whole, 100 * extra / whole]

    (path,) = (path for path in paths if path.stem == "letter")
    with as_csv(path) as copy:
        print_table(["table", "checks, ms", "cv, ms", "%"], [row(path), row(copy)])


def main() -> None:
    parts = {"questions": questions, "false-alarms": false_alarms, "copies": copies, "cost": cost}
    parser = parser_with_data(__doc__)
    parser.add_argument("--clinical", type=Path, help="folder of clinical CSV files")
    parser.add_argument("--halvings", type=int, default=20)
    parser.add_argument("--runs", type=int, default=10)
    parser.add_argument("--only", choices=parts)
    options = parser.parse_args()
    for name, part in parts.items():
        if options.only in (None, name):
            part(sorted(options.data.glob("*.arff")), options)


if __name__ == "__main__":
    main()
