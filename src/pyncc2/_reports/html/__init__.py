"""The reports as self-contained pages."""

import contextlib
import importlib.util
import os
import sys

from pyncc2._errors import DataError
from pyncc2._reports.document import Document


def require_libraries() -> None:
    """Load Matplotlib before the work starts, or say how to install what the pages need."""
    if not all(map(importlib.util.find_spec, ("jinja2", "matplotlib"))):
        raise DataError(
            "A page needs Jinja2 and Matplotlib. Install them with: pip install jinja2 matplotlib"
        )
    if "matplotlib" in sys.modules:
        return
    # Jupyter names a backend that may not be installed here, and the charts need none.
    backend = os.environ.pop("MPLBACKEND", None)
    try:
        import matplotlib
    except (UnicodeError, OSError) as error:
        raise DataError(
            f"Matplotlib can't read its settings ({error}). Save the file matplotlibrc as UTF-8, "
            "or remove it."
        ) from error
    finally:
        if backend:
            os.environ["MPLBACKEND"] = backend
    if backend:
        with contextlib.suppress(ValueError):
            matplotlib.rcParams["backend"] = backend


def page_of(document: Document) -> str:
    """Return a document's page. Only this call loads Jinja2."""
    from pyncc2._reports.html.writer import render

    return render(document)
