"""Checking the classes and the features that options name against a table's own."""

import itertools

import numpy as np

from pyncc2._arrays import Ints
from pyncc2._doubts.inquiry import Inquiry
from pyncc2._doubts.typed_columns import ask_for_positive
from pyncc2._errors import DataError, Flag, OptionError
from pyncc2._options.settings import ByClass, Settings
from pyncc2._table.labels import Matcher
from pyncc2._table.synonyms import affirmative, places_among
from pyncc2._table.table import Schema
from pyncc2._words import listing, show, suggest


def with_names_resolved(settings: Settings, schema: Schema, class_sizes: Ints) -> Settings:
    """Return the settings with every name spelled as the schema has it.

    A threshold gets its positive class written in, so that more rows can't turn it round.
    """
    positive = settings.positive
    if positive is not None:
        positive = _class(positive, schema, "--positive")
    if settings.threshold:
        if len(schema.classes) != 2:
            raise DataError(
                f"{schema.origin.path}: ",
                Flag("--threshold"),
                f" needs two classes, and {show(schema.target.name)} has {len(schema.classes)}: "
                f"{listing(schema.classes)}. If they are all meant, use ",
                Flag("--cost"),
                " instead.",
            )
        if positive is None:
            inquiry = Inquiry(schema.origin.path, schema.origin.options, declared=False)
            ask_for_positive(inquiry, schema)
            inquiry.close()
        positive = positive_class(positive, schema, class_sizes)
    prevalence = _by_class(settings.prevalence, schema, "--prevalence")
    _check_shares(dict(prevalence), schema, class_sizes)
    return settings._replace(
        positive=positive,
        cost=_by_class(settings.cost, schema, "--cost"),
        prevalence=prevalence,
        gap_as_value=_gap_valued(settings, schema),
    )


def positive_class(given: str | None, schema: Schema, class_sizes: Ints) -> str | None:
    """Return the class that was given, or else the one of two that says yes, or else the rarer."""
    if given is None and len(schema.classes) == 2:
        return affirmative(schema.classes) or schema.classes[int(class_sizes[1] <= class_sizes[0])]
    return given


def _class(text: str, schema: Schema, flag: str) -> str:
    codes = schema.origin.codes.get(schema.target.name)
    if (place := places_among(schema.classes, [text], codes)[0]) is None:
        raise DataError(
            f"{schema.origin.path}: ",
            Flag(flag),
            f" names {show(text)}, which is no class of "
            f"{show(schema.target.name)}. {suggest(text, schema.classes)}",
        )
    return schema.classes[place]


def _by_class(pairs: ByClass, schema: Schema, flag: str) -> ByClass:
    amounts: dict[str, float] = {}
    for text, amount in pairs:
        label = _class(text, schema, flag)
        if amounts.setdefault(label, amount) != amount:
            raise OptionError(Flag(flag), f" gives {show(label)} two values. Keep one.")
    return tuple((label, amounts[label]) for label in schema.classes if label in amounts)


def _check_shares(shares: dict[str, float], schema: Schema, class_sizes: Ints) -> None:
    unnamed = np.array([label not in shares for label in schema.classes])
    rest = round(1 - sum(shares.values()), 9)
    if rest > 0 and not unnamed.any():
        raise OptionError(
            Flag("--prevalence"),
            f" names every class, but the shares add up to {1 - rest:g}. Make them add "
            "up to 1, or leave one class to take the rest.",
        )
    if rest <= 0 and (starved := unnamed & (class_sizes > 0)).any():
        raise OptionError(
            "The shares of ",
            Flag("--prevalence"),
            " add up to 1, which leaves nothing for "
            f"{listing(itertools.compress(schema.classes, starved))}. Lower them.",
        )


def _gap_valued(settings: Settings, schema: Schema) -> tuple[str, ...]:
    matcher, places = Matcher(schema.names), set()
    declarations = settings.declared
    for text in settings.gap_as_value:
        if (place := matcher.find(text)) is None:
            raise DataError(
                f"{schema.origin.path}: ",
                Flag("--gap-as-value"),
                f" {show(text)} is no feature. {suggest(text, schema.names)}",
            )
        if schema.names[place] in (*declarations.training, *declarations.testing):
            raise DataError(
                f"{declarations.source or schema.origin.path}: {show(schema.names[place])} is "
                "declared non-MAR, so ",
                Flag("--gap-as-value"),
                " can't make its gap a value too. Choose one.",
            )
        places.add(place)
    return tuple(schema.names[place] for place in sorted(places))
