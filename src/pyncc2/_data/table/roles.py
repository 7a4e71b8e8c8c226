"""What a file is read for, the role of each column, and the options that had no effect."""

from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple

from pyncc2._data.table.spelling import NameMatcher
from pyncc2._data.table.table import Attribute, MinorNotice, Schema, TypedTable
from pyncc2._errors import DataError, Flag, Message, needs_the_rows
from pyncc2._options.settings import ReadOptions
from pyncc2._words import joined, listing, plural, show, suggest

_MOST_NAMED = 4  # columns that a message lists

_WHY_NO_EFFECT = {
    "--missing": "it matches no cell of the columns in use",
    "--not-missing": "no such cell would be read as missing (in ARFF, quote it as '?')",
    "--sheet": "this is no workbook",
}


class ReadRequest(NamedTuple):
    """What a file is read for."""

    options: ReadOptions = ReadOptions()
    like: Schema | None = None
    """The training file's schema, if this file must agree with one."""
    with_class: bool = True
    keep_cells: bool = False
    ignore_must_exist: bool = True
    """False if a name in ``ignore`` or ``id`` may belong to another file of the run."""
    optional: frozenset[str] = frozenset()
    """Features of ``like`` that the file may lack, and whose unreadable cells are gaps."""
    revive: bool = False
    """Whether to read, as features, the columns that ``like`` left out for being empty."""
    for_figures: bool = True
    """False if the run only classifies rows, so that no figure can be flattered."""
    has_bare_threshold: bool = False
    """Whether a threshold is given without the class that it is for."""
    to_copy: bool = False
    """Whether the rows are only copied, as by ``split``. Most questions can then wait."""
    explained_gaps: Callable[[TypedTable], Collection[str]] = lambda table: ()
    """Returns the features of which other options say what a gap means."""
    progress: Callable[[int, int], None] | None = None
    """Is told how many of a file's bytes have been read, and how many it has."""


class Roles(NamedTuple):
    """Columns by their place in the file."""

    features: list[int]
    target: int | None
    left_out: tuple[str, ...]
    expected: dict[int, Attribute]
    """The training file's attribute for each column in use."""
    notices: list[str]
    id: int | None = None
    group: int | None = None
    scores: Collection[int] = ()
    extra: Collection[str] = ()
    """The columns of a testing file that training doesn't know."""

    @property
    def in_use(self) -> list[int]:
        """The features, and then the class if it is read."""
        return self.features if self.target is None else [*self.features, self.target]


def find_columns(path: str, names: Sequence[str], wanted: Sequence[str], option: str) -> list[int]:
    """Return the places of the columns that an option names."""
    matcher = NameMatcher(names)
    places = []
    for name in wanted:
        if (place := matcher.find(name)) is None:
            hint = suggest(name, names)
            raise DataError(f"{path}: ", Flag(option), f" {show(name)} is no column. {hint}")
        places.append(place)
    return places


def assign_roles(
    path: str,
    names: Sequence[str],
    request: ReadRequest,
    *,
    declared: bool,
    no_class: Collection[int] = (),
) -> Roles:
    """Give each column its role. Columns of a testing file are matched by name.

    The columns in ``no_class``, such as row names, are the class only if an option says so.
    """
    matcher = NameMatcher(names)
    ignore = request.options.ignore
    if request.ignore_must_exist and request.like is None:
        find_columns(path, names, ignore, "--ignore")
    unwanted = {names[place] for place in matcher.places(ignore)}
    ignored = {place for place, name in enumerate(names) if name in unwanted}
    row_id = _key_column(path, names, request, request.options.id, "--id")
    group = _key_column(path, names, request, request.options.group, "--group")
    keys = {
        place: flag for flag, place in (("--id", row_id), ("--group", group)) if place is not None
    }
    scores = matcher.places(request.options.score)
    keys |= dict.fromkeys(scores, "--score")
    if request.like is not None:
        for name in request.options.score:
            _key_column(path, names, request, name, "--score")
        ignored.update(matcher.places(request.options.by))
        roles = _matched(path, names, request, ignored | keys.keys(), declared)
    else:
        roles = _chosen(path, names, request, dict.fromkeys(ignored, "--ignore") | keys, no_class)
    return roles._replace(id=row_id, group=group, scores=scores)


class UnfitClassError(DataError):
    """The column that was taken as the class can't be one."""

    name: str
    reason: str


def refuse_class(place: str, name: str, reason: str, *also: str | Flag) -> UnfitClassError:
    """Return the error for a column that can't be the class."""
    error = UnfitClassError(
        f"{place}: {show(name)} can't be the class: {reason}. Name the class column with ",
        Flag("--class"),
        *also,
        ".",
    )
    error.name, error.reason = name, reason
    return error


def require_two_classes(table: TypedTable) -> None:
    """Refuse to validate on a table with one class, where every answer is right.

    A header that declares one class is taken at its word, as JNCC2 takes it.
    """
    target = table.schema.target
    if len(table.schema.classes) < 2 and not table.origin.declared:
        reason = f"it has only the value {listing(table.schema.classes)}"
        raise refuse_class(table.origin.path, target.name, reason)


def require_a_feature(table: TypedTable) -> None:
    """Refuse a table whose features were all left out, and say why they were."""
    origin = table.origin
    if table.features or not origin.left_out:
        return
    gone = [
        f"{show(name)} ({origin.reasons[name]})" if name in origin.reasons else show(name)
        for name in origin.left_out
    ]
    if more := len(gone[_MOST_NAMED:]):
        gone[_MOST_NAMED:] = [f"{more:,} more"]
    guessed = [name for name in origin.reasons if name not in origin.empty]
    keep: Message = (", or pass ", Flag("--keep", guessed[0]), " if that is one") if guessed else ()
    raise DataError(
        f"{origin.path}: no feature is left to learn from, after leaving out {joined(gone)}. Add a "
        "column that is a feature",
        *keep,
        ".",
    )


def reading_for(schema: Schema, given: ReadOptions) -> ReadOptions:
    """Add the options given to those that a model stores. Its columns can't be changed."""
    stored, features = schema.origin.options, NameMatcher(schema.names)
    numeric = NameMatcher([feature.name for feature in schema.features if feature.labels is None])
    changes = [Flag("--ignore", name) for name in given.ignore if name in features]
    changes += [Flag("--nominal", name) for name in given.nominal if name in numeric]
    if given.exact_labels and not stored.exact_labels:
        changes.append(Flag("--exact-labels", True))
    if given.class_name and given.class_name not in NameMatcher([schema.target.name]):
        changes.append(Flag("--class", given.class_name))
    if given.only and set(features.places(given.only)) != set(range(len(schema.features))):
        changes.append(Flag("--only", [*given.only]))
    if given.codebook and not given.codebook.says_the_same(stored.codebook):
        changes.append(Flag("--codebook", given.codebook.path))
    if changes:
        raise needs_the_rows(changes[0], ", or fit again")
    added = ("nominal", "missing", "not_missing", "same_unit", "keep")
    replaced = ("exact_labels", "decimal", "encoding", "code_page", "id", "group", "as_is")
    merged: dict[str, Any] = {n: getattr(given, n) or getattr(stored, n) for n in replaced}
    merged |= {"where": given.where or stored.where, "codebook": stored.codebook}
    merged |= {n: tuple(dict.fromkeys(getattr(stored, n) + getattr(given, n))) for n in added}
    return given._replace(**merged)


def refuse_unused_options(path: str, given: ReadOptions, idle: Sequence[Sequence[Flag]]) -> None:
    """Refuse an option that was given for this run, and had no effect on any of its sources."""
    for flag in idle[0] if idle else ():
        value = getattr(given, flag.name[2:].replace("-", "_"))
        is_given = flag.value in value if isinstance(value, tuple) else bool(value)
        if is_given and all(flag in others for others in idle):
            cause = _WHY_NO_EFFECT.get(flag.name, "ARFF declares how its cells are written")
            raise DataError(f"{path}: ", flag, f" has no effect: {cause}. Drop it.")


def with_unused_options_checked(table: TypedTable) -> TypedTable:
    """Refuse the options that had no effect on a table that is read alone.

    A token of --missing or --not-missing only gets a notice, because new rows may have it.
    """
    may_serve = ("--missing",) if table.origin.declared else ("--missing", "--not-missing")
    idle = [flag for flag in table.idle if flag.name not in may_serve]
    refuse_unused_options(table.origin.path, table.origin.options, [idle])
    notices = (
        f"{table.origin.path}: {flag.as_typed()} matches no cell here, and is kept for new rows."
        for flag in table.idle
    )
    return table._replace(notices=(*table.notices, *notices))


def _key_column(
    path: str, names: Sequence[str], request: ReadRequest, name: str | None, flag: str
) -> int | None:
    """Return the place of a column of --id, --group or --score. One file of a pair may lack it."""
    if name is None:
        return None
    like, place = request.like, NameMatcher(names).find(name)
    if like is None:
        may_lack = flag == "--id" and not request.ignore_must_exist
    elif flag == "--group" and name == like.origin.options.group:
        may_lack = True  # a group that was guessed may also be a feature
    elif name in NameMatcher([*like.names, like.target.name]):
        raise DataError(
            f"{path}: ",
            Flag(flag),
            f" {show(name)} names a column that was learnt from in {like.origin.path}. Learn again "
            "with ",
            Flag("--ignore" if flag == "--score" else flag, name),
            ", or copy the column under another name.",
        )
    else:
        may_lack = name in NameMatcher(like.origin.left_out)
    if place is None and not may_lack:
        find_columns(path, names, [name], flag)
    return place


def _chosen(
    path: str,
    names: Sequence[str],
    request: ReadRequest,
    ignored: dict[int, str],
    no_class: Collection[int],
) -> Roles:
    """Give a training file's columns their roles. ``ignored`` has the flag that set each aside."""
    kept = [place for place in range(len(names)) if place not in ignored]
    if request.options.class_name is not None:
        (target,) = find_columns(path, names, [request.options.class_name], "--class")
    else:
        target = max(set(range(len(names))) - set(no_class), default=len(names) - 1)
    notices = []
    if target in ignored:
        if request.options.class_name is not None or not kept:
            raise DataError(
                f"{path}: the class {show(names[target])} is in ",
                Flag(ignored[target]),
                ". Take it out.",
            )
        target = max(set(kept) - set(no_class), default=kept[-1])
        notices.append(f"{path}: the class is {show(names[target])}, the last column not ignored.")
    features = [place for place in kept if place != target]
    if only := set(find_columns(path, names, request.options.only, "--only")):
        for place in sorted(only - set(features)):
            role = ("is in ", Flag(ignored[place])) if place in ignored else ("is the class",)
            raise DataError(
                f"{path}: {show(names[place])} ",
                *role,
                ", so it can't be a feature. Take it out of ",
                Flag("--only"),
                *(() if place in ignored else (", or name the class with ", Flag("--class"))),
                ".",
            )
        features = sorted(only)
    in_use = {*features, target}
    left_out = tuple(name for place, name in enumerate(names) if place not in in_use)
    return Roles(features, target, left_out, {}, notices)


def _matched(
    path: str, names: Sequence[str], request: ReadRequest, ignored: set[int], declared: bool
) -> Roles:
    """Give the columns of a file of new rows the roles that they had in training."""
    like = request.like
    assert like is not None
    matcher = NameMatcher(names)
    expected: dict[int, Attribute] = {}
    for attribute in like.features:
        place = matcher.find(attribute.name)
        if place is None or place in expected:
            if attribute.name in request.optional:
                continue
            spare = [name for name in names if name not in {*like.names, like.target.name}]
            hint = f"It has {listing(spare, 4)} instead. " if spare else ""
            raise DataError(
                f"{path}: there is no column {show(attribute.name)}, which {like.origin.path} has. "
                f"{hint}Use the training file's names; a column may be all missing."
            )
        expected[place] = attribute
    late = matcher.places(like.origin.empty) if request.revive else ()
    features = [*expected, *(place for place in late if place not in ignored)]

    target = matcher.find(like.target.name)
    target = None if target in expected else target
    accounted = {*features, target, *ignored, *map(matcher.find, like.origin.left_out)}
    known = {names[place] for place in accounted if place is not None}
    extra = [name for name in names if name not in known]
    if not request.with_class:
        target = None
    elif target is None:
        raise DataError(
            f"{path}: there is no column {show(like.target.name)}, the class of "
            f'{like.origin.path}. Add it, or use "pyncc2 predict" for rows of unknown class.'
        )
    else:
        expected[target] = like.target

    if extra and declared:
        raise DataError(
            f"{path}: attribute {show(extra[0])} is not in {like.origin.path}. Make the headers "
            "agree, or leave it out with ",
            Flag("--ignore", extra[0]),
            ".",
        )
    notice = f"{path}: left out {plural(len(extra), 'column')} not in the training data: "
    kept = {*features, target}
    left_out = tuple(name for place, name in enumerate(names) if place not in kept)
    notices: list[str] = [MinorNotice(f"{notice}{listing(extra)}.")] if extra else []
    return Roles(features, target, left_out, expected, notices, extra=extra)
