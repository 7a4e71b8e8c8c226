"""The options that say how to read a table, what to learn and how to validate it."""

import math
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, NamedTuple

from pyncc2._errors import Flag, OptionError
from pyncc2._options.codebook import Codebook
from pyncc2._options.option import (
    BLANKINGS,
    FIXED,
    OVERRIDES,
    PROSE,
    SHARE,
    SIZES,
    SWITCH,
    TEXT,
    TEXTS,
    TOKENS,
    Blanking,
    Option,
    by_class,
    checked,
    number,
    one_of,
    options_of,
    whole,
)

# The topics. A command takes the options of some, and they are the headings of --help.
READING = "reading the data"
JUDGING = "subgroups and existing scores"
TESTING = "overlap with the training rows"
FOLDS = "cross-validation"
RUNNING = "seed and cores"
MODEL = "the model and its gaps"
DECISIONS = "costs and prevalences"
CLASSIFIERS = "sets with a stated coverage"
NAMING = "what the model is for"
KEEPING = "the model's own validation"
COMPARISON = "comparing classifiers"
EXPLAINING = "explaining"
OUTPUT = "more output"

ByClass = tuple[tuple[str, float], ...]

DEFAULT_SEED = 1
DEFAULT_RESAMPLES = 200
_FEWEST_RESAMPLES = 40  # with fewer, none falls in a tail of 2.5%
_BLANKINGS = 'texts such as "low=0.3", or a dict of shares by kind'
_EITHER = ". Give one or the other."

_ABOVE_ZERO = number(lambda value: 0 < value < math.inf, "finite and above 0")
_FROM_ONE = number(lambda value: 1 <= value < math.inf, "finite and at least 1")
_BELOW_ONE = number(lambda value: 0 <= value < 1, "at least 0 and below 1")
_POINTS = number(lambda value: 0 <= value <= 100, "from 0 to 100 points")


# fmt: off
class ReadOptions(NamedTuple):
    """How to read a table."""

    class_name: Annotated[str | None, Option(
        READING, "NAME", TEXT, "the class column (default: the last)", "str", "--class")] = None
    ignore: Annotated[tuple[str, ...], Option(
        READING, "NAME", TEXTS, "a column to leave out", "names")] = ()
    only: Annotated[tuple[str, ...], Option(
        READING, "NAME", TEXTS, "a feature; the columns not named are left out", "names")] = ()
    where: Annotated[tuple[str, ...], Option(
        READING, "CONDITION", TEXTS, "use only the rows where NAME=VALUE; also !=, <, <=, >, >=. "
        "No row to predict is dropped", "texts")] = ()
    codebook: Annotated[Codebook | None, Option(
        READING, "FILE", TEXT, "a table that gives each column's role, label, unit and limits",
        "path or frame")] = None
    """The doors are given its source, and read it at once."""
    nominal: Annotated[tuple[str, ...], Option(
        READING, "NAME", TEXTS, "read a column of numbers as labels", "names")] = ()
    missing: Annotated[tuple[str, ...], Option(
        READING, "[NAME=]TOKEN", TOKENS, "a cell that means missing, such as 999; with NAME=, in "
        "that column alone", "texts or numbers, or a dict of them by column")] = ()
    not_missing: Annotated[tuple[str, ...], Option(
        READING, "TOKEN", TEXTS, "a cell, such as NA, that is a real value", "texts")] = ()
    exact_labels: Annotated[bool, Option(
        READING, "", SWITCH, "keep labels such as Aa and aa, or 1 and 1.0, apart",
        "bool")] = False
    decimal: Annotated[str | None, Option(
        READING, "MARK", one_of(".", ","), "the decimal mark in text: . or ,", "str")] = None
    encoding: Annotated[str | None, Option(
        READING, "NAME", TEXT, "the encoding of text files (default: UTF-8, marked UTF-16 or "
        "Windows-1252, whichever fits)",
        "str")] = None
    id: Annotated[str | None, Option(
        READING, "NAME", TEXT, "a column that names each row in the results; never a feature",
        "str")] = None
    group: Annotated[str | None, Option(
        READING, "NAME", TEXT, "a column, such as the patient, whose rows share a fold; never a "
        "feature", "str")] = None
    sheet: Annotated[str | None, Option(
        READING, "NAME", TEXT, "a workbook's sheet (default: the only filled one)", "str")] = None
    same_unit: Annotated[tuple[str, ...], Option(
        READING, "NAME", TEXTS, "a column whose numbers share one unit, as 18 and 18% may",
        "names")] = ()
    keep: Annotated[tuple[str, ...], Option(
        READING, "NAME", TEXTS, "use a column as it stands, with no guess or question",
        "names")] = ()
    as_is: Annotated[bool, Option(
        READING, "", SWITCH, "use every column as it stands, with no guess or question",
        "bool")] = False

    by: Annotated[tuple[str, ...], Option(
        JUDGING, "NAME", TEXTS, "also give the figures for each value of this column",
        "names")] = ()
    score: Annotated[tuple[str, ...], Option(
        JUDGING, "NAME", TEXTS, "a column with an existing score, to judge beside the classifiers; "
        "never a feature", "names")] = ()

    overlap: Annotated[str | None, Option(
        TESTING, "drop|keep", one_of("drop", "keep"), "whether to score the testing rows, or "
        "groups, that training has had (default: ask)", '"drop" or "keep"')] = None
    code_page: str | None = None
    """The encoding that a model was fitted with. Detection tries it in place of Windows-1252."""
# fmt: on


class NonMarFeatures(NamedTuple):
    """The features that are non-MAR, in the schema's order."""

    training: tuple[str, ...] = ()
    testing: tuple[str, ...] = ()
    source: str | None = None
    """The file that said so."""
    notices: tuple[str, ...] = ()

    def says_the_same(self, other: "NonMarFeatures") -> bool:
        """Tell whether two sources make the same declarations."""
        return (self.training, self.testing) == (other.training, other.testing)


class EstimatorUse(NamedTuple):
    """How a run uses one of the user's own estimators."""

    name: str
    methods: tuple[str, ...]
    """Those of ``predict``, ``predict_proba`` and ``predict_set`` that it has."""
    refusal_of_frame: str | None = None
    """Its error on being given a frame. If there was one, it gets the baselines' encoding."""
    refusal_of_both: str | None = None
    """Its error on that encoding, if it refused both. It is then left to fail on a frame."""
    warnings: tuple[str, ...] = ()
    """What it warned of when it was tried."""


class Settings(NamedTuple):
    """What to learn, and how to validate it. None stands for an option that was not given."""

    # fmt: off
    runs: Annotated[int, Option(
        FOLDS, "N", whole(1, 10_000), "runs of cross-validation (default 10)", "int")] = 10
    folds: Annotated[int, Option(
        FOLDS, "N", whole(2), "folds in each run (default 10)", "int")] = 10
    seed: Annotated[int, Option(
        RUNNING, "N", whole(0), f"fixes every random choice (default {DEFAULT_SEED})",
        "int")] = DEFAULT_SEED
    jobs: Annotated[int | None, Option(
        RUNNING, "N", whole(1), "cores to use; the output is the same (default: all, up to 8)",
        "int")] = None

    s: Annotated[float | None, Option(
        MODEL, "S", _ABOVE_ZERO, "imaginary rows of NCC2's prior; more is warier (default 1)",
        "float", in_model=OVERRIDES)] = None
    epsilon: Annotated[float | None, Option(
        MODEL, "E", _BELOW_ONE, "share of them that is fixed; more is bolder (default 0)",
        "float", in_model=OVERRIDES)] = None
    caution: Annotated[str | None, Option(
        MODEL, "auto", one_of("auto"), "choose s and epsilon inside each training set",
        '"auto"', in_model=FIXED)] = None
    select_features: Annotated[bool, Option(
        MODEL, "", SWITCH, "select features inside each training set", "bool",
        in_model=FIXED)] = False
    gap_as_value: Annotated[tuple[str, ...], Option(
        MODEL, "NAME", TEXTS, "a feature whose gap is a value of its own; this assumes that gaps "
        "arise in the same way in new rows", "names", in_model=FIXED)] = ()

    gamma: Annotated[float | None, Option(
        MODEL, "G", _FROM_ONE, "how many times as likely one value of a feature may be to go "
        "unrecorded as another; 1 is missing at random (default: no limit where declared)",
        "float", in_model=OVERRIDES)] = None
    positive: Annotated[str | None, Option(
        DECISIONS, "CLASS", TEXT, "the class to detect (default: of two, the one named yes, 1 or "
        "the like, or else the rarer)", "class",
        in_model=OVERRIDES)] = None
    threshold: Annotated[float | None, Option(
        DECISIONS, "T", SHARE, "answer with the positive class above this probability (default "
        "0.5)", "float", in_model=OVERRIDES)] = None
    cost: Annotated[ByClass, Option(
        DECISIONS, "CLASS=W", by_class(_ABOVE_ZERO, "W"),
        "the cost of missing a row of a class (default 1)", "dict by class",
        in_model=OVERRIDES)] = ()
    prevalence: Annotated[ByClass, Option(
        DECISIONS, "CLASS=P", by_class(SHARE, "P"), "a class's share where the model will be used "
        "(default: its share of the training rows)", "dict by class", in_model=OVERRIDES)] = ()

    classifiers: Annotated[tuple[str, ...], Option(
        CLASSIFIERS, "NAME", TEXTS,
        "also run a classifier, and let the first one named lead: nbc, {classifiers}; NAME+nn is a "
        "numerical one's hybrid, NAME:KEY=VALUE,... sets parameters, as in ncc2:s=2, and "
        "py:MODULE.CLASS is your own estimator", "names and (name, estimator) pairs, or a dict",
        "--classifier", in_model=FIXED)] = ()
    coverage: Annotated[float | None, Option(
        CLASSIFIERS, "P", SHARE, "also give sets that hold the true class in this share of each "
        "class's rows", "float", in_model=FIXED)] = None
    pooled: Annotated[bool, Option(
        CLASSIFIERS, "", SWITCH, "aim at that share of all rows; a rare class may get far less",
        "bool", in_model=FIXED)] = False

    title: Annotated[str | None, Option(
        NAMING, "TEXT", PROSE, "the model's name, which heads its calculator", "str",
        in_model=OVERRIDES)] = None
    about: Annotated[str | None, Option(
        NAMING, "TEXT", PROSE, "whom the model is for, and when it is to be used", "str",
        in_model=OVERRIDES)] = None
    no_validation: Annotated[bool, Option(
        KEEPING, "", SWITCH, "skip the cross-validation that tells how well the model does",
        "bool")] = False

    rank_by: Annotated[str, Option(
        COMPARISON, "FIGURE", one_of("u65", "accuracy", "auc", "log_loss"),
        "rank by u65 (the default), accuracy, auc or log_loss", "str")] = "u65"
    rope: Annotated[float, Option(
        COMPARISON, "POINTS", _POINTS, "figures within this many points count as equal (default 1)",
        "float")] = 1.0

    train_size: Annotated[tuple[int | None, ...], Option(
        COMPARISON, "N", SIZES, "learn from N rows of each training set, or from all",
        'whole numbers or "all"')] = ()
    blank_training: Annotated[tuple[Blanking, ...], Option(
        COMPARISON, "KIND=SHARE", BLANKINGS, "blank this share of each feature in each fold's "
        "training rows; KIND is random, low, high or class", _BLANKINGS)] = ()
    blank_testing: Annotated[tuple[Blanking, ...], Option(
        COMPARISON, "KIND=SHARE", BLANKINGS, "the same in its testing rows", _BLANKINGS)] = ()
    blank_gamma: Annotated[float | None, Option(
        COMPARISON, "G", _FROM_ONE, "let the gaps of low, high and class fall on the other values "
        "too, at odds G times lower (default: never)", "float")] = None
    resamples: Annotated[int, Option(
        EXPLAINING, "N", whole(0, 100_000), "resamples for the bootstrap interval; 0 for none "
        f"(default {DEFAULT_RESAMPLES})", "int")] = DEFAULT_RESAMPLES

    predictions: Annotated[bool, Option(
        OUTPUT, "", SWITCH, "also give each row's out-of-fold predictions", "bool")] = False

    declarations: NonMarFeatures | None = None
    estimators: tuple[tuple[str, Any], ...] = ()
    """The user's own estimators, each under its name in ``classifiers``."""
    estimator_uses: tuple[EstimatorUse, ...] = ()
    """Found once for a table, for those and for the estimators that are imported by name."""
    leads_unasked: bool = False
    """Whether the evidence classifier leads only because NBC would drop most features."""
    # fmt: on

    @property
    def prior(self) -> tuple[float, float]:
        """s and epsilon, with JNCC2's values for those not given."""
        return 1.0 if self.s is None else self.s, self.epsilon or 0.0

    @property
    def leader(self) -> str:
        """The classifier that reports are about: the first that is named, or else NBC."""
        return self.classifiers[0] if self.classifiers else "nbc"

    @property
    def has_costs(self) -> bool:
        """Whether some mistakes are said to be worse than others."""
        return bool(self.cost or self.threshold)

    @property
    def has_bare_threshold(self) -> bool:
        """Whether a threshold lacks its positive class. At 0.5 either class gives one answer."""
        return self.threshold not in (None, 0.5) and self.positive is None

    @property
    def declared(self) -> NonMarFeatures:
        """The declarations, which are empty if none was given."""
        return self.declarations or NonMarFeatures()

    @property
    def doubts_gaps(self) -> bool:
        """Whether a gamma or a declaration puts some gaps in doubt."""
        return bool(self.gamma or self.declared.training or self.declared.testing)

    @property
    def has_costs_or_prevalences(self) -> bool:
        """Whether costs or prevalences are given, so that accuracy is not the aim."""
        return self.has_costs or bool(self.prevalence)


def every_option() -> dict[str, Option]:
    """Return the options, those for reading too, by the name of their argument."""
    return options_of(Settings) | options_of(ReadOptions)


def settings_of(given: Mapping[str, Any]) -> Settings:
    """Check the options that a door was given, alone and together. Other keys are passed over."""
    names, estimators = _classifiers(given.get("classifiers"))
    settings = checked(Settings, {**given, "classifiers": names})._replace(estimators=estimators)
    if settings.caution and (settings.s is not None or settings.epsilon is not None):
        raise OptionError(
            Flag("--caution", "auto"), " chooses ", Flag("--s"), " and ", Flag("--epsilon"), _EITHER
        )
    if settings.threshold and settings.cost:
        raise OptionError(
            Flag("--threshold"), " and ", Flag("--cost"), " both set the costs", _EITHER
        )
    kinds = {kind for kind, _ in (*settings.blank_training, *settings.blank_testing)}
    if settings.blank_gamma and kinds <= {"random"}:
        raise OptionError(
            Flag("--blank-gamma"),
            " limits gaps of the kinds low, high and class. Ask for some with ",
            Flag("--blank-training"),
            " or ",
            Flag("--blank-testing"),
            ".",
        )
    if 0 < settings.resamples < _FEWEST_RESAMPLES:
        raise OptionError(Flag("--resamples"), f" must be 0, or at least {_FEWEST_RESAMPLES}.")
    if (total := sum(share for _, share in settings.prevalence)) > 1 + 1e-9:
        raise OptionError(
            "The shares of ", Flag("--prevalence"), f" add up to {total:g}. Keep them within 1."
        )
    return settings


def _classifiers(given: Any) -> tuple[tuple[str, ...], tuple[tuple[str, Any], ...]]:
    """Return the classifiers' names as results have them, and the estimators that have a name."""
    if isinstance(given, Mapping):
        given = given.items()
    elif isinstance(given, str) or hasattr(given, "fit") or not isinstance(given, Iterable):
        given = [] if given is None else [given]
    names: list[str] = []
    estimators: dict[str, Any] = {}
    for item in given:
        if hasattr(item, "fit"):
            item = (getattr(item, "__name__", type(item).__name__), item)
        if isinstance(item, str):
            text = "".join(item.split())
            names.append(f"py:{text[3:]}" if text[:3].lower() == "py:" else text.lower())
        elif isinstance(item, tuple | list) and len(item) == 2 and hasattr(item[1], "fit"):
            names.append(str(item[0]))
            estimators[names[-1]] = item[1]
        else:
            wanted = "names and (name, estimator) pairs, or a dict of estimators by name"
            raise OptionError(Flag("--classifier"), f" must be {wanted}, not {item!r}.")
        if names[-1] in estimators and names.count(names[-1]) > 1:
            message = f" has the name {names[-1]!r} twice. Give each estimator its own."
            raise OptionError(Flag("--classifier"), message)
    return tuple(dict.fromkeys(names)), tuple(estimators.items())
