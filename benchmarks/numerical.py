"""The numerical classifiers' accuracy, and the two claims of Bounhas et al. (2013)."""

import numpy as np
from common import parser_with_data, print_table, read
from scipy.stats import wilcoxon

import pyncc2

SETS = (
    "iris",
    "breast.w",
    "wine",
    "diabetes",
    "segment-challenge",
    "ecoli",
    "glass",
    "ionosphere",
    "heart.statlog",
    "sonar",
    "vehicle",
    "letter",
    "credit.g",
    "heart.c",
)
MOST_ROWS = 5000  # which shortens letter alone
KINDS = ("gaussian", "kernel", "npc", "fnpc", "fuhc", "nnpc")
SHARED_WIDTH = "kernel:width=shared"
MODELS = (*KINDS, SHARED_WIDTH, "fuhc:beta=1")
POSSIBILISTIC_AND_BAYESIAN = (("npc", "gaussian"), ("fnpc", "kernel"), ("fnpc", SHARED_WIDTH))


def main() -> None:
    """Print the accuracies, what the hybrid gains, and how well ambiguity ranks the errors."""
    data = parser_with_data(__doc__).parse_args().data
    classifiers = [*MODELS, *(f"{kind}+nn" for kind in KINDS)]
    tables = [read(data / f"{name}.arff", lambda rows: rows[:MOST_ROWS]) for name in SETS]
    found = pyncc2.compare(tables, classifiers=classifiers).indicators

    def column(model: str, indicator: str) -> np.ndarray:
        return 100 * np.array([data_set[model][indicator].mean for data_set in found])

    def contrast(first: str, second: str, indicator: str) -> list[object]:
        a, b = column(first, indicator), column(second, indicator)
        wins = f"{np.sum(a > b)} / {np.sum(a < b)}"
        return [f"`{first}`, `{second}`", a.mean(), b.mean(), wins, f"{wilcoxon(a, b).pvalue:.3f}"]

    shown = ("nbc", *MODELS)
    accuracy = np.column_stack([column(model, "accuracy") for model in shown])
    rows = zip((*SETS, "**mean**"), (*accuracy, accuracy.mean(axis=0)), strict=True)
    print_table(["Accuracy", *(f"`{m}`" for m in shown)], ([name, *row] for name, row in rows))

    header = ["first", "second", "sets won / lost", "Wilcoxon p"]
    print_table(["Mean accuracy", *header], (contrast(f"{k}+nn", k, "accuracy") for k in KINDS))
    print_table(
        ["Mean accuracy-rejection area", *header],
        (contrast(*pair, "accuracy_rejection_area") for pair in POSSIBILISTIC_AND_BAYESIAN),
    )


if __name__ == "__main__":
    main()
