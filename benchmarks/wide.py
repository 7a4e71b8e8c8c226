"""Time explain and mar-sensitivity on 200 and on 2,000 features, with 20% gaps. Needs a Unix."""

import argparse
import random
import tempfile
from pathlib import Path
from typing import NamedTuple

from common import print_table
from speed import PYNCC2, Bench

TRAINING_ROWS, NEW_ROWS, GAPS = 500, 100, 0.2


class Shape(NamedTuple):
    """A table. ``values`` is 0 for numbers, and ``signal`` the share of cells set by the class."""

    classes: int = 2
    values: int = 3
    signal: float = 0
    non_mar: bool = False


SHAPES = {
    "noise": Shape(),
    "20 classes": Shape(classes=20),
    "50 values": Shape(values=50),
    "every gap non-MAR": Shape(non_mar=True),
    "numeric noise": Shape(values=0),
    "numeric, with signal": Shape(values=0, signal=0.3),
    "5 classes, with signal, non-MAR": Shape(classes=5, signal=0.5, non_mar=True),
}


def write(path: Path, shape: Shape, n_rows: int, n_features: int) -> None:
    """Write a seeded CSV file."""
    generator = random.Random(n_rows)

    def cell(label: int) -> str:
        if generator.random() < GAPS:
            return ""
        is_set = generator.random() < shape.signal
        if shape.values:
            return f"v{label % shape.values if is_set else generator.randrange(shape.values)}"
        return f"{generator.gauss(3 * label if is_set else 0, 1):.2f}"

    with path.open("w") as file:
        print(*(f"f{j}" for j in range(n_features)), "class", sep=",", file=file)
        for row in range(n_rows):
            label = row % shape.classes
            print(",".join(cell(label) for _ in range(n_features)), f"c{label}", sep=",", file=file)


def measure(bench: Bench, name: str, commands: list[str]) -> list[object]:
    """Return each command's cost on both widths, and the ratio."""
    shape, cells = SHAPES[name], [name]
    for width in (200, 2000):
        write(bench.folder / f"train{width}.csv", shape, TRAINING_ROWS, width)
        write(bench.folder / f"new{width}.csv", shape, NEW_ROWS, width)
    (bench.folder / "NonMar.txt").write_text("nonmar\n" if shape.non_mar else "")
    for command in commands:
        stems = ("train", "new") if command == "explain" else ("train",)
        narrow, wide = bench.side_by_side(
            *([*PYNCC2, command, *(f"{s}{width}.csv" for s in stems)] for width in (200, 2000))
        )
        cells += [str(narrow), str(wide), f"**{wide.seconds / narrow.seconds:.1f}x**"]
    return [*cells]


def main() -> None:
    """Run the tables and commands asked for."""
    every_command = ["explain", "mar-sensitivity"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=SHAPES, action="append")
    parser.add_argument("--command", choices=every_command, action="append")
    options = parser.parse_args()
    commands = options.command or every_command
    header = [text for command in commands for text in (f"`{command}`, 200", "2,000", "ratio")]
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder))
        rows = (measure(bench, name, commands) for name in options.only or SHAPES)
        print_table(["Features", *header], rows)


if __name__ == "__main__":
    main()
