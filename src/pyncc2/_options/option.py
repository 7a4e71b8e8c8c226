"""How an option is declared and checked.

An option is a field of a named tuple, annotated with an ``Option``. Its flag is its name with
hyphens. Messages are written with flags, which the library respells as its own arguments.
"""

import functools
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeVar

from pyncc2._errors import OptionError

_Options = TypeVar("_Options")


class UnexpectedError(Exception):
    """A check's refusal. Its text says what the value must be."""


class Check(NamedTuple):
    """What an option accepts."""

    clean: Callable[[Any], Any]
    """Gives a value in its one inner form, or raises ``UnexpectedError``."""
    parse: Callable[[str], Any] | None = str
    """Reads one value of the command line. None for a switch, which has no value."""
    repeatable: bool = False


class Option(NamedTuple):
    """One option. A command takes the options of the topics that it names."""

    topic: str
    metavar: str
    check: Check
    help: str
    kind: str
    """Its type, in the library's docstrings."""
    flag: str = ""
    """Only where it is not the field's name."""


@functools.cache
def options_of(holder: type) -> dict[str, Option]:
    """Return the options that a named tuple declares, each with its flag."""
    return {
        name: option._replace(flag=option.flag or "--" + name.replace("_", "-"))
        for name, annotation in holder.__annotations__.items()
        for option in getattr(annotation, "__metadata__", ())
    }


def checked(holder: type[_Options], given: Mapping[str, Any]) -> _Options:
    """Return a named tuple of the options in ``given``. None stands for the default."""
    values = {}
    for name, option in options_of(holder).items():  # type: ignore[arg-type]
        if (value := given.get(name)) is not None:
            try:
                values[name] = option.check.clean(value)
            except UnexpectedError as error:
                shown = f"{value:g}" if isinstance(value, float) else repr(value)
                raise OptionError(f"{option.flag} must be {error}, not {shown}.") from None
    return holder(**values)
