"""The Gaussian, kernel and possibilistic classifiers. See docs/numerical.md."""

from pyncc2._learners.protocol import Answer, Learner
from pyncc2._learners.training import Query, Training
from pyncc2._models.numerical.classifier import Prepared
from pyncc2._models.numerical.registry import parse_choice


class Numerical(Learner[Prepared]):
    """One class, scores, and the classes whose score is near the best."""

    note = "The numerical classifiers ignore NonMar.txt, the prior and feature selection."

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._choice = choice = parse_choice(name)
        self.title = choice.title
        self.set_title = f"Its plausible set, at tolerance {choice.parameters.tolerance:g}"
        self.gives = frozenset({"label", "scores", "sets"})
        if choice.kind.bayesian:
            self.gives |= {"posteriors"}

    def fit(self, training: Training) -> Prepared:
        return training.shared(_prepared)

    def answer(self, model: Prepared, query: Query) -> Answer:
        decision = model.decide(self._choice, query.columns, query.n_rows)
        return Answer(decision.label, decision.log_scores, decision.plausible)


def _prepared(training: Training) -> Prepared:
    return Prepared(training.sample)
