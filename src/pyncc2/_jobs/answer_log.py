"""What classifiers' answers show without the true classes, summed over batches of rows."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from pyncc2._arrays import Ints, Values, set_sizes
from pyncc2._jobs.preparation import warned
from pyncc2._learners.answer import Answer
from pyncc2._learners.protocol import Learner


class AnswerLog:
    """The remarks, set sizes, failures and warnings of a run's classifiers, each by name."""

    def __init__(self, learners: Sequence[Learner[Any]]) -> None:
        self._learners = learners
        self.remarks: dict[str, dict[str, Values]] = defaultdict(dict)
        self.set_sizes: dict[str, Ints] = {}
        """How many answers have each number of classes."""
        self._failures: dict[str, str] = {}
        self._warnings: dict[str, dict[str, None]] = defaultdict(dict)

    def add(self, answers: Mapping[str, Answer]) -> None:
        """Take in the answers for one more batch."""
        for name, answer in answers.items():
            for key, counts in answer.remarks.items():
                self.remarks[name][key] = self.remarks[name].get(key, 0) + counts
            if answer.sets is not None:
                sizes = np.bincount(set_sizes(answer.sets), minlength=answer.sets.shape[1] + 1)
                self.set_sizes[name] = self.set_sizes.get(name, 0) + sizes
            if answer.failure:
                self._failures.setdefault(name, answer.failure)
            self._warnings[name] |= dict.fromkeys(answer.warnings)

    @property
    def failures(self) -> dict[str, str]:
        """The first message of each classifier that failed in itself."""
        originals = (learner.name for learner in self._learners if not learner.leans_on)
        return {name: self._failures[name] for name in originals if name in self._failures}

    @property
    def survivors(self) -> list[Learner[Any]]:
        """The classifiers that never failed, and lean on none that did."""
        failed = self.failures
        return [c for c in self._learners if c.name not in failed and c.leans_on not in failed]

    @property
    def warnings(self) -> list[str]:
        """The notices of what the user's estimators warned of."""
        return [text for c in self.survivors for text in warned(c.name, [*self._warnings[c.name]])]
