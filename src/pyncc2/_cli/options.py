"""The command line's flags: the declared options by topic, and those that only it has."""

from argparse import ArgumentParser
from collections.abc import Collection, Mapping
from typing import Any

from pyncc2._options import settings as topics
from pyncc2._options.option import Option
from pyncc2._options.settings import every_option

# A command's help starts with its own options and these. The rest follow by topic.
_COMMON = (
    *("--class", "--ignore", "--id", "--group", "--missing", "--nonmar"),
    *("--classifier", "--positive", "--threshold", "--out", "--html", "--json", "--force"),
)
_TOPICS = (
    topics.NAMING,
    topics.KEEPING,
    topics.COMPARISON,
    topics.EXPLAINING,
    topics.FOLDS,
    topics.MODEL,
    topics.DECISIONS,
    topics.CLASSIFIERS,
    topics.JUDGING,
    topics.TESTING,
    topics.READING,
    topics.OUTPUT,
    topics.RUNNING,
)


def switch(text: str) -> dict[str, Any]:
    """Return what argparse needs for an option that takes no value."""
    return {"action": "store_true", "help": text}


def value(metavar: str, text: str, **more: Any) -> dict[str, Any]:
    """Return what argparse needs for an option that takes one value."""
    return {"metavar": metavar, "help": text, **more}


def repeatable(metavar: str, text: str, **more: Any) -> dict[str, Any]:
    """Return what argparse needs for an option that may be given several times."""
    return value(metavar, f"{text} (repeatable)", action="append", default=[], **more)


_COMMAND_LINE_ONLY = {
    topics.MODEL: {
        "--nonmar": value("FILE", "which features' gaps are non-MAR (default: NonMar.txt in DIR)"),
    },
    topics.OUTPUT: {
        "--out": value("DIR", "where results go (default: the working directory)"),
        "--json": switch("print one JSON object instead of the summary"),
        "--html": switch("also write the report as a page"),
        "--jncc2-files": switch("also write JNCC2 1.11's files"),
        "--force": switch("replace a model or data file that exists"),
    },
}


def _of_topics(*wanted: str) -> tuple[str, ...]:
    return tuple(option.flag for option in every_option().values() if option.topic in wanted)


READING = _of_topics(topics.READING)
FOLDS = _of_topics(topics.FOLDS)
LEARNING = ("--nonmar", *_of_topics(topics.RUNNING, topics.MODEL, topics.DECISIONS))
CLASSIFIERS = _of_topics(topics.CLASSIFIERS)
COMPARISON = _of_topics(topics.COMPARISON)
NAMING = _of_topics(topics.NAMING)
KEEPING = (*NAMING, *_of_topics(topics.KEEPING), "--folds")
REPORTS = ("--out", "--json", "--html")


def add_options(
    parser: ArgumentParser, flags: Collection[str], own_flags: Mapping[str, Mapping[str, Any]]
) -> None:
    """Give a command its own options and some of the shared ones, under their headings."""
    common = parser.add_argument_group("common options")
    for spellings, how in own_flags.items():
        common.add_argument(*spellings.split(), **how)
    by_topic = {topic: dict(_COMMAND_LINE_ONLY.get(topic, {})) for topic in _TOPICS}
    for name, option in every_option().items():
        by_topic[option.topic][option.flag] = _argument(name, option)
    arguments = {flag: how for options in by_topic.values() for flag, how in options.items()}
    for flag in _COMMON:
        if flag in flags:
            common.add_argument(flag, **arguments[flag])
    for topic, options in by_topic.items():
        group = parser.add_argument_group(topic)  # the help leaves out an empty group
        for flag in options:
            if flag in flags and flag not in _COMMON:
                group.add_argument(flag, **arguments[flag])


def _argument(name: str, option: Option) -> dict[str, Any]:
    from pyncc2._learning.classifiers.registry import others  # which loads NumPy

    if option.check.parse is None:
        return switch(option.help) | {"dest": name}
    make = repeatable if option.check.repeatable else value
    text = option.help.replace("{classifiers}", ", ".join(others())).replace("%", "%%")
    return make(option.metavar, text, dest=name, type=option.check.parse)
