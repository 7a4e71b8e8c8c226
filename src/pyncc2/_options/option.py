"""How an option is declared, and the kinds of value that options accept.

An option is a field of a named tuple, annotated with an ``Option``. Its flag is its name with
hyphens. Its help is also shown in the library's docstrings, and so it names no other option by
its flag.
"""

import functools
import numbers
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple, TypeVar

from pyncc2._errors import Flag, OptionError
from pyncc2._words import show, typed

_Options = TypeVar("_Options")

OVERRIDES = "overrides"
"""A model stores the option, and a value given with the model replaces the stored one."""
FIXED = "fixed"
"""A model stores the option, and another value needs the training rows."""

_DECIMAL = r"([0-9]+\.?[0-9]*|\.[0-9]+)(e-[0-9]+)?"


class ConstraintError(Exception):
    """A value is refused. The arguments are what it must be, and perhaps the part that is wrong."""


class Constraint(NamedTuple):
    """What an option accepts."""

    clean: Callable[[Any], Any]
    """Gives a value in its one inner form, or raises ``ConstraintError``."""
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
    check: Constraint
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
            except ConstraintError as error:
                expected, wrong = (*error.args, value)[:2]
                shown = f"{wrong:g}" if isinstance(wrong, float) else repr(wrong)
                raise OptionError(Flag(option.flag), f" must be {expected}, not {shown}.") from None
    return holder(**values)


def number(allows: Callable[[float], bool], words: str) -> Constraint:
    """Accept the numbers that ``allows`` does, which ``words`` describes."""

    def clean(value: Any) -> float:
        if not isinstance(value, numbers.Real) or isinstance(value, bool):
            raise ConstraintError("a number")
        if not allows(float(value)):
            raise ConstraintError(words)
        return float(value)

    return Constraint(clean, float)


def whole(least: int, most: int | None = None) -> Constraint:
    """Accept the whole numbers of a range."""

    def clean(value: Any) -> int:
        if not isinstance(value, numbers.Integral) or int(value) < least:
            raise ConstraintError(f"a whole number from {least}")
        if most is not None and int(value) > most:
            raise ConstraintError(f"at most {most:,}")
        return int(value)

    return Constraint(clean, int)


def one_of(*words: str) -> Constraint:
    """Accept these words."""

    def clean(value: Any) -> str:
        if not isinstance(value, str) or value not in words:
            raise ConstraintError(" or ".join(map(repr, words)))
        return value

    return Constraint(clean)


def by_class(amount: Constraint, letter: str) -> Constraint:
    """Accept a mapping from classes to amounts, or texts such as ``yes=5``."""

    def clean(value: Any) -> tuple[tuple[str, float], ...]:
        pairs = []
        for item in value.items() if isinstance(value, Mapping) else _texts(value):
            try:
                label, given = item.rsplit("=", 1) if isinstance(item, str) else item
                given = float(given) if isinstance(item, str) else given
            except ValueError:
                raise ConstraintError(f"CLASS={letter}, where {letter} is a number", item) from None
            try:
                pairs.append((str(label), amount.clean(given)))
            except ConstraintError as error:
                raise ConstraintError(f"{error} for {show(str(label))}", given) from None
        return tuple(pairs)

    return Constraint(clean, repeatable=True, spell=lambda pair: typed(f"{pair[0]}={pair[1]:.15g}"))


class Blanking(NamedTuple):
    """A kind of gaps to make, and the share of each feature's values that they take."""

    kind: str
    share: float

    def __str__(self) -> str:
        return f"{self.kind}={self.share:.15g}"


def _blankings(value: Any) -> tuple[Blanking, ...]:
    pairs = value.items() if isinstance(value, Mapping) else ()
    found = []
    for text in [f"{kind}={share}" for kind, v in pairs for share in _texts(v)] or _texts(value):
        kind, _, share = text.lower().replace(" ", "").partition("=")
        if kind not in ("random", "low", "high", "class") or not re.fullmatch(_DECIMAL, share):
            raise ConstraintError("random, low, high or class with a share, as in low=0.3", text)
        if kind in ("low", "high") and float(share) > 0.5:
            raise ConstraintError(f"at most {kind}=0.5, as half of the values are {kind}", text)
        if float(share) >= 1:
            raise ConstraintError("a share below 1", text)
        found.append(Blanking(kind, float(share)))
    return tuple(found)


def _sizes(value: Any) -> tuple[int | None, ...]:
    sizes: list[int | None] = []
    for text in _texts(value):
        if text.lower() in ("all", "none"):
            sizes.append(None)
        elif re.fullmatch("[0-9]{1,12}", text) and int(text) >= 2:
            sizes.append(int(text))
        else:
            raise ConstraintError("a whole number from 2, or all", text)
    return tuple(sizes)


def _is_numpy_bool(value: Any) -> bool:
    import numpy as np  # here, so that --help and --version don't wait for it

    return isinstance(value, np.bool_)


def _switch(value: Any) -> bool:
    if not (isinstance(value, numbers.Integral) or _is_numpy_bool(value)) or value not in (0, 1):
        raise ConstraintError("True or False")
    return bool(value)


def _text(value: Any) -> str:
    if not (isinstance(value, str | numbers.Real) or _is_numpy_bool(value)):
        raise ConstraintError("one name")
    return str(value)


def _prose(value: Any) -> str:
    if not isinstance(value, str) or not value.strip():
        raise ConstraintError("some text")
    return " ".join(value.split())


def _texts(value: Any) -> tuple[str, ...]:
    """Return the texts of a list. A single text or number counts as a list of one."""
    if isinstance(value, str) or not isinstance(value, Iterable):
        return (str(value),)
    return tuple(map(str, value))


def _tokens(value: Any) -> tuple[str, ...]:
    """Take tokens, or a mapping from columns to their tokens."""
    if isinstance(value, Mapping):
        return tuple(f"{name}={token}" for name in value for token in _texts(value[name]))
    return _texts(value)


SWITCH = Constraint(_switch, None)
TEXT = Constraint(_text)
PROSE = Constraint(_prose)
TEXTS = Constraint(_texts, repeatable=True)
TOKENS = Constraint(_tokens, repeatable=True)
SIZES = Constraint(_sizes, repeatable=True)
BLANKINGS = Constraint(_blankings, repeatable=True)
SHARE = number(lambda share: 0 < share < 1, "above 0 and below 1")
