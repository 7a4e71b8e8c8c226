"""Print how often a random half of a table is said to be unlike the other half."""

import random
from pathlib import Path

from common import parser_with_data, print_table, read

import pyncc2


def is_noted(path: Path, seed: int) -> bool:
    def half(start: int) -> pyncc2.Table:
        return read(path, lambda rows: random.Random(seed).sample(rows, len(rows))[start::2])

    notices = pyncc2.predict(half(0), half(1)).notices
    return any("unlike the training rows" in notice for notice in notices)


def main() -> None:
    parser = parser_with_data(__doc__)
    parser.add_argument("--halvings", type=int, default=20)
    options = parser.parse_args()
    noted = {
        path.stem: sum(is_noted(path, seed) for seed in range(options.halvings))
        for path in sorted(options.data.glob("*.arff"))
    }
    total = ["all", f"{sum(noted.values())} of {len(noted) * options.halvings}"]
    print_table(["table", "halvings with a note"], [*(n for n in noted.items() if n[1]), total])


if __name__ == "__main__":
    main()
