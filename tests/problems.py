"""Small random problems for the numeric core."""

from typing import NamedTuple

import numpy as np

from pyncc2._arrays import Sample
from pyncc2._learning.batched.credal_tables import Caution, Costs, NonMar, credal_model
from pyncc2._learning.batched.fold_counter import FoldCounter
from pyncc2._learning.batched.folds import Splits


class Problem(NamedTuple):
    x: np.ndarray
    y: np.ndarray
    sizes: tuple
    n_classes: int
    instances: np.ndarray
    training: np.ndarray
    testing: np.ndarray
    s: float = 1.0
    epsilon: float = 0.0
    prevalence: tuple | None = None
    cost: tuple | None = None

    @property
    def costs(self):
        if self.prevalence is None and self.cost is None:
            return None
        log_cost = np.zeros(self.n_classes) if self.cost is None else np.log(self.cost)
        return Costs(log_cost, None if self.prevalence is None else np.array([self.prevalence]))

    def fitted(self):
        """Return the credal model, and the instances as its rows."""
        sample = Sample(tuple(self.x.T), self.sizes, self.y, self.n_classes)
        counts = FoldCounter(sample).induce(Splits.whole()).counts
        rows = counts.rows(np.zeros(len(self.instances), int), list(self.instances.T))
        non_mar = NonMar(np.array(self.training, bool), np.array(self.testing, bool))
        caution = Caution.fixed(self.s, self.epsilon)
        return credal_model(counts, caution, non_mar, self.costs), rows

    def about(self, instance):
        """Return the arguments of ``oracles.infima``."""
        return (*self[:4], instance, *self[5:-1])


def random_problem(seed, most_rows=40, training_gaps=3, n_instances=3):
    rng = np.random.default_rng(seed)
    n_rows, n_classes = rng.integers(2, most_rows), int(rng.integers(2, 4))
    sizes = tuple(int(size) for size in rng.choice([1, 2, 2, 2, 3, 3], rng.integers(1, 4)))
    y = rng.choice(n_classes, n_rows, p=rng.dirichlet(np.ones(n_classes)))
    x = np.empty((n_rows, len(sizes)), int)
    for j, size in enumerate(sizes):
        chances = rng.dirichlet(np.full(size, 2.0), n_classes)
        x[:, j] = [rng.choice(size, p=chances[c]) for c in y]
    x.flat[rng.integers(0, x.size, rng.integers(0, training_gaps + 1))] = -1
    instances = rng.integers(-1, sizes, (n_instances, len(sizes)))
    training, testing = rng.random((2, len(sizes))) < 0.5
    s, epsilon = rng.choice([0.3, 1, 1, 2, 7]), rng.choice([0, 0, 0.05, 0.9])
    return Problem(x, y, sizes, n_classes, instances, training, testing, s, epsilon)


def with_random_costs(problem, seed):
    """Add costs, prevalences or both. One prevalence may be 0."""
    rng = np.random.default_rng([seed, 1])
    cost = tuple(np.exp(rng.normal(0, 1.5, problem.n_classes)))
    shares = rng.dirichlet(np.ones(problem.n_classes))
    if rng.random() < 0.25:
        shares[rng.integers(problem.n_classes)] = 0
    prevalence = tuple(shares / shares.sum())
    return problem._replace(
        cost=None if seed % 3 == 0 else cost, prevalence=None if seed % 3 == 1 else prevalence
    )
