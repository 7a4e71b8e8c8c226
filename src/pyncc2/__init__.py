"""Naive Bayes (NBC) and the naive credal classifier (NCC2), for small or incomplete tables.

    table = pyncc2.read_table("labor.arff")
    result = pyncc2.cross_validate(table)
    result.indicators["ncc2"]["determinacy"].mean

The names in ``__all__``, here and in ``pyncc2.sklearn``, are the public interface. Everything
under a name that starts with an underscore may change in any release.
"""

import typing as _typing

from pyncc2._version import __version__ as __version__

if _typing.TYPE_CHECKING:
    from pyncc2._api import *  # noqa: F403
else:
    # The library is loaded on first use, so that the command line decides when and how NumPy
    # starts, and loads only the command that it runs.
    def __getattr__(name: str) -> object:
        if name == "__all__" or not name.startswith("_"):
            from pyncc2 import _api

            if name in ("__all__", *_api.__all__):
                return globals().setdefault(name, getattr(_api, name))
        raise AttributeError(f"module 'pyncc2' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__getattr__("__all__")})
