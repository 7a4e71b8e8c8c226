"""The library's functions and results, which ``pyncc2`` exports. docs/python.md describes them."""

from pyncc2._api.classify import cross_validate, fit, predict, test
from pyncc2._api.codebooks import Codebook, codebook
from pyncc2._api.inputs import Model, Table, load_model, read_table
from pyncc2._api.interpret import (
    Calculator,
    Description,
    Explanations,
    calculator,
    describe,
    explain,
)
from pyncc2._api.results import Result
from pyncc2._api.studies import Comparison, Sensitivity, compare, mar_sensitivity
from pyncc2._commands.explain.explanation import (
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
from pyncc2._commands.mar_sensitivity.analysis import Holding, Holdings
from pyncc2._commands.mar_sensitivity.predictors import Predictor
from pyncc2._errors import DataError, OptionError
from pyncc2._validation.answer_table import Predictions
from pyncc2._validation.result import FeatureUse, GroupFigures, Unlabelled
from pyncc2._validation.statistics.estimates import Estimate
from pyncc2._version import __version__

__all__ = [
    "Account",
    "Calculator",
    "Cause",
    "Codebook",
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
    "codebook",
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
