"""A model learnt from one training set, the options that apply to it, and its rows' fingerprint."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from pyncc2._arrays import Bools, Ints, Sample, Values, is_missing
from pyncc2._data.checks.drift import TrainingProfile, profile_of
from pyncc2._data.table.roles import require_a_feature, require_two_classes
from pyncc2._data.table.spelling import are_distinct, label_key
from pyncc2._data.table.table import Schema, TypedTable
from pyncc2._errors import DataError, Flag, OptionError, needs_the_rows
from pyncc2._learning.classifiers.additive import AdditiveModel
from pyncc2._learning.classifiers.answer import Answer, Assumptions, Query, by_weight
from pyncc2._learning.classifiers.band_counts import BandCounts
from pyncc2._learning.classifiers.base import Learner
from pyncc2._learning.classifiers.counting import CountModel, counted
from pyncc2._learning.classifiers.registry import JNCC2, NBC, learners_of
from pyncc2._learning.classifiers.training import TrainingSet
from pyncc2._learning.model_validation import ModelValidation
from pyncc2._learning.preparation import (
    assumptions_of,
    positive_class,
    task_of,
    with_names_resolved,
)
from pyncc2._learning.run_info import RunInfo
from pyncc2._options.option import FIXED, OVERRIDES, options_of
from pyncc2._options.settings import NAMING, NonMarFeatures, Settings
from pyncc2._words import listing, show

_TOO_EXTREME = "NBC's probabilities are too extreme to weigh against costs or prevalences"


class Caveats(NamedTuple):
    """What a saved model can't vouch for. A model that has just been learnt has no caveats."""

    learnt_from_gaps: tuple[str, ...] = ()
    """The classifiers that may have learnt from which values were missing."""
    empty_columns_unknown: bool = False
    """Whether it doesn't know which columns were left out only for being empty."""
    validated_otherwise: bool = False
    """Whether its validation was under other costs or prevalences than those in force."""


class FittedModel(NamedTuple):
    """The models that a run's classifiers learnt from one training set, and its options."""

    schema: Schema
    settings: Settings
    """The options in force. s and epsilon are set, also where automatic caution chose them."""
    counted: CountModel
    """The cuts and counts of NBC and NCC2."""
    others: Mapping[str, Any] = {}
    """The model of each classifier that needs more than the counts."""
    batches: tuple[str, ...] = ()
    """A digest of each batch of rows that it has had."""
    profiles: Mapping[int, TrainingProfile] = {}
    """By a numeric feature's place, how its training values are spread."""
    band_counts: Mapping[int, BandCounts] = {}
    """By a numeric feature's place, the bands for gamma. NBC needs only those without a cut."""
    caveats: Caveats = Caveats()
    validation: ModelValidation | None = None

    @property
    def declarations(self) -> NonMarFeatures:
        """The features that are non-MAR."""
        return self.settings.declared

    @property
    def scoring_leader(self) -> str:
        """The leader or, if that gives only sets, the classifier whose scores it has."""
        return self.learner(self.settings.leader).leans_on or self.settings.leader

    def learners(self) -> list[Learner[Any]]:
        """Return its classifiers."""
        return learners_of(self.settings)

    def learner(self, name: str) -> Learner[Any]:
        """Return one of its classifiers."""
        return next(learner for learner in self.learners() if learner.name == name)

    def model_of(self, learner: Learner[Any]) -> Any:
        """Return what one of its classifiers learnt."""
        return self.others.get(learner.name, self.counted)

    def with_own_scores(self) -> list[Learner[Any]]:
        """Return the classifiers whose scores come neither from the counts nor from another's."""
        return [each for each in self.learners() if each.name in self.others and not each.leans_on]

    @property
    def assumptions(self) -> Assumptions:
        """What the options in force say of the gaps, the costs and the prevalences."""
        return assumptions_of(self.settings, self.schema)

    def query(
        self, columns: Sequence[Values], n_rows: int, unknown: Mapping[int, Ints] | None = None
    ) -> Query:
        """Return rows in the schema's terms, ready to be classified."""
        band_counts = (
            self.counted.band_counts(self.band_counts) if self.others else self.band_counts
        )
        return Query(columns, n_rows, self.assumptions, unknown, band_counts)

    def answer(self, learner: Learner[Any], query: Query) -> Answer:
        """Return one classifier's answers. If it ``leans_on`` another, ask that one first."""
        query.answers[learner.name] = learner.classify(self.model_of(learner), query)
        return query.answers[learner.name]

    def additive_model(self, learner: Learner[Any]) -> AdditiveModel | None:
        """Return one classifier's model as a sum of terms, if it is one."""
        return learner.additive_model(self.model_of(learner), self.assumptions)

    def leaning(self) -> tuple[Learner[Any], list[str]]:
        """Return the leader, and the features that it uses, with the one it leans on most first."""
        leader = self.learner(self.settings.leader)
        scoring = self.learner(self.scoring_leader)
        weights = scoring.reliance(self.model_of(scoring), self.assumptions)
        assert weights is not None  # every classifier that can be saved tells
        return leader, [self.schema.names[j] for j in by_weight(weights)]

    def with_settings(self, settings: Settings) -> "FittedModel":
        """Check settings against the schema, and put them in force."""
        counted = self.counted
        settings = with_names_resolved(settings, self.schema, counted.classes)
        s, epsilon = settings.prior
        places = map(self.schema.names.index, settings.gap_as_value)
        gap_valued = frozenset(j for j in places if counted.tables[j][0].any())
        counted = counted._replace(s=s, epsilon=epsilon, gap_valued=gap_valued)
        return self._replace(settings=settings, counted=counted)

    def uncut(self) -> list[str]:
        """Return the numeric features that have one bin."""
        counted = self.counted
        return [self.schema.names[j] for j in counted.uncut if j not in counted.gap_valued]

    def unused(self) -> list[str]:
        """Return the features that none of its classifiers looks at."""
        if self.with_own_scores():
            is_unused = [not table[1:].any() for table in self.counted.tables]
        else:
            is_unused = (~self.counted.counts().used[0]).tolist()
        return list(itertools.compress(self.schema.names, is_unused))

    def run(self, command: str, *, stored: bool) -> RunInfo:
        """Return the facts about the model with which a command's report opens."""
        names, counts, validation = self.schema.names, self.counted.counts(), self.validation
        is_of_the_leader = validation and validation.classifier == self.scoring_leader
        return RunInfo(
            command=command,
            schema=self.schema,
            settings=self.settings,
            class_sizes=tuple(self.counted.classes.tolist()),
            gaps=tuple(int(table[0].sum()) for table in self.counted.tables),
            dropped=dict(zip(names, map(int, counts.sizes[0] < 2), strict=True)),
            used=dict(zip(names, map(int, counts.used[0]), strict=True)),
            cautions=[(*self.settings.prior, 1)],
            stored=stored,
            constant=tuple(
                names[j]
                for j, of in self.band_counts.items()
                if len(of.values) == 1 and of.counts[0].any()
            ),
            learnt_from_gaps=tuple(
                name for name in self.settings.classifiers if name in self.caveats.learnt_from_gaps
            ),
            validation=validation if is_of_the_leader else None,
            validated_otherwise=self.caveats.validated_otherwise,
        )

    def for_any_file(self) -> "FittedModel":
        """Keep the encoding of the training file only for new files that are not Unicode."""
        options = self.schema.origin.options
        return self.with_reading(encoding=None, code_page=options.encoding or options.code_page)

    def with_reading(self, **changes: Any) -> "FittedModel":
        """Change the options by which the model reads new files."""
        origin = self.schema.origin
        origin = origin._replace(options=origin.options._replace(**changes))
        return self._replace(schema=self.schema._replace(origin=origin))


def fit(
    table: TypedTable, settings: Settings, *, to_keep: bool = False, new_gaps: Bools | None = None
) -> tuple[FittedModel, list[str]]:
    """Learn from a table. A model ``to_keep`` can be saved, and remembers its batch of rows."""
    if to_keep:
        require_savable(settings)
        require_a_feature(table)
    task, notices = task_of(table, settings, new_gaps)
    learners, training = learners_of(task.settings), TrainingSet.whole(task)
    counts = training.shared(counted)
    models = {learner.name: training.shared(learner.fit) for learner in learners}
    settings = task.settings._replace(
        s=counts.s,
        epsilon=counts.epsilon,
        declarations=settings.declared._replace(notices=()),
    )
    others = {name: model for name, model in models.items() if model is not counts}
    batches = (digest_of(task.sample, table.schema),) if to_keep else ()
    numeric = [j for j, size in enumerate(task.sample.sizes) if size is None]
    band_counts = {j: BandCounts.of(task.sample, j) for j in (numeric if others else counts.uncut)}
    profiles = {j: profile for j in numeric if (profile := profile_of(task.sample.columns[j]))}
    fitted = FittedModel(table.schema, settings, counts, others, batches, profiles, band_counts)
    fitted = fitted.for_any_file() if to_keep else fitted
    return fitted, notices + fitted.run("fit", stored=False).idle_declarations()


def require_savable(settings: Settings) -> None:
    """Refuse the classifiers that no model file can hold."""
    for learner in learners_of(settings):
        if not learner.can_be_saved:
            raise OptionError(
                Flag("--classifier", learner.name),
                " can't be saved in a model. Give the training file to test or predict instead.",
            )


def to_update(fitted: FittedModel, settings: Settings) -> tuple[FittedModel, list[str]]:
    """Return a model that can take more rows. Naming only NBC or NCC2 drops the others."""
    path, named = fitted.schema.origin.path, settings.classifiers
    if not fitted.others:
        return _overridden(fitted, settings)
    if not named or not set(named) <= set(JNCC2):
        raise DataError(
            f"{path}: {listing(fitted.others)} can't be updated, since a model holds no rows to "
            "learn from again. Fit a new model on all the rows, or pass ",
            Flag("--classifier", NBC),
            " to keep and update only NBC and NCC2.",
        )
    kept = fitted.settings._replace(classifiers=named, coverage=None, pooled=False)
    band_counts = {
        j: fitted.band_counts[j] for j in fitted.counted.uncut if j in fitted.band_counts
    }
    counts_only, notices = _overridden(
        fitted._replace(settings=kept, others={}, band_counts=band_counts), settings
    )
    return counts_only, [f"The updated model no longer holds {listing(fitted.others)}.", *notices]


def model_from(
    training: TypedTable | FittedModel, settings: Settings
) -> tuple[FittedModel, list[str]]:
    """Learn from a table, or take a stored model with the options given."""
    if isinstance(training, FittedModel):
        fitted, notices = _overridden(training, settings)
        return fitted, notices + fitted.run("fit", stored=True).idle_declarations()
    require_two_classes(training)
    return fit(training, settings)


def digest_of(sample: Sample, schema: Schema) -> str:
    """Fingerprint the rows, whatever their order, their file's format or their labels' order."""
    import hashlib

    cells = np.empty((len(sample.labels), len(sample.columns) + 1), "<u8")
    attributes = (*schema.features, schema.target)
    for j, column in enumerate((*sample.columns, sample.labels)):
        labels = attributes[j].labels
        if labels is None:  # one pattern of bits for all gaps, and one for both zeros
            cells[:, j] = np.nan_to_num(column + 0.0, nan=np.inf).view(np.uint64)
        else:
            keys = map(label_key, labels) if are_distinct(labels) else labels
            marks = (hashlib.sha256(key.encode(errors="replace")).digest()[:8] for key in keys)
            cells[:, j] = np.frombuffer(b"".join(marks) + bytes(8), "<u8")[column]
    rows = np.sort(cells.view(f"S{cells.itemsize * cells.shape[1]}"), axis=0)
    return hashlib.sha256(rows.tobytes()).hexdigest()


def earlier_digests(sample: Sample, schema: Schema) -> Iterator[str]:
    """Yield each digest under which a model may have stored these rows, with today's first.

    A column that was empty at first joins the model's features later, as the last one. Rows that
    the model had before then were fingerprinted without it.
    """
    yield digest_of(sample, schema)
    while sample.columns and is_missing(sample.columns[-1]).all():
        sample = sample._replace(columns=sample.columns[:-1])
        schema = schema._replace(features=schema.features[:-1])
        yield digest_of(sample, schema)


def _overridden(fitted: FittedModel, settings: Settings) -> tuple[FittedModel, list[str]]:
    """Apply the options that were given to a stored model, or refuse those that need its rows."""
    if settings.estimators:
        raise needs_the_rows(Flag("--classifier"))
    if settings.folds != Settings().folds:
        raise needs_the_rows(Flag("--folds"))
    notices = []
    changes: dict[str, Any] = {}
    for name, option in options_of(Settings).items():
        given, stored = getattr(settings, name), getattr(fitted.settings, name)
        if option.in_model is None:
            changes[name] = given
        elif given == Settings._field_defaults[name]:
            continue
        elif option.in_model == OVERRIDES:
            changes[name] = given
            old = option.check.show(stored) if stored not in (None, ()) else "default"
            if stored is not None or option.topic != NAMING:
                notices.append(
                    f"{option.flag} {option.check.show(given)} overrides the model's {old}."
                )
        elif option.in_model == FIXED and not _holds(stored, given):
            raise needs_the_rows(
                Flag(option.flag, given[0] if name == "classifiers" and len(given) == 1 else None)
            )
    if settings.classifiers:  # the first that is named leads
        named = (*settings.classifiers, *fitted.settings.classifiers)
        changes["classifiers"] = tuple(dict.fromkeys(named))
    if settings.s is not None or settings.epsilon is not None:
        changes["caution"] = None
    if (declarations := settings.declarations) is not None:
        source = declarations.source or "the call"
        notices += [*declarations.notices, f"The declarations of {source} override the model's."]
        changes["declarations"] = declarations._replace(notices=())
    if settings.has_costs:  # one way of saying the costs replaces the other
        if fitted.settings.has_costs and bool(settings.cost) != bool(fitted.settings.cost):
            notices.append("The costs given replace the model's.")
        changes |= {"cost": settings.cost, "threshold": settings.threshold}
    changed = fitted.with_settings(fitted.settings._replace(**changes))
    was, now = fitted.settings, changed.settings
    turns_costs_round = was.threshold != 0.5 and now.positive != was.positive
    if was.threshold and turns_costs_round and not settings.has_costs:
        raise DataError(
            f"{fitted.schema.origin.path}: its threshold is for {show(was.positive or '')}, "
            f"not {show(now.positive or '')}. Pass ",
            Flag("--threshold", round(1 - was.threshold, 12)),
            " too to keep its answers, or ",
            Flag("--threshold", was.threshold),
            " to turn its costs round.",
        )
    if was.coverage and now.prevalence != was.prevalence:
        raise OptionError(
            Flag("--prevalence"),
            " would undo the limits that the model holds for its coverage. Give the training "
            "file instead.",
        )
    if now.has_costs_or_prevalences and not now.classifiers:  # NBC would lead, unasked
        if settings.has_costs_or_prevalences:
            raise DataError(
                f"{fitted.schema.origin.path}: {_TOO_EXTREME}, and this model has no evidence "
                "classifier to take its place. Fit it again with these options, or pass ",
                Flag("--classifier", NBC),
                " to use NBC all the same.",
            )
        notices.append(f"{_TOO_EXTREME}. Fit the model again, and the evidence classifier leads.")
    is_other = _decision_of(changed) != _decision_of(fitted)
    return changed._replace(caveats=changed.caveats._replace(validated_otherwise=is_other)), notices


def _decision_of(fitted: FittedModel) -> object:
    """Return all that turns probabilities into answers, and says which figures are positive."""
    settings = fitted.settings
    positive = positive_class(settings.positive, fitted.schema, fitted.counted.classes)
    return positive, settings.threshold or 0.5, settings.cost, settings.prevalence


def _holds(stored: Any, given: Any) -> bool:
    """Tell whether a model was already learnt with an option's value."""
    if isinstance(given, tuple):
        return set(map(str.lower, given)) <= {*map(str.lower, stored), *JNCC2}
    return bool(stored == given)
