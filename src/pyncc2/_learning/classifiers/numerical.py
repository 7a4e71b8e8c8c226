"""The Gaussian, kernel and possibilistic classifiers. See docs/numerical.md."""

from pyncc2 import _citations as citations
from pyncc2._errors import Flag, OptionError
from pyncc2._learning.classifiers.answer import Answer, Query
from pyncc2._learning.classifiers.base import Learner
from pyncc2._learning.classifiers.training import TrainingSet
from pyncc2._learning.maths.numerical_model import HYBRID, NumericalModel, parse_choice
from pyncc2._options.settings import Settings


class Numerical(Learner[NumericalModel]):
    """Gives one class, scores, and the set of classes whose score is near the best."""

    may_learn_from_gaps = True  # a class with few recorded values gets lower degrees

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._options = options = parse_choice(name)
        self.title = options.title
        self.variant_of = name.replace(HYBRID, "", 1) if options.hybrid else None
        self.set_title = f"Its plausible set, at tolerance {options.parameters.tolerance:g}"
        self.gives = frozenset({"label", "scores", "sets"})
        if options.kind.bayesian:
            self.gives |= {"posteriors"}

    @property
    def method(self) -> str:
        return f"{self.name} ({self.title}; after {citations.NUMERICAL.cited})"

    def fit(self, training: TrainingSet) -> NumericalModel:
        return training.shared(_prepared)

    def answer(self, model: NumericalModel, query: Query) -> Answer:
        """Decide under the costs and prevalences. Only the prevalences change the scores."""
        shift = query.assumptions.shift_from_shares(model.class_sizes)
        lean = query.assumptions.weighed(shift)
        found = model.decide(self._options, query.columns, query.n_rows, lean)
        return Answer(found.label, found.log_scores + shift, found.plausible)

    def check(self, settings: Settings) -> None:
        if "posteriors" not in self.gives and settings.has_costs_or_prevalences:
            raise OptionError(
                Flag("--classifier", self.name),
                " gives degrees of possibility, which are no probabilities, so it can't follow ",
                *(Flag("--cost"), ", ", Flag("--threshold"), " or ", Flag("--prevalence")),
                ". Leave those out, or choose another classifier.",
            )


def _prepared(training: TrainingSet) -> NumericalModel:
    return NumericalModel(training.sample)
