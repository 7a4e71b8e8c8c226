"""The commands: each one's files, help and flags, and the function that runs it."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from pyncc2._cli.options import (
    CLASSIFIERS,
    COMPARISON,
    FOLDS,
    KEEPING,
    LEARNING,
    NAMING,
    READING,
    REPORTS,
    repeatable,
    switch,
    value,
)

_COMMON = (*LEARNING, *READING, *REPORTS)
_OF_A_COPY = ("--seed", *READING, "--out", "--json", "--force")
_ONLY_FOR_NCC2 = {"--s", "--epsilon", "--caution"}


class Command(NamedTuple):
    """One command."""

    files: str
    """As the usage line shows them. Their number is read from this."""
    summary: str
    function: str
    """Its module in ``_cli`` and its name there. Only the command that runs is imported."""
    examples: tuple[str, ...]
    flags: tuple[str, ...]
    """The shared options that it takes, in any order."""
    own_flags: Mapping[str, Mapping[str, Any]] = {}
    """What argparse needs for each of its own options. A space parts two spellings."""


COMMANDS = {
    "cv": Command(
        "[DIR] DATA",
        "cross-validate naive Bayes (NBC) and the credal classifier (NCC2)",
        "classifying.cv",
        examples=(
            "cv ./labor labor.arff",
            "cv patients.csv --class outcome --id record --threshold 0.1 --html",
        ),
        flags=(*_COMMON, *FOLDS, *CLASSIFIERS, "--by", "--score", "--predictions", "--jncc2-files"),
    ),
    "test": Command(
        "[DIR] TRAIN TEST",
        "learn from one file, and validate on another",
        "classifying.test_or_predict",
        examples=("test train.arff test.arff", "test model.json test.arff --json"),
        flags=(*_COMMON, *CLASSIFIERS, "--by", "--score", "--overlap", "--jncc2-files"),
    ),
    "predict": Command(
        "[DIR] TRAIN NEW",
        "classify rows whose class is unknown",
        "classifying.test_or_predict",
        examples=(
            "predict train.arff noclass.arff unknownclasses",
            "predict model.json new-patients.csv",
        ),
        flags=(*_COMMON, *CLASSIFIERS, "--jncc2-files"),
    ),
    "explain": Command(
        "[DIR] TRAIN NEW",
        "say why each row gets its answer",
        "reporting.explain",
        examples=(
            "explain train.arff noclass.arff --row 3",
            "explain cohort.csv new-patients.csv --id record --row-id P017 --classifier evidence",
            "explain model.json new-patients.csv --html",
        ),
        flags=(*_COMMON, "--classifier", "--resamples"),
        own_flags={
            "--row": repeatable("N", "explain only this row, counted from 1", type=int),
            "--row-id": repeatable(
                "ID", "explain only the rows that have this in the column of --id"
            ),
        },
    ),
    "describe": Command(
        "[DIR] TRAIN",
        "show what the model has learnt, feature by feature",
        "reporting.describe",
        examples=(
            "describe train.arff --positive bad --html",
            "describe patients.csv --classifier evidence --html",
            "describe model.json",
        ),
        flags=(*_COMMON, *NAMING),
        own_flags={
            "--classifier": repeatable(
                "NAME", "describe this one: nbc, evidence or logistic", dest="classifiers"
            ),
        },
    ),
    "calculator": Command(
        "[DIR] TRAIN",
        "write a page that works out a row's risk from a form",
        "saving.calculator",
        examples=(
            'calculator patients.csv --codebook columns.csv --title "Sepsis risk" -o risk.html',
            "calculator model.json -o risk.html",
        ),
        flags=(*(set(LEARNING) - _ONLY_FOR_NCC2), *KEEPING, *READING, "--json", "--force"),
        own_flags={
            "-o --output": value("PAGE", "the page to write"),
            "--classifier": value(
                "NAME",
                "nbc, evidence or logistic (default: evidence, or a saved model's leader)",
                dest="classifiers",
                action="append",
            ),
        },
    ),
    "mar-sensitivity": Command(
        "[DIR] DATA",
        "show which answers rest on gaps being random",
        "reporting.mar_sensitivity",
        examples=(
            "mar-sensitivity labor/labor.arff --html",
            "mar-sensitivity cohort.csv --classifier evidence --threshold 0.1 --gamma 3",
        ),
        flags=(*_COMMON, *FOLDS, "--classifier"),
    ),
    "compare": Command(
        "[DIR] DATA...",
        "rank classifiers on shared folds",
        "reporting.compare",
        examples=(
            "compare labor/labor.arff                     the numerical classifiers too",
            "compare a.csv b.csv --classifier ncc2:s=2    NBC, NCC2 and those named",
            "compare a.csv --train-size 20 --train-size 80 --blank-testing low=0.3 --html",
        ),
        flags=(*_COMMON, *FOLDS, *CLASSIFIERS, *COMPARISON),
    ),
    "fit": Command(
        "[DIR] TRAIN",
        "save a model, or add rows to one",
        "saving.fit",
        examples=("fit train.arff -o model.json", "fit more.arff --update model.json"),
        flags=(*LEARNING, *CLASSIFIERS, *KEEPING, *READING, "--json", "--force"),
        own_flags={
            "-o --output": value("MODEL", "the model file to write"),
            "--update": value(
                "MODEL", "add the rows to this model, in place unless -o names another file"
            ),
        },
    ),
    "codebook": Command(
        "[DIR] DATA",
        "write a spreadsheet in which to say what each column is",
        "copying.codebook",
        examples=(
            "codebook patients.csv --class outcome     writes patients-codebook.csv",
            "cv patients.csv --codebook patients-codebook.csv",
        ),
        flags=(*(set(READING) - {"--codebook"}), "--out", "--json", "--force"),
        own_flags={"-o --output": value("FILE", "the file to write (default: STEM-codebook.csv)")},
    ),
    "split": Command(
        "[DIR] DATA",
        "write stratified training and testing files",
        "copying.split",
        examples=(
            "split vote.arff           writes vote-training.arff and vote-testing.arff",
            "split patients.csv --test-share 0.3 --without-class",
            'split patients.csv --test-where "admitted>=2023-07"',
        ),
        flags=_OF_A_COPY,
        own_flags={
            "--test-share": value(
                "SHARE",
                "the share of each class that goes to the testing file (default 0.5)",
                type=float,
            ),
            "--test-where": repeatable(
                "CONDITION", "these rows are the testing file, such as a later year or another site"
            ),
            "--without-class": switch(
                "also write the testing rows without their class, as STEM-noclass"
            ),
        },
    ),
    "blank": Command(
        "[DIR] DATA",
        "write a copy with some values made missing",
        "copying.blank",
        examples=(
            "blank vote.arff --share 0.1           writes vote-blanked.arff",
            'blank patients.csv --feature weight --where "weight>90" --where sex=f -o shy.csv',
        ),
        flags=(*(set(_OF_A_COPY) - {"--where"}),),
        own_flags={
            "--feature": repeatable("NAME", "a column to blank, instead of every feature"),
            "--share": value(
                "SHARE",
                "blank this share of each feature's values, at random (default: all of them)",
                type=float,
            ),
            "--where": repeatable(
                "CONDITION",
                "only in rows where NAME=VALUE; also !=, <, <=, >, >=. All must hold",
                dest="conditions",
            ),
            "-o --output": value("FILE", "the file to write (default: STEM-blanked)"),
        },
    ),
}
