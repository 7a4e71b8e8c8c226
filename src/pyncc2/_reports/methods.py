"""The methods of one run of cv or test, as a paragraph for a paper.

Each sentence is drawn from the finished result, so that it names only figures that are defined.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import PurePath

from pyncc2 import _citations as citations
from pyncc2._learning.classifiers.registry import JNCC2, NBC, NCC2
from pyncc2._learning.run_info import RunInfo
from pyncc2._reports import headline, run_facts
from pyncc2._reports.display import Display
from pyncc2._reports.validation import rows_without_a_class
from pyncc2._validation.result import RunResult
from pyncc2._validation.statistics import intervals
from pyncc2._validation.statistics.metrics import METRICS
from pyncc2._version import __version__
from pyncc2._words import joined, plural, show

_MOST_NAMED = 12  # features or classes in a sentence; more are only counted
_MOST_PREDICTORS = 100  # the same for the lists of all the predictors and the columns left out
_PAIR = (
    "a naive Bayes classifier (NBC) with Laplace smoothing and the naive credal classifier 2 "
    f"(NCC2; {citations.NCC2.cited}), which answers with a set of classes where the data do not "
    "justify a single one"
)
_OF_RISKS = {
    "auc": "the area under the ROC curve (AUC)",
    "calibration_slope": "calibration slope",
    "calibration_intercept": "calibration intercept",
    "observed_expected": "the ratio of observed to expected cases",
    "brier": "Brier score",
    "log_loss": "log loss",
}
_OF_CALLS = {
    "net_benefit": f"net benefit ({citations.NET_BENEFIT.cited})",
    "sensitivity": "sensitivity",
    "specificity": "specificity",
    "ppv": "positive predictive value",
    "npv": "negative predictive value",
}


def paragraph(result: RunResult) -> str:
    """Return the paragraph. ``citations.cited_in`` lists what it cites."""
    run = result.run
    sentences = [
        *_data(run),
        *(_predictors(run) if result.stands_alone else ()),
        *_choices(run),
        *_exclusions(result),
        *_leader(result),
        *(() if result.stands_alone else _rivals(result)),
        *_gaps(result),
        *_doubted_gaps(result),
        *_coverage(run),
        *_decisions(run, with_ncc2=run.shows_jncc2),
        *_validation(result),
        *_figures(result),
        *_pooling(result),
        *(_rivals(result) if result.stands_alone else ()),
        *_comparisons(result),
        *_intervals(result),
    ]
    return " ".join(sentences)


def cross_validation_design(run: RunInfo, shown: Collection[str]) -> list[str]:
    """Return the sentences that hold of any cross-validation, for the classifiers ``shown``."""
    pair = [name for name in JNCC2 if name in shown]
    return [
        " ".join([*_data(run), *_choices(run)]),
        *(_jncc2_settings(run, pair) if pair else ()),
        *_gaps_as_values(run),
        *_decisions(run, with_ncc2=NCC2 in shown),
        _folds(run),
    ]


def _columns(run: RunInfo, names: Iterable[str]) -> list[str]:
    return list(map(show, map(Display(run.schema).name, names)))


def _class(run: RunInfo, label: str | None) -> str:
    return show(Display(run.schema).of_class(label))


def _features(run: RunInfo, names: Sequence[str]) -> str:
    quoted = _columns(run, names)
    if len(names) > _MOST_NAMED:
        return f"{len(names):,} features (among them {joined(quoted[:3])})"
    return joined(quoted)


def _share(value: float) -> str:
    return f"{100 * value:.6g}%"


def _data(run: RunInfo) -> Iterator[str]:
    schema, display = run.schema, Display(run.schema)
    if display.predicted:
        yield f"The outcome to predict was {display.predicted!r}."
    classes = f"{len(schema.classes):,} classes"
    if len(schema.classes) <= _MOST_NAMED:
        pairs = zip(display.classes, run.class_sizes, strict=True)
        classes = joined([f"{size:,} {show(label)}" for label, size in pairs])
    data = "data" if run.is_cross_validation else "training data"
    outcome = "outcome" if display.predicted else f"value of {show(schema.target.name)}"
    yield (
        f"The {data} had {plural(run.rows, 'row')} with a known {outcome} ({classes}) and "
        f"{plural(len(schema.features), 'feature')}."
    )


def _all_of(texts: Sequence[str]) -> str:
    more = len(texts[_MOST_PREDICTORS:])
    return joined([*texts[:_MOST_PREDICTORS], f"{more:,} more"] if more else texts)


def _predictors(run: RunInfo) -> Iterator[str]:
    if names := list(map(repr, map(Display(run.schema).heading, run.schema.names))):
        were = "predictors were" if names[1:] else "predictor was"
        yield f"The candidate {were} {_all_of(names)}."


def _choices(run: RunInfo) -> Iterator[str]:
    """Say how the user chose the columns and the rows, and which rows the reader left out."""
    origin, options = run.schema.origin, run.schema.origin.options
    if options.codebook:
        yield f"A codebook ({PurePath(options.codebook.path).name}) gave the role of each column."
    if options.only:
        yield f"We chose {_features(run, run.schema.names)} as the only features."
    files = {"row": origin.excluded}
    if run.testing is not None:
        files = {"training row": origin.excluded, "testing row": run.testing.excluded}
    for noun, exclusions in files.items():
        for condition, rows, gaps in exclusions:
            if not condition:
                yield f"We excluded {plural(rows, noun)} with a class and no other value."
                continue
            for_gaps = f" ({gaps:,} because that value was missing)" if gaps else ""
            yield (
                f"We kept only the {noun}s that met {show(condition)}, which excluded "
                f"{rows:,}{for_gaps}."
            )


def _exclusions(result: RunResult) -> Iterator[str]:
    run = result.run
    origin, options = run.schema.origin, run.schema.origin.options
    reasons = {options.id or "": "an identifier", **origin.reasons, options.group or "": "groups"}
    left_out = [name for name in origin.left_out if name not in options.score]
    if found := [name for name in left_out if name in reasons]:
        columns = list(map("{} ({})".format, _columns(run, found), map(reasons.get, found)))
        yield f"We left out {_all_of(columns)}."
    if chosen := [name for name in left_out if name not in reasons]:
        yield f"We chose not to use {_all_of(_columns(run, chosen))}."
    places = ("", "") if run.is_cross_validation else ("training ", "testing ")
    counts = [
        plural(count, f"{place}row")
        for count, place in zip(rows_without_a_class(result), places, strict=True)
        if count
    ]
    if counts:
        yield (
            f"We excluded {joined(counts)} with no known class, which assumes that being without "
            "one is unrelated to the class."
        )
    if run.testing and run.testing.seen and not run.testing.is_training:
        verb = "excluded" if run.testing.seen_dropped else "kept, though it flatters the figures,"
        yield f"We {verb} {plural(run.testing.seen, 'testing row')} that training had too."


def _leader(result: RunResult) -> Iterator[str]:
    leader, software = result.leader, f"pyncc2 {__version__}"
    if leader.name in JNCC2:
        yield f"We used {_PAIR}, as implemented in {software}."
    else:
        yield from filter(None, [f"The model was {leader.method}.", leader.how_it_learns])
        yield f"The analysis was done in {software}."


def _rivals(result: RunResult) -> Iterator[str]:
    """Give each rival a clause, and NBC and NCC2 their settings if the report has their details."""
    run = result.run
    rivals = [c.method for c in result.others if c is not result.leader and not c.repeats_a_label]
    if not run.shows_jncc2:
        has_numbers = any(feature.labels is None for feature in run.schema.features)
        cut = f", on numbers discretized after {citations.DISCRETIZER.cited}" if has_numbers else ""
        rivals.append(f"naive Bayes (NBC){cut}")
    elif result.leader.name not in JNCC2:
        rivals.append(_PAIR)
    if rivals:
        yield f"For comparison we also ran {'; '.join(rivals)}."
    blind = [c.name for c in result.others if c.has_own_label and "gap_as_value" not in c.follows]
    if run.gap_valued and blind:
        yield f"Being missing was not taken as a value by {joined(blind)}."
    if run.shows_jncc2:
        yield from _jncc2_settings(run)


def _jncc2_settings(run: RunInfo, names: Sequence[str] = JNCC2) -> Iterator[str]:
    """Say how NBC and NCC2, or one of them, were set up."""
    settings, (s, epsilon) = run.settings, run.settings.prior
    pair = joined([name.upper() for name in names])
    if any(feature.labels is None for feature in run.schema.features):
        yield (
            f"For {pair}, numeric features were discretized by a variant of the minimum "
            f"description length rule ({citations.DISCRETIZER.cited}), and left out where it "
            "found no cut."
        )
    if settings.select_features:
        yield (
            f"The features of {pair} were selected by a forward search on NBC's Brier score "
            "in an inner cross-validation."
        )
    if NCC2 not in names:
        return
    prior = f"NCC2's prior had s = {s:.15g} imaginary {'row' if s == 1 else 'rows'}"
    if epsilon:
        prior += f", of which a share of {epsilon:.15g} was fixed and uniform"
    if settings.caution:
        chosen = "The weight s of NCC2's prior and its fixed share"
        chosen = chosen if run.is_cross_validation else f"{prior}; both"
        prior = f"{chosen} were chosen by the utility u65 in an inner cross-validation"
    yield f"{prior}."


def _gaps(result: RunResult) -> Iterator[str]:
    run = result.run
    data = "the data" if run.is_cross_validation else "the training data"
    if total := sum(run.gaps):
        share = total / (run.rows * len(run.gaps))
        percent = f"{share:.1%}" if share >= 0.001 else "under 0.1%"
        were = "was" if total == 1 else "were"
        yield f"In {data}, {plural(total, 'value')} ({percent}) {were} missing."
    else:
        yield f"No value was missing in {data}."
    yield from _gaps_as_values(run)
    if not total and run.is_cross_validation:
        return
    if own := [learner.name for learner in result.learners if learner.handles_gaps_itself]:
        yield f"The handling of missing values in {joined(own)} was left to that estimator."
    if not run.settings.doubts_gaps:
        yield f"Any {_other_gaps(result)} were taken as missing at random."
    swayed = [c.name for c in result.learners if c.may_learn_from_gaps and c.name not in own]
    if total and swayed:
        yield f"Even so, the scores of {joined(swayed)} can depend on which values were missing."


def _other_gaps(result: RunResult) -> str:
    """Say "other missing values" if an earlier sentence has dealt with some of them."""
    is_left = any(learner.handles_gaps_itself for learner in result.learners)
    return "other missing values" if result.run.gap_valued or is_left else "missing values"


def _gaps_as_values(run: RunInfo) -> Iterator[str]:
    if run.gap_valued:
        yield (
            f"For {_features(run, run.gap_valued)}, being missing was taken as a value of its own, "
            "which assumes that values go missing in the same way in new rows."
        )


def _doubted_gaps(result: RunResult) -> Iterator[str]:
    run, gamma = result.run, result.run.settings.gamma
    if not run.settings.doubts_gaps or run.gap_valued == run.schema.names:
        return
    training, testing, *_ = run.settings.declared
    others = tuple(name for name in run.schema.names if name not in run.gap_valued)
    every = "every other feature" if run.gap_valued else "every feature"
    if not (training or testing):
        training = testing = others
    stages = {"in the training rows": training, "in the rows to classify": testing}
    which = ", and for ".join(
        f"{every if names == others else _features(run, names)} {stage}"
        for stage, names in ({"in all rows": training} if training == testing else stages).items()
        if names
    )
    if gamma is None:
        yield f"We set no limit to how far being missing may depend on the value, for {which}."
    elif gamma == 1:
        yield f"For {which}, we set gamma to 1, at which values are missing at random."
    else:
        yield (
            f"For {which}, we allowed one value to be up to {gamma:.15g} times as likely, in odds, "
            "to go unrecorded as another (gamma)."
        )
    yield (
        f"Probabilities, single answers and their figures take all {_other_gaps(result)} as "
        "missing at random."
    )
    ranged = any("decision_holds" in found.indicators for found in result.figures.values())
    ranges = ", and probabilities have a range, which is no confidence interval" if ranged else ""
    if run.shows_jncc2:
        yield f"The sets allow for the doubt{ranges}."
    else:
        yield "Each probability has a range for the doubt, which is no confidence interval."
    yield from run_facts.gap_limits_of_run(run)
    if ignoring := result.ignoring_doubts:
        yield f"The sets of {joined(ignoring)} are the estimator's own, and ignore the doubt."
    unable = [c.name for c in result.others if not (c.follows_declarations or c.has_foreign_sets)]
    if gamma != 1 and unable and run.shows_jncc2:
        yield f"As {joined(unable)} could not allow for this, no sets are given there."


def _coverage(run: RunInfo) -> Iterator[str]:
    settings = run.settings
    if settings.coverage:
        rows = "all rows" if settings.pooled else "the rows of each class"
        yield (
            "Each classifier with probabilities also gave conformal sets that aim to hold the true "
            f"class in {_share(settings.coverage)} of {rows}, with limits from an inner "
            "cross-validation."
        )


def _decisions(run: RunInfo, *, with_ncc2: bool = True) -> Iterator[str]:
    settings = run.settings
    if settings.prevalence:
        shares = joined(
            [f"{_share(share)} for {_class(run, label)}" for label, share in settings.prevalence]
        )
        unnamed = len(run.schema.classes) - len(settings.prevalence)
        rest = "; the other classes shared the rest as in training" if unnamed > 1 else ""
        yield f"Probabilities were adjusted to a prevalence of {shares}{rest}."
    if settings.threshold:
        also = ", and NCC2's sets followed the same threshold" if with_ncc2 else ""
        yield (
            f"A row was classified as {_class(run, run.positive)} when its probability exceeded "
            f"{_share(settings.threshold)}{also}."
        )
    elif settings.cost:
        costs = [f"{cost:.15g} for {_class(run, label)}" for label, cost in settings.cost]
        if len(costs) < len(run.schema.classes):
            costs.append("1 otherwise")
        yield (
            "Answers minimized the expected cost, where the cost of missing a row was "
            f"{joined(costs)}."
        )


def _folds(run: RunInfo) -> str:
    settings, column = run.settings, run.schema.origin.options.group
    runs = plural(settings.runs, "run")
    folds = f"{runs} of stratified {settings.folds}-fold cross-validation"
    if run.groups is not None:
        (kind,) = ["identical rows"] if column is None else _columns(run, [column])
        groups = f"{run.groups:,} groups of {kind}"
        folds = (
            f"{runs} of leaving out each of the {groups} in turn"
            if run.groups == settings.folds
            else f"{runs} of {settings.folds}-fold cross-validation, in which each of the {groups} "
            "stayed within one fold"
        )
    elif settings.folds == run.rows:
        folds = f"{runs} of leave-one-out cross-validation"
    return (
        f"Performance was estimated by {folds} (seed {settings.seed}). Every step of learning was "
        "repeated inside each training set."
    )


def _validation(result: RunResult) -> Iterator[str]:
    run = result.run
    if run.is_cross_validation:
        yield _folds(run)
        return
    assert run.testing is not None
    rows = plural(result.figures[NBC].indicators["accuracy"].rows, "row")
    groups = "" if run.groups is None else f", in {plural(run.groups, 'group')}"
    if run.testing.is_training:
        yield f"Performance was measured on the training data itself ({rows}), which flatters it."
    else:
        yield f"Performance was measured on a testing set of {rows} with a known class{groups}."
    if run_facts.uses_the_seed(run):
        yield f"The seed was {run.settings.seed}."


def _defined(result: RunResult) -> dict[str, bool]:
    """Map each figure that the report gives for any classifier to whether it has an interval."""
    found: dict[str, bool] = {}
    of_classifiers = (figures.indicators for figures in result.figures.values())
    for indicators in (*of_classifiers, *(score.indicators for score in result.scores)):
        for key, estimate in indicators.items():
            if estimate.mean is not None:
                found[key] = found.get(key, False) or estimate.low is not None
    return found


def _figures(result: RunResult) -> Iterator[str]:
    run, defined = result.run, _defined(result)
    commonest = " beside that of always giving the commonest training class"
    baseline = "" if result.is_risk_model else commonest
    of_sets = (
        f"We report accuracy{baseline} and, for sets, the share of rows that get one class "
        f"(determinacy) and the utilities u65 and u80 ({citations.UTILITY.cited})."
    )
    sentences = [of_sets] if run.shows_jncc2 else []
    if run.positive is not None and result.threshold is not None:
        rest = " against all others" if len(run.schema.classes) > 2 else ""
        of_risks, of_calls = (
            joined([words for key, words in names.items() if key in defined])
            for names in (_OF_RISKS, _OF_CALLS)
        )
        at = f"at a threshold of {headline.threshold(result)}, {of_calls}"
        sentences.append(
            f"With {_class(run, run.positive)} as the positive class{rest}, we report "
            f"{'; and '.join(filter(None, [of_risks, of_calls and at]))}."
        )
    yield from reversed(sentences) if result.is_risk_model else sentences
    if result.is_risk_model and result.figures[result.leader.name].curves:
        yield "The calibration curve is a kernel-weighted mean over the ranks of the risks."
    weighted = [key for key in defined if METRICS[key].is_weighted]
    if run.settings.prevalence and weighted:
        names = joined([METRICS[key].label for key in weighted if key != "net_benefit_treat_all"])
        yield f"Rows were weighted to the prevalence for {names}, and not for the other figures."
    if run.is_cross_validation:
        which = "Every figure comes"
        if run.groups is None and run.shows_jncc2:
            which = (
                "Accuracy and the figures of the sets are means over the folds. Any others, and "
                "those by class, come"
            )
        elif run.groups is None:
            which = "Accuracy is a mean over the folds. Every other figure comes"
        sentence = f"{which} from the out-of-fold predictions of a whole run"
        if run.settings.runs > 1:
            sentence += ", averaged over the runs"
        yield sentence + ("; AUC compares only rows of one fold." if "auc" in defined else ".")


def _pooling(result: RunResult) -> Iterator[str]:
    if result.auc == "pooled_auc":
        yield (
            f"The pooled AUC is a random-effects mean ({citations.RANDOM_EFFECTS.cited}) of the "
            f"logits of the AUCs in the groups with at least {intervals.FEWEST_ROWS} positive and "
            f"{intervals.FEWEST_ROWS} other rows. Its interval is that of "
            f"{citations.HARTUNG_KNAPP.cited}, or the normal one if that is wider, and is not "
            "widened further."
        )
        if result.differences:
            yield "A difference in it pools the groups' differences alike, but without the logit."


def _differences(result: RunResult) -> list[str]:
    """Return the keys of the figures in which the leader is set against any rival."""
    found = (pair for by_key in result.differences.values() for pair in by_key.items())
    return list(dict.fromkeys(key for key, estimate in found if estimate.mean is not None))


def _comparisons(result: RunResult) -> Iterator[str]:
    if scores := _columns(result.run, (score.column for score in result.scores)):
        yield f"As existing scores we judged {joined(scores)}, on the rows that had a value."
    for name, score in zip(scores, result.scores, strict=True):
        if score.is_reversed:
            turned = "1 minus the score" if score.is_probability else "its negative"
            yield (
                f"The score {name} was turned round, because its AUC in these rows was clearly "
                f"under 0.5, so its figures are for {turned}."
            )
    if labels := [METRICS[key].label for key in _differences(result)]:
        yield f"Differences from rivals in {joined(labels)} are paired by row."
    if columns := _columns(result.run, result.subgroups):
        yield (
            f"The figures are also given for each value of {joined(columns)}, from the same "
            "predictions and with no correction for multiple comparisons."
        )


def _intervals(result: RunResult) -> Iterator[str]:
    run, has_interval = result.run, _defined(result)
    if not any(has_interval.values()):
        return

    def named(*keys: str) -> list[str]:
        return [_OF_RISKS[key] for key in keys if has_interval.get(key)]

    kinds = [f"score intervals ({citations.WILSON.cited}) for shares and other bounded figures"]
    if has_interval.get("auc"):
        kinds[0] += f", with a nonparametric variance for AUC ({citations.DELONG.cited})"
    if skewed := named("log_loss", "observed_expected"):
        limits = f"cube-root approximations to the gamma limits of {citations.GAMMA.cited}"
        kinds.append(f"{limits} for {joined(skewed)}")
    paired = ["the differences"] if _differences(result) else []
    if paired and result.auc == "pooled_auc":
        paired = ["the other differences"]
    if normal := [*named("calibration_slope", "calibration_intercept"), *paired]:
        kinds.append(f"Wald intervals for {joined(normal)}")
    yield f"The 95% confidence intervals are {'; '.join(kinds)}."
    if run.groups is not None:
        yield (
            "Their variances come from the groups' totals, scaled as in a jackknife and no less "
            "than those of independent rows, with quantiles of Student's t."
        )
    if run.is_cross_validation:
        rule = intervals.widening_in_words(run.distinct_runs, has_auc="auc" in has_interval)
        yield (
            "They rest on the size of the data, and not on rows times runs. Since such intervals "
            f"are too narrow in cross-validation ({citations.NARROW_INTERVALS.cited}), each side "
            f"of a learnt classifier's interval was {rule}."
        )
