"""Write a seeded synthetic ARFF file, in which every feature says something about the class."""

import argparse
from pathlib import Path

import numpy as np


def write(path: Path, rows: int, numeric: int, nominal: int, classes: int, gaps: float) -> None:
    """Numbers are normal around a mean for each class, and labels follow its own chances."""
    rng = np.random.default_rng(0)
    means = rng.normal(0, 1, (classes, numeric))
    chances = rng.dirichlet(np.full(5, 2.0), (classes, nominal)).cumsum(axis=2)
    with path.open("w") as file:
        file.write("@relation synthetic\n")
        file.writelines(f"@attribute x{j} numeric\n" for j in range(numeric))
        file.writelines(f"@attribute k{j} {{v0,v1,v2,v3,v4}}\n" for j in range(nominal))
        file.write(f"@attribute class {{{','.join(f'c{c}' for c in range(classes))}}}\n@data\n")
        step = 1 + 500_000 // (numeric + nominal)
        for start in range(0, rows, step):
            labels = rng.integers(0, classes, min(step, rows - start))
            numbers = np.char.mod("%.6f", rng.normal(means[labels]))
            codes = (rng.random((len(labels), nominal, 1)) > chances[labels, :, :4]).sum(axis=2)
            cells = np.hstack([numbers, np.char.mod("v%d", codes)])
            cells[rng.random(cells.shape) < gaps] = "?"
            lines = zip(cells.tolist(), labels.tolist(), strict=True)
            file.writelines(f"{','.join(row)},c{label}\n" for row, label in lines)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", type=Path)
    for name in ("rows", "numeric", "nominal", "classes"):
        parser.add_argument(name, type=int)
    parser.add_argument("gaps", type=float)
    write(**vars(parser.parse_args()))
