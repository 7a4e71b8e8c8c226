"""Options as the library spells them, in its errors and in its docstrings."""

import contextlib
import re
from collections.abc import Iterator

from pyncc2._errors import DataError, OptionError
from pyncc2._options.option import Option, options_of
from pyncc2._options.reading import ReadOptions
from pyncc2._options.settings import Settings

_QUOTED = r"""(?<!\w)'[^']*'|"[^"]*\""""
# A bare word is a value, and not the sentence going on, if it has a "=" or ends its clause.
_WORD = r"auto\b|[\w.-]+=[-+.:/\w]*\w|(?!instead\b|too\b)\w[-.\w]*?(?=[.,:;](?:\s|$))"
_FLAG = (
    rf"{_QUOTED}|(?<![\w/-])(?P<flag>--[a-z][a-z-]*)"
    rf"(?: (?P<value>{_QUOTED}|(?:[A-Z]+|-?\d+(?:\.\d+)?)(?![\w=])|(?P<word>{_WORD})))?"
)


def every_option() -> dict[str, Option]:
    """Return the options by the name of their argument."""
    return options_of(Settings) | options_of(ReadOptions)


def respelled(message: str, **renamed: str) -> str:
    """Write a message's flags as arguments. Quoted text is the user's, and stays.

    >>> print(respelled("'--s' is no row. Pass --folds 3, or --class NAME.", folds="cv"))
    '--s' is no row. Pass cv=3, or class_name=NAME.
    >>> print(respelled("Pass --missing x=1.5 if so, or --ignore x. Use --ignore instead."))
    Pass missing='x=1.5' if so, or ignore='x'. Use ignore instead.
    """
    names = {option.flag: name for name, option in every_option().items()}
    names |= {
        "--row": "rows",
        "--row-id": "ids",
        "--nonmar": "non_mar_file",
        "--force": "force=True",
    }

    def argument(found: re.Match[str]) -> str:
        if (name := names.get(found["flag"])) is None:
            return found[0]
        name, value = renamed.get(name, name), found["value"]
        return name if value is None else f"{name}={repr(value) if found['word'] else value}"

    return re.sub(_FLAG, argument, message)


@contextlib.contextmanager
def naming_arguments(**renamed: str) -> Iterator[None]:
    """Make our errors name arguments instead of flags. It also serves as a decorator."""
    try:
        yield
    except (DataError, OptionError) as error:
        error.args = tuple(respelled(p, **renamed) if isinstance(p, str) else p for p in error.args)
        error.renamed = renamed
        raise
