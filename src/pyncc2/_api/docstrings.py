"""What every public function gets from the table of options."""

import inspect
import textwrap
from collections.abc import Callable
from typing import Any, TypeVar

from pyncc2._learning.classifiers.registry import others
from pyncc2._options.settings import every_option

_Function = TypeVar("_Function", bound=Callable[..., Any])
_DECLARATIONS = {
    "non_mar_training": (
        "names, or True for all",
        "the features whose gaps may be missing not at random in the training rows",
    ),
    "non_mar_testing": ("names, or True for all", "the same, in the rows to classify"),
    "non_mar_file": ("path", "a NonMar.txt to read instead. None is read unless it is named"),
}


def public(function: _Function) -> _Function:
    """Put the options' help where the docstring has {options}."""
    known = {name: (option.kind, option.help) for name, option in every_option().items()}
    known |= _DECLARATIONS
    entries = []
    for name in inspect.signature(function).parameters:
        if name in known:
            kind, text = known[name]
            text = text.replace("{classifiers}", ", ".join(others()))
            lines = textwrap.wrap(f"{text[0].upper()}{text[1:]}.", 88)
            entries += [f"{name} : {kind}, optional", *(f"    {line}" for line in lines)]
    docstring = inspect.cleandoc(function.__doc__ or "")
    function.__doc__ = docstring.replace("{options}", "\n".join(entries))
    return function
