"""Time a grid of compare beside plain cv of the same sets, and show that its memory is flat."""

import tempfile
from pathlib import Path

from common import parser_with_data, print_table
from speed import PYNCC2, Bench

LARGE_OR_CLASS_FIRST = ("hypothyroid", "letter", "nursery", "waveform5000", "wine")
SIZES = [f"--train-size={size}" for size in (10, 20, 40)]
GAPS = [f"--blank-training={kind}=0.2" for kind in ("random", "low", "class")]


def main() -> None:
    """Print whole processes' times, and the peak memory of the largest process."""
    data = parser_with_data(__doc__).parse_args().data.resolve()
    files = [str(p) for p in sorted(data.glob("*.arff")) if p.stem not in LARGE_OR_CLASS_FIRST]
    with tempfile.TemporaryDirectory() as folder:
        bench, out = Bench(Path(folder)), ["--out", folder]
        plain = sum(bench.once([*PYNCC2, "cv", file, *out])[0].seconds for file in files)
        grids = {
            "3 sizes, 1 kind of gaps, --jobs 1": [*SIZES, GAPS[0], "--jobs=1"],
            "3 sizes, 3 kinds of gaps, --jobs 1": [*SIZES, *GAPS, "--jobs=1"],
            "3 sizes, 3 kinds of gaps": [*SIZES, *GAPS],
        }
        timed = (
            (t, bench.once([*PYNCC2, "compare", *files, *o, *out])[0]) for t, o in grids.items()
        )
        rows = ([title, timing, timing.seconds / plain] for title, timing in timed)
        print_table([f"{len(files)} sets; plain cv takes {plain:.1f} s", "", "times as long"], rows)


if __name__ == "__main__":
    main()
