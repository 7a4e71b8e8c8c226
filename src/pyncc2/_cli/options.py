"""The options, each defined once, so that it means the same in every command."""

from argparse import ArgumentParser, Namespace
from typing import Any

from pyncc2._jobs.settings import DEFAULT_SEED, Settings
from pyncc2._options.option import Option, checked, options_of
from pyncc2._options.reading import ReadOptions


def _flag(text: str) -> dict[str, Any]:
    return {"action": "store_true", "help": text}


def _value(metavar: str, text: str, **more: Any) -> dict[str, Any]:
    return {"metavar": metavar, "help": text, **more}


def _list(metavar: str, text: str) -> dict[str, Any]:
    return _value(metavar, f"{text} (repeatable)", action="append", default=[])


def _argument(name: str, option: Option) -> dict[str, Any]:
    if option.check.parse is None:
        return _flag(option.help) | {"dest": name}
    make = _list if option.check.repeatable else _value
    return make(option.metavar, option.help) | {"dest": name, "type": option.check.parse}


_GROUPS = {
    "validation": {
        "--runs": _value("N", "runs of cross-validation (default 10)", type=int),
        "--folds": _value("N", "folds in each run (default 10)", type=int),
        "--seed": _value("N", f"fixes every random choice (default {DEFAULT_SEED})", type=int),
        "--jobs": _value(
            "N", "cores to use; the output is the same (default: all, up to 8)", type=int
        ),
    },
    "model": {
        "--nonmar": _value("FILE", "which features' gaps are non-MAR (default: NonMar.txt in DIR)"),
        "--s": _value(
            "S", "imaginary rows of NCC2's prior; more is warier (default 1)", type=float
        ),
        "--epsilon": _value(
            "E", "share of them that is fixed; more is bolder (default 0)", type=float
        ),
        "--caution": _value("auto", "choose --s and --epsilon inside each training set"),
        "--select-features": _flag("select features inside each training set"),
        "--classifier": _list(
            "NAME",
            "also run gaussian, kernel, npc, fnpc, fuhc or nnpc; NAME+nn is its hybrid, and "
            "NAME:KEY=VALUE,... sets parameters",
        ),
    },
    "reading the data": {o.flag: _argument(n, o) for n, o in options_of(ReadOptions).items()},
    "output": {
        "--out": _value("DIR", "where results go (default: the working directory)"),
        "--json": _flag("print one JSON object instead of the summary"),
        "--html": _flag("also write the report as a page"),
        "--jncc2-files": _flag("also write JNCC2 1.11's files"),
        "--force": _flag("replace a model or data file that exists"),
    },
}
READING = tuple(_GROUPS["reading the data"])
FOLDS = tuple(_GROUPS["validation"])
LEARNING = ("--seed", "--nonmar", "--s", "--epsilon", "--caution", "--select-features")
REPORTS = ("--out", "--json", "--html")


def add(parser: ArgumentParser, *flags: str) -> None:
    """Give a command some of the shared options."""
    for title, options in _GROUPS.items():
        if wanted := [flag for flag in options if flag in flags]:
            group = parser.add_argument_group(title)
            for flag in wanted:
                group.add_argument(flag, **options[flag])


def reading(options: Namespace) -> ReadOptions:
    """Return how to read the files."""
    return checked(ReadOptions, vars(options))


def settings(options: Namespace) -> Settings:
    """Return the settings, checked, and as yet without declarations."""
    given = {name: getattr(options, name, None) for name in Settings._fields}
    values: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    if names := getattr(options, "classifier", None):
        from pyncc2._models.numerical.registry import parse_choices

        values["classifiers"] = parse_choices(names)
    return Settings(**values).checked()
