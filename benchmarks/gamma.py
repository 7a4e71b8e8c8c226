"""Make gaps at a known gamma, and see whether the ranges hold what the complete data would give.

The strongest features of each table lose some of their values. A row that keeps its values
is held against the complete data's answer. For a row with such a gap there are two standards:
"informed" is the complete data's model, told how often each class has the gap, and "filled in" is
that model given the lost value. Gamma claims only the first, as even MAR can't reach the second.
"""

import itertools
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from common import parser_with_data, print_table, read

import pyncc2
from pyncc2._arrays import MISSING, Bools, Floats, Ints, Values, is_missing
from pyncc2._induction.credal_tables import NonMar
from pyncc2._jobs.preparation import study_of
from pyncc2._learners.answer import Answer
from pyncc2._learners.banding import Banding
from pyncc2._learners.counting import counted
from pyncc2._learners.query import Query
from pyncc2._learners.registry import learners_of
from pyncc2._learners.study import Study
from pyncc2._learners.training import Training
from pyncc2._models.decision import posteriors
from pyncc2._models.sample import Sample
from pyncc2._options.settings import Settings

FOLDS = 5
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


def tables(clinical: Path, data: Path) -> Iterator[Study]:
    """Yield the clinical tables, and the manual's three votes."""
    found = [pyncc2.read_table(path) for path in sorted(clinical.glob("*.csv"))]
    others = [name for name in read(data / "vote.arff").features if name not in MANUALS]
    for table in [*found, pyncc2.read_table(data / "vote.arff", ignore=others)]:
        yield study_of(table._table, Settings(classifiers=("nbc",)))[0]


def binned(study: Study) -> Study:
    """Cut the numbers by the complete data, so that no gap can move a cut."""
    sample, counts = study.sample, Training.whole(study).shared(counted)
    sizes = tuple(len(table) - 1 for table in counts.tables)
    return study.with_rows(
        sample._replace(columns=tuple(counts.bins(sample.columns)), sizes=sizes),
        study.dealer.groups,
    )


def answer(study: Study, name: str, training: Sample, asked: list[Query]) -> list[Answer]:
    """Learn once, and answer each query."""
    learner = {each.name: each for each in learners_of(Settings(classifiers=(name,)))}[name]
    whole = Training.whole(study.with_rows(training, None))
    model, bandings = (
        learner.fit(whole),
        {j: Banding.of(training, j) for j in range(len(training.columns))},
    )
    for query in asked:
        query.bandings = bandings
    return [learner.classify(model, query) for query in asked]


def chances_of_a_gap(sample: Sample, feature: int, case: Case) -> Chance:
    """Return the chance by value and class. The likelier values have gamma times the odds."""
    column = sample.columns[feature]
    seen = column[~is_missing(column)]
    middle = min(np.median(seen), seen[seen < seen.max()].max())
    rare = np.bincount(sample.labels).argmin()
    ratios = case.gamma ** np.array(KINDS[case.kind], float)

    def chance(values: Values, labels: Ints, scale: Floats | float) -> Floats:
        odds = scale * ratios[(labels == rare) * 1, (values > middle) * 1]
        return odds / (1 + odds)

    scales = np.geomspace(1e-4, 1, 400)
    shares = chance(column, sample.labels, scales[:, None]).mean(axis=1)
    return partial(chance, scale=scales[np.abs(shares - case.share).argmin()])


def trial(study: Study, case: Case, seed: int) -> Iterator[tuple[str, Floats]]:
    """Yield, fold by fold, each standard's rows: whether single, single and other, and held."""
    sample, rng = study.sample, np.random.default_rng(seed)
    nbc = learners_of(Settings())[0]
    strength = nbc.reliance(nbc.fit(Training.whole(study)), study.assumptions)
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
    mar = study.assumptions._replace(log_cost=-np.log(np.bincount(sample.labels)))
    in_training = mar._replace(non_mar=NonMar(doubted, doubted & False), gamma=case.gamma)
    in_both = in_training._replace(non_mar=NonMar(doubted, doubted))
    for rows in study.dealer._replace(seed=seed).folds(1, FOLDS):
        rest = np.setdiff1d(np.arange(len(sample.labels)), rows)
        full, gappy = (Query(each.take(rows).columns, len(rows), mar) for each in (sample, blanked))
        complete, informed = standards(study, case, rest, (full, gappy), chances)
        asked = [full.under(in_training), gappy.under(in_both), full.under(mar), gappy.under(mar)]
        found = answer(study, case.name, blanked.take(rest), asked)
        has_gap = np.any([lost[j][rows] for j in features], axis=0)
        yield "training", judged(found[0], found[2], complete, mar.log_cost)
        both = judged(found[1], found[3], informed, mar.log_cost)
        yield "both, informed", both
        yield "the same, rows with a gap", both[has_gap]
        yield "both, filled in", judged(found[1], found[3], complete, mar.log_cost)


def standards(
    study: Study, case: Case, training: Ints, asked: tuple[Query, Query], chances: dict[int, Chance]
) -> tuple[Floats, Floats]:
    """Return the complete data's log scores for the whole rows, and for the rows with their gaps.

    A gap multiplies each class's score by its chance there, the mean over that class's values.
    """
    sample, (full, gappy) = study.sample.take(training), asked
    values = {
        j: np.quantile(sample.columns[j][~is_missing(sample.columns[j])], QUANTILES, method="lower")
        for j in chances
    }
    copies = [gappy.take(np.arange(gappy.n_rows).repeat(len(QUANTILES))) for _ in chances]
    for j, copy in zip(chances, copies, strict=True):
        copy.columns[j][:] = np.tile(values[j], gappy.n_rows)
    complete, informed, *filled = (
        found.log_scores for found in answer(study, case.name, sample, [full, gappy, *copies])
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


def lines(studies: list[Study], case: Case, seed: int) -> Iterator[list[object]]:
    """Yield each standard's means over the tables, and the worst table's figures."""
    by_standard: dict[str, list[Floats]] = {}
    for study in studies:
        folds: dict[str, list[Floats]] = {}
        for standard, rows in trial(study, case, seed):
            folds.setdefault(standard, []).append(rows)
        for standard, parts in folds.items():
            by_standard.setdefault(standard, []).append(100 * np.concatenate(parts).mean(axis=0))
    for standard, found in by_standard.items():
        worst = np.max(found, axis=0)[1], np.min(found, axis=0)[2]
        yield [case.name, case.kind, standard, *np.mean(found, axis=0), *worst]


def main() -> None:
    parser = parser_with_data(__doc__)
    parser.add_argument("--clinical", type=Path, required=True, help="folder of CSV files")
    parser.add_argument("--classifier", nargs="+", default=["nbc", "evidence"])
    parser.add_argument("--features", type=int, default=1, help="features in doubt")
    parser.add_argument("--gamma", type=float, default=6)
    parser.add_argument("--share", type=float, default=0.3, help="of each feature's values to lose")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--binned", action="store_true", help="hold NBC's cuts still")
    given = parser.parse_args()
    studies = [binned(s) if given.binned else s for s in tables(given.clinical, given.data)]
    cases = (
        Case(name, kind, given.features, given.gamma, given.share)
        for name, kind in itertools.product(given.classifier, KINDS)
    )
    header = ["classifier", "gaps among", "gaps in", "% differ under MAR", "% single and differ"]
    header += ["% held", "% single", "most that differ", "fewest held"]
    print_table(header, (line for case in cases for line in lines(studies, case, given.seed)))


if __name__ == "__main__":
    main()
