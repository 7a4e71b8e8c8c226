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
    from pyncc2._api.calculating import Calculator, calculator
    from pyncc2._api.comparing import Comparison, compare
    from pyncc2._api.describing import Description, describe
    from pyncc2._api.doubting_gaps import Sensitivity, mar_sensitivity
    from pyncc2._api.explaining import Explanations, explain
    from pyncc2._api.fitting import fit
    from pyncc2._api.handles import Model, Table, load_model
    from pyncc2._api.results import Result
    from pyncc2._api.tables import read_table
    from pyncc2._api.validating import cross_validate, predict, test
    from pyncc2._errors import DataError, OptionError
    from pyncc2._evaluation.tally import Estimate
    from pyncc2._explain.explanation import (
        Account,
        Cause,
        Contribution,
        Evidence,
        Explanation,
        Measurement,
        Odds,
        Prospect,
        Range,
    )
    from pyncc2._jobs.answer_table import Predictions
    from pyncc2._jobs.outcome import FeatureUse, GroupFigures, Unlabelled
    from pyncc2._sensitivity.analysis import Holding, Holdings
    from pyncc2._sensitivity.predictors import Predictor
else:
    # Each name is loaded on first use, so that the command line decides when and how NumPy starts,
    # and reading a table doesn't wait for every command's code. The lightest modules come first.
    _HOMES = """
        _errors _api.tables _api.handles _api.fitting _api.validating _api.results _evaluation.tally
        _jobs.answer_table _jobs.outcome _api.comparing _api.describing _api.calculating
        _api.explaining _explain.explanation _api.doubting_gaps _sensitivity.analysis
        _sensitivity.predictors
    """

    def __getattr__(name: str) -> object:
        if name in __all__:
            import importlib

            for home in _HOMES.split():
                module = importlib.import_module(f"pyncc2.{home}")
                if getattr(vars(module).get(name), "__module__", None) == module.__name__:
                    return globals().setdefault(name, vars(module)[name])
        raise AttributeError(f"module 'pyncc2' has no attribute {name!r}")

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
