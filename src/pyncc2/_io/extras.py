"""The libraries that only some formats need."""

import importlib
from types import ModuleType

from pyncc2._errors import DataError


def import_for(path: str, module: str) -> ModuleType:
    """Import a library of the extra ``formats``, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError:
        library = module.partition(".")[0]
        raise DataError(
            f"{path}: this format needs {library}. Install the extra 'formats': in pyncc2's folder "
            f'run pip install ".[formats]", or else run pip install {library}.'
        ) from None
