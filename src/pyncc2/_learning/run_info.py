"""What was run on what. Every result has it, and every report opens with it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from pyncc2._data.table.table import Exclusion, MinorNotice, Schema
from pyncc2._learning.classifiers.registry import JNCC2, learners_of
from pyncc2._learning.model_validation import ModelValidation
from pyncc2._learning.preparation import positive_class
from pyncc2._options.settings import Settings
from pyncc2._words import listing


class NewRows(NamedTuple):
    """The file of rows that a model classified."""

    path: str
    rows: int
    skipped: tuple[str, ...] = ()
    """A line for each kind of row that the reader skipped."""
    excluded: tuple[Exclusion, ...] = ()
    """The rows that were left out on reading. They are not among ``rows``."""
    seen: int = 0
    """The rows that training had too, or whose groups it had."""
    seen_dropped: bool = False
    """Whether those were left unscored."""
    is_training: bool = False
    """Whether it is the training file itself."""


class RunInfo(NamedTuple):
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
    constant: tuple[str, ...] = ()
    """The numbers with gaps that are known to have only one recorded value."""
    learnt_from_gaps: tuple[str, ...] = ()
    """The classifiers of a saved model that may have learnt from which values were missing."""
    validation: ModelValidation | None = None
    """What a model holds of how well its leader does."""
    validated_otherwise: bool = False
    """Whether that was under other costs or prevalences than those in force."""

    @property
    def positive(self) -> str | None:
        """The class to detect, if there is one."""
        return positive_class(self.settings.positive, self.schema, np.array(self.class_sizes))

    @property
    def incomplete(self) -> list[str]:
        """The features that have gaps in training, unless those are a value."""
        pairs = zip(self.schema.names, self.gaps, strict=True)
        return [name for name, gaps in pairs if gaps and name not in self.settings.gap_as_value]

    @property
    def acted(self) -> dict[str, int]:
        """For each feature whose gaps are in doubt, the training sets in which NCC2 used it."""
        declared = self.settings.declared
        named = {*declared.training, *declared.testing}
        if not named and (self.settings.gamma or 1) > 1:
            named = set(self.incomplete)
        return {name: count for name, count in self.used.items() if name in named}

    @property
    def undoubted(self) -> list[str]:
        """The features whose training gaps stay MAR, because only other gaps are declared."""
        training, testing, *_ = self.settings.declared
        if not (training or testing):
            return []
        declared = set(training)
        return [name for name in self.incomplete if name not in declared]

    @property
    def without_a_choice(self) -> list[str]:
        """The features with gaps that can't be weighed, having one value or none."""
        pairs = zip(self.schema.features, self.gaps, strict=True)
        lacking = {
            feature.name for feature, gaps in pairs if feature.size == 1 or gaps == self.rows
        }
        return [name for name in self.incomplete if name in lacking or name in self.constant]

    @property
    def weighed(self) -> list[str]:
        """The features whose training gaps bear on ranges and tipping points."""
        passed_over = {*self.undoubted, *self.without_a_choice}
        return [name for name in self.incomplete if name not in passed_over]

    @property
    def doubted_numbers(self) -> list[str]:
        """The numeric features among the ``weighed`` ones."""
        numbers = {feature.name for feature in self.schema.features if feature.labels is None}
        return [name for name in self.weighed if name in numbers]

    @property
    def left_out_by_ncc2(self) -> list[str]:
        """Those of the ``weighed`` features that NCC2 did not use in every training set."""
        return [name for name in self.weighed if self.used[name] < self.experiments]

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
        return self.command in ("cv", "compare", "mar-sensitivity")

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
    def is_plain_arff(self) -> bool:
        """Whether JNCC2 could have made this run, though the evidence classifier leads it."""
        return self.schema.origin.declared and self.settings.leads_unasked

    @property
    def shows_jncc2(self) -> bool:
        """Whether the reports have the sets, and NBC's details.

        Those of a risk model have them only if the user named NBC or NCC2, or gave an option that
        acts only on them or on sets.
        """
        settings = self.settings
        is_named = any(name.partition(":")[0] in JNCC2 for name in settings.classifiers)
        is_tuned = settings.prior != (1, 0) or settings.caution or settings.select_features
        if is_named or is_tuned or settings.coverage or self.is_plain_arff:
            return True
        learners = {learner.name: learner for learner in learners_of(settings)}
        is_risk_model = learners[settings.leader].is_risk_model(len(self.schema.classes))
        return not is_risk_model or any(each.has_foreign_sets for each in learners.values())

    @property
    def _is_about_nbc(self) -> bool:
        return self.settings.leader.partition(":")[0] in JNCC2

    def idle_declarations(self) -> list[str]:
        """Name the declared features that were not used in every training set, and say why."""
        declared = self.settings.declared
        if not (declared.training or declared.testing):
            return []
        found: dict[tuple[bool, str], list[str]] = {}
        for name, count in self.acted.items():
            if (idle := self.experiments - count) > 0:
                dropped = self.dropped[name]
                causes = ["dropped for having one value or one bin"] if dropped else []
                if dropped < idle:
                    causes.append("not selected")
                found.setdefault((count == 0, " or ".join(causes)), []).append(name)
        notices: list[str] = []
        for (never, cause), names in sorted(found.items(), reverse=True):
            where = "" if never else " in some training sets"
            notice = (
                f"The non-MAR declaration of {listing(names, len(names))} has no effect on NCC2's "
                f"own test{where}, as the feature is {cause}."
            )
            notices.append(notice if self._is_about_nbc else MinorNotice(notice))
        return notices
