"""Print the figures of JNCC2's manual (Corani and Zaffalon, IDSIA-09-07) beside ours."""

import contextlib
import io
import json
import re
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from common import mean_of, parser_with_data, print_table

import pyncc2
from pyncc2._cli.main import main as command_line

COLUMNS = {
    "NBC": ("nbc", "accuracy"),
    "determinacy": ("ncc2", "determinacy"),
    "single acc.": ("ncc2", "single_accuracy"),
    "set acc.": ("ncc2", "set_accuracy"),
    "set size": ("ncc2", "set_size"),
    "NBC when imprecise": ("ncc2", "nbc_when_imprecise"),
}
MAIN_TABLE = {
    "letter": (74.1, 95.2, 76.7, 57.3, 2.5, 20.5),
    "nursery": (90.3, 99.7, 90.4, 83.5, 2.0, 54.1),
    "segment-challenge": (90.0, 91.6, 94.2, 95.8, 3.9, 43.3),
    "vote": (90.1, 99.1, 90.5, 100.0, 2.0, 38.9),
    "waveform5000": (79.9, 99.3, 80.1, 100.0, 2.0, 52.6),
    "labor": (88.6, 88.8, 92.5, 100.0, 2.0, 39.9),
}
SELECTION = {  # features removed, and NBC's gain where the manual gives one
    "letter": (6, "not given"),
    "nursery": (0, "not given"),
    "segment-challenge": (13, "+3.2"),
    "vote": (13, "+5.9"),
    "waveform5000": (27, "+1.1"),
}
VOTES = (
    "adoption-of-the-budget-resolution",
    "physician-fee-freeze",
    "synfuels-corporation-cutback",
)
SEEDS = range(1, 21)


def run(*arguments: object) -> None:
    """Run a command of pyncc2 quietly."""
    with contextlib.redirect_stdout(io.StringIO()):
        if command_line([*map(str, arguments), "--force"]):
            raise SystemExit(1)


def figures(result: pyncc2.Result, count: int = len(COLUMNS)) -> list[float]:
    """Return the first columns of the manual's table."""
    return [mean_of(result, *column) for column in COLUMNS.values()][:count]


def beside(manual: Sequence[float], ours: Sequence[float]) -> list[str]:
    """Write each figure of the manual, and then ours."""
    return [f"{theirs:.1f} / **{mine:.1f}**" for theirs, mine in zip(manual, ours, strict=True)]


def vote_with_a_third_value(source: Path, folder: Path) -> Path:
    """Write vote with ``?`` made a value, as the manual has it."""
    header, mark, body = re.split(r"(?im)^(@data)", source.read_text(), maxsplit=1)
    header = re.sub(r"(?im)^(@attribute.*'y')\s*\}", r"\1,'absent'}", header)
    path = folder / "vote.arff"
    path.write_text(header + mark + body.replace("?", "'absent'"))
    return path


def selection_rows(tables: dict[str, pyncc2.Table]) -> Iterator[list[object]]:
    """Select inside each fold, and count the features removed in a mean fold."""
    for name, (removed, gain) in SELECTION.items():
        table = tables[name]
        plain = pyncc2.cross_validate(table)
        selected = pyncc2.cross_validate(table, select_features=True)
        before, after = (figures(result, 1)[0] for result in (plain, selected))
        found = json.loads(selected.to_json())
        used = sum(found["selected"].values()) / found["non_mar"]["training_sets"]
        ours = f"{removed} / **{len(table.features) - used:.1f}** of {len(table.features)}"
        yield [name, ours, before, after, f"{gain} / **{after - before:+.1f}**"]


def missing_data(vote: Path) -> None:
    """Print both experiments on three of the votes, as means over the seeds."""
    others = [name for name in pyncc2.read_table(vote).features if name not in VOTES]
    folder, found = vote.parent, []

    def read(name: str) -> pyncc2.Table:
        return pyncc2.read_table(folder / name, ignore=others)

    def blank(part: str, party: str, pattern: str) -> pyncc2.Table:
        conditions = [f"--where={name}={cast}" for name, cast in zip(VOTES, pattern, strict=True)]
        features = [f"--feature={name}" for name in VOTES[:2]]
        run("blank", folder / f"vote-{part}.arff", f"--where=Class={party}", *conditions, *features)
        return read(f"vote-{part}-blanked.arff")

    for seed in SEEDS:
        run("blank", vote, "--share", 0.1, "--seed", seed)
        run("split", vote, "--seed", seed)
        training, testing = (
            blank("training", "republican", "nyn"),
            blank("testing", "democrat", "ynn"),
        )
        results = (
            pyncc2.cross_validate(read("vote-blanked.arff")),
            pyncc2.cross_validate(training),
            pyncc2.test(training, testing),
            pyncc2.test(training, testing, non_mar_training=True, non_mar_testing=True),
        )
        found.append([figures(result, 3) for result in results])

    manual = {
        "10% blanked at random, `cv`": (95.0, 99.7, 95.2),
        "blanked training half, `cv`": (88.2,),
        "testing half, all MAR": (71.4, 100.0, 71.4),
        "testing half, `nonmar`": (71.4, 55.3, 99.2),
    }
    rows = []
    for (title, theirs), by_seed in zip(manual.items(), np.swapaxes(found, 0, 1), strict=True):
        cells = [
            f"{pair} ({low:.1f} to {high:.1f})"
            for pair, low, high in zip(
                beside(theirs, by_seed.mean(axis=0)[: len(theirs)]),
                by_seed.min(axis=0),
                by_seed.max(axis=0),
                strict=False,
            )
        ]
        rows.append([title, *cells, *[""] * (3 - len(cells))])
    print_table([f"vote; mean and range of {len(SEEDS)} seeds", *list(COLUMNS)[:3]], rows)


def main() -> None:
    """Print the tables. In each cell the manual's figure comes first, and ours is in bold."""
    data = parser_with_data(__doc__).parse_args().data
    with tempfile.TemporaryDirectory() as folder:
        paths = {name: data / f"{name}.arff" for name in MAIN_TABLE}
        paths["vote"] = vote_with_a_third_value(paths["vote"], Path(folder))
        tables = {name: pyncc2.read_table(path) for name, path in paths.items()}
        rows = (
            [name, *beside(manual, figures(pyncc2.cross_validate(tables[name])))]
            for name, manual in MAIN_TABLE.items()
        )
        print_table(["Data", *COLUMNS], rows)
        header = ["Selection", "features removed", "NBC without", "NBC with", "gain"]
        print_table(header, selection_rows(tables))
        missing_data(paths["vote"])

    declared = pyncc2.cross_validate(
        tables["labor"],
        non_mar_training=["wage-increase-first-year", "duration"],
        non_mar_testing=["duration", "statutory-holidays"],
    )
    row = ["with the manual's NonMar.txt", *beside([47.0], figures(declared)[1:2])]
    print_table(["labor", "determinacy"], [row])


if __name__ == "__main__":
    main()
