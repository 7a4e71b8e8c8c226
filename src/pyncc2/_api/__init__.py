"""The library's public names. docs/python.md describes them."""

from pyncc2._api.comparing import compare
from pyncc2._api.describing import describe
from pyncc2._api.doubting_gaps import mar_sensitivity
from pyncc2._api.explaining import explain
from pyncc2._api.fitting import fit
from pyncc2._api.handles import Model, Table, load_model
from pyncc2._api.reading import read_table
from pyncc2._api.results import Result
from pyncc2._api.validating import cross_validate, predict, test
from pyncc2._errors import DataError, OptionError
from pyncc2._evaluation.tally import Estimate
from pyncc2._jobs.classified import Predictions
from pyncc2._jobs.explain.findings import Explanation

__all__ = [
    "DataError",
    "Estimate",
    "Explanation",
    "Model",
    "OptionError",
    "Predictions",
    "Result",
    "Table",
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
