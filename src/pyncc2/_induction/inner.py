"""An inner fold, on which tuning inside a training set rests."""

from typing import NamedTuple

from pyncc2._arrays import Ints
from pyncc2._induction.counts import Counts, Rows


class InnerFold(NamedTuple):
    """One inner fold of every outer experiment, with its own cuts and counts."""

    counts: Counts
    rows: Rows
    truth: Ints
