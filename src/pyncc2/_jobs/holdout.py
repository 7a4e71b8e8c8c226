"""Classifying the rows of another table, and scoring the answers where the classes are known."""

import numpy as np

from pyncc2._arrays import Bools, Floats, Ints
from pyncc2._errors import DataError
from pyncc2._evaluation.indicators import Scorer, Tally
from pyncc2._jobs import answers
from pyncc2._jobs.hints import hints
from pyncc2._jobs.learning import labelled_rows, training_sample
from pyncc2._jobs.model import Fitted, fit, overridden
from pyncc2._jobs.results import Predictions, Result, Run, result_of
from pyncc2._jobs.settings import Settings
from pyncc2._models import decision
from pyncc2._table.align import Aligned, align
from pyncc2._table.table import Table


def begin(
    command: str, training: Table | Fitted, testing: Table, settings: Settings
) -> tuple[Run, Aligned, list[str]]:
    """Learn from a table or take a stored model, and put the testing rows in its terms."""
    aligned = align(testing, training.schema, with_class=command == "test")
    stored = isinstance(training, Fitted)
    fitted, notices = (
        overridden(training, settings) if isinstance(training, Fitted) else fit(training, settings)
    )
    asked = fitted.ask(aligned.columns, len(testing.lines))
    run = describe(command, fitted, settings)._replace(testing=testing, asked=asked, stored=stored)
    return run, aligned, [*notices, *testing.notices, *aligned.notices]


def describe(command: str, fitted: Fitted, settings: Settings) -> Run:
    """Return the run of one model, with the settings that the model really has."""
    settings = settings._replace(
        s=fitted.s,
        epsilon=fitted.epsilon,
        caution="auto" if fitted.automatic else None,
        select_features=fitted.selected is not None,
        declarations=fitted.declarations,
    )
    gaps = tuple(int(table[0].sum()) for table in fitted.tables)
    run = Run(command, fitted.schema, settings, int(fitted.classes.sum()), gaps, Tally())
    answers.observe_models(run.tally, fitted.counts(), fitted.caution)
    return run._replace(fitted=fitted)


def classify(command: str, training: Table | Fitted, testing: Table, settings: Settings) -> Result:
    """Run ``test``, which needs the testing rows' classes, or ``predict``, which ignores them."""
    run, aligned, notices = begin(command, training, testing, settings)
    assert run.asked is not None
    classes = run.schema.classes
    found = answers.answer(*run.asked)
    answers.observe_answers(run.tally, *run.asked, found)

    def predictions(label: Ints, scores: Floats, sets: Bools, log_ambiguity: Floats) -> Predictions:
        labels = tuple(classes[c] for c in label.tolist())
        return Predictions(labels, scores, sets, np.exp(log_ambiguity))

    posterior = decision.posteriors(found.log_scores)
    ambiguity = decision.log_ambiguity(found.log_scores)
    alone = found.nbc[:, None] == np.arange(len(classes))
    predicted = {
        "nbc": predictions(found.nbc, posterior, alone, ambiguity),
        "ncc2": predictions(found.best_of_set(), posterior, found.sets, ambiguity),
    }

    scorer, known = None, np.empty(0, np.intp)
    if aligned.labels is not None:
        known, unlabelled = labelled_rows(aligned.labels, testing, " of the indicators")
        if not len(known):
            raise DataError(
                f"{testing.origin.path}: no row has a class, so there is nothing to test. Use "
                "'pyncc2 predict' for rows of unknown class."
            )
        notices += unlabelled
        scorer = Scorer(np.zeros_like(known), aligned.labels[known], len(classes))
        answers.score(scorer, found.take(known), ranked=bool(settings.classifiers))

    table = training if isinstance(training, Table) else None
    if table is not None and settings.classifiers:
        from pyncc2._models.numerical.classifier import Prepared

        prepared = Prepared(training_sample(table)[0])
        for choice in settings.classifiers:
            own = prepared.decide(choice, aligned.columns, len(testing.lines))
            scores = own.scores(choice.kind.bayesian)
            predicted[choice.name] = predictions(
                own.label, scores, own.plausible, own.log_ambiguity
            )
            if scorer:
                answers.score_decision(scorer, choice.name, own.take(known))
    if scorer:
        run.tally.merge(scorer.tally)
    return result_of(run, predicted, notices + hints(run.tally, run.schema, table))
