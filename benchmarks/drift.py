"""Print how often a random half of a table is said to be unlike the other half."""

import contextlib
import io
import tempfile
from pathlib import Path

from common import parser_with_data, print_table

import pyncc2
from pyncc2._cli.main import main as command_line


def main() -> None:
    parser = parser_with_data(__doc__)
    parser.add_argument("--halvings", type=int, default=20)
    options = parser.parse_args()
    rows = []
    for path in sorted(p for p in Path(options.data).rglob("*") if p.suffix in (".arff", ".csv")):
        noted = 0
        for seed in range(options.halvings):
            with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
                with contextlib.redirect_stderr(io.StringIO()):
                    command_line(["split", str(path), "--seed", str(seed), "--out", folder])
                testing, training = sorted(Path(folder).iterdir())
                notices = pyncc2.predict(training, testing).notices
            noted += any("unlike the training rows" in notice for notice in notices)
        rows.append([path.name, noted])
    total = ["all", f"{sum(noted for _, noted in rows)} of {len(rows) * options.halvings}"]
    print_table(["table", "halvings with a note"], [*(row for row in rows if row[1]), total])


if __name__ == "__main__":
    main()
