"""Slow, obvious versions of the fast routines, written straight from the definitions."""

import itertools
import math
from collections import Counter

import numpy as np

GAP = -1


def entropy(labels):
    return -sum(n / len(labels) * math.log2(n / len(labels)) for n in Counter(labels).values())


def cuts(values, labels, lowest=True):
    """Fayyad-Irani cuts by plain recursion."""
    rows = [(v, c) for v, c in zip(values, labels, strict=True) if not math.isnan(v)]
    distinct = sorted({v for v, _ in rows})
    everyone = [c for _, c in rows]
    allowed = []
    for low, high in itertools.pairwise(distinct):
        if len({c for v, c in rows if v in (low, high)}) == 1:
            continue
        below = [c for v, c in rows if v <= low]
        above = [c for v, c in rows if v > low]
        n, k, e = len(rows), len(set(everyone)), entropy(everyone)
        gain = e - (len(below) * entropy(below) + len(above) * entropy(above)) / n
        parts = len(set(below)) * entropy(below) + len(set(above)) * entropy(above)
        cost = (math.log2(n - 1) + math.log2(3**k - 2) - k * e + parts) / n
        if gain > cost and gain > 0 and (lowest or len(above) > 1):
            allowed.append(((low + high) / 2, gain))
    if not allowed:
        return []
    best = max(gain for _, gain in allowed)
    cut = next(cut for cut, gain in allowed if gain >= best - 1e-12)
    below = zip(*[row for row in rows if row[0] <= cut], strict=True)
    above = zip(*[row for row in rows if row[0] > cut], strict=True)
    return [*cuts(*below, lowest), cut, *cuts(*above, False)]


def nbc_posterior(x, y, sizes, n_classes, instance, prevalence=None):
    scores = []
    for c in range(n_classes):
        of_class = x[y == c]
        score = len(of_class) + 1 if prevalence is None else prevalence[c]
        for j, value in enumerate(instance):
            if value != GAP and sizes[j] > 1:
                score *= ((of_class[:, j] == value).sum() + 1) / (
                    (of_class[:, j] != GAP).sum() + sizes[j]
                )
        scores.append(score)
    return np.array(scores) / sum(scores)


def completions(table, sizes, non_mar):
    """Yield the table with its non-MAR gaps filled in every possible way."""
    gaps = [(i, j) for i, j in np.argwhere(table == GAP) if non_mar[j]]
    for values in itertools.product(*(range(sizes[j]) for _, j in gaps)):
        filled = table.copy()
        for (i, j), value in zip(gaps, values, strict=True):
            filled[i, j] = value
        yield filled


def infima(x, y, sizes, n_classes, instance, training, testing, s, epsilon, prevalence, free=None):
    """Return inf ln(P(a) / P(b)) for all classes a and b, by enumeration and a search of priors.

    A prior gives t of the free rows to b and the rest to a. Of a's share none has the
    instance's values and of b's all have, since the ratio is monotone in both. Classes that
    take no part get NaN.
    """
    fixed = epsilon * s / len(set(y))
    classes = taking_part(y, n_classes, epsilon, prevalence)
    free = (1 - epsilon) * s if free is None else free
    instance = np.array(instance)
    skipped = [
        sizes[j] < 2
        or (
            epsilon > 0
            and value != GAP
            and not (x[:, j] == value).any()
            and not (training[j] and (x[:, j] == GAP).any())
        )
        for j, value in enumerate(instance)
    ]
    result = np.full((n_classes, n_classes), np.nan)
    for table, (row,) in itertools.product(
        completions(x, sizes, training), list(completions(instance[None], sizes, testing))
    ):
        features = [j for j, value in enumerate(row) if value != GAP and not skipped[j]]

        def log_joint(c, imaginary, matching, table=table, row=row, features=features):
            of_class = table[y == c]
            total = np.log(len(of_class) + fixed + imaginary)
            if prevalence is not None:
                total = np.full_like(total, np.log(prevalence[c]))
            for j in features:
                count = (of_class[:, j] == row[j]).sum() + fixed / sizes[j] + matching
                total = total + np.log(count / ((of_class[:, j] != GAP).sum() + fixed + imaginary))
            return total

        for a, b in itertools.permutations(classes, 2):
            low, high = free * 1e-14, free * (1 - 1e-14)
            for _ in range(4):  # a grid that closes in on its of_class minimum
                t = np.linspace(low, high, 101)
                with np.errstate(divide="ignore"):
                    ratio = log_joint(a, free - t, 0 * t) - log_joint(b, t, t)
                best = ratio.argmin()
                low, high = t[max(best - 1, 0)], t[min(best + 1, 100)]
            result[a, b] = np.fmin(result[a, b], ratio[best])
    return result


def taking_part(y, n_classes, epsilon, prevalence):
    occurring = [c for c in range(n_classes) if prevalence is None or prevalence[c] > 0]
    return [c for c in occurring if epsilon == 0 or (y == c).any()] or occurring


def undominated(log_infima, problem):
    """Return the classes that no other beats in expected cost, whatever the prior and the gaps."""
    n = problem.n_classes
    present = taking_part(problem.y, n, problem.epsilon, problem.prevalence)
    log_cost = np.log(np.ones(n) if problem.cost is None else problem.cost)
    beats = log_infima > log_cost[None, :] - log_cost[:, None] + 1e-9
    return np.isin(range(n), present) & ~beats.any(axis=0)
