"""What the numerical classifiers can be told, and what each must supply."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from pyncc2._arrays import Floats, Ints


class Parameters(NamedTuple):
    """Every model's settings. A model reads only those that its ``Kind`` lists."""

    tolerance: float = 0.5
    min_std: float = 0.01
    width: str = "class"
    alpha: float = 0.0
    beta: float = 1.0
    combine: str = "product"
    prior: str = "flat"
    neighbour: str = "row"


Degree = Callable[[Floats, Floats, int, Parameters], Floats]
"""Gives the log degree of sorted scaled queries. It takes a class's sorted scaled values, the
queries, the number N of training rows of any class that have a value, and the parameters."""


class Kind(NamedTuple):
    """One of the numerical classifiers. They differ only in how they find a value's degree.

    A degree says how well a value fits a class: it is a density, a probability or a possibility.
    """

    title: str
    bayesian: bool
    numeric: Degree
    nominal: Callable[[Ints], Floats]
    """Gives the log degree of each value, from one class's counts."""
    defaults: Mapping[str, float | str]
    """The parameters of its degree."""
