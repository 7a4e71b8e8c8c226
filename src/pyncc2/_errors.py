"""The errors that pyncc2 raises on purpose, and the options that their messages name."""

import contextlib
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from pyncc2._words import typed

_ARGUMENTS = {
    "--class": "class_name",
    "--classifier": "classifiers",
    "--nonmar": "non_mar_file",
    "--row": "rows",
    "--row-id": "ids",
}


class Flag(NamedTuple):
    """An option inside a message, which the command line and the library spell differently.

    The value True turns a switch on.

    >>> flag = Flag("--class", "died in 30 days")
    >>> print(flag.as_typed(), "|", flag.as_argument())
    --class "died in 30 days" | class_name='died in 30 days'
    """

    name: str
    value: str | float | list[str] | None = None
    """With a list, the option is given once for each."""

    def as_typed(self) -> str:
        """Spell it for the command line."""
        if isinstance(self.value, list):
            return " ".join(Flag(self.name, value).as_typed() for value in self.value)
        if self.value is None or self.value is True:
            return self.name
        text = f"{self.value:.15g}" if isinstance(self.value, float) else str(self.value)
        return f"{self.name}{'=' if text.startswith('-') else ' '}{typed(text)}"

    def as_argument(self, renamed: Mapping[str, str] | None = None) -> str:
        """Spell it for the library, or for an estimator that has ``renamed`` some arguments."""
        name = _ARGUMENTS.get(self.name, self.name.removeprefix("--").replace("-", "_"))
        name = (renamed or {}).get(name, name)
        value = self.value[0] if isinstance(self.value, list) and not self.value[1:] else self.value
        return name if value is None else f"{name}={value!r}"


Message = tuple[str | Flag, ...]
"""Text with options in it."""


def as_typed(message: Message) -> str:
    """Spell a message for the command line or a report."""
    return "".join(part.as_typed() if isinstance(part, Flag) else part for part in message)


class _Refusal(ValueError):
    """Its arguments are the parts of a ``Message``. ``str`` spells it for the library."""

    def __init__(self, *message: str | Flag) -> None:
        super().__init__(*message)
        self.renamed: Mapping[str, str] = {}

    def __str__(self) -> str:
        return "".join(p.as_argument(self.renamed) if isinstance(p, Flag) else p for p in self.args)


class DataError(_Refusal):
    """A file or table can't be used. The message gives the place, the cause and a remedy."""


class OptionError(_Refusal):
    """An option is out of range, or two options exclude each other."""


@contextlib.contextmanager
def renaming(**renamed: str) -> Iterator[None]:
    """Make the errors raised inside use a caller's own names for some arguments."""
    try:
        yield
    except _Refusal as error:
        error.renamed = renamed
        raise


def needs_the_rows(option: str | Flag, also: str = "") -> OptionError:
    """Return the error for an option that a saved model can't follow."""
    return OptionError(
        option,
        " needs the training rows, which a model doesn't hold. Give the training file "
        f"instead{also}.",
    )
