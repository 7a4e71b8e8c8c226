"""From the arguments to a command, in our order or in JNCC2's."""

import argparse
import importlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

from pyncc2._cli import console
from pyncc2._cli.commands import COMMANDS
from pyncc2._cli.options import add_options
from pyncc2._errors import OptionError
from pyncc2._version import __version__
from pyncc2._words import show, suggest, typed

_UNKNOWN_CLASSES = "unknownclasses"
_INTRODUCTION = """\
Naive Bayes and the naive credal classifier, for small or incomplete tables.
NCC2 answers with a set of classes when the data can't justify one.

commands:
"""
_EXAMPLES = """\
examples:
  pyncc2 cv ./labor labor.arff
  pyncc2 test train.arff test.arff
  pyncc2 predict train.arff noclass.arff unknownclasses

A raw table: say once, in a spreadsheet, what each column is (docs/codebook.md):
  pyncc2 codebook export.csv --class outcome
  pyncc2 cv export.csv --codebook export-codebook.csv

A clinical model: validate it, save it, and use it (docs/clinic.md goes step by step):
  pyncc2 cv visits.xlsx --positive ill --threshold 0.1 --html
  pyncc2 fit visits.xlsx --positive ill --threshold 0.1 -o model.json
  pyncc2 predict model.json new.csv
  pyncc2 calculator model.json -o risk.html

A study of classifiers (docs/study.md):
  pyncc2 compare a.arff b.arff --train-size 20 --train-size 80 --blank-testing high=0.3

JNCC2's order works too, and also writes JNCC2's files:
  pyncc2 DIR DATA cv
  pyncc2 DIR TRAIN TEST [unknownclasses]

For a command's options: pyncc2 COMMAND --help"""
_FILES_HELP = """\
DIR is the working directory: file names are relative to it, NonMar.txt is read from it,
and results are written to it. Without DIR it is the first file's folder."""
_NAMING_A_FILE = {
    "output": "-o",
    "update": "--update",
    "nonmar": "--nonmar",
    "codebook": "--codebook",
}

Execute = Callable[[argparse.Namespace], int | None]


class _Parser(argparse.ArgumentParser):
    def __init__(self, command: str, usage: str, description: str, epilog: str) -> None:
        super().__init__(
            prog=f"pyncc2 {command}".strip(),
            usage=f"%(prog)s {usage} [options]",
            description=description,
            epilog=epilog,
            # Asking for the terminal's width would load shutil and its compressors on every run.
            formatter_class=lambda prog: argparse.RawDescriptionHelpFormatter(prog, width=80),
            allow_abbrev=False,
            add_help=False,
        )
        self.color = False  # from Python 3.14; the console spells escapes out

    def add_help_options(self) -> None:
        """Add --help and --version, below the options so far."""
        group = self.add_argument_group("help")
        group.add_argument("-h", "--help", action="help", help="show this help and exit")
        group.add_argument("--version", action="version", version=f"pyncc2 {__version__}")

    def error(self, message: str) -> NoReturn:
        raise OptionError(f'{message}. See "{self.prog} --help".')

    def print_help(self, file: object = None) -> None:
        console.say(self.format_help().splitlines())  # argparse would hide a failure to write


def parse(arguments: list[str]) -> tuple[Execute, argparse.Namespace]:
    """Return the command's function and its options, with ``folder`` and ``files`` set."""
    if not arguments:
        raise OptionError('give a command, such as "pyncc2 cv data.csv". See "pyncc2 --help".')
    if arguments[0] in COMMANDS:
        return _parse_command(arguments[0], arguments[1:], jncc2_order=False)
    if {"-h", "--help", "--version"} & set(arguments):
        listed = [f"  {name + ' ' + c.files:29}{c.summary}" for name, c in COMMANDS.items()]
        top = _Parser("", "COMMAND FILES", _INTRODUCTION + "\n".join(listed), _EXAMPLES)
        top.add_help_options()
        top.parse_known_args(arguments)

    parser = _parser("cv")
    parser.prog = "pyncc2"
    words = parser.parse_known_intermixed_args(arguments)[0].files
    keyword = words[-1].lower() if words else ""
    if words and words[0] in COMMANDS:
        raise OptionError(f"put the command first: pyncc2 {words[0]} ...")
    first = (*words, arguments[0])[0]
    if not Path(first).is_dir() and _resembles_a_command(first):
        raise OptionError(f"{show(first)} is no command. {suggest(first, COMMANDS)}")
    command = {"cv": "cv", _UNKNOWN_CLASSES: "predict"}.get(keyword, "test")
    if len(words) != (4 if command == "predict" else 3):
        parser.error("give a command, or JNCC2's DIR DATA cv or DIR TRAIN TEST [unknownclasses]")
    return _parse_command(command, arguments, jncc2_order=True)


def _resembles_a_command(word: str) -> bool:
    import difflib

    return bool(difflib.get_close_matches(word.lower(), COMMANDS, cutoff=0.7))


def _parser(command: str) -> _Parser:
    usage, text, _, examples, flags, own_flags = COMMANDS[command]
    if command == "predict":
        usage += f" [{_UNKNOWN_CLASSES}]"
    description = f"{text[0].upper()}{text[1:]}.\n\n{_FILES_HELP}"
    epilog = "\n  pyncc2 ".join(["examples:", *examples])
    parser = _Parser(command, usage, description, epilog)
    parser.add_argument("files", nargs="*", help=argparse.SUPPRESS)
    add_options(parser, flags, own_flags)
    parser.add_help_options()
    return parser


def _parse_command(
    command: str, arguments: list[str], *, jncc2_order: bool
) -> tuple[Execute, argparse.Namespace]:
    parser = _parser(command)
    options = parser.parse_intermixed_args(arguments)
    files: list[str] = options.files
    keyword = {"cv": "cv", "predict": _UNKNOWN_CLASSES, "test": _UNKNOWN_CLASSES}.get(command)
    has_keyword = bool(files) and files[-1].lower() == keyword
    named = files[:-1] if has_keyword else files
    if not jncc2_order:
        _refuse_folder_named(command, named)
    if has_keyword and command == "test":
        parser.error(f'{_UNKNOWN_CLASSES} belongs to "pyncc2 predict"')

    usage = COMMANDS[command].files
    needed, takes_many = len(usage.split()) - 1, usage.endswith("...")
    has_folder = len(named) == needed + 1
    if takes_many:
        has_folder = len(named) > 1 and Path(named[0]).is_dir()
    elif len(named) > needed + 1:
        parser.error(f"too many files for {usage}")
    if len(named) < needed:
        parser.error(f"{usage} expected")
    options.command = command
    options.folder, options.files = (named[0], named[1:]) if has_folder else (None, named)
    _refuse_empty_names(options)
    if takes_many:
        options.files = [
            name for given in options.files for name in _expanded(given, options.folder)
        ]
    options.jncc2_files = jncc2_order or getattr(options, "jncc2_files", False)
    if jncc2_order:
        options.as_is = True
    module, _, name = COMMANDS[command].function.partition(".")
    execute: Execute = getattr(importlib.import_module(f"pyncc2._cli.{module}"), name)
    return execute, options


def _expanded(name: str, folder: str | None) -> list[str]:
    """Return the files that a pattern such as ``*.arff`` names. Windows shells leave that to us."""
    import glob

    if os.path.lexists(Path(folder or "", name)):
        return [name]
    return sorted(glob.glob(name, root_dir=folder or None)) or [name]  # noqa: PTH207


def _refuse_empty_names(options: argparse.Namespace) -> None:
    """Stop at an empty name, which a script's unset variable gives. An empty folder means here."""
    names = [("a file", name) for name in options.files]
    names += [(flag, getattr(options, key, None)) for key, flag in _NAMING_A_FILE.items()]
    for what, name in names:
        if name is not None and not name.strip():
            raise OptionError(f"the name given for {what} is empty.")


def _refuse_folder_named(command: str, files: list[str]) -> None:
    """Stop where the first word could as well be JNCC2's working directory."""
    paths = [Path(name) for name in files]
    if paths and all(not path.is_absolute() and (command / path).is_file() for path in paths):
        raise OptionError(
            f"{show(command)} is a command, and also a folder that holds these files. Write "
            f"./{command} for the folder, or for the command on files here: pyncc2 {command} . "
            + " ".join(map(typed, files))
        )
