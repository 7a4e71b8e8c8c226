"""scikit-learn estimators and scorers: thin layers over the code that the command line runs."""

try:
    import sklearn as _sklearn  # noqa: F401
except ImportError as _error:
    raise ImportError(
        "pyncc2.sklearn needs scikit-learn. Install the extra 'sklearn': in pyncc2's folder run "
        'pip install ".[sklearn]", or else run pip install scikit-learn.'
    ) from _error

from pyncc2.sklearn._classifiers import (
    EvidenceClassifier,
    NaiveBayes,
    NaiveCredalClassifier,
    NumericalClassifier,
)
from pyncc2.sklearn._discretizer import MDLDiscretizer
from pyncc2.sklearn._scorers import (
    determinacy_scorer,
    set_accuracy_scorer,
    single_accuracy_scorer,
    u65_scorer,
    u80_scorer,
)

__all__ = [
    "EvidenceClassifier",
    "MDLDiscretizer",
    "NaiveBayes",
    "NaiveCredalClassifier",
    "NumericalClassifier",
    "determinacy_scorer",
    "set_accuracy_scorer",
    "single_accuracy_scorer",
    "u65_scorer",
    "u80_scorer",
]
