"""The reports as self-contained pages."""

import importlib.util

from pyncc2._errors import DataError
from pyncc2._reports.document import Document


def require_libraries() -> None:
    """Say how to install what the pages need, if it is missing."""
    if not all(map(importlib.util.find_spec, ("jinja2", "matplotlib"))):
        raise DataError(
            "A page needs Jinja2 and Matplotlib. Install them with: pip install jinja2 matplotlib"
        )


def page_of(document: Document) -> str:
    """Return a document's page. Only this call loads Jinja2."""
    from pyncc2._reports.html.writer import render

    return render(document)
