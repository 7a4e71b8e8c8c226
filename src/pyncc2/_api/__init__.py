"""The library's public names. docs/python.md describes them."""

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
from pyncc2._jobs.classified import Predictions
from pyncc2._jobs.outcome import FeatureUse, GroupFigures, Unlabelled
from pyncc2._sensitivity.analysis import Holding, Holdings
from pyncc2._sensitivity.predictors import Predictor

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
