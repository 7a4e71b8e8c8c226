"""Measure the evidence classifier and --coverage beside their rivals, for docs/evidence.md."""

import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
import speed
from common import parser_with_data, print_table
from evidence_rivals import SEED, Data, load, mapie_sets, matrix, rival, rival_posteriors
from scipy.special import logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from pyncc2._arrays import Bools, Floats, Ints
from pyncc2._induction.credal import NonMar
from pyncc2._learners.answer import Answer
from pyncc2._learners.assumptions import Assumptions
from pyncc2._learners.query import Query
from pyncc2._learners.registry import learners_of
from pyncc2._learners.training import Study, Training
from pyncc2._models.decision import posteriors, utility
from pyncc2._models.sample import Sample
from pyncc2._models.sets import best_u65_sets
from pyncc2._options.settings import Settings

OURS = ("evidence", "nbc")
FLOOR = 1e-4
COVERAGE = 0.9
PARTS = ("small", "blanked", "clinical", "coverage", "time", "growth", "letter")


def answers(training: Sample, testing: Sample, settings: Settings) -> dict[str, Answer]:
    """Learn and answer as the command line does."""
    none = np.zeros(len(training.columns), bool)
    assumptions = Assumptions(NonMar(none, none), none)
    whole = Training.whole(Study(training, settings, assumptions))
    query = Query(testing.columns, len(testing.labels), assumptions)
    for learner in learners_of(settings):
        query.answers[learner.name] = learner.answer(learner.fit(whole), query)
    return query.answers


def folds(data: Data, settings: Settings) -> list[dict[str, Answer]]:
    """Return the answers for each fold of one run."""
    return [answers(*map(data.sample.take, split), settings) for split in data.splits(1)]


def truths(data: Data) -> list[Ints]:
    return [data.sample.labels[testing] for _, testing in data.splits(1)]


def all_posteriors(data: Data, rivals: Sequence[str], cache: Path | None) -> list[list[Floats]]:
    """Return each fold's posteriors, for our two classifiers and then the rivals."""
    ours = folds(data, Settings(classifiers=("evidence",)))
    found = [[posteriors(fold[name].log_scores) for fold in ours] for name in OURS]
    return found + [[p for p, _ in rival_posteriors(name, data, 1, cache)] for name in rivals]


def quality(sets: list[Data], rivals: Sequence[str], cache: Path | None) -> None:
    """Print accuracy, u65 and log loss, and on how many sets each rival does better."""

    def figures(chances: Floats, truth: Ints) -> tuple[float, float, float]:
        own = np.maximum(chances[np.arange(len(truth)), truth], FLOOR)
        found = best_u65_sets(chances)
        u65 = utility(found[np.arange(len(truth)), truth] / found.sum(axis=1), 0.65).mean()
        return 100 * (chances.argmax(axis=1) == truth).mean(), 100 * u65, -np.log(own).mean()

    found = np.array(
        [
            [figures(np.vstack(p), np.hstack(truths(d))) for p in all_posteriors(d, rivals, cache)]
            for d in sets
        ]
    )
    accuracy, u65, loss = found.transpose(2, 0, 1)
    rows = [
        ["accuracy", *accuracy.mean(axis=0)],
        ["u65", *u65.mean(axis=0)],
        ["u65, every other set from the first", *u65[::2].mean(axis=0)],
        ["u65, every other set from the second", *u65[1::2].mean(axis=0)],
        ["log loss", *(f"{x:.3f}" for x in loss.mean(axis=0))],
        ["sets with a higher u65 than evidence", *(u65 > u65[:, :1] + 1e-9).sum(axis=0)],
        ["sets with a lower log loss", *(loss < loss[:, :1]).sum(axis=0)],
    ]
    print_table([f"Mean of {len(sets)} sets", *OURS, *rivals], rows)
    by_set = ([data.name, *row] for data, row in zip(sets, u65, strict=True))
    print_table(["u65", *OURS, *rivals], by_set)


def clinical(sets: list[Data], ebm: str, cache: Path | None) -> None:
    """Print the AUC within folds, and the calibration slope."""
    rivals = ("logistic", "forest", "boosting", ebm)

    def figures(chances: list[Floats], truth: list[Ints]) -> tuple[float, float]:
        odds = [logit(p[:, 1].clip(1e-15, 1 - 1e-15)) for p in chances]
        line = LogisticRegression(C=np.inf).fit(np.hstack(odds)[:, None], np.hstack(truth))
        return np.mean(list(map(roc_auc_score, truth, odds))), line.coef_.item()

    found = np.array(
        [[figures(p, truths(d)) for p in all_posteriors(d, rivals, cache)] for d in sets]
    )
    names = [*(f"AUC, {data.name}" for data in sets), "mean AUC", "mean calibration slope"]
    rows = zip(names, [*found[:, :, 0], *found.mean(axis=0).T], strict=True)
    print_table(["", *OURS, *rivals], ([name, *(f"{x:.3f}" for x in row)] for name, row in rows))
    slow = np.mean([[s for _, s in rival_posteriors(ebm, data, 1, cache)] for data in sets])
    ours = np.mean([fit_seconds(first_training(data)) for data in sets])
    print(f"A fit takes {ours:.3f} s, and EBM's {slow:.1f} s: {slow / ours:.0f} times as long.\n")


def coverage(sets: list[Data], cache: Path | None, *, with_pooled: bool) -> None:
    """Print the coverage of the classes that have 30 rows or more, and the size of the sets."""

    def methods(data: Data) -> Iterator[tuple[str, Bools]]:
        for pooled in (False, True) if with_pooled else (False,):
            ours = folds(
                data, Settings(classifiers=("evidence",), coverage=COVERAGE, pooled=pooled)
            )
            for name in OURS:
                label = f"{name}+coverage{', pooled' if pooled else ''}"
                yield label, np.vstack([fold[f"{name}+coverage"].sets for fold in ours])
        for base in ("evidence", "forest"):
            yield f"MAPIE on {base}", mapie_sets(base, data, COVERAGE, cache)

    held: dict[str, list[float]] = {}
    sizes: dict[str, list[float]] = {}
    for data in sets:
        truth = np.hstack(truths(data))
        for name, found in methods(data):
            large = np.flatnonzero(np.bincount(truth) >= 30)
            held.setdefault(name, []).extend(100 * found[truth == c, c].mean() for c in large)
            sizes.setdefault(name, []).append(found.sum(axis=1).mean())
    rows = (
        [name, np.mean(own), min(own), f"{sum(x < 85 for x in own)} of {len(own)}", f"{size:.2f}"]
        for (name, own), size in zip(held.items(), map(np.mean, sizes.values()), strict=True)
    )
    print_table([f"{len(sets)} sets", "mean coverage", "least", "under 85%", "set size"], rows)


def first_training(data: Data) -> Sample:
    return data.sample.take(data.splits(1)[0][0])


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    """Return the least processor time of some repeats."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def fit_seconds(sample: Sample, repeats: int = 1) -> float:
    settings, none = Settings(classifiers=("evidence",)), np.zeros(len(sample.columns), bool)
    training = Training.whole(Study(sample, settings, Assumptions(NonMar(none, none), none)))
    return seconds(lambda: learners_of(settings)[-1].fit(training), repeats)


def fit_times(sets: list[Data]) -> None:
    """Time one fit on each set, in turn with the forest's."""

    def both(sample: Sample) -> tuple[float, float]:
        forest, rows = rival("forest", sample), matrix(sample)
        return fit_seconds(sample), seconds(lambda: forest.fit(rows, sample.labels))

    ours, forest = np.transpose([both(first_training(data)) for data in sets])
    worst = np.argmax(ours / forest)
    print(
        f"A fit takes {1000 * ours.mean():.0f} ms, and the forest's {1000 * forest.mean():.0f} ms. "
        f"The ratio is at most {ours[worst] / forest[worst]:.2f}, on {sets[worst].name}.\n"
    )


def growth() -> None:
    """Time fits on synthetic tables, whose features are half nominal and all tell of 3 classes."""

    def table(n_rows: int, n_features: int) -> Sample:
        random = np.random.default_rng(SEED)
        labels = random.integers(3, size=n_rows)
        numbers = random.normal(random.normal(0, 0.3, (n_features, 3))[:, labels])
        sizes = tuple(5 if j % 2 else None for j in range(n_features))
        columns = tuple(
            np.digitize(own, [-1, -0.3, 0.3, 1]) if size else own
            for own, size in zip(numbers, sizes, strict=True)
        )
        return Sample(columns, sizes, labels, 3)

    shapes = [(2000, 10), (20_000, 10), (200_000, 10), (2000, 100), (2000, 1000)]
    rows = ([*shape, f"{fit_seconds(table(*shape), 2):.2f}"] for shape in shapes)
    print_table(["rows", "features", "seconds"], rows)


def commands(folder: Path, part: str) -> None:
    """Run whole commands, on two cores."""
    with tempfile.TemporaryDirectory() as scratch:
        bench = speed.Bench(Path(scratch))
        name = "letter" if part == "letter" else "credit.g"
        plain = [*speed.PYNCC2, "cv", str(folder / f"{name}.arff"), "--jobs", "2", "--out", "."]
        ours = [*plain, "--classifier", "evidence"]
        if part == "letter":
            timing, text = bench.once([*ours, "--runs", "1"])
            print(f"letter, 1 run: {timing}\n{text}")
        else:
            without, added = (timing.seconds for timing in bench.side_by_side(plain, ours))
            print(f"cv on credit.g: {without:.2f} s; with the evidence classifier: {added:.2f} s\n")


def main() -> None:
    parser = parser_with_data(__doc__)
    parser.add_argument("--clinical", type=Path, required=True, help="folder of CSV files")
    parser.add_argument("--cache", type=Path, help="folder that keeps the rivals' answers")
    parser.add_argument("--ebm-bags", type=int, help="fewer than EBM's 14 outer bags, to save time")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    arguments = parser.parse_args()
    folder, cache, parts = arguments.data.resolve(), arguments.cache, arguments.parts
    if cache:
        cache.mkdir(exist_ok=True)
    every = (load(path) for path in sorted(folder.glob("*.arff")) if path.stem != "wine")
    small = [data for data in every if len(data.sample.labels) <= 3500]
    files = sorted(arguments.clinical.glob("*.csv"))
    tables = [load(path) for path in files if "visits" not in path.stem]
    if "small" in parts:
        quality(small, ("logistic", "forest", "boosting"), cache)
    if "blanked" in parts:
        quality([data.blanked(0.3) for data in small], ("untuned logistic", "forest"), cache)
    if "clinical" in parts:
        clinical(tables, f"ebm{arguments.ebm_bags or ''}", cache)
    if "coverage" in parts:
        coverage(small, cache, with_pooled=False)
        coverage(tables, cache, with_pooled=True)
    if "time" in parts:
        fit_times(small)
        commands(folder, "time")
    if "growth" in parts:
        growth()
    if "letter" in parts:
        commands(folder, "letter")


if __name__ == "__main__":
    main()
