"""NCC2's own bounds on the posterior. They are slow, so only reports that show them ask."""

import dataclasses
from typing import NamedTuple

from pyncc2._jobs.classified import Block
from pyncc2._learners.counting import Counted
from pyncc2._learners.registry import NCC2


class Bounds(NamedTuple):
    """The model that gives them."""

    model: Counted
    classified: object = None

    def added_to(self, block: Block) -> Block:
        """Return the rows with the bounds as NCC2's ``lower`` and ``upper``."""
        from pyncc2._induction.bounds import posterior_bounds

        assert block.query is not None
        lower, upper = posterior_bounds(*self.model.ask(block.query))
        bounded = dataclasses.replace(block.predictions[NCC2], lower=lower, upper=upper)
        return block._replace(predictions={**block.predictions, NCC2: bounded})
