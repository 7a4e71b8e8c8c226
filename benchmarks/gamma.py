"""Make gaps at a known gamma, and see whether the ranges hold what the complete data would give.

The strongest features of each table lose some of their values. A row that keeps its values
is held against the complete data's answer. For a row with such a gap there are two standards:
"informed" is the complete data's model, told how often each class has the gap, and "filled in" is
that model given the lost value. Gamma claims only the first, as even MAR can't reach the second.
For NBC the complete data are put in the bins that the incomplete data gave.
"""

import argparse
import itertools
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from common import parser_with_data, print_table, read

import pyncc2
from pyncc2._arrays import MISSING, Bools, Floats, Ints, Sample, Values, is_missing
from pyncc2._commands.compare.conditions import are_low, chances_at_odds
from pyncc2._learning.batched.credal_tables import NonMar
from pyncc2._learning.classifiers.answer import Answer, Query
from pyncc2._learning.classifiers.band_counts import BandCounts
from pyncc2._learning.classifiers.counting import counted
from pyncc2._learning.classifiers.registry import learners_of
from pyncc2._learning.classifiers.training import LearningTask, TrainingSet
from pyncc2._learning.maths.decision import posteriors
from pyncc2._learning.maths.discretize import bins
from pyncc2._learning.preparation import task_of
from pyncc2._options.settings import Settings

FOLDS = 5
OF_SETS = ("determinacy", "single_accuracy")
QUANTILES = (np.arange(20) + 0.5) / 20
Chance = Callable[[Values, Ints], Floats]
KINDS = {  # whether low and high values are the likelier lost, in the common and the rare class
    "high values": [[0, 1], [0, 1]],
    "opposite ends": [[1, 0], [0, 1]],
    "one class's high values": [[0, 0], [0, 1]],
}
MANUALS = (
    "adoption-of-the-budget-resolution",
    "physician-fee-freeze",
    "synfuels-corporation-cutback",
)


class Case(NamedTuple):
    """One way to make gaps, and the classifier that meets them."""

    name: str
    kind: str
    n_features: int
    gamma: float
    share: float
    cuts_anew: bool
    """Whether the complete data choose their own cuts for NBC, which even random gaps move."""


def tables(clinical: Path, data: Path) -> Iterator[LearningTask]:
    """Yield the clinical tables, and the manual's three votes."""
    found = [pyncc2.read_table(path) for path in sorted(clinical.glob("*.csv"))]
    others = [name for name in read(data / "vote.arff").features if name not in MANUALS]
    for table in [*found, pyncc2.read_table(data / "vote.arff", ignore=others)]:
        yield task_of(table._table, Settings(classifiers=("nbc",)))[0]


def cuts_of(task: LearningTask, training: Sample, features: Ints) -> dict[int, Floats]:
    """Return NBC's cuts of some numbers, or the bands by which it weighs one that it drops."""
    cuts = TrainingSet.whole(task.with_rows(training, None)).shared(counted).cuts
    numbers = (j for j in features if cuts[j] is not None)
    return {j: cuts[j] if len(cuts[j]) else BandCounts.of(training, j).edges for j in numbers}


def binned(columns: Sequence[Values], cuts: dict[int, Floats]) -> tuple[Values, ...]:
    """Return the columns with some numbers replaced by their bins."""
    return tuple(bins(cuts[j], values) if j in cuts else values for j, values in enumerate(columns))


def answer(task: LearningTask, name: str, training: Sample, asked: list[Query]) -> list[Answer]:
    """Learn once, and answer each query."""
    learner = {each.name: each for each in learners_of(Settings(classifiers=(name,)))}[name]
    whole = TrainingSet.whole(task.with_rows(training, None))
    model, band_counts = (
        learner.fit(whole),
        {j: BandCounts.of(training, j) for j in range(len(training.columns))},
    )
    for query in asked:
        query.band_counts = band_counts
    return [learner.classify(model, query) for query in asked]


def chances_of_a_gap(sample: Sample, feature: int, case: Case) -> Chance:
    """Return the chance by value and class, as ``compare --blank-gamma`` sets it."""
    column = sample.columns[feature]
    seen = ~is_missing(column)
    least_high = column[seen][are_low(-column[seen])].min()
    rare = np.bincount(sample.labels).argmin()

    def is_hit(values: Values, labels: Ints) -> Bools:
        return np.array(KINDS[case.kind], bool)[(labels == rare) * 1, (values >= least_high) * 1]

    found = chances_at_odds(is_hit(column[seen], sample.labels[seen]), case.share, case.gamma)
    return lambda values, labels: np.where(is_hit(values, labels), found.max(), found.min())


def trial(task: LearningTask, case: Case, seed: int) -> Iterator[tuple[str, Floats]]:
    """Yield, fold by fold, each standard's rows: whether single, single and other, and held."""
    sample, rng = task.sample, np.random.default_rng(seed)
    nbc = learners_of(Settings())[0]
    strength = nbc.reliance(nbc.fit(TrainingSet.whole(task)), task.assumptions)
    features = np.argsort(-strength)[: case.n_features]
    chances = {j: chances_of_a_gap(sample, j, case) for j in features}
    lost = {
        j: rng.random(len(sample.labels)) < chance(sample.columns[j], sample.labels)
        for j, chance in chances.items()
    }
    columns = list(sample.columns)
    for j in features:
        columns[j] = np.where(lost[j], np.nan if sample.sizes[j] is None else MISSING, columns[j])
    blanked = sample._replace(columns=tuple(columns))

    doubted = np.isin(np.arange(len(columns)), features)
    mar = task.assumptions._replace(log_cost=-np.log(np.bincount(sample.labels)))
    in_training = mar._replace(non_mar=NonMar(doubted, doubted & False), gamma=case.gamma)
    in_both = in_training._replace(non_mar=NonMar(doubted, doubted))
    for rows in task.splitter._replace(seed=seed).folds(1, FOLDS):
        rest = np.setdiff1d(np.arange(len(sample.labels)), rows)
        full, gappy = (Query(each.take(rows).columns, len(rows), mar) for each in (sample, blanked))
        keeps_cuts = case.name == "nbc" and not case.cuts_anew
        cuts = cuts_of(task, blanked.take(rest), features) if keeps_cuts else {}
        complete, informed = standards(task, case, rest, (full, gappy), chances, cuts)
        asked = [full.under(in_training), gappy.under(in_both), full.under(mar), gappy.under(mar)]
        found = answer(task, case.name, blanked.take(rest), asked)
        has_gap = np.any([lost[j][rows] for j in features], axis=0)
        yield "training", judged(found[0], found[2], complete, mar.log_cost)
        both = judged(found[1], found[3], informed, mar.log_cost)
        yield "both, informed", both
        yield "the same, rows with a gap", both[has_gap]
        yield "both, filled in", judged(found[1], found[3], complete, mar.log_cost)


def standards(
    task: LearningTask,
    case: Case,
    training: Ints,
    asked: tuple[Query, Query],
    chances: dict[int, Chance],
    cuts: dict[int, Floats],
) -> tuple[Floats, Floats]:
    """Return the complete data's log scores for the whole rows, and for the rows with their gaps.

    A gap multiplies each class's score by its chance there, the mean over that class's values.
    """
    sample, (full, gappy) = task.sample.take(training), asked
    values = {
        j: np.quantile(sample.columns[j][~is_missing(sample.columns[j])], QUANTILES, method="lower")
        for j in chances
    }
    copies = [gappy.take(np.arange(gappy.n_rows).repeat(len(QUANTILES))) for _ in chances]
    for j, copy in zip(chances, copies, strict=True):
        copy.columns[j][:] = np.tile(values[j], gappy.n_rows)
    sizes = tuple(len(cuts[j]) + 1 if j in cuts else size for j, size in enumerate(sample.sizes))
    learnt = sample._replace(columns=binned(sample.columns, cuts), sizes=sizes)
    queries = [Query(binned(q.columns, cuts), q.n_rows, q.assumptions) for q in (*asked, *copies)]
    complete, informed, *filled = (
        found.log_scores for found in answer(task, case.name, learnt, queries)
    )
    for (j, chance), scores in zip(chances.items(), filled, strict=True):
        q = posteriors(scores).reshape(gappy.n_rows, len(QUANTILES), -1)
        if case.name == "nbc":  # to which a value's chance doesn't depend on the other features
            by_row = chance(sample.columns[j], sample.labels)
            rate = np.bincount(sample.labels, by_row) / np.bincount(sample.labels)
        else:
            rate = (q * chance(values[j][:, None], np.arange(2))).sum(axis=1) / q.sum(axis=1)
        is_lost = is_missing(gappy.columns[j]) & ~is_missing(full.columns[j])
        informed = informed + is_lost[:, None] * np.log(rate)
    return complete, informed


def judged(ranged: Answer, mar: Answer, standard: Floats, log_cost: Floats) -> Bools:
    """Compare answers with a standard. The threshold is the rare class's share."""
    right, risk = (standard + log_cost).argmax(axis=1), posteriors(standard)[:, 0]
    single = ranged.possible.sum(axis=1) == 1
    held = (ranged.lower[:, 0] - 1e-9 <= risk) & (risk <= ranged.upper[:, 0] + 1e-9)
    return np.column_stack([mar.label != right, single & (ranged.label != right), held, single])


def lines(tasks: list[LearningTask], case: Case, seed: int) -> Iterator[list[object]]:
    """Yield each standard's means over the tables, and the worst table's figures."""
    by_standard: dict[str, list[Floats]] = {}
    for task in tasks:
        folds: dict[str, list[Floats]] = {}
        for standard, rows in trial(task, case, seed):
            folds.setdefault(standard, []).append(rows)
        for standard, parts in folds.items():
            by_standard.setdefault(standard, []).append(100 * np.concatenate(parts).mean(axis=0))
    for standard, found in by_standard.items():
        worst = np.max(found, axis=0)[1], np.min(found, axis=0)[2]
        yield [case.name, case.kind, standard, *np.mean(found, axis=0), *worst]


def by_compare(clinical: Path, given: argparse.Namespace) -> Iterator[list[object]]:
    """Let ``compare`` blank all features: low values in training, and high ones in testing."""
    files, share = sorted(clinical.glob("*.csv")), given.share / 3
    options = {"blank_training": {"low": share}, "blank_testing": {"high": share}}
    for gamma in (1, given.gamma):
        found = pyncc2.compare(
            files, runs=1, folds=FOLDS, classifiers=given.classifier, seed=given.seed,
            gamma=gamma, blank_gamma=given.gamma, **options,
        )  # fmt: skip
        for name in (name for name in ("ncc2", *given.classifier) if name != "nbc"):
            means = ([table[name][key].mean for table in found.indicators] for key in OF_SETS)
            yield [name, f"{gamma:g}", *(100 * np.nanmean(np.array(each, float)) for each in means)]


def main() -> None:
    parser = parser_with_data(__doc__)
    parser.add_argument("--clinical", type=Path, required=True, help="folder of CSV files")
    parser.add_argument("--classifier", nargs="+", default=["nbc", "evidence"])
    parser.add_argument("--features", type=int, default=1, help="features in doubt")
    parser.add_argument("--gamma", type=float, default=6)
    parser.add_argument("--share", type=float, default=0.3, help="of each feature's values to lose")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--cuts-anew", action="store_true", help="for NBC's complete data")
    given = parser.parse_args()
    tasks = list(tables(given.clinical, given.data))
    cases = (
        Case(name, kind, given.features, given.gamma, given.share, given.cuts_anew)
        for name, kind in itertools.product(given.classifier, KINDS)
    )
    header = ["classifier", "gaps among", "gaps in", "% differ under MAR", "% single and differ"]
    header += ["% held", "% single", "most that differ", "fewest held"]
    print_table(header, (line for case in cases for line in lines(tasks, case, given.seed)))
    print_table(["classifier", "--gamma", *OF_SETS], by_compare(given.clinical, given))


if __name__ == "__main__":
    main()
