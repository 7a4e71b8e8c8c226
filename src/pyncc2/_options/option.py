"""How an option is declared and checked.

An option is a field of a named tuple, annotated with an ``Option``. Its flag is its name with
hyphens. Its help serves both doors, and so names no other option by its flag.
"""

import functools
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeVar

from pyncc2._errors import Flag, OptionError
from pyncc2._words import typed

_Options = TypeVar("_Options")

OVERRIDES = "overrides"
"""A model stores the option, and a value given with the model replaces the stored one."""
FIXED = "fixed"
"""A model stores the option, and another value needs the training rows."""


class UnexpectedError(Exception):
    """A check's refusal. It says what the value must be, and may add the part that is not."""


class Check(NamedTuple):
    """What an option accepts."""

    clean: Callable[[Any], Any]
    """Gives a value in its one inner form, or raises ``UnexpectedError``."""
    parse: Callable[[str], Any] | None = str
    """Reads one value of the command line. None for a switch, which has no value."""
    repeatable: bool = False
    spell: Callable[[Any], str] = lambda value: (
        f"{value:.15g}" if isinstance(value, float) else typed(str(value))
    )
    """Writes one value as it is typed."""

    def show(self, value: Any) -> str:
        """Write all of an option's values."""
        return ", ".join(map(self.spell, value if self.repeatable else [value]))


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
    in_model: str | None = None

    def written(self, value: Any) -> str:
        """Write the option as it is typed."""
        if self.check.parse is None:
            return self.flag
        values = value if self.check.repeatable else [value]
        return " ".join(f"{self.flag} {self.check.spell(item)}" for item in values)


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
                expected, wrong = (*error.args, value)[:2]
                shown = f"{wrong:g}" if isinstance(wrong, float) else repr(wrong)
                raise OptionError(Flag(option.flag), f" must be {expected}, not {shown}.") from None
    return holder(**values)
