"""Explanations for the rows of a table."""

import dataclasses
import numbers
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from pyncc2._arrays import MISSING, Floats, Values, blocks
from pyncc2._errors import DataError
from pyncc2._induction import naive_bayes
from pyncc2._induction.bounds import posterior_bounds, robustness
from pyncc2._induction.sets import credal_sets
from pyncc2._jobs.explain.case import Case
from pyncc2._jobs.explain.causes import find_causes, find_measurements
from pyncc2._jobs.explain.findings import Evidence, Explanation
from pyncc2._jobs.explain.words import sentences
from pyncc2._jobs.holdout import Learnt, begin
from pyncc2._jobs.model import Fitted
from pyncc2._jobs.parallel import Progress
from pyncc2._jobs.run import Run
from pyncc2._jobs.study import assumptions_of
from pyncc2._models import decision
from pyncc2._table.labels import number_label
from pyncc2._table.table import Table
from pyncc2._words import plural

_ROWS_AT_ONCE = 500


class Explained(NamedTuple):
    """The explanations of a run."""

    run: Run
    explanations: list[Explanation]
    notices: tuple[str, ...]


def explain(
    learnt: Learnt,
    new: Table,
    rows: Sequence[int] | None = None,
    progress: Progress | None = None,
) -> Explained:
    """Explain every row, or those numbered (from 1) in ``rows``."""
    n_rows = len(new.lines)
    for row in rows or ():
        if not isinstance(row, numbers.Integral) or not 1 <= row <= n_rows:
            raise DataError(
                f"{new.origin.path}: there is no row {row}; it has {plural(n_rows, 'row')}. Give "
                f"--row a number from 1 to {n_rows}."
            )
    fitted, run, aligned, notices = begin("explain", learnt, new)
    wanted = np.arange(n_rows) if rows is None else np.array(rows, np.intp) - 1
    explanations: list[Explanation] = []
    for part in blocks(len(wanted), 1, _ROWS_AT_ONCE):
        columns = [column[wanted[part]] for column in aligned.columns]
        explanations += _explain(fitted, columns, (wanted[part] + 1).tolist())
        if progress:
            progress(part.stop, len(wanted))
    return Explained(run, explanations, tuple(notices))


def _explain(fitted: Fitted, columns: list[Values], numbers: list[int]) -> Iterator[Explanation]:
    classes = fitted.schema.classes
    codes = np.array(fitted.counted.codes(columns), np.intp).reshape(len(columns), len(numbers))
    non_mar = assumptions_of(fitted.settings, fitted.schema).non_mar
    case = Case(fitted, fitted.counted.counts(), non_mar, codes, np.zeros(codes.shape, bool))
    model, rows = case.ask()
    scores, sets = naive_bayes.log_scores(case.counts, rows), credal_sets(model, rows)
    nbc = decision.best_class(scores)
    chances = decision.posteriors(scores), *posterior_bounds(model, rows)
    robust = robustness(model, rows)
    terms = naive_bayes.log_likelihoods(case.counts)[0]

    vague = np.flatnonzero(sets.sum(axis=1) > 1)
    causes = dict(zip(vague.tolist(), find_causes(case.take(vague), sets[vague]), strict=True))
    measurements = dict(zip(vague.tolist(), find_measurements(case.take(vague)), strict=True))
    # The rival is the likeliest other class, and one with training rows if there is such.
    others = ~sets & (fitted.counted.classes > 0)
    rivals = decision.best_class(scores, np.where(others.any(axis=1, keepdims=True), others, ~sets))
    for i, number in enumerate(numbers):
        evidence: list[Evidence] = []
        if i not in causes and len(classes) > 1:
            own = terms[rows.slots[:, i]]
            weights = own[:, sets[i].argmax()] - own[:, rivals[i]]
            evidence = _evidence(case, columns, i, weights, classes[rivals[i]])
        posterior, lower, upper = (dict(zip(classes, c[i].tolist(), strict=True)) for c in chances)
        found = Explanation(
            number,
            case.labels(sets[i]),
            classes[nbc[i]],
            posterior,
            lower,
            upper,
            float(robust[i]),
            tuple(evidence),
            tuple(causes.get(i, ())),
            tuple(measurements.get(i, ())),
        )
        yield dataclasses.replace(found, sentences=sentences(found, float(model.free[0])))


def _evidence(
    case: Case, columns: list[Values], row: int, weights: Floats, rival: str
) -> list[Evidence]:
    """Return the observed features in use, from the strongest for to the strongest against."""
    evidence = []
    for j in np.argsort(-weights, kind="stable").tolist():
        feature, code = case.fitted.schema.features[j], int(case.codes[j, row])
        if code != MISSING and case.counts.used[0, j]:
            value, interval = case.value(j, code), None
            if feature.labels is None:
                value, interval = number_label(columns[j][row]), value
            ratio = float(np.exp(weights[j]))
            evidence.append(Evidence(feature.name, value, interval, rival, ratio))
    return evidence
