"""The reports as self-contained pages."""

import importlib.util

from pyncc2._errors import DataError
from pyncc2._reports.blocks import Report


def require_libraries() -> None:
    """Load Matplotlib before the work starts, or say how to install what the pages need."""
    if not all(map(importlib.util.find_spec, ("jinja2", "matplotlib"))):
        raise DataError(
            "A page needs Jinja2 and Matplotlib. Install them with: pip install jinja2 matplotlib"
        )
    try:
        importlib.import_module("matplotlib")
    except (UnicodeError, OSError) as error:
        raise DataError(
            f"Matplotlib can't read its settings ({error}). Save the file matplotlibrc as UTF-8, "
            "or remove it."
        ) from error
    except ValueError as error:
        raise DataError(
            f"Matplotlib can't start ({error}). If the environment variable MPLBACKEND is set, "
            "unset it: the pages need no backend."
        ) from error


def page_of(report: Report) -> str:
    """Return a report's page. Only this call loads Jinja2."""
    from pyncc2._reports.html.writer import render

    return render(report)
