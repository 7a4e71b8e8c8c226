"""What every report says of its run: the data, the options, and the limits of claims on gaps."""

from collections.abc import Iterator, Sequence
from functools import partial

from pyncc2._data.formats.nonmar import FILE_NAME
from pyncc2._learning.classifiers.registry import JNCC2, NBC, learners_of
from pyncc2._learning.run_info import RunInfo
from pyncc2._options.option import options_of
from pyncc2._options.settings import ReadOptions, Settings
from pyncc2._reports.blocks import (
    CONSOLE,
    EVERYWHERE,
    FILES,
    PLAIN,
    TEXT,
    Block,
    Cell,
    Findings,
    Grid,
    Heading,
    Limited,
    Medium,
    Notes,
    Only,
)
from pyncc2._reports.display import Display
from pyncc2._reports.plain_text import wrapped
from pyncc2._words import joined, listing, plural, show

_MOST_NAMED = 3  # features in one sentence; the rest are counted
_MOST_NAMES_ON_CONSOLE = 6  # in a list of features; the rest are counted
_MOST_CAUTIONS = 3  # the commonest choices of s and epsilon are listed, and the rest are counted
_LONGEST_LINE = 78  # of a list in the table of facts, which leaves room for the row's title
_SAID_ELSEWHERE = {
    *("s", "epsilon", "caution", "select_features"),
    *("classifiers", "class_name", "ignore", "only", "title", "about"),
}
"""The options that a report states in its own words, and so doesn't list as flags."""

_COMPARISON_NOTE = (
    "What NBC and NCC2 allow for the gaps is a bound only given the cuts, and NCC2's own test "
    "passes over the features that it drops. What other classifiers allow is an estimate."
)
_AUTOMATIC_NOTE = (
    'Automatic caution tunes the sets for usefulness: they no longer mean "true under every prior".'
)
_RESTRICTED_NOTE = (
    "With epsilon above 0 part of the prior is fixed: the sets hold under a narrower set of priors "
    "than JNCC2's."
)
_GAP_NOTE = (
    "--gap-as-value assumes that gaps arise in new rows in the same way as in the training rows."
)


def facts(run: RunInfo, most: int | None = None, *, with_method: bool = False) -> Grid:
    """Return the data, the declarations and the options. Lists are cut to ``most`` names."""
    schema = run.schema
    shape = (plural(run.rows, "row"), plural(len(schema.features), "feature"))
    classes = f"{plural(len(schema.classes), 'class')} of {show(schema.target.name)}"
    source = "Model" if run.stored else "Data" if run.testing is None else "Training data"
    rows: list[list[Cell]] = []
    for title, text in (("Title:", run.settings.title), ("About:", run.settings.about)):
        rows += _titled(title, wrapped(text, width=_LONGEST_LINE) if text else [])
    rows.append([f"{source}:", f"{schema.origin.path} ({', '.join(shape)}, {classes})"])
    if run.testing is not None:
        kind = "Testing data:" if run.command == "test" else "New data:"
        rows.append([kind, f"{run.testing.path} ({plural(run.testing.rows, 'row')})"])
    rows += _titled("Predicted:", _predicted(run, most))
    if left_out := [c for c in schema.origin.left_out if c not in schema.origin.options.score]:
        rows.append(["Left out:", _names(left_out, most)])
    declared = [part for line in _declarations(run, most) for part in _in_lines(line.split(", "))]
    rows += _titled("Declarations:", declared)
    if run.acted:
        media = FILES if run.settings.gamma or run.settings.leader not in JNCC2 else EVERYWHERE
        rows += [[Only(media, "", line)] for line in _in_lines(_acted(run, most).split(", "))]
    rows += _titled("Options:", _in_lines(_options(run) or ["none"]))
    if run.settings.caution:
        rows.append(["Caution chosen:", _chosen_caution(run)])
    if run.settings.select_features:
        rows.append(["Features selected:", _selected(run, most)])
    if with_method:
        rows.append([Only(CONSOLE, "Validation:", validation_method(run))])
    return Grid((), rows, (0, 1))


def opening_facts(
    run: RunInfo, notices: Sequence[str], *, with_method: bool = False
) -> Iterator[Block]:
    """Yield what the console and the text file open with. A page ends with it instead."""
    table = partial(facts, run, with_method=with_method)
    yield Only(PLAIN, Limited(table, console=_MOST_NAMES_ON_CONSOLE))
    yield Only(TEXT, Notes(caveats(run, of_all=True)))
    if notices:
        yield Only(TEXT, Heading("Notices"), Notes(notices))
    yield Only(TEXT, own_names(run))
    if run.validation and run.command != "test":  # which has figures of its own
        from pyncc2._reports import model_facts

        yield Findings(model_facts.warning(run))


def own_names(run: RunInfo) -> Iterator[Block]:
    """Yield the table's own names and codes, where a report shows a codebook's words for them."""
    schema, display = run.schema, Display(run.schema)
    if not display.has_a_codebook:
        return
    columns = dict.fromkeys([schema.target.name, *schema.names, *schema.origin.options.by])
    lines = ([display.name(column), column, display.key(column)] for column in columns)
    if rows := [[shown, own, key] for shown, own, key in lines if shown != own or key]:
        note = "Options, warnings and files of rows use the table's own names and codes."
        grid = Grid(["shown as", "column", "codes"], rows, range(3))
        yield from (Heading("Names and codes", note), grid)


def media_for_jncc2(run: RunInfo) -> Medium:
    """Return the media for the details of NBC and NCC2: the text file alone, if neither leads."""
    return EVERYWHERE if run.settings.leader in JNCC2 else TEXT


def caveats(run: RunInfo, *, of_all: bool = False) -> list[str]:
    """Say what the answers assume, and what the sets don't mean, wherever they are shown.

    ``of_all`` is for the text file and the JSON, which have NBC and NCC2 even beside a risk model.
    """
    notes = [_GAP_NOTE] if run.settings.gap_as_value else []
    if run.settings.caution or run.settings.epsilon:
        notes.append(_AUTOMATIC_NOTE if run.settings.caution else _RESTRICTED_NOTE)
    return [*notes, *gap_limits_of_old_model(run), *gap_limits_of_run(run, of_all=of_all)]


def uses_the_seed(run: RunInfo) -> bool:
    """Tell whether the run may have made random choices."""
    settings = run.settings
    tunes = (
        settings.caution or settings.select_features or settings.coverage or settings.classifiers
    )
    return run.is_cross_validation or bool(tunes and not run.stored)


def validation_method(run: RunInfo) -> str:
    """Return the validation method, in JNCC2's words."""
    if run.testing is None:
        runs = plural(run.settings.runs, "run")
        by_group = "" if run.groups is None else f", with each of {run.groups:,} groups in one fold"
        if by_group and run.schema.origin.options.group is None:
            by_group = ", with copies of a row in one fold"
        return f"{runs} of {run.settings.folds} folds cross-validation{by_group}"
    if run.command != "test":
        return "none; the classes are unknown"
    if run.testing.is_training:
        return "testing file, which is the training data itself"
    if not run.testing.seen:
        return "testing file"
    how = "less" if run.testing.seen_dropped else "flattered by"
    return f"testing file, {how} {plural(run.testing.seen, 'row')} that training had"


def feature_lines(run: RunInfo) -> list[str]:
    """Say how often each feature was dropped, and how often selected."""
    lines, total = [], run.experiments
    for feature, count in zip(run.schema.features, run.dropped.values(), strict=True):
        fate = "discretized into a unique bin" if feature.labels is None else "has a unique value"
        if count:
            lines.append(f"Feature {feature.name} {fate} in {count}/{total} induction experiments")
    if run.settings.select_features:
        lines += [
            f"Feature {name} selected in {count}/{total} induction experiments"
            for name, count in run.used.items()
        ]
    return lines


def gap_limits_of_run(run: RunInfo, *, of_all: bool = False) -> Iterator[str]:
    """Give the limits of a run's ranges and sets, if it doubts any gap."""
    settings, learners = run.settings, learners_of(run.settings)
    doubts_gaps = settings.doubts_gaps and settings.gamma != 1
    if not (doubts_gaps or any(learner.has_own_doubts for learner in learners)):
        return
    if run.command == "compare":
        yield _COMPARISON_NOTE
    elif run.command != "mar-sensitivity":  # whose own findings give them, for every gamma
        ranged = [each.name for each in learners if each.has_own_posteriors and doubts_gaps]
        if not (of_all or run.shows_jncc2):
            yield from gap_limits_of_ranges(run, [name for name in ranged if name != NBC])
        else:
            yield from gap_limits_of_ranges(run, ranged or [NBC])
            yield from gap_limits_of_ncc2(run)


def gap_limits_of_old_model(run: RunInfo) -> Iterator[str]:
    """Warn of a saved model's classifiers that may have learnt from gaps that they take as MAR."""
    if run.learnt_from_gaps and run.incomplete:
        yield (
            f"In this model, {joined(run.learnt_from_gaps)} came from pyncc2 2.0.0 or earlier, and "
            "may have learnt from which values were missing, even where those are taken as MAR. "
            "Fit it again."
        )


def gap_limits_of_ranges(run: RunInfo, classifiers: Sequence[str]) -> Iterator[str]:
    """Say whether some classifiers' ranges are bounds, and which gaps they pass over."""
    if others := [name for name in classifiers if name not in JNCC2]:
        yield (
            f"For {joined(others)}, what the gaps may change is an estimate and no bound: it keeps "
            "the rest of the model still."
        )
    if len(others) < len(classifiers) and (numbers := run.doubted_numbers):
        yield (
            "For NBC and NCC2, what the gaps may change is bounded only given the cuts of "
            f"{_listed(run, numbers)}, which the gaps may have moved."
        )
    if names := run.without_a_choice:
        yield (
            f"Nothing here allows for the gaps of {_listed(run, names)}: there were no two "
            "values to learn from."
        )
    if names := run.undoubted:
        yield f"The training gaps of {_listed(run, names)} are still taken as MAR."


def gap_limits_of_ncc2(run: RunInfo) -> Iterator[str]:
    """Name the features with gaps in doubt that NCC2's own test passes over."""
    if names := run.left_out_by_ncc2:
        where = " of some or all training sets" if run.experiments > 1 else ""
        yield (
            f"NCC2 leaves {_listed(run, names)} out{where}, so its single answers are not "
            "shown to be safe from those gaps. NBC's ranges do allow for them."
        )


def _listed(run: RunInfo, features: Sequence[str]) -> str:
    return listing(map(Display(run.schema).name, features), _MOST_NAMED)


def _titled(title: str, lines: Sequence[str]) -> list[list[Cell]]:
    return [["" if place else title, line] for place, line in enumerate(lines)]


def _in_lines(items: list[str]) -> list[str]:
    """Join items with commas, and break the line where it would be too long."""
    lines = items[:1]
    for item in items[1:]:
        if len(lines[-1]) + len(item) < _LONGEST_LINE:
            lines[-1] += f", {item}"
        else:
            lines[-1:] = [lines[-1] + ",", item]
    return lines


def _names(names: Sequence[str], most: int | None) -> str:
    if most and len(names) > most:
        return f"{', '.join(names[:most])} and {len(names) - most} more"
    return ", ".join(names) or "none"


def _predicted(run: RunInfo, most: int | None) -> list[str]:
    """Give the class's label and what its codes stand for, as far as a codebook says."""
    display = Display(run.schema)
    codes = [f"{code} = {text}" for code, text in display.codes(run.schema.target.name).items()]
    lines = [display.predicted] if display.predicted else []
    return [*lines, *_in_lines(_names(codes, most).split(", "))] if codes else lines


def _declarations(run: RunInfo, most: int | None) -> list[str]:
    training, testing, source, _ = run.settings.declared
    gamma, limit = run.settings.gamma, []
    if gamma == 1:
        limit = ["gamma: 1, at which every value is as likely to go unrecorded as any other"]
    elif gamma:
        odds = f"a value may be up to {gamma:.15g} times as likely to go unrecorded as another"
        limit = [f"gamma: {odds}"]
    if not (training or testing):
        valued = [f"a gap is a value in: {_names(run.gap_valued, most)}"] if run.gap_valued else []
        other = "other " if valued else ""
        found = f"none in {source}" if source else f"no {FILE_NAME}"
        if gamma:
            return [*valued, f"{found}, so the gaps of every {other}feature are in doubt", *limit]
        mar = f"{found}, so all {other}missing values are taken as MAR (missing at random)"
        return [*valued, mar]
    lines = [f"from {source}"] if source else []
    for stage, names in (("training", training), ("testing", testing)):
        listed = "every feature" if names == run.schema.names else _names(names, most)
        lines.append(f"non-MAR in {stage}: {listed}")
    return lines + limit


def _acted(run: RunInfo, most: int | None) -> str:
    """Say in how many training sets each declaration had an effect."""
    total = run.experiments
    sets = f"{total:,} of {plural(total, 'training set')}"
    idle = sorted((count, name) for name, count in run.acted.items() if count < total)
    if not idle:
        return f"each acted in {sets}"
    counts = _names(tuple(f"{name} in {count:,}" for count, name in idle), most)
    others = "; the others in all" if len(idle) < len(run.acted) else ""
    return f"acted, of {plural(total, 'training set')}: {counts}{others}"


def _options(run: RunInfo) -> list[str]:
    settings = run.settings
    s, epsilon = settings.prior
    options = ["caution auto"] if settings.caution else []
    if not settings.caution and (s != 1 or settings.leader in JNCC2):
        options.append(f"s = {s:.15g}")
    if epsilon and not settings.caution:
        options.append(f"epsilon = {epsilon:.15g}")
    if settings.select_features:
        options.append("feature selection")
    if uses_the_seed(run):
        options.append(f"seed = {settings.seed}")
    stored = {name: option for name, option in options_of(Settings).items() if option.in_model}
    reading, unsaid = run.schema.origin.options, settings._replace(positive=None)
    if run._replace(settings=unsaid).positive == settings.positive:  # costs fill the default in
        settings = unsaid
    if reading.codebook:  # which stands for many options
        implied = {name: set(values) for name, values in reading.codebook.as_options().items()}
        nominal, missing = (
            tuple(value for value in getattr(reading, name) if value not in implied[name])
            for name in ("nominal", "missing")
        )
        reading = reading._replace(nominal=nominal, missing=missing)
    for holder, declared in ((settings, stored), (reading, options_of(ReadOptions))):
        for name, option in declared.items():
            value = getattr(holder, name)
            if name not in _SAID_ELSEWHERE and value != holder._field_defaults[name]:
                options.append(option.written(value))
    return options


def _chosen_caution(run: RunInfo) -> str:
    parts = []
    for s, epsilon, count in run.cautions[:_MOST_CAUTIONS]:
        where = f" in {count} folds" if run.experiments > 1 else ""
        parts.append(f"s = {s:g}, epsilon = {epsilon:g}{where}")
    if others := sum(count for *_, count in run.cautions[_MOST_CAUTIONS:]):
        parts.append(f"others in {others}")
    return "; ".join(parts)


def _selected(run: RunInfo, most: int | None) -> str:
    used = run.used
    usual = tuple(name for name, count in used.items() if 2 * count > run.experiments)
    if run.experiments == 1:
        return _names(usual, most)
    mean = sum(used.values()) / run.experiments
    return f"{mean:.1f} of {len(used)} on average; in most folds: {_names(usual, most)}"
