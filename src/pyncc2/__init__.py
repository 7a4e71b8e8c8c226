"""Naive Bayes (NBC) and the naive credal classifier (NCC2), for small or incomplete tables.

    table = pyncc2.read_table("labor.arff")
    result = pyncc2.cross_validate(table)
    result.indicators["ncc2"]["determinacy"].mean

The names in ``__all__``, here and in ``pyncc2.sklearn``, are the public interface. Everything
under a name that starts with an underscore may change in any release.
"""

import typing as _typing

from pyncc2._version import __version__

if _typing.TYPE_CHECKING:
    from pyncc2._api import (
        Account,
        Calculator,
        Cause,
        Comparison,
        Contribution,
        DataError,
        Description,
        Estimate,
        Evidence,
        Explanation,
        Explanations,
        FeatureUse,
        GroupFigures,
        Holding,
        Holdings,
        Measurement,
        Model,
        Odds,
        OptionError,
        Predictions,
        Predictor,
        Prospect,
        Range,
        Result,
        Sensitivity,
        Table,
        Unlabelled,
        calculator,
        compare,
        cross_validate,
        describe,
        explain,
        fit,
        load_model,
        mar_sensitivity,
        predict,
        read_table,
        test,
    )
else:
    # Loaded on first use, so that the command line decides when and how NumPy starts.
    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'pyncc2' has no attribute {name!r}")
        from pyncc2 import _api

        return getattr(_api, name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


__all__ = [
    "Account",
    "Calculator",
    "Cause",
    "Comparison",
    "Contribution",
    "DataError",
    "Description",
    "Estimate",
    "Evidence",
    "Explanation",
    "Explanations",
    "FeatureUse",
    "GroupFigures",
    "Holding",
    "Holdings",
    "Measurement",
    "Model",
    "Odds",
    "OptionError",
    "Predictions",
    "Predictor",
    "Prospect",
    "Range",
    "Result",
    "Sensitivity",
    "Table",
    "Unlabelled",
    "__version__",
    "calculator",
    "compare",
    "cross_validate",
    "describe",
    "explain",
    "fit",
    "load_model",
    "mar_sensitivity",
    "predict",
    "read_table",
    "test",
]
