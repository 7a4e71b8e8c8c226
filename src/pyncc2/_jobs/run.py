"""What was run on what. Every result has it, and every report opens with it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from pyncc2._jobs.naming import positive_class
from pyncc2._learners.registry import JNCC2
from pyncc2._options.settings import Settings
from pyncc2._table.table import Aside, Schema
from pyncc2._words import listing

CROSS_VALIDATING = ("cv", "compare", "mar-sensitivity")


class NewRows(NamedTuple):
    """The file of rows that a model classified."""

    path: str
    rows: int
    skipped: tuple[str, ...] = ()
    """A line for each kind of row that the reader skipped."""
    seen: int = 0
    """The rows that training had too, or whose groups it had."""
    seen_dropped: bool = False
    """Whether those were left unscored."""
    is_training: bool = False
    """Whether it is the training file itself."""


class Run(NamedTuple):
    """The data, the settings in force, and what became of each feature."""

    command: str
    schema: Schema
    settings: Settings
    class_sizes: tuple[int, ...]
    """The training rows of each class."""
    gaps: tuple[int, ...]
    """Each feature's missing values in those rows."""
    dropped: Mapping[str, int]
    """For each feature, the training sets in which it had one value or one bin."""
    used: Mapping[str, int]
    """For each feature, the training sets in which NBC and NCC2 used it."""
    cautions: Sequence[tuple[float, float, int]]
    """Each (s, epsilon) in use with its number of training sets, the commonest first."""
    testing: NewRows | None = None
    stored: bool = False
    """Whether the model came from a file."""
    groups: int | None = None
    """The groups of the rows that are scored, with --group."""

    @property
    def positive(self) -> str | None:
        """The class to detect, if there is one."""
        return positive_class(self.settings.positive, self.schema, np.array(self.class_sizes))

    @property
    def acted(self) -> dict[str, int]:
        """For each feature whose gaps are in doubt, the training sets in which NCC2 used it."""
        declared = self.settings.declared
        named = {*declared.training, *declared.testing}
        if not named and (self.settings.gamma or 1) > 1:
            incomplete = {name for name, n in zip(self.schema.names, self.gaps, strict=True) if n}
            named = incomplete - set(self.settings.gap_as_value)
        return {name: count for name, count in self.used.items() if name in named}

    @property
    def gap_valued(self) -> tuple[str, ...]:
        """The features whose gap is a value: those of --gap-as-value that training has gaps in."""
        pairs = zip(self.schema.names, self.gaps, strict=True)
        return tuple(name for name, gaps in pairs if gaps and name in self.settings.gap_as_value)

    @property
    def rows(self) -> int:
        """The training rows that have a class."""
        return sum(self.class_sizes)

    @property
    def is_cross_validation(self) -> bool:
        """Whether there were many training sets, and not one."""
        return self.command in CROSS_VALIDATING

    @property
    def repeats(self) -> int:
        """How often each row was classified."""
        return self.settings.runs if self.is_cross_validation else 1

    @property
    def distinct_runs(self) -> int:
        """The runs that differ: 1 if each row or group is a fold, and 0 outside cv."""
        if not self.is_cross_validation:
            return 0
        return 1 if self.settings.folds == (self.groups or self.rows) else self.settings.runs

    @property
    def experiments(self) -> int:
        """How many training sets were learnt."""
        return self.settings.runs * self.settings.folds if self.is_cross_validation else 1

    @property
    def _is_about_nbc(self) -> bool:
        return self.settings.leader.partition(":")[0] in JNCC2

    def idle_declarations(self) -> list[str]:
        """Name the features in doubt that were not used in every training set, and say why."""
        found: dict[tuple[bool, str], list[str]] = {}
        for name, count in self.acted.items():
            if (idle := self.experiments - count) > 0:
                dropped = self.dropped[name]
                causes = ["dropped for having one value or one bin"] if dropped else []
                if dropped < idle:
                    causes.append("not selected")
                found.setdefault((count == 0, " or ".join(causes)), []).append(name)
        declared = self.settings.declared
        notices: list[str] = []
        for (never, cause), names in sorted(found.items(), reverse=True):
            where, named = "" if never else " in some training sets", listing(names, len(names))
            why = (
                f"as the feature is {cause}. NCC2's sets and NBC's ranges then don't allow for "
                "what its gaps may hide."
            )
            if not self._is_about_nbc:  # which may use the feature
                notices.append(Aside(f"NBC and NCC2 ignore the doubt on {named}{where}, {why}"))
            elif declared.training or declared.testing:
                notices.append(f"The non-MAR declaration of {named} has no effect{where}, {why}")
            else:
                notices.append(f"--gamma has no effect on {named}{where}, {why}")
        return [*notices, *self._moving_cuts()]

    def _moving_cuts(self) -> Iterator[str]:
        """Own up to what gamma can't see in NBC and NCC2: gaps may have moved a number's cuts."""
        declared, acted = self.settings.declared, self.acted
        names = [
            name
            for (name, labels, *_), gaps in zip(self.schema.features, self.gaps, strict=True)
            if gaps and labels is None and acted.get(name)
            if name in declared.training or not declared.testing
        ]
        if names and self.settings.gamma and self._is_about_nbc:
            yield (
                f"NBC's ranges and NCC2's sets hold the cuts of {listing(names, 3)} still, though "
                "the gaps may have moved them. --classifier evidence has no cuts."
            )

    def untested_gaps(self) -> Iterator[str]:
        """Name the incomplete features that tipping points pass over, if nothing else does."""
        pairs = zip(self.schema.names, self.gaps, strict=True)
        names = [name for name, gaps in pairs if gaps and self.dropped[name]]
        if names and self._is_about_nbc and not self.settings.doubts_gaps:
            yield (
                f"The tipping points don't allow for the gaps of {listing(names, 4)}, which NBC "
                "drops for having one value or one bin. The gaps may be why."
            )
