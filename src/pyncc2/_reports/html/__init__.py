"""The reports as self-contained pages."""

import importlib.util

from pyncc2._errors import DataError


def require_libraries() -> None:
    """Say how to install what the pages need, if it is missing."""
    if not all(map(importlib.util.find_spec, ("jinja2", "matplotlib"))):
        raise DataError(
            "A page needs Jinja2 and Matplotlib. Install them with: pip install jinja2 matplotlib"
        )
